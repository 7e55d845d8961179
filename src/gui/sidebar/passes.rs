//! The list of passes, each with its form.

use super::arguments;
use super::event::PassEvent;
use super::form::{Choice, FieldKind, Form, SidebarInput, toggle_button};
use crate::gui::command::{Command, ProjectCommand};
use crate::gui::theme::palette;
use crate::gui::widgets::{heading, icon_button, named, padded, placeholder};
use crate::model::{Signature, units};
use crate::plan::{Launch, Resolved};
use crate::project::edit::{Address, Edit, typed, typed_list};
use crate::project::{Call, Pass, PassBody};
use eframe::egui::collapsing_header::CollapsingState;
use eframe::egui::{
    Align, Button, CollapsingHeader, Color32, Frame, Label, Layout, RichText, Ui, UiBuilder,
};

/// The keys that any pass may have, with their hints.
const GENERAL_KEYS: [(&str, &str); 5] = [
    ("when", "always"),
    ("repeat", "1"),
    ("index", "a name for the round"),
    ("until", "done[0] != 0"),
    ("swap", "[[\"a\", \"b\"]]"),
];

pub fn show(ui: &mut Ui, form: &mut Form<'_>) {
    // Edits find a pass by its position, so the text must have the passes that are shown.
    let is_as_shown = form.input.fields.has_passes_of(form.input.project);
    ui.add_enabled_ui(is_as_shown, |ui| show_section(ui, form));
}

fn show_section(ui: &mut Ui, form: &mut Form<'_>) {
    let project = form.input.project;
    let list = Address::of(&["passes"]);
    heading(ui, "Passes", |ui| {
        let menu = ui.menu_button("+", |ui| {
            for kernel in form.input.kernels {
                if ui
                    .button(kernel_label(kernel, form.input.kernels))
                    .clicked()
                {
                    form.commands
                        .push(ProjectCommand::AddPass(kernel.clone().into()).into());
                }
            }
            ui.separator();
            offer_other_passes(ui, form, &list, project.passes.len());
        });
        named(menu.response, "Add a pass");
    });
    padded(ui, |ui| {
        if project.passes.is_empty() {
            placeholder(ui, "None yet. Add one to run a kernel.");
        }
        show_list(ui, form, &project.passes, &list);
    });
}

fn kernel_label(kernel: &Signature, kernels: &[Signature]) -> String {
    match kernel.has_namesake_in(kernels) {
        true => format!("{} ({})", kernel.name, kernel.program),
        false => kernel.name.clone(),
    }
}

fn offer_other_passes(ui: &mut Ui, form: &mut Form<'_>, list: &Address, len: usize) {
    let new = list.index(len);
    if ui.button("A loop").clicked() {
        form.edit([
            Edit::Append(list.clone()),
            Edit::Set(new.key("repeat"), 2.into()),
            Edit::Set(new.key("passes"), typed("[]")),
        ]);
    }
    if let Some(first) = form.input.project.resources.first()
        && ui.button("A fill").clicked()
    {
        let fill = typed(&format!("{{ {} = 0 }}", *first.name));
        form.edit([Edit::Append(list.clone()), Edit::Set(new.key("fill"), fill)]);
    }
    if let [from, to, ..] = &form.input.project.resources.raw[..]
        && ui.button("A copy").clicked()
    {
        let copy = typed(&format!(
            "{{ from = \"{}\", to = \"{}\" }}",
            *from.name, *to.name
        ));
        form.edit([Edit::Append(list.clone()), Edit::Set(new.key("copy"), copy)]);
    }
}

fn title(pass: &Pass) -> &str {
    match (&pass.name, &*pass.body) {
        (Some(name), _) => name,
        (None, PassBody::Call(call)) => &call.kernel,
        (None, PassBody::Fill(_)) => "fill",
        (None, PassBody::Copy(_)) => "copy",
        (None, PassBody::Loop(_)) => "loop",
    }
}

fn show_list(ui: &mut Ui, form: &mut Form<'_>, passes: &[Pass], list: &Address) {
    for (index, pass) in passes.iter().enumerate() {
        let table = list.index(index);
        let id = ui.scope_id().with(("pass", index));
        let mut state = CollapsingState::load_with_default_open(ui.ctx(), id, false);
        let event = PassEvent::of(form.input, pass);
        let is_current = event.as_ref().is_some_and(PassEvent::is_current);
        let fill = if is_current {
            palette(ui).selection.gamma_multiply(0.5)
        } else {
            Color32::TRANSPARENT
        };
        Frame::new()
            .fill(fill)
            .corner_radius(4)
            .inner_margin(2)
            .show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                ui.horizontal(|ui| {
                    toggle_button(ui, &mut state, &format!("Edit pass {}", title(pass)));
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                        show_buttons(ui, form, pass, &table, index);
                        show_title(ui, pass, event.as_ref(), form.commands);
                    });
                });
                if let Some(event) = &event {
                    event.show_thumbnails(ui, form.commands);
                }
            });
        state.show_body_unindented(ui, |ui| {
            ui.push_id(index, |ui| show_form(ui, form, pass, &table))
        });
        if let PassBody::Loop(inner) = &*pass.body {
            ui.indent(id, |ui| show_list(ui, form, inner, &table.key("passes")));
        }
    }
}

fn show_buttons(ui: &mut Ui, form: &mut Form<'_>, pass: &Pass, table: &Address, index: usize) {
    let title = title(pass);
    ui.spacing_mut().item_spacing.x = 2.0;
    ui.spacing_mut().button_padding.x = 3.0;
    if icon_button(ui, "×", &format!("Remove pass {title}")) {
        form.edit([Edit::Remove(table.clone())]);
    }
    // The first keeps the button's room, so that the times line up.
    let mut move_up = ui.new_child(UiBuilder::new());
    if index == 0 {
        move_up.set_invisible();
    }
    if icon_button(&mut move_up, "↑", &format!("Move pass {title} up")) {
        form.edit([Edit::MoveUp(table.clone())]);
    }
    ui.advance_cursor_after_rect(move_up.min_rect());
}

fn show_title(
    ui: &mut Ui,
    pass: &Pass,
    event: Option<&PassEvent<'_>>,
    commands: &mut Vec<Command>,
) {
    if pass.once {
        ui.weak("once");
    } else if let Some(event) = event {
        event.show_time(ui);
    }
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
        let Some(event) = event else {
            ui.add(Label::new(title(pass)).truncate());
            return;
        };
        let button = ui.add(
            Button::new(title(pass))
                .frame_when_inactive(false)
                .truncate(),
        );
        let button = named(button, &format!("Go to pass {}", event.launch.name));
        if button
            .on_hover_text("Shows the data as it is after this pass")
            .clicked()
        {
            event.select(None, commands);
        }
    });
}

fn show_form(ui: &mut Ui, form: &mut Form<'_>, pass: &Pass, table: &Address) {
    match &*pass.body {
        PassBody::Call(call) => show_call(ui, form, pass, call, table),
        PassBody::Copy(_) => {
            form.field(
                ui,
                &table.key("copy"),
                "from",
                FieldKind::Text,
                "a resource",
            );
            form.field(
                ui,
                &table.key("copy"),
                "to",
                FieldKind::Text,
                "one of the same size",
            );
        }
        PassBody::Fill(_) => form.field(ui, table, "fill", FieldKind::Value, "{ name = 0 }"),
        PassBody::Loop(inner) => offer_to_add(ui, form, inner, &table.key("passes")),
    }
    let more =
        CollapsingHeader::new("More").default_open(pass.repeat.is_some() && pass.call().is_none());
    more.show_unindented(ui, |ui| {
        form.field(ui, table, "name", FieldKind::Text, "the kernel's");
        form.switch(ui, table, "once", pass.once, "Only after a reset");
        for (key, hint) in GENERAL_KEYS {
            form.field(ui, table, key, FieldKind::Value, hint);
        }
        if pass.call().is_some() {
            form.field(ui, table, "offset", FieldKind::List, "0");
            form.field(ui, table, "bytes", FieldKind::Value, "for GB/s");
            form.field(ui, table, "flops", FieldKind::Value, "for GFLOP/s");
        }
    });
}

fn offer_to_add(ui: &mut Ui, form: &mut Form<'_>, passes: &[Pass], list: &Address) {
    ui.menu_button("Add to the loop", |ui| {
        let new = list.index(passes.len());
        for kernel in form.input.kernels {
            if ui
                .button(kernel_label(kernel, form.input.kernels))
                .clicked()
            {
                let mut edits = vec![
                    Edit::Append(list.clone()),
                    Edit::Set(new.key("kernel"), kernel.name.as_str().into()),
                    Edit::Set(new.key("global"), typed_list("1")),
                ];
                if kernel.has_namesake_in(form.input.kernels) {
                    edits.push(Edit::Set(
                        new.key("program"),
                        kernel.program.as_str().into(),
                    ));
                }
                form.edit(edits);
            }
        }
        offer_other_passes(ui, form, list, passes.len());
    });
}

fn show_call(ui: &mut Ui, form: &mut Form<'_>, pass: &Pass, call: &Call, table: &Address) {
    let is_in_program = |kernel: &&Signature| {
        call.program
            .as_ref()
            .is_none_or(|name| **name == kernel.program)
    };
    let kernels: Vec<&Signature> = form.input.kernels.iter().filter(is_in_program).collect();
    let signature = kernels
        .iter()
        .copied()
        .find(|signature| signature.name == *call.kernel);
    let programs = &form.input.project.programs;
    if programs.len() > 1 {
        let choice = Choice {
            key: "program",
            about: "The program that the kernel is taken from",
            default: signature.map_or("", |signature| &signature.program),
            options: programs
                .iter()
                .map(|program| program.name.as_str())
                .collect(),
        };
        form.choice(ui, table, choice);
    }
    let choice = Choice {
        key: "kernel",
        about: &signature.map(Signature::resources_text).unwrap_or_default(),
        default: "",
        options: kernels
            .iter()
            .map(|signature| signature.name.as_str())
            .collect(),
    };
    form.choice(ui, table, choice);
    form.field(ui, table, "global", FieldKind::List, "x, y, z");
    form.field(ui, table, "local", FieldKind::List, "the driver's choice");
    let launch = last_launch(form.input, pass);
    if let Some((_, resolved)) = launch {
        ui.label(RichText::new(sizes_text(resolved)).weak().small());
    }
    if let Some(signature) = signature {
        arguments::show(ui, form, &table.key("args"), signature, launch);
    }
}

/// The pass as it last ran, if the version that ran is the one that is shown.
fn last_launch<'a>(input: SidebarInput<'a>, pass: &Pass) -> Option<(&'a Launch, &'a Resolved)> {
    let event = PassEvent::of(input, pass)?;
    Some((
        event.launch,
        input.progress?.launched.get(event.id)?.as_ref()?,
    ))
}

fn sizes_text(launch: &Resolved) -> String {
    let mut text = format!("{} work-items", units::extent(&launch.global));
    if let Some(local) = &launch.local {
        text += &format!(" in groups of {}", units::extent(local));
    }
    if launch.local_bytes > 0 {
        text += &format!(", {} local", units::bytes(launch.local_bytes));
    }
    text
}
