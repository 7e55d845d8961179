//! Windows.

use crate::model::words;
use std::fmt::Debug;
use std::fs::Metadata;
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;
use windows_sys::Win32::System::Console::{
    FreeConsole, GetConsoleProcessList, GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE,
    STD_OUTPUT_HANDLE, SetStdHandle,
};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;
use windows_sys::Win32::UI::WindowsAndMessaging::{DispatchMessageW, MSG, PM_REMOVE, PeekMessageW};

/// Windows ends the processes in it when its handle closes, which it does however clpad ends.
static HELPERS: LazyLock<Option<OwnedHandle>> = LazyLock::new(new_job);

fn new_job() -> Option<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: the new handle has no other owner, and the structure is of the kind and size that are given.
    unsafe {
        let created = HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null()));
        let job = OwnedHandle::try_from(created).ok()?;
        SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        );
        Some(job)
    }
}

/// A copy that keeps the modification time still changes this.
pub(super) fn replaced_at(meta: &Metadata) -> impl Debug {
    meta.created().ok()
}

/// 0 where this process has no console.
fn processes_on_console() -> u32 {
    let mut first = 0;
    // SAFETY: there is room for one number. With more to give, it only counts them.
    unsafe { GetConsoleProcessList(&mut first, 1) }
}

/// A child shares this process's console, where ssh can ask for a password. Without one it would open its own.
pub fn without_new_console(command: &mut Command) -> &mut Command {
    if processes_on_console() == 0 {
        command.creation_flags(CREATE_NO_WINDOW);
    }
    command
}

/// Starts a program that works for clpad, and that the user does not see. It ends when clpad does.
pub fn spawn_helper(command: &mut Command) -> io::Result<Child> {
    let child = without_new_console(command).spawn()?;
    if let Some(job) = &*HELPERS {
        // SAFETY: both handles are open. If it fails, a worker still ends when its input does.
        unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) };
    }
    Ok(child)
}

/// A window that has been dropped stays on the screen until its thread reads the message to destroy it.
fn handle_waiting_messages() {
    let mut message = MSG::default();
    // SAFETY: each message goes to the window that it is for.
    unsafe {
        while PeekMessageW(&mut message, null_mut(), 0, 0, PM_REMOVE) != 0 {
            DispatchMessageW(&message);
        }
    }
}

/// Runs another program in this one's place, and returns only if it cannot.
pub fn become_program(command: &mut Command) -> io::Error {
    handle_waiting_messages();
    match without_new_console(command).status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(why) => why,
    }
}

/// Closes a console that Explorer opened only for clpad. From Windows 11 24H2 on, the manifest prevents it.
pub fn close_own_console() {
    use std::io::IsTerminal;
    if processes_on_console() != 1 {
        return;
    }
    let streams = [
        (STD_INPUT_HANDLE, io::stdin().is_terminal()),
        (STD_OUTPUT_HANDLE, io::stdout().is_terminal()),
        (STD_ERROR_HANDLE, io::stderr().is_terminal()),
    ];
    // SAFETY: the console's handles are forgotten as it closes, so that none is used again.
    unsafe {
        for (stream, _) in streams.into_iter().filter(|&(_, is_console)| is_console) {
            SetStdHandle(stream, null_mut());
        }
        FreeConsole();
    }
}

/// Whether what is written to standard error can be read afterwards.
pub fn has_standard_error() -> bool {
    // SAFETY: it only reads.
    !unsafe { GetStdHandle(STD_ERROR_HANDLE) }.is_null()
}

pub fn end_with_this_thread(_: &mut Command) {}

/// There is no signal that would let it clean up.
pub fn ask_to_end(child: &mut Child) {
    let _ = child.kill();
}

/// A command line that the user wrote. No shell reads it: it is only split into words.
pub fn user_command(line: &str) -> Command {
    let words = words::split(line).unwrap_or_default();
    let mut command = Command::new(words.first().map_or(line, String::as_str));
    command.args(words.iter().skip(1));
    command
}
