//! Includes, conditions and macros.
//!
//! The compiler's own macros decide conditions, and stay as names in the code. So `M_PI_F` is printed back as it was
//! written, for the same compiler to expand.

mod branches;
mod definition;
mod expand;
mod macros;
mod substitute;

pub use branches::InactiveLines;
pub use macros::CompilerMacros;

use super::lexeme::{Lexeme, LexemeKind, Span, SyntaxError, Word, spell};
use super::scan::{JoinedText, Scanned, lexemes_at};
use super::{constant, parse};
use crate::model::{Program, limits, units};
use branches::{BranchLog, Branches, IncludeGuard};
use definition::MacroDefinition;
use expand::{Expander, ExpansionMode};
use macros::MacroTable;
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Debug)]
pub struct Preprocessed {
    pub lexemes: Vec<Lexeme>,
    pub errors: Vec<SyntaxError>,
    /// The source's macros that are defined at its end, each with the place of its name.
    pub macros: HashMap<Word, Span>,
    pub inactive: Vec<InactiveLines>,
    /// What conditions asked of the compiler's macros and got no answer to. Each was taken as undefined.
    pub open_questions: BTreeSet<String>,
}

struct Preprocessor<'a> {
    program: &'a Program,
    expander: Expander<'a>,
    /// Code that waits to be expanded. A macro's arguments may run across conditions, so those do not end it.
    waiting: Vec<Lexeme>,
    output: Vec<Lexeme>,
    /// The files with `#pragma once` that have been read.
    once: HashSet<usize>,
    /// The macro whose definition makes a whole file empty.
    guards: HashMap<usize, Word>,
    branch_log: BranchLog,
    include_depth: usize,
    includes: usize,
    bytes_read: usize,
    /// Set when there is more code than is worth a tree. The rest is left to the compiler.
    is_full: bool,
}

pub fn run(program: &Program, compiler: &CompilerMacros) -> Result<Preprocessed, SyntaxError> {
    let mut preprocessor = Preprocessor {
        program,
        expander: Expander::new(MacroTable::new(compiler)),
        waiting: Vec::new(),
        output: Vec::new(),
        once: HashSet::new(),
        guards: HashMap::new(),
        branch_log: BranchLog::default(),
        include_depth: 0,
        includes: 0,
        bytes_read: 0,
        is_full: false,
    };
    preprocessor.read_text(&program.prelude, program.files.len())?;
    for &root in &program.roots {
        preprocessor.include(root, Span::default())?;
    }
    preprocessor.flush()?;
    let Expander { macros, errors, .. } = preprocessor.expander;
    Ok(Preprocessed {
        lexemes: preprocessor.output,
        errors,
        macros: macros.places(),
        inactive: preprocessor.branch_log.inactive_lines(),
        open_questions: macros.open_questions,
    })
}

impl Preprocessor<'_> {
    fn report(&mut self, span: Span, message: impl Into<String>) {
        SyntaxError::new(span, message).record(&mut self.expander.errors);
    }

    fn include(&mut self, file: usize, at: Span) -> Result<(), SyntaxError> {
        let guard = self.guards.get(&file);
        if self.once.contains(&file)
            || guard.is_some_and(|guard| self.expander.macros.get(guard).is_some())
        {
            return Ok(());
        }
        let text = &self.program.files[file];
        self.includes += 1;
        self.bytes_read += text.len();
        let past = |limit| {
            Err(SyntaxError::new(
                at,
                format!("the includes pass the limit of {limit}"),
            ))
        };
        if self.include_depth >= limits::MACRO_DEPTH {
            return past(format!("{} levels", limits::MACRO_DEPTH));
        } else if self.includes > limits::INCLUDES_READ {
            return past(format!("{} readings of a file", limits::INCLUDES_READ));
        } else if self.bytes_read > limits::INCLUDED_BYTES {
            return past(units::bytes(limits::INCLUDED_BYTES as u64));
        }
        self.include_depth += 1;
        self.read_text(text, file)?;
        self.include_depth -= 1;
        Ok(())
    }

    fn read_text(&mut self, text: &str, file: usize) -> Result<(), SyntaxError> {
        let mut branches = Branches::default();
        let mut guard = IncludeGuard::Unseen;
        for scanned in JoinedText::new(text).scan(file as u32) {
            if self.is_full {
                return Ok(());
            }
            guard.observe(&scanned, branches.depth());
            match scanned {
                Scanned::Directive { name, rest } if branches::is_conditional(&name.text) => {
                    self.conditional(&mut branches, &name, rest)?;
                    self.branch_log.note(name.span, branches.is_compiled());
                }
                _ if !branches.is_compiled() => {}
                Scanned::Directive { name, rest } => self.directive(&name, rest)?,
                Scanned::Code(lexeme) => self.code(lexeme),
            }
        }
        if let Some(span) = branches.unclosed() {
            self.report(span, "this condition has no #endif");
        }
        if let IncludeGuard::Closed(name) = guard {
            self.guards.insert(file, name);
        }
        Ok(())
    }

    fn code(&mut self, lexeme: Lexeme) {
        if self.output.len() + self.waiting.len() < limits::SOURCE_TOKENS {
            return self.waiting.push(lexeme);
        }
        self.is_full = true;
        let limit = limits::SOURCE_TOKENS;
        self.report(
            lexeme.span,
            format!("only the first {limit} tokens are read"),
        );
    }

    fn conditional(
        &mut self,
        branches: &mut Branches,
        name: &Lexeme,
        rest: Vec<Lexeme>,
    ) -> Result<(), SyntaxError> {
        if name.text.starts_with("if") {
            branches.open(name.span);
        } else if branches.depth() == 0 {
            self.report(name.span, format!("#{} has no #if", name.text));
            return Ok(());
        }
        if name.is("endif") {
            branches.close();
        } else {
            let holds = branches.awaits_choice() && self.holds(name, rest)?;
            branches.enter(holds);
        }
        Ok(())
    }

    fn holds(&mut self, name: &Lexeme, rest: Vec<Lexeme>) -> Result<bool, SyntaxError> {
        match (&*name.text, rest.first()) {
            ("else", _) => Ok(true),
            ("ifdef" | "elifdef", Some(tested)) => {
                Ok(self.expander.macros.is_defined(&tested.text))
            }
            ("ifndef" | "elifndef", Some(tested)) => {
                Ok(!self.expander.macros.is_defined(&tested.text))
            }
            _ => {
                let lexemes = self.expander.expand(rest, ExpansionMode::Condition)?;
                let condition = parse::lone_expression(&lexemes, name.span);
                match condition.and_then(|condition| constant::is_true(&condition)) {
                    Ok(holds) => Ok(holds),
                    Err(error) => {
                        self.report(error.span, error.message);
                        Ok(false)
                    }
                }
            }
        }
    }

    fn directive(&mut self, name: &Lexeme, rest: Vec<Lexeme>) -> Result<(), SyntaxError> {
        match &*name.text {
            "define" => {
                self.flush()?;
                match MacroDefinition::read(name.span, rest) {
                    Ok(definition) => self.expander.macros.define(definition),
                    Err(error) => self.report(error.span, error.message),
                }
            }
            "undef" if !rest.is_empty() => {
                self.flush()?;
                // A macro that the source did not define may be the compiler's, which must hear of this.
                if !self.expander.macros.undefine(&rest[0].text) {
                    let line = format!("#undef {}", rest[0].text);
                    self.output
                        .push(Lexeme::new(LexemeKind::Directive, line, name.span));
                }
            }
            "include" => self.include_named(name.span, rest)?,
            "pragma" => {
                let line = self.pragma(name.span, rest)?;
                self.waiting.extend(line);
            }
            "error" => self.report(name.span, format!("#error {}", spell(&rest))),
            // Places are the file's real ones, whatever `#line` and markers such as `# 12 "a.c"` say.
            "warning" | "line" | "ident" => {}
            word if word.bytes().all(|byte| byte.is_ascii_digit()) => {}
            word => self.report(name.span, format!("#{word} is not understood here")),
        }
        Ok(())
    }

    fn include_named(&mut self, at: Span, rest: Vec<Lexeme>) -> Result<(), SyntaxError> {
        let name = spell(&self.expander.expand(rest, ExpansionMode::Code)?);
        match self.program.file_named(name.trim_matches('"')) {
            Some(file) => self.include(file, at)?,
            // It may be one of the compiler's own headers.
            None => {
                self.report(at, format!("the header {name} is not among the sources"));
                let line = format!("#include {name}");
                self.waiting
                    .push(Lexeme::new(LexemeKind::Directive, line, at));
            }
        }
        Ok(())
    }

    /// Obeys a pragma of the preprocessor's own, and gives any other as a line for the compiler.
    fn pragma(&mut self, at: Span, mut words: Vec<Lexeme>) -> Result<Option<Lexeme>, SyntaxError> {
        let Some(kind) = words.first().map(|first| first.text.clone()) else {
            return Ok(None);
        };
        match (&*kind, words.get(2)) {
            ("once", _) => {
                self.once.insert(at.file as usize);
                return Ok(None);
            }
            ("push_macro", Some(name)) => {
                self.expander.macros.save(name.text.trim_matches('"'));
                return Ok(None);
            }
            ("pop_macro", Some(name)) => {
                self.flush()?;
                self.expander.macros.restore(name.text.trim_matches('"'));
                return Ok(None);
            }
            ("OPENCL" | "STDC", _) => {}
            _ => {
                let operands = words.split_off(1);
                words.extend(self.expander.expand(operands, ExpansionMode::Code)?);
            }
        }
        let texts: Vec<&str> = words.iter().map(|word| &*word.text).collect();
        let line = format!("#pragma {}", texts.join(" "));
        Ok(Some(Lexeme::new(LexemeKind::Directive, line, at)))
    }

    /// Expands the waiting code, with the macros as they are now.
    fn flush(&mut self) -> Result<(), SyntaxError> {
        let waiting = std::mem::take(&mut self.waiting);
        let mut expanded = self
            .expander
            .expand(waiting, ExpansionMode::Code)?
            .into_iter();
        while let Some(lexeme) = expanded.next() {
            match expanded.as_slice() {
                [open, text, close, ..]
                    if lexeme.is("_Pragma") && open.is("(") && close.is(")") =>
                {
                    let words = lexemes_at(&unquote(&text.text), lexeme.span);
                    let line = self.pragma(lexeme.span, words)?;
                    self.output.extend(line);
                    expanded.nth(2);
                }
                _ => self.output.push(lexeme),
            }
        }
        Ok(())
    }
}

fn unquote(literal: &str) -> String {
    let inside = literal
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    inside
        .unwrap_or(literal)
        .replace("\\\"", "\"")
        .replace("\\\\", "\\")
}
