//! Reading and summing up a resource where it is, so that only the answer travels.

use super::machine::Machine;
use crate::data::{self, Bucket, Summary};
use crate::model::{Region, Result};
use crate::protocol::calls::{ReadRegion, Summarise, ThinColumn};
use serde_bytes::ByteBuf;

pub fn read_region(machine: &Machine<'_>, call: ReadRegion) -> Result<ByteBuf> {
    let memory = machine.memory(call.resource)?;
    let mut bytes = vec![0; call.region.len() * memory.layout().elem.size()];
    memory.read_region(&machine.queue, call.region, &mut bytes)?;
    Ok(bytes.into())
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
    let whole = Region::run(0, memory.layout().len());
    let mut columns = elem.columns();
    if let Some(picked) = call.columns {
        columns = picked
            .iter()
            .filter_map(|&at| columns.get(at).cloned())
            .collect();
    }
    let mut summary = Summary::default();
    memory.scan(&machine.queue, whole, 1, |first, bytes| {
        machine.link.alive();
        data::summarise(&mut summary, first, bytes, elem, &columns);
    })?;
    let mut counts = vec![0; call.bins];
    if let Some((low, high)) = summary.range.filter(|_| call.bins > 0) {
        let range = (low.to_f64(), high.to_f64());
        memory.scan(&machine.queue, whole, 1, |_, bytes| {
            data::histogram(&mut counts, bytes, elem, &columns, range)
        })?;
    }
    Ok((summary, counts))
}
