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

/// The instruction without the numbers of its registers and labels, or its offsets from the stack and the code.
fn shape(instruction: &Instruction) -> String {
    let mut shape = String::new();
    let text = instruction.text.replace(".reuse", "");
    for (position, word) in text.split(' ').enumerate() {
        let is_operation = position == usize::from(text.starts_with('@'));
        let is_literal = word
            .trim_start_matches('-')
            .starts_with(|c: char| c.is_ascii_digit());
        let frame = ["[rsp", "[rbp", "[rip"]
            .into_iter()
            .find(|base| word.starts_with(base));
        match frame {
            Some(base) => shape += base,
            None if is_operation || is_literal => shape += word,
            None => shape.extend(word.chars().filter(|c| !c.is_ascii_digit())),
        }
        shape.push(' ');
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
