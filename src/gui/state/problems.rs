//! Gathering the project's errors, warnings and notes into one list.

use super::results::VerdictState;
use super::workspace::Workspace;
use crate::engine::Prepared;
use crate::model::{Diagnostic, Error, Severity};
use crate::protocol::Progress;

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
    if workspace.has_launch_flags() {
        let note = Diagnostic::new(
            Severity::Note,
            "flags from the command line override the project's text",
        );
        all.push(note.help("a change under Resources or Passes writes them into it"));
    }
    all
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
