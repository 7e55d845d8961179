//! Tables for the terminal, the window and files. Users' text stays text in each form.

use crate::data::text_cell;
use crate::model::units;
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum TableCell {
    #[default]
    Empty,
    /// A name or a message.
    Text(String),
    /// A quantity, with or without a unit, or a truth value. clpad formatted it.
    Number(String),
}

impl TableCell {
    pub fn number(value: impl ToString) -> Self {
        Self::Number(value.to_string())
    }

    pub fn duration(ns: f64) -> Self {
        Self::Number(units::duration(ns))
    }

    pub fn interval(ns: [f64; 2]) -> Self {
        Self::Number(ns.map(units::duration).join(" – "))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Empty => "",
            Self::Text(text) | Self::Number(text) => text,
        }
    }

    fn csv_field(&self) -> String {
        match self {
            Self::Text(text) => csv_text(text),
            Self::Empty | Self::Number(_) => self.to_string(),
        }
    }
}

impl fmt::Display for TableCell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl From<String> for TableCell {
    fn from(text: String) -> Self {
        if text.is_empty() {
            Self::Empty
        } else {
            Self::Text(text)
        }
    }
}

impl From<&str> for TableCell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl<T: Into<TableCell>> From<Option<T>> for TableCell {
    fn from(cell: Option<T>) -> Self {
        cell.map_or(Self::Empty, Into::into)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub header: Vec<String>,
    /// Each is as long as the header.
    pub rows: Vec<Vec<TableCell>>,
}

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row. A short one is filled with empty cells.
    pub fn push(&mut self, cells: impl IntoIterator<Item = impl Into<TableCell>>) {
        let mut row: Vec<TableCell> = cells.into_iter().map(Into::into).collect();
        row.resize(self.header.len(), TableCell::Empty);
        self.rows.push(row);
    }

    fn column(&self, column: usize) -> impl Iterator<Item = &TableCell> {
        self.rows.iter().map(move |row| &row[column])
    }

    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.header.len()).rev() {
            if self.column(column).all(|cell| *cell == TableCell::Empty) {
                self.header.remove(column);
                for row in &mut self.rows {
                    row.remove(column);
                }
            }
        }
        self
    }

    /// Whether a column lines up on the right. The first never does, since it names the rows.
    pub fn is_numeric(&self, column: usize) -> bool {
        let is_text = |cell: &TableCell| matches!(cell, TableCell::Text(_));
        column > 0 && !self.column(column).any(is_text)
    }

    pub fn text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table
            .load_preset(comfy_table::presets::NOTHING)
            .set_header(&self.header)
            .add_rows(&self.rows);
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if self.is_numeric(index) {
                column.set_cell_alignment(comfy_table::CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }

    pub fn markdown(&self) -> String {
        let rule = |column| {
            if self.is_numeric(column) {
                "---:"
            } else {
                "---"
            }
        };
        let mut lines = vec![
            markdown_row(self.header.iter().map(String::as_str)),
            markdown_row((0..self.header.len()).map(rule)),
        ];
        for row in &self.rows {
            lines.push(markdown_row(row.iter().map(TableCell::as_str)));
        }
        lines.join("\n")
    }

    pub fn csv(&self) -> String {
        const IN_MEMORY: &str = "rows are equally long, and writing to memory cannot fail";
        let mut writer = csv::Writer::from_writer(Vec::new());
        let header = self.header.iter().map(|title| csv_text(title));
        writer.write_record(header).expect(IN_MEMORY);
        for row in &self.rows {
            let fields = row.iter().map(TableCell::csv_field);
            writer.write_record(fields).expect(IN_MEMORY);
        }
        let bytes = writer.into_inner().expect(IN_MEMORY);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// Puts an apostrophe before text that a spreadsheet would take for a formula or a number. One
/// that is set to another separator splits the cell there, so a formula after it gets one too.
fn csv_text(text: &str) -> String {
    let mut field = String::new();
    let mut starts_cell = false;
    for c in text_cell(text).chars() {
        if starts_cell && matches!(c, '=' | '+' | '-' | '@') {
            field.push('\'');
        }
        starts_cell = matches!(c, ';' | '|' | '\t' | '\r' | '\n');
        field.push(c);
    }
    field
}

fn markdown_row<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    format!("| {} |", units::join(cells.map(markdown_text), " | "))
}

/// Text as one line of Markdown that shows just that text.
pub fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\|`*_[]<>&".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let mut table = Table::new(["a", "b"]);
        table.push(["=1|<b>,\"".into(), TableCell::number(-2)]);
        assert_eq!(table.csv(), "a,b\n\"'=1|<b>,\"\"\",-2\n");
        assert!(table.markdown().ends_with("| =1\\|\\<b\\>,\" | -2 |"));
    }

    #[test]
    fn a_name_that_looks_like_a_number_stays_text_in_a_csv() {
        let mut table = Table::new(["@title"]);
        for name in ["-2", "007", "1e3", "3.10", " =1", "plain"] {
            table.push([name]);
        }
        let expected = "'@title\n'-2\n'007\n'1e3\n'3.10\n' =1\nplain\n";
        assert_eq!(table.csv(), expected);
    }

    #[test]
    fn a_formula_after_another_separator_stays_text_in_a_csv() {
        assert_eq!(csv_text("a;=1\t@b; c"), "a;'=1\t'@b; c");
    }

    #[test]
    fn only_columns_of_numbers_line_up_on_the_right() {
        let mut table = Table::new(["name", "label", "count", "unused"]);
        table.push(["a".into(), "3d".into(), TableCell::number(3)]);
        let expected = "name  label  count\na     3d         3";
        assert_eq!(table.without_empty_columns().text(), expected);
    }
}
