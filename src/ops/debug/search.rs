//! Finding the first launch that fits a question.

use super::debugger::Debugger;
use super::question::{Focus, ItemTarget, LaunchFilter, Question};
use super::replay::{LaunchRun, Position};
use super::report::DebugReport;
use crate::model::{Error, ErrorKind, Result, units};
use crate::protocol::Stage;
use crate::trace::Detail;

impl Debugger {
    pub fn answer(&mut self, question: &Question) -> Result<DebugReport> {
        // These begin with a plain run.
        self.is_known_to_end |= matches!(question, Question::Writer(..));
        if matches!(
            question,
            Question::FirstNonFinite(_) | Question::FirstNan(_)
        ) {
            self.options.ignores_infinities = matches!(question, Question::FirstNan(_));
        }
        let answered = self
            .replay
            .find_shortest_replay()
            .and_then(|()| match question {
                Question::Item(target) => {
                    let run = self.launch_of(target)?;
                    self.record(&run, target)
                }
                Question::Writer(filter, element) => self.writer_of_element(filter, element),
                Question::Source {
                    reader,
                    name,
                    location,
                    barriers,
                    argument,
                } => self.writer_of_read(reader, name, *location, *barriers, *argument),
                Question::FirstNonFinite(filter) | Question::FirstNan(filter) => {
                    self.first_non_finite(filter)
                }
                Question::FirstFault(filter) => self.first_fault(filter),
            });
        self.is_known_to_end = false;
        answered.map_err(|error| {
            // A variant's outputs may have been left in the resources.
            self.replay.forget_state();
            let has_died = matches!(error.kind, ErrorKind::Crash | ErrorKind::Timeout);
            let help = "this needs a plain run; `clpad debug` with no other flag finds a bad index or an endless loop";
            error.maybe_help((has_died && !matches!(question, Question::FirstFault(_))).then(|| help.into()))
        })
    }

    /// Whether the project has the pass that a filter names.
    pub fn has_launch(&self, filter: &LaunchFilter) -> bool {
        filter.check(&self.replay.prepared).is_ok()
    }

    /// Gives `visit` each launch that the filter allows, from `first` on, until it finds something.
    pub(in crate::ops) fn find_launch<T>(
        &mut self,
        filter: &LaunchFilter,
        first: Stage,
        mut visit: impl FnMut(&mut Self, &LaunchRun) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let prepared = self.replay.prepared.clone();
        filter.check(&prepared)?;
        let mut at = Position::start_of(filter.stage.unwrap_or(first));
        let end = filter
            .stage
            .map_or(self.replay.moment.end, Position::end_of);
        while at < end {
            if !self.replay.seek(at)? {
                at = Position::start_of(self.replay.stage_after(at.stage));
                continue;
            }
            let run = self.replay.next_launch();
            if let Some(run) = run.filter(|run| filter.allows(&run.operation, &prepared)) {
                (self.replay.session.control.progress)(&format!("Searching {}", run.text()), 0.0);
                if let Some(found) = visit(self, &run)? {
                    return Ok(Some(found));
                }
            }
            at = at.next();
        }
        Ok(None)
    }

    pub(super) fn launch_of(&mut self, target: &ItemTarget) -> Result<LaunchRun> {
        let filter = &target.launch;
        let has_item = |run: &LaunchRun| run.index_of(target.item).is_some();
        if let Some(position) = filter.position {
            self.replay.seek(position)?;
            let is_allowed = |run: &LaunchRun| filter.allows(&run.operation, &self.replay.prepared);
            if let Some(run) = self
                .replay
                .next_launch()
                .filter(is_allowed)
                .filter(has_item)
            {
                return Ok(run);
            }
        }
        let mut first_seen = None;
        let found = self.find_launch(filter, Stage::Once, |_, run| {
            first_seen.get_or_insert_with(|| run.clone());
            Ok(has_item(run).then(|| run.clone()))
        })?;
        found.ok_or_else(|| match first_seen {
            Some(run) => {
                let ids = units::join(target.item, ", ");
                Error::input(format!(
                    "no launch{} has the work-item ({ids})",
                    filter.text()
                ))
                .help(format!(
                    "{} has {} work-items, from {}",
                    run.text(),
                    units::extent(&run.sizes.global),
                    run.item_text(run.offset())
                ))
            }
            None => no_launch(filter),
        })
    }

    fn first_fault(&mut self, filter: &LaunchFilter) -> Result<DebugReport> {
        let mut first_seen = None;
        let found = self.find_launch(filter, Stage::Once, |debugger, run| {
            first_seen.get_or_insert_with(|| run.clone());
            let answers = debugger.run_unrecorded(run, Detail::Steps, &debugger.plain_request())?;
            let item = answers.first_out_of_bounds().or(answers.first_endless());
            Ok(item.map(|item| (run.clone(), run.item_numbered(item))))
        })?;
        let is_clean = found.is_none();
        let first = first_seen.map(|run| (run.clone(), run.offset()));
        let (run, item) = found.or(first).ok_or_else(|| no_launch(filter))?;
        let mut report = self.record(&run, &ItemTarget::new(LaunchFilter::exactly(&run), item))?;
        report.remark = is_clean.then(|| {
            "No work-item leaves its buffers and arrays, or runs without end. This is the first.".into()
        });
        Ok(report)
    }

    fn first_non_finite(&mut self, filter: &LaunchFilter) -> Result<DebugReport> {
        let first = match filter.stage {
            Some(stage) => stage,
            None => self.first_stage_to_search()?,
        };
        let found = self.find_launch(filter, first, |debugger, run| {
            let mut answers =
                debugger.run_unrecorded(run, Detail::Operands, &debugger.plain_request())?;
            if answers.first_non_finite().is_none() && answers.first_endless().is_some() {
                // It was cut short. If the plain kernel ends, it is only long.
                debugger.replay.seek(run.position.next())?;
                debugger.is_known_to_end = true;
                answers =
                    debugger.run_unrecorded(run, Detail::Operands, &debugger.plain_request())?;
            }
            Ok(answers
                .first_non_finite()
                .map(|item| (run.clone(), run.item_numbered(item))))
        })?;
        let Some((run, item)) = found else {
            let message = format!(
                "no launch{} makes a NaN or an infinity from finite values",
                filter.text()
            );
            return Err(Error::input(message).help(
                "one that an output holds came from its inputs, or from a constant such as NAN, or from storing a half; \
                 --frames searches more frames",
            ));
        };
        let target = ItemTarget {
            focus: Focus::Origin,
            detail: Detail::Operands,
            ..ItemTarget::new(LaunchFilter::exactly(&run), item)
        };
        self.record(&run, &target)
    }

    /// A search is many times slower than a plain frame, so it skips the frames that leave every output finite.
    fn first_stage_to_search(&mut self) -> Result<Stage> {
        let first_frame = self.replay.stage_after(Stage::Once);
        let last = self.replay.moment.end.stage;
        let mut stage = first_frame;
        while stage <= last && first_frame < last {
            self.replay.seek(Position::end_of(stage))?;
            let prepared = self.replay.prepared.clone();
            for output in prepared.plan().outputs() {
                let (summary, _) = self.replay.session.summarise(output, None, 0)?;
                if summary.first_bad.is_some() {
                    return Ok(if stage == first_frame {
                        Stage::Once
                    } else {
                        stage
                    });
                }
            }
            stage = self.replay.stage_after(stage);
        }
        Ok(Stage::Once)
    }
}

pub fn no_launch(filter: &LaunchFilter) -> Error {
    Error::input(format!("there is no launch{}", filter.text()))
        .help("rounds and frames count from 0, and a pass may be switched off by `when`")
}
