//! The candidates: the `[tune]` parameters under their constraints, or else the slowest pass's local size.

use super::record::{Trial, Values};
use crate::engine::{Prepared, Session, Setup};
use crate::expr::Value;
use crate::model::{Error, Result, limits};
use crate::ops::bench::{self, json_value};
use crate::plan::Params;
use crate::project::edit::{Address, Edit, Editor, typed};
use crate::project::{self, Call, Name, ParamValue, Project, Tune};
use crate::protocol::LoadOptions;
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug)]
pub struct SearchSpace {
    axes: Vec<(String, Vec<serde_json::Value>)>,
    pub candidates: Vec<Vec<usize>>,
    local: Option<Box<LocalSize>>,
    project: Arc<Project>,
}

/// The pass whose local size is tuned, and the text that candidates are written into.
#[derive(Debug)]
struct LocalSize {
    pass: String,
    position: crate::model::PassId,
    call: Call,
    project_text: Arc<str>,
}

const LOCAL_AXES: [&str; 3] = ["local_x", "local_y", "local_z"];

fn values_of(name: &Name, prepared: &Prepared) -> Result<Vec<String>> {
    let param = prepared
        .project
        .param(name)
        .expect("the project's names are checked");
    if let Some(place) = prepared
        .compiled
        .bundle
        .redefinition(name)
        .filter(|_| param.define)
    {
        return Err(Error::input(format!(
            "the source defines `{}` itself, so tuning it would change nothing",
            **name
        ))
        .at(&place)
        .help(format!("put this line inside #ifndef {}", **name)));
    }
    match param.control().map(|control| {
        (
            &control.value,
            &control.choices[..],
            control.integer_range(),
        )
    }) {
        Some((_, choices @ [_, ..], _)) => Ok(choices.iter().map(Value::to_string).collect()),
        Some((ParamValue::Bool(_), ..)) => Ok(vec!["false".into(), "true".into()]),
        Some((_, _, Some(range))) => Ok(range
            .take(limits::TUNE_CANDIDATES + 1)
            .map(|value| value.to_string())
            .collect()),
        _ => Err(name
            .error(format!("`{}` has no values to try", **name))
            .help("give it choices, or whole numbers with a min and a max")),
    }
}

impl LocalSize {
    /// By what the pass does, since passes may have moved after the search. Of equal ones, the nearest is meant.
    fn address_in(&self, text: &str) -> Result<Address> {
        let project = project::parse(text, "the project".as_ref())?;
        let is_it = |call: &Call| {
            (&call.kernel, &call.global, &call.args)
                == (&self.call.kernel, &self.call.global, &self.call.args)
        };
        let alike = project
            .all_passes()
            .into_iter()
            .zip(project.pass_addresses())
            .enumerate();
        let found = alike
            .filter(|(_, (pass, _))| pass.call().is_some_and(is_it))
            .min_by_key(|(at, _)| at.abs_diff(self.position.into()));
        let gone = || {
            Error::input(format!(
                "pass \"{}\" has changed or gone since the search",
                self.pass
            ))
            .help("tune again")
        };
        found
            .map(|(_, (_, address))| address.key("local"))
            .ok_or_else(gone)
    }
}

impl SearchSpace {
    /// A search that resumes keeps to its `pass`, since either of two like passes may be the slower today.
    pub fn of(
        session: &mut Session,
        setup: &Setup,
        prepared: &Arc<Prepared>,
        pass: Option<&str>,
    ) -> Result<Self> {
        match &prepared.project.tune {
            Some(tune) => Self::of_params(tune, setup, prepared, session),
            None => Self::of_local_size(session, prepared, pass),
        }
    }

    /// Every combination that `allows` lets through.
    fn fill(mut self, allows: impl Fn(&Values) -> Result<bool>) -> Result<Self> {
        let count = self
            .axes
            .iter()
            .try_fold(1usize, |count, (_, values)| count.checked_mul(values.len()))
            .filter(|&count| count <= limits::TUNE_CANDIDATES);
        let count = count.ok_or_else(|| {
            Error::input(format!(
                "the parameters make more than the limit of {} candidates",
                limits::TUNE_CANDIDATES
            ))
            .help("give fewer choices")
        })?;
        for mut rest in 0..count {
            let candidate: Vec<usize> = self
                .axes
                .iter()
                .map(|(_, values)| {
                    let at = rest % values.len();
                    rest /= values.len();
                    at
                })
                .collect();
            if allows(&self.params(&candidate))? {
                self.candidates.push(candidate);
            }
        }
        match self.candidates.is_empty() {
            true => Err(Error::input("no candidate meets the constraints")
                .help("loosen them, or add choices")),
            false => Ok(self),
        }
    }

    fn of_params(
        tune: &Tune,
        setup: &Setup,
        prepared: &Prepared,
        session: &Session,
    ) -> Result<Self> {
        // A parameter that is set for this run stays as it is set.
        let axis = |name: &Name| match setup.set.iter().any(|given| given.name == **name) {
            true => Ok((
                name.value.clone(),
                prepared
                    .params
                    .get(name)
                    .iter()
                    .map(|value| json_value(&value.to_string()))
                    .collect(),
            )),
            false => Ok((
                name.value.clone(),
                values_of(name, prepared)?
                    .iter()
                    .map(|value| json_value(value))
                    .collect(),
            )),
        };
        let axes = tune.params.iter().map(axis).collect::<Result<_>>()?;
        let space = Self {
            axes,
            candidates: Vec::new(),
            local: None,
            project: prepared.project.clone(),
        };
        space.fill(|values| {
            // Parameters that do not resolve are left for a trial to explain.
            let Ok(params) = Params::resolve(
                &prepared.project,
                &setup.with(&Trial::assignments(values)).set,
                &session.device.info,
            ) else {
                return Ok(true);
            };
            tune.constraints.iter().try_fold(true, |holds, constraint| {
                Ok(holds && prepared.plan().value_of(constraint, &params)?.is_true())
            })
        })
    }

    fn of_local_size(
        session: &mut Session,
        prepared: &Arc<Prepared>,
        pass: Option<&str>,
    ) -> Result<Self> {
        session.load(prepared, LoadOptions::default())?;
        bench::sample(session, Duration::ZERO, false)?;
        let samples = bench::sample(session, Duration::from_millis(20), false)?;
        let free = prepared
            .plan()
            .launches
            .iter()
            .zip(&samples.pass_ns)
            .filter(|(launch, _)| launch.limits.required_local.is_none());
        let slowest = free
            .filter_map(|(launch, ns)| Some((launch, launch.fixed_global()?, *ns.iter().min()?)))
            .max_by_key(|(launch, _, ns)| (Some(&*launch.name) == pass, *ns));
        let (launch, global, _) = slowest.ok_or_else(|| {
            Error::input("no pass has a fixed global size and a free local size")
                .help("add a [tune] table that names the parameters to search")
        })?;
        let most = launch.limits.max_work_group_size;
        let axis = |((name, size), limit): ((&str, &usize), usize)| {
            let divisors = (1..=most.min(limit)).filter(|local| size % local == 0);
            let usual = |local: &usize| {
                local.is_power_of_two() || local.is_multiple_of(32) || size % 16 != 0
            };
            (
                name.into(),
                divisors.filter(usual).map(Into::into).collect(),
            )
        };
        let axes = LOCAL_AXES
            .into_iter()
            .zip(&global)
            .zip(session.device.info.max_work_item_sizes)
            .map(axis)
            .collect();
        let call = prepared.project.all_passes()[launch.pass]
            .call()
            .expect("a launch comes from a call")
            .clone();
        let local = LocalSize {
            pass: launch.name.clone(),
            position: launch.pass,
            call,
            project_text: prepared.text.clone(),
        };
        Self {
            axes,
            candidates: Vec::new(),
            local: Some(local.into()),
            project: prepared.project.clone(),
        }
        .fill(|values| {
            Ok(values
                .values()
                .filter_map(serde_json::Value::as_u64)
                .product::<u64>()
                <= most as u64)
        })
    }

    pub fn pass(&self) -> Option<&str> {
        self.local.as_ref().map(|local| local.pass.as_str())
    }

    pub fn params(&self, candidate: &[usize]) -> Values {
        self.axes
            .iter()
            .zip(candidate)
            .map(|((name, values), &at)| (name.clone(), values[at].clone()))
            .collect()
    }

    pub fn find(&self, params: &Values) -> Option<Vec<usize>> {
        self.axes
            .iter()
            .map(|(name, values)| {
                values
                    .iter()
                    .position(|value| Some(value) == params.get(name))
            })
            .collect()
    }

    /// `text` with a candidate written into it.
    pub fn apply(&self, text: &str, params: &Values) -> Result<String> {
        let mut editor = Editor::new(text)?;
        match &self.local {
            Some(local) => editor.apply(Edit::Set(
                local.address_in(text)?,
                typed(&format!(
                    "[{}]",
                    crate::model::units::join(params.values(), ", ")
                )),
            ))?,
            None => Trial::assignments(params)
                .iter()
                .try_for_each(|given| editor.set_param(&given.name, &given.value))?,
        }
        Ok(editor.text())
    }

    pub fn setup(&self, base: &Setup, params: &Values) -> Result<Setup> {
        let Some(local) = &self.local else {
            return Ok(base.varied(&Trial::assignments(params), &self.project));
        };
        // The text has the launch flags in it already.
        let mut setup = base.clone();
        setup.launch = crate::plan::LaunchFlags::default();
        setup.unsaved.insert(
            base.target.project_id(),
            self.apply(&local.project_text, params)?.into(),
        );
        Ok(setup)
    }
}
