//! From nested passes to the flat list of operations that a worker runs.

use super::bind::{self, Binder};
use super::launch::Sizes;
use super::scope::{Known, Scope};
use super::{Allocation, Launch, Op, Params, Planned};
use crate::expr::{Expr, Value};
use crate::model::{
    DeviceInfo, Diagnostic, LaunchId, PassId, PerLaunch, PerResource, ResourceId, Result,
    Signature, suggest,
};
use crate::project::{Call, Name, Pass, PassBody, Project};
use std::collections::{HashMap, HashSet};
use typed_index_collections::TiVec;

struct Compiler<'a> {
    project: &'a Project,
    names: TiVec<PassId, String>,
    kernels: &'a [Signature],
    device: &'a DeviceInfo,
    resources: &'a PerResource<Allocation>,
    indices: HashMap<&'a str, ResourceId>,
    scope: Scope<'a>,
    launches: PerLaunch<Launch>,
    notes: &'a mut Vec<Diagnostic>,
}

/// Each pass's own name, or its kernel's, numbered where another pass has taken that.
fn pass_names(passes: &[&Pass]) -> Vec<String> {
    let mut taken: HashMap<&str, usize> = passes
        .iter()
        .flat_map(|pass| &pass.name)
        .map(|name| (&***name, 1))
        .collect();
    let mut names = Vec::new();
    for pass in passes {
        names.push(match (&pass.name, pass.call()) {
            (Some(name), _) => name.value.clone(),
            (None, Some(call)) => match *taken
                .entry(&call.kernel)
                .and_modify(|count| *count += 1)
                .or_insert(1)
            {
                1 => call.kernel.value.clone(),
                count => format!("{}#{count}", *call.kernel),
            },
            (None, None) => String::new(),
        });
    }
    names
}

pub fn compile(
    project: &Project,
    params: &Params,
    kernels: &[Signature],
    device: &DeviceInfo,
    planned: &mut Planned,
) -> Result<()> {
    let (resources, passes) = (&planned.plan.resources, project.all_passes());
    let indices: HashMap<&str, ResourceId> = resources
        .iter_enumerated()
        .map(|(id, resource)| (resource.name.as_str(), id))
        .collect();
    let shape = |name: &Name| {
        indices
            .get(name.as_str())
            .map(|&at| &resources[at].layout.shape)
    };
    let swaps = || passes.iter().flat_map(|pass| &pass.swap);
    // One uneven swap can carry its shape on through any other.
    let any_uneven = swaps().any(|[a, b]| shape(a) != shape(b));
    let swapped: HashSet<&str> = swaps().flatten().map(|side| side.as_str()).collect();
    let resizes = |name: &Name| any_uneven && swapped.contains(name.as_str());
    let known = resources.iter().map(|resource| Known {
        name: &resource.name,
        layout: &resource.layout,
        resizes: resizes(&resource.name),
    });
    let scope = Scope {
        params,
        resources: known.collect(),
        locals: Vec::new(),
        in_frame: true,
    };
    let mut compiler = Compiler {
        project,
        names: pass_names(passes.as_ref()).into(),
        kernels,
        device,
        resources,
        indices,
        scope,
        launches: PerLaunch::new(),
        notes: &mut planned.notes,
    };
    let (mut once, mut frame) = (Vec::new(), Vec::new());
    for pass in &project.passes {
        compiler.pass(pass, if pass.once { &mut once } else { &mut frame })?;
    }
    (planned.plan.launches, planned.plan.once, planned.plan.frame) =
        (compiler.launches, once, frame);
    planned.notes.dedup();
    Ok(())
}

impl<'a> Compiler<'a> {
    fn resource(&self, name: &Name) -> Result<ResourceId> {
        self.indices.get(name.as_str()).copied().ok_or_else(|| {
            let help = suggest(
                name,
                self.resources.iter().map(|resource| &resource.name.value),
            );
            name.error(format!("there is no buffer or image `{}`", **name))
                .maybe_help(help)
        })
    }

    fn swap(&self, [a, b]: &[Name; 2]) -> Result<[ResourceId; 2]> {
        let pair = [self.resource(a)?, self.resource(b)?];
        match pair.map(|index| &self.resources[index].layout) {
            [x, y]
                if x.elem == y.elem
                    && x.image == y.image
                    && (x.image.is_none() || x.shape.len() == y.shape.len()) =>
            {
                Ok(pair)
            }
            [x, y] => Err(a
                .error(format!(
                    "`{}` is {x} and `{}` is {y}, so they cannot swap",
                    **a, **b
                ))
                .help("give them the same type")),
        }
    }

    fn pass(&mut self, pass: &'a Pass, ops: &mut Vec<Op>) -> Result<()> {
        let when = pass
            .when
            .as_ref()
            .map(|when| self.scope.fold(when))
            .transpose()?;
        // What is switched off need not make sense: its sizes may divide by the very zero that switches it off.
        if when
            .as_ref()
            .and_then(|when| when.literal())
            .is_some_and(|on| !on.is_true())
        {
            return Ok(());
        }
        let repeat = pass
            .repeat
            .as_ref()
            .map_or(Ok(pass.body.with(Expr::int(1))), |repeat| {
                self.scope.fold(repeat)
            })?;
        let rounds = repeat.literal().map(Value::to_count).transpose();
        if rounds.map_err(|why| {
            repeat
                .error(format!("repeat: {why}"))
                .help("it must be a whole number, 0 or more; a // b rounds down, and ceil() up")
        })? == Some(0)
        {
            return Ok(());
        }
        let first = ops.len();
        ops.extend(
            when.filter(|when| when.literal().is_none())
                .map(|when| Op::Skip { when, past: 0 }),
        );
        let loops = pass.repeat.is_some() || pass.index.is_some() || !pass.swap.is_empty();
        if loops {
            ops.push(Op::Begin {
                repeat,
                index: pass.index.as_ref().map(|index| index.value.clone()),
                past: 0,
            });
        }
        if let Some(index) = &pass.index {
            if self.scope.locals.contains(&index.as_str()) {
                return Err(index
                    .error(format!(
                        "`{}` is already the index of a loop around this one",
                        **index
                    ))
                    .help("rename one"));
            }
            self.scope.locals.push(index);
        }
        let start = ops.len();
        match &*pass.body {
            PassBody::Loop(passes) => passes.iter().try_for_each(|inner| self.pass(inner, ops))?,
            PassBody::Call(call) => ops.push(Op::Launch(self.launch(pass, call)?)),
            PassBody::Fill(fills) => {
                for (name, value) in fills {
                    let resource = self.resource(name)?;
                    let value =
                        bind::packing(&self.resources[resource].layout.elem, value, &self.scope);
                    ops.push(Op::Fill {
                        resource,
                        value: value.map_err(|error| {
                            error.context(format_args!("cannot fill `{}`", **name))
                        })?,
                    });
                }
            }
        }
        if loops {
            let swaps = pass
                .swap
                .iter()
                .map(|pair| self.swap(pair))
                .collect::<Result<_>>()?;
            ops.push(Op::End {
                start,
                swaps,
                until: pass
                    .until
                    .as_ref()
                    .map(|until| self.scope.fold(until))
                    .transpose()?,
            });
        }
        self.scope
            .locals
            .truncate(self.scope.locals.len() - usize::from(pass.index.is_some()));
        let end = ops.len();
        for op in &mut ops[first..start] {
            if let Op::Skip { past, .. } | Op::Begin { past, .. } = op {
                *past = end;
            }
        }
        Ok(())
    }

    fn launch(&mut self, pass: &Pass, call: &Call) -> Result<LaunchId> {
        let (name, signature) = (
            self.names[pass.id].clone(),
            bind::signature(&call.kernel, self.kernels)?,
        );
        let mut binder = Binder {
            project: self.project,
            resources: self.resources,
            device: self.device,
            scope: &self.scope,
            notes: self.notes,
        };
        let mut args = Vec::new();
        for arg in &signature.args {
            let about = format!(
                "pass \"{name}\", argument `{}` ({})",
                arg.name,
                arg.declaration()
            );
            args.push((
                arg.name.clone(),
                binder
                    .bind(call, arg)
                    .map_err(|error| error.context(about))?,
            ));
        }
        let sizes = |sizes: &Sizes| match sizes.len() == call.global.len() {
            true => Ok(sizes.with(
                sizes
                    .iter()
                    .map(|term| self.scope.fold(term))
                    .collect::<Result<_>>()?,
            )),
            false => Err(sizes
                .error(format!(
                    "pass \"{name}\" has {} axes here, but {} in global",
                    sizes.len(),
                    call.global.len()
                ))
                .help("give both the same number")),
        };
        let launch = Launch {
            kernel: call.kernel.clone(),
            limits: signature.limits.clone(),
            global: sizes(&call.global)?,
            local: call.local.as_ref().map(sizes).transpose()?,
            offset: call.offset.as_ref().map(sizes).transpose()?,
            args,
            bytes: call
                .bytes
                .as_ref()
                .map(|term| self.scope.fold(term))
                .transpose()?,
            flops: call
                .flops
                .as_ref()
                .map(|term| self.scope.fold(term))
                .transpose()?,
            pass: pass.id,
            name,
        };
        if launch.is_constant() {
            launch.resolve(&|_| Ok(None), self.device)?;
        }
        Ok(self.launches.push_and_get_key(launch))
    }
}
