//! The folder that all of an application's processes record into. `capture/journal.rs` reads it.

use super::system;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// In a file that every process maps.
#[repr(C)]
struct Counters {
    launches: AtomicU64,
    /// Of the kernel that was asked for, or of all.
    matches: AtomicU64,
    memories: AtomicU64,
    stored_bytes: AtomicU64,
    has_stopped: AtomicU64,
}

pub struct Journal {
    pub drivers: Vec<String>,
    pub only_lists: bool,
    /// Where the sources of binaries are kept from run to run.
    pub sources_of_binaries: PathBuf,
    kernel: Option<String>,
    chosen: Range<u64>,
    most_bytes: u64,
    folder: PathBuf,
    file: File,
    counters: &'static Counters,
}

static JOURNAL: OnceLock<Option<Journal>> = OnceLock::new();

pub fn open() -> Option<&'static Journal> {
    JOURNAL.get_or_init(Journal::open).as_ref()
}

/// As a JSON string.
pub fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' | ..' ' => json += &format!("\\u{:04x}", u32::from(letter)),
            _ => json.push(letter),
        }
    }
    json + "\""
}

/// The same for the same bytes.
pub fn name_of(bytes: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    format!("{:016x}-{}", hasher.finish(), bytes.len())
}

/// No other process sees a part of the file.
pub fn write_whole(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let unfinished = path.with_extension(format!(
        "{}-{:?}",
        std::process::id(),
        std::thread::current().id()
    ));
    fs::write(&unfinished, bytes)?;
    fs::rename(unfinished, path)
}

fn map_counters(path: &Path) -> Option<&'static Counters> {
    let file = File::options().read(true).write(true).open(path).ok()?;
    let len = size_of::<Counters>();
    // Windows will not resize a file that another process has mapped.
    if file.metadata().ok()?.len() < len as u64 {
        file.set_len(len as u64).ok()?;
    }
    // SAFETY: the file is long enough, any bytes are valid counters, and it is never unmapped.
    unsafe { system::map(&file, len).map(|start| &*start.cast()) }
}

impl Journal {
    fn open() -> Option<Self> {
        let folder = PathBuf::from(std::env::var_os("CLPAD_CAPTURE")?);
        let settings = fs::read_to_string(folder.join("settings")).ok()?;
        let all = |key: &'static str| {
            settings
                .lines()
                .filter_map(move |line| line.strip_prefix(key)?.strip_prefix('='))
        };
        let number = |key| all(key).next()?.parse().ok();
        Some(Self {
            drivers: all("driver").map(Into::into).collect(),
            only_lists: all("only_lists").next().is_some(),
            sources_of_binaries: all("sources_of_binaries").next()?.into(),
            kernel: all("kernel").next().map(Into::into),
            chosen: number("start")?..number("end")?,
            most_bytes: number("most_bytes")?,
            file: File::options()
                .append(true)
                .open(folder.join("journal"))
                .ok()?,
            counters: map_counters(&folder.join("counters"))?,
            folder,
        })
    }

    /// One write, so that a crash loses nothing and processes do not mix their lines.
    pub fn append(&self, record: &str) {
        let _ = (&self.file).write_all(format!("{record}\n").as_bytes());
    }

    /// Whether no later launch will be chosen.
    pub fn is_over(&self) -> bool {
        self.counters.matches.load(Relaxed) >= self.chosen.end
            || self.counters.has_stopped.load(Relaxed) != 0
    }

    /// Counts a launch, and gives its number among all if it is chosen.
    pub fn count_launch(&self, has_name: impl FnOnce(&str) -> bool) -> Option<u64> {
        let index = self.counters.launches.fetch_add(1, Relaxed);
        if self.counters.has_stopped.load(Relaxed) != 0
            || !self.kernel.as_deref().is_none_or(has_name)
        {
            return None;
        }
        let number = match self.kernel {
            Some(_) => self.counters.matches.fetch_add(1, Relaxed),
            None => {
                self.counters.matches.fetch_max(index + 1, Relaxed);
                index
            }
        };
        self.chosen.contains(&number).then_some(index)
    }

    pub fn new_memory_id(&self) -> u64 {
        self.counters.memories.fetch_add(1, Relaxed)
    }

    /// Ends the capture. `why` is `None` for the limit on its size.
    fn stop(&self, why: Option<std::io::Error>) {
        if self.counters.has_stopped.swap(1, Relaxed) == 0 {
            let why = why.map_or("null".into(), |why| quoted(&why.to_string()));
            self.append(&format!(r#"{{"Stopped":{{"why":{why}}}}}"#));
        }
    }

    /// Ends the capture if this many bytes could never be stored.
    pub fn could_store(&self, len: usize) -> bool {
        let fits = len as u64 <= self.most_bytes;
        if !fits {
            self.stop(None);
        }
        fits
    }

    /// Gives the name of the bytes, as JSON. `None` ends the capture.
    pub fn store(&self, bytes: &[u8]) -> Option<String> {
        let name = name_of(bytes);
        let path = self.folder.join("data").join(&name);
        if !path.exists() {
            let len = bytes.len() as u64;
            if self.counters.stored_bytes.fetch_add(len, Relaxed) + len > self.most_bytes {
                self.stop(None);
                return None;
            }
            write_whole(&path, bytes)
                .map_err(|why| self.stop(Some(why)))
                .ok()?;
        }
        Some(quoted(&name))
    }
}
