//! Finding the drivers on this machine without loading any.

use crate::protocol::Driver;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The library that an `.icd` file names, or those of a folder of them, or `path` itself if it is a library.
fn libraries(path: &Path) -> Vec<String> {
    if let Ok(entries) = fs::read_dir(path) {
        let mut files: Vec<PathBuf> = entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|file| is_icd(file))
            .collect();
        files.sort();
        files.iter().flat_map(|file| libraries(file)).collect()
    } else if is_icd(path) {
        let text = fs::read(path)
            .or_else(|_| fs::read(Path::new(VENDORS).join(path)))
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        text.iter()
            .flat_map(|text| text.lines().map(str::trim).find(|line| !line.is_empty()))
            .map(Into::into)
            .collect()
    } else {
        vec![path.to_string_lossy().into()]
    }
}

const VENDORS: &str = "/etc/OpenCL/vendors";

fn is_icd(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

/// Oclgrind installs an ICD, but does not register it.
fn oclgrind() -> Option<String> {
    let path = env::var_os("PATH")?;
    let beside_program = env::split_paths(&path).filter(|folder| folder.join("oclgrind").is_file());
    let candidates = beside_program.flat_map(|bin| {
        ["lib/oclgrind", "lib", "lib64"]
            .map(|lib| bin.with_file_name(lib).join("liboclgrind-rt-icd.so"))
    });
    candidates
        .into_iter()
        .find(|library| library.is_file())
        .map(|library| library.to_string_lossy().into())
}

/// The libraries that the loader would load.
fn registered() -> Vec<String> {
    let mut paths = Vec::new();
    if let Some(chosen) = variable("OCL_ICD_VENDORS") {
        paths.push(PathBuf::from(chosen));
    } else {
        paths.push(variable("OPENCL_VENDOR_PATH").map_or(VENDORS.into(), PathBuf::from));
        paths.extend(variable("CONDA_PREFIX").map(|prefix| Path::new(&prefix).join(&VENDORS[1..])));
        paths.retain(|folder| folder.is_dir());
    }
    if let Some(names) = variable("OCL_ICD_FILENAMES") {
        paths.extend(env::split_paths(&names).filter(|path| !path.as_os_str().is_empty()));
    }
    paths.iter().flat_map(|path| libraries(path)).collect()
}

/// Libraries that are often there with no file that names them, as NVIDIA's is in containers.
fn guessed(with_simulator: bool) -> Vec<String> {
    let mut libraries = vec!["libnvidia-opencl.so.1".to_owned()];
    if with_simulator || variable("OCL_ICD_VENDORS").is_none() {
        libraries.extend(oclgrind());
    }
    libraries
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

pub fn installed(with_simulator: bool) -> Vec<Driver> {
    let by_loader = Driver {
        library: None,
        is_guess: false,
    };
    if !cfg!(target_os = "linux") {
        return vec![by_loader];
    }
    let mut drivers: Vec<Driver> = Vec::new();
    for (libraries, is_guess) in [(registered(), false), (guessed(with_simulator), true)] {
        for library in libraries.into_iter().map(Some) {
            if !drivers.iter().any(|known| known.library == library) {
                drivers.push(Driver { library, is_guess });
            }
        }
    }
    // Without a registered driver, this shows whether the loader is there, or knows of one in some other way.
    if drivers.iter().all(|driver| driver.is_guess) {
        drivers.insert(0, by_loader);
    }
    drivers
}
