//! Tables in text, as scripts and spreadsheets save them.
//!
//! A table is read in one of two ways. `numeric` takes every cell as a number, and works out from the rows alone where
//! titles end. `named` looks for a header with a struct's field names, and reads only the columns under them.

mod cell;
mod complex;
mod decimal;
mod grid;
mod named;
mod numeric;
mod rows;

pub use cell::{DecimalMark, text_cell};
pub use grid::NumberGrid;

use crate::model::{Elem, Number, Result};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

#[derive(Debug)]
pub struct CsvTable {
    text: String,
    decimal: Option<DecimalMark>,
    /// An error here matters only to a resource that takes every cell.
    all_numbers: Result<Arc<NumberGrid>>,
    /// The columns last read by name. Each edit of a project fits its files again.
    last_named: Mutex<Option<(Elem, Arc<NumberGrid>)>>,
}

impl CsvTable {
    pub fn new(mut text: String, decimal: Option<DecimalMark>) -> Self {
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let text = complex::split_into_parts(&text).unwrap_or(text);
        Self {
            all_numbers: numeric::read(&text, decimal).map(Arc::new),
            text,
            decimal,
            last_named: Mutex::default(),
        }
    }

    /// The table with a number in each cell that is one of these names. `None` if it has no such cell.
    pub fn with_constants(&self, constants: &BTreeMap<String, Number>) -> Option<Self> {
        let ends_cell = |c: char| rows::SEPARATORS.contains(&c) || c == '"' || c.is_whitespace();
        let mut text = String::with_capacity(self.text.len());
        for piece in self.text.split_inclusive(ends_cell) {
            let (cell, end) = piece.split_at(piece.trim_end_matches(ends_cell).len());
            match constants.get(cell) {
                Some(value) => text += &format!("{value}{end}"),
                None => text += piece,
            }
        }
        (text != self.text).then(|| Self::new(text, self.decimal))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The shape of the table's numbers. A table that also holds words is one axis of rows.
    pub fn shape(&self) -> Vec<usize> {
        match &self.all_numbers {
            Ok(grid) => grid.shape(),
            Err(_) => vec![self.text.lines().count()],
        }
    }

    /// Every cell under the header, each of which must be a number.
    pub fn all_numbers(&self) -> Result<Arc<NumberGrid>> {
        self.all_numbers.clone()
    }

    /// A column for each scalar of `elem`, in its order. `None` if no header names any of them.
    pub fn columns_of(&self, elem: &Elem) -> Result<Option<Arc<NumberGrid>>> {
        let mut last = self.last_named.lock().expect("no holder panics");
        if last.as_ref().is_none_or(|(known, _)| known != elem) {
            let grid = named::read(&self.text, self.decimal, elem)?;
            *last = grid.map(|grid| (elem.clone(), Arc::new(grid)));
        }
        Ok(last.as_ref().map(|(_, grid)| grid.clone()))
    }
}
