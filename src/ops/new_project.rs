//! Listing the presets, and starting a project from one.

use super::guard::WriteGuard;
use super::report::{Report, ReportBlock};
use super::table::Table;
use crate::engine::presets::{self, Preset};
use crate::model::{Result, words};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub struct PresetList(pub Vec<Preset>);

impl Report for PresetList {
    fn title(&self) -> String {
        "Presets".into()
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let mut table = Table::new(["Name", "Title"]);
        for preset in &self.0 {
            table.push([preset.name.as_str(), &preset.title]);
        }
        vec![ReportBlock::Table(table)]
    }

    fn json(&self) -> Value {
        let entry = |preset: &Preset| json!({ "name": preset.name, "title": preset.title, "description": preset.description });
        json!({ "presets": self.0.iter().map(entry).collect::<Vec<_>>() })
    }
}

/// A project that `new` or `import` has written.
pub struct NewProjectReport {
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
}

impl NewProjectReport {
    /// Writes a project's files, of which none may exist yet.
    pub fn create(folder: &Path, files: Vec<(PathBuf, Vec<u8>)>) -> Result<Self> {
        Ok(Self {
            folder: folder.into(),
            files: WriteGuard::create_files(files)?,
        })
    }
}

pub fn from_preset(preset: &str, folder: &Path) -> Result<NewProjectReport> {
    let (setup, text) = presets::setup(preset)?;
    NewProjectReport::create(folder, presets::files_for(&setup, &text, folder)?)
}

impl Report for NewProjectReport {
    fn title(&self) -> String {
        "New project".into()
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let mut text = String::new();
        for file in &self.files {
            text += &format!("Wrote {}\n", file.display());
        }
        let folder = words::quoted(&self.folder.to_string_lossy());
        text += &format!("Open it with `clpad {folder}`, or run it with `clpad run {folder}`");
        vec![ReportBlock::Paragraph(text)]
    }

    fn json(&self) -> Value {
        let files = self.files.iter().map(|file| file.to_string_lossy());
        json!({ "files": files.collect::<Vec<_>>() })
    }
}
