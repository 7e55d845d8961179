//! Which candidate to try next, when there may not be time for all.

use crate::data::Random;

/// The position of a value on each axis.
pub type Candidate = Vec<usize>;

/// Only this many untried candidates are weighed for each pick, beside the best one's neighbours.
const MOST_WEIGHED: usize = 4000;
/// One pick in this many stays random, in case the model is wrong.
const RANDOM_PICK_INTERVAL: usize = 8;
/// More than any difference between two predictions.
const DISTANCE_PENALTY: f64 = 1e3;
const FITTING_SWEEPS: usize = 4;
/// Each effect is pulled towards zero by this many samples' worth, so that one lucky result does
/// not rule.
const PRIOR_SAMPLES: f64 = 0.5;

pub struct CandidatePicker {
    untried: Vec<Candidate>,
    /// Each finished candidate with the logarithm of its time; `None` for a failure.
    results: Vec<(Candidate, Option<f64>)>,
    picks: usize,
}

impl CandidatePicker {
    pub fn new(mut candidates: Vec<Candidate>) -> Self {
        let random = Random {
            seed: 0,
            range: None,
        };
        for index in 1..candidates.len() {
            candidates.swap(index, random.bits(index) as usize % (index + 1));
        }
        Self {
            untried: candidates,
            results: Vec::new(),
            picks: 0,
        }
    }

    /// `time_ns` is `None` for a candidate that failed.
    pub fn record(&mut self, candidate: Candidate, time_ns: Option<f64>) {
        self.untried.retain(|other| *other != candidate);
        let log_time = time_ns.map(|ns| ns.max(1.0).ln());
        self.results.push((candidate, log_time));
    }

    /// Starts at random. Then it takes turns between the most promising neighbour of the best and
    /// the most promising candidate anywhere.
    pub fn pick(&mut self) -> Option<Candidate> {
        self.picks += 1;
        let axes = self.untried.first()?.len();
        let knows_enough = self.results.len() >= 4 + axes;
        let is_guided = knows_enough && !self.picks.is_multiple_of(RANDOM_PICK_INTERVAL);
        let Some(best) = self.best().filter(|_| is_guided) else {
            return self.untried.pop();
        };
        let model = AdditiveModel::fit(&self.results, axes);
        let stays_near = self.picks % 2 == 1;
        let penalty = if stays_near { DISTANCE_PENALTY } else { 0.0 };
        let score =
            |candidate| model.predict(candidate) + penalty * distance(candidate, best) as f64;
        let untried = self.untried.iter().enumerate();
        let (index, _) = untried
            .filter(|(index, candidate)| *index < MOST_WEIGHED || distance(candidate, best) == 1)
            .map(|(index, candidate)| (index, score(candidate)))
            .min_by(|(_, a), (_, b)| a.total_cmp(b))?;
        Some(self.untried.swap_remove(index))
    }

    fn best(&self) -> Option<&Candidate> {
        let results = self.results.iter();
        let timed = results.filter_map(|(candidate, time)| Some((candidate, (*time)?)));
        let (best, _) = timed.min_by(|(_, a), (_, b)| a.total_cmp(b))?;
        Some(best)
    }
}

/// On how many axes two candidates differ.
fn distance(a: &[usize], b: &[usize]) -> usize {
    a.iter().zip(b).filter(|(a, b)| a != b).count()
}

/// The logarithm of a time, less its mean, as a sum of one effect for each axis's value.
struct AdditiveModel {
    /// By axis, and then by value.
    effects: Vec<Vec<f64>>,
}

impl AdditiveModel {
    /// Fits by backfitting. A failure counts as the slowest time.
    fn fit(results: &[(Candidate, Option<f64>)], axes: usize) -> Self {
        let times = || results.iter().map(|(_, time)| *time);
        let slowest = times().flatten().fold(f64::MIN, f64::max);
        let times = || times().map(|time| time.unwrap_or(slowest));
        let mean = times().sum::<f64>() / results.len() as f64;
        let mut residuals: Vec<f64> = times().map(|time| time - mean).collect();
        let mut effects = vec![Vec::new(); axes];
        for _ in 0..FITTING_SWEEPS {
            for (axis, effects) in effects.iter_mut().enumerate() {
                let values = Vec::from_iter(results.iter().map(|(candidate, _)| candidate[axis]));
                refit_axis(effects, &values, &mut residuals);
            }
        }
        Self { effects }
    }

    /// A value that has not been tried has no effect.
    fn predict(&self, candidate: &[usize]) -> f64 {
        let effect = |(&value, axis): (&usize, &Vec<f64>)| axis.get(value).copied().unwrap_or(0.0);
        candidate.iter().zip(&self.effects).map(effect).sum()
    }
}

/// Sets each value's effect to the mean of what the other axes leave unexplained. `values` and
/// `residuals` have an entry for each result.
fn refit_axis(effects: &mut Vec<f64>, values: &[usize], residuals: &mut [f64]) {
    let width = values.iter().max().map_or(0, |last| last + 1);
    effects.resize(width, 0.0);
    let mut sums = vec![0.0; width];
    let mut counts = vec![PRIOR_SAMPLES; width];
    for (&value, residual) in values.iter().zip(&mut *residuals) {
        *residual += effects[value];
        sums[value] += *residual;
        counts[value] += 1.0;
    }
    *effects = sums
        .iter()
        .zip(counts)
        .map(|(sum, count)| sum / count)
        .collect();
    for (&value, residual) in values.iter().zip(residuals) {
        *residual -= effects[value];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four axes of six values.
    fn space() -> Vec<Candidate> {
        let digits = |number: usize| (0..4).map(|axis| number / 6usize.pow(axis) % 6).collect();
        (0..6usize.pow(4)).map(digits).collect()
    }

    /// A bowl around a seeded best point, with two axes that interact, noise, and a corner that fails.
    fn time(seed: u64, candidate: &[usize]) -> Option<f64> {
        let random = Random { seed, range: None };
        let offset = |axis: usize| candidate[axis] as f64 - (random.bits(axis) % 5) as f64;
        let bowl: f64 = (0..4).map(|axis| 0.06 * offset(axis).powi(2)).sum();
        let interaction = 0.04 * offset(0) * offset(2);
        let number = candidate.iter().fold(0, |number, value| number * 6 + value);
        let noise = (random.bits(9 + number) % 100) as f64 / 2000.0;
        (candidate[0] + candidate[1] < 9).then(|| 1e6 * (bowl + interaction + noise).exp())
    }

    /// A picker that is told no results picks at random.
    fn best_of_fifty(seed: u64, tells_results: bool) -> f64 {
        let mut picker = CandidatePicker::new(space());
        let mut best = f64::MAX;
        for _ in 0..50 {
            let candidate = picker.pick().unwrap();
            let time_ns = time(seed, &candidate);
            best = best.min(time_ns.unwrap_or(f64::MAX));
            if tells_results {
                picker.record(candidate, time_ns);
            }
        }
        best
    }

    #[test]
    fn it_beats_random_sampling_on_the_same_budget() {
        let wins = |&seed: &u64| best_of_fifty(seed, true) < best_of_fifty(seed, false);
        assert!((0..20).filter(wins).count() >= 16);
    }

    #[test]
    fn without_a_budget_every_candidate_is_tried_once() {
        let mut all = space()[..100].to_vec();
        let mut picker = CandidatePicker::new(all.clone());
        let mut seen = Vec::new();
        while let Some(candidate) = picker.pick() {
            picker.record(candidate.clone(), time(1, &candidate));
            seen.push(candidate);
        }
        all.sort();
        seen.sort();
        assert_eq!(seen, all);
    }
}
