//! Where a view lies in its buffer, and what a device allows there.

use crate::model::{DeviceInfo, Error, Layout, Place, ResourceId, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ViewPlace {
    /// The buffer that has the memory, also for a view of a view.
    pub owner: ResourceId,
    pub offset_bytes: usize,
}

/// The buffer that a view is of.
pub struct Parent<'a> {
    pub name: &'a str,
    pub layout: &'a Layout,
    /// In its elements.
    pub offset: usize,
    pub offset_place: &'a Place,
}

impl Parent<'_> {
    pub fn offset_bytes(&self) -> usize {
        self.offset.saturating_mul(self.layout.elem.size())
    }

    /// The shape of a view that states none: the parent's if that fits, and else a list of all that is left.
    pub fn rest(&self, elem_size: usize) -> Result<Vec<usize>> {
        if self.offset == 0 && elem_size == self.layout.elem.size() {
            return Ok(self.layout.shape.clone());
        }
        let bytes = self.bytes_left()?;
        if bytes.is_multiple_of(elem_size) {
            return Ok(vec![bytes / elem_size]);
        }
        let message = format!(
            "the {bytes} bytes that are left of `{}` are no whole number of its elements",
            self.name
        );
        Err(Error::input(message).help("give it a shape"))
    }

    fn bytes_left(&self) -> Result<usize> {
        let left = self.layout.size_bytes().checked_sub(self.offset_bytes());
        left.filter(|&left| left > 0).ok_or_else(|| {
            let message = format!(
                "it starts at element {}, and `{}` has {}",
                self.offset,
                self.name,
                self.layout.len()
            );
            Error::input(message)
                .at(self.offset_place)
                .help("use a smaller offset; it counts elements, not bytes")
        })
    }

    pub fn check_holds(&self, view: &Layout) -> Result<()> {
        let (left, needed) = (self.bytes_left()?, view.size_bytes());
        if needed <= left {
            return Ok(());
        }
        let message = format!(
            "{view} takes {needed} bytes, and `{}` has {left} from element {} on",
            self.name, self.offset
        );
        Err(Error::input(message).help("make the view smaller, or start it earlier"))
    }

    /// `place` counts from the start of the memory, which a view of a view does not.
    pub fn check_aligned(&self, place: ViewPlace, device: &DeviceInfo) -> Result<()> {
        let alignment = device.align_bytes.max(1);
        if place.offset_bytes.is_multiple_of(alignment) {
            return Ok(());
        }
        let message = format!(
            "it starts at byte {}, and on {} a view must start at a multiple of {alignment}",
            place.offset_bytes, device.name
        );
        let elem_size = self.layout.elem.size();
        let elements = (1..=alignment).find(|count| (count * elem_size).is_multiple_of(alignment));
        let help = format!(
            "use a multiple of {}, or pass the offset to the kernel as a number",
            elements.unwrap_or(alignment)
        );
        Err(Error::limit(message).at(self.offset_place).help(help))
    }
}

pub fn check_image(layout: &Layout, needs_stand_in: bool, device: &DeviceInfo) -> Result<()> {
    let name = &device.name;
    let lacks = match (layout.image, layout.shape.len()) {
        (None, _) => return Ok(()),
        (Some(format), _) if needs_stand_in => {
            format!("{name} has no {format} images to lay over a buffer")
        }
        (_, 1) if device.is_at_least(1, 2) => return Ok(()),
        (_, 2) if device.has("cl_khr_image2d_from_buffer") => return Ok(()),
        (_, 3) => "an image over a buffer has one or two axes".into(),
        (_, axes) => format!("{name} cannot lay a {axes}-D image over a buffer"),
    };
    Err(Error::limit(lacks).help("remove `of`, and add a pass that copies the buffer to the image"))
}
