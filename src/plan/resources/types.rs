//! A buffer's element type, from what the project and the kernels say of it.

use super::swaps::SwapPartners;
use crate::data::{self, Want};
use crate::expr::array_name;
use crate::model::{
    Arg, ArgKind, Elem, Error, ImageKind, Layout, Result, Scalar, ValueNames, suggest,
};
use crate::plan::uses::Uses;
use crate::project::{Name, Project, Resource, ResourceKind};
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub struct BufferTypes<'a> {
    pub project: &'a Project,
    pub uses: &'a Uses<'a>,
    pub partners: &'a SwapPartners<'a>,
}

impl BufferTypes<'_> {
    /// What is known of a resource before its file is read.
    pub fn want(&self, resource: &Resource, shape: Option<Vec<usize>>) -> Result<Want> {
        match &resource.kind {
            &ResourceKind::Image { order, channel } => Ok(Want::Image {
                order,
                channel,
                shape,
            }),
            ResourceKind::Buffer { packed: true, .. } => Ok(Want::Buffer {
                elem: Some(Elem::Vector(Scalar::U8, 4)),
                convert: false,
                shape,
            }),
            ResourceKind::Buffer {
                type_name: None, ..
            } if resource.view.is_some() => Ok(Want::Buffer {
                elem: None,
                convert: false,
                shape,
            }),
            ResourceKind::Buffer {
                type_name: None, ..
            } => Ok(Want::Buffer {
                elem: self
                    .taken_by_kernels(&resource.name)
                    .or_else(|| self.taken_through_others(&resource.name)),
                convert: false,
                shape,
            }),
            ResourceKind::Buffer {
                type_name: Some(type_name),
                ..
            } => self.declared(&resource.name, type_name, shape),
        }
    }

    fn declared(
        &self,
        name: &str,
        type_name: &Name,
        mut shape: Option<Vec<usize>>,
    ) -> Result<Want> {
        let mut elem = self.named(type_name)?;
        // Scalars bound to a vector pointer become those vectors.
        if let Some(taken @ Elem::Vector(scalar, 2..)) = self.taken_by_kernels(name)
            && elem == scalar.into()
        {
            shape = shape
                .map(|shape| data::regroup(&shape, &taken))
                .transpose()?;
            elem = taken;
        }
        // So do the items of an array.
        if let Some(taken) = self.taken_by_kernels(name)
            && taken.as_array().is_some_and(|array| array.elem == elem)
            && shape.is_none()
        {
            elem = taken;
        }
        Ok(Want::Buffer {
            elem: Some(elem),
            convert: true,
            shape,
        })
    }

    /// The arguments that a buffer is bound to, itself or through one that it swaps with.
    fn args_of<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Arg> {
        let partners = self.partners.of_resource(name).iter().copied();
        let names = [name].into_iter().chain(partners);
        names
            .filter_map(|name| self.uses.get(name))
            .flatten()
            .copied()
    }

    fn taken_by_kernels(&self, name: &str) -> Option<Elem> {
        self.args_of(name).find_map(|arg| arg.elem().cloned())
    }

    /// The type of the other members of its array, or of a view that has no type of its own.
    fn taken_through_others(&self, name: &str) -> Option<Elem> {
        let is_related = |other: &&Resource| {
            let has_no_type = matches!(
                other.kind,
                ResourceKind::Buffer {
                    type_name: None,
                    ..
                }
            );
            let is_view = other
                .view
                .as_ref()
                .is_some_and(|view| view.of.bare_name() == Some(name));
            has_no_type && (is_view || array_name(&other.name) == array_name(name))
        };
        let mut related = self.project.resources.iter().filter(is_related);
        related.find_map(|other| self.taken_by_kernels(&other.name))
    }

    /// A kernel that takes an image as an array makes it one, with all the others of its own array.
    pub fn image_kind(&self, resource: &Resource, layout: &Layout) -> Option<ImageKind> {
        let others = self.project.resources.iter();
        let mut args = others
            .filter(|other| array_name(&other.name) == array_name(&resource.name))
            .flat_map(|other| self.args_of(&other.name));
        let takes_layers = |arg: &Arg| {
            matches!(
                arg.kind,
                ArgKind::Image {
                    kind: ImageKind::Layers,
                    ..
                }
            )
        };
        layout.image.map(|_| match layout.shape.len() {
            1 if resource.view.is_some() => ImageKind::LineOverBuffer,
            1 => ImageKind::Line,
            2 => ImageKind::Plane,
            _ if args.any(takes_layers) => ImageKind::Layers,
            _ => ImageKind::Volume,
        })
    }

    /// The enums and `bool`s that the kernels see in a buffer of `elem`.
    pub fn value_names(&self, name: &str, elem: &Elem) -> ValueNames {
        let mut args = self.args_of(name);
        let found = args.find(|arg| !arg.names.is_empty() && arg.elem() == Some(elem));
        found.map(|arg| arg.names.clone()).unwrap_or_default()
    }

    fn args(&self) -> impl Iterator<Item = &Arg> {
        self.uses.values().flatten().copied()
    }

    /// A built-in type, or one that a kernel's argument has.
    fn named(&self, name: &Name) -> Result<Elem> {
        let wanted = name.trim_start_matches("struct ");
        let has_type = |arg: &&Arg| {
            let spellings = [arg.elem().map(Elem::to_string), arg.declared.clone()];
            let mut spellings = spellings.iter().flatten();
            spellings.any(|text| text.trim_end_matches('*').trim_start_matches("struct ") == wanted)
        };
        Elem::parse(name)
            .or_else(|| self.args().find(has_type)?.elem().cloned())
            .ok_or_else(|| self.unknown_type(name))
    }

    fn unknown_type(&self, name: &Name) -> Error {
        let error = name.error(format!("there is no type `{}`", **name));
        if let Some(scalar) = Scalar::ALL
            .into_iter()
            .find(|scalar| numpy_name(*scalar) == **name)
        {
            return error.help(format!("OpenCL calls it `{}`", scalar.name()));
        }
        let mut known = BTreeSet::from(Scalar::ALL.map(|scalar| scalar.name().to_owned()));
        known.extend(self.args().filter_map(Arg::elem).map(Elem::to_string));
        error.maybe_help(suggest(name, known))
    }
}

fn numpy_name(scalar: Scalar) -> String {
    let bits = 8 * scalar.size();
    if scalar.is_float() {
        format!("float{bits}")
    } else if scalar.is_signed() {
        format!("int{bits}")
    } else {
        format!("uint{bits}")
    }
}
