//! A control for each parameter, of the kind that suits it.

use super::form::SidebarInput;
use crate::expr::{Value, is_name};
use crate::gui::command::{Command, ProjectCommand};
use crate::gui::theme::palette;
use crate::gui::widgets::{dropdown, form_menu, heading, icon_button, named, padded, placeholder};
use crate::model::{Override, units};
use crate::project::edit::{Address, Edit, typed};
use crate::project::{Param, ParamControl, ParamValue, Project};
use eframe::egui::{self, Align, DragValue, Layout, RichText, Slider, Ui};

const LABEL_WIDTH: f32 = 76.0;

pub fn show(ui: &mut Ui, input: SidebarInput<'_>, commands: &mut Vec<Command>) {
    heading(ui, "Parameters", |ui| {
        let menu = form_menu(ui, "+", |ui| show_new_param(ui, input.project, commands));
        named(menu, "Add a parameter");
        if !input.overrides.is_empty() {
            let keep = ui.button("Keep values");
            if keep
                .on_hover_text("Writes them into the project file")
                .clicked()
            {
                commands.push(ProjectCommand::KeepValues.into());
            }
        }
    });
    padded(ui, |ui| show_list(ui, input, commands));
}

fn show_list(ui: &mut Ui, input: SidebarInput<'_>, commands: &mut Vec<Command>) {
    if input.project.params.is_empty() {
        placeholder(
            ui,
            "None yet. A parameter becomes a slider, and binds to the argument of its name.",
        );
    }
    for param in &input.project.params {
        ui.push_id(param.name.as_str(), |ui| {
            ui.horizontal(|ui| show_param(ui, input, param, commands))
        });
        if input.unused_params.contains(&param.name) {
            ui.horizontal(|ui| offer_removal(ui, &param.name, commands));
        }
    }
}

fn offer_removal(ui: &mut Ui, name: &str, commands: &mut Vec<Command>) {
    ui.label(
        RichText::new("Nothing uses it.")
            .small()
            .color(palette(ui).warning),
    );
    let link = ui.link(RichText::new("Remove").small());
    if named(link, &format!("Remove {name}")).clicked() {
        commands.push(ProjectCommand::RevertParam(name.into()).into());
        commands.push(Edit::Remove(Address::of(&["params", name])).into());
    }
}

fn show_new_param(ui: &mut Ui, project: &Project, commands: &mut Vec<Command>) {
    let id = ui.scope_id().with("new");
    let mut text: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let field = egui::TextEdit::singleline(&mut text).hint_text("sigma = 2.0, then Enter");
    let field = named(ui.add(field), "New parameter");
    match new_param_edit(&text, project) {
        Some(edit) if field.lost_focus() => {
            commands.push(edit.into());
            text.clear();
            ui.close();
        }
        _ => field.request_focus(),
    }
    ui.data_mut(|data| data.insert_temp(id, text));
}

fn new_param_edit(text: &str, project: &Project) -> Option<Edit> {
    let (name, value) = text.split_once('=')?;
    let name = name.trim();
    let is_usable = is_name(name) && project.resource(name).is_none() && !value.trim().is_empty();
    is_usable.then(|| Edit::set(&["params", name], typed(value)))
}

fn show_param(ui: &mut Ui, input: SidebarInput<'_>, param: &Param, commands: &mut Vec<Command>) {
    let name = param.name.as_str();
    let given = Override::find(input.overrides, name);
    show_label(ui, param, given.is_some(), commands);
    let Some(control) = param.control() else {
        let value = input.params.and_then(|params| params.get(name));
        ui.weak(value.map(ToString::to_string).unwrap_or_default())
            .on_hover_text("Derived from other parameters");
        return;
    };
    let before = given
        .and_then(|text| control.parse(text).ok())
        .unwrap_or(control.value.clone());
    let mut value = before.clone();
    show_control(ui, name, control, &mut value);
    if value == before {
        return;
    }
    let change = if value == control.value {
        ProjectCommand::RevertParam(name.into())
    } else {
        ProjectCommand::SetParam(Override::new(name, value))
    };
    commands.push(change.into());
}

fn show_label(ui: &mut Ui, param: &Param, is_overridden: bool, commands: &mut Vec<Command>) {
    let name = param.name.as_str();
    let size = egui::vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        ui.set_width(LABEL_WIDTH);
        ui.spacing_mut().item_spacing.x = 1.0;
        ui.spacing_mut().button_padding.x = 1.0;
        if is_overridden && icon_button(ui, "↺", &format!("Revert {name}")) {
            commands.push(ProjectCommand::RevertParam(name.into()).into());
        }
        if param.define {
            ui.weak("#").on_hover_text("A define: changing it rebuilds");
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let label = ui.add(egui::Label::new(name).truncate());
            if let Some(help) = &param.help {
                label.on_hover_text(help);
            }
        });
    });
}

fn show_control(ui: &mut Ui, name: &str, control: &ParamControl, value: &mut ParamValue) {
    match value {
        ParamValue::Bool(flag) => {
            named(ui.checkbox(flag, ""), name);
        }
        ParamValue::Number(number) if !control.choices.is_empty() => {
            dropdown(ui, name, &number.to_string(), ui.available_width(), |ui| {
                for choice in &control.choices {
                    ui.selectable_value(number, *choice, choice.to_string());
                }
            });
        }
        ParamValue::Number(number) => show_slider(ui, name, control, number),
        ParamValue::Vector(values) if control.color && matches!(values.len(), 3 | 4) => {
            show_colour(ui, name, values)
        }
        ParamValue::Vector(values) => {
            ui.horizontal_wrapped(|ui| show_vector(ui, name, values));
        }
    }
}

/// Where the project gives no end, the slider reaches four times the value in the file.
fn slider_range(control: &ParamControl) -> (f64, f64) {
    let written = match control.value {
        ParamValue::Number(number) => number.to_f64(),
        _ => 0.0,
    };
    let reach = if written == 0.0 {
        1.0
    } else {
        4.0 * written.abs()
    };
    let usual_low: f64 = if written < 0.0 { -reach } else { 0.0 };
    let min = control.min.map(Value::to_f64);
    let max = control.max.map(Value::to_f64);
    let low = min.unwrap_or(usual_low.min(max.unwrap_or(f64::MAX) - 1.0));
    let high = max.unwrap_or(reach.max(min.unwrap_or(0.0) + 1.0));
    (low, high)
}

/// egui's controls hold every number as a float, and would round an integer that is too long.
fn show_exact(ui: &mut Ui, number: Value) {
    ui.weak(number.to_string())
        .on_hover_text("Too many digits for a slider: change it in the project's text");
}

/// The room for the number beside a slider. Most need the same, so that the sliders line up.
fn value_width(ui: &Ui, number: Value) -> f32 {
    let text = match number {
        Value::Float(float) => units::brief(float),
        _ => number.to_string(),
    };
    let font = egui::TextStyle::Button.resolve(ui.style());
    let digit_width = ui.ctx().fonts_mut(|fonts| fonts.glyph_width(&font, '0'));
    let padding = ui.spacing().item_spacing.x + 2.0 * ui.spacing().button_padding.x;
    (digit_width * text.len() as f32 + padding).max(70.0)
}

fn show_slider(ui: &mut Ui, name: &str, control: &ParamControl, number: &mut Value) {
    let (low, high) = slider_range(control);
    ui.spacing_mut().slider_width = (ui.available_width() - value_width(ui, *number)).max(20.0);

    let is_too_precise = number.is_too_precise_for_float();
    let slider = match number {
        Value::Float(float) => {
            Slider::new(float, low..=high).custom_formatter(|value, _| units::brief(value))
        }
        Value::Int(int) if !is_too_precise => Slider::new(int, low as i64..=high as i64),
        Value::Int(_) | Value::Big(_) => return show_exact(ui, *number),
    };
    let slider = slider
        .logarithmic(control.log)
        .clamping(egui::SliderClamping::Never);
    named(ui.add(slider), name);
}

fn show_vector(ui: &mut Ui, name: &str, values: &mut [Value]) {
    for (index, value) in values.iter_mut().enumerate() {
        let is_too_precise = value.is_too_precise_for_float();
        let drag = match value {
            Value::Float(float) => DragValue::new(float).speed(0.01),
            Value::Int(int) if !is_too_precise => DragValue::new(int),
            Value::Int(_) | Value::Big(_) => {
                show_exact(ui, *value);
                continue;
            }
        };
        named(ui.add(drag), &format!("{name}[{index}]"));
    }
}

/// `values` are red, green, blue and perhaps alpha, from 0 to 1.
fn show_colour(ui: &mut Ui, name: &str, values: &mut [Value]) {
    let mut rgba = [255; 4];
    for (byte, value) in rgba.iter_mut().zip(&*values) {
        *byte = (value.to_f64() * 255.0).round() as u8;
    }
    let response = match rgba.first_chunk_mut() {
        Some(rgb) if values.len() == 3 => ui.color_edit_button_srgb(rgb),
        _ => ui.color_edit_button_srgba_unmultiplied(&mut rgba),
    };
    if named(response, name).changed() {
        for (value, byte) in values.iter_mut().zip(rgba) {
            let thousandths = (f64::from(byte) / 255.0 * 1000.0).round();
            *value = Value::Float(thousandths / 1000.0);
        }
    }
}
