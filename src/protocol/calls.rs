//! What the engine can ask of a worker. Each request names the type of its reply.

use super::messages::{
    Built, DeviceTest, Driver, LoadOptions, Mouse, Progress, Samples, Sources, Stride, TimerCheck,
    TimingMethod, TransferTimes,
};
use super::replay::{ProbeBinding, Replayed, Stage, TrialTime, TriedVariant};
use super::sharing::SlotMemory;
use crate::data::{Bucket, NonFiniteSearch, Summary};
use crate::model::{
    DeviceInfo, Key, LaunchId, PlatformInfo, Region, ResourceId, Result, TestOutcome,
};
use crate::plan::Plan;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// One kind of request.
pub trait RemoteCall: Sized {
    type Output;

    fn into_request(self) -> Request;

    /// `None` for a reply to another kind of request.
    fn output_of(reply: Reply) -> Option<Self::Output>;

    /// The worker's side: `work` must give the type that the engine expects.
    fn answer(self, work: impl FnOnce(Self) -> Result<Self::Output>) -> Result<Reply>;
}

/// Declares a struct for each request, and the two enums in which requests and replies travel.
macro_rules! calls {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? } -> $output:ty;)*) => {
        #[derive(Debug, Serialize, Deserialize)]
        pub enum Request {
            $($name($name),)*
        }

        #[derive(Debug, Serialize, Deserialize)]
        pub enum Reply {
            $($name($output),)*
        }

        impl Request {
            /// For the log.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }
        }

        $(
            $(#[$doc])*
            #[derive(Debug, Serialize, Deserialize)]
            pub struct $name {
                $(pub $field: $type,)*
            }

            impl RemoteCall for $name {
                type Output = $output;

                fn into_request(self) -> Request {
                    Request::$name(self)
                }

                fn output_of(reply: Reply) -> Option<$output> {
                    match reply {
                        Reply::$name(output) => Some(output),
                        _ => None,
                    }
                }

                fn answer(self, work: impl FnOnce(Self) -> Result<$output>) -> Result<Reply> {
                    work(self).map(Reply::$name)
                }
            }
        )*
    };
}

// A resource's id follows swaps: it names the memory that the resource has now.
calls! {
    /// Names the drivers on the worker's machine. `with_simulator` adds Oclgrind even where the
    /// environment leaves it out.
    ListDrivers { with_simulator: bool } -> Vec<Driver>;

    /// Loads a driver and lists its platforms. A worker loads one driver in its life. Image formats
    /// need a context, which is slow to make, so they come only with `formats`.
    ListPlatforms {
        driver: Option<String>,
        formats: bool,
        env: Vec<(String, String)>,
    } -> Vec<PlatformInfo>;

    OpenDevice { platform: usize, device: usize, with_gl: bool } -> Box<DeviceInfo>;

    /// Builds one of the programs that plans run.
    BuildProgram { name: String, sources: Sources } -> Built;

    /// Builds another program, and gives its binary, which is empty if it does not build.
    BuildBinary { sources: Sources } -> (Built, ByteBuf);

    /// Builds another program, and runs one work-item of `kernel` on a buffer of `count` `uint`s.
    Evaluate { sources: Sources, kernel: String, count: usize } -> Vec<u32>;

    LoadPlan { plan: Box<Plan>, options: LoadOptions } -> Progress;

    Advance { stride: Stride, mouse: Mouse, thumbnails: bool } -> Progress;

    /// Pauses just after a launch's last run in a frame. Asked again, it goes back into the same frame.
    AdvanceToPass { launch: LaunchId, mouse: Mouse } -> Progress;

    ReadRegion { resource: ResourceId, region: Region } -> ByteBuf;

    /// Gives a summary and a histogram. `columns` picks from the element's; `bins` is 0 for no
    /// histogram.
    Summarise {
        resource: ResourceId,
        columns: Option<Vec<usize>>,
        bins: usize,
    } -> (Summary, Vec<u64>);

    FindNonFinite { resource: ResourceId, search: NonFiniteSearch } -> Option<usize>;

    /// Thins a column to the lowest and highest value of each `width` elements.
    ThinColumn { resource: ResourceId, column: usize, run: Region, width: usize } -> Vec<Bucket>;

    /// Times frames from the same state for about `budget_ns`, and at least one.
    SampleFrames { budget_ns: u64, cold: bool, timer: TimingMethod } -> Samples;

    /// Builds a rewritten kernel, which is known by `key` until the next program is built.
    BuildVariant { key: Key, sources: Sources, kernel: String } -> Built;

    /// Runs up to `count` launches and fills of a stage, and stops before the next.
    Replay { stage: Stage, count: usize, lists: bool, mouse: Mouse } -> Box<Replayed>;

    /// Between stages: keeps the resources' contents the first time after a load, and later puts them back.
    Checkpoint {} -> ();

    /// Runs the launch that a replay stopped before, or a variant of it. `can_undo` costs a copy of its outputs.
    TryLaunch { stage: Stage, variant: Option<TriedVariant>, can_undo: bool } -> TrialTime;

    /// The local size that the driver picks for a trivial kernel of this global size.
    ChosenGroupSize { global: Vec<usize> } -> [u32; 3];

    UndoLaunch {} -> ();

    /// Reads one of the buffers that the last variant was given.
    ReadAddedBuffer { index: usize, bytes: std::ops::Range<usize> } -> ByteBuf;

    /// A hash of each resource's numbers, without any padding between them.
    Fingerprint { resources: Vec<ResourceId> } -> Vec<Key>;

    /// It stays through loads, so it must be set again before each.
    SetProbe { probe: Option<ProbeBinding> } -> ();

    /// Runs to the end of the frame for the probe's sake, and puts everything else back.
    PeekFrame { mouse: Mouse } -> Progress;

    CheckTimer {} -> TimerCheck;

    /// Times moving `bytes` to the device and back.
    TimeTransfer { bytes: usize } -> TransferTimes;

    RunDeviceTest { test: DeviceTest } -> TestOutcome;

    /// Takes memory for pictures in place of what `slot` had. Its file was sent just before.
    AttachSlot { slot: usize, memory: SlotMemory } -> ();

    /// Copies a region into a slot.
    Present { resource: ResourceId, region: Region, slot: usize } -> ();

    /// Writes [`super::test_pattern`] into a slot by way of the device.
    WriteTestPattern { slot: usize, seed: u8, bytes: usize } -> ();
}
