//! A plan's flat operations, as blocks again.

use crate::model::{LaunchId, ResourceId};
use crate::plan::{Op, Packing, ResourceRef, Term};

pub enum Statement<'a> {
    Launch(LaunchId),
    Fill(&'a ResourceRef, &'a Packing),
    Copy {
        from: &'a ResourceRef,
        to: &'a ResourceRef,
    },
    Swap([ResourceId; 2]),
    If(&'a Term, Vec<Statement<'a>>),
    Loop {
        rounds: &'a Term,
        index: Option<&'a str>,
        body: Vec<Statement<'a>>,
    },
    BreakIf(&'a Term),
}

pub fn statements(ops: &[Op]) -> Vec<Statement<'_>> {
    block(ops, 0, ops.len())
}

fn block(ops: &[Op], mut at: usize, end: usize) -> Vec<Statement<'_>> {
    let mut found = Vec::new();
    while at < end {
        let op = &ops[at];
        at += 1;
        match op {
            Op::Launch(launch) => found.push(Statement::Launch(*launch)),
            Op::Fill { target, value } => found.push(Statement::Fill(target, value)),
            Op::Copy { from, to } => found.push(Statement::Copy { from, to }),
            Op::End { swaps, until, .. } => {
                found.extend(swaps.iter().copied().map(Statement::Swap));
                found.extend(until.as_ref().map(Statement::BreakIf));
            }
            Op::Skip { when, past } => {
                found.push(Statement::If(when, block(ops, at, *past)));
                at = *past;
            }
            Op::Begin {
                repeat,
                index,
                past,
            } => {
                let body = block(ops, at, *past);
                let only_swaps = repeat
                    .literal()
                    .is_some_and(|rounds| rounds.to_f64() == 1.0)
                    && index.is_none()
                    && !matches!(body.last(), Some(Statement::BreakIf(_)));
                match only_swaps {
                    true => found.extend(body),
                    false => found.push(Statement::Loop {
                        rounds: repeat,
                        index: index.as_deref(),
                        body,
                    }),
                }
                at = *past;
            }
        }
    }
    found
}
