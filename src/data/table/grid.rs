//! The numbers read from a table, with the place of each in the file.

use super::cell::{CellValue, DecimalMark, parse_cell};
use crate::model::{Error, Number, Result, Scalar, units};

#[derive(Debug, Default)]
pub struct NumberGrid {
    /// The header's names; empty without a header.
    pub names: Vec<String>,
    /// The words of the comment above the numbers, if it has one for each column. NumPy writes its header so.
    pub names_in_comment: Vec<String>,
    /// Row by row.
    pub cells: Vec<Number>,
    /// What was left out that may be data.
    pub note: Option<String>,
    /// Each row's line in the file.
    lines: Vec<usize>,
    /// Each column's place in the file's rows, counted from 0.
    file_columns: Vec<usize>,
    /// The index and the text of each cell that is a whole number only by rounding, in order.
    rounded: Vec<(usize, String)>,
}

impl NumberGrid {
    /// An empty grid that takes these columns of each row.
    pub(super) fn new(file_columns: Vec<usize>) -> Self {
        Self {
            file_columns,
            ..Self::default()
        }
    }

    pub(super) fn push_row(
        &mut self,
        line: usize,
        row: &[&str],
        decimal: DecimalMark,
    ) -> Result<()> {
        self.lines.push(line);
        for &column in &self.file_columns {
            let cell = row.get(column).copied().unwrap_or_default();
            match parse_cell(cell, decimal).ok_or_else(|| bad_cell(line, column, cell))? {
                CellValue::Number(number) => self.cells.push(number),
                CellValue::RoundedToWhole(float) => {
                    self.rounded.push((self.cells.len(), cell.into()));
                    self.cells.push(Number::Float(float));
                }
            }
        }
        Ok(())
    }

    pub(super) fn first_column(&self) -> impl Iterator<Item = Number> {
        self.cells.iter().copied().step_by(self.columns())
    }

    /// Removes a first column of integers.
    pub(super) fn remove_first_column(&mut self) {
        let columns = self.columns();
        let mut column = (0..columns).cycle();
        self.cells.retain(|_| column.next() != Some(0));
        for (index, _) in &mut self.rounded {
            *index -= *index / columns + 1;
        }
        self.names.remove(0);
        self.file_columns.remove(0);
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn columns(&self) -> usize {
        self.file_columns.len()
    }

    /// `[rows, columns]`, or one axis for a single row or column.
    pub fn shape(&self) -> Vec<usize> {
        if self.columns() == 1 || self.rows() == 1 {
            vec![self.cells.len()]
        } else {
            vec![self.rows(), self.columns()]
        }
    }

    /// A cell's number. An integer type gets it only if reading it rounded nothing away.
    #[inline]
    pub fn number_for(&self, cell: usize, scalar: Scalar) -> Result<Number, String> {
        if !scalar.is_float()
            && let Ok(found) = self
                .rounded
                .binary_search_by_key(&cell, |(index, _)| *index)
        {
            let (_, text) = &self.rounded[found];
            let name = scalar.name();
            return Err(format!(
                "{text:.40} is not a whole number in the range of {name}"
            ));
        }
        Ok(self.cells[cell])
    }

    /// Where a cell stands in the file.
    pub fn position(&self, cell: usize) -> String {
        let line = self.lines[cell / self.columns()];
        let column = self.file_columns[cell % self.columns()];
        format!("row {line}, column {}", column + 1)
    }

    pub fn describe(&self) -> String {
        let rows = units::count(self.rows(), "row");
        let columns = units::count(self.columns(), "column");
        format!("{rows} of {columns}")
    }
}

pub fn bad_cell(line: usize, column: usize, cell: &str) -> Error {
    let fault = if cell.is_empty() {
        "is empty".into()
    } else if cell.parse().is_ok_and(f64::is_infinite) {
        format!("holds `{cell:.40}`, which is too large for any type")
    } else {
        format!("holds `{cell:.40}`, which is not a number")
    };
    Error::input(format!("row {line}, column {} {fault}", column + 1))
        .help("each cell must be a number or nan: delete a column of words, or start a row with # to leave it out")
}

pub fn no_numbers() -> Error {
    Error::input("it has no row of numbers")
        .help("add the data; if it is binary, say format = \"raw\"")
}
