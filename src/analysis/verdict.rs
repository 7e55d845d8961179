//! Whether one version is faster than another. `docs/timing.md` gives the method.

use super::stats::{Stats, StoppingRule, quantile, sorted};
use serde::{Deserialize, Serialize};

/// Two versions have the same speed if the change and its uncertainty are within this fraction.
const SAME_WITHIN: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Faster,
    Slower,
    Same,
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub verdict: Verdict,
    /// The new median over the old.
    pub ratio: f64,
}

/// The times of two versions, taken one right after the other.
#[derive(Clone, Copy, Debug)]
pub struct TimePair {
    pub old_ns: f64,
    pub new_ns: f64,
}

impl Change {
    /// Fewer pairs could all lean one way by chance.
    pub const LEAST_PAIRS: usize = 8;

    /// Compares two separate runs. `floor` is the least fraction by which runs of the same thing
    /// differ, however steady each looks.
    pub fn between(old: &Stats, new: &Stats, floor: f64) -> Self {
        let [old_low, old_high] = old.band();
        let [new_low, new_high] = new.band();
        let ratio = new.median_ns.max(1.0) / old.median_ns.max(1.0);
        let uncertainty = old.precision().hypot(new.precision());
        let verdict = if old.samples.min(new.samples) < StoppingRule::LEAST_SAMPLES {
            Verdict::Unclear
        } else if new_low > old_high && ratio > 1.0 + floor {
            Verdict::Slower
        } else if new_high < old_low && ratio < 1.0 / (1.0 + floor) {
            Verdict::Faster
        } else {
            same_or_unclear(ratio, uncertainty)
        };
        Self { verdict, ratio }
    }

    /// Compares two versions that were timed in turns. A change counts if three quarters of the
    /// pairs, and the 99% interval of their median, are past the `floor`.
    pub fn of_pairs(pairs: &[TimePair], floor: f64) -> Self {
        let ratio_of = |pair: &TimePair| pair.new_ns.max(1.0) / pair.old_ns.max(1.0);
        let ratios = sorted(pairs.iter().map(ratio_of));
        let count = ratios.len();
        if count < Self::LEAST_PAIRS {
            return Self {
                verdict: Verdict::Unclear,
                ratio: 1.0,
            };
        }
        let ratio = quantile(&ratios, 0.5);
        // The sign test, by the normal approximation: 2.58 deviations of half the root of the count.
        let rank = (count as f64 / 2.0 - 1.29 * (count as f64).sqrt() - 0.5).max(0.0) as usize;
        let low = ratios[rank];
        let high = ratios[count - 1 - rank];
        let verdict = if low.min(quantile(&ratios, 0.25)) > 1.0 + floor {
            Verdict::Slower
        } else if high.max(quantile(&ratios, 0.75)) < 1.0 / (1.0 + floor) {
            Verdict::Faster
        } else {
            same_or_unclear(ratio, (high - low) / 2.0)
        };
        Self { verdict, ratio }
    }

    /// "12% faster", by the time saved; "2.5 times faster" for a large change.
    pub fn text(&self) -> String {
        let percent = (self.ratio - 1.0).abs() * 100.0;
        match self.verdict {
            Verdict::Faster if self.ratio <= 0.5 => format!("{:.1} times faster", 1.0 / self.ratio),
            Verdict::Slower if self.ratio >= 2.0 => format!("{:.1} times slower", self.ratio),
            Verdict::Faster => format!("{percent:.0}% faster"),
            Verdict::Slower => format!("{percent:.0}% slower"),
            Verdict::Same => "same speed".into(),
            Verdict::Unclear => "no clear change in speed".into(),
        }
    }
}

fn same_or_unclear(ratio: f64, uncertainty: f64) -> Verdict {
    if (ratio - 1.0).abs() + uncertainty <= SAME_WITHIN {
        Verdict::Same
    } else {
        Verdict::Unclear
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::stats::made_up_samples;

    #[test]
    fn verdicts_catch_changes_and_not_noise() {
        let verdict = |seed, centre, noise| {
            let old = Stats::of(&made_up_samples(seed, 200, 1e6, noise));
            let new = Stats::of(&made_up_samples(seed + 999, 200, centre, noise));
            Change::between(&old, &new, 0.02).verdict
        };
        for seed in 0..40 {
            assert_eq!(verdict(seed, 1e6, 0.02), Verdict::Same);
            assert_eq!(verdict(seed, 1.05e6, 0.02), Verdict::Slower);
            assert_eq!(verdict(seed, 0.9e6, 0.02), Verdict::Faster);
            assert_eq!(verdict(seed, 1.03e6, 0.6), Verdict::Unclear);
        }
    }

    /// Forty rounds, on a machine that becomes three times slower after the first ten.
    fn verdict_under_load(seed: u64, new_centre: f64, noise: f64) -> Verdict {
        let old = made_up_samples(seed, 40, 1e6, noise);
        let new = made_up_samples(seed + 999, 40, new_centre, noise);
        let pair = |round: usize| {
            let load = if round < 10 { 1.0 } else { 3.0 };
            TimePair {
                old_ns: load * old[round] as f64,
                new_ns: load * new[round] as f64,
            }
        };
        Change::of_pairs(&Vec::from_iter((0..40).map(pair)), 0.08).verdict
    }

    #[test]
    fn timing_in_turns_sees_through_a_change_of_load() {
        for seed in 0..40 {
            assert_eq!(verdict_under_load(seed, 1e6, 0.02), Verdict::Same);
            assert_eq!(verdict_under_load(seed, 1.2e6, 0.02), Verdict::Slower);
            assert_eq!(verdict_under_load(seed, 0.8e6, 0.02), Verdict::Faster);
            assert_eq!(verdict_under_load(seed, 1e6, 0.6), Verdict::Unclear);
        }
    }

    #[test]
    fn a_few_pairs_give_no_verdict() {
        let pair = TimePair {
            old_ns: 1e6,
            new_ns: 9e6,
        };
        assert_eq!(Change::of_pairs(&[pair; 3], 0.02).verdict, Verdict::Unclear);
    }
}
