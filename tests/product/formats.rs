//! Files that Pillow and NumPy write arrive with the numbers that they were given. `cases/formats.py` has the cases.

use crate::support::*;

fn check(case: &str) {
    let script = repository("tests/product/cases/formats.py");
    let sandbox = Sandbox::new();
    let mut python = sandbox.program("/usr/bin/python3");
    let printed = Printed::by(python.arg(script).args([CLPAD, case]));
    assert_eq!(
        printed.code,
        Some(0),
        "{}{}",
        printed.stdout,
        printed.stderr
    );
}

macro_rules! cases {
    ($($case:ident,)*) => {
        $(#[test]
        fn $case() {
            check(stringify!($case));
        })*
    };
}

cases! {
    arrays_of_every_type_and_order,
    tiffs_of_every_mode_and_compression,
    tiffs_with_predictors,
    tiffs_with_jpeg_compression,
    tiffs_in_tiles_planes_and_either_byte_order,
    tiffs_of_few_bits_keep_their_numbers,
    a_tiff_that_counts_down_from_white_is_noted,
    palettes_give_their_colours_with_a_note,
    inks_are_converted_with_a_note,
    lossless_pictures_of_every_mode,
    lossy_pictures_are_close_to_pillows_reading,
    one_bit_pngs_keep_their_numbers,
    orientation_tags_are_applied,
    animations_give_their_first_frame_with_a_note,
    pillow_reads_what_clpad_saves,
    floats_are_saved_as_16_bit_png,
}
