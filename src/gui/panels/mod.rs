//! The panels at the bottom of the window.

mod capture;
mod compare;
mod debug;
mod device;
mod history;
mod output;
mod panel;
mod problems;
mod profile;
mod references;
mod sweep;
mod timing;
mod tune;

pub use capture::CapturePanel;
pub use compare::ComparePanel;
pub use device::DevicePanel;
pub use output::OutputPanel;
pub use panel::Panel;
pub use problems::ProblemsPanel;
pub use profile::ProfilePanel;
pub use references::ReferencesPanel;
pub use sweep::SweepPanel;
pub use timing::TimingPanel;
pub use tune::TunePanel;

use super::command::{Command, PanelId};
use super::icons::Icon;
use super::state::State;
use super::theme::palette;
use super::widgets::{named, tab};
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
        Box::new(SweepPanel),
        Box::new(DevicePanel),
        Box::new(debug::DebugPanel::default()),
        Box::new(CapturePanel),
        Box::new(ReferencesPanel),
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
    pub fn ids(&self, state: &State) -> Vec<PanelId> {
        let on_offer = self
            .panels
            .iter()
            .filter(|panel| panel.status(state).is_some());
        on_offer.map(|panel| panel.id()).collect()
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

    /// The title of the panel that is open, unless it is only there for a problem.
    pub fn open_title(&self) -> Option<String> {
        let is_folded = matches!(self.opening, Opening::Never);
        (!is_folded && self.active != ProblemsPanel::ID).then(|| self.active.0.into())
    }

    /// With no title, the panels stay folded until there is a problem.
    pub fn open_by_title(&mut self, title: Option<&str>) {
        let mut ids = self.panels.iter().map(|panel| panel.id());
        match ids.find(|id| Some(id.0) == title && *id != ReferencesPanel::ID) {
            Some(id) => self.open(id),
            None => self.bring_forward(ProblemsPanel::ID),
        }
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
        if let Some(panel) = self
            .panels
            .iter_mut()
            .find(|panel| panel.id() == self.active)
        {
            ui.push_id(self.active, |ui| panel.show(ui, state, commands));
        }
    }

    /// It is laid out from the right.
    pub fn show_header(&self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        self.show_fold_button(ui, state, commands);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            self.show_tabs(ui, state, commands)
        });
    }

    fn show_fold_button(&self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        let is_clicked = match self.room(state) {
            Some(PanelRoom::AtLeast(_)) => Icon::Down.button(ui, "Hide the panel"),
            _ => Icon::Up.button(ui, "Show the panel"),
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
            let title = tab_title(ui, id, &status);
            let tab = tab(ui, id == self.active, title);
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
