//! Changing a project's text while keeping its comments and order.

use super::{Pass, PassBody, Project};
use crate::model::{Error, Result};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

pub use toml_edit::Value;

/// One step from a table or a list to what it holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// Where something stands in the file, such as `passes`, 0, `global`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address(Vec<Step>);

impl Address {
    pub fn of(keys: &[&str]) -> Self {
        Self(keys.iter().map(|&key| Step::Key(key.into())).collect())
    }

    pub fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[Step::Key(key.into())]].concat())
    }

    pub fn index(&self, index: usize) -> Self {
        Self([&self.0[..], &[Step::Index(index)]].concat())
    }
}

#[derive(Clone, Debug)]
pub enum Edit {
    /// Sets a value, making the tables above it as needed.
    Set(Address, Value),
    Remove(Address),
    /// Adds an empty table to the end of a list of tables.
    Append(Address),
    /// Exchanges a table with the one before it in its list.
    MoveUp(Address),
}

impl Edit {
    pub fn set(keys: &[&str], value: impl Into<Value>) -> Self {
        Self::Set(Address::of(keys), value.into())
    }

    /// Whether it finds its place by a position in a list, which other edits may have moved.
    pub fn goes_by_index(&self) -> bool {
        let (Self::Set(address, _)
        | Self::Remove(address)
        | Self::Append(address)
        | Self::MoveUp(address)) = self;
        address.0.iter().any(|step| matches!(step, Step::Index(_)))
    }
}

/// What a person typed in a field: a TOML number, list or table, and otherwise an expression or a name.
pub fn typed(text: &str) -> Value {
    let parsed = text
        .trim()
        .parse::<Value>()
        .ok()
        .filter(|value| !value.is_datetime());
    parsed
        .unwrap_or_else(|| text.trim().into())
        .decorated("", "")
        .decorated(" ", "")
}

/// A list from entries typed with commas between them; commas in brackets belong to an entry.
pub fn typed_list(text: &str) -> Value {
    let text = text.trim();
    let mut depth = 0;
    let entries = text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .unwrap_or(text)
        .split(|c| {
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
            c == ',' && depth == 0
        });
    let mut list: toml_edit::Array = entries.map(typed).collect();
    list.fmt();
    list.into()
}

pub struct Editor(DocumentMut);

impl Editor {
    pub fn new(text: &str) -> Result<Self> {
        text.parse()
            .map(Self)
            .map_err(|_| Error::input("the project file has an error").help("mend its text first"))
    }

    fn find(&self, address: &Address) -> Option<&Item> {
        address
            .0
            .iter()
            .try_fold(self.0.as_item(), |item, step| match step {
                Step::Key(key) => item.get(key),
                Step::Index(index) => item.get(index),
            })
    }

    pub fn is_table(&self, address: &Address) -> bool {
        self.find(address).is_some_and(Item::is_table_like)
    }

    /// Whether the text has this project's passes at the same addresses, whatever else is wrong with it.
    pub fn has_passes_of(&self, project: &Project) -> bool {
        self.has_passes(&Address::of(&["passes"]), &project.passes)
    }

    fn has_passes(&self, list: &Address, passes: &[Pass]) -> bool {
        let is_there = |(at, pass): (usize, &Pass)| match &*pass.body {
            PassBody::Call(call) => {
                self.shown(&list.index(at).key("kernel"), false) == *call.kernel
            }
            PassBody::Fill(_) => {
                self.is_table(&list.index(at)) && self.find(&list.index(at).key("kernel")).is_none()
            }
            PassBody::Loop(inner) => {
                self.is_table(&list.index(at))
                    && self.has_passes(&list.index(at).key("passes"), inner)
            }
        };
        self.find(&list.index(passes.len())).is_none() && passes.iter().enumerate().all(is_there)
    }

    /// A value as [`typed`] or [`typed_list`] would take it back; empty where there is none.
    pub fn shown(&self, address: &Address, as_list: bool) -> String {
        let show = |value: &Value| {
            value.as_str().map_or_else(
                || value.clone().decorated("", "").to_string(),
                str::to_owned,
            )
        };
        match self
            .find(address)
            .and_then(|item| item.clone().into_value().ok())
        {
            Some(Value::Array(list)) if as_list => {
                list.iter().map(show).collect::<Vec<_>>().join(", ")
            }
            value => value.as_ref().map(show).unwrap_or_default(),
        }
    }

    /// The item at `steps`; missing tables are made on the way.
    fn reach(&mut self, steps: &[Step]) -> Option<&mut Item> {
        steps
            .iter()
            .enumerate()
            .try_fold(self.0.as_item_mut(), |item, (depth, step)| match step {
                Step::Index(index) => item.get_mut(index),
                Step::Key(key) => {
                    let is_inline = item.is_value() || (depth > 0 && key == "args");
                    let table = item.as_table_like_mut()?;
                    if !table.contains_key(key) {
                        let mut new = Table::new();
                        new.set_implicit(depth == 0);
                        table.insert(
                            key,
                            if is_inline {
                                Item::Value(new.into_inline_table().into())
                            } else {
                                new.into()
                            },
                        );
                    }
                    table.get_mut(key)
                }
            })
    }

    pub fn apply(&mut self, edit: Edit) -> Result<()> {
        self.try_apply(edit).ok_or_else(|| {
            Error::input("the project file has changed shape").help("make this change in its text")
        })
    }

    fn try_apply(&mut self, edit: Edit) -> Option<()> {
        let (Edit::Set(address, _)
        | Edit::Remove(address)
        | Edit::Append(address)
        | Edit::MoveUp(address)) = edit.clone();
        if matches!(edit, Edit::Remove(_)) && self.find(&address).is_none() {
            return Some(());
        }
        let (last, above) = address.0.split_last()?;
        // A list of no tables prints as nothing, and a loop without its `passes` is no loop.
        let list = Address(above.into());
        if matches!((&edit, last), (Edit::Remove(_), Step::Index(0)))
            && above.len() > 1
            && self.find(&list.index(1)).is_none()
        {
            self.try_apply(Edit::Remove(list.clone()))?;
            return self.try_apply(Edit::Set(list, typed("[]")));
        }
        let parent = self.reach(above)?;
        match (edit, last, parent) {
            (Edit::Set(_, mut value), Step::Key(key), parent) => {
                match parent.as_table_like_mut()?.get_mut(key) {
                    Some(Item::Value(old)) => {
                        *value.decor_mut() = old.decor().clone();
                        *old = value;
                    }
                    _ => {
                        parent
                            .as_table_like_mut()?
                            .insert(key, toml_edit::value(value));
                        parent
                            .as_inline_table_mut()
                            .into_iter()
                            .for_each(toml_edit::InlineTable::fmt);
                    }
                }
            }
            (Edit::Remove(_), Step::Key(key), parent) => {
                _ = parent.as_table_like_mut()?.remove(key)
            }
            (Edit::Remove(_), &Step::Index(index), Item::ArrayOfTables(list)) => {
                _ = list.remove(index)
            }
            (Edit::Remove(_), &Step::Index(index), parent) => {
                _ = parent.as_array_mut()?.remove(index)
            }
            (Edit::Append(_), Step::Key(key), parent) => {
                match parent
                    .as_table_like_mut()?
                    .entry(key)
                    .or_insert(ArrayOfTables::new().into())
                {
                    Item::ArrayOfTables(list) => list.push(Table::new()),
                    other => other.as_array_mut()?.push(toml_edit::InlineTable::new()),
                }
            }
            (Edit::MoveUp(_), &Step::Index(index @ 1..), Item::ArrayOfTables(list))
                if index < list.len() =>
            {
                let mut tables: Vec<Table> = std::mem::take(list).into_iter().collect();
                // Tables print in the order of their positions, and keep the list's order where those are equal.
                let position = tables[index - 1].position();
                tables.swap(index - 1, index);
                for table in &mut tables[index - 1..=index] {
                    reposition(table, position);
                }
                list.extend(tables);
            }
            (Edit::MoveUp(_), &Step::Index(index @ 1..), Item::Value(Value::Array(list)))
                if index < list.len() =>
            {
                let moved = list.remove(index);
                list.insert(index - 1, moved);
            }
            _ => return None,
        }
        Some(())
    }

    /// Sets a parameter's value, whether it is written plainly or as a table.
    pub fn set_param(&mut self, name: &str, value: &str) -> Result<()> {
        let address = Address::of(&["params", name]);
        self.apply(Edit::Set(
            if self.is_table(&address) {
                address.key("value")
            } else {
                address
            },
            typed(value),
        ))
    }

    /// Rewrites every path in the file.
    pub fn map_paths(&mut self, map: &mut dyn FnMut(&str) -> String) {
        let mut rewrite = |item: Option<&mut Item>| {
            let values: Vec<&mut Value> = match item.and_then(Item::as_value_mut) {
                Some(Value::Array(list)) => list.iter_mut().collect(),
                value => value.into_iter().collect(),
            };
            for value in values {
                if let Some(path) = value.as_str() {
                    let decor = value.decor().clone();
                    *value = map(path).into();
                    *value.decor_mut() = decor;
                }
            }
        };
        for (section, item) in self.0.iter_mut() {
            match section.get() {
                "program" => {
                    for key in ["sources", "include"] {
                        rewrite(existing(item, key));
                    }
                }
                "buffers" | "images" => {
                    let resources = item
                        .as_table_like_mut()
                        .into_iter()
                        .flat_map(|table| table.iter_mut());
                    for (_, resource) in resources {
                        rewrite(existing(resource, "file"));
                    }
                }
                "checks" => (0..)
                    .map_while(|at| {
                        item.get_mut(at).map(|check| {
                            rewrite(existing(check, "expected").filter(|item| item.is_str()))
                        })
                    })
                    .for_each(drop),
                _ => {}
            }
        }
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }
}

fn existing<'a>(item: &'a mut Item, key: &str) -> Option<&'a mut Item> {
    item.as_table_like_mut()?.get_mut(key)
}

fn reposition(table: &mut Table, position: Option<isize>) {
    table.set_position(position);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => reposition(inner, position),
            Item::ArrayOfTables(list) => {
                for inner in list.iter_mut() {
                    reposition(inner, position);
                }
            }
            _ => {}
        }
    }
}
