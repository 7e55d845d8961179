//! Reading only the columns that a struct names, from a table whose other columns may hold anything.

use super::cell::{DecimalMark, header_name, is_hashes, is_number};
use super::decimal::DecimalClues;
use super::grid::{NumberGrid, no_numbers};
use super::rows::{SEPARATORS, TITLE_ROWS, TextRow, for_each_row};
use crate::data::names::NameIndex;
use crate::model::{Column, Elem, Error, Result, units};

/// A column for each scalar of `elem`, in its order. `None` if no header names any of them.
pub fn read(text: &str, decimal: Option<DecimalMark>, elem: &Elem) -> Result<Option<NumberGrid>> {
    let Some(header) = find_header(text, &elem.columns()) else {
        return Ok(None);
    };
    let columns = NameIndex::new(&header.names).match_all(elem)?;
    let scan = header.scan_rows(text, &columns)?;
    let decimal = match decimal {
        Some(given) => given,
        None => scan.decimal_clues.decide(header.separator)?,
    };
    let mut grid = NumberGrid::new(columns);
    for_each_row(text, header.separator, |row| {
        if header.is_data(row) {
            grid.push_row(row.line, row.cells, decimal)?;
        }
        Ok(())
    })?;
    if grid.rows() == 0 {
        return Err(no_numbers());
    }
    grid.note = scan
        .commented_data_line
        .map(|line| format!("rows that start with # are left out, and row {line} looks like data"));
    Ok(Some(grid))
}

struct HeaderRow {
    separator: Option<char>,
    line: usize,
    is_comment: bool,
    names: Vec<String>,
    /// How many of the struct's scalars it names.
    matches: usize,
}

/// What a first pass over the rows under a header shows.
#[derive(Default)]
struct NamedScan {
    decimal_clues: DecimalClues,
    /// The first comment that has numbers in all the right columns, such as a row for `#1` or `#ff0000`.
    commented_data_line: Option<usize>,
}

/// The first row that names the most of `fields`, with any separator. Spaces are tried last.
fn find_header(text: &str, fields: &[Column]) -> Option<HeaderRow> {
    let top_bytes = text
        .split_inclusive('\n')
        .take(TITLE_ROWS)
        .map(str::len)
        .sum();
    let mut best: Option<HeaderRow> = None;
    for separator in SEPARATORS.map(Some).into_iter().chain([None]) {
        let searched = for_each_row(&text[..top_bytes], separator, |row| {
            let candidate = HeaderRow::new(row, separator, fields);
            let is_split = separator.is_none() || candidate.names.len() > 1;
            // A comment may mention a few fields, or all of them above the real header.
            let needed = if row.is_comment { fields.len() } else { 1 };
            let beats = |best: &HeaderRow| {
                candidate.matches > best.matches
                    || (candidate.matches == best.matches && best.is_comment && !row.is_comment)
            };
            if is_split && candidate.matches >= needed && best.as_ref().is_none_or(beats) {
                best = Some(candidate);
            }
            Ok(())
        });
        searched.ok()?;
    }
    best
}

impl HeaderRow {
    fn new(row: &TextRow<'_>, separator: Option<char>, fields: &[Column]) -> Self {
        let mut cells = row.cells.to_vec();
        // NumPy writes its header as a comment.
        if row.is_comment {
            cells[0] = cells[0].trim_start_matches('#').trim_start();
            if separator.is_none() && cells[0].is_empty() {
                cells.remove(0);
            }
        }
        let names: Vec<String> = cells.into_iter().map(header_name).collect();
        let index = NameIndex::new(&names);
        // A struct may have far more scalars than a row has cells.
        let sought = fields.iter().take(names.len() + 1);
        let matches = sought
            .filter(|field| !index.positions(&field.name).is_empty())
            .count();
        Self {
            separator,
            line: row.line,
            is_comment: row.is_comment,
            names,
            matches,
        }
    }

    fn is_data(&self, row: &TextRow<'_>) -> bool {
        let is_dividing_line =
            self.names.len() > 1 && matches!(row.cells, [only] if is_hashes(only));
        row.line > self.line && !row.is_comment && !is_dividing_line
    }

    fn scan_rows(&self, text: &str, columns: &[usize]) -> Result<NamedScan> {
        let mut scan = NamedScan::default();
        for_each_row(text, self.separator, |row| {
            let cell = |column: usize| row.cells.get(column).copied().unwrap_or_default();
            let looks_like_data = || {
                row.cells.len() == self.names.len() && columns.iter().all(|&at| is_number(cell(at)))
            };
            if self.is_data(row) {
                self.check_width(row)?;
                for &column in columns {
                    scan.decimal_clues.add(row.line, column, cell(column));
                }
            } else if row.is_comment && row.line > self.line && looks_like_data() {
                scan.commented_data_line.get_or_insert(row.line);
            } else if !row.is_comment && row.line < self.line && looks_like_data() {
                let message = format!(
                    "row {} holds numbers, above the header in row {}",
                    row.line, self.line
                );
                return Err(
                    Error::input(message).help("move it down, or start it with # to leave it out")
                );
            }
            Ok(())
        })?;
        Ok(scan)
    }

    /// A separator inside a word, or a gap between spaces, would move the numbers after it to the wrong column.
    fn check_width(&self, row: &TextRow<'_>) -> Result<()> {
        let may_end_in_empty_cells = self.separator.is_some();
        let width = self.names.len();
        if row.cells.len() == width || (row.cells.len() < width && may_end_in_empty_cells) {
            return Ok(());
        }
        let cells = units::count(row.cells.len(), "cell");
        let message = format!(
            "row {} has {cells}, but the header in row {} has {width}",
            row.line, self.line
        );
        Err(Error::input(message)
            .help("name every column, and put quotes around a cell that holds the separator"))
    }
}
