//! From nested passes to the flat list of operations that a worker runs.

use super::bind::Binder;
use super::launch::Sizes;
use super::resource_ref::{ResourceRef, as_term};
use super::scope::{Known, Scope};
use super::sharing::{are_one_buffer, check_copy, overlap};
use super::uses::signature;
use super::{Allocation, Bound, Launch, Op, Packing, Params, Planned, Uploads};
use crate::expr::{Expr, Value};
use crate::model::{
    DeviceInfo, Diagnostic, LaunchId, PassId, PerLaunch, PerResource, ResourceId, Result,
    Signature, suggest,
};
use crate::project::{ArgValue, Call, CopyEnds, Name, Pass, PassBody, Project, Term};
use std::collections::{HashMap, HashSet};
use typed_index_collections::TiVec;

#[derive(Clone, Copy, PartialEq)]
pub enum TermForm {
    /// With all that is known before a frame filled in.
    Folded,
    Written,
}

struct PassCompiler<'a> {
    project: &'a Project,
    names: TiVec<PassId, String>,
    kernels: &'a [Signature],
    device: &'a DeviceInfo,
    resources: &'a PerResource<Allocation>,
    uploads: &'a Uploads,
    ids: HashMap<&'a str, ResourceId>,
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
        let name = match (&pass.name, pass.call()) {
            (Some(name), _) => name.value.clone(),
            (None, Some(call)) => {
                let count = taken.entry(&call.kernel).or_default();
                *count += 1;
                match *count {
                    1 => call.kernel.value.clone(),
                    count => format!("{}#{count}", *call.kernel),
                }
            }
            (None, None) => String::new(),
        };
        names.push(name);
    }
    names
}

pub fn compile(
    project: &Project,
    params: &Params,
    kernels: &[Signature],
    device: &DeviceInfo,
    planned: &mut Planned,
    form: TermForm,
) -> Result<()> {
    let resources = &planned.plan.resources;
    let passes = project.all_passes();
    let ids = resources
        .iter_enumerated()
        .map(|(id, resource)| (resource.name.as_str(), id))
        .collect();
    let mut compiler = PassCompiler {
        project,
        names: pass_names(passes.as_ref()).into(),
        kernels,
        device,
        resources,
        uploads: &planned.uploads,
        scope: frame_scope(params, resources, &ids, passes.as_ref()),
        ids,
        launches: PerLaunch::new(),
        notes: &mut planned.notes,
    };
    compiler.scope.keeps_names = form == TermForm::Written;
    for pass in &project.passes {
        let ops = if pass.once {
            &mut planned.plan.once
        } else {
            &mut planned.plan.frame
        };
        compiler.pass(pass, ops)?;
    }
    planned.plan.launches = compiler.launches;
    planned.notes.dedup();
    Ok(())
}

/// The names that a pass may use. A resource's size is not constant if a swap can change it.
fn frame_scope<'a>(
    params: &'a Params,
    resources: &'a PerResource<Allocation>,
    ids: &HashMap<&str, ResourceId>,
    passes: &[&Pass],
) -> Scope<'a> {
    let shape = |name: &Name| {
        ids.get(name.as_str())
            .map(|&id| &resources[id].layout.shape)
    };
    let swaps = || passes.iter().flat_map(|pass| &pass.swap);
    // One uneven swap can carry its shape on through any other.
    let any_uneven = swaps().any(|[a, b]| shape(a) != shape(b));
    let swapped: HashSet<&str> = swaps().flatten().map(|side| side.as_str()).collect();
    let known = resources.iter().map(|resource| Known {
        name: &resource.name,
        layout: &resource.layout,
        resizes: any_uneven && swapped.contains(resource.name.as_str()),
    });
    Scope {
        params,
        resources: known.collect(),
        locals: Vec::new(),
        in_frame: true,
        keeps_names: false,
    }
}

impl<'a> PassCompiler<'a> {
    fn resource(&self, name: &Name) -> Result<ResourceId> {
        self.ids.get(name.as_str()).copied().ok_or_else(|| {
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
        let [x, y] = pair.map(|id| &self.resources[id].layout);
        let [x_kind, y_kind] = pair.map(|id| self.resources[id].image_kind);
        if x.elem == y.elem && x.image == y.image && x_kind == y_kind {
            return Ok(pair);
        }
        let message = format!("`{}` is {x} and `{}` is {y}, so they cannot swap", **a, **b);
        Err(a.error(message).help("give them the same type"))
    }

    fn fold_optional(&self, term: Option<&Term>) -> Result<Option<Term>> {
        term.map(|term| self.scope.fold(term)).transpose()
    }

    fn pass(&mut self, pass: &'a Pass, ops: &mut Vec<Op>) -> Result<()> {
        let when = self.fold_optional(pass.when.as_ref())?;
        // What is switched off need not make sense: its sizes may divide by the very zero that switches it off.
        let known_when = when.as_ref().and_then(|when| self.scope.constant(when));
        if known_when.is_some_and(|on| !on.is_true()) {
            return Ok(());
        }
        let Some(repeat) = self.rounds(pass)? else {
            return Ok(());
        };
        let first = ops.len();
        if let Some(when) = when.filter(|when| when.literal().is_none()) {
            ops.push(Op::Skip { when, past: 0 });
        }
        let is_loop = pass.repeat.is_some() || pass.index.is_some() || !pass.swap.is_empty();
        if is_loop {
            let index = pass.index.as_ref().map(|index| index.value.clone());
            ops.push(Op::Begin {
                repeat,
                index,
                past: 0,
            });
        }
        let start = ops.len();
        let outer_locals = self.scope.locals.len();
        if let Some(index) = &pass.index {
            self.declare_index(index)?;
        }
        self.body(pass, ops)?;
        if is_loop {
            ops.push(self.end_of_round(pass, start)?);
        }
        self.scope.locals.truncate(outer_locals);

        let end = ops.len();
        for op in &mut ops[first..start] {
            if let Op::Skip { past, .. } | Op::Begin { past, .. } = op {
                *past = end;
            }
        }
        Ok(())
    }

    /// How often a pass runs; `None` if that is known to be never.
    fn rounds(&self, pass: &Pass) -> Result<Option<Term>> {
        let repeat = self.fold_optional(pass.repeat.as_ref())?;
        let repeat = repeat.unwrap_or_else(|| pass.body.with(Expr::int(1)));
        match self.scope.constant(&repeat).map(Value::to_count) {
            Some(Ok(0)) => Ok(None),
            Some(Ok(_)) | None => Ok(Some(repeat)),
            Some(Err(why)) => Err(repeat
                .error(format!("repeat: {why}"))
                .help("it must be a whole number, 0 or more; a // b rounds down, and ceil() up")),
        }
    }

    fn declare_index(&mut self, index: &'a Name) -> Result<()> {
        if self.scope.locals.contains(&index.as_str()) {
            let message = format!(
                "`{}` is already the index of a loop around this one",
                **index
            );
            return Err(index.error(message).help("rename one"));
        }
        self.scope.locals.push(index);
        Ok(())
    }

    fn body(&mut self, pass: &'a Pass, ops: &mut Vec<Op>) -> Result<()> {
        match &*pass.body {
            PassBody::Loop(passes) => {
                for inner in passes {
                    self.pass(inner, ops)?;
                }
            }
            PassBody::Call(call) => ops.push(Op::Launch(self.launch(pass, call)?)),
            PassBody::Copy(ends) => ops.push(self.copy(ends)?),
            PassBody::Fill(fills) => {
                for (name, value) in fills {
                    ops.push(self.fill(name, value)?);
                }
            }
        }
        Ok(())
    }

    fn target(&self, term: &Term) -> Result<ResourceRef> {
        ResourceRef::find(term, self.resources, &self.scope)?.ok_or_else(|| {
            let (name, _) = term.resource_name().unwrap_or_default();
            term.error(format!("there is no buffer or image `{name}`"))
                .maybe_help(ResourceRef::suggest(name, self.resources))
        })
    }

    fn fill(&self, name: &Name, value: &ArgValue) -> Result<Op> {
        let target = self.target(&as_term(name)?)?;
        let mut filled = target.candidates().map(|id| &self.resources[id]);
        let first = filled.next().expect("an array has a member");
        if filled.any(|other| other.layout.elem != first.layout.elem) {
            return Err(name
                .error("the members of this array differ in type")
                .help("give the array a type"));
        }
        let value = Packing::new(&first.layout.elem, &first.names, value, &self.scope)
            .map_err(|error| error.context(format_args!("cannot fill `{}`", **name)))?;
        Ok(Op::Fill { target, value })
    }

    /// Where the ends depend on the round or on swaps, the worker checks them too.
    fn copy(&self, ends: &CopyEnds) -> Result<Op> {
        let (from, to) = (self.target(&ends.from)?, self.target(&ends.to)?);
        let has_one_size = |id: ResourceId| !self.scope.resources[usize::from(id)].resizes;
        if let (&ResourceRef::Fixed(from), &ResourceRef::Fixed(to)) = (&from, &to)
            && has_one_size(from)
            && has_one_size(to)
        {
            check_copy(from, to, self.resources).map_err(|error| error.at(&ends.to.place))?;
        }
        Ok(Op::Copy {
            from,
            to: ends.to.with(to),
        })
    }

    /// A view stays with its memory, so it would no longer be a view of the buffer that it names.
    fn check_views_swap_too(&self, pass: &Pass, swaps: &[[ResourceId; 2]]) -> Result<()> {
        let swapped = swaps.as_flattened();
        for (id, resource) in self.resources.iter_enumerated() {
            let owner = resource
                .view
                .and_then(|view| swapped.iter().position(|&other| other == view.owner));
            if let Some(side) = owner.filter(|_| !swapped.contains(&id)) {
                let buffer = &pass.swap.as_flattened()[side];
                let view = &*resource.name;
                return Err(buffer
                    .error(format!(
                        "`{}` swaps, and its view `{view}` would stay with the old memory",
                        **buffer
                    ))
                    .help(format!(
                        "add the same view of the other buffer, and swap `{view}` with it here"
                    )));
            }
        }
        Ok(())
    }

    /// OpenCL leaves it undefined what a kernel sees through one resource while it writes another over the same bytes.
    fn check_overlaps(&self, launch: &Launch) -> Result<()> {
        let bound = Vec::from_iter(launch.args.iter().filter_map(|(name, bound)| match bound {
            Bound::Resource { target, writable } => Some((name, target, *writable)),
            _ => None,
        }));
        for (writer, written, _) in bound.iter().filter(|(.., writable)| *writable) {
            let always_overlaps = |other: &ResourceRef| {
                let is_shared = |a| {
                    other.candidates().all(|b| {
                        a != b
                            && overlap(a, b, self.resources)
                            && !are_one_buffer(a, b, self.resources)
                    })
                };
                written.candidates().all(is_shared)
            };
            if let Some((other, ..)) = bound.iter().find(|(_, other, _)| always_overlaps(other)) {
                let message = format!(
                    "in pass \"{}\", the arguments `{writer}` and `{other}` overlap in memory, and `{writer}` is written",
                    launch.name
                );
                return Err(launch
                    .kernel
                    .error(message)
                    .help("use views that do not overlap, or bind one resource to both"));
            }
        }
        Ok(())
    }

    fn end_of_round(&self, pass: &Pass, start: usize) -> Result<Op> {
        let swaps: Vec<_> = pass
            .swap
            .iter()
            .map(|pair| self.swap(pair))
            .collect::<Result<_>>()?;
        self.check_views_swap_too(pass, &swaps)?;
        Ok(Op::End {
            start,
            swaps,
            until: self.fold_optional(pass.until.as_ref())?,
        })
    }

    fn launch(&mut self, pass: &Pass, call: &Call) -> Result<LaunchId> {
        let name = self.names[pass.id].clone();
        let signature = signature(call, self.kernels)?;
        let args = self.bind_args(&name, call, signature)?;
        let sizes = |sizes| self.fold_sizes(&name, sizes, call.global.len());
        let launch = Launch {
            kernel: call.kernel.clone(),
            program: signature.program.clone(),
            limits: signature.limits.clone(),
            global: sizes(&call.global)?,
            local: call.local.as_ref().map(sizes).transpose()?,
            offset: call.offset.as_ref().map(sizes).transpose()?,
            args,
            bytes: self.fold_optional(call.bytes.as_ref())?,
            flops: self.fold_optional(call.flops.as_ref())?,
            pass: pass.id,
            name,
        };
        self.check_overlaps(&launch)?;
        if launch.is_constant() {
            launch.resolve(&|_| Ok(None), self.device)?;
        }
        Ok(self.launches.push_and_get_key(launch))
    }

    fn bind_args(
        &mut self,
        pass: &str,
        call: &Call,
        signature: &Signature,
    ) -> Result<Vec<(String, Bound)>> {
        let mut binder = Binder {
            project: self.project,
            resources: self.resources,
            uploads: self.uploads,
            device: self.device,
            scope: &self.scope,
            notes: self.notes,
        };
        let mut args = Vec::new();
        for arg in &signature.args {
            let name = &arg.name;
            let bound = binder.bind(call, arg).map_err(|error| {
                let declaration = arg.declaration();
                error.context(format_args!(
                    "pass \"{pass}\", argument `{name}` ({declaration})"
                ))
            })?;
            args.push((name.clone(), bound));
        }
        Ok(args)
    }

    fn fold_sizes(&self, pass: &str, sizes: &Sizes, axes: usize) -> Result<Sizes> {
        if sizes.len() != axes {
            let given = sizes.len();
            let message = format!("pass \"{pass}\" has {given} axes here, but {axes} in global");
            return Err(sizes.error(message).help("give both the same number"));
        }
        let folded = sizes.iter().map(|term| self.scope.fold(term));
        Ok(sizes.with(folded.collect::<Result<_>>()?))
    }
}
