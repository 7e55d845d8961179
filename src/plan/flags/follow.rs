//! Bringing the passes back in line with kernels that were renamed, or whose arguments changed.

use super::guess::guess_arguments;
use super::writer::ProjectWriter;
use crate::model::{Arg, ArgKind, Result, Signature};
use crate::plan::uses::{bound_name, given_value, signature};
use crate::project::edit::{Address, Edit};
use crate::project::{Call, Init, Project, Resource, ResourceKind};

/// A pass, with the kernel that it is taken to mean.
struct FollowedCall<'a> {
    address: Address,
    call: &'a Call,
    kernel: &'a Signature,
}

/// Gives each change in words.
pub fn write_changes(
    writer: &mut ProjectWriter<'_>,
    project: &Project,
    kernels: &[Signature],
) -> Result<Vec<String>> {
    let calls = followed_calls(project, kernels);
    let mut left_over = resources_left_over(project, &calls);
    let mut changes = Vec::new();
    for followed in &calls {
        changes.extend(rename_kernel(writer, followed)?);
        changes.extend(remove_old_arguments(writer, followed)?);
        let mut unbound = Vec::new();
        for arg in new_arguments(project, followed) {
            match take_suitable(&mut left_over, arg) {
                Some(resource) => changes.push(bind(writer, followed, arg, resource)?),
                None => unbound.push(arg),
            }
        }
        let pass = &followed.address;
        changes.extend(guess_arguments(
            writer,
            project,
            followed.kernel,
            pass,
            &unbound,
        )?);
    }
    // Two passes of one kernel make the same changes.
    let mut told = std::collections::HashSet::new();
    changes.retain(|change| told.insert(change.clone()));
    Ok(changes)
}

fn followed_calls<'a>(project: &'a Project, kernels: &'a [Signature]) -> Vec<FollowedCall<'a>> {
    let passes = project
        .all_passes()
        .into_iter()
        .zip(project.pass_addresses());
    let calls: Vec<(&Call, Address)> = passes
        .filter_map(|(pass, address)| Some((pass.call()?, address)))
        .collect();
    let called: Vec<&str> = calls.iter().map(|(call, _)| call.kernel.as_str()).collect();
    let renamed = renamed_kernel(&called, kernels);
    let follow = |(call, address): (&'a Call, Address)| {
        let same = signature(call, kernels).ok();
        Some(FollowedCall {
            address,
            call,
            kernel: same.or(renamed)?,
        })
    };
    calls.into_iter().filter_map(follow).collect()
}

/// A rename is plain only where one name has gone, and one kernel has no pass.
fn renamed_kernel<'a>(called: &[&str], kernels: &'a [Signature]) -> Option<&'a Signature> {
    let is_gone = |name: &&&str| !kernels.iter().any(|kernel| kernel.name == **name);
    let mut gone = called.iter().filter(is_gone);
    let first_gone = gone.next()?;
    let mut uncalled = kernels
        .iter()
        .filter(|kernel| !called.contains(&kernel.name.as_str()));
    let only_uncalled = uncalled.next().filter(|_| uncalled.next().is_none());
    only_uncalled.filter(|_| gone.all(|name| name == first_gone))
}

fn resources_left_over<'a>(project: &'a Project, calls: &[FollowedCall<'_>]) -> Vec<&'a Resource> {
    let is_bound = |resource: &Resource| {
        calls.iter().any(|followed| {
            let mut args = followed.kernel.args.iter();
            args.any(|arg| bound_name(followed.call, arg) == Some(resource.name.as_str()))
        })
    };
    let resources = project.resources.iter();
    resources.filter(|resource| !is_bound(resource)).collect()
}

fn rename_kernel(
    writer: &mut ProjectWriter<'_>,
    followed: &FollowedCall<'_>,
) -> Result<Option<String>> {
    let (old, new) = (followed.call.kernel.as_str(), &followed.kernel.name);
    if old == new {
        return Ok(None);
    }
    writer.set(&followed.address, "kernel", new)?;
    Ok(Some(format!("`{new}` runs in place of `{old}`")))
}

fn remove_old_arguments(
    writer: &mut ProjectWriter<'_>,
    followed: &FollowedCall<'_>,
) -> Result<Vec<String>> {
    let mut changes = Vec::new();
    for (name, _) in &followed.call.args {
        if !followed.kernel.args.iter().any(|arg| arg.name == **name) {
            let address = followed.address.key("args").key(name);
            writer.editor.apply(Edit::Remove(address))?;
            changes.push(format!("`{}` is no longer passed", **name));
        }
    }
    Ok(changes)
}

fn new_arguments<'a>(project: &Project, followed: &FollowedCall<'a>) -> Vec<&'a Arg> {
    let passes = project.all_passes();
    let rounds = || passes.iter().filter_map(|pass| pass.index.as_ref());
    let is_bound = |arg: &Arg| {
        given_value(followed.call, arg).is_some()
            || rounds().any(|round| **round == arg.name)
            || project.resource(&arg.name).is_some()
            || project.param(&arg.name).is_some()
    };
    let args = followed.kernel.args.iter();
    args.filter(|arg| !is_bound(arg)).collect()
}

/// An output takes a resource that starts empty, and an input one that has contents.
fn take_suitable<'a>(left_over: &mut Vec<&'a Resource>, arg: &Arg) -> Option<&'a Resource> {
    let suits = |resource: &&Resource| {
        let is_image = matches!(resource.kind, ResourceKind::Image { .. });
        let starts_empty = matches!(*resource.init, Init::Unsaid | Init::Zeros);
        arg.takes_resource()
            && is_image == matches!(arg.kind, ArgKind::Image { .. })
            && starts_empty == arg.is_writable()
    };
    let at = left_over.iter().position(suits)?;
    Some(left_over.remove(at))
}

fn bind(
    writer: &mut ProjectWriter<'_>,
    followed: &FollowedCall<'_>,
    arg: &Arg,
    resource: &Resource,
) -> Result<String> {
    let name = resource.name.as_str();
    writer.set(&followed.address.key("args"), &arg.name, name)?;
    Ok(format!("`{}` is `{name}`", arg.name))
}
