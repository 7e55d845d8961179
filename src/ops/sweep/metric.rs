//! The figure that a sweep's plot shows of each pass.

use crate::ops::peak::Peak;
use crate::ops::timing::PassTiming;

/// A pass that does more operations than this for each byte is judged by its arithmetic.
const ARITHMETIC_INTENSITY: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SweepMetric {
    Time,
    Bandwidth,
    Arithmetic,
}

impl SweepMetric {
    pub const ALL: [Self; 3] = [Self::Time, Self::Bandwidth, Self::Arithmetic];

    pub fn title(self) -> &'static str {
        match self {
            Self::Time => "Time",
            Self::Bandwidth => "Bandwidth",
            Self::Arithmetic => "Arithmetic",
        }
    }

    /// A rate that the project has a formula for in every pass, or else the time.
    pub(super) fn suited_to<'a>(passes: impl Iterator<Item = &'a PassTiming>) -> Self {
        let mut suited = passes.map(|pass| {
            let counted = pass.counted.unwrap_or_default();
            let bytes = pass.gb_per_s.filter(|_| counted.distinct_bytes.is_none());
            let flops = pass.gflop_per_s.filter(|_| counted.flops.is_none());
            match (bytes, flops) {
                (None, None) => Self::Time,
                (Some(bytes), flops) if flops < Some(ARITHMETIC_INTENSITY * bytes) => {
                    Self::Bandwidth
                }
                _ => Self::Arithmetic,
            }
        });
        let first = suited.next().unwrap_or(Self::Time);
        if suited.all(|metric| metric == first) {
            first
        } else {
            Self::Time
        }
    }

    /// The median, and the ends of its interval. Times are in nanoseconds.
    pub(super) fn of(self, pass: &PassTiming) -> Option<[f64; 3]> {
        let median_ns = pass.stats.median_ns;
        let [short_ns, long_ns] = pass.stats.interval_ns;
        let rate = match self {
            Self::Time => return Some([median_ns, short_ns, long_ns].map(|ns| ns.max(1.0))),
            Self::Bandwidth => pass.gb_per_s?,
            Self::Arithmetic => pass.gflop_per_s?,
        };
        let rates = [median_ns, long_ns, short_ns].map(|ns| rate * median_ns / ns.max(1.0));
        (rate > 0.0).then_some(rates)
    }

    pub(super) fn ceiling(self, peak: &Peak) -> Option<(&'static str, f64)> {
        match self {
            Self::Time => None,
            Self::Bandwidth => Some(("Memory ceiling", peak.bandwidth_gb_per_s)),
            Self::Arithmetic => Some(("fp32 ceiling", peak.single_gflop_per_s)),
        }
    }

    /// Its name, and how much of the metric it is.
    pub(super) fn unit(self, largest: f64) -> (&'static str, f64) {
        let time_units = [("s", 1e9), ("ms", 1e6), ("µs", 1e3)];
        match self {
            Self::Time => time_units
                .into_iter()
                .find(|&(_, ns)| largest >= ns)
                .unwrap_or(("ns", 1.0)),
            Self::Bandwidth => ("GB/s", 1.0),
            Self::Arithmetic => ("GFLOP/s", 1.0),
        }
    }
}
