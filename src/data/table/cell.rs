//! What the text of one cell is.

use super::DecimalMark;
use crate::model::Number;
use std::borrow::Cow;

const MISSING: [&str; 8] = ["na", "n/a", "#n/a", "null", "none", "-", "--", "?"];

fn is_grouping(c: char) -> bool {
    matches!(c, '\'' | '’' | '\u{a0}' | '\u{202f}' | '\u{2009}')
}

/// Whether `whole` is digits in groups of three, as in `12,345,678`.
pub fn is_grouped(whole: &str, mark: impl Fn(char) -> bool + Copy) -> bool {
    let mut groups = whole.trim_start_matches(['-', '+']).split(mark);
    let leads = groups.next().is_some_and(|first| {
        matches!(first.len(), 1..=3) && is_digits(first) && !first.starts_with('0')
    });
    leads && groups.all(|group| group.len() == 3 && is_digits(group))
}

pub fn parse_number(cell: &str, decimal: DecimalMark) -> Option<Number> {
    let (point, other) = if decimal == DecimalMark::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    let groups = |c: char| c == other || is_grouping(c);
    let mut text = if cell.contains('−') {
        Cow::Owned(cell.replace('−', "-"))
    } else {
        Cow::Borrowed(cell)
    };
    if text.contains(groups) {
        let (whole, fraction) = text.split_at(text.find(point).unwrap_or(text.len()));
        if !is_grouped(whole, groups) || fraction.contains(groups) {
            return None;
        }
        text = text.replace(groups, "").into();
    }
    if point == ',' {
        text = text.replace(',', ".").into();
    }
    match text.parse::<i64>() {
        Ok(0) if text.starts_with('-') => Some(Number::Float(-0.0)),
        Ok(int) => Some(Number::Int(int)),
        Err(_) => text
            .parse()
            .map(Number::Big)
            .or_else(|_| text.parse().map(Number::Float))
            .ok(),
    }
}

pub fn is_number(cell: &str) -> bool {
    parse_number(cell, DecimalMark::Point)
        .or_else(|| parse_number(cell, DecimalMark::Comma))
        .is_some()
}

pub fn is_comment(line: &str) -> bool {
    line.strip_prefix('#')
        .is_some_and(|rest| !rest.starts_with(char::is_uppercase) || rest.contains(' '))
}

/// A spreadsheet's `#REF!` and the like are among these.
pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
        || cell.starts_with('#') && cell.ends_with(['!', '?'])
}

/// What a spreadsheet saves for a cell that is too narrow, and what a script prints as a rule.
pub fn is_hashes(cell: &str) -> bool {
    cell.len() >= 3 && cell.bytes().all(|byte| byte == b'#')
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether words are a name such as `Sensor 1`, and not a number with a remark.
pub fn is_numbered_name(words: &[String]) -> bool {
    words[0].starts_with(char::is_alphabetic)
        && words.iter().all(|word| is_digits(word) || !is_number(word))
}

/// Whether two slices of one line could be one number, as in `1 234`.
pub fn could_join(left: &str, right: &str) -> bool {
    let is_one_apart = left.as_ptr().addr() + left.len() + 1 == right.as_ptr().addr();
    let (left, right) = (
        left.trim_start_matches('-'),
        right.split(['.', ',']).next().unwrap_or_default(),
    );
    is_one_apart
        && left.len() <= 3
        && left != "0"
        && right.len() == 3
        && is_digits(left)
        && is_digits(right)
}
