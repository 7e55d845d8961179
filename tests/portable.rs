//! The product on any system, with whichever OpenCL driver it has. `scripts/test-windows` runs these under Wine.

use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

const ADD_ONE: &str = "kernel void k(global const int* a, global int* out) {
    size_t i = get_global_id(0);
    out[i] = a[i] + 1;
}";

/// A folder to work in, with a space and accents in its name.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(
            tempfile::Builder::new()
                .prefix("clpad é 日本 ")
                .tempdir()
                .unwrap(),
        )
    }

    fn with_kernel(kernel: &str) -> Self {
        let folder = Self::new();
        folder.write("k.cl", kernel);
        folder.write("a.csv", "10\r\n20\r\n");
        folder
    }

    /// The whole path, with its drive and this system's separators.
    fn path(&self, name: &str) -> String {
        let path: PathBuf = self.0.path().join(name).components().collect();
        path.to_str().unwrap().into()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clpad"));
        command
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .args(args);
        command
    }

    #[track_caller]
    fn clpad(&self, code: i32, args: &[&str]) -> Value {
        let output = self.command(args).arg("--json").output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{args:?}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// For a line without quotes.
    #[track_caller]
    fn line(&self, code: i32, line: &str) -> Value {
        self.clpad(code, &Vec::from_iter(line.split(' ')))
    }
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
fn assert_mentions(value: &Value, words: &str) {
    assert!(value.to_string().contains(words), "no `{words}` in {value}");
}

#[test]
fn a_device_passes_its_own_tests() {
    let listed = Folder::new().line(0, "devices --test --device cpu");
    assert_mentions(&listed, "passed");
}

#[test]
fn paths_may_have_drives_spaces_and_accents() {
    let folder = Folder::new();
    folder.write(
        "my kernels/größe.cl",
        &format!("#include <één.h>\r\n{}", ADD_ONE.replace("+ 1", "+ ONE")),
    );
    folder.write("new lib/één.h", "#define ONE 1\r\n");
    folder.write("données/a.csv", "10\r\n20\r\n");
    let source = folder.path("my kernels/größe.cl");
    let options = format!("--options=-I \"{}\"", folder.path("new lib"));
    let input = format!("--arg=a={}", folder.path("données/a.csv"));
    let save = |name| format!("--save=out={}", folder.path(name));
    folder.clpad(
        0,
        &["run", &source, &options, &input, &save("résultat.npz")],
    );

    let again = format!("--arg=a={}:out", folder.path("résultat.npz"));
    folder.clpad(
        0,
        &["run", &source, &options, &again, &save("résultat.csv")],
    );
    assert_eq!(
        fs::read_to_string(folder.path("résultat.csv")).unwrap(),
        "12\n22\n"
    );
}

#[test]
fn a_new_project_runs_from_anywhere() {
    let folder = Folder::new();
    let project = folder.path("à moi/flou");
    folder.clpad(0, &["new", &project, "--from", "blur"]);
    let ran = Folder::new().clpad(0, &["run", &project]);
    assert_eq!(ran["outputs"][1]["shape"], serde_json::json!([400, 600]));
}

#[test]
fn a_build_error_has_its_file_and_line() {
    let folder = Folder::with_kernel("#include \"sub/h.h\"\n");
    folder.write(
        "sub/h.h",
        "\n\nkernel void k(global int* out) { *out = oops; }\n",
    );
    let output = folder
        .command(&["run", &folder.path("k.cl")])
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(3), "{errors}");
    assert!(
        errors.contains("h.h:3:") && errors.contains("*out = oops;"),
        "{errors}"
    );
}

#[test]
fn a_save_never_replaces_expected_values_under_another_spelling() {
    let folder = Folder::with_kernel("kernel void k(global const int* a, global int* out) {}");
    let spelling = folder.path(if ignores_case(&folder) {
        "A.CSV"
    } else {
        "./a.csv"
    });
    folder.clpad(
        2,
        &[
            "run",
            "k.cl",
            "--arg=a=a.csv",
            "--expect=out=a.csv",
            &format!("--save=out={spelling}"),
        ],
    );
    assert_eq!(
        fs::read_to_string(folder.path("a.csv")).unwrap(),
        "10\r\n20\r\n"
    );
}

#[test]
fn what_a_kernel_prints_arrives() {
    let folder =
        Folder::with_kernel(r#"kernel void k(global int* out) { printf("it is %d\n", 6 * 7); }"#);
    let output = folder
        .command(&["run", "k.cl", "--global=1"])
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(printed.contains("it is 42\n"), "{printed:?}");
}

#[test]
fn a_crash_is_blamed_on_its_pass() {
    let folder = Folder::with_kernel("kernel void wild(global int* out) { out[1L << 44] = 1; }");
    let failed = folder.line(4, "run k.cl --global 1 --device cpu");
    assert_mentions(&failed["error"], "wild");
    assert_mentions(&failed["error"], "segmentation fault");
}

#[test]
fn a_hang_times_out() {
    let folder =
        Folder::with_kernel("kernel void spin(global volatile int* out) { while (*out == 0); }");
    let failed = folder.line(4, "run k.cl --global 1 --device cpu --timeout 10");
    assert_mentions(&failed["error"], "spin");
    assert_mentions(&failed["error"], "timed out");
}

#[test]
fn a_saved_file_is_run_again() {
    let folder = Folder::with_kernel(ADD_ONE);
    let input = if ignores_case(&folder) {
        "--arg=a=A.CSV"
    } else {
        "--arg=a=a.csv"
    };
    let mut command = folder.command(&["run", "k.cl", input, "--watch", "--json"]);
    let mut clpad = Running(command.stdout(Stdio::piped()).spawn().unwrap());
    let lines = BufReader::new(clpad.0.stdout.take().unwrap()).lines();
    let (sender, results) = std::sync::mpsc::channel::<Value>();
    std::thread::spawn(move || {
        let mut parsed = lines
            .map_while(Result::ok)
            .map(|line| serde_json::from_str(&line).unwrap());
        parsed.try_for_each(|result| sender.send(result))
    });
    let wait_for_max = |max: i32| {
        let patience = std::time::Duration::from_secs(90);
        while results.recv_timeout(patience).unwrap()["outputs"][0]["max"] != max {}
    };
    wait_for_max(21);
    folder.write("k.cl", &ADD_ONE.replace("+ 1", "+ 2"));
    wait_for_max(22);
    // As editors save.
    folder.write("a.tmp", "50\n");
    fs::rename(folder.path("a.tmp"), folder.path("a.csv")).unwrap();
    wait_for_max(52);

    fs::remove_file(folder.path("a.csv")).unwrap();
    while results.recv().unwrap().get("error").is_none() {}
    folder.write("a.csv", "70\n");
    wait_for_max(72);
}

#[test]
fn the_debugger_steps_through_a_work_item_and_probes_a_line() {
    let folder = Folder::with_kernel(ADD_ONE);
    let debugged = folder.line(0, "debug k.cl --arg a=a.csv --writer out[1]");
    assert_eq!(debugged["steps"][0]["set"]["i"], 1);
    assert_eq!(debugged["steps"][1]["set"]["out[1]"], 21);

    let probe = format!("--probe={}:3:i ? a[i] : 7", folder.path("k.cl"));
    folder.clpad(
        0,
        &[
            "debug",
            "k.cl",
            "--arg=a=a.csv",
            &probe,
            "--save=probe=p.csv",
        ],
    );
    assert_eq!(fs::read_to_string(folder.path("p.csv")).unwrap(), "7\n20\n");
}

#[test]
fn a_kernel_is_timed_profiled_and_exported() {
    let folder = Folder::with_kernel(ADD_ONE);
    let timed = folder.line(0, "bench k.cl --arg a=a.csv");
    assert!(
        timed["passes"][0]["median_ns"].as_f64().unwrap() > 0.0,
        "{timed}"
    );
    let profiled = folder.line(0, "profile k.cl --arg a=a.csv");
    assert_eq!(profiled["lines"][1]["store_bytes"], 8, "{profiled}");
    folder.line(0, "export k.cl --arg a=a.csv host --to c");
    assert!(fs::exists(folder.path("host/main.c")).unwrap());
}

fn ignores_case(folder: &Folder) -> bool {
    fs::exists(folder.path("K.CL")).unwrap()
}

#[test]
fn two_outputs_never_share_a_file_through_letter_case() {
    let folder =
        Folder::with_kernel("kernel void k(global int* x, global int* X) { *x = 1; *X = 2; }");
    let (code, second) = if ignores_case(&folder) {
        (2, "X-2.bin")
    } else {
        (0, "X.bin")
    };
    folder.line(
        code,
        "run k.cl --global 1 --save x=new.csv --save X=NEW.CSV",
    );
    folder.line(0, "export k.cl --global 1 host --to c");
    assert!(
        fs::read_to_string(folder.path("host/main.c"))
            .unwrap()
            .contains(second)
    );
}

#[cfg(windows)]
#[test]
fn a_file_that_another_program_holds_is_named_and_leaves_no_litter() {
    use std::os::windows::fs::OpenOptionsExt;
    const OTHERS_MAY_READ: u32 = 1;
    let folder = Folder::with_kernel(ADD_ONE);
    folder.write("out.csv", "old");
    let _held = fs::File::options()
        .read(true)
        .share_mode(OTHERS_MAY_READ)
        .open(folder.path("out.csv"))
        .unwrap();
    let failed = folder.line(2, "run k.cl --arg a=a.csv --save out=out.csv");
    assert_mentions(&failed, "another program has it open");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
}
