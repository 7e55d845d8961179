//! A control for each parameter, of the kind that suits it.

use crate::expr::Value;
use crate::gui::actions::Action;
use crate::gui::widgets::{combo, empty, heading, icon_button, named};
use crate::plan::Params;
use crate::project::edit::{Edit, typed};
use crate::project::{Param, ParamControl, ParamValue, Project};
use eframe::egui::{self, Ui};

pub fn show(
    ui: &mut Ui,
    project: &Project,
    params: Option<&Params>,
    set: &[crate::model::Override],
    actions: &mut Vec<Action>,
) {
    heading(ui, "Parameters", |ui| {
        add_menu(ui, project, actions);
        if !set.is_empty()
            && ui
                .button("Keep values")
                .on_hover_text("Writes them into the project file")
                .clicked()
        {
            actions.push(Action::KeepValues);
        }
    });
    if project.params.is_empty() {
        empty(
            ui,
            "None yet. A parameter becomes a slider, and binds to the argument of its name.",
        );
    }
    for param in &project.params {
        let name = param.name.as_str();
        let given = crate::model::Override::find(set, name);
        ui.push_id(name, |ui| {
            ui.horizontal(|ui| {
                label(ui, param, given.is_some(), actions);
                match &param.source {
                    Ok(control) => {
                        let value = given
                            .and_then(|text| control.parse(text).ok())
                            .unwrap_or(control.value.clone());
                        let changed = widget(ui, name, control, value);
                        actions.extend(changed.map(|value| {
                            Action::Set(
                                name.into(),
                                (value != control.value).then(|| value.to_string()),
                            )
                        }));
                    }
                    Err(_) => {
                        _ = ui
                            .weak(
                                params
                                    .and_then(|params| params.get(name))
                                    .map(ToString::to_string)
                                    .unwrap_or_default(),
                            )
                            .on_hover_text("Derived from other parameters")
                    }
                }
            });
        });
    }
}

fn label(ui: &mut Ui, param: &Param, is_changed: bool, actions: &mut Vec<Action>) {
    ui.allocate_ui_with_layout(
        egui::vec2(76.0, 21.0),
        egui::Layout::right_to_left(egui::Align::Center),
        |ui| {
            ui.set_width(76.0);
            (
                ui.spacing_mut().item_spacing.x,
                ui.spacing_mut().button_padding.x,
            ) = (1.0, 1.0);
            if is_changed && icon_button(ui, "↺", &format!("Revert {}", *param.name)) {
                actions.push(Action::Set(param.name.value.clone(), None));
            }
            if param.define {
                ui.weak("#").on_hover_text("A define: changing it rebuilds");
            }
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                let response = ui.add(egui::Label::new(&*param.name).truncate());
                if let Some(help) = &param.help {
                    response.clone().on_hover_text(help);
                }
            });
        },
    );
}

/// The range of a slider whose project gives none, from the value in the file.
fn usual_range(value: f64) -> (f64, f64) {
    let reach = if value == 0.0 { 1.0 } else { 4.0 * value.abs() };
    (if value < 0.0 { -reach } else { 0.0 }, reach)
}

fn widget(
    ui: &mut Ui,
    name: &str,
    control: &ParamControl,
    mut value: ParamValue,
) -> Option<ParamValue> {
    let before = value.clone();
    match (&mut value, &control.value) {
        (ParamValue::Bool(flag), _) => _ = named(ui.checkbox(flag, ""), name),
        (ParamValue::Number(number), _) if !control.choices.is_empty() => {
            combo(ui, name, &number.to_string(), ui.available_width(), |ui| {
                for choice in &control.choices {
                    ui.selectable_value(number, *choice, choice.to_string());
                }
            })
        }
        (ParamValue::Number(number), ParamValue::Number(original)) => {
            let (low, high) = usual_range(original.to_f64());
            let (low, high) = (
                control
                    .min
                    .unwrap_or(low.min(control.max.unwrap_or(f64::MAX) - 1.0)),
                control
                    .max
                    .unwrap_or(high.max(control.min.unwrap_or(0.0) + 1.0)),
            );
            ui.spacing_mut().slider_width = (ui.available_width() - 70.0).max(30.0);
            let slider = match number {
                Value::Int(int) => egui::Slider::new(int, low as i64..=high as i64),
                Value::Float(float) => egui::Slider::new(float, low..=high)
                    .custom_formatter(|value, _| crate::model::units::brief(value)),
            };
            named(
                ui.add(
                    slider
                        .logarithmic(control.log)
                        .clamping(egui::SliderClamping::Never),
                ),
                name,
            );
        }
        (ParamValue::Vector(values), _) if control.color && matches!(values.len(), 3 | 4) => {
            let byte = |at: usize| {
                values
                    .get(at)
                    .map_or(255, |value| (value.to_f64() * 255.0).round() as u8)
            };
            let mut rgba = [0, 1, 2, 3].map(byte);
            let [r, g, b, _] = rgba;
            let mut rgb = [r, g, b];
            let response = if values.len() == 4 {
                ui.color_edit_button_srgba_unmultiplied(&mut rgba)
            } else {
                ui.color_edit_button_srgb(&mut rgb)
            };
            if named(response, name).changed() {
                let bytes = if values.len() == 4 {
                    &rgba[..]
                } else {
                    &rgb[..]
                };
                *values = bytes
                    .iter()
                    .map(|&byte| Value::Float((f64::from(byte) / 0.255).round() / 1000.0))
                    .collect();
            }
        }
        (ParamValue::Vector(values), _) => {
            _ = ui.horizontal_wrapped(|ui| {
                for (at, value) in values.iter_mut().enumerate() {
                    let drag = match value {
                        Value::Int(int) => egui::DragValue::new(int),
                        Value::Float(float) => egui::DragValue::new(float).speed(0.01),
                    };
                    named(ui.add(drag), &format!("{name}[{at}]"));
                }
            })
        }
        (ParamValue::Number(_), _) => {}
    }
    (value != before).then_some(value)
}

fn add_menu(ui: &mut Ui, project: &Project, actions: &mut Vec<Action>) {
    let config = egui::containers::menu::MenuConfig::new()
        .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    let (button, _) = egui::containers::menu::MenuButton::new("+")
        .config(config)
        .ui(ui, |ui| {
            let id = ui.scope_id().with("new");
            let mut text: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
            let field = named(
                ui.add(egui::TextEdit::singleline(&mut text).hint_text("sigma = 2.0, then Enter")),
                "New parameter",
            );
            let entry = text.split_once('=').filter(|(name, value)| {
                crate::expr::is_name(name.trim())
                    && !value.trim().is_empty()
                    && project.resource(name.trim()).is_none()
            });
            match entry.filter(|_| field.lost_focus()) {
                Some((name, value)) => {
                    actions.push(Action::Edit(vec![Edit::set(
                        &["params", name.trim()],
                        typed(value),
                    )]));
                    text.clear();
                    ui.close();
                }
                None => field.request_focus(),
            }
            ui.data_mut(|data| data.insert_temp(id, text));
        });
    named(button, "Add a parameter");
}
