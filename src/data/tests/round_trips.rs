//! Whatever clpad saves, it loads.

use super::*;
use crate::model::Region;
use crate::testing::{any_elem, seeded};
use proptest::prelude::*;

/// Every scalar's bits, without padding.
fn bits(array: &Array) -> Vec<&[u8]> {
    let columns = array.layout.elem.columns();
    let mut scalars = Vec::new();
    for element in array.bytes.chunks(array.layout.elem.size()) {
        scalars.extend(
            columns
                .iter()
                .map(|column| &element[column.offset..][..column.scalar.size()]),
        );
    }
    scalars
}

/// Random bits, but for NaNs, whose payload text cannot hold.
fn noise(elem: Elem, shape: Vec<usize>, seed: u64) -> Array {
    let layout = Layout::new(elem, shape, None).unwrap();
    let columns = layout.elem.columns();
    let random = Random { seed, range: None };
    let value = |index, lane: usize| {
        let bytes = random.bits(index * 64 + lane).to_le_bytes();
        match columns[lane].scalar.read(&bytes) {
            Number::Float(float) if float.is_nan() => Ok(Number::Float(f64::INFINITY)),
            value => Ok(value),
        }
    };
    let bytes = generate(&layout, Region::run(0, layout.len()), value).unwrap();
    Array { layout, bytes }
}

fn round_trip(array: &Array, extension: &str) -> Array {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("data.{extension}"));
    let want = Want::Buffer {
        elem: Some(array.layout.elem.clone()),
        convert: false,
        shape: Some(array.layout.shape.clone()),
    };
    save_array(&path, "data", array)
        .and_then(|()| load(&path, FileBytes::file(&path)?, &ReadOptions::default()))
        .and_then(|file| fit(&Arc::new(file), &want)?.to_array())
        .unwrap_or_else(|error| panic!("{} as {extension}: {error}", array.layout))
}

/// Each type, with the picture formats that hold all of its bits.
const LOSSLESS_PICTURES: [(&str, &[&str]); 15] = [
    ("uchar", &["png", "bmp", "pgm", "tif", "webp"]),
    ("uchar2", &["png", "tif"]),
    ("uchar3", &["png", "bmp", "ppm", "tiff", "webp"]),
    ("uchar4", &["png", "bmp", "pam", "tif", "webp"]),
    ("ushort", &["png", "pgm", "tif"]),
    ("ushort3", &["ppm"]),
    ("ushort4", &["png", "tif", "pam"]),
    ("short4", &["tif"]),
    ("int", &["tif"]),
    ("ulong", &["tif"]),
    ("half", &["tif"]),
    ("float", &["tif", "exr", "pfm"]),
    ("float3", &["tif", "pfm"]),
    ("double", &["tif"]),
    ("float4", &["tif", "exr"]),
];

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn arrays_lose_no_bit(elem in any_elem(), shape in prop::collection::vec(1..4usize, 1..4), seed: u64) {
        let array = noise(elem, shape, seed);
        for extension in ["npy", "npz", "csv", "tsv", "txt", "bin"] {
            let loaded = round_trip(&array, extension);
            prop_assert_eq!(bits(&loaded), bits(&array), "{}", extension);
        }
    }

    #[test]
    fn pictures_lose_no_bit(height in 1..9usize, width in 1..9usize, seed: u64) {
        for (type_name, extensions) in LOSSLESS_PICTURES {
            let array = noise(elem(type_name), vec![height, width], seed);
            for extension in extensions {
                let loaded = round_trip(&array, extension);
                prop_assert_eq!(bits(&loaded), bits(&array), "{} {}", type_name, extension);
            }
        }
    }
}

#[test]
fn every_format_loads_what_it_saved_of_every_pixel_type() {
    for type_name in [
        "uchar", "uchar2", "uchar3", "uchar4", "ushort", "ushort4", "int", "char4", "half4",
        "float", "float3", "double4",
    ] {
        let blank = vec![0; 30 * elem(type_name).size()];
        let array = array_of(type_name, &[6, 5], &blank);
        for extension in FileFormat::EXTENSIONS {
            let name = format!("a.{extension}");
            let loaded = saved_bytes(&name, &array).and_then(|bytes| {
                let file = open(&name, bytes)?;
                fit(&file, &buffer_of(elem(type_name)))?.to_array()
            });
            let loaded = loaded.unwrap_or_else(|error| panic!("{type_name} as {name}: {error}"));
            assert_eq!(loaded.layout.len(), 30, "{type_name} as {name}");
        }
    }
}

#[test]
fn a_volume_is_saved_as_tiff_pages() {
    let array = noise(elem("short"), vec![3, 2, 5], 1);
    assert_eq!(round_trip(&array, "tif"), array);
}

#[test]
fn fields_with_names_like_numbers_or_formulas_come_back_from_text() {
    for name in [
        "inf", "nan", "true", "na", "=1+1", "-x", "1e5", "1st", "#n", "a,b", "a b",
    ] {
        for members in [&[(name, "int")][..], &[(name, "int"), ("y", "int")]] {
            let array = noise(record(members), vec![3], 7);
            for extension in ["csv", "tsv", "txt", "npy"] {
                assert_eq!(
                    round_trip(&array, extension),
                    array,
                    "`{name}` in {extension}"
                );
            }
        }
    }
}
