//! All of a project's programs, built.

use super::compiled::Compiled;
use crate::model::{Diagnostic, Error, Key, Place, Result, Signature, suggest};
use crate::source::SourceFile;
use std::collections::HashSet;
use std::sync::Arc;

/// There is at least one.
#[derive(Clone, Debug)]
pub struct Programs(pub(super) Vec<Arc<Compiled>>);

impl Programs {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Compiled>> {
        self.0.iter()
    }

    pub fn first(&self) -> &Arc<Compiled> {
        &self.0[0]
    }

    pub fn are_several(&self) -> bool {
        self.0.len() > 1
    }

    /// For a name that a signature or a launch holds.
    pub fn get(&self, name: &str) -> &Arc<Compiled> {
        self.iter()
            .find(|program| program.name == name)
            .unwrap_or(self.first())
    }

    /// The one of this name, or else the first that has this kernel, or else the first.
    pub fn pick(&self, name: Option<&str>, kernel: Option<&str>) -> Result<&Arc<Compiled>> {
        let Some(name) = name else {
            let found = self.kernels().find(|known| Some(&*known.name) == kernel);
            return Ok(found.map_or(self.first(), |kernel| self.get(&kernel.program)));
        };
        let found = self.iter().find(|program| program.name == name);
        found.ok_or_else(|| no_such_program(name, self.iter().map(|program| &program.name)))
    }

    pub fn key(&self) -> Key {
        self.key_of(|program| program.key)
    }

    /// A lone program's key is the whole's, as stored results expect.
    pub fn key_of(&self, key: impl Fn(&Compiled) -> Key) -> Key {
        match &self.0[..] {
            [only] => key(only),
            all => Key::of(&Vec::from_iter(all.iter().map(|program| key(program)))),
        }
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Signature> {
        self.iter().flat_map(|program| &program.kernels)
    }

    /// Each once, however many programs have it.
    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        let mut seen = HashSet::new();
        let all = self.iter().flat_map(|program| &program.bundle.files);
        all.filter(move |file| seen.insert(&file.path))
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut all: Vec<Diagnostic> = Vec::new();
        for program in self.iter() {
            let new = Vec::from_iter(
                program
                    .warnings
                    .iter()
                    .filter(|warning| !all.contains(warning)),
            );
            all.extend(new.into_iter().cloned());
        }
        all
    }

    pub fn log(&self) -> String {
        let logs = self.iter().map(|program| program.log.as_str());
        Vec::from_iter(logs.filter(|log| !log.is_empty())).join("\n")
    }

    pub fn build_ns(&self) -> u64 {
        self.iter().map(|program| program.build_ns).sum()
    }

    /// Whether a quick build left any kernel out.
    pub fn are_partial(&self) -> bool {
        self.iter().any(|program| !program.left_out.is_empty())
    }

    /// Where a source defines this macro itself.
    pub fn redefinition(&self, name: &str) -> Option<Place> {
        self.iter()
            .find_map(|program| program.bundle.redefinition(name))
    }
}

pub fn no_such_program<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> Error {
    Error::input(format!("the project has no program `{name}`")).maybe_help(suggest(name, known))
}
