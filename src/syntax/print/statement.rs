//! Printing statements.

use super::layout::SourcePrinter;
use crate::syntax::tree::*;

impl SourcePrinter {
    pub fn block(&mut self, block: &Block) {
        self.word("{");
        self.indented(|printer| {
            for statement in &block.statements {
                printer.statement(statement);
                printer.end_line();
            }
        });
        self.word("}");
    }

    fn statement(&mut self, statement: &Statement) {
        for prefix in &statement.prefixes {
            self.statement_prefix(prefix);
        }
        match &statement.kind {
            StatementKind::Absent => {}
            StatementKind::Empty => self.attached(";"),
            StatementKind::Expression(value) => self.terminated(None, Some(value)),
            StatementKind::Return(value) => self.terminated(Some("return"), value.as_ref()),
            StatementKind::Goto(label) => {
                self.terminated(Some(&format!("goto {}", label.text)), None)
            }
            StatementKind::Continue => self.terminated(Some("continue"), None),
            StatementKind::Break => self.terminated(Some("break"), None),
            StatementKind::Declaration(declaration) => self.declaration(declaration),
            StatementKind::Block(block) => self.block(block),
            StatementKind::If {
                branches,
                otherwise,
            } => self.if_statement(branches, otherwise.as_deref()),
            StatementKind::For(parts) => self.for_loop(parts),
            StatementKind::Switch { value, body } => {
                self.heading("switch", value);
                self.body(body);
            }
            StatementKind::While { condition, body } => {
                self.heading("while", condition);
                self.body(body);
            }
            StatementKind::DoWhile { body, condition } => {
                self.word("do");
                self.body(body);
                self.heading("while", condition);
                self.attached(";");
            }
            StatementKind::Assembly(lexemes) => {
                self.lexemes(lexemes);
                self.attached(";");
            }
            StatementKind::Unreadable(lexemes) => self.lexemes(lexemes),
        }
    }

    fn statement_prefix(&mut self, prefix: &StatementPrefix) {
        match prefix {
            StatementPrefix::Attribute(attribute) => return self.lexemes(&attribute.0),
            StatementPrefix::Directive(line) => return self.lexemes(std::slice::from_ref(line)),
            StatementPrefix::Label(name) => self.word(&name.text),
            StatementPrefix::Default(_) => self.word("default"),
            StatementPrefix::Case(range) => {
                self.word("case");
                self.index_range(range);
            }
        }
        self.attached(":");
        self.end_line();
    }

    fn terminated(&mut self, keyword: Option<&str>, value: Option<&Expression>) {
        if let Some(keyword) = keyword {
            self.word(keyword);
        }
        if let Some(value) = value {
            self.expression(value, Precedence::Comma);
        }
        self.attached(";");
    }

    fn heading(&mut self, keyword: &str, value: &Expression) {
        self.word(keyword);
        self.opening("(");
        self.expression(value, Precedence::Comma);
        self.attached(")");
    }

    fn body(&mut self, body: &Statement) {
        match &body.kind {
            StatementKind::Block(block) if body.prefixes.is_empty() => self.block(block),
            _ => self.indented(|printer| printer.statement(body)),
        }
    }

    fn if_statement(
        &mut self,
        branches: &[(Expression, Statement)],
        otherwise: Option<&Statement>,
    ) {
        for (index, (condition, body)) in branches.iter().enumerate() {
            self.heading(if index == 0 { "if" } else { "else if" }, condition);
            let has_else = index + 1 < branches.len() || otherwise.is_some();
            if has_else && would_take_else(body) {
                self.word("{");
                self.indented(|printer| printer.statement(body));
                self.word("}");
            } else {
                self.body(body);
            }
        }
        if let Some(body) = otherwise {
            self.word("else");
            self.body(body);
        }
    }

    fn for_loop(&mut self, parts: &ForLoop) {
        self.word("for");
        self.opening("(");
        self.statement(&parts.start);
        self.terminated(None, parts.condition.as_ref());
        if let Some(step) = &parts.step {
            self.expression(step, Precedence::Comma);
        }
        self.attached(")");
        self.body(&parts.body);
    }
}

/// Whether the statement ends in an `if` that an `else` after it would belong to.
fn would_take_else(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::If { otherwise, .. } => otherwise.as_deref().is_none_or(would_take_else),
        StatementKind::Switch { body, .. } | StatementKind::While { body, .. } => {
            would_take_else(body)
        }
        StatementKind::For(parts) => would_take_else(&parts.body),
        _ => false,
    }
}
