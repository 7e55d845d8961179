//! Reading a table whose every cell is a number, under any titles and header.

use super::cell::{
    DecimalMark, could_be_one_number, header_name, is_boolean, is_digits, is_hashes, is_missing,
    is_number, starts_as_number,
};
use super::decimal::{DecimalClues, ask_for_decimal_mark};
use super::grid::{NumberGrid, bad_cell, no_numbers};
use super::rows::{TITLE_ROWS, TextRow, find_separator, for_each_row, words};
use crate::model::{Error, Number, Result};
use std::ops::Range;

pub fn read(text: &str, decimal: Option<DecimalMark>) -> Result<NumberGrid> {
    let separator = find_separator(text, decimal);
    let mut scan = TableScan::of(text, separator, 0)?;
    if let Some(header_line) = scan.header_of_booleans() {
        scan = TableScan::of(text, separator, header_line)?;
    }
    scan.refuse_data_among_titles()?;
    scan.refuse_remark_under_header()?;
    scan.refuse_spaces_in_numbers()?;
    let first_line = scan.first_line.ok_or_else(|| scan.only_words())?;
    let decimal = match decimal {
        Some(given) => given,
        None => scan.decimal_mark()?,
    };
    let mut grid = scan.read_rows(text, first_line, decimal)?;
    drop_row_numbers(&mut grid);
    Ok(grid)
}

/// A row above the first row of numbers: a title, or the header.
struct TitleRow {
    line: usize,
    cells: Vec<String>,
}

/// What a first pass over the rows shows.
#[derive(Default)]
struct TableScan {
    separator: Option<char>,
    titles: Vec<TitleRow>,
    /// The words of the last comment above the numbers.
    comment: Vec<String>,
    /// The line and the cells of the first row of numbers.
    first_line: Option<usize>,
    first_row: Vec<String>,
    /// How many columns at the left are empty in every row of numbers.
    indent: usize,
    /// The most cells in a row of numbers.
    width: usize,
    /// What `width` would be if spaces marked thousands wherever they could.
    width_if_spaces_join: usize,
    has_later_rows: bool,
    has_later_booleans: bool,
    decimal_clues: DecimalClues,
    /// Whether each row is digits, or digits, a comma and digits.
    could_be_decimal_commas: bool,
    /// Whether a row such as `1,05`, `-0,5` or `7` is easier to explain as one number than as two.
    hints_at_decimal_commas: bool,
}

impl TableScan {
    /// The rows down to `last_title_line` are titles, whatever they hold.
    fn of(text: &str, separator: Option<char>, last_title_line: usize) -> Result<Self> {
        let mut scan = Self {
            separator,
            indent: usize::MAX,
            could_be_decimal_commas: separator == Some(','),
            ..Self::default()
        };
        for_each_row(text, separator, |row| {
            scan.add_row(row, last_title_line);
            Ok(())
        })?;
        Ok(scan)
    }

    fn add_row(&mut self, row: &TextRow<'_>, last_title_line: usize) {
        let is_above_numbers = self.first_line.is_none();
        let has_words = || {
            row.cells
                .iter()
                .any(|cell| !cell.is_empty() && !is_number(cell))
        };
        if row.is_comment && is_above_numbers {
            let text = row.cells.join(" ");
            self.comment = words(text.trim_start_matches('#'))
                .map(String::from)
                .collect();
        }
        if row.is_comment || is_placeholder(row.cells) {
            return;
        }
        if !is_above_numbers {
            self.has_later_rows = true;
            self.has_later_booleans |= row.cells.iter().any(|cell| is_boolean(cell));
        } else if row.line <= last_title_line || has_words() {
            return self.add_title(row);
        } else {
            self.first_line = Some(row.line);
            self.first_row = owned(row.cells);
        }
        self.add_extent(row);
        self.add_decimal_clues(row);
    }

    fn add_title(&mut self, row: &TextRow<'_>) {
        if self.titles.len() < TITLE_ROWS {
            self.titles.push(TitleRow {
                line: row.line,
                cells: owned(row.cells),
            });
        }
    }

    fn add_extent(&mut self, row: &TextRow<'_>) {
        let indent = row.cells.iter().take_while(|cell| cell.is_empty()).count();
        self.indent = self.indent.min(indent);
        self.width = self.width.max(row.cells.len());
        let joins = row.spaced_text.map_or(0, count_possible_thousands_marks);
        let joined_width = row.cells.len().saturating_sub(joins);
        self.width_if_spaces_join = self.width_if_spaces_join.max(joined_width);
    }

    fn add_decimal_clues(&mut self, row: &TextRow<'_>) {
        for (column, cell) in row.cells.iter().enumerate() {
            self.decimal_clues.add(row.line, column, cell);
        }
        let whole = row.cells[0];
        let fraction = row.cells.get(1).copied().unwrap_or_default();
        self.could_be_decimal_commas &=
            row.cells.len() <= 2 && !whole.contains(['.', ',']) && is_digits(fraction);
        let has_leading_zero = fraction.len() > 1 && fraction.starts_with('0');
        self.hints_at_decimal_commas |= has_leading_zero || whole == "-0" || row.cells.len() == 1;
    }

    /// The line of a first row such as `False,True`, which names its columns if no other row holds a boolean.
    fn header_of_booleans(&self) -> Option<usize> {
        let is_all_booleans = self
            .first_row
            .iter()
            .all(|cell| cell.is_empty() || is_boolean(cell));
        let stands_out = is_all_booleans && self.has_later_rows && !self.has_later_booleans;
        self.first_line.filter(|_| stands_out && self.width > 1)
    }

    fn decimal_mark(&self) -> Result<DecimalMark> {
        let suggests_one_column = match self.titles.last().map(|row| row.cells.len()) {
            Some(1) => true,
            Some(2) => false,
            _ => self.hints_at_decimal_commas,
        };
        if self.could_be_decimal_commas && self.width == 2 && suggests_one_column {
            return Err(ask_for_decimal_mark(
                "its rows could be two columns of whole numbers, or one column with decimal commas",
            ));
        }
        self.decimal_clues.decide(self.separator)
    }

    /// Whether a row above the numbers has a cell that belongs among them.
    fn holds_data(&self, row: &TitleRow) -> bool {
        row.cells.iter().enumerate().any(|(column, cell)| {
            if is_boolean(cell) {
                // `true` is a fair name for a column of numbers.
                return self
                    .first_row
                    .get(column)
                    .is_none_or(|below| is_boolean(below));
            }
            let is_lone_quantity = self.width == 1 && starts_as_number(cell) && !cell.contains(' ');
            is_number(cell) || is_missing(cell) || is_hashes(cell) || is_lone_quantity
        })
    }

    /// Whether a row above the numbers is a whole row of them, with words in a further column: `1,2,,checked`.
    fn is_data_with_remark(&self, row: &TitleRow) -> bool {
        let row_words = row.cells.iter().flat_map(|cell| words(cell));
        let numbers = row_words.take_while(|word| is_number(word)).count();
        // Above a single column, `2024 readings` is a title.
        let could_be_title =
            self.width == 1 && self.separator.is_none() && is_number(&row.cells[0]);
        self.first_line.is_some() && numbers >= self.width - self.indent && !could_be_title
    }

    /// The error for a table with no numbers. Its last row may show why, as `10%` or `$5` does.
    fn only_words(&self) -> Error {
        let mut error = no_numbers();
        if let Some(TitleRow { line, cells }) = self.titles.last()
            && let Some(cell) = cells.first()
        {
            error.main.message += &format!("; row {line} starts with `{cell:.40}`");
        }
        error
    }

    /// A row of data with a slip in it must not pass for a title or a header.
    fn refuse_data_among_titles(&self) -> Result<()> {
        let has_numbers = self.first_line.is_some();
        let is_header =
            |row: &TitleRow| has_numbers && row.cells.len() == self.width && !self.holds_data(row);
        // All above a header of words is a title, whatever it holds.
        let header = self.titles.iter().rposition(is_header).unwrap_or(0);
        for row in &self.titles[header..] {
            let is_as_wide_as_data = row.cells.len() == self.width || !has_numbers;
            if (is_as_wide_as_data && self.holds_data(row)) || self.is_data_with_remark(row) {
                let is_word = |cell: &String| !cell.is_empty() && !is_number(cell);
                let column = row.cells.iter().position(is_word).unwrap_or(0);
                return Err(bad_cell(row.line, column, &row.cells[column]));
            }
        }
        Ok(())
    }

    /// Under the header of a single column, `about 1.5` is damaged data, but `Sensor 1` is another title.
    fn refuse_remark_under_header(&self) -> Result<()> {
        let [.., header, row] = &self.titles[..] else {
            return Ok(());
        };
        let is_single_column = self.width == 1 && header.cells.len() == 1;
        let has_number = row
            .cells
            .iter()
            .any(|word| is_number(word) && !is_boolean(word));
        let is_numbered_name = row.cells[0].starts_with(char::is_alphabetic)
            && row
                .cells
                .iter()
                .all(|word| is_digits(word) || !is_number(word));
        if is_single_column && has_number && !is_numbered_name {
            return Err(bad_cell(row.line, 0, &row.cells.join(" ")));
        }
        Ok(())
    }

    /// A header that is narrower than the rows may show that `1 234` is one number.
    fn refuse_spaces_in_numbers(&self) -> Result<()> {
        let possible_widths = self.width_if_spaces_join..self.width;
        match self.titles.last() {
            Some(row) if possible_widths.contains(&row.cells.len()) => {
                let help = format!(
                    "save it without thousands marks; or, if row {} is a title, start it with #",
                    row.line
                );
                Err(Error::input("its spaces could separate columns, or mark thousands").help(help))
            }
            _ => Ok(()),
        }
    }

    /// The last title row, if it has a name for every column.
    fn header(&self) -> Option<&[String]> {
        let cells = &self.titles.last()?.cells;
        // A wider header shows that the last column is empty, which must not go unnoticed.
        let is_wider = self.separator.is_some()
            && cells.len() > self.width
            && cells.iter().all(|name| !name.is_empty());
        (cells.len() == self.width || is_wider).then_some(cells)
    }

    /// The columns that have a name or a number.
    fn used_columns(&self) -> Range<usize> {
        let Some(header) = self.header() else {
            return self.indent..self.width;
        };
        let unnamed = header.iter().take_while(|name| name.is_empty()).count();
        unnamed.min(self.indent)..header.len()
    }

    fn read_rows(&self, text: &str, first_line: usize, decimal: DecimalMark) -> Result<NumberGrid> {
        let columns = self.used_columns();
        let mut grid = NumberGrid::new(columns.clone().collect());
        if let Some(header) = self.header() {
            grid.names = header[columns.clone()]
                .iter()
                .map(|cell| header_name(cell))
                .collect();
        } else if self.comment.len() == columns.len() {
            grid.names_in_comment.clone_from(&self.comment);
        }
        let body_line = self.titles.last().map_or(first_line, |row| row.line + 1);
        for_each_row(text, self.separator, |row| {
            let is_in_body = row.line >= body_line;
            match row.cells {
                _ if row.is_comment => Ok(()),
                [""] if is_in_body || self.titles.is_empty() => Err(bad_cell(row.line, 0, "")),
                [only] if is_hashes(only) && is_in_body && columns.end == 1 => {
                    Err(bad_cell(row.line, 0, only))
                }
                cells if is_placeholder(cells) || row.line < first_line => Ok(()),
                // pandas names the columns of a plain matrix 0, 1, 2, after an empty corner.
                ["", "0", ..] if row.line == first_line && columns.start == 0 => {
                    Err(bad_cell(row.line, 0, "")
                        .help("fill it in; from pandas, save with index=False, header=False"))
                }
                cells => grid.push_row(row.line, cells, decimal),
            }
        })?;
        Ok(grid)
    }
}

fn owned(cells: &[&str]) -> Vec<String> {
    cells.iter().map(|&cell| cell.into()).collect()
}

/// A lone `""` or `#####` is decoration among the titles, and may be a lost number under them.
fn is_placeholder(cells: &[&str]) -> bool {
    matches!(cells, [only] if only.is_empty() || is_hashes(only))
}

fn count_possible_thousands_marks(line: &str) -> usize {
    let parts = line.split([' ', '\t']);
    let neighbours = parts.clone().zip(parts.skip(1));
    neighbours
        .filter(|(left, right)| could_be_one_number(left, right))
        .count()
}

/// pandas and R save row numbers in a first column that has no name. After a filter or a sort, they have any order.
fn drop_row_numbers(grid: &mut NumberGrid) {
    let is_unnamed = grid.names.first().is_some_and(String::is_empty);
    if !is_unnamed
        || !grid
            .first_column()
            .all(|cell| matches!(cell, Number::Int(_)))
    {
        return;
    }
    let counts_from = |start: i64| {
        grid.first_column()
            .eq((start..).map(Number::Int).take(grid.rows()))
    };
    if !counts_from(0) && !counts_from(1) {
        let note =
            "the first column has no name, so it is left out as row numbers; name it to load it";
        grid.note = Some(note.into());
    }
    grid.remove_first_column();
}
