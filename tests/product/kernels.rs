use crate::support::*;
use serde_json::json;

const TYPES: &str = r"
#define REAL float
typedef REAL real;
typedef struct { char tag; float3 at; } Inner;
typedef union { int i; float f[2]; } Either;
typedef struct __attribute__((packed)) { uchar a; uint b; } Packed;
struct Outer {
    short id, grid[2][3];
#ifdef WIDE
    long extra;
#endif
    Inner inner[2];
    struct { uchar x; real y; } anonymous;
    Either either;
};
kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void k(global struct Outer* outer, Packed packed, constant real* table, local uint2* scratch, ushort3 three) {}
";

#[test]
fn signatures_are_resolved_on_every_driver() {
    let sandbox = Sandbox::new().with_intel().with_mesa();
    sandbox.write("k.cl", TYPES);
    for device in ["pocl", "intel", "rusticl", "clover", "oclgrind"] {
        let kernel = sandbox.clpad(0, &format!("inspect k.cl -d {device}"))["kernels"][0].take();
        let args: Vec<_> = kernel["args"]
            .as_array()
            .unwrap()
            .iter()
            .map(|arg| json!([arg["name"], arg["type"], arg["space"], arg["size"]]))
            .collect();
        let want = json!([
            ["outer", "struct Outer*", "global", 96],
            ["packed", "Packed", "private", 5],
            ["table", "float*", "constant", 4],
            ["scratch", "uint2*", "local", 8],
            ["three", "ushort3", "private", 8]
        ]);
        assert_eq!(json!(args), want, "{device}");
        let fields: Vec<_> = kernel["args"][0]["fields"]
            .as_array()
            .unwrap()
            .iter()
            .map(|field| json!([field["name"], field["offset"], field["dims"]]))
            .collect();
        assert_eq!(
            json!(fields),
            json!([
                ["id", 0, []],
                ["grid", 2, [2, 3]],
                ["inner", 16, [2]],
                ["anonymous", 80, []],
                ["either", 88, []]
            ]),
            "{device}"
        );
    }
    let wide = sandbox.clpad(0, "inspect k.cl -D WIDE -d pocl")["kernels"][0].take();
    assert_eq!(
        (&wide["args"][0]["size"], &wide["reqd_work_group_size"]),
        (&json!(112), &json!([4, 1, 1]))
    );
}

/// Seeded random structs are passed by value. The kernel reads each field back, and reports its own `sizeof`.
#[test]
fn random_struct_layouts_agree_with_the_device() {
    let sandbox = Sandbox::new();
    let mut state = 7u64;
    let mut pick = |count: usize| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33) as usize % count
    };
    // For each struct: its value in TOML, and the C path of each number in it.
    let (mut source, mut structs) = (String::new(), Vec::<(String, Vec<(String, usize)>)>::new());
    for index in 0..24 {
        let (mut body, mut values, mut paths) = (String::new(), Vec::new(), Vec::new());
        for field in 0..1 + pick(4) {
            let (scalar, lanes, number) = (
                ["char", "ushort", "int", "long", "float", "double"][pick(6)],
                [1, 1, 2, 3, 4, 8][pick(6)],
                1 + pick(99),
            );
            let (kind, value, inner) = match pick(12).min(structs.len()) {
                nested if nested < structs.len().min(4) => (
                    format!("S{nested}"),
                    structs[nested].0.clone(),
                    structs[nested].1.clone(),
                ),
                _ if lanes == 1 => (
                    scalar.into(),
                    number.to_string(),
                    vec![(String::new(), number)],
                ),
                _ => (
                    format!("{scalar}{lanes}"),
                    number.to_string(),
                    vec![(format!(".s{}", lanes - 1), number)],
                ),
            };
            let (bound, at, value) = if pick(3) == 0 {
                ("[2]", "[1]", format!("[0, {value}]"))
            } else {
                ("", "", value)
            };
            body += &format!("{kind} f{field}{bound}; ");
            values.push(format!("f{field} = {value}"));
            paths.extend(
                inner
                    .into_iter()
                    .map(|(path, number)| (format!(".f{field}{at}{path}"), number)),
            );
        }
        source += &format!(
            "typedef struct {} {{ {body}}} S{index};\n",
            if pick(4) == 0 {
                "__attribute__((packed))"
            } else {
                ""
            }
        );
        structs.push((format!("{{ {} }}", values.join(", ")), paths));
    }
    let each = |line: &dyn Fn(usize) -> String| (0..structs.len()).map(line).collect::<String>();
    let wrong = |at: usize| {
        structs[at]
            .1
            .iter()
            .map(|(path, number)| format!(" || s{at}[0]{path} != {number}"))
            .collect::<String>()
    };
    let body = each(&|at| format!("out[{at}] = 0{} ? -1 : sizeof(S{at});\n", wrong(at)));
    sandbox.write(
        "k.cl",
        format!(
            "{source}kernel void k(global int* out{}) {{\n{body}}}",
            each(&|at| format!(", global S{at}* s{at}"))
        ),
    );
    let (buffers, fills) = (
        each(&|at| format!("s{at}.shape = [1]\n")),
        each(&|at| format!("s{at} = {}\n", structs[at].0)),
    );
    sandbox.write("clpad.toml", format!("program.sources = \"k.cl\"\n[buffers]\nout.shape = [24]\n{buffers}[[passes]]\n[passes.fill]\n{fills}[[passes]]\nkernel = \"k\"\nglobal = [1]"));
    sandbox.clpad(0, "run . --save out=out.txt");
    let args = sandbox.clpad(0, "inspect .")["kernels"][0]["args"].take();
    assert_eq!(
        sandbox.read("out.txt"),
        each(&|at| format!("{}\n", args[at + 1]["size"]))
    );
}

#[test]
fn sources_as_they_are_in_the_wild() {
    let sandbox = Sandbox::new().with_intel().with_mesa();
    sandbox.write("clpad.toml", "\u{feff}[program]\r\nsources = ['a.cl', 'b é.cl']\r\ninclude = ['my lib']\r\ndefines = { WORD = '\"a -b; c\"' }\r\n[buffers.out]\r\nshape = [1]\r\n[[passes]]\r\nkernel = 'k'\r\nglobal = [1]\r\n");
    sandbox.write("a.cl", b"\xef\xbb\xbf#include <f.h>\r\n// caf\xe9\r\n");
    sandbox.write(
        "b é.cl",
        "\u{feff}kernel void k(global int* out) { *out = f(); printf(\"%s\\n\", WORD); }",
    );
    for value in [1, 2] {
        sandbox.write(
            "my lib/f.h",
            format!("#warning careful\nint f(void) {{ return {value}; }}"),
        );
        for _ in 0..2 {
            let result = sandbox.clpad(0, "run . -d pocl");
            assert_eq!(
                json!([
                    result["outputs"][0]["max"],
                    result["printed"],
                    result["warnings"][0]["file"]
                ]),
                json!([value, "a -b; c\n", "my lib/f.h"])
            );
        }
    }
    sandbox.write("my lib/f.h", "\r\nint f(void) { return oops; }");
    for device in ["pocl", "intel", "rusticl", "clover", "oclgrind"] {
        sandbox.fails(
            3,
            &format!("run . -d {device}"),
            &["my lib/f.h:2:22", "oops"],
        );
    }
}

#[test]
fn a_bare_kernel_runs_saves_sequences_and_fails_checks() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global const float3* a, global float3* out, float by, int frame) { int i = get_global_id(0); out[i] = by * a[i] + frame; }");
    sandbox.write("a.csv", "Title\n\nx;y;z\n1,5;2;3\n4;5;6\n");
    sandbox.clpad(
        0,
        "run k.cl --arg a=a.csv --arg by=2 --frames 2 --save out=seq/{frame:02}.csv",
    );
    assert_eq!(
        [sandbox.read("seq/00.csv"), sandbox.read("seq/01.csv")],
        [
            "3.0,4.0,6.0\n8.0,10.0,12.0\n",
            "4.0,5.0,7.0\n9.0,11.0,13.0\n"
        ]
    );
    sandbox.fails(
        2,
        "run k.cl --arg a=a.csv",
        &["argument `by` (float) has no value"],
    );
    sandbox.fails(
        2,
        "run k.cl --arg a=a.csv --arg by=1 --global 1000 --local 48",
        &["local size 48 does not divide global size 1000"],
    );
    sandbox.fails(2, "run k.cl --no-such-flag", &["--no-such-flag"]);
    sandbox.clpad(0, "new mine --from vector-add");
    sandbox.fails(2, "new mine", &["exists already"]);
    sandbox.write(
        "mine/clpad.toml",
        sandbox.read("mine/clpad.toml") + "[[checks]]\noutput = \"sum\"\nexpected = [7]",
    );
    sandbox.fails(
        1,
        "run mine --set n=4",
        &["1 of 1 element differ", "not 7.0"],
    );
}

#[test]
fn a_project_of_format_1_still_runs() {
    let sandbox = Sandbox::new();
    let result = sandbox.clpad(
        0,
        &format!("run '{}'", repository("tests/frozen/project-1").display()),
    );
    assert_eq!(result["checks"].as_array().unwrap().len(), 4);
}

#[test]
fn an_imported_simulation_gives_what_oclgrind_prints() {
    let sandbox = Sandbox::new();
    let kernel = "kernel void k(global T* a, global const int2* b, local int* tmp, uchar by, global int* none) {
        int i = get_global_id(0); tmp[0] = by; if (!none) a[i] = a[i] * (T)tmp[0] + (T)b[i].y; }";
    let rest = "<size=32 hex>\n0 a 0 b # more\n0 c 0 0xd\n<size=4>\n<size=1 fill=3>\n<null>\n";
    for (at, (elem, header)) in [
        ("float", "<size=16 range=0.5:1:3.5 dump>"),
        ("float", "<size=16 dump> 10 1e2 -.5 4"),
        ("double", "<size=32 range=0.75:-0.25:0 dump>"),
        ("uint", "<size=16 fill=-1 dump>"),
        ("char", "<size=4 dump> -3 0 7 20"),
        ("long2", "<size=64 range=-9:2:5 dump>"),
        ("short", "<dump noinit size=8 wo>"),
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.write("k.cl", kernel.replace('T', elem));
        sandbox.write(
            "k.sim",
            format!("# a test\nk.cl\nk\n4 1 1\n1 1 1\n{header}\n{rest}"),
        );
        sandbox.clpad(0, &format!("import k.sim {at}"));
        sandbox.clpad(0, &format!("run {at} --save a=a.txt"));
        let printed = String::from_utf8(
            sandbox
                .program("oclgrind-kernel")
                .arg("k.sim")
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap();
        let number = |text: &str| text.parse::<f64>().unwrap();
        let theirs: Vec<f64> = printed
            .lines()
            .filter_map(|line| Some(number(line.split_once("] = ")?.1)))
            .collect();
        let ours: Vec<f64> = sandbox
            .read("a.txt")
            .split_whitespace()
            .map(number)
            .collect();
        assert!(
            ours == theirs && ours.len() >= 4,
            "{header}: {ours:?} {printed}"
        );
    }
    sandbox.write(
        "k.sim",
        format!("k.cl k 4 1 1 1 1 1\n<size=8 range=0:1:2>\n{rest}"),
    );
    sandbox.write(
        "zero.sim",
        format!("k.cl k 4 1 1 1 1 1 <size=16 fill=0>\n{rest}"),
    );
    sandbox.clpad(0, "import zero.sim zero");
    assert!(sandbox.read("zero/clpad.toml").contains("init = \"zeros\""));
    sandbox.write(
        "wide.sim",
        "k.cl k 4 1 1 1 1 1 <size=8 fill=0> <size=32 fill=0> <size=4> <size=8 double> 1.5 <null>",
    );
    sandbox.fails(2, "import wide.sim bad", &["uchar takes 1 byte, not 8"]);
    sandbox.fails(
        2,
        "import k.sim bad",
        &["k.sim:2:1", "range gives 3 values, and its size needs 4"],
    );

    sandbox.write("k.cl", "kernel void k(global uchar* a, global uchar* A) {}");
    sandbox.write(
        "k.sim",
        "k.cl k 1 1 1 1 1 1 <size=1 fill=49> <size=1 fill=50>",
    );
    sandbox.clpad(0, "import k.sim cases");
    assert_eq!(
        ["cases/a.bin", "cases/A-2.bin"].map(|file| sandbox.read(file)),
        ["1", "2"]
    );
}

#[test]
fn opencl_c_2_may_have_a_partial_work_group_and_a_pipe_is_refused() {
    let sandbox = Sandbox::new().with_intel();
    let kernels = "kernel void k(global int* out) { out[get_global_id(0)] = get_local_size(0); }
        kernel void piped(global int* out, read_only pipe int p) {}";
    sandbox.write("k.cl", kernels);
    let project = "program = { sources = 'k.cl', options = '-cl-std=CL2.0' }
        buffers.out.shape = [6]
        passes = [{ kernel = 'k', global = [6], local = [4] }]
        checks = [{ output = 'out', expected = [4, 4, 4, 4, 2, 2] }]";
    sandbox.write("clpad.toml", project);
    sandbox.clpad(0, "run . -d intel");
    sandbox.write(
        "clpad.toml",
        project.replace("CL2.0", "CL2.0 -cl-uniform-work-group-size"),
    );
    sandbox.fails(2, "run . -d intel", &["does not divide"]);
    sandbox.write("clpad.toml", project.replace("'k',", "'piped',"));
    sandbox.fails(2, "run . -d intel", &["cannot pass pipe"]);
}

/// Runs the tutorial's shell blocks, after writing each file that it shows under a `File:` line.
#[test]
fn the_tutorial_works() {
    let sandbox = Sandbox::new();
    let tutorial = std::fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let (parts, mut commands): (Vec<&str>, _) = (tutorial.split("```").collect(), 0);
    let path = format!(
        "{}:{}",
        std::path::Path::new(CLPAD).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    for pair in parts.chunks_exact(2) {
        let (language, text) = pair[1].split_once('\n').unwrap();
        if let Some(name) = pair[0]
            .trim_end()
            .lines()
            .last()
            .and_then(|line| line.strip_prefix("File: "))
        {
            sandbox.write(name.trim_matches('`'), text);
        } else if language == "sh" {
            let output = sandbox
                .program("bash")
                .env("PATH", &path)
                .args(["-ec", text])
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{text}{}",
                String::from_utf8_lossy(&output.stderr)
            );
            commands += 1;
        }
    }
    assert!(commands >= 5 && sandbox.path("out.png").exists());
}

#[test]
fn completions_and_manual_pages_name_the_flags() {
    let sandbox = Sandbox::new();
    sandbox.clpad(0, "man pages");
    assert!(
        sandbox.read("pages/clpad-run.1").contains("frames")
            && sandbox.read("pages/clpad.1").contains("sanitize")
    );
    let complete = r#"source <("$0" completions bash); COMP_WORDS=(clpad run --wat) COMP_CWORD=2
        _clpad clpad --wat run; echo $COMPREPLY"#;
    assert_eq!(
        sandbox
            .program("bash")
            .args(["-c", complete, CLPAD])
            .output()
            .unwrap()
            .stdout,
        b"--watch\n"
    );
}
