//! Each resource's layout and first contents.

mod capacity;
mod fill;
mod layout;
mod named_values;
mod swaps;
mod types;
mod views;

pub(super) use fill::numbers;
use named_values::BoolColumns;
pub(super) use named_values::{constants, with_numbers};
pub use views::ViewPlace;

use super::scope::Scope;
use super::uses::Uses;
use super::{Allocation, Fill, OpenData, Params, Planned};
use crate::model::{BufferAccess, DeviceInfo, Diagnostic, Error, Place, Result, Severity};
use crate::project::{Project, Resource};
use capacity::Storage;
use layout::{Layouts, SizedResource};
use swaps::SwapPartners;
use types::BufferTypes;

pub fn allocate(
    project: &Project,
    params: &Params,
    uses: &Uses<'_>,
    device: &DeviceInfo,
    open: OpenData<'_>,
    planned: &mut Planned,
) -> Result<()> {
    let partners = SwapPartners::of(project);
    let types = BufferTypes {
        project,
        uses,
        partners: &partners,
    };
    let layouts = Layouts::resolve(project, params, types, device, open)?;
    let outputs = partners.outputs(project, uses);
    let changing = partners.changing(project, &outputs);
    let mut total_bytes = 0;
    for (resource, sized) in project.resources.iter().zip(layouts.in_order()) {
        let name = &resource.name;
        let layout = &sized.layout;
        let about =
            |error: Error, place: &Place| error.at(place).context(format_args!("`{}`", **name));
        let size_place = resource
            .shape
            .as_ref()
            .map_or(&resource.init.place, |shape| &shape.place);

        if sized.view.is_none() {
            total_bytes += layout.size_bytes() as u64;
        }
        let image_kind = types.image_kind(resource, layout);
        let is_output = outputs.contains(name.as_str());
        let storage = capacity::check(layout, image_kind, is_output, total_bytes, device)
            .map_err(|error| about(error, size_place))?;
        let stand_in = storage.stand_in();
        if let Some(view) = &resource.view {
            views::check_image(layout, stand_in.is_some(), device)
                .map_err(|error| about(error, &view.of.place))?;
        }
        let fill = first_contents(resource, sized, layouts.scope(), planned)
            .map_err(|error| about(error, &resource.init.place))?;
        if let (Some(format), Some(stand_in)) = (layout.image, stand_in) {
            planned
                .notes
                .push(capacity::stand_in_note(name, format, stand_in, device));
        }
        planned.plan.resources.push(Allocation {
            name: name.clone(),
            layout: layout.clone(),
            names: sized.names.clone(),
            image_kind,
            view: sized.view,
            stand_in,
            fill: resource.init.with(fill),
            access: match storage {
                Storage::ReadOnly => BufferAccess::ReadOnly,
                _ => resource.access,
            },
            is_output,
            changes: changing.contains(name.as_str()),
        });
    }
    planned.declared = project.resources.clone();
    Ok(())
}

fn first_contents(
    resource: &Resource,
    sized: &SizedResource,
    scope: Scope<'_>,
    planned: &mut Planned,
) -> Result<Fill> {
    let SizedResource {
        layout,
        names,
        file,
        ..
    } = sized;
    let mut fill = match add_upload(resource, sized, planned) {
        Some(upload) => upload,
        None => fill::generated(resource, layout, names, scope)?,
    };
    if let Some(bools) = BoolColumns::of(layout, names) {
        let file = file.as_ref().map(|(_, fitted)| fitted);
        planned
            .notes
            .extend(bools.check(&resource.name, &mut fill, file)?);
    }
    Ok(fill)
}

/// Keeps a resource's file for when the worker asks for it, and passes on what was done to its numbers.
fn add_upload(resource: &Resource, sized: &SizedResource, planned: &mut Planned) -> Option<Fill> {
    let (key, fitted) = sized.file.clone()?;
    let place = &resource.init.place;
    if let Some(note) = &fitted.note {
        let message = format!("`{}`: {note}", *resource.name);
        planned
            .notes
            .push(Diagnostic::new(Severity::Note, message).at(place));
    }
    planned.uploads.insert(key, (place.clone(), fitted));
    Some(Fill::Upload(key))
}
