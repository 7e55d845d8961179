//! Fitting a table: all of its cells into scalars or vectors, or each of its rows into a struct.

use super::fitted::Fitted;
use super::shape::regrouped_layout;
use crate::data::names::NameIndex;
use crate::data::table::{CsvTable, NumberGrid};
use crate::model::{Elem, Error, ImageFormat, Layout, Result};
use std::sync::Arc;

pub fn fit_table(table: &CsvTable, elem: Elem, image: Option<ImageFormat>) -> Result<Fitted> {
    if elem.vector().is_some() {
        let grid = table.all_numbers()?;
        let order = in_order(&elem);
        let layout = regrouped_layout(&grid.shape(), elem, image)?;
        return Ok(Fitted::from_cells(layout, grid, order));
    }
    let (grid, order) = rows_as_structs(table, &elem)?;
    let layout = Layout::new(elem, vec![grid.rows()], image).map_err(Error::input)?;
    Ok(Fitted::from_cells(layout, grid, order))
}

fn in_order(elem: &Elem) -> Vec<usize> {
    (0..elem.scalars()).collect()
}

/// The table's numbers, and the column for each scalar of the struct.
fn rows_as_structs(table: &CsvTable, elem: &Elem) -> Result<(Arc<NumberGrid>, Vec<usize>)> {
    let whole_table = table.all_numbers().and_then(|grid| {
        let order = column_order(&grid, elem)?;
        Ok((grid, order))
    });
    // Columns that the struct does not use may hold anything.
    whole_table.or_else(|error| {
        let grid = table.columns_of(elem)?.ok_or(error)?;
        Ok((grid, in_order(elem)))
    })
}

fn column_order(grid: &NumberGrid, elem: &Elem) -> Result<Vec<usize>> {
    if !grid.names.is_empty() {
        return NameIndex::new(&grid.names).match_all(elem);
    }
    // A comment is a header only if it names every field.
    if let Ok(order) = NameIndex::new(&grid.names_in_comment).match_all(elem) {
        return Ok(order);
    }
    if grid.columns() == elem.scalars() {
        return Ok(in_order(elem));
    }
    let held = grid.describe();
    let needed = elem.scalars();
    Err(Error::input(format!(
        "the file has {held}, but {elem} holds {needed} numbers"
    ))
    .help("give a column for each, or a header that names the fields"))
}
