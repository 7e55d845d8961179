//! Saving resources during a run and after it, as `--save NAME=PATH` asks.

use super::guard::WriteGuard;
use crate::data::{self, ExistingArrays};
use crate::engine::{Prepared, Session};
use crate::model::{Error, ResourceId, Result, suggest};
use std::path::{Path, PathBuf};

/// How many files of a sequence are claimed before the run. Later ones are claimed as they are reached.
const FRAMES_CLAIMED_AHEAD: u64 = 10_000;

/// A resource and where it goes.
#[derive(Clone, Debug, PartialEq)]
pub struct SaveTarget {
    pub resource: String,
    /// It may hold `{frame}` or `{frame:04}`, and may end in a bit depth.
    pub path: String,
}

impl SaveTarget {
    /// The path for one frame of a sequence; `None` where the path names no sequence.
    pub fn path_of_frame(&self, frame: u64) -> Option<PathBuf> {
        let mut pieces = self.path.split("{frame");
        let mut path = pieces.next()?.to_owned();
        for piece in pieces {
            match split_placeholder(piece) {
                Some((width, rest)) => path += &format!("{frame:0width$}{rest}"),
                None => path += &format!("{{frame{piece}"),
            }
        }
        (path != self.path).then(|| path.into())
    }

    /// A placeholder that is not understood would quietly become part of a file's name.
    fn check_placeholders(&self) -> Result<()> {
        let mut pieces = self.path.split("{frame").skip(1);
        if pieces.any(|piece| piece.starts_with(':') && split_placeholder(piece).is_none()) {
            let message = format!("{} has a {{frame}} that clpad cannot read", self.path);
            return Err(Error::input(message).help("write {frame}, or {frame:04} for four digits"));
        }
        Ok(())
    }
}

/// Parts what follows `{frame` into the least number of digits and the rest of the path.
fn split_placeholder(piece: &str) -> Option<(usize, &str)> {
    let (format, rest) = piece.split_once('}')?;
    if format.is_empty() {
        return Some((0, rest));
    }
    let digits = format.strip_prefix(':')?.trim_end_matches('d');
    let width: u8 = digits.parse().ok()?;
    Some((width.into(), rest))
}

/// Saves whose files have been claimed.
#[derive(Default)]
pub struct Saves {
    sequences: Vec<(ResourceId, SaveTarget)>,
    stills: Vec<Still>,
    /// The files written so far.
    pub written: Vec<PathBuf>,
}

/// A save of the last frame only.
struct Still {
    resource: ResourceId,
    target: PathBuf,
    existing: ExistingArrays,
}

impl Saves {
    /// Refuses any save that could not work, so that a long run does not end in a refusal.
    pub fn claim(
        guard: &mut WriteGuard,
        prepared: &Prepared,
        targets: &[SaveTarget],
        frames: u64,
    ) -> Result<Self> {
        let mut saves = Self::default();
        for target in targets {
            target.check_placeholders()?;
            let resource = find_resource(prepared, &target.resource)?;
            let layout = &prepared.plan().resources[resource].layout;
            if let Some(first) = target.path_of_frame(0) {
                data::check_savable(&first, layout)?;
                for frame in 0..frames.min(FRAMES_CLAIMED_AHEAD) {
                    claim_frame(guard, target, frame)?;
                }
                saves.sequences.push((resource, target.clone()));
            } else {
                let path = Path::new(&target.path);
                let existing = guard.claim_save(&target.resource, path)?;
                data::check_savable(path, layout)?;
                saves.stills.push(Still {
                    resource,
                    target: path.into(),
                    existing,
                });
            }
        }
        Ok(saves)
    }

    pub fn has_sequences(&self) -> bool {
        !self.sequences.is_empty()
    }

    /// Writes each sequence's file for the frame that has just run.
    pub fn write_frame(
        &mut self,
        session: &mut Session,
        guard: &mut WriteGuard,
        frame: u64,
    ) -> Result<()> {
        for (resource, target) in &self.sequences {
            let path = claim_frame(guard, target, frame)?;
            session.save(*resource, &path, ExistingArrays::Keep)?;
            self.written.push(data::saved_file(&path).into());
        }
        Ok(())
    }

    /// Writes the saves that are no sequences.
    pub fn write_stills(&mut self, session: &mut Session) -> Result<()> {
        for still in &self.stills {
            session.save(still.resource, &still.target, still.existing)?;
            self.written.push(data::saved_file(&still.target).into());
        }
        Ok(())
    }
}

fn claim_frame(guard: &mut WriteGuard, target: &SaveTarget, frame: u64) -> Result<PathBuf> {
    let path = target.path_of_frame(frame).expect("it is a sequence");
    guard.claim_frame(&target.resource, frame, &path)?;
    Ok(path)
}

fn find_resource(prepared: &Prepared, name: &str) -> Result<ResourceId> {
    let plan = prepared.plan();
    plan.resource(name).ok_or_else(|| {
        let known = plan.resources.iter().map(|resource| &resource.name.value);
        Error::input(format!("there is no buffer or image `{name}` to save"))
            .maybe_help(suggest(name, known))
    })
}

#[cfg(test)]
#[test]
fn every_placeholder_is_expanded_and_other_braces_stay() {
    let expanded = |path: &str| {
        let target = SaveTarget {
            resource: "out".into(),
            path: path.into(),
        };
        target.path_of_frame(7)
    };
    assert_eq!(
        expanded("{frame}/{frame:03d}.npy"),
        Some("7/007.npy".into())
    );
    assert_eq!(
        expanded("{frames}/{frame}.npy"),
        Some("{frames}/7.npy".into())
    );
    assert_eq!(expanded("{frames}.npy"), None);
}
