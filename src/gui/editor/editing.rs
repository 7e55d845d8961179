//! Edits that know of indentation and comments.

use super::tab::Tab;

const INDENT: &str = "    ";
const BLANKS: [char; 2] = [' ', '\t'];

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

    /// A closing brace at the start of a line takes one level of indentation away.
    pub(super) fn type_text(&mut self, text: &str) {
        let mut range = self.selection();
        let before = self.line_before(range.start);
        if text == "}" && indentation(before) == before {
            range.start -= before.len() - outdented(before).len();
        }
        self.replace(range, text);
    }

    /// The new line is indented as this one is, and further after an opening bracket.
    pub(super) fn break_line(&mut self) {
        let selection = self.selection();
        let before = self.line_before(selection.start);
        let opens_block = before.trim_end_matches(' ').ends_with(['{', '(', '[']);
        let extra = if opens_block { INDENT } else { "" };
        let text = format!("\n{}{extra}", indentation(before));
        self.replace(selection, &text);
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

    /// Rewrites the lines that the selection touches, as one step of undo.
    fn rewrite_lines(&mut self, change: impl FnOnce(&[&str]) -> Vec<String>) {
        self.follow_changes();
        let selection = self.selection();
        // A selection that ends at the start of a line leaves that line alone.
        let last = selection.end - usize::from(!selection.is_empty());
        let range =
            self.document.line_around(selection.start).start..self.document.line_around(last).end;
        let lines: Vec<&str> = self.text()[range.clone()].split('\n').collect();
        let text = change(&lines).join("\n");
        self.replace(range.clone(), &text);
        if !selection.is_empty() {
            self.select(range.start..range.start + text.len());
        }
    }
}
