//! The Python literals that NumPy's headers are written in, by Python 2 or 3.

use crate::model::limits;
use std::iter::Peekable;
use std::str::Chars;

#[derive(Debug, PartialEq)]
pub enum PyLiteral {
    Text(String),
    Integer(u64),
    Boolean(bool),
    /// A tuple or a list.
    Sequence(Vec<PyLiteral>),
    Dictionary(Vec<(PyLiteral, PyLiteral)>),
}

#[derive(Debug, PartialEq)]
pub enum PyLiteralError {
    Malformed,
    TooDeep,
}

type PyResult<T> = Result<T, PyLiteralError>;

impl PyLiteral {
    pub fn parse(text: &str) -> PyResult<Self> {
        let mut parser = PyParser {
            chars: text.chars().peekable(),
            depth: 0,
        };
        parser.literal()
    }

    /// The value of a dictionary's key.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Dictionary(entries) = self else {
            return None;
        };
        let is_named = |key: &Self| matches!(key, Self::Text(key) if key == name);
        let (_, value) = entries.iter().find(|(key, _)| is_named(key))?;
        Some(value)
    }

    /// The axes of a shape, which may be one bare integer.
    pub fn as_shape(&self) -> Option<Vec<usize>> {
        let axis = |item: &Self| match item {
            Self::Integer(len) => usize::try_from(*len).ok(),
            _ => None,
        };
        match self {
            Self::Sequence(items) => items.iter().map(axis).collect(),
            single => Some(vec![axis(single)?]),
        }
    }
}

struct PyParser<'a> {
    chars: Peekable<Chars<'a>>,
    /// How many brackets are open.
    depth: usize,
}

impl PyParser<'_> {
    fn literal(&mut self) -> PyResult<PyLiteral> {
        if self.take('(') {
            return self.items(')', Self::literal).map(PyLiteral::Sequence);
        }
        if self.take('[') {
            return self.items(']', Self::literal).map(PyLiteral::Sequence);
        }
        if self.take('{') {
            return self.items('}', Self::entry).map(PyLiteral::Dictionary);
        }
        let word = self.word();
        match word.as_str() {
            "True" => Ok(PyLiteral::Boolean(true)),
            "False" => Ok(PyLiteral::Boolean(false)),
            "" | "u" | "b" => self.string().map(PyLiteral::Text),
            // Python 2 ends a long integer with `L`.
            digits => match digits.trim_end_matches('L').parse() {
                Ok(integer) => Ok(PyLiteral::Integer(integer)),
                Err(_) => Err(PyLiteralError::Malformed),
            },
        }
    }

    fn entry(&mut self) -> PyResult<(PyLiteral, PyLiteral)> {
        let key = self.literal()?;
        self.require(':')?;
        Ok((key, self.literal()?))
    }

    /// Items with commas between them, up to the `closing` bracket.
    fn items<T>(&mut self, closing: char, item: fn(&mut Self) -> PyResult<T>) -> PyResult<Vec<T>> {
        if self.depth == limits::ARRAY_HEADER_DEPTH {
            return Err(PyLiteralError::TooDeep);
        }
        self.depth += 1;
        let mut items = Vec::new();
        while !self.take(closing) {
            items.push(item(self)?);
            if !self.take(',') {
                self.require(closing)?;
                break;
            }
        }
        self.depth -= 1;
        Ok(items)
    }

    fn string(&mut self) -> PyResult<String> {
        let quote = self.chars.next_if(|c| matches!(c, '\'' | '"'));
        let quote = quote.ok_or(PyLiteralError::Malformed)?;
        let mut text = String::new();
        loop {
            match self.chars.next().ok_or(PyLiteralError::Malformed)? {
                '\\' => text.push(self.escaped().ok_or(PyLiteralError::Malformed)?),
                end if end == quote => return Ok(text),
                plain => text.push(plain),
            }
        }
    }

    /// The character that follows a backslash.
    fn escaped(&mut self) -> Option<char> {
        let hex_digits = match self.chars.next()? {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            'n' => return Some('\n'),
            'r' => return Some('\r'),
            't' => return Some('\t'),
            itself => return Some(itself),
        };
        let digits: String = self.chars.by_ref().take(hex_digits).collect();
        char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
    }

    fn word(&mut self) -> String {
        std::iter::from_fn(|| self.chars.next_if(char::is_ascii_alphanumeric)).collect()
    }

    /// Skips spaces, and then `wanted` if it is next.
    fn take(&mut self, wanted: char) -> bool {
        while self.chars.next_if(char::is_ascii_whitespace).is_some() {}
        self.chars.next_if_eq(&wanted).is_some()
    }

    fn require(&mut self, wanted: char) -> PyResult<()> {
        self.take(wanted)
            .then_some(())
            .ok_or(PyLiteralError::Malformed)
    }
}
