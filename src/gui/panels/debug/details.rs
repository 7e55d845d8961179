//! The column with tabs: calls, writers, the work-group, local memory and breakpoints.

use super::values::{show_value, value_text};
use crate::gui::command::{Command, DebugCommand};
use crate::gui::editor::Tab;
use crate::gui::state::DebugSession;
use crate::gui::widgets::{dropdown, form_field, icon_button, placeholder};
use crate::ops::debug::{DebugReport, Question};
use eframe::egui::{ScrollArea, Ui};

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub enum Details {
    #[default]
    Calls,
    Writers,
    Group,
    LocalMemory,
    Breakpoints,
}

impl Details {
    const TITLES: [(Self, &str); 5] = [
        (Self::Calls, "Calls"),
        (Self::Writers, "Writers"),
        (Self::Group, "Group"),
        (Self::LocalMemory, "Local memory"),
        (Self::Breakpoints, "Breakpoints"),
    ];

    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &DebugSession,
        tabs: &[Tab],
        commands: &mut Vec<Command>,
    ) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            for (details, title) in Self::TITLES {
                ui.selectable_value(self, details, title);
            }
        });
        let area = ScrollArea::vertical().id_salt(*self).auto_shrink(false);
        match self {
            Self::Group => show_group(ui, area, session, commands),
            Self::Calls => _ = area.show(ui, |ui| show_calls(ui, session, commands)),
            Self::Writers => _ = area.show(ui, |ui| show_writers(ui, session, commands)),
            Self::LocalMemory => _ = area.show(ui, |ui| show_local_memory(ui, session)),
            Self::Breakpoints => {
                area.show(ui, |ui| {
                    show_breakpoints(ui, tabs, commands);
                    placeholder(ui, "Click beside a line's number to set a breakpoint.");
                });
            }
        }
    }
}

fn show_calls(ui: &mut Ui, session: &DebugSession, commands: &mut Vec<Command>) {
    for (index, call) in session.stack.iter().enumerate() {
        let line = session
            .report()
            .line_text(call.span.file, call.span.start.line);
        let text = format!("{}, at {line}", call.function);
        if ui
            .selectable_label(index == session.selected_call, text)
            .clicked()
        {
            commands.push(DebugCommand::SelectCall(index).into());
        }
    }
}

fn show_writers(ui: &mut Ui, session: &DebugSession, commands: &mut Vec<Command>) {
    let Some(writers) = &session.report().writers else {
        return placeholder(ui, "Debug a pixel or an element to see who wrote it.");
    };
    ui.weak(format!("The writers of {}, latest first", writers.element));
    for writer in writers.list.iter().rev() {
        if ui.link(writer.text()).clicked() {
            commands.push(DebugCommand::FollowUp(Question::Item(writer.target())).into());
        }
    }
    if writers.is_partial {
        ui.weak("There may be earlier ones.");
    }
}

/// Scrolls to the recorded work-item when its group is first listed.
fn scroll_to_new_group(ui: &Ui, area: ScrollArea, report: &DebugReport) -> ScrollArea {
    let id = ui.scope_id().with("listed group");
    let group = report.item_in_group(0);
    if ui.data(|data| data.get_temp(id)) == Some(group) {
        return area;
    }
    ui.data_mut(|data| data.insert_temp(id, group));
    let row_pitch = ui.spacing().interact_size.y + ui.spacing().item_spacing.y;
    let rows_above = report.number_in_group().saturating_sub(1);
    area.vertical_scroll_offset(rows_above as f32 * row_pitch)
}

/// A click on a work-item switches to it.
fn show_group(ui: &mut Ui, area: ScrollArea, session: &DebugSession, commands: &mut Vec<Command>) {
    let report = session.report();
    let sampled = session
        .group
        .as_ref()
        .filter(|group| group.step == session.step);
    let chosen = sampled.map_or("Show a variable…", |group| &group.variable);
    dropdown(ui, "Variable across the group", chosen, 160.0, |ui| {
        for variable in report.recording.variables(&session.stack[0], session.step) {
            let can_sample = report
                .recording
                .sample(&variable.name, session.step)
                .is_some();
            if can_sample
                && ui
                    .selectable_label(variable.name == chosen, &variable.name)
                    .clicked()
            {
                commands.push(DebugCommand::SampleGroup(variable.name).into());
            }
        }
    });
    let count = report
        .local_size
        .iter()
        .map(|&size| size as usize)
        .fold(1, usize::saturating_mul);
    let area = scroll_to_new_group(ui, area, report);
    area.show_rows(ui, ui.spacing().interact_size.y, count, |ui, rows| {
        for number in rows {
            let item = report.item_in_group(number);
            ui.horizontal(|ui| {
                let name = format!("Work-item {}", report.run.item_text(item));
                if ui.selectable_label(item == report.item, name).clicked() {
                    commands.push(DebugCommand::FollowUp(session.question_about(item)).into());
                }
                match sampled.and_then(|group| group.values.get(number)) {
                    Some(Some(value)) => _ = ui.label(value_text(ui, value.to_string(), value)),
                    Some(None) => _ = ui.weak("does not get here"),
                    None => {}
                }
            });
        }
    });
}

fn show_local_memory(ui: &mut Ui, session: &DebugSession) {
    let Some((barrier, arrays)) = &session.local_memory else {
        return placeholder(
            ui,
            "Local memory appears here once a barrier has been passed.",
        );
    };
    let line = session.report().line_text(barrier.file, barrier.start.line);
    if arrays.is_empty() {
        return placeholder(ui, &format!("No copy of local memory was kept at {line}."));
    }
    ui.weak(format!("As the barrier at {line} left it"));
    for array in arrays {
        show_value(ui, &array.name, &array.value);
    }
}

pub fn show_breakpoints(ui: &mut Ui, tabs: &[Tab], commands: &mut Vec<Command>) {
    for tab in tabs {
        for (line, condition) in tab.breakpoints() {
            let place = format!("{}:{line}", tab.document.name());
            let mut set = |condition| {
                commands.push(
                    DebugCommand::SetCondition(tab.document.id.clone(), line, condition).into(),
                )
            };
            ui.horizontal(|ui| {
                if icon_button(ui, "×", &format!("Remove the breakpoint at {place}")) {
                    set(None);
                }
                ui.label(&place);
                let name = format!("Condition at {place}");
                if let Some(typed) = form_field(
                    ui,
                    &name,
                    condition,
                    "A condition, such as i == 3 or isnan(sum)",
                ) {
                    set(Some(typed.trim().into()));
                }
            });
        }
    }
}
