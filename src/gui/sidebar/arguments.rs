//! A row for each argument of a pass's kernel.

use super::form::{FieldKind, Form, SidebarInput, row};
use crate::gui::command::Command;
use crate::gui::prompt::DataUse;
use crate::gui::widgets::{dropdown, form_field, small_print};
use crate::model::{Arg, ArgKind, Signature, units};
use crate::plan::{Bound, Launch, Resolved, ResolvedArg};
use crate::project::edit::{Address, Edit};
use crate::project::{Resource, ResourceKind};
use eframe::egui::Ui;

const MOST_FIELDS_LISTED: usize = 40;

pub fn show(
    ui: &mut Ui,
    form: &mut Form<'_>,
    args: &Address,
    signature: &Signature,
    launch: Option<(&Launch, &Resolved)>,
) {
    for (index, arg) in signature.args.iter().enumerate() {
        ui.push_id(("arg", &arg.name), |ui| {
            if arg.takes_resource() {
                show_resource_choice(ui, form, args, arg);
            } else {
                let last_value = launch.and_then(|(launch, resolved)| {
                    value_text(&launch.args.get(index)?.1, resolved.args.get(index)?)
                });
                show_value_field(ui, form, args, arg, last_value);
            }
        });
    }
}

/// Its declaration, and the fields of its struct.
fn tooltip(arg: &Arg) -> String {
    let mut text = arg.declaration();
    let fields = arg.elem().into_iter().flat_map(|elem| elem.outline());
    for [name, type_name, _] in fields.take(MOST_FIELDS_LISTED) {
        text += &format!("\n.{name}: {type_name}");
    }
    text
}

fn show_resource_choice(ui: &mut Ui, form: &mut Form<'_>, args: &Address, arg: &Arg) {
    let project = form.input.project;
    let address = args.key(&arg.name);
    let written = form.input.fields.shown(&address, false);
    let bound = project.resource(if written.is_empty() {
        &arg.name
    } else {
        &written
    });
    let current = match bound {
        Some(resource) => resource.name.as_str(),
        None if written.is_empty() => "Choose…",
        None => &written,
    };
    let file_use = use_of_file(form.input, bound, arg, &address);
    let suitable = project
        .resources
        .iter()
        .filter(|resource| is_image(resource) == takes_image(arg));
    row(ui, &arg.name, &tooltip(arg), |ui| {
        dropdown(ui, &arg.name, current, ui.available_width(), |ui| {
            for name in suitable.map(|resource| resource.name.as_str()) {
                if ui.selectable_label(name == current, name).clicked() {
                    form.edit([Edit::Set(address.clone(), name.into())]);
                }
            }
            ui.separator();
            if ui.selectable_label(false, "From a file…").clicked() {
                form.commands
                    .push(Command::AskForData(file_use.clone(), None));
            }
        });
        form.take_drop(ui, file_use);
    });
}

fn is_image(resource: &Resource) -> bool {
    matches!(resource.kind, ResourceKind::Image { .. })
}

fn takes_image(arg: &Arg) -> bool {
    matches!(arg.kind, ArgKind::Image { .. })
}

/// A file takes the place of an input, so that the sizes which depend on that follow. It leaves another pass's result alone.
fn use_of_file(
    input: SidebarInput<'_>,
    bound: Option<&Resource>,
    arg: &Arg,
    address: &Address,
) -> DataUse {
    let is_written_by_another = |resource: &&Resource| {
        let plan = input.prepared.map(|prepared| prepared.plan());
        let writers = plan.and_then(|plan| Some(plan.uses_of(plan.resource(&resource.name)?)));
        writers.is_some_and(|uses| {
            uses.filter(|&writes| writes).count() > usize::from(arg.is_writable())
        })
    };
    match bound.filter(|resource| !is_written_by_another(resource)) {
        Some(resource) => DataUse::Replace(resource.name.value.clone()),
        None => DataUse::Bind {
            argument: arg.name.clone(),
            address: address.clone(),
            is_image: takes_image(arg),
        },
    }
}

fn show_value_field(
    ui: &mut Ui,
    form: &mut Form<'_>,
    args: &Address,
    arg: &Arg,
    last_value: Option<String>,
) {
    let address = args.key(&arg.name);
    let written = form.input.fields.shown(&address, false);
    let hint = match &last_value {
        Some(value) => format!("= {value}"),
        None => arg.type_name(),
    };
    row(ui, &arg.name, &tooltip(arg), |ui| {
        if let Some(text) = form_field(ui, &format!("Argument {}", arg.name), &written, &hint) {
            form.commit(address, &text, FieldKind::Value);
        }
    });
    let is_expression = written.contains(char::is_alphabetic);
    if is_expression && last_value.is_some() {
        row(ui, "", "", |ui| small_print(ui, hint));
    }
}

fn value_text(bound: &Bound, resolved: &ResolvedArg) -> Option<String> {
    match (bound, resolved) {
        (Bound::Value(packing), ResolvedArg::Value(bytes))
            if bytes.len() == packing.elem.size() =>
        {
            Some(packing.elem.text(bytes))
        }
        (_, ResolvedArg::LocalBytes(bytes)) => Some(units::bytes(*bytes as u64)),
        (_, ResolvedArg::Sampler(sampler)) => Some(format!(
            "{}, {}",
            sampler.address.name(),
            sampler.filter.name()
        )),
        _ => None,
    }
}
