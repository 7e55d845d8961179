//! Noticing when a file changes. Folders are watched and not files, because editors save by replacing.

use crate::model::paths::comparable;
use crate::model::{Error, Result};
use dunce::canonicalize;
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Config, ErrorKind, EventKind, PollWatcher, RecursiveMode};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

/// How long a file must be left alone after its writer closed it, and after any other event.
const QUIET_WHEN_CLOSED: Duration = Duration::from_millis(8);
const QUIET: Duration = Duration::from_millis(40);

const POLL: Duration = Duration::from_millis(250);

pub struct Watcher {
    watcher: Box<dyn notify::Watcher + Send>,
    is_polling: bool,
    paths: HashSet<PathBuf>,
    watched_paths: Arc<Mutex<WatchedPaths>>,
    events: Sender<Duration>,
}

#[derive(Default)]
struct WatchedPaths {
    /// As [`comparable`] gives them.
    files: HashSet<PathBuf>,
    folders: HashSet<PathBuf>,
}

impl WatchedPaths {
    /// How long to wait for more after an event, if it matters.
    fn quiet_after(&self, event: &notify::Event) -> Option<Duration> {
        let names_folder = || event.paths.iter().any(|path| self.folders.contains(path));
        let names_file = || {
            event
                .paths
                .iter()
                .any(|path| self.files.contains(&comparable(path)))
        };
        let is_folder_gone = matches!(
            event.kind,
            EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        ) && names_folder();
        match event.kind {
            _ if event.need_rescan() || is_folder_gone => Some(QUIET),
            _ if !names_file() => None,
            EventKind::Access(AccessKind::Close(AccessMode::Write))
            | EventKind::Modify(ModifyKind::Name(RenameMode::To | RenameMode::Both)) => {
                Some(QUIET_WHEN_CLOSED)
            }
            // Reading a file makes events too, and a reload reads.
            EventKind::Access(_) => None,
            _ => Some(QUIET),
        }
    }
}

/// Calls `changed` once for each burst of events.
fn debounce(events: &Receiver<Duration>, changed: impl Fn()) {
    while let Ok(mut quiet) = events.recv() {
        let first = Instant::now();
        loop {
            match events.recv_timeout(quiet) {
                Ok(next) if first.elapsed() < Duration::from_secs(2) => quiet = next,
                Err(RecvTimeoutError::Disconnected) => return,
                _ => break changed(),
            }
        }
    }
}

fn unwatchable(why: &notify::Error) -> Error {
    Error::input(format!("changes on disk will not be noticed: {why}"))
        .help("set CLPAD_POLL=1; on Linux, raising the limits under fs.inotify helps too")
}

impl Watcher {
    pub fn new(changed: impl Fn() + Send + 'static) -> Result<Self> {
        let watched_paths = Arc::<Mutex<WatchedPaths>>::default();
        let shared = watched_paths.clone();
        let (send, events) = channel();
        let own = send.clone();
        let handler = move |event: notify::Result<notify::Event>| {
            if let Some(quiet) = event
                .ok()
                .and_then(|event| shared.lock().expect("no holder panics").quiet_after(&event))
            {
                let _ = send.send(quiet);
            }
        };
        // Network file systems, and Windows drives under WSL, send no events.
        let is_polling =
            std::env::var_os("CLPAD_POLL").is_some_and(|value| !value.is_empty() && value != "0");
        let watcher = match is_polling {
            true => PollWatcher::new(handler, Config::default().with_poll_interval(POLL))
                .map(|new| Box::new(new) as _),
            false => notify::recommended_watcher(handler).map(|new| Box::new(new) as _),
        };
        std::thread::spawn(move || debounce(&events, changed));
        Ok(Self {
            watcher: watcher.map_err(|why| unwatchable(&why))?,
            is_polling,
            paths: HashSet::new(),
            watched_paths,
            events: own,
        })
    }

    /// Watches the paths that a load touched, which need not exist. One that failed may have missed some that still
    /// matter, so those are kept. A file that was not yet watched may have been saved since the load `began`.
    pub fn follow(
        &mut self,
        touched: &[PathBuf],
        has_failed: bool,
        began: SystemTime,
    ) -> Result<()> {
        let old = std::mem::replace(&mut self.paths, touched.iter().cloned().collect());
        let new: Vec<PathBuf> = self.paths.difference(&old).cloned().collect();
        if has_failed {
            self.paths.extend(old);
        }
        let watched = self.watch();
        let is_since = |at: SystemTime| (began..=SystemTime::now()).contains(&at);
        if new.iter().any(|path| {
            path.metadata()
                .and_then(|meta| meta.modified())
                .is_ok_and(is_since)
        }) {
            let _ = self.events.send(QUIET);
        }
        watched
    }

    pub fn forget(&mut self) {
        self.paths.clear();
    }

    fn watch(&mut self) -> Result<()> {
        let mut files = HashSet::new();
        for path in self
            .paths
            .iter()
            .filter(|path| !super::is_builtin(path))
            .flat_map(std::path::absolute)
        {
            // The first part of the path that is missing, or the file itself; and where a link leads.
            let entry = path
                .ancestors()
                .find_map(|part| Some(canonicalize(part.parent()?).ok()?.join(part.file_name()?)));
            files.extend(entry.into_iter().chain(canonicalize(&path)));
        }
        let folders: HashSet<PathBuf> = files
            .iter()
            .filter_map(|file| file.parent())
            .map(Path::to_owned)
            .collect();
        let new = WatchedPaths {
            files: files.iter().map(comparable).collect(),
            folders: folders.clone(),
        };
        let old = std::mem::replace(
            &mut *self.watched_paths.lock().expect("no holder panics"),
            new,
        );
        for gone in old.folders.difference(&folders) {
            let _ = self.watcher.unwatch(gone);
        }
        // A folder that was deleted and made again needs a new watch, but for polling, which would lose a change by it.
        let stale = folders
            .iter()
            .filter(|folder| !(self.is_polling && old.folders.contains(*folder)));
        let watched: Vec<_> = stale
            .map(|folder| self.watcher.watch(folder, RecursiveMode::NonRecursive))
            .collect();
        // One that is gone again, or cannot be read, holds nothing that the project got.
        let over_limit = watched
            .into_iter()
            .filter_map(|watched| watched.err())
            .find(|why| matches!(why.kind, ErrorKind::MaxFilesWatch));
        over_limit.map_or(Ok(()), |why| Err(unwatchable(&why)))
    }
}
