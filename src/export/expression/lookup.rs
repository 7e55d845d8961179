//! What each name in an expression stands for.

use super::translated::{Binding, NumberKind, Translated};
use super::{Translator, scalar_name};
use crate::expr::{Expr, Ref, Value, member_name};
use crate::model::{Error, Layout, Result, units};
use crate::plan::element_column;
use crate::project::ParamValue;

impl<'a> Translator<'a> {
    pub(super) fn name(
        &self,
        name: &str,
        field: Option<&str>,
        index: Option<&Expr>,
    ) -> Result<Translated> {
        let (plan, params) = (&self.host.plan, self.host.input.params);
        if field.is_none()
            && index.is_none()
            && self.indices.borrow().iter().any(|known| known == name)
        {
            return Ok(Translated::atom(
                self.host.names.index(name),
                NumberKind::Integer,
            ));
        }
        if let Some(value) = params.get(name) {
            return self.param(name, value, index);
        }
        if let Some(id) = plan.resource(name) {
            return self.part_of(&self.memory(id), &plan.resources[id].layout, field, index);
        }
        if let Some(index) = index.filter(|_| plan.resource(&member_name(name, 0)).is_some()) {
            let (memory, layout) = self.member(name, index)?;
            return self.part_of(&memory, layout, field, None);
        }
        Ok(match (name, field) {
            ("frame", _) => Translated::atom("frame", NumberKind::Integer),
            ("time", _) => Translated {
                text: "frame / 60.0".into(),
                kind: NumberKind::Float,
                binding: Binding::Product,
            },
            ("mouse", Some("down")) => self.literal(Value::Int(0)),
            ("mouse", _) => self.literal(Value::Float(0.0)),
            _ => {
                let limit = params
                    .lookup(Ref {
                        name,
                        field,
                        index: None,
                    })
                    .unwrap_or(Err(format!("there is no `{name}`")));
                self.literal(limit.map_err(Error::input)?)
            }
        })
    }

    fn param(&self, name: &str, value: &ParamValue, lane: Option<&Expr>) -> Result<Translated> {
        let lanes = match value {
            ParamValue::Vector(lanes) => lanes,
            ParamValue::Bool(flag) => {
                return Ok(self.constant(name, None, self.literal(Value::Int((*flag).into()))));
            }
            ParamValue::Number(number) => {
                let derivation = self
                    .host
                    .input
                    .project
                    .param(name)
                    .and_then(|param| param.derivation());
                let value =
                    derivation.map_or(Ok(self.literal(*number)), |term| self.translate(term))?;
                let value = if number.is_float() {
                    self.as_number(value)
                } else {
                    self.as_integer(value)
                };
                return Ok(self.constant(name, None, value));
            }
        };
        let of_lane = |lane: usize| self.constant(name, Some(lane), self.literal(lanes[lane]));
        match lane
            .and_then(Expr::literal)
            .and_then(|lane| lane.to_count().ok())
            .filter(|&lane| lane < lanes.len())
        {
            Some(lane) => Ok(of_lane(lane)),
            None => {
                let all = Vec::from_iter((0..lanes.len()).map(of_lane));
                let list = units::join(all.iter().map(|lane| &lane.text), ", ");
                let lane = lane.map_or(Ok("0".into()), |lane| self.integer(lane))?;
                let text = self.pick(
                    format!("((const double[]){{{list}}})[{lane}]"),
                    format!("({list})[{lane}]"),
                );
                Ok(Translated::atom(text, NumberKind::Float))
            }
        }
    }

    /// In C it is a macro, with 64 bits as in the project.
    fn constant(&self, name: &str, lane: Option<usize>, value: Translated) -> Translated {
        let identifier = self.host.names.param(name, lane);
        let ending = if value.text.parse::<i64>().is_ok() {
            "LL"
        } else {
            ""
        };
        let in_c = Translated {
            text: format!("{}{ending}", value.text),
            ..value
        }
        .at_least(Binding::Atom);
        let mut constants = self.constants.borrow_mut();
        if constants.iter().all(|(known, _)| *known != identifier) {
            constants.push((identifier.clone(), self.pick(in_c, value.text)));
        }
        Translated::atom(identifier, value.kind)
    }

    /// A member of an array, and the layout of the first.
    pub(super) fn member(&self, array: &str, index: &Expr) -> Result<(String, &'a Layout)> {
        let plan = &self.host.plan;
        let first = plan
            .resource(&member_name(array, 0))
            .ok_or_else(|| Error::input(format!("there is no array `{array}`")))?;
        let memory = self
            .memory(first)
            .replace("[0]", &format!("[{}]", self.integer(index)?));
        Ok((memory, &plan.resources[first].layout))
    }

    pub(super) fn part_of(
        &self,
        memory: &str,
        layout: &Layout,
        field: Option<&str>,
        index: Option<&Expr>,
    ) -> Result<Translated> {
        let index = index.map(|index| self.integer(index)).transpose()?;
        let size = |text| Ok(Translated::atom(text, NumberKind::Integer));
        match (field, index) {
            (Some("shape"), Some(axis)) => size(format!("{memory}.shape[{axis}]")),
            (field, None) => size(format!("{memory}.{}", field.unwrap_or("len"))),
            (field, Some(index)) => {
                let (_, column) = element_column(
                    layout,
                    Ref {
                        name: memory,
                        field,
                        index: Some(0),
                    },
                )
                .map_err(Error::input)?;
                let (kind, reader) = match column.scalar.is_float() {
                    true => (NumberKind::Float, "read_float"),
                    false => (NumberKind::Integer, "read_integer"),
                };
                let [offset, scalar] = [
                    column.offset.to_string(),
                    scalar_name(column.scalar, self.language),
                ];
                let text = self.pick(
                    format!("{reader}(device, &{memory}, {index}, {offset}, {scalar})"),
                    format!("device.read_number({memory}, {index}, {offset}, {scalar})"),
                );
                Ok(Translated::atom(text, kind))
            }
        }
    }
}
