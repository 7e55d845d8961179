//! NumPy's files, and raw ones.

use super::*;

/// A `.npy` with these three entries in its header.
fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Result<Arc<DataFile>> {
    let header =
        format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}");
    let length = (header.len() as u16).to_le_bytes();
    open(
        "a.npy",
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat(),
    )
}

fn floats_as(descr: &str, shape: &str, floats: &[f32], elem: Elem) -> Result<Fitted> {
    let file = npy(descr, "False", shape, bytemuck::cast_slice(floats))?;
    fit(&file, &buffer_of(elem))
}

fn converted_to(type_name: &str) -> Want {
    Want::Buffer {
        elem: Some(elem(type_name)),
        convert: true,
        shape: None,
    }
}

#[test]
fn big_endian_fortran_arrays_arrive_in_c_order() {
    let file = npy(
        "'>i2'",
        "True",
        "(2, 3)",
        &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6],
    )
    .unwrap();
    let own_type = Want::Buffer {
        elem: None,
        convert: false,
        shape: None,
    };
    let array = fit(&file, &own_type).unwrap().to_array().unwrap();
    assert_eq!(array.bytes, [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]);
}

#[test]
fn a_type_changes_only_when_asked() {
    let file = npy("'<f8'", "False", "(1,)", &0.1f64.to_le_bytes()).unwrap();
    assert_contains(
        &refusal(fit(&file, &buffer_of(elem("float")))),
        "type = \"float\"",
    );
    let converted = fit(&file, &converted_to("float")).unwrap();
    assert_eq!(converted.to_array().unwrap().bytes, 0.1f32.to_le_bytes());
}

#[test]
fn a_long_becomes_a_ulong_with_every_digit() {
    let large = i64::MAX - 2;
    let file = npy("'<i8'", "False", "(1,)", &large.to_le_bytes()).unwrap();
    assert_eq!(
        numbers(&fit(&file, &converted_to("ulong")).unwrap()),
        [Number::Int(large)]
    );
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let nested = format!("{}1{}", "(".repeat(9000), ")".repeat(9000));
    for shape in [
        "(1000000,)",
        "(4294967296, 4294967296, 4294967296)",
        &nested,
    ] {
        assert!(npy("'<f4'", "False", shape, &[0; 8]).is_err());
    }
}

#[test]
fn a_header_from_python_2_is_read() {
    let fitted = floats_as(
        "[(u'x', '<f4')]",
        "(2L,)",
        &[1.0, 2.0],
        record(&[("x", "float")]),
    );
    assert_eq!(doubles(&fitted.unwrap()), [1.0, 2.0]);
}

#[test]
fn a_matrix_is_cut_into_vectors_along_its_last_axis() {
    for (shape, want) in [("(2, 8)", &[2, 2][..]), ("(4, 4)", &[4]), ("(16,)", &[4])] {
        let fitted = floats_as("'<f4'", shape, &[0.0; 16], elem("float4")).unwrap();
        assert_eq!(fitted.layout.shape, want, "{shape}");
    }
    let across_rows = floats_as("'<f4'", "(8, 2)", &[0.0; 16], elem("float4"));
    assert_contains(&refusal(across_rows), "a last axis that 4 divides");
}

#[test]
fn complex_numbers_fill_a_pair_of_floats_in_the_order_of_its_names() {
    for (first, second, want) in [
        ("re", "im", [1.0, 2.0]),
        ("a", "b", [1.0, 2.0]),
        ("i", "q", [1.0, 2.0]),
        ("im", "re", [2.0, 1.0]),
        ("imag", "real", [2.0, 1.0]),
    ] {
        let pair = record(&[(first, "float"), (second, "float")]);
        let fitted = floats_as("'<c8'", "(1,)", &[1.0, 2.0], pair).unwrap();
        assert_eq!(doubles(&fitted), want, "{first}, {second}");
    }
}

#[test]
fn complex_numbers_fill_no_other_struct() {
    let pair = record(&[("re", "float"), ("count", "int")]);
    assert_contains(
        &refusal(floats_as("'<c8'", "(1,)", &[1.0, 2.0], pair)),
        "a struct of two floats",
    );
}

#[test]
fn a_raw_file_that_looks_like_text_is_noted() {
    let fitted = fit_bytes("a.dat", "1.5\n2.5\n", elem("float")).unwrap();
    assert_contains(&fitted.note.unwrap(), "format = \"text\"");
}

#[test]
fn a_file_of_another_format_is_named_by_what_it_is() {
    for (name, bytes, want) in [
        ("a.npy", &b"1,2\n"[..], "it is text, not a NumPy array"),
        (
            "a.csv",
            b"\x93NUMPY\x01\0",
            "it is a NumPy array, not a table",
        ),
        (
            "a.png",
            b"%PDF-1.4",
            "it is a PDF document, not a PNG picture",
        ),
    ] {
        assert_contains(&refusal(fit_bytes(name, bytes, elem("float"))), want);
    }
}
