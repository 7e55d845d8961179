//! What a list of times says. `docs/timing.md` gives the method.

use serde::{Deserialize, Serialize};

/// Neighbouring samples share the machine's load and clock speed, so drift is judged between this
/// many stretches of a run.
const STRETCHES: usize = 8;
/// Student's t for a 95% interval, with one degree of freedom less than there are stretches.
const STUDENT_T: f64 = 2.365;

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

pub(super) fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

fn sorted_times(samples: &[u64]) -> Vec<f64> {
    sorted(samples.iter().map(|&ns| ns as f64))
}

pub(super) fn quantile(sorted: &[f64], fraction: f64) -> f64 {
    let position = fraction * (sorted.len() - 1) as f64;
    let below = sorted[position.floor() as usize];
    let above = sorted[position.ceil() as usize];
    below + position.fract() * (above - below)
}

/// The two values that hold the median between them 95 times in 100, if samples are independent.
fn interval_by_ranks(sorted: &[f64]) -> [f64; 2] {
    let count = sorted.len() as f64;
    let rank = (count / 2.0 - 0.98 * count.sqrt() - 0.5).max(0.0) as usize;
    [sorted[rank], sorted[sorted.len() - 1 - rank]]
}

/// The median of each stretch, from the lowest to the highest.
fn stretch_medians(samples: &[u64]) -> Vec<f64> {
    let stretches = STRETCHES.min(samples.len());
    let start_of = |stretch: usize| stretch * samples.len() / stretches;
    sorted((0..stretches).map(|stretch| {
        let times = &samples[start_of(stretch)..start_of(stretch + 1)];
        quantile(&sorted_times(times), 0.5)
    }))
}

fn standard_error(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let variance = squares / (count - 1.0).max(1.0);
    (variance / count).sqrt()
}

impl Stats {
    /// `samples` are in the order taken.
    pub fn of(samples: &[u64]) -> Self {
        let times = sorted_times(samples);
        let (Some(&min_ns), Some(&max_ns)) = (times.first(), times.last()) else {
            return Self::default();
        };
        let median_ns = quantile(&times, 0.5);
        let medians = stretch_medians(samples);
        let drift_margin = STUDENT_T * standard_error(&medians);
        let [low, high] = interval_by_ranks(&times);
        Self {
            median_ns,
            min_ns,
            spread_ns: quantile(&times, 0.75) - quantile(&times, 0.25),
            interval_ns: [
                low.min(median_ns - drift_margin).max(min_ns),
                high.max(median_ns + drift_margin).min(max_ns),
            ],
            drift_ns: [medians[0], medians[medians.len() - 1]],
            samples: samples.len(),
        }
    }

    /// Half the interval, as a fraction of the median.
    pub fn precision(&self) -> f64 {
        (self.interval_ns[1] - self.interval_ns[0]) / 2.0 / self.median_ns.max(1.0)
    }

    /// Where another run of the same thing could well land.
    pub(super) fn band(&self) -> [f64; 2] {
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
    const LEAST_SAMPLES_FOR_PRECISION: usize = 16;
    pub(super) const LEAST_SAMPLES: usize = 3;

    /// `None` while sampling should go on.
    pub fn decide(&self, samples: &[u64], elapsed_ns: u64) -> Option<Stop> {
        let may_be_precise = samples.len() >= Self::LEAST_SAMPLES_FOR_PRECISION
            && elapsed_ns >= self.least_ns.min(self.budget_ns);
        if may_be_precise && Stats::of(samples).precision() <= self.precision {
            return Some(Stop::Precise);
        }
        let is_out_of_time = elapsed_ns >= self.budget_ns && samples.len() >= Self::LEAST_SAMPLES;
        is_out_of_time.then_some(Stop::Budget)
    }
}

/// Times around `centre`, within `noise` as a fraction, with one in twenty an outlier.
#[cfg(test)]
pub(super) fn made_up_samples(seed: u64, count: usize, centre: f64, noise: f64) -> Vec<u64> {
    let random = crate::data::Random { seed, range: None };
    let uniform = |index| (random.bits(index) >> 11) as f64 / (1u64 << 53) as f64;
    let sample = |index: usize| {
        let jitter = 1.0 + noise * (2.0 * uniform(2 * index) - 1.0);
        let outlier = if uniform(2 * index + 1) < 0.05 {
            5.0
        } else {
            1.0
        };
        (centre * jitter * outlier) as u64
    };
    (0..count).map(sample).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULE: StoppingRule = StoppingRule {
        precision: 0.01,
        least_ns: 10,
        budget_ns: 100,
    };

    #[test]
    fn statistics_of_known_samples() {
        let stats = Stats::of(&[50, 10, 40, 20, 30]);
        assert_eq!(stats.median_ns, 30.0);
        assert_eq!(stats.min_ns, 10.0);
        assert_eq!(stats.spread_ns, 20.0);
        assert_eq!(stats.interval_ns, [10.0, 50.0]);
    }

    #[test]
    fn the_interval_holds_the_true_median() {
        // A twentieth of the mass lies far above, which moves the median of the rest up by that much.
        let truth = 1e6 * (1.0 + 0.1 * (1.0 / 0.95 - 1.0));
        let holds = |&seed: &u64| {
            let [low, high] = Stats::of(&made_up_samples(seed, 100, 1e6, 0.1)).interval_ns;
            (low..=high).contains(&truth)
        };
        assert!((0..200).filter(holds).count() >= 190);
    }

    #[test]
    fn steady_sampling_stops_once_it_is_long_enough() {
        let steady = made_up_samples(1, 200, 1e6, 0.01);
        assert_eq!(RULE.decide(&steady, 10), Some(Stop::Precise));
        assert_eq!(RULE.decide(&steady, 9), None);
        assert_eq!(RULE.decide(&steady[..5], 50), None);
    }

    #[test]
    fn noisy_sampling_stops_when_out_of_time() {
        let noisy = made_up_samples(1, 200, 1e6, 0.5);
        assert_eq!(RULE.decide(&noisy, 50), None);
        assert_eq!(RULE.decide(&noisy, 100), Some(Stop::Budget));
        assert_eq!(RULE.decide(&noisy[..2], 500), None);
    }

    #[test]
    fn a_drifting_time_is_not_precise() {
        let drifting: Vec<u64> = (0..2000).map(|index| 1_000_000 + 100 * index).collect();
        assert_eq!(RULE.decide(&drifting, 50), None);
    }
}
