//! What to run: a target, with unsaved text and overrides. A snapshot that any thread may take.

use super::files::{self, DataCache};
use super::pins::Pins;
use super::presets;
use crate::data::{DataFile, ReadOptions};
use crate::model::{Error, Key, Override, Result, TextId, limits, suggest};
use crate::plan::{BuildFlags, LaunchFlags};
use crate::project::{Project, bare_stub};
use crate::source;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// The project file. For a bare source it is a name beside that source, with no file behind it.
    pub project: PathBuf,
    pub bare_source: Option<PathBuf>,
}

impl Target {
    pub const PROJECT_FILE: &str = "clpad.toml";

    /// Reads a project file, a folder, a source file or a preset's name.
    pub fn find(text: &Path) -> Result<Self> {
        let name = text.to_string_lossy();
        let in_folder = text.join(Self::PROJECT_FILE);
        let preset = |name: &str| {
            presets::find(name).map(|preset| Self {
                project: preset.path,
                bare_source: None,
            })
        };
        match name.strip_prefix("preset:") {
            Some(name) => preset(name),
            None if in_folder.is_file() => Ok(Self {
                project: files::identity(&in_folder),
                bare_source: None,
            }),
            None if text.is_file() || files::is_builtin(text) => {
                Ok(Self::of_file(&files::identity(text)))
            }
            None => preset(&name).map_err(|_| {
                let is_path = name.contains(['.', '/', '\\']);
                let help = if text.is_dir() {
                    Some(format!(
                        "it is a folder without {}; `clpad new {name}` starts a project there",
                        Self::PROJECT_FILE
                    ))
                } else {
                    suggest(&name, presets::list().iter().map(|preset| &preset.name))
                        .filter(|_| !is_path)
                };
                Error::input(format!(
                    "there is no project, source file or preset `{name}`"
                ))
                .help(help.unwrap_or("check the path".into()))
            }),
        }
    }

    pub fn of_file(path: &Path) -> Self {
        if path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        {
            return Self {
                project: path.into(),
                bare_source: None,
            };
        }
        let name = format!(
            "{} (project)",
            path.file_name().unwrap_or_default().display()
        );
        Self {
            project: path.with_file_name(name),
            bare_source: Some(path.into()),
        }
    }

    pub fn project_id(&self) -> TextId {
        TextId::File(self.project.clone())
    }

    /// Reads the project's text, whether it is a file's or was generated.
    pub fn parse(&self, text: &str) -> Result<Project> {
        match self.bare_source {
            Some(_) => crate::project::parse_generated(text, self.folder()),
            None => crate::project::parse(text, &self.project),
        }
    }

    pub fn folder(&self) -> &Path {
        self.project.parent().unwrap_or(Path::new(""))
    }

    /// The file that was opened.
    pub fn file(&self) -> &Path {
        self.bare_source.as_ref().unwrap_or(&self.project)
    }
}

#[derive(Clone, Debug)]
pub struct Setup {
    pub target: Target,
    /// Text that stands in for files, by their identity.
    pub unsaved: HashMap<TextId, Arc<str>>,
    pub set: Vec<Override>,
    pub build: BuildFlags,
    pub launch: LaunchFlags,
    data: Arc<DataCache>,
    pins: Option<Arc<Pins>>,
}

impl Setup {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            unsaved: HashMap::new(),
            set: Vec::new(),
            build: BuildFlags::default(),
            launch: LaunchFlags::default(),
            data: Arc::default(),
            pins: None,
        }
    }

    /// The same with these parameters set too.
    pub fn with(&self, set: &[Override]) -> Self {
        Self {
            set: [&self.set, set].concat(),
            ..self.clone()
        }
    }

    /// As `with`, for a reference or a candidate, which `-D` must not turn into something else.
    pub fn varied(&self, set: &[Override], project: &Project) -> Self {
        let defines = |name: &str| {
            set.iter().any(|given| given.name == name)
                && project.param(name).is_some_and(|param| param.define)
        };
        let mut setup = self.with(set);
        setup
            .build
            .defines
            .retain(|flag| !flag.split('=').next().is_some_and(defines));
        setup
    }

    /// The same, where it and its copies read each text from disk only once.
    pub fn pinned(&self) -> Self {
        Self {
            pins: Some(self.pins.clone().unwrap_or_default()),
            ..self.clone()
        }
    }

    /// Fails if it is pinned, and a data file has changed since its first use.
    pub fn check_data(&self) -> Result<()> {
        self.pins.as_deref().map_or(Ok(()), Pins::check_data)
    }

    /// Fails if a report at `path` would replace text that this pinned setup has read.
    pub fn refuse_to_replace(&self, path: &Path) -> Result<()> {
        match self
            .pins
            .as_ref()
            .is_some_and(|pins| pins.text_paths().contains(&files::identity(path)))
            && path.exists()
        {
            true => Err(
                Error::input(format!("the project reads {}", path.display()))
                    .help("save under another name"),
            ),
            false => Ok(()),
        }
    }

    /// The texts that this pinned setup has read or looked for so far, by their identity.
    pub fn texts_read(&self) -> Vec<PathBuf> {
        self.pins
            .as_deref()
            .map(Pins::text_paths)
            .unwrap_or_default()
    }

    /// Stands for the data files that a pinned setup has used, as they were then.
    pub fn data_key(&self) -> Option<Key> {
        self.pins.as_deref().map(Pins::data_key)
    }

    /// Whether all that this pinned setup has read is the same in `now`.
    pub fn still_holds(&self, now: &Self) -> bool {
        let read = self.texts_read().into_iter();
        let text = |setup: &Self, path: &Path| setup.read_text(path, limits::SOURCE_BYTES).ok();
        let set = |setup: &Self| {
            setup
                .set
                .iter()
                .map(|given| (given.name.clone(), given.value.clone()))
                .collect::<HashMap<_, _>>()
        };
        (set(self), &self.launch) == (set(now), &now.launch)
            && self.project_text().ok() == now.project_text().ok()
            && read
                .chain(
                    self.unsaved
                        .keys()
                        .filter_map(|id| id.path().map(Path::to_owned)),
                )
                .all(|path| text(self, &path) == text(now, &path))
            && self.check_data().is_ok()
    }

    pub(super) fn open_data(
        &self,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<(Key, Arc<DataFile>)> {
        self.pins.iter().for_each(|pins| pins.note_data(path));
        self.data.open(path, options)
    }

    pub(super) fn read_text(
        &self,
        path: &Path,
        most: usize,
    ) -> Result<Option<(PathBuf, Arc<str>)>> {
        let path = files::identity(path);
        let read =
            || Ok(files::read_bytes(&path, most)?.map(|bytes| source::decode(&bytes).into()));
        let text = match (self.unsaved.get(&TextId::File(path.clone())), &self.pins) {
            (Some(text), _) => Some(text.clone()),
            (None, Some(pins)) => pins.text(&path, read)?,
            (None, None) => read()?,
        };
        if text.as_ref().is_some_and(|text| text.contains('\0')) {
            return Err(Error::input(format!(
                "{} is not UTF-8 text: it holds NUL bytes",
                path.display()
            ))
            .help("save it as UTF-8; data files go after --arg"));
        }
        Ok(text.map(|text| (path, text)))
    }

    /// The project's text, before the launch flags are written into it.
    pub(super) fn project_text(&self) -> Result<Arc<str>> {
        let project = &self.target.project;
        if let Some(source) = &self.target.bare_source {
            return Ok(self
                .unsaved
                .get(&self.target.project_id())
                .cloned()
                .unwrap_or_else(|| bare_stub(source).into()));
        }
        let missing = || {
            Error::input(format!("there is no file {}", project.display())).help("check the path")
        };
        Ok(self
            .read_text(project, limits::PROJECT_BYTES)?
            .ok_or_else(missing)?
            .1)
    }

    /// A bare source's project follows the flags and the kernel until the user edits it.
    pub(super) fn has_flags_to_apply(&self) -> bool {
        match self.target.bare_source {
            Some(_) => !self.unsaved.contains_key(&self.target.project_id()),
            None => !self.launch.is_empty(),
        }
    }
}

/// What the window opens with.
#[derive(Default)]
pub struct Start {
    pub setup: Option<Setup>,
    pub device: Option<String>,
    pub hosts: Vec<super::Host>,
    /// `--remote-clpad`, for hosts that are added later.
    pub remote_program: Option<String>,
    pub timeout: Option<std::time::Duration>,
    pub route: Option<crate::protocol::Route>,
    pub gpu: Option<String>,
}
