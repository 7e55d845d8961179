//! What the text of one cell is.

use crate::model::Number;
use std::borrow::Cow;

/// What people and programs write for a gap.
const MISSING: [&str; 8] = ["na", "n/a", "#n/a", "null", "none", "-", "--", "?"];

/// A double holds every integer up to this.
const EXACT_IN_A_DOUBLE: u128 = 1 << f64::MANTISSA_DIGITS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellValue {
    Number(Number),
    /// Text that no integer type holds, though the nearest double looks as if one did: `9007199254740993.5`.
    RoundedToWhole(f64),
}

pub fn parse_cell(cell: &str, decimal: DecimalMark) -> Option<CellValue> {
    let text = plain_spelling(cell, decimal)?;
    let number = if let Ok(int) = text.parse::<i64>() {
        let is_negative_zero = int == 0 && text.starts_with('-');
        if is_negative_zero {
            Number::Float(-0.0)
        } else {
            Number::Int(int)
        }
    } else if let Ok(big) = text.parse::<u64>() {
        Number::Big(big)
    } else if let Ok(float) = text.parse::<f64>() {
        return from_float(float, &text);
    } else {
        Number::Int(parse_boolean(cell)?.into())
    };
    Some(CellValue::Number(number))
}

/// Spells a number as Rust does: without thousands marks, and with a decimal point and an ASCII minus.
fn plain_spelling(cell: &str, decimal: DecimalMark) -> Option<Cow<'_, str>> {
    let (point, other_mark) = match decimal {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    let marks_thousands =
        |c: char| c == other_mark || matches!(c, '\'' | '’' | '\u{a0}' | '\u{202f}' | '\u{2009}');
    let mut text = Cow::Borrowed(cell);
    if text.contains('−') {
        text = text.replace('−', "-").into();
    }
    if text.contains(marks_thousands) {
        let (whole, fraction) = text.split_at(text.find(point).unwrap_or(text.len()));
        if !is_grouped(whole, marks_thousands) || fraction.contains(marks_thousands) {
            return None;
        }
        text = text.replace(marks_thousands, "").into();
    }
    if decimal == DecimalMark::Comma {
        text = text.replace(',', ".").into();
    }
    Some(text)
}

/// Checks `float` against the `text` that it was read from, so that an integer such as `1.5e18` keeps every digit.
fn from_float(float: f64, text: &str) -> Option<CellValue> {
    let has_overflowed = float.is_infinite() && text.contains(|c: char| c.is_ascii_digit());
    if has_overflowed {
        return None;
    }
    let could_be_integer = float.fract() == 0.0 && float.abs() <= u64::MAX as f64;
    if !could_be_integer {
        return Some(CellValue::Number(Number::Float(float)));
    }
    let exact = exact_integer(text).and_then(|whole| {
        if whole.unsigned_abs() <= EXACT_IN_A_DOUBLE {
            Some(Number::Float(float))
        } else {
            Number::from_whole(whole)
        }
    });
    Some(exact.map_or(CellValue::RoundedToWhole(float), CellValue::Number))
}

/// The integer that a float's text stands for, if it has no fraction.
fn exact_integer(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.trim_start_matches(['-', '+']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Some(0);
    }
    let decimals = significant.len() as i64 - whole.len() as i64;
    let zeros = exponent.parse::<i64>().ok()?.checked_sub(decimals)?;
    let scale = 10i128.checked_pow(zeros.try_into().ok()?)?;
    let magnitude = significant.parse::<i128>().ok()?.checked_mul(scale)?;
    Some(if mantissa.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

fn parse_boolean(cell: &str) -> Option<bool> {
    if cell.eq_ignore_ascii_case("true") {
        Some(true)
    } else {
        cell.eq_ignore_ascii_case("false").then_some(false)
    }
}

pub fn is_boolean(cell: &str) -> bool {
    parse_boolean(cell).is_some()
}

/// Whether a cell is a number with either decimal mark, or a boolean.
pub fn is_number(cell: &str) -> bool {
    parse_cell(cell, DecimalMark::Point).is_some() || parse_cell(cell, DecimalMark::Comma).is_some()
}

/// Whether `whole` is digits in groups of three, as in `12,345,678`.
pub fn is_grouped(whole: &str, is_mark: impl Fn(char) -> bool + Copy) -> bool {
    let mut groups = whole.trim_start_matches(['-', '+']).split(is_mark);
    let starts_well = groups.next().is_some_and(|first| {
        matches!(first.len(), 1..=3) && is_digits(first) && !first.starts_with('0')
    });
    starts_well && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// Whether text starts with `#`, and is not a spreadsheet's error such as `#REF!`.
pub fn is_comment(text: &str) -> bool {
    text.strip_prefix('#')
        .is_some_and(|rest| !rest.starts_with(char::is_uppercase) || rest.contains(' '))
}

/// Whether a cell stands for a gap, or is a spreadsheet's error such as `#REF!`.
pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
        || (cell.starts_with('#') && cell.ends_with(['!', '?']))
}

/// `#####` is what a spreadsheet saves for a cell that is too narrow, and also a script's dividing line.
pub fn is_hashes(cell: &str) -> bool {
    cell.len() >= 3 && cell.bytes().all(|byte| byte == b'#')
}

pub fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a cell starts as a number does, perhaps after a sign, a bound or a currency: `<0.01`, `5kg`.
pub fn starts_as_number(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '.', '<', '>', '~', '$', '€', '£'])
        .starts_with(char::is_numeric)
}

/// Whether two words with a space between them could be one number, as in `1 234`.
pub fn could_be_one_number(left: &str, right: &str) -> bool {
    let left = left.trim_start_matches('-');
    let right = right.split(['.', ',']).next().unwrap_or_default();
    let could_lead = matches!(left.len(), 1..=3) && left != "0" && is_digits(left);
    could_lead && right.len() == 3 && is_digits(right)
}

/// A name as a cell of a CSV file. It gets a leading apostrophe if a spreadsheet would run it as a formula, or if it
/// would be read as a number, a date or a comment.
pub fn text_cell(name: &str) -> Cow<'_, str> {
    let starts_badly = name.starts_with(['=', '+', '-', '@', '#', '\'', '"'])
        || name.starts_with(char::is_whitespace);
    let is_figures = starts_as_number(name) && !name.contains(char::is_alphabetic);
    if starts_badly || is_figures || is_number(name) {
        format!("'{name}").into()
    } else {
        name.into()
    }
}

/// Undoes [`text_cell`].
pub fn header_name(cell: &str) -> String {
    cell.strip_prefix('\'').unwrap_or(cell).into()
}
