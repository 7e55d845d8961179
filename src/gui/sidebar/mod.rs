//! The sidebar: parameters, resources and passes, made and changed without writing TOML.

mod arguments;
mod event;
mod form;
mod params;
mod passes;
mod resources;

use super::command::Command;
use super::state::Workspace;
use super::widgets::{heading, padded, placeholder};
use eframe::egui::{ScrollArea, Ui};
use form::Form;
pub use form::SidebarInput;

impl<'a> SidebarInput<'a> {
    /// `None` until the project's text has been read.
    pub fn of(workspace: &'a Workspace, device: &str) -> Option<Self> {
        Some(Self {
            project: workspace.project()?,
            fields: workspace.fields.as_ref()?,
            params: workspace.draft.params.as_ref(),
            overrides: &workspace.setup.set,
            kernels: workspace.kernels(),
            prepared: workspace.run.prepared.as_deref(),
            progress: workspace.run.progress.as_ref(),
            thumbnails: &workspace.thumbnails,
            times: workspace.pass_times(device),
            unused_params: &workspace.unused_params,
        })
    }
}

pub fn show(ui: &mut Ui, input: Option<SidebarInput<'_>>, commands: &mut Vec<Command>) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let Some(input) = input else {
            let text = "Parameters, passes and resources appear here once the project loads.";
            return padded(ui, |ui| placeholder(ui, text));
        };
        if let Some(description) = &input.project.description {
            heading(
                ui,
                input.project.title.as_deref().unwrap_or("About"),
                |_| (),
            );
            padded(ui, |ui| _ = ui.weak(description));
        }
        params::show(ui, input, commands);
        let mut form = Form { input, commands };
        passes::show(ui, &mut form);
        resources::show(ui, &mut form);
    });
}
