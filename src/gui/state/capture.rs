//! The launches of the application that was last listed.

use crate::model::Diagnostic;
use crate::ops::capture::{Application, CaptureReport};
use crate::ops::table::Table;

pub struct CaptureState {
    pub application: Application,
    pub summary: String,
    pub table: Table,
    /// One for each of the table's rows.
    pub kernels: Vec<ListedKernel>,
    /// Of the launch that was last opened.
    pub warnings: Vec<Diagnostic>,
}

pub struct ListedKernel {
    pub name: String,
    /// Among its own launches, which other kernels' cannot shift from run to run.
    pub slowest: u64,
}

impl CaptureState {
    pub fn new(application: Application, report: &CaptureReport) -> Self {
        let kernels = report.kernels().into_iter();
        Self {
            application,
            summary: report.summary_text(),
            table: report.table(),
            kernels: kernels
                .map(|kernel| ListedKernel {
                    name: kernel.name.into(),
                    slowest: kernel.slowest_number(),
                })
                .collect(),
            warnings: Vec::new(),
        }
    }
}
