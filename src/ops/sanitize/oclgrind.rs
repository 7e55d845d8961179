//! Running a project in Oclgrind, whose calls all succeed: what went wrong is only in its log.

use super::{Finding, FindingKind, SanitizeReport, log};
use crate::data::Array;
use crate::engine::{Control, DeviceRef, Draft, Prepared, Session, Setup};
use crate::expr::{Binary, Expr, Function};
use crate::model::{DeviceInfo, Result, units};
use crate::plan::{Bound, Fill, Launch, Op, Plan};
use crate::protocol::{LoadOptions, Mouse, Stride};

/// Oclgrind is hundreds of times slower than a real device, so past these it is given a sample.
const MOST_WORK_ITEMS: usize = 1 << 14;
const MOST_ROUNDS: i64 = 4;
const MOST_FRAMES: u64 = 2;
/// Its record for races takes some hundred bytes for each byte of memory.
const MOST_BYTES_FOR_RACES: usize = 24 << 20;
/// The real run's outputs travel in one message.
const MOST_BYTES_TO_CONFIRM: usize = 1 << 30;

fn is_large(plan: &Plan, device: &DeviceInfo) -> bool {
    let items =
        |launch: &Launch| match launch.resolve(&|_| Ok(Some(crate::expr::Value::Int(0))), device) {
            Ok(resolved) => resolved.global.iter().product(),
            Err(_) => plan
                .resources
                .iter()
                .map(|resource| resource.layout.len())
                .max()
                .unwrap_or(0),
        };
    plan.launches
        .iter()
        .any(|launch| items(launch) > MOST_WORK_ITEMS)
}

/// Caps every loop, and says whether that may have cut one short.
fn cap_loops(plan: &mut Plan) -> bool {
    let mut is_cut = false;
    for op in plan.once.iter_mut().chain(&mut plan.frame) {
        if let Op::Begin { repeat, .. } = op {
            let exceeds = Expr::Binary(
                Binary::Greater,
                Box::new([repeat.value.clone(), Expr::int(MOST_ROUNDS)]),
            );
            is_cut |= exceeds
                .eval(&|_| Ok(None))
                .map_or(true, |exceeds| exceeds.is_true());
            repeat.value = Expr::Call(
                Function::Min,
                vec![repeat.value.clone(), Expr::int(MOST_ROUNDS)],
            );
        }
    }
    is_cut
}

/// Whether a buffer starts blank, for one pass to fill and another to use.
fn is_handed_on(plan: &Plan, index: crate::model::ResourceId) -> bool {
    let (resource, uses) = (
        &plan.resources[index],
        plan.uses_of(index).collect::<Vec<_>>(),
    );
    matches!(
        (&*resource.fill, resource.layout.image, &uses[..]),
        (Fill::Pattern(_), None, [true, _, ..])
    )
}

/// One run. The checks are apart, because the one for uninitialised values can end Oclgrind early.
#[derive(Clone, Copy, PartialEq)]
enum Check {
    Bounds,
    BoundsAndRaces,
    Uninitialised,
}

impl Check {
    fn text(self, has_images: bool) -> &'static str {
        match self {
            Self::Bounds => "reads and writes out of bounds, and barriers",
            Self::BoundsAndRaces => {
                "reads and writes out of bounds, barriers, and races between unequal values"
            }
            Self::Uninitialised if has_images => {
                "uninitialised private and local values, with every pixel read as one colour"
            }
            Self::Uninitialised => "uninitialised private and local values",
        }
    }

    fn switches(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Bounds => &[],
            Self::BoundsAndRaces => &[("DATA_RACES", "1")],
            // The optimiser deletes some such reads, and builds vectors in ways that look like others.
            Self::Uninitialised => &[("UNINITIALIZED", "1"), ("BUILD_OPTIONS", "-cl-opt-disable")],
        }
    }
}

/// Oclgrind takes what comes from an image to be uninitialised at random. So a read gives a constant, and a written
/// colour goes to a function whose arguments it checks.
fn without_images(setup: &Setup) -> Setup {
    let mut defines = Vec::new();
    for (ending, vector, constant) in [
        ("f", "float4", "0.5f"),
        ("i", "int4", "1"),
        ("ui", "uint4", "1"),
    ] {
        defines.push(format!("read_image{ending}(...)=(({vector}){constant})"));
        defines
            .push(format!("write_image{ending}(image, at, colour)=(void)length(convert_float4(({vector})(colour)))"));
    }
    // A size keeps its value, rebuilt bit by bit: `any` is initialised if one of its lanes is.
    let bit = |at| format!("any((int2)((int)((uint)(x) << {}), 0)) << {at}", 31 - at);
    defines.push(format!(
        "CLPAD_KNOWN(x)=({})",
        units::join((0..20).map(bit), " | ")
    ));
    for fact in [
        "width",
        "height",
        "depth",
        "channel_order",
        "channel_data_type",
    ] {
        defines.push(format!(
            "get_image_{fact}(image)=CLPAD_KNOWN(get_image_{fact}(image))"
        ));
    }
    let (flat, depth) = (
        "get_image_width(image), get_image_height(image)",
        "shuffle(get_image_dim(image), (uint2)2).x",
    );
    defines.push(format!(
        "get_image_dim(image)=__builtin_choose_expr(sizeof(get_image_dim(image)) == sizeof(int2), \
         (int2)({flat}), (int4)({flat}, CLPAD_KNOWN({depth}), 0))"
    ));
    let mut setup = setup.clone();
    setup.build.defines.extend(defines);
    setup
}

pub struct Simulation<'a> {
    pub simulator: &'a DeviceRef,
    /// The device whose limits the simulator takes on, and the project as it was prepared for that.
    pub real: &'a DeviceInfo,
    pub prepared: &'a Prepared,
    /// What each output held after the real run, if that ended.
    pub outputs: &'a [Array],
    pub setup: &'a Setup,
    pub frames: u64,
    pub control: &'a Control,
}

impl Simulation<'_> {
    fn bytes(&self) -> usize {
        self.prepared
            .plan()
            .resources
            .iter()
            .map(|resource| resource.layout.size_bytes())
            .sum()
    }

    pub fn check(&self, report: &mut SanitizeReport) -> Result<()> {
        let mut memory = Check::BoundsAndRaces;
        if self.bytes() > MOST_BYTES_FOR_RACES {
            memory = Check::Bounds;
            let [size, most] =
                [self.bytes(), MOST_BYTES_FOR_RACES].map(|bytes| units::bytes(bytes as u64));
            report.not_checked.push(format!(
                "races: the data is {size}, and they are tracked up to {most}; use a smaller size"
            ));
        }
        self.run(memory, report)?;
        self.run(Check::Uninitialised, report)?;
        let mut left_out = |what: String| report.not_checked.push(format!("in Oclgrind, {what}"));
        if is_large(self.prepared.plan(), self.real) {
            left_out(format!(
                "work-groups other than the first and last of each launch, as one has over {MOST_WORK_ITEMS} \
                 work-items; use a smaller size to check all"
            ));
        }
        if cap_loops(&mut self.prepared.plan().clone()) {
            left_out(format!("rounds of a loop after the first {MOST_ROUNDS}"));
        }
        let plan = self.prepared.plan();
        let is_guessed = |launch: &&Launch| {
            let shares = launch.limits.local_bytes > 0
                || launch
                    .args
                    .iter()
                    .any(|(_, arg)| matches!(arg, Bound::Local { .. }));
            shares && launch.local.is_none() && launch.limits.required_local.is_none()
        };
        for launch in plan.launches.iter().filter(is_guessed) {
            left_out(format!(
                "groups of over 64 in pass \"{}\", which uses local memory; give it a local size",
                launch.name
            ));
        }
        if self.has_images() {
            left_out("coordinates outside an image".into());
        }
        if self.frames > MOST_FRAMES {
            left_out(format!("frames after the first {MOST_FRAMES}"));
        }
        Ok(())
    }

    fn environment(&self, check: Check) -> Vec<(String, String)> {
        let limits = [
            ("MAX_ERRORS", 1000),
            ("GLOBAL_MEM_SIZE", (2 * self.bytes() as u64).max(128 << 20)),
            ("LOCAL_MEM_SIZE", self.real.local_mem_bytes),
            (
                "CONSTANT_MEM_SIZE",
                self.real.constant_bytes.min(u32::MAX.into()),
            ),
            ("MAX_WGSIZE", self.real.max_work_group_size as u64),
            ("COMPUTE_UNITS", self.real.compute_units),
            ("QUICK", is_large(self.prepared.plan(), self.real).into()),
        ];
        let switches = check
            .switches()
            .iter()
            .map(|&(name, value)| (name, value.into()));
        let all = limits
            .into_iter()
            .map(|(name, value)| (name, value.to_string()))
            .chain(switches);
        all.map(|(name, value)| (format!("OCLGRIND_{name}"), value))
            .collect()
    }

    fn has_images(&self) -> bool {
        self.prepared
            .plan()
            .resources
            .iter()
            .any(|resource| resource.layout.image.is_some())
    }

    /// Gives the findings, and why they may not be all. Each buffer that is handed on holds its part of `outputs`.
    fn simulate(&self, check: Check, outputs: &[Array]) -> Result<(Vec<Finding>, Option<String>)> {
        let hides_images = check == Check::Uninitialised && self.has_images();
        let setup = if hides_images {
            without_images(self.setup)
        } else {
            self.setup.clone()
        };
        let mut session =
            Session::open_with(self.simulator, self.control, self.environment(check), false)?;
        let ran = session
            .prepare(&setup, &mut Draft::default())
            .and_then(|simulated| {
                let mut plan = simulated.plan().clone();
                cap_loops(&mut plan);
                for (index, output) in simulated.plan().outputs().zip(outputs) {
                    if is_handed_on(simulated.plan(), index)
                        && plan.resources[index].layout == output.layout
                    {
                        plan.resources[index].fill.value = Fill::Bytes(output.bytes.clone());
                    }
                }
                // Guard bands would hide overruns from it.
                session.load_changed(&simulated, plan, LoadOptions::default())?;
                session.run(
                    Stride::Frames(self.frames.min(MOST_FRAMES)),
                    Mouse::default(),
                )
            });
        self.control.cancel.check()?;
        let log = session.into_log();
        let why = ran
            .err()
            .map(|error| error.to_string())
            .or_else(|| log::gave_up(&log));
        Ok((log::parse(&log, &self.prepared.compiled.bundle), why))
    }

    /// A sample leaves blanks, which a later pass may take for indices. So what it finds must also be found with the
    /// real run's results in their place.
    fn confirm(
        &self,
        check: Check,
        found: &mut Vec<Finding>,
        report: &mut SanitizeReport,
    ) -> Result<()> {
        let plan = self.prepared.plan();
        let is_sampled = is_large(plan, self.real) || cap_loops(&mut plan.clone());
        let is_passed_on = plan.outputs().any(|resource| is_handed_on(plan, resource));
        if found.is_empty()
            || !is_sampled
            || !is_passed_on
            || self.outputs.is_empty()
            || self.bytes() > MOST_BYTES_TO_CONFIRM
        {
            return Ok(());
        }
        let (again, None) = self.simulate(check, self.outputs)? else {
            return Ok(());
        };
        let is_doubtful = |first: &mut Finding| {
            !again
                .iter()
                .any(|other| (other.kind, other.line()) == (first.kind, first.line()))
        };
        for doubtful in found.extract_if(.., is_doubtful) {
            let place = doubtful
                .line()
                .map(|(file, line)| format!(" at {file}:{line}"))
                .unwrap_or_default();
            let line = format!(
                "a finding{place} that the sample's blanks may have caused; use a smaller size to be sure: {}",
                doubtful.diagnostic.message
            );
            report
                .not_checked
                .extend((!report.not_checked.contains(&line)).then_some(line));
        }
        Ok(())
    }

    fn run(&self, check: Check, report: &mut SanitizeReport) -> Result<()> {
        let (what, is_second) = (check.text(self.has_images()), check == Check::Uninitialised);
        (self.control.progress)(
            &format!("Oclgrind: {what}"),
            if is_second { 0.65 } else { 0.3 },
        );
        let (mut found, why_unfinished) = self.simulate(check, &[])?;
        self.confirm(check, &mut found, report)?;
        // An invalid read gives an uninitialised value, which then says nothing more.
        let reads_wildly = report
            .findings
            .iter()
            .chain(&found)
            .any(|known| known.kind == FindingKind::InvalidRead);
        if is_second {
            // Unoptimised code has accesses that the first run lacked, unless the images' stand-ins steered it.
            let is_new = |finding: &Finding| {
                !self.has_images()
                    && !report
                        .findings
                        .iter()
                        .any(|known| known.line() == finding.line())
            };
            found.retain(|finding| finding.kind == FindingKind::Uninitialised || is_new(finding));
        }
        let count = found.len();
        found.retain(|finding| !reads_wildly || finding.kind != FindingKind::Uninitialised);
        let is_masked = found.len() < count;
        // The optimiser loses the line of an access that two branches share.
        report.findings.retain(|known| {
            known.line().is_some() || !found.iter().any(|new| new.kind == known.kind)
        });
        report.findings.extend(found);
        match why_unfinished {
            None if is_masked => {
                report.not_checked.push(format!(
                    "{what}, until the invalid reads are mended: what they read counts as one"
                ));
            }
            Some(why) => report
                .not_checked
                .push(format!("{what}, because Oclgrind did not finish: {why}")),
            None => report.checked.push(format!("{what}, in Oclgrind")),
        }
        Ok(())
    }
}
