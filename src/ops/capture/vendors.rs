//! A folder of drivers for the application's loader: those that it would have had, and the recorder.

use crate::data::io_error;
use crate::model::Result;
use std::env;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const SYSTEM_FOLDER: &str = "/etc/OpenCL/vendors";
const RECORDER_FILE: &str = "recorder.icd";
const MOST_ATTEMPTS: usize = 2000;

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(Into::into)
}

fn is_icd(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

/// In the folder's own order.
fn listed(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| is_icd(path))
        .collect()
}

/// The `.icd` files that a loader would read, or the one library that it is told to load.
fn registered() -> Vec<PathBuf> {
    match variable("OCL_ICD_VENDORS") {
        Some(folder) if folder.is_dir() => listed(&folder),
        Some(file) => vec![file],
        None => {
            let system = variable("OPENCL_VENDOR_PATH").unwrap_or(SYSTEM_FOLDER.into());
            let conda = variable("CONDA_PREFIX").map(|prefix| prefix.join(&SYSTEM_FOLDER[1..]));
            [system]
                .into_iter()
                .chain(conda)
                .flat_map(|folder| listed(&folder))
                .collect()
        }
    }
}

fn library_of(path: &Path) -> String {
    if !is_icd(path) {
        return path.to_string_lossy().into();
    }
    let text = fs::read_to_string(path)
        .or_else(|_| fs::read_to_string(Path::new(SYSTEM_FOLDER).join(path)));
    text.unwrap_or_default()
        .lines()
        .next()
        .unwrap_or_default()
        .trim()
        .into()
}

/// Applications choose platforms by number. Some loaders number them by the files' names, and others by the order
/// that the folder lists them in, which follows the names' hashes or their age. So names are tried until both agree.
fn write_in_order(folder: &Path, originals: &[PathBuf]) -> io::Result<()> {
    let rank = |path: &PathBuf| originals.iter().filter(|other| *other < path).count();
    for attempt in 0..MOST_ATTEMPTS {
        listed(folder).iter().try_for_each(fs::remove_file)?;
        let copy_of = |path| folder.join(format!("{:03}-{attempt}.icd", rank(path)));
        let mut order = Vec::from_iter(originals);
        if attempt % 2 == 1 {
            order.reverse();
        }
        for original in order {
            fs::write(copy_of(original), library_of(original) + "\n")?;
        }
        if listed(folder).into_iter().eq(originals.iter().map(copy_of)) {
            break;
        }
    }
    Ok(())
}

/// Makes the folder, and gives the libraries for the recorder to hook.
pub fn mirror(folder: &Path, recorder: &Path) -> Result<Vec<String>> {
    let originals = registered();
    fs::create_dir(folder)
        .and_then(|()| write_in_order(folder, &originals))
        .and_then(|()| {
            fs::write(
                folder.join(RECORDER_FILE),
                format!("{}\n", recorder.display()),
            )
        })
        .map_err(|error| io_error("write", folder, &error))?;
    let named = variable("OCL_ICD_FILENAMES").unwrap_or_default();
    let named = env::split_paths(&named).filter(|path| !path.as_os_str().is_empty());
    Ok(originals
        .iter()
        .cloned()
        .chain(named)
        .map(|path| library_of(&path))
        .collect())
}
