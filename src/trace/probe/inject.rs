//! Putting calls into a function at each point where a line has run.

use crate::syntax::Span;
use crate::syntax::tree::*;

/// The calls are to macros with this name and a number.
pub const POINT: &str = "clpad_point_";

/// What a probe goes by. It takes the first of these that the line has.
#[derive(Clone, Copy, PartialEq)]
enum ProbeAnchor {
    /// After each plain statement, and before a value is returned. So `if (i < n) x = in[i];` is probed only where
    /// `in[i]` exists.
    Statements,
    /// After each condition, at the start of each round, and before each jump.
    Control,
    /// The line is in the function's head.
    Entry,
}

struct Injector<'a> {
    line: u32,
    expression: &'a str,
    anchor: ProbeAnchor,
    points: Vec<Span>,
}

/// Where the first point would be. `None` if the line has none.
pub fn first_point(function: &FunctionDefinition, line: u32) -> Option<Span> {
    add_points(&mut function.clone(), line, "").first().copied()
}

/// Gives the statement or the condition of each point.
pub fn add_points(function: &mut FunctionDefinition, line: u32, expression: &str) -> Vec<Span> {
    for anchor in [
        ProbeAnchor::Statements,
        ProbeAnchor::Control,
        ProbeAnchor::Entry,
    ] {
        let mut injector = Injector {
            line,
            expression,
            anchor,
            points: Vec::new(),
        };
        injector.block(&mut function.body);
        if anchor == ProbeAnchor::Entry && line <= function.body.span.start.line {
            let point = injector.point(function.body.span);
            function.body.prepend(point);
        }
        if !injector.points.is_empty() {
            return injector.points;
        }
    }
    Vec::new()
}

impl Injector<'_> {
    fn covers(&self, span: Span, anchor: ProbeAnchor) -> bool {
        self.anchor == anchor && (span.start.line..=span.end.line).contains(&self.line)
    }

    fn call(&mut self, span: Span) -> String {
        self.points.push(span);
        format!("{POINT}{}(({}))", self.points.len(), self.expression)
    }

    fn point(&mut self, span: Span) -> Statement {
        Statement::verbatim(&self.call(span), span)
    }

    fn block(&mut self, block: &mut Block) {
        let statements = std::mem::take(&mut block.statements);
        let statements = statements.into_iter().flat_map(|each| self.statement(each));
        block.statements = statements.collect();
    }

    /// The body of a branch or a loop. `round_of` is the head of a loop.
    fn body(&mut self, body: &mut Statement, round_of: Option<Span>) {
        let span = body.span;
        let head = round_of.filter(|&head| self.covers(head, ProbeAnchor::Control));
        let mut statements: Vec<Statement> =
            head.map(|head| self.point(head)).into_iter().collect();
        statements.extend(self.statement(body.clone()));
        *body = match <[Statement; 1]>::try_from(statements) {
            Ok([only]) => only,
            Err(statements) => Statement::group(statements, span),
        };
    }

    fn condition(&mut self, condition: &mut Expression) {
        if self.covers(condition.span, ProbeAnchor::Control) {
            let text = format!(
                "({{ __auto_type clpad_tested = ({}); {}; clpad_tested; }})",
                crate::syntax::print::expression(condition),
                self.call(condition.span),
            );
            *condition = Expression::verbatim(&text, condition.span);
        }
    }

    /// The point takes the jump's labels.
    fn before(&mut self, mut jump: Statement) -> Vec<Statement> {
        let mut point = self.point(jump.span);
        point.prefixes = std::mem::take(&mut jump.prefixes);
        vec![point, jump]
    }

    /// The statement, with any points before and after it.
    fn statement(&mut self, mut statement: Statement) -> Vec<Statement> {
        let span = statement.span;
        let head = |body: &Statement| Span {
            end: body.span.start,
            ..span
        };
        match &mut statement.kind {
            StatementKind::Expression(_) | StatementKind::Declaration(_)
                if self.covers(span, ProbeAnchor::Statements) =>
            {
                return vec![statement, self.point(span)];
            }
            StatementKind::Return(Some(_)) if self.covers(span, ProbeAnchor::Statements) => {
                return self.before(statement);
            }
            StatementKind::Return(None)
            | StatementKind::Goto(_)
            | StatementKind::Break
            | StatementKind::Continue
                if self.covers(span, ProbeAnchor::Control) =>
            {
                return self.before(statement);
            }
            StatementKind::Block(block) => self.block(block),
            StatementKind::If {
                branches,
                otherwise,
            } => {
                for (condition, body) in branches {
                    self.condition(condition);
                    self.body(body, None);
                }
                if let Some(body) = otherwise {
                    self.body(body, None);
                }
            }
            StatementKind::Switch { value, body } => {
                self.condition(value);
                self.body(body, None);
            }
            StatementKind::While { body, .. } => self.body(body, Some(head(body))),
            StatementKind::For(parts) => {
                let head = head(&parts.body);
                self.body(&mut parts.body, Some(head));
            }
            StatementKind::DoWhile { body, condition } => {
                self.body(body, None);
                self.condition(condition);
            }
            _ => {}
        }
        vec![statement]
    }
}
