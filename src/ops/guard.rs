//! Deciding which files may be written.

use crate::data::write_bytes;
use crate::engine::{self, Prepared, Setup};
use crate::model::{Error, Result};
use std::path::{Path, PathBuf};

pub struct WriteGuard {
    inputs: Vec<PathBuf>,
}

impl WriteGuard {
    pub fn for_project(setup: &Setup, _prepared: Option<&Prepared>) -> Self {
        Self {
            inputs: setup.texts_read(),
        }
    }

    pub fn claim_new(&mut self, path: &Path) -> Result<()> {
        if path.exists() && self.inputs.contains(&engine::identity(path)) {
            return Err(
                Error::input(format!("the project reads {}", path.display()))
                    .help("save under another name"),
            );
        }
        Ok(())
    }

    /// Writes files of which none may exist yet, and gives their paths.
    pub fn create_files(files: Vec<(PathBuf, Vec<u8>)>) -> Result<Vec<PathBuf>> {
        if let Some((taken, _)) = files
            .iter()
            .rev()
            .find(|(path, _)| path.symlink_metadata().is_ok())
        {
            return Err(Error::input(format!("{} exists already", taken.display()))
                .help("choose another folder; nothing was written"));
        }
        files
            .into_iter()
            .map(|(path, bytes)| write_bytes(&path, &bytes).map(|()| path))
            .collect()
    }
}
