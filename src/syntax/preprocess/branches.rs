//! Which branches of a file's conditions are compiled.

use crate::syntax::lexeme::{Span, Word};
use crate::syntax::scan::Scanned;
use std::collections::BTreeMap;
use std::ops::Range;

pub fn is_conditional(directive: &str) -> bool {
    matches!(
        directive,
        "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" | "endif"
    )
}

#[derive(Clone, Copy, PartialEq)]
enum BranchState {
    /// No branch has held so far.
    Choosing,
    Compiled,
    /// An earlier branch held, or the whole condition is in a branch that did not.
    Finished,
}

/// The conditions that are open, innermost last.
#[derive(Default)]
pub struct Branches(Vec<(Span, BranchState)>);

impl Branches {
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn is_compiled(&self) -> bool {
        self.0
            .last()
            .is_none_or(|(_, state)| *state == BranchState::Compiled)
    }

    /// Whether the next branch's condition matters.
    pub fn awaits_choice(&self) -> bool {
        matches!(self.0.last(), Some((_, BranchState::Choosing)))
    }

    pub fn open(&mut self, at: Span) {
        let state = if self.is_compiled() {
            BranchState::Choosing
        } else {
            BranchState::Finished
        };
        self.0.push((at, state));
    }

    /// Moves to the next branch of the innermost condition.
    pub fn enter(&mut self, holds: bool) {
        if let Some((_, state)) = self.0.last_mut() {
            *state = match *state {
                BranchState::Choosing if holds => BranchState::Compiled,
                BranchState::Choosing => BranchState::Choosing,
                BranchState::Compiled | BranchState::Finished => BranchState::Finished,
            };
        }
    }

    pub fn close(&mut self) {
        self.0.pop();
    }

    pub fn unclosed(&self) -> Option<Span> {
        self.0.last().map(|(span, _)| *span)
    }
}

/// Lines of a file that a condition leaves out, counted from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct InactiveLines {
    pub file: u32,
    pub lines: Range<u32>,
}

/// For each conditional directive, by file and line: whether any reading of the file compiled what follows it.
#[derive(Default)]
pub struct BranchLog(BTreeMap<(u32, u32), bool>);

impl BranchLog {
    pub fn note(&mut self, directive: Span, is_compiled: bool) {
        let key = (directive.file, directive.start.line);
        *self.0.entry(key).or_default() |= is_compiled;
    }

    pub fn inactive_lines(&self) -> Vec<InactiveLines> {
        let mut inactive = Vec::new();
        let mut left_out_after = None;
        for (&(file, line), &is_compiled) in &self.0 {
            left_out_after.take_if(|(open_file, _)| *open_file != file);
            if !is_compiled {
                left_out_after.get_or_insert((file, line));
            } else if let Some((_, start)) = left_out_after.take() {
                let lines = start + 1..line;
                inactive.push(InactiveLines { file, lines });
            }
        }
        inactive
    }
}

/// Finds out whether one `#ifndef` encloses a whole file, which then need not be read again.
pub enum IncludeGuard {
    Unseen,
    Open(Word),
    Closed(Word),
    Absent,
}

impl IncludeGuard {
    /// `depth` counts the conditions that are open before `scanned`.
    pub fn observe(&mut self, scanned: &Scanned, depth: usize) {
        let directive = match scanned {
            Scanned::Directive { name, rest } => Some((&*name.text, rest.first())),
            Scanned::Code(_) => None,
        };
        *self = match (&*self, directive) {
            (Self::Unseen, Some(("ifndef", Some(name)))) => Self::Open(name.text.clone()),
            (Self::Open(name), Some(("endif", _))) if depth == 1 => Self::Closed(name.clone()),
            (Self::Open(_), Some((word, _))) if depth == 1 && word.starts_with("el") => {
                Self::Absent
            }
            (Self::Open(_), _) => return,
            _ => Self::Absent,
        };
    }
}
