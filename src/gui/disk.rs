//! The thread that reads and writes files for the window, whose own thread must never wait.
//!
//! Jobs run one at a time and report in the order in which they were sent, so a read that is sent
//! after a save sees what was saved.

use super::opening::{Destination, OpenedProject};
use super::prompt::PromptAnswer;
use super::settings::{SettingChange, Settings, SettingsFile};
use super::state::{References, Review};
use crate::engine::recovery::{AbandonedBackup, Backup, BackupWriter};
use crate::engine::{DeviceRef, FileContents, SaveOutcome};
use crate::model::{Error, Place, Result, TextId};
use crate::ops::peak::Peak;
use crate::ops::record::GifRequest;
use crate::ops::sanitize::SanitizeReport;
use crate::project::edit::Edit;
use crate::source::RenamedFile;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

/// What a job found or did.
pub enum DiskEvent {
    Nothing,
    Failed(Error),
    Wrote(PathBuf),

    Opened(Box<OpenedProject>),
    /// The saves that were under way have reported.
    ReadyToLeave(Destination),
    FilesRead(Vec<FileContents>),
    /// The same, because a file that the project reads has changed.
    ChangedFilesRead(Vec<FileContents>),
    Saved(Vec<(TextId, Result<SaveOutcome>)>, AfterSave),
    /// `change_count` says which edits the new project holds.
    SavedAs {
        project: Box<OpenedProject>,
        change_count: u64,
    },

    FileExists(PathBuf),
    /// Without an error, the file exists and the user has not agreed to replace it.
    AnswerRefused(PromptAnswer, Option<Error>),
    FolderIsFree(PromptAnswer),
    MaySaveResource {
        resource: String,
        path: PathBuf,
    },
    MayRecord(GifRequest),
    DataChosen {
        edits: Vec<Edit>,
        new_resource: Option<String>,
    },

    DefinitionFound(Place),
    ReferencesFound(References),
    MayRename {
        files: Vec<RenamedFile>,
        new_name: String,
    },

    PeakRead(Box<DeviceRef>, Option<Peak>),
    Reviewed(Vec<Review>),
    /// The text that it is about is still the present one.
    SanitizerReportHolds(SanitizeReport),
}

/// What follows once every edited file is saved.
pub enum AfterSave {
    SaySo,
    Leave(Destination),
    WriteProjectFolder(PromptAnswer),
}

/// The files that belong to the window itself.
pub struct OwnFiles {
    pub settings: SettingsFile,
    pub backup: BackupWriter,
}

type DiskWork = dyn FnOnce(&mut OwnFiles) -> Result<DiskEvent> + Send;

struct DiskJob {
    /// Which project it is for, if its event is of no use once that is closed.
    project: Option<u64>,
    work: Box<DiskWork>,
}

pub struct Disk {
    jobs: Sender<DiskJob>,
    events: Receiver<(Option<u64>, DiskEvent)>,
    /// How many projects have been closed, which numbers the open one.
    project: u64,
}

impl Disk {
    pub fn start(mut files: OwnFiles, wake: impl Fn() + Send + 'static) -> Self {
        let (jobs, queue) = channel::<DiskJob>();
        let (report, events) = channel();
        std::thread::spawn(move || {
            for job in queue {
                let event = (job.work)(&mut files).unwrap_or_else(DiskEvent::Failed);
                if !matches!(event, DiskEvent::Nothing) {
                    let _ = report.send((job.project, event));
                    wake();
                }
            }
        });
        Self {
            jobs,
            events,
            project: 0,
        }
    }

    fn send(
        &self,
        project: Option<u64>,
        work: impl FnOnce(&mut OwnFiles) -> Result<DiskEvent> + Send + 'static,
    ) {
        let _ = self.jobs.send(DiskJob {
            project,
            work: Box::new(work),
        });
    }

    pub fn run(&self, work: impl FnOnce() -> Result<DiskEvent> + Send + 'static) {
        self.send(None, |_| work());
    }

    /// Its event is dropped if the project is closed meanwhile.
    pub fn run_for_project(&self, work: impl FnOnce() -> Result<DiskEvent> + Send + 'static) {
        self.send(Some(self.project), |_| work());
    }

    pub fn forget_project(&mut self) {
        self.project += 1;
    }

    pub fn next_event(&self) -> Option<DiskEvent> {
        let mut events = self.events.try_iter();
        let (_, event) =
            events.find(|(project, _)| project.is_none_or(|number| number == self.project))?;
        Some(event)
    }

    pub fn store_setting(&self, change: SettingChange, before: Settings) {
        self.send(None, |files| {
            files.settings.update(change, before)?;
            Ok(DiskEvent::Nothing)
        });
    }

    /// `None` removes the backup. One that is `replaced` goes only once the new one is written.
    pub fn back_up(&self, backup: Option<Backup>, replaced: Option<AbandonedBackup>) {
        self.send(None, move |files| {
            files.backup.write(backup.as_ref())?;
            if let Some(replaced) = replaced {
                replaced.discard();
            }
            Ok(DiskEvent::Nothing)
        });
    }

    /// Lets another window take the backup, and waits until it can.
    pub fn release_backup(&self) {
        self.send(None, |files| {
            files.backup.unlock();
            Ok(DiskEvent::Nothing)
        });
        self.flush();
    }

    /// Waits for every job that has been sent.
    pub fn flush(&self) {
        let (alive, ended) = channel::<()>();
        self.run(move || {
            drop(alive);
            Ok(DiskEvent::Nothing)
        });
        let _ = ended.recv();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_keep_their_order_and_those_of_a_closed_project_are_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let files = OwnFiles {
            settings: SettingsFile::in_folder(folder.path()),
            backup: BackupWriter::new(folder.path()),
        };
        let mut disk = Disk::start(files, || ());
        let wrote = |name: &'static str| move || Ok(DiskEvent::Wrote(name.into()));
        disk.run_for_project(wrote("old project"));
        disk.run(wrote("window"));
        disk.forget_project();
        disk.run_for_project(wrote("new project"));
        disk.flush();

        let mut paths = Vec::new();
        while let Some(DiskEvent::Wrote(path)) = disk.next_event() {
            paths.push(path);
        }
        assert_eq!(paths, ["window", "new project"].map(PathBuf::from));
    }
}
