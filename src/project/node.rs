//! Typed reading of TOML values, each with its place.

use super::places::PlaceFinder;
use super::{Literal, Name, Term};
use crate::expr::{self, Expr, Value};
use crate::model::{Error, Place, Result, Spanned, limits, suggest};
use std::ops::Range;
use std::path::{Path, PathBuf};
use toml_edit::TableLike;

mod table;

pub use table::TableNode;

#[derive(Clone, Copy)]
enum TomlItem<'a> {
    Value(&'a toml_edit::Value),
    Table(&'a toml_edit::Table),
    Tables(&'a toml_edit::ArrayOfTables),
}

/// A value, a list or a table of the project file.
#[derive(Clone)]
pub struct TomlNode<'a> {
    item: TomlItem<'a>,
    /// What messages call it.
    key: &'a str,
    span: Range<usize>,
    /// The whole file.
    text: &'a str,
    places: &'a PlaceFinder<'a>,
}

impl<'a> TomlNode<'a> {
    pub fn root(document: &'a toml_edit::Document<&'a str>, places: &'a PlaceFinder<'a>) -> Self {
        Self {
            item: TomlItem::Table(document.as_table()),
            key: "the project",
            span: 0..0,
            text: document.raw(),
            places,
        }
    }

    /// Where it starts in the file, in bytes.
    pub fn offset(&self) -> usize {
        self.span.start
    }

    pub fn place(&self) -> Place {
        self.places.place(self.span.clone())
    }

    pub fn spanned<T>(&self, value: T) -> Spanned<T> {
        Spanned {
            value,
            place: self.place(),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).at(&self.place())
    }

    pub fn expected(&self, what: &str, example: &str) -> Error {
        self.error(format!("`{}` must be {what}", self.key))
            .help(format!("for example, {} = {example}", self.key))
    }

    fn value(&self) -> Option<&'a toml_edit::Value> {
        match self.item {
            TomlItem::Value(value) => Some(value),
            _ => None,
        }
    }

    /// Its text in the file, with any quotes.
    fn written(&self) -> &'a str {
        &self.text[self.span.clone()]
    }

    pub fn as_str(&self) -> Option<&'a str> {
        self.value()?.as_str()
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.value()?.as_bool()
    }

    /// TOML has no integers of 2^63 or more, so those count as numbers although they are in quotes.
    pub fn as_number(&self) -> Option<Value> {
        match self.value()? {
            toml_edit::Value::Integer(integer) => Some(Value::Int(*integer.value())),
            toml_edit::Value::Float(float) => Some(Value::Float(*float.value())),
            toml_edit::Value::String(text) => {
                expr::parse_number(text.value()).filter(|value| matches!(value, Value::Big(_)))
            }
            _ => None,
        }
    }

    /// As `as_number`, but an integer that is written with ".0" keeps all its digits.
    fn as_exact_number(&self) -> Option<Value> {
        const MAY_BE_ROUNDED_FROM: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match self.as_number()? {
            Value::Float(float) if float.abs() >= MAY_BE_ROUNDED_FROM => {
                expr::parse_number(self.written()).or(Some(Value::Float(float)))
            }
            number => Some(number),
        }
    }

    pub fn is_list(&self) -> bool {
        matches!(
            self.item,
            TomlItem::Tables(_) | TomlItem::Value(toml_edit::Value::Array(_))
        )
    }

    pub fn is_table(&self) -> bool {
        matches!(
            self.item,
            TomlItem::Table(_) | TomlItem::Value(toml_edit::Value::InlineTable(_))
        )
    }

    pub fn string(&self) -> Result<Name> {
        self.as_str()
            .map(|text| self.spanned(text.into()))
            .ok_or_else(|| self.expected("text in quotes", "\"text\""))
    }

    pub fn boolean(&self) -> Result<bool> {
        self.as_bool()
            .ok_or_else(|| self.expected("true or false", "true"))
    }

    pub fn number(&self) -> Result<Value> {
        self.as_exact_number()
            .ok_or_else(|| self.expected("a number, without quotes", "2"))
    }

    /// A path relative to `folder`. A project saved on Windows may use backslashes.
    pub fn path(&self, folder: &Path) -> Result<Spanned<PathBuf>> {
        Ok(self.spanned(folder.join(self.string()?.replace('\\', "/"))))
    }

    /// One of `options`, by its name in any letter case.
    pub fn choice<T: Copy>(&self, options: &[T], name: impl Fn(T) -> &'static str) -> Result<T> {
        let text = self.string()?;
        let bare = ["CL_", "CLK_"]
            .iter()
            .find_map(|prefix| text.strip_prefix(prefix))
            .unwrap_or(&text);
        options
            .iter()
            .copied()
            .find(|&option| name(option).eq_ignore_ascii_case(bare))
            .ok_or_else(|| {
                self.error(format!("`{}` is not a known {}", *text, self.key))
                    .maybe_help(suggest(bare, options.iter().map(|&option| name(option))))
            })
    }

    pub fn term(&self) -> Result<Term> {
        let expr = if let Some(number) = self.as_exact_number() {
            Expr::Literal(number)
        } else if let Some(boolean) = self.as_bool() {
            Expr::int(boolean.into())
        } else if let Some(text) = self.as_str() {
            expr::parse(text).map_err(|error| {
                Error::input(error.message).at(&self.place_in_string(text, error.span))
            })?
        } else {
            return Err(self.expected("a number or an expression", "\"n / 2\""));
        };
        Ok(self.spanned(expr))
    }

    /// `name`, or `name[index]` for one of an array's.
    pub fn resource(&self) -> Result<Term> {
        let term = self.term()?;
        match term.resource_name() {
            Some(_) => Ok(term),
            None => Err(self.expected("the name of a buffer or an image", "\"data\"")),
        }
    }

    /// The place of a part of this string's `contents`. With escapes, it is the whole string's.
    fn place_in_string(&self, contents: &str, part: Range<usize>) -> Place {
        match self.written().find(contents) {
            Some(quotes @ 1..) => {
                let start = self.span.start + quotes + part.start;
                self.places.place(start..start + part.len().max(1))
            }
            _ => self.place(),
        }
    }

    /// The entries of a list. Anything else stands for a list of itself.
    pub fn items(&self) -> Vec<Self> {
        let child = |item, span: Option<Range<usize>>| Self {
            item,
            span: span.unwrap_or(self.span.clone()),
            ..*self
        };
        match self.item {
            TomlItem::Value(toml_edit::Value::Array(list)) => list
                .iter()
                .map(|value| child(TomlItem::Value(value), value.span()))
                .collect(),
            TomlItem::Tables(list) => list
                .iter()
                .map(|table| child(TomlItem::Table(table), table.span()))
                .collect(),
            _ => vec![self.clone()],
        }
    }

    pub fn list<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        self.check_count(match self.item {
            TomlItem::Value(toml_edit::Value::Array(list)) => list.len(),
            TomlItem::Tables(list) => list.len(),
            _ => 1,
        })?;
        self.items().iter().map(read).collect()
    }

    fn check_count(&self, count: usize) -> Result<()> {
        let most = limits::PROJECT_ITEMS;
        if count <= most {
            return Ok(());
        }
        let message = format!("`{}` has more than the limit of {most} entries", self.key);
        Err(self.error(message).help("use a loop or a file"))
    }

    /// The sizes along one to `most` axes.
    pub fn axes(&self, most: usize) -> Result<Spanned<Vec<Term>>> {
        let axes = self.list(Self::term)?;
        if (1..=most).contains(&axes.len()) {
            Ok(self.spanned(axes))
        } else {
            Err(self.expected(&format!("a list of 1 to {most} sizes"), "[1024]"))
        }
    }

    /// A list of numbers or expressions, with any nested lists flattened.
    pub fn literals(&self) -> Result<Vec<Literal>> {
        let mut literals = Vec::new();
        self.collect_literals(&mut literals)?;
        Ok(literals)
    }

    fn collect_literals(&self, out: &mut Vec<Literal>) -> Result<()> {
        if self.is_list() {
            let items = self.items();
            return items.iter().try_for_each(|item| item.collect_literals(out));
        }
        out.push(match self.as_exact_number() {
            Some(number) => Literal::Number(number),
            None => Literal::Expr(Box::new(self.term()?)),
        });
        Ok(())
    }

    /// The value as the text that a define or `--set` would give it.
    pub fn literal_text(&self) -> Result<String> {
        if let Some(text) = self.as_str() {
            Ok(text.into())
        } else if let Some(flag) = self.as_bool() {
            Ok(u8::from(flag).to_string())
        } else if self.is_list() {
            Ok(self.list(Self::literal_text)?.join(", "))
        } else {
            Ok(self.number()?.to_string())
        }
    }

    pub fn range(&self) -> Result<(f64, f64)> {
        match self.list(|item| item.number().map(Value::to_f64))?[..] {
            [low, high] if low < high && (high - low).is_finite() => Ok((low, high)),
            _ => Err(self.expected("a low and a higher number", "[0, 1]")),
        }
    }

    /// The entries of a table whose keys are the user's own names.
    pub fn named(&self) -> Result<Vec<(Name, Self)>> {
        let table = self.any_table()?;
        self.check_count(table.entries.len())?;
        let entry = |(key, _)| {
            let name = Spanned {
                value: String::from(key),
                place: table.key_place(key),
            };
            Some((name, table.get(key)?))
        };
        Ok(table.entries.iter().filter_map(entry).collect())
    }

    fn any_table(&self) -> Result<TableNode<'a>> {
        let entries: &dyn TableLike = match self.item {
            TomlItem::Table(table) => table,
            TomlItem::Value(toml_edit::Value::InlineTable(table)) => table,
            _ => return Err(self.expected("a table", "{ key = 1 }")),
        };
        Ok(TableNode {
            node: self.clone(),
            entries,
        })
    }

    /// A table that may have only these keys.
    pub fn table(&self, keys: &[&str]) -> Result<TableNode<'a>> {
        let table = self.any_table()?;
        let Some((key, _)) = table.entries.iter().find(|(key, _)| !keys.contains(key)) else {
            return Ok(table);
        };
        Err(
            Error::input(format!("`{key}` is not a key of {}", self.key))
                .at(&table.key_place(key))
                .maybe_help(suggest(key, keys)),
        )
    }
}
