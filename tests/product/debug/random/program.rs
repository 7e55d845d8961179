//! A random kernel over `uint`s, as a tree and as text with one statement a line.

pub const VARIABLES: usize = 4;
pub const OPERATORS: [&str; 6] = ["+", "-", "*", "^", "&", "|"];

/// The helper's statements are on lines 2, 3, 4 and 5, and the kernel's first two on lines 8 and 9.
const HEAD: &str = "uint stir(uint x, uint* into) {
*into += x;
if (x & 1)
return x >> 1;
return x * 3;
}
kernel void k(global const uint* in, global uint* out) {
uint v0 = get_global_id(0), v1 = 1, v2 = 2, v3 = 3;
uint a[4] = { 4, 5, 6, 7 };
";

pub enum Expr {
    Constant(u32),
    Variable(usize),
    Private(Box<Expr>),
    Input(Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    Choice(Box<[Expr; 3]>),
}

/// `first & 1`, and then, unless that decides it, `v++ & 2`.
pub struct Test {
    pub first: Expr,
    pub is_and: bool,
    pub counted: usize,
}

pub enum Kind {
    Assign(usize, &'static str, Expr),
    Store(Expr, Expr),
    Call {
        result: usize,
        argument: Expr,
        into: usize,
    },
    If(Test, Vec<Statement>, Vec<Statement>),
    For(u32, Vec<Statement>),
    /// Each case falls through into the next, unless it breaks.
    Switch(Expr, Vec<Vec<Statement>>),
    Break,
    Continue,
    /// To the kernel's last statement.
    Goto,
}

pub struct Statement {
    pub line: usize,
    pub kind: Kind,
}

pub struct RandomKernel {
    pub text: String,
    pub body: Vec<Statement>,
    /// Of `out[…] = v0 ^ v1 ^ v2 ^ v3`.
    pub last_line: usize,
    state: u64,
}

impl std::fmt::Display for Expr {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "{value}u"),
            Self::Variable(index) => write!(f, "v{index}"),
            Self::Private(index) => write!(f, "a[{index} % 4]"),
            Self::Input(index) => write!(f, "*(in + {index} % 16)"),
            Self::Binary(operator, both) => write!(f, "({} {operator} {})", both[0], both[1]),
            Self::Choice(parts) => write!(f, "({} & 1 ? {} : {})", parts[0], parts[1], parts[2]),
        }
    }
}

impl RandomKernel {
    pub fn new(seed: u64) -> Self {
        let mut kernel = Self {
            text: HEAD.into(),
            body: Vec::new(),
            last_line: 0,
            state: seed,
        };
        kernel.body = (0..12).map(|_| kernel.statement(3, false)).collect();
        kernel.last_line = kernel.line("done: out[get_global_id(0)] = v0 ^ v1 ^ v2 ^ v3;");
        kernel.line("}");
        kernel
    }

    /// Knuth's linear congruential generator.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    /// Adds a line, and gives its number.
    fn line(&mut self, text: &str) -> usize {
        self.text += &format!("{text}\n");
        self.text.lines().count()
    }

    fn expr(&mut self, depth: usize) -> Expr {
        match self.below(if depth == 0 { 2 } else { 7 }) {
            0 => Expr::Constant(self.below(1000) as u32),
            1 => Expr::Variable(self.below(VARIABLES)),
            2 => Expr::Private(self.expr(depth - 1).into()),
            3 => Expr::Input(self.expr(depth - 1).into()),
            4 => Expr::Choice([(); 3].map(|()| self.expr(depth - 1)).into()),
            _ => Expr::Binary(
                OPERATORS[self.below(OPERATORS.len())],
                [(); 2].map(|()| self.expr(depth - 1)).into(),
            ),
        }
    }

    /// The statements, and then the line `end`.
    fn block(&mut self, depth: usize, is_in_loop: bool, end: &str) -> Vec<Statement> {
        let statements = (0..=self.below(3))
            .map(|_| self.statement(depth, is_in_loop))
            .collect();
        self.line(end);
        statements
    }

    fn statement(&mut self, depth: usize, is_in_loop: bool) -> Statement {
        let line = self.text.lines().count() + 1;
        let kind = match self.below(if depth == 0 { 4 } else { 9 }) {
            0 | 1 => self.assignment(),
            2 => self.call(),
            3 => self.jump_or_store(depth, is_in_loop),
            4 | 5 => self.branch(depth - 1, is_in_loop),
            6 | 7 => {
                let rounds = self.below(5) as u32;
                self.line(&format!(
                    "for (uint i{line} = 0; i{line} < {rounds}; i{line}++) {{"
                ));
                Kind::For(rounds, self.block(depth - 1, true, "}"))
            }
            _ => {
                let value = self.expr(1);
                self.line(&format!("switch ({value} % 3) {{ case 0:;"));
                let cases = ["case 1:;", "default:;", "}"]
                    .map(|end| self.block(depth - 1, is_in_loop, end));
                Kind::Switch(value, cases.into())
            }
        };
        Statement { line, kind }
    }

    fn assignment(&mut self) -> Kind {
        let target = self.below(VARIABLES);
        let operator = ["", "+", "^", "*"][self.below(4)];
        let value = self.expr(3);
        self.line(&format!("v{target} {operator}= {value};"));
        Kind::Assign(target, operator, value)
    }

    fn call(&mut self) -> Kind {
        let [result, into] = [(); 2].map(|()| self.below(VARIABLES));
        let argument = self.expr(1);
        self.line(&format!("v{result} = stir({argument}, &v{into}) + 1;"));
        Kind::Call {
            result,
            argument,
            into,
        }
    }

    fn jump_or_store(&mut self, depth: usize, is_in_loop: bool) -> Kind {
        let (text, kind) = match self.below(8) {
            0 | 1 if is_in_loop => ("break;".into(), Kind::Break),
            2 | 3 if is_in_loop => ("continue;".into(), Kind::Continue),
            4 if depth == 0 => ("goto done;".into(), Kind::Goto),
            _ => {
                let [index, value] = [(); 2].map(|()| self.expr(2));
                (
                    format!("a[{index} % 4] = {value};"),
                    Kind::Store(index, value),
                )
            }
        };
        self.line(&text);
        kind
    }

    fn branch(&mut self, depth: usize, is_in_loop: bool) -> Kind {
        let test = Test {
            first: self.expr(2),
            is_and: self.below(2) == 0,
            counted: self.below(VARIABLES),
        };
        let operator = if test.is_and { "&&" } else { "||" };
        self.line(&format!(
            "if ({} & 1 {operator} v{}++ & 2) {{",
            test.first, test.counted
        ));
        let then = self.block(depth, is_in_loop, "} else {");
        Kind::If(test, then, self.block(depth, is_in_loop, "}"))
    }
}
