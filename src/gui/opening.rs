//! Reading what a project needs before it can take the window. All of this waits for the disk.

use crate::engine::recovery::AbandonedBackup;
use crate::engine::{self, Document, FileContents, Setup, Target};
use crate::model::{Result, TextId};
use std::path::{Path, PathBuf};

/// Where the user goes from the open project.
pub enum Destination {
    StartPage,
    Project(Box<OpenedProject>),
    Quit,
}

pub struct OpenedProject {
    pub setup: Setup,
    /// The file that was opened comes first.
    pub documents: Vec<Document>,
    /// With links resolved, as trusted folders are remembered.
    pub real_folder: PathBuf,
    /// Whether the user has just named or made it, so that there is no need to ask for trust.
    pub is_users_own: bool,
    /// Where its unsaved text came from.
    pub backup: Option<AbandonedBackup>,
}

impl OpenedProject {
    pub fn read(setup: Setup) -> Result<Self> {
        let document = Document::of_file(FileContents::read(setup.target.file())?);
        let folder = Path::new(".").join(setup.target.folder());
        Ok(Self {
            setup,
            documents: vec![document],
            real_folder: dunce::canonicalize(folder).unwrap_or_default(),
            is_users_own: false,
            backup: None,
        })
    }

    pub fn read_users_own(setup: Setup) -> Result<Self> {
        Ok(Self {
            is_users_own: true,
            ..Self::read(setup)?
        })
    }

    /// The text comes back even where its file is gone.
    pub fn restore(abandoned: AbandonedBackup) -> Result<Self> {
        let target = Target::of_file(&engine::identity(&abandoned.backup.target));
        Self::restore_into(Setup::new(target), abandoned)
    }

    pub fn restore_into(setup: Setup, abandoned: AbandonedBackup) -> Result<Self> {
        let mut opened = Self::read(setup)?;
        for backed_up in abandoned.backup.texts() {
            let mut document = match &backed_up.id {
                TextId::File(path) => {
                    Document::of_file(FileContents::read(&engine::identity(path))?)
                }
                TextId::GeneratedProject => Document::generated_project(""),
            };
            document.restore(&backed_up.text, backed_up.base.as_deref());
            match opened
                .documents
                .iter_mut()
                .find(|other| other.id == document.id)
            {
                Some(same) => *same = document,
                None => opened.documents.push(document),
            }
        }
        opened.backup = Some(abandoned);
        Ok(opened)
    }
}

/// A file that cannot be read is left out: the engine reports it, with its place in the project.
pub fn read_all(paths: &[PathBuf]) -> Vec<FileContents> {
    paths
        .iter()
        .filter_map(|path| FileContents::read(path).ok())
        .collect()
}
