use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub const CLPAD: &str = env!("CARGO_BIN_EXE_clpad");

/// What PoCL calls this machine's processor.
pub static DEVICE_NAME: LazyLock<String> = LazyLock::new(|| {
    let listed = Sandbox::new().clpad(0, "devices");
    let name = &listed["platforms"][0]["devices"][0]["name"];
    name.as_str().unwrap().to_owned()
});

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// How a program ended, and what it wrote.
#[derive(Debug)]
pub struct Printed {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    /// Runs the command to its end.
    pub fn by(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// A folder to work in, with its own settings and its own list of drivers, which starts with PoCL.
pub struct Sandbox {
    folder: tempfile::TempDir,
    /// The clpad that it runs.
    pub binary: PathBuf,
    pub env: Vec<(String, String)>,
    /// A line for a shell to run before it becomes clpad, such as a `ulimit`.
    pub shell: Option<String>,
}

impl Sandbox {
    pub fn new() -> Self {
        // Every test then works in a path with a space and a letter beyond ASCII.
        let folder = tempfile::Builder::new().prefix("clpad é ").tempdir();
        let mut sandbox = Self {
            folder: folder.unwrap(),
            binary: CLPAD.into(),
            env: Vec::new(),
            shell: None,
        };
        sandbox.set_env_to_path("OCL_ICD_VENDORS", "vendors");
        sandbox.set_env_to_path("XDG_CONFIG_HOME", "config");
        sandbox.set_env_to_path("XDG_DATA_HOME", "state");
        sandbox.write(
            "vendors/1.icd",
            std::fs::read("/etc/OpenCL/vendors/pocl.icd").expect("the tests need PoCL"),
        );
        sandbox
    }

    pub fn with_intel(self) -> Self {
        let prefix = PathBuf::from(
            std::env::var("CLPAD_TEST_INTEL").expect("run the tests with scripts/test"),
        );
        let library = ["lib/intel-ocl-cpu/libintelocl.so", "lib/libintelocl.so"]
            .map(|path| prefix.join(path))
            .into_iter()
            .find(|path| path.exists());
        self.write(
            "vendors/2.icd",
            library
                .expect("Intel's runtime is installed")
                .to_str()
                .unwrap(),
        );
        self
    }

    /// Mesa's two drivers, on its software renderer.
    pub fn with_mesa(mut self) -> Self {
        self.write("vendors/3.icd", "libRusticlOpenCL.so.1");
        self.write("vendors/4.icd", "libMesaOpenCL.so.1");
        self.set_env("RUSTICL_ENABLE", "llvmpipe");
        self.set_env("LP_CL", "1");
        self
    }

    /// Sets a variable for every program that the sandbox starts.
    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.push((name.into(), value.into()));
    }

    /// Sets a variable to the full path of a file or folder in the sandbox.
    pub fn set_env_to_path(&mut self, name: &str, file: &str) {
        let path = self.path(file);
        self.set_env(name, path.to_str().unwrap());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env_remove("CLPAD_DEVICE")
            .env_remove("CLPAD_LOG")
            .env_remove("OCL_ICD_FILENAMES")
            .envs(self.env.clone());
        command
    }

    #[track_caller]
    pub fn run(&self, program: &str, args: &[&str]) {
        assert!(
            self.program(program).args(args).status().unwrap().success(),
            "{program} {args:?}"
        );
    }

    /// Builds a library that offers all of `wrapped`, and whatever the C source puts in its place.
    pub fn build_wrapper(&self, source: &Path, wrapped: &str, library: &str) {
        let link = format!("-l:{wrapped}");
        let source = source.to_str().unwrap();
        self.run(
            "cc",
            &[
                "-shared",
                "-fPIC",
                source,
                "-o",
                library,
                "-Wl,--no-as-needed",
                &link,
            ],
        );
    }

    /// Runs a shell script that may mount, in a namespace of its own. Its `$0` is clpad.
    pub fn with_own_mounts(&self, script: &str) -> Printed {
        let args = ["--map-root-user", "--mount", "sh", "-c", script, CLPAD];
        Printed::by(self.program("unshare").args(args))
    }

    /// Writes an executable shell script.
    pub fn script(&self, name: &str, text: &str) {
        self.write(name, format!("#!/bin/sh\n{text}\n"));
        self.run("chmod", &["+x", name]);
    }

    /// Starts clpad on a bare source, in a process group of its own, and waits until its kernel has had time to start.
    /// Gives the rest of its standard error.
    pub fn start_kernel(&self, line: &str) -> (Running, impl Iterator<Item = String> + use<>) {
        // A shell starts a job in the background with Ctrl-C ignored.
        let mut command = self.program("env");
        command.args(["--default-signal=INT", CLPAD]);
        let mut clpad = Running(
            command
                .args(line.split(' '))
                .stderr(Stdio::piped())
                .process_group(0)
                .spawn()
                .unwrap(),
        );
        let mut errors = BufReader::new(clpad.0.stderr.take().unwrap())
            .lines()
            .map(Result::unwrap);
        let first = errors.next().unwrap();
        assert!(first.contains("guessed"), "{first}");
        std::thread::sleep(Duration::from_secs(1));
        (clpad, errors)
    }

    /// Runs a Python snippet in the folder, and gives what it printed. This Python has NumPy, SciPy and Pillow.
    #[track_caller]
    pub fn python(&self, snippet: &str) -> String {
        let printed = Printed::by(self.program("/usr/bin/python3").args(["-c", snippet]));
        assert_eq!(printed.code, Some(0), "{snippet}\n{}", printed.stderr);
        printed.stdout
    }

    /// Runs clpad as a person does, without `--json`. The line is split as a shell would split it.
    pub fn terminal(&self, line: &str) -> Printed {
        let first = self.shell.as_deref().unwrap_or(":");
        let mut command = self.program("sh");
        command.args(["-c", &format!("{first} && exec \"$@\""), "sh"]);
        command.arg(&self.binary);
        Printed::by(command.args(shlex::split(line).unwrap()))
    }

    /// Runs clpad with `--json`, checks its exit code, and gives its object.
    #[track_caller]
    pub fn clpad(&self, code: i32, line: &str) -> Value {
        let Printed {
            code: actual,
            stdout,
            stderr,
        } = self.terminal(&match line.split_once(" -- ") {
            Some((flags, application)) => format!("{flags} --json -- {application}"),
            None => format!("{line} --json"),
        });
        assert_eq!(actual, Some(code), "clpad {line}\n{stdout:.3000}\n{stderr}");
        let object: Value = serde_json::from_str(&stdout)
            .unwrap_or_else(|why| panic!("clpad {line}: {why}\n{stdout}"));
        assert_eq!(object["format"], 1);
        assert_eq!(object.get("error").is_some(), code != 0, "{object}");
        object
    }

    /// Runs clpad, which must fail with this code and these words.
    #[track_caller]
    pub fn fails(&self, code: i32, line: &str, words: &[&str]) -> Value {
        let object = self.clpad(code, line);
        let message = object["error"]["message"].as_str().unwrap();
        assert_mentions(message, words);
        object
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is missing from: {text}");
    }
}

/// The elements of a JSON array.
#[track_caller]
pub fn elements(array: &Value) -> &[Value] {
    array
        .as_array()
        .unwrap_or_else(|| panic!("{array} is not an array"))
}

#[track_caller]
pub fn wait_until_gone(pids: &[u32]) {
    wait_for(&format!("processes {pids:?} to end"), || {
        pids.iter().all(|&pid| is_gone(pid)).then_some(())
    });
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(
            started.elapsed() < Duration::from_secs(90),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// A process that ends with the test.
pub struct Running(pub std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn children(pid: u32) -> Vec<u32> {
    let found = Command::new("pgrep")
        .args(["-P", &pid.to_string()])
        .output()
        .unwrap()
        .stdout;
    String::from_utf8_lossy(&found)
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

/// A process's first thread can be a zombie while its others are still ending.
pub fn is_gone(pid: u32) -> bool {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).map_or(0, Iterator::count);
    threads <= 1
        && std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .map_or(true, |stat| stat.contains(") Z "))
}
