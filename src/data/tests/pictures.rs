//! What happens to a picture's numbers on their way in and out.

use super::*;

/// Three pixels of 12 bits: 0, 1000 and 4095.
const TWELVE_BITS: &[u8] = b"P5 3 1 4095\n\x00\x00\x03\xe8\x0f\xff";

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let error = open("a.pgm", "P5 60000 60000 255 x").unwrap_err();
    assert_contains(&error.to_string(), "claims 60000 × 60000 pixels");
}

#[test]
fn twelve_bits_keep_their_numbers_in_any_integer_that_holds_them() {
    for type_name in ["ushort", "short", "int", "ulong"] {
        for file in [TWELVE_BITS, b"P2 3 1 4095\n0 1000 # a comment\n4095\n"] {
            let fitted = fit_bytes("a.pgm", file, elem(type_name)).unwrap();
            assert_eq!(doubles(&fitted), [0.0, 1000.0, 4095.0], "{type_name}");
        }
    }
}

#[test]
fn twelve_bits_are_scaled_into_bytes_and_floats_with_a_note() {
    for (type_name, want) in [
        ("uchar", [0.0, 62.0, 255.0]),
        ("double", [0.0, 1000.0 / 4095.0, 1.0]),
    ] {
        let fitted = fit_bytes("a.pgm", TWELVE_BITS, elem(type_name)).unwrap();
        assert_eq!(doubles(&fitted), want);
        assert_contains(&fitted.note.unwrap(), "its white, 4095");
    }
}

#[test]
fn a_bitmap_keeps_its_bits_as_integers_and_is_inverted_as_floats() {
    for file in [&b"P1 3 1\n100"[..], b"P4 3 1\n\x80"] {
        let integers = fit_bytes("a.pbm", file, elem("int")).unwrap();
        assert_eq!(doubles(&integers), [1.0, 0.0, 0.0]);
        assert_contains(&integers.note.unwrap(), "are not inverted");
        let floats = fit_bytes("a.pbm", file, elem("float")).unwrap();
        assert_eq!(doubles(&floats), [0.0, 1.0, 1.0]);
        assert_contains(&floats.note.unwrap(), "are inverted");
    }
}

#[test]
fn eight_bits_that_are_stretched_to_sixteen_are_noted() {
    let fitted = fit_bytes("a.pgm", b"P5 1 1 255\n\x02", elem("ushort")).unwrap();
    assert_eq!(doubles(&fitted), [514.0]);
    assert_contains(&fitted.note.unwrap(), "255 is 65535");
}

#[test]
fn a_picture_loads_under_another_pictures_extension() {
    let fitted = fit_bytes("a.png", TWELVE_BITS, elem("int")).unwrap();
    assert_eq!(doubles(&fitted), [0.0, 1000.0, 4095.0]);
}

#[test]
fn floats_are_saved_with_sixteen_bits_when_asked() {
    let array = array_of(
        "float",
        &[1, 4],
        bytemuck::cast_slice(&[-1.0f32, 0.25, 1.0, 2.0]),
    );
    for name in ["a.png", "a.tif", "a.pgm"] {
        let bytes = saved_bytes(&format!("{name}:16"), &array).unwrap();
        let fitted = fit_bytes(name, bytes, elem("int")).unwrap();
        assert_eq!(doubles(&fitted), [0.0, 16384.0, 65535.0, 65535.0], "{name}");
    }
}

#[test]
fn a_depth_that_a_format_lacks_is_refused() {
    let array = array_of("uchar", &[1, 1], &[0]);
    for target in ["a.jpg:16", "a.png:12", "a.npy:16"] {
        let error = check_savable(Path::new(target), &array.layout).unwrap_err();
        assert_contains(&error.to_string(), "cannot be asked for");
    }
}

#[test]
fn an_integer_is_not_rounded_to_suit_a_format_of_floats() {
    let array = array_of("int", &[1, 1], &16_777_217i32.to_le_bytes());
    let error = saved_bytes("a.exr", &array).unwrap_err();
    assert_contains(&error.to_string(), "would round 16777217");
}
