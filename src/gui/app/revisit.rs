//! Remembering how a project was left, and putting it back.

use super::App;
use crate::engine;
use crate::gui::revisit::{CursorPlace, LastVisit, MovedSlider};
use crate::gui::settings::SettingChange;
use crate::gui::state::{Timer, Workspace};
use crate::model::{Override, TextId};
use std::path::{PathBuf, absolute};

impl App {
    pub(super) fn remember_visit(&mut self) {
        let Some(workspace) = &self.state.workspace else {
            return;
        };
        let Some(file) = remembered_file(workspace) else {
            return;
        };
        // A project that never loaded keeps what was waiting to be put back.
        let waiting = &workspace.to_restore;
        let visit = LastVisit {
            file,
            sliders: [waiting.sliders.clone(), moved_sliders(workspace)].concat(),
            views: self.screen.views.chosen_resources(),
            cursor: waiting.cursor.clone().or_else(|| cursor_place(workspace)),
        };
        self.change_setting(SettingChange::LeaveProject(visit));
    }

    /// The sliders and the cursor wait until the project and its sources have been read.
    pub(super) fn start_revisit(&mut self) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let file = remembered_file(workspace);
        let mut visits = self.state.settings.visits.iter();
        if let Some(visit) = visits.find(|visit| Some(&visit.file) == file.as_ref()) {
            self.screen.views.choose_resources(&visit.views);
            workspace.to_restore = visit.clone();
        }
    }
}

/// A value from the command line wins.
pub(super) fn restore_sliders(workspace: &mut Workspace) {
    let project = workspace.draft.project.as_deref();
    // A bare source's project has no passes, and no parameters, until the source builds.
    let Some(project) = project.filter(|project| !project.passes.is_empty()) else {
        return;
    };
    for slider in std::mem::take(&mut workspace.to_restore.sliders) {
        if let Some(given) = slider.override_in(project)
            && Override::find(&workspace.setup.set, &given.name).is_none()
        {
            workspace.setup.set.push(given);
            workspace.reload_timer = Timer::now();
        }
    }
}

pub(super) fn restore_cursor(workspace: &mut Workspace) {
    let sources = &workspace.draft.sources;
    let has_tab = |path: &PathBuf| workspace.tabs.paths().contains(path);
    if sources.is_empty() || !sources.iter().all(has_tab) {
        return;
    }
    let Some(place) = workspace.to_restore.cursor.take() else {
        return;
    };
    let is_its_file = |path: &PathBuf| absolute(path).is_ok_and(|path| path == place.file);
    if workspace.tabs.edited().next().is_none()
        && let Some(path) = workspace.tabs.paths().into_iter().find(is_its_file)
        && let Some(tab) = workspace.tabs.show(&TextId::File(path))
    {
        tab.place_cursor(place.line, place.column);
    }
}

/// `None` for a preset, which always opens as it comes.
fn remembered_file(workspace: &Workspace) -> Option<PathBuf> {
    let file = workspace.setup.target.file();
    absolute(file).ok().filter(|_| !engine::is_builtin(file))
}

fn moved_sliders(workspace: &Workspace) -> Vec<MovedSlider> {
    let given = workspace.setup.set.iter();
    given
        .filter(|given| !workspace.set_by_flags.contains(given))
        .filter_map(|given| MovedSlider::of(given, workspace.project()?))
        .collect()
}

/// Its file is named as in the tab.
pub(super) fn cursor_in(workspace: &Workspace) -> Option<CursorPlace> {
    let tab = workspace.tabs.shown();
    Some(CursorPlace {
        file: tab.document.id.path()?.into(),
        line: tab.cursor_line(),
        column: tab.cursor_column(),
    })
}

fn cursor_place(workspace: &Workspace) -> Option<CursorPlace> {
    let mut place = cursor_in(workspace)?;
    place.file = absolute(place.file).ok()?;
    Some(place)
}
