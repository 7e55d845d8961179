//! Reading a TOML table by key.

use super::{TomlItem, TomlNode};
use crate::model::{Error, Place, Result};
use std::ops::Range;
use toml_edit::{Item, TableLike};

pub struct TableNode<'a> {
    pub(super) node: TomlNode<'a>,
    pub(super) entries: &'a dyn TableLike,
}

impl<'a> TableNode<'a> {
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.node.error(message)
    }

    fn key_span(&self, key: &str) -> Range<usize> {
        let span = self.entries.key(key).and_then(toml_edit::Key::span);
        span.unwrap_or(self.node.span.clone())
    }

    pub(super) fn key_place(&self, key: &str) -> Place {
        self.node.places.place(self.key_span(key))
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    pub fn get(&self, key: &str) -> Option<TomlNode<'a>> {
        let (key, entry) = self.entries.get_key_value(key)?;
        let item = match entry {
            Item::Value(value) => TomlItem::Value(value),
            Item::Table(table) => TomlItem::Table(table),
            Item::ArrayOfTables(tables) => TomlItem::Tables(tables),
            Item::None => return None,
        };
        Some(TomlNode {
            item,
            key: key.get(),
            span: entry.span().unwrap_or_else(|| self.key_span(key)),
            ..self.node
        })
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&TomlNode<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).as_ref().map(read).transpose()
    }

    pub fn optional_text(&self, key: &str) -> Result<Option<String>> {
        self.optional(key, |node| Ok(node.string()?.value))
    }

    /// The key's value, or the type's default.
    pub fn or_default<T: Default>(
        &self,
        key: &str,
        read: impl FnOnce(&TomlNode<'a>) -> Result<T>,
    ) -> Result<T> {
        self.optional(key, read).map(Option::unwrap_or_default)
    }

    pub fn required(&self, key: &str, example: &str) -> Result<TomlNode<'a>> {
        self.get(key).ok_or_else(|| {
            self.error(format!("`{key}` is missing from {}", self.node.key))
                .help(format!("add {example}"))
        })
    }

    /// The one of `keys` that is present.
    pub fn one_of<'k>(&self, keys: &[&'k str]) -> Result<(&'k str, TomlNode<'a>)> {
        let mut present = keys.iter().filter_map(|&key| Some((key, self.get(key)?)));
        match (present.next(), present.next()) {
            (Some(only), None) => Ok(only),
            (Some((first, _)), Some((second, node))) => Err(node
                .error(format!("`{first}` and `{second}` cannot go together"))
                .help("keep one")),
            (None, _) => Err(self
                .error(format!("this entry of {} is incomplete", self.node.key))
                .help(format!("add one of {}", keys.join(", ")))),
        }
    }

    /// Refuses keys that would have no effect.
    pub fn refuse(&self, keys: &[&str], why: &str) -> Result<()> {
        match keys.iter().find(|key| self.has(key)) {
            Some(key) => Err(Error::input(format!("`{key}` has no meaning {why}"))
                .at(&self.key_place(key))
                .help("remove it")),
            None => Ok(()),
        }
    }
}
