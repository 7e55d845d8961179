//! Matching a pass's arguments to its kernel's signature.

use super::scope::Scope;
use super::uses::given_value;
use super::{Allocation, Bound, Fill, Packing, ResourceRef, Sampler, Uploads};
use crate::expr::Expr;
use crate::model::{
    Accessor, Arg, ArgKind, ChannelType, DeviceInfo, Diagnostic, Elem, Error, ImageFormat,
    ImageKind, Layout, Origin, PerResource, ResourceId, Result, Scalar, Severity, Space, units,
};
use crate::project::{ArgValue, Call, Name, Project, ResourceKind, Term};

/// Whether a kernel that takes `wanted` reads the same numbers from `layout`, however they are grouped.
fn holds(layout: &Layout, wanted: &Elem) -> bool {
    if let Some(items) = layout.of_array_items() {
        return holds(&items, wanted);
    } else if let Some(array) = wanted.as_array() {
        return holds(layout, &array.elem) && layout.size_bytes().is_multiple_of(wanted.size());
    }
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
    pub uploads: &'a Uploads,
    pub device: &'a DeviceInfo,
    pub scope: &'a Scope<'a>,
    pub notes: &'a mut Vec<Diagnostic>,
}

impl<'a> Binder<'a> {
    pub fn bind(&mut self, call: &Call, arg: &Arg) -> Result<Bound> {
        let written_at = self.defining_flag(&arg.name).unwrap_or(&call.kernel);
        let by_name = ArgValue::Term(written_at.with(Expr::name(&arg.name)));
        let value = match given_value(call, arg) {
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
            (ArgKind::Value(elem), _) => {
                Packing::new(elem, &arg.names, value, self.scope).map(Bound::Value)
            }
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
            (_, ArgValue::Term(term)) if term.resource_name().is_some() => {
                self.bind_resource(term, arg)
            }
            _ => Err(Error::input(format!("it takes {}", wanted(arg))).at(value.place())),
        }
    }

    /// The parameter or resource of this name, if a flag made it. A project's own is blamed on the pass that binds it.
    fn defining_flag(&self, name: &str) -> Option<&'a Name> {
        let param = self.project.param(name).map(|param| &param.name);
        let defined = param.or_else(|| Some(&self.project.resource(name)?.name));
        defined.filter(|name| name.place.origin == Origin::CommandLine)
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

    fn bind_resource(&mut self, term: &Term, arg: &Arg) -> Result<Bound> {
        let Some(target) = ResourceRef::find(term, self.resources, self.scope)? else {
            let (name, _) = term.resource_name().unwrap_or_default();
            if name == "NULL" && matches!(arg.kind, ArgKind::Pointer { .. }) {
                return Ok(Bound::Null);
            }
            let message = format!("it takes {}, and there is none named `{name}`", wanted(arg));
            return Err(term
                .error(message)
                .maybe_help(ResourceRef::suggest(name, self.resources)));
        };
        for candidate in target.candidates() {
            self.check_resource(candidate, term, arg)?;
        }
        Ok(Bound::Resource {
            target,
            writable: arg.is_writable(),
        })
    }

    fn check_resource(&mut self, index: ResourceId, term: &Term, arg: &Arg) -> Result<()> {
        let Allocation { name, layout, .. } = &self.resources[index];
        let name = name.as_str();
        if let Some(help) = self.mismatch(index, arg) {
            return Err(term.error(format!("`{name}` is {layout}")).help(help));
        }
        if let (ArgKind::Image { accessors, .. }, Some(format)) = (&arg.kind, layout.image) {
            let right = format.channel.accessor();
            for &used in accessors.iter().filter(|used| **used != right) {
                let warning = self.wrong_accessor(index, format, used, arg);
                self.notes.push(warning);
            }
        } else if arg.space() == Space::Constant {
            self.check_constant_size(name, layout)
                .map_err(|error| error.at(&term.place))?;
        }
        Ok(())
    }

    /// The next step, where the argument cannot take this resource.
    fn mismatch(&self, resource: ResourceId, arg: &Arg) -> Option<String> {
        let layout = &self.resources[resource].layout;
        let kind = &self.project.resources[resource].kind;
        let is_packed = matches!(kind, ResourceKind::Buffer { packed: true, .. });
        match (&arg.kind, layout.image) {
            (&ArgKind::Image { kind, .. }, Some(_)) => match self.resources[resource].image_kind? {
                own if own == kind => None,
                own if own.axes() != kind.axes() => {
                    Some(format!("give it a size of {} numbers", kind.axes()))
                }
                _ if kind == ImageKind::LineOverBuffer => {
                    Some("lay it over a buffer, with of = \"NAME\"".into())
                }
                own => Some(format!(
                    "it is an {}; declare the argument so, or copy it to another image",
                    own.type_name()
                )),
            },
            (ArgKind::Image { .. }, None) => Some("it is a buffer; move it under [images]".into()),
            (_, Some(_)) => Some("it is an image; move it under [buffers]".into()),
            (_, None) => {
                let elem = arg.elem()?;
                let fits = holds(layout, elem) || is_packed && *elem == Scalar::U32.into();
                (!fits).then(|| format!("give it type = \"{elem}\", or change the kernel"))
            }
        }
    }

    fn check_constant_size(&self, name: &str, layout: &Layout) -> Result<()> {
        let size = layout.size_bytes() as u64;
        let most = self.device.constant_bytes;
        if size <= most {
            return Ok(());
        }
        let message = format!(
            "`{name}` takes {size} bytes, and constant memory holds {most} ({})",
            units::bytes(most)
        );
        Err(Error::limit(message).help("declare the argument as global const"))
    }

    fn wrong_accessor(
        &self,
        resource: ResourceId,
        format: ImageFormat,
        used: Accessor,
        arg: &Arg,
    ) -> Diagnostic {
        let image = &self.resources[resource];
        let verb = if arg.is_writable() { "write" } else { "read" };
        let kind = if format.channel.is_normalized() {
            "normalized "
        } else {
            ""
        };
        let message = format!(
            "{verb}_image{} meets the {kind}{format} image `{}`, which gives undefined values",
            used.suffix(),
            *image.name
        );
        let right = format.channel.accessor().suffix();
        let channel = channel_for(used, self.file_scalar(image)).name();
        let help = format!(
            "use {verb}_image{right}, or give the image channel = \"{channel}\" (FILE:{channel} after --arg)"
        );
        Diagnostic::new(Severity::Warning, message)
            .at(&image.name.place)
            .help(help)
    }

    fn file_scalar(&self, resource: &Allocation) -> Option<Scalar> {
        let Fill::Upload(key) = &*resource.fill else {
            return None;
        };
        let (_, fitted) = self.uploads.get(key)?;
        fitted.file_scalar()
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

/// The narrowest channel type that suits the accessor and keeps a file's samples as they are.
fn channel_for(accessor: Accessor, file: Option<Scalar>) -> ChannelType {
    match (accessor, file) {
        (Accessor::Float, Some(Scalar::U8)) => ChannelType::UnormInt8,
        (Accessor::Float, Some(Scalar::U16)) => ChannelType::UnormInt16,
        (Accessor::Unsigned, Some(Scalar::U8)) => ChannelType::UnsignedInt8,
        (Accessor::Unsigned, Some(Scalar::U16)) => ChannelType::UnsignedInt16,
        (Accessor::Signed, Some(Scalar::I8)) => ChannelType::SignedInt8,
        (Accessor::Signed, Some(Scalar::U8 | Scalar::I16)) => ChannelType::SignedInt16,
        _ => accessor.widest_channel(),
    }
}
