//! A verdict on every edit: each version's time and output, against the one before or a pinned one.

use super::bench::{self, BenchOptions, Timing};
use super::check::{self, References};
use crate::analysis::{Change, Diff, Tolerance};
use crate::data::Array;
use crate::engine::{Control, DeviceRef, Draft, Session, Setup};
use crate::model::{Diagnostic, Key, Result, TextId, units};
use crate::protocol::{LoadOptions, Mouse, Stride};

use std::sync::Arc;
use std::time::Duration;

const MOST_VERSIONS: usize = 200;
/// Outputs are kept for comparing up to this size, for as many of the latest versions as fit.
const MOST_OUTPUT_BYTES: usize = 512 << 20;

type Outputs = Arc<Vec<(String, Array)>>;

#[derive(Clone, Debug)]
pub struct Version {
    pub number: usize,
    /// The project and its sources.
    pub texts: Vec<(TextId, Arc<str>)>,
    pub timing: Timing,
    pub verdict: String,
    pub failed_checks: Vec<Diagnostic>,
    data: Option<Key>,
    outputs: Option<Outputs>,
}

#[derive(Debug, Default)]
pub struct History {
    pub versions: Vec<Version>,
    pub pinned: Option<usize>,
}

fn size(outputs: &Outputs) -> usize {
    outputs.iter().map(|(_, array)| array.bytes.len()).sum()
}

fn output_verdict(old: &Outputs, new: &Outputs) -> String {
    let changed = |(name, new): &(String, Array)| {
        let (_, old) = old
            .iter()
            .find(|(other, old)| other == name && old.layout == new.layout)?;
        Some(Diff::of(&new.layout, &new.bytes, &old.bytes, Tolerance::EXACT).mismatches)
    };
    match new
        .iter()
        .map(changed)
        .sum::<Option<usize>>()
        .filter(|_| old.len() == new.len())
    {
        Some(0) => "same output".into(),
        Some(count) => format!("output changed in {}", units::count(count, "element")),
        None => "output changed in size or type".into(),
    }
}

/// Times the first frame in a worker of its own, so that the picture and its state are left alone. `before` holds
/// the pinned version, if any, and then the last two.
pub fn judge(
    device: &DeviceRef,
    setup: &Setup,
    before: &[Version],
    control: &Control,
) -> Result<Version> {
    let (setup, mut session) = (&setup.pinned(), Session::open(device, &control.silent())?);
    let prepared = session.prepare(setup, &mut Draft::default())?;
    let references = References::compute(&mut session, setup, &prepared, 1)?;
    let options = LoadOptions {
        resets_often: true,
        ..LoadOptions::default()
    };
    session.load(&prepared, options)?;
    session.run(Stride::Frames(1), Mouse::default())?;
    let (plan, checks) = (
        prepared.plan(),
        check::apply(&mut session, &prepared, &references)?,
    );
    let fits = plan
        .outputs()
        .map(|at| plan.resources[at].layout.size_bytes())
        .sum::<usize>()
        <= MOST_OUTPUT_BYTES / 2;
    let outputs = fits.then(|| {
        plan.outputs()
            .map(|at| Ok((plan.resources[at].name.value.clone(), session.read_all(at)?)))
            .collect::<Result<Vec<_>>>()
    });
    let outputs = outputs.transpose()?.map(Arc::new);
    session.load(&prepared, options)?;
    let quick = BenchOptions {
        warmup: Duration::from_millis(40),
        budget: Duration::from_millis(400),
        cold: false,
    };
    let timing = bench::measure(&mut session, &prepared, &quick)?;
    let sources = prepared
        .compiled
        .bundle
        .files
        .iter()
        .map(|file| (TextId::File(file.path.clone()), file.text.clone()));
    let texts: Vec<_> = sources
        .chain([(setup.target.project_id(), prepared.text.clone())])
        .collect();
    let has_time = !plan.frame.is_empty();
    let mut verdict = vec![if has_time {
        units::duration(timing.frame.median_ns)
    } else {
        "no pass to time".into()
    }];
    // Only like is compared with like: a moved slider, another device or new data is no edit.
    if let Some(old) = before.iter().find(|old| old.texts != texts).filter(|old| {
        (
            &old.timing.device,
            &old.timing.platform,
            &old.timing.params,
            old.data,
        ) == (
            &timing.device,
            &timing.platform,
            &timing.params,
            setup.data_key(),
        )
    }) {
        let are_timed = !old.timing.passes.is_empty() && !timing.passes.is_empty();
        verdict.extend(
            are_timed.then(|| {
                Change::between(&old.timing.frame, &timing.frame, timing.noise_floor).text()
            }),
        );
        verdict.extend(
            old.outputs
                .as_ref()
                .zip(outputs.as_ref())
                .map(|(old, new)| output_verdict(old, new)),
        );
    }
    let failed_checks: Vec<Diagnostic> = checks
        .iter()
        .filter_map(check::CheckResult::failure)
        .collect();
    verdict.extend((!checks.is_empty()).then(|| {
        if failed_checks.is_empty() {
            "checks pass"
        } else {
            "a check fails"
        }
        .into()
    }));
    Ok(Version {
        number: 0,
        texts,
        timing,
        verdict: verdict.join(", "),
        failed_checks,
        data: setup.data_key(),
        outputs,
    })
}

impl History {
    pub fn before(&self) -> Vec<Version> {
        let pinned = self
            .versions
            .iter()
            .filter(|version| Some(version.number) == self.pinned);
        pinned
            .chain(self.versions.iter().rev().take(2))
            .cloned()
            .collect()
    }

    /// The same text measured again takes the place of its last measurement, unless that is pinned.
    pub fn add(&mut self, mut version: Version) {
        version.number = match self
            .versions
            .pop_if(|last| last.texts == version.texts && Some(last.number) != self.pinned)
        {
            Some(replaced) => replaced.number,
            None => self.versions.last().map_or(1, |last| last.number + 1),
        };
        self.versions.push(version);
        let mut bytes = 0;
        for version in self
            .versions
            .iter_mut()
            .rev()
            .filter(|version| Some(version.number) != self.pinned)
        {
            bytes += version.outputs.as_ref().map_or(0, size);
            version.outputs.take_if(|_| bytes > MOST_OUTPUT_BYTES);
        }
        if self.versions.len() > MOST_VERSIONS {
            self.versions
                .remove(usize::from(Some(self.versions[0].number) == self.pinned));
        }
    }
}
