//! The flags as the user gave them, and the notation of their values.

use crate::data::FileFormat;
use crate::model::{Override, Place};
use crate::project::edit::{Value, typed, typed_list};
use crate::project::flag_place;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchFlags {
    pub kernel: Option<String>,
    pub global: Option<String>,
    pub local: Option<String>,
    pub args: Vec<Override>,
    /// Each `--set` that binds an argument as `--arg` does, because the source has no project. They win.
    pub set: Vec<Override>,
    /// Each `--expect`.
    pub expected: Vec<Override>,
    /// Makes up what is missing, for the window, where each guess gets a control.
    pub invent: bool,
}

/// One `--arg NAME=VALUE`.
#[derive(Clone, Copy)]
pub struct ArgFlag<'a> {
    flag: &'static str,
    pub name: &'a str,
    pub value: &'a str,
}

impl ArgFlag<'_> {
    pub fn place(self) -> Place {
        flag_place(&format!("{} {}={}", self.flag, self.name, self.value))
    }
}

impl LaunchFlags {
    pub fn is_empty(&self) -> bool {
        self.kernel.is_none()
            && self.global.is_none()
            && self.local.is_none()
            && self.args.is_empty()
            && self.expected.is_empty()
    }

    /// The data files that `--arg` names.
    pub fn files(&self) -> Vec<PathBuf> {
        let file = |given: ArgFlag<'_>| Some(FileFlag::parse(given.value)?.path);
        self.all_args().filter_map(file).collect()
    }

    pub(super) fn all_args(&self) -> impl Iterator<Item = ArgFlag<'_>> {
        let args = self.args.iter().map(|given| ("--arg", given));
        let set = self.set.iter().map(|given| ("--set", given));
        args.chain(set).map(|(flag, given)| ArgFlag {
            flag,
            name: &given.name,
            value: &given.value,
        })
    }

    /// The last `--arg` of this name.
    pub(super) fn arg(&self, name: &str) -> Option<ArgFlag<'_>> {
        self.all_args().filter(|given| given.name == name).last()
    }
}

/// A file and what is said of it, as in `photo.png:FLOAT`.
pub struct FileFlag<'a> {
    pub path: PathBuf,
    pub format: FileFormat,
    pub suffixes: Vec<&'a str>,
}

impl<'a> FileFlag<'a> {
    /// A path may hold colons too, so it ends at the first one that follows a known extension.
    pub fn parse(value: &'a str) -> Option<Self> {
        let colons = value.match_indices(':').map(|(at, _)| at);
        colons.chain([value.len()]).find_map(|end| {
            let (path, suffixes) = value.split_at(end);
            Some(Self {
                format: FileFormat::of(Path::new(path))?,
                path: path.into(),
                suffixes: suffixes.split(':').skip(1).collect(),
            })
        })
    }
}

/// `64x48` as well as `64,48`.
pub fn sizes(text: &str) -> Value {
    const TIMES: [char; 3] = ['x', 'X', '×'];
    let is_number = |part: &str| part.trim().parse::<u64>().is_ok();
    if text.split(TIMES).all(is_number) && !text.starts_with("0x") {
        typed_list(&text.replace(TIMES, ","))
    } else {
        typed_list(text)
    }
}

/// A typed value for `args`: `1,2,3` is a list.
pub fn argument(text: &str) -> Value {
    let list = typed_list(text);
    if text.trim_start().starts_with('{') || list.as_array().is_some_and(|list| list.len() == 1) {
        typed(text)
    } else {
        list
    }
}
