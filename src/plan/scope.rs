//! What the names in an expression mean, where it stands.

use super::Params;
use crate::expr::{Ref, Value, array_name};
use crate::model::{Column, EnumType, Layout, Number, Result, suggest};
use crate::project::Term;

const PROPERTIES: [&str; 6] = ["width", "height", "depth", "shape", "len", "bytes"];
pub(super) const FRAME_NAMES: [&str; 3] = ["frame", "time", "mouse"];

/// A resource as expressions see it.
pub struct Known<'a> {
    pub name: &'a str,
    pub layout: &'a Layout,
    /// Whether it swaps with one of another shape, so that its size is known only in a frame.
    pub resizes: bool,
}

pub struct Scope<'a> {
    pub params: &'a Params,
    pub resources: Vec<Known<'a>>,
    /// Names that get their values later: loop indices, or those of an `init`.
    pub locals: Vec<&'a str>,
    pub in_frame: bool,
    /// Folding then only checks a term, and leaves it as it was written.
    pub keeps_names: bool,
}

pub fn to_number(value: Value) -> Number {
    match value {
        Value::Int(integer) => Number::Int(integer),
        Value::Big(integer) => Number::Big(integer),
        Value::Float(float) => Number::Float(float),
    }
}

pub fn to_value(number: Number) -> Value {
    match number {
        Number::Int(integer) => Value::Int(integer),
        Number::Big(integer) => Value::Big(integer),
        Number::Float(float) => Value::Float(float),
    }
}

/// `.width`, `.len` and the like; `None` for another field.
pub fn property(layout: &Layout, at: Ref<'_>) -> Option<Result<Value, String>> {
    let count = match (at.field?, at.index) {
        ("width", None) => layout.extent()[0],
        ("height", None) => layout.extent()[1],
        ("depth", None) => layout.extent()[2],
        ("len", None) => layout.len(),
        ("bytes", None) => layout.size_bytes(),
        ("shape", axis) => match axis.and_then(|axis| layout.shape.get(axis)) {
            Some(&len) => len,
            None => {
                return Some(Err(format!(
                    "`{}` is {layout}: its axes are shape[0] to shape[{}]",
                    at.name,
                    layout.shape.len() - 1
                )));
            }
        },
        _ => return None,
    };
    Some(Ok(Value::Int(count as i64)))
}

/// The element and the column that `name[i]` or `name.field[i]` reads.
pub fn element_column(layout: &Layout, at: Ref<'_>) -> Result<(usize, Column), String> {
    let name = at.name;
    let Some(index) = at.index else {
        return Err(match at.field {
            Some(field) => format!(
                "`{name}` has no `{field}`; {}",
                suggest(field, PROPERTIES).unwrap_or_default()
            ),
            None => format!(
                "`{name}` is {layout}, not a number; use {name}.len, {name}.width or {name}[0]"
            ),
        });
    };
    let columns = layout.elem.columns();
    match columns
        .iter()
        .find(|column| column.name == at.field.unwrap_or(""))
    {
        None => Err(format!(
            "`{name}` holds {}; pick a part, as in {name}.{}[0]",
            layout.elem, columns[0].name
        )),
        Some(_) if index >= layout.len() => Err(format!(
            "`{name}` has no element {index}: it has {}",
            layout.len()
        )),
        Some(column) => Ok((index, column.clone())),
    }
}

/// It may be an array as a whole, or a member that the array lacks.
pub fn unknown_name<'a>(name: &str, resources: impl Iterator<Item = &'a str>) -> String {
    let array = array_name(name);
    match resources
        .filter(|other| *other != array && array_name(other) == array)
        .last()
    {
        Some(_) if name == array => {
            format!("`{name}` is an array; pick a member and a part, as in {name}[0].len")
        }
        Some(last) => format!("there is no `{name}`: the array goes from {array}[0] to {last}"),
        None => format!("there is no `{name}`"),
    }
}

impl Scope<'_> {
    fn lookup(&self, at: Ref<'_>) -> Result<Option<Value>, String> {
        let name = at.name;
        if let Some(value) = self
            .params
            .lookup(at)
            .filter(|_| !self.locals.contains(&name) || self.params.get(name).is_some())
        {
            return value.map(Some);
        }
        let later = |is_well_formed: bool, form: &str| match (
            is_well_formed,
            self.in_frame || self.locals.contains(&name),
        ) {
            (false, _) => Err(format!("`{name}` is {form}")),
            (_, false) => Err(format!(
                "`{name}` changes while frames run, so it cannot be used here"
            )),
            _ => Ok(None),
        };
        let is_plain = at.field.is_none() && at.index.is_none();
        match self.resources.iter().find(|known| known.name == name) {
            _ if is_plain && self.locals.contains(&name) => Ok(None),
            Some(known) => match property(known.layout, at) {
                Some(value) => value.map(|value| (!known.resizes).then_some(value)),
                None => element_column(known.layout, at).and_then(|_| later(true, "")),
            },
            None if name == "mouse" => later(
                matches!((at.field, at.index), (Some("x" | "y" | "down"), None)),
                "used as mouse.x, mouse.y or mouse.down",
            ),
            None if FRAME_NAMES.contains(&name) || self.locals.contains(&name) => {
                later(is_plain, "one number, and has no parts")
            }
            None => Err(unknown_name(
                name,
                self.resources.iter().map(|known| known.name),
            )),
        }
    }

    pub fn knows(&self, name: &str) -> bool {
        name == "device" || self.names().contains(&name)
    }

    pub fn names(&self) -> Vec<&str> {
        let resources = self
            .resources
            .iter()
            .flat_map(|known| [known.name, array_name(known.name)]);
        let mut names: Vec<&str> = self
            .params
            .names()
            .chain(resources)
            .chain(self.locals.iter().copied())
            .chain(FRAME_NAMES)
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Its value, if that is known before any frame runs.
    pub fn constant(&self, term: &Term) -> Option<Value> {
        term.fold(&|at| self.lookup(at)).ok()?.literal()
    }

    /// The term with all that is known now filled in.
    pub fn fold(&self, term: &Term) -> Result<Term> {
        self.fold_as(term, None)
    }

    /// The same for a value of an enum, whose constants it may name. The project's own names come first.
    pub fn fold_as(&self, term: &Term, values: Option<&EnumType>) -> Result<Term> {
        let constant = |name: &str| values?.value(name).filter(|_| !self.knows(name));
        let lookup = |at: Ref<'_>| match constant(at.name) {
            Some(number) if at.field.is_none() && at.index.is_none() => Ok(Some(to_value(number))),
            _ => self.lookup(at),
        };
        let folded = term.fold(&lookup).map_err(|why| {
            let mut names = term.names().into_iter();
            let unknown = names.find(|name| !self.knows(name) && constant(name).is_none());
            let help = unknown.and_then(|name| match values {
                Some(values) => values.help(name),
                None => suggest(name, self.names()),
            });
            term.error(why).maybe_help(help)
        })?;
        match (values, folded.literal()) {
            (Some(values), Some(value)) if !values.admits(to_number(value)) => Err(term
                .error(format!("{value} is not a {}", values.name))
                .help("use 0 or 1, or false or true")),
            _ if self.keeps_names && term.names().into_iter().all(|name| self.knows(name)) => {
                Ok(term.clone())
            }
            _ => Ok(term.with(folded)),
        }
    }

    pub fn value(&self, term: &Term) -> Result<Value> {
        self.value_as(term, None)
    }

    pub fn value_as(&self, term: &Term, values: Option<&EnumType>) -> Result<Value> {
        self.fold_as(term, values)?
            .eval(&|_| Ok(None))
            .map_err(|why| term.error(why))
    }
}
