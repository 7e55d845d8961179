//! Reading and summing up a resource where it is, so that only the answer travels.

use super::machine::Machine;
use crate::data::{self, Bucket, Summary};
use crate::model::{Key, KeyMaker, Region, ResourceId, Result};
use crate::protocol::calls::{FindNonFinite, Fingerprint, ReadRegion, Summarise, ThinColumn};
use serde_bytes::ByteBuf;

pub fn read_region(machine: &Machine<'_>, call: ReadRegion) -> Result<ByteBuf> {
    let memory = machine.memory(call.resource)?;
    Ok(memory.read(&machine.queue, call.region)?.into())
}

pub fn thin_column(machine: &Machine<'_>, call: ThinColumn) -> Result<Vec<Bucket>> {
    let memory = machine.memory(call.resource)?;
    let elem = &memory.layout().elem;
    let mut buckets = Vec::new();
    if let Some(column) = elem.columns().get(call.column) {
        memory.scan(&machine.queue, call.run, call.width, |first, bytes| {
            buckets.extend(data::buckets(first, bytes, elem, column, call.width));
        })?;
    }
    Ok(buckets)
}

/// The summary, and the count in each bin of a histogram over its range.
pub fn summarise(machine: &Machine<'_>, call: Summarise) -> Result<(Summary, Vec<u64>)> {
    let memory = machine.memory(call.resource)?;
    let elem = &memory.layout().elem;
    let mut columns = elem.columns();
    if let Some(picked) = call.columns {
        columns = picked
            .iter()
            .filter_map(|&at| columns.get(at).cloned())
            .collect();
    }
    let mut summary = Summary::default();
    scan_values(machine, call.resource, |first, bytes| {
        data::summarise(&mut summary, first, bytes, elem, &columns);
    })?;
    let mut counts = vec![0; call.bins];
    if let Some((low, high)) = summary.range.filter(|_| call.bins > 0) {
        let range = (low.to_f64(), high.to_f64());
        scan_values(machine, call.resource, |_, bytes| {
            data::histogram(&mut counts, bytes, elem, &columns, range)
        })?;
    }
    Ok((summary, counts))
}

pub fn find_non_finite(machine: &Machine<'_>, call: FindNonFinite) -> Result<Option<usize>> {
    let elem = &machine.memory(call.resource)?.layout().elem;
    let mut nearest = None;
    scan_values(machine, call.resource, |first, bytes| {
        call.search.scan(&mut nearest, first, bytes, elem)
    })?;
    Ok(nearest)
}

/// Gives `visit` runs of elements, each with its first index. It leaves out a probe's work-items that have no value.
fn scan_values(
    machine: &Machine<'_>,
    resource: ResourceId,
    mut visit: impl FnMut(usize, &[u8]),
) -> Result<()> {
    let memory = machine.memory(resource)?;
    let whole = Region::run(0, memory.layout().len());
    let size = memory.layout().elem.size();
    let mut mask = Vec::new();
    if resource == machine.plan.probe_values() {
        mask.resize(whole.len(), 0);
        let reached = machine.memory(machine.plan.probe_mask())?;
        reached.read_region(&machine.queue, whole, &mut mask)?;
    }
    memory.scan(&machine.queue, whole, 1, |first, bytes| {
        machine.link.alive();
        let Some(mask) = mask.get(first..first + bytes.len() / size) else {
            return visit(first, bytes);
        };
        let mut start = 0;
        for run in mask.chunk_by(|a, b| a == b) {
            if run[0] != 0 {
                visit(first + start, &bytes[start * size..][..run.len() * size]);
            }
            start += run.len();
        }
    })
}

pub fn fingerprint(machine: &Machine<'_>, call: Fingerprint) -> Result<Vec<Key>> {
    let of_resource = |&resource: &ResourceId| {
        let elem = &machine.memory(resource)?.layout().elem;
        let columns = elem.columns();
        let used: usize = columns.iter().map(|column| column.scalar.size()).sum();
        let mut maker = KeyMaker::default();
        scan_values(machine, resource, |_, bytes| {
            if used == elem.size() {
                return maker.add(bytes);
            }
            let mut packed = Vec::with_capacity(bytes.len());
            for element in bytes.chunks_exact(elem.size()) {
                for column in &columns {
                    packed.extend_from_slice(&element[column.offset..][..column.scalar.size()]);
                }
            }
            maker.add(&packed);
        })?;
        Ok(maker.finish())
    };
    call.resources.iter().map(of_resource).collect()
}
