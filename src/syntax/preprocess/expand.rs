//! Finding the uses of macros, and scanning their results for more.

use super::definition::MacroDefinition;
use super::macros::{CompilerMacros, MacroTable};
use super::substitute::{ExpansionBudget, MacroArgument, Substitution, needs_expansion};
use crate::model::{Program, limits};
use crate::syntax::lexeme::{Lexeme, LexemeKind, Span, SyntaxError, spell};
use crate::syntax::scan::lexemes_at;
use std::rc::Rc;
use std::vec::IntoIter;

#[derive(Clone, Copy, PartialEq)]
pub enum ExpansionMode {
    Code,
    /// After `#if`: `defined` is an operator, and the compiler's macros expand too.
    Condition,
}

/// What is left to read: the text, and on top of it the result of each macro that is being expanded.
struct ExpansionStack(Vec<(IntoIter<Lexeme>, Option<Rc<MacroDefinition>>)>);

impl ExpansionStack {
    fn peek(&mut self) -> Option<&Lexeme> {
        while let Some((_, finished)) = self.0.pop_if(|(lexemes, _)| lexemes.len() == 0) {
            if let Some(definition) = finished {
                definition.is_expanding.set(false);
            }
        }
        self.0.last()?.0.as_slice().first()
    }

    fn take(&mut self) -> Option<Lexeme> {
        self.peek()?;
        self.0.last_mut()?.0.next()
    }

    fn take_if(&mut self, text: &str) -> Option<Lexeme> {
        self.peek().filter(|next| next.is(text))?;
        self.take()
    }
}

pub struct Expander<'a> {
    pub macros: MacroTable<'a>,
    pub errors: Vec<SyntaxError>,
    budget: ExpansionBudget,
    /// How many macros' arguments enclose what is being expanded.
    depth: usize,
    counter: usize,
}

impl<'a> Expander<'a> {
    pub fn new(macros: MacroTable<'a>) -> Self {
        Self {
            macros,
            errors: Vec::new(),
            budget: ExpansionBudget::new(),
            depth: 0,
            counter: 0,
        }
    }

    pub fn expand(
        &mut self,
        lexemes: Vec<Lexeme>,
        mode: ExpansionMode,
    ) -> Result<Vec<Lexeme>, SyntaxError> {
        let mut output = Vec::with_capacity(lexemes.len());
        let mut stack = ExpansionStack(vec![(lexemes.into_iter(), None)]);
        while let Some(mut lexeme) = stack.take() {
            match self.macro_named(&mut lexeme) {
                Some(definition) if definition.arity.is_none() || stack.take_if("(").is_some() => {
                    let result = self.replace(&lexeme, &definition, &mut stack, mode)?;
                    definition.is_expanding.set(true);
                    stack.0.push((result.into_iter(), Some(definition)));
                }
                None if lexeme.is_word() && !lexeme.is_final => {
                    self.plain_word(lexeme, &mut stack, mode, &mut output)
                }
                _ => output.push(lexeme),
            }
        }
        Ok(output)
    }

    /// The macro that the lexeme may expand to. Inside that macro's own expansion, it is marked as final instead.
    fn macro_named(&self, lexeme: &mut Lexeme) -> Option<Rc<MacroDefinition>> {
        if !lexeme.is_word() || lexeme.is_final {
            return None;
        }
        let definition = self.macros.get(&lexeme.text)?;
        lexeme.is_final = definition.is_expanding.get();
        (!lexeme.is_final).then(|| definition.clone())
    }

    /// Handles a word that is none of the source's macros.
    fn plain_word(
        &mut self,
        word: Lexeme,
        stack: &mut ExpansionStack,
        mode: ExpansionMode,
        output: &mut Vec<Lexeme>,
    ) {
        let made = |kind, text: String| Lexeme {
            follows_space: word.follows_space,
            ..Lexeme::new(kind, text, word.span)
        };
        let lexeme = match &*word.text {
            "__LINE__" => made(LexemeKind::Number, word.span.end.line.to_string()),
            "__FILE__" => made(
                LexemeKind::String,
                format!("\"{}\"", Program::file_name(word.span.file as usize)),
            ),
            "__COUNTER__" => {
                self.counter += 1;
                made(LexemeKind::Number, (self.counter - 1).to_string())
            }
            _ if mode == ExpansionMode::Code => word,
            "defined" => made(
                LexemeKind::Number,
                u8::from(self.read_defined(stack)).to_string(),
            ),
            _ => return output.extend(self.compiler_value(word, stack)),
        };
        output.push(lexeme);
    }

    /// Reads the operand of `defined`, which is not expanded.
    fn read_defined(&mut self, stack: &mut ExpansionStack) -> bool {
        let has_brackets = stack.take_if("(").is_some();
        let name = stack.take().filter(Lexeme::is_word);
        if has_brackets {
            stack.take_if(")");
        }
        name.is_some_and(|name| self.macros.is_defined(&name.text))
    }

    /// What the compiler makes of a word in a condition.
    fn compiler_value(&mut self, word: Lexeme, stack: &mut ExpansionStack) -> Vec<Lexeme> {
        let mut question = vec![word];
        if CompilerMacros::is_test(&question[0].text) {
            while let Some(next) = stack.take() {
                let is_last = next.is(")");
                question.push(next);
                if is_last {
                    break;
                }
            }
        }
        match self.macros.ask_compiler(&spell(&question)) {
            Some(answer) => lexemes_at(answer, question[0].span),
            None => vec![question.swap_remove(0)],
        }
    }

    /// The result of one use of a macro, whose `(` has been read if it takes arguments.
    fn replace(
        &mut self,
        name: &Lexeme,
        definition: &MacroDefinition,
        stack: &mut ExpansionStack,
        mode: ExpansionMode,
    ) -> Result<Vec<Lexeme>, SyntaxError> {
        let mut span = name.span;
        let mut arguments = Vec::new();
        if definition.arity.is_some() {
            let written = self.read_arguments(definition, stack, &mut span)?;
            for (written, is_needed) in written.into_iter().zip(needs_expansion(definition)) {
                let expanded = if is_needed {
                    self.expand_argument(&written, span, mode)?
                } else {
                    Vec::new()
                };
                arguments.push(MacroArgument { written, expanded });
            }
        }
        let substitution = Substitution {
            definition,
            arguments: &arguments,
            span,
            budget: &mut self.budget,
        };
        let mut result = substitution.result()?;
        if let Some(first) = result.first_mut() {
            first.follows_space = name.follows_space;
        }
        Ok(result)
    }

    /// Reads one argument for each parameter, and extends `span` to the closing bracket.
    fn read_arguments(
        &mut self,
        definition: &MacroDefinition,
        stack: &mut ExpansionStack,
        span: &mut Span,
    ) -> Result<Vec<Vec<Lexeme>>, SyntaxError> {
        let arity = definition.arity.unwrap_or(0);
        let name = &definition.name.text;
        self.budget.spend(arity, *span)?;
        let mut arguments = Vec::new();
        let mut current = Vec::new();
        let mut depth = 0;
        loop {
            let Some(mut lexeme) = stack.take() else {
                SyntaxError::new(*span, format!("the arguments of `{name}` have no `)`"))
                    .record(&mut self.errors);
                break;
            };
            self.budget.spend(1, *span)?;
            let takes_the_rest = definition.variadic_parameter() == Some(arguments.len());
            if depth == 0 && lexeme.is(")") {
                *span = span.to(lexeme.span);
                break;
            } else if depth == 0 && lexeme.is(",") && !takes_the_rest {
                arguments.push(std::mem::take(&mut current));
            } else {
                depth += i32::from(lexeme.is("(")) - i32::from(lexeme.is(")"));
                // The macro that forbids its expansion may have ended by the time the argument is expanded.
                self.macro_named(&mut lexeme);
                current.push(lexeme);
            }
        }
        if arity > 0 || !current.is_empty() {
            arguments.push(current);
        }
        let given = arguments.len();
        if given != arity && definition.variadic_parameter() != Some(given) {
            let message = format!("`{name}` takes {arity} arguments, not {given}");
            SyntaxError::new(*span, message).record(&mut self.errors);
        }
        arguments.resize(arity, Vec::new());
        Ok(arguments)
    }

    fn expand_argument(
        &mut self,
        written: &[Lexeme],
        at: Span,
        mode: ExpansionMode,
    ) -> Result<Vec<Lexeme>, SyntaxError> {
        if self.depth >= limits::MACRO_DEPTH {
            let limit = limits::MACRO_DEPTH;
            return Err(SyntaxError::new(
                at,
                format!("macros' arguments nest past the limit of {limit} levels"),
            ));
        }
        self.depth += 1;
        let expanded = self.expand(written.to_vec(), mode);
        self.depth -= 1;
        expanded
    }
}
