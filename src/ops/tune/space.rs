//! The candidates: the `[tune]` parameters under their constraints, or else the slowest pass's
//! local size.

use super::trial::assignments;
use crate::analysis::Candidate;
use crate::engine::{Prepared, Programs, Session, Setup};
use crate::model::{DeviceInfo, Error, Override, PassId, Result, limits, units};
use crate::ops::sampling::sample;
use crate::ops::timing::{ParamValues, json_value};
use crate::plan::{Launch, LaunchFlags, Params};
use crate::project::edit::{Address, Edit, Editor, typed};
use crate::project::{self, Call, Name, Param, ParamControl, ParamValue, Project, Tune};
use crate::protocol::LoadOptions;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;

const LOCAL_AXES: [&str; 3] = ["local_x", "local_y", "local_z"];

#[derive(Debug)]
pub struct SearchSpace {
    axes: Vec<SearchAxis>,
    pub candidates: Vec<Candidate>,
    /// Set where a local size is searched.
    tuned_pass: Option<Box<TunedPass>>,
    project: Arc<Project>,
}

/// One thing that varies, with the values to try.
#[derive(Debug)]
struct SearchAxis {
    name: String,
    values: Vec<Value>,
}

/// The pass whose local size is tuned, and the text that candidates are written into.
#[derive(Debug)]
struct TunedPass {
    name: String,
    position: PassId,
    call: Call,
    project_text: Arc<str>,
}

impl SearchSpace {
    /// A search that resumes keeps to its `pass`, since either of two like passes may be the
    /// slower today.
    pub fn of(
        session: &mut Session,
        setup: &Setup,
        prepared: &Arc<Prepared>,
        pass: Option<&str>,
    ) -> Result<Self> {
        match &prepared.project.tune {
            Some(tune) => Self::of_params(tune, setup, prepared, &session.device.info),
            None => Self::of_local_size(session, prepared, pass),
        }
    }

    fn of_params(
        tune: &Tune,
        setup: &Setup,
        prepared: &Prepared,
        device: &DeviceInfo,
    ) -> Result<Self> {
        let axes = tune.params.iter();
        let axes = axes.map(|name| param_axis(name, setup, prepared));
        let axes = axes.collect::<Result<Vec<_>>>()?;
        let meets_constraints = |values: &ParamValues| {
            let set = [setup.set.clone(), assignments(values)].concat();
            // Parameters that do not resolve are left for a trial to explain.
            let Ok(params) = Params::resolve(&prepared.project, &set, device) else {
                return Ok(true);
            };
            for constraint in &tune.constraints {
                if !prepared.plan().value_of(constraint, &params)?.is_true() {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        Ok(Self {
            candidates: combinations(&axes, meets_constraints)?,
            axes,
            tuned_pass: None,
            project: prepared.project.clone(),
        })
    }

    fn of_local_size(
        session: &mut Session,
        prepared: &Arc<Prepared>,
        pass: Option<&str>,
    ) -> Result<Self> {
        let (launch, global) = launch_to_tune(session, prepared, pass)?;
        let largest_group = launch.limits.max_work_group_size;
        let axis_limits = session.device.info.max_work_item_sizes;
        let mut axes = Vec::new();
        for ((name, size), limit) in LOCAL_AXES.into_iter().zip(global).zip(axis_limits) {
            axes.push(SearchAxis {
                name: name.into(),
                values: local_sizes(size, largest_group.min(limit)),
            });
        }
        let fits_a_group = |values: &ParamValues| {
            let items: u64 = values.values().filter_map(Value::as_u64).product();
            Ok(items <= largest_group as u64)
        };
        let call = prepared.project.all_passes()[launch.pass].call();
        let tuned_pass = TunedPass {
            name: launch.name.clone(),
            position: launch.pass,
            call: call.expect("a launch comes from a call").clone(),
            project_text: prepared.text.clone(),
        };
        Ok(Self {
            candidates: combinations(&axes, fits_a_group)?,
            axes,
            tuned_pass: Some(tuned_pass.into()),
            project: prepared.project.clone(),
        })
    }

    /// The pass whose local size is searched.
    pub fn pass(&self) -> Option<&str> {
        self.tuned_pass.as_ref().map(|pass| pass.name.as_str())
    }

    pub fn params(&self, candidate: &[usize]) -> ParamValues {
        values_at(&self.axes, candidate)
    }

    pub fn find(&self, params: &ParamValues) -> Option<Candidate> {
        let position = |axis: &SearchAxis| {
            let wanted = params.get(&axis.name)?;
            axis.values.iter().position(|value| value == wanted)
        };
        self.axes.iter().map(position).collect()
    }

    /// A project's `text` with a candidate written into it.
    pub fn apply(&self, text: &str, params: &ParamValues) -> Result<String> {
        let mut editor = Editor::new(text)?;
        if let Some(pass) = &self.tuned_pass {
            let size = format!("[{}]", units::join(params.values(), ", "));
            editor.apply(Edit::Set(pass.address_in(text)?.key("local"), typed(&size)))?;
        } else {
            for given in assignments(params) {
                editor.set_param(&given.name, &given.value)?;
            }
        }
        Ok(editor.text())
    }

    /// What runs a candidate.
    pub fn setup(&self, base: &Setup, params: &ParamValues) -> Result<Setup> {
        let Some(pass) = &self.tuned_pass else {
            return Ok(base.varied(&assignments(params), &self.project));
        };
        let text = self.apply(&pass.project_text, params)?;
        let mut setup = base.clone();
        setup.unsaved.insert(base.target.project_id(), text.into());
        // The text has the launch flags in it already.
        setup.launch = LaunchFlags::default();
        Ok(setup)
    }
}

impl TunedPass {
    /// Finds the pass by what it does, since passes may have moved after the search. Of equal
    /// ones, the nearest is meant.
    fn address_in(&self, text: &str) -> Result<Address> {
        let project = project::parse(text, "the project".as_ref())?;
        let is_same_call = |call: &Call| {
            call.kernel == self.call.kernel
                && call.global == self.call.global
                && call.args == self.call.args
        };
        let passes = project.all_passes().into_iter();
        let nearest = passes
            .zip(project.pass_addresses())
            .enumerate()
            .filter(|(_, (pass, _))| pass.call().is_some_and(is_same_call))
            .min_by_key(|(position, _)| position.abs_diff(self.position.into()));
        let Some((_, (_, address))) = nearest else {
            let message = format!(
                "pass \"{}\" has changed or gone since the search",
                self.name
            );
            return Err(Error::input(message).help("tune again"));
        };
        Ok(address)
    }
}

fn values_at(axes: &[SearchAxis], candidate: &[usize]) -> ParamValues {
    let entry = |(axis, &position): (&SearchAxis, &usize)| {
        (axis.name.clone(), axis.values[position].clone())
    };
    axes.iter().zip(candidate).map(entry).collect()
}

/// Every combination of the axes' values that `allows` lets through.
fn combinations(
    axes: &[SearchAxis],
    allows: impl Fn(&ParamValues) -> Result<bool>,
) -> Result<Vec<Candidate>> {
    let lengths = axes.iter().map(|axis| axis.values.len());
    let count = lengths.fold(1, usize::saturating_mul);
    if count > limits::TUNE_CANDIDATES {
        let limit = limits::TUNE_CANDIDATES;
        let message = format!("the parameters make more than the limit of {limit} candidates");
        return Err(Error::input(message).help("give fewer choices"));
    }
    let mut candidates = Vec::new();
    for mut number in 0..count {
        let mut candidate = Candidate::new();
        for axis in axes {
            candidate.push(number % axis.values.len());
            number /= axis.values.len();
        }
        if allows(&values_at(axes, &candidate))? {
            candidates.push(candidate);
        }
    }
    if candidates.is_empty() {
        return Err(
            Error::input("no candidate meets the constraints").help("loosen them, or add choices")
        );
    }
    Ok(candidates)
}

fn param_axis(name: &Name, setup: &Setup, prepared: &Prepared) -> Result<SearchAxis> {
    // A parameter that is set for this run stays as it is set.
    let texts = if Override::find(&setup.set, name).is_some() {
        Vec::from_iter(prepared.params.get(name).map(|value| value.to_string()))
    } else {
        values_to_try(name, prepared)?
    };
    Ok(SearchAxis {
        name: name.value.clone(),
        values: texts.iter().map(|text| json_value(text)).collect(),
    })
}

/// Fails if the source's own `#define` would hide the parameter's value.
pub fn require_effect(param: &Param, programs: &Programs) -> Result<()> {
    let name = param.name.as_str();
    let is_exposed = param.define && !param.overrides_source;
    let Some(place) = programs.redefinition(name).filter(|_| is_exposed) else {
        return Ok(());
    };
    let message = format!("the source defines `{name}` itself, so varying it would change nothing");
    let help = format!(
        "give the parameter overrides_source = true, or put this line inside #ifndef {name}"
    );
    Err(Error::input(message).at(&place).help(help))
}

fn values_to_try(spanned_name: &Name, prepared: &Prepared) -> Result<Vec<String>> {
    let name = spanned_name.as_str();
    let param = prepared.project.param(name);
    let param = param.expect("the project's names are checked");
    require_effect(param, &prepared.programs)?;
    param.control().and_then(values_of_control).ok_or_else(|| {
        spanned_name
            .error(format!("`{name}` has no values to try"))
            .help("give it choices, or whole numbers with a min and a max")
    })
}

fn values_of_control(control: &ParamControl) -> Option<Vec<String>> {
    if !control.choices.is_empty() {
        return Some(control.choices.iter().map(ToString::to_string).collect());
    }
    if let ParamValue::Bool(_) = control.value {
        return Some(vec!["false".into(), "true".into()]);
    }
    // One past the limit is enough to be refused.
    let range = control.integer_range()?.take(limits::TUNE_CANDIDATES + 1);
    Some(range.map(|value| value.to_string()).collect())
}

/// Of the launches with a fixed global size and a free local size, the one named `pass`, or else
/// the slowest. It comes with its global size.
fn launch_to_tune<'a>(
    session: &mut Session,
    prepared: &'a Arc<Prepared>,
    pass: Option<&str>,
) -> Result<(&'a Launch, Vec<usize>)> {
    session.load(prepared, LoadOptions::default())?;
    // The first frame may compile.
    sample(session, Duration::ZERO, false)?;
    let samples = sample(session, Duration::from_millis(20), false)?;
    let launches = prepared.plan().launches.iter().zip(&samples.pass_ns);
    let chosen = launches
        .filter(|(launch, _)| launch.limits.required_local.is_none())
        .filter_map(|(launch, times)| Some((launch, launch.fixed_global()?, times.iter().min()?)))
        .max_by_key(|&(launch, _, least_ns)| (pass == Some(&launch.name), least_ns));
    let Some((launch, global, _)) = chosen else {
        return Err(
            Error::input("no pass has a fixed global size and a free local size")
                .help("add a [tune] table that names the parameters to search"),
        );
    };
    Ok((launch, global))
}

/// The divisors of a global size. A round size has many, so only its round ones are tried.
fn local_sizes(global: usize, most: usize) -> Vec<Value> {
    let is_worth_trying = |local: &usize| {
        local.is_power_of_two() || local.is_multiple_of(32) || !global.is_multiple_of(16)
    };
    let divisors = (1..=most).filter(|&local| global.is_multiple_of(local));
    divisors.filter(is_worth_trying).map(Into::into).collect()
}
