//! Fitting a picture: choosing its channels, and scaling its white where the resource has another.

use super::fitted::BinaryFit;
use crate::data::mapping::{Mapping, Pixel};
use crate::data::picture::{PictureInfo, element_as_pixel, file_lanes, is_fraction, is_normalized};
use crate::model::{Elem, Error, ImageFormat, Layout, Result, Scalar};

pub fn fit_picture(
    held: &Layout,
    info: &PictureInfo,
    elem: Option<Elem>,
    image: Option<ImageFormat>,
) -> Result<BinaryFit> {
    let (scalar, _) = held.elem.vector().expect("pictures hold scalars");
    let (&channels, shape) = held
        .shape
        .split_last()
        .expect("pictures have a channel axis");
    let elem = elem.unwrap_or(Elem::Vector(scalar, 4));
    let layout = Layout::new(elem, shape.to_vec(), image).map_err(Error::input)?;
    let Some(to) = element_as_pixel(&layout) else {
        return Err(
            Error::input(format!("a picture cannot fill {}", layout.elem))
                .help("use a type such as uchar4 or float4"),
        );
    };
    let usual_white = if is_fraction(scalar) {
        held.white()
    } else {
        1.0
    };
    let from = Pixel {
        scalar,
        // One channel fills any one lane, and two fill any two.
        lanes: if channels <= 2 && channels == to.lanes.len() {
            to.lanes
        } else {
            file_lanes(channels)
        },
        white: info.white.map_or(usual_white, f64::from),
    };
    let conversion = PixelConversion {
        from,
        to,
        info,
        is_normalized: is_normalized(&layout),
    };
    let mut notes = Vec::new();
    if to.lanes == "l" && channels >= 3 && image.is_none() {
        notes.push(grey_note(to.scalar));
    }
    notes.extend(conversion.scale_note());
    notes.extend(conversion.inversion_note());
    notes.extend(info.notes.iter().cloned());
    Ok(BinaryFit {
        layout,
        mapping: conversion.mapping(),
        notes,
    })
}

fn grey_note(scalar: Scalar) -> String {
    let name = scalar.name();
    let instead = match scalar {
        Scalar::U32 => "packed = true".into(),
        _ => format!("type = \"{name}4\""),
    };
    format!("the colour picture is loaded as grey, one {name} a pixel; for colour, say {instead}")
}

/// What happens to the numbers between a file's pixel and a resource's.
struct PixelConversion<'a> {
    from: Pixel<'a>,
    to: Pixel<'a>,
    info: &'a PictureInfo,
    /// Whether the resource is an image whose integers kernels see as fractions.
    is_normalized: bool,
}

impl PixelConversion<'_> {
    /// Whether kernels will see white as 1.
    fn gives_fractions(&self) -> bool {
        self.to.scalar.is_float() || self.is_normalized
    }

    /// Whether the file's white becomes the resource's. Otherwise every sample keeps its number.
    fn scales(&self) -> bool {
        if !is_fraction(self.from.scalar) {
            return false;
        }
        // A depth that no type has, such as 12 bits, is scaled only if it does not fit.
        let fits_as_it_is = self.info.white.is_some() && self.from.white <= self.to.white;
        self.gives_fractions() || (is_fraction(self.to.scalar) && !fits_as_it_is)
    }

    fn inverts(&self) -> bool {
        let has_white = self.scales() && !self.from.scalar.is_float();
        self.info.is_inverted && has_white && self.gives_fractions()
    }

    fn mapping(&self) -> Mapping {
        if !self.scales() {
            let mut from = self.from;
            if self.info.has_added_alpha && from.lanes == "rgba" {
                // An alpha that is made here is clamped to the type, where the file's own would be refused.
                from.lanes = "rgb_";
            }
            let white = from.white;
            return Mapping::pixels(from, Pixel { white, ..self.to }).unscaled();
        }
        let mapping = Mapping::pixels(self.from, self.to);
        if self.inverts() {
            mapping.with_grey_inverted(self.from.white)
        } else {
            mapping
        }
    }

    fn scale_note(&self) -> Option<String> {
        let from = self.from.scalar;
        let to = self.to.scalar;
        let old_white = self.from.white;
        let new_white = self.to.white;
        let has_odd_white = self.info.white.is_some();
        if to.is_float() && from.size() > 2 && to.precision_bits() < from.precision_bits() {
            Some(format!(
                "the picture's {} samples are rounded to {}",
                from.name(),
                to.name()
            ))
        } else if !self.scales() {
            (has_odd_white && is_fraction(to))
                .then(|| format!("the picture's numbers are kept, so they run to {old_white}"))
        } else if from.is_float() {
            (!to.is_float()).then(|| {
                format!("the picture's floats are scaled so that 1 is {new_white}, and clamped")
            })
        } else if has_odd_white {
            Some(format!(
                "the picture's numbers are scaled so that its white, {old_white}, is {new_white}"
            ))
        } else if from == Scalar::U16 && to.size() == 1 {
            Some("the 16-bit picture is loaded with 8 bits".into())
        } else if from == Scalar::U8 && to == Scalar::U16 && !self.is_normalized {
            Some("the 8-bit picture is scaled so that 255 is 65535".into())
        } else {
            None
        }
    }

    fn inversion_note(&self) -> Option<String> {
        let outcome = if self.inverts() {
            "so its numbers are inverted"
        } else {
            "and its numbers are not inverted"
        };
        self.info
            .is_inverted
            .then(|| format!("the file stores white as 0, {outcome}"))
    }
}
