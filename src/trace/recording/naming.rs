//! Putting addresses and bytes into the source's terms: `src[17]`, `tile[2][3]`, `body[4].mass`, `out + 8`.

use super::data::{Location, Recording};
use crate::model::{Elem, units};
use crate::trace::log::{Access, RawValue, Violation};
use crate::trace::numbers;
use crate::trace::sites::RegionId;
use crate::trace::types::Type;
use crate::trace::value::RecordedValue;

/// How a region is divided.
pub(super) struct RegionShape {
    pub bytes: u64,
    /// Outermost first. Bounds past the second count as one.
    pub bounds: Vec<usize>,
    pub item: Elem,
}

impl Recording {
    /// The layout of a value of this type that takes `size` bytes.
    pub(super) fn elem_of(&self, held: &Type, size: usize) -> Elem {
        let known = match held {
            Type::Number(elem) => elem.clone(),
            Type::Struct(tag) => self.facts.structs.get(tag).cloned(),
            _ => None,
        };
        match known {
            // `vload3` takes three lanes, and not the room of four.
            Some(elem) if elem.size() == size || elem.scalars() == 3 => elem,
            Some(elem) => numbers::resized(&elem, size).unwrap_or(Elem::opaque("bytes", size)),
            None => Elem::opaque("bytes", size),
        }
    }

    pub(super) fn shape(&self, id: RegionId) -> RegionShape {
        let region = &self.map().regions[id];
        let sizes = self.sizes[id];
        let extent = region.argument.and_then(|at| self.facts.extents.get(at));
        let bytes = extent.map_or(u64::from(sizes.whole), |extent| extent[0]);
        let (axes, item) = region.held.array_items();
        if axes == 0 {
            return RegionShape {
                bytes,
                bounds: Vec::new(),
                item: self.elem_of(item, bytes as usize),
            };
        }
        let [row, column, item_size] = sizes.items.map(|size| u64::from(size.max(1)));
        let steps = match axes {
            1 => vec![bytes, item_size],
            2 => vec![bytes, row, item_size],
            _ => vec![bytes, row, column, item_size],
        };
        let bounds = steps.windows(2).map(|pair| (pair[0] / pair[1]) as usize);
        RegionShape {
            bytes,
            bounds: bounds.collect(),
            item: self.elem_of(item, item_size as usize),
        }
    }

    pub(super) fn value_of(&self, raw: RawValue, held: &Type) -> RecordedValue {
        if let Some((region, offset)) = raw.pointer(&self.log) {
            return RecordedValue::Pointer(self.pointer_text(region, offset));
        }
        let bytes = raw.bytes(&self.log);
        match (raw.elem(), held) {
            (Some(elem), _) => RecordedValue::of_bytes(&elem, bytes),
            (None, Type::Pointer(_)) => RecordedValue::Pointer("a pointer".into()),
            (None, _) => RecordedValue::of_bytes(&self.elem_of(held, bytes.len()), bytes),
        }
    }

    fn pointer_text(&self, region: Option<RegionId>, offset: i64) -> String {
        let Some(region) = region.filter(|&id| self.map().regions.get(id).is_some()) else {
            return if offset == 0 {
                "NULL"
            } else {
                "an unknown address"
            }
            .into();
        };
        let name = &self.map().regions[region].name;
        let shape = self.shape(region);
        let size = shape.item.size().max(1) as i64;
        let mut text = match offset.div_euclid(size) {
            0 if shape.bounds.is_empty() => format!("&{name}"),
            index if index < 0 => format!("{name} - {}", index.unsigned_abs()),
            index => format!("{name} + {index}"),
        };
        if offset % size != 0 {
            text += &format!(" + {}", units::count(offset.rem_euclid(size), "byte"));
        }
        text
    }

    /// `None` where the layout does not tell what lies there.
    pub(super) fn access_text(&self, access: Access) -> Option<String> {
        let region = access.region()?;
        let name = &self.map().regions[region].name;
        let axes = self.image_axes(region);
        Some(match access {
            Access::Memory { offset, bytes, .. } => {
                format!("{name}{}", self.shape(region).path(offset, bytes as usize)?)
            }
            Access::Pixel { at, .. } => format!("{name}({})", units::join(&at[..axes], ",")),
            Access::Sampled { at, .. } => {
                let at = at[..axes]
                    .iter()
                    .map(|coordinate| format!("{coordinate:?}"));
                format!("{name}({})", units::join(at, ","))
            }
        })
    }

    fn image_extent(&self, region: RegionId) -> [u64; 3] {
        let argument = self.map().regions[region].argument;
        let extent = argument.and_then(|at| self.facts.extents.get(at));
        extent.copied().unwrap_or_default()
    }

    fn image_axes(&self, region: RegionId) -> usize {
        if self.image_extent(region)[2] > 1 {
            3
        } else {
            2
        }
    }

    /// `None` for a pixel that a sampler picks.
    pub(super) fn location(&self, access: Access) -> Option<Location> {
        match access {
            Access::Memory {
                region,
                offset,
                bytes,
            } => Some(Location {
                region: region?,
                offset: offset as u64,
                bytes: bytes.into(),
            }),
            Access::Pixel { region, at } => {
                let extent = self.image_extent(region);
                let within =
                    |axis: usize| u64::try_from(at[axis]).ok().filter(|&at| at < extent[axis]);
                Some(Location {
                    region,
                    offset: (within(2)? * extent[1] + within(1)?) * extent[0] + within(0)?,
                    bytes: 1,
                })
            }
            Access::Sampled { .. } => None,
        }
    }

    pub(super) fn violation_text(&self, access: Access, violation: Violation) -> String {
        let verb = match violation {
            Violation::Read => "reads",
            Violation::Write => "writes",
        };
        let Some(region) = access.region() else {
            return format!("{verb} through a pointer that leads to no buffer or array");
        };
        let name = &self.map().regions[region].name;
        let place = self.access_text(access);
        let Access::Memory { offset, bytes, .. } = access else {
            let extent = &self.image_extent(region)[..self.image_axes(region)];
            let place = place.unwrap_or_default();
            return format!(
                "{verb} `{place}`, and `{name}` is {}",
                units::extent(extent)
            );
        };
        let shape = self.shape(region);
        match place.filter(|_| !shape.bounds.is_empty()) {
            Some(place) => {
                let size = units::count(units::extent(&shape.bounds), "element");
                format!("{verb} `{place}`, and `{name}` has {size}")
            }
            None => format!(
                "{verb} {} at byte {offset} of `{name}`, which has {}",
                units::count(bytes, "byte"),
                shape.bytes
            ),
        }
    }
}

impl RegionShape {
    /// What follows the region's name for these bytes, as in `[2][3]`, `[4].mass` or `[8..12]`.
    fn path(&self, offset: i64, bytes: usize) -> Option<String> {
        let size = self.item.size().max(1);
        let mut index = offset.div_euclid(size as i64);
        let within = offset.rem_euclid(size as i64) as usize;
        let count = if within == 0 && bytes.is_multiple_of(size) {
            bytes / size
        } else {
            1
        };
        let mut path = match count {
            1 => member_path(&self.item, within, bytes)?,
            _ if self.bounds.is_empty() => return None,
            _ => String::new(),
        };
        for (axis, &bound) in self.bounds.iter().enumerate().rev() {
            let bound = bound.max(1) as i64;
            let own = if axis == 0 {
                index
            } else {
                index.rem_euclid(bound)
            };
            let subscript = match count > 1 && path.is_empty() {
                true => format!("[{own}..{}]", own.saturating_add(count as i64)),
                false => format!("[{own}]"),
            };
            path.insert_str(0, &subscript);
            index = index.div_euclid(bound);
        }
        Some(path)
    }
}

/// The field or the lane that is exactly these bytes of an element.
fn member_path(elem: &Elem, offset: usize, bytes: usize) -> Option<String> {
    // The bytes of a union do not say which member is meant. A `void` pointer's items are single bytes.
    if elem.is_opaque() && elem.size() > 1 {
        return None;
    }
    if offset == 0 && bytes == elem.size() {
        return Some(String::new());
    }
    let Elem::Struct(layout) = elem else {
        let mut columns = elem.columns().into_iter();
        let lane = columns.find(|lane| lane.offset == offset && lane.scalar.size() == bytes)?;
        return Some(format!(".{}", lane.name));
    };
    let mut fields = layout.fields.iter();
    let field =
        fields.find(|field| (field.offset..field.offset + field.size()).contains(&offset))?;
    let shape = RegionShape {
        bytes: field.size() as u64,
        bounds: field.dims.clone(),
        item: field.elem.clone(),
    };
    let rest = shape.path((offset - field.offset) as i64, bytes)?;
    Some(format!(".{}{rest}", field.name))
}
