//! Printing an operation's report.

use super::args::Format;
use super::output::Output;
use crate::model::Result;
use crate::ops::export;
use crate::ops::report::{self, Report};

impl Output {
    /// Prints a report and its notes, or adds it to the JSON. Its failure is left to the caller.
    pub fn show(&mut self, report: &dyn Report, format: Format) -> Result<()> {
        let text = match format {
            Format::Table | Format::Json => report::text(&report.blocks()),
            Format::Markdown => report::markdown(&report.blocks()),
            Format::Csv => export::csv(report)?,
        };
        if !text.is_empty() {
            self.say(text.trim_end());
        }
        self.keep_text(&text);
        for note in report.notes() {
            self.aside(format_args!("note: {note}"));
        }
        self.record(report.json());
        Ok(())
    }
}
