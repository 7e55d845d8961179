//! Oclgrind's simulation files: a source, a kernel, two sizes, and a `<header>` with values for each argument.

use crate::model::{
    Arg, ArgKind, BufferAccess, Error, Lines, Number, Result, Scalar, Space, Spanned, limits, units,
};
use std::ops::Range;

const OPTIONS: [&str; 9] = [
    "size", "fill", "range", "dump", "hex", "noinit", "null", "ro", "wo",
];

pub enum Contents {
    Null,
    /// A size in bytes, for local memory and for a buffer that is not initialised.
    Empty(usize),
    Values(Scalar, Vec<u8>),
}

/// Reads the parts in the file's order. What an argument's values mean depends on the kernel's signature.
pub struct SimReader<'a> {
    text: &'a str,
    at: usize,
    lines: Lines<'a>,
}

struct Header<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Header<'a> {
    fn parse(word: &'a str) -> Result<Self, String> {
        let inside = word
            .strip_prefix('<')
            .and_then(|rest| rest.strip_suffix('>'))
            .ok_or("its header is missing")?;
        let header = Self(
            inside
                .split_whitespace()
                .map(|word| word.split_once('=').unwrap_or((word, "")))
                .collect(),
        );
        match header
            .0
            .iter()
            .find(|(name, _)| !OPTIONS.contains(name) && scalar_named(name).is_none())
        {
            Some((unknown, _)) => Err(format!("`{unknown:.40}` is not an option")),
            None => Ok(header),
        }
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| *value)
    }

    fn size(&self) -> Result<usize, String> {
        let size = self.get("size").and_then(|size| size.parse().ok());
        size.filter(|size| *size <= limits::SIMULATED_BYTES)
            .ok_or_else(|| {
                format!(
                    "it needs a size in bytes, of at most {}",
                    units::bytes(limits::SIMULATED_BYTES as u64)
                )
            })
    }

    fn access(&self) -> Result<BufferAccess, String> {
        match (self.get("ro"), self.get("wo")) {
            (None, None) => Ok(BufferAccess::ReadWrite),
            (Some(_), None) => Ok(BufferAccess::ReadOnly),
            (None, Some(_)) => Ok(BufferAccess::WriteOnly),
            (Some(_), Some(_)) => Err("it cannot be both `ro` and `wo`".into()),
        }
    }

    fn scalar(&self, arg: &Arg) -> Result<Scalar, String> {
        let named = self.0.iter().find_map(|(name, _)| scalar_named(name));
        named
            .or_else(|| Some(arg.elem()?.vector()?.0))
            .ok_or_else(|| "it needs a type".into())
    }
}

fn scalar_named(name: &str) -> Option<Scalar> {
    Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)
}

/// How one argument's numbers are written.
#[derive(Clone, Copy)]
struct Notation {
    scalar: Scalar,
    is_hex: bool,
}

impl Notation {
    /// As C++ streams read: `hex` leaves floats alone, and a negative number wraps in an unsigned type.
    fn read(self, text: &str) -> Result<Number, String> {
        let whole = || {
            let (sign, digits) = text
                .strip_prefix('-')
                .map_or((1, text), |digits| (-1, digits));
            let magnitude = match self.is_hex {
                true => u64::from_str_radix(
                    digits.trim_start_matches("0x").trim_start_matches("0X"),
                    16,
                ),
                false => digits.parse(),
            };
            let value = sign * i128::from(magnitude.ok()?);
            let (_, max) = self.scalar.int_range();
            let wraps =
                !self.scalar.is_signed() && self.scalar.size() > 1 && (-max..0).contains(&value);
            Number::from_whole(if wraps { value + max + 1 } else { value })
        };
        let float = || text.parse().ok().map(Number::Float);
        let number = if self.scalar.is_float() {
            float()
        } else {
            whole().or_else(float)
        };
        self.stored(number.ok_or_else(|| format!("`{text:.40}` is not a number"))?)
    }

    fn stored(self, value: Number) -> Result<Number, String> {
        let mut bytes = [0; 8];
        self.scalar
            .write(value, &mut bytes)
            .map(|()| self.scalar.read(&bytes))
    }

    fn push(self, value: Number, out: &mut Vec<u8>) -> Result<(), String> {
        let mut bytes = [0; 8];
        self.scalar.write(value, &mut bytes)?;
        out.extend(&bytes[..self.scalar.size()]);
        Ok(())
    }

    fn fill(self, text: &str, count: usize) -> Result<Vec<u8>, String> {
        let mut one = Vec::new();
        self.push(self.read(text)?, &mut one)
            .map(|()| one.repeat(count))
    }

    /// Oclgrind adds the step again and again, in the argument's own type. The end is included.
    fn range(self, text: &str, count: usize) -> Result<Vec<u8>, String> {
        let parts = text
            .split(':')
            .map(|part| self.read(part))
            .collect::<Result<Vec<_>, _>>()?;
        let [mut value, step, end] = parts[..] else {
            return Err("a range is START:STEP:END".into());
        };
        let given = match (value.whole(), end.whole()) {
            (Some(start), Some(end)) if !self.scalar.is_float() => (end - start) as f64,
            _ => end.to_f64() - value.to_f64(),
        } / step.to_f64()
            + 1.0;
        // Near enough, since a float's step is rounded.
        if !(0.999_999..1.000_001).contains(&(given / count as f64)) {
            return Err(format!(
                "its range gives {} values, and its size needs {count}",
                units::brief(given)
            ));
        }
        let mut bytes = Vec::new();
        self.push(value, &mut bytes)?;
        for _ in 1..count {
            let whole = value
                .whole()
                .zip(step.whole())
                .filter(|_| !self.scalar.is_float());
            let next = whole.and_then(|(value, step)| Number::from_whole(value + step));
            value = self.stored(next.unwrap_or(Number::Float(value.to_f64() + step.to_f64())))?;
            self.push(value, &mut bytes)?;
        }
        Ok(bytes)
    }
}

impl<'a> SimReader<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            lines: Lines::new(file, text),
        }
    }

    /// An argument's `<header>` is one word, and `#` starts a comment.
    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            let rest = self.text[self.at..].trim_start();
            self.at = self.text.len() - rest.len();
            let len = match rest.chars().next()? {
                '#' => {
                    self.at += rest.find('\n').unwrap_or(rest.len());
                    continue;
                }
                '<' => rest.find('>').map_or(rest.len(), |end| end + 1),
                _ => rest
                    .find(|c: char| c.is_whitespace() || c == '#')
                    .unwrap_or(rest.len()),
            };
            self.at += len;
            return Some(self.at - len..self.at);
        }
    }

    fn ended(&self, what: &str) -> Error {
        let end = self.text.trim_end().len();
        Error::input(format!("the file ends where {what} should be"))
            .at(&self.lines.place(end..end))
            .help("complete it")
    }

    pub fn word(&mut self, what: &str) -> Result<Spanned<&'a str>> {
        let span = self.next().ok_or_else(|| self.ended(what))?;
        Ok(Spanned {
            value: &self.text[span.clone()],
            place: self.lines.place(span),
        })
    }

    pub fn sizes(&mut self, what: &str) -> Result<[u32; 3]> {
        let mut size = || {
            let word = self.word(what)?;
            word.parse().map_err(|_| {
                word.error(format!("{what} is three whole numbers"))
                    .help("as in 1024 1 1")
            })
        };
        Ok([size()?, size()?, size()?])
    }

    pub fn argument(&mut self, arg: &Arg) -> Result<(Contents, BufferAccess)> {
        let word = self.word(&format!("the <header> of argument `{}`", arg.name))?;
        let bad = |why: String| {
            word.error(format!("argument `{}`: {why}", arg.name))
                .help("a header is like <size=4096 float fill=0 dump>")
        };
        let header = Header::parse(&word).map_err(bad)?;
        let access = header.access().map_err(bad)?;
        Ok((self.contents(arg, &header, &bad)?, access))
    }

    /// `bad` turns what is wrong with the header into an error at its place.
    fn contents(
        &mut self,
        arg: &Arg,
        header: &Header<'_>,
        bad: &dyn Fn(String) -> Error,
    ) -> Result<Contents> {
        if header.get("null").is_some() {
            return Ok(Contents::Null);
        }
        let size = header.size().map_err(bad)?;
        if let ArgKind::Value(elem) = &arg.kind
            && size != elem.size()
            && elem
                .vector()
                .is_none_or(|(scalar, lanes)| size != scalar.size() * lanes)
        {
            return Err(bad(format!(
                "{elem} takes {}, not {size}",
                units::count(elem.size(), "byte")
            )));
        }
        if size == 0 || arg.space() == Space::Local || header.get("noinit").is_some() {
            return Ok(Contents::Empty(size));
        }
        let scalar = header.scalar(arg).map_err(bad)?;
        if size % scalar.size() != 0 {
            return Err(bad(format!(
                "{size} bytes are not a whole number of {}",
                scalar.name()
            )));
        }
        let notation = Notation {
            scalar,
            is_hex: header.get("hex").is_some(),
        };
        let count = size / scalar.size();
        let bytes = match (header.get("fill"), header.get("range")) {
            (Some(fill), _) => notation.fill(fill, count).map_err(bad)?,
            (_, Some(range)) => notation.range(range, count).map_err(bad)?,
            _ => self.values(notation, count, &arg.name)?,
        };
        Ok(Contents::Values(scalar, bytes))
    }

    fn values(&mut self, notation: Notation, count: usize, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for _ in 0..count {
            let span = self
                .next()
                .ok_or_else(|| self.ended(&format!("a value of `{name}`")))?;
            notation
                .read(&self.text[span.clone()])
                .and_then(|value| notation.push(value, &mut bytes))
                .map_err(|why| {
                    Error::input(why)
                        .at(&self.lines.place(span))
                        .help(format!("`{name}` needs {count} values"))
                })?;
        }
        Ok(bytes)
    }

    pub fn finish(mut self, arguments: usize) -> Result<()> {
        let Some(extra) = self.next() else {
            return Ok(());
        };
        Err(Error::input(format!(
            "the kernel has {}, and this is past the last",
            units::count(arguments, "argument")
        ))
        .at(&self.lines.place(extra))
        .help("check each size against its values"))
    }
}
