//! The same project on several devices: speed, and whether they agree.

use super::bench::{self, BenchOptions, Timing};
use super::check::diff_with;
use super::export::Table;
use crate::analysis::{Diff, Tolerance};
use crate::data::Array;
use crate::engine::{Control, DeviceRef, Session, Setup};
use crate::model::{Error, ErrorKind, Result, units};
use crate::project::Check;
use crate::protocol::{LoadOptions, Mouse, Stride};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct CompareOptions {
    pub bench: BenchOptions,
    pub frames: u64,
    /// These replace the tolerance of an output's check, or the default one.
    pub rtol: Option<f64>,
    pub atol: Option<f64>,
    /// Keeps every device's outputs, to be looked at.
    pub keep_outputs: bool,
}

#[derive(Debug)]
pub struct OutputDiff {
    pub name: String,
    pub diff: Diff,
    pub values: Option<Arc<Array>>,
}

#[derive(Debug)]
pub struct Measured {
    pub timing: Timing,
    pub outputs: Vec<OutputDiff>,
}

#[derive(Debug)]
pub struct Row {
    pub device: DeviceRef,
    pub result: Result<Measured>,
}

#[derive(Debug)]
pub struct Comparison {
    pub title: String,
    pub rows: Vec<Row>,
}

impl Measured {
    pub fn matches(&self) -> bool {
        self.outputs.iter().all(|output| output.diff.matches())
    }
}

impl Row {
    /// Two drivers may give one chip the same name.
    pub fn label(&self) -> String {
        format!("{} ({})", self.device.name(), self.device.platform)
    }
}

fn measure(
    device: &DeviceRef,
    setup: &Setup,
    reference: Option<&Measured>,
    options: &CompareOptions,
    control: &Control,
) -> Result<Measured> {
    let mut session = Session::open(device, control)?;
    let prepared = session.start(setup, LoadOptions::default())?;
    let upload_ns = session.progress.upload_ns;
    session.run(Stride::Frames(options.frames.max(1)), Mouse::default())?;
    let mut outputs = Vec::new();
    for resource in prepared.plan().outputs() {
        let name = prepared.plan().resources[resource].name.value.clone();
        let check = prepared
            .project
            .checks
            .iter()
            .find(|check| *check.output == name);
        let tolerance = Tolerance {
            rtol: options
                .rtol
                .unwrap_or(check.map_or(Check::RTOL, |check| check.rtol)),
            atol: options
                .atol
                .unwrap_or(check.map_or(Check::ATOL, |check| check.atol)),
            equal_nan: true,
        };
        let want = reference.and_then(|reference| {
            reference
                .outputs
                .iter()
                .find(|output| output.name == name)?
                .values
                .as_ref()
        });
        let diff = match want {
            Some(want) => diff_with(&mut session, resource, want, tolerance)
                .map_err(|error| error.context(format_args!("`{name}`")))?,
            None => Diff::of_identical(session.layout(resource)?.len()),
        };
        let values = (reference.is_none() || options.keep_outputs)
            .then(|| session.read_all(resource))
            .transpose()?;
        outputs.push(OutputDiff {
            name,
            diff,
            values: values.map(Arc::new),
        });
    }
    Ok(Measured {
        timing: Timing {
            upload_ns,
            ..bench::bench(&mut session, &prepared, &options.bench)?
        },
        outputs,
    })
}

/// Runs the devices one at a time. The first that works is the reference.
pub fn compare(
    devices: &[DeviceRef],
    setup: &Setup,
    options: &CompareOptions,
    control: &Control,
) -> Result<Comparison> {
    let setup = &setup.pinned();
    let mut comparison = Comparison {
        title: setup
            .target
            .file()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        rows: Vec::new(),
    };
    for (at, device) in devices.iter().enumerate() {
        let (progress, name, count) = (
            control.progress.clone(),
            device.name(),
            devices.len() as f32,
        );
        let progress = Arc::new(move |what: &str, part: f32| {
            progress(
                &format!("{what} on {name}"),
                (at as f32 + part.min(1.0)) / count,
            )
        });
        let result = measure(
            device,
            setup,
            comparison.reference().map(|(_, measured)| measured),
            options,
            &Control {
                progress,
                ..control.silent()
            },
        );
        if let Some(stopped) = result
            .as_ref()
            .err()
            .filter(|error| error.kind == ErrorKind::Cancelled)
        {
            return Err(stopped.clone());
        }
        setup.check_data()?;
        comparison.rows.push(Row {
            device: device.clone(),
            result,
        });
    }
    Ok(comparison)
}

impl Comparison {
    pub fn measured(&self) -> impl Iterator<Item = (&Row, &Measured)> {
        self.rows
            .iter()
            .filter_map(|row| Some((row, row.result.as_ref().ok()?)))
    }

    pub fn reference(&self) -> Option<(&Row, &Measured)> {
        self.measured().next()
    }

    /// Why the comparison as a whole fails: nothing ran, or devices disagree.
    pub fn failure(&self) -> Option<Error> {
        let Some((reference, _)) = self.reference() else {
            return self
                .rows
                .iter()
                .find_map(|row| row.result.as_ref().err().cloned());
        };
        let differing = units::join(
            self.measured()
                .filter(|(_, measured)| !measured.matches())
                .map(|(row, _)| row.label()),
            ", ",
        );
        (!differing.is_empty()).then(|| {
            Error::new(
                ErrorKind::Check,
                format!("the output of {differing} differs from that of {}", reference.label()),
            )
            .help("if the errors are small, they are rounding: set --rtol and --atol, or a check's tolerance")
        })
    }

    pub fn speed_table(&self) -> Table {
        let mut table = Table::new([
            "Device",
            "Frame",
            "95% interval",
            "Speed",
            "Build",
            "Upload",
            "Readback",
            "Output",
        ]);
        for row in &self.rows {
            let cells = match (&row.result, self.reference()) {
                (Ok(measured), Some((_, reference))) => {
                    let Timing {
                        frame,
                        build_ns,
                        upload_ns,
                        readback_ns,
                        ..
                    } = measured.timing;
                    let verdict = if std::ptr::eq(measured, reference) {
                        "reference"
                    } else {
                        ["differs", "matches"][usize::from(measured.matches())]
                    };
                    let speed = format!(
                        "{}×",
                        units::rounded(reference.timing.frame.median_ns / frame.median_ns.max(1.0))
                    );
                    let times =
                        [build_ns, upload_ns, readback_ns].map(|ns| units::duration(ns as f64));
                    [
                        units::duration(frame.median_ns),
                        frame.interval_ns.map(units::duration).join(" – "),
                        speed,
                    ]
                    .into_iter()
                    .chain(times)
                    .chain([verdict.into()])
                    .collect()
                }
                _ => [vec![String::new(); 6], vec!["failed".into()]].concat(),
            };
            table.rows.push([vec![row.label()], cells].concat());
        }
        table
    }

    /// Each pass's name, in the order first met.
    pub fn pass_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for pass in self
            .measured()
            .flat_map(|(_, measured)| &measured.timing.passes)
        {
            names.extend((!names.contains(&pass.name.as_str())).then_some(pass.name.as_str()));
        }
        names
    }

    pub fn pass_table(&self) -> Table {
        let names = self.pass_names();
        let row = |(row, measured): (&Row, &Measured)| {
            let time = |name: &&str| {
                measured
                    .timing
                    .passes
                    .iter()
                    .find(|pass| pass.name == *name)
                    .map(|pass| units::duration(pass.stats.median_ns))
            };
            [row.label()]
                .into_iter()
                .chain(names.iter().map(|name| time(name).unwrap_or_default()))
                .collect()
        };
        Table {
            rows: self.measured().map(row).collect(),
            ..Table::new(["Device"].into_iter().chain(names.clone()))
        }
    }

    pub fn output_table(&self) -> Table {
        let mut table = Table::new([
            "Device",
            "Output",
            "Mismatches",
            "Absolute",
            "Relative",
            "ULP",
            "First mismatch",
        ]);
        for (row, measured) in self.measured().skip(1) {
            for OutputDiff { name, diff, .. } in &measured.outputs {
                let first = diff
                    .first
                    .as_ref()
                    .map(|first| format!("element {}: {}, not {}", first.at, first.got, first.want))
                    .unwrap_or_default();
                let count = format!("{} of {}", diff.mismatches, diff.compared);
                table.rows.push(vec![
                    row.label(),
                    name.clone(),
                    count,
                    units::brief(diff.max_abs),
                    units::brief(diff.max_rel),
                    diff.max_ulp.to_string(),
                    first,
                ]);
            }
        }
        table.without_empty_columns()
    }

    /// Why devices failed, and what their timings need said.
    pub fn notes(&self) -> Vec<String> {
        let notes = |row: &Row| {
            row.result.as_ref().map_or_else(
                |error| vec![error.to_string()],
                |measured| measured.timing.notes.clone(),
            )
        };
        self.rows
            .iter()
            .flat_map(|row| {
                notes(row)
                    .into_iter()
                    .map(|note| format!("{}: {note}", row.label()))
            })
            .collect()
    }
}
