//! A device's measured ceilings, from a built-in project that is timed like any other.

use super::report::{Report, ReportBlock};
use super::sampling;
use super::table::Table;
use super::timing::{PassTiming, Timing};
use crate::engine::{DeviceRef, Session, Setup, Target, cache, presets};
use crate::model::{DeviceInfo, DeviceKind, Override, Result, units};
use crate::protocol::LoadOptions;
use crate::protocol::calls::TimeTransfer;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::time::Duration;

/// Rounds of arithmetic in the short run that finds how many the real one needs.
const TRIAL_ROUNDS: u64 = 4;
const MOST_ROUNDS: u64 = 4096;
/// In a pass this long, launching is a negligible part.
const WANTED_PASS_NS: f64 = 12e6;
const MOST_TRANSFER_MIB: u64 = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peak {
    pub device: String,
    pub driver: String,
    pub bandwidth_gb_per_s: f64,
    pub single_gflop_per_s: f64,
    pub double_gflop_per_s: Option<f64>,
    pub half_gflop_per_s: Option<f64>,
    pub integer_gop_per_s: f64,
    pub upload_gb_per_s: f64,
    pub download_gb_per_s: f64,
    pub launch_latency_ns: u64,
}

/// Passes under the device's ceilings. Each position is the base-10 logarithm of the operations
/// for each byte, and that of GFLOP/s.
#[derive(Clone, Debug)]
pub struct Roofline {
    /// The start of the slope, the ridge, and the end of the flat roof.
    pub ceiling: [[f64; 2]; 3],
    pub passes: Vec<(String, [f64; 2])>,
}

/// The fastest run of one pass of the built-in project.
struct BestRun {
    pass: String,
    ns: f64,
    /// Bytes or operations, whichever the pass counts.
    work: f64,
}

/// The size of the buffer that measures bandwidth: far more than the cache holds.
fn buffer_mib(info: &DeviceInfo) -> u64 {
    let wanted = match info.kind {
        DeviceKind::Gpu => 4096,
        _ => 512,
    };
    let available = info.max_alloc_bytes.min(info.global_mem_bytes / 4) >> 20;
    available.clamp(1, wanted)
}

fn best_runs(session: &mut Session, rounds: u64, budget: Duration) -> Result<Vec<BestRun>> {
    let info = &session.device.info;
    let setup = Setup::new(Target::of_file(&presets::path("tools/peak.toml"))).with(&[
        Override::new("GPU", u8::from(info.kind == DeviceKind::Gpu)),
        Override::new("FP64", u8::from(info.fp64)),
        Override::new("FP16", u8::from(info.has("cl_khr_fp16"))),
        Override::new("mib", buffer_mib(info)),
        Override::new("rounds", rounds),
    ]);
    let prepared = session.start(&setup, LoadOptions::default())?;
    // The first frame may compile.
    sampling::sample(session, Duration::ZERO, false)?;
    let samples = sampling::sample(session, budget, false)?;
    let mut runs = Vec::new();
    for (id, launch) in prepared.plan().launches.iter_enumerated() {
        let least_ns = samples.pass_ns[id].iter().copied().min().unwrap_or(0);
        runs.push(BestRun {
            pass: launch.name.clone(),
            ns: least_ns.max(1) as f64,
            work: samples.work[id].bytes.max(samples.work[id].flops),
        });
    }
    Ok(runs)
}

fn rounds_needed(session: &mut Session) -> Result<u64> {
    let runs = best_runs(session, TRIAL_ROUNDS, Duration::from_millis(30))?;
    let single = runs.iter().find(|run| run.pass == "single");
    let scale = single.map_or(1.0, |run| WANTED_PASS_NS / run.ns);
    Ok(((TRIAL_ROUNDS as f64 * scale) as u64).clamp(1, MOST_ROUNDS))
}

impl Peak {
    pub fn applies_to(&self, timing: &Timing) -> bool {
        self.device == timing.device && self.driver == timing.driver
    }

    /// What was last measured for this device and driver. It reads a file.
    pub fn cached(device: &DeviceRef) -> Option<Self> {
        cache::get("peaks", device.key())
    }

    pub fn measure(session: &mut Session) -> Result<Self> {
        let progress = session.control.progress.clone();
        progress("Measuring the ceilings", 0.0);
        let rounds = rounds_needed(session)?;
        progress("Measuring the ceilings", 1.0 / 3.0);
        let runs = best_runs(session, rounds, Duration::from_millis(350))?;
        let best_rate = |prefix: &str| {
            let variants = runs.iter().filter(|run| run.pass.starts_with(prefix));
            variants.map(|run| run.work / run.ns).reduce(f64::max)
        };
        progress("Measuring transfers", 2.0 / 3.0);
        let bytes = (buffer_mib(&session.device.info).min(MOST_TRANSFER_MIB) << 20) as usize;
        let transfer = session.ask(TimeTransfer { bytes })?;
        let peak = Self {
            device: session.device.name(),
            driver: session.device.info.driver_version.clone(),
            bandwidth_gb_per_s: best_rate("read").unwrap_or(0.0),
            single_gflop_per_s: best_rate("single").unwrap_or(0.0),
            double_gflop_per_s: best_rate("double"),
            half_gflop_per_s: best_rate("half"),
            integer_gop_per_s: best_rate("integer").unwrap_or(0.0),
            upload_gb_per_s: bytes as f64 / transfer.upload_ns.max(1) as f64,
            download_gb_per_s: bytes as f64 / transfer.readback_ns.max(1) as f64,
            launch_latency_ns: sampling::timer_check(session)?.empty_wall_ns,
        };
        cache::put("peaks", session.device.key(), &peak);
        Ok(peak)
    }

    /// A pass's share of the ceiling that it is nearest to, as in "62% of bandwidth".
    pub fn share_text(&self, pass: &PassTiming) -> Option<String> {
        let of_bandwidth = pass.gb_per_s.map(|rate| rate / self.bandwidth_gb_per_s);
        let of_arithmetic = pass.gflop_per_s.map(|rate| rate / self.single_gflop_per_s);
        Some(if of_bandwidth > of_arithmetic {
            format!("{:.0}% of bandwidth", 100.0 * of_bandwidth?)
        } else {
            format!("{:.0}% of fp32", 100.0 * of_arithmetic?)
        })
    }

    /// `None` where no pass states both its bytes and its flops.
    pub fn roofline(&self, passes: &[PassTiming]) -> Option<Roofline> {
        let place = |pass: &PassTiming| {
            let speed = pass.gflop_per_s?;
            let intensity = speed / pass.gb_per_s?;
            Some((pass.name.clone(), [intensity.log10(), speed.log10()]))
        };
        let passes: Vec<_> = passes.iter().filter_map(place).collect();
        if passes.is_empty() {
            return None;
        }
        let roof = self.single_gflop_per_s.log10();
        let bandwidth = self.bandwidth_gb_per_s.log10();
        let ridge = roof - bandwidth;
        let intensities = || passes.iter().map(|(_, [intensity, _])| *intensity);
        let left = intensities().fold(ridge, f64::min) - 1.0;
        let right = intensities().fold(ridge, f64::max) + 1.0;
        Some(Roofline {
            ceiling: [[left, bandwidth + left], [ridge, roof], [right, roof]],
            passes,
        })
    }

    /// Each throughput's name, value and unit.
    fn rates(&self) -> [(&'static str, Option<f64>, &'static str); 7] {
        [
            ("Memory bandwidth", Some(self.bandwidth_gb_per_s), "GB/s"),
            ("Single precision", Some(self.single_gflop_per_s), "GFLOP/s"),
            ("Double precision", self.double_gflop_per_s, "GFLOP/s"),
            ("Half precision", self.half_gflop_per_s, "GFLOP/s"),
            ("32-bit integers", Some(self.integer_gop_per_s), "GOP/s"),
            ("Host to device", Some(self.upload_gb_per_s), "GB/s"),
            ("Device to host", Some(self.download_gb_per_s), "GB/s"),
        ]
    }

    pub fn table(&self) -> Table {
        let mut table = Table::new(["Ceiling", "Measured"]);
        for (name, rate, unit) in self.rates() {
            let measured = rate.map(|rate| format!("{} {unit}", units::rounded(rate)));
            table.push([name, measured.as_deref().unwrap_or("not offered")]);
        }
        let latency = units::duration(self.launch_latency_ns as f64);
        table.push(["Launch and wait", &latency]);
        table
    }
}

#[derive(Clone, Debug)]
pub struct PeakReport {
    pub peak: Peak,
    pub is_cached: bool,
}

/// The remembered ceilings, or new ones where there are none or `fresh` asks for them.
pub fn peak(session: &mut Session, fresh: bool) -> Result<PeakReport> {
    let cached = Peak::cached(&session.device).filter(|_| !fresh);
    Ok(PeakReport {
        is_cached: cached.is_some(),
        peak: cached.map_or_else(|| Peak::measure(session), Ok)?,
    })
}

impl Report for PeakReport {
    fn title(&self) -> String {
        format!("Ceilings of {}", self.peak.device)
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let Peak { device, driver, .. } = &self.peak;
        let mut blocks = vec![
            ReportBlock::Paragraph(format!("{device}, driver {driver}")),
            ReportBlock::Table(self.peak.table()),
        ];
        if self.is_cached {
            let text = "These are remembered from an earlier run; --fresh measures again";
            blocks.push(ReportBlock::Paragraph(text.into()));
        }
        blocks
    }

    fn json(&self) -> serde_json::Value {
        let mut object = json!(self.peak);
        object["cached"] = self.is_cached.into();
        object
    }
}
