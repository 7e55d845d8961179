//! Handing over to a new window after the graphics card was reset, and taking over from the old one.

use super::App;
use crate::engine::live::LiveRequest;
use crate::gui::resume::{Resume, ResumedProject};
use crate::gui::revisit::CursorPlace;
use crate::gui::settings::KnownDevice;
use crate::gui::state::{Notice, Workspace};
use crate::model::TextId;
use std::path::PathBuf;

fn cursor_in(workspace: &Workspace) -> Option<CursorPlace> {
    let tab = workspace.tabs.shown();
    Some(CursorPlace {
        file: tab.document.id.path()?.into(),
        line: tab.cursor_line(),
        column: tab.cursor_column(),
    })
}

impl App {
    pub fn describe_for_successor(&self, backup_file: PathBuf, early_losses: u32) -> Resume {
        let workspace = self.state.workspace.as_ref();
        Resume {
            project: workspace.map(|open| ResumedProject::of(&open.setup)),
            cursor: workspace.and_then(cursor_in),
            device: self.state.devices.current.as_ref().map(KnownDevice::of),
            backup_file,
            early_losses,
        }
    }

    /// Ends its workers and frees its backup, and leaves alone what it has on the lost card.
    pub fn end_without_drawing(self) {
        std::mem::forget(self.screen);
        drop(self.live);
        self.disk.release_backup();
    }

    pub(super) fn take_over(&mut self, resume: Resume) {
        let notice = "The graphics card was reset, so the window has opened again";
        self.state.notice.get_or_insert(Notice::Done(notice.into()));
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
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
