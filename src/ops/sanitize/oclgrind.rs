//! Running a project in Oclgrind, whose calls all succeed: what went wrong is only in its log.

use super::{Finding, FindingKind, Sanitized, log};
use crate::engine::{Control, DeviceRef, Draft, Prepared, Session, Setup};
use crate::expr::{Binary, Expr, Function};
use crate::model::{DeviceInfo, Result, units};
use crate::plan::{Op, Plan};
use crate::protocol::{LoadOptions, Mouse, Stride};

/// Oclgrind is hundreds of times slower than a real device, so past these it is given a sample.
const MOST_WORK_ITEMS: usize = 1 << 14;
const MOST_ROUNDS: i64 = 4;
const MOST_FRAMES: u64 = 2;
/// Its record for races takes some hundred bytes for each byte of memory.
const MOST_BYTES_FOR_RACES: usize = 24 << 20;

fn is_large(plan: &Plan, device: &DeviceInfo) -> bool {
    let items = |launch: &crate::plan::Launch| match launch.resolve(&|_| Ok(Some(crate::expr::Value::Int(0))), device) {
        Ok(resolved) => resolved.global.iter().product(),
        Err(_) => plan.resources.iter().map(|resource| resource.layout.len()).max().unwrap_or(0),
    };
    plan.launches.iter().any(|launch| items(launch) > MOST_WORK_ITEMS)
}

/// Caps every loop, and says whether that may have cut one short.
fn cap_loops(plan: &mut Plan) -> bool {
    let mut is_cut = false;
    for op in plan.once.iter_mut().chain(&mut plan.frame) {
        if let Op::Begin { repeat, .. } = op {
            let exceeds = Expr::Binary(Binary::Greater, Box::new([repeat.value.clone(), Expr::int(MOST_ROUNDS)]));
            is_cut |= exceeds.eval(&|_| Ok(None)).map_or(true, |exceeds| exceeds.is_true());
            repeat.value = Expr::Call(Function::Min, vec![repeat.value.clone(), Expr::int(MOST_ROUNDS)]);
        }
    }
    is_cut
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
            Self::BoundsAndRaces => "reads and writes out of bounds, races and barriers",
            Self::Uninitialised if has_images => "uninitialised values, with every pixel read as one colour",
            Self::Uninitialised => "uninitialised values",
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

/// Oclgrind loses track of what is initialised in an image. So a read gives a constant, and a written colour goes to a
/// function whose arguments it checks.
fn without_images(setup: &Setup) -> Setup {
    let mut setup = setup.clone();
    for (ending, vector, constant) in [("f", "float4", "0.5f"), ("i", "int4", "1"), ("ui", "uint4", "1")] {
        setup.build.defines.extend([
            format!("read_image{ending}(...)=((void)read_image{ending}(__VA_ARGS__), ({vector}){constant})"),
            format!(
                "write_image{ending}(image, at, colour)=((void)(at), (void)length(convert_float4(({vector})(colour))))"
            ),
        ]);
    }
    setup
}

pub struct Simulation<'a> {
    pub simulator: &'a DeviceRef,
    /// The device whose limits the simulator takes on, and the project as it was prepared for that.
    pub real: &'a DeviceInfo,
    pub prepared: &'a Prepared,
    pub setup: &'a Setup,
    pub frames: u64,
    pub control: &'a Control,
}

impl Simulation<'_> {
    fn bytes(&self) -> usize {
        self.prepared.plan().resources.iter().map(|resource| resource.layout.size_bytes()).sum()
    }

    pub fn check(&self, report: &mut Sanitized) -> Result<()> {
        let mut memory = Check::BoundsAndRaces;
        if self.bytes() > MOST_BYTES_FOR_RACES {
            memory = Check::Bounds;
            let [size, most] = [self.bytes(), MOST_BYTES_FOR_RACES].map(|bytes| units::bytes(bytes as u64));
            report
                .not_checked
                .push(format!("races: the data is {size}, and they are tracked up to {most}; --set a smaller size"));
        }
        self.run(memory, report)?;
        self.run(Check::Uninitialised, report)?;
        let mut left_out = |what: String| report.not_checked.push(format!("in Oclgrind, {what}"));
        if is_large(self.prepared.plan(), self.real) {
            left_out(format!(
                "work-groups other than the first and last of each launch, as one has over {MOST_WORK_ITEMS} work-items; \
                 --set a smaller size to check all"
            ));
        }
        if cap_loops(&mut self.prepared.plan().clone()) {
            left_out(format!("rounds of a loop after the first {MOST_ROUNDS}"));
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
            ("CONSTANT_MEM_SIZE", self.real.constant_bytes.min(u32::MAX.into())),
            ("MAX_WGSIZE", self.real.max_work_group_size as u64),
            ("QUICK", is_large(self.prepared.plan(), self.real).into()),
        ];
        let switches = check.switches().iter().map(|&(name, value)| (name, value.into()));
        let all = limits.into_iter().map(|(name, value)| (name, value.to_string())).chain(switches);
        all.map(|(name, value)| (format!("OCLGRIND_{name}"), value)).collect()
    }

    fn run(&self, check: Check, report: &mut Sanitized) -> Result<()> {
        let has_images = self.prepared.plan().resources.iter().any(|resource| resource.layout.image.is_some());
        let (what, is_second) = (check.text(has_images), check == Check::Uninitialised);
        (self.control.progress)(&format!("Oclgrind: {what}"), if is_second { 0.65 } else { 0.3 });
        let setup = if is_second && has_images { without_images(self.setup) } else { self.setup.clone() };
        let mut session = Session::open_with(self.simulator, self.control, self.environment(check), false)?;
        let ran = session.prepare(&setup, &mut Draft::default()).and_then(|simulated| {
            let mut plan = simulated.plan().clone();
            cap_loops(&mut plan);
            // Guard bands would hide overruns from it.
            session.load_changed(&simulated, plan, LoadOptions::default())?;
            session.run(Stride::Frames(self.frames.min(MOST_FRAMES)), Mouse::default())
        });
        self.control.cancel.check()?;
        let log = session.into_log();
        // A value read out of bounds is uninitialised too, and need not be told twice.
        let is_explained = report.findings.iter().any(|known| known.kind == FindingKind::InvalidRead);
        let is_new = |finding: &Finding| !is_second || finding.kind == FindingKind::Uninitialised && !is_explained;
        report.findings.extend(log::parse(&log, &self.prepared.compiled.bundle).into_iter().filter(is_new));
        match ran.err().map(|error| error.to_string()).or_else(|| log::gave_up(&log)) {
            Some(why) => report.not_checked.push(format!("{what}, because Oclgrind did not finish: {why}")),
            None => report.checked.push(format!("{what}, in Oclgrind")),
        }
        Ok(())
    }
}
