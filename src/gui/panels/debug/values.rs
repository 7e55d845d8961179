//! Variables, and arrays and structs that unfold.

use crate::engine::ProbeRequest;
use crate::gui::command::{Command, DebugCommand};
use crate::gui::state::DebugSession;
use crate::gui::theme::palette;
use crate::trace::{NamedValue, RecordedValue};
use eframe::egui::{Button, CollapsingHeader, Label, Response, RichText, Sense, Ui};

/// A longer array unfolds into parts of this many items.
const ITEMS_PER_PART: usize = 64;

/// A NaN or an infinity stands out.
pub fn value_text(ui: &Ui, text: String, value: &RecordedValue) -> RichText {
    let text = RichText::new(text).monospace();
    match value {
        RecordedValue::Unknown => text.weak(),
        _ if value.is_finite() => text,
        _ => text.color(palette(ui).error),
    }
}

/// Says whether the user asked to see one across the group.
pub fn show_variables(ui: &mut Ui, session: &DebugSession, commands: &mut Vec<Command>) -> bool {
    ui.spacing_mut().item_spacing.y = 2.0;
    let report = session.report();
    let mut shows_group = false;
    for NamedValue { name, value } in &session.variables {
        let row = show_value(ui, name, value);
        if !matches!(value, RecordedValue::Number(..) | RecordedValue::Vector(_)) {
            continue;
        }
        row.on_hover_text("Right-click to see it in other work-items")
            .context_menu(|ui| {
                let can_sample = session.selected_call == 0
                    && report.recording.sample(name, session.step).is_some();
                if ui
                    .add_enabled(can_sample, Button::new("Show across the group"))
                    .clicked()
                {
                    commands.push(DebugCommand::SampleGroup(name.clone()).into());
                    shows_group = true;
                }
                let span = session.call().span;
                if ui
                    .button(format!("Probe after line {}", span.start.line))
                    .clicked()
                {
                    let request = ProbeRequest {
                        file: report.path(span.file).into(),
                        line: span.start.line as usize,
                        expression: name.clone(),
                        pass: Some(report.run.pass.clone()),
                    };
                    commands.push(DebugCommand::Probe(request).into());
                }
            });
    }
    shows_group
}

pub fn show_value(ui: &mut Ui, name: &str, value: &RecordedValue) -> Response {
    let text = match value {
        RecordedValue::Unknown => format!("{name} has no recorded value"),
        _ => format!("{name} = {value}"),
    };
    let text = value_text(ui, text, value);
    if !matches!(value, RecordedValue::Array(_) | RecordedValue::Struct(_)) {
        return ui.add(
            Label::new(text)
                .truncate()
                .selectable(false)
                .sense(Sense::click()),
        );
    }
    let show_parts = |ui: &mut Ui, parts: &[(String, &RecordedValue)]| {
        for (suffix, part) in parts {
            show_value(ui, &format!("{name}{suffix}"), part);
        }
    };
    let unfolded = CollapsingHeader::new(text).id_salt(name).show(ui, |ui| {
        let parts = value.parts();
        if parts.len() <= ITEMS_PER_PART {
            return show_parts(ui, &parts);
        }
        for (first, parts) in (0..)
            .step_by(ITEMS_PER_PART)
            .zip(parts.chunks(ITEMS_PER_PART))
        {
            let title = format!("{first} to {}", first + parts.len() - 1);
            ui.collapsing(title, |ui| show_parts(ui, parts));
        }
    });
    unfolded.header_response
}
