//! What a list of times says. `docs/timing.md` gives the method.

use serde::{Deserialize, Serialize};

/// Neighbouring samples share the machine's mood, so its drift is judged between this many stretches of a run.
const STRETCHES: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub median_ns: f64,
    pub min_ns: f64,
    /// The interquartile range.
    pub spread_ns: f64,
    /// The 95% confidence interval of the median.
    pub interval_ns: [f64; 2],
    /// The lowest and highest median of a stretch of the run.
    pub drift_ns: [f64; 2],
    pub samples: usize,
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

fn quantile(sorted: &[f64], q: f64) -> f64 {
    let at = q * (sorted.len() - 1) as f64;
    sorted[at as usize] + at.fract() * (sorted[at.ceil() as usize] - sorted[at as usize])
}

impl Stats {
    /// `samples` are in the order taken.
    pub fn of(samples: &[u64]) -> Self {
        let in_order = |samples: &[u64]| sorted(samples.iter().map(|&ns| ns as f64));
        let (all, n) = (in_order(samples), samples.len());
        if n == 0 {
            return Self::default();
        }
        let median_ns = quantile(&all, 0.5);
        // The ranks that hold the median 95 times in 100, were the samples independent.
        let rank = (n as f64 / 2.0 - 0.98 * (n as f64).sqrt() - 0.5).max(0.0) as usize;
        let count = STRETCHES.min(n);
        let medians = sorted((0..count).map(|at| {
            quantile(
                &in_order(&samples[at * n / count..(at + 1) * n / count]),
                0.5,
            )
        }));
        let mean = medians.iter().sum::<f64>() / count as f64;
        let variance = medians
            .iter()
            .map(|median| (median - mean).powi(2))
            .sum::<f64>()
            / (count.max(2) - 1) as f64;
        // Student's t for seven degrees of freedom.
        let by_stretches = 2.365 * (variance / count as f64).sqrt();
        Self {
            median_ns,
            min_ns: all[0],
            spread_ns: quantile(&all, 0.75) - quantile(&all, 0.25),
            interval_ns: [
                all[rank].min(median_ns - by_stretches).max(all[0]),
                all[n - 1 - rank]
                    .max(median_ns + by_stretches)
                    .min(all[n - 1]),
            ],
            drift_ns: [medians[0], medians[count - 1]],
            samples: n,
        }
    }

    /// Half the interval, as a fraction of the median.
    pub fn precision(&self) -> f64 {
        (self.interval_ns[1] - self.interval_ns[0]) / 2.0 / self.median_ns.max(1.0)
    }

    /// Where another run of the same thing could well land.
    fn band(&self) -> [f64; 2] {
        [
            self.interval_ns[0].min(self.drift_ns[0]).max(1.0),
            self.interval_ns[1].max(self.drift_ns[1]).max(1.0),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    /// The median is known to the precision asked for.
    Precise,
    Budget,
}

#[derive(Clone, Copy, Debug)]
pub struct StoppingRule {
    pub precision: f64,
    /// A shorter run cannot show drift.
    pub least_ns: u64,
    pub budget_ns: u64,
}

impl StoppingRule {
    const LEAST_FOR_PRECISION: usize = 16;
    const LEAST: usize = 3;

    pub fn decide(&self, samples: &[u64], elapsed_ns: u64) -> Option<Stop> {
        let may_be_precise = samples.len() >= Self::LEAST_FOR_PRECISION
            && elapsed_ns >= self.least_ns.min(self.budget_ns);
        if may_be_precise && Stats::of(samples).precision() <= self.precision {
            Some(Stop::Precise)
        } else {
            (elapsed_ns >= self.budget_ns && samples.len() >= Self::LEAST).then_some(Stop::Budget)
        }
    }
}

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

impl Change {
    /// `floor` is the least fraction by which runs of the same thing differ, however steady each looks.
    pub fn between(old: &Stats, new: &Stats, floor: f64) -> Self {
        const SAME_WITHIN: f64 = 0.05;
        let ([old_low, old_high], [new_low, new_high]) = (old.band(), new.band());
        let ratio = new.median_ns.max(1.0) / old.median_ns.max(1.0);
        let is_known = old.samples.min(new.samples) >= StoppingRule::LEAST;
        let verdict = if is_known && new_low > old_high && ratio > 1.0 + floor {
            Verdict::Slower
        } else if is_known && new_high < old_low && ratio < 1.0 / (1.0 + floor) {
            Verdict::Faster
        } else if is_known
            && (ratio - 1.0).abs() + old.precision().hypot(new.precision()) <= SAME_WITHIN
        {
            Verdict::Same
        } else {
            Verdict::Unclear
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
            Verdict::Unclear => "speed unclear".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Random;

    /// Times around `centre`, within `noise` as a fraction, with one in twenty an outlier.
    fn samples(seed: u64, count: usize, centre: f64, noise: f64) -> Vec<u64> {
        let unit = |at| (Random { seed, range: None }.bits(at) >> 11) as f64 / (1u64 << 53) as f64;
        (0..count)
            .map(|at| {
                centre
                    * (1.0 + noise * (2.0 * unit(2 * at) - 1.0))
                    * if unit(2 * at + 1) < 0.05 { 5.0 } else { 1.0 }
            })
            .map(|ns| ns as u64)
            .collect()
    }

    #[test]
    fn statistics_of_known_samples() {
        let stats = Stats::of(&[50, 10, 40, 20, 30]);
        assert_eq!(
            (
                stats.median_ns,
                stats.min_ns,
                stats.spread_ns,
                stats.interval_ns
            ),
            (30.0, 10.0, 20.0, [10.0, 50.0])
        );
    }

    #[test]
    fn the_interval_holds_the_true_median() {
        // A twentieth of the mass lies far above, which moves the median of the rest up by that much.
        let truth = 1e6 * (1.0 + 0.1 * (1.0 / 0.95 - 1.0));
        let holds = |seed: &u64| matches!(Stats::of(&samples(*seed, 100, 1e6, 0.1)).interval_ns, [low, high] if low <= truth && truth <= high);
        assert!((0..200).filter(holds).count() >= 190);
    }

    #[test]
    fn sampling_stops_when_precise_or_out_of_time() {
        let rule = StoppingRule {
            precision: 0.01,
            least_ns: 10,
            budget_ns: 100,
        };
        let (steady, noisy) = (samples(1, 200, 1e6, 0.01), samples(1, 200, 1e6, 0.5));
        let drifting: Vec<u64> = (0..2000).map(|at| 1_000_000 + 100 * at).collect();
        assert_eq!(rule.decide(&steady, 10), Some(Stop::Precise));
        assert_eq!(
            [
                rule.decide(&steady, 9),
                rule.decide(&steady[..5], 50),
                rule.decide(&noisy, 50),
                rule.decide(&drifting, 50)
            ],
            [None; 4]
        );
        assert_eq!(
            [rule.decide(&noisy, 100), rule.decide(&noisy[..2], 500)],
            [Some(Stop::Budget), None]
        );
    }

    #[test]
    fn verdicts_catch_changes_and_not_noise() {
        let verdict = |seed, centre, noise| {
            Change::between(
                &Stats::of(&samples(seed, 200, 1e6, noise)),
                &Stats::of(&samples(seed + 999, 200, centre, noise)),
                0.02,
            )
            .verdict
        };
        for seed in 0..40 {
            assert_eq!(verdict(seed, 1e6, 0.02), Verdict::Same);
            assert_eq!(verdict(seed, 1.05e6, 0.02), Verdict::Slower);
            assert_eq!(verdict(seed, 0.9e6, 0.02), Verdict::Faster);
            assert_eq!(verdict(seed, 1.03e6, 0.6), Verdict::Unclear);
        }
    }
}
