//! What follows an edit by itself: a reload, a backup, and a verdict on its speed and output.

use super::{App, waker};
use crate::engine::live::LiveRequest;
use crate::gui::disk::DiskEvent;
use crate::gui::state::{Review, State, Timer, VerdictState};
use crate::ops::history;
use crate::ops::job::BackgroundTask;
use eframe::egui;
use std::time::Duration;

const TYPING_PAUSE: Duration = Duration::from_millis(300);
const BACKUP_DELAY: Duration = Duration::from_millis(700);
/// How long a frame may go on once its code has been edited.
const OUTDATED_FRAME_GRACE: Duration = Duration::from_secs(1);

/// Whether its time has come. If not, the window will wake for it.
pub(super) fn take_due(ctx: &egui::Context, timer: &mut Timer) -> bool {
    let is_due = timer.take_due();
    if let Some(remaining) = timer.remaining() {
        ctx.request_repaint_after(remaining);
    }
    is_due
}

/// A verdict needs a project that runs cleanly, and the device to itself.
fn can_judge(state: &State) -> bool {
    let is_device_idle =
        state.task.is_none() && state.engine.busy.is_none() && !state.engine.is_playing;
    let runs_cleanly = state.workspace.as_ref().is_some_and(|workspace| {
        let run = &workspace.run;
        let is_building = workspace.reload_timer.is_set()
            || workspace.code.task.is_some()
            || workspace.whole_build.is_pending();
        !is_building && run.error.is_none() && run.overruns.is_empty()
    });
    state.settings.judge_edits && is_device_idle && runs_cleanly
}

impl App {
    pub(super) fn run_timers(&mut self) {
        self.notice_edits();
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let backs_up = take_due(&self.ctx, &mut workspace.backup_timer);
        let reloads = workspace.is_trusted && take_due(&self.ctx, &mut workspace.reload_timer);
        let records_again =
            self.state.task.is_none() && take_due(&self.ctx, &mut workspace.debug.record_again);
        if backs_up {
            self.back_up();
        }
        if reloads {
            self.reload();
        }
        if records_again && let Err(error) = self.record_again() {
            self.report(error);
        }
        self.compile_code_if_due();
        self.build_whole_if_due();
        self.start_or_suspend_verdict();
    }

    /// The one place where a changed text is noticed, whoever changed it.
    pub(super) fn notice_edits(&mut self) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        if workspace.tabs.take_change() {
            workspace.reload_timer.restart(TYPING_PAUSE);
            workspace.backup_timer.start_if_idle(BACKUP_DELAY);
            self.live.abandon_frame(OUTDATED_FRAME_GRACE);
            self.state.notice.take_if(|notice| !notice.outlasts_edits());
        }
    }

    pub(super) fn back_up(&self) {
        let backup = self
            .state
            .workspace
            .as_ref()
            .and_then(|workspace| workspace.backup());
        self.disk.back_up(backup, None);
    }

    pub(super) fn reload_if_pending(&mut self) {
        self.notice_edits();
        if let Some(workspace) = &mut self.state.workspace
            && workspace.is_trusted
            && std::mem::take(&mut workspace.reload_timer).is_set()
        {
            self.reload();
        }
    }

    fn reload(&mut self) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        workspace.results.postpone_verdict();
        self.live.send(LiveRequest::Load {
            setup: workspace.snapshot_to_load().into(),
            keep_state: self.state.settings.keep_state,
        });
        self.review_results();
    }

    /// Finds out which results are stale.
    pub(super) fn review_results(&mut self) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let setups = workspace.results.setups_to_review();
        if setups.is_empty() {
            return;
        }
        let now = workspace.snapshot();
        self.disk.run_for_project(move || {
            let reviews = setups.into_iter().map(|setup| Review::of(setup, &now));
            Ok(DiskEvent::Reviewed(reviews.collect()))
        });
    }

    fn start_or_suspend_verdict(&mut self) {
        let can_judge = can_judge(&self.state);
        let timeout = self.state.frame_timeout();
        let (Some(workspace), Some(device)) =
            (&mut self.state.workspace, &self.state.devices.current)
        else {
            return;
        };
        if !can_judge {
            return workspace.results.postpone_verdict();
        }
        if let VerdictState::Waiting(timer) = &mut workspace.results.verdict
            && take_due(&self.ctx, timer)
        {
            let device = device.clone();
            let setup = workspace.snapshot();
            let earlier = workspace.results.history.before();
            let task = BackgroundTask::spawn(timeout, waker(&self.ctx), move |control| {
                history::measure_version(&device, &setup, &earlier, control)
            });
            workspace.results.verdict = VerdictState::Measuring(task);
        }
    }

    pub(super) fn poll_verdict(&mut self) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let results = &mut workspace.results;
        let VerdictState::Measuring(task) = &results.verdict else {
            return;
        };
        match task.poll() {
            None => {}
            Some(Ok(version)) => {
                results.history.add(version);
                results.verdict = VerdictState::Ready;
            }
            Some(Err(error)) => results.verdict = VerdictState::Failed(error),
        }
    }
}
