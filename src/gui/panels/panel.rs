//! What a panel is.

use crate::gui::command::{Command, PanelId};
use crate::gui::state::State;
use crate::model::Severity;
use eframe::egui::{self, Ui};

/// A panel draws from its `Input` and returns commands. Its own fields hold only how it is being
/// looked at, such as the order of a table.
pub trait Panel {
    const ID: PanelId;
    /// Whether it is put in a scroll area. A long list brings its own.
    const IS_SCROLLED: bool = true;

    /// The part of the state that it shows.
    type Input<'a>;

    /// `None` hides the panel.
    fn input(state: &State) -> Option<Self::Input<'_>>;

    fn status(_input: &Self::Input<'_>) -> PanelStatus {
        PanelStatus::default()
    }

    fn show(&mut self, ui: &mut Ui, input: Self::Input<'_>, commands: &mut Vec<Command>);
}

/// What the window must know of a panel without drawing it.
#[derive(Default)]
pub struct PanelStatus {
    /// It stands beside the title, unless it is 0.
    pub count: usize,
    /// Colours the title.
    pub alarm: Option<Severity>,
    pub is_stale: bool,
    pub has_charts: bool,
    /// With nothing to say, it gives its room to the work.
    pub is_empty: bool,
}

/// A [`Panel`] of any type, for keeping them in one list.
pub trait AnyPanel {
    fn id(&self) -> PanelId;
    fn status(&self, state: &State) -> Option<PanelStatus>;
    fn show(&mut self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>);
}

impl<P: Panel> AnyPanel for P {
    fn id(&self) -> PanelId {
        P::ID
    }

    fn status(&self, state: &State) -> Option<PanelStatus> {
        P::input(state).map(|input| <P as Panel>::status(&input))
    }

    fn show(&mut self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        let Some(input) = P::input(state) else {
            return;
        };
        let contents = |ui: &mut Ui| Panel::show(self, ui, input, commands);
        if P::IS_SCROLLED {
            egui::ScrollArea::vertical()
                .auto_shrink(false)
                .show(ui, contents);
        } else {
            contents(ui);
        }
    }
}
