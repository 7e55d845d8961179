//! Following a line through an edit.

use similar::{DiffTag, TextDiff};
use std::time::Duration;

/// A longer comparison gives a rougher answer.
const PATIENCE: Duration = Duration::from_millis(20);

/// Where a line of `old` is in `new`. Lines count from 1. One that was removed gives the line that took its place.
pub fn follow_line(old: &str, new: &str, line: usize) -> usize {
    let index = line.saturating_sub(1);
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    let mut changes = diff.ops().iter().map(|change| change.as_tag_tuple());
    let Some((tag, before, after)) = changes.find(|(_, before, _)| before.contains(&index)) else {
        return line;
    };
    if tag == DiffTag::Equal {
        return after.start + index - before.start + 1;
    }
    let text = old.lines().nth(index).unwrap_or_default();
    let candidates = new
        .lines()
        .enumerate()
        .skip(after.start)
        .take(after.len().min(100));
    let nearest = candidates.min_by_key(|(_, candidate)| strsim::levenshtein(text, candidate));
    nearest.map_or(after.start, |(at, _)| at) + 1
}

#[cfg(test)]
#[test]
fn a_line_is_followed_through_insertions_and_its_own_change() {
    let old = "a = 1;\nsum += x;\nend\n";
    assert_eq!(follow_line(old, "new\na = 1;\nsum += x;\nend\n", 2), 3);
    assert_eq!(
        follow_line(old, "a = 1;\nint y = 2;\nsum += y;\nend\n", 2),
        3
    );
    assert_eq!(follow_line(old, "a = 1;\nend\n", 2), 2);
}
