//! The records of a counting kernel's log. A kernel may have damaged it, so nothing is taken on trust.

use crate::trace::sites::{RegionId, SiteId, SiteMap};

pub const CHUNK_WORDS: usize = 32;
pub const ACCESS_WORDS: usize = 4;
const NO_ADDRESS: u64 = 0xffff_ffff_ffff;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Step(SiteId),
    Enter(SiteId),
    Leave,
    Access(LoggedAccess),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoggedAccess {
    pub site: SiteId,
    pub region: RegionId,
    /// `None` for a pixel that a sampler picks.
    pub offset: Option<u64>,
    pub bytes: u32,
}

/// A log, with its chunks sorted by work-item.
pub struct EventLog<'a> {
    words: &'a [u32],
    /// Each chunk's slot, and its first word.
    chunks: Vec<(u32, u32)>,
}

impl<'a> EventLog<'a> {
    pub fn new(words: &'a [u32]) -> Self {
        let starts = (0..).step_by(CHUNK_WORDS);
        let slots = words.chunks_exact(CHUNK_WORDS).map(|chunk| chunk[0]);
        let mut chunks: Vec<(u32, u32)> = slots.zip(starts).collect();
        chunks.sort_unstable();
        Self { words, chunks }
    }

    /// Each work-item's slot and its events, in the order of the slots. The events are `None` where they are damaged.
    pub fn items(&self, map: &SiteMap) -> impl Iterator<Item = (u32, Option<Vec<Event>>)> {
        let items = self.chunks.chunk_by(|a, b| a.0 == b.0);
        items.map(move |chunks| {
            let mut events = Vec::with_capacity(chunks.len() * CHUNK_WORDS / 2);
            let is_whole = chunks.iter().all(|&(_, start)| {
                let records = &self.words[start as usize..][1..CHUNK_WORDS];
                read_chunk(records, map, &mut events).is_some()
            });
            (chunks[0].0, is_whole.then_some(events))
        })
    }
}

fn read_chunk(mut words: &[u32], map: &SiteMap, events: &mut Vec<Event>) -> Option<()> {
    while let [first @ (1..), rest @ ..] = words {
        let site = SiteId(first / 8);
        map.sites.get(site)?;
        words = rest;
        events.push(match first % 8 {
            1 => Event::Step(site),
            2 => Event::Enter(site),
            3 => Event::Leave,
            _ => {
                let (&[bytes, low, high], rest) = words.split_first_chunk()?;
                words = rest;
                let region = RegionId(high & 0xffff);
                map.regions.get(region)?;
                let offset = u64::from(high >> 16) << 32 | u64::from(low);
                Event::Access(LoggedAccess {
                    site,
                    region,
                    offset: (offset != NO_ADDRESS).then_some(offset),
                    bytes,
                })
            }
        });
    }
    Some(())
}
