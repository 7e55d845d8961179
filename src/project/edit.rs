//! Changing a project's text while keeping its comments and order.

mod address;
mod typed;

pub use address::Address;
pub use toml_edit::Value;
pub use typed::{typed, typed_list};

use super::{Pass, PassBody, Project};
use crate::model::{Error, Result};
use address::AddressStep;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table};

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
        let mut steps = address.steps().iter();
        steps.any(|step| matches!(step, AddressStep::Index(_)))
    }
}

pub struct Editor(DocumentMut);

impl Editor {
    pub fn new(text: &str) -> Result<Self> {
        text.parse()
            .map(Self)
            .map_err(|_| Error::input("the project file has an error").help("mend its text first"))
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    fn find(&self, address: &Address) -> Option<&Item> {
        let mut steps = address.steps().iter();
        steps.try_fold(self.0.as_item(), |item, step| match step {
            AddressStep::Key(key) => item.get(key),
            AddressStep::Index(index) => item.get(index),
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
        let has_more = self.find(&list.index(passes.len())).is_some();
        let mut passes = passes.iter().enumerate();
        !has_more && passes.all(|(at, pass)| self.has_pass(&list.index(at), pass))
    }

    fn has_pass(&self, address: &Address, pass: &Pass) -> bool {
        let kernel = address.key("kernel");
        match &*pass.body {
            PassBody::Call(call) => self.shown(&kernel, false) == *call.kernel,
            PassBody::Fill(_) | PassBody::Copy(_) => {
                self.is_table(address) && self.find(&kernel).is_none()
            }
            PassBody::Loop(inner) => {
                self.is_table(address) && self.has_passes(&address.key("passes"), inner)
            }
        }
    }

    /// A value as [`typed`] or [`typed_list`] would take it back. It is empty where there is none.
    pub fn shown(&self, address: &Address, as_list: bool) -> String {
        let show = |value: &Value| match value.as_str() {
            Some(text) => text.to_owned(),
            None => value.clone().decorated("", "").to_string(),
        };
        let item = self.find(address).cloned();
        match item.and_then(|item| item.into_value().ok()) {
            Some(Value::Array(list)) if as_list => {
                list.iter().map(show).collect::<Vec<_>>().join(", ")
            }
            value => value.as_ref().map(show).unwrap_or_default(),
        }
    }

    pub fn apply(&mut self, edit: Edit) -> Result<()> {
        let applied = match edit {
            Edit::Set(address, value) => self.set(&address, value),
            Edit::Remove(address) => self.remove(&address),
            Edit::Append(address) => self.append(&address),
            Edit::MoveUp(address) => self.move_up(&address),
        };
        applied.ok_or_else(|| {
            Error::input("the project file has changed shape").help("make this change in its text")
        })
    }

    /// Sets a parameter's value, whether it is written plainly or as a table.
    pub fn set_param(&mut self, name: &str, value: &str) -> Result<()> {
        let mut address = Address::of(&["params", name]);
        if self.is_table(&address) {
            address = address.key("value");
        }
        self.apply(Edit::Set(address, typed(value)))
    }

    /// The item at `address`. Missing tables are made on the way.
    fn find_or_create(&mut self, address: &Address) -> Option<&mut Item> {
        let mut steps = address.steps().iter().enumerate();
        steps.try_fold(self.0.as_item_mut(), |item, (depth, step)| match step {
            AddressStep::Index(index) => item.get_mut(index),
            AddressStep::Key(key) => {
                let is_inline = item.is_value() || (depth > 0 && key == "args");
                let table = item.as_table_like_mut()?;
                if !table.contains_key(key) {
                    table.insert(key, new_table(is_inline, depth));
                }
                table.get_mut(key)
            }
        })
    }

    fn set(&mut self, address: &Address, value: Value) -> Option<()> {
        let (table, AddressStep::Key(key)) = address.split_last()? else {
            return None;
        };
        let table = self.find_or_create(&table)?;
        if let Some(Item::Value(old)) = child(table, key) {
            replace_keeping_comments(old, value);
            return Some(());
        }
        table.as_table_like_mut()?.insert(key, Item::Value(value));
        if let Some(inline) = table.as_inline_table_mut() {
            inline.fmt();
        }
        Some(())
    }

    fn remove(&mut self, address: &Address) -> Option<()> {
        if self.find(address).is_none() {
            return Some(());
        }
        let (parent, step) = address.split_last()?;
        let is_only_entry = *step == AddressStep::Index(0) && self.find(&parent.index(1)).is_none();
        // A list of no tables prints as nothing, and a loop without its `passes` is no loop.
        if is_only_entry && parent.steps().len() > 1 {
            self.remove(&parent)?;
            return self.set(&parent, typed("[]"));
        }
        match (step, self.find_or_create(&parent)?) {
            (AddressStep::Key(key), table) => _ = table.as_table_like_mut()?.remove(key),
            (&AddressStep::Index(index), Item::ArrayOfTables(list)) => _ = list.remove(index),
            (&AddressStep::Index(index), list) => _ = list.as_array_mut()?.remove(index),
        }
        Some(())
    }

    fn append(&mut self, address: &Address) -> Option<()> {
        let (table, AddressStep::Key(key)) = address.split_last()? else {
            return None;
        };
        let table = self.find_or_create(&table)?.as_table_like_mut()?;
        match table.entry(key).or_insert(ArrayOfTables::new().into()) {
            Item::ArrayOfTables(list) => list.push(Table::new()),
            inline => inline.as_array_mut()?.push(InlineTable::new()),
        }
        Some(())
    }

    fn move_up(&mut self, address: &Address) -> Option<()> {
        self.find(address)?;
        let (list, &AddressStep::Index(index @ 1..)) = address.split_last()? else {
            return None;
        };
        match self.find_or_create(&list)? {
            Item::ArrayOfTables(list) => swap_with_previous(list, index),
            inline => {
                let list = inline.as_array_mut()?;
                let moved = list.remove(index);
                list.insert(index - 1, moved);
            }
        }
        Some(())
    }

    /// Rewrites every path in the file.
    pub fn map_paths(&mut self, map: &mut dyn FnMut(&str) -> String) {
        for (section, item) in self.0.iter_mut() {
            match section.get() {
                "program" => map_program_paths(item, map),
                "programs" => {
                    let table = item.as_table_like_mut().into_iter();
                    for (_, program) in table.flat_map(|table| table.iter_mut()) {
                        map_program_paths(program, map);
                    }
                }
                "buffers" | "images" => {
                    let table = item.as_table_like_mut().into_iter();
                    for (_, resource) in table.flat_map(|table| table.iter_mut()) {
                        map_strings(child(resource, "file"), map);
                    }
                }
                "checks" => {
                    let mut index = 0;
                    while let Some(check) = item.get_mut(index) {
                        let file = child(check, "expected").filter(|item| item.is_str());
                        map_strings(file, map);
                        index += 1;
                    }
                }
                _ => {}
            }
        }
    }
}

fn map_program_paths(program: &mut Item, map: &mut dyn FnMut(&str) -> String) {
    map_strings(child(program, "sources"), map);
    map_strings(child(program, "include"), map);
}

fn child<'a>(table: &'a mut Item, key: &str) -> Option<&'a mut Item> {
    table.as_table_like_mut()?.get_mut(key)
}

fn new_table(is_inline: bool, depth: usize) -> Item {
    if is_inline {
        return Item::Value(InlineTable::new().into());
    }
    let mut table = Table::new();
    // `[buffers]` needs no header of its own above `[buffers.a]`.
    table.set_implicit(depth == 0);
    table.into()
}

fn replace_keeping_comments(old: &mut Value, mut new: Value) {
    *new.decor_mut() = old.decor().clone();
    *old = new;
}

/// Rewrites a string, or each string of a list.
fn map_strings(item: Option<&mut Item>, map: &mut dyn FnMut(&str) -> String) {
    let values: Vec<&mut Value> = match item.and_then(Item::as_value_mut) {
        Some(Value::Array(list)) => list.iter_mut().collect(),
        value => value.into_iter().collect(),
    };
    for value in values {
        if let Some(text) = value.as_str() {
            let mapped = map(text).into();
            replace_keeping_comments(value, mapped);
        }
    }
}

fn swap_with_previous(list: &mut ArrayOfTables, index: usize) {
    let mut tables: Vec<Table> = std::mem::take(list).into_iter().collect();
    // Tables print in the order of their positions, and in the list's order where those are equal.
    let position = tables[index - 1].position();
    tables.swap(index - 1, index);
    for table in &mut tables[index - 1..=index] {
        reposition(table, position);
    }
    list.extend(tables);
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
