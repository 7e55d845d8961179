//! The panels around the editor and the view.

mod compare;
mod device;
mod history;
mod params;
mod problems;
mod project;
pub mod status;
mod timing;
mod tune;

pub use project::free_name;

use super::actions::Action;
use super::devices::Devices;
use super::theme::palette;
use super::workspace::Workspace;
use crate::engine::DeviceRef;
use crate::model::{DeviceKind, Diagnostic, Severity};
use eframe::egui::{self, RichText, Ui};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pane {
    Problems,
    Output,
    Timing,
    History,
    Compare,
    Tune,
    Device,
}

impl Pane {
    pub const ALL: [Self; 7] = [
        Self::Problems,
        Self::Output,
        Self::Timing,
        Self::History,
        Self::Compare,
        Self::Tune,
        Self::Device,
    ];
}

/// The panel at the bottom, with the choices that its panes offer.
pub struct Bottom {
    pub pane: Pane,
    pub next_problem: usize,
    pub cold: bool,
    pub tune_budget_s: u64,
    pub tune_fresh: bool,
    pub tune_shared: bool,
    /// Devices whose tick in the Compare pane differs from the usual.
    toggled: Vec<DeviceRef>,
    /// The column that trials are sorted by, and whether downwards.
    tune_order: Option<(usize, bool)>,
}

impl Default for Bottom {
    fn default() -> Self {
        Self {
            pane: Pane::Problems,
            next_problem: 0,
            cold: false,
            tune_budget_s: 60,
            tune_fresh: false,
            tune_shared: false,
            toggled: Vec::new(),
            tune_order: None,
        }
    }
}

impl Bottom {
    /// The ticked devices, with the one in use first as the reference.
    pub fn compared(&self, devices: &Devices) -> Vec<DeviceRef> {
        let is_ticked = |device: &DeviceRef| {
            (device.info.kind != DeviceKind::Simulator)
                != self.toggled.iter().any(|other| other.is_same(device))
        };
        let mut ticked: Vec<DeviceRef> = devices.survey.devices().filter(is_ticked).collect();
        ticked.sort_by_key(|device| {
            !devices
                .current
                .as_ref()
                .is_some_and(|current| current.is_same(device))
        });
        ticked
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        workspace: Option<&Workspace>,
        problems: &[Diagnostic],
        devices: &Devices,
        actions: &mut Vec<Action>,
    ) {
        ui.add_space(3.0);
        ui.horizontal(|ui| {
            for pane in Pane::ALL
                .into_iter()
                .filter(|pane| workspace.is_some() || *pane == Pane::Device)
            {
                let worst = problems
                    .iter()
                    .map(|problem| problem.severity)
                    .min()
                    .filter(|worst| pane == Pane::Problems && *worst != Severity::Note);
                let count = match pane {
                    Pane::Problems => problems.len(),
                    Pane::Output => workspace.map_or(0, |workspace| workspace.printed.len()),
                    _ => 0,
                };
                let title = RichText::new(if count > 0 {
                    format!("{pane:?} {count}")
                } else {
                    format!("{pane:?}")
                });
                let tab = ui.selectable_value(
                    &mut self.pane,
                    pane,
                    worst.map_or(title.clone(), |worst| {
                        title.color(palette(ui).of_severity(worst))
                    }),
                );
                super::widgets::named(tab, &format!("{pane:?} panel"));
            }
            if workspace.is_some_and(|workspace| workspace.results.is_stale(self.pane)) {
                ui.separator();
                ui.colored_label(
                    palette(ui).warning,
                    "Stale: the code, a parameter or the data has changed",
                );
            }
        });
        let area = egui::ScrollArea::vertical()
            .id_salt(self.pane as u8)
            .auto_shrink(false);
        match (self.pane, workspace) {
            (Pane::Output, Some(workspace)) => {
                problems::printed(ui, area, &workspace.printed, actions)
            }
            (pane, workspace) => {
                _ = area.show(ui, |ui| match (pane, workspace) {
                    (Pane::Problems, Some(workspace)) => {
                        problems::show(ui, workspace, problems, actions)
                    }
                    (Pane::Timing, Some(workspace)) => timing::show(
                        ui,
                        &workspace.results,
                        devices.peak.as_ref(),
                        &mut self.cold,
                        actions,
                    ),
                    (Pane::History, Some(workspace)) => history::show(ui, workspace, actions),
                    (Pane::Compare, Some(workspace)) => compare::show(
                        ui,
                        self,
                        workspace.results.comparison.as_ref(),
                        devices,
                        actions,
                    ),
                    (Pane::Tune, Some(workspace)) => {
                        tune::show(ui, self, &workspace.results, devices.twins().len(), actions)
                    }
                    _ => device::show(ui, devices, actions),
                })
            }
        }
    }
}

/// The parameters, resources and passes.
pub fn side(ui: &mut Ui, workspace: &Workspace, actions: &mut Vec<Action>) {
    egui::ScrollArea::vertical()
        .auto_shrink(false)
        .show(ui, |ui| {
            let (Some(project), Some(fields)) = (&workspace.draft.project, &workspace.fields)
            else {
                return super::widgets::empty(
                    ui,
                    "Parameters, resources and passes appear here once the project loads.",
                );
            };
            params::show(
                ui,
                project,
                workspace.draft.params.as_ref(),
                &workspace.setup.set,
                actions,
            );
            ui.separator();
            project::show(ui, workspace, project, fields, actions);
        });
}
