//! A row for each argument of a pass's kernel.

use super::form::{Choice, FieldKind, Form, row};
use crate::gui::widgets::{form_field, small_print};
use crate::model::{Arg, ArgKind, Signature, units};
use crate::plan::{Bound, Launch, Resolved, ResolvedArg};
use crate::project::ResourceKind;
use crate::project::edit::Address;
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
    let wants_image = matches!(arg.kind, ArgKind::Image { .. });
    let suitable = project
        .resources
        .iter()
        .filter(|resource| matches!(resource.kind, ResourceKind::Image { .. }) == wants_image);
    let binds_by_name = project.resource(&arg.name).is_some();
    let choice = Choice {
        key: &arg.name,
        about: &tooltip(arg),
        default: if binds_by_name {
            &arg.name
        } else {
            "Choose…"
        },
        options: suitable.map(|resource| resource.name.as_str()).collect(),
    };
    form.choice(ui, args, choice);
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
