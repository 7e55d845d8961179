//! What a window tells the one that takes its place, after the graphics card was reset.
//!
//! A new process is the one sure way to a working device. Unsaved text travels in the usual backup, so it is still
//! offered later if that process cannot start.

use super::revisit::CursorPlace;
use super::settings::KnownDevice;
use crate::engine::{self, Setup, Target};
use crate::model::{Error, ErrorKind, Override};
use crate::plan::{BuildFlags, LaunchFlags};
use serde::{Deserialize, Serialize};
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

const FLAG: &str = "--resume=";
/// A device that is lost sooner than this was never really back.
const EARLY: Duration = Duration::from_secs(10);
const MOST_EARLY_LOSSES: u32 = 4;

#[derive(Clone, Serialize, Deserialize)]
pub struct Resume {
    pub project: Option<ResumedProject>,
    /// Its file is named as in the tab.
    pub cursor: Option<CursorPlace>,
    pub device: Option<KnownDevice>,
    /// Those of the project's overrides that no slider made.
    pub set_by_flags: Vec<Override>,
    pub unsaved: Unsaved,
    /// How many windows in a row could not open, or lost their device as soon as they had.
    pub early_losses: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Unsaved {
    Nothing,
    In(PathBuf),
    /// With the reason why no backup could be written.
    Lost(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ResumedProject {
    file: PathBuf,
    set: Vec<Override>,
    build: BuildFlags,
    launch: LaunchFlags,
    skip_checks: bool,
}

impl ResumedProject {
    pub fn of(setup: &Setup) -> Self {
        Self {
            file: setup.target.file().into(),
            set: setup.set.clone(),
            build: setup.build.clone(),
            launch: setup.launch.clone(),
            skip_checks: setup.skip_checks,
        }
    }

    pub fn into_setup(self) -> Setup {
        let mut setup = Setup::new(Target::of_file(&self.file));
        setup.set = self.set;
        setup.build = self.build;
        setup.launch = self.launch;
        setup.skip_checks = self.skip_checks;
        setup
    }
}

impl Resume {
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// Counts the loss if it was early. The window that ends was open this long, and itself came from `earlier`.
    pub fn following(mut self, earlier: Option<Self>, was_open: Duration) -> Self {
        if was_open < EARLY {
            self.early_losses = earlier.map_or(0, |earlier| earlier.early_losses) + 1;
        }
        self
    }

    /// Starts clpad again with the same flags, and returns only if it cannot.
    pub fn restart(&self) -> Error {
        if self.early_losses >= MOST_EARLY_LOSSES {
            return cannot_restart("the card does not come back");
        }
        match self.command() {
            Ok(mut command) => cannot_restart(engine::become_program(&mut command)),
            Err(why) => cannot_restart(why),
        }
    }

    fn command(&self) -> io::Result<Command> {
        let flags = std::env::args_os().skip(1);
        let mut command = Command::new(engine::own_program()?);
        command.arg(format!("{FLAG}{}", serde_json::to_string(self)?));
        command.args(flags.filter(|flag| !flag.to_string_lossy().starts_with(FLAG)));
        Ok(command)
    }
}

fn cannot_restart(why: impl std::fmt::Display) -> Error {
    let message = format!("the graphics card was reset, and the window cannot open again: {why}");
    Error::new(ErrorKind::Device, message)
        .help("start clpad again, perhaps with another --gpu; it will offer your unsaved text")
}
