//! Getting sources and data from the engine. A remote worker first looks among what its machine was sent before.

use super::caches::{self, Receipt};
use super::link::Link;
use crate::data::chunks;
use crate::model::{Error, Key, Layout, Result};
use crate::protocol::{Need, Note, ToWorker};
use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;

fn abandoned() -> Error {
    Error::input("the upload was abandoned")
}

/// The text for each key. `known` holds the texts of the last build.
pub fn sources(link: &Link, keys: &[Key], known: &HashMap<Key, Arc<str>>) -> Result<Vec<Arc<str>>> {
    let stored = |key: &Key| {
        Some(
            io::read_to_string(link.is_remote.then(|| caches::received(*key))??)
                .ok()?
                .into(),
        )
    };
    let mut texts: Vec<Option<Arc<str>>> = keys
        .iter()
        .map(|key| known.get(key).cloned().or_else(|| stored(key)))
        .collect();
    let missing: Vec<usize> = (0..keys.len()).filter(|&at| texts[at].is_none()).collect();
    if !missing.is_empty() {
        link.note(Note::Need(Need::Sources(missing.clone())));
        let ToWorker::Sources(sent) = link.next() else {
            return Err(abandoned());
        };
        for (at, text) in missing.into_iter().zip(sent) {
            if link.is_remote {
                let mut receipt = Receipt::new(keys[at], text.len());
                receipt.add(text.as_bytes());
                receipt.keep();
            }
            texts[at] = Some(text);
        }
    }
    texts
        .into_iter()
        .collect::<Option<_>>()
        .ok_or_else(abandoned)
}

/// Gives `write` a resource's contents in order, each piece with the index of its first element.
pub fn data(
    link: &Link,
    key: Key,
    layout: &Layout,
    write: impl Fn(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    let mut receipt = None;
    if link.is_remote {
        link.note(Note::Need(Need::Hash(key)));
        let ToWorker::Hash(hash) = link.next() else {
            return Err(abandoned());
        };
        if let Some(mut file) = link.while_alive(|| caches::received(hash)) {
            let mut bytes = Vec::new();
            return chunks(layout.len(), layout.elem.size()).try_for_each(|run| {
                link.alive();
                bytes.resize(run.len() * layout.elem.size(), 0);
                file.read_exact(&mut bytes)
                    .map_err(|why| Error::input(format!("its stored copy: {why}")))?;
                write(run.first, &bytes)
            });
        }
        receipt = Some(Receipt::new(hash, layout.size_bytes()));
    }
    link.note(Note::Need(Need::Data(key)));
    let mut done = 0;
    while done < layout.len() {
        let ToWorker::Chunk(bytes) = link.next() else {
            return Err(abandoned());
        };
        link.alive();
        write(done, &bytes)?;
        if let Some(receipt) = &mut receipt {
            receipt.add(&bytes);
        }
        done += bytes.len() / layout.elem.size();
    }
    if let Some(receipt) = receipt {
        link.while_alive(|| receipt.keep());
    }
    Ok(())
}
