//! The worker's dealings with the operating system.

use crate::model::Result;
use std::ffi::OsStr;
use std::fs::{DirBuilder, File};
use std::io::{self, PipeReader};
use std::path::{Path, PathBuf};

/// Takes standard output for the protocol, and points descriptor 1, where kernels print, at the pipe returned.
pub fn divert_stdout() -> io::Result<(File, PipeReader)> {
    let (reader, writer) = io::pipe()?;
    #[cfg(unix)]
    let (stream, descriptor) = {
        use std::os::fd::{AsFd, IntoRawFd};
        (
            io::stdout().as_fd().try_clone_to_owned()?,
            writer.into_raw_fd(),
        )
    };
    #[cfg(windows)]
    let (stream, descriptor) = {
        use std::os::windows::io::{AsHandle, IntoRawHandle};
        // SAFETY: the handle is open, and its ownership passes to the C runtime.
        (io::stdout().as_handle().try_clone_to_owned()?, unsafe {
            libc::open_osfhandle(writer.into_raw_handle() as _, 0)
        })
    };
    // SAFETY: both descriptors are open, and nothing else in this process owns descriptor 1.
    if unsafe { libc::dup2(descriptor, 1) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((stream.into(), reader))
}

/// Flushes what drivers printed through C's buffer, which `clFinish` does not, and writes `mark` after it.
pub fn flush_printed(mark: u8) {
    // SAFETY: a null stream flushes all; the byte outlives the call.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::write(1, (&raw const mark).cast(), 1);
    }
}

/// Ends the process without running exit handlers, in which a driver with a stuck kernel would wait for ever.
pub fn exit_now() -> ! {
    // SAFETY: nothing needs saving.
    unsafe { libc::_exit(0) }
}

/// A kernel's crash is expected here, and must not leave a core file as large as its data.
pub fn forbid_core_dumps() {
    #[cfg(unix)]
    // SAFETY: the structure is valid for the call.
    unsafe {
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        );
    }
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

/// Gives up a descriptor to a driver, which owns it once an import succeeds.
#[cfg(unix)]
pub fn hand_over<T>(file: File, import: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    import(std::os::fd::AsRawFd::as_raw_fd(&file)).inspect(|_| std::mem::forget(file))
}

#[cfg(not(unix))]
pub fn hand_over<T>(_: File, _: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    Err(crate::model::Error::limit(
        "sharing is not built for this system",
    ))
}

/// Sources and data are the user's own, and the machine may be shared.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// A lasting folder among the temporary files. Drivers load code from it, so nobody else may have made it.
#[cfg(unix)]
pub fn private_temporary_folder() -> io::Result<PathBuf> {
    use std::os::unix::fs::MetadataExt;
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

/// Each user has a folder for temporary files of their own.
#[cfg(not(unix))]
pub fn private_temporary_folder() -> io::Result<PathBuf> {
    Ok(std::env::temp_dir().join("clpad-cache"))
}
