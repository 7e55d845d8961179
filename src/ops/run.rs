//! Running frames, then checking, saving and summing up.

use super::check::{self, CheckResult, References};
use crate::data::{self, ExistingArrays, FileFormat, Summary};
use crate::engine::{Prepared, Session, Setup, identity};
use crate::model::{Diagnostic, Error, Layout, Result, suggest};
use crate::project::{Init, Resource};
use crate::protocol::{LoadOptions, Mouse, Stride};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct RunOptions {
    pub frames: u64,
    /// Each resource's name with its path, which may hold `{frame}` or `{frame:04}`.
    pub saves: Vec<(String, String)>,
    pub guards: bool,
}

pub struct Output {
    pub name: String,
    pub layout: Layout,
    pub summary: Summary,
}

#[derive(Default)]
pub struct RunReport {
    pub run_ns: u64,
    pub outputs: Vec<Output>,
    pub checks: Vec<CheckResult>,
    pub overruns: Vec<Diagnostic>,
    pub saved: Vec<PathBuf>,
}

impl RunReport {
    pub fn failures(&self) -> Vec<Diagnostic> {
        self.overruns
            .iter()
            .cloned()
            .chain(self.checks.iter().filter_map(CheckResult::failure))
            .collect()
    }
}

/// The path for one frame of a sequence; `None` where the path names no sequence.
pub fn numbered(path: &str, frame: u64) -> Option<PathBuf> {
    let (before, rest) = path.split_once("{frame")?;
    let (format, after) = rest.split_once('}')?;
    let width: u8 = if format.is_empty() {
        0
    } else {
        format
            .strip_prefix(':')?
            .trim_end_matches('d')
            .parse()
            .ok()?
    };
    let path = format!("{before}{frame:0width$}{after}", width = width.into());
    numbered(&path, frame).or(Some(path.into()))
}

/// Finds what each save names, and refuses one that could not work, before anything runs.
pub fn resolve_saves<'a>(
    prepared: &Prepared,
    saves: &'a [(String, String)],
) -> Result<Vec<(crate::model::ResourceId, &'a str)>> {
    let plan = prepared.plan();
    let resolve = |(name, path): &'a (String, String)| {
        let help = || {
            suggest(
                name,
                plan.resources.iter().map(|resource| &resource.name.value),
            )
        };
        let index = plan.resource(name).ok_or_else(|| {
            Error::input(format!("there is no buffer or image `{name}` to save")).maybe_help(help())
        })?;
        data::check_savable(path.as_ref(), &plan.resources[index].layout)
            .map(|_| (index, path.as_str()))
    };
    let mut taken = HashMap::new();
    for (name, path) in saves
        .iter()
        .filter(|(_, path)| FileFormat::of(path.as_ref()) != Some(FileFormat::Npz))
    {
        if let Some(other) = taken
            .insert(identity(path.as_ref()), name)
            .filter(|other| *other != name)
        {
            return Err(Error::input(format!(
                "`{other}` and `{name}` would both be saved as {path}"
            ))
            .help("give each its own file, or save both to one .npz"));
        }
    }
    saves.iter().map(resolve).collect()
}

/// The data files that fill a resource, with no array of theirs named.
fn files_taken_whole(prepared: &Prepared) -> HashSet<PathBuf> {
    let file = |resource: &Resource| match &*resource.init {
        Init::File {
            path, array: None, ..
        } => Some(identity(path)),
        _ => None,
    };
    prepared.project.resources.iter().filter_map(file).collect()
}

pub fn require_passes(prepared: &Prepared) -> Result<()> {
    match prepared.project.passes.is_empty() {
        true => Err(Error::input("the project has no passes")
            .help("add [[passes]] with a kernel and a global size")),
        false => Ok(()),
    }
}

pub fn run(
    session: &mut Session,
    setup: &Setup,
    prepared: &Arc<Prepared>,
    options: &RunOptions,
) -> Result<RunReport> {
    require_passes(prepared)?;
    let saves = resolve_saves(prepared, &options.saves)?;
    let references = References::compute(session, setup, prepared, options.frames)?;
    let load = LoadOptions {
        guards: options.guards,
        ..LoadOptions::default()
    };
    session.load(prepared, load)?;
    let mut report = RunReport::default();
    let mut overruns = session.progress.overruns.clone();
    let (sequences, stills): (Vec<_>, Vec<_>) = saves
        .into_iter()
        .partition(|(_, path)| numbered(path, 0).is_some());
    let stride = if sequences.is_empty() {
        options.frames.max(1)
    } else {
        1
    };
    for frame in (0..options.frames).step_by(stride as usize) {
        (session.control.progress)("Running", frame as f32 / options.frames as f32);
        session.run(Stride::Frames(stride), Mouse::default())?;
        report.run_ns += session.progress.run_ns;
        let new: Vec<_> = session
            .progress
            .overruns
            .iter()
            .filter(|new| {
                !overruns
                    .iter()
                    .any(|old| (old.resource, &old.launches) == (new.resource, &new.launches))
            })
            .cloned()
            .collect();
        overruns.extend(new);
        for (resource, path) in sequences
            .iter()
            .filter_map(|(resource, path)| Some((*resource, numbered(path, frame)?)))
        {
            session.save(resource, &path, ExistingArrays::Keep)?;
            report.saved.push(path);
        }
    }
    report.overruns = overruns
        .iter()
        .map(|overrun| prepared.describe_overrun(overrun))
        .collect();
    // A save may overwrite the very file that a check reads.
    report.checks = check::apply(session, prepared, &references)?;
    let mut taken_whole = files_taken_whole(prepared);
    for (resource, path) in stills {
        let old = if taken_whole.remove(&identity(path.as_ref())) {
            ExistingArrays::ReplaceIfSole
        } else {
            ExistingArrays::Keep
        };
        session.save(resource, path.as_ref(), old)?;
        report.saved.push(path.into());
    }
    for resource in prepared.plan().outputs() {
        let name = prepared.plan().resources[resource].name.value.clone();
        report.outputs.push(Output {
            name,
            layout: session.layout(resource)?,
            summary: session.summarise(resource, None, 0)?.0,
        });
    }
    Ok(report)
}
