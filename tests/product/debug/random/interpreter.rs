//! Works out each step of a random kernel, with no use of clpad's own code.

use super::program::{Expr, Kind, RandomKernel, Statement, Test, VARIABLES};
use serde_json::{Value, json};

enum Jump {
    Break,
    Continue,
    Goto,
}

struct Interpreter {
    variables: [u32; VARIABLES],
    array: [u32; 4],
    steps: Vec<Value>,
}

/// Each step's line, and what it sets.
pub fn steps(kernel: &RandomKernel, item: u32) -> Vec<Value> {
    let mut run = Interpreter {
        variables: [item, 1, 2, 3],
        array: [4, 5, 6, 7],
        steps: vec![
            json!([8, { "v0": item, "v1": 1, "v2": 2, "v3": 3 }]),
            json!([9, { "a": [4, 5, 6, 7] }]),
        ],
    };
    // Only the `goto` gets out this far, and it leads where the body's end does.
    let _ = run.block(&kernel.body);
    let result = run.variables.iter().fold(0, |all, each| all ^ each);
    run.sets(kernel.last_line, format!("out[{item}]"), result);
    run.steps
}

fn apply(operator: &str, left: u32, right: u32) -> u32 {
    match operator {
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "^" => left ^ right,
        "&" => left & right,
        "|" => left | right,
        _ => right,
    }
}

impl Interpreter {
    fn passes(&mut self, line: usize) {
        self.steps.push(json!([line, {}]));
    }

    fn sets(&mut self, line: usize, name: String, value: u32) {
        self.steps.push(json!([line, { name: value }]));
    }

    fn assign(&mut self, line: usize, variable: usize, value: u32) {
        self.variables[variable] = value;
        self.sets(line, format!("v{variable}"), value);
    }

    fn value(&self, expr: &Expr) -> u32 {
        match expr {
            Expr::Constant(value) => *value,
            Expr::Variable(index) => self.variables[*index],
            Expr::Private(index) => self.array[self.value(index) as usize % 4],
            Expr::Input(index) => self.value(index) % 16,
            Expr::Binary(operator, both) => {
                apply(operator, self.value(&both[0]), self.value(&both[1]))
            }
            Expr::Choice(parts) => self.value(&parts[2 - (self.value(&parts[0]) & 1) as usize]),
        }
    }

    fn test(&mut self, line: usize, test: &Test) -> bool {
        let first = self.value(&test.first) & 1 != 0;
        if first != test.is_and {
            self.passes(line);
            return first;
        }
        let old = self.variables[test.counted];
        self.assign(line, test.counted, old.wrapping_add(1));
        old & 2 != 0
    }

    fn block(&mut self, statements: &[Statement]) -> Result<(), Jump> {
        statements
            .iter()
            .try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, &Statement { line, ref kind }: &Statement) -> Result<(), Jump> {
        match kind {
            Kind::Assign(target, operator, value) => {
                self.assign(
                    line,
                    *target,
                    apply(operator, self.variables[*target], self.value(value)),
                );
            }
            Kind::Store(index, value) => {
                let index = self.value(index) as usize % 4;
                self.array[index] = self.value(value);
                self.sets(line, format!("a[{index}]"), self.array[index]);
            }
            Kind::Call {
                result,
                argument,
                into,
            } => {
                let returned = self.stir(self.value(argument), *into);
                self.assign(line, *result, returned.wrapping_add(1));
            }
            Kind::If(test, then, otherwise) => {
                let taken = if self.test(line, test) {
                    then
                } else {
                    otherwise
                };
                return self.block(taken);
            }
            Kind::For(rounds, body) => return self.for_loop(line, *rounds, body),
            Kind::Switch(value, cases) => {
                self.passes(line);
                let first = self.value(value) as usize % 3;
                return match cases[first..].iter().try_for_each(|case| self.block(case)) {
                    Err(Jump::Break) => Ok(()),
                    other => other,
                };
            }
            Kind::Break => return self.jump(line, Jump::Break),
            Kind::Continue => return self.jump(line, Jump::Continue),
            Kind::Goto => return self.jump(line, Jump::Goto),
        }
        Ok(())
    }

    fn jump(&mut self, line: usize, jump: Jump) -> Result<(), Jump> {
        self.passes(line);
        Err(jump)
    }

    fn stir(&mut self, x: u32, into: usize) -> u32 {
        self.assign(2, into, self.variables[into].wrapping_add(x));
        self.passes(3);
        let is_odd = x & 1 != 0;
        self.passes(if is_odd { 4 } else { 5 });
        if is_odd { x >> 1 } else { x.wrapping_mul(3) }
    }

    fn for_loop(&mut self, line: usize, rounds: u32, body: &[Statement]) -> Result<(), Jump> {
        for round in 0..=rounds {
            self.sets(line, format!("i{line}"), round);
            self.passes(line);
            let ended = if round < rounds {
                self.block(body)
            } else {
                Ok(())
            };
            match ended {
                Err(Jump::Break) => break,
                Err(Jump::Goto) => return Err(Jump::Goto),
                Err(Jump::Continue) | Ok(()) => {}
            }
        }
        Ok(())
    }
}
