//! What an application launched, and what became of it.

use super::application::ending_text;
use crate::capture::journal::RecordedLaunch;
use crate::model::{Diagnostic, units};
use crate::ops::report::{Report, ReportBlock};
use crate::ops::table::{Table, TableCell};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitStatus;

#[derive(Clone, Debug)]
pub struct CaptureReport {
    pub application: String,
    pub status: ExitStatus,
    /// Those that were listed, or that the project repeats.
    pub launches: Vec<RecordedLaunch>,
    /// Of all that the application made.
    pub launch_count: u64,
    pub warnings: Vec<Diagnostic>,
    /// `None` where the launches were only listed.
    pub project: Option<WrittenProject>,
}

#[derive(Clone, Debug)]
pub struct WrittenProject {
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    pub device: String,
    /// Whether it gave the application's results there. `None` if it was not run.
    pub replays: Option<bool>,
}

/// All the launches of one kernel.
pub struct KernelSummary<'a> {
    pub name: &'a str,
    launches: Vec<&'a RecordedLaunch>,
}

impl KernelSummary<'_> {
    fn device_ns(&self) -> u64 {
        self.launches
            .iter()
            .filter_map(|launch| launch.device_ns)
            .sum()
    }

    pub fn first_index(&self) -> u64 {
        self.launches[0].index
    }

    /// Among its own launches.
    pub fn slowest_number(&self) -> u64 {
        let slowest = (0..self.launches.len())
            .rev()
            .max_by_key(|&number| self.launches[number].device_ns);
        slowest.unwrap_or(0) as u64
    }

    fn time_cell(&self) -> TableCell {
        let time = units::duration(self.device_ns() as f64);
        match self
            .launches
            .iter()
            .filter(|launch| launch.device_ns.is_some())
            .count()
        {
            0 => TableCell::Empty,
            timed if timed == self.launches.len() => TableCell::Number(time),
            _ => TableCell::Number(format!("at least {time}")),
        }
    }

    fn sizes_cell(&self, sizes: fn(&RecordedLaunch) -> &[usize]) -> TableCell {
        let first = sizes(self.launches[0]);
        let text = if first.is_empty() {
            "any".into()
        } else {
            units::extent(first)
        };
        match self.launches.iter().all(|launch| sizes(launch) == first) {
            true => text.into(),
            false => format!("{text}, and others").into(),
        }
    }
}

impl CaptureReport {
    /// The one that took the device longest comes first.
    pub fn kernels(&self) -> Vec<KernelSummary<'_>> {
        let mut by_name: HashMap<&str, Vec<&RecordedLaunch>> = HashMap::new();
        for launch in &self.launches {
            by_name.entry(&launch.kernel).or_default().push(launch);
        }
        let mut kernels = Vec::from_iter(
            by_name
                .into_iter()
                .map(|(name, launches)| KernelSummary { name, launches }),
        );
        kernels.sort_by_cached_key(|kernel| {
            (std::cmp::Reverse(kernel.device_ns()), kernel.first_index())
        });
        kernels
    }

    /// A row for each of [`Self::kernels`].
    pub fn table(&self) -> Table {
        let total_ns: u64 = self
            .launches
            .iter()
            .filter_map(|launch| launch.device_ns)
            .sum();
        let mut table = Table::new([
            "Kernel",
            "Launches",
            "First",
            "Device time",
            "Share",
            "Global size",
            "Local size",
        ]);
        for kernel in self.kernels() {
            let share =
                (total_ns > 0).then(|| units::percent(kernel.device_ns() as f64 / total_ns as f64));
            table.push([
                kernel.name.into(),
                TableCell::number(kernel.launches.len()),
                TableCell::number(kernel.first_index()),
                kernel.time_cell(),
                share.map(TableCell::Number).into(),
                kernel.sizes_cell(|launch| &launch.global),
                kernel.sizes_cell(|launch| &launch.local),
            ]);
        }
        table.without_empty_columns()
    }

    pub fn summary_text(&self) -> String {
        format!(
            "{} made {}, and {}",
            self.application,
            units::count(self.launch_count, "launch"),
            ending_text(self.status)
        )
    }
}

impl Report for CaptureReport {
    fn title(&self) -> String {
        format!("Launches of {}", self.application)
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let mut lines = vec![self.summary_text()];
        if let Some(WrittenProject {
            folder,
            device,
            replays,
            ..
        }) = &self.project
        {
            let folder = folder.display();
            lines.push(format!(
                "Wrote {} to {folder}",
                units::count(self.launches.len(), "launch")
            ));
            if *replays == Some(true) {
                lines.push(format!(
                    "The project gives the application's results on {device}"
                ));
            }
            lines.push(format!(
                "Open it with `clpad {folder}`, or run it with `clpad run {folder}`"
            ));
        }
        vec![
            ReportBlock::Table(self.table()),
            ReportBlock::Paragraph(lines.join("\n")),
        ]
    }

    fn json(&self) -> Value {
        let launch = |launch: &RecordedLaunch| {
            let local = Some(&launch.local).filter(|local| !local.is_empty());
            json!({ "index": launch.index, "kernel": launch.kernel, "global": launch.global, "local": local, "device_ns": launch.device_ns })
        };
        let project = self.project.as_ref();
        json!({
            "launches": Value::from_iter(self.launches.iter().map(launch)),
            "launch_count": self.launch_count,
            "application": { "exit_code": self.status.code(), "ending": ending_text(self.status) },
            "files": Value::from_iter(project.iter().flat_map(|project| &project.files).map(|path| path.to_string_lossy())),
            "replays": project.and_then(|project| project.replays),
        })
    }
}
