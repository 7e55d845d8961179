//! What a run of a recording kernel is asked, and what it answers. The structs mirror those in `recorder.cl`.

use super::log::RawValue;
use super::recording::Location;
use super::sites::{SiteId, VariableId};
use super::value::RecordedValue;
use bytemuck::{Pod, Zeroable};

const NONE: u32 = u32::MAX;
const OUT_OF_BOUNDS: u32 = 1;
const STEP_LIMIT: u32 = 2;
const HITS: usize = 256;
const SAMPLE_WORDS: usize = 34;
const LOG_WORDS: u32 = 16 << 20;
/// A stray access to global memory goes here.
const SCRATCH_BYTES: usize = 64 << 10;

/// Which of the kernel's added arguments the answers come back in.
pub const CONTROL_BUFFER: usize = 0;
pub const LOG_BUFFER: usize = 2;

/// Which of a work-item's steps are kept, and when it is taken never to end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StepWindow {
    pub first_step: u32,
    pub steps: u32,
    pub step_limit: u32,
}

/// Asks which work-items write to some memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Watch {
    pub location: Location,
    /// Counts only what the recorded work-item's group writes before it has passed this many barriers.
    pub before_barriers: Option<u32>,
}

/// Asks each work-item of the recorded one's group for a variable, as it is on one arrival at a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub(super) variable: VariableId,
    pub(super) site: SiteId,
    pub(super) arrival: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunRequest {
    /// Without the launch's offset.
    pub item: Option<[u32; 3]>,
    pub window: StepWindow,
    pub watch: Option<Watch>,
    pub sample: Option<Sample>,
    /// Whether only a NaN counts as an origin.
    pub ignores_infinities: bool,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeviceRequest {
    watch_offset: u64,
    watch_bytes: u64,
    item: [u32; 3],
    first_step: u32,
    window_steps: u32,
    step_limit: u32,
    log_words: u32,
    watch_region: u32,
    watch_barriers: u32,
    sample_variable: u32,
    sample_site: u32,
    sample_arrival: u32,
    ignores_infinities: u32,
    padding: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct RunAnswers {
    pub(super) words: u32,
    pub(super) steps: u32,
    pub(super) is_log_full: u32,
    pub(super) barriers_before: u32,
    stop: u32,
    stop_step: u32,
    origin_step: u32,
    pub local_id: [u32; 3],
    pub local_size: [u32; 3],
    first_out_of_bounds: u32,
    first_endless: u32,
    first_non_finite: u32,
    is_aborted: u32,
    pub hit_count: u32,
    hits: [Hit; HITS],
}

/// A write to the watched memory.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// Counted along the first axis first.
    pub item: u32,
    pub step: u32,
}

/// The first bytes and the size of each argument that a recording kernel adds.
///
/// `extents` has an entry for each of its own arguments: a buffer's bytes, or an image's pixels along each axis.
pub fn buffers(request: &RunRequest, extents: &[[u64; 3]]) -> [(Vec<u8>, usize); 4] {
    let answers = RunAnswers {
        origin_step: NONE,
        first_out_of_bounds: NONE,
        first_endless: NONE,
        first_non_finite: NONE,
        ..RunAnswers::zeroed()
    };
    let request = request.for_device();
    let control = [bytemuck::bytes_of(&request), bytemuck::bytes_of(&answers)].concat();
    let whole = |bytes: Vec<u8>| {
        let size = bytes.len().max(8);
        (bytes, size)
    };
    [
        whole(control),
        whole(bytemuck::cast_slice(extents).to_vec()),
        (Vec::new(), 4 * LOG_WORDS as usize),
        whole(vec![0; SCRATCH_BYTES]),
    ]
}

impl RunRequest {
    fn for_device(&self) -> DeviceRequest {
        let location = self.watch.map(|watch| watch.location);
        let before_barriers = self.watch.and_then(|watch| watch.before_barriers);
        DeviceRequest {
            watch_offset: location.map_or(0, |location| location.offset),
            watch_bytes: location.map_or(0, |location| location.bytes),
            watch_region: location.map_or(NONE, |location| location.region.0),
            watch_barriers: before_barriers.unwrap_or(NONE),
            item: self.item.unwrap_or([NONE; 3]),
            first_step: self.window.first_step,
            window_steps: self.window.steps,
            step_limit: self.window.step_limit,
            // The samples lie where the log would.
            log_words: if self.sample.is_some() { 0 } else { LOG_WORDS },
            sample_variable: self.sample.map_or(0, |sample| sample.variable.0 + 1),
            sample_site: self.sample.map_or(NONE, |sample| sample.site.0),
            sample_arrival: self.sample.map_or(0, |sample| sample.arrival),
            ignores_infinities: self.ignores_infinities.into(),
            padding: 0,
        }
    }
}

fn unless_none(number: u32) -> Option<u32> {
    (number != NONE).then_some(number)
}

impl RunAnswers {
    /// Where they lie in the control buffer.
    pub const BYTES: std::ops::Range<usize> =
        size_of::<DeviceRequest>()..size_of::<DeviceRequest>() + size_of::<Self>();

    pub fn read(bytes: &[u8]) -> Option<Self> {
        bytemuck::try_pod_read_unaligned(bytes).ok()
    }

    pub fn log_bytes(&self) -> usize {
        4 * self.words.min(LOG_WORDS) as usize
    }

    /// The lowest work-item that made a bad access.
    pub fn first_out_of_bounds(&self) -> Option<u32> {
        unless_none(self.first_out_of_bounds)
    }

    /// A work-item that reached the step limit. The others were then cut short.
    pub fn first_endless(&self) -> Option<u32> {
        unless_none(self.first_endless)
    }

    pub fn first_non_finite(&self) -> Option<u32> {
        unless_none(self.first_non_finite)
    }

    /// The recorded work-item's step that first made a NaN or an infinity.
    pub fn origin_step(&self) -> Option<u32> {
        unless_none(self.origin_step)
    }

    /// The step at which the recorded work-item was stopped.
    pub(super) fn stop_step(&self) -> Option<u32> {
        (self.stop != 0).then_some(self.stop_step)
    }

    /// The step at which the recorded work-item made a bad access.
    pub fn out_of_bounds_step(&self) -> Option<u32> {
        (self.stop == OUT_OF_BOUNDS).then_some(self.stop_step)
    }

    pub(super) fn has_reached_limit(&self) -> bool {
        self.stop == STEP_LIMIT
    }

    /// The latest ones, oldest first.
    pub fn hits(&self) -> Vec<Hit> {
        let count = self.hit_count as usize;
        let kept = count.saturating_sub(HITS)..count;
        kept.map(|index| self.hits[index % HITS]).collect()
    }

    pub fn sample_bytes(&self) -> usize {
        let items = self.local_size.iter().map(|&size| size as usize);
        let items = items.fold(1, usize::saturating_mul);
        4 * items.saturating_mul(SAMPLE_WORDS).min(LOG_WORDS as usize)
    }
}

/// For each work-item of the group, its value. `None` for one that did not come that far.
pub fn read_samples(bytes: &[u8]) -> Vec<Option<RecordedValue>> {
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
    let sample = |slot: &[u32]| {
        let raw = RawValue::at(slot, 1);
        let number =
            raw.and_then(|raw| Some(RecordedValue::of_bytes(&raw.elem()?, raw.bytes(slot))));
        (slot[0] == 1).then(|| number.unwrap_or(RecordedValue::Unknown))
    };
    words.chunks_exact(SAMPLE_WORDS).map(sample).collect()
}
