//! Input past each stated limit is refused in words, by a clpad that may use 1 GB.

use crate::support::*;

fn capped() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.shell = Some("ulimit -d 1000000".into());
    // PoCL takes memory for each of its threads.
    sandbox
        .env
        .push(("POCL_MAX_PTHREAD_COUNT".into(), "2".into()));
    sandbox.write("k.cl", "kernel void k(global uchar* a) {}");
    sandbox
}

/// A file that takes no room on the disk.
fn sparse(sandbox: &Sandbox, name: &str, bytes: u64) {
    std::fs::File::create(sandbox.path(name))
        .unwrap()
        .set_len(bytes)
        .unwrap();
}

#[test]
fn sources_past_a_limit() {
    let sandbox = capped();
    sparse(&sandbox, "big.cl", 50 << 30);
    sandbox.fails(2, "inspect big.cl", &["limit of 16 MiB"]);
    for at in 0..1001 {
        sandbox.write(&format!("{at}.cl"), format!("#include \"{}.cl\"", at + 1));
        sandbox.write(
            &format!("{at}.h"),
            if at < 5 {
                vec![b' '; 15 << 20]
            } else {
                Vec::new()
            },
        );
    }
    sandbox.fails(2, "inspect 0.cl", &["64 nested includes"]);
    let includes = |names: std::ops::Range<usize>| {
        names
            .map(|at| format!("#include <{at}.h>\n"))
            .collect::<String>()
    };
    for (text, words) in [
        (includes(0..5), "limit of 64 MiB"),
        (
            includes(5..1001) + "#include <997.cl>\n",
            "limit of 1000 files",
        ),
        (includes(2000..60_000), "limit of 50000 paths"),
        (
            "#include <0.h>\n".repeat(100_000) + "#include \"main.cl\"",
            "includes itself without end",
        ),
    ] {
        sandbox.write("main.cl", text);
        sandbox.fails(2, "inspect main.cl", &[words]);
    }
}

#[test]
fn projects_past_a_limit() {
    let sandbox = capped();
    sparse(&sandbox, "big.toml", 50 << 30);
    sandbox.fails(2, "run big.toml", &["limit of 4 MiB"]);
    let each = |count: usize, line: fn(usize) -> String| (1..count).map(line).collect::<String>();
    let tuned =
        "params = { x = { value = 1, min = 1, max = 9e15 }, y = { value = 1, min = 1, max = 9 } }";
    let pass = "buffers.a.shape = [1]\npasses = [{ kernel = 'k', global = [1] }]";
    for (text, words) in [
        (
            each(20, |depth| {
                format!("[[{}]]\n", vec!["passes"; depth].join("."))
            }),
            "limit of 16",
        ),
        (
            format!("params.a = '{}'", "(".repeat(1 << 20)),
            "limit of 64",
        ),
        (
            format!("params.a = '{}1'", "1+".repeat(1 << 20)),
            "limit of 1000 tokens",
        ),
        (format!("params.a = {}", "[".repeat(1 << 20)), "p.toml:2"),
        (
            each(3000, |at| format!("params.p{at} = 1\n")),
            "limit of 2000 entries",
        ),
        (
            each(200, |at| format!("params.p{at} = 'p{}'\n", at + 1)),
            "limit of 100",
        ),
        (
            "buffers.a = { type = 'int', shape = [1000000, 1000000] }".into(),
            "limit of 256 GiB",
        ),
        (
            format!("buffers.a.shape = [{}]", "1,".repeat(33)),
            "1 to 32 sizes",
        ),
        (
            format!("{tuned}\ntune.params = ['x', 'y']\n{pass}"),
            "limit of 1000000 candidates",
        ),
    ] {
        sandbox.write("p.toml", format!("program.sources = 'k.cl'\n{text}"));
        sandbox.fails(2, "tune p.toml", &[words]);
    }
}

fn npy(shape: &str) -> Vec<u8> {
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({shape},), }}");
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
    ]
    .concat()
}

#[test]
fn data_past_a_limit_or_larger_than_its_file() {
    let sandbox = capped();
    sparse(&sandbox, "big.csv", 2 << 30);
    sandbox.write("claims.npy", npy("4000000000"));
    sandbox.write("header.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}");
    sandbox.write("claims.pgm", "P5 60000 60000 255 x");
    sandbox.write("huge.pgm", "P5 100000 100000 255 x");
    sandbox.write(
        "cut.pgm",
        format!("P5 60000 60000 255 {}", "x".repeat(1 << 20)),
    );
    let mut archive =
        zip::ZipWriter::new(std::fs::File::create(sandbox.path("claims.npz")).unwrap());
    archive
        .start_file("a.npy", zip::write::SimpleFileOptions::default())
        .unwrap();
    std::io::Write::write_all(&mut archive, &npy("4000000000")).unwrap();
    archive.finish().unwrap();
    for (file, words) in [
        ("big.csv", "limit of 1 GiB"),
        ("claims.npy", "its header claims uchar[4000000000]"),
        ("claims.npz", "its header claims uchar[4000000000]"),
        ("header.npy", "its header claims 4.00 GiB"),
        ("claims.pgm", "its header claims 60000 × 60000 pixels"),
        ("cut.pgm", "its header claims 60000 × 60000 pixels"),
        ("huge.pgm", "limit of 8 GiB"),
    ] {
        sandbox.fails(2, &format!("run k.cl --arg a={file}"), &[file, words]);
    }
    sandbox.write("k.sim", "k.cl k 1 1 1 1 1 1 <size=99999999999 fill=1>");
    sandbox.fails(2, "import k.sim out", &["k.sim:1:20", "1 GiB"]);
    sandbox.fails(
        2,
        "bench k.cl --baseline /dev/zero",
        &["past the limit", "limit of"],
    );
}

#[test]
fn a_picture_that_is_larger_than_memory_is_an_error() {
    let sandbox = capped();
    sandbox.write("big.pgm", "P5 40000 40000 255 ");
    std::fs::File::options()
        .append(true)
        .open(sandbox.path("big.pgm"))
        .unwrap()
        .set_len(19 + 40000 * 40000)
        .unwrap();
    sandbox.fails(2, "run k.cl --arg a=big.pgm", &["no memory for 1.49 GiB"]);
}

#[test]
fn printed_text_stops_at_its_limit() {
    let sandbox = capped();
    sandbox.write(
        "k.cl",
        "kernel void k() { for (int j = 0; j < 4000; j++) printf(\"%d words to fill the line\\n\", j); }",
    );
    let printed = sandbox.clpad(0, "run k.cl --global 64 --local 1")["printed"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(printed.len() < (1 << 20) + 100 && printed.ends_with("limit of 1 MiB]\n"));
}

/// Writes a file for a count, which must be taken at the limit and refused one past it.
#[track_caller]
fn assert_exact(limit: usize, line: &str, write: impl Fn(&Sandbox, usize)) {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global uchar* a) {}");
    write(&sandbox, limit);
    sandbox.clpad(0, line);
    write(&sandbox, limit + 1);
    sandbox.fails(2, line, &[&limit.to_string()]);
}

#[track_caller]
fn assert_exact_in_project(limit: usize, text: impl Fn(usize) -> String) {
    assert_exact(limit, "run .", |sandbox, count| {
        let project = format!(
            "program.sources = 'k.cl'\nbuffers.a.shape = [1]\n{}\n[[passes]]\nkernel = 'k'\nglobal = [1]\n",
            text(count)
        );
        sandbox.write("clpad.toml", project);
    });
}

fn padded(text: &str, bytes: usize) -> String {
    format!("{text}{}", "\n".repeat(bytes - text.len()))
}

#[test]
fn the_size_of_a_source_is_limited_to_the_byte() {
    assert_exact(16 << 20, "inspect k.cl", |sandbox, bytes| {
        sandbox.write("k.cl", padded("kernel void k() {}", bytes));
    });
}

#[test]
fn the_size_of_a_project_is_limited_to_the_byte() {
    assert_exact(4 << 20, "inspect .", |sandbox, bytes| {
        sandbox.write("clpad.toml", padded("program.sources = 'k.cl'", bytes));
    });
}

#[test]
fn the_depth_of_includes_is_limited_exactly() {
    assert_exact(64, "inspect 0.cl", |sandbox, depth| {
        for at in 0..depth {
            sandbox.write(&format!("{at}.cl"), format!("#include \"{}.cl\"", at + 1));
        }
        sandbox.write(&format!("{depth}.cl"), "kernel void k() {}");
    });
}

#[test]
fn the_number_of_source_files_is_limited_exactly() {
    assert_exact(1000, "inspect k.cl", |sandbox, files| {
        let mut main = String::new();
        for at in 1..files {
            sandbox.write(&format!("{at}.h"), format!("#define H{at}"));
            main += &format!("#include \"{at}.h\"\n");
        }
        sandbox.write("k.cl", main + "kernel void k() {}");
    });
}

#[test]
fn the_entries_of_a_table_are_limited_exactly() {
    assert_exact_in_project(2000, |count| {
        (0..count).map(|at| format!("params.p{at} = 1\n")).collect()
    });
}

#[test]
fn the_tokens_and_the_depth_of_an_expression_are_limited_exactly() {
    assert_exact_in_project(1000, |tokens| {
        let sign = "-".repeat(1 - tokens % 2);
        format!("params.p = '{sign}{}1'", "1+".repeat((tokens - 1) / 2))
    });
    assert_exact_in_project(64, |depth| {
        format!("params.p = '{}1{}'", "(".repeat(depth), ")".repeat(depth))
    });
}

#[test]
fn the_depth_of_loops_is_limited_exactly() {
    assert_exact_in_project(16, |loops| {
        let header = |depth| format!("[[{}]]\n", vec!["passes"; depth].join("."));
        (1..=loops + 1).map(header).collect::<String>() + "kernel = 'k'\nglobal = [1]"
    });
}

#[test]
fn a_chain_of_definitions_is_limited_exactly_in_either_order() {
    let link = |at: usize| format!("params.p{at} = 'p{}'\n", at - 1);
    assert_exact_in_project(100, |links| {
        (1..=links).map(link).collect::<String>() + "params.p0 = 1"
    });
    assert_exact_in_project(100, |links| {
        (1..=links).rev().map(link).collect::<String>() + "params.p0 = 1"
    });
}

#[test]
fn the_axes_of_a_buffer_are_limited_exactly() {
    assert_exact_in_project(32, |axes| {
        format!(
            "buffers.b = {{ type = 'int', shape = [{}] }}",
            "1,".repeat(axes)
        )
    });
}

#[test]
fn text_that_just_fits_the_limit_is_printed_whole() {
    let sandbox = Sandbox::new();
    let line = "x".repeat(1023);
    sandbox.write(
        "k.cl",
        format!("kernel void k() {{ printf(\"{line}\\n\"); }}"),
    );
    let result = sandbox.clpad(0, "run k.cl --global 1 --frames 1024");
    assert_eq!(result["printed"].as_str().unwrap().len(), 1 << 20);
}
