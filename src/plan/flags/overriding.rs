//! Applying the flags to a project that has passes of its own.

use super::given::{ArgFlag, LaunchFlags, argument};
use super::writer::ProjectWriter;
use crate::model::{Error, Result, suggest};
use crate::project::edit::Address;
use crate::project::{Call, Project, ResourceKind};

pub fn apply(writer: &mut ProjectWriter<'_>, project: &Project, flags: &LaunchFlags) -> Result<()> {
    let pass = chosen_pass(project, flags);
    let changes_pass = flags.kernel.is_some() || flags.global.is_some() || flags.local.is_some();
    if changes_pass {
        let pass = pass.as_ref().ok_or_else(|| {
            Error::input("the flags do not say which pass they change")
                .help("name its kernel with --kernel, or edit the project")
        })?;
        if let Some(global) = &flags.global {
            writer.set_sizes(pass, "global", global)?;
        }
        if let Some(local) = &flags.local {
            writer.set_sizes(pass, "local", local)?;
        }
    }
    for given in flags.all_args() {
        apply_arg(writer, project, pass.as_ref(), given)?;
    }
    Ok(())
}

/// The one top-level pass that `--kernel` allows.
fn chosen_pass(project: &Project, flags: &LaunchFlags) -> Option<Address> {
    let is_meant = |call: &Call| {
        flags
            .kernel
            .as_ref()
            .is_none_or(|name| *call.kernel == *name)
    };
    let passes = &project.passes;
    let mut meant = (0..passes.len()).filter(|&at| passes[at].call().is_some_and(is_meant));
    match (meant.next(), meant.next()) {
        (Some(only), None) => Some(Address::of(&["passes"]).index(only)),
        _ => None,
    }
}

/// An `--arg` names a resource, else a parameter, else an argument of the pass.
fn apply_arg(
    writer: &mut ProjectWriter<'_>,
    project: &Project,
    pass: Option<&Address>,
    given: ArgFlag<'_>,
) -> Result<()> {
    let name = given.name;
    if let Some(resource) = project.resource(name) {
        let is_image = matches!(resource.kind, ResourceKind::Image { .. });
        writer.set_resource(given, is_image.then_some(2))?;
        return Ok(());
    }
    if project.param(name).is_some() {
        writer.attribute(Address::of(&["params", name]), given.place());
        return writer.editor.set_param(name, given.value);
    }
    let args = pass.ok_or_else(|| unknown_name(project, name))?.key("args");
    writer.attribute(args.key(name), given.place());
    writer.set(&args, name, argument(given.value))
}

fn unknown_name(project: &Project, name: &str) -> Error {
    let resources = project.resources.iter().map(|known| &known.name.value);
    let params = project.params.iter().map(|known| &known.name.value);
    Error::input(format!("the project has no resource or parameter `{name}`"))
        .maybe_help(suggest(name, resources.chain(params)))
}
