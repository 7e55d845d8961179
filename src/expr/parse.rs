use super::{Binary, Expr, Function, Unary, Value};

const MAX_DEPTH: usize = 64;
const MAX_TOKENS: usize = 1000;

/// Longer spellings come before their prefixes.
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

/// Each function with its number of arguments; 0 stands for two or more.
const FUNCTIONS: [(&str, Function, usize); 13] = [
    ("min", Function::Min, 0),
    ("max", Function::Max, 0),
    ("abs", Function::Abs, 1),
    ("floor", Function::Floor, 1),
    ("ceil", Function::Ceil, 1),
    ("sqrt", Function::Sqrt, 1),
    ("pow", Function::Pow, 2),
    ("exp", Function::Exp, 1),
    ("log2", Function::Log2, 1),
    ("sin", Function::Sin, 1),
    ("cos", Function::Cos, 1),
    ("ceil_div", Function::CeilDiv, 2),
    ("round_up", Function::RoundUp, 2),
];

pub fn parse(text: &str) -> Result<Expr, String> {
    let mut parser = Parser {
        rest: text.trim(),
        depth: 0,
        tokens: 0,
    };
    let expr = parser.choice()?;
    if parser.rest.is_empty() {
        Ok(expr)
    } else {
        Err(parser.expected("an operator"))
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    tokens: usize,
}

impl<'a> Parser<'a> {
    fn take(&mut self, len: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(len);
        self.rest = rest.trim_start();
        self.tokens += 1;
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.take(token.len()).is_empty()
    }

    fn require(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.chars().take(20).collect::<String>() {
            rest if rest.is_empty() => format!("expected {what} at the end of the expression"),
            rest => format!("expected {what} at `{rest}`"),
        }
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Result<Expr, String>) -> Result<Expr, String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!(
                "the expression nests deeper than the limit of {MAX_DEPTH}"
            ));
        }
        let expr = rule(self);
        self.depth -= 1;
        expr
    }

    fn choice(&mut self) -> Result<Expr, String> {
        let condition = self.binary(1)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.nested(Self::choice)?;
        self.require(":")?;
        Ok(Expr::Choose(Box::new([
            condition,
            yes,
            self.nested(Self::choice)?,
        ])))
    }

    fn binary(&mut self, weakest: u8) -> Result<Expr, String> {
        let mut left = self.unary()?;
        while let Some(&(token, op, strength)) = OPERATORS
            .iter()
            .find(|(token, ..)| self.rest.starts_with(token))
        {
            if strength < weakest {
                break;
            }
            if self.rest.starts_with("**") {
                return Err("there is no `**`; write pow(a, b) or 1 << n".into());
            }
            self.take(token.len());
            left = Expr::Binary(op, Box::new([left, self.binary(strength + 1)?]));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, String> {
        if self.tokens > MAX_TOKENS {
            return Err(format!(
                "the expression is longer than the limit of {MAX_TOKENS} tokens"
            ));
        }
        for (token, op) in [
            ("-", Unary::Negate),
            ("!", Unary::Not),
            ("~", Unary::Invert),
        ] {
            if self.eat(token) {
                return Ok(Expr::Unary(op, Box::new(self.nested(Self::unary)?)));
            }
        }
        if self.eat("+") {
            self.nested(Self::unary)
        } else if self.eat("(") {
            self.enclosed(")")
        } else if self
            .rest
            .starts_with(|c: char| c.is_ascii_digit() || c == '.')
        {
            self.number()
        } else {
            self.reference()
        }
    }

    fn enclosed(&mut self, close: &str) -> Result<Expr, String> {
        let inner = self.nested(Self::choice)?;
        self.require(close).map(|()| inner)
    }

    fn number(&mut self) -> Result<Expr, String> {
        let bytes = self.rest.as_bytes();
        let hex = self.rest.starts_with("0x") || self.rest.starts_with("0X");
        let continues = |at: usize| match bytes[at] {
            b'+' | b'-' => !hex && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
            byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
        };
        let token = self.take(
            (1..bytes.len())
                .find(|&at| !continues(at))
                .unwrap_or(bytes.len()),
        );
        let digits = token.replace('_', "");
        let whole = |whole: u64| i64::try_from(whole).map_or(Expr::Big(whole), Expr::int);
        let value = if hex {
            u64::from_str_radix(&digits[2..], 16).ok().map(whole)
        } else if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            digits.parse().ok().map(whole)
        } else {
            digits
                .strip_suffix(['f', 'F'])
                .unwrap_or(&digits)
                .parse()
                .ok()
                .map(Value::Float)
                .map(Expr::Literal)
        };
        value.ok_or_else(|| format!("`{token:.40}` is not a number that fits in 64 bits"))
    }

    fn word(&mut self) -> Result<&'a str, String> {
        match self
            .rest
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(self.rest.len())
        {
            0 => Err(self.expected("a number or a name")),
            len => Ok(self.take(len)),
        }
    }

    fn reference(&mut self) -> Result<Expr, String> {
        let name = self.word()?;
        if self.eat("(") {
            return self.call(name);
        }
        let field = if self.eat(".") {
            Some(self.word()?.to_owned())
        } else {
            None
        };
        let index = if self.eat("[") {
            Some(Box::new(self.enclosed("]")?))
        } else {
            None
        };
        Ok(Expr::Name {
            name: name.into(),
            field,
            index,
        })
    }

    fn call(&mut self, name: &str) -> Result<Expr, String> {
        let Some(&(_, function, arity)) = FUNCTIONS.iter().find(|(known, ..)| *known == name)
        else {
            return Err(format!(
                "there is no function `{name}`; there are {}",
                FUNCTIONS.map(|f| f.0).join(", ")
            ));
        };
        let mut args = vec![self.nested(Self::choice)?];
        while self.eat(",") {
            args.push(self.nested(Self::choice)?);
        }
        self.require(")")?;
        match arity {
            0 if args.len() < 2 => Err(format!("{name} takes two or more arguments")),
            1.. if args.len() != arity => Err(format!(
                "{name} takes {arity} arguments, not {}",
                args.len()
            )),
            _ => Ok(Expr::Call(function, args)),
        }
    }
}
