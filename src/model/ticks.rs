//! Round numbers for a chart's axis.

const MOST_TICKS: usize = 200;

/// Multiples of 1, 2 or 5 times a power of ten, at least `least_step` apart.
pub fn linear((low, high): (f64, f64), least_step: f64) -> Vec<f64> {
    let decade = 10f64.powf(least_step.log10().floor());
    let mut steps = [1.0, 2.0, 5.0, 10.0]
        .into_iter()
        .map(|digit| digit * decade);
    let Some(step) = steps.find(|&step| step >= least_step && step > 0.0) else {
        return Vec::new();
    };
    let first = (low / step).ceil();
    let multiples = (0..MOST_TICKS).map(|count| (first + count as f64) * step + 0.0);
    multiples.take_while(|&tick| tick <= high).collect()
}

/// The bounds, the step and the ticks are all logarithms to base ten.
pub fn logarithmic((low, high): (f64, f64), least_step: f64) -> Vec<f64> {
    if least_step > 2f64.log10() {
        return linear((low, high), least_step.max(1.0));
    }
    if high - low < 0.7 {
        let [low, high] = [low, high].map(|power| 10f64.powf(power));
        let ticks = linear((low, high), high - high / 10f64.powf(least_step));
        return ticks.into_iter().map(f64::log10).collect();
    }
    let decades = linear((low.floor(), high), 1.0).into_iter();
    let ticks = decades.flat_map(|decade| [1f64, 2.0, 5.0].map(|digit| decade + digit.log10()));
    ticks.filter(|tick| (low..=high).contains(tick)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(logarithms: Vec<f64>) -> Vec<f64> {
        logarithms
            .into_iter()
            .map(|power| 10f64.powf(power).round())
            .collect()
    }

    #[test]
    fn ticks_are_round_and_no_closer_than_asked() {
        assert_eq!(linear((-3.0, 13.0), 3.0), [0.0, 5.0, 10.0]);
        assert_eq!(
            values(logarithmic((0.1, 1.8), 0.2)),
            [2.0, 5.0, 10.0, 20.0, 50.0]
        );
        assert_eq!(values(logarithmic((0.1, 3.2), 0.5)), [10.0, 100.0, 1000.0]);
        assert_eq!(
            values(logarithmic((1.99, 2.31), 0.1)),
            [100.0, 150.0, 200.0]
        );
        assert_eq!(linear((0.0, 1.0), f64::NAN), [0.0; 0]);
    }
}
