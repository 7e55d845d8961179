//! While it draws, a pane asks for what it needs, and uses the last answer. An answer carries its own region and
//! layout, so an old one is drawn where it belongs and never as something else.

use crate::data::Summary;
use crate::engine::live::Tag;
use crate::engine::{Answer, Ask, Data, Query, Source};
use crate::model::{Layout, Region};
use std::collections::HashMap;
use std::rc::Rc;

/// A pane's separate needs, each of which holds one answer.
#[derive(Clone, Copy)]
pub enum Need {
    Picture,
    Values,
    Summary,
    Buckets,
    Pin,
    Worst,
    WorstSummary,
}

/// A pane's line to the engine for one frame.
pub struct Eye<'a> {
    pub pane: usize,
    pub source: Source,
    /// Whether every byte that is asked for crosses a network.
    pub is_remote: bool,
    pub layout: Layout,
    pub answers: &'a HashMap<Tag, Rc<Answer>>,
    pub queries: &'a mut Vec<(Tag, Query)>,
}

impl<'a> Eye<'a> {
    pub fn ask_of(&mut self, source: Source, need: Need, ask: Ask) -> Option<&'a Rc<Answer>> {
        self.queries.push((
            (self.pane, need as usize),
            Query {
                source: source.clone(),
                ask,
            },
        ));
        self.answers
            .get(&(self.pane, need as usize))
            .filter(|answer| answer.query.source == source)
    }

    /// The last answer to this need that is of the same source and layout, with what was asked then.
    pub fn ask(&mut self, need: Need, ask: Ask) -> Option<(&'a Ask, &'a Data)> {
        let answer = self.ask_of(self.source.clone(), need, ask)?;
        answer
            .result
            .as_ref()
            .ok()
            .filter(|(layout, _)| *layout == self.layout)
            .map(|(_, data)| (&answer.query.ask, data))
    }

    pub fn summary(&mut self, columns: Vec<usize>) -> Option<(&'a Summary, &'a [u64])> {
        match self.ask(Need::Summary, Ask::Summary(columns.clone()))? {
            (Ask::Summary(answered), Data::Summary(summary, counts)) if *answered == columns => {
                Some((summary, counts))
            }
            _ => None,
        }
    }

    pub fn picture(&mut self, region: Region) -> Option<&'a Rc<Answer>> {
        self.ask(Need::Picture, Ask::Picture(region))
            .and(self.answers.get(&(self.pane, Need::Picture as usize)))
    }
}
