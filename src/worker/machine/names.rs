//! The names whose values are known only while a frame runs.

use super::state::Machine;
use crate::expr::{Env, Ref, Value, array_name};
use crate::model::{Error, Region, ResourceId, Result};
use crate::plan::{Op, Term, element_column, property, to_value, unknown_name};
use std::cell::Cell;

const FRAMES_A_SECOND: f64 = 60.0;

impl Machine<'_> {
    pub(super) fn value(&self, ops: &[Op], term: &Term) -> Result<Value> {
        self.with_env(ops, |env| term.eval(env).map_err(|why| term.error(why)))
    }

    /// Runs `work` with the frame's names. If the device faults while an element is read, that is the error.
    pub(super) fn with_env<T>(
        &self,
        ops: &[Op],
        work: impl FnOnce(Env<'_>) -> Result<T>,
    ) -> Result<T> {
        let fault = Cell::new(None);
        work(&|at| self.lookup(ops, at, &fault).map(Some))
            .map_err(|error| fault.take().unwrap_or(error))
    }

    /// Planning has refused every name that is not one of these, but for a member that an array lacks.
    fn lookup(
        &self,
        ops: &[Op],
        at: Ref<'_>,
        fault: &Cell<Option<Error>>,
    ) -> Result<Value, String> {
        if let Some(round) = self.cursor.round_of(ops, at.name) {
            return Ok(Value::Int(round as i64));
        }
        if let Some(resource) = self.plan.resource(at.name) {
            return self.resource_value(resource, at, fault);
        }
        if array_name(at.name) != at.name {
            return Err(unknown_name(
                at.name,
                self.plan
                    .resources
                    .iter()
                    .map(|resource| resource.name.as_str()),
            ));
        }
        Ok(match (at.name, at.field) {
            ("frame", _) => Value::Int(self.frame as i64),
            ("time", _) => Value::Float(self.frame as f64 / FRAMES_A_SECOND),
            (_, Some("x")) => Value::Float(self.mouse.x),
            (_, Some("y")) => Value::Float(self.mouse.y),
            _ => Value::Int(self.mouse.down.into()),
        })
    }

    /// A size such as `a.len`, or an element such as `a[0]`.
    fn resource_value(
        &self,
        resource: ResourceId,
        at: Ref<'_>,
        fault: &Cell<Option<Error>>,
    ) -> Result<Value, String> {
        let memory = &self.memories[self.storage[resource]];
        if let Some(size) = property(memory.layout(), at) {
            return size;
        }
        let (index, column) = element_column(memory.layout(), at)?;
        let mut bytes = vec![0; memory.layout().elem.size()];
        if let Err(error) = memory.read_region(&self.queue, Region::run(index, 1), &mut bytes) {
            fault.set(Some(error));
            return Err(String::new());
        }
        Ok(to_value(column.scalar.read(&bytes[column.offset..])))
    }
}
