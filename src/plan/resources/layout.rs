//! Each resource's type and shape. A shape may refer to other resources, so those are laid out first.

use super::named_values;
use super::types::BufferTypes;
use super::views::{Parent, ViewPlace};
use crate::data::{self, DecimalMark, Fitted, ReadOptions, Want};
use crate::model::{
    ChannelOrder, ChannelType, DeviceInfo, Error, ImageFormat, Key, Layout, PerResource,
    ResourceId, Result, ValueNames, suggest,
};
use crate::plan::dependencies::Dependencies;
use crate::plan::scope::{Known, Scope};
use crate::plan::{OpenData, Params};
use crate::project::{Init, Project, Resource, Term, Viewed};
use std::path::Path;

#[derive(Clone)]
pub struct SizedResource {
    pub layout: Layout,
    pub names: ValueNames,
    /// The file that fills it, with a key that changes when its bytes would.
    pub file: Option<(Key, Fitted)>,
    pub view: Option<ViewPlace>,
}

pub struct Layouts<'a> {
    project: &'a Project,
    params: &'a Params,
    types: BufferTypes<'a>,
    device: &'a DeviceInfo,
    open: OpenData<'a>,
    dependencies: Dependencies<'a>,
    done: PerResource<Option<SizedResource>>,
}

impl<'a> Layouts<'a> {
    pub fn resolve(
        project: &'a Project,
        params: &'a Params,
        types: BufferTypes<'a>,
        device: &'a DeviceInfo,
        open: OpenData<'a>,
    ) -> Result<Self> {
        let mut layouts = Self {
            project,
            params,
            types,
            device,
            open,
            dependencies: Dependencies::default(),
            done: vec![None; project.resources.len()].into(),
        };
        for resource in project.resources.keys() {
            layouts.lay_out(resource)?;
        }
        Ok(layouts)
    }

    /// One for each of the project's resources.
    pub fn in_order(&self) -> impl Iterator<Item = &SizedResource> {
        self.done.iter().flatten()
    }

    /// The parameters, and the resources that have been laid out so far.
    pub fn scope(&self) -> Scope<'_> {
        let resources = self.project.resources.iter().zip(&self.done);
        let known = resources.filter_map(|(resource, done)| {
            Some(Known {
                name: &resource.name,
                layout: &done.as_ref()?.layout,
                resizes: false,
            })
        });
        Scope {
            params: self.params,
            resources: known.collect(),
            locals: Vec::new(),
            in_frame: false,
            keeps_names: false,
        }
    }

    fn lay_out(&mut self, id: ResourceId) -> Result<()> {
        if self.done[id].is_some() {
            return Ok(());
        }
        let resources = &self.project.resources;
        let resource = &resources[id];
        let placed = |error: Error| error.at(&resource.name.place);
        let sizes = resource.shape.iter().flat_map(|shape| shape.iter());
        let viewed = resource
            .view
            .iter()
            .flat_map(|view| view.offset.iter().chain([&view.of]));
        let needs: Vec<&str> = sizes.chain(viewed).flat_map(|size| size.names()).collect();
        self.dependencies.enter(&resource.name).map_err(placed)?;
        for name in &needs {
            if let Some(other) = resources.position(|other| *other.name == *name) {
                self.lay_out(other)?;
            }
        }
        self.dependencies.leave(&needs).map_err(placed)?;
        let sized = self.size(resource).map_err(|error| {
            let error = error.at(&resource.init.place);
            error.context(format_args!("`{}`", *resource.name))
        })?;
        self.done[id] = Some(sized);
        Ok(())
    }

    fn size(&self, resource: &Resource) -> Result<SizedResource> {
        if let Some(view) = &resource.view {
            return self.size_view(resource, view);
        }
        let want = self.types.want(resource, self.written_shape(resource)?)?;
        let (names, constants) = match &want {
            Want::Buffer {
                elem: Some(elem), ..
            } => {
                let names = self.types.value_names(&resource.name, elem);
                (names.clone(), named_values::constants(elem, &names))
            }
            _ => Default::default(),
        };
        if let Some((path, options)) = file_to_read(resource) {
            let (mut file_key, mut file) = (self.open)(path, &options)?;
            if let Some(numbered) = named_values::with_numbers(&file, &constants) {
                file_key = Key::of(&(file_key, &constants));
                file = numbered;
            }
            let fitted = data::fit(&file, &want).map_err(|error| error.context(path.display()))?;
            return Ok(SizedResource {
                layout: fitted.layout.clone(),
                names,
                file: Some((Key::of(&(file_key, &want)), fitted)),
                view: None,
            });
        }
        let place = resource
            .shape
            .as_ref()
            .map_or(&resource.name.place, |shape| &shape.place);
        let layout = layout_without_file(want, &resource.init).map_err(|error| error.at(place))?;
        Ok(SizedResource {
            layout,
            names,
            file: None,
            view: None,
        })
    }

    fn size_view(&self, resource: &Resource, view: &Viewed) -> Result<SizedResource> {
        let name = view.of.bare_name().unwrap_or_default();
        let (id, sized) = self
            .viewed_buffer(name)
            .map_err(|error| error.at(&view.of.place))?;
        let parent = Parent {
            name,
            layout: &sized.layout,
            offset: view
                .offset
                .as_ref()
                .map_or(Ok(0), |offset| self.count(offset))?,
            offset_place: &view.offset.as_ref().unwrap_or(&view.of).place,
        };
        let mut want = self.types.want(resource, self.written_shape(resource)?)?;
        if let Want::Buffer { elem, shape, .. } = &mut want {
            let elem = elem.get_or_insert_with(|| parent.layout.elem.clone());
            if shape.is_none() {
                *shape = Some(parent.rest(elem.size())?);
            }
        }
        let layout = layout_without_file(want, &resource.init)?;
        let size_place = resource
            .shape
            .as_ref()
            .map_or(&view.of.place, |shape| &shape.place);
        parent
            .check_holds(&layout)
            .map_err(|error| error.at(size_place))?;
        let place = ViewPlace {
            owner: sized.view.map_or(id, |outer| outer.owner),
            offset_bytes: sized.view.map_or(0, |outer| outer.offset_bytes) + parent.offset_bytes(),
        };
        parent.check_aligned(place, self.device)?;
        Ok(SizedResource {
            names: self.types.value_names(&resource.name, &layout.elem),
            layout,
            file: None,
            view: Some(place),
        })
    }

    fn viewed_buffer(&self, name: &str) -> Result<(ResourceId, &SizedResource)> {
        let resources = &self.project.resources;
        let id = resources.position(|other| *other.name == name);
        match id.and_then(|id| Some((id, self.done[id].as_ref()?))) {
            Some((id, sized)) if sized.layout.image.is_none() => Ok((id, sized)),
            Some(_) => Err(Error::input(format!(
                "`{name}` is an image, and a view must be of a buffer"
            ))
            .help("copy it to a buffer in a pass")),
            None => Err(
                Error::input(format!("there is no buffer `{name}`")).maybe_help(suggest(
                    name,
                    resources.iter().map(|other| &other.name.value),
                )),
            ),
        }
    }

    fn count(&self, term: &Term) -> Result<usize> {
        let count = self.scope().value(term)?.to_count();
        count.map_err(|why| {
            term.error(why)
                .help("a // b rounds down, and ceil_div(a, b) up")
        })
    }

    fn written_shape(&self, resource: &Resource) -> Result<Option<Vec<usize>>> {
        let Some(shape) = &resource.shape else {
            return Ok(None);
        };
        shape
            .iter()
            .map(|size| self.count(size))
            .collect::<Result<_>>()
            .map(Some)
    }
}

fn file_to_read(resource: &Resource) -> Option<(&Path, ReadOptions)> {
    let Init::File {
        path,
        array,
        raw,
        decimal_comma,
    } = &*resource.init
    else {
        return None;
    };
    let mark = |is_comma| {
        if is_comma {
            DecimalMark::Comma
        } else {
            DecimalMark::Point
        }
    };
    let options = ReadOptions {
        array: array.clone(),
        resource: resource.name.value.clone(),
        decimal: decimal_comma.map(mark),
        raw: *raw,
    };
    Some((path, options))
}

fn layout_without_file(want: Want, init: &Init) -> Result<Layout> {
    let unknown_size = |example: &str| {
        Error::input("its size is not known").help(format!("add {example}, or a file"))
    };
    let (elem, shape, image) = match want {
        Want::Buffer { elem: None, .. } => {
            return Err(
                Error::input("no kernel says its type").help("give one, as in type = \"float\"")
            );
        }
        Want::Buffer {
            elem: Some(elem),
            shape,
            ..
        } => (elem, shape, None),
        Want::Image {
            order,
            channel,
            shape,
        } => {
            let format = ImageFormat {
                order: order.unwrap_or(ChannelOrder::Rgba),
                channel: channel.unwrap_or(ChannelType::Float),
            };
            (format.elem(), shape, Some(format))
        }
    };
    let shape = match (shape, init) {
        (Some(shape), _) => shape,
        (None, Init::List(values)) => data::regroup(&[values.len()], &elem)?,
        (None, _) if image.is_some() => return Err(unknown_size("size = [640, 480]")),
        (None, _) => return Err(unknown_size("shape = [1024]")),
    };
    Layout::new(elem, shape, image).map_err(|why| Error::limit(why).help("use a smaller size"))
}
