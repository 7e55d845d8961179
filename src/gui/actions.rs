//! What panels ask for, and carrying it out.

mod files;
mod work;

pub use files::typed_path;

use super::app::App;
use super::commands::Command;
use super::dialogs::{DataUse, Dialog, Purpose};
use super::panels::Pane;
use super::settings::{KnownDevice, Settings};
use crate::engine::live;
use crate::engine::recovery::Orphan;
use crate::engine::{DeviceRef, Host, Source};
use crate::model::{Error, ErrorKind, Place, Result};
use crate::project::edit::{Edit, Editor};
use crate::protocol::Stride;
use std::path::PathBuf;
use std::time::Instant;

pub enum Action {
    Command(Command),
    Open(PathBuf),
    Dropped(PathBuf),
    /// What was typed into a prompt.
    Answered(Purpose, String, DataUse),
    /// Goes on with something that would lose unsaved edits, after saving them or not.
    Proceed {
        then: Box<Action>,
        save: bool,
    },
    Recover(Orphan),
    Trust,
    UseDevice(Box<DeviceRef>),
    /// Overrides a parameter, or with `None` goes back to the file's value.
    Set(String, Option<String>),
    /// Writes the overrides into the project.
    KeepValues,
    Edit(Vec<Edit>),
    AddPass(String),
    ApplyTrial(usize),
    PinVersion(Option<usize>),
    RestoreVersion(usize),
    GoTo(Place),
    Show(String),
    /// Shows two labelled results side by side, each against the other.
    ShowPair(Box<[(String, Source); 2]>),
    Dialog(Dialog),
    Setting(Box<dyn Fn(&mut Settings)>),
    Pane(Pane),
    ClearPrinted,
    CancelTask,
    Dismiss,
}

impl Action {
    pub fn setting(change: impl Fn(&mut Settings) + 'static) -> Self {
        Self::Setting(Box::new(change))
    }

    fn leaves_project(&self) -> bool {
        matches!(
            self,
            Self::Open(_)
                | Self::Recover(_)
                | Self::Command(Command::Close | Command::Quit | Command::New)
        )
    }
}

impl App {
    pub(super) fn perform(&mut self, action: Action) {
        let result = match self
            .workspace
            .as_ref()
            .filter(|workspace| action.leaves_project() && workspace.edited().next().is_some())
        {
            Some(_) => {
                self.dialog = Some(Dialog::Unsaved(action.into()));
                Ok(())
            }
            None => self.try_perform(action),
        };
        self.notice = result.err().map(Err).or(self.notice.take());
    }

    pub(super) fn use_device(&mut self, device: DeviceRef) {
        self.task = None;
        self.notice.take_if(|notice| {
            notice
                .as_ref()
                .is_err_and(|error| error.kind == ErrorKind::Device)
        });
        if let Some(host) = self
            .new_host
            .take_if(|host| device.host.as_ref() == Some(host))
        {
            let remembered = self.settings.update(|settings| {
                settings.hosts.retain(|other| other.name != host.name);
                settings.hosts.push(host.clone());
            });
            self.notice = remembered.err().map(Err);
        }
        self.live.outdate(std::time::Duration::from_millis(200));
        self.live.send(live::Command::Device(device.clone().into()));
        self.devices.choose(device);
    }

    fn rescan(&mut self) {
        let mut hosts: Vec<Host> = Vec::new();
        for host in self
            .new_host
            .iter()
            .chain(&self.hosts)
            .chain(&self.settings.hosts)
        {
            if !hosts.iter().any(|known| known.name == host.name) {
                hosts.push(host.clone());
            }
        }
        let wanted = self.devices.selector.as_ref().or(self
            .settings
            .device
            .as_ref()
            .map(|known| &known.name));
        let wants_host = wanted.is_some_and(|name| {
            hosts
                .iter()
                .any(|host| name.starts_with(&format!("{}/", host.name)))
        });
        self.devices
            .scan(&self.ctx, hosts, self.hosts.is_empty() && !wants_host);
    }

    fn try_perform(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Command(command) => return self.command(command),
            Action::Open(path) => return self.open_path(&path, false),
            Action::Dropped(path) => self.dropped(path),
            Action::Answered(purpose, text, data_use) => {
                // The prompt comes back with what was typed, and why it did not work.
                if let Err(error) = self.answered(purpose, text.trim(), &data_use) {
                    self.dialog = Some(Dialog::prompt(purpose, text, data_use, Some(error)));
                }
            }
            Action::Proceed { then, save } => {
                if !save || self.save()? {
                    return self.try_perform(*then);
                }
            }
            Action::Recover(orphan) => return self.recover(orphan),
            Action::UseDevice(device) => {
                let known = KnownDevice::of(&device);
                self.use_device(*device);
                return self
                    .settings
                    .update(|settings| settings.device = Some(known.clone()));
            }
            Action::Trust => return self.trust(),
            Action::Show(name) => self.views.show_resource(name),
            Action::ShowPair(pair) => self.views.show_pair(*pair),
            Action::Dialog(dialog) => self.dialog = Some(dialog),
            Action::Setting(change) => {
                let result = self.settings.update(change);
                self.apply_settings();
                return result;
            }
            Action::Pane(pane) => self.bottom.pane = pane,
            Action::CancelTask => {
                self.finish_task(Err(Error::new(ErrorKind::Cancelled, "stopped")))
            }
            Action::Dismiss => self.notice = None,
            other => return self.change_project(other),
        }
        Ok(())
    }

    fn change_project(&mut self, action: Action) -> Result<()> {
        let Some(workspace) = &mut self.workspace else {
            return Ok(());
        };
        let edited = |text: &str, change: &mut dyn FnMut(&mut Editor) -> Result<()>| {
            Editor::new(text).and_then(|mut editor| change(&mut editor).map(|()| editor.text()))
        };
        match action {
            Action::Set(name, value) => {
                workspace.setup.set.retain(|other| other.name != name);
                workspace
                    .setup
                    .set
                    .extend(value.map(|value| crate::model::Override { name, value }));
                workspace.reload_at = Some(Instant::now());
            }
            Action::KeepValues => {
                let set = workspace.setup.set.clone();
                workspace.rewrite(|text| {
                    edited(text, &mut |editor| {
                        set.iter()
                            .try_for_each(|given| editor.set_param(&given.name, &given.value))
                    })
                })?;
                workspace.setup.set.clear();
            }
            Action::Edit(edits) => {
                let shown = workspace
                    .draft
                    .project
                    .clone()
                    .filter(|_| edits.iter().any(Edit::goes_by_index));
                workspace.rewrite(|text| {
                    edited(text, &mut |editor| {
                        if shown
                            .as_ref()
                            .is_some_and(|shown| !editor.has_passes_of(shown))
                        {
                            return Err(Error::input(
                                "the project's text has other passes than the panel shows",
                            )
                            .help("try again once it has loaded"));
                        }
                        edits.iter().try_for_each(|edit| editor.apply(edit.clone()))
                    })
                })?
            }
            Action::AddPass(kernel) => {
                let (path, compiled) = (
                    workspace.setup.target.project.clone(),
                    workspace.draft.compiled.clone(),
                );
                let kernels = compiled
                    .as_ref()
                    .map_or(&[][..], |compiled| &compiled.kernels);
                workspace.rewrite(|text| {
                    crate::plan::add_pass(
                        text,
                        &crate::project::parse(text, &path)?,
                        kernels,
                        &kernel,
                    )
                })?;
            }
            Action::ApplyTrial(index) => {
                let text = workspace.project_text()?;
                let params = workspace
                    .results
                    .tuned
                    .lock()
                    .expect("no holder panics")
                    .trials[index]
                    .params
                    .clone();
                if let Some(text) = workspace
                    .results
                    .space
                    .as_ref()
                    .map(|space| space.apply(&text, &params))
                    .transpose()?
                {
                    workspace.rewrite(|_| Ok(text.clone()))?;
                    workspace
                        .setup
                        .set
                        .retain(|given| !params.contains_key(&given.name));
                    workspace.results.follow_trial(&workspace.setup, text);
                }
            }
            Action::PinVersion(number) => {
                (workspace.results.history.pinned, workspace.results.judge_at) =
                    (number, Some(Instant::now()))
            }
            Action::RestoreVersion(number) => {
                let version = workspace
                    .results
                    .history
                    .versions
                    .iter()
                    .find(|version| version.number == number);
                for (path, text) in version
                    .map(|version| version.texts.clone())
                    .unwrap_or_default()
                {
                    let path = path.path().unwrap_or(std::path::Path::new("")).to_owned();
                    let document = workspace.document(&path)?;
                    if document.text() != &*text {
                        document.set_text(&text);
                        workspace.last_edited = Some(path);
                    }
                }
            }
            Action::GoTo(place) => workspace.go_to(&place),
            Action::ClearPrinted => workspace.printed.clear(),
            _ => unreachable!("`try_perform` handles the rest"),
        }
        Ok(())
    }

    fn command(&mut self, command: Command) -> Result<()> {
        use Command::*;
        let zoom = |by: f32| {
            Action::setting(move |settings| {
                settings.font_size = (settings.font_size + by).clamp(8.0, 32.0)
            })
        };
        match command {
            _ if command.needs_project() && self.workspace.is_none() => {}
            New => self.ask(Purpose::New),
            Open => self.ask(Purpose::Open),
            AddData => self.ask(Purpose::AddData),
            SaveAs => self.ask(Purpose::SaveAs),
            SaveResource => self.ask(Purpose::SaveResource),
            Record => self.ask(Purpose::Record),
            GoToLine => self.ask(Purpose::GoToLine),
            AddHost => self.ask(Purpose::AddHost),
            Save => return self.save().map(drop),
            Close => self.close(),
            Quit => {
                self.may_close = true;
                self.ctx
                    .send_viewport_cmd(eframe::egui::ViewportCommand::Close);
            }
            Stop => {
                if let Some(workspace) = &mut self.workspace {
                    (workspace.wants_play, workspace.results.judging) = (false, None);
                }
                self.task = None;
                self.live.stop();
            }
            Time | Compare | Tune | Sanitize | Peak | TestDevice => {
                return self.start_task(command);
            }
            Rescan => self.rescan(),
            Palette => self.dialog = Some(Dialog::Palette(String::new(), 0)),
            Preferences => self.dialog = Some(Dialog::Settings),
            Help => self.dialog = Some(Dialog::Help),
            Split => self.views.toggle_split(),
            Theme => {
                let light = !self.settings.light;
                return self.try_perform(Action::setting(move |settings| settings.light = light));
            }
            Larger => return self.try_perform(zoom(1.0)),
            Smaller => return self.try_perform(zoom(-1.0)),
            _ => self.project_command(command),
        }
        Ok(())
    }

    fn project_command(&mut self, command: Command) {
        use Command::*;
        let Some(workspace) = &mut self.workspace else {
            return;
        };
        let active = workspace.active;
        match command {
            Undo | Redo => {
                let last = workspace
                    .tabs
                    .iter()
                    .position(|tab| Some(&tab.document.path) == workspace.last_edited.as_ref());
                let at = last
                    .filter(|_| !workspace.tabs[active].has_focus)
                    .unwrap_or(active);
                workspace.tabs[at].undo(command == Redo);
            }
            Find => workspace.tabs[active].open_find(),
            ToggleComment => workspace.tabs[active].toggle_comment(),
            NextFile => workspace.active = (active + 1) % workspace.tabs.len(),
            NextProblem => {
                let places: Vec<Place> = workspace
                    .problems()
                    .into_iter()
                    .filter_map(|problem| problem.place)
                    .collect();
                self.bottom.next_problem += 1;
                if let Some(place) =
                    places.get((self.bottom.next_problem - 1) % places.len().max(1))
                {
                    workspace.go_to(place);
                }
            }
            Play => {
                workspace.wants_play = !workspace.is_playing();
                self.live.send(live::Command::Play(
                    workspace.wants_play && self.task.is_none(),
                ));
            }
            Reset => {
                workspace.printed.clear();
                self.live.send(live::Command::Reset);
            }
            Run | StepPass | StepRound => {
                let stride = if command == Run {
                    Stride::Frames(1)
                } else {
                    [Stride::Round, Stride::Pass][usize::from(command == StepPass)]
                };
                workspace.wants_play = false;
                self.live.send(live::Command::Play(false));
                self.live.send(live::Command::Step(stride));
            }
            _ => unreachable!("`command` handles the rest"),
        }
    }
}
