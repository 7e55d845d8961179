//! Making one element, such as a struct that is passed by value, from the expressions that a project gives for it.

use super::scope::{Scope, to_number};
use crate::data::write_sample;
use crate::expr::{Env, Expr};
use crate::model::{
    Column, Elem, Error, Layout, Number, Result, Scalar, StructType, ValueNames, suggest,
};
use crate::project::{ArgValue, ParamValue, Term};
use serde::{Deserialize, Serialize};

/// An expression for each scalar, by its offset. What no part covers is zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packing {
    pub elem: Elem,
    pub parts: Vec<(usize, Scalar, Term)>,
}

impl Packing {
    /// Spreads a value over an element: one number fills a vector, a list fills in order, a table by field.
    pub(super) fn new(
        elem: &Elem,
        names: &ValueNames,
        value: &ArgValue,
        scope: &Scope<'_>,
    ) -> Result<Self> {
        let mut spreader = Spreader {
            scope,
            names,
            parts: Vec::new(),
        };
        spreader.spread(elem, &[], 0, value)?;
        Ok(Self {
            elem: elem.clone(),
            parts: spreader.parts,
        })
    }

    /// The element's bytes, for a value argument or, given its layout, for a resource.
    pub fn pack(&self, env: Env<'_>, layout: Option<&Layout>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.elem.size()];
        for &(offset, scalar, ref term) in &self.parts {
            let write = |value: Number| match layout {
                Some(layout) => {
                    let name = String::new();
                    let column = Column {
                        name,
                        offset,
                        scalar,
                    };
                    write_sample(layout, &column, value, &mut bytes)
                }
                None => scalar.write(value, &mut bytes[offset..]),
            };
            term.eval(env)
                .map(to_number)
                .and_then(write)
                .map_err(|why| {
                    term.error(why)
                        .help("give a value of that type; // and floor() give whole numbers")
                })?;
        }
        Ok(bytes)
    }
}

struct Spreader<'a> {
    scope: &'a Scope<'a>,
    names: &'a ValueNames,
    parts: Vec<(usize, Scalar, Term)>,
}

impl Spreader<'_> {
    /// Fills an array of `elem` with sizes `dims`, or one `elem` if there are none.
    fn spread(
        &mut self,
        elem: &Elem,
        dims: &[usize],
        offset: usize,
        value: &ArgValue,
    ) -> Result<()> {
        match (dims, elem) {
            ([count, rest @ ..], _) => {
                let stride = rest.iter().product::<usize>() * elem.size();
                // An array's list may be short, as in C.
                for (at, item) in self.items(value, *count, 0)?.iter().enumerate() {
                    self.spread(elem, rest, offset + at * stride, item)?;
                }
                Ok(())
            }
            ([], &Elem::Vector(scalar, 1)) => self.spread_scalar(scalar, offset, value),
            ([], &Elem::Vector(scalar, lanes)) => {
                for (lane, item) in self.items(value, lanes, lanes)?.iter().enumerate() {
                    self.spread_scalar(scalar, offset + lane * scalar.size(), item)?;
                }
                Ok(())
            }
            ([], Elem::Struct(def)) => self.spread_struct(elem, def, offset, value),
        }
    }

    fn spread_scalar(&mut self, scalar: Scalar, offset: usize, value: &ArgValue) -> Result<()> {
        let ArgValue::Term(term) = value else {
            return Err(takes(format!("one {}", scalar.name()), value));
        };
        let folded = self.scope.fold_as(term, self.names.at(offset))?;
        self.parts.push((offset, scalar, folded));
        Ok(())
    }

    fn spread_struct(
        &mut self,
        elem: &Elem,
        def: &StructType,
        offset: usize,
        value: &ArgValue,
    ) -> Result<()> {
        if let Some(array) = elem.as_array() {
            return self.spread(&array.elem, &array.dims, offset, value);
        }
        let fields = match value {
            ArgValue::Fields(fields) => fields,
            ArgValue::Term(term) if term.literal().is_some_and(|zero| !zero.is_true()) => {
                return Ok(());
            }
            _ => {
                let first = &def.fields[0].name;
                return Err(takes(
                    format!("{elem}, written as {{ {first} = … }}"),
                    value,
                ));
            }
        };
        for (name, value) in fields.iter() {
            let Some(field) = def.fields.iter().find(|field| field.name == **name) else {
                let help = suggest(name, def.fields.iter().map(|field| &field.name));
                let message = format!("{elem} has no field `{}`", **name);
                return Err(name.error(message).maybe_help(help));
            };
            self.spread(&field.elem, &field.dims, offset + field.offset, value)?;
        }
        Ok(())
    }

    /// The value as a list of `least` to `count` items.
    fn items(&self, value: &ArgValue, count: usize, least: usize) -> Result<Vec<ArgValue>> {
        let items = match value {
            ArgValue::Term(term) => self.items_of_term(term, count),
            ArgValue::List(list) => list.value.clone(),
            ArgValue::Fields(_) => return Err(takes(format!("a list of {count} values"), value)),
        };
        if !(least..=count).contains(&items.len()) {
            return Err(takes(format!("{count} values, not {}", items.len()), value));
        }
        Ok(items)
    }

    /// A vector parameter and `mouse` give their parts. Any other expression is repeated.
    fn items_of_term(&self, term: &Term, count: usize) -> Vec<ArgValue> {
        let name = term.bare_name().unwrap_or_default();
        let part = |field: Option<&str>, index: Option<usize>| {
            ArgValue::Term(term.with(Expr::Name {
                name: name.into(),
                field: field.map(Into::into),
                index: index.map(|index| Box::new(Expr::int(index as i64))),
            }))
        };
        match self.scope.params.get(name) {
            Some(ParamValue::Vector(values)) => {
                (0..values.len()).map(|at| part(None, Some(at))).collect()
            }
            None if name == "mouse" => {
                let fields = ["x", "y", "down"].into_iter().take(count);
                fields.map(|field| part(Some(field), None)).collect()
            }
            _ => vec![ArgValue::Term(term.clone()); count],
        }
    }
}

fn takes(wanted: String, given: &ArgValue) -> Error {
    Error::input(format!("it takes {wanted}")).at(given.place())
}
