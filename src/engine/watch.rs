//! Noticing when a file changes. Folders are watched and not files, because editors save by replacing.

use crate::model::{Error, Result};
use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecursiveMode, Watcher as _};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How long a file must be left alone after its writer closed it, and after any other event.
const QUIET_WHEN_CLOSED: Duration = Duration::from_millis(8);
const QUIET: Duration = Duration::from_millis(40);

pub struct Watcher {
    watcher: notify::RecommendedWatcher,
    folders: HashSet<PathBuf>,
    files: Arc<Mutex<HashSet<PathBuf>>>,
}

impl Watcher {
    pub fn new(changed: impl Fn() + Send + 'static) -> Result<Self> {
        let (files, (send, events)) = (Arc::new(Mutex::new(HashSet::<PathBuf>::new())), channel());
        let wanted = files.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            let is_complete = matches!(
                event.kind,
                EventKind::Access(AccessKind::Close(AccessMode::Write))
                    | EventKind::Modify(notify::event::ModifyKind::Name(
                        notify::event::RenameMode::To | notify::event::RenameMode::Both
                    ))
            );
            let wanted = wanted.lock().expect("no holder panics");
            // Reading a file makes events too, and a reload reads.
            if (is_complete || !event.kind.is_access())
                && (event.need_rescan() || event.paths.iter().any(|path| wanted.contains(path)))
            {
                let _ = send.send(if is_complete { QUIET_WHEN_CLOSED } else { QUIET });
            }
        });
        std::thread::spawn(move || {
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
        });
        let watcher = watcher.map_err(|why| {
            Error::input(format!("cannot watch files: {why}"))
                .help("close other programs that watch files, or raise fs.inotify.max_user_instances")
        })?;
        Ok(Self { watcher, folders: HashSet::new(), files })
    }

    /// Watches these paths and no others. They need not exist yet.
    pub fn watch(&mut self, paths: &[PathBuf]) {
        let mut files = HashSet::new();
        for path in
            paths.iter().filter(|path| !super::is_builtin(path)).filter_map(|path| std::path::absolute(path).ok())
        {
            // The first part of the path that is missing, or the file itself; and where a link leads.
            let entry =
                path.ancestors().find_map(|part| Some(part.parent()?.canonicalize().ok()?.join(part.file_name()?)));
            files.extend(entry.into_iter().chain(path.canonicalize()));
        }
        let folders: HashSet<PathBuf> = files.iter().filter_map(|file| file.parent()).map(Path::to_owned).collect();
        *self.files.lock().expect("no holder panics") = files.into_iter().chain(folders.iter().cloned()).collect();
        for gone in self.folders.difference(&folders) {
            let _ = self.watcher.unwatch(gone);
        }
        // A folder that was deleted and made again needs a new watch, so none is taken for granted.
        self.folders = folders
            .into_iter()
            .filter(|folder| self.watcher.watch(folder, RecursiveMode::NonRecursive).is_ok())
            .collect();
    }
}
