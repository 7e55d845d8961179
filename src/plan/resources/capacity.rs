//! Whether a device can hold a resource.

use crate::model::{
    ChannelOrder, DeviceInfo, Diagnostic, Error, ImageFormat, ImageKind, Layout, Result, Severity,
    units,
};
use crate::project::Name;

/// Checks a layout against the device's limits, and gives the format that must stand in for an image's own.
/// `total_bytes` is for this resource and those before it.
pub fn check(
    layout: &Layout,
    image_kind: Option<ImageKind>,
    total_bytes: u64,
    device: &DeviceInfo,
) -> Result<Option<ImageFormat>> {
    check_size(layout, device)?;
    let stand_in = match layout.image {
        Some(format) => stand_in_for(format, offered_formats(layout, image_kind, device)?, device)?,
        None => None,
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
    Ok(stand_in)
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

/// The formats that the device offers for images of this many axes, if it takes one of this size.
fn offered_formats<'a>(
    layout: &Layout,
    kind: Option<ImageKind>,
    device: &'a DeviceInfo,
) -> Result<&'a [ImageFormat]> {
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
    Ok(offered)
}

fn stand_in_for(
    format: ImageFormat,
    offered: &[ImageFormat],
    device: &DeviceInfo,
) -> Result<Option<ImageFormat>> {
    const LISTED: usize = 12;
    if offered.contains(&format) {
        return Ok(None);
    }
    let rgba = ImageFormat {
        order: ChannelOrder::Rgba,
        ..format
    };
    let reads_unlike_rgba = matches!(
        format.order,
        ChannelOrder::Intensity | ChannelOrder::Srgba | ChannelOrder::Sbgra
    );
    if offered.contains(&rgba) && !reads_unlike_rgba {
        return Ok(Some(rgba));
    }
    let is_near =
        |other: &&ImageFormat| other.channel == format.channel || other.order == format.order;
    let near = offered.iter().filter(is_near).take(LISTED);
    let examples = units::join(near.chain(offered.first()), ", ");
    let message = format!("{} has no {format} images", device.name);
    Err(Error::limit(message).help(format!(
        "`clpad devices` lists its formats, such as {examples}"
    )))
}
