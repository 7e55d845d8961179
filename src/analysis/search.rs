//! Which candidate to try next, when there may not be time for all.

use crate::data::Random;

/// A candidate is the position of its value on each axis.
pub struct Search {
    untried: Vec<Vec<usize>>,
    /// Each finished candidate with the logarithm of its time; `None` for a failure.
    results: Vec<(Vec<usize>, Option<f64>)>,
    picks: usize,
}

impl Search {
    /// Only this many untried candidates are weighed for each pick, beside the best one's neighbours.
    const MOST_WEIGHED: usize = 4000;

    pub fn new(mut candidates: Vec<Vec<usize>>) -> Self {
        let random = Random {
            seed: 0,
            range: None,
        };
        for at in 1..candidates.len() {
            candidates.swap(at, random.bits(at) as usize % (at + 1));
        }
        Self {
            untried: candidates,
            results: Vec::new(),
            picks: 0,
        }
    }

    /// `time` is `None` for a candidate that failed.
    pub fn record(&mut self, candidate: Vec<usize>, time: Option<f64>) {
        self.untried.retain(|other| *other != candidate);
        self.results
            .push((candidate, time.map(|time| time.max(1.0).ln())));
    }

    /// Starts at random. Then it takes turns between the most promising candidate anywhere and the most promising
    /// neighbour of the best, where promise is the sum of what each value has done for the time so far.
    pub fn pick(&mut self) -> Option<Vec<usize>> {
        self.picks += 1;
        let axes = self.untried.first()?.len();
        let times = || {
            self.results
                .iter()
                .filter_map(|(candidate, time)| Some((candidate, (*time)?)))
        };
        let best = times().min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((best, _)) =
            best.filter(|_| self.results.len() >= 4 + axes && !self.picks.is_multiple_of(8))
        else {
            return self.untried.pop();
        };
        let effects = self.effects(times().map(|(_, time)| time).fold(f64::MIN, f64::max));
        let apart =
            |candidate: &[usize]| candidate.iter().zip(best).filter(|(a, b)| a != b).count();
        let stays_near = self.picks % 2 == 1;
        let score = |candidate: &[usize]| {
            let promise: f64 = candidate
                .iter()
                .zip(&effects)
                .map(|(&value, axis)| axis.get(value).copied().unwrap_or(0.0))
                .sum();
            promise
                + if stays_near {
                    1e3 * apart(candidate) as f64
                } else {
                    0.0
                }
        };
        let weighed = self
            .untried
            .iter()
            .enumerate()
            .filter(|(at, candidate)| *at < Self::MOST_WEIGHED || apart(candidate) == 1);
        let (at, _) = weighed
            .map(|(at, candidate)| (at, score(candidate)))
            .min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(self.untried.swap_remove(at))
    }

    /// Fits a term for each value of each axis by backfitting. A failure counts as the slowest time.
    fn effects(&self, slowest: f64) -> Vec<Vec<f64>> {
        let mean = self
            .results
            .iter()
            .map(|(_, time)| time.unwrap_or(slowest))
            .sum::<f64>()
            / self.results.len() as f64;
        let mut left: Vec<f64> = self
            .results
            .iter()
            .map(|(_, time)| time.unwrap_or(slowest) - mean)
            .collect();
        let width = |axis: usize| {
            self.results
                .iter()
                .map(|(candidate, _)| candidate[axis] + 1)
                .max()
                .unwrap_or(0)
        };
        let mut effects: Vec<Vec<f64>> = (0..self.results[0].0.len())
            .map(|axis| vec![0.0; width(axis)])
            .collect();
        for axis in (0..effects.len()).cycle().take(4 * effects.len()) {
            // Half a sample's pull towards zero keeps one lucky result from ruling.
            let mut sums = vec![(0.0, 0.5); effects[axis].len()];
            for ((candidate, _), left) in self.results.iter().zip(&mut left) {
                *left += effects[axis][candidate[axis]];
                sums[candidate[axis]] = (
                    sums[candidate[axis]].0 + *left,
                    sums[candidate[axis]].1 + 1.0,
                );
            }
            effects[axis] = sums.iter().map(|(sum, count)| sum / count).collect();
            for ((candidate, _), left) in self.results.iter().zip(&mut left) {
                *left -= effects[axis][candidate[axis]];
            }
        }
        effects
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn space() -> Vec<Vec<usize>> {
        (0..6usize.pow(4))
            .map(|at| (0..4).map(|axis| at / 6usize.pow(axis) % 6).collect())
            .collect()
    }

    /// A bowl around a seeded best point, with two axes that interact, noise, and a corner that fails.
    fn time(seed: u64, candidate: &[usize]) -> Option<f64> {
        let random = Random { seed, range: None };
        let off: Vec<f64> = candidate
            .iter()
            .enumerate()
            .map(|(axis, &value)| value as f64 - (random.bits(axis) % 5) as f64)
            .collect();
        let noise = (random.bits(9 + candidate.iter().fold(0, |at, value| at * 6 + value)) % 100)
            as f64
            / 2000.0;
        (candidate[0] + candidate[1] < 9).then(|| {
            1e6 * (0.06 * off.iter().map(|off| off * off).sum::<f64>()
                + 0.04 * off[0] * off[2]
                + noise)
                .exp()
        })
    }

    #[test]
    fn it_beats_random_sampling_on_the_same_budget() {
        let wins = |seed: &u64| {
            let (mut search, mut blind) = (Search::new(space()), Search::new(space()));
            let (mut found, mut sampled) = (f64::MAX, f64::MAX);
            for _ in 0..50 {
                let candidate = search.pick().unwrap();
                found = found.min(time(*seed, &candidate).unwrap_or(f64::MAX));
                search.record(candidate.clone(), time(*seed, &candidate));
                sampled = sampled.min(time(*seed, &blind.pick().unwrap()).unwrap_or(f64::MAX));
            }
            found < sampled
        };
        assert!((0..20).filter(wins).count() >= 16);
    }

    #[test]
    fn without_a_budget_every_candidate_is_tried_once() {
        let (mut search, mut seen) = (Search::new(space()[..100].to_vec()), Vec::new());
        while let Some(candidate) = search.pick() {
            search.record(candidate.clone(), time(1, &candidate));
            seen.push(candidate);
        }
        let mut all = space()[..100].to_vec();
        all.sort();
        seen.sort();
        assert_eq!(seen, all);
    }
}
