//! What one view is set to show, in which mode, and what it compares that with.

use super::feed::{DataFeed, QuerySlot};
use crate::data::difference_layout;
use crate::engine::{DataSource, Prepared, QueryData, QueryKind};
use crate::gui::command::LabelledData;
use crate::gui::widgets::named;
use crate::model::{Layout, Region, ResourceId};
use crate::plan::Expected;
use crate::project::ViewMode;
use crate::protocol::Progress;
use eframe::egui::{Button, Ui};

/// What the user asked for, that needs an answer from the engine first.
#[derive(Clone, Copy)]
enum PendingAction {
    Pin,
    FindWorst,
}

#[derive(Default)]
pub struct Subject {
    /// `None` follows the project's choice.
    pub data: Option<LabelledData>,
    pub mode: Option<ViewMode>,
    pub compared_with: Option<LabelledData>,
    /// Whether it is shown only until the program changes.
    pub is_temporary: bool,
    shows_difference: bool,
    pending: Option<PendingAction>,
}

/// The first view starts with the result, and the second with an input.
fn default_resource(is_first: bool, prepared: &Prepared) -> Option<ResourceId> {
    let plan = prepared.plan();
    let named = prepared
        .project
        .view
        .show
        .as_ref()
        .and_then(|name| plan.resource(name));
    let result = named.or(plan.result());
    let wanted = if is_first {
        result
    } else {
        plan.resources.keys().find(|&id| Some(id) != result)
    };
    wanted.or(plan.resources.first_key())
}

impl Subject {
    pub fn choose(&mut self, data: LabelledData) {
        *self = Self {
            data: Some(data),
            ..Self::default()
        };
    }

    pub fn chosen_resource(&self) -> Option<String> {
        let data = self.data.as_ref().filter(|_| !self.is_temporary)?;
        matches!(data.source, DataSource::Resource(_)).then(|| data.label.clone())
    }

    pub fn drop_if_temporary(&mut self) {
        if std::mem::take(&mut self.is_temporary) {
            self.data = None;
        }
    }

    pub fn is_probe(&self) -> bool {
        self.data
            .as_ref()
            .is_some_and(|data| data.source == DataSource::Probe)
    }

    pub fn drop_if_kept(&mut self) {
        if self
            .data
            .take_if(|data| matches!(data.source, DataSource::Kept(_)))
            .is_some()
        {
            self.compared_with = None;
        }
    }

    /// The data to show now. `None` where the project has no resource.
    pub fn resolve(
        &self,
        is_first: bool,
        prepared: &Prepared,
        progress: Option<&Progress>,
        probed: Option<&Layout>,
    ) -> Option<(LabelledData, Layout)> {
        if let Some(data) = &self.data {
            match (&data.source, probed) {
                (DataSource::Kept(array), _) => return Some((data.clone(), array.layout.clone())),
                (DataSource::Probe, Some(layout)) => return Some((data.clone(), layout.clone())),
                _ => {}
            }
        }
        let plan = prepared.plan();
        let chosen = self
            .data
            .as_ref()
            .and_then(|data| plan.resource(&data.label));
        let id = chosen.or_else(|| default_resource(is_first, prepared))?;
        let resource = &plan.resources[id];
        // After a swap, a name stands for another resource's memory.
        let storage = progress.and_then(|progress| plan.resources.get(*progress.storage.get(id)?));
        Some((
            LabelledData::of_resource(&resource.name),
            storage.unwrap_or(resource).layout.clone(),
        ))
    }

    pub fn show_comparison_controls(&mut self, ui: &mut Ui, label: &str, prepared: &Prepared) {
        let menu = ui.menu_button("Compare with", |ui| {
            self.show_comparison_menu(ui, label, prepared)
        });
        menu.response
            .on_hover_text("Compares with other values: hold Space to flip to them");
        let Some(other) = &self.compared_with else {
            return;
        };
        ui.toggle_value(&mut self.shows_difference, "Difference")
            .on_hover_text(format!("From {}; hold Space to flip", other.label));
        let worst = named(ui.button("Worst"), "Go to the worst element");
        if worst
            .on_hover_text("Goes to the largest absolute difference")
            .clicked()
        {
            self.pending = Some(PendingAction::FindWorst);
        }
    }

    fn show_comparison_menu(&mut self, ui: &mut Ui, label: &str, prepared: &Prepared) {
        if ui.button("Pin this result").clicked() {
            self.pending = Some(PendingAction::Pin);
        }
        let mut checks = prepared.planned.checks.iter();
        let has_expected = checks.any(|check| {
            *check.check.output == label && !matches!(check.expected, Expected::Reference(_))
        });
        if ui
            .add_enabled(has_expected, Button::new("The check's expected values"))
            .clicked()
        {
            self.compared_with = Some(LabelledData {
                label: "the expected values".into(),
                source: DataSource::Expected(label.into()),
            });
        }
        if ui
            .add_enabled(self.compared_with.is_some(), Button::new("Nothing"))
            .clicked()
        {
            self.compared_with = None;
            self.shows_difference = false;
        }
    }

    /// Goes on with a pin or a search. Gives the worst element once that is known.
    pub fn continue_pending(&mut self, feed: &mut DataFeed<'_>) -> Option<usize> {
        let worst = match (self.pending?, &self.compared_with) {
            (PendingAction::Pin, _) => {
                let answer =
                    feed.ask_about(feed.source.clone(), QuerySlot::Pin, QueryKind::Whole)?;
                if let Ok((_, QueryData::Whole(array))) = &answer.result {
                    self.compared_with = Some(LabelledData {
                        label: "the pinned result".into(),
                        source: DataSource::Kept(array.clone()),
                    });
                }
                None
            }
            (PendingAction::FindWorst, Some(other)) => {
                let [summary, extremes] = ask_for_worst(feed, other)?;
                summary
                    .zip(extremes)
                    .and_then(|(summary, extremes)| worst_element(summary, extremes))
            }
            (PendingAction::FindWorst, None) => None,
        };
        self.pending = None;
        worst
    }

    /// Points the feed at the other values or at the difference, and gives a caption for that.
    pub fn redirect(&self, feed: &mut DataFeed<'_>, is_flipped: bool) -> Option<String> {
        let other = self.compared_with.as_ref()?;
        if is_flipped {
            feed.source = other.source.clone();
            if let DataSource::Kept(array) = &other.source {
                feed.layout = array.layout.clone();
            }
            Some(other.label.clone())
        } else if self.shows_difference {
            feed.source = difference(feed, other);
            feed.layout = difference_layout(&feed.layout);
            Some(format!("Difference from {}", other.label))
        } else {
            None
        }
    }
}

fn difference(feed: &DataFeed<'_>, other: &LabelledData) -> DataSource {
    DataSource::Difference(Box::new([feed.source.clone(), other.source.clone()]))
}

/// The summary and the extremes of the difference, once both are answered. Each may have failed.
fn ask_for_worst<'a>(
    feed: &mut DataFeed<'a>,
    other: &LabelledData,
) -> Option<[Option<&'a QueryData>; 2]> {
    let source = difference(feed, other);
    let len = feed.layout.len();
    let one_bucket = QueryKind::Buckets {
        columns: vec![0],
        run: Region::run(0, len),
        width: len,
    };
    let summary = feed.ask_about(
        source.clone(),
        QuerySlot::WorstSummary,
        QueryKind::Summary(vec![0]),
    );
    let extremes = feed.ask_about(source, QuerySlot::Worst, one_bucket);
    Some([summary?, extremes?].map(|answer| answer.result.as_ref().ok().map(|(_, data)| data)))
}

/// A difference that is not finite is the worst.
fn worst_element(summary: &QueryData, extremes: &QueryData) -> Option<usize> {
    let (QueryData::Summary(summary, _), QueryData::Buckets(lines)) = (summary, extremes) else {
        return None;
    };
    let extremes = lines.iter().flatten().flatten();
    let largest = extremes.max_by(|(_, a), (_, b)| a.total_cmp(b));
    summary.first_bad.or(largest.map(|(index, _)| *index))
}
