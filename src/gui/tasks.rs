//! Long operations, one at a time, and what they found.

use super::panels::Pane;
use crate::engine::Setup;
use crate::model::{Error, TestResult};
use crate::ops::baseline::BaselineComparison;
use crate::ops::bench::Timing;
use crate::ops::compare::Comparison;
use crate::ops::history::{History, Version};
use crate::ops::job::Job;
use crate::ops::peak::Peak;
use crate::ops::sanitize::SanitizeReport;
use crate::ops::tune::{SearchSpace, TuneReport};
use eframe::egui;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub fn waker(ctx: &egui::Context) -> impl Fn() + Clone + Send + Sync + 'static {
    let ctx = ctx.clone();
    move || ctx.request_repaint()
}

pub enum Outcome {
    /// Each setup is the pinned one that was measured.
    Timed(Box<Timing>, Setup),
    Compared(Comparison, Setup),
    Tuned(TuneReport, SearchSpace),
    Sanitized(SanitizeReport, Setup),
    Peak(Peak),
    Tested(Vec<TestResult>),
    Saved(PathBuf),
}

/// What the result in a pane was measured on.
struct Basis {
    pane: Pane,
    setup: Setup,
    is_stale: bool,
}

/// What is known of the open project.
#[derive(Default)]
pub struct Results {
    pub timing: Option<Timing>,
    /// The latest timing against the one before.
    pub against: Option<BaselineComparison>,
    pub comparison: Option<Comparison>,
    /// This fills while a search runs.
    pub tuned: Arc<Mutex<TuneReport>>,
    pub space: Option<SearchSpace>,
    pub sanitized: Option<SanitizeReport>,
    bases: Vec<Basis>,
    pub history: History,
    /// The verdict on the present text: when to start on it, the work, and whether the history's last is it.
    pub judge_at: Option<Instant>,
    pub judging: Option<Job<Version>>,
    pub is_judged: bool,
    /// Why there is no verdict. Only that run applies the checks, so nothing else may meet the error.
    pub judge_error: Option<Error>,
}

impl Results {
    /// Drops the verdict, and says when to seek the next.
    pub fn outdate(&mut self, judge_at: Option<Instant>) {
        (
            self.judge_at,
            self.judging,
            self.is_judged,
            self.judge_error,
        ) = (judge_at, None, false, None);
    }

    /// `setup` is the pinned one that the pane's result came from.
    pub fn rest_on(&mut self, pane: Pane, setup: Setup) {
        self.bases.retain(|basis| basis.pane != pane);
        self.bases.push(Basis {
            pane,
            setup,
            is_stale: false,
        });
    }

    /// Works out which results are stale. It reads files, so it is for when something has changed.
    pub fn review(&mut self, now: &Setup) {
        for basis in &mut self.bases {
            basis.is_stale = !basis.setup.still_holds(now);
        }
    }

    pub fn is_stale(&self, pane: Pane) -> bool {
        let is_empty = pane == Pane::Tune
            && self
                .tuned
                .lock()
                .expect("no holder panics")
                .trials
                .is_empty();
        !is_empty
            && self
                .bases
                .iter()
                .any(|basis| basis.pane == pane && basis.is_stale)
    }

    /// Writing a trial into the project does not make its search stale.
    pub fn follow_trial(&mut self, now: &Setup, text: String) {
        for Basis { setup, .. } in self
            .bases
            .iter_mut()
            .filter(|basis| basis.pane == Pane::Tune && !basis.is_stale)
        {
            (setup.set, setup.launch) = (now.set.clone(), now.launch.clone());
            setup
                .unsaved
                .insert(now.target.project_id(), text.as_str().into());
        }
    }

    pub fn verdict(&self) -> Option<&Version> {
        self.history.versions.last().filter(|_| self.is_judged)
    }
}
