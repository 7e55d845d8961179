//! Hiding images from Oclgrind's search for uninitialised values, since it takes whatever comes
//! from an image to be uninitialised at random.

use crate::engine::Setup;
use crate::model::units;

/// An image's size and format fit in this many bits.
const PROPERTY_BITS: u32 = 20;

/// The same project, with macros in place of the image built-ins.
pub fn without_images(setup: &Setup) -> Setup {
    let mut setup = setup.clone();
    setup.build.defines.extend(pixel_macros());
    setup.build.defines.extend(property_macros());
    setup
}

/// A read gives a constant. A written colour goes to a function whose arguments Oclgrind checks.
fn pixel_macros() -> Vec<String> {
    let mut macros = Vec::new();
    for (suffix, vector, constant) in [
        ("f", "float4", "0.5f"),
        ("i", "int4", "1"),
        ("ui", "uint4", "1"),
    ] {
        macros.push(format!("read_image{suffix}(...)=(({vector}){constant})"));
        macros.push(format!(
            "write_image{suffix}(image, at, colour)=(void)length(convert_float4(({vector})(colour)))"
        ));
    }
    macros
}

/// A property keeps its value, but is rebuilt bit by bit with `any`. Oclgrind takes the result of
/// `any` to be initialised if one of its lanes is.
fn property_macros() -> Vec<String> {
    let bit = |bit| format!("any((int2)((int)((uint)(x) << {}), 0)) << {bit}", 31 - bit);
    let bits = units::join((0..PROPERTY_BITS).map(bit), " | ");
    let mut macros = vec![format!("CLPAD_KNOWN(x)=({bits})")];
    for property in [
        "width",
        "height",
        "depth",
        "channel_order",
        "channel_data_type",
    ] {
        macros.push(format!(
            "get_image_{property}(image)=CLPAD_KNOWN(get_image_{property}(image))"
        ));
    }
    let width_and_height = "get_image_width(image), get_image_height(image)";
    let depth = "shuffle(get_image_dim(image), (uint2)2).x";
    macros.push(format!(
        "get_image_dim(image)=__builtin_choose_expr(sizeof(get_image_dim(image)) == sizeof(int2), \
         (int2)({width_and_height}), (int4)({width_and_height}, CLPAD_KNOWN({depth}), 0))"
    ));
    macros
}
