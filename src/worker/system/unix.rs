//! Linux and macOS.

use super::Streams;
use crate::model::Result;
use std::ffi::OsStr;
use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub fn take_streams() -> io::Result<Streams> {
    let (printed, writer) = io::pipe()?;
    let streams = Streams {
        requests: io::stdin().as_fd().try_clone_to_owned()?.into(),
        replies: io::stdout().as_fd().try_clone_to_owned()?.into(),
        printed,
    };
    // SAFETY: both descriptors are open, and nothing else in this process owns descriptor 1.
    if unsafe { libc::dup2(writer.as_raw_fd(), 1) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(streams)
}

/// Adds to what kernels have printed.
pub fn print(bytes: &[u8]) {
    let mut out = io::stdout().lock();
    let _ = out.write_all(bytes).and_then(|()| out.flush());
}

/// Drivers print through C's buffer, which `clFinish` does not flush.
pub fn flush_printed() {
    // SAFETY: a null stream flushes all.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Ends the process without running exit handlers, in which a driver with a stuck kernel would wait for ever.
pub fn exit_now() -> ! {
    // SAFETY: nothing needs saving.
    unsafe { libc::_exit(0) }
}

/// A kernel's crash is expected here, and must not leave a core file as large as its data.
pub fn crash_quietly() {
    let none = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the structure is valid for the call.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &none) };
}

/// Only for use before a driver is loaded.
pub fn set_env(name: &str, value: impl AsRef<OsStr>) {
    // SAFETY: until then the worker's other threads only read pipes and files.
    unsafe { std::env::set_var(name, value) };
}

/// Only for use before a driver is loaded.
pub fn remove_env(name: impl AsRef<OsStr>) {
    // SAFETY: until then the worker's other threads only read pipes and files.
    unsafe { std::env::remove_var(name) };
}

/// Gives up a descriptor to a driver, which owns it once the import has succeeded.
pub fn hand_over<T>(file: File, import: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    import(file.as_raw_fd()).inspect(|_| std::mem::forget(file))
}

/// Sources and data are the user's own, and the machine may be shared.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

/// A lasting folder among the temporary files. Drivers load code from it, so nobody else may have made it.
pub fn private_temporary_folder() -> io::Result<PathBuf> {
    // SAFETY: it takes nothing, and cannot fail.
    let user = unsafe { libc::geteuid() };
    let folder = std::env::temp_dir().join(format!("clpad-cache-{user}"));
    create_private_folder(&folder)?;
    let meta = folder.symlink_metadata()?;
    if !meta.is_dir() || meta.uid() != user || meta.mode() & 0o077 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(folder)
}

/// Here drivers are named only by files.
pub fn registered_drivers() -> Vec<String> {
    Vec::new()
}

/// The display driver's limit on a launch, which these systems do not tell.
pub fn watchdog() -> Option<Duration> {
    None
}
