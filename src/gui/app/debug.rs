//! The debugger's commands, and moving through a recording.

use super::App;
use super::recording::RunToDebug;
use crate::gui::command::DebugCommand;
use crate::gui::state::{DebugPurpose, DebugSession, Workspace};
use crate::model::{Error, Result, TextId};
use crate::ops::debug::{Moment, Question};
use crate::trace::{Condition, Direction, Effect, Source};
use std::collections::HashMap;

/// For each file's index and line with a breakpoint, its condition.
type Breakpoints = HashMap<(u32, u32), Option<Condition>>;

impl App {
    pub(super) fn apply_to_debugger(&mut self, command: DebugCommand) -> Result<()> {
        match command {
            DebugCommand::Ask(question) => self.debug_shown_run(question)?,
            DebugCommand::AskAfter(frames, question) => self.debug(
                RunToDebug::at(Moment::after_frames(frames)),
                question,
                DebugPurpose::New,
            )?,
            DebugCommand::FollowUp(question) => self.follow_up_in_same_steps(question)?,
            DebugCommand::CompareDevices(devices) => {
                self.compare_devices(*devices, DebugPurpose::New)?
            }
            DebugCommand::FindSource(step, read) => self.find_source(step, read)?,
            DebugCommand::GoBack => self.go_back(),
            DebugCommand::RecordFrom(number) => self.record_from(number)?,
            DebugCommand::RaiseStepLimit => self.raise_step_limit()?,
            DebugCommand::SampleGroup(variable) => self.sample_group(variable)?,
            DebugCommand::End => self.end_debugging(),

            DebugCommand::Move(motion, direction) => self.change_session(|session| {
                session.go_to(
                    session
                        .report()
                        .recording
                        .moved(session.step, motion, direction),
                );
            }),
            DebugCommand::Continue(direction) => self.continue_to_breakpoint(direction)?,
            DebugCommand::GoTo(step) => self.change_session(|session| session.go_to(step)),
            DebugCommand::SelectCall(index) => {
                self.change_session(|session| session.select_call(index))
            }

            DebugCommand::ToggleBreakpoint => self.toggle_breakpoint(),
            DebugCommand::SetCondition(text, line, condition) => {
                self.set_condition(&text, line, condition)?
            }

            DebugCommand::ProbeSelection => self.probe_selection()?,
            DebugCommand::Probe(request) => self.probe(request),
            DebugCommand::EndProbe => self.end_probe(),
        }
        Ok(())
    }

    pub(super) fn session(&self) -> Option<&DebugSession> {
        self.state.workspace.as_ref()?.debug.session.as_ref()
    }

    /// The editor then shows the selected call's line.
    pub(super) fn change_session(&mut self, change: impl FnOnce(&mut DebugSession)) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let Some(session) = &mut workspace.debug.session else {
            return;
        };
        change(session);
        let span = session.call().span;
        let text = TextId::File(session.report().path(span.file).into());
        if let Some(tab) = workspace.tabs.show(&text) {
            tab.reveal(span.start.line as usize);
        }
    }

    fn go_back(&mut self) {
        if let Some(workspace) = &mut self.state.workspace
            && let Some(earlier) = workspace.debug.earlier.pop()
        {
            self.change_session(|session| *session = earlier);
        }
    }

    fn end_debugging(&mut self) {
        self.state.task.take_if(|task| task.is_debugging);
        if let Some(workspace) = &mut self.state.workspace {
            workspace.debug.end();
        }
    }

    fn find_source(&mut self, step: usize, read: Effect) -> Result<()> {
        let (Some(session), Some(location)) = (self.session(), read.location) else {
            return Ok(());
        };
        match session.report().recording.source_of(location, step) {
            Source::Own(step) => {
                let at_write = DebugSession::new(session.run.clone(), step);
                self.open_session(at_write, DebugPurpose::FollowUp);
                Ok(())
            }
            Source::Others { barriers, argument } => {
                let question = Question::Source {
                    reader: session.report().target(),
                    name: read.name,
                    location,
                    barriers,
                    argument,
                };
                self.follow_up(question, |_| ())
            }
            Source::BeforeRecording => Err(Error::input(format!(
                "`{}` may have been written before the steps that are kept",
                read.name
            ))
            .help("look under Earlier steps")),
            Source::Unknown => Err(
                Error::input(format!("no recorded step wrote `{}`", read.name))
                    .help("it is a constant, or it was never set"),
            ),
        }
    }

    fn toggle_breakpoint(&mut self) {
        if let Some(workspace) = &mut self.state.workspace {
            let tab = workspace.tabs.active();
            tab.toggle_breakpoint(tab.cursor_line());
        }
    }

    /// A condition with a mistake is kept, so that it can be mended.
    fn set_condition(
        &mut self,
        text: &TextId,
        line: usize,
        condition: Option<String>,
    ) -> Result<()> {
        let parsed = parse_condition(condition.as_deref().unwrap_or_default(), line);
        let workspace = self.state.workspace.as_mut();
        if let Some(tab) = workspace.and_then(|workspace| workspace.tabs.tab_mut(text)) {
            tab.set_breakpoint(line, condition);
        }
        self.state.notice = None;
        parsed.map(drop)
    }

    /// It also stops at a condition that cannot be worked out.
    fn continue_to_breakpoint(&mut self, direction: Direction) -> Result<()> {
        let (Some(workspace), Some(session)) = (&self.state.workspace, self.session()) else {
            return Ok(());
        };
        let breakpoints = breakpoints(workspace, session)?;
        let recording = &session.report().recording;
        let mut failure = None;
        let found = recording.seek(session.step, direction, |&step| {
            let span = recording.span(step);
            let breakpoint = breakpoints.get(&(span.file, span.start.line));
            match breakpoint.filter(|_| recording.begins_statement(step)) {
                None => false,
                Some(None) => true,
                Some(Some(condition)) => condition.holds(recording, step).unwrap_or_else(|why| {
                    failure = Some(condition_error(span.start.line as usize, &why));
                    true
                }),
            }
        });
        self.change_session(|session| session.go_to(found));
        failure.map_or(Ok(()), Err)
    }
}

fn condition_error(line: usize, why: &str) -> Error {
    Error::input(format!("the condition at line {line}: {why}")).help("edit it under Breakpoints")
}

fn parse_condition(text: &str, line: usize) -> Result<Option<Condition>> {
    let parsed = (!text.trim().is_empty()).then(|| Condition::parse(text));
    parsed
        .transpose()
        .map_err(|why| condition_error(line, &why))
}

fn breakpoints(workspace: &Workspace, session: &DebugSession) -> Result<Breakpoints> {
    let mut all = Breakpoints::new();
    for tab in workspace.tabs.all() {
        let Some((file, _)) = session.recorded_text(&tab.document) else {
            continue;
        };
        for (line, condition) in tab.breakpoints() {
            all.insert((file, line as u32), parse_condition(condition, line)?);
        }
    }
    Ok(all)
}
