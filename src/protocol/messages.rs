//! The values that requests and replies carry.

use crate::data::Thumbnail;
use crate::model::{
    Diagnostic, Key, LaunchId, Layout, PerLaunch, PerResource, Place, Program, RawKernel,
    ResourceId, Severity,
};
use crate::plan::Resolved;
use serde::{Deserialize, Serialize};

/// A program with the hash of each file in place of the files, so that text travels once.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sources {
    pub program: Program,
    pub keys: Vec<Key>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadOptions {
    /// Resources keep their contents where their layouts allow.
    pub keep_state: bool,
    pub guards: bool,
    /// Keeps a copy of each resource's first contents, so that a reset needs no upload.
    pub resets_often: bool,
    /// Leaves the passes that run once to a replay.
    pub holds_once: bool,
    /// Takes thumbnails of the passes that run once.
    pub thumbnails: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stride {
    /// The first finishes a frame that was paused.
    Frames(u64),
    Pass,
    Round,
    /// Until this many launches and fills of the frame have run, and before any swap that follows.
    Operations(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mouse {
    pub x: f64,
    pub y: f64,
    pub down: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TimingMethod {
    Event,
    Wall,
}

impl TimingMethod {
    pub fn name(self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::Wall => "wall",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DeviceTest {
    Kernel,
    SubBuffer,
    FloatImage,
    NativeKernel,
}

/// How a picture gets from the device to the window, fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Route {
    Shared,
    Gl,
    Readback,
}

pub fn test_pattern(seed: u8, bytes: usize) -> Vec<u8> {
    (0..bytes).map(|at| (at % 251) as u8 ^ seed).collect()
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Built {
    /// `None` where the build failed.
    pub kernels: Option<Vec<RawKernel>>,
    pub log: String,
    /// Where the log's files are.
    pub folder: String,
    pub build_ns: u64,
}

/// Where things stand after a load or a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub frame: u64,
    pub paused: Option<Paused>,
    /// For each name, the allocation whose memory it has now.
    pub storage: PerResource<ResourceId>,
    /// Each launch as it last ran.
    pub launched: PerLaunch<Option<Resolved>>,
    pub overruns: Vec<Overrun>,
    /// Each `until` that was still false when its loop ran out of rounds, since the last reset.
    pub unmet: Vec<Place>,
    /// The buffers that have no guard bands.
    pub unguarded: Vec<ResourceId>,
    pub upload_ns: u64,
    pub upload_bytes: u64,
    pub run_ns: u64,
    /// Of the slowest pass that just ran, if the GPU's watchdog would not allow it much longer.
    pub watchdog_warning: Option<Diagnostic>,
    /// `None` until a probe's launch has run.
    pub probe: Option<Box<ProbeProgress>>,
    /// Of the launches that just ran, where they were asked for.
    pub thumbnails: Vec<PassThumbnails>,
}

/// What a launch read, and what it left. In a loop they are of its last round, where that is known beforehand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassThumbnails {
    pub launch: LaunchId,
    pub inputs: Vec<(ResourceId, Thumbnail)>,
    pub outputs: Vec<(ResourceId, Thumbnail)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProbeProgress {
    /// Shaped like the launch.
    pub layout: Layout,
    /// The launch that its values are from: the last of its pass.
    pub launch: LaunchId,
    pub frame: u64,
    /// How many launches and fills of the frame came before it.
    pub operation: usize,
    /// Of the innermost loop around it that has several.
    pub round: Option<usize>,
}

impl Progress {
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let warning = Diagnostic::new(
            Severity::Warning,
            "a loop ran out of rounds while `until` was still false",
        );
        let unmet = self.unmet.iter().map(move |place| {
            warning
                .clone()
                .at(place)
                .help("raise `repeat`, if the result should have settled")
        });
        unmet.chain(self.watchdog_warning.clone())
    }
}

/// A place inside a frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paused {
    /// The last launch.
    pub after: Option<LaunchId>,
    /// The index and round of each loop around it, outermost first.
    pub rounds: Vec<(Option<String>, usize)>,
    /// How many launches and fills of the frame have run.
    pub operations: usize,
}

/// A write that landed in a guard band.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overrun {
    pub launches: Vec<LaunchId>,
    pub resource: ResourceId,
    /// The first and last element written, negative before the start, and the buffer's length.
    pub elements: (i64, i64),
    pub len: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    pub frame_ns: Vec<u64>,
    /// For each launch of the plan, its sum over each frame.
    pub pass_ns: PerLaunch<Vec<u64>>,
    pub work: PerLaunch<Work>,
}

/// What one pass did in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub launches: u64,
    pub bytes: f64,
    pub flops: f64,
}

/// A long kernel and an empty one, each timed both ways.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimerCheck {
    pub long_event_ns: u64,
    pub long_wall_ns: u64,
    pub empty_event_ns: u64,
    pub empty_wall_ns: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Driver {
    /// `None` leaves the choice to the system's loader.
    pub library: Option<String>,
    /// Whether it is only a guess, whose absence is no problem.
    pub is_guess: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TransferTimes {
    pub upload_ns: u64,
    pub readback_ns: u64,
}
