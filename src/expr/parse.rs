//! From an expression's text to its tree.

use super::{Binary, Expr, Function, MemberPart, Unary, Value};
use std::ops::Range;

const MAX_DEPTH: usize = 64;
const MAX_TOKENS: usize = 1000;

/// Each operator with its precedence. Longer spellings come before their prefixes.
const OPERATORS: [(&str, Binary, u8); 19] = [
    ("||", Binary::Or, 1),
    ("&&", Binary::And, 2),
    ("==", Binary::Equal, 6),
    ("!=", Binary::NotEqual, 6),
    ("<=", Binary::LessEqual, 7),
    (">=", Binary::GreaterEqual, 7),
    ("<<", Binary::ShiftLeft, 8),
    (">>", Binary::ShiftRight, 8),
    ("//", Binary::FloorDivide, 10),
    ("|", Binary::BitOr, 3),
    ("^", Binary::BitXor, 4),
    ("&", Binary::BitAnd, 5),
    ("<", Binary::Less, 7),
    (">", Binary::Greater, 7),
    ("+", Binary::Add, 9),
    ("-", Binary::Subtract, 9),
    ("*", Binary::Multiply, 10),
    ("/", Binary::Divide, 10),
    ("%", Binary::Remainder, 10),
];

#[derive(Clone, Copy)]
enum Arity {
    Exactly(usize),
    TwoOrMore,
}

const FUNCTIONS: [(&str, Function, Arity); 13] = [
    ("min", Function::Min, Arity::TwoOrMore),
    ("max", Function::Max, Arity::TwoOrMore),
    ("abs", Function::Abs, Arity::Exactly(1)),
    ("floor", Function::Floor, Arity::Exactly(1)),
    ("ceil", Function::Ceil, Arity::Exactly(1)),
    ("sqrt", Function::Sqrt, Arity::Exactly(1)),
    ("pow", Function::Pow, Arity::Exactly(2)),
    ("exp", Function::Exp, Arity::Exactly(1)),
    ("log2", Function::Log2, Arity::Exactly(1)),
    ("sin", Function::Sin, Arity::Exactly(1)),
    ("cos", Function::Cos, Arity::Exactly(1)),
    ("ceil_div", Function::CeilDiv, Arity::Exactly(2)),
    ("round_up", Function::RoundUp, Arity::Exactly(2)),
];

const PREFIX_OPERATORS: [(&str, Unary); 3] = [
    ("-", Unary::Negate),
    ("!", Unary::Not),
    ("~", Unary::Invert),
];

/// Why a text is not an expression.
#[derive(Clone, Debug, PartialEq)]
pub struct ExprError {
    pub message: String,
    /// The bytes at fault. They are none where something is missing at the end.
    pub span: Range<usize>,
}

impl From<ExprError> for String {
    fn from(error: ExprError) -> Self {
        error.message
    }
}

pub fn parse(text: &str) -> Result<Expr, ExprError> {
    let mut parser = ExprParser {
        len: text.trim_end().len(),
        rest: text.trim(),
        depth: 0,
        tokens: 0,
    };
    let expr = parser.conditional()?;
    if parser.rest.is_empty() {
        Ok(expr)
    } else {
        Err(parser.expected("an operator"))
    }
}

/// Reads one number, with or without a sign.
pub fn parse_number(text: &str) -> Option<Value> {
    let (is_negative, magnitude) = match text.strip_prefix('-') {
        Some(magnitude) => (true, magnitude),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    };
    let value = number_token(magnitude)?;
    if is_negative {
        super::arithmetic::unary(Unary::Negate, value).ok()
    } else {
        Some(value)
    }
}

fn number_token(token: &str) -> Option<Value> {
    if !token.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let integer = |digits: &str, radix| {
        let integer = u64::from_str_radix(digits, radix).ok()?;
        Value::from_integer(integer.into()).ok()
    };
    let text = token.replace('_', "");
    if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        return integer(digits, 16);
    }
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return integer(&text, 10);
    }
    // An integer that is written with ".0" keeps its digits, where a float would lose some.
    if let Some((digits, fraction)) = text.split_once('.')
        && fraction.bytes().all(|byte| byte == b'0')
        && let Some(value) = integer(digits, 10)
        && value.is_too_precise_for_float()
    {
        return Some(value);
    }
    let float = text.strip_suffix(['f', 'F']).unwrap_or(&text);
    float.parse().ok().map(Value::Float)
}

/// The length of the number at the start of `text`, with any letters that follow it.
fn number_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let continues = |at: usize| match bytes[at] {
        b'+' | b'-' => !is_hex && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
    };
    let end = (1..bytes.len()).find(|&at| !continues(at));
    end.unwrap_or(bytes.len())
}

fn word_len(text: &str) -> usize {
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_');
    end.unwrap_or(text.len())
}

struct ExprParser<'a> {
    /// Of the whole text, up to the end of `rest`.
    len: usize,
    rest: &'a str,
    depth: usize,
    tokens: usize,
}

impl<'a> ExprParser<'a> {
    fn offset(&self) -> usize {
        self.len - self.rest.len()
    }

    /// An error about the next `len` bytes.
    fn error(&self, len: usize, message: String) -> ExprError {
        let span = self.offset()..self.offset() + len;
        ExprError { message, span }
    }

    fn expected(&self, what: &str) -> ExprError {
        let Some(next) = self.rest.chars().next() else {
            return self.error(0, format!("expected {what} at the end of the expression"));
        };
        let len = word_len(self.rest).max(next.len_utf8());
        self.error(len, format!("expected {what} at `{:.20}`", self.rest))
    }

    fn take(&mut self, len: usize) -> Result<&'a str, ExprError> {
        if self.tokens == MAX_TOKENS {
            let message = format!("the expression is longer than the limit of {MAX_TOKENS} tokens");
            return Err(self.error(len, message));
        }
        let (token, rest) = self.rest.split_at(len);
        self.rest = rest.trim_start();
        self.tokens += 1;
        Ok(token)
    }

    /// Takes `token` if it comes next.
    fn eat(&mut self, token: &str) -> Result<bool, ExprError> {
        let is_next = self.rest.starts_with(token);
        if is_next {
            self.take(token.len())?;
        }
        Ok(is_next)
    }

    fn require(&mut self, token: &str) -> Result<(), ExprError> {
        if self.eat(token)? {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    fn nested(
        &mut self,
        rule: fn(&mut Self) -> Result<Expr, ExprError>,
    ) -> Result<Expr, ExprError> {
        if self.depth == MAX_DEPTH {
            let message = format!("the expression nests deeper than the limit of {MAX_DEPTH}");
            return Err(self.error(0, message));
        }
        self.depth += 1;
        let expr = rule(self);
        self.depth -= 1;
        expr
    }

    fn conditional(&mut self) -> Result<Expr, ExprError> {
        let condition = self.binary(1)?;
        if !self.eat("?")? {
            return Ok(condition);
        }
        let if_true = self.nested(Self::conditional)?;
        self.require(":")?;
        let if_false = self.nested(Self::conditional)?;
        Ok(Expr::Choose(Box::new([condition, if_true, if_false])))
    }

    fn binary(&mut self, lowest_precedence: u8) -> Result<Expr, ExprError> {
        let mut left = self.unary()?;
        while let Some(&(token, op, precedence)) = OPERATORS
            .iter()
            .find(|(token, ..)| self.rest.starts_with(token))
            && precedence >= lowest_precedence
        {
            if self.rest.starts_with("**") {
                return Err(self.error(2, "there is no `**`; write pow(a, b) or 1 << n".into()));
            }
            self.take(token.len())?;
            let right = self.binary(precedence + 1)?;
            left = Expr::Binary(op, Box::new([left, right]));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, ExprError> {
        for (token, op) in PREFIX_OPERATORS {
            if self.eat(token)? {
                return Ok(Expr::Unary(op, Box::new(self.nested(Self::unary)?)));
            }
        }
        let starts_number = |c: char| c.is_ascii_digit() || c == '.';
        if self.eat("+")? {
            self.nested(Self::unary)
        } else if self.eat("(")? {
            self.enclosed(")")
        } else if self.rest.starts_with(starts_number) {
            self.number()
        } else {
            self.name_or_call()
        }
    }

    fn enclosed(&mut self, close: &str) -> Result<Expr, ExprError> {
        let inner = self.nested(Self::conditional)?;
        self.require(close)?;
        Ok(inner)
    }

    fn number(&mut self) -> Result<Expr, ExprError> {
        let token = &self.rest[..number_len(self.rest)];
        let Some(value) = number_token(token) else {
            let message = format!("`{token:.40}` is not a number that fits in 64 bits");
            return Err(self.error(token.len(), message));
        };
        self.take(token.len())?;
        Ok(Expr::Literal(value))
    }

    fn word(&mut self) -> Result<&'a str, ExprError> {
        match word_len(self.rest) {
            0 => Err(self.expected("a number or a name")),
            len => self.take(len),
        }
    }

    fn name_or_call(&mut self) -> Result<Expr, ExprError> {
        let start = self.offset();
        let name = self.word()?;
        if self.eat("(")? {
            return self.call(name, start..start + name.len());
        }
        let (field, index) = self.field_and_index()?;
        if let (None, Some(member)) = (&field, &index) {
            let (field, index) = self.field_and_index()?;
            if field.is_some() || index.is_some() {
                return Ok(Expr::Member(Box::new(MemberPart {
                    array: name.into(),
                    field,
                    indices: [member.clone()].into_iter().chain(index).collect(),
                })));
            }
        }
        Ok(Expr::Name {
            name: name.into(),
            field,
            index: index.map(Box::new),
        })
    }

    fn field_and_index(&mut self) -> Result<(Option<String>, Option<Expr>), ExprError> {
        let field = self.eat(".")?.then(|| self.word()).transpose()?;
        let index = self.eat("[")?.then(|| self.enclosed("]")).transpose()?;
        Ok((field.map(Into::into), index))
    }

    fn call(&mut self, name: &str, span: Range<usize>) -> Result<Expr, ExprError> {
        let refuse = |message| Err(ExprError { message, span });
        let Some(&(_, function, arity)) = FUNCTIONS.iter().find(|(known, ..)| *known == name)
        else {
            let known = FUNCTIONS.map(|(known, ..)| known).join(", ");
            return refuse(format!("there is no function `{name}`; there are {known}"));
        };
        let mut args = vec![self.nested(Self::conditional)?];
        while self.eat(",")? {
            args.push(self.nested(Self::conditional)?);
        }
        self.require(")")?;
        let given = args.len();
        match arity {
            Arity::TwoOrMore if given < 2 => refuse(format!("{name} takes two or more arguments")),
            Arity::Exactly(1) if given != 1 => {
                refuse(format!("{name} takes 1 argument, not {given}"))
            }
            Arity::Exactly(count) if given != count => {
                refuse(format!("{name} takes {count} arguments, not {given}"))
            }
            _ => Ok(Expr::Call(function, args)),
        }
    }
}
