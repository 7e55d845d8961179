//! Resources that share memory, and the rules for using and copying them.

use super::Allocation;
use crate::model::{Error, PerResource, ResourceId, Result, units};
use std::ops::Range;

/// Some bytes of a resource that has memory of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct MemorySpan {
    pub owner: ResourceId,
    pub bytes: Range<usize>,
}

impl MemorySpan {
    pub fn of(id: ResourceId, resources: &PerResource<Allocation>) -> Self {
        let resource = &resources[id];
        let (owner, start) = resource
            .view
            .map_or((id, 0), |view| (view.owner, view.offset_bytes));
        Self {
            owner,
            bytes: start..start + resource.layout.size_bytes(),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.owner == other.owner
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

pub fn overlap(a: ResourceId, b: ResourceId, resources: &PerResource<Allocation>) -> bool {
    MemorySpan::of(a, resources).overlaps(&MemorySpan::of(b, resources))
}

/// Whether both are all of one buffer. A kernel then gets that same buffer for each, as OpenCL allows.
pub fn are_one_buffer(a: ResourceId, b: ResourceId, resources: &PerResource<Allocation>) -> bool {
    let span = MemorySpan::of(a, resources);
    let are_buffers = [a, b]
        .iter()
        .all(|&id| resources[id].layout.image.is_none());
    are_buffers
        && span == MemorySpan::of(b, resources)
        && span == MemorySpan::of(span.owner, resources)
}

/// A copy moves bytes, so both ends must hold as many numbers of one type.
pub fn check_copy(
    from: ResourceId,
    to: ResourceId,
    resources: &PerResource<Allocation>,
) -> Result<()> {
    let [source, target] = [from, to].map(|id| &resources[id]);
    let refuse = |why: String, help: &str| {
        let message = format!(
            "cannot copy `{}` to `{}`: {why}",
            *source.name, *target.name
        );
        Err(Error::input(message).help(help))
    };
    let [has, takes] = [source, target].map(|end| &end.layout);
    if has.size_bytes() != takes.size_bytes() {
        let [given, needed] = [has, takes].map(|layout| units::count(layout.size_bytes(), "byte"));
        let why = format!("{has} has {given}, and {takes} has {needed}");
        return refuse(
            why,
            "give them one size; to copy a part of a buffer, add a view of that part",
        );
    }
    let scalars = [has, takes].map(|layout| layout.elem.vector().map(|(scalar, _)| scalar));
    if has.elem != takes.elem && (scalars[0] != scalars[1] || scalars[0].is_none()) {
        let why = format!("a copy does not convert {} to {}", has.elem, takes.elem);
        return refuse(
            why,
            "convert in a kernel; to take the bytes as they are, copy through a view of that type",
        );
    }
    if overlap(from, to, resources) {
        return refuse(
            "they share memory".into(),
            "copy through a buffer of its own",
        );
    }
    Ok(())
}
