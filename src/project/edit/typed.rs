//! From what a person types, in a field or after a flag, to a TOML value. Quotes may be left out.

use crate::expr;
use toml_edit::{Array, InlineTable, Value};

/// Brackets that nest deeper than any struct can are left as text, which no reader accepts.
const MOST_NESTED_BRACKETS: usize = 2 * crate::model::limits::STRUCT_DEPTH;

/// A number, a list or a table, and otherwise an expression or a name.
pub fn typed(text: &str) -> Value {
    value(text, 0).decorated(" ", "")
}

/// A list from entries with commas between them. Commas in brackets belong to an entry.
pub fn typed_list(text: &str) -> Value {
    let text = text.trim();
    list(between(text, '[', ']').unwrap_or(text), 0)
}

fn value(text: &str, depth: usize) -> Value {
    let text = text.trim();
    if let Some(integer) = precise_integer(text) {
        return integer;
    }
    if let Ok(parsed) = text.parse::<Value>()
        && !parsed.is_datetime()
    {
        return parsed;
    }
    let bracketed = || match between(text, '[', ']') {
        Some(entries) => Some(list(entries, depth + 1)),
        None => table(between(text, '{', '}')?, depth + 1),
    };
    let bracketed = (depth < MOST_NESTED_BRACKETS).then(bracketed).flatten();
    bracketed.unwrap_or_else(|| text.into())
}

/// An integer written with ".0", whose last digits a TOML float would lose.
fn precise_integer(text: &str) -> Option<Value> {
    if !text.contains('.') {
        return None;
    }
    match expr::parse_number(text)? {
        expr::Value::Int(integer) => Some(integer.into()),
        expr::Value::Big(integer) => Some(integer.to_string().into()),
        expr::Value::Float(_) => None,
    }
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// Splits at each comma that is not in brackets.
fn entries(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |c| {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0
    })
}

fn list(text: &str, depth: usize) -> Value {
    let mut list: Array = entries(text).map(|entry| value(entry, depth)).collect();
    list.fmt();
    list.into()
}

fn table(text: &str, depth: usize) -> Option<Value> {
    let mut table = InlineTable::new();
    for entry in entries(text) {
        let (key, given) = entry.split_once('=')?;
        let key = key.trim();
        if !expr::is_name(key) || table.contains_key(key) {
            return None;
        }
        table.insert(key, value(given, depth));
    }
    table.fmt();
    Some(table.into())
}
