//! Putting arguments into a macro's body, with `#` and `##`.

use super::definition::{BodyPart, MacroDefinition};
use crate::model::limits;
use crate::syntax::lexeme::{Lexeme, LexemeKind, Span, SyntaxError, spell};
use crate::syntax::scan::kind_of_whole;

/// How many more tokens macros may make, counting those that other macros then consume.
pub struct ExpansionBudget(usize);

impl ExpansionBudget {
    pub fn new() -> Self {
        Self(limits::MACRO_TOKENS)
    }

    pub fn spend(&mut self, tokens: usize, at: Span) -> Result<(), SyntaxError> {
        self.0 = self.0.checked_sub(tokens).ok_or_else(|| {
            let limit = limits::MACRO_TOKENS;
            SyntaxError::new(
                at,
                format!("macros expand past the limit of {limit} tokens"),
            )
        })?;
        Ok(())
    }

    /// Pays for text that `#` or `##` makes, as one token can grow without end too.
    fn spend_on_text(&mut self, bytes: usize, at: Span) -> Result<(), SyntaxError> {
        const BYTES_IN_A_TOKEN: usize = 8;
        self.spend(bytes / BYTES_IN_A_TOKEN, at)
    }
}

pub struct MacroArgument {
    pub written: Vec<Lexeme>,
    /// Empty unless [`needs_expansion`] says that the body uses it.
    pub expanded: Vec<Lexeme>,
}

/// For each parameter, whether the body uses it anywhere but beside `#` or `##`.
pub fn needs_expansion(definition: &MacroDefinition) -> Vec<bool> {
    let mut needed = vec![false; definition.arity.unwrap_or(0)];
    for (index, part) in definition.body.iter().enumerate() {
        if let Some(parameter) = part.parameter {
            needed[parameter] |= !is_operand(&definition.body, index);
        }
    }
    needed
}

fn is_at(body: &[BodyPart], index: Option<usize>, text: &str) -> bool {
    index
        .and_then(|index| body.get(index))
        .is_some_and(|part| part.lexeme.is(text))
}

fn is_operand(body: &[BodyPart], index: usize) -> bool {
    let before = index.checked_sub(1);
    is_at(body, before, "#") || is_at(body, before, "##") || is_at(body, Some(index + 1), "##")
}

/// One use of a macro.
pub struct Substitution<'a> {
    pub definition: &'a MacroDefinition,
    pub arguments: &'a [MacroArgument],
    pub span: Span,
    pub budget: &'a mut ExpansionBudget,
}

impl Substitution<'_> {
    pub fn result(mut self) -> Result<Vec<Lexeme>, SyntaxError> {
        let body = &self.definition.body;
        self.budget.spend(body.len(), self.span)?;
        let mut result: Vec<Lexeme> = Vec::with_capacity(body.len());
        // Where the operands that `##` has joined so far start. An empty argument leaves nothing to paste to.
        let mut left_start = 0;
        let mut index = 0;
        while index < body.len() {
            let is_pasted = index > 0 && index + 1 < body.len() && body[index].lexeme.is("##");
            index += usize::from(is_pasted);
            let is_variadic = body[index].parameter.is_some()
                && body[index].parameter == self.definition.variadic_parameter();
            let start = result.len();
            index += self.append_operand(index, &mut result)?;
            if !is_pasted {
                left_start = start;
            } else if left_start == start {
                continue;
            } else if is_variadic && result[start - 1].is(",") {
                // `, ## __VA_ARGS__` drops its comma when there are no arguments.
                result.truncate(if result.len() == start {
                    start - 1
                } else {
                    result.len()
                });
            } else if result.len() > start {
                self.paste(&mut result, start)?;
            }
        }
        Ok(result)
    }

    /// Appends what the body has at `index`, and says how many of its parts that took.
    fn append_operand(
        &mut self,
        index: usize,
        result: &mut Vec<Lexeme>,
    ) -> Result<usize, SyntaxError> {
        let body = &self.definition.body;
        let part = &body[index];
        let start = result.len();
        let next_parameter = body.get(index + 1).and_then(|next| next.parameter);
        let quoted = next_parameter.filter(|_| part.lexeme.is("#"));
        if let Some(parameter) = quoted {
            let text = quote(&self.arguments[parameter].written);
            self.budget.spend_on_text(text.len(), self.span)?;
            result.push(Lexeme::new(LexemeKind::String, text, self.span));
        } else if let Some(parameter) = part.parameter {
            let argument = &self.arguments[parameter];
            let lexemes = if is_operand(body, index) {
                &argument.written
            } else {
                &argument.expanded
            };
            self.budget.spend(lexemes.len(), self.span)?;
            result.extend_from_slice(lexemes);
        } else {
            result.push(Lexeme {
                span: self.span,
                ..part.lexeme.clone()
            });
        }
        if let Some(first) = result.get_mut(start) {
            first.follows_space = part.lexeme.follows_space;
        }
        Ok(1 + usize::from(quoted.is_some()))
    }

    /// Joins the lexeme at `right` to the one before it. Two that make no token together stay apart.
    fn paste(&mut self, result: &mut Vec<Lexeme>, right: usize) -> Result<(), SyntaxError> {
        let text = [&*result[right - 1].text, &*result[right].text].concat();
        self.budget.spend_on_text(text.len(), self.span)?;
        if let Some(kind) = kind_of_whole(&text) {
            result[right - 1] = Lexeme {
                follows_space: result[right - 1].follows_space,
                ..Lexeme::new(kind, text, self.span)
            };
            result.remove(right);
        }
        Ok(())
    }
}

fn quote(lexemes: &[Lexeme]) -> String {
    let escaped = spell(lexemes).replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}
