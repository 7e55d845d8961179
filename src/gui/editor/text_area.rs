//! The scrolled text: its focus, the mouse, and the lines in view.

use super::line::{Annotations, ScreenRow, TextMetrics, is_on_line};
use super::tab::Tab;
use super::{completion, highlight, keys, signature};
use crate::gui::command::Command;
use crate::gui::menu::MenuItem;
use crate::gui::theme::palette;
use crate::gui::widgets::is_under_dialog;
use eframe::egui::{
    self, Button, FontId, Id, Pos2, Response, RichText, Sense, Ui, ViewportCommand, vec2,
};

/// Between the text and the right edge.
const RIGHT_MARGIN: f32 = 14.0;
const LEAST_COLUMNS: usize = 16;

#[derive(Clone, Copy)]
pub struct TextStyle {
    pub font_size: f32,
    pub wraps: bool,
}

pub fn show(
    ui: &mut Ui,
    tab: &mut Tab,
    annotations: &Annotations<'_>,
    style: TextStyle,
    commands: &mut Vec<Command>,
) {
    let mut metrics = measure(ui, tab, annotations, style.font_size);
    let row_height = metrics.row_height;
    fit_rows(tab, &metrics, style.wraps.then_some(ui.available_width()));
    let id = ui.scope_id().with("text");
    take_keys(
        ui,
        tab,
        id,
        (ui.available_height() / row_height) as isize - 1,
    );

    let size = vec2(
        metrics.gutter_width + tab.widest_line + RIGHT_MARGIN,
        row_height * (tab.rows.count() + 2) as f32,
    );
    let area = egui::ScrollArea::both().auto_shrink(false).animated(false);
    area.show_viewport(ui, |ui, viewport| {
        let (_, rect) = ui.allocate_space(size.max(viewport.size()));
        let response = ui
            .interact(rect, id, Sense::click_and_drag())
            .on_hover_cursor(egui::CursorIcon::Text);
        metrics.origin = rect.min + vec2(metrics.gutter_width, 0.0);
        take_mouse(ui, tab, &metrics, &response, commands);
        tab.has_focus = response.has_focus();
        tab.hovered_line = response
            .hover_pos()
            .map(|pointer| line_at(tab, &metrics, pointer) + 1);

        let first = (viewport.top() / row_height) as usize;
        let last = (viewport.bottom() / row_height) as usize;
        let brackets = highlight::bracket_pair(tab).filter(|_| tab.has_focus);
        for row in first..tab.rows.count().min(last + 1) {
            let width = ScreenRow::lay_out(ui, tab, &metrics, row).paint(ui, brackets, annotations);
            tab.widest_line = tab.widest_line.max(width);
        }
        show_cursor(ui, tab, &metrics, annotations);
        describe_for_screen_readers(ui, tab, id);
        response.context_menu(|ui| show_context_menu(ui, tab, id, commands));
        explain_hovered(ui, tab, &metrics, response, annotations);
    });
}

/// The origin is known only inside the scroll area.
fn measure(ui: &Ui, tab: &Tab, annotations: &Annotations<'_>, font_size: f32) -> TextMetrics {
    let font = FontId::monospace(font_size.clamp(8.0, 32.0));
    let (row_height, column_width) = ui
        .ctx()
        .fonts_mut(|fonts| (fonts.row_height(&font), fonts.glyph_width(&font, '0')));
    let heat_texts = annotations.speed.heat.values().map(|heat| heat.text.len());
    let heat_width = heat_texts
        .max()
        .map_or(0.0, |longest| 0.85 * column_width * longest as f32 + 14.0);
    let digits = tab.document.line_count().ilog10().max(1) + 1;
    TextMetrics {
        origin: Pos2::ZERO,
        row_height: (1.2 * row_height).round(),
        column_width,
        gutter_width: column_width * digits as f32 + 26.0 + heat_width,
        heat_width,
        font,
    }
}

/// With no width, lines are not wrapped.
fn fit_rows(tab: &mut Tab, metrics: &TextMetrics, width: Option<f32>) {
    let columns = width.map(|width| {
        let room = width - metrics.gutter_width - RIGHT_MARGIN - 1.0;
        LEAST_COLUMNS.max((room / metrics.column_width) as usize)
    });
    if tab.rows.set_columns(columns, &tab.document) {
        tab.widest_line = 0.0;
    }
}

/// From 0. Below the text, it is one past the last line.
fn line_at(tab: &Tab, metrics: &TextMetrics, point: Pos2) -> usize {
    match metrics.row_at(point) {
        row if row < tab.rows.count() => tab.row(row).line,
        _ => tab.document.line_count(),
    }
}

fn show_clipboard_items(ui: &mut Ui, tab: &mut Tab, editor: Id) {
    let has_selection = !tab.selection().is_empty();
    let cut = ui.add_enabled(has_selection, Button::new("Cut")).clicked();
    let copy = ui.add_enabled(has_selection, Button::new("Copy")).clicked();
    if cut || copy {
        ui.ctx().copy_text(tab.selected_text().into());
    }
    if cut {
        tab.replace(tab.selection(), "");
    }
    if ui.button("Paste").clicked() {
        // The text arrives as an event, which goes to whatever has the focus.
        ui.memory_mut(|memory| memory.request_focus(editor));
        ui.ctx().send_viewport_cmd(ViewportCommand::RequestPaste);
    }
}

fn show_context_menu(ui: &mut Ui, tab: &mut Tab, editor: Id, commands: &mut Vec<Command>) {
    show_clipboard_items(ui, tab, editor);
    ui.separator();
    for item in [
        MenuItem::Find,
        MenuItem::ToggleComment,
        MenuItem::DuplicateLines,
    ] {
        item.button(ui, item.text(), commands);
    }
    if tab.is_toml() {
        return;
    }
    ui.separator();
    for item in [
        MenuItem::GoToDefinition,
        MenuItem::FindReferences,
        MenuItem::Rename,
    ] {
        item.button(ui, item.text(), commands);
    }
    ui.separator();
    ui.add_enabled_ui(tab.expression_at_cursor().is_some(), |ui| {
        MenuItem::Probe.button(ui, MenuItem::Probe.text(), commands)
    });
    MenuItem::Breakpoint.button(ui, MenuItem::Breakpoint.text(), commands);
}

fn take_keys(ui: &Ui, tab: &mut Tab, id: Id, rows_in_view: isize) {
    if is_under_dialog(ui) {
        // The focus comes back when the dialog closes.
        tab.must_focus |= tab.has_focus;
    } else if std::mem::take(&mut tab.must_focus) {
        ui.memory_mut(|memory| memory.request_focus(id));
    } else if ui.memory(|memory| memory.has_focus(id)) && keys::take_input(ui, tab, rows_in_view) {
        ui.memory_mut(|memory| memory.surrender_focus(id));
    }
    let kept_keys = egui::EventFilter {
        tab: true,
        horizontal_arrows: true,
        vertical_arrows: true,
        escape: true,
    };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(id, kept_keys));
}

fn offset_at(ui: &Ui, tab: &mut Tab, metrics: &TextMetrics, point: Pos2) -> usize {
    ScreenRow::lay_out(ui, tab, metrics, metrics.row_at(point)).offset_at(point.x)
}

fn take_mouse(
    ui: &Ui,
    tab: &mut Tab,
    metrics: &TextMetrics,
    response: &Response,
    commands: &mut Vec<Command>,
) {
    let Some(pointer) = response.interact_pointer_pos() else {
        return;
    };
    let at = offset_at(ui, tab, metrics, pointer);
    let is_pressed = ui.input(|input| input.pointer.primary_pressed());
    let pressed_at = ui
        .input(|input| input.pointer.press_origin())
        .unwrap_or(pointer);
    if pressed_at.x < ui.clip_rect().left() + metrics.gutter_width {
        if response.clicked() {
            tab.toggle_breakpoint(line_at(tab, metrics, pointer) + 1);
        }
        return;
    }
    if response.secondary_clicked() {
        if !tab.selection().contains(&at) {
            tab.select(tab.word_at(at));
        }
    } else if response.triple_clicked() {
        tab.select(tab.document.line_around(at));
    } else if response.double_clicked() {
        tab.select(tab.word_at(at));
    } else if is_pressed || response.dragged_by(egui::PointerButton::Primary) {
        if is_pressed && !ui.input(|input| input.modifiers.shift) {
            tab.move_to(at);
        } else {
            tab.extend_to(at);
        }
        tab.must_scroll_to_cursor = !ui.clip_rect().contains(pointer);
        tab.completion = None;
        tab.shows_signature = false;
    }
    if response.clicked() && ui.input(|input| input.modifiers.command) && !tab.is_toml() {
        commands.push(MenuItem::GoToDefinition.command());
    }
    response.request_focus();
}

fn show_cursor(ui: &mut Ui, tab: &mut Tab, metrics: &TextMetrics, annotations: &Annotations<'_>) {
    let cursor = tab.cursor;
    let row = tab.cursor_row();
    let caret = ScreenRow::lay_out(ui, tab, metrics, row).rect_of(cursor..cursor);
    if std::mem::take(&mut tab.must_scroll_to_cursor) {
        let with_margin = caret.expand2(vec2(metrics.gutter_width + 8.0, 2.0 * metrics.row_height));
        ui.scroll_to_rect_animation(with_margin, None, egui::style::ScrollAnimation::none());
    }
    if !tab.has_focus {
        return;
    }
    ui.painter()
        .vline(caret.left(), caret.y_range(), (1.5, palette(ui).accent));
    let ime = egui::output::IMEOutput {
        purpose: Default::default(),
        rect: ui.clip_rect(),
        cursor_rect: caret,
        should_interrupt_composition: false,
    };
    ui.ctx().output_mut(|output| output.ime = Some(ime));
    if let Some(signature) = &annotations.signature {
        signature.show(ui, caret.left_top());
    }
    if let Some(completion) = &tab.completion {
        completion::show(ui, completion, caret.left_bottom());
    }
}

fn describe_for_screen_readers(ui: &Ui, tab: &Tab, id: Id) {
    ui.ctx().accesskit_node_builder(id, |node| {
        node.set_role(egui::accesskit::Role::MultilineTextInput);
        node.set_label("Editor");
        node.set_value(&tab.text()[tab.document.line_around(tab.cursor)]);
    });
}

/// Shows the line's problems, and the value and the declaration of the name under the pointer.
fn explain_hovered(
    ui: &Ui,
    tab: &mut Tab,
    metrics: &TextMetrics,
    response: Response,
    Annotations {
        problems,
        marks,
        speed,
        ..
    }: &Annotations<'_>,
) {
    let is_typing = tab.completion.is_some() || ui.input(|input| !input.keys_down.is_empty());
    let Some(pointer) = response.hover_pos().filter(|_| !is_typing) else {
        return;
    };
    let line = line_at(tab, metrics, pointer);
    let on_line = problems.iter().filter(|problem| is_on_line(problem, line));
    let mut texts: Vec<String> = on_line.map(|problem| problem.message.clone()).collect();
    let at = offset_at(ui, tab, metrics, pointer);
    if pointer.x < ui.clip_rect().left() + metrics.gutter_width {
        texts.extend(speed.heat.get(&(line + 1)).map(|heat| heat.details.clone()));
    } else if line < tab.document.line_count() && at < tab.document.line(line).end {
        let word = tab.word_at(at);
        let is_member =
            tab.text()[..word.start].ends_with('.') || tab.text()[..word.start].ends_with("->");
        let name = &tab.text()[word];
        texts.extend(marks.describe(name, line + 1).filter(|_| !is_member));
        texts.extend(signature::describe(tab, name));
    } else {
        texts.extend(marks.note(line + 1).map(|note| note.text.clone()));
    }
    if !texts.is_empty() {
        response.on_hover_text_at_pointer(RichText::new(texts.join("\n")).monospace());
    }
}
