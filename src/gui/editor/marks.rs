//! What the debugger, the profile and the compiled code show in a text.

use crate::trace::{LineNote, NamedValue};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Lines count from 1.
#[derive(Default)]
pub struct SpeedMarks<'a> {
    pub heat: HashMap<usize, LineHeat>,
    /// The lines that have instructions in the compiled code that is shown.
    pub compiled_lines: Option<&'a HashSet<usize>>,
    /// The one whose instructions are lit.
    pub lit_line: Option<usize>,
}

pub struct LineHeat {
    /// From 0 to 1.
    pub level: f32,
    /// One figure for the gutter, and all of them for a tooltip.
    pub text: String,
    pub details: String,
}

/// Lines count from 1.
#[derive(Default)]
pub struct DebugMarks<'a> {
    /// The line that is about to run.
    pub current_line: Option<usize>,
    /// The lines whose calls are open.
    pub calling_lines: Vec<usize>,
    /// What stands beside each line, in the order of the lines.
    pub notes: Vec<&'a LineNote>,
    pub variables: &'a [NamedValue],
    /// The function that those belong to.
    pub lines_of_variables: Range<usize>,
}

impl DebugMarks<'_> {
    pub(super) fn note(&self, line: usize) -> Option<&LineNote> {
        let found = self
            .notes
            .binary_search_by_key(&line, |note| note.line as usize)
            .ok()?;
        Some(self.notes[found])
    }

    /// As in `sum = 1.5`, for a name on this line.
    pub(super) fn describe(&self, name: &str, line: usize) -> Option<String> {
        let variable = self
            .variables
            .iter()
            .find(|variable| variable.name == name)?;
        let is_in_function = self.lines_of_variables.contains(&line);
        is_in_function.then(|| format!("{name} = {}", variable.value))
    }
}
