//! `clpad bench`, `compare`, `tune` and `peak`.

use super::args::{Format, Job, Sampling};
use super::output::error_json;
use super::{Context, run, setup};
use crate::data::write_bytes;
use crate::engine::{self, DeviceRef, Draft, Session};
use crate::model::{DeviceKind, Error, ErrorKind, Result, units};
use crate::ops::baseline::{self, BaselineComparison};
use crate::ops::bench::BenchOptions;
use crate::ops::compare::{CompareOptions, Row};
use crate::ops::export::{self, Table};
use crate::ops::peak::Peak;
use crate::ops::tune::{TrialStatus, TuneOptions};
use crate::ops::{self, html};
use serde_json::json;
use std::path::Path;

impl Sampling {
    pub fn options(&self) -> BenchOptions {
        let usual = BenchOptions::default();
        BenchOptions {
            budget: self.budget,
            cold: self.cold,
            warmup: usual.warmup.min(self.budget / 4),
        }
    }
}

fn show(context: &Context, table: &Table, format: Format) {
    context.out.say(if format == Format::Markdown {
        table.markdown()
    } else {
        format!("{}\n", table.text())
    });
}

pub fn bench(
    context: &mut Context,
    job: &Job,
    sampling: &Sampling,
    baseline: Option<&Path>,
    max_regression: f64,
) -> Result<()> {
    let (setup, baseline) = (
        setup(&job.target, &job.overrides)?,
        baseline.map(baseline::load).transpose()?,
    );
    let mut session = context.connect()?;
    let prepared = context.prepare(&mut session, &setup, &mut Draft::default())?;
    let mut guard = ops::guard::WriteGuard::for_project(&setup, Some(&prepared));
    ops::saves::Saves::claim(&mut guard, &prepared, &job.save, 1)?;
    let timing = ops::bench::bench(&mut session, &prepared, &sampling.options())?;
    let against = baseline.map(|baseline| BaselineComparison::new(&baseline, &timing));
    if sampling.format == Format::Csv {
        context
            .out
            .say(export::timing_records(&timing).csv().trim_end());
    } else {
        let about = format!(
            "{}, driver {}, source {:.8}; {}",
            timing.device,
            timing.driver,
            timing.source_hash,
            prepared.params.text()
        );
        context.out.say(format_args!(
            "{}\n",
            if sampling.format == Format::Markdown {
                export::markdown_text(&about)
            } else {
                about
            }
            .trim_end_matches("; ")
        ));
        show(
            context,
            &export::timing_table(
                &timing,
                Peak::cached(&session.device).as_ref(),
                against.as_ref(),
            ),
            sampling.format,
        );
        context.out.say(format_args!(
            "Timed by {}: {}. Apart: {}.",
            timing.timer_text(),
            timing.stop_text(),
            timing.setup_text()
        ));
    }
    for note in timing
        .notes
        .iter()
        .chain(against.iter().flat_map(|against| &against.notes))
    {
        context.out.aside(format_args!("note: {note}"));
    }
    context.out.record(&timing);
    context.out.record(json!({ "baseline": against }));
    run::save_after(context, &mut session, &setup, job)?;
    match against
        .map(|against| against.regressions(max_regression))
        .filter(|slower| !slower.is_empty())
    {
        Some(slower) => Err(Error::new(
            ErrorKind::Check,
            format!("{} than the baseline", slower.join(" and ")),
        )
        .help(format!(
            "--max-regression allows {}%",
            units::brief(100.0 * max_regression)
        ))),
        None => Ok(()),
    }
}

pub fn compare(
    context: &mut Context,
    job: &Job,
    options: &CompareOptions,
    format: Format,
    page: Option<&Path>,
) -> Result<()> {
    let (setup, survey) = (
        setup(&job.target, &job.overrides)?.pinned(),
        context.survey(false)?,
    );
    let mut devices = context.selected(&survey)?;
    let are_named = !devices.is_empty();
    if !are_named {
        let first = engine::default_device(&survey)?;
        devices.extend(
            survey.devices().filter(|device| {
                device.info.kind != DeviceKind::Simulator && !device.is_same(&first)
            }),
        );
        devices.insert(0, first);
    }
    let comparison = ops::compare::compare(&devices, &setup, options, &context.control)?;
    if format == Format::Csv {
        let records = |(_, measured): (_, &ops::compare::Measured)| {
            let mut table = export::timing_records(&measured.timing);
            table.header.push("matches".into());
            table
                .rows
                .iter_mut()
                .for_each(|row| row.push(measured.matches().to_string()));
            table
        };
        let tables: Vec<Table> = comparison.measured().map(records).collect();
        if let Some(first) = tables.first() {
            context.out.say(
                Table {
                    header: first.header.clone(),
                    rows: tables.iter().flat_map(|table| table.rows.clone()).collect(),
                }
                .csv()
                .trim_end(),
            );
        }
    } else if comparison.reference().is_some() {
        show(context, &comparison.speed_table(), format);
        let extras = [
            (comparison.pass_names().len() > 1).then(|| comparison.pass_table()),
            (comparison.measured().count() > 1).then(|| comparison.output_table()),
        ];
        for table in extras.iter().flatten() {
            show(context, table, format);
        }
    }
    for note in comparison
        .notes()
        .iter()
        .filter(|_| comparison.reference().is_some())
    {
        context.out.aside(format_args!("note: {note}"));
    }
    let row = |row: &Row| {
        let measured = row.result.as_ref().ok();
        let outputs = measured.map(|measured| {
            measured
                .outputs
                .iter()
                .map(|output| json!({ "name": output.name, "matches": output.diff.matches(), "diff": output.diff }))
                .collect::<Vec<_>>()
        });
        json!({
            "name": row.device.name(),
            "platform": row.device.platform,
            "median_ns": measured.map(|measured| measured.timing.frame.median_ns),
            "matches": measured.map(|measured| measured.matches()),
            "outputs": outputs,
            "timing": measured.map(|measured| &measured.timing),
            "error": row.result.as_ref().err().map(error_json),
        })
    };
    context
        .out
        .record(json!({ "devices": comparison.rows.iter().map(row).collect::<Vec<_>>() }));
    if let Some(page) = page {
        crate::ops::guard::WriteGuard::for_project(&setup, None).claim_new(page)?;
        write_bytes(page, html::report(&comparison).as_bytes())?;
        context.out.aside(format_args!("Saved {}", page.display()));
    }
    if let Some((reference, _)) = comparison.reference().filter(|_| !job.save.is_empty()) {
        run::save_after(
            context,
            &mut Session::open(&reference.device, &context.control)?,
            &setup,
            job,
        )?;
    }
    let unheard = comparison
        .rows
        .iter()
        .find(|row| are_named && row.result.is_err());
    comparison
        .failure()
        .or(unheard.map(|row| {
            Error::new(
                ErrorKind::Check,
                format!("{} could not be compared", row.label()),
            )
        }))
        .map_or(Ok(()), Err)
}

pub fn tune(
    context: &mut Context,
    job: &Job,
    options: &TuneOptions,
    csv: Option<&Path>,
    t4: Option<&Path>,
) -> Result<()> {
    const SHOWN: usize = 10;
    run::refuse_saves(job, "tune")?;
    let setup = setup(&job.target, &job.overrides)?.pinned();
    let (session, others) = if context.common.device.len() > 1 {
        let mut devices = context.selected(&context.survey(false)?)?;
        (
            Session::open(&devices.remove(0), &context.control)?,
            devices,
        )
    } else {
        (context.connect()?, Vec::new())
    };
    let (tuned, _) = ops::tune::tune(session, &others, &setup, options, &|_| ())?;
    let (mut table, passed) = (
        tuned.table(false),
        tuned
            .trials
            .iter()
            .filter(|trial| trial.status == TrialStatus::Ok)
            .count(),
    );
    table.rows.truncate(passed + SHOWN);
    table.rows.drain(passed.min(SHOWN)..passed);
    context
        .out
        .say(format_args!("{}\n", table.without_empty_columns().text()));
    context.out.say(format_args!(
        "{} on {}; {} failed",
        tuned.progress_text(),
        units::join(
            [tuned.device.clone()]
                .into_iter()
                .chain(others.iter().map(DeviceRef::name)),
            " and "
        ),
        tuned.trials.len() - passed
    ));
    context.out.record(&tuned);
    context.out.record(json!({ "best": tuned.best() }));
    for (path, text) in [
        csv.map(|path| (path, tuned.table(true).csv())),
        t4.map(|path| (path, tuned.t4())),
    ]
    .into_iter()
    .flatten()
    {
        crate::ops::guard::WriteGuard::for_project(&setup, None).claim_new(path)?;
        write_bytes(path, text.as_bytes())?;
        context.out.say(format_args!("Saved {}", path.display()));
    }
    let best = tuned.best().ok_or_else(|| {
        Error::new(ErrorKind::Check, "no candidate gave a correct result")
            .help("the reasons are listed with the trials")
    })?;
    context.out.say(format_args!(
        "Best: {} at {}",
        best.params_text(),
        units::duration(best.median_ns.unwrap_or(0.0))
    ));
    Ok(())
}

pub fn peak(context: &mut Context, fresh: bool) -> Result<()> {
    let mut session = context.connect()?;
    let remembered = Peak::cached(&session.device).filter(|_| !fresh);
    let is_cached = remembered.is_some();
    let peak = remembered.map_or_else(|| Peak::measure(&mut session), Ok)?;
    context.out.say(format_args!(
        "{}, driver {}\n\n{}",
        peak.device,
        peak.driver,
        peak.table().text()
    ));
    if is_cached {
        context
            .out
            .say("\nThese are remembered from an earlier run; --fresh measures again");
    }
    context.out.record(&peak);
    context.out.record(json!({ "cached": is_cached }));
    Ok(())
}
