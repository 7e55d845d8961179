//! The rules for names, which span the tables of a project.

use super::{CheckAgainst, Name, Pass, Project};
use crate::expr::{array_name, is_name};
use crate::model::{Result, suggest};
use std::collections::HashSet;

pub fn check(project: &Project) -> Result<()> {
    check_definitions(project)?;
    check_pass_names(project)?;
    let resources = resource_names(project);
    require_known(&resources_used(project), "buffer or image", resources)?;
    let calls = project.all_passes().into_iter().filter_map(Pass::call);
    let programs_used = Vec::from_iter(calls.filter_map(|call| call.program.clone()));
    require_known(
        &programs_used,
        "program",
        project.programs.iter().map(|program| &program.name),
    )?;
    require_known(&params_used(project), "parameter", param_names(project))
}

fn param_names(project: &Project) -> impl Iterator<Item = &Name> {
    project.params.iter().map(|param| &param.name)
}

fn resource_names(project: &Project) -> impl Iterator<Item = &Name> {
    project.resources.iter().map(|resource| &resource.name)
}

fn check_definitions(project: &Project) -> Result<()> {
    let mut defined = HashSet::new();
    for name in param_names(project).chain(resource_names(project)) {
        check_new_name(name, &defined)?;
        defined.insert(name.as_str());
    }
    // Loops side by side may use the same index, so indices are not added.
    let passes = project.all_passes();
    let of_loops = passes.iter().filter_map(|pass| pass.index.as_ref());
    let arrays = project
        .resources
        .iter()
        .filter_map(|resource| resource.array.as_ref());
    let mut indices = of_loops.chain(arrays.filter_map(|array| array.index.as_ref()));
    indices.try_for_each(|index| check_new_name(index, &defined))
}

fn check_new_name(name: &Name, defined: &HashSet<&str>) -> Result<()> {
    if !is_name(name) {
        return Err(name
            .error(format!("`{}` cannot be a name", **name))
            .help("use letters, digits and _, and start with a letter"));
    }
    if defined.contains(name.as_str()) {
        return Err(name
            .error(format!("`{}` is defined twice", **name))
            .help("parameters, resources and loop indices need different names"));
    }
    Ok(())
}

fn check_pass_names(project: &Project) -> Result<()> {
    let mut taken = HashSet::new();
    for name in project.all_passes().into_iter().flat_map(|pass| &pass.name) {
        if !taken.insert(name.as_str()) {
            return Err(name
                .error(format!("two passes are named `{}`", **name))
                .help("rename one"));
        }
    }
    Ok(())
}

/// Leaves out arguments and expressions, whose names the plan checks.
fn resources_used(project: &Project) -> Vec<Name> {
    let passes = project.all_passes();
    let mut used: Vec<Name> = passes.iter().flat_map(|pass| pass.swap.concat()).collect();
    used.extend(project.view.show.clone());
    for check in &project.checks {
        used.push(check.output.clone());
        if let CheckAgainst::SameAs(other) = &*check.against {
            used.push(check.against.with(other.clone()));
        }
    }
    used.iter()
        .map(|name| name.with(array_name(name).into()))
        .collect()
}

fn params_used(project: &Project) -> Vec<Name> {
    let tuned = project.tune.iter().flat_map(|tune| &tune.params);
    let mut used: Vec<Name> = tuned.cloned().collect();
    for check in &project.checks {
        if let CheckAgainst::Reference(overrides) = &*check.against {
            let names = overrides.iter().map(|given| given.name.clone());
            used.extend(names.map(|name| check.against.with(name)));
        }
    }
    used
}

fn require_known<'a>(
    used: &[Name],
    what: &str,
    defined: impl Iterator<Item = &'a Name>,
) -> Result<()> {
    let in_order: Vec<&str> = defined.map(|name| name.as_str()).collect();
    let known: HashSet<&str> = in_order.iter().copied().collect();
    match used.iter().find(|name| !known.contains(name.as_str())) {
        Some(name) => Err(name
            .error(format!("there is no {what} `{}`", **name))
            .maybe_help(suggest(name, in_order))),
        None => Ok(()),
    }
}
