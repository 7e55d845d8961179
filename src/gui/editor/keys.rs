//! What keys do to the text and the cursor.

use super::completion;
use super::editing::indentation;
use super::tab::Tab;
use crate::syntax::lex::is_word_char;
use eframe::egui::{Event, ImeEvent, Key, Modifiers, Ui};

/// Gives whether the user asked to leave the editor.
pub fn take_input(ui: &Ui, tab: &mut Tab, rows_in_view: isize) -> bool {
    let mut leaves = false;
    for event in ui.input(|input| input.events.clone()) {
        match event {
            Event::Text(text) | Event::Ime(ImeEvent::Commit(text)) if !text.is_empty() => {
                tab.type_text(&text);
                tab.shows_signature |= text.ends_with(['(', ',']);
                completion::offer_while_typing(tab);
            }
            Event::Paste(text) => {
                tab.replace(tab.selection(), &crate::source::decode(text.as_bytes()))
            }
            Event::Copy | Event::Cut if !tab.selection().is_empty() => {
                ui.ctx().copy_text(tab.selected_text().into());
                if event == Event::Cut {
                    tab.replace(tab.selection(), "");
                }
            }
            Event::Key {
                key,
                pressed: true,
                modifiers,
                ..
            } => {
                if key == Key::Space && modifiers.ctrl {
                    completion::offer_on_request(tab);
                } else if !completion::take_key(tab, key) {
                    leaves |= key == Key::Escape && !close_helper(tab);
                    move_cursor(tab, key, modifiers, rows_in_view);
                    edit(tab, key, modifiers);
                }
            }
            _ => {}
        }
    }
    leaves
}

/// Says whether there was a signature or a find bar to close.
fn close_helper(tab: &mut Tab) -> bool {
    std::mem::take(&mut tab.shows_signature) || tab.find.take().is_some()
}

fn move_cursor(tab: &mut Tab, key: Key, modifiers: Modifiers, rows_in_view: isize) {
    let selection = tab.selection();
    let collapses = !selection.is_empty() && !modifiers.shift;
    let row = tab.cursor_row();
    let column = tab.goal_column.unwrap_or_else(|| {
        let row = tab.row(row);
        row.indent + tab.text()[row.bytes.start..tab.cursor].chars().count()
    });
    let line = tab.document.line_at(tab.cursor);
    let rows_away = |count: isize| {
        let row = tab.row(row.saturating_add_signed(count));
        row.offset(column.saturating_sub(row.indent), tab.text())
    };
    let target = match key {
        Key::ArrowLeft if collapses => selection.start,
        Key::ArrowRight if collapses => selection.end,
        Key::ArrowLeft => previous_stop(tab, modifiers),
        Key::ArrowRight => next_stop(tab, modifiers),
        Key::ArrowUp => rows_away(-1),
        Key::ArrowDown => rows_away(1),
        Key::PageUp => rows_away(-rows_in_view),
        Key::PageDown => rows_away(rows_in_view),
        Key::Home if modifiers.command => 0,
        Key::End if modifiers.command => tab.text().len(),
        Key::Home => home(tab),
        Key::End => tab.document.line(line).end,
        _ => return,
    };
    if modifiers.shift {
        tab.extend_to(target);
    } else {
        tab.move_to(target);
    }
    if matches!(
        key,
        Key::ArrowUp | Key::ArrowDown | Key::PageUp | Key::PageDown
    ) {
        tab.goal_column = Some(column);
    }
}

fn edit(tab: &mut Tab, key: Key, modifiers: Modifiers) {
    let selection = tab.selection();
    match key {
        Key::A if modifiers.command => {
            tab.anchor = 0;
            tab.cursor = tab.text().len();
        }
        Key::Y if modifiers.command => tab.redo(),
        Key::Backspace | Key::Delete if !selection.is_empty() => tab.replace(selection, ""),
        Key::Backspace if tab.is_in_empty_pair() => tab.replace(tab.cursor - 1..tab.cursor + 1, ""),
        Key::Backspace => tab.replace(previous_stop(tab, modifiers)..tab.cursor, ""),
        Key::Delete => tab.replace(tab.cursor..next_stop(tab, modifiers), ""),
        Key::Enter => tab.break_line(),
        Key::Tab if modifiers.shift => tab.outdent(),
        Key::Tab => tab.indent(),
        _ => {}
    }
}

/// The end of the line's indentation, or from there the start of the line.
fn home(tab: &Tab) -> usize {
    let line = tab.document.line_around(tab.cursor);
    let code_start = line.start + indentation(&tab.text()[line.clone()]).len();
    if tab.cursor == code_start {
        line.start
    } else {
        code_start
    }
}

fn previous_stop(tab: &Tab, modifiers: Modifiers) -> usize {
    tab.cursor - distance_to_stop(tab.text()[..tab.cursor].chars().rev(), modifiers)
}

fn next_stop(tab: &Tab, modifiers: Modifiers) -> usize {
    tab.cursor + distance_to_stop(tab.text()[tab.cursor..].chars(), modifiers)
}

/// In bytes: one character, or with Ctrl or Alt any spaces and then a run of letters or of signs.
fn distance_to_stop(chars: impl Iterator<Item = char>, modifiers: Modifiers) -> usize {
    let by_word = modifiers.command || modifiers.alt;
    let mut distance = 0;
    let mut run_is_word = None;
    for c in chars {
        let is_word = (c != ' ').then(|| is_word_char(c));
        let ends_run = c == '\n' || run_is_word.is_some() && is_word != run_is_word;
        if distance > 0 && (!by_word || ends_run) {
            break;
        }
        distance += c.len_utf8();
        run_is_word = is_word.or(run_is_word);
    }
    distance
}
