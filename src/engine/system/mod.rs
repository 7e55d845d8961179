//! The engine's dealings with the operating system.

use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// Text that changes when a file does. A copy that keeps the modification time still changes the inode's.
pub fn stamp(path: &Path) -> Option<String> {
    let meta = path.metadata().ok()?;
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (meta.ctime(), meta.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = meta.created().ok();
    Some(format!("{:?}", (meta.len(), meta.modified().ok(), changed)))
}

pub fn wait_until(limit: Duration, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() && started.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The process gets SIGTERM when the thread that starts it ends, and is spared the terminal's Ctrl-C.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn end_with_this_thread(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    use std::os::unix::process::CommandExt;
    command.process_group(0);
    // SAFETY: one system call, which allocates nothing.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
}

#[cfg(not(target_os = "linux"))]
pub fn end_with_this_thread(_: &mut Command) {}

/// For a process that passes data on in large pieces. glibc would give each piece's memory back to the system, and
/// touching fresh pages for the next takes longer than the copy itself.
pub fn reuse_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: these only tune the allocator.
    unsafe {
        let piece = crate::data::CHUNK_BYTES as libc::c_int;
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 * piece);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 * piece);
    }
}

/// While it lives, Ctrl-C ends only this process's children.
pub struct IgnoredInterrupts {
    earlier_handler: libc::sighandler_t,
}

#[allow(unsafe_code)]
impl IgnoredInterrupts {
    pub fn begin() -> Self {
        // A child would inherit "ignore", and does not inherit a handler.
        extern "C" fn do_nothing(_: libc::c_int) {}
        // SAFETY: the handler does nothing.
        let earlier_handler =
            unsafe { libc::signal(libc::SIGINT, do_nothing as *const () as libc::sighandler_t) };
        Self { earlier_handler }
    }
}

#[allow(unsafe_code)]
impl Drop for IgnoredInterrupts {
    fn drop(&mut self) {
        // SAFETY: it is the handler that was there.
        unsafe { libc::signal(libc::SIGINT, self.earlier_handler) };
    }
}

/// With a signal that lets it clean up, where there is one.
pub fn ask_to_end(child: &mut Child) {
    if matches!(child.try_wait(), Ok(None)) {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_child(child),
            rustix::process::Signal::TERM,
        );
        #[cfg(not(target_os = "linux"))]
        let _ = child.kill();
    }
}

/// A command line that the user wrote, as Git runs one. Added arguments are not read by the shell.
#[cfg(unix)]
pub fn user_command(line: &str) -> Command {
    // Where it is one command, it takes the shell's place, so that killing the one kills the other.
    let exec = if line.contains([';', '&', '|', '(', '{', '\n']) {
        ""
    } else {
        "exec env "
    };
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{exec}{line} \"$@\""), line]);
    command
}

/// Windows has no such shell, so the line is only split into words.
#[cfg(not(unix))]
pub fn user_command(line: &str) -> Command {
    let words = shlex::split(&line.replace('\\', "/")).unwrap_or_default();
    let mut command = Command::new(words.first().map_or(line, String::as_str));
    command.args(words.iter().skip(1));
    command
}

#[cfg(all(test, unix))]
#[test]
fn a_users_command_is_shell_text_and_its_arguments_are_not() {
    for line in [
        "printf %s",
        "A=1 printf '%s'",
        "true && printf %s",
        "f() { printf %s \"$1\"; }; f",
    ] {
        assert_eq!(
            user_command(line).arg("$(a); b").output().unwrap().stdout,
            b"$(a); b",
            "{line}"
        );
    }
}
