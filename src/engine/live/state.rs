//! What the runner has, and what it must do next. Pure: it is told of requests and outcomes.

use crate::model::ErrorKind;
use crate::protocol::Stride;
use std::collections::VecDeque;

/// What the worker has loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum LoadedVersion {
    #[default]
    Nothing,
    Current,
    /// An earlier version, since the present one has an error.
    Stale,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Playback {
    /// The project's `view.play` decides, once it has loaded.
    #[default]
    Undecided,
    Paused,
    Playing,
    /// A failure ended the playing. It goes on after the next load that works.
    Interrupted,
}

/// Why the project must be prepared again. A later variant wins over an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReloadReason {
    Changed,
    /// The user asked for a run, so code that crashed before may run again.
    Requested,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RunStep {
    GoToPass(String),
    Reset,
    Advance(Stride),
}

/// How long the runner may wait for a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    NotAtAll,
    ForNextFrame,
    ForEver,
}

#[derive(Debug, Default)]
pub struct RunnerState {
    loaded: LoadedVersion,
    playback: Playback,
    reload: Option<ReloadReason>,
    steps: VecDeque<RunStep>,
    /// How many other pieces of work have borrowed the device.
    loans: usize,
}

/// Requests.
impl RunnerState {
    pub fn setup_changed(&mut self) {
        self.reload = self.reload.max(Some(ReloadReason::Changed));
    }

    /// The device was switched, or its worker ended through no fault of the code.
    pub fn worker_lost(&mut self) {
        self.loaded = LoadedVersion::Nothing;
        self.setup_changed();
    }

    pub fn close(&mut self) {
        *self = Self {
            loans: self.loans,
            ..Self::default()
        };
        // A worker that closing had to kill is started again, to be ready for the next project.
        self.setup_changed();
    }

    pub fn play(&mut self) {
        self.playback = Playback::Playing;
        self.request_run();
    }

    pub fn pause(&mut self) {
        self.playback = Playback::Paused;
        self.steps.retain(|step| *step == RunStep::Reset);
    }

    pub fn step(&mut self, stride: Stride) {
        self.pause();
        self.request_run();
        self.steps.push_back(RunStep::Advance(stride));
    }

    pub fn go_to_pass(&mut self, name: String) {
        self.pause();
        self.request_run();
        self.steps.push_back(RunStep::GoToPass(name));
    }

    pub fn reset(&mut self) {
        self.request_run();
        self.steps = [RunStep::Reset].into();
    }

    pub fn begin_loan(&mut self) {
        self.loans += 1;
    }

    pub fn end_loan(&mut self) {
        self.loans -= 1;
    }

    fn request_run(&mut self) {
        if self.reload.is_some() || self.loaded == LoadedVersion::Nothing {
            self.reload = Some(ReloadReason::Requested);
        }
    }
}

/// Outcomes.
impl RunnerState {
    /// The present version is loaded. `autoplay` is its `view.play`.
    pub fn load_succeeded(&mut self, autoplay: bool) {
        self.loaded = LoadedVersion::Current;
        self.playback = match self.playback {
            Playback::Undecided if autoplay => Playback::Playing,
            Playback::Undecided | Playback::Paused => Playback::Paused,
            Playback::Playing | Playback::Interrupted => Playback::Playing,
        };
    }

    /// What has just been loaded shows its first frame, unless the user asked for something else.
    pub fn queue_first_frame(&mut self) {
        if self.steps.is_empty() {
            self.steps.push_back(RunStep::Advance(Stride::Frames(1)));
        }
    }

    /// The present version could not be built or planned.
    pub fn prepare_failed(&mut self) {
        if self.loaded == LoadedVersion::Current {
            self.loaded = LoadedVersion::Stale;
        }
    }

    pub fn failed(&mut self, kind: ErrorKind, is_still_loaded: bool) {
        if !is_still_loaded {
            self.loaded = LoadedVersion::Nothing;
        }
        // An edit that does not build leaves the last good program playing.
        if self.playback == Playback::Playing && kind != ErrorKind::Build {
            self.playback = Playback::Interrupted;
        }
        self.steps.clear();
    }
}

/// Decisions.
impl RunnerState {
    pub fn wait(&self) -> Wait {
        if self.reload.is_some() || !self.steps.is_empty() {
            Wait::NotAtAll
        } else if self.runs_frames() {
            Wait::ForNextFrame
        } else {
            Wait::ForEver
        }
    }

    pub fn needs_reload(&self) -> bool {
        self.reload.is_some()
    }

    pub fn take_reload(&mut self) -> Option<ReloadReason> {
        self.reload.take()
    }

    /// With nothing loaded, the steps are dropped.
    pub fn take_step(&mut self) -> Option<RunStep> {
        if self.loaded == LoadedVersion::Nothing {
            self.steps.clear();
        }
        self.steps.pop_front()
    }

    /// As the user sees it: a loan does not change it.
    pub fn is_playing(&self) -> bool {
        self.playback == Playback::Playing
    }

    pub fn runs_frames(&self) -> bool {
        self.is_playing() && self.loans == 0 && self.loaded != LoadedVersion::Nothing
    }

    pub fn is_current(&self) -> bool {
        self.loaded == LoadedVersion::Current
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE_FRAME: RunStep = RunStep::Advance(Stride::Frames(1));

    fn loaded(autoplay: bool) -> RunnerState {
        let mut state = RunnerState::default();
        state.load_succeeded(autoplay);
        state
    }

    #[test]
    fn only_the_first_load_may_start_playing() {
        assert_eq!(loaded(true).wait(), Wait::ForNextFrame);
        let mut state = loaded(false);
        state.load_succeeded(true);
        assert_eq!(state.wait(), Wait::ForEver);
    }

    #[test]
    fn an_edit_that_does_not_build_leaves_the_last_program_playing() {
        let mut state = loaded(true);
        state.prepare_failed();
        state.failed(ErrorKind::Build, true);
        assert!(state.runs_frames());
        assert!(!state.is_current());
    }

    #[test]
    fn a_crash_stops_playing_until_a_load_works() {
        let mut state = loaded(true);
        state.failed(ErrorKind::Crash, false);
        assert!(!state.is_playing());
        assert_eq!(state.wait(), Wait::ForEver);
        state.load_succeeded(false);
        assert!(state.runs_frames());
    }

    #[test]
    fn a_pause_after_a_crash_is_kept() {
        let mut state = loaded(true);
        state.failed(ErrorKind::Cancelled, false);
        state.pause();
        state.load_succeeded(true);
        assert!(!state.is_playing());
    }

    #[test]
    fn only_a_request_to_run_retries_code_that_crashed() {
        let requests: [fn(&mut RunnerState); 3] =
            [RunnerState::play, RunnerState::reset, |state| {
                state.step(Stride::Pass)
            }];
        for request in requests {
            let mut state = loaded(false);
            state.failed(ErrorKind::Crash, false);
            state.setup_changed();
            assert_eq!(state.take_reload(), Some(ReloadReason::Changed));
            request(&mut state);
            state.setup_changed();
            assert_eq!(state.take_reload(), Some(ReloadReason::Requested));
        }
    }

    #[test]
    fn running_what_is_loaded_needs_no_reload() {
        let mut state = loaded(true);
        state.step(Stride::Frames(1));
        assert_eq!(state.take_reload(), None);
        assert_eq!(state.take_step(), Some(ONE_FRAME));
        assert_eq!(state.wait(), Wait::ForEver);
    }

    #[test]
    fn a_load_runs_one_frame_unless_something_else_is_asked() {
        let mut state = loaded(false);
        state.queue_first_frame();
        assert_eq!(state.take_step(), Some(ONE_FRAME));
        state.reset();
        state.queue_first_frame();
        assert_eq!(state.take_step(), Some(RunStep::Reset));
        assert_eq!(state.take_step(), None);
    }

    #[test]
    fn a_step_does_not_drop_the_reset_before_it() {
        let mut state = loaded(false);
        state.reset();
        state.step(Stride::Frames(1));
        assert_eq!(state.take_step(), Some(RunStep::Reset));
        assert_eq!(state.take_step(), Some(ONE_FRAME));
    }

    #[test]
    fn steps_with_nothing_loaded_do_not_keep_the_runner_spinning() {
        let mut state = RunnerState::default();
        state.step(Stride::Pass);
        state.take_reload();
        assert_eq!(state.take_step(), None);
        assert_eq!(state.wait(), Wait::ForEver);
    }

    #[test]
    fn frames_wait_for_every_loan_to_end() {
        let mut state = loaded(true);
        state.begin_loan();
        state.begin_loan();
        state.end_loan();
        assert!(state.is_playing());
        assert!(!state.runs_frames());
        state.end_loan();
        assert!(state.runs_frames());
    }

    #[test]
    fn the_next_project_starts_afresh() {
        let mut state = loaded(false);
        state.step(Stride::Pass);
        state.close();
        state.load_succeeded(true);
        assert_eq!(state.take_step(), None);
        assert!(state.is_playing());
    }
}
