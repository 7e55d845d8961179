//! Windows.

mod c_runtimes;
mod registry;

pub use registry::{registered_drivers, watchdog};

use super::Streams;
use crate::model::{Error, Result};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, PipeWriter, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use windows_sys::Win32::Foundation::{
    HANDLE_FLAG_INHERIT, HANDLE_FLAG_PROTECT_FROM_CLOSE, SetHandleInformation,
};
use windows_sys::Win32::System::Console::{
    STD_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

static PRINTED: OnceLock<PipeWriter> = OnceLock::new();

/// Standard input is replaced too. While a thread waits to read a pipe, any question about that pipe waits as well,
/// and a library asks one as it loads.
pub fn take_streams() -> io::Result<Streams> {
    let (printed, writer) = io::pipe()?;
    let nothing = File::open("NUL")?;
    let streams = Streams {
        requests: replace_stream(&io::stdin(), STD_INPUT_HANDLE, 0, &nothing)?,
        replies: replace_stream(&io::stdout(), STD_OUTPUT_HANDLE, 1, &writer)?,
        printed,
    };
    PRINTED.get_or_init(|| writer);
    Ok(streams)
}

/// Replaces a stream in the process and in each C runtime, and gives what it was.
fn replace_stream(
    old: &impl AsHandle,
    stream: STD_HANDLE,
    descriptor: i32,
    new: &impl AsHandle,
) -> io::Result<File> {
    let old = old.as_handle();
    let kept = old.try_clone_to_owned()?;
    let flags = HANDLE_FLAG_INHERIT | HANDLE_FLAG_PROTECT_FROM_CLOSE;
    // SAFETY: the handle is open. Each runtime takes it for its own, and would close it again.
    unsafe { SetHandleInformation(old.as_raw_handle(), flags, HANDLE_FLAG_PROTECT_FROM_CLOSE) };
    c_runtimes::replace_descriptor(descriptor, new.as_handle())?;
    let for_later_runtimes = new.as_handle().try_clone_to_owned()?.into_raw_handle();
    // SAFETY: the handle is never closed.
    unsafe { SetStdHandle(stream, for_later_runtimes) };
    Ok(kept.into())
}

/// Adds to what kernels have printed.
pub fn print(bytes: &[u8]) {
    if let Some(mut printed) = PRINTED.get() {
        let _ = printed.write_all(bytes);
    }
}

/// Drivers print through C's buffer, which `clFinish` does not flush.
pub fn flush_printed() {
    c_runtimes::flush();
}

/// Any other way out lets each library clean up, and a driver with a stuck kernel would wait there for ever.
pub fn exit_now() -> ! {
    // SAFETY: nothing needs saving.
    unsafe { TerminateProcess(GetCurrentProcess(), 0) };
    std::process::abort()
}

/// A kernel's crash is expected here, and must not wait for someone to close a dialog.
pub fn crash_quietly() {
    // SAFETY: it only sets flags.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}

/// Only for use before a driver is loaded.
pub fn set_env(name: &str, value: impl AsRef<OsStr>) {
    c_runtimes::set_env(name.as_ref(), value.as_ref());
    // SAFETY: it always is on Windows.
    unsafe { std::env::set_var(name, value) };
}

/// Only for use before a driver is loaded.
pub fn remove_env(name: impl AsRef<OsStr>) {
    c_runtimes::set_env(name.as_ref(), "".as_ref());
    // SAFETY: it always is on Windows.
    unsafe { std::env::remove_var(name) };
}

pub fn hand_over<T>(_: File, _: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    Err(Error::limit("clpad shares a GPU's memory only on Linux"))
}

/// A user's own folders are private already.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Each user has a folder for temporary files of their own.
pub fn private_temporary_folder() -> io::Result<PathBuf> {
    Ok(std::env::temp_dir().join("clpad-cache"))
}
