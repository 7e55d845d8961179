//! Small pieces that several panels use.

use super::theme::palette;
use crate::ops::export::Table;
use eframe::egui::{self, Align, Layout, Response, RichText, Ui};

/// Gives a control without text a name that a screen reader can say.
pub fn named(response: Response, name: &str) -> Response {
    response
        .ctx
        .accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

pub fn icon_button(ui: &mut Ui, icon: &str, name: &str) -> bool {
    named(
        ui.add(egui::Button::new(icon).frame_when_inactive(false)),
        name,
    )
    .on_hover_text(name)
    .clicked()
}

/// Says what to do where there is nothing to show.
pub fn empty(ui: &mut Ui, text: &str) {
    ui.add_space(4.0);
    ui.weak(text);
}

pub fn heading(ui: &mut Ui, title: &str, buttons: impl FnOnce(&mut Ui)) {
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        ui.strong(title);
        ui.with_layout(Layout::right_to_left(Align::Center), buttons);
    });
}

pub fn combo(ui: &mut Ui, name: &str, selected: &str, width: f32, items: impl FnOnce(&mut Ui)) {
    ui.allocate_ui(egui::vec2(width, ui.spacing().interact_size.y), |ui| {
        let combo = egui::ComboBox::from_id_salt(name)
            .selected_text(selected)
            .width(width)
            .height(420.0)
            .truncate();
        named(combo.show_ui(ui, items).response, name).on_hover_text(name);
    });
}

/// A line of text that is handed over only when the user is done with it.
pub fn committed(ui: &mut Ui, name: &str, value: &str, hint: &str) -> Option<String> {
    let id = ui.scope_id().with(name);
    let mut text = ui
        .data(|data| data.get_temp::<String>(id))
        .unwrap_or_else(|| value.into());
    let response = named(
        ui.add(
            egui::TextEdit::singleline(&mut text)
                .id(id)
                .hint_text(hint)
                .desired_width(f32::INFINITY),
        ),
        name,
    );
    let is_typing = response.has_focus();
    ui.data_mut(|data| {
        if is_typing {
            data.insert_temp(id, text.clone());
        } else {
            data.remove::<String>(id);
        }
    });
    (response.lost_focus()
        && text != value
        && !ui.input(|input| input.key_pressed(egui::Key::Escape)))
    .then_some(text)
}

/// Makes a [`committed`] field hand over its text in this frame. Other fields keep the focus.
pub fn commit_typing(ctx: &egui::Context) {
    let focused = ctx.memory(|memory| memory.focused());
    if let Some(id) = focused.filter(|&id| ctx.data(|data| data.get_temp::<String>(id)).is_some()) {
        ctx.memory_mut(|memory| memory.surrender_focus(id));
    }
}

pub fn table(ui: &mut Ui, name: &str, table: &Table) {
    egui::Grid::new(name)
        .striped(true)
        .spacing([18.0, 3.0])
        .show(ui, |ui| {
            for title in &table.header {
                ui.weak(title);
            }
            for row in &table.rows {
                ui.end_row();
                for cell in row {
                    ui.label(cell);
                }
            }
            ui.end_row();
        });
}

pub fn banner(ui: &mut Ui, text: &str, buttons: impl FnOnce(&mut Ui)) {
    let colour = palette(ui).warning;
    egui::Frame::new()
        .fill(colour.gamma_multiply(0.14))
        .inner_margin(6)
        .corner_radius(4)
        .show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.horizontal_wrapped(|ui| {
                ui.label(RichText::new(text).color(colour));
                buttons(ui);
            });
        });
}

/// A line through data. egui_plot would draw a dense one as a band, which overshoots the values at sharp corners.
pub fn plot_line(name: &str, points: Vec<[f64; 2]>) -> egui_plot::Line<'static> {
    egui_plot::Line::new(name, points).allow_band(false)
}

#[cfg(test)]
#[test]
fn a_dense_line_stays_within_its_values() {
    let (context, colour) = (egui::Context::default(), egui::Color32::from_rgb(1, 2, 3));
    let mut allowed = egui::Rangef::NOTHING;
    let input = egui::RawInput {
        screen_rect: Some(egui::Rect::from_min_size(
            egui::Pos2::ZERO,
            [600.0, 600.0].into(),
        )),
        ..Default::default()
    };
    let mut output = context.run_ui(input, |ui| {
        // The extremes of runs, at uneven places.
        let points = (0..1000)
            .map(|at| [f64::from(at * 256 + at * at * 37 % 256), f64::from(at % 2)])
            .collect();
        let plot = egui_plot::Plot::new("dense").include_y(-1.0).include_y(2.0);
        let to_screen = plot
            .show(ui, |plot| plot.line(plot_line("", points).color(colour)))
            .transform;
        let y = |value| to_screen.position_from_point_y(value);
        allowed = egui::Rangef::new(y(1.0), y(0.0)).expand(3.0);
    });
    output.textures_delta.clear();
    let mut drawn = egui::Rangef::NOTHING;
    for shape in context.tessellate(output.shapes, 1.0) {
        let egui::epaint::Primitive::Mesh(mesh) = shape.primitive else {
            continue;
        };
        for vertex in mesh.vertices.iter().filter(|vertex| vertex.color == colour) {
            drawn = egui::Rangef::new(drawn.min.min(vertex.pos.y), drawn.max.max(vertex.pos.y));
        }
    }
    assert!(
        allowed.contains(drawn.min) && allowed.contains(drawn.max),
        "{drawn:?} is outside {allowed:?}"
    );
}
