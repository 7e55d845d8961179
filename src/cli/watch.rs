//! `clpad run --watch`: running again whenever a file that the run read has changed.

use super::context::Context;
use crate::data;
use crate::engine::{self, Draft, Prepared, RestartingSession, Session, Setup, Watcher};
use crate::model::{Diagnostic, Result, Severity};
use crate::ops::guard::real_path;
use crate::ops::saves::SaveTarget;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

/// How long a kernel may go on after an edit, before it is taken to be stuck.
const GRACE_AFTER_EDIT: Duration = Duration::from_secs(1);
const READER_POLL: Duration = Duration::from_millis(250);

/// Calls `run` once, and again after each change, until standard output closes. Gives the last exit code.
pub fn repeat(
    context: &mut Context,
    session: Session,
    setup: &Setup,
    saves: &[SaveTarget],
    run: impl Fn(&mut Context, &mut Session, &Setup, &Arc<Prepared>) -> Result<()>,
) -> Result<u8> {
    let mut inputs = InputWatcher::new(context.control.cancel_frames.clone())?;
    let mut restarting = RestartingSession::of(session);
    loop {
        context.control.cancel_frames.clear();
        inputs.stamps().refresh(|_| true);
        let result = restarting.with(|session| {
            let setup = setup.pinned();
            let began = SystemTime::now();
            let mut draft = Draft::default();
            let prepared = context.prepare(session, &setup, &mut draft);
            if let Err(error) = inputs.follow(&draft.touched, prepared.is_err(), began) {
                context.out.warn(&Diagnostic {
                    severity: Severity::Warning,
                    ..error.main.clone()
                });
            }
            run(context, session, &setup, &prepared?)
        });
        inputs.accept_own_writes(saves);
        let code = context.out.finish(result);
        if context.out.stdout.is_closed() {
            return Ok(code);
        }
        context.out.aside("Waiting for a change; Ctrl-C ends");
        while !inputs.wait_for_change(READER_POLL) {
            if context.out.stdout.is_closed() {
                return Ok(code);
            }
        }
    }
}

/// The files that runs have read or looked for. An event counts only if one of them is no longer as it was seen,
/// since a save makes events too.
struct InputWatcher {
    watcher: Watcher,
    events: Receiver<()>,
    stamps: Arc<Mutex<Stamps>>,
}

impl InputWatcher {
    fn new(cancel_frames: engine::Cancel) -> Result<Self> {
        let stamps = Arc::<Mutex<Stamps>>::default();
        let shared = stamps.clone();
        let (sender, events) = channel();
        let watcher = Watcher::new(move || {
            if shared.lock().expect("no holder panics").has_change() {
                cancel_frames.after(GRACE_AFTER_EDIT);
            }
            let _ = sender.send(());
        })?;
        Ok(Self {
            watcher,
            events,
            stamps,
        })
    }

    fn stamps(&self) -> MutexGuard<'_, Stamps> {
        self.stamps.lock().expect("no holder panics")
    }

    /// A load that failed may have missed files that still matter, so the earlier ones are kept.
    fn follow(&mut self, touched: &[PathBuf], has_failed: bool, began: SystemTime) -> Result<()> {
        let mut stamps = self.stamps();
        if !has_failed {
            let mut earlier = std::mem::take(&mut stamps.0);
            let kept = touched.iter().filter_map(|path| earlier.remove_entry(path));
            stamps.0.extend(kept);
        }
        for path in touched {
            let entry = stamps.0.entry(path.clone());
            entry.or_insert_with(|| Seen::since(path, began));
        }
        drop(stamps);
        self.watcher.follow(touched, has_failed, began)
    }

    /// A data file that the run updated in place must not start the next run.
    fn accept_own_writes(&self, saves: &[SaveTarget]) {
        let file = |save: &SaveTarget| real_path(data::saved_file(Path::new(&save.path)));
        let written: Vec<PathBuf> = saves.iter().map(file).collect();
        if !written.is_empty() {
            self.stamps()
                .refresh(|path| written.contains(&real_path(path)));
        }
    }

    fn wait_for_change(&mut self, timeout: Duration) -> bool {
        if self.events.recv_timeout(timeout).is_err() {
            return false;
        }
        self.events.try_iter().for_each(drop);
        // The event may have been a new folder, on the way to a file that is still missing.
        let _ = self.watcher.follow(&[], true, SystemTime::now());
        self.stamps().has_change()
    }
}

#[derive(Default)]
struct Stamps(HashMap<PathBuf, Seen>);

#[derive(PartialEq)]
enum Seen {
    Missing,
    Stamp(String),
    /// It was written while the run was loading, so the run may have read either version.
    Unsure,
}

impl Seen {
    fn now(path: &Path) -> Self {
        engine::stamp(path).map_or(Self::Missing, Self::Stamp)
    }

    /// For a file that was first read at some time after `began`.
    fn since(path: &Path, began: SystemTime) -> Self {
        let seen = Self::now(path);
        match path.metadata().and_then(|meta| meta.modified()) {
            Ok(modified) if (began..=SystemTime::now()).contains(&modified) => Self::Unsure,
            _ => seen,
        }
    }
}

impl Stamps {
    fn has_change(&self) -> bool {
        self.0.iter().any(|(path, seen)| *seen != Seen::now(path))
    }

    fn refresh(&mut self, is_chosen: impl Fn(&Path) -> bool) {
        for (path, seen) in self.0.iter_mut().filter(|(path, _)| is_chosen(path)) {
            *seen = Seen::now(path);
        }
    }
}
