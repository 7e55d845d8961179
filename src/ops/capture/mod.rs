//! Running another program, and listing its launches or writing them as a project.

mod application;
mod builds;
mod programs;
mod report;
mod scratch;
mod vendors;

pub use crate::capture::journal::LaunchChoice;
pub use application::Application;
pub use report::CaptureReport;

use super::report::Report;
use super::run::{RunOptions, run};
use crate::capture::journal::{EarlyStop, RecordedLaunch};
use crate::capture::{CapturedProgram, CapturedProject, ReplayedLaunch};
use crate::data::{io_error, write_bytes};
use crate::engine::{self, Control, Draft, RestartingSession, Session, Setup, Target};
use crate::model::{Diagnostic, Error, ErrorKind, Result, Severity, units};
use application::Recording;
use builds::BuiltPrograms;
use report::WrittenProject;
use std::path::{Path, PathBuf};

pub const USUAL_MOST_MIB: u64 = 4096;
const NARROW_IT: &str = "take fewer launches with --kernel NAME or --launches A..B";

#[derive(Clone, Debug)]
pub struct CaptureRequest {
    pub application: Application,
    pub choice: LaunchChoice,
    pub folder: PathBuf,
    pub most_bytes: u64,
}

impl LaunchChoice {
    pub const ALL: Self = Self {
        kernel: None,
        range: 0..u64::MAX,
    };
}

pub fn list(
    application: &Application,
    choice: &LaunchChoice,
    control: &Control,
) -> Result<CaptureReport> {
    let recording = application.record(choice, None, control)?;
    recording.require_launches(application, choice)?;
    Ok(CaptureReport {
        application: application.name(),
        status: recording.status,
        launch_count: recording.journal.launch_count,
        launches: recording.journal.launches,
        warnings: Vec::new(),
        project: None,
    })
}

/// A compiler must name the kernels' arguments. That is the `given` session's, or else that of the application's device.
pub fn capture(
    request: &CaptureRequest,
    given: Option<Session>,
    control: &Control,
) -> Result<CaptureReport> {
    let CaptureRequest {
        application,
        choice,
        folder,
        ..
    } = request;
    let staging = staging_folder(folder)?;
    let recording = application.record(choice, Some(request.most_bytes), control)?;
    recording.require_launches(application, choice)?;
    let session = given.map_or_else(|| connect_like_application(&recording, control), Ok)?;
    let device = session.device.name();
    let mut worker = RestartingSession::of(session);
    worker.open()?.control = control.silent();

    let built = BuiltPrograms::of(&recording, &mut worker, control)?;
    let mut warnings = Vec::from_iter(stop_warning(request, &recording));
    let launches = replayable(&recording.journal.launches, &built, &mut warnings)?;
    let title = format!("Captured from {}", application.name());
    let project = CapturedProject::of(&title, &launches, &built.programs, &recording.folder)?;
    if project.launch_count < launches.len() {
        let message = format!(
            "a project has room for only the first {} of the {} launches",
            project.launch_count,
            launches.len()
        );
        warnings.push(Diagnostic::new(Severity::Warning, message).help(NARROW_IT));
    }
    let staged = staging.path().join("project");
    let files = write_project(&staged, &project, &built.programs, &recording, control)?;
    std::fs::rename(staged, folder).map_err(|error| keep_after(staging, folder, &error))?;

    let launches = Vec::from_iter(
        launches[..project.launch_count]
            .iter()
            .map(|launch| launch.recorded.clone()),
    );
    let replays = check_replay(folder, &launches, &mut worker, &mut warnings, control)?;
    Ok(CaptureReport {
        application: application.name(),
        status: recording.status,
        launch_count: recording.journal.launch_count,
        launches,
        warnings,
        project: Some(WrittenProject {
            folder: folder.clone(),
            files: files.iter().map(|path| folder.join(path)).collect(),
            device,
            replays,
        }),
    })
}

/// The project is written beside its folder, and takes that name only when it is whole.
fn staging_folder(folder: &Path) -> Result<tempfile::TempDir> {
    let is_empty = folder
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_none());
    if folder.symlink_metadata().is_ok() && !is_empty {
        return Err(Error::input(format!("{} exists already", folder.display()))
            .help("choose another folder; nothing was run"));
    }
    let beside = engine::identity(folder).with_file_name("");
    let mut builder = tempfile::Builder::new();
    let made = std::fs::create_dir_all(&beside)
        .and_then(|()| builder.prefix(".capture-").tempdir_in(&beside));
    made.map_err(|error| io_error("write", folder, &error))
}

fn keep_after(staging: tempfile::TempDir, folder: &Path, error: &std::io::Error) -> Error {
    io_error("write", folder, error).help(format!(
        "the project is in {}",
        staging.keep().join("project").display()
    ))
}

fn connect_like_application(recording: &Recording, control: &Control) -> Result<Session> {
    let mut inputs = recording
        .journal
        .launches
        .iter()
        .filter_map(|launch| launch.inputs.as_ref());
    let survey = engine::Survey::take(&engine::SurveyOptions::default(), control);
    let name = inputs.next().map(|inputs| inputs.device.trim());
    let same = survey
        .devices()
        .find(|device| Some(device.info.name.trim()) == name);
    Session::open(
        &same.map_or_else(|| engine::default_device(&survey), Ok)?,
        control,
    )
}

fn stop_warning(request: &CaptureRequest, recording: &Recording) -> Option<Diagnostic> {
    let (why, help) = match recording.journal.stop.as_ref()? {
        EarlyStop::TooLarge => (
            format!("at the limit of {}", units::bytes(request.most_bytes)),
            format!("{NARROW_IT}, or raise --max-size"),
        ),
        EarlyStop::CannotWrite(why) => (
            format!("since it could not write: {why}"),
            format!("make room in the cache folder, or {NARROW_IT}"),
        ),
    };
    Some(Diagnostic::new(Severity::Warning, format!("the capture stopped {why}")).help(help))
}

/// Names the others in `warnings`. What they wrote reaches later launches as data from the host.
fn replayable<'a>(
    recorded: &'a [RecordedLaunch],
    built: &'a BuiltPrograms,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<ReplayedLaunch<'a>>> {
    let replay = |launch: &'a RecordedLaunch| {
        // The launch that a driver refused is what its user wants explained, unless others would fail with it.
        if let Some(code) = launch.refused.filter(|_| recorded.len() > 1) {
            return Err(format!("the driver refused it with error {code}"));
        }
        match (launch.skipped, &launch.inputs) {
            (Some(why), _) => Err(why.text().into()),
            (None, None) => Err("the application ended while it was being recorded".into()),
            (None, Some(inputs)) => {
                ReplayedLaunch::new(launch, inputs, built.kernel(inputs, &launch.kernel)?)
            }
        }
    };
    let mut launches = Vec::new();
    let mut left_out: Vec<(&str, String, usize)> = Vec::new();
    for launch in recorded {
        match replay(launch) {
            Ok(launch) => launches.push(launch),
            Err(why) => match left_out
                .iter_mut()
                .find(|(kernel, known, _)| *kernel == launch.kernel && *known == why)
            {
                Some((.., count)) => *count += 1,
                None => left_out.push((&launch.kernel, why, 1)),
            },
        }
    }
    warnings.extend(left_out.into_iter().map(|(kernel, why, count)| {
        Diagnostic::new(
            Severity::Warning,
            format!(
                "left out {} of `{kernel}`: {why}",
                units::count(count, "launch")
            ),
        )
    }));
    if launches.is_empty() {
        let reasons = units::join(warnings.iter().map(|warning| &warning.message), "; ");
        let help = warnings.iter().find_map(|warning| warning.help.clone());
        return Err(Error::input(format!("no launch can be repeated: {reasons}")).maybe_help(help));
    }
    Ok(launches)
}

/// Gives the files' paths inside the folder.
fn write_project(
    folder: &Path,
    project: &CapturedProject,
    programs: &[CapturedProgram],
    recording: &Recording,
    control: &Control,
) -> Result<Vec<String>> {
    let used = programs
        .iter()
        .filter(|program| project.programs.contains(&program.name));
    let mut paths = builds::write_sources(folder, used)?;
    if project.data_paths().next().is_some() {
        std::fs::create_dir_all(folder.join("data"))
            .map_err(|error| io_error("write", folder, &error))?;
    }
    project.write_data(folder, &recording.folder, &|fraction| {
        (control.progress)("Writing the data", fraction);
        control.cancel.check()
    })?;
    write_bytes(&folder.join(Target::PROJECT_FILE), project.text.as_bytes())?;
    paths.extend(
        project
            .data_paths()
            .chain([Target::PROJECT_FILE])
            .map(Into::into),
    );
    Ok(paths)
}

/// A launch that never ended is not tried again here, since it may crash or hang.
fn check_replay(
    folder: &Path,
    launches: &[RecordedLaunch],
    worker: &mut RestartingSession,
    warnings: &mut Vec<Diagnostic>,
    control: &Control,
) -> Result<Option<bool>> {
    if let Some(launch) = launches.iter().find(|launch| launch.outputs.is_none()) {
        let what = launch.refused.map_or("never ended".into(), |code| {
            format!("was refused with error {code}")
        });
        let message = format!(
            "launch {} of `{}` {what}, so its outputs have no checks",
            launch.index, launch.kernel
        );
        let help = format!(
            "`clpad run {0}` and `clpad debug {0}` look for the cause",
            folder.display()
        );
        warnings.push(Diagnostic::new(Severity::Warning, message).help(help));
        return Ok(None);
    }
    (control.progress)("Running the project", 1.0);
    let setup = Setup::new(Target::find(folder)?).pinned();
    let options = RunOptions {
        frames: 1,
        saves: Vec::new(),
        guards: false,
    };
    let replayed = worker.with(|session| {
        let prepared = session.prepare(&setup, &mut Draft::default())?;
        run(session, &setup, &prepared, &options)?.result()
    });
    match replayed {
        Ok(()) => Ok(Some(true)),
        Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
        Err(error) => {
            warnings.push(replay_warning(&error));
            Ok(Some(false))
        }
    }
}

fn replay_warning(error: &Error) -> Diagnostic {
    let (what, help) = match error.kind {
        ErrorKind::Check => (
            "does not give the application's results",
            Some("a race, or a read of memory that nothing wrote, differs from run to run; `clpad sanitize` finds both".into()),
        ),
        _ => ("does not run", error.main.help.clone()),
    };
    Diagnostic {
        help,
        ..Diagnostic::new(
            Severity::Warning,
            format!("the project {what}: {:.600}", error.to_string()),
        )
    }
}
