//! Parameters that follow a drag or the wheel in the picture.

use super::input::Gesture;
use crate::engine::Prepared;
use crate::expr::Value;
use crate::gui::command::{Command, ProjectCommand};
use crate::model::Override;
use crate::plan::Params;
use crate::project::{Drag, Param, ParamValue};
use std::collections::HashMap;

/// Each parameter's exact value during a drag, so that rounding loses no small move.
#[derive(Default)]
pub struct DraggedParams(HashMap<String, f64>);

impl DraggedParams {
    pub fn follow(&mut self, prepared: &Prepared, gesture: &Gesture, commands: &mut Vec<Command>) {
        let is_held = gesture.mouse.is_some_and(|mouse| mouse.down);
        if gesture.is_still() {
            if !is_held {
                self.0.clear();
            }
            return;
        }
        let before = self.params(prepared);
        for (param, drag) in dragged(prepared) {
            let by = gesture.amount(drag) * step(param, drag, prepared, &before);
            self.shift(param, by, prepared, commands);
        }
        if gesture.wheel_notches != 0.0 {
            self.keep_pointed_place(prepared, &before, gesture, commands);
        }
    }

    /// The engine's, with what it has not yet heard of.
    fn params(&self, prepared: &Prepared) -> Params {
        let floats = self.0.iter().filter(|(name, _)| is_float(name, prepared));
        let set =
            Vec::from_iter(floats.map(|(name, exact)| Override::new(name, Value::Float(*exact))));
        let params = prepared.params.with(&prepared.project, &set);
        params.unwrap_or_else(|_| prepared.params.clone())
    }

    /// Where the wheel changes how much a pixel is worth, it zooms. What is under the pointer then stays there.
    fn keep_pointed_place(
        &mut self,
        prepared: &Prepared,
        before: &Params,
        gesture: &Gesture,
        commands: &mut Vec<Command>,
    ) {
        let after = self.params(prepared);
        for (param, drag) in dragged(prepared) {
            let pixels = match drag {
                Drag::X => gesture.from_middle[0],
                Drag::Y => gesture.from_middle[1],
                Drag::Wheel => continue,
            };
            let change = step(param, drag, prepared, &after) - step(param, drag, prepared, before);
            self.shift(param, pixels * change, prepared, commands);
        }
    }

    fn shift(&mut self, param: &Param, by: f64, prepared: &Prepared, commands: &mut Vec<Command>) {
        let (Some(control), Some(ParamValue::Number(now))) =
            (param.control(), prepared.params.get(&param.name))
        else {
            return;
        };
        if by == 0.0 {
            return;
        }
        let exact = self
            .0
            .entry(param.name.value.clone())
            .or_insert(now.to_f64());
        *exact += by;
        *exact = exact.max(control.min.map_or(f64::MIN, Value::to_f64));
        *exact = exact.min(control.max.map_or(f64::MAX, Value::to_f64));
        let value = match now {
            Value::Float(_) => Value::Float(*exact),
            _ => Value::Int(exact.round() as i64),
        };
        commands.push(ProjectCommand::SetParam(Override::new(&*param.name, value)).into());
    }
}

fn is_float(name: &str, prepared: &Prepared) -> bool {
    matches!(
        prepared.params.get(name),
        Some(ParamValue::Number(Value::Float(_)))
    )
}

fn dragged(prepared: &Prepared) -> impl Iterator<Item = (&Param, Drag)> {
    let params = prepared.project.params.iter();
    params.filter_map(|param| Some((param, param.control()?.drag?)))
}

/// How much one pixel or one notch changes the value.
fn step(param: &Param, drag: Drag, prepared: &Prepared, params: &Params) -> f64 {
    let Some(control) = param.control() else {
        return 0.0;
    };
    let written = control
        .step
        .as_ref()
        .and_then(|step| prepared.plan().value_of(step, params).ok());
    let range = control
        .min
        .zip(control.max)
        .map_or(5.0, |(min, max)| max.to_f64() - min.to_f64());
    let steps_in_range = if drag == Drag::Wheel { 50.0 } else { 500.0 };
    written.map_or(range / steps_in_range, Value::to_f64)
}
