//! The sidebar: parameters, resources and passes, made and changed without writing TOML.

mod arguments;
mod form;
mod params;
mod passes;
mod resources;

use super::command::Command;
use super::state::Workspace;
use super::widgets::placeholder;
use eframe::egui::{ScrollArea, Ui};
use form::Form;
pub use form::SidebarInput;

impl<'a> SidebarInput<'a> {
    /// `None` until the project's text has been read.
    pub fn of(workspace: &'a Workspace) -> Option<Self> {
        Some(Self {
            project: workspace.project()?,
            fields: workspace.fields.as_ref()?,
            params: workspace.draft.params.as_ref(),
            overrides: &workspace.setup.set,
            kernels: workspace.kernels(),
            prepared: workspace.run.prepared.as_deref(),
            progress: workspace.run.progress.as_ref(),
        })
    }
}

pub fn show(ui: &mut Ui, input: Option<SidebarInput<'_>>, commands: &mut Vec<Command>) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let Some(input) = input else {
            return placeholder(
                ui,
                "Parameters, resources and passes appear here once the project loads.",
            );
        };
        if let Some(description) = &input.project.description {
            placeholder(ui, description);
            ui.separator();
        }
        params::show(ui, input, commands);
        let mut form = Form { input, commands };
        ui.separator();
        resources::show(ui, &mut form);
        ui.separator();
        passes::show(ui, &mut form);
    });
}
