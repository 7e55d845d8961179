//! A buffer's element type, from what the project and the kernels say of it.

use super::swaps::SwapPartners;
use crate::data::{self, Want};
use crate::model::{Arg, Elem, Error, Result, Scalar, ValueNames, suggest};
use crate::plan::uses::Uses;
use crate::project::{Name, Resource, ResourceKind};
use std::collections::BTreeSet;

pub struct BufferTypes<'a> {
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
            } => Ok(Want::Buffer {
                elem: self.taken_by_kernels(&resource.name),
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
