//! How far a frame has got.

use crate::model::LaunchId;
use crate::plan::Op;
use crate::protocol::Paused;

#[derive(Clone, Default)]
pub struct Cursor {
    /// How many launches and fills have run.
    pub operations: usize,
    /// The position of the next operation.
    pub next: usize,
    /// From the outermost to the innermost.
    pub loops: Vec<OpenLoop>,
    last_launch: Option<LaunchId>,
    /// The loops around the last launch, as they were then.
    last_loops: Vec<OpenLoop>,
}

#[derive(Clone, Copy)]
pub struct OpenLoop {
    /// The position of its `Op::Begin`.
    pub begin: usize,
    pub round: usize,
    pub rounds: usize,
}

impl OpenLoop {
    fn index_name(self, ops: &[Op]) -> Option<&str> {
        match &ops[self.begin] {
            Op::Begin { index, .. } => index.as_deref(),
            _ => None,
        }
    }
}

impl Cursor {
    /// The round of the loop whose index has this name.
    pub fn round_of(&self, ops: &[Op], name: &str) -> Option<usize> {
        let open = self
            .loops
            .iter()
            .find(|open| open.index_name(ops) == Some(name))?;
        Some(open.round)
    }

    /// The round of each open loop that has several, outermost first.
    pub fn rounds(&self) -> impl Iterator<Item = usize> {
        let repeating = self.loops.iter().filter(|open| open.rounds > 1);
        repeating.map(|open| open.round)
    }

    pub fn is_in_frame(&self) -> bool {
        self.next > 0
    }

    /// Of every open loop.
    pub fn is_in_last_round(&self) -> bool {
        self.loops.iter().all(|open| open.round + 1 == open.rounds)
    }

    pub fn remember_launch(&mut self, launch: LaunchId) {
        self.last_launch = Some(launch);
        self.last_loops.clone_from(&self.loops);
    }

    /// `None` between frames.
    pub fn position(&self, ops: &[Op]) -> Option<Paused> {
        let round = |open: &OpenLoop| (open.index_name(ops).map(Into::into), open.round);
        self.is_in_frame().then(|| Paused {
            after: self.last_launch,
            operations: self.operations,
            rounds: self.last_loops.iter().map(round).collect(),
        })
    }
}
