//! Going back in a run: to look at a frame after any of its passes, or to undo a frame that was only a look ahead.

use super::run::FaultTracker;
use super::state::{Machine, SavedState};
use crate::model::{LaunchId, Result};
use crate::plan::Op;
use crate::protocol::calls::{Advance, AdvanceToPass};
use crate::protocol::{Mouse, Progress, Stride};

fn advance(stride: Stride, mouse: Mouse) -> Advance {
    Advance {
        stride,
        mouse,
        thumbnails: false,
    }
}

impl Machine<'_> {
    fn save_state(&self) -> Result<SavedState> {
        let changing = self.memories.iter().filter(|memory| memory.holds_changes());
        let copies = changing.map(|memory| memory.duplicate(&self.context, &self.queue));
        Ok(SavedState {
            copies: copies.collect::<Result<_>>()?,
            storage: self.storage.clone(),
            cursor: self.cursor.clone(),
            unmet: self.unmet.clone(),
            frame: self.frame,
        })
    }

    fn restore_state(&mut self, saved: &SavedState) -> Result<()> {
        self.storage.clone_from(&saved.storage);
        self.cursor.clone_from(&saved.cursor);
        self.unmet.clone_from(&saved.unmet);
        self.frame = saved.frame;
        let changing = self.memories.iter().filter(|memory| memory.holds_changes());
        for (memory, copy) in changing.zip(&saved.copies) {
            memory.restore(&self.queue, copy)?;
        }
        self.queue.finish()
    }

    pub fn peek_frame(&mut self, mouse: Mouse) -> Result<Progress> {
        let saved = self.save_state()?;
        let ran = self.run(advance(Stride::Frames(1), mouse));
        self.restore_state(&saved)?;
        ran.map(|_| self.progress())
    }

    pub fn run_to_pass(
        &mut self,
        AdvanceToPass { launch, mouse }: AdvanceToPass,
    ) -> Result<Progress> {
        let start = self.go_to_start_of_frame(mouse)?;
        let operations = self.operations_up_to(launch, &start, mouse)?;
        let stride = operations.map_or(Stride::Frames(1), Stride::Operations);
        let progress = self.run(advance(stride, mouse))?;
        self.frame_start = Some(start);
        Ok(progress)
    }

    /// That is the frame that is shown, if it is the first or was visited before. Else it is the next.
    fn go_to_start_of_frame(&mut self, mouse: Mouse) -> Result<SavedState> {
        if let Some(start) = self.frame_start.take() {
            self.restore_state(&start)?;
            return Ok(start);
        }
        if self.shown_frame() == 0 {
            self.reset()?;
        } else if self.cursor.is_in_frame() {
            self.run(advance(Stride::Frames(1), mouse))?;
        }
        self.save_state()
    }

    /// How many launches and fills a frame has run after this launch's last; `None` if it has none.
    fn operations_up_to(
        &mut self,
        launch: LaunchId,
        start: &SavedState,
        mouse: Mouse,
    ) -> Result<Option<usize>> {
        let plan = self.plan.clone();
        if plan.frame.iter().all(Op::is_operation) {
            let position = plan.frame.iter().position(|op| *op == Op::Launch(launch));
            return Ok(position.map(|position| position + 1));
        }
        // Only running the frame shows where its loops end.
        let mut tracker = FaultTracker::default();
        self.mouse = mouse;
        self.advance(&plan.frame, Stride::Frames(1), &mut tracker)?;
        tracker.end_frame(self)?;
        self.restore_state(start)?;
        Ok(tracker.operations_up_to(launch))
    }
}
