//! Statements: each one becomes a step, and each loop gets a way out.

use super::rewriter::Rewriter;
use crate::model::Scalar;
use crate::syntax::tree::*;
use crate::syntax::{Span, print, walk};
use crate::trace::sites::{LoopSites, SiteKind, Variable, VariableRole};
use crate::trace::types::Type;

/// The pragmas before a statement that change its meaning. Hints for unrolling would only slow the build.
pub fn directives(statement: &Statement) -> String {
    let kept = statement
        .prefixes
        .iter()
        .filter_map(StatementPrefix::block_pragma);
    kept.map(|line| format!("\n{line}\n")).collect()
}

/// The condition under which a loop may take another round.
fn way_out(is_collective: bool) -> &'static str {
    match is_collective {
        true => "clpad_group_goes_on(clpad)",
        false => "clpad_goes_on(clpad)",
    }
}

impl Rewriter<'_> {
    pub fn statements(&mut self, statements: &[Statement]) -> String {
        statements.iter().map(|each| self.statement(each)).collect()
    }

    pub fn block(&mut self, block: &Block) -> String {
        let statements = self.scoped(|rewriter| rewriter.statements(&block.statements));
        format!("{{\n{statements}}}")
    }

    /// As one statement, for the body of a branch or a loop.
    fn body(&mut self, body: &Statement) -> String {
        format!("{{\n{}}}", self.scoped(|rewriter| rewriter.statement(body)))
    }

    fn statement(&mut self, statement: &Statement) -> String {
        let span = statement.span;
        let prefixes = directives(statement) + &self.labels(statement);
        let text = match &statement.kind {
            StatementKind::Expression(value) => {
                format!("{};\n{};", self.step(span), self.value(value))
            }
            StatementKind::Declaration(declaration) => self.declaration(declaration),
            StatementKind::Block(block) => self.block(block),
            StatementKind::If {
                branches,
                otherwise,
            } => self.if_statement(branches, otherwise.as_deref()),
            StatementKind::Switch { value, body } => self.switch(value, body),
            StatementKind::While { .. } | StatementKind::DoWhile { .. } | StatementKind::For(_) => {
                self.scoped(|rewriter| rewriter.whole_loop(statement))
            }
            StatementKind::Goto(label) => self.goto(label, span),
            StatementKind::Continue => self.step(span) + "; continue;",
            StatementKind::Break => self.step(span) + "; break;",
            StatementKind::Return(value) => self.return_statement(value.as_ref(), span),
            // The call graph has refused the last two.
            StatementKind::Empty
            | StatementKind::Absent
            | StatementKind::Assembly(_)
            | StatementKind::Unreadable(_) => ";".into(),
        };
        prefixes + &text + "\n"
    }

    fn labels(&mut self, statement: &Statement) -> String {
        let mut text = String::new();
        for prefix in &statement.prefixes {
            text += &match prefix {
                StatementPrefix::Label(name) => {
                    self.function.labels_passed.insert(name.text.to_string());
                    format!("{}:;\n", name.text)
                }
                StatementPrefix::Case(range) => format!("case {}:;\n", print::index_range(range)),
                StatementPrefix::Default(_) => "default:;\n".into(),
                StatementPrefix::Attribute(_) | StatementPrefix::Directive(_) => continue,
            };
        }
        text
    }

    fn test(&mut self, condition: &Expression) -> String {
        let site = self.site(condition.span, SiteKind::Condition);
        format!("clpad_test(clpad, {site}, ({}))", self.value(condition))
    }

    fn if_statement(
        &mut self,
        branches: &[(Expression, Statement)],
        otherwise: Option<&Statement>,
    ) -> String {
        let mut parts = Vec::new();
        for (condition, body) in branches {
            let step = self.step(condition.span);
            let test = self.test(condition);
            parts.push(format!("if ({step}, {test}) {}", self.body(body)));
        }
        parts.extend(otherwise.map(|body| self.body(body)));
        parts.join(" else ")
    }

    fn switch(&mut self, value: &Expression, body: &Statement) -> String {
        let step = self.step(value.span);
        let site = self.site(value.span, SiteKind::Switch);
        let value = self.value(value);
        let recorded = super::expression::recorded(&value, site, "0");
        format!("switch ({step}, {recorded}) {}", self.body(body))
    }

    fn whole_loop(&mut self, whole: &Statement) -> String {
        let first = self.map.sites.next_key();
        let text = self.any_loop(whole);
        let end = self.map.sites.next_key();
        let is_counting = self.is_counting();
        // Its condition may hold a loop of its own, in a statement expression.
        let mut loops = self.map.loops.iter_mut().rev();
        let Some(own) = loops.find(|each| each.whole == each.body) else {
            return text;
        };
        own.whole = first..end;
        match is_counting {
            true => format!("{text}\nclpad_end_loop(clpad, {});", own.body.start),
            false => text,
        }
    }

    fn any_loop(&mut self, whole: &Statement) -> String {
        let mut is_collective = false;
        walk::statement(whole, &mut |node| {
            is_collective |= self.graph.waits_for_group(node);
        });
        let way_out = way_out(is_collective);
        let span = whole.span;
        let test = |rewriter: &mut Self, condition: Option<&Expression>| {
            let step = rewriter.step(condition.map_or(span, |condition| condition.span));
            let test = condition.map_or("1".into(), |condition| rewriter.test(condition));
            // PoCL miscompiles a loop that has a barrier and two exits, so this is no `&&`.
            format!("{step}, {way_out} & {test}")
        };
        match &whole.kind {
            StatementKind::While { condition, body } => {
                let test = test(self, Some(condition));
                let (reset, body) = self.loop_body(body, span);
                format!("{reset} while ({test}) {body}")
            }
            StatementKind::DoWhile { body, condition } => {
                let (reset, body) = self.loop_body(body, span);
                format!("{reset} do {body} while ({});", test(self, Some(condition)))
            }
            StatementKind::For(parts) => {
                let start = self.statement(&parts.start);
                let test = test(self, parts.condition.as_ref());
                let step = parts.step.as_ref();
                let step =
                    step.map(|step| format!("{}, {}", self.step(step.span), self.value(step)));
                let (reset, body) = self.loop_body(&parts.body, span);
                let step = step.unwrap_or_default();
                format!("{{\n{start}{reset} for (; {test}; {step}) {body}\n}}")
            }
            _ => String::new(),
        }
    }

    /// The statement that resets the count of rounds, and a body that counts them.
    fn loop_body(&mut self, body: &Statement, span: Span) -> (String, String) {
        self.scoped(|rewriter| {
            let variable = rewriter.add_variable(Variable {
                name: String::new(),
                declared: Type::of_scalar(Scalar::U32),
                span,
                previous: rewriter.scope,
                role: VariableRole::LoopRound,
                region: None,
            });
            rewriter.function.round_counters.push(variable);
            let kind = SiteKind::Assign {
                variable,
                lanes: None,
                is_shown: false,
            };
            let site = rewriter.site(span, kind);
            let counter = format!("clpad_round_{variable}");
            let body = rewriter.body(body);
            let sites = site..rewriter.map.sites.next_key();
            rewriter.map.loops.push(LoopSites {
                whole: sites.clone(),
                body: sites,
            });
            (
                format!("{counter} = 0;"),
                format!("{{\nCLPAD_ROUND({site}, {counter}++);\n{body}\n}}"),
            )
        })
    }

    /// A jump backwards is a loop too.
    fn goto(&mut self, label: &Identifier, span: Span) -> String {
        let step = self.step(span);
        let label = &*label.text;
        if !self.function.labels_passed.contains(label) {
            return format!("{step}; goto {label};");
        }
        let way_out = way_out(self.function.is_collective);
        format!("{step}; if ({way_out}) goto {label};")
    }

    fn return_statement(&mut self, value: Option<&Expression>, span: Span) -> String {
        let step = self.step(span);
        let value = value.map(|value| self.value(value)).unwrap_or_default();
        let leave = self.function.leave.clone();
        let Some(result) = self.function.result.clone().filter(|_| !value.is_empty()) else {
            return format!("{step}; {value}; {leave} return;");
        };
        let site = self.site(span, SiteKind::Return(result.clone()));
        let record = match result {
            Type::Number(_) => format!("clpad_number(clpad, {site}, CLPAD_RESULT, clpad_returned)"),
            Type::Pointer(_) => format!("clpad_pointer(clpad, {site}, CLPAD_NONE, clpad_returned)"),
            _ => format!(
                "clpad_copy(clpad, {site}, CLPAD_VALUE, &clpad_returned, sizeof(clpad_returned))"
            ),
        };
        format!(
            "{step}; {{ clpad_result clpad_returned = ({value}); {record}; {leave} return clpad_returned; }}"
        )
    }
}
