//! What the window can ask for in one line of text, and the answer.

use crate::ops::host_program::HostLanguage;
use crate::project::edit::Address;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PromptPurpose {
    Open,
    NewProject,
    SaveAs,
    AddData,
    SaveResource,
    Record,
    Export(ReportKind),
    AddHost,
    Capture,
    ExportProgram(HostLanguage),
    GoToLine,
    Rename,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReportKind {
    Timing,
    Profile,
    Comparison,
    Tuning,
    Sweep,
}

impl PromptPurpose {
    pub fn writes_file(self) -> bool {
        matches!(self, Self::SaveResource | Self::Record | Self::Export(_))
    }

    pub fn is_path(self) -> bool {
        !matches!(
            self,
            Self::AddHost | Self::Capture | Self::GoToLine | Self::Rename
        )
    }
}

/// What a data file goes into.
#[derive(Clone, Debug, PartialEq)]
pub enum DataUse {
    NewByFormat,
    NewImage,
    NewBuffer,
    Replace(String),
    /// A new resource, for the argument at this address.
    Bind {
        argument: String,
        address: Address,
        is_image: bool,
    },
}

#[derive(Clone, Debug)]
pub struct PromptAnswer {
    pub purpose: PromptPurpose,
    pub text: String,
    pub data_use: DataUse,
    /// Whether the user saw that the file exists, and chose to replace it.
    pub may_replace: bool,
}

impl PromptAnswer {
    /// The text as a path, the way people type or paste one.
    pub fn path(&self) -> PathBuf {
        let text = self.text.trim().trim_matches(['"', '\'']);
        let text = text.strip_prefix("file://").unwrap_or(text);
        match (text.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => text.into(),
        }
    }
}
