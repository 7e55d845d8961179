//! A project that is ready to load.

use super::compiled::Compiled;
use super::programs::Programs;
use crate::model::{Diagnostic, Key, LaunchId, Severity, units};
use crate::plan::{Params, Plan, Planned};
use crate::project::Project;
use crate::protocol::Overrun;
use std::sync::Arc;

pub const SANITIZE_HINT: &str = "Sanitize (`clpad sanitize`) finds the line";

/// A project that has been built and planned for one device.
#[derive(Debug)]
pub struct Prepared {
    pub text: Arc<str>,
    pub project: Arc<Project>,
    pub params: Params,
    pub programs: Programs,
    pub planned: Planned,
    /// What was filled in for a bare source.
    pub guesses: Vec<String>,
}

impl Prepared {
    pub fn plan(&self) -> &Plan {
        &self.planned.plan
    }

    pub fn program_of(&self, launch: LaunchId) -> &Arc<Compiled> {
        self.programs.get(&self.plan().launches[launch].program)
    }

    /// The compiler's warnings and the plan's.
    pub fn notes(&self) -> Vec<Diagnostic> {
        [self.programs.warnings(), self.planned.notes.clone()].concat()
    }

    /// A hash of the sources' text, which does not depend on where they are.
    pub fn source_key(&self) -> Key {
        self.programs
            .key_of(|program| Key::of(&program.bundle.program.files))
    }

    /// `pass "a"`, or `pass "a" or "b"`.
    pub fn name_passes(&self, launches: &[LaunchId]) -> String {
        let launches = launches
            .iter()
            .filter_map(|&id| self.plan().launches.get(id));
        let names = launches.map(|launch| format!("\"{}\"", launch.name));
        format!("pass {}", units::join(names, " or "))
    }

    pub fn describe_overrun(&self, overrun: &Overrun) -> Diagnostic {
        let (first, last) = overrun.elements;
        let name = &*self.plan().resources[overrun.resource].name;
        let passes = self.name_passes(&overrun.launches);
        let mut message = format!(
            "{passes} wrote element {first} of `{name}`, which has {}",
            overrun.len
        );
        if first != last {
            message += &format!(", and more up to element {last}");
        }
        let place = &self.plan().launches[overrun.launches[0]].kernel.place;
        Diagnostic::new(Severity::Error, message)
            .at(place)
            .help(format!(
                "return early when the index is out of range; {SANITIZE_HINT}"
            ))
    }
}
