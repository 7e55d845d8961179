//! A device's measured ceilings, from a built-in project that is timed like any other.

use super::bench::{self, PassTiming, Timing};
use super::export::Table;
use crate::engine::{DeviceRef, Session, Setup, Target, cache, presets};
use crate::model::{DeviceKind, Result, units};
use crate::protocol::LoadOptions;
use serde::{Deserialize, Serialize};
use std::time::Duration;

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

impl Peak {
    pub fn applies_to(&self, timing: &Timing) -> bool {
        (&self.device, &self.driver) == (&timing.device, &timing.driver)
    }

    pub fn cached(device: &DeviceRef) -> Option<Self> {
        cache::get("peaks", device.key())
    }

    pub fn measure(session: &mut Session) -> Result<Self> {
        let (info, progress) = (
            session.device.info.clone(),
            session.control.progress.clone(),
        );
        let is_gpu = info.kind == DeviceKind::Gpu;
        // Far more than the cache holds, in whole MiB.
        let mib = (if is_gpu { 4096 } else { 512 })
            .min(info.max_alloc_bytes >> 20)
            .min(info.global_mem_bytes >> 22)
            .max(1);
        let base = [
            ("GPU", u64::from(is_gpu)),
            ("FP64", info.fp64.into()),
            ("FP16", info.has("cl_khr_fp16").into()),
            ("mib", mib),
        ];
        let setup = Setup::new(Target::of_file(&presets::path("tools/peak.toml")));
        let setup = setup.with(&base.map(|(name, value)| crate::model::Override::new(name, value)));
        // The rounds of arithmetic are raised until launching is a negligible part.
        let (mut rounds, mut best) = (4u64, Vec::<(String, f64)>::new());
        for step in 0..2 {
            progress("Measuring the ceilings", step as f32 / 3.0);
            let prepared = session.start(
                &setup.with(&[crate::model::Override::new("rounds", rounds)]),
                LoadOptions::default(),
            )?;
            bench::sample(session, Duration::ZERO, false)?;
            let samples = bench::sample(
                session,
                Duration::from_millis(if step == 0 { 30 } else { 350 }),
                false,
            )?;
            let least = |at: crate::model::LaunchId| {
                samples.pass_ns[at]
                    .iter()
                    .copied()
                    .min()
                    .unwrap_or(0)
                    .max(1) as f64
            };
            let launches = prepared.plan().launches.iter_enumerated();
            best = launches
                .map(|(at, launch)| {
                    (
                        launch.name.clone(),
                        samples.work[at].bytes.max(samples.work[at].flops) / least(at),
                    )
                })
                .collect();
            let single = best
                .iter()
                .position(|(name, _)| name == "single")
                .unwrap_or(0);
            rounds = ((rounds as f64 * 12e6 / least(single.into())) as u64).clamp(1, 4096);
        }
        let rate = |kind: &str| {
            best.iter()
                .filter(|(name, _)| name.starts_with(kind))
                .map(|(_, rate)| *rate)
                .reduce(f64::max)
        };
        progress("Measuring transfers", 2.0 / 3.0);
        let bytes = (mib.min(64) << 20) as usize;
        let crate::protocol::TransferTimes {
            upload_ns: up_ns,
            readback_ns: down_ns,
        } = session.ask(crate::protocol::calls::TimeTransfer { bytes })?;
        let peak = Self {
            device: session.device.name(),
            driver: info.driver_version,
            bandwidth_gb_per_s: rate("read").unwrap_or(0.0),
            single_gflop_per_s: rate("single").unwrap_or(0.0),
            double_gflop_per_s: rate("double"),
            half_gflop_per_s: rate("half"),
            integer_gop_per_s: rate("integer").unwrap_or(0.0),
            upload_gb_per_s: bytes as f64 / up_ns.max(1) as f64,
            download_gb_per_s: bytes as f64 / down_ns.max(1) as f64,
            launch_latency_ns: bench::timer_check(session)?.empty_wall_ns,
        };
        cache::put("peaks", session.device.key(), &peak);
        Ok(peak)
    }

    /// A pass's share of the ceiling that it is nearest to, and which that is.
    pub fn share(&self, pass: &PassTiming) -> Option<(f64, &'static str)> {
        let shares = [
            pass.gb_per_s
                .map(|rate| (rate / self.bandwidth_gb_per_s, "bandwidth")),
            pass.gflop_per_s
                .map(|rate| (rate / self.single_gflop_per_s, "fp32")),
        ];
        shares
            .into_iter()
            .flatten()
            .max_by(|a, b| a.0.total_cmp(&b.0))
    }

    pub fn table(&self) -> Table {
        let rate = |rate: Option<f64>, unit: &str| {
            rate.map_or("not offered".into(), |rate| {
                format!("{} {unit}", units::rounded(rate))
            })
        };
        let rows = [
            (
                "Memory bandwidth",
                rate(Some(self.bandwidth_gb_per_s), "GB/s"),
            ),
            (
                "Single precision",
                rate(Some(self.single_gflop_per_s), "GFLOP/s"),
            ),
            ("Double precision", rate(self.double_gflop_per_s, "GFLOP/s")),
            ("Half precision", rate(self.half_gflop_per_s, "GFLOP/s")),
            (
                "32-bit integers",
                rate(Some(self.integer_gop_per_s), "GOP/s"),
            ),
            ("Host to device", rate(Some(self.upload_gb_per_s), "GB/s")),
            ("Device to host", rate(Some(self.download_gb_per_s), "GB/s")),
            (
                "Launch and wait",
                units::duration(self.launch_latency_ns as f64),
            ),
        ];
        Table {
            rows: rows.map(|(name, value)| vec![name.into(), value]).into(),
            ..Table::new(["Ceiling", "Measured"])
        }
    }
}
