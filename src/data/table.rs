//! Tables of numbers in text, as scripts and spreadsheets save them.

mod cell;

use crate::model::{Error, Number, Result, units};
use cell::{
    could_join, is_comment, is_grouped, is_hashes, is_missing, is_number, is_numbered_name,
    parse_number,
};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq)]
pub struct CsvTable {
    /// The header's names; empty without a header.
    pub names: Vec<String>,
    pub columns: usize,
    pub cells: Vec<Number>,
    /// What was left out that may be data.
    pub left_out: Option<String>,
    /// Each row's line in the file.
    lines: Vec<usize>,
    /// Columns left of the numbers: empty ones, or a saved index.
    skipped: usize,
}

const SEPARATORS: [char; 4] = [';', '\t', '|', ','];
const DECIMAL_HELP: &str = "say which with decimal = \",\" or decimal = \".\" in the project, or FILE:, or FILE:. after --arg";

/// The separator, judged by the lines that hold no words; `None` for runs of spaces.
fn find_separator(text: &str, decimal: Option<DecimalMark>) -> Option<char> {
    let numeric = |line: &&str| {
        let mut parts =
            line.split(|c: char| SEPARATORS.contains(&c) || c == '"' || c.is_whitespace());
        line.contains(|c: char| c.is_ascii_digit())
            && parts.all(|part| part.is_empty() || is_number(part))
    };
    let mut sample: Vec<&str> = text.lines().filter(numeric).take(100).collect();
    if sample.is_empty() {
        sample = text
            .lines()
            .filter(|line| !is_comment(line))
            .take(100)
            .collect();
    }
    let found = SEPARATORS.into_iter().find(|&separator| {
        sample
            .iter()
            .any(|line| line.trim_matches(' ').contains(separator))
    })?;
    // In `1,5 2,5` the spaces separate, and in `1 2<tab>3` they do as much as the tab.
    let spaced = sample
        .iter()
        .filter(|line| numeric(line))
        .flat_map(|line| line.split(found))
        .any(|cell| cell.trim().contains(' '));
    match found {
        ',' if decimal == Some(DecimalMark::Comma)
            && !sample.iter().any(|line| line.contains("\",")) =>
        {
            None
        }
        ',' | '\t' if spaced => None,
        _ => Some(found),
    }
}

/// Calls `visit` with the line and the trimmed cells of each row that is not blank or a comment. A row of hashes or of
/// `""` is given too, since it may stand for a number.
fn each_row(
    text: &str,
    separator: Option<char>,
    mut visit: impl FnMut(usize, &[&str]) -> Result<()>,
) -> Result<()> {
    let is_left_out = |cells: &[&str]| {
        let could_be_data = |cell: &&str| cell.is_empty() || is_hashes(cell) || is_number(cell);
        is_comment(cells[0]) && !cells.iter().all(could_be_data)
    };
    let mut row =
        |line: usize, cells: &[&str]| match cells.iter().rposition(|cell| !cell.is_empty()) {
            Some(last) if !is_left_out(cells) => visit(line, &cells[..=last]),
            None if cells.len() == 1 => visit(line, cells),
            _ => Ok(()),
        };
    let Some(separator) = separator else {
        let mut lines = text
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(line, _)| !is_comment(line) || is_hashes(line));
        return lines.try_for_each(|(line, number)| {
            let mut cells: Vec<_> = line
                .split_ascii_whitespace()
                .map(|cell| cell.trim_matches('"'))
                .collect();
            // Numbers may have a comment after them.
            let numbers = cells
                .iter()
                .take_while(|cell| line.contains('#') && is_number(cell))
                .count();
            let starts_comment =
                |cell: &&str| cell.starts_with('#') && !is_missing(cell) && !is_hashes(cell);
            if numbers > 0 && cells.get(numbers).is_some_and(starts_comment) {
                cells.truncate(numbers);
            }
            row(number, &cells)
        });
    };
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder
        .has_headers(false)
        .flexible(true)
        .delimiter(separator as u8)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    while reader
        .read_record(&mut record)
        .map_err(|why| Error::input(why.to_string()))?
    {
        let (line, at) = record
            .position()
            .map_or((0, 0), |at| (at.line() as usize, at.byte() as usize));
        let blank_lines = text.as_bytes()[at..]
            .iter()
            .take_while(|&&byte| byte == b'\n')
            .count();
        if record.len() > 1 || record[0].is_empty() || !record[0].trim().is_empty() {
            row(
                line + blank_lines,
                &record
                    .iter()
                    .map(|cell| cell.trim().trim_matches('"'))
                    .collect::<Vec<_>>(),
            )?;
        }
    }
    Ok(())
}

/// What a first look at the rows shows.
#[derive(Default)]
struct Survey {
    /// The rows above the first row of numbers.
    above: Vec<(usize, Vec<String>)>,
    first_line: Option<usize>,
    start: usize,
    end: usize,
    /// A cell that is a number only with a decimal point, one only with a comma, and one with a comma and either.
    point: Option<String>,
    comma: Option<String>,
    either: Option<String>,
    /// Whether each row is digits, or digits, a comma and digits: perhaps one column of decimal commas.
    could_be_decimals: bool,
    zero_led: bool,
    /// The most numbers that a row would have, if its spaces marked thousands wherever they could.
    fewest_columns: usize,
    /// For each column, whether it has a cell like `987`, and one like `2.500`. No format with a decimal point gives both.
    thousands: Vec<[bool; 2]>,
}

impl Survey {
    fn of(text: &str, separator: Option<char>) -> Result<Self> {
        let mut survey = Self {
            start: usize::MAX,
            could_be_decimals: separator == Some(','),
            ..Self::default()
        };
        each_row(text, separator, |line, cells| {
            if matches!(cells, [only] if only.is_empty() || is_hashes(only)) {
                return Ok(());
            } else if survey.first_line.is_none()
                && !cells.iter().all(|cell| cell.is_empty() || is_number(cell))
            {
                if survey.above.len() < 1000 {
                    survey
                        .above
                        .push((line, cells.iter().map(|&cell| cell.into()).collect()));
                }
                return Ok(());
            }
            survey.first_line.get_or_insert(line);
            survey.start = survey
                .start
                .min(cells.iter().take_while(|cell| cell.is_empty()).count());
            survey.end = survey.end.max(cells.len());
            let joins = cells
                .windows(2)
                .filter(|pair| separator.is_none() && could_join(pair[0], pair[1]))
                .count();
            survey.fewest_columns = survey.fewest_columns.max(cells.len() - joins);
            survey.thousands.resize(survey.end, [false; 2]);
            for (cell, [is_bare, is_padded]) in cells.iter().zip(&mut survey.thousands) {
                *is_bare |= !cell.is_empty() && is_grouped(cell, |_| false);
                *is_padded |=
                    cell.ends_with('0') && cell.contains('.') && is_grouped(cell, |c| c == '.');
            }
            let fraction = cells.get(1).unwrap_or(&"");
            survey.could_be_decimals &= cells.len() <= 2
                && !cells[0].contains(['.', ','])
                && fraction.bytes().all(|byte| byte.is_ascii_digit());
            survey.zero_led |= (fraction.len() > 1 && fraction.starts_with('0'))
                || cells[0] == "-0"
                || cells.len() == 1;
            for (column, cell) in cells
                .iter()
                .enumerate()
                .filter(|(_, cell)| cell.contains(['.', ',']))
            {
                let slot = match [DecimalMark::Point, DecimalMark::Comma]
                    .map(|mark| parse_number(cell, mark))
                {
                    [Some(_), None] => &mut survey.point,
                    [None, Some(_)] => &mut survey.comma,
                    [Some(_), Some(_)] if cell.contains(',') => &mut survey.either,
                    _ => continue,
                };
                slot.get_or_insert_with(|| {
                    format!("`{cell}` in row {line}, column {}", column + 1)
                });
            }
            Ok(())
        })?;
        Ok(survey)
    }

    fn decimal_mark(&self, separator: Option<char>) -> Result<DecimalMark> {
        let titled = self.above.last().is_some_and(|(_, cells)| cells.len() == 1);
        let named = self.above.last().is_some_and(|(_, cells)| cells.len() == 2);
        let doubt = match (&self.point, &self.comma, &self.either) {
            (Some(point), Some(comma), _) => {
                format!("{point} has a decimal point, but {comma} has a decimal comma")
            }
            _ if self.could_be_decimals && self.end == 2 && (titled || self.zero_led && !named) => {
                "its rows could be two columns of whole numbers, or one column with decimal commas"
                    .into()
            }
            (None, Some(_), _) => return Ok(DecimalMark::Comma),
            (None, None, Some(_)) if separator == Some(';') => return Ok(DecimalMark::Comma),
            (None, None, Some(either)) => {
                format!("the comma of {either} could mark decimals or thousands")
            }
            (None, ..) if separator != Some(',') && self.thousands.contains(&[true; 2]) => {
                "its points could mark decimals or thousands".into()
            }
            _ => return Ok(DecimalMark::Point),
        };
        Err(Error::input(doubt).help(DECIMAL_HELP))
    }

    /// A row of data with a slip in it must not pass for a title or a header.
    fn check_rows_above(&self) -> Result<()> {
        let is_datum = |cell: &String| {
            let starts_as_number = cell
                .trim_start_matches(['-', '+', '.', '<', '>', '~', '$', '€', '£'])
                .starts_with(char::is_numeric);
            is_number(cell)
                || is_missing(cell)
                || is_hashes(cell)
                || (self.end == 1 && starts_as_number && !cell.contains(' '))
        };
        // All above a header of words is a title, whatever it holds.
        let is_header = |(_, cells): &(usize, Vec<String>)| {
            self.first_line.is_some() && cells.len() == self.end && !cells.iter().any(is_datum)
        };
        for (line, cells) in &self.above[self.above.iter().rposition(is_header).unwrap_or(0)..] {
            if (cells.len() == self.end || self.first_line.is_none()) && cells.iter().any(is_datum)
            {
                let column = cells
                    .iter()
                    .position(|cell| !cell.is_empty() && !is_number(cell))
                    .unwrap_or(0);
                return Err(bad_cell(*line, column, &cells[column]));
            }
        }
        if let [.., (_, header), (line, cells)] = &self.above[..]
            && (self.end, header.len()) == (1, 1)
            && cells.iter().any(|cell| is_number(cell))
            && !is_numbered_name(cells)
        {
            return Err(bad_cell(*line, 0, &cells.join(" ")));
        }
        match self
            .above
            .last()
            .filter(|(_, names)| (self.fewest_columns..self.end).contains(&names.len()))
        {
            Some((line, _)) => Err(Error::input(
                "its spaces could separate columns, or mark thousands",
            )
            .help(format!(
                "save it without thousands marks; or, if row {line} is a title, start it with #"
            ))),
            None => Ok(()),
        }
    }
}

fn bad_cell(line: usize, column: usize, cell: &str) -> Error {
    let what = if cell.is_empty() {
        "is empty".into()
    } else {
        format!("holds `{cell:.40}`, which is not a number")
    };
    Error::input(format!("row {line}, column {} {what}", column + 1))
        .help("each cell must be a number or nan: delete a column of words, or start a row with # to leave it out")
}

impl CsvTable {
    pub fn parse(text: &str, decimal: Option<DecimalMark>) -> Result<Self> {
        let text = if text.contains('\r') {
            Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n"))
        } else {
            text.into()
        };
        let separator = find_separator(&text, decimal);
        let survey = Survey::of(&text, separator)?;
        survey.check_rows_above()?;
        let Some(first_line) = survey.first_line else {
            return Err(Error::input("it has no row of numbers")
                .help("add the data; if it is binary, say format = \"raw\""));
        };
        let decimal = decimal.map_or_else(|| survey.decimal_mark(separator), Ok)?;
        let mut header = survey.above.last().map_or(&[][..], |(_, cells)| cells);
        // A header names every column, so a wider one shows that the last column is a hole.
        let is_wider = separator.is_some()
            && header.len() > survey.end
            && header.iter().all(|name| !name.is_empty());
        let end = if is_wider { header.len() } else { survey.end };
        if header.len() != end {
            header = &[];
        }
        let start = header
            .iter()
            .position(|name| !name.is_empty())
            .unwrap_or(usize::MAX)
            .min(survey.start);
        let names = header.get(start..).unwrap_or_default().to_vec();
        let mut table = Self {
            names,
            columns: end - start,
            cells: Vec::new(),
            left_out: None,
            lines: Vec::new(),
            skipped: start,
        };
        // Under the header, `""` is a hole, and so are hashes in a single column.
        let top = survey.above.last().map_or(first_line, |(line, _)| line + 1);
        each_row(&text, separator, |line, cells| {
            if matches!(cells, [only] if is_hashes(only)) {
                return if end == 1 && line >= top {
                    Err(bad_cell(line, 0, cells[0]))
                } else {
                    Ok(())
                };
            } else if cells == [""] {
                return if line >= top || survey.above.is_empty() {
                    Err(bad_cell(line, 0, ""))
                } else {
                    Ok(())
                };
            } else if line == first_line && start == 0 && cells.starts_with(&["", "0"]) {
                return Err(bad_cell(line, 0, "")
                    .help("fill it in; from pandas, save with index=False, header=False"));
            } else if line >= first_line {
                table.lines.push(line);
                for column in start..end {
                    let cell = cells.get(column).unwrap_or(&"");
                    table.cells.push(
                        parse_number(cell, decimal).ok_or_else(|| bad_cell(line, column, cell))?,
                    );
                }
            }
            Ok(())
        })?;
        table.drop_index_column();
        Ok(table)
    }

    /// pandas and R save row numbers in a first column that has no name. After a filter or a sort, they have any order.
    fn drop_index_column(&mut self) {
        let first_column = || self.cells.iter().step_by(self.columns);
        if self.names.first().is_some_and(String::is_empty)
            && first_column().all(|cell| matches!(cell, Number::Int(_)))
        {
            let counts_from = |start| {
                first_column()
                    .zip(start..)
                    .all(|(cell, row)| *cell == Number::Int(row))
            };
            self.left_out = (!counts_from(0) && !counts_from(1))
                .then(|| "the first column has no name, so it is left out as row numbers; name it to load it".into());
            let mut column = (0..self.columns).cycle();
            self.cells.retain(|_| column.next() != Some(0));
            self.names.remove(0);
            self.columns -= 1;
            self.skipped += 1;
        }
    }

    /// `[rows, columns]`, or one axis for a single row or column.
    pub fn shape(&self) -> Vec<usize> {
        if self.columns == 1 || self.lines.len() == 1 {
            vec![self.cells.len()]
        } else {
            vec![self.lines.len(), self.columns]
        }
    }

    /// Where a cell stands in the file.
    pub fn position(&self, cell: usize) -> String {
        format!(
            "row {}, column {}",
            self.lines[cell / self.columns],
            self.skipped + cell % self.columns + 1
        )
    }

    pub fn describe(&self) -> String {
        format!(
            "{} of {}",
            units::count(self.lines.len(), "row"),
            units::count(self.columns, "column")
        )
    }
}
