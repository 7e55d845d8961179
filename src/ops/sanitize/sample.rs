//! Oclgrind is hundreds of times slower than a real device, so it runs a sample of a large job.

use crate::expr::{Binary, Expr, Function, Value};
use crate::model::{DeviceInfo, ResourceId};
use crate::plan::{Bound, Fill, Launch, Op, Plan};

const MOST_WORK_ITEMS: usize = 1 << 14;
const MOST_ROUNDS: i64 = 4;
pub const MOST_FRAMES: u64 = 2;

/// Whether only the first and last work-group of each launch should run.
pub fn has_large_launch(plan: &Plan, device: &DeviceInfo) -> bool {
    let mut launches = plan.launches.iter();
    launches.any(|launch| work_items(launch, plan, device) > MOST_WORK_ITEMS)
}

/// In the first round of the first frame. Where that cannot be told, the largest resource stands in.
fn work_items(launch: &Launch, plan: &Plan, device: &DeviceInfo) -> usize {
    let lengths = plan.resources.iter().map(|resource| resource.layout.len());
    match launch.resolve(&|_| Ok(Some(Value::Int(0))), device) {
        Ok(resolved) => resolved.global.iter().product(),
        Err(_) => lengths.max().unwrap_or(0),
    }
}

/// Whether [`cap_loops`] may cut a loop short.
pub fn has_long_loop(plan: &Plan) -> bool {
    let may_be_long = |op: &Op| {
        let Op::Begin { repeat, .. } = op else {
            return false;
        };
        let operands = [repeat.value.clone(), Expr::int(MOST_ROUNDS)];
        let is_long = Expr::Binary(Binary::Greater, Box::new(operands)).eval(&|_| Ok(None));
        is_long.map_or(true, |is_long| is_long.is_true())
    };
    plan.once.iter().chain(&plan.frame).any(may_be_long)
}

pub fn cap_loops(plan: &mut Plan) {
    for op in plan.once.iter_mut().chain(&mut plan.frame) {
        if let Op::Begin { repeat, .. } = op {
            let arguments = vec![repeat.value.clone(), Expr::int(MOST_ROUNDS)];
            repeat.value = Expr::Call(Function::Min, arguments);
        }
    }
}

/// Whether a buffer starts blank, for one pass to fill and another to use.
pub fn is_intermediate(plan: &Plan, resource: ResourceId) -> bool {
    let allocation = &plan.resources[resource];
    let starts_blank = matches!(*allocation.fill, Fill::Pattern(_));
    let mut uses = plan.uses_of(resource);
    let is_written_first = uses.next() == Some(true);
    starts_blank && allocation.layout.image.is_none() && is_written_first && uses.next().is_some()
}

/// What the sample leaves out.
pub fn omissions(plan: &Plan, device: &DeviceInfo, frames: u64) -> Vec<String> {
    let mut omitted = Vec::new();
    if has_large_launch(plan, device) {
        omitted.push(format!(
            "work-groups other than the first and last of each launch, as one has over \
             {MOST_WORK_ITEMS} work-items; use a smaller size to check all"
        ));
    }
    if has_long_loop(plan) {
        omitted.push(format!("rounds of a loop after the first {MOST_ROUNDS}"));
    }
    for launch in &plan.launches {
        let has_local_size = launch.local.is_some() || launch.limits.required_local.is_some();
        if uses_local_memory(launch) && !has_local_size {
            omitted.push(format!(
                "groups of over 64 in pass \"{}\", which uses local memory; give it a local size",
                launch.name
            ));
        }
    }
    if frames > MOST_FRAMES {
        omitted.push(format!("frames after the first {MOST_FRAMES}"));
    }
    omitted
}

fn uses_local_memory(launch: &Launch) -> bool {
    let is_local = |(_, bound): &(String, Bound)| matches!(bound, Bound::Local { .. });
    launch.limits.local_bytes > 0 || launch.args.iter().any(is_local)
}
