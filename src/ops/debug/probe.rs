//! Probing one launch: an expression's value in every work-item.

use super::debugger::Debugger;
use super::question::LaunchFilter;
use super::replay::LaunchRun;
use super::search::no_launch;
use crate::data::{self, ExistingArrays, Summary};
use crate::engine::{ProbeRequest, Setup};
use crate::model::{Error, ErrorKind, Layout, ResourceId, Result, units};
use crate::ops::guard::WriteGuard;
use crate::ops::report::{Report, ReportBlock};
use crate::ops::run::{OutputSummary, output_json};
use crate::ops::saves::{SaveTarget, Saves};
use crate::plan::Plan;
use crate::protocol::Stage;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// What `--save` calls the values, and the bytes that say which work-items reached the line.
const VALUES: &str = "probe";
const MASK: &str = "probe_reached";

pub struct ProbeReport {
    device: String,
    request: ProbeRequest,
    run: LaunchRun,
    layout: Layout,
    summary: Summary,
    reached: u64,
    saved: Vec<PathBuf>,
}

fn probe_resource(plan: &Plan, name: &str) -> Option<ResourceId> {
    match name {
        VALUES => Some(plan.probe_values()),
        MASK => Some(plan.probe_mask()),
        _ => None,
    }
}

fn refuse_sequences(saves: &[SaveTarget]) -> Result<()> {
    let Some(save) = saves.iter().find(|save| save.path_of_frame(0).is_some()) else {
        return Ok(());
    };
    let message = format!(
        "{} names a sequence, and a probe is of one launch",
        save.path
    );
    Err(Error::input(message).help("pick a frame with --frame"))
}

/// The project's own resources are saved as the probed launch leaves them.
pub fn probe(
    debugger: &mut Debugger,
    setup: &Setup,
    request: &ProbeRequest,
    filter: &LaunchFilter,
    saves: &[SaveTarget],
) -> Result<ProbeReport> {
    let prepared = debugger.replay.prepared.clone();
    let plan = prepared.plan();
    filter.check(&prepared)?;
    let launches = request.launches(&prepared)?;
    let (own, others): (Vec<_>, Vec<_>) = saves
        .iter()
        .cloned()
        .partition(|save| probe_resource(plan, &save.resource).is_some());
    refuse_sequences(saves)?;
    let mut guard = WriteGuard::for_project(setup, Some(&prepared));
    let mut others = Saves::claim(&mut guard, &prepared, &others, 1)?;
    let claim = |save: &SaveTarget| guard.claim_save(&save.resource, Path::new(&save.path));
    let existing: Vec<ExistingArrays> = own.iter().map(claim).collect::<Result<_>>()?;

    let is_probed =
        |_: &mut Debugger, run: &LaunchRun| Ok(launches.contains(&run.id).then(|| run.clone()));
    let run = debugger.find_launch(filter, Stage::Once, is_probed)?;
    let run = run.ok_or_else(|| no_launch(filter))?;
    let replay = &mut debugger.replay;
    replay.session.set_probe(&prepared, request, run.id, None)?;
    replay.seek(run.position.next()).map_err(|error| {
        let help = "the probed expression may read out of bounds; its indices are not checked";
        let has_crashed = error.kind == ErrorKind::Crash;
        error.maybe_help(has_crashed.then(|| help.into()))
    })?;

    let session = &mut replay.session;
    others.write_stills(session)?;
    let mut saved = others.written;
    for (save, existing) in own.iter().zip(existing) {
        let path = Path::new(&save.path);
        let resource = probe_resource(plan, &save.resource).unwrap_or(plan.probe_values());
        let layout = session.layout(resource)?;
        data::save(path, &save.resource, existing, &layout, &mut |region| {
            session.read(resource, region)
        })?;
        saved.push(data::saved_file(path).into());
    }
    Ok(ProbeReport {
        device: session.device.name(),
        request: request.clone(),
        layout: session.layout(plan.probe_values())?,
        summary: session.summarise(plan.probe_values(), None, 0)?.0,
        reached: session.summarise(plan.probe_mask(), None, 0)?.0.integer_sum as u64,
        run,
        saved,
    })
}

impl Report for ProbeReport {
    fn title(&self) -> String {
        format!("Probe on {}", self.device)
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let ProbeRequest {
            file,
            line,
            expression,
            ..
        } = &self.request;
        let items = self.layout.len() as u64;
        let mut lines = vec![
            format!(
                "`{expression}` after {}:{line}, in {}",
                file.display(),
                self.run.text()
            ),
            format!("  {VALUES}  {}  {}", self.layout, self.summary.text()),
            format!(
                "{} of {} reached the line",
                self.reached,
                units::count(items, "work-item")
            ),
        ];
        if self.reached < items {
            let is_float = self
                .layout
                .elem
                .vector()
                .is_some_and(|(scalar, _)| scalar.is_float());
            let stand_in = if is_float { "NaN" } else { "0" };
            lines.push(format!(
                "The others hold {stand_in}; `{MASK}` says which they are"
            ));
        }
        lines.extend(
            self.saved
                .iter()
                .map(|path| format!("Saved {}", path.display())),
        );
        vec![ReportBlock::Paragraph(lines.join("\n"))]
    }

    fn json(&self) -> Value {
        let values = OutputSummary {
            name: VALUES.into(),
            layout: self.layout.clone(),
            summary: self.summary.clone(),
        };
        let saved = self.saved.iter().map(|path| path.to_string_lossy());
        let mut object = self.run.json();
        object["device"] = json!(self.device);
        object["expression"] = json!(self.request.expression);
        object["reached"] = json!(self.reached);
        object["outputs"] = json!([output_json(&values)]);
        object["saved"] = saved.collect();
        object
    }
}
