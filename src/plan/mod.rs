//! From a project to checked allocations and launches. Pure: files and the device come in as values.
//! Whatever can be wrong is found here, so the worker only translates.

mod bind;
mod build;
mod cannot_fail;
mod checks;
mod dependencies;
mod expand;
mod flags;
mod launch;
mod launch_sizes;
mod order;
mod packing;
mod params;
mod resource_ref;
mod resources;
mod sampler;
mod scope;
mod sharing;
mod steps;
#[cfg(test)]
mod tests;
mod uses;

pub use crate::project::Term;
pub use build::{BuildFlags, bundles, option_lines};
pub use checks::{Expected, PlannedCheck};
pub use flags::{
    FlaggedProject, FollowedProject, LaunchFlags, add_pass, apply_flags, follow_kernels,
    named_kernel, write_build_flags,
};
pub use launch::{Bound, GivenResource, Launch, Resolved, ResolvedArg};
pub use launch_sizes::likely_local;
pub use packing::Packing;
pub use params::Params;
pub use resource_ref::ResourceRef;
pub use resources::ViewPlace;
pub use sampler::{AddressMode, FilterMode, Sampler};
pub use scope::{element_column, property, to_number, to_value, unknown_name};
pub use sharing::{MemorySpan, check_copy};
pub use uses::unused_params;

use crate::data::{DataFile, Fitted, Random, ReadOptions};
use crate::expr::{Ref, Value};
use crate::model::{
    BufferAccess, DeviceInfo, Diagnostic, ImageFormat, ImageKind, Key, LaunchId, Layout, Override,
    PerLaunch, PerResource, Place, ResourceId, Result, Signature, Spanned, ValueNames,
};
use crate::project::{Project, Resource};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use steps::TermForm;

/// Opens a data file, and gives a key that changes when the file does.
pub type OpenData<'a> = &'a dyn Fn(&Path, &ReadOptions) -> Result<(Key, Arc<DataFile>)>;

/// All that a worker needs to run frames.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub resources: PerResource<Allocation>,
    pub launches: PerLaunch<Launch>,
    /// What a reset runs.
    pub once: Vec<Op>,
    pub frame: Vec<Op>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allocation {
    pub name: Spanned<String>,
    pub layout: Layout,
    /// The enums and `bool`s in an element. A worker needs only their numbers.
    #[serde(skip)]
    pub names: ValueNames,
    /// `None` for a buffer.
    pub image_kind: Option<ImageKind>,
    /// A view has no memory and no first contents of its own.
    pub view: Option<ViewPlace>,
    /// The format that stands in for one the device lacks.
    pub stand_in: Option<ImageFormat>,
    pub fill: Spanned<Fill>,
    pub access: BufferAccess,
    /// Whether it is bound to a writable argument, itself or through a swap.
    pub is_output: bool,
    /// Whether any pass can change it, by a kernel, a fill or a swap.
    pub changes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fill {
    /// One element, repeated.
    Pattern(Vec<u8>),
    Range,
    Random(Random),
    Expr(crate::expr::Expr),
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Bytes that the engine sends when asked.
    Upload(Key),
}

/// Passes as a flat list, so that a frame can be paused anywhere and resumed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Op {
    /// Goes to `past` when `when` is false.
    Skip {
        when: Term,
        past: usize,
    },
    /// Starts a loop, or goes to `past` when it has no rounds.
    Begin {
        repeat: Term,
        index: Option<String>,
        past: usize,
    },
    Launch(LaunchId),
    Fill {
        target: ResourceRef,
        value: Packing,
    },
    Copy {
        from: ResourceRef,
        to: Spanned<ResourceRef>,
    },
    /// Ends a round: swaps, then goes back to `start` unless the loop is done.
    End {
        start: usize,
        swaps: Vec<[ResourceId; 2]>,
        until: Option<Term>,
    },
}

impl Op {
    /// Whether it is work for the device.
    pub fn is_operation(&self) -> bool {
        matches!(
            self,
            Self::Launch(_) | Self::Fill { .. } | Self::Copy { .. }
        )
    }
}

/// The file behind each [`Fill::Upload`], and where the project names it.
pub type Uploads = HashMap<Key, (Place, Fitted)>;

/// A plan, with the parts that stay on the engine's side.
#[derive(Debug, Default)]
pub struct Planned {
    pub plan: Plan,
    /// The resources as the project has them, with each array's members written out.
    pub declared: PerResource<Resource>,
    pub uploads: Uploads,
    pub checks: Vec<PlannedCheck>,
    pub notes: Vec<Diagnostic>,
}

pub fn plan(
    written: &Project,
    params: &Params,
    kernels: &[Signature],
    device: &DeviceInfo,
    open: OpenData<'_>,
) -> Result<Planned> {
    // A type that is not understood may well be why planning fails.
    let type_warnings = uses::type_warnings(written, kernels);
    let project = &expand::expand(written, params)?;
    let mut planned =
        plan_passes(project, params, kernels, device, open).map_err(|mut error| {
            error.related.extend(type_warnings.clone());
            error
        })?;
    planned.notes.extend(type_warnings);
    planned
        .notes
        .extend(order::early_reads(project, &planned.plan));
    planned.checks = checks::prepare(project, params, &planned.plan, open)?;
    let replan = |set: &[Override]| {
        let params = params.with(project, set).ok()?;
        let project = &expand::expand(written, &params).ok()?;
        let other = plan_passes(project, &params, kernels, device, open).ok()?;
        Some((params, other.plan))
    };
    let review = cannot_fail::CheckReview {
        project,
        params,
        plan: &planned.plan,
        replan: &replan,
    };
    for check in &mut planned.checks {
        if let Some(flaw) = review.flaw(check) {
            planned.notes.push(flaw.warning(check));
            check.cannot_fail = Some(flaw.reason);
        }
    }
    Ok(planned)
}

/// The same plan with its expressions as the project has them, for people to read.
pub fn as_written(
    written: &Project,
    params: &Params,
    kernels: &[Signature],
    device: &DeviceInfo,
    planned: &Planned,
) -> Result<Plan> {
    let mut again = Planned::default();
    again.plan.resources = planned.plan.resources.clone();
    steps::compile(
        &expand::expand(written, params)?,
        params,
        kernels,
        device,
        &mut again,
        TermForm::Written,
    )?;
    Ok(again.plan)
}

/// Plans all but the checks.
fn plan_passes(
    project: &Project,
    params: &Params,
    kernels: &[Signature],
    device: &DeviceInfo,
    open: OpenData<'_>,
) -> Result<Planned> {
    let mut planned = Planned::default();
    let uses = uses::collect(project, params, kernels)?;
    resources::allocate(project, params, &uses, device, open, &mut planned)?;
    steps::compile(
        project,
        params,
        kernels,
        device,
        &mut planned,
        TermForm::Folded,
    )?;
    Ok(planned)
}

impl Plan {
    /// A launch as it first runs. `None` where it cannot, or a size is read from an element, which only a run can tell.
    pub fn first_run_of(&self, launch: &Launch, device: &DeviceInfo) -> Option<Resolved> {
        // The frame, the time and each round are 0 then.
        let before_running = |at: Ref<'_>| match self.resource(at.name) {
            Some(id) => property(&self.resources[id].layout, at).transpose(),
            None => Ok(Some(Value::Int(0))),
        };
        let local = launch.local.iter().flat_map(|local| local.iter());
        for size in launch.global.iter().chain(local) {
            size.eval(&before_running).ok()?;
        }
        // An element may still be an argument, whose value does not matter here.
        let with_any_elements = |at: Ref<'_>| Ok(before_running(at)?.or(Some(Value::Int(0))));
        launch.resolve(&with_any_elements, device).ok()
    }

    pub fn resource(&self, name: &str) -> Option<ResourceId> {
        self.resources.position(|resource| *resource.name == name)
    }

    /// What a probe's values are read as. They are no resource of the project.
    pub fn probe_values(&self) -> ResourceId {
        self.resources.len().into()
    }

    /// For each of a probe's values, a byte that says whether its work-item reached the line.
    pub fn probe_mask(&self) -> ResourceId {
        (self.resources.len() + 1).into()
    }

    /// Whether only a reset runs this launch.
    pub fn runs_once(&self, launch: LaunchId) -> bool {
        self.once.contains(&Op::Launch(launch))
    }

    /// Whether two resources share any memory. Each does with itself.
    pub fn overlap(&self, a: ResourceId, b: ResourceId) -> bool {
        sharing::overlap(a, b, &self.resources)
    }

    /// Whether an operation can write, fill or swap any of a resource's memory.
    pub fn changes(&self, op: &Op, resource: ResourceId) -> bool {
        let is_shared = |other| self.overlap(other, resource);
        match op {
            Op::Launch(launch) => self.launches[*launch].written().any(is_shared),
            Op::Fill { target, .. } => target.candidates().any(is_shared),
            Op::Copy { to, .. } => to.candidates().any(is_shared),
            Op::End { swaps, .. } => swaps.as_flattened().iter().copied().any(is_shared),
            Op::Skip { .. } | Op::Begin { .. } => false,
        }
    }

    pub fn frames_change(&self, resource: ResourceId) -> bool {
        self.frame.iter().any(|op| self.changes(op, resource))
    }

    /// The resources that any pass can change.
    pub fn changing(&self) -> impl Iterator<Item = ResourceId> {
        self.resources
            .keys()
            .filter(|&id| self.resources[id].changes)
    }

    pub fn outputs(&self) -> impl Iterator<Item = ResourceId> {
        self.resources
            .keys()
            .filter(|&index| self.resources[index].is_output)
    }

    /// The output that the passes lead to: the last that no pass takes as an input.
    pub fn result(&self) -> Option<ResourceId> {
        let is_copied = |output| {
            let copies = |op: &Op| matches!(op, Op::Copy { from, .. } if from.candidates().any(|id| id == output));
            self.frame.iter().any(copies)
        };
        let is_final =
            |&output: &ResourceId| self.uses_of(output).all(|writes| writes) && !is_copied(output);
        let finals = self.outputs().filter(is_final);
        let last = finals.max_by_key(|&output| (self.frames_change(output), output));
        last.or(self.outputs().last())
    }

    /// For each launch that may be given any of a resource's memory, whether it can write it.
    pub fn uses_of(&self, resource: ResourceId) -> impl Iterator<Item = bool> {
        self.launches.iter().filter_map(move |launch| {
            let shared = launch
                .resources()
                .filter(|&(other, _)| self.overlap(other, resource));
            shared.map(|(_, writable)| writable).max()
        })
    }

    fn scope<'a>(&'a self, params: &'a Params) -> scope::Scope<'a> {
        let known = self.resources.iter().map(|resource| scope::Known {
            name: &resource.name,
            layout: &resource.layout,
            resizes: false,
        });
        scope::Scope {
            params,
            resources: known.collect(),
            locals: Vec::new(),
            in_frame: false,
            keeps_names: false,
        }
    }

    /// The value of an expression over parameters and the sizes of resources.
    pub fn value_of(&self, term: &Term, params: &Params) -> Result<crate::expr::Value> {
        self.scope(params).value(term)
    }

    /// Whether both start from the same state, so that moving from one to the other needs no reset.
    pub fn starts_like(&self, other: &Self) -> bool {
        self.resources == other.resources
            && self.once == other.once
            && self.launches_run_once().eq(other.launches_run_once())
    }

    fn launches_run_once(&self) -> impl Iterator<Item = &Launch> {
        self.once.iter().filter_map(|op| match op {
            Op::Launch(launch) => Some(&self.launches[*launch]),
            _ => None,
        })
    }
}
