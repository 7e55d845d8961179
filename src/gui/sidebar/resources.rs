//! The list of buffers and images, each with its form.

use super::form::{Choice, FieldKind, Form, toggle_button};
use crate::gui::command::Command;
use crate::gui::menu::MenuItem;
use crate::gui::prompt::DataUse;
use crate::gui::widgets::{heading, named, padded, placeholder, small_print};
use crate::model::{ChannelOrder, ChannelType, Layout};
use crate::project::edit::{Address, Edit, typed_list};
use crate::project::{Resource, ResourceKind};
use eframe::egui::Ui;
use eframe::egui::collapsing_header::CollapsingState;

pub fn show(ui: &mut Ui, form: &mut Form<'_>) {
    heading(ui, "Resources", |ui| {
        let menu = ui.menu_button("+", |ui| show_add_menu(ui, form));
        named(menu.response, "Add a resource");
    });
    let resources = &form.input.project.resources;
    padded(ui, |ui| {
        if resources.is_empty() {
            placeholder(ui, "None yet. Drop a picture or an array on the window.");
        }
        for resource in resources {
            show_resource(ui, form, resource);
        }
    });
}

fn show_add_menu(ui: &mut Ui, form: &mut Form<'_>) {
    if ui.button("From a file…").clicked() {
        form.commands.push(MenuItem::AddData.command());
    }
    if ui.button("Empty buffer").clicked() {
        let name = form.input.project.free_name("buffer");
        form.edit([
            Edit::set(&["buffers", &name, "type"], "float"),
            Edit::set(&["buffers", &name, "shape"], typed_list("1024")),
        ]);
    }
    if ui.button("Empty image").clicked() {
        let name = form.input.project.free_name("image");
        form.edit([Edit::set(
            &["images", &name, "size"],
            typed_list("512, 512"),
        )]);
    }
}

fn show_resource(ui: &mut Ui, form: &mut Form<'_>, resource: &Resource) {
    let name = resource.name.as_str();
    let plan = form.input.prepared.map(|prepared| prepared.plan());
    let layout = plan.and_then(|plan| Some(&plan.resources[plan.resource(name)?].layout));
    let id = ui.scope_id().with(("resource", name));
    let mut state = CollapsingState::load_with_default_open(ui.ctx(), id, false);
    ui.horizontal(|ui| {
        toggle_button(ui, &mut state, &format!("Edit {name}"));
        if ui.link(name).on_hover_text("Show it").clicked() {
            form.commands.push(Command::ShowResource(name.into()));
        }
        small_print(ui, layout.map(ToString::to_string).unwrap_or_default());
        form.take_drop(ui, DataUse::Replace(name.into()));
    });
    state.show_body_unindented(ui, |ui| {
        ui.push_id(name, |ui| show_form(ui, form, resource, layout))
    });
}

fn show_form(ui: &mut Ui, form: &mut Form<'_>, resource: &Resource, layout: Option<&Layout>) {
    let name = resource.name.as_str();
    let is_image = matches!(resource.kind, ResourceKind::Image { .. });
    let table = Address::of(&[if is_image { "images" } else { "buffers" }, name]);
    form.field(ui, &table, "file", FieldKind::Text, "a path");
    form.field(
        ui,
        &table,
        "init",
        FieldKind::Value,
        "zeros, range, random, a number",
    );
    if is_image {
        show_image_fields(ui, form, &table, layout);
    } else {
        form.field(ui, &table, "shape", FieldKind::List, "rows, columns");
        form.field(ui, &table, "type", FieldKind::Text, "the kernel's");
    }
    if ui.button(format!("Remove {name}")).clicked() {
        form.edit([Edit::Remove(table)]);
    }
}

fn show_image_fields(ui: &mut Ui, form: &mut Form<'_>, table: &Address, layout: Option<&Layout>) {
    let format = layout.and_then(|layout| layout.image);
    let order = Choice {
        key: "order",
        about: "The channels",
        default: format.map_or("", |format| format.order.name()),
        options: ChannelOrder::ALL.iter().map(|order| order.name()).collect(),
    };
    let channel = Choice {
        key: "channel",
        about: "The type of each",
        default: format.map_or("", |format| format.channel.name()),
        options: ChannelType::ALL
            .iter()
            .map(|channel| channel.name())
            .collect(),
    };
    form.field(ui, table, "size", FieldKind::List, "width, height");
    form.choice(ui, table, order);
    form.choice(ui, table, channel);
}
