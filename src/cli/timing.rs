//! `clpad bench`, `compare`, `tune` and `peak`.

use super::args::{BenchArgs, CompareArgs, Format, PlottedMetric, Sampling, TuneArgs};
use super::context::Context;
use super::run;
use crate::engine::{self, DeviceRef, Draft, Prepared, Session, Setup, Survey};
use crate::model::{DeviceKind, Error, Result};
use crate::ops;
use crate::ops::baseline::Baseline;
use crate::ops::bench::{BenchOptions, BenchRequest};
use crate::ops::compare::CompareOptions;
use crate::ops::export::{ExportFormat, export_as};
use crate::ops::guard::WriteGuard;
use crate::ops::report::Report;
use crate::ops::saves::Saves;
use crate::ops::sweep::{SweepMetric, SweepRequest, SweptDevice};
use crate::ops::tune::TuneOptions;
use std::path::Path;

impl Sampling {
    pub fn options(&self) -> BenchOptions {
        BenchOptions {
            budget: self.budget,
            cold: self.cold,
            warmup: BenchOptions::default().warmup.min(self.budget / 4),
        }
    }
}

/// The files that flags such as `--html` and `--csv` ask for.
struct ReportFiles<'a>(Vec<(ExportFormat, &'a Path)>);

impl<'a> ReportFiles<'a> {
    fn new(flags: &[(ExportFormat, Option<&'a Path>)]) -> Self {
        let given = |&(format, path): &(ExportFormat, Option<&'a Path>)| Some((format, path?));
        Self(flags.iter().filter_map(given).collect())
    }

    /// Refuses now what could not be written, so that a long run does not end in a refusal.
    fn check(&self, setup: &Setup, prepared: Option<&Prepared>) -> Result<()> {
        let mut guard = WriteGuard::for_project(setup, prepared);
        self.0
            .iter()
            .try_for_each(|(_, path)| guard.claim_new(path))
    }

    fn write(&self, context: &Context, report: &dyn Report, guard: &mut WriteGuard) -> Result<()> {
        for &(format, path) in &self.0 {
            export_as(report, format, path, guard)?;
            context.out.aside(format_args!("Saved {}", path.display()));
        }
        Ok(())
    }
}

pub fn bench(context: &mut Context, args: &BenchArgs) -> Result<()> {
    let BenchArgs {
        target, sampling, ..
    } = args;
    if !args.sweep.is_empty() {
        return sweep(context, args);
    }
    let setup = context.setup(target)?.pinned();
    let baseline = args.baseline.as_deref();
    let load_baseline = |path| Baseline::load(path, args.max_regression);
    let request = BenchRequest {
        options: sampling.options(),
        baseline: baseline.map(load_baseline).transpose()?,
        skips_counting: args.no_counts,
    };
    let mut session = context.connect()?;
    let prepared = context.prepare(&mut session, &setup, &mut Draft::default())?;
    let mut guard = WriteGuard::for_project(&setup, Some(&prepared));
    if let Some(path) = baseline {
        guard.protect(path);
    }
    Saves::claim(&mut guard, &prepared, &target.save, 1)?;

    let report = ops::bench::bench(&mut session, &setup, &prepared, &request)?;
    context.out.show(&report, sampling.format)?;
    run::save_after(context, &mut session, &setup, target)?;
    context.keep(session);
    report.result()
}

fn sweep(context: &mut Context, args: &BenchArgs) -> Result<()> {
    let setup = args.target.setup()?.pinned();
    if let Some(path) = args
        .plot
        .as_deref()
        .filter(|path| ExportFormat::of(path).ok() != Some(ExportFormat::Svg))
    {
        return Err(Error::input(format!(
            "a plot is SVG, and {} says otherwise",
            path.display()
        ))
        .help("end it with .svg"));
    }
    let files = ReportFiles::new(&[(ExportFormat::Svg, args.plot.as_deref())]);
    files.check(&setup, None)?;
    let request = SweepRequest {
        axes: args.sweep.clone(),
        bench: BenchRequest {
            options: args.sampling.options(),
            baseline: None,
            skips_counting: args.no_counts,
        },
        metric: args.metric.map(|metric| match metric {
            PlottedMetric::Time => SweepMetric::Time,
            PlottedMetric::Bandwidth => SweepMetric::Bandwidth,
            PlottedMetric::Flops => SweepMetric::Arithmetic,
        }),
        measures_ceilings: args.plot.is_some(),
    };
    request.check()?;
    let (first, others) = connect_to_several(context)?;
    let mut devices = Vec::new();
    let others = others
        .iter()
        .map(|device| Session::open(device, &context.control));
    for mut session in [Ok(first)]
        .into_iter()
        .chain(others)
        .collect::<Result<Vec<_>>>()?
    {
        let setup = match args.target.tuned {
            true => context.with_winner(&mut session, &setup)?,
            false => setup.clone(),
        };
        devices.push(SweptDevice { session, setup });
    }

    let report = ops::sweep::sweep(devices, &request, &|_| ())?;
    context.out.show(&report, args.sampling.format)?;
    if report.has_times() {
        files.write(context, &report, &mut WriteGuard::for_project(&setup, None))?;
    }
    report.result()
}

pub fn compare(context: &mut Context, args: &CompareArgs) -> Result<()> {
    let CompareArgs {
        target, sampling, ..
    } = args;
    let setup = target.setup()?.pinned();
    let files = ReportFiles::new(&[(ExportFormat::Html, args.html.as_deref())]);
    files.check(&setup, None)?;
    let survey = context.survey(false)?;
    let mut devices = context.selected(&survey)?;
    let options = CompareOptions {
        requires_every_device: !devices.is_empty(),
        applies_winners: target.tuned,
        bench: sampling.options(),
        frames: args.frames,
        rtol: args.rtol,
        atol: args.atol,
        ..CompareOptions::default()
    };
    if devices.is_empty() {
        devices = real_devices(&survey)?;
    }

    let report = ops::compare::compare(&devices, &setup, &options, &context.control)?;
    for warning in report.warnings() {
        context.out.warn(&warning);
    }
    context.out.show(&report, sampling.format)?;

    let run_to_save = report.reference().or(report.runs().next());
    let mut guard = WriteGuard::for_project(&setup, run_to_save.map(|run| &*run.prepared));
    if let Some(run) = run_to_save {
        Saves::claim(&mut guard, &run.prepared, &target.save, 1)?;
    }
    files.write(context, &report, &mut guard)?;
    if let Some(run) = run_to_save.filter(|_| !target.save.is_empty()) {
        let mut session = Session::open(&run.device, &context.control)?;
        let setup = match target.tuned {
            true => context.with_winner(&mut session, &setup)?,
            false => setup,
        };
        run::save_after(context, &mut session, &setup, target)?;
    }
    report.result()
}

/// The default device, and then every other that is no simulator.
fn real_devices(survey: &Survey) -> Result<Vec<DeviceRef>> {
    let default = engine::default_device(survey)?;
    let mut devices: Vec<DeviceRef> = survey.devices().collect();
    devices.retain(|device| device.info.kind != DeviceKind::Simulator && !device.is_same(&default));
    devices.insert(0, default);
    Ok(devices)
}

pub fn tune(context: &mut Context, args: &TuneArgs) -> Result<()> {
    if args.target.tuned {
        return Err(
            Error::input("`clpad tune` finds the winner that --tuned applies")
                .help("leave out --tuned"),
        );
    }
    let setup = context.setup_without_saves(&args.target, "tune")?.pinned();
    let options = TuneOptions {
        budget: args.budget,
        max_trials: args.max_trials,
        jobs: args.jobs.map(Into::into),
        fresh: args.fresh,
    };
    let (mut session, others) = connect_to_several(context)?;
    let prepared = context.prepare(&mut session, &setup, &mut Draft::default())?;
    let files = ReportFiles::new(&[
        (ExportFormat::Csv, args.csv.as_deref()),
        (ExportFormat::Json, args.t4.as_deref()),
    ]);
    files.check(&setup, Some(&prepared))?;

    let report = ops::tune::search(session, &others, &setup, &options, &|_| ())?.report;
    context.out.show(&report, Format::Table)?;
    // The candidates may have read more files.
    let mut guard = WriteGuard::for_project(&setup, Some(&prepared));
    files.write(context, &report, &mut guard)?;
    report.result()
}

/// A session on the first `--device`, and the other devices.
fn connect_to_several(context: &mut Context) -> Result<(Session, Vec<DeviceRef>)> {
    let mut devices = Vec::new();
    if context.common.device.len() > 1 {
        devices = context.selected(&context.survey(false)?)?;
    }
    match devices.split_first() {
        Some((first, others)) => Ok((Session::open(first, &context.control)?, others.to_vec())),
        None => Ok((context.connect()?, Vec::new())),
    }
}

pub fn peak(context: &mut Context, fresh: bool) -> Result<()> {
    let report = ops::peak::peak(&mut context.connect()?, fresh)?;
    context.out.show(&report, Format::Table)
}
