//! Keeping the headers that a build may read, since an application may delete them afterwards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const MOST_HEADERS: usize = 1000;

/// The folder of each `-I`, and then the working directory.
fn folders(options: &str, working_folder: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for rest in format!(" {options}")
        .split(" -I")
        .skip(1)
        .map(str::trim_start)
    {
        let folder = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split_whitespace().next(),
        };
        folders.extend(folder.map(|folder| working_folder.join(folder)));
    }
    folders.push(working_folder.into());
    folders
}

fn included_names(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let name = directive
            .strip_prefix("include")?
            .trim_start()
            .strip_prefix(['"', '<'])?;
        name.split(['"', '>']).next()
    })
}

/// Adds each header's text to `found`, by its path. A header that is named by a macro is left for clpad to find.
pub fn collect(
    source: &str,
    options: &str,
    working_folder: &Path,
    found: &mut BTreeMap<PathBuf, String>,
) {
    let folders = folders(options, working_folder);
    let mut unread = vec![(None, source.to_owned())];
    unread.extend(found.values().map(|text| (None, text.clone())));
    while let Some((beside, text)) = unread.pop() {
        for name in included_names(&text) {
            let mut paths = beside
                .iter()
                .chain(&folders)
                .map(|folder: &PathBuf| folder.join(name));
            let Some(path) = paths.find(|path| path.is_file()) else {
                continue;
            };
            if !found.contains_key(&path)
                && found.len() < MOST_HEADERS
                && let Ok(bytes) = std::fs::read(&path)
            {
                let header = String::from_utf8_lossy(&bytes).into_owned();
                unread.push((path.parent().map(Into::into), header.clone()));
                found.insert(path, header);
            }
        }
    }
}
