//! Moving through a recording, and finding the same place in another.

use super::data::Recording;
use crate::trace::sites::{SiteId, SiteKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Forwards,
    Backwards,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Into,
    Over,
    Out,
}

/// A step in terms that hold for another work-item, and after an edit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StepPlace {
    pub file: u32,
    pub line: u32,
    /// Which of the line's statements it is.
    statement: usize,
    /// How often that has run before.
    arrival: usize,
}

impl StepPlace {
    /// The first run of a line.
    pub fn at_line(file: u32, line: u32) -> Self {
        Self {
            file,
            line,
            statement: 0,
            arrival: 0,
        }
    }

    pub fn last_at_line(file: u32, line: u32) -> Self {
        Self {
            arrival: usize::MAX,
            ..Self::at_line(file, line)
        }
    }
}

impl Recording {
    /// The next step in that direction that `stops`, or else the last one there is.
    pub fn seek(
        &self,
        from: usize,
        direction: Direction,
        stops: impl FnMut(&usize) -> bool,
    ) -> usize {
        let last = self.steps.len().saturating_sub(1);
        match direction {
            Direction::Forwards => (from + 1..last).find(stops).unwrap_or(last),
            Direction::Backwards => (0..from).rfind(stops).unwrap_or(0),
        }
    }

    pub fn moved(&self, from: usize, motion: Motion, direction: Direction) -> usize {
        let depth = self.depth(from);
        self.seek(from, direction, |&step| match motion {
            Motion::Into => true,
            Motion::Over if self.depth(step) == depth => self.begins_statement(step),
            Motion::Over | Motion::Out => self.depth(step) < depth,
        })
    }

    pub fn begins_statement(&self, step: usize) -> bool {
        !self.steps[step].is_resumed
    }

    /// The steps that belong to this statement of the whole run.
    pub fn steps_numbered(&self, number: u32) -> std::ops::Range<usize> {
        let first = self.steps.partition_point(|step| step.number < number);
        first..self.steps.partition_point(|step| step.number <= number)
    }

    fn statements_on(&self, file: u32, line: u32) -> impl Iterator<Item = SiteId> {
        let sites = self.map().sites.iter_enumerated();
        let on_line = sites.filter(move |(_, site)| {
            let is_step = matches!(site.kind, SiteKind::Step { .. });
            is_step && site.span.file == file && site.span.start.line == line
        });
        on_line.map(|(id, _)| id)
    }

    pub fn place_of(&self, step: usize) -> StepPlace {
        let site = self.steps[step].site;
        let span = self.span(step);
        let mut statements = self.statements_on(span.file, span.start.line);
        let begun = self.runs[site].partition_point(|&run| run as usize <= step);
        StepPlace {
            file: span.file,
            line: span.start.line,
            statement: statements.position(|other| other == site).unwrap_or(0),
            arrival: begun.saturating_sub(1),
        }
    }

    /// `None` if this work-item did not get there.
    pub fn step_at(&self, place: StepPlace) -> Option<usize> {
        let site = self
            .statements_on(place.file, place.line)
            .nth(place.statement)?;
        Some(*self.runs[site].get(place.arrival)? as usize)
    }

    /// Whether a step is the place. The last run of a line may be any.
    pub fn is_at(&self, step: usize, place: StepPlace) -> bool {
        let own = self.place_of(step);
        own == place
            || place.arrival == usize::MAX && (own.file, own.line) == (place.file, place.line)
    }

    /// A run of the place's line, or else of the nearest line above it that ran.
    pub fn step_near(&self, place: StepPlace) -> usize {
        let sites = self.map().sites.iter_enumerated();
        let above = sites.filter(|(id, site)| {
            let is_above = site.span.file == place.file && site.span.start.line <= place.line;
            is_above && !self.runs[*id].is_empty()
        });
        let Some((nearest, _)) = above.max_by_key(|(_, site)| site.span.start.line) else {
            return 0;
        };
        let runs = &self.runs[nearest];
        runs[place.arrival.min(runs.len() - 1)] as usize
    }
}
