//! Linux and macOS.

use rustix::process::{Pid, Signal, kill_process};
use std::fmt::Debug;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

/// A copy that keeps the modification time still changes this.
pub(super) fn replaced_at(meta: &Metadata) -> impl Debug {
    (meta.ctime(), meta.ctime_nsec())
}

/// Only Windows opens consoles for programs.
pub fn without_new_console(command: &mut Command) -> &mut Command {
    command
}

/// Starts a program that works for clpad, and that the user does not see.
pub fn spawn_helper(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Puts another program in this one's place, and returns only if it cannot.
pub fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// A desktop opens no terminal for the window.
pub fn close_own_console() {}

/// Whether what is written to standard error can be read afterwards. A desktop keeps it in its log.
pub fn has_standard_error() -> bool {
    true
}

/// The process is spared the terminal's Ctrl-C. On Linux it gets SIGTERM when the thread that starts it ends.
pub fn end_with_this_thread(command: &mut Command) {
    command.process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: one system call, which allocates nothing.
    unsafe {
        use rustix::process::set_parent_process_death_signal;
        command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?))
    };
}

/// With a signal that lets it clean up.
pub fn ask_to_end(child: &mut Child) {
    if matches!(child.try_wait(), Ok(None)) {
        let _ = kill_process(Pid::from_child(child), Signal::TERM);
    }
}

/// A command line that the user wrote, as Git runs one. Added arguments are not read by the shell.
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
