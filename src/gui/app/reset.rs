//! Handing over to a new window after the graphics card was reset, and taking over from the old one.

use super::App;
use super::revisit::cursor_in;
use crate::engine::live::LiveRequest;
use crate::engine::recovery::{AbandonedBackup, Backup, BackupWriter};
use crate::gui::resume::{Resume, ResumedProject, Unsaved};
use crate::gui::settings::KnownDevice;
use crate::gui::state::{Notice, Workspace};
use crate::model::{Error, Result, TextId};
use std::path::PathBuf;

/// For when the usual folder is full, or cannot be written.
fn write_among_temporary_files(backup: &Backup) -> Result<PathBuf> {
    let folder = tempfile::tempdir().map_err(|why| Error::input(why.to_string()))?;
    let mut writer = BackupWriter::new(&folder.keep());
    writer.write(Some(backup))?;
    Ok(writer.file().into())
}

/// Makes sure that the next window can read the unsaved text.
fn secure(backup: Option<Backup>, usual_file: PathBuf) -> Unsaved {
    let Some(backup) = backup else {
        return Unsaved::Nothing;
    };
    if AbandonedBackup::at(&usual_file).is_some_and(|written| written.backup == backup) {
        return Unsaved::In(usual_file);
    }
    write_among_temporary_files(&backup)
        .map_or_else(|error| Unsaved::Lost(error.to_string()), Unsaved::In)
}

impl App {
    /// Ends its workers and frees its backups, and leaves alone what it has on the lost card.
    pub fn end_after_reset(mut self, backup_file: PathBuf) -> Resume {
        self.screen.dialog = None;
        std::mem::forget(self.screen);
        drop(self.live);
        self.disk.release_backup();
        let workspace = self.state.workspace.as_ref();
        Resume {
            project: workspace.map(|open| ResumedProject::of(&open.setup)),
            cursor: workspace.and_then(cursor_in),
            device: self.state.devices.current.as_ref().map(KnownDevice::of),
            set_by_flags: workspace.map_or(Vec::new(), |open| open.set_by_flags.clone()),
            unsaved: secure(workspace.and_then(Workspace::backup), backup_file),
            early_losses: 0,
        }
    }

    pub(super) fn take_over(&mut self, resume: Resume) {
        let notice = "The graphics card was reset, so the window has opened again";
        self.state.notice.get_or_insert(Notice::Done(notice.into()));
        if let Unsaved::Lost(why) = resume.unsaved {
            let message = format!(
                "the graphics card was reset, and the unsaved edits could not be kept: {why}"
            );
            self.report(Error::input(message).help("free some space, and make them again"));
        }
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        workspace.set_by_flags = resume.set_by_flags;
        // The project may be what made the card hang.
        self.live
            .send(LiveRequest::HoldNext("the graphics card was reset"));
        if let Some(place) = resume.cursor
            && let Some(tab) = workspace.tabs.show(&TextId::File(place.file))
        {
            tab.place_cursor(place.line, place.column);
        }
    }
}

#[test]
fn text_that_could_not_be_backed_up_goes_to_a_temporary_file() {
    let mut document = crate::engine::Document::generated_project("");
    document.set_text("mine");
    let backup = Backup::of("k.cl".as_ref(), [&document].into_iter());
    let Unsaved::In(file) = secure(backup.clone(), "no such folder/a.json".into()) else {
        panic!("it is not kept");
    };
    assert_eq!(AbandonedBackup::at(&file).map(|found| found.backup), backup);
    std::fs::remove_dir_all(file.with_file_name("")).unwrap();
}
