//! One buffer or image on the device, read and written by flat element index.

use super::cl::{Context, Mem, Part, Queue};
use super::fetch;
use super::link::Link;
use crate::data::{self, CHUNK_BYTES, Mapping, chunks};
use crate::expr::{Ref, Value};
use crate::model::{BufferAccess, DeviceInfo, Error, Layout, Number, Region, Result, Scalar};
use crate::plan::{Allocation, Fill, to_number};

const GUARD_BYTES: usize = 64 << 10;
/// As a float this is tiny and as an integer huge, so that nearly any write changes it.
const GUARD_BYTE: u8 = 0xa5;

pub struct Memory {
    pub allocation: Allocation,
    pub mem: Mem,
    /// The buffer around a guarded one, and the width of each band.
    parent: Option<(Mem, usize)>,
    can_fill: bool,
    /// Whether its contents may differ from its first.
    pub dirty: bool,
    /// Its first contents, where making them again would be slow.
    pub first: Option<Mem>,
    /// Its contents when timing began.
    pub snapshot: Option<Mem>,
}

/// The boxes of an image that hold a run of pixels, in order.
fn parts(
    [width, height, _]: [usize; 3],
    mut first: usize,
    end: usize,
) -> impl Iterator<Item = Part> {
    std::iter::from_fn(move || {
        let (origin, left) = (
            [
                first % width,
                first / width % height,
                first / (width * height),
            ],
            end - first,
        );
        let size = match origin {
            [0, 0, _] if left >= width * height => [width, height, left / (width * height)],
            [0, y, _] if left >= width => [width, (left / width).min(height - y), 1],
            [x, ..] => [left.min(width - x), 1, 1],
        };
        first += size.iter().product::<usize>();
        (left > 0).then_some((origin, size))
    })
}

fn pixels((_, size): Part) -> usize {
    size.iter().product()
}

impl Memory {
    pub fn new(
        context: &Context,
        queue: &Queue,
        info: &DeviceInfo,
        allocation: Allocation,
        guards: bool,
    ) -> Result<Self> {
        let (size, band) = (
            allocation.layout.size_bytes(),
            GUARD_BYTES.next_multiple_of(info.align_bytes),
        );
        // Sub-buffers came with OpenCL 1.1.
        let has_room = info.is_at_least(1, 1) && (size + 2 * band) as u64 <= info.max_alloc_bytes;
        let (mem, parent) = if guards && allocation.layout.image.is_none() && has_room {
            let parent = context.buffer(size + 2 * band, 0)?;
            [0, band + size]
                .into_iter()
                .try_for_each(|at| queue.write(&parent, at, &vec![GUARD_BYTE; band]))?;
            (parent.sub_buffer(band, size)?, Some((parent, band)))
        } else {
            let flags = access_flags(allocation.access, info);
            (plain(context, &allocation, flags)?, None)
        };
        // Oclgrind takes what a fill wrote to be uninitialised.
        let can_fill = info.is_at_least(1, 2) && info.kind != crate::model::DeviceKind::Simulator;
        Ok(Self {
            allocation,
            mem,
            parent,
            can_fill,
            dirty: true,
            first: None,
            snapshot: None,
        })
    }

    /// The same contents with or without guard bands, moved on the device so that nothing is uploaded again.
    pub fn with_guards(
        self,
        context: &Context,
        queue: &Queue,
        info: &DeviceInfo,
        guards: bool,
    ) -> Result<Self> {
        if self.layout().image.is_some() {
            return Ok(self);
        }
        let new = Self::new(context, queue, info, self.allocation.clone(), guards)?;
        new.restore(queue, &self.mem)
            .and_then(|()| queue.finish())?;
        Ok(Self {
            dirty: self.dirty,
            first: self.first,
            ..new
        })
    }

    pub fn layout(&self) -> &Layout {
        &self.allocation.layout
    }

    pub fn is_unguarded(&self) -> bool {
        self.parent.is_none() && self.layout().image.is_none()
    }

    /// For each band that was written: the first and last element. The band is made whole again.
    pub fn check_guards(&self, queue: &Queue) -> Result<Vec<(i64, i64)>> {
        let Some((parent, band)) = &self.parent else {
            return Ok(Vec::new());
        };
        let (mut bytes, mut found) = (vec![0; *band], Vec::new());
        for at in [0, band + self.layout().size_bytes()] {
            queue.read(parent, at, &mut bytes)?;
            if bytes.iter().fold(0, |any, byte| any | (byte ^ GUARD_BYTE)) != 0 {
                let ends = [
                    bytes.iter().position(|&byte| byte != GUARD_BYTE),
                    bytes.iter().rposition(|&byte| byte != GUARD_BYTE),
                ];
                let element = |end: Option<usize>| {
                    ((at + end.unwrap_or(0)) as i64 - *band as i64)
                        .div_euclid(self.layout().elem.size() as i64)
                };
                found.push(ends.map(element).into());
                queue.write(parent, at, &vec![GUARD_BYTE; *band])?;
            }
        }
        Ok(found)
    }

    /// From the resource's own format to its stand-in, and back.
    fn stand_in(&self) -> Option<[Mapping; 2]> {
        let format = self
            .layout()
            .image
            .filter(|_| self.allocation.stand_in.is_some())?;
        let (scalar, lanes) = (format.channel.scalar(), format.order.lanes());
        let one = if format.channel.is_normalized() {
            self.layout().white()
        } else {
            1.0
        };
        let own = if lanes == "rgb" { "rgb_" } else { lanes };
        Some([
            Mapping::channels(scalar, own, "rgba", one),
            Mapping::channels(scalar, if lanes == "l" { "r___" } else { "rgba" }, own, one),
        ])
    }

    fn read_run(&self, queue: &Queue, first: usize, out: &mut [u8]) -> Result<()> {
        let size = self.layout().elem.size();
        let count = out.len() / size;
        let read_parts = |mut out: &mut [u8], size: usize| {
            parts(self.layout().extent(), first, first + count).try_for_each(|part| {
                queue.read_image(
                    &self.mem,
                    part,
                    out.split_off_mut(..pixels(part) * size)
                        .expect("the parts cover the run"),
                )
            })
        };
        match self.stand_in() {
            Some([_, back]) => {
                let mut stored = vec![0; count * back.from_size];
                read_parts(&mut stored, back.from_size)?;
                out.copy_from_slice(&back.apply(&stored).expect("a copy cannot fail"));
                Ok(())
            }
            None if self.layout().image.is_some() => read_parts(out, size),
            None => queue.read(&self.mem, first * size, out),
        }
    }

    fn write_run(&self, queue: &Queue, first: usize, bytes: &[u8]) -> Result<()> {
        let size = self.layout().elem.size();
        self.check_within(Region::run(first, bytes.len() / size))?;
        if self.layout().image.is_none() {
            return queue.write(&self.mem, first * size, bytes);
        }
        let stored = self.stand_in().map(|[there, _]| {
            (
                there.apply(bytes).expect("a copy cannot fail"),
                there.to_size,
            )
        });
        let (mut rest, stored_size) = stored
            .as_ref()
            .map_or((bytes, size), |(bytes, size)| (bytes, *size));
        parts(self.layout().extent(), first, first + bytes.len() / size).try_for_each(|part| {
            queue.write_image(
                &self.mem,
                part,
                rest.split_off(..pixels(part) * stored_size)
                    .expect("the parts cover the run"),
            )
        })
    }

    fn check_within(&self, region: Region) -> Result<()> {
        match region.end() <= self.layout().len() && region.step > 0 {
            true => Ok(()),
            false => Err(Error::input(format!(
                "`{}` has no element {}",
                *self.allocation.name,
                region.end() - 1
            ))),
        }
    }

    pub fn read_region(&self, queue: &Queue, region: Region, out: &mut [u8]) -> Result<()> {
        self.check_within(region)?;
        let size = self.layout().elem.size();
        if region.len() == 0 {
            return Ok(());
        } else if region.is_contiguous() {
            return self.read_run(queue, region.first, out);
        }
        let mut span = Vec::new();
        for (row, out) in out.chunks_exact_mut(region.columns * size).enumerate() {
            for run in chunks(region.columns, size * region.step) {
                let picked = Region {
                    step: region.step,
                    ..Region::run(0, run.len())
                };
                span.resize(picked.end() * size, 0);
                self.read_run(
                    queue,
                    region.first + row * region.row_step + run.first * region.step,
                    &mut span,
                )?;
                data::gather(&span, size, picked, &mut out[run.first * size..]);
            }
        }
        Ok(())
    }

    /// Gives `visit` a run in pieces, each a multiple of `multiple` elements, with each piece's first index.
    pub fn scan(
        &self,
        queue: &Queue,
        run: Region,
        multiple: usize,
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        self.check_within(run)?;
        let (size, mut bytes) = (self.layout().elem.size(), Vec::new());
        let per_piece = (CHUNK_BYTES / size).max(1).next_multiple_of(multiple);
        (run.first..run.end())
            .step_by(per_piece)
            .try_for_each(|first| {
                bytes.resize(per_piece.min(run.end() - first) * size, 0);
                self.read_run(queue, first, &mut bytes)
                    .map(|()| visit(first, &bytes))
            })
    }

    /// Copies a run to the start of a buffer without leaving the device; `false` where that cannot be done.
    pub fn copy_to_buffer(&self, queue: &Queue, run: Region, to: &Mem) -> Result<bool> {
        self.check_within(run)?;
        let (size, mut at) = (self.layout().elem.size(), 0);
        if !run.is_contiguous() || self.allocation.stand_in.is_some() {
            return Ok(false);
        } else if self.layout().image.is_none() {
            return queue
                .copy(&self.mem, run.first * size, to, run.len() * size)
                .map(|()| true);
        }
        for part in parts(self.layout().extent(), run.first, run.end()) {
            queue.copy_image_to_buffer(&self.mem, part, to, at)?;
            at += pixels(part) * size;
        }
        Ok(true)
    }

    /// After a kernel wrote a stand-in: makes the channels that the real format lacks read as they would there.
    pub fn settle_stand_in(&self, queue: &Queue) -> Result<()> {
        chunks(self.layout().len(), self.layout().elem.size()).try_for_each(|run| {
            let mut bytes = vec![0; run.len() * self.layout().elem.size()];
            self.read_run(queue, run.first, &mut bytes)
                .and_then(|()| self.write_run(queue, run.first, &bytes))
        })
    }

    pub fn fill_with(&self, queue: &Queue, element: &[u8]) -> Result<()> {
        let pattern = if element.iter().all(|byte| *byte == element[0]) {
            &element[..1]
        } else {
            element
        };
        if self.can_fill
            && self.layout().image.is_none()
            && pattern.len().is_power_of_two()
            && pattern.len() <= 128
        {
            return queue.fill(&self.mem, pattern, self.layout().size_bytes());
        }
        let mut bytes = Vec::new();
        chunks(self.layout().len(), element.len()).try_for_each(|run| {
            if bytes.is_empty() {
                bytes = element.repeat(run.len());
            }
            self.write_run(queue, run.first, &bytes[..run.len() * element.len()])
        })
    }

    fn copy(&self, queue: &Queue, from: &Mem, to: &Mem) -> Result<()> {
        match self.layout().image {
            Some(_) => queue.copy_image(from, to, self.layout().extent()),
            None => queue.copy(from, 0, to, self.layout().size_bytes()),
        }
    }

    pub fn duplicate(&self, context: &Context, queue: &Queue) -> Result<Mem> {
        let copy = plain(context, &self.allocation, 0)?;
        self.copy(queue, &self.mem, &copy).map(|()| copy)
    }

    pub fn restore(&self, queue: &Queue, from: &Mem) -> Result<()> {
        self.copy(queue, from, &self.mem)
    }

    /// Gives it its first contents, and says how many bytes came from the host.
    pub fn refill(&self, queue: &Queue, link: &Link) -> Result<usize> {
        let (layout, fill) = (self.layout(), &self.allocation.fill);
        let (lanes, columns) = (layout.elem.scalars(), layout.elem.columns());
        let made = |value: &dyn Fn(usize, usize) -> Result<Number, String>| {
            chunks(layout.len(), layout.elem.size()).try_for_each(|run| {
                link.alive();
                let bytes = data::generate(layout, run, value).map_err(|why| {
                    fill.error(format!("`{}`, {why}", *self.allocation.name))
                        .help("change its init or its type")
                })?;
                self.write_run(queue, run.first, &bytes)
            })
        };
        match (&self.first, &fill.value) {
            (Some(first), _) => return self.restore(queue, first).map(|()| 0),
            (_, Fill::Pattern(element)) => return self.fill_with(queue, element).map(|()| 0),
            (_, Fill::Bytes(bytes)) => self.write_run(queue, 0, bytes),
            (_, Fill::Range) => made(&|index, lane| Ok(Number::Int((index * lanes + lane) as i64))),
            (_, Fill::Random(random)) => {
                let is_normalized = layout
                    .image
                    .is_some_and(|format| format.channel.is_normalized());
                made(&|index, lane| {
                    Ok(random.draw(
                        index * lanes + lane,
                        if is_normalized {
                            Scalar::F32
                        } else {
                            columns[lane].scalar
                        },
                    ))
                })
            }
            (_, Fill::Expr(expr)) => {
                let [width, height, _] = layout.extent();
                made(&|index, lane| {
                    let local = |at: Ref<'_>| match at.name {
                        "x" => index % width,
                        "y" => index / width % height,
                        "z" => index / (width * height),
                        "lane" => lane,
                        _ => index,
                    };
                    expr.eval(&|at| Ok(Some(Value::Int(local(at) as i64))))
                        .map(to_number)
                })
            }
            (_, Fill::Upload(key)) => fetch::data(link, *key, layout, |first, bytes| {
                self.write_run(queue, first, bytes)
            }),
        }?;
        Ok(layout.size_bytes())
    }
}

/// The simulator reports a forbidden access. On a real device its effect would be undefined.
fn access_flags(access: BufferAccess, info: &DeviceInfo) -> u64 {
    let is_simulator = info.kind == crate::model::DeviceKind::Simulator;
    match access {
        BufferAccess::ReadOnly if is_simulator => opencl3::memory::CL_MEM_READ_ONLY,
        BufferAccess::WriteOnly if is_simulator => opencl3::memory::CL_MEM_WRITE_ONLY,
        _ => 0,
    }
}

fn plain(context: &Context, allocation: &Allocation, flags: u64) -> Result<Mem> {
    let layout = &allocation.layout;
    match allocation.stand_in.or(layout.image) {
        Some(format) => context.image(format, layout.shape.len(), layout.extent()),
        None => context.buffer(layout.size_bytes(), flags),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn parts_cover_a_run_in_order(width in 1..5usize, height in 1..5usize, a in 0..60usize, b in 0..60usize) {
            let mut covered = Vec::new();
            for ([x, y, z], [w, h, d]) in super::parts([width, height, 60], a.min(b), a.max(b)) {
                prop_assert!(x + w <= width && y + h <= height);
                covered.extend((0..w * h * d).map(|at| ((z + at / (w * h)) * height + y + at / w % h) * width + x + at % w));
            }
            prop_assert_eq!(covered, (a.min(b)..a.max(b)).collect::<Vec<_>>());
        }
    }
}
