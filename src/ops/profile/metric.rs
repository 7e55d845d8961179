//! The figures that a profile gives for each line, as columns and as heat.

use crate::model::units;
use crate::trace::profile::LineFigures;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LineMetric {
    #[default]
    Runs,
    Active,
    Loaded,
    Stored,
    Flops,
    Coalescing,
    BankWays,
}

impl LineMetric {
    pub const ALL: [Self; 7] = [
        Self::Runs,
        Self::Active,
        Self::Loaded,
        Self::Stored,
        Self::Flops,
        Self::Coalescing,
        Self::BankWays,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Runs => "Runs",
            Self::Active => "Active",
            Self::Loaded => "Loaded",
            Self::Stored => "Stored",
            Self::Flops => "FLOPs",
            Self::Coalescing => "Coalescing",
            Self::BankWays => "Bank ways",
        }
    }

    pub fn about(self) -> &'static str {
        match self {
            Self::Runs => "How often the line ran, in all work-items together",
            Self::Active => "The share of a bundle's lanes that ran it together",
            Self::Loaded => "Bytes that it asked for from global memory",
            Self::Stored => "Bytes that it wrote to global memory",
            Self::Flops => "Floating-point operations",
            Self::Coalescing => "Bytes asked for, over the bytes of the 32-byte sectors touched",
            Self::BankWays => {
                "Turns on the banks of local memory, for each that it needs; 1 is the best"
            }
        }
    }

    /// `None` where the line has none of it.
    pub fn text(self, line: &LineFigures) -> Option<String> {
        let unless_zero = |count: u64| Some(count).filter(|&count| count > 0);
        match self {
            Self::Runs => unless_zero(line.runs).map(units::quantity),
            Self::Active => line.active.map(units::percent),
            Self::Loaded => unless_zero(line.load_bytes).map(units::bytes),
            Self::Stored => unless_zero(line.store_bytes).map(units::bytes),
            Self::Flops => unless_zero(line.flops).map(units::quantity),
            Self::Coalescing => line.coalescing.map(units::percent),
            Self::BankWays => line.bank_ways.map(|ways| units::significant(ways, 3)),
        }
    }

    /// The others are amounts, of which much is no fault.
    pub fn shows_waste(self) -> bool {
        matches!(self, Self::Active | Self::Coalescing | Self::BankWays)
    }

    /// Rises with the amount, or with the share that is wasted. `None` where the line has none of it.
    pub fn badness(self, line: &LineFigures) -> Option<f64> {
        let amount = |count: u64| (count > 0).then_some(count as f64);
        match self {
            Self::Runs => amount(line.runs),
            Self::Active => line.active.map(|share| 1.0 - share),
            Self::Loaded => amount(line.load_bytes),
            Self::Stored => amount(line.store_bytes),
            Self::Flops => amount(line.flops),
            Self::Coalescing => line.coalescing.map(|share| 1.0 - share),
            Self::BankWays => line.bank_ways.map(|ways| 1.0 - 1.0 / ways),
        }
    }

    /// The badness of full heat: the largest amount among these lines, or the whole of a share.
    pub fn full_heat(self, lines: &[LineFigures]) -> f64 {
        let all = lines.iter().filter_map(|line| self.badness(line));
        all.fold(1.0, f64::max)
    }
}
