//! Whether a device can hold a resource.

use crate::model::{
    ChannelOrder, DeviceInfo, Diagnostic, Error, ImageFormat, ImageKind, Layout, Result, Severity,
    units,
};
use crate::project::Name;

/// How a device keeps a resource.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    AsItIs,
    /// In its own format, which kernels can read and not write.
    ReadOnly,
    /// In another format, which kernels read alike.
    StandIn(ImageFormat),
}

impl Storage {
    pub fn stand_in(self) -> Option<ImageFormat> {
        match self {
            Self::StandIn(format) => Some(format),
            Self::AsItIs | Self::ReadOnly => None,
        }
    }
}

/// Checks a layout against the device's limits. `total_bytes` is for this resource and those before it.
pub fn check(
    layout: &Layout,
    image_kind: Option<ImageKind>,
    is_written: bool,
    total_bytes: u64,
    device: &DeviceInfo,
) -> Result<Storage> {
    check_size(layout, device)?;
    let storage = match layout.image {
        Some(format) => {
            let offered = offered_formats(layout, image_kind, device)?;
            image_storage(format, is_written, &offered, device)?
        }
        None => Storage::AsItIs,
    };
    if total_bytes > device.global_mem_bytes {
        let total = units::bytes(total_bytes);
        let has = units::bytes(device.global_mem_bytes);
        let message = format!(
            "the resources need {total} so far, and {} has {has}",
            device.name
        );
        return Err(Error::limit(message).help("use smaller data"));
    }
    Ok(storage)
}

pub fn stand_in_note(
    name: &Name,
    format: ImageFormat,
    stand_in: ImageFormat,
    device: &DeviceInfo,
) -> Diagnostic {
    let reads = match format.order {
        ChannelOrder::Luminance => "(v, v, v, 1)",
        _ => "the same values",
    };
    let message = format!(
        "{} has no {format} images: `{}` is kept as {stand_in}, so kernels still read {reads}",
        device.name, **name
    );
    Diagnostic::new(Severity::Note, message).at(&name.place)
}

fn check_size(layout: &Layout, device: &DeviceInfo) -> Result<()> {
    if layout.len() == 0 {
        return Err(Error::input(format!("{layout} has no elements"))
            .help("give each axis a size of 1 or more"));
    }
    let size = layout.size_bytes() as u64;
    let most = device.max_alloc_bytes;
    if size > most {
        let message = format!(
            "{layout} takes {} ({size} bytes), and {} allows {} ({most}) in one piece",
            units::bytes(size),
            device.name,
            units::bytes(most)
        );
        return Err(Error::limit(message).help("use smaller data, or split it"));
    }
    Ok(())
}

struct OfferedFormats<'a> {
    writable: &'a [ImageFormat],
    read_only: &'a [ImageFormat],
}

/// The formats that the device offers for images of this many axes, if it takes one of this size.
fn offered_formats<'a>(
    layout: &Layout,
    kind: Option<ImageKind>,
    device: &'a DeviceInfo,
) -> Result<OfferedFormats<'a>> {
    let name = &device.name;
    // An array of planes has the formats and the limits of one.
    let is_layered = kind == Some(ImageKind::Layers) && layout.shape.len() == 3;
    let axes = if is_layered { 2 } else { layout.shape.len() };
    let Some(offered) = device.image_formats.get(axes - 1) else {
        return Err(
            Error::input(format!("an image has at most 3 axes, not {layout}"))
                .help("for colour channels, say order = \"RGBA\""),
        );
    };
    if offered.is_empty() {
        return Err(Error::limit(format!("{name} has no {axes}-D images"))
            .help("use a buffer, or another device"));
    }
    let most: &[usize] = match axes {
        3 => &device.max_image_3d,
        _ => &device.max_image_2d,
    };
    let extent = layout.shape.iter().rev();
    // An image over a buffer may be far longer, and the driver says if it is too long.
    if kind != Some(ImageKind::LineOverBuffer) && extent.zip(most).any(|(size, most)| size > most) {
        let most = units::extent(most);
        let message = format!("{layout} is larger than the {most} that {name} allows");
        return Err(Error::limit(message).help("use a buffer"));
    }
    Ok(OfferedFormats {
        writable: offered,
        read_only: &device.read_only_formats[axes - 1],
    })
}

fn image_storage(
    format: ImageFormat,
    is_written: bool,
    offered: &OfferedFormats<'_>,
    device: &DeviceInfo,
) -> Result<Storage> {
    const LISTED: usize = 12;
    if offered.writable.contains(&format) {
        return Ok(Storage::AsItIs);
    }
    let can_be_read = offered.read_only.contains(&format);
    if can_be_read && !is_written {
        return Ok(Storage::ReadOnly);
    }
    let rgba = ImageFormat {
        order: ChannelOrder::Rgba,
        ..format
    };
    let reads_unlike_rgba = matches!(
        format.order,
        ChannelOrder::Intensity | ChannelOrder::Srgba | ChannelOrder::Sbgra
    );
    if offered.writable.contains(&rgba) && !reads_unlike_rgba {
        return Ok(Storage::StandIn(rgba));
    }
    if can_be_read {
        let message = format!(
            "{} can read {format} images, but not write them",
            device.name
        );
        return Err(Error::limit(message).help(format!("write to an image of {rgba}")));
    }
    let is_near =
        |other: &&ImageFormat| other.channel == format.channel || other.order == format.order;
    let near = offered.writable.iter().filter(is_near).take(LISTED);
    let examples = units::join(near.chain(offered.writable.first()), ", ");
    let message = format!("{} has no {format} images", device.name);
    Err(Error::limit(message).help(format!(
        "`clpad devices` lists its formats, such as {examples}"
    )))
}
