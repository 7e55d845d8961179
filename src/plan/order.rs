//! Passes that stand in the wrong order.

use super::{Bound, Op, Plan, ResourceRef};
use crate::model::{Diagnostic, ResourceId, Severity};
use crate::project::{Init, Project};

/// A warning for each resource that starts with no contents, and is read before the pass that writes it.
pub fn early_reads(project: &Project, plan: &Plan) -> Vec<Diagnostic> {
    let resources = plan.resources.keys();
    let has_no_contents = |&id: &ResourceId| {
        let resource = project.resource(&plan.resources[id].name);
        resource.is_some_and(|resource| {
            matches!(*resource.init, Init::Unsaid) && resource.view.is_none()
        })
    };
    resources
        .filter(has_no_contents)
        .filter_map(|resource| early_read(plan, resource))
        .collect()
}

fn early_read(plan: &Plan, resource: ResourceId) -> Option<Diagnostic> {
    let ops = || plan.once.iter().chain(&plan.frame);
    let first_write = ops().position(|op| plan.changes(op, resource))?;
    // A swap says that the frame before is meant.
    let &Op::Launch(writer) = ops().nth(first_write)? else {
        return None;
    };
    let is_input = |bound: &Bound| matches!(bound, Bound::Resource { target: ResourceRef::Fixed(id), writable: false } if *id == resource);
    let reader = ops().take(first_write).find_map(|op| match op {
        Op::Launch(launch) => {
            let launch = &plan.launches[*launch];
            launch
                .args
                .iter()
                .any(|(_, bound)| is_input(bound))
                .then_some(launch)
        }
        _ => None,
    })?;
    let name = &*plan.resources[resource].name;
    let writer = &plan.launches[writer].name;
    let message = format!(
        "pass \"{}\" reads `{name}` before pass \"{writer}\" writes it, so at first it sees zeros",
        reader.name
    );
    let help = format!("move \"{writer}\" up; if this is meant, give `{name}` init = \"zeros\"");
    Some(
        Diagnostic::new(Severity::Warning, message)
            .at(&reader.kernel.place)
            .help(help),
    )
}
