//! How two versions of a kernel's code differ. One more instruction renumbers the registers and labels after it, so
//! those numbers are not compared.

use super::code::Instruction;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use std::time::{Duration, Instant};

/// After this, the rest is reported as replaced whole.
const LONGEST_SEARCH: Duration = Duration::from_millis(300);

/// Each holds an index into the instructions that it is from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffRow {
    Kept(usize),
    Added(usize),
    Removed(usize),
}

/// Whether a word of an operand is a register or a label, whose number means nothing.
fn is_numbered_name(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit()) && word.ends_with(|c: char| c.is_ascii_digit())
}

/// The instruction without the numbers of its registers and labels, or its offsets from the stack and the code.
fn shape(instruction: &Instruction) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || "_$%".contains(c);
    let text = instruction.text.replace(".reuse", "");
    let operation_end = text
        .match_indices(' ')
        .nth(usize::from(text.starts_with('@')));
    let (head, operands) = text.split_at(operation_end.map_or(text.len(), |(at, _)| at));
    let (predicate, operation) = head.rsplit_once(' ').unwrap_or(("", head));
    let mut shape = format!(
        "{}{operation}",
        predicate.trim_end_matches(|c: char| c.is_ascii_digit())
    );
    // Within `v[2:3]` or `[rsp+8]`.
    let mut hides_numbers = false;
    for piece in operands.split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        match word {
            _ if is_numbered_name(word) => {
                shape.extend(word.chars().filter(|c| !c.is_ascii_digit()))
            }
            _ if hides_numbers && word.starts_with(|c: char| c.is_ascii_digit()) => {}
            _ => shape += word,
        }
        shape += &piece[word.len()..];
        let opens = matches!(piece, "v[" | "s[" | "a[") || matches!(word, "rsp" | "rbp" | "rip");
        hides_numbers = (hides_numbers || opens) && !piece.ends_with([']', ',']);
    }
    shape
}

pub fn same_instructions(a: &[Instruction], b: &[Instruction]) -> bool {
    a.iter().map(shape).eq(b.iter().map(shape))
}

pub fn diff(old: &[Instruction], new: &[Instruction]) -> Vec<DiffRow> {
    let [old, new] = [old, new].map(|instructions| Vec::from_iter(instructions.iter().map(shape)));
    let deadline = Instant::now() + LONGEST_SEARCH;
    let mut rows = Vec::new();
    for operation in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline)) {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, _, kept) => rows.extend(kept.map(DiffRow::Kept)),
            (_, removed, added) => rows.extend(
                removed
                    .map(DiffRow::Removed)
                    .chain(added.map(DiffRow::Added)),
            ),
        }
    }
    rows
}
