//! The scrolled text: its focus, the mouse, and the lines in view.

use super::line::{Annotations, ScreenLine, TextMetrics, is_on_line};
use super::tab::Tab;
use super::{completion, highlight, keys, signature};
use crate::gui::command::Command;
use crate::gui::menu::MenuItem;
use crate::gui::theme::palette;
use crate::gui::widgets::is_under_dialog;
use eframe::egui::{
    self, Button, FontId, Id, Pos2, Response, RichText, Sense, Ui, ViewportCommand, vec2,
};

pub fn show(
    ui: &mut Ui,
    tab: &mut Tab,
    annotations: &Annotations<'_>,
    font_size: f32,
    commands: &mut Vec<Command>,
) {
    let font = FontId::monospace(font_size.clamp(8.0, 32.0));
    let row_height = ui
        .ctx()
        .fonts_mut(|fonts| (1.2 * fonts.row_height(&font)).round());
    let digit_width = ui.ctx().fonts_mut(|fonts| fonts.glyph_width(&font, '0'));
    let id = ui.scope_id().with("text");
    take_keys(
        ui,
        tab,
        id,
        (ui.available_height() / row_height) as isize - 1,
    );

    let line_count = tab.document.line_count();
    let heat_texts = annotations.speed.heat.values().map(|heat| heat.text.len());
    let heat_width = heat_texts
        .max()
        .map_or(0.0, |longest| 0.85 * digit_width * longest as f32 + 14.0);
    let gutter_width = digit_width * (line_count.ilog10().max(1) + 1) as f32 + 26.0 + heat_width;
    let size = vec2(
        gutter_width + tab.widest_line + 30.0,
        row_height * (line_count + 2) as f32,
    );
    let area = egui::ScrollArea::both().auto_shrink(false).animated(false);
    area.show_viewport(ui, |ui, viewport| {
        let (_, rect) = ui.allocate_space(size.max(viewport.size()));
        let response = ui
            .interact(rect, id, Sense::click_and_drag())
            .on_hover_cursor(egui::CursorIcon::Text);
        let metrics = TextMetrics {
            origin: rect.min + vec2(gutter_width, 0.0),
            row_height,
            gutter_width,
            heat_width,
            font,
        };
        take_mouse(ui, tab, &metrics, &response);
        tab.has_focus = response.has_focus();
        tab.hovered_line = response
            .hover_pos()
            .map(|pointer| metrics.line_at(pointer) + 1);

        let first = (viewport.top() / row_height) as usize;
        let last = (viewport.bottom() / row_height) as usize;
        let brackets = highlight::bracket_pair(tab).filter(|_| tab.has_focus);
        for line in first..line_count.min(last + 1) {
            let width =
                ScreenLine::lay_out(ui, tab, &metrics, line).paint(ui, brackets, annotations);
            tab.widest_line = tab.widest_line.max(width);
        }
        show_cursor(ui, tab, &metrics);
        describe_for_screen_readers(ui, tab, id);
        response.context_menu(|ui| show_context_menu(ui, tab, id, commands));
        explain_hovered(ui, tab, &metrics, response, annotations);
    });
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

    ui.add_enabled_ui(tab.expression_at_cursor().is_some(), |ui| {
        MenuItem::Probe.button(ui, MenuItem::Probe.text(), commands)
    });
    MenuItem::Breakpoint.button(ui, MenuItem::Breakpoint.text(), commands);
}

fn take_keys(ui: &Ui, tab: &mut Tab, id: Id, lines_in_view: isize) {
    if is_under_dialog(ui) {
        // The focus comes back when the dialog closes.
        tab.must_focus |= tab.has_focus;
    } else if std::mem::take(&mut tab.must_focus) {
        ui.memory_mut(|memory| memory.request_focus(id));
    } else if ui.memory(|memory| memory.has_focus(id)) && keys::take_input(ui, tab, lines_in_view) {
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
    let line = metrics.line_at(point).min(tab.document.line_count() - 1);
    ScreenLine::lay_out(ui, tab, metrics, line).offset_at(point.x)
}

fn take_mouse(ui: &Ui, tab: &mut Tab, metrics: &TextMetrics, response: &Response) {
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
            tab.toggle_breakpoint(metrics.line_at(pointer) + 1);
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
    }
    response.request_focus();
}

fn show_cursor(ui: &mut Ui, tab: &mut Tab, metrics: &TextMetrics) {
    let cursor = tab.cursor;
    let line = tab.document.line_at(cursor);
    let caret = ScreenLine::lay_out(ui, tab, metrics, line).rect_of(cursor..cursor);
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
    }: &Annotations<'_>,
) {
    let is_typing = tab.completion.is_some() || ui.input(|input| !input.keys_down.is_empty());
    let Some(pointer) = response.hover_pos().filter(|_| !is_typing) else {
        return;
    };
    let line = metrics.line_at(pointer);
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
