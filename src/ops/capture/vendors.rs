//! Making the application's loader load the recorder, beside the drivers that it would have had.

use crate::data::{icd, io_error};
use crate::model::{Error, Result};
use std::env;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

const RECORDER_FILE: &str = "recorder.icd";
const MOST_ATTEMPTS: usize = 2000;

/// Applications choose platforms by number. Some loaders number them by the files' names, and others by the order
/// that the folder lists them in, which follows the names' hashes or their age. So names are tried until both agree.
fn write_in_order(folder: &Path, originals: &[PathBuf]) -> io::Result<()> {
    let rank = |path: &PathBuf| originals.iter().filter(|other| *other < path).count();
    for attempt in 0..MOST_ATTEMPTS {
        icd::files(folder).iter().try_for_each(fs::remove_file)?;
        let copy_of = |path| folder.join(format!("{:03}-{attempt}.icd", rank(path)));
        let mut order = Vec::from_iter(originals);
        if attempt % 2 == 1 {
            order.reverse();
        }
        for original in order {
            fs::write(
                copy_of(original),
                icd::library_of(original).unwrap_or_default() + "\n",
            )?;
        }
        if icd::files(folder)
            .into_iter()
            .eq(originals.iter().map(copy_of))
        {
            break;
        }
    }
    Ok(())
}

/// A folder of `.icd` files in place of the installed ones. Linux's usual loader takes more drivers in no other way.
fn mirror(folder: &Path, recorder: &Path) -> io::Result<()> {
    let originals = Vec::from_iter(icd::places().iter().flat_map(|place| icd::files(place)));
    fs::create_dir(folder)?;
    write_in_order(folder, &originals)?;
    fs::write(
        folder.join(RECORDER_FILE),
        format!("{}\n", recorder.display()),
    )
}

pub fn add_recorder(application: &mut Command, recorder: &Path) -> Result<()> {
    if cfg!(windows) {
        let libraries = icd::added_places().into_iter().chain([recorder.into()]);
        let libraries = env::join_paths(libraries).map_err(|why| Error::input(why.to_string()))?;
        application.env(icd::FILENAMES_VARIABLE, libraries);
    } else {
        // CUDA's loader needs the slash at the folder's end.
        let folder = recorder.with_file_name("vendors/");
        mirror(&folder, recorder).map_err(|error| io_error("write", &folder, &error))?;
        application.env(icd::VENDORS_VARIABLE, folder);
    }
    Ok(())
}
