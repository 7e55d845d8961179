//! Writing a report to a file.

use super::guard::WriteGuard;
use super::html;
use super::report::{self, Report, ReportBlock};
use crate::data::write_bytes;
use crate::model::{Error, Result};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExportFormat {
    Json,
    Csv,
    Html,
    Markdown,
    Text,
    Svg,
}

impl ExportFormat {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("json") => Ok(Self::Json),
            Some("csv") => Ok(Self::Csv),
            Some("html" | "htm") => Ok(Self::Html),
            Some("md") => Ok(Self::Markdown),
            Some("txt") => Ok(Self::Text),
            Some("svg") => Ok(Self::Svg),
            _ => {
                let message = format!("{} does not name a format for a report", path.display());
                Err(Error::input(message).help("end it with .json, .csv, .html, .md or .txt"))
            }
        }
    }

    fn render(self, report: &dyn Report) -> Result<String> {
        let with_remarks = |blocks: Vec<ReportBlock>| [remarks(report), blocks].concat();
        Ok(match self {
            Self::Json => format!("{:#}\n", report.json_file()),
            Self::Csv => csv(report)?,
            Self::Svg => report.svg()?,
            Self::Html => html::page(&report.title(), &with_remarks(report.page_blocks())),
            Self::Markdown => report::markdown(&with_remarks(report.blocks())) + "\n",
            Self::Text => report::text(&with_remarks(report.blocks())) + "\n",
        })
    }
}

pub fn csv(report: &dyn Report) -> Result<String> {
    let no_table = || Error::input("this report makes no table").help("save it as .json");
    Ok(report.records().ok_or_else(no_table)?.csv())
}

/// A file has no standard error and no exit code, so it opens with the failure and the notes.
fn remarks(report: &dyn Report) -> Vec<ReportBlock> {
    let failure = report.failure().map(|error| format!("Failed: {error}"));
    let notes = report.notes().into_iter();
    let lines = failure
        .into_iter()
        .chain(notes.map(|note| format!("Note: {note}")));
    lines.map(ReportBlock::Paragraph).collect()
}

/// Writes a report in the format that the path's extension names.
pub fn export(report: &dyn Report, path: &Path, guard: &mut WriteGuard) -> Result<()> {
    export_as(report, ExportFormat::of(path)?, path, guard)
}

pub fn export_as(
    report: &dyn Report,
    format: ExportFormat,
    path: &Path,
    guard: &mut WriteGuard,
) -> Result<()> {
    guard.claim_new(path)?;
    write_bytes(path, format.render(report)?.as_bytes())
}
