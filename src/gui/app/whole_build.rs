//! Checking the whole source once a quick build has shown its picture.

use super::{App, waker};
use crate::engine::{Draft, Session};
use crate::ops::job::BackgroundTask;

impl App {
    pub(super) fn build_whole_if_due(&mut self) {
        let timeout = self.state.frame_timeout();
        let (Some(workspace), Some(device)) =
            (&mut self.state.workspace, &self.state.devices.current)
        else {
            return;
        };
        let has_run = workspace
            .run
            .progress
            .as_ref()
            .is_some_and(|progress| progress.frame > 0);
        let may_start =
            (has_run || self.state.engine.busy.is_none()) && !workspace.reload_timer.is_set();
        if may_start && std::mem::take(&mut workspace.whole_build.is_due) {
            let device = device.clone();
            let setup = workspace.snapshot();
            let task = BackgroundTask::spawn(timeout, waker(&self.ctx), move |control| {
                Session::open(&device, control)?.build(&setup, &mut Draft::default())
            });
            workspace.whole_build.task = Some(task);
        }
    }

    pub(super) fn poll_whole_build(&mut self) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let Some(outcome) = workspace
            .whole_build
            .task
            .as_ref()
            .and_then(BackgroundTask::poll)
        else {
            return;
        };
        workspace.whole_build.task = None;
        match outcome {
            Ok(whole) => {
                workspace.take_kernels(&whole);
                workspace.whole_build.problems = whole.warnings();
            }
            Err(error) => {
                workspace.results.drop_verdict();
                let error = error.help("the picture is from a build of the passes' kernels alone");
                workspace.whole_build.problems = error.diagnostics().into_iter().collect();
            }
        }
    }
}
