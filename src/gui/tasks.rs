//! Long operations, one at a time, and what they found.

use crate::model::TestResult;
use crate::ops::baseline::Against;
use crate::ops::bench::Timing;
use crate::ops::compare::Comparison;
use crate::ops::history::{History, Version};
use crate::ops::job::Job;
use crate::ops::peak::Peak;
use crate::ops::sanitize::Sanitized;
use crate::ops::tune::{Space, Tuned};
use eframe::egui;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub fn waker(ctx: &egui::Context) -> impl Fn() + Clone + Send + Sync + 'static {
    let ctx = ctx.clone();
    move || ctx.request_repaint()
}

pub enum Outcome {
    Timed(Timing),
    Compared(Comparison),
    Tuned(Tuned, Space),
    Sanitized(Sanitized),
    Peak(Peak),
    Tested(Vec<TestResult>),
    Saved(PathBuf),
}

/// What is known of the open project.
#[derive(Default)]
pub struct Results {
    pub timing: Option<Timing>,
    /// The latest timing against the one before.
    pub against: Option<Against>,
    pub comparison: Option<Comparison>,
    /// This fills while a search runs.
    pub tuned: Arc<Mutex<Tuned>>,
    pub space: Option<Space>,
    pub sanitized: Option<Sanitized>,
    pub history: History,
    /// The verdict on the present text: when to start on it, the work, and whether the history's last is it.
    pub judge_at: Option<Instant>,
    pub judging: Option<Job<Version>>,
    pub is_judged: bool,
}

impl Results {
    /// Drops the verdict, and says when to seek the next.
    pub fn outdate(&mut self, judge_at: Option<Instant>) {
        (self.judge_at, self.judging, self.is_judged) = (judge_at, None, false);
    }

    pub fn verdict(&self) -> Option<&Version> {
        self.history.versions.last().filter(|_| self.is_judged)
    }
}
