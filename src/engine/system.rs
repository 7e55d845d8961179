//! The engine's dealings with the operating system.

use std::path::Path;
use std::process::Command;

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
