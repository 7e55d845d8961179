//! Splitting a table's text into rows of cells. A separator of `None` stands for runs of spaces and tabs.

use super::cell::{DecimalMark, is_comment, is_hashes, is_missing, is_number};
use crate::model::{Error, Result};

/// In the order in which they are believed: a comma may also be part of a number.
pub const SEPARATORS: [char; 4] = [';', '\t', '|', ','];

/// How many lines the separator is judged by.
const SAMPLED_LINES: usize = 100;

/// How many rows may stand above the numbers and still be searched for a header.
pub const TITLE_ROWS: usize = 1000;

/// A row that is not blank.
pub struct TextRow<'a> {
    /// Counted from 1.
    pub line: usize,
    /// Trimmed, and without empty cells at the end. A row of just `""` has one empty cell.
    pub cells: &'a [&'a str],
    pub is_comment: bool,
    /// The whole line, where spaces separate its cells.
    pub spaced_text: Option<&'a str>,
}

/// The separator, judged by the lines that hold no words if there are any.
pub fn find_separator(text: &str, decimal: Option<DecimalMark>) -> Option<char> {
    let numeric_lines = text.lines().filter(|line| is_numeric_line(line));
    let numeric: Vec<&str> = numeric_lines.take(SAMPLED_LINES).collect();
    let sample = if numeric.is_empty() {
        let lines = text.lines().filter(|line| !is_comment(line));
        lines.take(SAMPLED_LINES).collect()
    } else {
        numeric.clone()
    };
    let occurs = |separator: &char| {
        sample
            .iter()
            .any(|line| line.trim_matches(' ').contains(*separator))
    };
    let found = SEPARATORS.into_iter().find(occurs)?;
    // In `1,5 2,5` the spaces separate, and in `1 2<tab>3` they do as much as the tab.
    let mut cells = numeric.iter().flat_map(|line| line.split(found));
    let cells_hold_spaces = cells.any(|cell| cell.trim().contains(' '));
    let has_quoted_cells = sample.iter().any(|line| line.contains("\","));
    match found {
        ',' if decimal == Some(DecimalMark::Comma) && !has_quoted_cells => None,
        ',' | '\t' if cells_hold_spaces => None,
        _ => Some(found),
    }
}

fn is_numeric_line(line: &str) -> bool {
    line.contains(|c: char| c.is_ascii_digit()) && words(line).all(is_number)
}

/// The parts of a line between separators of any kind.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| SEPARATORS.contains(&c) || c == '"' || c.is_whitespace())
        .filter(|word| !word.is_empty())
}

pub fn for_each_row(
    text: &str,
    separator: Option<char>,
    mut visit: impl FnMut(&TextRow<'_>) -> Result<()>,
) -> Result<()> {
    match separator {
        Some(separator) => for_each_separated_row(text, separator, &mut visit),
        None => for_each_spaced_row(text, &mut visit),
    }
}

fn for_each_separated_row(
    text: &str,
    separator: char,
    visit: &mut impl FnMut(&TextRow<'_>) -> Result<()>,
) -> Result<()> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator as u8)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let failed = |why: csv::Error| Error::input(why.to_string());
    while reader.read_record(&mut record).map_err(failed)? {
        let is_spaces = record.len() == 1 && !record[0].is_empty() && record[0].trim().is_empty();
        let cells: Vec<&str> = record
            .iter()
            .map(|cell| cell.trim().trim_matches('"'))
            .collect();
        if let Some(kept) = without_empty_end(&cells).filter(|_| !is_spaces) {
            visit(&TextRow {
                line: record
                    .position()
                    .map_or(0, |position| line_at(text, position)),
                cells: kept,
                is_comment: starts_comment(&cells),
                spaced_text: None,
            })?;
        }
    }
    Ok(())
}

/// The reader gives a record the position of the empty lines before it.
fn line_at(text: &str, position: &csv::Position) -> usize {
    let rest = &text.as_bytes()[position.byte() as usize..];
    let empty_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
    position.line() as usize + empty_lines
}

fn for_each_spaced_row(
    text: &str,
    visit: &mut impl FnMut(&TextRow<'_>) -> Result<()>,
) -> Result<()> {
    for (text, line) in text.lines().map(str::trim).zip(1..) {
        let mut cells = split_at_spaces(text);
        if text.contains('#') {
            drop_comment_after_numbers(&mut cells);
        }
        if let Some(kept) = without_empty_end(&cells) {
            visit(&TextRow {
                line,
                cells: kept,
                is_comment: (is_comment(text) && !is_hashes(text)) || starts_comment(&cells),
                spaced_text: Some(text),
            })?;
        }
    }
    Ok(())
}

/// Spaces inside a quoted cell belong to it.
fn split_at_spaces(line: &str) -> Vec<&str> {
    let has_paired_quotes = line.matches('"').count().is_multiple_of(2);
    let mut is_quoted = false;
    let separates = |c: char| {
        is_quoted ^= has_paired_quotes && c == '"';
        !is_quoted && c.is_ascii_whitespace()
    };
    let cells = line.split(separates).filter(|cell| !cell.is_empty());
    cells.map(|cell| cell.trim_matches('"')).collect()
}

fn drop_comment_after_numbers(cells: &mut Vec<&str>) {
    let numbers = cells.iter().take_while(|cell| is_number(cell)).count();
    let is_remark = |cell: &&str| cell.starts_with('#') && !is_missing(cell) && !is_hashes(cell);
    if numbers > 0 && cells.get(numbers).is_some_and(is_remark) {
        cells.truncate(numbers);
    }
}

/// `None` for a blank row. A lone `""` is kept, since it is how a gap in a single column is saved.
fn without_empty_end<'a>(cells: &'a [&'a str]) -> Option<&'a [&'a str]> {
    match cells.iter().rposition(|cell| !cell.is_empty()) {
        Some(last) => Some(&cells[..=last]),
        None => (cells.len() == 1).then_some(cells),
    }
}

/// A row such as `#####,3` is damaged data, and no comment.
fn starts_comment(cells: &[&str]) -> bool {
    let could_be_data = |cell: &&str| cell.is_empty() || is_hashes(cell) || is_number(cell);
    is_comment(cells[0]) && !cells.iter().all(could_be_data)
}
