use super::*;
use crate::model::{Place, Result, Severity, Spanned};
use crate::testing::seeded;
use proptest::prelude::*;
use std::path::Path;

fn bundle(files: &[(&str, &str)]) -> Result<Bundle> {
    let root = Spanned {
        value: files[0].0.into(),
        place: Place::default(),
    };
    Bundle::gather(&[root], &["lib".into()], &[], "", &mut |path| {
        Ok(files
            .iter()
            .find(|(name, _)| Path::new(name) == path)
            .map(|(name, text)| (name.into(), (*text).into())))
    })
}

#[test]
fn every_log_shape_maps_to_the_users_file() {
    let bundle = bundle(&[("a.cl", "#include <b.h>"), ("lib/b.h", "\n\n/*é*/ oops;")]).unwrap();
    for (log, column) in [
        ("error: /c d/clpad_file_1.cl:3:8: no good", 7),
        (
            "error: /c/clpad_file_1.cl:3:8 <Spelling=/c/clpad_file_0.cl:1:1>: no good",
            7,
        ),
        (
            "In file included from 1:1:\n/c/clpad_file_1.cl:3:8: error: no good\n  oops: error: x\n1 error generated.",
            7,
        ),
        (
            "In file included from <kernel>:1:\nIn file included from /c/clpad_file_0.cl:1:\n/c/clpad_file_1.cl:3:8: fatal error: no good",
            7,
        ),
        (
            "In file included from <program source>:1:\n/c/clpad_file_1.cl:3:8: error: no good",
            7,
        ),
        ("C:\\Temp\\clpad_file_1.cl:3:8: error: no good", 7),
        ("\"C:\\Temp\\clpad_file_1.cl\", line 3: error: no good", 1),
    ] {
        let found = diagnostics(log, &bundle);
        assert_eq!(found.len(), 1, "{log}");
        let place = found[0].place.as_ref().unwrap().to_string();
        assert_eq!(
            (found[0].severity, &*found[0].message, place),
            (Severity::Error, "no good", format!("lib/b.h:3:{column}"))
        );
    }
    for log in [
        "ptxas error   : no good",
        "<kernel>:3:8: error: no good",
        "program_source:3:8: error: no good",
    ] {
        assert_eq!(
            diagnostics(log, &bundle),
            [crate::model::Diagnostic::new(Severity::Error, "no good")]
        );
    }
    assert_eq!(
        readable_log("/c d/clpad_file_1.cl:3:8: x", "/c d", &bundle),
        "lib/b.h:3:8: x"
    );
    assert_eq!(
        registers(
            "ptxas info : Compiling entry function 'k' for 'sm_90'\nptxas info : Used 24 registers",
            "k"
        ),
        Some(24)
    );
}

#[test]
fn only_an_unguarded_cycle_is_an_error() {
    assert!(
        bundle(&[
            ("a.cl", "#include \"b.h\""),
            ("b.h", "#pragma once\n#include \"a.cl\"")
        ])
        .is_ok()
    );
    let error = bundle(&[("a.cl", "#include \"b.h\""), ("b.h", "#include \"a.cl\"")]).unwrap_err();
    assert_eq!(error.to_string(), "a.cl includes itself without end");
    assert_eq!(error.main.place.as_ref().unwrap().to_string(), "b.h:1:10");
}

#[test]
fn a_default_in_the_source_is_no_redefinition() {
    let bundle = bundle(&[("a.cl", "#ifndef A\n#define A 1\n#endif\n#define B 2")]).unwrap();
    assert_eq!(
        (
            bundle.redefinition("A"),
            bundle.redefinition("B").map(|place| place.line)
        ),
        (None, Some(4))
    );
}

#[test]
fn saving_keeps_the_bytes_that_were_not_edited() {
    let original = b"\xef\xbb\xbf// caf\xe9 1\r\nint a;\nint b;\r\n";
    let edited = decode(original)
        .replace('1', "2")
        .replace("int b;", "int b;\nint c;");
    assert_eq!(
        encode_like(original, &edited),
        b"\xef\xbb\xbf// caf\xe9 2\r\nint a;\nint b;\r\nint c;\r\n"
    );
    assert_eq!(
        encode_like(b"\xff\xfea\0\r\0\n\0", "b\n"),
        b"\xff\xfeb\0\r\0\n\0"
    );
    for original in [
        &b"a"[..],
        b"\xef\xbb\xbfa",
        b"\xff\xfe\xff\xfea\0",
        b"\xfe\xff\0a",
    ] {
        assert_eq!(decode(&encode_like(original, "\u{feff}b")), "\u{feff}b");
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn unedited_text_saves_as_it_was(bytes in prop::collection::vec(prop::sample::select(&b"a\r\n\xe9\xc3\xa9\xf0"[..]), 0..20), new in "[ab\né]{0,9}") {
        prop_assert_eq!(&encode_like(&bytes, &decode(&bytes)), &bytes);
        prop_assert_eq!(decode(&encode_like(&bytes, &new)), new);
    }

    #[test]
    fn any_text_keeps_its_lines(text in r#"(struct |union |typedef |kernel |#include |#line |#define |#if |#else|/\*|\*/|//|\\\n|[a1é ;,*=(){}\[\]"<>\n]){0,30}"#) {
        let bundle = bundle(&[("a.cl", &text)]).unwrap();
        prop_assert_eq!(bundle.program.files[0].matches('\n').count(), text.matches('\n').count() + 1);

    }
}

#[test]
fn a_subset_leaves_out_only_kernels_that_nothing_else_needs() {
    let text = "kernel void wanted(global int* a) { a[0] = 1; }
__kernel void unwanted(global int* a) {
#pragma unroll
    for (int i = 0; i < 2; i++) a[i] = 2; // é
}
kernel void called(global int* a) { a[0] = 3; }
void caller(global int* a) { called(a); }
kernel void defining(global int* a) {
#define LATER 1
}
#define MAKE(name) kernel void name(global int* a) { }
MAKE(made)
";
    let program = crate::model::Program {
        files: vec![text.into()],
        roots: vec![0],
        ..Default::default()
    };
    let parse = |program| {
        crate::syntax::parse(crate::syntax::preprocess(program, &Default::default()).unwrap())
    };
    let subset = super::with_only_kernels(&program, &parse(&program), &["wanted"]).unwrap();
    let unit = parse(&subset);
    let kept: Vec<(&str, u32)> = unit
        .functions()
        .map(|each| (each.name(), each.span.start.line))
        .collect();
    assert_eq!(
        kept,
        [
            ("wanted", 1),
            ("called", 6),
            ("caller", 7),
            ("defining", 8),
            ("made", 12)
        ]
    );
    assert_eq!(
        super::with_only_kernels(&program, &parse(&program), &["wanted", "unwanted"]),
        None
    );
}
