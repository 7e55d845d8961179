//! The list of buffers and images, each with its form.

use super::form::{Choice, FieldKind, Form, toggle_button};
use crate::expr::array_name;
use crate::gui::command::Command;
use crate::gui::menu::MenuItem;
use crate::gui::prompt::DataUse;
use crate::gui::widgets::{heading, named, padded, placeholder, small_print};
use crate::model::{ChannelOrder, ChannelType, Layout, units};
use crate::plan::Allocation;
use crate::project::edit::{Address, Edit, typed_list};
use crate::project::{Resource, ResourceKind};
use eframe::egui::Ui;
use eframe::egui::collapsing_header::CollapsingState;

const MEMBERS_LISTED: usize = 16;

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
    let is_plain_buffer = |resource: &&Resource| {
        !matches!(resource.kind, ResourceKind::Image { .. })
            && resource.array.is_none()
            && resource.view.is_none()
    };
    let project = form.input.project;
    if let Some(buffer) = project.resources.iter().find(is_plain_buffer)
        && ui.button("View of a buffer").clicked()
    {
        let name = project.free_name("view");
        form.edit([Edit::set(&["buffers", &name, "of"], buffer.name.as_str())]);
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
    let allocations = plan.iter().flat_map(|plan| &plan.resources);
    let members: Vec<&Allocation> = allocations
        .filter(|made| array_name(&made.name) == name)
        .collect();
    let layout = members.first().map(|first| &first.layout);
    let id = ui.scope_id().with(("resource", name));
    let mut state = CollapsingState::load_with_default_open(ui.ctx(), id, false);
    ui.horizontal(|ui| {
        toggle_button(ui, &mut state, &format!("Edit {name}"));
        if resource.array.is_some() {
            ui.label(name);
            small_print(ui, units::count(members.len(), "member"));
            return;
        }
        show_link(ui, form, name, members.first().copied());
        form.take_drop(ui, DataUse::Replace(name.into()));
    });
    state.show_body_unindented(ui, |ui| {
        ui.push_id(name, |ui| show_form(ui, form, resource, layout))
    });
    if resource.array.is_some() {
        ui.indent(id, |ui| show_members(ui, form, &members));
    }
}

fn show_members(ui: &mut Ui, form: &mut Form<'_>, members: &[&Allocation]) {
    for member in members.iter().take(MEMBERS_LISTED) {
        ui.horizontal(|ui| show_link(ui, form, &member.name, Some(member)));
    }
    if members.len() > MEMBERS_LISTED {
        small_print(ui, "The view's list has the rest.".to_owned());
    }
}

fn show_link(ui: &mut Ui, form: &mut Form<'_>, name: &str, made: Option<&Allocation>) {
    if ui.link(name).on_hover_text("Show it").clicked() {
        form.commands.push(Command::ShowResource(name.into()));
    }
    small_print(
        ui,
        made.map(|made| made.layout.to_string()).unwrap_or_default(),
    );
}

fn show_form(ui: &mut Ui, form: &mut Form<'_>, resource: &Resource, layout: Option<&Layout>) {
    let name = resource.name.as_str();
    let is_image = matches!(resource.kind, ResourceKind::Image { .. });
    let table = Address::of(&[if is_image { "images" } else { "buffers" }, name]);
    if resource.view.is_some() {
        form.field(ui, &table, "of", FieldKind::Text, "a buffer");
        form.field(ui, &table, "offset", FieldKind::Value, "0, in its elements");
    } else {
        form.field(ui, &table, "file", FieldKind::Text, "a path");
        form.field(
            ui,
            &table,
            "init",
            FieldKind::Value,
            "zeros, range, random, a number",
        );
    }
    form.field(
        ui,
        &table,
        "count",
        FieldKind::Value,
        "for an array of them",
    );
    if resource.array.is_some() {
        form.field(
            ui,
            &table,
            "index",
            FieldKind::Text,
            "a name for a member's number",
        );
    }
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
