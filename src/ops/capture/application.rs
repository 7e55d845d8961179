//! Running the user's program with the recorder in it.

use super::scratch::Scratch;
use super::vendors;
use crate::capture::RECORDER;
use crate::capture::journal::{Journal, JournalFolder, LaunchChoice, RecorderSettings};
use crate::data::{io_error, prune, write_bytes};
use crate::engine::{self, Control};
use crate::model::{Error, ErrorKind, Result, folders, limits, units};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

/// These libraries would otherwise load binaries that they built earlier, which have no source.
const CACHE_SWITCHES: [(&str, &str); 2] = [
    ("PYOPENCL_NO_CACHE", "1"),
    ("OPENCV_OPENCL_CACHE_ENABLE", "0"),
];
const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, Default)]
pub struct Application {
    /// The program, and its arguments.
    pub command: Vec<OsString>,
    /// Sends its standard output to standard error, where clpad's own must be only JSON.
    pub diverts_output: bool,
    /// Ctrl-C then ends only the application, and what was recorded is kept.
    pub has_terminal: bool,
}

pub struct Recording {
    pub journal: Journal,
    pub folder: JournalFolder,
    pub status: ExitStatus,
    _removed_later: Scratch,
}

impl Application {
    pub fn name(&self) -> String {
        let program = self
            .command
            .first()
            .map(Path::new)
            .and_then(Path::file_name);
        program.unwrap_or_default().to_string_lossy().into()
    }

    /// With no `most_bytes`, the launches are only listed and timed.
    pub(super) fn record(
        &self,
        choice: &LaunchChoice,
        most_bytes: Option<u64>,
        control: &Control,
    ) -> Result<Recording> {
        if RECORDER.is_empty() {
            return Err(Error::input("this clpad cannot capture")
                .help("capture needs Linux or Windows; the project then opens anywhere"));
        }
        let sources_of_binaries = folders::cache().join("captured-sources");
        let failed = |error| io_error("write", &folders::cache(), &error);
        std::fs::create_dir_all(&sources_of_binaries).map_err(failed)?;
        prune(
            &sources_of_binaries,
            limits::CACHED_FILES,
            limits::CACHE_BYTES,
        );
        let scratch = Scratch::new().map_err(failed)?;
        let recorder = scratch
            .path()
            .join(libloading::library_filename("recorder"));
        write_bytes(&recorder, RECORDER)?;
        let folder = JournalFolder(scratch.path().into());
        folder.prepare(&RecorderSettings {
            drivers: &engine::registered_drivers(control)?,
            choice,
            only_lists: most_bytes.is_none(),
            most_bytes: most_bytes.unwrap_or(0),
            sources_of_binaries: &sources_of_binaries,
        })?;

        let mut command = self.command()?;
        vendors::add_recorder(&mut command, &recorder)?;
        command
            .env(JournalFolder::VARIABLE, &folder.0)
            .envs(CACHE_SWITCHES);
        let status = self.run(command, &folder, control)?;
        Ok(Recording {
            journal: folder.read()?,
            folder,
            status,
            _removed_later: scratch,
        })
    }

    fn command(&self) -> Result<Command> {
        let Some((program, arguments)) = self.command.split_first() else {
            return Err(Error::input("there is no program to run")
                .help("give it with its arguments, as in python3 train.py"));
        };
        let mut command = Command::new(as_the_shell_finds(program.as_ref()));
        command.args(arguments);
        if self.diverts_output {
            command.stdout(std::io::stderr());
        }
        if !self.has_terminal {
            engine::without_new_console(&mut command).stdin(Stdio::null());
        }
        Ok(command)
    }

    fn run(
        &self,
        mut command: Command,
        folder: &JournalFolder,
        control: &Control,
    ) -> Result<ExitStatus> {
        let failed = |why| {
            Error::input(format!("cannot run {}: {why}", self.command[0].display()))
                .help("check its name, or give its path")
        };
        let _interrupts = self.has_terminal.then(engine::IgnoredInterrupts::begin);
        let mut child = command.spawn().map_err(failed)?;
        // A progress bar would get in among the application's own output.
        if self.has_terminal {
            return child.wait().map_err(failed);
        }
        loop {
            if let Some(status) = child.try_wait().map_err(failed)? {
                return Ok(status);
            }
            if let Err(stop) = control.cancel.check() {
                let _ = child.kill().and_then(|()| child.wait());
                return Err(stop);
            }
            let launches = units::count(folder.launch_count(), "launch");
            (control.progress)(&format!("Running {}: {launches}", self.name()), 0.0);
            std::thread::sleep(POLL);
        }
    }
}

/// On Windows, a program in the working directory needs no path.
fn as_the_shell_finds(program: &Path) -> PathBuf {
    let here = Path::new(".").join(program);
    let is_here = here.is_file() || here.with_added_extension("exe").is_file();
    if cfg!(windows) && is_here {
        here
    } else {
        program.into()
    }
}

/// As in "ended with code 1".
pub fn ending_text(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("ended with code {code}"),
        None => format!("was ended by {status}"),
    }
}

impl Recording {
    /// Says why, if no launch was chosen.
    pub fn require_launches(&self, application: &Application, choice: &LaunchChoice) -> Result<()> {
        const LIST: &str = "`clpad capture --list` shows its launches";
        let journal = &self.journal;
        let made = units::count(journal.launch_count, "launch");
        let (cause, help) = match (journal.hooked_drivers, &choice.kernel) {
            _ if !journal.launches.is_empty() => return Ok(()),
            (None, _) if cfg!(windows) => (
                "never started OpenCL's loader, or the loader left the recorder out".into(),
                "switch its OpenCL on, and do not run it as administrator: the loader then takes no added driver",
            ),
            (None, _) => (
                "never started OpenCL's loader".into(),
                "switch its OpenCL on; one that links a driver directly, clears its environment or runs in a container cannot be captured",
            ),
            (Some(0), _) => (
                "found no OpenCL driver that clpad knows".into(),
                "`clpad devices` says what is wrong with each",
            ),
            _ if journal.launch_count == 0 => (
                "started OpenCL, and launched no kernel".into(),
                "it may have turned the device down, as OpenCV does a CPU unless OPENCV_OPENCL_DEVICE=:CPU:",
            ),
            (_, Some(kernel)) => (
                format!(
                    "made {made}, of which none is launch {} of `{kernel}`",
                    choice.range.start
                ),
                LIST,
            ),
            (_, None) => (format!("made only {made}"), LIST),
        };
        let message = format!(
            "nothing was recorded: {} {cause}, and {}",
            application.name(),
            ending_text(self.status)
        );
        Err(Error::new(ErrorKind::Input, message).help(help))
    }
}
