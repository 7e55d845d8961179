//! Gathering the project's errors, warnings and notes into one list.

use super::results::VerdictState;
use super::workspace::Workspace;
use crate::engine::Prepared;
use crate::gui::command::DebugCommand;
use crate::model::{Diagnostic, Error, ErrorKind, Severity};
use crate::ops::debug::{Element, Focus, ItemTarget, LaunchFilter, Question};
use crate::ops::sanitize::{Finding, FindingKind};
use crate::protocol::Progress;
use crate::trace::StepPlace;

/// Frames play in batches, so the one that failed may lie this far past the last that was reported.
const FRAMES_PAST_A_FAULT: u64 = 8;

pub fn list(workspace: &Workspace) -> Vec<Diagnostic> {
    let run = &workspace.run;
    let results = &workspace.results;
    let mut all: Vec<Diagnostic> = run.error.iter().flat_map(Error::diagnostics).collect();
    if let VerdictState::Failed(error) = &results.verdict {
        all.extend(error.diagnostics());
    }
    all.extend(run.overruns.iter().cloned());
    if let Some(version) = results.judged_version() {
        all.extend(version.checks.failures());
    }
    for finding in results.sanitized.iter().flat_map(|report| &report.findings) {
        if !all
            .iter()
            .any(|known| known.message == finding.diagnostic.message)
        {
            all.push(finding.diagnostic.clone());
        }
    }
    if let Some(prepared) = &run.prepared
        && run.error.is_none()
    {
        all.extend(prepared.notes());
        all.extend(run.progress.iter().flat_map(Progress::warnings));
        all.extend(guesses_note(prepared));
    }
    for problem in &workspace.whole_build.problems {
        if !all.contains(problem) {
            all.push(problem.clone());
        }
    }
    if workspace.has_launch_flags() {
        let note = Diagnostic::new(
            Severity::Note,
            "flags from the command line override the project's text",
        );
        all.push(note.help("a change under Resources or Passes writes them into it"));
    }
    all
}

/// What opens the debugger at a problem's cause, where it can.
pub fn debug_command(workspace: &Workspace, problem: &Diagnostic) -> Option<DebugCommand> {
    let run = &workspace.run;
    let results = &workspace.results;
    let first_fault = Question::FirstFault(LaunchFilter::default());
    let is_fault = |error: &Error| {
        matches!(
            error.kind,
            ErrorKind::Crash | ErrorKind::Timeout | ErrorKind::Cancelled
        )
    };
    if run.overruns.contains(problem)
        || run
            .error
            .as_ref()
            .is_some_and(|error| error.main == *problem && is_fault(error))
    {
        let frames_done = run.progress.as_ref().map_or(0, |progress| progress.frame);
        return Some(DebugCommand::AskAfter(
            frames_done + FRAMES_PAST_A_FAULT,
            first_fault,
        ));
    }
    let mut checks = results
        .judged_version()
        .into_iter()
        .flat_map(|version| &version.checks.0);
    if let Some(check) = checks.find(|check| check.failure().as_ref() == Some(problem)) {
        let element = Element::at(&check.check.output, check.diff.first.as_ref()?.index);
        return Some(DebugCommand::AskAfter(
            1,
            Question::Writer(LaunchFilter::default(), element),
        ));
    }
    let mut findings = results.sanitized.iter().flat_map(|report| &report.findings);
    let finding = findings.find(|finding| finding.diagnostic == *problem)?;
    Some(DebugCommand::AskAfter(1, question_about(finding)?))
}

fn question_about(finding: &Finding) -> Option<Question> {
    let mut launch = LaunchFilter::default();
    let Some(culprit) = &finding.culprit else {
        let is_fault = matches!(finding.kind, FindingKind::Overrun | FindingKind::Crash);
        return is_fault.then_some(Question::FirstFault(launch));
    };
    launch.kernel = Some(culprit.kernel.clone());
    let mut target = ItemTarget::new(launch, culprit.item);
    // A recording of a bad access opens at it by itself.
    let is_bad_access = matches!(
        finding.kind,
        FindingKind::InvalidRead | FindingKind::InvalidWrite
    );
    if let Some((file, line)) = culprit.line.filter(|_| !is_bad_access) {
        target.focus = Focus::Place(StepPlace::at_line(file as u32, line as u32));
    }
    Some(Question::Item(target))
}

fn guesses_note(prepared: &Prepared) -> Option<Diagnostic> {
    if prepared.guesses.is_empty() {
        return None;
    }
    let message = format!("guessed that {}", prepared.guesses.join("; "));
    Some(
        Diagnostic::new(Severity::Note, message)
            .help("change any of it under Resources and Passes"),
    )
}
