//! What each check compares its output with.

use super::resources::numbers;
use super::scope::Scope;
use super::{OpenData, Params, Plan};
use crate::data::{self, Array, Fitted, ReadOptions, Want};
use crate::model::{Error, Layout, Override, Region, ResourceId, Result};
use crate::project::{Check, CheckAgainst, Project};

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
    File(Fitted),
    /// The output's first elements; of the last, only the first `scalars` of all count.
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
        let expected = expected(check, &plan.resources[output].layout, plan, &scope, open);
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
    layout: &Layout,
    plan: &Plan,
    scope: &Scope<'_>,
    open: OpenData<'_>,
) -> Result<Expected> {
    Ok(match &*check.against {
        CheckAgainst::Reference(set) => Expected::Reference(set.clone()),
        CheckAgainst::SameAs(name) => {
            let index = plan
                .resource(name)
                .expect("the project's names are checked");
            match &plan.resources[index].layout {
                other if other.elem == layout.elem && other.len() == layout.len() => {
                    Expected::Resource(index)
                }
                other => {
                    return Err(
                        Error::input(format!("it is {layout}, but `{name}` is {other}"))
                            .help("compare like with like"),
                    );
                }
            }
        }
        CheckAgainst::File(path) => {
            let shape = Some(layout.shape.clone());
            let want = match layout.image {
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
            };
            let (_, file) = open(
                path,
                &ReadOptions {
                    resource: check.output.value.clone(),
                    ..ReadOptions::default()
                },
            )?;
            Expected::File(data::fit(&file, &want).map_err(|error| error.context(path.display()))?)
        }
        CheckAgainst::Values(values) => {
            let (values, lanes) = (numbers(values, scope)?, layout.elem.scalars());
            let len = values.len().div_ceil(lanes);
            if len > layout.len() {
                return Err(Error::input(format!(
                    "it lists {} numbers, but {layout} holds {}",
                    values.len(),
                    layout.len() * lanes
                ))
                .help("shorten the list"));
            }
            let value = |index, lane| {
                Ok(values
                    .get(index * lanes + lane)
                    .copied()
                    .unwrap_or(crate::model::Number::Int(0)))
            };
            let bytes = data::generate(layout, Region::run(0, len), value).map_err(Error::input)?;
            Expected::Start {
                values: Array {
                    layout: Layout {
                        shape: vec![len],
                        ..layout.clone()
                    },
                    bytes,
                },
                scalars: values.len(),
            }
        }
    })
}
