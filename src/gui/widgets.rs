//! Small pieces that several panels use.

use super::theme::{BAND_HEIGHT, palette};
use crate::ops::report::Report;
use crate::ops::table::Table;
use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{self, Align, Key, Label, Layout, Response, RichText, TextEdit, Ui};

/// Gives a control without text a name that a screen reader can say.
pub fn named(response: Response, name: &str) -> Response {
    response
        .ctx
        .accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

/// Says whether it was clicked.
pub fn icon_button(ui: &mut Ui, icon: &str, name: &str) -> bool {
    let button = egui::Button::new(icon).frame_when_inactive(false);
    named(ui.add(button), name).on_hover_text(name).clicked()
}

/// Nothing under a dialog can take the focus. This holds for one more frame after it closes.
pub fn is_under_dialog(ui: &Ui) -> bool {
    ui.memory(|memory| memory.top_modal_layer().is_some())
}

pub fn take_dropped_files(ui: &Ui) -> Vec<std::path::PathBuf> {
    let dropped = ui.input_mut(|input| std::mem::take(&mut input.raw.dropped_files));
    dropped.iter().map(|file| file.path().into()).collect()
}

/// Says what to do where there is nothing to show.
pub fn placeholder(ui: &mut Ui, text: &str) {
    ui.add_space(4.0);
    ui.weak(text);
}

/// A pane's header. Its contents are laid out from the right, so that its buttons always have room.
pub fn band(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let size = egui::vec2(ui.available_width(), BAND_HEIGHT);
    let (_, rect) = ui.allocate_space(size);
    ui.painter().rect_filled(rect, 0, palette(ui).band);
    let inside = egui::UiBuilder::new()
        .max_rect(rect.shrink2(egui::vec2(6.0, 0.0)))
        .layout(Layout::right_to_left(Align::Center));
    contents(&mut ui.new_child(inside));
}

/// A band with a title.
pub fn heading(ui: &mut Ui, title: &str, buttons: impl FnOnce(&mut Ui)) {
    band(ui, |ui| {
        ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
        buttons(ui);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.add_space(2.0);
            ui.strong(title)
        });
    });
}

/// What stands under a band.
pub fn padded(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    egui::Frame::new()
        .inner_margin(egui::Margin::symmetric(8, 2))
        .show(ui, contents);
}

/// The chosen one of a band's tabs is underlined.
pub fn tab(ui: &mut Ui, is_chosen: bool, title: impl Into<RichText>) -> Response {
    let colours = palette(ui);
    let response = ui.scope(|ui| {
        let visuals = ui.visuals_mut();
        visuals.widgets.inactive.fg_stroke.color = colours.weak;
        visuals.selection.bg_fill = egui::Color32::TRANSPARENT;
        ui.selectable_label(is_chosen, title.into())
    });
    let rect = response.inner.rect;
    if is_chosen {
        let under = rect.center().y + BAND_HEIGHT / 2.0 - 1.0;
        ui.painter()
            .hline(rect.x_range(), under, (2.0, colours.accent));
    }
    response.inner
}

/// It looks unlike anything that was typed.
pub fn hint(ui: &Ui, text: &str) -> RichText {
    RichText::new(text).italics().color(palette(ui).hint)
}

/// One line of small print, cut off where it does not fit.
pub fn small_print(ui: &mut Ui, text: impl Into<String>) {
    ui.add(Label::new(RichText::new(text).weak().small()).truncate());
}

/// Takes all the room there is, and cuts off what does not fit. A panel would grow to hold it.
pub fn confined(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let room = ui.available_rect_before_wrap();
    contents(&mut ui.new_child(egui::UiBuilder::new().max_rect(room)));
    ui.advance_cursor_after_rect(room);
}

pub fn dropdown(ui: &mut Ui, name: &str, selected: &str, width: f32, items: impl FnOnce(&mut Ui)) {
    ui.allocate_ui(egui::vec2(width, ui.spacing().interact_size.y), |ui| {
        let combo = egui::ComboBox::from_id_salt(name)
            .selected_text(selected)
            .width(width)
            .height(420.0)
            .truncate();
        named(combo.show_ui(ui, items).response, name).on_hover_text(name);
    });
}

/// A menu that stays open while its controls are used.
pub fn form_menu(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) -> Response {
    let config = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    let (button, _) = MenuButton::new(title).config(config).ui(ui, contents);
    button
}

/// A line of text that gives its new value only once the user is done typing.
pub fn form_field(ui: &mut Ui, name: &str, value: &str, hint_text: &str) -> Option<String> {
    let id = ui.scope_id().with(name);
    let being_typed = ui.data(|data| data.get_temp::<String>(id));
    let mut text = being_typed.unwrap_or_else(|| value.into());
    let field = TextEdit::singleline(&mut text)
        .id(id)
        .hint_text(hint(ui, hint_text))
        .desired_width(f32::INFINITY);
    let response = named(ui.add(field), name);
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    } else {
        ui.data_mut(|data| data.remove::<String>(id));
    }
    let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
    (response.lost_focus() && text != value && !is_cancelled).then_some(text)
}

/// Makes a [`form_field`] give its text in this frame. Other fields keep the focus.
pub fn finish_typing(ctx: &egui::Context) {
    let Some(focused) = ctx.memory(|memory| memory.focused()) else {
        return;
    };
    if ctx.data(|data| data.get_temp::<String>(focused)).is_some() {
        ctx.memory_mut(|memory| memory.surrender_focus(focused));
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
            ui.end_row();
            for row in &table.rows {
                for cell in row {
                    ui.label(cell.as_str());
                }
                ui.end_row();
            }
        });
}

/// Why a report counts as failed, and what a reader must know to judge it.
pub fn remarks(ui: &mut Ui, report: &dyn Report) {
    if let Some(failure) = report.failure() {
        ui.colored_label(palette(ui).error, failure.with_help());
    }
    for note in report.notes() {
        ui.colored_label(palette(ui).warning, note);
    }
}

pub fn banner(ui: &mut Ui, text: &str, buttons: impl FnOnce(&mut Ui)) {
    let colour = palette(ui).warning;
    let frame = egui::Frame::new()
        .fill(colour.gamma_multiply(0.14))
        .inner_margin(6)
        .corner_radius(4);
    frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_wrapped(|ui| {
            ui.colored_label(colour, text);
            buttons(ui);
        });
    });
}
