//! Listing an application's launches, and opening one as a project.

use super::App;
use crate::engine::{Setup, Target};
use crate::gui::arrangement::Pane;
use crate::gui::disk::DiskEvent;
use crate::gui::opening::OpenedProject;
use crate::gui::panels::{CapturePanel, Panel};
use crate::gui::state::{CaptureState, TaskOutcome};
use crate::model::{Error, Result, folders, words};
use crate::ops::capture::{self, Application, CaptureReport, CaptureRequest, LaunchChoice};
use std::path::PathBuf;

/// It reads the disk.
fn free_folder(kernel: &str) -> PathBuf {
    let captures = folders::state().join("captures");
    let mut folders = (1..).map(|number: u64| captures.join(format!("{kernel}-{number}")));
    folders
        .find(|folder| !folder.exists())
        .expect("there is no end of names")
}

impl App {
    /// `line` is split into words as a shell would, but no shell reads it.
    pub(super) fn list_launches(&mut self, line: &str) -> Result<()> {
        let words = words::split(line).ok_or_else(|| {
            Error::input("the command has a quote that is not closed").help("close it")
        })?;
        let application = Application {
            command: words.into_iter().map(Into::into).collect(),
            ..Application::default()
        };
        self.spawn(move |_, control| {
            let report = capture::list(&application, &LaunchChoice::ALL, control)?;
            Ok(TaskOutcome::LaunchesListed(
                CaptureState::new(application, &report).into(),
            ))
        })
    }

    pub(super) fn show_launches(&mut self, listed: CaptureState) {
        self.state.capture = Some(listed);
        self.screen.uncover(Pane::Bottom);
        self.screen.panels.bring_forward(CapturePanel::ID);
    }

    pub(super) fn capture_launch(&mut self, kernel: String, number: u64) -> Result<()> {
        let Some(application) = self
            .state
            .capture
            .as_ref()
            .map(|listed| listed.application.clone())
        else {
            return Ok(());
        };
        self.spawn(move |_, control| {
            let request = CaptureRequest {
                application,
                folder: free_folder(&kernel),
                choice: LaunchChoice {
                    kernel: Some(kernel),
                    range: number..number + 1,
                },
                most_bytes: capture::USUAL_MOST_MIB << 20,
            };
            capture::capture(&request, None, control)
                .map(|report| TaskOutcome::Captured(report.into()))
        })
    }

    pub(super) fn open_capture(&mut self, report: CaptureReport) {
        if let Some(listed) = &mut self.state.capture {
            listed.warnings = report.warnings;
        }
        match report.project {
            // It has run already, so there is no need to ask for trust.
            Some(project) if project.replays.is_some() => self.disk.run(move || {
                let setup = Setup::new(Target::find(&project.folder)?);
                Ok(DiskEvent::Opened(
                    OpenedProject::read_users_own(setup)?.into(),
                ))
            }),
            Some(project) => self.open(project.folder),
            None => {}
        }
    }
}
