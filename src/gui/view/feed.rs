//! How a view gets its data. While it draws, it asks for what it needs and uses the last answer.
//!
//! An answer carries its own region and layout, so an old one is drawn where it belongs.

use crate::data::Summary;
use crate::engine::live::QueryId;
use crate::engine::{Answer, DataSource, Query, QueryData, QueryKind};
use crate::model::{Layout, Region};
use std::collections::HashMap;
use std::rc::Rc;

pub type Answers = HashMap<QueryId, Rc<Answer>>;

/// What a view asks for. Each of these holds one answer.
#[derive(Clone, Copy)]
pub enum QuerySlot {
    Picture,
    Values,
    Summary,
    Buckets,
    Pin,
    NonFinite,
    Worst,
    WorstSummary,
    ReachedCount,
    ReachedPicture,
    ReachedValues,
}

#[derive(Clone, Copy)]
pub enum DebugRequest {
    Element(usize),
    FirstNan,
    FirstNonFinite,
}

#[derive(Clone, Copy)]
pub enum Move {
    /// Selects an element, and zooms in on it.
    GoTo(usize),
    Select(usize),
    ToNonFinite {
        is_backwards: bool,
    },
}

/// One view's queries and answers, for one frame.
pub struct DataFeed<'a> {
    pub view: usize,
    pub source: DataSource,
    pub layout: Layout,
    /// Whether every byte that is asked for crosses a network.
    pub is_remote: bool,
    pub answers: &'a Answers,
    pub queries: &'a mut Vec<(QueryId, Query)>,
    /// What the user asked of the debugger in this frame.
    pub debug_request: Option<DebugRequest>,
    pub wanted_move: Option<Move>,
}

impl<'a> DataFeed<'a> {
    fn id(&self, slot: QuerySlot) -> QueryId {
        QueryId {
            view: self.view,
            slot: slot as u8,
        }
    }

    /// Gives the slot's last answer, if that is about the same source.
    pub fn ask_about(
        &mut self,
        source: DataSource,
        slot: QuerySlot,
        kind: QueryKind,
    ) -> Option<&'a Rc<Answer>> {
        let id = self.id(slot);
        let answer = self
            .answers
            .get(&id)
            .filter(|answer| answer.query.source == source);
        self.queries.push((id, Query { source, kind }));
        answer
    }

    /// Gives the slot's last answer of this source and layout, with what was asked then.
    pub fn ask(
        &mut self,
        slot: QuerySlot,
        kind: QueryKind,
    ) -> Option<(&'a QueryKind, &'a QueryData)> {
        let answer = self.ask_about(self.source.clone(), slot, kind)?;
        let (layout, data) = answer.result.as_ref().ok()?;
        (*layout == self.layout).then_some((&answer.query.kind, data))
    }

    /// With the counts of its histogram.
    pub fn summary(&mut self, columns: Vec<usize>) -> Option<(&'a Summary, &'a [u64])> {
        let kind = QueryKind::Summary(columns);
        match self.ask(QuerySlot::Summary, kind.clone())? {
            (answered, QueryData::Summary(summary, counts)) if *answered == kind => {
                Some((summary, counts))
            }
            _ => None,
        }
    }

    /// The bytes may be of the region that was asked for before, so they come with theirs.
    pub fn values(&mut self, region: Region) -> Option<(&'a Region, &'a [u8])> {
        match self.ask(QuerySlot::Values, QueryKind::Values(region))? {
            (QueryKind::Values(region), QueryData::Values(bytes)) => Some((region, bytes)),
            _ => None,
        }
    }

    /// The answer may be of the region that was asked for before, so it comes with its own.
    pub fn picture(&mut self, region: Region) -> Option<(Region, &'a Rc<Answer>)> {
        let (&QueryKind::Picture(region), _) =
            self.ask(QuerySlot::Picture, QueryKind::Picture(region))?
        else {
            return None;
        };
        Some((region, self.answers.get(&self.id(QuerySlot::Picture))?))
    }

    /// Whether the values are the running project's own.
    pub fn can_debug(&self) -> bool {
        matches!(self.source, DataSource::Resource(_) | DataSource::Probe)
    }

    /// Asks which work-items reached a probe's line. `None` for other values, and until there is an answer.
    pub fn ask_about_mask(&mut self, slot: QuerySlot, kind: QueryKind) -> Option<&'a Rc<Answer>> {
        if self.source != DataSource::Probe {
            return None;
        }
        let answer = self.ask_about(DataSource::ProbeMask, slot, kind)?;
        let (layout, _) = answer.result.as_ref().ok()?;
        (layout.shape == self.layout.shape).then_some(answer)
    }

    pub fn unreached_count(&mut self) -> Option<usize> {
        let answer = self.ask_about_mask(QuerySlot::ReachedCount, QueryKind::Summary(vec![0]))?;
        match &answer.result {
            Ok((layout, QueryData::Summary(summary, _))) => {
                layout.len().checked_sub(summary.integer_sum as usize)
            }
            _ => None,
        }
    }

    /// The elements of a run that hold no value, since their work-items did not reach a probe's line.
    pub fn unreached(&mut self, run: Region) -> Vec<usize> {
        let answer = self.ask_about_mask(QuerySlot::ReachedValues, QueryKind::Values(run));
        match answer.map(|answer| (&answer.query.kind, &answer.result)) {
            Some((QueryKind::Values(answered), Ok((_, QueryData::Values(mask))))) => {
                let elements = (answered.first..).zip(mask);
                elements
                    .filter(|(_, reached)| **reached == 0)
                    .map(|(element, _)| element)
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Why this view's two sources cannot be compared.
    pub fn difference_error(&self) -> Option<String> {
        let own = self.answers.iter().filter(|(id, _)| id.view == self.view);
        own.map(|(_, answer)| answer)
            .filter(|answer| matches!(answer.query.source, DataSource::Difference(_)))
            .find_map(|answer| Some(answer.result.as_ref().err()?.with_help()))
    }
}
