//! Giving a buffer or an image the contents that it has after a reset.

use super::storage::Memory;
use crate::data::{self, Random, chunks};
use crate::expr::{Expr, Ref, Value};
use crate::model::{Layout, Number, Result, Scalar};
use crate::plan::{Fill, to_number};
use crate::worker::cl::Queue;
use crate::worker::fetch;
use crate::worker::link::Link;

/// Says how many bytes came from the host.
pub fn refill(memory: &Memory, queue: &Queue, link: &Link) -> Result<usize> {
    if let Some(first) = &memory.first {
        memory.restore(queue, first)?;
        return Ok(0);
    }
    let layout = memory.layout();
    let lanes = layout.elem.scalars();
    let generate = |value: NumberAt<'_>| write_generated(memory, queue, link, value);
    match &*memory.allocation.fill {
        Fill::Pattern(element) => {
            memory.fill_with(queue, element)?;
            return Ok(0);
        }
        Fill::Bytes(bytes) => memory.write_run(queue, 0, bytes)?,
        Fill::Range => generate(&|index, lane| Ok(Number::Int((index * lanes + lane) as i64)))?,
        Fill::Random(random) => generate(&random_numbers(random, layout))?,
        Fill::Expr(expr) => generate(&computed_numbers(expr, layout))?,
        Fill::Upload(key) => {
            let write = |first, bytes: &[u8]| memory.write_run(queue, first, bytes);
            fetch::data(link, *key, layout, write)?;
        }
    }
    Ok(layout.size_bytes())
}

/// Gives the number for an element's index and a lane of it.
type NumberAt<'a> = &'a dyn Fn(usize, usize) -> Result<Number, String>;

fn write_generated(memory: &Memory, queue: &Queue, link: &Link, value: NumberAt<'_>) -> Result<()> {
    let layout = memory.layout();
    let allocation = &memory.allocation;
    for run in chunks(layout.len(), layout.elem.size()) {
        link.alive();
        let bytes = data::generate(layout, run, value).map_err(|why| {
            let message = format!("`{}`, {why}", *allocation.name);
            allocation
                .fill
                .error(message)
                .help("change its init or its type")
        })?;
        memory.write_run(queue, run.first, &bytes)?;
    }
    Ok(())
}

fn random_numbers(
    random: &Random,
    layout: &Layout,
) -> impl Fn(usize, usize) -> Result<Number, String> {
    let mut scalars: Vec<Scalar> = layout
        .elem
        .columns()
        .iter()
        .map(|column| column.scalar)
        .collect();
    // Kernels see a normalized image's integers as fractions.
    if layout
        .image
        .is_some_and(|format| format.channel.is_normalized())
    {
        scalars.fill(Scalar::F32);
    }
    move |index, lane| Ok(random.draw(index * scalars.len() + lane, scalars[lane]))
}

fn computed_numbers(
    expr: &Expr,
    layout: &Layout,
) -> impl Fn(usize, usize) -> Result<Number, String> {
    let [width, height, _] = layout.extent();
    move |index, lane| {
        let local = |at: Ref<'_>| match at.name {
            "x" => index % width,
            "y" => index / width % height,
            "z" => index / (width * height),
            "lane" => lane,
            _ => index,
        };
        let value = expr.eval(&|at| Ok(Some(Value::Int(local(at) as i64))))?;
        Ok(to_number(value))
    }
}
