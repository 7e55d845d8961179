//! PoCL's cache. PoCL keeps every build for ever, trusts what it finds there, and offers no device if it cannot
//! write there. So clpad chooses the folder, prunes it, and removes damaged files before PoCL reads them.
//!
//! A build is `GROUP/HASH/program.bc`, with a `KERNEL/LOCAL_SIZE/KERNEL.so` beside it for each launch.

use super::folder::{self, renew};
use crate::data::prune_paths;
use crate::model::limits;
use crate::worker::system;
use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, SystemTime};

const VARIABLE: &str = "POCL_CACHE_DIR";
const PRUNE_EVERY: Duration = Duration::from_secs(300);
/// A first build waits until this many of the most recently used are checked. The rest are checked while it runs.
const BUILDS_CHECKED_FIRST: usize = 100;
const LONGEST_WAIT_FOR_CHECK: Duration = Duration::from_secs(2);

/// Unset where the user has given PoCL a folder.
static ADOPTED: OnceLock<PathBuf> = OnceLock::new();

/// Points PoCL at a folder of clpad's, unless the user has chosen one. Call it before the driver loads.
pub fn adopt() {
    if std::env::var_os(VARIABLE).is_none() {
        system::set_env(VARIABLE, ADOPTED.get_or_init(|| folder::part("pocl")));
    }
}

/// Why PoCL has no device, where its cache is the reason.
pub fn problem() -> Option<String> {
    let folder = PathBuf::from(std::env::var_os(VARIABLE)?);
    let why = folder::check_writable(&folder).err()?;
    let variable = ADOPTED.get().map_or(VARIABLE, |_| "XDG_CACHE_HOME");
    Some(format!(
        "it cannot write its cache, {}: {why}; set {variable} to a folder that can be written",
        folder.display()
    ))
}

/// A search for damaged files, on a thread of its own.
pub struct CacheRepair(Receiver<()>);

impl CacheRepair {
    pub fn start() -> Option<Self> {
        let folder = ADOPTED.get()?;
        let (checked_first, receiver) = channel();
        std::thread::spawn(move || {
            let mut builds: Vec<PathBuf> = builds(folder).collect();
            builds.sort_by_cached_key(|build| Reverse(modified(&build.join("last_accessed"))));
            let (recent, older) = builds.split_at(builds.len().min(BUILDS_CHECKED_FIRST));
            recent.iter().for_each(|build| remove_damaged(build));
            drop(checked_first);
            older.iter().for_each(|build| remove_damaged(build));
        });
        Some(Self(receiver))
    }

    pub fn wait(self) {
        let _ = self.0.recv_timeout(LONGEST_WAIT_FOR_CHECK);
    }
}

pub fn prune() {
    let Some(folder) = ADOPTED.get() else { return };
    let stamp = folder.with_file_name("pocl-pruned");
    let is_recent = |path: &Path| {
        let age = modified(path).and_then(|at| at.elapsed().ok());
        age.is_some_and(|age| age < PRUNE_EVERY)
    };
    if is_recent(&stamp) {
        return;
    }
    // PoCL leaves an empty file at the top each time it starts.
    for left in entries(folder).filter(|path| path.is_file() && !is_recent(path)) {
        let _ = fs::remove_file(left);
    }
    prune_paths(builds(folder), limits::CACHED_FILES, limits::CACHE_BYTES);
    let _ = File::create(&stamp);
    renew(&stamp);
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn builds(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).flat_map(|group| entries(&group))
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|meta| meta.modified()).ok()
}

/// PoCL makes a missing file again. It renames each into place, so one that is being written is never seen.
fn remove_damaged(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove_damaged(&path);
        } else if is_damaged(&path) {
            tracing::info!(?path, "removing a damaged file from PoCL's cache");
            let _ = fs::remove_file(path);
        }
    }
}

fn is_damaged(path: &Path) -> bool {
    let kernel = path.ancestors().nth(2).and_then(Path::file_name);
    let is_library = path.extension().is_some_and(|end| end == "so") && path.file_stem() == kernel;
    let is_whole = if path.ends_with("program.bc") {
        is_whole_bitcode
    } else if is_library && cfg!(all(target_os = "linux", target_pointer_width = "64")) {
        is_whole_elf
    } else {
        return false;
    };
    match File::open(path).and_then(|mut file| is_whole(&mut file)) {
        Ok(is_whole) => !is_whole,
        Err(error) => error.kind() == io::ErrorKind::UnexpectedEof,
    }
}

fn read_at<const N: usize>(file: &mut File, offset: u64) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Bitcode is a signature and then blocks, each with its length. They must lead to the end of the file.
fn is_whole_bitcode(file: &mut File) -> io::Result<bool> {
    const APPLE_WRAPPER: [u8; 4] = [0xde, 0xc0, 0x17, 0x0b];
    const ENTER_BLOCK: u32 = 1;
    // The identification, the module and its strings.
    const LEAST_BLOCKS: usize = 3;
    match &read_at(file, 0)? {
        b"BC\xc0\xde" => {}
        other => return Ok(*other == APPLE_WRAPPER),
    }
    let len = file.metadata()?.len();
    let mut offset = 4;
    let mut blocks = 0;
    while offset < len {
        let [kind, words] = bytemuck::cast::<[u8; 8], [u32; 2]>(read_at(file, offset)?);
        if kind & 0b11 != ENTER_BLOCK {
            return Ok(false);
        }
        offset += 8 + 4 * u64::from(words);
        blocks += 1;
    }
    Ok(offset == len && blocks >= LEAST_BLOCKS)
}

/// A library ends with its table of sections, whose last entry is never blank.
fn is_whole_elf(file: &mut File) -> io::Result<bool> {
    const TABLE_OFFSET: u64 = 0x28;
    const SECTION_COUNT: u64 = 0x3c;
    const ENTRY_BYTES: usize = 64;
    if read_at(file, 0)? != *b"\x7fELF" {
        return Ok(false);
    }
    let table = u64::from_ne_bytes(read_at(file, TABLE_OFFSET)?);
    let sections = u16::from_ne_bytes(read_at(file, SECTION_COUNT)?);
    let last = table.saturating_add(u64::from(sections.saturating_sub(1)) * ENTRY_BYTES as u64);
    Ok(last < file.metadata()?.len() && read_at(file, last)? != [0; ENTRY_BYTES])
}
