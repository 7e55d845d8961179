//! Parameters' values: the file's, the user's overrides, and those derived from them.

use super::dependencies::Dependencies;
use crate::expr::{Ref, Value};
use crate::model::{DeviceInfo, Error, Override, Result, suggest, units};
use crate::project::{Param, ParamSource, ParamValue, Project};
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params {
    values: HashMap<String, ParamValue>,
    /// The names of the controls, in the file's order.
    controls: Vec<String>,
    device: [u64; 3],
}

const DEVICE_FIELDS: [&str; 3] = ["max_work_group_size", "compute_units", "local_mem_size"];

impl Params {
    pub fn resolve(project: &Project, set: &[Override], device: &DeviceInfo) -> Result<Self> {
        let device = [
            device.max_work_group_size as u64,
            device.compute_units,
            device.local_mem_bytes,
        ];
        let mut params = Self {
            device,
            ..Self::default()
        };
        for param in &project.params {
            if let Some(control) = param.control() {
                let name = param.name.value.clone();
                params.values.insert(name.clone(), control.value.clone());
                params.controls.push(name);
            }
        }
        params.with(project, set)
    }

    /// The same with these set too, and the derived parameters worked out again.
    pub fn with(&self, project: &Project, set: &[Override]) -> Result<Self> {
        let mut params = self.clone();
        for Override { name, value: text } in set {
            let value = self
                .parse(project, name, text)
                .map_err(|error| error.context(format_args!("cannot set `{name}` to `{text}`")))?;
            params.values.insert(name.clone(), value);
        }
        let derived = || {
            project
                .params
                .iter()
                .filter(|param| param.derivation().is_some())
        };
        for param in derived() {
            params.values.remove(param.name.as_str());
        }
        let mut dependencies = Dependencies::default();
        for param in derived() {
            params.derive(project, param, &mut dependencies)?;
        }
        Ok(params)
    }

    fn parse(&self, project: &Project, name: &str, text: &str) -> Result<ParamValue> {
        let Some(param) = project.param(name) else {
            let help = suggest(name, &self.controls).unwrap_or("add it under [params]".into());
            return Err(Error::input("the project has no such parameter").help(help));
        };
        match &param.source {
            ParamSource::Control(control) => control.parse(text),
            ParamSource::Derived(term) => Err(term
                .error("it is derived from other parameters")
                .help("set those")),
        }
    }

    fn derive<'a>(
        &mut self,
        project: &'a Project,
        param: &'a Param,
        dependencies: &mut Dependencies<'a>,
    ) -> Result<()> {
        let (Some(term), None) = (param.derivation(), self.get(&param.name)) else {
            return Ok(());
        };
        let placed = |error: Error| error.at(&term.place);
        dependencies.enter(&param.name).map_err(placed)?;
        let needs = term.names();
        for &name in needs.iter().collect::<BTreeSet<_>>() {
            match project.param(name) {
                Some(other) => self.derive(project, other, dependencies)?,
                None if project.resource(name).is_some() => {
                    return Err(term
                        .error(format!("a parameter cannot refer to the resource `{name}`"))
                        .help("write the expression where the parameter is used"));
                }
                None if name == "device" => {}
                None => {
                    return Err(term
                        .error(format!("there is no parameter `{name}`"))
                        .maybe_help(suggest(
                            name,
                            project.params.iter().map(|param| &param.name.value),
                        )));
                }
            }
        }
        dependencies.leave(&needs).map_err(placed)?;
        let value = term
            .eval(&|name| self.lookup(name).transpose())
            .map_err(|why| term.error(why))?;
        self.values
            .insert(param.name.value.clone(), ParamValue::Number(value));
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&ParamValue> {
        self.values.get(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// The parameters that are set and not derived, in the file's order.
    pub fn controls(&self) -> impl Iterator<Item = (&str, &ParamValue)> {
        self.controls
            .iter()
            .map(|name| (name.as_str(), &self.values[name]))
    }

    /// "n = 1024, TILE = 16".
    pub fn text(&self) -> String {
        units::join(
            self.controls()
                .map(|(name, value)| format!("{name} = {value}")),
            ", ",
        )
    }

    /// A parameter's value or a limit of the device; `None` for any other name.
    pub fn lookup(&self, at: Ref<'_>) -> Option<Result<Value, String>> {
        let name = at.name;
        Some(match (self.get(name), at.field, at.index) {
            (Some(ParamValue::Number(value)), None, None) => Ok(*value),
            (Some(ParamValue::Bool(flag)), None, None) => Ok(Value::Int((*flag).into())),
            (Some(ParamValue::Vector(values)), field, index) => {
                let lane = index.or_else(|| {
                    ["x", "y", "z", "w"]
                        .iter()
                        .position(|lane| Some(*lane) == field)
                });
                let value = lane.and_then(|lane| values.get(lane).copied());
                value.ok_or_else(|| {
                    format!(
                        "`{name}` has {} numbers; pick one, as in {name}.x or {name}[0]",
                        values.len()
                    )
                })
            }
            (Some(_), ..) => Err(format!("`{name}` is one number, and has no parts")),
            (None, field, _) if name == "device" => {
                match DEVICE_FIELDS.iter().position(|known| Some(*known) == field) {
                    Some(at) => Ok(Value::Int(self.device[at] as i64)),
                    None => Err(format!("`device` has {}", DEVICE_FIELDS.join(", "))),
                }
            }
            (None, ..) => return None,
        })
    }
}
