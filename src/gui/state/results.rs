//! What has been measured of the open project, and whether that still holds.

use super::timer::Timer;
use crate::engine::{Document, Setup};
use crate::gui::editor::LineHeat;
use crate::gui::prompt::ReportKind;
use crate::model::{Error, units};
use crate::ops::bench::BenchReport;
use crate::ops::compare::CompareReport;
use crate::ops::history::{History, Version};
use crate::ops::job::BackgroundTask;
use crate::ops::profile::{LineMetric, ProfileReport};
use crate::ops::report::Report;
use crate::ops::sanitize::SanitizeReport;
use crate::ops::sweep::SweepReport;
use crate::ops::tune::{SearchSpace, TuneReport};
use crate::trace::profile::LineFigures;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

/// Timing an edit waits this long, in case another follows.
const VERDICT_DELAY: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Results {
    pub timing: Option<Measured<BenchReport>>,
    pub profile: Option<Measured<ProfileReport>>,
    /// The profile's figure that the editor's gutter shows.
    pub heat: Option<LineMetric>,
    pub comparison: Option<Measured<CompareReport>>,
    pub tuning: Option<Tuning>,
    /// It grows while the sweep runs.
    pub sweep: Option<Measured<SweepReport>>,
    pub sanitized: Option<SanitizeReport>,
    pub history: History,
    pub verdict: VerdictState,
}

pub struct Measured<T> {
    pub report: Arc<T>,
    pub basis: Basis,
}

/// What a report was measured on.
pub struct Basis {
    /// A pinned setup, which remembers each text that it read.
    setup: Arc<Setup>,
    pub is_stale: bool,
}

pub struct Tuning {
    /// It grows while the search runs.
    pub trials: Measured<TuneReport>,
    /// Known once the search has ended.
    pub space: Option<SearchSpace>,
}

/// Whether what was measured on a setup still holds.
pub struct Review {
    setup: Arc<Setup>,
    still_holds: bool,
}

/// The verdict on the present text: how its speed and its output compare with the last version's.
#[derive(Default)]
pub enum VerdictState {
    #[default]
    None,
    Waiting(Timer),
    Measuring(BackgroundTask<Version>),
    /// It is the history's last version.
    Ready,
    /// The picture's run applies no checks, so this may be the only report of the error.
    Failed(Error),
}

impl<T> Measured<T> {
    pub fn new(report: T, pinned: Setup) -> Self {
        Self {
            report: Arc::new(report),
            basis: Basis {
                setup: Arc::new(pinned),
                is_stale: false,
            },
        }
    }
}

impl Review {
    /// This reads files.
    pub fn of(setup: Arc<Setup>, now: &Setup) -> Self {
        Self {
            still_holds: setup.still_holds(now),
            setup,
        }
    }
}

impl Basis {
    /// Writing a trial into the project does not make its search stale.
    pub fn follow_project_text(&mut self, now: &Setup, text: &str) {
        if !self.is_stale {
            let setup = Arc::make_mut(&mut self.setup);
            setup.set.clone_from(&now.set);
            setup.launch.clone_from(&now.launch);
            setup.unsaved.insert(now.target.project_id(), text.into());
        }
    }
}

impl Results {
    fn bases(&mut self) -> impl Iterator<Item = &mut Basis> {
        let timing = self.timing.as_mut().map(|timing| &mut timing.basis);
        let comparison = self
            .comparison
            .as_mut()
            .map(|comparison| &mut comparison.basis);
        let tuning = self.tuning.as_mut().map(|tuning| &mut tuning.trials.basis);
        let profile = self.profile.as_mut().map(|profile| &mut profile.basis);
        let sweep = self.sweep.as_mut().map(|sweep| &mut sweep.basis);
        [timing, profile, comparison, tuning, sweep]
            .into_iter()
            .flatten()
    }

    pub fn setups_to_review(&mut self) -> Vec<Arc<Setup>> {
        self.bases().map(|basis| basis.setup.clone()).collect()
    }

    pub fn take_reviews(&mut self, reviews: &[Review]) {
        for basis in self.bases() {
            if let Some(review) = reviews
                .iter()
                .find(|review| Arc::ptr_eq(&review.setup, &basis.setup))
            {
                basis.is_stale = !review.still_holds;
            }
        }
    }

    pub fn report(&self, kind: ReportKind) -> Option<Arc<dyn Report + Send + Sync>> {
        Some(match kind {
            ReportKind::Timing => self.timing.as_ref()?.report.clone(),
            ReportKind::Profile => self.profile.as_ref()?.report.clone(),
            ReportKind::Comparison => self.comparison.as_ref()?.report.clone(),
            ReportKind::Sweep => self.sweep.as_ref()?.report.clone(),
            ReportKind::Tuning => self.tuning.as_ref()?.trials.report.clone(),
        })
    }

    /// By line. It is empty once the profile is stale, or the text is another.
    pub fn heat_in(&self, document: &Document) -> HashMap<usize, LineHeat> {
        let fresh = self
            .profile
            .as_ref()
            .filter(|profile| !profile.basis.is_stale);
        let (Some(Measured { report, .. }), Some(metric)) = (fresh, self.heat) else {
            return HashMap::new();
        };
        let file = document.index_among(&report.program().bundle.files);
        let full = metric.full_heat(&report.profile.lines);
        let heat = |line: &LineFigures| {
            let figures = LineMetric::ALL.into_iter();
            let figures = figures
                .filter_map(|metric| Some(format!("{:<11}{}", metric.title(), metric.text(line)?)));
            let heat = LineHeat {
                level: (metric.badness(line)? / full) as f32,
                text: metric.text(line)?,
                details: units::join(
                    figures.chain(["Counts and a model, not times".into()]),
                    "\n",
                ),
            };
            Some((line.line as usize, heat))
        };
        let own = report
            .profile
            .lines
            .iter()
            .filter(|line| Some(line.file as usize) == file);
        own.filter_map(heat).collect()
    }

    pub fn has_stale_comparison(&self) -> bool {
        self.comparison
            .as_ref()
            .is_some_and(|comparison| comparison.basis.is_stale)
    }

    pub fn request_verdict(&mut self) {
        self.verdict = VerdictState::Waiting(Timer::after(VERDICT_DELAY));
    }

    /// Ends a measurement that is under way. It starts again later.
    pub fn postpone_verdict(&mut self) {
        if matches!(self.verdict, VerdictState::Measuring(_)) {
            self.request_verdict();
        }
    }

    pub fn drop_verdict(&mut self) {
        self.verdict = VerdictState::None;
    }

    pub fn judged_version(&self) -> Option<&Version> {
        self.history
            .versions
            .last()
            .filter(|_| matches!(self.verdict, VerdictState::Ready))
    }

    pub fn version(&self, number: usize) -> Option<&Version> {
        self.history
            .versions
            .iter()
            .find(|version| version.number == number)
    }
}
