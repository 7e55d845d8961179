//! Parameters that follow a drag or the wheel in the picture.

use super::input::Gesture;
use crate::engine::Prepared;
use crate::expr::Value;
use crate::gui::command::{Command, ProjectCommand};
use crate::model::Override;
use crate::project::{Drag, Param, ParamControl, ParamValue};
use std::collections::HashMap;

/// Each parameter's exact value during a drag, so that rounding loses no small move.
#[derive(Default)]
pub struct DraggedParams(HashMap<String, f64>);

impl DraggedParams {
    pub fn follow(&mut self, prepared: &Prepared, gesture: &Gesture, commands: &mut Vec<Command>) {
        let is_held = gesture.mouse.is_some_and(|mouse| mouse.down);
        if gesture.is_still() && !is_held {
            self.0.clear();
        }
        for param in &prepared.project.params {
            if let Some(value) = self.new_value(param, prepared, gesture) {
                commands.push(ProjectCommand::SetParam(Override::new(&*param.name, value)).into());
            }
        }
    }

    fn new_value(
        &mut self,
        param: &Param,
        prepared: &Prepared,
        gesture: &Gesture,
    ) -> Option<Value> {
        let control = param.control()?;
        let drag = control.drag?;
        let ParamValue::Number(now) = prepared.params.get(&param.name)? else {
            return None;
        };
        let moved = gesture.amount(drag);
        if moved == 0.0 {
            return None;
        }
        let exact = self
            .0
            .entry(param.name.value.clone())
            .or_insert(now.to_f64());
        *exact += moved * step(control, drag, prepared);
        *exact = exact.max(control.min.map_or(f64::MIN, Value::to_f64));
        *exact = exact.min(control.max.map_or(f64::MAX, Value::to_f64));
        Some(match now {
            Value::Float(_) => Value::Float(*exact),
            _ => Value::Int(exact.round() as i64),
        })
    }
}

/// How much one pixel or one notch changes the value.
fn step(control: &ParamControl, drag: Drag, prepared: &Prepared) -> f64 {
    let written = control
        .step
        .as_ref()
        .and_then(|step| prepared.plan().value_of(step, &prepared.params).ok());
    let range = control
        .min
        .zip(control.max)
        .map_or(5.0, |(min, max)| max.to_f64() - min.to_f64());
    let steps_in_range = if drag == Drag::Wheel { 50.0 } else { 500.0 };
    written.map_or(range / steps_in_range, Value::to_f64)
}
