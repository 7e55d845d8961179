//! Reading files, whether on disk, built in, or unsaved in the editor.

use crate::data::{self, DataFile, FileBytes, ReadOptions, io_error};
use crate::model::{Error, Key, Result, units};
use rust_embed::Embed;
use std::collections::HashMap;
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

#[derive(Embed)]
#[folder = "presets"]
pub(super) struct Presets;

#[derive(Embed)]
#[folder = "kernels"]
struct Kernels;

#[derive(Embed)]
#[folder = "assets"]
struct Assets;

/// Built-in files have paths under this, laid out as in the repository.
pub const BUILTIN: &str = "builtin:";

pub fn is_builtin(path: &Path) -> bool {
    path.starts_with(BUILTIN)
}

/// One name for each file: links resolved, and relative to the working directory where it is inside.
pub fn identity(path: &Path) -> PathBuf {
    if is_builtin(path) {
        return path.components().fold(PathBuf::new(), |mut out, part| {
            if part != Component::ParentDir || !out.pop() {
                out.push(part);
            }
            out
        });
    }
    let real = dunce::canonicalize(path)
        .or_else(|_| std::path::absolute(path))
        .unwrap_or(path.into());
    let inside = std::env::current_dir()
        .ok()
        .and_then(|here| Some(real.strip_prefix(here).ok()?.to_owned()));
    inside
        .filter(|inside| !inside.as_os_str().is_empty())
        .unwrap_or(real)
}

pub(super) fn builtin(path: &Path) -> Option<Vec<u8>> {
    let path = identity(path).to_string_lossy().replace('\\', "/");
    let file = match path
        .strip_prefix(BUILTIN)?
        .trim_start_matches('/')
        .split_once('/')?
    {
        ("presets", name) => Presets::get(name),
        ("kernels", name) => Kernels::get(name),
        ("assets", name) => Assets::get(name),
        _ => None,
    };
    file.map(|file| file.data.into_owned())
}

/// A text file's bytes, or `None` where there is no such file.
pub fn read_bytes(path: &Path, most: usize) -> Result<Option<Vec<u8>>> {
    if is_builtin(path) {
        return Ok(builtin(path));
    }
    let failed = |error| io_error("read", path, &error);
    match path.metadata() {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput
            ) =>
        {
            Ok(None)
        }
        Err(error) => Err(failed(error)),
        // Opening a pipe could wait for ever.
        Ok(meta) if !meta.is_file() => Ok(None),
        Ok(meta) if meta.len() > most as u64 => {
            let size = units::count(meta.len(), "byte");
            let limit = units::bytes(most as u64);
            let name = path.display();
            Err(Error::input(format!(
                "{name} has {size}, more than the limit of {limit} ({most} bytes)"
            ))
            .help("move large tables into data files"))
        }
        Ok(_) => {
            let mut bytes = Vec::new();
            std::fs::File::open(path)
                .and_then(|file| file.take(most as u64).read_to_end(&mut bytes))
                .map_err(failed)?;
            Ok(Some(bytes))
        }
    }
}

/// Data files as last read, so that a reload reads only those that changed.
#[derive(Debug, Default)]
pub struct DataCache(Mutex<HashMap<(PathBuf, ReadOptions), Opened>>);

type Opened = (Key, Arc<DataFile>);

impl DataCache {
    pub fn open(&self, path: &Path, options: &ReadOptions) -> Result<(Key, Arc<DataFile>)> {
        let stamp = super::system::stamp(path);
        let name = (identity(path), options.clone());
        let key = Key::of(&(name.0.to_string_lossy(), options, stamp));
        let mut files = self.0.lock().expect("no holder panics");
        if let Some(found) = files.get(&name).filter(|(known, _)| *known == key) {
            return Ok(found.clone());
        }
        // Files that no plan holds any more are let go.
        files.retain(|_, (_, file)| {
            Arc::strong_count(file) > 1
                || matches!(**file, DataFile::Array(_, FileBytes::Disk { .. }))
        });
        let body = builtin(path).map_or_else(
            || FileBytes::file(path),
            |bytes| Ok(FileBytes::Memory(bytes)),
        )?;
        let opened = (key, Arc::new(data::load(path, body, options)?));
        files.insert(name, opened.clone());
        Ok(opened)
    }
}
