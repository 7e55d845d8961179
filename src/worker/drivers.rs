//! Finding the drivers on this machine without loading any.

use super::system;
use crate::data::icd;
use crate::protocol::Driver;
use std::env::{self, consts};
use std::path::{Path, PathBuf};

fn libraries_at(place: &Path) -> Vec<String> {
    let mut files = icd::files(place);
    files.sort();
    let libraries = files.iter().filter_map(|file| icd::library_of(file));
    libraries.collect()
}

/// Oclgrind installs an ICD, but does not register it.
fn oclgrind() -> Option<String> {
    let program = format!("oclgrind{}", consts::EXE_SUFFIX);
    let library = libloading::library_filename("oclgrind-rt-icd");
    let candidates_beside = |bin: PathBuf| {
        ["lib/oclgrind", "lib", "lib64"].map(|lib| bin.with_file_name(lib).join(&library))
    };
    let path = env::var_os("PATH")?;
    let found = env::split_paths(&path)
        .filter(|folder| folder.join(&program).is_file())
        .flat_map(candidates_beside)
        .find(|library| library.is_file())?;
    Some(found.to_string_lossy().into())
}

fn has_user_chosen() -> bool {
    icd::variable(icd::VENDORS_VARIABLE).is_some()
}

/// The libraries that the loader would load.
fn registered() -> Vec<String> {
    let mut libraries = match has_user_chosen() {
        true => Vec::new(),
        false => system::registered_drivers(),
    };
    for place in [icd::places(), icd::added_places()].concat() {
        libraries.extend(libraries_at(&place));
    }
    libraries
}

/// Libraries that are often there with no file that names them, as NVIDIA's is in containers.
fn guessed(with_simulator: bool) -> Vec<String> {
    let mut libraries = Vec::new();
    if cfg!(target_os = "linux") {
        libraries.push("libnvidia-opencl.so.1".to_owned());
    }
    if with_simulator || !has_user_chosen() {
        libraries.extend(oclgrind());
    }
    libraries
}

pub fn installed(with_simulator: bool) -> Vec<Driver> {
    let mut drivers: Vec<Driver> = Vec::new();
    for (libraries, is_guess) in [(registered(), false), (guessed(with_simulator), true)] {
        for library in libraries.into_iter().map(Some) {
            if !drivers.iter().any(|known| known.library == library) {
                drivers.push(Driver { library, is_guess });
            }
        }
    }
    // Without a registered driver, this shows whether the loader is there, or knows of one in some other way.
    // On macOS the system's library is no loader, but Apple's own driver.
    let wants_apples = cfg!(target_os = "macos") && !has_user_chosen();
    if wants_apples || drivers.iter().all(|driver| driver.is_guess) {
        let by_loader = Driver {
            library: None,
            is_guess: false,
        };
        drivers.insert(0, by_loader);
    }
    drivers
}
