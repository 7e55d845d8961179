//! The numbers of a file arrive as they are, or the message names the cause.

use crate::support::*;

const COPY: &str = "kernel void k(global const T* a, global T* out) {
    size_t i = get_global_id(0);
    out[i] = a[i];
}";

/// A sandbox with a kernel that copies `a` to `out`, after these declarations.
fn copying(declarations: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", format!("{declarations}\n{COPY}"));
    sandbox
}

#[track_caller]
fn numpy(sandbox: &Sandbox, code: &str) -> String {
    let printed = sandbox.python(&format!("import numpy as np\n{code}"));
    printed.trim().into()
}

/// Runs the kernel, and gives `out` as Python prints it.
#[track_caller]
fn copied(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.clpad(0, &format!("run k.cl {flags} --save out=out.npy"));
    numpy(sandbox, "print(np.load('out.npy').tolist())")
}

#[test]
fn a_twelve_bit_pgm_keeps_its_numbers() {
    let sandbox = copying("typedef int T;");
    sandbox.write("a.pgm", b"P5 3 1 4095\n\x00\x00\x03\xe8\x0f\xff");
    assert_eq!(
        copied(&sandbox, "--global 3 --arg a=a.pgm"),
        "[0, 1000, 4095]"
    );
}

#[test]
fn pyopencls_vectors_fill_vectors() {
    let sandbox = copying("");
    numpy(
        &sandbox,
        "def save(file, names, titles):\n\
        \x20   lanes = np.dtype({'names': names, 'titles': titles, 'formats': ['f4'] * 4})\n\
        \x20   np.save(file, np.arange(8, dtype='f4').view(lanes))\n\
         save('four.npy', ['s0', 's1', 's2', 's3'], ['x', 'y', 'z', 'w'])\n\
         save('three.npy', ['s0', 's1', 's2', 'padding0'], ['x', 'y', 'z', None])",
    );
    assert_eq!(
        copied(&sandbox, "-D T=float4 --arg a=four.npy"),
        "[[0.0, 1.0, 2.0, 3.0], [4.0, 5.0, 6.0, 7.0]]"
    );
    assert_eq!(
        copied(&sandbox, "-D T=float3 --arg a=three.npy"),
        "[[0.0, 1.0, 2.0], [4.0, 5.0, 6.0]]"
    );
}

#[test]
fn a_record_that_holds_pyopencls_vectors_fills_a_struct() {
    let sandbox = copying("typedef struct { int2 at; int id; } T;");
    numpy(
        &sandbox,
        "int2 = np.dtype({'names': ['s0', 's1'], 'titles': ['x', 'y'], 'formats': ['i4'] * 2})\n\
         np.save('a.npy', np.array([(7, (1, 2))], [('id', 'i4'), ('at', int2)]))",
    );
    sandbox.clpad(0, "run k.cl --arg a=a.npy --save out=out.csv");
    assert_eq!(sandbox.read("out.csv"), "at.x,at.y,id\n1,2,7\n");
}

#[test]
fn a_header_by_python_2_with_a_latin_1_name_is_read() {
    let sandbox = copying("typedef struct { int n; } T;");
    let header = b"{'descr': [('gr\xf6\xdfe', '<i4'), ('n', '<i4')], 'fortran_order': False, 'shape': (1L,), }\n";
    let start = [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
    ]
    .concat();
    sandbox.write(
        "a.npy",
        [&start[..], header, &[5, 0, 0, 0, 7, 0, 0, 0]].concat(),
    );
    sandbox.clpad(0, "run k.cl --arg a=a.npy --save out=out.csv");
    assert_eq!(sandbox.read("out.csv"), "n\n7\n");
}

#[test]
fn a_record_may_hold_text_and_dates_that_the_struct_does_not_use() {
    let sandbox = copying("typedef struct { int n; } T;");
    numpy(
        &sandbox,
        "fields = [('größe', 'U3'), ('when', 'M8[s]'), ('tag', 'S5'), ('n', '>i4')]\n\
         np.save('a.npy', np.array([('abc', 0, b'x', 5), ('d', 1, b'y', -6)], fields))",
    );
    assert_eq!(copied(&sandbox, "--arg a=a.npy"), "[(5,), (-6,)]");
}

#[test]
fn a_matrix_fills_vectors_along_its_last_axis() {
    let sandbox = copying("");
    numpy(
        &sandbox,
        "np.save('a.npy', np.arange(8, dtype='i4').reshape(2, 4))",
    );
    assert_eq!(
        copied(&sandbox, "-D T=int2 --global 4 --arg a=a.npy"),
        "[[0, 1], [2, 3], [4, 5], [6, 7]]"
    );
}

#[test]
fn complex_numbers_fill_a_struct_of_two_floats() {
    let sandbox = copying("typedef struct { float re, im; } T;");
    numpy(
        &sandbox,
        "np.save('a.npy', np.array([1 + 2j, 3 - 1j], 'c8'))",
    );
    assert_eq!(
        copied(&sandbox, "--arg a=a.npy"),
        "[(1.0, 2.0), (3.0, -1.0)]"
    );
}

#[test]
fn a_long_with_a_decimal_point_keeps_every_digit() {
    let sandbox = copying("");
    sandbox.write("a.csv", "9007199254740993.0\n");
    assert_eq!(
        copied(&sandbox, "-D T=long --arg a=a.csv"),
        "[9007199254740993]"
    );
}

#[test]
fn a_table_may_have_a_column_of_text_that_the_struct_does_not_use() {
    let sandbox = copying("typedef struct { float x, y; } T;");
    sandbox.write("a.csv", "name,y,x\nbolt,2,1\n\"nut, small\",4,3\n");
    assert_eq!(
        copied(&sandbox, "--arg a=a.csv"),
        "[(1.0, 2.0), (3.0, 4.0)]"
    );
}

#[test]
fn a_column_named_twice_is_an_error() {
    let sandbox = copying("typedef struct { float x, y; } T;");
    sandbox.write("a.csv", "x,y,x\n1,2,3\n");
    sandbox.fails(2, "run k.cl --arg a=a.csv", &["two columns named `x`"]);
}

#[test]
fn the_header_that_savetxt_writes_names_the_columns() {
    let sandbox = copying("typedef struct { int x, y; } T;");
    numpy(
        &sandbox,
        "np.savetxt('a.txt', [[2, 1], [4, 3]], header='y x')",
    );
    assert_eq!(copied(&sandbox, "--arg a=a.txt"), "[(1, 2), (3, 4)]");
}

#[test]
fn runs_that_share_an_npz_keep_every_array() {
    let sandbox = Sandbox::new();
    let start = |number: usize| {
        let source = format!("kernel void k(global float* b{number}) {{}}");
        sandbox.write(&format!("k{number}.cl"), source);
        let line = format!(
            "run k{number}.cl --global 1 --arg b{number}=zeros:3000000 --save b{number}=all.npz"
        );
        let mut command = sandbox.program(CLPAD);
        command
            .args(line.split(' '))
            .stdout(std::process::Stdio::null());
        Running(command.spawn().unwrap())
    };
    let runs: Vec<Running> = (0..4).map(start).collect();
    for mut run in runs {
        assert!(run.0.wait().unwrap().success());
    }
    assert_eq!(
        numpy(&sandbox, "print(*sorted(np.load('all.npz')))"),
        "b0 b1 b2 b3"
    );
}

#[test]
fn the_complex_numbers_that_savetxt_writes_fill_pairs() {
    let sandbox = copying("");
    numpy(
        &sandbox,
        "np.savetxt('a.txt', [1 + 2j, -3e-1 - 1j], header='z')",
    );
    assert_eq!(
        copied(&sandbox, "-D T=double2 --arg a=a.txt"),
        "[[1.0, 2.0], [-0.3, -1.0]]"
    );
}

#[test]
fn a_table_with_no_numbers_shows_what_it_has_instead() {
    let sandbox = copying("typedef float T;");
    sandbox.write("a.csv", "share\n10%\n");
    sandbox.fails(2, "run k.cl --arg a=a.csv", &["row 2 starts with `10%`"]);
}
