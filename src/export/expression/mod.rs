//! A project's expressions in C or in Python, with the same values.

mod lookup;
mod operators;
mod translated;

use super::code::HostLanguage;
use super::host_plan::HostPlan;
use crate::expr::{Binary, Expr, Value, array_name};
use crate::model::{Elem, Layout, ResourceId, Result, Scalar};
use crate::plan::{Launch, Packing, ResourceRef, Term};
use std::cell::RefCell;
use translated::{NumberKind, call};

pub struct Translator<'a> {
    pub host: &'a HostPlan<'a>,
    language: HostLanguage,
    /// The constants that have been used, each after those that it needs: an identifier and its value.
    constants: RefCell<Vec<(String, String)>>,
    /// The indices of the loops around what is being written.
    indices: RefCell<Vec<String>>,
}

/// What the support code calls the type.
pub fn scalar_name(scalar: Scalar, language: HostLanguage) -> String {
    let kind = if scalar.is_float() {
        "float"
    } else if scalar.is_signed() {
        "int"
    } else {
        "uint"
    };
    let name = format!("{kind}{}", 8 * scalar.size());
    match language {
        HostLanguage::C => name.to_uppercase(),
        HostLanguage::Python => format!("np.{name}"),
    }
}

impl<'a> Translator<'a> {
    pub fn new(host: &'a HostPlan<'a>, language: HostLanguage) -> Self {
        Self {
            host,
            language,
            constants: RefCell::default(),
            indices: RefCell::default(),
        }
    }

    pub fn constants(&self) -> Vec<(String, String)> {
        self.constants.borrow().clone()
    }

    pub fn integer(&self, expr: &Expr) -> Result<String> {
        Ok(self.as_integer(self.translate(expr)?).text)
    }

    /// With the type that `printf` is told of.
    pub fn define_value(&self, expr: &Expr) -> Result<String> {
        let value = self.translate(expr)?;
        let c_type = if value.kind == NumberKind::Float {
            "double"
        } else {
            "long long"
        };
        Ok(self.pick(format!("({c_type}){}", value.text), value.text))
    }

    pub fn condition(&self, expr: &Expr) -> Result<String> {
        Ok(self.as_truth(self.translate(expr)?).text)
    }

    pub fn number(&self, value: f64) -> String {
        self.literal(Value::Float(value)).text
    }

    pub fn integers(&self, terms: &[Term]) -> Result<Vec<String>> {
        terms.iter().map(|term| self.integer(term)).collect()
    }

    /// The global size, the local size and the offset. A list is empty where the driver chooses.
    pub fn launch_sizes(&self, launch: &Launch) -> Result<[Vec<String>; 3]> {
        let optional = |sizes: Option<&[Term]>| self.integers(sizes.unwrap_or_default());
        let local = match (&launch.local, launch.limits.required_local) {
            (None, Some(required)) => required[..launch.global.len()]
                .iter()
                .map(usize::to_string)
                .collect(),
            (local, _) => optional(local.as_ref().map(|local| &local[..]))?,
        };
        Ok([
            self.integers(&launch.global)?,
            local,
            optional(launch.offset.as_ref().map(|offset| &offset[..]))?,
        ])
    }

    pub fn local_bytes(&self, count: &Term, elem_size: usize) -> Result<String> {
        self.integer(&Expr::Binary(
            Binary::Multiply,
            Box::new([count.value.clone(), Expr::int(elem_size as i64)]),
        ))
    }

    /// Each number of an element, with its offset and its type. `layout` is that of a resource which it fills.
    pub fn parts(
        &self,
        packing: &Packing,
        layout: Option<&Layout>,
    ) -> Result<Vec<(usize, Scalar, String)>> {
        let white = layout
            .filter(|layout| {
                layout
                    .image
                    .is_some_and(|format| format.channel.is_normalized())
            })
            .map(Layout::white);
        let part = |(offset, scalar, term): &(usize, Scalar, Term)| {
            let value = self.translate(term)?;
            let value = match white {
                Some(white) => call(
                    "nearest",
                    &[&self.binary(Binary::Multiply, value, self.literal(Value::Float(white)))],
                    NumberKind::Integer,
                ),
                None if scalar.is_float() => self.as_number(value),
                None => self.as_integer(value),
            };
            Ok((*offset, *scalar, value.text))
        };
        packing.parts.iter().map(part).collect()
    }

    pub fn memory(&self, id: ResourceId) -> String {
        let resource = &self.host.plan.resources[id];
        let member = &resource.name[array_name(&resource.name).len()..];
        format!(
            "{}{}{member}",
            self.pick("scene->", "scene."),
            self.host.names.resource(&resource.name, &resource.layout)
        )
    }

    pub fn target(&self, target: &ResourceRef) -> Result<String> {
        match (
            target.array().zip(target.index()),
            target.candidates().next(),
        ) {
            (Some((array, index)), _) => Ok(self.member(array, index)?.0),
            (None, first) => Ok(self.memory(first.expect("a resource is its own candidate"))),
        }
    }

    /// The name for the index of a loop that is about to be written.
    pub fn enter_loop(&self, index: Option<&str>) -> String {
        let mut indices = self.indices.borrow_mut();
        indices.push(index.unwrap_or_default().into());
        index.map_or(format!("round_{}", indices.len()), |index| {
            self.host.names.index(index)
        })
    }

    pub fn leave_loop(&self) {
        self.indices.borrow_mut().pop();
    }
}

/// The type and the numbers of an element that is a whole scalar or vector.
pub fn as_vector<'a>(
    elem: &Elem,
    parts: &'a [(usize, Scalar, String)],
) -> Option<(Scalar, Vec<&'a str>)> {
    let (scalar, _) = elem.vector().filter(|&(_, lanes)| lanes == parts.len())?;
    Some((
        scalar,
        parts.iter().map(|(.., text)| text.as_str()).collect(),
    ))
}
