//! What to run: a target, with unsaved text and overrides. A snapshot that any thread may take.

use super::files::{self, DataCache};
use super::pins::Pins;
use super::target::Target;
use crate::data::{self, DataFile, ReadOptions};
use crate::model::{Error, Key, Override, Result, TextId, limits};
use crate::plan::{BuildFlags, LaunchFlags};
use crate::project::{ParamValue, Project, bare_stub};
use crate::source;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Setup {
    pub target: Target,
    /// Edits that stand in for what is on disk. Files go by their identity.
    pub unsaved: HashMap<TextId, Arc<str>>,
    pub set: Vec<Override>,
    /// The project as it was when `set` was chosen, if a later edit of a value should win.
    pub set_against: Option<Arc<Project>>,
    pub build: BuildFlags,
    pub launch: LaunchFlags,
    /// Plans the project as if it had no checks.
    pub skip_checks: bool,
    data: Arc<DataCache>,
    pins: Option<Arc<Pins>>,
}

/// Whether an override that was made against `old` still applies to `new`. A value that the user
/// has since typed into the project wins over where its slider was left.
pub fn override_survives(given: &Override, old: &Project, new: &Project) -> bool {
    let value = written_value(new, &given.name);
    // A project without passes is a generated one whose kernel is not known yet.
    new.passes.is_empty() || value.is_some() && value == written_value(old, &given.name)
}

fn written_value<'a>(project: &'a Project, name: &str) -> Option<&'a ParamValue> {
    Some(&project.param(name)?.control()?.value)
}

impl Setup {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            unsaved: HashMap::new(),
            set: Vec::new(),
            set_against: None,
            build: BuildFlags::default(),
            launch: LaunchFlags::default(),
            skip_checks: false,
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

    /// As `with`, for a reference run or a tuning candidate. A `-D` of one of these parameters is
    /// left out, since it would undo the variation.
    pub fn varied(&self, set: &[Override], project: &Project) -> Self {
        let is_varied_define = |name: &str| {
            let is_define = project.param(name).is_some_and(|param| param.define);
            is_define && Override::find(set, name).is_some()
        };
        let mut setup = self.with(set);
        setup
            .build
            .defines
            .retain(|flag| !flag.split('=').next().is_some_and(is_varied_define));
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

    /// Whether all that this pinned setup has read is the same in `now`. It reads files.
    pub fn still_holds(&self, now: &Self) -> bool {
        let edited = self.unsaved.keys().filter_map(TextId::path);
        let read = self.texts_read();
        let is_same_text = |path: &Path| {
            let most = limits::SOURCE_BYTES;
            self.read_text(path, most).ok() == now.read_text(path, most).ok()
        };
        self.values_set() == now.values_set()
            && self.launch == now.launch
            && self.project_text().ok() == now.project_text().ok()
            && read
                .iter()
                .map(PathBuf::as_path)
                .chain(edited)
                .all(is_same_text)
            && self.check_data().is_ok()
    }

    fn values_set(&self) -> HashMap<&str, &str> {
        self.set
            .iter()
            .map(|given| (&*given.name, &*given.value))
            .collect()
    }

    /// The overrides that apply to this version of the project.
    pub(super) fn overrides_for(&self, project: &Project) -> Vec<Override> {
        let mut set = self.set.clone();
        if let Some(old) = &self.set_against {
            set.retain(|given| override_survives(given, old, project));
        }
        set
    }

    pub(super) fn open_data(
        &self,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<(Key, Arc<DataFile>)> {
        if let Some(pins) = &self.pins {
            pins.note_data(path);
        }
        self.data.open(path, options)
    }

    /// A file's identity and its text, or `None` where there is no such file.
    pub(super) fn read_text(
        &self,
        path: &Path,
        most: usize,
    ) -> Result<Option<(PathBuf, Arc<str>)>> {
        let path = files::identity(path);
        let text = match (self.unsaved.get(&TextId::File(path.clone())), &self.pins) {
            (Some(text), _) => Some(refuse_binary(&path, text.clone(), text.as_bytes())?),
            (None, Some(pins)) => pins.text(&path, || read_from_disk(&path, most))?,
            (None, None) => read_from_disk(&path, most)?,
        };
        Ok(text.map(|text| (path, text)))
    }

    /// The project's text, before the launch flags are written into it.
    pub fn project_text(&self) -> Result<Arc<str>> {
        match &self.target {
            Target::Source(source) => {
                let edited = self.unsaved.get(&TextId::GeneratedProject).cloned();
                Ok(edited.unwrap_or_else(|| bare_stub(source).into()))
            }
            Target::Project(path) => match self.read_text(path, limits::PROJECT_BYTES)? {
                Some((_, text)) => Ok(text),
                None => Err(Error::input(format!("there is no file {}", path.display()))
                    .help("check the path")),
            },
        }
    }

    /// A generated project follows the flags and the kernel until the user edits it.
    pub(super) fn has_flags_to_apply(&self) -> bool {
        match self.target {
            Target::Source(_) => !self.unsaved.contains_key(&TextId::GeneratedProject),
            Target::Project(_) => !self.launch.is_empty(),
        }
    }
}

fn read_from_disk(path: &Path, most: usize) -> Result<Option<Arc<str>>> {
    let Some(bytes) = files::read_bytes(path, most)? else {
        return Ok(None);
    };
    refuse_binary(path, source::decode(&bytes).into(), &bytes).map(Some)
}

/// Gives `text` back, unless the `bytes` that it was decoded from are something other than text.
fn refuse_binary(path: &Path, text: Arc<str>, bytes: &[u8]) -> Result<Arc<str>> {
    let has_byte_order_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
    let contents = data::describe_contents(bytes).filter(|_| !has_byte_order_mark);
    let cause = match (contents, text.contains('\0')) {
        (None, false) => return Ok(text),
        (Some(contents), _) => format!("it is {contents}"),
        (None, true) => "it holds NUL bytes".into(),
    };
    Err(
        Error::input(format!("{} is not UTF-8 text: {cause}", path.display()))
            .help("clpad builds OpenCL C source, saved as UTF-8; data files go after --arg"),
    )
}
