//! What is read from the disk before the window opens.

use crate::engine::Start;
use crate::engine::recovery::{AbandonedBackup, BackupWriter};
use crate::gui::disk::OwnFiles;
use crate::gui::opening::OpenedProject;
use crate::gui::resume::{Resume, Unsaved};
use crate::gui::settings::{Settings, SettingsFile};
use crate::model::Result;
use std::path::{Path, PathBuf};

pub struct Startup {
    pub flags: Start,
    pub settings: Settings,
    pub(super) files: OwnFiles,
    pub(super) state_folder: PathBuf,
    pub(super) abandoned: Option<AbandonedBackup>,
    pub(super) project: Option<Result<OpenedProject>>,
    /// `None` unless this window takes the place of another.
    pub resumed: Option<Resume>,
}

impl Startup {
    pub fn read(flags: Start, settings_folder: &Path, state_folder: &Path) -> Self {
        let backups = state_folder.join("unsaved");
        let files = OwnFiles {
            settings: SettingsFile::in_folder(settings_folder),
            backup: BackupWriter::new(&backups),
        };
        let mut startup = Self {
            project: None,
            abandoned: None,
            resumed: None,
            settings: files.settings.read(),
            state_folder: state_folder.into(),
            files,
            flags,
        };
        match startup.flags.resume.as_deref().and_then(Resume::parse) {
            Some(resume) => startup.resume(resume),
            None => {
                startup.project = startup
                    .flags
                    .setup
                    .take()
                    .map(OpenedProject::read_users_own)
            }
        }
        startup.abandoned = AbandonedBackup::find(&backups);
        startup
    }

    pub fn backup_file(&self) -> PathBuf {
        self.files.backup.file().into()
    }

    fn resume(&mut self, resume: Resume) {
        if resume.device.is_some() {
            self.flags.device = None;
            self.settings.device = resume.device.clone();
        }
        let setup = resume.project.clone().map(|project| project.into_setup());
        let backup = match &resume.unsaved {
            Unsaved::In(file) => AbandonedBackup::at(file),
            Unsaved::Nothing | Unsaved::Lost(_) => None,
        };
        self.project = setup.map(|setup| match backup {
            Some(backup) => OpenedProject::restore_into(setup, backup),
            None => OpenedProject::read(setup),
        });
        self.resumed = Some(resume);
    }
}
