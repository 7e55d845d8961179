//! The views' standing queries, each answered again when the data may have changed.

use super::mailbox::Mailbox;
use super::messages::QueryId;
use crate::engine::preview::Preview;
use crate::engine::query::{Answer, ArrayCache, Query, QueryKind};
use crate::engine::session::Session;
use crate::model::Result;
use std::time::Instant;

/// While frames play, a query that scans all the data gets one part in this many of the time.
const SCAN_SHARE: u32 = 8;

struct StandingQuery {
    id: QueryId,
    query: Query,
    is_answered: bool,
    /// While frames play, it waits until then.
    not_before: Instant,
}

#[derive(Default)]
pub struct StandingQueries {
    queries: Vec<StandingQuery>,
    arrays: ArrayCache,
}

impl StandingQueries {
    /// A query that stood already is not answered again.
    pub fn replace(&mut self, queries: Vec<(QueryId, Query)>) {
        let mut old = std::mem::take(&mut self.queries);
        for (id, query) in queries {
            let same = old
                .iter()
                .position(|old| old.id == id && old.query == query);
            self.queries.push(match same {
                Some(at) => old.swap_remove(at),
                None => StandingQuery {
                    id,
                    query,
                    is_answered: false,
                    not_before: Instant::now(),
                },
            });
        }
        // Pictures come first.
        self.queries
            .sort_by_key(|standing| !matches!(standing.query.kind, QueryKind::Picture(_)));
    }

    pub fn data_changed(&mut self) {
        self.arrays = ArrayCache::default();
        for standing in &mut self.queries {
            standing.is_answered = false;
        }
    }

    /// Fails only if the worker or the preview's route does. Other errors are answers.
    pub fn answer(
        &mut self,
        session: &mut Session,
        preview: &mut Preview,
        is_playing: bool,
        mailbox: &Mailbox,
    ) -> Result<()> {
        for standing in &mut self.queries {
            let started = Instant::now();
            if standing.is_answered || is_playing && started < standing.not_before {
                continue;
            }
            let query = standing.query.clone();
            let result = query.answer(session, preview, &mut self.arrays);
            if let Err(error) = &result
                && (error.kind.ends_worker() || preview.has_failed())
            {
                return Err(error.clone());
            }
            standing.is_answered = true;
            if matches!(
                query.kind,
                QueryKind::Summary(_) | QueryKind::Buckets { .. }
            ) {
                standing.not_before = started + SCAN_SHARE * started.elapsed();
            }
            mailbox.answer(standing.id, Answer { query, result });
        }
        Ok(())
    }
}
