//! Commands that change a text, or what the project runs with.

use super::App;
use crate::gui::arrangement::Pane;
use crate::gui::command::{EditorCommand, ProjectCommand};
use crate::gui::state::{Timer, Workspace};
use crate::model::{Error, Override, Place, Result, Signature};
use crate::plan;
use crate::project::edit::{Edit, Editor};

impl App {
    pub(super) fn apply_to_editor(&mut self, command: EditorCommand) {
        // Undo must know of an edit that was made earlier in this frame.
        self.notice_edits();
        let problems = self.state.problems();
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let tabs = &mut workspace.tabs;
        match command {
            EditorCommand::Undo => tabs.undo_target().undo(),
            EditorCommand::Redo => tabs.undo_target().redo(),
            EditorCommand::Find => tabs.active().open_find(),
            EditorCommand::ToggleComment => tabs.active().toggle_comment(),
            EditorCommand::MoveLinesUp => tabs.active().move_lines_up(),
            EditorCommand::MoveLinesDown => tabs.active().move_lines_down(),
            EditorCommand::DuplicateLines => tabs.active().duplicate_lines(),
            EditorCommand::NextTab => tabs.show_next(),
            EditorCommand::ShowTab(id) => {
                if let Some(tab) = tabs.show(&id) {
                    tab.focus();
                }
            }
            EditorCommand::GoTo(place) => {
                self.screen.uncover(Pane::Editor);
                go_to(workspace, &place);
            }
            EditorCommand::GoToNextProblem => {
                let places: Vec<Place> = problems
                    .into_iter()
                    .filter_map(|problem| problem.place)
                    .collect();
                if !places.is_empty() {
                    go_to(
                        workspace,
                        &places[workspace.problems_visited % places.len()],
                    );
                    workspace.problems_visited += 1;
                }
            }
            EditorCommand::ResolveConflict(id, resolution) => {
                if let Some(document) = tabs.document_mut(&id) {
                    document.resolve_conflict(resolution);
                }
            }
        }
    }

    pub(super) fn apply_to_project(&mut self, command: ProjectCommand) -> Result<()> {
        let Some(workspace) = &mut self.state.workspace else {
            return Ok(());
        };
        match command {
            ProjectCommand::SetParam(given) => set_param(workspace, given),
            ProjectCommand::RevertParam(name) => revert_param(workspace, &name),
            ProjectCommand::KeepValues => keep_values(workspace)?,
            ProjectCommand::Edit(edits) => apply_edits(workspace, edits)?,
            ProjectCommand::AddPass(kernel) => add_pass(workspace, &kernel)?,
            ProjectCommand::FollowKernels => follow_kernels(workspace)?,
            ProjectCommand::ApplyTrial(index) => apply_trial(workspace, index)?,
            ProjectCommand::RestoreVersion(number) => restore_version(workspace, number),
        }
        Ok(())
    }
}

fn go_to(workspace: &mut Workspace, place: &Place) {
    if let Some(tab) = place.text().and_then(|id| workspace.tabs.show(&id)) {
        tab.go_to(place.line, place.column);
    }
}

fn set_param(workspace: &mut Workspace, given: Override) {
    revert_param(workspace, &given.name);
    workspace.setup.set.push(given);
}

fn revert_param(workspace: &mut Workspace, name: &str) {
    workspace.setup.set.retain(|given| given.name != name);
    workspace.reload_timer = Timer::now();
}

fn keep_values(workspace: &mut Workspace) -> Result<()> {
    let mut editor = Editor::new(workspace.project_text()?)?;
    for given in &workspace.setup.set {
        editor.set_param(&given.name, &given.value)?;
    }
    workspace.set_project_text(&editor.text())?;
    workspace.setup.set.clear();
    Ok(())
}

fn apply_edits(workspace: &mut Workspace, edits: Vec<Edit>) -> Result<()> {
    let mut editor = Editor::new(workspace.project_text()?)?;
    let shows_other_passes = workspace
        .project()
        .is_some_and(|shown| !editor.has_passes_of(shown));
    if shows_other_passes && edits.iter().any(Edit::goes_by_index) {
        return Err(
            Error::input("the project's text has other passes than the panel shows")
                .help("try again once it has loaded"),
        );
    }
    for edit in edits {
        editor.apply(edit)?;
    }
    workspace.set_project_text(&editor.text())
}

fn add_pass(workspace: &mut Workspace, kernel: &Signature) -> Result<()> {
    let text = workspace.project_text()?;
    let project = workspace.setup.target.parse(text)?;
    let with_pass = plan::add_pass(text, &project, workspace.kernels(), kernel)?;
    workspace.set_project_text(&with_pass)
}

fn follow_kernels(workspace: &mut Workspace) -> Result<()> {
    let followed = workspace.followed_project()?;
    workspace.offered_changes.clear();
    workspace.set_project_text(&followed.text)
}

fn apply_trial(workspace: &mut Workspace, index: usize) -> Result<()> {
    let Some(tuning) = &workspace.results.tuning else {
        return Ok(());
    };
    let (Some(space), Some(trial)) = (&tuning.space, tuning.trials.report.trials.get(index)) else {
        return Ok(());
    };
    let params = trial.params.clone();
    let text = space.apply(workspace.project_text()?, &params)?;
    workspace.set_project_text(&text)?;
    workspace
        .setup
        .set
        .retain(|given| !params.contains_key(&given.name));
    if let Some(tuning) = &mut workspace.results.tuning {
        tuning
            .trials
            .basis
            .follow_project_text(&workspace.setup, &text);
    }
    Ok(())
}

fn restore_version(workspace: &mut Workspace, number: usize) {
    let Some(version) = workspace.results.version(number) else {
        return;
    };
    for (id, text) in &version.texts {
        if let Some(document) = workspace.tabs.document_mut(id) {
            document.set_text(text);
        }
    }
}
