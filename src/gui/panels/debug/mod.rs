//! The Debug panel: which work-item, the way through its steps, and what it holds at one of them.

mod controls;
mod details;
mod statement;
mod values;

use super::panel::{Panel, PanelStatus};
use crate::gui::command::{Command, PanelId};
use crate::gui::editor::Tab;
use crate::gui::state::{DebugSession, RunState, State, Workspace};
use crate::gui::widgets::placeholder;
use controls::ItemChooser;
use details::{Details, show_breakpoints};
use eframe::egui::{ScrollArea, Ui};

const COLUMN_GAP: f32 = 20.0;
const INTRODUCTION: &str = "Right-click a pixel or a row and choose Debug, or type a work-item's ids. \
    To see a value in all work-items, right-click it in the code and choose Probe.";

#[derive(Default)]
pub struct DebugPanel {
    chooser: ItemChooser,
    details: Details,
}

impl Panel for DebugPanel {
    const ID: PanelId = PanelId::DEBUG;
    const IS_SCROLLED: bool = false;
    type Input<'a> = DebugInput<'a>;

    fn input(state: &State) -> Option<DebugInput<'_>> {
        state.workspace.as_ref().map(DebugInput::of)
    }

    fn status(input: &DebugInput<'_>) -> PanelStatus {
        PanelStatus {
            has_charts: input.session.is_some(),
            is_stale: input.is_stale,
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, input: DebugInput<'_>, commands: &mut Vec<Command>) {
        let Some(session) = input.session else {
            ui.horizontal(|ui| self.chooser.show(ui, input.run, None, commands));
            return scrolled(ui, "introduction", |ui| {
                placeholder(ui, INTRODUCTION);
                show_breakpoints(ui, input.tabs, commands);
            });
        };
        ui.horizontal(|ui| {
            self.chooser.show(ui, input.run, Some(session), commands);
            controls::show_heading(ui, session, input.can_go_back, commands);
        });
        ui.horizontal(|ui| controls::show_stepping(ui, session, commands));
        ui.separator();
        let spacing = ui.spacing().item_spacing;
        ui.spacing_mut().item_spacing.x = COLUMN_GAP;
        ui.columns_const(|[statement, variables, details]| {
            for column in [&mut *statement, variables, details] {
                column.spacing_mut().item_spacing = spacing;
            }
            scrolled(statement, "statement", |ui| {
                statement::show(ui, session, commands)
            });
            variables.strong(format!("Variables of {}", session.call().function));
            scrolled(variables, "variables", |ui| {
                if values::show_variables(ui, session, commands) {
                    self.details = Details::Group;
                }
            });
            self.details.show(details, session, input.tabs, commands);
        });
    }
}

pub struct DebugInput<'a> {
    session: Option<&'a DebugSession>,
    run: &'a RunState,
    tabs: &'a [Tab],
    can_go_back: bool,
    is_stale: bool,
}

impl<'a> DebugInput<'a> {
    fn of(workspace: &'a Workspace) -> Self {
        let session = workspace.debug.session.as_ref();
        Self {
            session,
            run: &workspace.run,
            tabs: workspace.tabs.all(),
            can_go_back: !workspace.debug.earlier.is_empty(),
            is_stale: session.is_some_and(|session| {
                session.is_stale(workspace.tabs.documents(), &workspace.run)
            }),
        }
    }
}

fn scrolled(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical()
        .id_salt(name)
        .auto_shrink(false)
        // A column would stretch each wrapped line to its width.
        .show(ui, |ui| ui.vertical(contents));
}
