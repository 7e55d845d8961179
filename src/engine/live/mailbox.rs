//! Where the runner leaves its news, until the caller takes them.

use super::change::LoadChange;
use super::messages::{Activity, Busy, LiveEvent, LiveStatus, QueryId, Update};
use crate::engine::prepared::Prepared;
use crate::engine::query::Answer;
use crate::model::limits;
use crate::protocol::Progress;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

/// How many overruns are carried over from progress that the caller never saw.
const MOST_UNSEEN_OVERRUNS: usize = 16;

#[derive(Default)]
struct Unread {
    update: Update,
    /// How many times a project was closed, that the runner has yet to hear of.
    pending_closes: usize,
}

impl Unread {
    fn forget_project(&mut self) {
        let update = &mut self.update;
        update.events.retain(|event| {
            !matches!(
                event,
                LiveEvent::Drafted(_) | LiveEvent::Loaded(..) | LiveEvent::Failed(_)
            )
        });
        update.answers.clear();
        update.progress = None;
        update.printed.clear();
        update.status.is_playing = false;
    }
}

#[derive(Clone)]
pub struct Mailbox {
    unread: Arc<Mutex<Unread>>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Mailbox {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            unread: Arc::default(),
            wake: Arc::new(wake),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Unread> {
        self.unread.lock().expect("no holder panics")
    }

    fn post(&self, write: impl FnOnce(&mut Update)) {
        write(&mut self.lock().update);
        (self.wake)();
    }

    pub fn take(&self) -> Update {
        let mut unread = self.lock();
        if unread.pending_closes > 0 {
            unread.forget_project();
        }
        let status = unread.update.status;
        std::mem::replace(
            &mut unread.update,
            Update {
                status,
                ..Update::default()
            },
        )
    }

    /// Until `end_close`, whatever is posted of the project is dropped.
    pub fn begin_close(&self) {
        self.lock().pending_closes += 1;
    }

    pub fn end_close(&self) {
        let mut unread = self.lock();
        unread.pending_closes -= 1;
        unread.forget_project();
    }

    #[cfg(test)]
    pub fn is_closing(&self) -> bool {
        self.lock().pending_closes > 0
    }

    pub fn event(&self, event: LiveEvent) {
        self.post(|update| update.events.push(event));
    }

    /// Progress that is still unread is of the plan before this one, so it is dropped.
    pub fn loaded(&self, prepared: &Arc<Prepared>, change: LoadChange) {
        self.post(|update| {
            update.progress.take_if(|_| change != LoadChange::Nothing);
            update
                .events
                .push(LiveEvent::Loaded(prepared.clone(), change));
        });
    }

    pub fn answer(&self, id: QueryId, answer: Answer) {
        self.post(|update| {
            update.answers.insert(id, answer);
        });
    }

    pub fn progress(&self, mut progress: Progress) {
        self.post(|update| {
            let mut unseen = update.progress.take().unwrap_or_default();
            progress
                .overruns
                .extend(unseen.overruns.into_iter().take(MOST_UNSEEN_OVERRUNS));
            let is_renewed = |launch| progress.thumbnails.iter().any(|new| new.launch == launch);
            unseen.thumbnails.retain(|old| !is_renewed(old.launch));
            progress.thumbnails.append(&mut unseen.thumbnails);
            update.progress = Some(progress);
        });
    }

    pub fn print(&self, text: &str) {
        self.post(|update| {
            if update.printed.len() <= limits::PRINTED_BYTES {
                update.printed += text;
            }
        });
    }

    pub fn busy(&self) -> Option<Busy> {
        self.lock().update.status.busy
    }

    pub fn begin(&self, activity: Activity) {
        let since = Instant::now();
        self.post(|update| update.status.busy = Some(Busy { activity, since }));
    }

    /// Wakes the caller only for a change, so that an idle window stays idle.
    pub fn set_status(&self, status: LiveStatus) {
        let old = std::mem::replace(&mut self.lock().update.status, status);
        if old != status {
            (self.wake)();
        }
    }
}
