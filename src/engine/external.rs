//! Running another program on this machine, such as an assembler, in a way that can be cancelled.

use super::control::Control;
use super::system::spawn_helper;
use crate::data::io_error;
use crate::model::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A folder for a tool's inputs and outputs. It is removed when this is dropped.
pub struct ToolFolder(TempDir);

pub struct ToolOutput {
    pub has_succeeded: bool,
    pub output: String,
    pub messages: String,
}

/// The first of these programs that is on the PATH, or else in one of the folders.
pub fn find_tool(names: &[String], folders: &[PathBuf]) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    let folders: Vec<PathBuf> = on_path.chain(folders.iter().cloned()).collect();
    names.iter().find_map(|name| {
        let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        folders
            .iter()
            .map(|folder| folder.join(&file))
            .find(|path| path.is_file())
    })
}

impl ToolFolder {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("clpad-").tempdir();
        folder
            .map(Self)
            .map_err(|error| io_error("write", &std::env::temp_dir(), &error))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path().join(name);
        fs::write(&path, text).map_err(|error| io_error("write", &path, &error))
    }

    /// Runs in this folder, within the time limit of a build.
    pub fn run(&self, command: &mut Command, control: &Control) -> Result<ToolOutput> {
        let program = PathBuf::from(command.get_program());
        let failed = |error| io_error("run", &program, &error);
        let [output, messages] = ["output", "messages"].map(|name| self.path().join(name));
        command.current_dir(self.path()).stdin(Stdio::null());
        command.stdout(File::create(&output).map_err(failed)?);
        command.stderr(File::create(&messages).map_err(failed)?);
        let mut child = spawn_helper(command).map_err(failed)?;

        let started = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait().map_err(failed)? {
                break status;
            }
            if let Err(stop) = check_limits(&program, started, control) {
                // It may have ended just now.
                let _ = child.kill();
                let _ = child.wait();
                return Err(stop);
            }
            std::thread::sleep(POLL_INTERVAL);
        };
        let read = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(ToolOutput {
            has_succeeded: status.success(),
            output: read(&output).map_err(failed)?,
            messages: read(&messages).map_err(failed)?,
        })
    }
}

fn check_limits(program: &Path, started: Instant, control: &Control) -> Result<()> {
    if started.elapsed() > control.build_timeout {
        let message = format!(
            "{} did not end within {:?}",
            program.display(),
            control.build_timeout
        );
        return Err(Error::new(ErrorKind::Timeout, message).help("--timeout gives it longer"));
    }
    control.cancel.check()
}
