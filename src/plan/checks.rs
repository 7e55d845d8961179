//! What each check compares its output with.

use super::resources::{constants, numbers, with_numbers};
use super::scope::Scope;
use super::{Allocation, OpenData, Params, Plan};
use crate::data::{self, Array, DataFile, Fitted, ReadOptions, Want};
use crate::model::{Error, Layout, Number, Override, Region, ResourceId, Result};
use crate::project::{Check, CheckAgainst, Project};
use std::sync::Arc;

#[derive(Debug)]
pub struct PlannedCheck {
    pub check: Check,
    pub output: ResourceId,
    pub expected: Expected,
    /// Why passing it says nothing about the kernels, where that is so. The plan's notes then hold a warning.
    pub cannot_fail: Option<String>,
}

#[derive(Debug)]
pub enum Expected {
    /// The whole output, or its first elements.
    File(Fitted),
    /// The output's first `scalars` numbers. `values` has whole elements, so it may hold a few more.
    Start {
        values: Array,
        scalars: usize,
    },
    Resource(ResourceId),
    Reference(Vec<Override>),
}

pub fn prepare(
    project: &Project,
    params: &Params,
    plan: &Plan,
    open: OpenData<'_>,
) -> Result<Vec<PlannedCheck>> {
    let scope = plan.scope(params);
    let prepare = |check: &Check| {
        let output = plan
            .resource(&check.output)
            .expect("the project's names are checked");
        let expected = expected(check, &plan.resources[output], plan, &scope, open);
        let about = |error: Error| {
            error
                .at(&check.against.place)
                .context(format_args!("the check of `{}`", *check.output))
        };
        Ok(PlannedCheck {
            check: check.clone(),
            output,
            expected: expected.map_err(about)?,
            cannot_fail: None,
        })
    };
    project.checks.iter().map(prepare).collect()
}

fn expected(
    check: &Check,
    output: &Allocation,
    plan: &Plan,
    scope: &Scope<'_>,
    open: OpenData<'_>,
) -> Result<Expected> {
    let Allocation { layout, names, .. } = output;
    match &*check.against {
        CheckAgainst::Reference(set) => Ok(Expected::Reference(set.clone())),
        CheckAgainst::SameAs(name) => other_resource(name, layout, plan),
        CheckAgainst::File(path) => {
            let options = ReadOptions {
                resource: check.output.value.clone(),
                ..ReadOptions::default()
            };
            let (_, file) = open(path, &options)?;
            let file = with_numbers(&file, &constants(&layout.elem, names)).unwrap_or(file);
            file_values(&file, layout).map_err(|error| error.context(path.display()))
        }
        CheckAgainst::Values(values) => {
            let values = numbers(values, &layout.elem, names, scope)?;
            first_numbers(values.len(), |at| values[at], layout)
        }
    }
}

fn other_resource(name: &str, layout: &Layout, plan: &Plan) -> Result<Expected> {
    let resource = plan
        .resource(name)
        .expect("the project's names are checked");
    let other = &plan.resources[resource].layout;
    if other.elem != layout.elem || other.len() != layout.len() {
        return Err(
            Error::input(format!("it is {layout}, but `{name}` is {other}"))
                .help("compare like with like"),
        );
    }
    Ok(Expected::Resource(resource))
}

/// A file may hold only the start of the output, as a list may.
fn file_values(file: &Arc<DataFile>, layout: &Layout) -> Result<Expected> {
    let whole = data::fit(file, &want(layout, Some(layout.shape.clone())));
    let mismatch = match whole {
        Ok(fitted) => return Ok(Expected::File(fitted)),
        Err(mismatch) => mismatch,
    };
    match data::fit(file, &want(layout, None)) {
        Ok(fitted) if is_start_of(&fitted.layout, layout) => Ok(Expected::File(fitted)),
        Ok(_) => Err(mismatch
            .help("give all of the output, its first rows, or its first numbers as one list")),
        Err(_) => partial_vectors(file, layout).unwrap_or(Err(mismatch)),
    }
}

fn want(layout: &Layout, shape: Option<Vec<usize>>) -> Want {
    match layout.image {
        Some(format) => Want::Image {
            order: Some(format.order),
            channel: Some(format.channel),
            shape,
        },
        None => Want::Buffer {
            elem: Some(layout.elem.clone()),
            convert: true,
            shape,
        },
    }
}

/// Whether `part` is a list of `whole`'s first elements, or its first rows.
fn is_start_of(part: &Layout, whole: &Layout) -> bool {
    let is_list = part.shape.iter().filter(|&&size| size > 1).count() <= 1;
    let has_same_rows = whole.shape.len() == 1 || whole.shape.ends_with(&part.shape[1..]);
    (1..whole.len()).contains(&part.len()) && (is_list || has_same_rows)
}

/// Reads a list of numbers that ends in the middle of a vector.
fn partial_vectors(file: &Arc<DataFile>, layout: &Layout) -> Option<Result<Expected>> {
    let (scalar, _) = layout.elem.vector().filter(|_| layout.image.is_none())?;
    let want = Want::Buffer {
        elem: Some(scalar.into()),
        convert: true,
        shape: None,
    };
    let fitted = data::fit(file, &want).ok();
    let list = fitted.filter(|fitted| fitted.layout.shape.len() == 1)?;
    Some(list.to_array().and_then(|list| {
        let number = |at: usize| scalar.read(&list.bytes[at * scalar.size()..]);
        first_numbers(list.layout.len(), number, layout)
    }))
}

fn first_numbers(
    count: usize,
    number: impl Fn(usize) -> Number,
    layout: &Layout,
) -> Result<Expected> {
    let lanes = layout.elem.scalars();
    let held = layout.len() * lanes;
    if count > held {
        let message = format!("it lists {count} numbers, but {layout} holds {held}");
        return Err(Error::input(message).help("shorten the list"));
    }
    let len = count.div_ceil(lanes);
    let value = |index: usize, lane: usize| match index * lanes + lane {
        at if at < count => Ok(number(at)),
        _ => Ok(Number::Int(0)),
    };
    let bytes = data::generate(layout, Region::run(0, len), value).map_err(Error::input)?;
    let layout = Layout {
        shape: vec![len],
        ..layout.clone()
    };
    Ok(Expected::Start {
        values: Array { layout, bytes },
        scalars: count,
    })
}
