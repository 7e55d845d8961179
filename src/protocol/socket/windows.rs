//! A worker's standard output is a pipe. The engine puts a handle into the worker's process, and tells its number.

#![allow(unsafe_code)]

use super::SentFile;
use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::process::{Child, Stdio};
use windows_sys::Win32::Foundation::{DUPLICATE_SAME_ACCESS, DuplicateHandle};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// The engine's end, and the worker's standard output.
pub fn pair() -> io::Result<(File, Stdio)> {
    io::pipe().map(|(ours, theirs)| (OwnedHandle::from(ours).into(), theirs.into()))
}

/// Windows keeps a temporary file in memory while there is room, and deletes it with its last handle.
pub fn anonymous_file(bytes: usize) -> io::Result<File> {
    let file = tempfile::tempfile()?;
    file.set_len(bytes as u64).map(|()| file)
}

pub fn send_file(_socket: &File, worker: &Child, file: &File) -> io::Result<SentFile> {
    const NOT_INHERITED: i32 = 0;
    let mut handle = std::ptr::null_mut();
    // SAFETY: the three handles are open.
    let has_succeeded = unsafe {
        DuplicateHandle(
            GetCurrentProcess(),
            file.as_raw_handle(),
            worker.as_raw_handle(),
            &mut handle,
            0,
            NOT_INHERITED,
            DUPLICATE_SAME_ACCESS,
        ) != 0
    };
    match has_succeeded {
        true => Ok(SentFile {
            handle: handle as usize,
        }),
        false => Err(io::Error::last_os_error()),
    }
}

pub fn receive_file(_socket: &File, sent: SentFile) -> io::Result<File> {
    // SAFETY: the engine made this handle in this process, for this one message.
    Ok(unsafe { File::from_raw_handle(sent.handle as RawHandle) })
}
