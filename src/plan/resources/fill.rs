//! The first contents of a resource that no file fills.

use crate::data::{self, Random};
use crate::model::{Column, Elem, Error, Layout, Number, Region, Result, ValueNames};
use crate::plan::Fill;
use crate::plan::scope::{Scope, to_number};
use crate::project::{Init, Literal, Resource, Term};

/// The names that an `init` expression may use: the element's index, its position, and the lane within it.
const INIT_NAMES: [&str; 5] = ["i", "x", "y", "z", "lane"];

pub fn generated(
    resource: &Resource,
    layout: &Layout,
    names: &ValueNames,
    mut scope: Scope<'_>,
) -> Result<Fill> {
    match &*resource.init {
        Init::Unsaid | Init::Zeros | Init::File { .. } => {
            Ok(Fill::Pattern(vec![0; layout.elem.size()]))
        }
        Init::Range => Ok(Fill::Range),
        Init::Random { seed, range } => {
            let seed = seed.unwrap_or_else(|| data::default_seed(&resource.name));
            random(seed, range.as_ref(), &scope).map(Fill::Random)
        }
        Init::Expr(term) => {
            scope.locals = INIT_NAMES.to_vec();
            let values = names.at(0).filter(|_| layout.elem.scalars() == 1);
            let folded = scope.fold_as(term, values)?;
            match folded.literal() {
                Some(value) => {
                    let lanes = vec![to_number(value); layout.elem.scalars()];
                    pack(layout, &lanes).map(Fill::Pattern)
                }
                None => Ok(Fill::Expr(folded.value)),
            }
        }
        Init::List(values) => listed(&numbers(values, &layout.elem, names, &scope)?, layout),
    }
}

/// The numbers of a list that fills elements of `elem` in order.
pub fn numbers(
    values: &[Literal],
    elem: &Elem,
    names: &ValueNames,
    scope: &Scope<'_>,
) -> Result<Vec<Number>> {
    let columns = elem.columns();
    let number = |(value, column): (&Literal, &Column)| match value {
        Literal::Number(number) => Ok(to_number(*number)),
        Literal::Expr(term) => scope.value_as(term, names.at(column.offset)).map(to_number),
    };
    values
        .iter()
        .zip(columns.iter().cycle())
        .map(number)
        .collect()
}

fn random(seed: u64, range: Option<&[Term; 2]>, scope: &Scope<'_>) -> Result<Random> {
    let Some([low, high]) = range else {
        return Ok(Random { seed, range: None });
    };
    let low = to_number(scope.value(low)?);
    let high = to_number(scope.value(high)?);
    Random::within(seed, low, high).ok_or_else(|| {
        Error::input("the random range is empty")
            .help("write the low end first; the high end is left out")
    })
}

fn listed(values: &[Number], layout: &Layout) -> Result<Fill> {
    let given = values.len();
    let needed = layout.len() * layout.elem.scalars();
    if given == needed {
        pack(layout, values).map(Fill::Bytes)
    } else if given == layout.elem.scalars() {
        pack(layout, values).map(Fill::Pattern)
    } else {
        let message = format!("the list has {given} numbers, but {layout} holds {needed}");
        Err(Error::input(message).help(
            "list them all, or one element to repeat; without a shape, the list gives the length",
        ))
    }
}

/// The bytes of as many elements as `values` fill.
fn pack(layout: &Layout, values: &[Number]) -> Result<Vec<u8>> {
    let lanes = layout.elem.scalars();
    let elements = Region::run(0, values.len() / lanes);
    let value = |index: usize, lane: usize| Ok(values[index * lanes + lane]);
    data::generate(layout, elements, value).map_err(Error::input)
}
