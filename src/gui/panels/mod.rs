//! The panels at the bottom of the window.

mod compare;
mod debug;
mod device;
mod history;
mod output;
mod panel;
mod problems;
mod profile;
mod timing;
mod tune;

pub use compare::ComparePanel;
pub use device::DevicePanel;
pub use output::OutputPanel;
pub use panel::Panel;
pub use problems::ProblemsPanel;
pub use profile::ProfilePanel;
pub use timing::TimingPanel;
pub use tune::TunePanel;

use super::command::{Command, PanelId};
use super::state::State;
use super::theme::palette;
use super::widgets::{icon_button, named};
use eframe::egui::{Align, Layout, RichText, Ui};
use panel::{AnyPanel, PanelStatus};

/// Every panel, in the order of their tabs.
fn all() -> Vec<Box<dyn AnyPanel>> {
    vec![
        Box::new(ProblemsPanel),
        Box::new(OutputPanel),
        Box::new(TimingPanel),
        Box::new(ProfilePanel::default()),
        Box::new(history::HistoryPanel),
        Box::new(ComparePanel),
        Box::new(TunePanel::default()),
        Box::new(DevicePanel),
        Box::new(debug::DebugPanel::default()),
    ]
}

/// When the active panel shows more than its tab.
#[derive(Clone, Copy)]
enum Opening {
    Always,
    WhenFilled,
    Never,
}

pub enum PanelRoom {
    TabsOnly,
    /// A height.
    AtLeast(f32),
}

pub struct Panels {
    panels: Vec<Box<dyn AnyPanel>>,
    active: PanelId,
    opening: Opening,
}

impl Default for Panels {
    fn default() -> Self {
        Self {
            panels: all(),
            active: ProblemsPanel::ID,
            opening: Opening::WhenFilled,
        }
    }
}

impl Panels {
    #[cfg(test)]
    pub fn ids(&self) -> Vec<PanelId> {
        self.panels.iter().map(|panel| panel.id()).collect()
    }

    pub fn active(&self) -> PanelId {
        self.active
    }

    /// For a panel that has something new to say.
    pub fn bring_forward(&mut self, id: PanelId) {
        self.active = id;
        self.opening = Opening::WhenFilled;
    }

    /// For a panel that the user asks for.
    pub fn open(&mut self, id: PanelId) {
        self.active = id;
        self.opening = Opening::Always;
    }

    pub fn toggle(&mut self, state: &State) {
        self.opening = match self.room(state) {
            Some(PanelRoom::AtLeast(_)) => Opening::Never,
            _ => Opening::Always,
        };
    }

    /// What the active panel needs. `None` where it is not on offer, as most are not without a project.
    pub fn room(&self, state: &State) -> Option<PanelRoom> {
        let active = self.panels.iter().find(|panel| panel.id() == self.active)?;
        let status = active.status(state)?;
        Some(match self.opening {
            Opening::Never => PanelRoom::TabsOnly,
            Opening::WhenFilled if status.is_empty => PanelRoom::TabsOnly,
            _ if status.has_charts => PanelRoom::AtLeast(290.0),
            _ => PanelRoom::AtLeast(60.0),
        })
    }

    pub fn show(&mut self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        self.show_header(ui, state, commands);

        if let Some(panel) = self
            .panels
            .iter_mut()
            .find(|panel| panel.id() == self.active)
        {
            ui.push_id(self.active, |ui| panel.show(ui, state, commands));
        }
    }

    pub fn show_header(&self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        ui.add_space(3.0);
        ui.horizontal(|ui| {
            self.show_tabs(ui, state, commands);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.show_fold_button(ui, state, commands)
            });
        });
    }

    fn show_fold_button(&self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        let is_clicked = match self.room(state) {
            Some(PanelRoom::AtLeast(_)) => icon_button(ui, "↓", "Hide the panel"),
            _ => icon_button(ui, "↑", "Show the panel"),
        };
        if is_clicked {
            commands.push(Command::TogglePanels);
        }
    }

    fn show_tabs(&self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        let mut is_stale = false;
        for panel in &self.panels {
            let Some(status) = panel.status(state) else {
                continue;
            };
            let id = panel.id();
            is_stale |= id == self.active && status.is_stale;
            let tab = ui.selectable_label(id == self.active, tab_title(ui, id, &status));
            if named(tab, &format!("{} panel", id.0)).clicked() {
                commands.push(Command::ShowPanel(id));
            }
        }
        if is_stale {
            ui.separator();
            ui.colored_label(
                palette(ui).warning,
                "Stale: the code, a parameter or the data has changed",
            );
        }
    }
}

fn tab_title(ui: &Ui, PanelId(name): PanelId, status: &PanelStatus) -> RichText {
    let title = match status.count {
        0 => RichText::new(name),
        count => RichText::new(format!("{name} {count}")),
    };
    match status.alarm {
        Some(severity) => title.color(palette(ui).of_severity(severity)),
        None => title,
    }
}
