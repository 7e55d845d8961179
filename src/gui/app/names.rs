//! Going to a name's definition, listing its uses, and renaming it.

use super::App;
use crate::engine::Draft;
use crate::gui::disk::DiskEvent;
use crate::gui::panels::{Panel, ReferencesPanel};
use crate::gui::prompt::PromptAnswer;
use crate::gui::state::{Notice, References};
use crate::model::{Error, Result, TextId, units};
use crate::project::Project;
use crate::source::{NameIndex, Reference, RenamedFile};

fn not_a_source() -> Error {
    Error::input("names are looked up in the project's sources")
        .help("put the cursor on a name in a kernel")
}

impl App {
    /// Gives work for the disk's thread, which reads the sources as they are now and hands the name at the
    /// cursor to `then`.
    fn look_up_name<Then>(
        &self,
        then: Then,
    ) -> Result<impl FnOnce() -> Result<DiskEvent> + Send + use<Then>>
    where
        Then: FnOnce(Reference<'_>, Option<&Project>) -> Result<DiskEvent> + Send,
    {
        let workspace = self.state.workspace.as_ref().ok_or_else(not_a_source)?;
        let tab = workspace.tabs.shown();
        let path = tab.document.id.path().ok_or_else(not_a_source)?.to_owned();
        let (_, offset) = tab.name_at_cursor();
        let setup = workspace.snapshot_to_load();
        let device = self.state.devices.current.as_ref();
        let device = device.map(|device| device.info.clone()).unwrap_or_default();
        let programs = workspace.draft.programs.clone();
        Ok(move || {
            let mut draft = Draft::default();
            let mut bundles = draft.gather(&setup, &device)?.into_iter();
            let holding =
                bundles.find(|(_, bundle)| bundle.files.iter().any(|file| file.path == path));
            let (program, bundle) = holding.ok_or_else(not_a_source)?;
            let macros = programs.map(|programs| programs.get(&program).macros.clone());
            let index = NameIndex::read(bundle, &macros.unwrap_or_default())?;
            let file = index.files().iter().position(|file| file.path == path);
            let reference = index.name_at(file.ok_or_else(not_a_source)?, offset)?;
            then(reference, draft.project.as_deref())
        })
    }

    pub(super) fn go_to_definition(&self) -> Result<()> {
        let work = self.look_up_name(|reference, project| {
            let name = reference.name;
            let param = project.and_then(|project| project.param(name));
            let in_project = param.map(|param| param.name.place.clone());
            let place = reference.definition().or(in_project).ok_or_else(|| {
                Error::input(format!("the sources do not define `{name}`"))
                    .help("for one of OpenCL's own functions, hover over its name")
            })?;
            Ok(DiskEvent::DefinitionFound(place))
        })?;
        self.disk.run_for_project(work);
        Ok(())
    }

    pub(super) fn find_references(&self) -> Result<()> {
        let work = self.look_up_name(|reference, _| {
            Ok(DiskEvent::ReferencesFound(References {
                name: reference.name.into(),
                places: reference.places(),
            }))
        })?;
        self.disk.run_for_project(work);
        Ok(())
    }

    pub(super) fn show_references(&mut self, references: References) {
        if let Some(workspace) = &mut self.state.workspace {
            workspace.references = Some(references);
            self.screen.open_panel(ReferencesPanel::ID);
        }
    }

    pub(super) fn rename(&self, answer: PromptAnswer) -> Result<()> {
        let new_name = answer.text.trim().to_owned();
        let work = self.look_up_name(|reference, _| {
            let files = reference.rename(&new_name)?;
            Ok(DiskEvent::MayRename { files, new_name })
        })?;
        self.answer_on_disk(answer, |_| work());
        Ok(())
    }

    /// Changes every file or none.
    pub(super) fn finish_rename(&mut self, files: &[RenamedFile], new_name: &str) -> Result<()> {
        let Some(workspace) = &mut self.state.workspace else {
            return Ok(());
        };
        let id_of = |renamed: &RenamedFile| TextId::File(renamed.file.path.clone());
        let is_as_read = |renamed: &RenamedFile| {
            let document = workspace.tabs.document(&id_of(renamed));
            document.is_some_and(|document| *document.text() == *renamed.file.text)
        };
        if !files.iter().all(is_as_read) {
            return Err(
                Error::input("a file changed meanwhile, so nothing was renamed").help("try again"),
            );
        }
        for renamed in files {
            if let Some(document) = workspace.tabs.document_mut(&id_of(renamed)) {
                document.replace_each(&renamed.ranges, new_name);
            }
        }
        workspace.references = None;
        self.notice_edits();
        let uses = units::count(
            files.iter().map(|file| file.ranges.len()).sum::<usize>(),
            "use",
        );
        let message = format!("Renamed {uses} in {}", units::count(files.len(), "file"));
        self.state.notice = Some(Notice::Done(message));
        Ok(())
    }
}
