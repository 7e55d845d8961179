//! Each resource's layout and first contents.

use super::bind::Uses;
use super::params::circle;
use super::scope::{Known, Scope};
use super::{Allocation, Fill, OpenData, Params, Planned, to_number};
use crate::data::{self, DecimalMark, Random, ReadOptions, Want};
use crate::model::{
    ChannelOrder, ChannelType, DeviceInfo, Diagnostic, Elem, Error, ImageFormat, Key, Layout,
    Number, PerResource, Region, ResourceId, Result, Scalar, Severity, limits, suggest, units,
};
use crate::project::{Init, Literal, Name, PassBody, Project, Resource, ResourceKind, Term};
use std::collections::{HashMap, HashSet};

/// The names that an `init` expression may use: the element's index, its position, and the lane within it.
const INIT_NAMES: [&str; 5] = ["i", "x", "y", "z", "lane"];

struct Allocator<'a> {
    project: &'a Project,
    params: &'a Params,
    uses: &'a Uses<'a>,
    partners: Partners<'a>,
    open: OpenData<'a>,
    planned: &'a mut Planned,
    done: PerResource<Option<(Layout, Option<Fill>)>>,
}

pub fn allocate(
    project: &Project,
    params: &Params,
    uses: &Uses<'_>,
    device: &DeviceInfo,
    open: OpenData<'_>,
    planned: &mut Planned,
) -> Result<()> {
    let mut allocator = Allocator {
        project,
        params,
        uses,
        partners: partners(project),
        open,
        planned,
        done: vec![None; project.resources.len()].into(),
    };
    project
        .resources
        .keys()
        .try_for_each(|index| allocator.lay_out(index, &mut Vec::new()))?;
    let (outputs, changing) = written(project, uses, &allocator.partners);
    let mut total = 0;
    for (index, resource) in project.resources.iter_enumerated() {
        let (layout, upload) = allocator.done[index].clone().expect("laid out above");
        let name = &resource.name;
        let about = |error: Error| {
            error
                .at(&resource
                    .shape
                    .as_ref()
                    .map_or(&resource.init.place, |shape| &shape.place)
                    .clone())
                .context(format_args!("`{}`", **name))
        };
        let stand_in = check_fits(&layout, device).map_err(about)?;
        total += layout.size_bytes() as u64;
        if total > device.global_mem_bytes {
            let (total, has) = (units::bytes(total), units::bytes(device.global_mem_bytes));
            return Err(about(
                Error::limit(format!(
                    "the resources need {total} so far, and {} has {has}",
                    device.name
                ))
                .help("use smaller data"),
            ));
        }
        if let (Some(format), Some(stand_in)) = (layout.image, stand_in) {
            let reads = if format.order == ChannelOrder::Luminance {
                "(v, v, v, 1)"
            } else {
                "the same values"
            };
            let message = format!(
                "{} has no {format} images: `{}` is kept as {stand_in}, so kernels still read {reads}",
                device.name, **name
            );
            allocator
                .planned
                .notes
                .push(Diagnostic::new(Severity::Note, message).at(&name.place));
        }
        let fill = upload.map_or_else(|| allocator.fill(resource, &layout), Ok);
        let fill = resource.init.with(fill.map_err(|error| {
            error
                .at(&resource.init.place)
                .context(format_args!("`{}`", **name))
        })?);
        let (is_output, changes) = (
            outputs.contains(name.as_str()),
            changing.contains(name.as_str()),
        );
        allocator.planned.plan.resources.push(Allocation {
            name: name.clone(),
            layout,
            stand_in,
            fill,
            is_output,
            changes,
        });
    }
    Ok(())
}

/// For each name, those that it swaps with.
type Partners<'a> = HashMap<&'a str, Vec<&'a str>>;

fn partners(project: &Project) -> Partners<'_> {
    let mut partners = Partners::new();
    for [a, b] in project.all_passes().into_iter().flat_map(|pass| &pass.swap) {
        partners.entry(a).or_default().push(b);
        partners.entry(b).or_default().push(a);
    }
    partners
}

/// The outputs, and all that a pass can change.
fn written<'a>(
    project: &'a Project,
    uses: &Uses<'a>,
    partners: &Partners<'a>,
) -> (HashSet<&'a str>, HashSet<&'a str>) {
    let passes = project.all_passes();
    let mut outputs: HashSet<&str> = uses
        .iter()
        .filter(|(_, args)| args.iter().any(|arg| arg.is_writable()))
        .map(|(name, _)| *name)
        .collect();
    let mut reached: Vec<&str> = outputs.iter().copied().collect();
    while let Some(name) = reached.pop() {
        reached.extend(
            partners
                .get(name)
                .into_iter()
                .flatten()
                .copied()
                .filter(|partner| outputs.insert(partner)),
        );
    }
    let filled = passes.iter().flat_map(|pass| {
        if let PassBody::Fill(fills) = &*pass.body {
            &fills[..]
        } else {
            &[]
        }
    });
    let changing = filled
        .map(|(name, _)| name.as_str())
        .chain(partners.keys().copied())
        .chain(outputs.iter().copied())
        .collect();
    (outputs, changing)
}

/// Checks a layout against the device's limits, and gives the format that must stand in for an image's own.
fn check_fits(layout: &Layout, device: &DeviceInfo) -> Result<Option<ImageFormat>> {
    let name = &device.name;
    if layout.len() == 0 {
        return Err(Error::input(format!("{layout} has no elements"))
            .help("give each axis a size of 1 or more"));
    } else if layout.size_bytes() as u64 > device.max_alloc_bytes {
        let (size, most) = (layout.size_bytes() as u64, device.max_alloc_bytes);
        return Err(Error::limit(format!(
            "{layout} takes {} ({size} bytes), and {name} allows {} ({most}) in one piece",
            units::bytes(size),
            units::bytes(most)
        ))
        .help("use smaller data, or split it"));
    }
    let Some(format) = layout.image else {
        return Ok(None);
    };
    let most: &[usize] = if layout.shape.len() == 3 {
        &device.max_image_3d
    } else {
        &device.max_image_2d
    };
    let offered = device
        .image_formats
        .get(layout.shape.len() - 1)
        .ok_or_else(|| {
            Error::input(format!("an image has at most 3 axes, not {layout}"))
                .help("for colour channels, say order = \"RGBA\"")
        })?;
    if offered.is_empty() {
        return Err(
            Error::limit(format!("{name} has no {}-D images", layout.shape.len()))
                .help("use a buffer, or another device"),
        );
    } else if layout
        .shape
        .iter()
        .rev()
        .zip(most)
        .any(|(size, most)| size > most)
    {
        return Err(Error::limit(format!(
            "{layout} is larger than the {} that {name} allows",
            units::extent(most)
        ))
        .help("use a buffer"));
    } else if offered.contains(&format) {
        return Ok(None);
    }
    let rgba = ImageFormat {
        order: ChannelOrder::Rgba,
        ..format
    };
    if offered.contains(&rgba)
        && !matches!(
            format.order,
            ChannelOrder::Intensity | ChannelOrder::Srgba | ChannelOrder::Sbgra
        )
    {
        return Ok(Some(rgba));
    }
    let near = offered
        .iter()
        .filter(|other| other.channel == format.channel || other.order == format.order)
        .take(12);
    Err(
        Error::limit(format!("{name} has no {format} images")).help(format!(
            "`clpad devices` lists its formats, such as {}",
            units::join(near.chain(offered.first()), ", ")
        )),
    )
}

pub(super) fn numbers(values: &[Literal], scope: &Scope<'_>) -> Result<Vec<Number>> {
    let number = |value: &Literal| match value {
        Literal::Number(number) => Ok(to_number(*number)),
        Literal::Expr(term) => scope.value(term).map(to_number),
    };
    values.iter().map(number).collect()
}

impl<'a> Allocator<'a> {
    fn scope(&self) -> Scope<'_> {
        let known = self.project.resources.iter().zip(&self.done);
        let resources = known.filter_map(|(resource, done)| {
            Some(Known {
                name: &resource.name,
                layout: &done.as_ref()?.0,
                resizes: false,
            })
        });
        Scope {
            params: self.params,
            resources: resources.collect(),
            locals: Vec::new(),
            in_frame: false,
        }
    }

    fn lay_out(&mut self, index: ResourceId, waiting: &mut Vec<&'a str>) -> Result<()> {
        let resource = &self.project.resources[index];
        if self.done[index].is_some() {
            return Ok(());
        } else if waiting.contains(&resource.name.as_str())
            || waiting.len() > limits::DEPENDENCY_DEPTH
        {
            return Err(circle(waiting, &resource.name).at(&resource.name.place));
        }
        waiting.push(&resource.name);
        for name in resource
            .shape
            .iter()
            .flat_map(|shape| shape.iter())
            .flat_map(|term| term.names())
        {
            if let Some(other) = self.project.resources.position(|other| *other.name == name) {
                self.lay_out(other, waiting)?;
            }
        }
        waiting.pop();
        let laid = self.layout(resource).map_err(|error| {
            error
                .at(&resource.init.place)
                .context(format_args!("`{}`", *resource.name))
        });
        self.done[index] = Some(laid?);
        Ok(())
    }

    /// The element type that the kernels give a buffer, itself or through one that it swaps with.
    fn kernels_elem(&self, name: &str) -> Option<Elem> {
        let own = |name: &str| {
            self.uses
                .get(name)?
                .iter()
                .find_map(|arg| arg.elem().cloned())
        };
        own(name).or_else(|| {
            self.partners
                .get(name)?
                .iter()
                .find_map(|partner| own(partner))
        })
    }

    fn named_type(&self, name: &Name) -> Result<Elem> {
        let args = || self.uses.values().flatten();
        let is_named = |arg: &&&crate::model::Arg| {
            let spellings = [arg.elem().map(Elem::to_string), arg.declared.clone()];
            spellings.iter().flatten().any(|spelling| {
                spelling.trim_end_matches('*').trim_start_matches("struct ")
                    == name.trim_start_matches("struct ")
            })
        };
        Elem::parse(name)
            .or_else(|| args().find(is_named)?.elem().cloned())
            .ok_or_else(|| {
                let numpy = Scalar::ALL.into_iter().find(|scalar| {
                    let kind = if scalar.is_float() {
                        "float"
                    } else {
                        ["uint", "int"][usize::from(scalar.is_signed())]
                    };
                    **name == format!("{kind}{}", 8 * scalar.size())
                });
                let known = Scalar::ALL
                    .map(|scalar| scalar.name().to_owned())
                    .into_iter()
                    .chain(args().filter_map(|arg| Some(arg.elem()?.to_string())));
                let help = numpy
                    .map(|scalar| format!("OpenCL calls it `{}`", scalar.name()))
                    .or_else(|| suggest(name, known.collect::<std::collections::BTreeSet<_>>()));
                name.error(format!("there is no type `{}`", **name))
                    .maybe_help(help)
            })
    }

    fn layout(&mut self, resource: &Resource) -> Result<(Layout, Option<Fill>)> {
        let scope = self.scope();
        let size = |term: &Term| {
            scope.value(term)?.to_count().map_err(|why| {
                term.error(why)
                    .help("a // b rounds down, and ceil_div(a, b) up")
            })
        };
        let mut shape: Option<Vec<usize>> = resource
            .shape
            .as_ref()
            .map(|shape| shape.iter().map(size).collect())
            .transpose()?;
        let want = match &resource.kind {
            ResourceKind::Image { order, channel } => Want::Image {
                order: *order,
                channel: *channel,
                shape,
            },
            ResourceKind::Buffer { packed: true, .. } => Want::Buffer {
                elem: Some(Elem::Vector(Scalar::U8, 4)),
                convert: false,
                shape,
            },
            ResourceKind::Buffer { type_name, .. } => {
                let (declared, taken) = (
                    type_name
                        .as_ref()
                        .map(|name| self.named_type(name))
                        .transpose()?,
                    self.kernels_elem(&resource.name),
                );
                let elem = match (
                    declared.as_ref().and_then(Elem::vector),
                    taken.as_ref().and_then(Elem::vector),
                ) {
                    // Scalars bound to a vector pointer become those vectors.
                    (Some((scalar, 1)), Some((wanted, lanes @ 2..))) if scalar == wanted => {
                        shape = shape
                            .map(|shape| data::regroup(&shape, &Elem::Vector(scalar, lanes)))
                            .transpose()?;
                        taken
                    }
                    _ => declared.or(taken),
                };
                Want::Buffer {
                    elem,
                    convert: type_name.is_some(),
                    shape,
                }
            }
        };
        match &*resource.init {
            Init::File {
                path,
                array,
                raw,
                decimal_comma,
            } => {
                let decimal = decimal_comma.map(|is_comma| {
                    if is_comma {
                        DecimalMark::Comma
                    } else {
                        DecimalMark::Point
                    }
                });
                let (file_key, file) = (self.open)(
                    path,
                    &ReadOptions {
                        array: array.clone(),
                        resource: resource.name.value.clone(),
                        decimal,
                        raw: *raw,
                    },
                )?;
                let fitted =
                    data::fit(&file, &want).map_err(|error| error.context(path.display()))?;
                let (key, layout) = (Key::of(&(file_key, &want)), fitted.layout.clone());
                let note = fitted.note.as_ref().map(|note| {
                    Diagnostic::new(Severity::Note, format!("`{}`: {note}", *resource.name))
                });
                self.planned
                    .notes
                    .extend(note.map(|note| note.at(&resource.init.place)));
                self.planned
                    .uploads
                    .insert(key, (resource.init.place.clone(), fitted));
                Ok((layout, Some(Fill::Upload(key))))
            }
            init => made_layout(want, init)
                .map(|layout| (layout, None))
                .map_err(|error| {
                    error.at(resource
                        .shape
                        .as_ref()
                        .map_or(&resource.name.place, |shape| &shape.place))
                }),
        }
    }

    fn fill(&self, resource: &Resource, layout: &Layout) -> Result<Fill> {
        let mut scope = self.scope();
        let pack = |count, value: &dyn Fn(usize, usize) -> Number| {
            data::generate(layout, Region::run(0, count), |index, lane| {
                Ok(value(index, lane))
            })
            .map_err(Error::input)
        };
        Ok(match &*resource.init {
            Init::Unsaid | Init::Zeros | Init::File { .. } => {
                Fill::Pattern(vec![0; layout.elem.size()])
            }
            Init::Range => Fill::Range,
            Init::Random { seed, range } => {
                let seed = seed.unwrap_or_else(|| data::default_seed(&resource.name));
                let Some([low, high]) = range else {
                    return Ok(Fill::Random(Random { seed, range: None }));
                };
                let end = |term| scope.value(term).map(to_number);
                Fill::Random(Random::within(seed, end(low)?, end(high)?).ok_or_else(|| {
                    Error::input("the random range is empty")
                        .help("write the low end first; the high end is left out")
                })?)
            }
            Init::Expr(term) => {
                scope.locals = INIT_NAMES.to_vec();
                let folded = scope.fold(term)?;
                match folded.literal() {
                    Some(value) => Fill::Pattern(pack(1, &|_, _| to_number(value))?),
                    None => Fill::Expr(folded.value),
                }
            }
            Init::List(values) => {
                let (values, lanes) = (numbers(values, &scope)?, layout.elem.scalars());
                match values.len() {
                    len if len == layout.len() * lanes => {
                        Fill::Bytes(pack(layout.len(), &|index, lane| {
                            values[index * lanes + lane]
                        })?)
                    }
                    len if len == lanes => Fill::Pattern(pack(1, &|_, lane| values[lane])?),
                    len => {
                        return Err(Error::input(format!(
                            "the list has {len} numbers, but {layout} holds {}",
                            layout.len() * lanes
                        ))
                        .help("list them all, or one element to repeat; without a shape, the list gives the length"));
                    }
                }
            }
        })
    }
}

/// The layout of a resource that no file fills.
fn made_layout(want: Want, init: &Init) -> Result<Layout> {
    let (elem, shape, image) = match want {
        Want::Buffer { elem, shape, .. } => (
            elem.ok_or_else(|| {
                Error::input("no kernel says its type").help("give one, as in type = \"float\"")
            })?,
            shape,
            None,
        ),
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
        (None, _) => {
            let example = if image.is_some() {
                "size = [640, 480]"
            } else {
                "shape = [1024]"
            };
            return Err(
                Error::input("its size is not known").help(format!("add {example}, or a file"))
            );
        }
    };
    Layout::new(elem, shape, image).map_err(|why| Error::limit(why).help("use a smaller size"))
}
