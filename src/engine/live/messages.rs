//! What a caller asks of the runner, and what it hears back.

use super::change::LoadChange;
use crate::engine::device::DeviceRef;
use crate::engine::prepare::Draft;
use crate::engine::prepared::Prepared;
use crate::engine::preview::RouteStatus;
use crate::engine::probe::ProbeRequest;
use crate::engine::query::{Answer, Query};
use crate::engine::setup::Setup;
use crate::model::{Error, Key};
use crate::protocol::{Mouse, Progress, Stride};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

/// Which view asks, and which of its questions this is. Only the latest answer to each is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QueryId {
    pub view: usize,
    pub slot: u8,
}

pub enum LiveRequest {
    UseDevice(Box<DeviceRef>),
    Load {
        setup: Box<Setup>,
        /// Whether an edit leaves the resources' contents alone.
        keep_state: bool,
    },
    Play,
    Pause,
    /// Pauses, and runs this far.
    Step(Stride),
    /// Pauses just after the launch of this name.
    GoToPass(String),
    Reset,
    MoveMouse(Mouse),
    /// All that the views want to see, from now on.
    SetQueries(Vec<(QueryId, Query)>),
    Save {
        resource: String,
        path: PathBuf,
    },
    SetTimeout(Duration),
    /// With the text that its line is counted in. It follows that line through edits.
    StartProbe(ProbeRequest, Arc<str>),
    EndProbe,
    /// Treats the next code as if it had failed last time, for this reason.
    HoldNext(&'static str),
    // `Live` sends the rest itself.
    Describe(Sender<RunSnapshot>),
    Close,
    BeginLoan,
    EndLoan,
    Quit,
}

/// Where a run stands, so that another worker can replay it.
pub struct RunSnapshot {
    pub progress: Progress,
    /// As the last frame saw it.
    pub mouse: Mouse,
    pub fingerprint: Key,
}

pub enum LiveEvent {
    DeviceOpened(Box<DeviceRef>, RouteStatus),
    /// How far a load got. `Loaded` or `Failed` follows.
    Drafted(Box<Draft>),
    Loaded(Arc<Prepared>, LoadChange),
    Failed(Error),
    /// A file that the project reads has changed.
    FilesChanged,
    /// The probe's line in the text that is loaded, and why it does not work there, if it does not.
    ProbeChecked {
        line: usize,
        problem: Option<Error>,
    },
    /// The worker crashed while it ran the probe. The project starts again without it.
    ProbeEnded(Error),
    Saved(PathBuf),
    /// Something went wrong that leaves the project as it is.
    Warning(Error),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    OpeningDevice,
    Building,
    Loading,
    Running,
}

impl Activity {
    pub fn text(self) -> &'static str {
        match self {
            Self::OpeningDevice => "Opening the device",
            Self::Building => "Building",
            Self::Loading => "Loading",
            Self::Running => "Running",
        }
    }
}

/// What the runner is waiting for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Busy {
    pub activity: Activity,
    pub since: Instant,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LiveStatus {
    pub busy: Option<Busy>,
    pub is_playing: bool,
}

/// What has happened since the last update. Of answers and progress, the latest wins.
#[derive(Default)]
pub struct Update {
    pub events: Vec<LiveEvent>,
    pub answers: HashMap<QueryId, Answer>,
    pub progress: Option<Progress>,
    pub printed: String,
    pub status: LiveStatus,
}
