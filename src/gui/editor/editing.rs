//! Edits that know of indentation and comments.

use super::tab::Tab;
use std::ops::Range;

const INDENT: &str = "    ";
const BLANKS: [char; 2] = [' ', '\t'];
const OPENERS: [char; 3] = ['{', '(', '['];

fn closer_of(typed: &str) -> Option<char> {
    match typed {
        "(" => Some(')'),
        "[" => Some(']'),
        "{" => Some('}'),
        _ => None,
    }
}

pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

fn outdented(line: &str) -> &str {
    let spaces = line
        .bytes()
        .take(INDENT.len())
        .take_while(|&byte| byte == b' ');
    line.strip_prefix('\t').unwrap_or(&line[spaces.count()..])
}

fn with_comments_toggled(lines: &[&str], mark: &str) -> Vec<String> {
    let filled = || lines.iter().filter(|line| !line.trim().is_empty());
    let is_commented = filled().all(|line| line.trim_start().starts_with(mark));
    let indent = filled()
        .map(|line| indentation(line).len())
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
}

impl Tab {
    pub fn toggle_comment(&mut self) {
        let mark = if self.is_toml() { "#" } else { "//" };
        self.rewrite_lines(|lines| with_comments_toggled(lines, mark));
    }

    /// An opening bracket brings its partner, which is typed over later.
    pub(super) fn type_text(&mut self, text: &str) {
        if let Some(closer) = self.own_closer_ahead(text) {
            self.own_closers.pop();
            self.pass_closer(closer);
        } else if let Some(closer) = closer_of(text).filter(|_| self.has_room_for_closer()) {
            self.replace(self.selection(), &format!("{text}{closer}"));
            self.move_to(self.cursor - 1);
            self.own_closers.push(self.cursor);
        } else {
            self.type_plainly(text);
        }
    }

    /// A closing brace at the start of a line takes one level of indentation away.
    fn type_plainly(&mut self, text: &str) {
        let mut range = self.selection();
        let before = self.line_before(range.start);
        if text == "}" && indentation(before) == before {
            range.start -= before.len() - outdented(before).len();
        }
        self.replace(range, text);
    }

    fn has_room_for_closer(&self) -> bool {
        let next = self.text()[self.selection().end..].chars().next();
        next.is_none_or(|next| next.is_whitespace() || ")]};,".contains(next))
    }

    /// Where the editor has put this bracket, with only white space between it and the cursor.
    fn own_closer_ahead(&self, typed: &str) -> Option<usize> {
        let at = *self.own_closers.last()?;
        let between = self.text().get(self.cursor..at)?;
        let is_next = between.trim().is_empty() && self.text().get(at..at + 1) == Some(typed);
        (is_next && self.selection().is_empty()).then_some(at)
    }

    /// A line that was begun only for this bracket goes away.
    fn pass_closer(&mut self, at: usize) {
        let cursor = self.cursor;
        let line = self.document.line_around(cursor);
        let is_needless =
            at > line.end && line.start > 0 && self.text()[line.clone()].trim().is_empty();
        self.move_to(at + 1);
        if is_needless {
            self.document.replace(line.start - 1..line.end, "");
            self.follow_changes();
        }
    }

    pub(super) fn is_in_empty_pair(&self) -> bool {
        let is_before_own = self.own_closers.last() == Some(&self.cursor);
        is_before_own && self.text()[..self.cursor].ends_with(OPENERS)
    }

    /// The new line is indented as this one is, and further after an opening bracket.
    pub(super) fn break_line(&mut self) {
        let selection = self.selection();
        let before = self.line_before(selection.start);
        let opens_block = before.trim_end_matches(' ').ends_with(OPENERS);
        let is_between_braces = opens_block && self.text()[selection.end..].starts_with('}');
        let new_line = format!("\n{}", indentation(before));
        let extra = if opens_block { INDENT } else { "" };
        let line_for_brace = if is_between_braces { &new_line } else { "" };
        self.replace(selection, &format!("{new_line}{extra}{line_for_brace}"));
        self.move_to(self.cursor - line_for_brace.len());
    }

    /// Indents the selected lines, or else moves to the next tab stop.
    pub(super) fn indent(&mut self) {
        if self.selected_text().contains('\n') {
            self.rewrite_lines(|lines| {
                lines.iter().map(|line| format!("{INDENT}{line}")).collect()
            });
        } else {
            let column = self.line_before(self.selection().start).chars().count();
            self.replace(self.selection(), &INDENT[column % INDENT.len()..]);
        }
    }

    pub(super) fn outdent(&mut self) {
        self.rewrite_lines(|lines| lines.iter().map(|line| outdented(line).into()).collect());
    }

    pub fn move_lines_up(&mut self) {
        self.follow_changes();
        let lines = self.selected_lines();
        let Some(end_above) = lines.start.checked_sub(1) else {
            return;
        };
        let above = self.document.line_around(end_above);
        let distance = above.len() as isize + 1;
        self.swap_lines(above, lines, -distance);
    }

    pub fn move_lines_down(&mut self) {
        self.follow_changes();
        let lines = self.selected_lines();
        if lines.end == self.text().len() {
            return;
        }
        let below = self.document.line_around(lines.end + 1);
        let distance = below.len() as isize + 1;
        self.swap_lines(lines, below, distance);
    }

    pub fn duplicate_lines(&mut self) {
        self.follow_changes();
        let lines = self.selected_lines();
        let copy = format!("\n{}", &self.text()[lines.clone()]);
        self.replace_and_shift(lines.end..lines.end, &copy, copy.len() as isize);
    }

    fn swap_lines(&mut self, upper: Range<usize>, lower: Range<usize>, distance: isize) {
        let both = upper.start..lower.end;
        let swapped = format!("{}\n{}", &self.text()[lower], &self.text()[upper]);
        self.replace_and_shift(both, &swapped, distance);
    }

    /// The selection ends up `distance` bytes from where it was.
    fn replace_and_shift(&mut self, range: Range<usize>, text: &str, distance: isize) {
        let ends = [self.anchor, self.cursor];
        self.replace(range, text);
        let [anchor, cursor] = ends.map(|at| {
            self.text()
                .floor_char_boundary(at.saturating_add_signed(distance))
        });
        self.move_to(anchor);
        self.extend_to(cursor);
    }

    /// Without the last line's break. A selection that ends at the start of a line leaves that line out.
    fn selected_lines(&self) -> Range<usize> {
        let selection = self.selection();
        let last = selection.end - usize::from(!selection.is_empty());
        self.document.line_around(selection.start).start..self.document.line_around(last).end
    }

    /// Rewrites the lines that the selection touches, as one step of undo.
    fn rewrite_lines(&mut self, change: impl FnOnce(&[&str]) -> Vec<String>) {
        self.follow_changes();
        let selection = self.selection();
        let range = self.selected_lines();

        let lines: Vec<&str> = self.text()[range.clone()].split('\n').collect();
        let text = change(&lines).join("\n");
        self.replace(range.clone(), &text);
        if !selection.is_empty() {
            self.select(range.start..range.start + text.len());
        }
    }
}
