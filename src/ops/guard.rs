//! Deciding which files may be written. Every writer of both front ends asks here first.
//!
//! A guard knows the files that a piece of work reads, and those that it has been asked to write.
//! It looks at the disk, so it does not belong on the window's own thread.

use crate::data::{self, ExistingArrays, FileFormat, io_error, write_bytes};
use crate::engine::{Prepared, Setup};
use crate::model::{Error, PerResource, Result, paths};
use crate::project::{Check, CheckAgainst, Init, Project, Resource};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Both maps go by [`file_key`].
#[derive(Default)]
pub struct WriteGuard {
    inputs: HashMap<PathBuf, InputRole>,
    claims: HashMap<PathBuf, Vec<Claim>>,
}

/// Why a file is read. Where there are several reasons, the last in this list counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum InputRole {
    /// It fills a resource from the array that the project names.
    NamedArray,
    /// It fills a resource.
    Data,
    /// A check compares with it.
    Expected,
    /// A project, a source, a header or a baseline.
    Other,
}

/// What is going to be written to a file.
#[derive(PartialEq)]
enum Claim {
    NewFile,
    Resource {
        name: String,
        /// Set for a file of a sequence.
        frame: Option<u64>,
        /// It tells `out.png` from `out.png:16`.
        extension: OsString,
    },
}

impl WriteGuard {
    /// Protects all that the project reads. Without `prepared`, its headers are known only if
    /// `setup` is pinned and has been built.
    pub fn for_project(setup: &Setup, prepared: Option<&Prepared>) -> Self {
        let mut guard = Self::default();
        guard.protect(setup.target.file());
        for path in setup.texts_read().iter().chain(&setup.build.sources) {
            guard.protect(path);
        }
        for path in setup.launch.files() {
            guard.add_input(&path, InputRole::NamedArray);
        }
        // What a flag takes the place of in this run is still the project's.
        let text = setup.project_text();
        if let Ok(project) = text.and_then(|text| setup.target.parse(&text)) {
            guard.add_project(&project);
        }
        if let Some(prepared) = prepared {
            guard.add_project(&prepared.project);
            guard.add_resources(&prepared.planned.declared);
            for planned in &prepared.planned.checks {
                guard.add_check(&planned.check);
            }
            for file in prepared.programs.files() {
                guard.protect(&file.path);
            }
        }
        guard
    }

    /// Adds a file that must not be replaced, such as a baseline.
    pub fn protect(&mut self, path: &Path) {
        self.add_input(path, InputRole::Other);
    }

    /// Claims a file for a report, a plot or a recording. It may replace a file that the project does not read.
    pub fn claim_new(&mut self, path: &Path) -> Result<()> {
        if let Some(role) = self.input_role(path) {
            return Err(replaces_input(path, role));
        }
        self.claim(path, Claim::NewFile)
    }

    /// Claims the file that a resource is saved to once, after the run. That may be a data file of the project.
    /// Says what becomes of the arrays that an archive holds now.
    pub fn claim_save(&mut self, resource: &str, target: &Path) -> Result<ExistingArrays> {
        let path = data::saved_file(target);
        let role = self.input_role(path);
        if let Some(role @ (InputRole::Expected | InputRole::Other)) = role {
            return Err(replaces_input(path, role));
        }
        let is_first_claim = !self.claims.contains_key(&file_key(path));
        self.claim(path, Claim::resource(resource, None, target))?;
        // A second array beside the sole one would leave the next run unable to choose.
        if role == Some(InputRole::Data) && is_first_claim {
            Ok(ExistingArrays::ReplaceIfSole)
        } else {
            Ok(ExistingArrays::Keep)
        }
    }

    /// Claims one file of a sequence, with `{frame}` expanded. A sequence never replaces an input.
    pub fn claim_frame(&mut self, resource: &str, frame: u64, target: &Path) -> Result<()> {
        let path = data::saved_file(target);
        if let Some(role) = self.input_role(path) {
            let context = format!("frame {frame} of `{resource}` cannot be saved");
            return Err(replaces_input(path, role).context(context));
        }
        self.claim(path, Claim::resource(resource, Some(frame), target))
    }

    /// Writes files of which none may exist yet, and gives their paths. On failure it leaves none of them.
    pub fn create_files(files: Vec<(PathBuf, Vec<u8>)>) -> Result<Vec<PathBuf>> {
        let mut guard = Self::default();
        // The project file comes last, and is the one to name.
        for (path, _) in files.iter().rev() {
            Self::refuse_existing(path)?;
            guard.claim_new(path)?;
        }
        let mut written = Vec::new();
        for (path, bytes) in files {
            if let Err(error) = write_bytes(&path, &bytes) {
                for path in &written {
                    let _ = std::fs::remove_file(path);
                }
                return Err(error);
            }
            written.push(path);
        }
        Ok(written)
    }

    /// For a file of a new project.
    pub fn refuse_existing(path: &Path) -> Result<()> {
        if path.symlink_metadata().is_ok() {
            return Err(Error::input(format!("{} exists already", path.display()))
                .help("choose another folder; nothing was written"));
        }
        Ok(())
    }

    fn add_project(&mut self, project: &Project) {
        for source in project.programs.iter().flat_map(|program| &program.sources) {
            self.protect(source);
        }
        self.add_resources(&project.resources);
        for check in &project.checks {
            self.add_check(check);
        }
    }

    fn add_resources(&mut self, resources: &PerResource<Resource>) {
        for resource in resources {
            if let Init::File { path, array, .. } = &*resource.init {
                let role = match array {
                    Some(_) => InputRole::NamedArray,
                    None => InputRole::Data,
                };
                self.add_input(path, role);
            }
        }
    }

    fn add_check(&mut self, check: &Check) {
        if let CheckAgainst::File(path) = &*check.against {
            self.add_input(path, InputRole::Expected);
        }
    }

    fn add_input(&mut self, path: &Path, role: InputRole) {
        let known = self.inputs.entry(file_key(path)).or_insert(role);
        *known = role.max(*known);
    }

    /// A file that was only looked for has nothing to lose.
    fn input_role(&self, path: &Path) -> Option<InputRole> {
        let role = self.inputs.get(&file_key(path)).copied();
        role.filter(|_| real_path(path).is_file())
    }

    fn claim(&mut self, path: &Path, claim: Claim) -> Result<()> {
        match path.metadata() {
            Ok(meta) if meta.is_dir() => {
                let error = io_error("write", path, &ErrorKind::IsADirectory.into());
                return Err(error.help("add a file's name"));
            }
            // Writing to a pipe or to /dev/null replaces nothing.
            Ok(meta) if !meta.is_file() => return Ok(()),
            _ => {}
        }
        let claims = self.claims.entry(file_key(path)).or_default();
        if claims.contains(&claim) && claim != Claim::NewFile {
            return Ok(());
        }
        let is_archive = FileFormat::of(path) == Some(FileFormat::Npz);
        let rival = claims
            .iter()
            .find(|earlier| !(is_archive && earlier.is_another_array_than(&claim)));
        if let Some(rival) = rival {
            return Err(shares_file(path, rival, &claim));
        }
        claims.push(claim);
        Ok(())
    }
}

impl Claim {
    fn resource(name: &str, frame: Option<u64>, target: &Path) -> Self {
        Self::Resource {
            name: name.into(),
            frame,
            extension: target.extension().unwrap_or_default().into(),
        }
    }

    fn is_another_array_than(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Resource { name, .. }, Self::Resource { name: other, .. }) => name != other,
            _ => false,
        }
    }

    fn description(&self) -> String {
        match self {
            Self::NewFile => "a report".into(),
            Self::Resource { name, frame, .. } => match frame {
                Some(frame) => format!("frame {frame} of `{name}`"),
                None => format!("`{name}`"),
            },
        }
    }
}

/// One name for a file, whether or not it or its folder exists yet.
pub fn real_path(path: &Path) -> PathBuf {
    soft_canonicalize::soft_canonicalize(path).unwrap_or_else(|_| path.into())
}

fn file_key(path: &Path) -> PathBuf {
    paths::comparable(real_path(path))
}

fn replaces_input(path: &Path, role: InputRole) -> Error {
    let error = Error::input(format!("the project reads {}", path.display()));
    if role == InputRole::Expected {
        error.help("it holds the values that a check expects; save under another name")
    } else {
        error.help("save under another name")
    }
}

fn shares_file(path: &Path, first: &Claim, second: &Claim) -> Error {
    let both = match (first, second) {
        (Claim::NewFile, Claim::NewFile) => "two outputs".into(),
        _ => format!("{} and {}", first.description(), second.description()),
    };
    let error = Error::input(format!("{both} would both be saved as {}", path.display()));
    if first.is_another_array_than(second) {
        error.help("give each its own file, or save both to one .npz")
    } else {
        error.help("give each its own file")
    }
}
