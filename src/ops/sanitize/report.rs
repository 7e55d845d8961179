//! What the sanitizer found, and what it did and did not check.

use crate::model::{Diagnostic, Error, ErrorKind, units};
use crate::ops::json::diagnostic_json;
use crate::ops::report::{Report, ReportBlock};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Overrun,
    Crash,
    Unwritten,
    Unsteady,
    InvalidRead,
    InvalidWrite,
    Race,
    Divergence,
    Uninitialised,
    Other,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    pub diagnostic: Diagnostic,
    /// How often it was seen at this place.
    pub count: usize,
    /// The first work-item that it was seen in, where the simulator says.
    pub culprit: Option<Culprit>,
}

#[derive(Clone, Debug)]
pub struct Culprit {
    pub kernel: String,
    pub item: [u64; 3],
    /// The file's index in the program, and the line.
    pub line: Option<(usize, usize)>,
}

impl Finding {
    /// Its file and line.
    pub(super) fn line(&self) -> Option<(&str, usize)> {
        let place = self.diagnostic.place.as_ref()?;
        Some((&place.file, place.line))
    }

    fn json(&self) -> Value {
        let mut object = diagnostic_json(&self.diagnostic);
        object["kind"] = json!(self.kind);
        object["count"] = json!(self.count);
        object["kernel"] = json!(self.culprit.as_ref().map(|culprit| &culprit.kernel));
        object["item"] = json!(self.culprit.as_ref().map(|culprit| culprit.item));
        object
    }
}

#[derive(Clone, Debug, Default)]
pub struct SanitizeReport {
    pub findings: Vec<Finding>,
    /// Only checks that ran to their end.
    pub checked: Vec<String>,
    /// Each with the reason.
    pub not_checked: Vec<String>,
}

impl SanitizeReport {
    pub(super) fn found(&mut self, kind: FindingKind, diagnostic: Diagnostic) {
        self.findings.push(Finding {
            kind,
            diagnostic,
            count: 1,
            culprit: None,
        });
    }

    pub(super) fn skipped(&mut self, what: String) {
        if !self.not_checked.contains(&what) {
            self.not_checked.push(what);
        }
    }

    pub fn summary_text(&self) -> String {
        match self.findings.len() {
            0 if self.not_checked.is_empty() => "Found no problem".into(),
            0 => "Found no problem in what was checked".into(),
            count => format!("Found {}", units::count(count, "problem")),
        }
    }
}

impl Report for SanitizeReport {
    fn title(&self) -> String {
        "Sanitizer".into()
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let checked = self.checked.iter().map(|what| format!("Checked {what}"));
        let skipped = self.not_checked.iter();
        let skipped = skipped.map(|what| format!("Not checked: {what}"));
        let lines = checked.chain(skipped).chain([self.summary_text()]);
        vec![ReportBlock::Paragraph(units::join(lines, "\n"))]
    }

    fn json(&self) -> Value {
        json!({
            "findings": Value::from_iter(self.findings.iter().map(Finding::json)),
            "checked": self.checked,
            "not_checked": self.not_checked,
        })
    }

    fn failure(&self) -> Option<Error> {
        if self.findings.is_empty() {
            return None;
        }
        let problems = units::count(self.findings.len(), "problem");
        let mut error = Error::new(ErrorKind::Check, format!("found {problems}"));
        let diagnostics = self.findings.iter().map(|finding| &finding.diagnostic);
        error.related = diagnostics.cloned().collect();
        Some(error)
    }
}
