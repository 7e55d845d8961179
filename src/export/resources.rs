//! How a host program makes each resource, fills it, and checks it.

use crate::data::{Array, Mapping, Random};
use crate::expr::{Expr, Value};
use crate::model::{Column, Elem, Error, Layout, ResourceId, Result, Scalar, UniqueNames};
use crate::plan::{Allocation, Expected, Fill, Op, Params, Plan, Planned, PlannedCheck, ViewPlace};

pub enum FirstContents {
    /// A view has its owner's.
    View(ViewPlace),
    Zeros,
    Range(Scalar),
    Random(Scalar, Random),
    File(String),
}

pub struct HostResource<'a> {
    pub id: ResourceId,
    pub allocation: &'a Allocation,
    /// On the device, which may need another image format than the project's.
    pub layout: Layout,
    /// Slowest axis first.
    pub shape: Vec<Expr>,
    pub contents: FirstContents,
    /// The lanes of a pixel that the project's format has, where the device's has more.
    pub kept_lanes: Option<Vec<usize>>,
}

pub enum HostExpected {
    /// A path, and how many of the output's first numbers it gives.
    File(String, usize),
    Resource(ResourceId),
}

pub struct HostCheck<'a> {
    pub planned: &'a PlannedCheck,
    pub expected: HostExpected,
    /// The output is taken as elements of this size, with these numbers in each.
    pub stride: usize,
    pub columns: Vec<Column>,
}

/// What a data file must hold.
pub enum DataNeed {
    FirstContents(ResourceId),
    /// By the check's position.
    Expected(usize),
}

/// Half precision is left out, since C has no type for it.
fn generated_scalar(allocation: &Allocation) -> Option<Scalar> {
    let layout = &allocation.layout;
    let (scalar, lanes) = layout.elem.vector()?;
    (layout.image.is_none() && lanes != 3 && scalar != Scalar::F16).then_some(scalar)
}

fn data_path(names: &mut UniqueNames, name: &str) -> String {
    format!("data/{}.bin", names.take(&name.replace(']', "")))
}

impl<'a> HostResource<'a> {
    fn of(id: ResourceId, planned: &'a Planned, params: &Params, files: &mut UniqueNames) -> Self {
        let allocation = &planned.plan.resources[id];
        let contents = match (
            allocation.view,
            &*allocation.fill,
            generated_scalar(allocation),
        ) {
            (Some(view), ..) => FirstContents::View(view),
            (_, Fill::Pattern(bytes), _)
                if bytes.iter().all(|&byte| byte == 0) && allocation.stand_in.is_none() =>
            {
                FirstContents::Zeros
            }
            (_, Fill::Pattern(bytes), _)
                if bytes.iter().all(|&byte| byte == 0) && allocation.is_output =>
            {
                FirstContents::Zeros
            }
            (_, Fill::Range, Some(scalar)) => FirstContents::Range(scalar),
            (_, Fill::Random(random), Some(scalar))
                if random
                    .range
                    .is_none_or(|(low, high)| low.abs().max(high.abs()) < 1e15) =>
            {
                FirstContents::Random(scalar, *random)
            }
            _ => FirstContents::File(data_path(files, &allocation.name)),
        };
        let mut layout = allocation.layout.clone();
        let lane_of = |lane: char| "rgba".find(lane).unwrap_or(0);
        let kept_lanes = allocation
            .stand_in
            .and(layout.image)
            .map(|own| own.order.lanes().chars().map(lane_of).collect());
        if let Some(format) = allocation.stand_in {
            (layout.elem, layout.image) = (format.elem(), Some(format));
        }
        Self {
            id,
            allocation,
            shape: shape_of(id, planned, params),
            layout,
            contents,
            kept_lanes,
        }
    }

    /// Values of the project's format, as the device holds them.
    pub fn device_bytes(&self, values: Array) -> Vec<u8> {
        let (Some(format), Some(_)) = (self.allocation.layout.image, &self.kept_lanes) else {
            return values.bytes;
        };
        let own = if format.order.lanes() == "rgb" {
            "rgb_"
        } else {
            format.order.lanes()
        };
        let one = if format.channel.is_normalized() {
            self.layout.white()
        } else {
            1.0
        };
        Mapping::channels(format.channel.scalar(), own, "rgba", one)
            .apply(&values.bytes)
            .expect("a copy cannot fail")
    }

    /// The resources that must be made before it.
    fn needs(&self, plan: &Plan) -> Vec<ResourceId> {
        let named = self
            .shape
            .iter()
            .flat_map(Expr::names)
            .filter_map(|name| plan.resource(name));
        named
            .chain(self.allocation.view.map(|view| view.owner))
            .collect()
    }
}

/// As written, unless a file or a kernel's type has had a say.
fn shape_of(id: ResourceId, planned: &Planned, params: &Params) -> Vec<Expr> {
    let actual = &planned.plan.resources[id].layout.shape;
    let written = planned.declared[id].shape.as_ref().filter(|written| {
        let sizes = written.iter().map(|term| {
            planned
                .plan
                .value_of(term, params)
                .ok()
                .and_then(|size| size.to_count().ok())
        });
        sizes.eq(actual.iter().copied().map(Some))
    });
    match written {
        Some(written) => written.iter().map(|term| term.value.clone()).collect(),
        None => actual
            .iter()
            .map(|&size| Expr::Literal(Value::Int(size as i64)))
            .collect(),
    }
}

/// clpad mends such an image between launches, and a host program would not.
fn check_stand_in(plan: &Plan, id: ResourceId) -> Result<()> {
    let image = &plan.resources[id];
    let is_moved = |op: &Op| match op {
        Op::Copy { from, .. } if from.candidates().any(|source| source == id) => true,
        Op::Launch(_) => false,
        _ => plan.changes(op, id),
    };
    let is_written_and_read = image.changes && plan.uses_of(id).any(|writes| !writes);
    if image.stand_in.is_some()
        && (is_written_and_read || plan.once.iter().chain(&plan.frame).any(is_moved))
    {
        let message = format!(
            "this device has no images like `{}` ({}), which passes hand on to each other",
            *image.name, image.layout
        );
        return Err(Error::limit(message)
            .at(&image.name.place)
            .help("give it order = \"RGBA\", or export for a device that has its format"));
    }
    Ok(())
}

/// In an order in which they can be made.
pub fn all_resources<'a>(
    planned: &'a Planned,
    params: &Params,
    files: &mut UniqueNames,
) -> Result<Vec<HostResource<'a>>> {
    let plan = &planned.plan;
    plan.resources
        .keys()
        .try_for_each(|id| check_stand_in(plan, id))?;
    let mut waiting = Vec::from_iter(
        plan.resources
            .keys()
            .map(|id| HostResource::of(id, planned, params, files)),
    );
    let mut is_made = vec![false; waiting.len()];
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |resource: &HostResource<'_>| {
            resource
                .needs(plan)
                .into_iter()
                .all(|need| is_made[usize::from(need)])
        };
        let next = waiting.remove(waiting.iter().position(is_ready).unwrap_or(0));
        is_made[usize::from(next.id)] = true;
        ordered.push(next);
    }
    Ok(ordered)
}

impl<'a> HostCheck<'a> {
    pub fn of(
        planned: &'a PlannedCheck,
        output: &HostResource<'_>,
        files: &mut UniqueNames,
    ) -> Self {
        let own = &output.allocation.layout;
        let mut file = |numbers| {
            HostExpected::File(
                data_path(files, &format!("{}_expected", *planned.check.output)),
                numbers,
            )
        };
        let expected = match &planned.expected {
            Expected::File(fitted) => file(fitted.layout.len() * own.elem.scalars()),
            Expected::Start { scalars, .. } => file(*scalars),
            Expected::Reference(_) => file(own.len() * own.elem.scalars()),
            Expected::Resource(other) => HostExpected::Resource(*other),
        };
        let (elem, lanes) = match (&output.layout.elem, &output.kept_lanes) {
            (&Elem::Vector(scalar, lanes), None) if lanes != 3 => (Elem::from(scalar), None),
            (elem, lanes) => (elem.clone(), lanes.as_ref()),
        };
        let all = elem.columns();
        let columns = lanes.map_or(all.clone(), |lanes| {
            lanes.iter().map(|&lane| all[lane].clone()).collect()
        });
        Self {
            planned,
            expected,
            stride: elem.size(),
            columns,
        }
    }
}
