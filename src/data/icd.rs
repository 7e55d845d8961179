//! The `.icd` files and the variables by which OpenCL's loader is told of drivers.

use std::path::{Path, PathBuf};
use std::{env, fs};

const SYSTEM_FOLDER: &str = "/etc/OpenCL/vendors";
const CONDA_FOLDER: &str = if cfg!(windows) {
    "Library/etc/OpenCL/vendors"
} else {
    "etc/OpenCL/vendors"
};

/// When it is set, it takes the place of all that is installed.
pub const VENDORS_VARIABLE: &str = "OCL_ICD_VENDORS";
/// It lists more drivers.
pub const FILENAMES_VARIABLE: &str = "OCL_ICD_FILENAMES";

pub fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(Into::into)
}

fn is_icd(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

/// Where the installed drivers are named. Each is a folder of `.icd` files, one such file, or a library.
pub fn places() -> Vec<PathBuf> {
    if let Some(chosen) = variable(VENDORS_VARIABLE) {
        return vec![chosen];
    }
    let system = variable("OPENCL_VENDOR_PATH").or(cfg!(unix).then(|| SYSTEM_FOLDER.into()));
    let conda = variable("CONDA_PREFIX").map(|prefix| prefix.join(CONDA_FOLDER));
    let folders = system.into_iter().chain(conda);
    folders.filter(|folder| folder.is_dir()).collect()
}

pub fn added_places() -> Vec<PathBuf> {
    let names = variable(FILENAMES_VARIABLE).unwrap_or_default();
    let names = env::split_paths(&names);
    names.filter(|name| !name.as_os_str().is_empty()).collect()
}

/// The `.icd` files of a folder, in the folder's own order. Any other place stands for itself.
pub fn files(place: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(place) else {
        return vec![place.into()];
    };
    let paths = entries.flatten().map(|entry| entry.path());
    paths.filter(|path| is_icd(path)).collect()
}

/// The library that an `.icd` file names. Any other file is a library itself.
pub fn library_of(file: &Path) -> Option<String> {
    if !is_icd(file) {
        return Some(file.to_string_lossy().into());
    }
    let bytes = fs::read(file)
        .or_else(|_| fs::read(Path::new(SYSTEM_FOLDER).join(file)))
        .ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let name = text.lines().map(str::trim).find(|line| !line.is_empty());
    name.map(Into::into)
}
