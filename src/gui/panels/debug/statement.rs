//! What the debugger found, and what the present statement does.

use crate::gui::command::{Command, DebugCommand};
use crate::gui::state::DebugSession;
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::ops::debug::DebugReport;
use crate::trace::{EarlyStop, Effect, EffectKind};
use eframe::egui::{RichText, Ui};

const MOST_EFFECTS_SHOWN: usize = 200;

pub fn show(ui: &mut Ui, session: &DebugSession, commands: &mut Vec<Command>) {
    let report = session.report();
    show_findings(ui, report, commands);
    if report.recording.is_end(session.step) {
        ui.strong("The work-item has ended");
        return;
    }
    ui.strong(format!("What {} does", report.step_text(session.step)));
    show_effects(ui, report, session.step, Some(commands));
    let Some(comparison) = &report.comparison else {
        return;
    };
    let other = &comparison.other;
    let has_parted = comparison
        .parting
        .as_ref()
        .is_some_and(|parting| parting.step < session.step);
    let is_there = session.step < other.recording.step_count();
    if is_there && (!has_parted || other.step_text(session.step) == report.step_text(session.step))
    {
        ui.strong(format!(
            "What {} does on {}",
            other.step_text(session.step),
            other.device
        ));
        show_effects(ui, other, session.step, None);
    }
}

fn show_findings(ui: &mut Ui, report: &DebugReport, commands: &mut Vec<Command>) {
    let colours = palette(ui);
    let recording = &report.recording;
    if let Some(remark) = &report.remark {
        ui.label(remark);
    }
    if let Some(finding) = report.finding()
        && ui
            .link(RichText::new(finding).color(colours.warning))
            .clicked()
    {
        commands.push(DebugCommand::GoTo(report.focus).into());
    }
    if let Some(stop) = report.stop()
        && ui
            .link(RichText::new(format!("Stopped: {}", stop.message)).color(colours.error))
            .clicked()
    {
        commands.push(DebugCommand::GoTo(recording.step_count() - 1).into());
    }
    for caveat in report.caveats() {
        ui.colored_label(colours.warning, caveat);
    }
    let next = recording.skipped + recording.kept;
    let offers = [
        (
            "Earlier steps",
            recording.skipped > 0,
            DebugCommand::RecordFrom(recording.skipped.saturating_sub(recording.kept)),
        ),
        (
            "Later steps",
            next < recording.total,
            DebugCommand::RecordFrom(next),
        ),
        (
            "Raise the step limit",
            recording.stop == Some(EarlyStop::StepLimit),
            DebugCommand::RaiseStepLimit,
        ),
    ];
    if offers.iter().any(|(_, applies, _)| *applies) {
        ui.horizontal_wrapped(|ui| {
            for (label, applies, command) in offers {
                if applies && ui.button(label).clicked() {
                    commands.push(command.into());
                }
            }
        });
    }
}

/// Without `commands`, it offers nothing.
fn show_effects(
    ui: &mut Ui,
    report: &DebugReport,
    step: usize,
    mut commands: Option<&mut Vec<Command>>,
) {
    let recording = &report.recording;
    let parts = recording.parts_of_statement(step);
    let all = parts.flat_map(|part| {
        recording
            .effects(part)
            .into_iter()
            .map(move |effect| (part, effect))
    });
    let mut shown: Vec<(usize, Effect)> = Vec::new();
    for (part, effect) in all.take(MOST_EFFECTS_SHOWN) {
        // An operand that comes from memory is listed as a read.
        let is_repeated = shown.last().is_some_and(|(_, last)| {
            last.kind == EffectKind::Reads && last.value.to_string() == effect.value.to_string()
        });
        let is_known = shown.iter().any(|(_, known)| known.text() == effect.text());
        if effect.kind != EffectKind::Operand || !(is_repeated || is_known) {
            shown.push((part, effect));
        }
    }
    if shown.is_empty() {
        ui.weak("It reads and sets nothing.");
    }
    ui.spacing_mut().interact_size.y = 0.0;
    ui.spacing_mut().item_spacing.y = 2.0;
    for (part, effect) in shown {
        ui.horizontal_wrapped(|ui| {
            show_effect(ui, &effect);
            if let Some(commands) = commands
                .as_deref_mut()
                .filter(|_| effect.location.is_some())
                && named(
                    ui.link("Who wrote it?"),
                    &format!("Who wrote {}?", effect.name),
                )
                .clicked()
            {
                commands.push(DebugCommand::FindSource(part, effect).into());
            }
        });
    }
}

fn show_effect(ui: &mut Ui, effect: &Effect) {
    let (verb, text) = match effect.kind {
        EffectKind::Assigns => ("sets", effect.text()),
        EffectKind::Writes => ("writes", effect.text()),
        EffectKind::Reads => ("reads", effect.text()),
        EffectKind::Operand => ("takes", effect.text()),
        EffectKind::Tests => ("finds", effect.text()),
        EffectKind::Returns => ("returns", effect.value.to_string()),
    };
    ui.weak(verb);
    ui.label(super::values::value_text(ui, text, &effect.value));
}
