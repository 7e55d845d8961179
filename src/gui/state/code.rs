//! The compiled code of the open project.

use super::timer::Timer;
use crate::engine::Prepared;
use crate::gui::command::CodeBaseline;
use crate::model::{Error, Key, Result};
use crate::ops::assembly::AssemblyReport;
use crate::ops::job::BackgroundTask;
use std::sync::Arc;
use std::time::Duration;

/// Compiling waits this long, in case another change follows.
const DELAY: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct CodeState {
    /// Nothing is compiled while it is hidden.
    pub is_shown: bool,
    /// `None` is the device in use.
    pub chip: Option<String>,
    /// `None` is the first.
    pub program: Option<String>,
    /// The names of those that the project had when it was last loaded.
    pub programs: Vec<String>,
    pub baseline: CodeBaseline,
    /// The last that compiled. It stays through an error.
    pub present: Option<Arc<AssemblyReport>>,
    pub error: Option<Error>,
    pub timer: Timer,
    pub task: Option<BackgroundTask<CodeOutcome>>,
    last: Option<Arc<AssemblyReport>>,
    pinned: Option<(usize, Arc<AssemblyReport>)>,
    /// Of what the code depends on, as it was last loaded.
    subject: Option<Key>,
}

pub struct CodeOutcome {
    pub present: Arc<AssemblyReport>,
    /// With the version's number.
    pub pinned: Option<(usize, Arc<AssemblyReport>)>,
}

impl CodeState {
    pub fn request(&mut self) {
        self.task = None;
        self.timer = match self.is_shown {
            true => Timer::after(DELAY),
            false => Timer::default(),
        };
    }

    /// A slider that sets an argument changes no code.
    pub fn follow(&mut self, prepared: &Prepared) {
        self.programs = prepared
            .programs
            .iter()
            .map(|program| program.name.clone())
            .collect();
        self.program.take_if(|name| !self.programs.contains(name));
        let launches = prepared.plan().launches.iter();
        let sizes: Vec<_> = launches
            .map(|launch| (&launch.kernel.value, &launch.global, &launch.local))
            .collect();
        let subject = Some(Key::of(&(prepared.programs.key(), sizes)));
        if std::mem::replace(&mut self.subject, subject) != subject || self.error.is_some() {
            self.request();
        }
    }

    /// Another compiler may take what the device's own does not.
    pub fn follow_failure(&mut self) {
        self.subject = None;
        if self.chip.is_some() || self.present.is_none() {
            self.request();
        }
    }

    pub fn set_chip(&mut self, chip: Option<String>) {
        self.chip = chip;
        self.forget();
    }

    pub fn set_program(&mut self, name: String) {
        self.program = Some(name);
        self.forget();
    }

    /// For when the code is another device's or program's from now on.
    pub fn forget(&mut self) {
        self.present = None;
        self.last = None;
        self.pinned = None;
        self.error = None;
        self.request();
    }

    pub fn take(&mut self, outcome: Result<CodeOutcome>) {
        self.task = None;
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(error) => return self.error = Some(error),
        };
        self.error = None;
        self.pinned = outcome.pinned;
        let before = self.present.replace(outcome.present.clone());
        if let Some(before) = before.filter(|before| !before.is_same_version(&outcome.present)) {
            self.last = Some(before);
        }
    }

    /// What to compare with, and its name.
    pub fn earlier(&self) -> Option<(&Arc<AssemblyReport>, String)> {
        match self.baseline {
            CodeBaseline::Nothing => None,
            CodeBaseline::LastVersion => Some((self.last.as_ref()?, "the last version".into())),
            CodeBaseline::PinnedVersion => {
                let (number, report) = self.pinned.as_ref()?;
                Some((report, format!("version {number}")))
            }
        }
    }
}
