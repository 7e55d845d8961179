//! Finding the drivers on this machine without loading any.

use crate::protocol::Driver;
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

pub fn installed(with_simulator: bool) -> Vec<Driver> {
    let by_loader = Driver {
        library: None,
        is_guess: false,
    };
    if !cfg!(target_os = "linux") {
        return vec![by_loader];
    }
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    let chosen = set("OCL_ICD_VENDORS");
    let usual = [
        Some(set("OPENCL_VENDOR_PATH").map_or(VENDORS.into(), PathBuf::from)),
        set("CONDA_PREFIX").map(|prefix| Path::new(&prefix).join(&VENDORS[1..])),
    ];
    let mut paths: Vec<PathBuf> = chosen.clone().map_or_else(
        || {
            usual
                .into_iter()
                .flatten()
                .filter(|folder| folder.is_dir())
                .collect()
        },
        |path| vec![path.into()],
    );
    paths.extend(
        set("OCL_ICD_FILENAMES")
            .iter()
            .flat_map(env::split_paths)
            .filter(|path| !path.as_os_str().is_empty()),
    );
    let registered = paths
        .iter()
        .flat_map(|path| libraries(path))
        .map(|library| (library, false));
    // Containers often have NVIDIA's library and no file that names it.
    let guesses = [
        Some("libnvidia-opencl.so.1".into()),
        oclgrind().filter(|_| with_simulator || chosen.is_none()),
    ];
    let mut drivers: Vec<Driver> = Vec::new();
    for (library, is_guess) in
        registered.chain(guesses.into_iter().flatten().map(|library| (library, true)))
    {
        if !drivers
            .iter()
            .any(|known| known.library.as_ref() == Some(&library))
        {
            drivers.push(Driver {
                library: Some(library),
                is_guess,
            });
        }
    }
    // Without a registered driver, this shows whether the loader is there, or knows of one in some other way.
    if drivers.iter().all(|driver| driver.is_guess) {
        drivers.insert(0, by_loader);
    }
    drivers
}
