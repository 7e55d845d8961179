//! Typed reading of TOML values, each with its place.

use super::{Literal, Name, Term};
use crate::expr::{self, Expr, Value};
use crate::model::{Error, Lines, Number, Place, Result, Spanned, limits, suggest};
use std::ops::Range;
use std::path::{Path, PathBuf};
use toml_edit::{Item, TableLike};

#[derive(Clone, Copy)]
enum Inner<'a> {
    Value(&'a toml_edit::Value),
    Table(&'a toml_edit::Table),
    Tables(&'a toml_edit::ArrayOfTables),
}

#[derive(Clone)]
pub struct Node<'a> {
    inner: Inner<'a>,
    key: &'a str,
    span: Range<usize>,
    lines: &'a Lines<'a>,
}

pub struct Table<'a> {
    node: Node<'a>,
    table: &'a dyn TableLike,
}

impl<'a> Node<'a> {
    pub fn root(table: &'a toml_edit::Table, lines: &'a Lines<'a>) -> Self {
        Self {
            inner: Inner::Table(table),
            key: "the project",
            span: 0..0,
            lines,
        }
    }

    pub fn place(&self) -> Place {
        self.lines.place(self.span.clone())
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
        if let Inner::Value(value) = self.inner {
            Some(value)
        } else {
            None
        }
    }

    pub fn as_str(&self) -> Option<&'a str> {
        self.value()?.as_str()
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.value()?.as_bool()
    }

    fn as_number(&self) -> Option<Value> {
        let value = self.value()?;
        value
            .as_integer()
            .map(Value::Int)
            .or(value.as_float().map(Value::Float))
    }

    pub fn is_list(&self) -> bool {
        matches!(
            self.inner,
            Inner::Tables(_) | Inner::Value(toml_edit::Value::Array(_))
        )
    }

    pub fn is_table(&self) -> bool {
        matches!(
            self.inner,
            Inner::Table(_) | Inner::Value(toml_edit::Value::InlineTable(_))
        )
    }

    pub fn string(&self) -> Result<Name> {
        self.as_str()
            .map(|text| self.spanned(text.into()))
            .ok_or_else(|| self.expected("text in quotes", "\"text\""))
    }

    pub fn flag(&self) -> Result<bool> {
        self.as_bool()
            .ok_or_else(|| self.expected("true or false", "true"))
    }

    pub fn number(&self) -> Result<Value> {
        self.as_number()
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
        let literal = self
            .as_number()
            .or(self.as_bool().map(|flag| Value::Int(flag.into())));
        let expr = match (literal, self.as_str()) {
            (Some(value), _) => Expr::Literal(value),
            (_, Some(text)) => expr::parse(text).map_err(|why| self.error(why))?,
            _ => return Err(self.expected("a number or an expression", "\"n / 2\"")),
        };
        Ok(self.spanned(expr))
    }

    /// The entries of a list; anything else stands for a list of itself.
    pub fn items(&self) -> Vec<Self> {
        let child = |inner, span: Option<Range<usize>>| Self {
            inner,
            span: span.unwrap_or(self.span.clone()),
            ..*self
        };
        match self.inner {
            Inner::Value(toml_edit::Value::Array(list)) => list
                .iter()
                .map(|v| child(Inner::Value(v), v.span()))
                .collect(),
            Inner::Tables(list) => list
                .iter()
                .map(|table| child(Inner::Table(table), table.span()))
                .collect(),
            _ => vec![self.clone()],
        }
    }

    pub fn list<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        self.check_count(match self.inner {
            Inner::Value(toml_edit::Value::Array(list)) => list.len(),
            Inner::Tables(list) => list.len(),
            _ => 1,
        })?;
        self.items().iter().map(read).collect()
    }

    fn check_count(&self, count: usize) -> Result<()> {
        if count <= limits::PROJECT_ITEMS {
            return Ok(());
        }
        Err(self
            .error(format!(
                "`{}` has more than the limit of {} entries",
                self.key,
                limits::PROJECT_ITEMS
            ))
            .help("use a loop or a file"))
    }

    /// The sizes along one to `most` axes.
    pub fn axes(&self, most: usize) -> Result<Spanned<Vec<Term>>> {
        let axes = self.list(Self::term)?;
        match axes.len() {
            len if (1..=most).contains(&len) => Ok(self.spanned(axes)),
            _ => Err(self.expected(&format!("a list of 1 to {most} sizes"), "[1024]")),
        }
    }

    /// A list of numbers or expressions, with any nested lists flattened.
    pub fn literals(&self) -> Result<Vec<Literal>> {
        Ok(match self.as_number() {
            Some(Value::Int(int)) => vec![Literal::Number(Number::Int(int))],
            Some(Value::Float(float)) => vec![Literal::Number(Number::Float(float))],
            None if self.is_list() => self
                .items()
                .iter()
                .map(Self::literals)
                .collect::<Result<Vec<_>>>()?
                .concat(),
            None => match self.term()? {
                Term {
                    value: Expr::Big(big),
                    ..
                } => vec![Literal::Number(Number::Big(big))],
                term => vec![Literal::Expr(Box::new(term))],
            },
        })
    }

    pub fn range(&self) -> Result<(f64, f64)> {
        match self.list(|item| item.number().map(Value::to_f64))?[..] {
            [low, high] if low < high && (high - low).is_finite() => Ok((low, high)),
            _ => Err(self.expected("a low and a higher number", "[0, 1]")),
        }
    }

    /// A table whose keys are the user's own names.
    pub fn named(&self) -> Result<Vec<(Name, Self)>> {
        let table = self.any_table()?;
        self.check_count(table.table.len())?;
        let entry = |(key, _)| {
            Some((
                Spanned {
                    value: String::from(key),
                    place: table.key_place(key),
                },
                table.get(key)?,
            ))
        };
        Ok(table.table.iter().filter_map(entry).collect())
    }

    fn any_table(&self) -> Result<Table<'a>> {
        let table: &dyn TableLike = match self.inner {
            Inner::Table(table) => table,
            Inner::Value(toml_edit::Value::InlineTable(table)) => table,
            _ => return Err(self.expected("a table", "{ key = 1 }")),
        };
        Ok(Table {
            node: self.clone(),
            table,
        })
    }

    /// A table that may have only these keys.
    pub fn table(&self, keys: &[&str]) -> Result<Table<'a>> {
        let table = self.any_table()?;
        match table.table.iter().find(|(key, _)| !keys.contains(key)) {
            Some((key, _)) => Err(
                Error::input(format!("`{key}` is not a key of {}", self.key))
                    .at(&table.key_place(key))
                    .maybe_help(suggest(key, keys)),
            ),
            None => Ok(table),
        }
    }
}

impl<'a> Table<'a> {
    fn key_span(&self, key: &str) -> Range<usize> {
        self.table
            .key(key)
            .and_then(toml_edit::Key::span)
            .unwrap_or(self.node.span.clone())
    }

    fn key_place(&self, key: &str) -> Place {
        self.node.lines.place(self.key_span(key))
    }

    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        let (key, item) = self.table.get_key_value(key)?;
        let inner = match item {
            Item::Value(value) => Inner::Value(value),
            Item::Table(table) => Inner::Table(table),
            Item::ArrayOfTables(tables) => Inner::Tables(tables),
            Item::None => return None,
        };
        Some(Node {
            inner,
            key: key.get(),
            span: item.span().unwrap_or_else(|| self.key_span(key)),
            lines: self.node.lines,
        })
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).as_ref().map(read).transpose()
    }

    /// The key's value, or the type's default.
    pub fn or_default<T: Default>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Result<T>,
    ) -> Result<T> {
        self.optional(key, read).map(Option::unwrap_or_default)
    }

    pub fn required(&self, key: &str, example: &str) -> Result<Node<'a>> {
        self.get(key).ok_or_else(|| {
            self.node
                .error(format!("`{key}` is missing from {}", self.node.key))
                .help(format!("add {example}"))
        })
    }

    /// The one of `keys` that is present.
    pub fn one_of<'k>(&self, keys: &[&'k str]) -> Result<(&'k str, Node<'a>)> {
        let mut present = keys.iter().filter_map(|&key| Some((key, self.get(key)?)));
        match (present.next(), present.next()) {
            (Some(only), None) => Ok(only),
            (Some((first, _)), Some((second, node))) => Err(node
                .error(format!("`{first}` and `{second}` cannot go together"))
                .help("keep one")),
            (None, _) => Err(self
                .node
                .error(format!("this entry of {} is incomplete", self.node.key))
                .help(format!("add one of {}", keys.join(", ")))),
        }
    }

    /// Refuses keys that would have no effect.
    pub fn refuse(&self, keys: &[&str], why: &str) -> Result<()> {
        match keys.iter().find(|key| self.table.contains_key(key)) {
            Some(key) => Err(Error::input(format!("`{key}` has no meaning {why}"))
                .at(&self.key_place(key))
                .help("remove it")),
            None => Ok(()),
        }
    }
}
