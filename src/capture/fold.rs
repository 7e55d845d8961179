//! Passes as text, and folding their repeats into loops.

use std::fmt::Write;

/// The most passes in a loop's body.
const LONGEST_PERIOD: usize = 64;
/// One for each depth of loops that is looked for.
pub const INDEX_NAMES: [&str; 3] = ["round", "outer_round", "outermost_round"];

/// The keys of a pass, as TOML with integers in between.
#[derive(Clone, Debug, PartialEq)]
pub struct PassText {
    /// One more than there are integers.
    pieces: Vec<String>,
    integers: Vec<i128>,
    inner: Vec<PassText>,
}

/// TOML's own integers end before a `ulong`'s do.
fn integer_text(value: i128) -> String {
    match i64::try_from(value) {
        Ok(value) => value.to_string(),
        Err(_) => format!("\"{value}\""),
    }
}

fn progression_text(first: i128, step: i128, index: &str) -> String {
    let term = match step.abs() {
        0 => return integer_text(first),
        1 => index.to_owned(),
        size => format!("{size} * {index}"),
    };
    match (first, step > 0) {
        (0, true) => format!("\"{term}\""),
        (_, true) => format!("\"{first} + {term}\""),
        (_, false) => format!("\"{first} - {term}\""),
    }
}

impl PassText {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            pieces: vec![text.into()],
            integers: Vec::new(),
            inner: Vec::new(),
        }
    }

    pub fn push_text(&mut self, text: &str) {
        *self.pieces.last_mut().expect("there is always one") += text;
    }

    pub fn push_integer(&mut self, value: i128) {
        self.integers.push(value);
        self.pieces.push(String::new());
    }

    /// With all those inside it.
    pub fn count(&self) -> usize {
        1 + self.inner.iter().map(Self::count).sum::<usize>()
    }

    fn joined(&self, integers: impl Iterator<Item = String>) -> String {
        let pairs = self.pieces.iter().zip(integers.chain([String::new()]));
        pairs
            .map(|(piece, integer)| format!("{piece}{integer}"))
            .collect()
    }

    pub fn write(&self, table: &str, out: &mut String) {
        let keys = self.joined(self.integers.iter().map(|&value| integer_text(value)));
        let _ = write!(out, "\n[[{table}]]\n{keys}");
        for inner in &self.inner {
            inner.write(&format!("{table}.passes"), out);
        }
    }

    /// Whether it is what `first` becomes in this round, if each round adds what the second one does.
    fn continues(&self, first: &Self, second: &Self, round: usize) -> bool {
        let expected = first
            .integers
            .iter()
            .zip(&second.integers)
            .map(|(a, b)| a + (b - a) * round as i128);
        self.pieces == first.pieces
            && self.inner == first.inner
            && expected.eq(self.integers.iter().copied())
    }
}

/// How many times the first `period` passes repeat. Any two numbers make a progression, so that takes three.
fn rounds(passes: &[PassText], period: usize) -> usize {
    let continues = |&at: &usize| {
        passes[at].continues(
            &passes[at % period],
            &passes[period + at % period],
            at / period,
        )
    };
    let rounds = (period + (period..passes.len()).take_while(continues).count()) / period;
    match rounds {
        2 if passes[..period] != passes[period..2 * period] => 1,
        _ => rounds,
    }
}

fn make_loop(passes: &[PassText], period: usize, rounds: usize, index: &str) -> PassText {
    let (first, second) = (&passes[..period], &passes[period..2 * period]);
    let mut keys = format!("repeat = {rounds}\n");
    if first != second {
        keys += &format!("index = \"{index}\"\n");
    }
    let general = |(first, second): (&PassText, &PassText)| {
        let pairs = first.integers.iter().zip(&second.integers);
        let text = first.joined(pairs.map(|(a, b)| progression_text(*a, b - a, index)));
        PassText {
            inner: first.inner.clone(),
            ..PassText::new(text)
        }
    };
    let body: Vec<PassText> = first.iter().zip(second).map(general).collect();
    match &body[..] {
        [only] if !only.pieces[0].starts_with("repeat") => PassText::new(keys + &only.pieces[0]),
        _ => PassText {
            inner: body,
            ..PassText::new(keys)
        },
    }
}

fn fold_once(mut passes: &[PassText], index: &str) -> Vec<PassText> {
    let mut folded = Vec::new();
    while let Some(next) = passes.first() {
        let periods = (1..=LONGEST_PERIOD.min(passes.len() / 2)).rev();
        let repeats = periods
            .map(|period| (period, rounds(passes, period)))
            .filter(|&(_, rounds)| rounds > 1);
        let (period, rounds) = repeats
            .max_by_key(|(period, rounds)| period * rounds)
            .unwrap_or((1, 1));
        folded.push(if rounds > 1 {
            make_loop(passes, period, rounds, index)
        } else {
            next.clone()
        });
        passes = &passes[period * rounds..];
    }
    folded
}

pub fn fold(passes: Vec<PassText>) -> Vec<PassText> {
    INDEX_NAMES
        .iter()
        .fold(passes, |passes, index| fold_once(&passes, index))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use toml_edit::{DocumentMut, Table};

    fn pass(&(kernel, n): &(u8, i64)) -> PassText {
        let mut pass = PassText::new(format!("kernel = {kernel}\nn = "));
        pass.push_integer(n.into());
        pass.push_text("\n");
        pass
    }

    fn text(launches: &[(u8, i64)]) -> String {
        let mut text = String::new();
        for pass in fold(launches.iter().map(pass).collect()) {
            pass.write("passes", &mut text);
        }
        text
    }

    /// Runs the loops, with an arithmetic of its own.
    fn unfold(table: &Table, outer_round: i64, launches: &mut Vec<(u8, i64)>) {
        let repeat = table
            .get("repeat")
            .map_or(1, |repeat| repeat.as_integer().unwrap());
        for round in 0..repeat {
            let round = if table.contains_key("index") {
                round
            } else {
                outer_round
            };
            if let Some(inner) = table.get("passes") {
                inner
                    .as_array_of_tables()
                    .unwrap()
                    .iter()
                    .for_each(|inner| unfold(inner, round, launches));
                continue;
            }
            let product = |term: &str| -> i64 {
                term.split(" * ")
                    .map(|factor| factor.parse().unwrap_or(round))
                    .product()
            };
            let sum = |text: &str| {
                text.replace(" - ", " + -1 * ")
                    .split(" + ")
                    .map(product)
                    .sum()
            };
            let n = table["n"]
                .as_integer()
                .unwrap_or_else(|| sum(table["n"].as_str().unwrap()));
            launches.push((table["kernel"].as_integer().unwrap() as u8, n));
        }
    }

    #[test]
    fn a_counter_becomes_an_expression() {
        let launches = Vec::from_iter((0..10_000).flat_map(|step| [(1, 5), (2, 7 - 2 * step)]));
        let expected = "\n[[passes]]\nrepeat = 10000\nindex = \"round\"\n\n[[passes.passes]]\nkernel = 1\nn = 5\n\n[[passes.passes]]\nkernel = 2\nn = \"7 - 2 * round\"\n";
        assert_eq!(text(&launches), expected);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]
        #[test]
        fn the_loops_run_the_same_launches(body in prop::collection::vec((0u8..2, -1i64..3), 1..30), times in 1usize..4) {
            let launches = body.repeat(times);
            let mut unfolded = Vec::new();
            unfold(&text(&launches).parse::<DocumentMut>().unwrap(), 0, &mut unfolded);
            prop_assert_eq!(unfolded, launches);
        }
    }
}
