//! Where two recordings of one work-item part.

use super::recording::{Effect, EffectKind, Recording};
use super::value::RecordedValue;
use crate::model::Number;

#[derive(Clone, Debug, PartialEq)]
pub struct Parting {
    /// The same in both recordings.
    pub step: usize,
    /// What differs: its name, and its value in each recording that has it.
    pub values: Vec<(String, [Option<RecordedValue>; 2])>,
}

/// The first step at which the two run different lines, or get values that are not `close`.
pub fn first_parting(
    recordings: [&Recording; 2],
    close: impl Fn(Number, Number) -> bool,
) -> Option<Parting> {
    let [first, second] = recordings;
    (0..first.step_count().min(second.step_count())).find_map(|step| {
        let [here, there] = recordings.map(|recording| {
            let span = recording.span(step);
            (span.file, span.start.line)
        });
        if here == there && first.has_same_records(step, second) {
            return None;
        }
        let mut values = paired(recordings.map(|recording| recording.effects(step)));
        values.retain(|(_, pair)| !is_close(pair, &close));
        (here != there || !values.is_empty()).then_some(Parting { step, values })
    })
}

fn paired(effects: [Vec<Effect>; 2]) -> Vec<(String, [Option<RecordedValue>; 2])> {
    let mut pairs: Vec<(String, [Option<RecordedValue>; 2])> = Vec::new();
    for (side, effects) in effects.into_iter().enumerate() {
        for effect in effects {
            let name = match effect.kind {
                EffectKind::Tests => "condition".into(),
                EffectKind::Returns => "return".into(),
                EffectKind::Reads => format!("read {}", effect.name),
                _ => effect.name,
            };
            let known = pairs.iter().position(|(other, _)| *other == name);
            let index = known.unwrap_or_else(|| {
                pairs.push((name, [None, None]));
                pairs.len() - 1
            });
            pairs[index].1[side] = Some(effect.value);
        }
    }
    pairs
}

fn is_close(pair: &[Option<RecordedValue>; 2], close: &impl Fn(Number, Number) -> bool) -> bool {
    match pair {
        [
            Some(RecordedValue::Pointer(first)),
            Some(RecordedValue::Pointer(second)),
        ] => first == second,
        [Some(first), Some(second)] => {
            let [first, second] = [first, second].map(RecordedValue::numbers);
            let mut pairs = first.iter().zip(&second);
            first.len() == second.len()
                && pairs.all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| close(a, b)))
        }
        _ => false,
    }
}
