//! What happens between frames: news from the engine comes in, and reloads, backups and verdicts go out.

use super::App;
use crate::engine::live::{self, Event};
use crate::engine::{DeviceRef, Prepared};
use crate::gui::panels::Pane;
use crate::gui::tasks::waker;
use crate::model::{Error, ErrorKind};
use crate::ops::history;
use crate::ops::job::Job;
use eframe::egui;
use std::sync::Arc;
use std::time::{Duration, Instant};

const TYPING_PAUSE: Duration = Duration::from_millis(300);
const BACKUP_DELAY: Duration = Duration::from_millis(700);

/// Whether a time has come; if not, the window will wake for it.
fn is_due(ctx: &egui::Context, at: &mut Option<Instant>) -> bool {
    if let Some(at) = at {
        ctx.request_repaint_after(at.saturating_duration_since(Instant::now()));
    }
    at.take_if(|at| *at <= Instant::now()).is_some()
}

impl App {
    pub(super) fn update(&mut self) {
        match self.devices.poll(&self.ctx, self.settings.device.as_ref()) {
            Some(Ok(device)) => {
                let is_listed = |old: &DeviceRef| {
                    self.devices
                        .survey
                        .devices()
                        .any(|other| other.is_same(old))
                };
                let moved = self
                    .devices
                    .current
                    .as_ref()
                    .filter(|old| !is_listed(old))
                    .map(|old| {
                        let message = format!(
                            "{} is no longer there, so {} is in use",
                            old.name(),
                            device.name()
                        );
                        Error::new(ErrorKind::Device, message).help("the Device panel says why")
                    });
                self.use_device(device);
                self.notice = moved.map(Err).or(self.notice.take());
            }
            Some(Err(error)) if self.devices.current.is_some() => {
                (self.notice, self.new_host) = (Some(Err(error)), None)
            }
            Some(Err(error)) => {
                (self.devices.problem, self.bottom.pane) = (Some(error), Pane::Device)
            }
            None => {}
        }
        self.take_news();
        if let Some(result) = self.task.as_ref().and_then(Job::poll) {
            self.finish_task(result);
        }
        if let Some(error) = self.troubles.try_iter().last() {
            self.notice = Some(Err(error));
        }
        self.follow_edits();
        self.judge();
    }

    fn take_news(&mut self) {
        let news = self.live.news();
        self.busy = news.busy;
        for event in news.events {
            self.take_event(event);
        }
        let Some(workspace) = &mut self.workspace else {
            return;
        };
        workspace.take_printed(&news.printed);
        if let Some(progress) = news.progress {
            workspace.take_progress(progress);
        }
        self.views.take_answers(news.answers);
    }

    fn take_event(&mut self, event: Event) {
        match (event, &mut self.workspace) {
            (Event::Opened(device, route), _) => {
                if self
                    .devices
                    .current
                    .as_ref()
                    .is_some_and(|current| current.is_same(&device))
                {
                    (self.devices.current, self.devices.route) = (Some(*device), Some(route));
                }
            }
            (Event::Saved(path), _) => self.notice = Some(Ok(format!("Saved {}", path.display()))),
            (Event::Failed(error), None) | (Event::Trouble(error), _) => {
                self.notice = Some(Err(error))
            }
            (Event::Failed(error), Some(_)) => self.take_failure(error),
            (Event::Drafted(draft), Some(workspace)) => workspace.take_draft(*draft),
            (Event::Loaded(prepared), _) => self.take_loaded(prepared),
            (Event::FilesChanged, Some(workspace)) => {
                workspace.refresh();
                // It may be a check's expected file, which no plan shows.
                workspace
                    .results
                    .outdate(Some(Instant::now() + TYPING_PAUSE));
                workspace.reload_at = Some(Instant::now());
            }
            (Event::Drafted(_) | Event::FilesChanged, None) => {}
        }
    }

    fn take_loaded(&mut self, prepared: Arc<Prepared>) {
        let Some(workspace) = &mut self.workspace else {
            return;
        };
        if !workspace
            .draft
            .project
            .as_ref()
            .is_some_and(|project| Arc::ptr_eq(project, &prepared.project))
        {
            return;
        }
        let old = workspace.prepared.replace(prepared.clone());
        workspace.wants_play |= old.is_none() && prepared.project.view.play;
        if workspace.wants_play && self.task.is_none() {
            self.live.send(live::Command::Play(true));
        }
        if old
            .as_ref()
            .is_some_and(|old| old.compiled.key != prepared.compiled.key)
        {
            self.views.end_peek();
        }
        let is_same = old.is_some_and(|old| {
            Arc::ptr_eq(&old.compiled, &prepared.compiled)
                && old.plan() == prepared.plan()
                && old.text == prepared.text
        });
        if !is_same || workspace.error.is_some() {
            workspace
                .results
                .outdate(Some(Instant::now() + TYPING_PAUSE));
            (
                workspace.results.sanitized,
                workspace.overruns,
                workspace.progress,
            ) = (None, Vec::new(), None);
            workspace.printed.clear();
        }
        workspace.error = None;
    }

    fn take_failure(&mut self, error: Error) {
        let Some(workspace) = &mut self.workspace else {
            return;
        };
        if error.kind != ErrorKind::Build || self.bottom.pane == Pane::Output {
            self.bottom.pane = Pane::Problems;
        }
        workspace.results.outdate(None);
        workspace.error = Some(error);
        if workspace.wants_play && !workspace.is_playing() {
            self.live.send(live::Command::Play(false));
        }
    }

    fn follow_edits(&mut self) {
        let Some(workspace) = &mut self.workspace else {
            return;
        };
        if workspace.take_change() {
            let now = Instant::now();
            workspace.reload_at = workspace
                .reload_at
                .filter(|at| *at <= now)
                .or(Some(now + TYPING_PAUSE));
            self.backup_at.get_or_insert(now + BACKUP_DELAY);
            self.live.outdate(Duration::from_secs(1));
            self.notice.take_if(|notice| {
                notice
                    .as_ref()
                    .err()
                    .is_none_or(|error| error.kind == ErrorKind::Device)
            });
        }
        if is_due(&self.ctx, &mut self.backup_at) {
            self.keeper.keep(workspace.unsaved(), None);
        }
        if workspace.is_trusted && is_due(&self.ctx, &mut workspace.reload_at) {
            workspace.results.judging = None;
            let (setup, was_compared) = (
                workspace.snapshot(),
                !workspace.results.is_stale(Pane::Compare),
            );
            workspace.results.review(&setup);
            if was_compared && workspace.results.is_stale(Pane::Compare) {
                self.views.end_pair();
            }
            self.live.send(live::Command::Load {
                setup: setup.into(),
                keep_state: self.settings.keep_state,
            });
        }
    }

    /// Times the present text, once nothing else wants the device.
    fn judge(&mut self) {
        let timeout = self.frame_timeout();
        let Some(workspace) = &mut self.workspace else {
            return;
        };
        let is_quiet = self.settings.judge_edits
            && self.task.is_none()
            && self.busy.is_none()
            && !workspace.is_playing()
            && workspace.reload_at.is_none()
            && workspace.overruns.is_empty()
            && workspace.error.is_none();
        if is_quiet
            && is_due(&self.ctx, &mut workspace.results.judge_at)
            && let Some(device) = self.devices.current.clone()
        {
            let (setup, before) = (workspace.snapshot(), workspace.results.history.before());
            workspace.results.judging =
                Some(Job::spawn(timeout, waker(&self.ctx), move |control| {
                    history::judge(&device, &setup, &before, control)
                }));
        }
        let results = &mut workspace.results;
        if let Some(judged) = results.judging.as_ref().and_then(Job::poll) {
            results.judge_error = judged.map(|version| results.history.add(version)).err();
            (results.judging, results.is_judged) = (None, results.judge_error.is_none());
        } else if !is_quiet && results.judging.take().is_some() {
            results.judge_at = Some(Instant::now() + TYPING_PAUSE);
        }
    }
}
