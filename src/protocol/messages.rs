use crate::data::{Bucket, Summary};
use crate::model::{
    DeviceInfo, Diagnostic, Error, Key, Place, PlatformInfo, Program, RawKernel, Region, Severity,
    TestOutcome,
};
use crate::plan::{Plan, Resolved};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Resources are named by their index in the plan, and follow swaps.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Names the drivers installed on the worker's machine, with Oclgrind even where the environment leaves it out.
    Drivers {
        with_simulator: bool,
    },
    /// Loads a driver and lists its platforms. A worker loads one driver in its life. Image formats need a context,
    /// which is slow to make, so they come only with `formats`.
    List {
        driver: Option<String>,
        formats: bool,
        env: Vec<(String, String)>,
    },
    Open {
        platform: usize,
        device: usize,
        with_gl: bool,
    },
    /// Builds the program that plans run.
    Build(Sources),
    /// Builds another program, and runs one work-item of `kernel` on a buffer of `count` `uint`s.
    Evaluate {
        sources: Sources,
        kernel: String,
        count: usize,
    },
    Load(Box<Plan>, LoadOptions),
    /// The answers to each kind of [`Need`]. Data comes in chunks of whole elements.
    Sources(Vec<Arc<str>>),
    Hash(Key),
    Chunk(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The data that was asked for cannot be had.
    Abandon,
    /// The link is up. It has no reply.
    Beat,
    Run {
        stride: Stride,
        mouse: Mouse,
    },
    Read {
        resource: usize,
        region: Region,
    },
    /// `columns` picks from the element's; `bins` is 0 for no histogram.
    Summarise {
        resource: usize,
        columns: Option<Vec<usize>>,
        bins: usize,
    },
    Buckets {
        resource: usize,
        column: usize,
        run: Region,
        width: usize,
    },
    /// Times frames from the same state for about `budget_ns`, and at least one.
    Sample {
        budget_ns: u64,
        cold: bool,
        timer: Timer,
    },
    CheckTimer,
    /// Times moving `bytes` to the device and back.
    Transfer {
        bytes: usize,
    },
    Test(DeviceTest),
    /// Takes memory for pictures, whose descriptor was sent just before, in place of what `slot` had.
    Attach {
        slot: usize,
        route: Route,
        bytes: usize,
    },
    /// Copies a region into a slot.
    Present {
        resource: usize,
        region: Region,
        slot: usize,
    },
    /// Writes [`test_pattern`] into a slot by way of the device.
    Prove {
        slot: usize,
        seed: u8,
        bytes: usize,
    },
}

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
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stride {
    /// The first finishes a frame that was paused.
    Frames(u64),
    Pass,
    Round,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mouse {
    pub x: f64,
    pub y: f64,
    pub down: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Timer {
    Event,
    Wall,
}

impl Timer {
    pub fn name(self) -> &'static str {
        ["event", "wall"][self as usize]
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
pub enum Message {
    /// The link is up.
    Beat,
    /// Work is going on: the time limit starts again.
    Alive,
    Note(Note),
    Reply(Result<Reply, Error>),
}

/// What a worker says while it works.
#[derive(Debug, Serialize, Deserialize)]
pub enum Note {
    /// The launches now in the queue, to blame if nothing more is heard.
    Running(Vec<usize>),
    Need(Need),
    Printed(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Need {
    /// These files of the program, by position.
    Sources(Vec<usize>),
    /// The hash of an upload's contents, and the contents.
    Hash(Key),
    Data(Key),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Drivers(Vec<Driver>),
    Platforms(Vec<PlatformInfo>),
    Device(Box<DeviceInfo>),
    Built(Built),
    Values(Vec<u32>),
    Progress(Progress),
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    Summary(Summary, Vec<u64>),
    Buckets(Vec<Bucket>),
    Samples(Samples),
    Timer(TimerCheck),
    /// Nanoseconds to the device and from it.
    Transfer(u64, u64),
    Tested(TestOutcome),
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
    pub storage: Vec<usize>,
    /// Each launch as it last ran.
    pub launched: Vec<Option<Resolved>>,
    pub overruns: Vec<Overrun>,
    /// Each `until` that was still false when its loop ran out of rounds, since the last reset.
    pub unmet: Vec<Place>,
    /// The buffers that have no guard bands.
    pub unguarded: Vec<usize>,
    pub upload_ns: u64,
    pub upload_bytes: u64,
    pub run_ns: u64,
}

impl Progress {
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let warning = Diagnostic::new(
            Severity::Warning,
            "a loop ran out of rounds while `until` was still false",
        );
        self.unmet.iter().map(move |place| {
            warning
                .clone()
                .at(place)
                .help("raise `repeat`, if the result should have settled")
        })
    }
}

/// A place inside a frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paused {
    /// The last launch.
    pub after: Option<usize>,
    /// The index and round of each loop around it, outermost first.
    pub rounds: Vec<(Option<String>, usize)>,
}

/// A write that landed in a guard band.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overrun {
    pub launches: Vec<usize>,
    pub resource: usize,
    /// The first and last element written, negative before the start, and the buffer's length.
    pub elements: (i64, i64),
    pub len: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    pub frame_ns: Vec<u64>,
    /// For each launch of the plan, its sum over each frame.
    pub pass_ns: Vec<Vec<u64>>,
    pub work: Vec<Work>,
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
