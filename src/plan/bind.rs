//! Matching a pass's arguments to its kernel's signature.

use super::scope::Scope;
use super::{Allocation, Bound, Packing, Params, Sampler};
use crate::expr::Expr;
use crate::model::{
    Arg, ArgKind, DeviceInfo, Diagnostic, Elem, Error, Layout, PerResource, Result, Scalar,
    Severity, Signature, Space, suggest, units,
};
use crate::project::{ArgValue, Call, Name, ParamValue, Pass, Project, ResourceKind, Term};
use std::collections::HashMap;

/// For each resource's name, the arguments that it is bound to.
pub type Uses<'a> = HashMap<&'a str, Vec<&'a Arg>>;

pub fn signature<'a>(kernel: &Name, kernels: &'a [Signature]) -> Result<&'a Signature> {
    kernels
        .iter()
        .find(|signature| signature.name == **kernel)
        .ok_or_else(|| {
            let help = suggest(kernel, kernels.iter().map(|signature| &signature.name));
            kernel
                .error(format!("the program has no kernel `{}`", **kernel))
                .help(help.unwrap_or("write one, as in `kernel void name(…)`".into()))
        })
}

fn given<'a>(call: &'a Call, arg: &Arg) -> Option<&'a ArgValue> {
    call.args
        .iter()
        .find(|(name, _)| **name == arg.name)
        .map(|(_, value)| value)
}

/// Passes that are switched off count too: a resource's type must not depend on a toggle.
pub fn uses<'a>(
    project: &'a Project,
    params: &Params,
    kernels: &'a [Signature],
) -> Result<Uses<'a>> {
    let mut uses = Uses::new();
    for top in &project.passes {
        let passes = top.flatten();
        let is_off = |pass: &&Pass| {
            pass.when.as_ref().is_some_and(|when| {
                when.eval(&|at| params.lookup(at).transpose())
                    .is_ok_and(|on| !on.is_true())
            })
        };
        for call in passes.iter().filter_map(|pass| pass.call()) {
            // A define that switches a pass off may leave its kernel out.
            let signature = match signature(&call.kernel, kernels) {
                Err(_) if passes.iter().any(is_off) => continue,
                found => found?,
            };
            if let Some((name, _)) = call
                .args
                .iter()
                .find(|(name, _)| !signature.args.iter().any(|arg| arg.name == **name))
            {
                let help = suggest(name, signature.args.iter().map(|arg| &arg.name));
                return Err(name
                    .error(format!(
                        "kernel `{}` has no argument `{}`",
                        signature.name, **name
                    ))
                    .maybe_help(help));
            }
            for arg in signature.args.iter().filter(|arg| arg.takes_resource()) {
                let name = match given(call, arg) {
                    Some(ArgValue::Term(term)) => term.bare_name(),
                    Some(_) => None,
                    None => Some(arg.name.as_str()),
                };
                if let Some(name) = name {
                    uses.entry(name).or_default().push(arg);
                }
            }
        }
    }
    Ok(uses)
}

/// Spreads a value over an element: one number fills a vector, a list fills in order, a table by field.
pub fn packing(elem: &Elem, value: &ArgValue, scope: &Scope<'_>) -> Result<Packing> {
    let mut packing = Packing {
        elem: elem.clone(),
        parts: Vec::new(),
    };
    spread(elem, &[], 0, value, scope, &mut packing.parts)?;
    Ok(packing)
}

fn spread(
    elem: &Elem,
    dims: &[usize],
    offset: usize,
    value: &ArgValue,
    scope: &Scope<'_>,
    out: &mut Vec<(usize, Scalar, Term)>,
) -> Result<()> {
    let wrong = |wanted: String| Err(Error::input(format!("it takes {wanted}")).at(value.place()));
    let lanes = elem
        .vector()
        .filter(|(_, lanes)| *lanes > 1 && dims.is_empty());
    // A vector is an array of its lanes.
    let (count, inner, inner_dims) = match (dims, lanes) {
        ([count, rest @ ..], _) => (*count, elem.clone(), rest),
        (_, Some((scalar, lanes))) => (lanes, scalar.into(), dims),
        _ => (0, elem.clone(), dims),
    };
    let stride = inner_dims.iter().product::<usize>() * inner.size();
    match (value, elem) {
        (ArgValue::Term(term), _) if count > 0 => {
            let name = term.bare_name().unwrap_or_default();
            let part = |field: Option<&str>, index: Option<usize>| {
                let index = index.map(|index| Box::new(Expr::int(index as i64)));
                ArgValue::Term(term.with(Expr::Name {
                    name: name.into(),
                    field: field.map(Into::into),
                    index,
                }))
            };
            let list = match scope.params.get(name) {
                Some(ParamValue::Vector(values)) => (0..values.len())
                    .map(|index| part(None, Some(index)))
                    .collect(),
                None if name == "mouse" => ["x", "y", "down"]
                    .into_iter()
                    .take(count)
                    .map(|field| part(Some(field), None))
                    .collect(),
                _ => vec![value.clone(); count],
            };
            spread(
                elem,
                dims,
                offset,
                &ArgValue::List(term.with(list)),
                scope,
                out,
            )
        }
        (ArgValue::List(list), _)
            if count > 0 && (list.len() == count || lanes.is_none() && list.len() < count) =>
        {
            list.iter().enumerate().try_for_each(|(at, item)| {
                spread(&inner, inner_dims, offset + at * stride, item, scope, out)
            })
        }
        (ArgValue::List(list), _) if count > 0 => {
            wrong(format!("{count} values, not {}", list.len()))
        }
        (_, _) if count > 0 => wrong(format!("a list of {count} values")),
        (ArgValue::Term(term), Elem::Vector(scalar, _)) => scope
            .fold(term)
            .map(|term| out.push((offset, *scalar, term))),
        (_, Elem::Vector(..)) => wrong(format!("one {elem}")),
        (ArgValue::Fields(fields), Elem::Struct(def)) => {
            fields.iter().try_for_each(|(name, value)| {
                let field = def
                    .fields
                    .iter()
                    .find(|field| field.name == **name)
                    .ok_or_else(|| {
                        name.error(format!("{elem} has no field `{}`", **name))
                            .maybe_help(suggest(name, def.fields.iter().map(|field| &field.name)))
                    })?;
                spread(
                    &field.elem,
                    &field.dims,
                    offset + field.offset,
                    value,
                    scope,
                    out,
                )
            })
        }
        (ArgValue::Term(term), Elem::Struct(_))
            if term.literal().is_some_and(|zero| !zero.is_true()) =>
        {
            Ok(())
        }
        (_, Elem::Struct(def)) => wrong(format!(
            "{elem}, written as {{ {} = … }}",
            def.fields[0].name
        )),
    }
}

/// Whether a kernel that takes `wanted` reads the same numbers from `layout`, however they are grouped.
fn holds(layout: &Layout, wanted: &Elem) -> bool {
    match (layout.elem.vector(), wanted.vector()) {
        _ if layout.elem == *wanted => true,
        (Some((held, a)), Some((scalar, b))) => {
            held == scalar && a != 3 && b != 3 && (layout.len() * a).is_multiple_of(b)
        }
        _ => false,
    }
}

pub struct Binder<'a> {
    pub project: &'a Project,
    pub resources: &'a PerResource<Allocation>,
    pub device: &'a DeviceInfo,
    pub scope: &'a Scope<'a>,
    pub notes: &'a mut Vec<Diagnostic>,
}

impl Binder<'_> {
    pub fn bind(&mut self, call: &Call, arg: &Arg) -> Result<Bound> {
        let by_name = ArgValue::Term(call.kernel.with(Expr::name(&arg.name)));
        let value = match given(call, arg) {
            Some(value) => value,
            None if self.scope.knows(&arg.name) || matches!(arg.kind, ArgKind::Unsupported(_)) => {
                &by_name
            }
            None => return Err(self.missing(call, arg)),
        };
        let uses_doubles = arg.elem().is_some_and(|elem| {
            elem.columns()
                .iter()
                .any(|column| column.scalar == Scalar::F64)
        });
        if uses_doubles && !self.device.fp64 {
            return Err(
                Error::limit(format!("{} has no double precision", self.device.name))
                    .at(value.place())
                    .help("use float, or another device"),
            );
        }
        match (&arg.kind, value) {
            (ArgKind::Value(elem), _) => packing(elem, value, self.scope).map(Bound::Value),
            (ArgKind::Sampler, _) => Sampler::read(value).map(Bound::Sampler),
            (ArgKind::Unsupported(name), _) => Err(call
                .kernel
                .error(format!("clpad cannot pass {name}"))
                .help("call the kernel's body from one with plain arguments")),
            (
                ArgKind::Pointer {
                    space: Space::Local,
                    elem,
                    ..
                },
                ArgValue::Term(term),
            ) => Ok(Bound::Local {
                elem_size: elem.as_ref().map_or(1, Elem::size),
                count: self.scope.fold(term)?,
            }),
            (_, ArgValue::Term(term)) if term.bare_name().is_some() => self.resource(term, arg),
            _ => Err(Error::input(format!("it takes {}", wanted(arg))).at(value.place())),
        }
    }

    fn missing(&self, call: &Call, arg: &Arg) -> Error {
        let name = &arg.name;
        let help = match &arg.kind {
            ArgKind::Image { .. } => {
                format!("add [images.{name}], or bind another with args = {{ {name} = \"…\" }}")
            }
            _ if arg.takes_resource() => {
                format!("add [buffers.{name}], or bind another with args = {{ {name} = \"…\" }}")
            }
            ArgKind::Sampler => format!("add args = {{ {name} = {{ filter = \"NEAREST\" }} }}"),
            _ => format!(
                "give it {} with args = {{ {name} = … }}, or add a parameter `{name}`",
                wanted(arg)
            ),
        };
        call.kernel.error("nothing is bound to it").help(help)
    }

    fn resource(&mut self, term: &Term, arg: &Arg) -> Result<Bound> {
        let name = term.bare_name().unwrap_or_default();
        let Some(index) = self.resources.position(|resource| *resource.name == name) else {
            if name == "NULL" && matches!(arg.kind, ArgKind::Pointer { .. }) {
                return Ok(Bound::Null);
            }
            let help = suggest(
                name,
                self.resources.iter().map(|resource| &resource.name.value),
            );
            return Err(term
                .error(format!(
                    "it takes {}, and there is none named `{name}`",
                    wanted(arg)
                ))
                .maybe_help(help));
        };
        let layout = &self.resources[index].layout;
        let mismatch = |help: String| Err(term.error(format!("`{name}` is {layout}")).help(help));
        let is_packed = matches!(
            self.project.resources[index].kind,
            ResourceKind::Buffer { packed: true, .. }
        );
        match (&arg.kind, layout.image) {
            (ArgKind::Image { axes, .. }, Some(_)) if *axes != layout.shape.len() => {
                return mismatch(format!("give it a size of {axes} numbers"));
            }
            (ArgKind::Image { accessors, .. }, Some(format)) => {
                let right = format.channel.accessor();
                for used in accessors.iter().filter(|used| **used != right) {
                    let verb = if arg.is_writable() { "write" } else { "read" };
                    let kind = if format.channel.is_normalized() {
                        "normalized "
                    } else {
                        ""
                    };
                    let channel = used.widest_channel().name();
                    let used = used.suffix();
                    let right = right.suffix();
                    let message = format!(
                        "{verb}_image{used} meets the {kind}{format} image `{name}`, which gives undefined values"
                    );
                    let help = format!(
                        "use {verb}_image{right}, or give the image channel = \"{channel}\" (FILE:{channel} after --arg)"
                    );
                    self.notes.push(
                        Diagnostic::new(Severity::Warning, message)
                            .at(&self.resources[index].name.place)
                            .help(help),
                    );
                }
            }
            (ArgKind::Image { .. }, None) => {
                return mismatch("it is a buffer; move it under [images]".into());
            }
            (_, Some(_)) => return mismatch("it is an image; move it under [buffers]".into()),
            (
                ArgKind::Pointer {
                    elem: Some(elem), ..
                },
                None,
            ) if !(holds(layout, elem) || is_packed && *elem == Scalar::U32.into()) => {
                return mismatch(format!("give it type = \"{elem}\", or change the kernel"));
            }
            _ if arg.space() == Space::Constant
                && layout.size_bytes() as u64 > self.device.constant_bytes =>
            {
                let (size, most) = (layout.size_bytes(), self.device.constant_bytes);
                return Err(Error::limit(format!(
                    "`{name}` takes {size} bytes, and constant memory holds {most} ({})",
                    units::bytes(most)
                ))
                .at(&term.place)
                .help("declare the argument as global const"));
            }
            _ => {}
        }
        Ok(Bound::Resource {
            index,
            writable: arg.is_writable(),
        })
    }
}

fn wanted(arg: &Arg) -> &'static str {
    match arg.kind {
        ArgKind::Image { .. } => "an image",
        ArgKind::Pointer {
            space: Space::Local,
            ..
        } => "a count of elements",
        ArgKind::Pointer { .. } => "a buffer",
        _ => "a value",
    }
}
