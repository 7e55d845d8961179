//! The folder that the recorder writes into: what it is told, and what it found.

use crate::data::io_error;
use crate::model::{Error, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Which launches to record.
#[derive(Clone, Debug, PartialEq)]
pub struct LaunchChoice {
    pub kernel: Option<String>,
    /// Among that kernel's launches, or among all.
    pub range: Range<u64>,
}

pub struct RecorderSettings<'a> {
    pub drivers: &'a [String],
    pub choice: &'a LaunchChoice,
    pub only_lists: bool,
    pub most_bytes: u64,
    pub sources_of_binaries: &'a Path,
}

/// Names stored bytes. Equal bytes have one name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct BlobName(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct MemoryId(u64);

pub type Contents = Vec<(MemoryId, BlobName)>;

/// The codes are OpenCL's.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub enum RecordedArgument {
    Unset,
    SharedVirtualMemory,
    Value(Vec<u8>),
    /// Local memory of this size, or no buffer.
    Empty(usize),
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
    Buffer {
        memory: MemoryId,
        offset: usize,
        size: usize,
        whole_size: usize,
    },
    Image {
        memory: MemoryId,
        kind: u32,
        order: u32,
        channel: u32,
        size: [usize; 3],
    },
}

#[derive(Clone, Debug, Deserialize)]
pub struct LaunchInputs {
    index: u64,
    pub device: String,
    /// A line of JSON for each [`CompiledUnit`].
    pub program: BlobName,
    pub arguments: Vec<RecordedArgument>,
    pub contents: Contents,
}

/// A source, as the application compiled it.
#[derive(Clone, Debug, Deserialize)]
pub struct CompiledUnit {
    pub source: String,
    pub options: String,
    /// The working directory.
    pub folder: PathBuf,
    pub headers: BTreeMap<PathBuf, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum SkipReason {
    NoSource,
    SharedVirtualMemory,
    UserEvent,
    NotStored,
}

#[derive(Clone, Debug, Deserialize)]
pub struct RecordedLaunch {
    /// Among all of the application's launches.
    pub index: u64,
    pub kernel: String,
    pub global: Vec<usize>,
    /// It is empty where the driver chose.
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
    #[serde(skip)]
    pub device_ns: Option<u64>,
    #[serde(skip)]
    pub inputs: Option<LaunchInputs>,
    /// `None` if it never ended.
    #[serde(skip)]
    pub outputs: Option<Contents>,
    #[serde(skip)]
    pub skipped: Option<SkipReason>,
    /// The driver's error.
    #[serde(skip)]
    pub refused: Option<i32>,
}

#[derive(Deserialize)]
enum Record {
    Started { drivers: usize },
    Launch(RecordedLaunch),
    Timed { index: u64, ns: u64 },
    Inputs(LaunchInputs),
    Ended { index: u64, contents: Contents },
    Skipped { index: u64, why: SkipReason },
    Refused { index: u64, code: i32 },
    Stopped { why: Option<String> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum EarlyStop {
    TooLarge,
    CannotWrite(String),
}

#[derive(Debug, Default)]
pub struct Journal {
    /// `None` if no process loaded the recorder.
    pub hooked_drivers: Option<usize>,
    /// The chosen ones, in the order that they ran.
    pub launches: Vec<RecordedLaunch>,
    /// Of all launches, chosen or not.
    pub launch_count: u64,
    pub stop: Option<EarlyStop>,
}

pub struct JournalFolder(pub PathBuf);

impl SkipReason {
    pub fn text(self) -> &'static str {
        match self {
            Self::NoSource => {
                "its program has no source; if the application keeps compiled programs in a cache, empty that and capture again"
            }
            Self::SharedVirtualMemory => "it uses shared virtual memory",
            Self::UserEvent => "it may wait for an event that the application had yet to signal",
            Self::NotStored => "its data could not be read or stored",
        }
    }
}

impl JournalFolder {
    /// The variable that tells the recorder where it is.
    pub const VARIABLE: &str = "CLPAD_CAPTURE";

    pub fn prepare(&self, settings: &RecorderSettings<'_>) -> Result<()> {
        let Range { start, end } = settings.choice.range;
        let mut lines = vec![
            format!(
                "start={start}\nend={end}\nmost_bytes={}",
                settings.most_bytes
            ),
            format!(
                "sources_of_binaries={}",
                settings.sources_of_binaries.display()
            ),
        ];
        lines.extend(
            settings
                .drivers
                .iter()
                .map(|driver| format!("driver={driver}")),
        );
        lines.extend(
            settings
                .choice
                .kernel
                .iter()
                .map(|name| format!("kernel={}", name.escape_debug())),
        );
        lines.extend(settings.only_lists.then(|| "only_lists=".into()));
        let failed = |error| io_error("write", &self.0, &error);
        fs::create_dir(self.0.join("data")).map_err(failed)?;
        for (name, text) in [
            ("settings", &*lines.join("\n")),
            ("journal", ""),
            ("counters", ""),
        ] {
            fs::write(self.0.join(name), text).map_err(failed)?;
        }
        Ok(())
    }

    /// So far. It is the first of the recorder's counters.
    pub fn launch_count(&self) -> u64 {
        let counters = fs::read(self.0.join("counters")).unwrap_or_default();
        counters
            .first_chunk()
            .map_or(0, |&bytes| u64::from_ne_bytes(bytes))
    }

    pub fn blob(&self, name: &BlobName) -> Result<Vec<u8>> {
        let path = self.0.join("data").join(&name.0);
        fs::read(&path).map_err(|error| io_error("read", &path, &error))
    }

    pub fn units(&self, program: &BlobName) -> Result<Vec<CompiledUnit>> {
        let lines = self.blob(program)?;
        let units = serde_json::Deserializer::from_slice(&lines).into_iter();
        units
            .collect::<serde_json::Result<_>>()
            .map_err(|why| Error::input(format!("the record of a program is damaged: {why}")))
    }

    /// A line that a crash cut short is left out.
    pub fn read(&self) -> Result<Journal> {
        let path = self.0.join("journal");
        let file = fs::File::open(&path).map_err(|error| io_error("read", &path, &error))?;
        let lines = BufReader::new(file)
            .split(b'\n')
            .map_while(std::result::Result::ok);
        let mut journal = Journal::of(lines.filter_map(|line| serde_json::from_slice(&line).ok()));
        journal.launch_count = self.launch_count();
        Ok(journal)
    }
}

impl Journal {
    fn of(records: impl Iterator<Item = Record>) -> Self {
        let mut journal = Self::default();
        let mut launches: BTreeMap<u64, (usize, RecordedLaunch)> = BTreeMap::new();
        for (position, record) in records.enumerate() {
            let mut change = |index, change: &mut dyn FnMut(&mut (usize, RecordedLaunch))| {
                if let Some(entry) = launches.get_mut(&index) {
                    change(entry);
                }
            };
            match record {
                Record::Started { drivers } => {
                    journal.hooked_drivers = journal.hooked_drivers.max(Some(drivers))
                }
                Record::Stopped { why } => {
                    journal.stop = Some(why.map_or(EarlyStop::TooLarge, EarlyStop::CannotWrite))
                }
                Record::Launch(launch) => drop(launches.insert(launch.index, (position, launch))),
                Record::Timed { index, ns } => {
                    change(index, &mut |(_, launch)| launch.device_ns = Some(ns))
                }
                Record::Skipped { index, why } => {
                    change(index, &mut |(_, launch)| launch.skipped = Some(why))
                }
                Record::Refused { index, code } => {
                    change(index, &mut |(_, launch)| launch.refused = Some(code))
                }
                Record::Ended { index, contents } => change(index, &mut |(_, launch)| {
                    launch.outputs = Some(contents.clone())
                }),
                // Threads may get their turns in another order than their numbers.
                Record::Inputs(inputs) => change(inputs.index, &mut |(turn, launch)| {
                    *turn = position;
                    launch.inputs = Some(inputs.clone());
                }),
            }
        }
        let mut launches = Vec::from_iter(launches.into_values());
        launches.sort_by_key(|&(turn, _)| turn);
        journal.launches = launches.into_iter().map(|(_, launch)| launch).collect();
        journal
    }
}
