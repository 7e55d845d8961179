use super::table::CsvTable;
use super::*;
use crate::model::{Elem, Number, Result, Scalar};
use crate::testing::{any_elem, seeded};
use proptest::prelude::*;
use std::path::Path;
use std::sync::Arc;

fn read(path: &Path, layout: &Layout) -> Result<Array> {
    let file = Arc::new(load(path, FileBytes::file(path)?, &ReadOptions::default())?);
    let want = Want::Buffer {
        elem: Some(layout.elem.clone()),
        convert: false,
        shape: Some(layout.shape.clone()),
    };
    fit(&file, &want)?.to_array()
}

/// Every scalar's bits, without padding.
fn values(array: &Array) -> Vec<Vec<u8>> {
    let columns = array.layout.elem.columns();
    let elements = array.bytes.chunks(array.layout.elem.size());
    elements
        .flat_map(|e| {
            columns
                .iter()
                .map(|c| e[c.offset..][..c.scalar.size()].to_vec())
        })
        .collect()
}

/// Random bits, but for NaNs, whose payload text cannot hold.
fn noise(elem: Elem, shape: Vec<usize>, seed: u64) -> Array {
    let layout = Layout::new(elem, shape, None).unwrap();
    let (columns, random) = (layout.elem.columns(), Random { seed, range: None });
    let value = |index, lane: usize| match columns[lane]
        .scalar
        .read(&random.bits(index * 64 + lane).to_le_bytes())
    {
        Number::Float(float) if float.is_nan() => Ok(Number::Float(f64::INFINITY)),
        value => Ok(value),
    };
    Array {
        bytes: generate(&layout, Region::run(0, layout.len()), value).unwrap(),
        layout,
    }
}

fn round_trip(array: &Array, extension: &str) -> Array {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("data.{extension}"));
    save(
        &path,
        "data",
        ExistingArrays::Keep,
        &array.layout,
        &mut |region| Ok(array.pick(region)),
    )
    .unwrap();
    read(&path, &array.layout)
        .unwrap_or_else(|error| panic!("{} as {extension}: {error}", array.layout))
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn arrays_lose_no_bit(elem in any_elem(), shape in prop::collection::vec(1..4usize, 1..4), seed: u64) {
        let array = noise(elem, shape, seed);
        for extension in ["npy", "npz", "csv", "tsv", "txt", "bin"] {
            prop_assert_eq!(values(&round_trip(&array, extension)), values(&array), "{}", extension);
        }
    }

    #[test]
    fn pictures_lose_no_bit(height in 1..9usize, width in 1..9usize, seed: u64) {
        for (elem, extensions) in [
            ("uchar", &["png", "bmp", "pgm", "tif"][..]),
            ("uchar3", &["png", "bmp", "ppm", "tiff"]),
            ("uchar4", &["png", "bmp", "pam", "tif"]),
            ("ushort", &["png", "pgm", "tif"]),
            ("ushort3", &["ppm"]),
            ("ushort4", &["png", "tif"]),
            ("int", &["tif"]),
            ("float", &["tif", "exr"]),
            ("double", &["tif"]),
            ("float4", &["tif", "exr"]),
        ] {
            let array = noise(Elem::parse(elem).unwrap(), vec![height, width], seed);
            for extension in extensions {
                prop_assert_eq!(values(&round_trip(&array, extension)), values(&array), "{} {}", elem, extension);
            }
        }
    }

    #[test]
    fn a_table_is_whole_or_refused(text in "([0-9]{1,4}|[-,;.\t \n\r\"#]|x|\n){0,40}") {
        if let Ok(table) = CsvTable::parse(&text, None) {
            prop_assert_eq!(table.shape().iter().product::<usize>(), table.cells.len());
            prop_assert!(!table.cells.is_empty());
        }
    }
}

#[test]
fn tables_read_the_same_however_they_were_saved() {
    for text in [
        "1.5,-2\n1234.25,4\n",
        "Readings of May\r\n\r\nx,y\r\n1.5,-2\r\n,\r\n\r\n1234.25,4",
        "sep=;\nx;y\n1,5;-2\n1.234,25;4\n",
        "# made by a script\n  1.5   -2\n1234.25\t4\n",
        "Readings 2024\nx y\n1.5 -2\n1234.25 4\n",
        "1,5 -2\n1234,25 4\n",
        "\"1.5\",\"−2\",\n\"1,234.25\",\"4\",\n",
        ",x,y\n0,1.5,-2\n1,1234.25,4\n",
        ",x,y\n7,1.5,-2\n2,1234.25,4\n",
        "######\n1.5 -2 # first\n### Part 2\n######\n1234.25 4 #Last\n",
        "Title\n\"\"\nx,y\n1.5,-2\n  \n1234.25,4\n",
        "x\ty\r1.5\t-2\r1234.25\t4\r",
        "Title,,\n,x,y\n,1.5,-2\n,1234.25,4\n",
    ] {
        let table = CsvTable::parse(text, None).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        let cells: Vec<f64> = table.cells.iter().map(|cell| cell.to_f64()).collect();
        assert_eq!(
            (table.shape(), cells),
            (vec![2, 2], vec![1.5, -2.0, 1234.25, 4.0]),
            "{text:?}"
        );
    }
}

#[test]
fn holes_and_doubts_in_tables_are_named() {
    for (text, want) in [
        ("1,2,3\n\n4,,6\n", "row 3, column 2 is empty"),
        ("1.0,2,3\n4,5\n", "row 2, column 3 is empty"),
        ("a,b,c\n1.5,2,\n3,4,\n", "row 2, column 3 is empty"),
        ("1,oops,3\n4,5,6\n", "row 1, column 2 holds `oops`"),
        ("v\n1.5\n\"\"\n3.5\n", "row 3, column 1 is empty"),
        ("NA\n2\n3\n", "row 1, column 1 holds `NA`"),
        ("name,v\nbolt,1\nnut,2\n", "row 2, column 1 holds `bolt`"),
        ("1,234\t5\n2,500\t6\n", "could mark decimals or thousands"),
        ("value\n1,5\n2,25\n", "one column with decimal commas"),
        ("v\n1.5\n#####\n2.5\n", "row 3, column 1 holds `#####`"),
        ("v\n#####\n2.5\n", "row 2, column 1 holds `#####`"),
        ("x,y\n1.5,2\n#####,3\n", "row 3, column 1 holds `#####`"),
        ("x,y\n#####,#####\n1.5,2\n", "row 2, column 1 holds `#####`"),
        (
            "x,y\n#VALUE!,#REF!\n1.5,2\n",
            "row 2, column 1 holds `#VALUE!`",
        ),
        ("1.5 #####\n2.5 #####\n", "row 1, column 2 holds `#####`"),
        ("x y\n1.5 2\n2.5 #####\n", "row 3, column 2 holds `#####`"),
        ("v\n< 5\n1\n", "row 2, column 1 holds `< 5`"),
        ("v\n\"\"\n1\n", "row 2, column 1 is empty"),
        ("\"\"\n1\n", "row 1, column 1 is empty"),
        ("v\nabout 1.5\n1\n", "row 2, column 1 holds `about 1.5`"),
        ("v\n１．５\n1\n", "row 2, column 1 holds `１．５`"),
        ("v\n<0.01\n1\n", "row 2, column 1 holds `<0.01`"),
        (
            "a\tb\n1 234,5\t2 345,5\n",
            "separate columns, or mark thousands",
        ),
        ("v\n1 234\n2 345\n", "separate columns, or mark thousands"),
        (
            "a;b\n1.234;2.500\n987;12\n",
            "points could mark decimals or thousands",
        ),
        ("1.5;2,5\n", "has a decimal point, but"),
    ] {
        let message = CsvTable::parse(text, None).unwrap_err().to_string();
        assert!(message.contains(want), "{text:?}: {message}");
    }
    for clear in [
        "id;v\n1;2.500\n2;1.234\n",
        "Title\n1 234\n2 34\n",
        "x y\n1 234\n2 345\n",
        "Mask\n0 255\n0 128\n",
        "Mask\n 12  255\n255  128\n",
    ] {
        assert_eq!(
            CsvTable::parse(clear, None).unwrap().shape(),
            [2, 2],
            "{clear:?}"
        );
    }
    assert_eq!(
        CsvTable::parse("Measurements\nSensor 1\n1.5\n2\n", None)
            .unwrap()
            .shape(),
        [2]
    );
    for (text, is_noted) in [
        (",v\n0,1.5\n1,2\n", false),
        (",v\n1,1.5\n2,2\n", false),
        (",v\n400,1.5\n410,2\n", true),
    ] {
        let file = Arc::new(DataFile::Table(CsvTable::parse(text, None).unwrap()));
        let fitted = fit(
            &file,
            &Want::Buffer {
                elem: Some(Scalar::F32.into()),
                convert: false,
                shape: None,
            },
        )
        .unwrap();
        assert_eq!(
            (fitted.layout.len(), fitted.note.is_some()),
            (2, is_noted),
            "{text:?}"
        );
    }
    let told = CsvTable::parse("value\n1,5\n2,25\n", Some(DecimalMark::Comma)).unwrap();
    assert_eq!(told.cells, [Number::Float(1.5), Number::Float(2.25)]);
}

fn npy(header: &str, data: &[u8]) -> Result<Arc<DataFile>> {
    let bytes = [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat();
    load(
        Path::new("a.npy"),
        FileBytes::Memory(bytes),
        &ReadOptions::default(),
    )
    .map(Arc::new)
}

#[test]
fn big_endian_fortran_arrays_arrive_in_c_order() {
    let file = npy(
        "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
        &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6],
    );
    let fitted = fit(
        &file.unwrap(),
        &Want::Buffer {
            elem: None,
            convert: false,
            shape: None,
        },
    )
    .unwrap();
    assert_eq!(
        fitted.to_array().unwrap().bytes,
        [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]
    );
}

#[test]
fn a_type_changes_only_when_asked() {
    let file = npy(
        "{'descr': '<f8', 'fortran_order': False, 'shape': (1,), }",
        &0.1f64.to_le_bytes(),
    )
    .unwrap();
    let want = |convert| Want::Buffer {
        elem: Some(Scalar::F32.into()),
        convert,
        shape: None,
    };
    assert!(
        fit(&file, &want(false))
            .unwrap_err()
            .main
            .help
            .as_ref()
            .unwrap()
            .contains("type = \"float\"")
    );
    assert_eq!(
        fit(&file, &want(true)).unwrap().to_array().unwrap().bytes,
        0.1f32.to_le_bytes()
    );
}

#[test]
fn headers_that_lie_are_refused() {
    for shape in [
        "(1000000,)",
        "(4294967296, 4294967296, 4294967296)",
        &format!("{}1{}", "(".repeat(9000), ")".repeat(9000)),
    ] {
        let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}");
        assert!(npy(&header, &[0; 8]).is_err());
    }
    let huge = load(
        Path::new("a.pgm"),
        FileBytes::Memory(b"P5 60000 60000 255 x".to_vec()),
        &ReadOptions::default(),
    );
    assert!(
        huge.unwrap_err()
            .to_string()
            .contains("claims 60000 × 60000 pixels")
    );
}

#[test]
fn random_data_is_splitmix64() {
    // The generator's published first outputs for seed 1234567.
    let random = Random {
        seed: 1234567,
        range: None,
    };
    assert_eq!(
        [random.bits(0), random.bits(1)],
        [6457827717110365317, 3203168211198807973]
    );
    assert_eq!(random.draw(0, Scalar::I32), Number::Int(17));
    assert_eq!(
        random.draw(1, Scalar::F32),
        Number::Float((3203168211198807973u64 >> 40) as f64 / 16777216.0)
    );
    assert_eq!(default_seed("a"), 0xaf63dc4c8601ec8c);
}

#[test]
fn summaries_count_what_is_not_finite_and_plots_keep_spikes() {
    let bytes: Vec<u8> = [1.0f32, f32::NAN, 9.0, -4.0, f32::INFINITY, 2.0]
        .iter()
        .flat_map(|v| v.to_le_bytes())
        .collect();
    let elem = Elem::from(Scalar::F32);
    let (mut summary, mut counts) = (Summary::default(), [0; 2]);
    summarise(&mut summary, 0, &bytes, &elem, &elem.columns());
    histogram(&mut counts, &bytes, &elem, &elem.columns(), (-4.0, 9.0));
    assert_eq!(
        (summary.text().as_str(), summary.first_bad),
        ("min -4, max 9, mean 2, 1 NaN, 1 infinite", Some(1))
    );
    assert_eq!(
        buckets(0, &bytes, &elem, &elem.columns()[0], 6),
        [[(2, 9.0), (3, -4.0)]]
    );
    assert_eq!(counts, [3, 1]);
}

#[cfg(unix)]
#[test]
fn saves_keep_links_and_permissions_and_failures_keep_the_old_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("real.cl"), folder.path().join("link.cl"));
    std::fs::write(&file, "old").unwrap();
    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.cl", &link).unwrap();
    write_bytes(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    let full = write_atomic(&link, |out| {
        Ok(out
            .write_all(b"half")
            .and(Err(std::io::ErrorKind::StorageFull.into())))
    });
    assert!(
        full.unwrap_err()
            .main
            .help
            .as_ref()
            .unwrap()
            .contains("free some space")
    );
    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o444)).unwrap();
    assert!(write_bytes(&link, b"newer").is_err());
    assert_eq!(std::fs::read(&file).unwrap(), b"new");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
