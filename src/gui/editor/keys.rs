//! What keys do to the text and the cursor.

use super::Tab;
use crate::source::lex::is_word_char;
use eframe::egui::{Event, ImeEvent, Key, Modifiers, Ui};
use std::ops::Range;

const INDENT: &str = "    ";

impl Tab {
    /// The next stop to the left or right: a character, or a word.
    fn neighbour(&self, is_forward: bool, by_word: bool) -> usize {
        let (before, after) = self.document.text().split_at(self.cursor);
        let span = |chars: &mut dyn Iterator<Item = char>| {
            let (mut len, mut kind) = (0, None);
            for c in chars {
                let own = (c != ' ').then(|| is_word_char(c));
                if len > 0 && (!by_word || c == '\n' || kind.is_some() && own != kind) {
                    break;
                }
                (len, kind) = (len + c.len_utf8(), own.or(kind));
            }
            len
        };
        if is_forward {
            self.cursor + span(&mut after.chars())
        } else {
            self.cursor - span(&mut before.chars().rev())
        }
    }

    pub(super) fn word_at(&self, at: usize) -> Range<usize> {
        let (before, after) = self.document.text().split_at(at);
        before.trim_end_matches(is_word_char).len()
            ..at + after.len() - after.trim_start_matches(is_word_char).len()
    }

    fn line_start(&self) -> usize {
        self.document.line(self.document.line_at(self.cursor)).start
    }

    fn move_lines(&mut self, by: isize, extend: bool) {
        let goal = self.goal.unwrap_or_else(|| {
            self.document.text()[self.line_start()..self.cursor]
                .chars()
                .count()
        });
        self.move_to(
            self.offset(
                self.document.line_at(self.cursor).saturating_add_signed(by),
                goal,
            ),
            extend,
        );
        self.goal = Some(goal);
    }

    /// Rewrites the lines that the selection touches, as one step.
    fn map_lines(&mut self, change: impl FnOnce(Vec<&str>) -> Vec<String>) {
        self.follow_changes();
        let (selection, document) = (self.selection(), &self.document);
        let range = document.line(document.line_at(selection.start)).start
            ..document
                .line(document.line_at(selection.end - usize::from(!selection.is_empty())))
                .end;
        let text = change(document.text()[range.clone()].split('\n').collect()).join("\n");
        self.replace(range.clone(), &text);
        if !selection.is_empty() {
            self.select(range.start..range.start + text.len());
        }
    }

    pub fn toggle_comment(&mut self) {
        let mark = if self.is_toml() { "#" } else { "//" };
        self.map_lines(|lines| {
            let filled = || lines.iter().filter(|line| !line.trim().is_empty());
            let is_commented = filled().all(|line| line.trim_start().starts_with(mark));
            let indent = filled()
                .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len())
                .min()
                .unwrap_or(0);
            let toggle = |line: &&str| match line.split_once(mark) {
                _ if line.trim().is_empty() => (*line).into(),
                Some((before, after)) if is_commented => {
                    format!("{before}{}", after.strip_prefix(' ').unwrap_or(after))
                }
                _ => format!("{}{mark} {}", &line[..indent], &line[indent..]),
            };
            lines.iter().map(toggle).collect()
        });
    }

    fn type_text(&mut self, text: &str) {
        let mut range = self.selection();
        let lead = &self.document.text()[self.line_start().min(range.start)..range.start];
        if text == "}" && lead.trim_matches([' ', '\t']).is_empty() {
            range.start -= lead.len() - outdent(lead).len();
        }
        self.replace(range, text);
    }

    fn press(&mut self, key: Key, modifiers: Modifiers, page: isize) {
        let (extend, by_word, selection) = (
            modifiers.shift,
            modifiers.command || modifiers.alt,
            self.selection(),
        );
        let (line, len) = (
            self.document.line(self.document.line_at(self.cursor)),
            self.document.text().len(),
        );
        let text = &self.document.text()[line.clone()];
        let indent = &text[..text.len() - text.trim_start_matches([' ', '\t']).len()];
        match key {
            Key::ArrowLeft if !selection.is_empty() && !extend => {
                self.move_to(selection.start, false)
            }
            Key::ArrowRight if !selection.is_empty() && !extend => {
                self.move_to(selection.end, false)
            }
            Key::ArrowLeft | Key::ArrowRight => {
                self.move_to(self.neighbour(key == Key::ArrowRight, by_word), extend)
            }
            Key::ArrowUp => self.move_lines(-1, extend),
            Key::ArrowDown => self.move_lines(1, extend),
            Key::PageUp => self.move_lines(-page, extend),
            Key::PageDown => self.move_lines(page, extend),
            Key::Home if modifiers.command => self.move_to(0, extend),
            Key::End if modifiers.command => self.move_to(len, extend),
            Key::Home => self.move_to(
                line.start
                    + if self.cursor == line.start + indent.len() {
                        0
                    } else {
                        indent.len()
                    },
                extend,
            ),
            Key::End => self.move_to(line.end, extend),
            Key::A if modifiers.command => (self.anchor, self.cursor) = (0, len),
            Key::Y if modifiers.command => self.undo(true),
            Key::Backspace | Key::Delete if !selection.is_empty() => self.replace(selection, ""),
            Key::Backspace => self.replace(self.neighbour(false, by_word)..self.cursor, ""),
            Key::Delete => self.replace(self.cursor..self.neighbour(true, by_word), ""),
            Key::Enter => {
                let opens = self.document.text()[..selection.start]
                    .trim_end_matches(' ')
                    .ends_with(['{', '(', '[']);
                let kept = &indent[..indent.len().min(self.cursor - line.start)];
                self.replace(
                    selection,
                    &format!("\n{kept}{}", if opens { INDENT } else { "" }),
                );
            }
            Key::Tab if extend => {
                self.map_lines(|lines| lines.into_iter().map(|line| outdent(line).into()).collect())
            }
            Key::Tab if self.document.text()[selection.clone()].contains('\n') => {
                self.map_lines(|lines| lines.iter().map(|line| format!("{INDENT}{line}")).collect())
            }
            Key::Tab => self.replace(
                selection.clone(),
                &INDENT[self.document.text()[line.start..selection.start]
                    .chars()
                    .count()
                    % INDENT.len()..],
            ),
            _ => {}
        }
    }

    /// `page` is how many lines are in view. Says whether the user asked to leave the editor.
    pub(super) fn take_input(&mut self, ui: &Ui, page: isize) -> bool {
        let mut leaves = false;
        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::Text(text) | Event::Ime(ImeEvent::Commit(text)) if !text.is_empty() => {
                    self.type_text(&text);
                    self.complete(2);
                }
                Event::Paste(text) => {
                    self.replace(self.selection(), &crate::source::decode(text.as_bytes()))
                }
                Event::Copy | Event::Cut if self.cursor != self.anchor => {
                    ui.ctx()
                        .copy_text(self.document.text()[self.selection()].into());
                    if event == Event::Cut {
                        self.replace(self.selection(), "");
                    }
                }
                Event::Key {
                    key: Key::Space,
                    pressed: true,
                    modifiers,
                    ..
                } if modifiers.ctrl => self.complete(0),
                Event::Key {
                    key,
                    pressed: true,
                    modifiers,
                    ..
                } if !self.steer_completion(key) => {
                    leaves |= key == Key::Escape && self.find.take().is_none();
                    self.press(key, modifiers, page);
                }
                _ => {}
            }
        }
        leaves
    }
}

fn outdent(line: &str) -> &str {
    line.strip_prefix('\t').unwrap_or(
        &line[line
            .bytes()
            .take(INDENT.len())
            .take_while(|&byte| byte == b' ')
            .count()..],
    )
}
