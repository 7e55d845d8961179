//! Keeping the compiled code up with the text.

use super::timers::take_due;
use super::{App, waker};
use crate::engine::{Control, DeviceRef, Session, Setup};
use crate::gui::command::{CodeBaseline, CodeCommand};
use crate::gui::state::{CodeOutcome, Workspace};
use crate::model::{Error, Result};
use crate::ops::assembly::{self, AssemblyReport};
use crate::ops::job::BackgroundTask;

/// What the code is compiled for.
enum CodeTarget {
    Device(Box<DeviceRef>),
    Chip(String),
}

impl CodeTarget {
    fn compile(&self, setup: &Setup, control: &Control) -> Result<AssemblyReport> {
        match self {
            Self::Device(device) => {
                assembly::compile_on_device(Session::open(device, control)?, setup, None)
            }
            Self::Chip(chip) => assembly::compile_for_chip(chip, setup, None, control),
        }
    }
}

/// The pinned version's number and setup, if the code is compared with it.
fn pinned_setup(workspace: &Workspace) -> Option<(usize, Setup)> {
    let results = &workspace.results;
    let number = results.history.pinned;
    let version = results
        .version(number.filter(|_| workspace.code.baseline == CodeBaseline::PinnedVersion)?)?;
    let mut setup = version.setup.clone();
    setup.build.program = workspace.code.program.clone();
    Some((version.number, setup))
}

impl App {
    pub(super) fn apply_to_code(&mut self, command: CodeCommand) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let code = &mut workspace.code;
        match command {
            CodeCommand::Toggle => code.is_shown = !code.is_shown,
            CodeCommand::SetChip(chip) => code.set_chip(chip),
            CodeCommand::SetProgram(name) => code.set_program(name),
            CodeCommand::SetBaseline(baseline) => code.baseline = baseline,
        }
        code.request();
    }

    /// It waits for a measurement, which a compiler beside it would disturb.
    pub(super) fn compile_code_if_due(&mut self) {
        let Some(workspace) = self.state.workspace.as_mut().filter(|open| open.is_trusted) else {
            return;
        };
        if self.state.task.is_some() || !take_due(&self.ctx, &mut workspace.code.timer) {
            return;
        }
        let target = match (&workspace.code.chip, &self.state.devices.current) {
            (Some(chip), _) => CodeTarget::Chip(chip.clone()),
            (None, Some(device)) => CodeTarget::Device(device.clone().into()),
            (None, None) => return workspace.code.take(Err(Error::input("there is no device"))),
        };
        let mut setup = workspace.snapshot().pinned();
        setup.build.program = workspace.code.program.clone();
        let pinned = pinned_setup(workspace);
        let timeout = Control::default().frame_timeout;
        workspace.code.task = Some(BackgroundTask::spawn(
            timeout,
            waker(&self.ctx),
            move |control| {
                let compile_pinned = |(number, setup)| {
                    Ok::<_, Error>((number, target.compile(&setup, control)?.into()))
                };
                Ok(CodeOutcome {
                    present: target.compile(&setup, control)?.into(),
                    pinned: pinned.map(compile_pinned).transpose()?,
                })
            },
        ));
    }

    pub(super) fn poll_code(&mut self) {
        if let Some(workspace) = &mut self.state.workspace
            && let Some(outcome) = workspace.code.task.as_ref().and_then(BackgroundTask::poll)
        {
            workspace.code.take(outcome);
        }
    }
}
