//! Opening, saving, and what prompts are answered with.

use super::Action;
use crate::data::{FileFormat, write_bytes};
use crate::engine::recovery::Orphan;
use crate::engine::{self, Host, Setup, Target, live, presets};
use crate::gui::app::App;
use crate::gui::commands::Command;
use crate::gui::dialogs::{DataUse, Dialog, Purpose};
use crate::gui::panels::Pane;
use crate::gui::workspace::Workspace;
use crate::model::{Error, Result};
use crate::ops::{export, html};
use crate::project::edit::{Address, Edit};
use crate::project::{Init, ResourceKind};
use std::path::{Path, PathBuf};

fn real_folder(target: &Target) -> PathBuf {
    dunce::canonicalize(Path::new(".").join(target.folder())).unwrap_or_default()
}

/// A path as people type or paste it.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim_matches(['"', '\'']);
    let text = text.strip_prefix("file://").unwrap_or(text);
    text.strip_prefix("~/")
        .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
        .unwrap_or(text.into())
}

impl App {
    pub(in crate::gui) fn open(&mut self, setup: Setup, is_trusted: bool) -> Result<()> {
        let (file, folder) = (setup.target.file().to_owned(), real_folder(&setup.target));
        let is_builtin = engine::is_builtin(&file);
        let workspace = Workspace::new(
            setup,
            is_trusted || is_builtin || self.settings.trusted.contains(&folder),
        )?;
        self.close();
        (self.workspace, self.bottom.pane) = (
            Some(workspace),
            if self.devices.problem.is_some() {
                Pane::Device
            } else {
                Pane::Problems
            },
        );
        let Some(file) = std::path::absolute(file).ok().filter(|_| !is_builtin) else {
            return Ok(());
        };
        let remembered = self.settings.update(|settings| {
            settings.recent.retain(|other| *other != file);
            settings.recent.insert(0, file.clone());
            settings.recent.truncate(10);
        });
        self.notice = remembered
            .and_then(|()| if is_trusted { self.trust() } else { Ok(()) })
            .err()
            .map(Err);
        Ok(())
    }

    pub(super) fn open_path(&mut self, path: &Path, is_trusted: bool) -> Result<()> {
        self.open(Setup::new(Target::find(path)?), is_trusted)
    }

    pub(super) fn close(&mut self) {
        (self.workspace, self.task, self.notice) = (None, None, None);
        self.views.forget();
        self.keeper.keep(None, None);
        self.live.close();
    }

    pub(super) fn trust(&mut self) -> Result<()> {
        let Some(workspace) = &mut self.workspace else {
            return Ok(());
        };
        let folder = real_folder(&workspace.setup.target);
        workspace.is_trusted = true;
        self.settings.update(|settings| {
            settings
                .trusted
                .extend((!settings.trusted.contains(&folder)).then(|| folder.clone()))
        })
    }

    pub(super) fn recover(&mut self, orphan: Orphan) -> Result<()> {
        // The text comes back even where its file is gone.
        let is_trusted = self.workspace.as_ref().is_some_and(|open| {
            open.is_trusted && open.setup.target.file() == engine::identity(&orphan.unsaved.target)
        });
        self.open(
            Setup::new(Target::of_file(&engine::identity(&orphan.unsaved.target))),
            is_trusted,
        )?;
        let workspace = self.workspace.as_mut().expect("opened above");
        for (at, (path, text)) in orphan.unsaved.texts.iter().enumerate() {
            let base = orphan.unsaved.bases.get(at).map(String::as_str);
            workspace
                .document(&engine::identity(path))?
                .restore(text, base);
        }
        self.keeper.keep(workspace.unsaved(), Some(orphan));
        Ok(())
    }

    /// Says whether all is saved; what has no file yet leads to a prompt.
    pub(super) fn save(&mut self) -> Result<bool> {
        let Some(workspace) = &mut self.workspace else {
            return Ok(true);
        };
        let saved = Self::save_files(workspace, None);
        self.keeper.keep(workspace.unsaved(), None);
        saved?;
        if workspace.edited().next().is_some()
            || engine::is_builtin(&workspace.setup.target.project)
        {
            self.ask(Purpose::SaveAs);
            return Ok(false);
        }
        self.notice = Some(Ok("Saved".into()));
        Ok(true)
    }

    fn save_files(workspace: &mut Workspace, except: Option<PathBuf>) -> Result<()> {
        for at in 0..workspace.tabs.len() {
            let document = &workspace.tabs[at].document;
            if document.is_edited()
                && !workspace.is_homeless(document)
                && Some(&document.path) != except.as_ref()
            {
                workspace.tabs[at]
                    .document
                    .save()
                    .inspect_err(|_| workspace.active = at)?;
            }
        }
        Ok(())
    }

    pub(super) fn dropped(&mut self, path: PathBuf) {
        match (FileFormat::of(&path), &self.workspace) {
            (None, _) => self.perform(Action::Open(path)),
            (Some(_), None) => {
                self.notice = Some(Err(Error::input("data needs a project to go into")
                    .help("open a preset or a project first")))
            }
            (Some(_), Some(_)) => {
                self.dialog = Some(Dialog::prompt(
                    Purpose::AddData,
                    path.to_string_lossy().into(),
                    self.usual_data_use(),
                    None,
                ))
            }
        }
    }

    /// Most often a file is meant to take the place of the project's input.
    fn usual_data_use(&self) -> DataUse {
        let resources = self
            .workspace
            .iter()
            .flat_map(|workspace| &workspace.draft.project)
            .flat_map(|project| &project.resources);
        let inputs = resources
            .filter(|resource| matches!(*resource.init, Init::File { .. } | Init::Random { .. }));
        inputs
            .min_by_key(|resource| !matches!(*resource.init, Init::File { .. }))
            .map_or(DataUse::ByFormat, |resource| {
                DataUse::Replace(resource.name.value.clone())
            })
    }

    pub(super) fn ask(&mut self, purpose: Purpose) {
        let target = self
            .workspace
            .as_ref()
            .map(|workspace| &workspace.setup.target);
        let here = std::env::current_dir().unwrap_or_default();
        let folder = target
            .filter(|target| !engine::is_builtin(&target.project))
            .map_or(here.clone(), real_folder);
        let shown = self.views.shown().map_or("output".into(), |(name, _)| name);
        let suggestion = match purpose {
            Purpose::New => here.join("my-project"),
            Purpose::SaveAs if target.is_some_and(|target| target.bare_source.is_some()) => folder,
            Purpose::SaveAs => here.join(
                target
                    .and_then(|target| target.project.file_stem())
                    .unwrap_or_default(),
            ),
            Purpose::SaveResource => folder.join(format!(
                "{shown}.{}",
                if self.views.is_picture() {
                    "png"
                } else {
                    "npy"
                }
            )),
            Purpose::Record => folder.join(format!("{shown}.gif")),
            _ => PathBuf::new(),
        };
        self.dialog = Some(Dialog::prompt(
            purpose,
            suggestion.to_string_lossy().into(),
            self.usual_data_use(),
            None,
        ));
    }

    pub(super) fn answered(
        &mut self,
        purpose: Purpose,
        text: &str,
        data_use: &DataUse,
    ) -> Result<()> {
        let path = typed_path(text);
        let is_input = |open: &Workspace| {
            open.draft
                .touched
                .iter()
                .any(|input| engine::identity(input) == engine::identity(&path))
        };
        if purpose.writes_file() && self.workspace.as_ref().is_some_and(is_input) {
            return Err(Error::input("the project reads that file").help("choose another name"));
        }
        match (purpose, &mut self.workspace) {
            (Purpose::Open, _) => Target::find(&path).map(|_| self.perform(Action::Open(path))),
            (Purpose::New, _) => {
                presets::create(presets::STARTER, &path).and_then(|_| self.open_path(&path, true))
            }
            (Purpose::AddHost, _) => {
                let (name, program) = text
                    .split_once(' ')
                    .map_or((text, None), |(name, program)| (name, Some(program.trim())));
                self.new_host = Some(Host::new(name, program.or(self.remote_program.as_deref()))?);
                self.devices.selector = Some(format!("{name}/"));
                self.perform(Action::Command(Command::Rescan));
                Ok(())
            }
            (_, None) => Ok(()),
            (Purpose::SaveAs, Some(workspace)) => {
                presets::refuse_to_overwrite([path.join(Target::PROJECT_FILE)].iter())?;
                Self::save_files(workspace, Some(workspace.setup.target.project.clone()))?;
                let (set, text) = (workspace.setup.set.clone(), workspace.project_text()?);
                presets::export(&workspace.snapshot(), &text, &path)?;
                let mut setup = Setup::new(Target::find(&path)?).with(&set);
                setup.build = workspace.setup.build.clone();
                self.open(setup, true)
            }
            (Purpose::GoToLine, Some(workspace)) => text
                .parse()
                .map(|line| workspace.tabs[workspace.active].go_to(line, 1))
                .map_err(|_| Error::input("that is not a line's number")),
            (Purpose::AddData, Some(workspace)) => {
                let (name, edits) = data_edits(workspace, &path, data_use)?;
                self.perform(Action::Edit(edits));
                if !matches!(data_use, DataUse::Replace(_)) {
                    self.views.peek(name);
                }
                Ok(())
            }
            (Purpose::SaveResource, _) => {
                let (name, _) = self.views.shown().ok_or_else(|| {
                    Error::input("no resource is shown").help("choose one above the view")
                })?;
                self.live.send(live::Command::Save(name, path));
                Ok(())
            }
            (Purpose::Record, _) => self.record(path),
            (
                Purpose::ExportTiming | Purpose::ExportComparison | Purpose::ExportTuning,
                Some(workspace),
            ) => {
                let (results, is) = (&workspace.results, |end: &str| {
                    path.extension()
                        .is_some_and(|extension| extension.eq_ignore_ascii_case(end))
                });
                let tuned = || results.tuned.lock().expect("no holder panics");
                let contents = match (purpose, &results.timing) {
                    (Purpose::ExportTiming, Some(timing)) if is("csv") => {
                        export::timing_records(timing).csv()
                    }
                    (Purpose::ExportTiming, Some(timing)) if is("md") => {
                        export::timing_table(timing, self.devices.peak.as_ref(), None).markdown()
                    }
                    (Purpose::ExportTiming, Some(timing)) => crate::ops::baseline::text(timing),
                    (Purpose::ExportTuning, _) if is("csv") => tuned().table(true).csv(),
                    (Purpose::ExportTuning, _) => tuned().t4(),
                    _ => results
                        .comparison
                        .as_ref()
                        .map(html::report)
                        .unwrap_or_default(),
                };
                write_bytes(&path, contents.as_bytes())
                    .map(|()| self.notice = Some(Ok(format!("Saved {}", path.display()))))
            }
        }
    }
}

/// The resource that a file goes into, and the edits that put it there.
fn data_edits(
    workspace: &Workspace,
    path: &Path,
    data_use: &DataUse,
) -> Result<(String, Vec<Edit>)> {
    crate::data::FileBytes::file(path)?;
    let project =
        workspace.draft.project.as_ref().ok_or_else(|| {
            Error::input("the project has not loaded").help("mend its errors first")
        })?;
    let format = FileFormat::of(path);
    let (name, is_image) = match data_use {
        DataUse::Replace(name) => (
            name.clone(),
            project
                .resource(name)
                .is_some_and(|resource| matches!(resource.kind, ResourceKind::Image { .. })),
        ),
        new => {
            let stem: String = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .chars()
                .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
                .collect();
            let stem = if crate::expr::is_name(&stem) {
                stem
            } else {
                format!("data_{stem}")
            };
            (
                crate::gui::panels::free_name(project, &stem),
                *new == DataUse::Image
                    || *new == DataUse::ByFormat && matches!(format, Some(FileFormat::Picture(_))),
            )
        }
    };
    let table = Address::of(&[if is_image { "images" } else { "buffers" }, &name]);
    let mut edits = vec![Edit::Set(
        table.key("file"),
        crate::project::relative_to(path, workspace.setup.target.folder()).into(),
    )];
    let keeps_size = format == Some(FileFormat::Raw);
    edits.extend(
        ["init", "seed", "array", "format", "decimal"]
            .into_iter()
            .chain(["shape", "size"].into_iter().filter(|_| !keeps_size))
            .map(|key| Edit::Remove(table.key(key))),
    );
    if !is_image
        && project.resource(&name).is_none()
        && matches!(format, Some(FileFormat::Text(_) | FileFormat::Raw))
    {
        edits.push(Edit::Set(table.key("type"), "float".into()));
    }
    Ok((name, edits))
}
