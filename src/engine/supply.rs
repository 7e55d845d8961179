//! Giving a worker the sources and data that it asks for. It asks by hash, and only for what it does not have.

use super::prepared::Prepared;
use super::process::{WaitLimits, Worker, garbled_reply};
use crate::data::Fitted;
use crate::model::{Error, Key, KeyMaker, Result};
use crate::protocol::{Need, ToWorker};
use std::collections::HashMap;
use std::sync::Arc;

/// Over a network, each piece that arrives shows that the upload goes on.
const REMOTE_PIECE_BYTES: usize = 128 << 10;

#[derive(Default)]
pub struct Supply {
    /// The files of the build in progress.
    pub sources: Vec<Arc<str>>,
    /// The hash of each upload's contents, by the key of its file.
    hashes: HashMap<Key, Key>,
    /// Why an upload was abandoned, which says more than the worker's reply can.
    pub failure: Option<Error>,
}

impl Supply {
    pub fn answer(
        &mut self,
        need: Need,
        loaded: Option<&Prepared>,
        worker: &mut Worker,
        limits: &WaitLimits<'_>,
    ) -> Result<()> {
        let key = match need {
            Need::Sources(ref wanted) => {
                let texts = wanted
                    .iter()
                    .map(|&at| self.sources.get(at).cloned())
                    .collect::<Option<_>>();
                return worker.send(ToWorker::Sources(texts.ok_or_else(garbled_reply)?), limits);
            }
            Need::Hash(key) | Need::Data(key) => key,
        };
        let (place, fitted) = loaded
            .and_then(|loaded| loaded.planned.uploads.get(&key))
            .ok_or_else(garbled_reply)?;
        let sent = match need {
            Need::Hash(_) => self
                .hash(key, fitted, limits)
                .and_then(|hash| worker.send(ToWorker::Hash(hash), limits)),
            _ => upload(fitted, worker, limits),
        };
        match sent {
            Err(error) if !error.kind.ends_worker() => {
                let file = place.excerpt.get(place.marked.clone()).unwrap_or_default();
                self.failure = Some(error.at(place).context(format_args!("cannot load {file}")));
                worker.send(ToWorker::Abandon, limits)
            }
            sent => sent,
        }
    }

    fn hash(&mut self, key: Key, fitted: &Fitted, limits: &WaitLimits<'_>) -> Result<Key> {
        if let Some(hash) = self.hashes.get(&key) {
            return Ok(*hash);
        }
        let mut maker = KeyMaker::default();
        fitted.stream(&mut |bytes| {
            maker.add(bytes);
            limits.check_cancels()
        })?;
        Ok(*self.hashes.entry(key).or_insert(maker.finish()))
    }
}

fn upload(fitted: &Fitted, worker: &mut Worker, limits: &WaitLimits<'_>) -> Result<()> {
    let piece_bytes = match worker.is_remote() {
        true => REMOTE_PIECE_BYTES.next_multiple_of(fitted.layout.elem.size()),
        false => usize::MAX,
    };
    fitted.stream(&mut |bytes| {
        bytes
            .chunks(piece_bytes)
            .try_for_each(|piece| worker.send(ToWorker::Chunk(piece.into()), limits))
    })
}
