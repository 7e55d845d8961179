//! All that travels in each direction: requests and replies, and what is said in between.

use super::calls::{Reply, Request};
use crate::model::{Error, Key, LaunchId};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Serialize, Deserialize)]
pub enum ToWorker {
    Request(Request),
    /// The answers to each kind of [`Need`]. Data comes in chunks of whole elements.
    Sources(Vec<Arc<str>>),
    Hash(Key),
    Chunk(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The data that was asked for cannot be had.
    Abandon,
    /// The link is up.
    Beat,
    /// Starts the worker's log, with this filter. It has no reply.
    StartLog(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromWorker {
    /// The link is up.
    Beat,
    /// Work is going on: the time limit starts again.
    Alive,
    Note(Note),
    /// A line of the worker's log, when `CLPAD_LOG` asks for one.
    Log(String),
    Reply(Box<Result<Reply, Error>>),
}

/// What a worker says while it works.
#[derive(Debug, Serialize, Deserialize)]
pub enum Note {
    /// The launches now in the queue, to blame if nothing more is heard.
    Running(Vec<LaunchId>),
    Need(Need),
    Printed(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Need {
    /// These files of the program, by position.
    Sources(Vec<usize>),
    /// The hash of an upload's contents.
    Hash(Key),
    /// The contents.
    Data(Key),
}
