//! Telling from a table's cells whether points or commas mark its decimals.

use super::cell::{DecimalMark, is_grouped, parse_cell};
use crate::model::{Error, Result};

/// What the cells show of the decimal mark. Each example is the first of its kind, described with its place.
#[derive(Default)]
pub struct DecimalClues {
    /// A cell that is a number only with a decimal point.
    needs_point: Option<String>,
    /// A cell that is a number only with a decimal comma.
    needs_comma: Option<String>,
    /// A cell such as `1,234`, which is a number either way.
    ambiguous_comma: Option<String>,
    columns: Vec<ThousandsClues>,
}

/// No number format with a decimal point puts both `987` and `2.500` in one column.
#[derive(Clone, Default)]
struct ThousandsClues {
    has_small_integer: bool,
    has_zero_padded_group: bool,
}

impl DecimalClues {
    pub fn add(&mut self, line: usize, column: usize, cell: &str) {
        if self.columns.len() <= column {
            self.columns.resize(column + 1, ThousandsClues::default());
        }
        let thousands = &mut self.columns[column];
        if !cell.contains(['.', ',']) {
            thousands.has_small_integer |= is_grouped(cell, |_| false);
            return;
        }
        thousands.has_zero_padded_group |= cell.ends_with('0') && is_grouped(cell, |c| c == '.');
        let reads_with = |mark| parse_cell(cell, mark).is_some();
        let example = match (
            reads_with(DecimalMark::Point),
            reads_with(DecimalMark::Comma),
        ) {
            (true, false) => &mut self.needs_point,
            (false, true) => &mut self.needs_comma,
            (true, true) if cell.contains(',') => &mut self.ambiguous_comma,
            _ => return,
        };
        example.get_or_insert_with(|| format!("`{cell}` in row {line}, column {}", column + 1));
    }

    pub fn decide(&self, separator: Option<char>) -> Result<DecimalMark> {
        let doubt = match (&self.needs_point, &self.needs_comma, &self.ambiguous_comma) {
            (Some(point), Some(comma), _) => {
                format!("{point} has a decimal point, but {comma} has a decimal comma")
            }
            (Some(_), None, _) => return Ok(DecimalMark::Point),
            (None, Some(_), _) => return Ok(DecimalMark::Comma),
            // Spreadsheets separate with semicolons where the comma marks decimals.
            (None, None, Some(_)) if separator == Some(';') => return Ok(DecimalMark::Comma),
            (None, None, Some(cell)) => {
                format!("the comma of {cell} could mark decimals or thousands")
            }
            (None, None, None) if separator != Some(',') && self.points_could_mark_thousands() => {
                "its points could mark decimals or thousands".into()
            }
            (None, None, None) => return Ok(DecimalMark::Point),
        };
        Err(ask_for_decimal_mark(doubt))
    }

    fn points_could_mark_thousands(&self) -> bool {
        let mut columns = self.columns.iter();
        columns.any(|column| column.has_small_integer && column.has_zero_padded_group)
    }
}

pub fn ask_for_decimal_mark(doubt: impl Into<String>) -> Error {
    Error::input(doubt).help(
        "say which with decimal = \",\" or decimal = \".\" in the project, or FILE:, or FILE:. after --arg",
    )
}
