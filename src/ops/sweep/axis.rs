//! One parameter of a sweep, with its values.

use crate::model::{Error, Result, limits};

const EXAMPLE: &str = "write it as n=256,512,1024 or n=1..8 or n=0..1:0.25 or n=256..4096:x2";

#[derive(Clone, Debug, PartialEq)]
pub struct SweepAxis {
    pub name: String,
    /// As `--set` takes them.
    pub values: Vec<String>,
}

enum RangeStep {
    Add(f64),
    Multiply(f64),
}

fn mistake(message: String) -> Error {
    Error::input(message).help(EXAMPLE)
}

pub(super) fn too_many_points() -> Error {
    let message = format!(
        "the sweep has more than the limit of {} points",
        limits::SWEEP_POINTS
    );
    Error::limit(message).help("give fewer values, or a longer step")
}

impl SweepAxis {
    /// Reads `NAME=ITEM,ITEM`, where an item is a value or a range that includes both its ends.
    pub fn parse(text: &str) -> Result<Self> {
        let (name, list) = text
            .split_once('=')
            .filter(|(name, _)| !name.trim().is_empty())
            .ok_or_else(|| mistake(format!("`{text}` names no parameter")))?;
        let mut values: Vec<String> = Vec::new();
        for item in items(list).map(str::trim).filter(|item| !item.is_empty()) {
            match item.split_once("..") {
                Some((first, rest)) => values.extend(range(first, rest)?),
                None => values.push(item.into()),
            }
            if values.len() > limits::SWEEP_POINTS {
                return Err(too_many_points());
            }
        }
        let mut seen = std::collections::HashSet::new();
        values.retain(|value| seen.insert(value.clone()));
        if values.is_empty() {
            return Err(mistake(format!("`{name}` has no values")));
        }
        Ok(Self {
            name: name.trim().into(),
            values,
        })
    }
}

/// The commas inside a vector's brackets separate nothing.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut is_in_vector = false;
    list.split(move |letter| {
        is_in_vector = letter == '[' || is_in_vector && letter != ']';
        letter == ',' && !is_in_vector
    })
}

fn number(text: &str) -> Result<f64> {
    /// Beyond it, a float skips whole numbers.
    const LARGEST: f64 = (1u64 << 53) as f64;
    let parsed = text
        .trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.abs() < LARGEST);
    parsed.ok_or_else(|| mistake(format!("`{text}` is not a number that a range can hold")))
}

fn range(first: &str, rest: &str) -> Result<Vec<String>> {
    let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let step = match step.trim().strip_prefix(['x', 'X', '*']) {
        Some(factor) => RangeStep::Multiply(number(factor)?),
        None => RangeStep::Add(number(step)?),
    };
    let (start, end) = (number(first)?, number(last)?);
    let steps = match step {
        RangeStep::Add(amount) if amount > 0.0 => (end - start) / amount,
        RangeStep::Multiply(factor) if factor > 1.0 && start > 0.0 => (end / start).log(factor),
        _ => f64::NAN,
    };
    if steps.is_nan() || steps < 0.0 {
        return Err(mistake(format!(
            "the range {first}..{rest} does not rise to its end"
        )));
    }
    if steps >= limits::SWEEP_POINTS as f64 {
        return Err(too_many_points());
    }
    let value = |count: i32| match step {
        RangeStep::Add(amount) => start + f64::from(count) * amount,
        RangeStep::Multiply(factor) => start * factor.powi(count),
    };
    // Rounding must not lose the end of 0..0.3:0.1.
    let counts = 0..=(steps + 1e-9) as i32;
    Ok(counts
        .map(|count| plain_text(value(count), end - start))
        .collect())
}

/// Without the noise that adding fractions leaves.
fn plain_text(value: f64, span: f64) -> String {
    if value.fract() == 0.0 {
        return (value + 0.0).to_string();
    }
    if value.abs() < span * 1e-15 {
        return "0".into();
    }
    format!("{value:.11e}").parse().unwrap_or(value).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn values(text: &str) -> String {
        SweepAxis::parse(text).unwrap().values.join(" ")
    }

    #[test]
    fn lists_and_ranges_give_their_values() {
        assert_eq!(values("n = 3, 1,2,3,"), "3 1 2");
        assert_eq!(values("n=1..3,8"), "1 2 3 8");
        assert_eq!(values("n=-0.3..0.3:0.1"), "-0.3 -0.2 -0.1 0 0.1 0.2 0.3");
        assert_eq!(values("n=256..3000:x2"), "256 512 1024 2048");
        assert_eq!(values("n=1..1000:X10"), "1 10 100 1000");
        assert_eq!(values("tint=[1,0],[0,1]"), "[1,0] [0,1]");
    }

    #[test]
    fn a_range_that_never_ends_is_refused() {
        for text in [
            "n",
            "=1",
            "n=",
            "n=3..1",
            "n=1..4:0",
            "n=0..4:x2",
            "n=1..4:x1",
            "n=1..1e12",
            "n=1..inf",
            "n=a..b",
        ] {
            assert!(SweepAxis::parse(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]
        #[test]
        fn a_whole_range_is_rusts_own(start in -50i64..50, len in 0i64..100, step in 1usize..9) {
            let end = start + len;
            let expected = crate::model::units::join((start..=end).step_by(step), " ");
            prop_assert_eq!(values(&format!("n={start}..{end}:{step}")), expected);
        }
    }
}
