//! Running a project in Oclgrind, whose calls all succeed: what went wrong is only in its log.

use super::{Finding, FindingKind, Sanitized, log};
use crate::engine::{Control, DeviceRef, Draft, Prepared, Session, Setup};
use crate::expr::{Binary, Expr, Function};
use crate::model::{DeviceInfo, Elem, ErrorKind, Result, units};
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

pub fn check(
    simulator: &DeviceRef,
    real: &DeviceInfo,
    setup: &Setup,
    prepared: &Prepared,
    frames: u64,
    control: &Control,
    report: &mut Sanitized,
) -> Result<()> {
    let resources = &prepared.plan().resources;
    let bytes: usize = resources.iter().map(|resource| resource.layout.size_bytes()).sum();
    let is_sampled = is_large(prepared.plan(), real);
    let mut memory = vec![("reads and writes out of bounds, and barriers", None)];
    match bytes <= MOST_BYTES_FOR_RACES {
        true => memory = vec![("reads and writes out of bounds, races and barriers", Some("OCLGRIND_DATA_RACES"))],
        false => report.not_checked.push(format!(
            "races: the data is {}, and they are tracked up to {}; --set a smaller size",
            units::bytes(bytes as u64),
            units::bytes(MOST_BYTES_FOR_RACES as u64)
        )),
    }
    let is_vector =
        |token: crate::source::lex::Token<'_>| matches!(Elem::parse(token.text), Some(Elem::Vector(_, 2..)));
    let has_vectors =
        prepared.compiled.bundle.files.iter().any(|file| crate::source::lex::tokens(&file.text).any(is_vector));
    match has_vectors || resources.iter().any(|resource| resource.layout.image.is_some()) {
        true => report
            .not_checked
            .push("uninitialised values, which Oclgrind reports falsely in code with vectors or images".into()),
        false => memory.push(("uninitialised values", Some("OCLGRIND_UNINITIALIZED"))),
    }
    let mut is_cut = false;
    for (at, (what, switch)) in memory.into_iter().enumerate() {
        (control.progress)(&format!("Oclgrind: {what}"), 0.3 + 0.35 * at as f32);
        let limits = [
            ("MAX_ERRORS", 1000),
            ("GLOBAL_MEM_SIZE", (2 * bytes as u64).max(128 << 20)),
            ("LOCAL_MEM_SIZE", real.local_mem_bytes),
            ("MAX_WGSIZE", real.max_work_group_size as u64),
        ];
        let switches =
            switch.into_iter().chain(is_sampled.then_some("OCLGRIND_QUICK")).map(|name| (name.into(), "1".into()));
        let env = switches.chain(limits.map(|(name, value)| (format!("OCLGRIND_{name}"), value.to_string()))).collect();
        let mut session = Session::open_with(simulator, control, env, false)?;
        let mut draft = Draft::default();
        let ran = session.prepare(setup, &mut draft).and_then(|simulated| {
            let mut plan = simulated.plan().clone();
            is_cut |= cap_loops(&mut plan);
            // Guard bands would hide overruns from it.
            session.load_changed(&simulated, plan, LoadOptions::default())?;
            session.run(Stride::Frames(frames.min(MOST_FRAMES)), Mouse::default())
        });
        let found = log::parse(&session.into_log(), &prepared.compiled.bundle).into_iter();
        // A value read out of bounds is uninitialised too, and need not be told twice.
        let is_new = |finding: &Finding| {
            at == 0
                || finding.kind == FindingKind::Uninitialised
                    && !report.findings.iter().any(|known| known.kind == FindingKind::InvalidRead)
        };
        report.findings.extend(found.filter(is_new).collect::<Vec<_>>());
        match ran {
            Ok(()) => report.checked.push(format!("{what}, in Oclgrind")),
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Err(error) => report.not_checked.push(format!("{what}, because Oclgrind did not finish: {error}")),
        }
    }
    let sampling = [
        is_sampled.then(|| format!("work-groups other than the first and last of each launch, as one has over {MOST_WORK_ITEMS} work-items; --set a smaller size to check all")),
        is_cut.then(|| format!("rounds of a loop after the first {MOST_ROUNDS}")),
        (frames > MOST_FRAMES).then(|| format!("frames after the first {MOST_FRAMES}")),
    ];
    report.not_checked.extend(sampling.into_iter().flatten().map(|what| format!("in Oclgrind, {what}")));
    Ok(())
}
