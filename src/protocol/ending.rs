//! How a worker died. SSH reports a signal and a dropped link alike, so a remote worker's parent says it by exit code.

use crate::model::Cause;
use std::process::ExitStatus;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Segfault,
    Aborted,
    Killed,
    DividedByZero,
    Unreachable,
}

impl Ending {
    const ALL: [Self; 5] = [
        Self::Segfault,
        Self::Aborted,
        Self::Killed,
        Self::DividedByZero,
        Self::Unreachable,
    ];

    /// Clear of the codes of shells and of ssh.
    pub fn exit_code(self) -> u8 {
        200 + self as u8
    }

    pub fn of_exit_code(code: i32) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|ending| i32::from(ending.exit_code()) == code)
    }

    #[cfg(unix)]
    pub fn of(status: ExitStatus) -> Option<Self> {
        Some(
            match std::os::unix::process::ExitStatusExt::signal(&status)? {
                libc::SIGSEGV | libc::SIGBUS => Self::Segfault,
                libc::SIGABRT => Self::Aborted,
                libc::SIGKILL | libc::SIGTERM => Self::Killed,
                libc::SIGFPE => Self::DividedByZero,
                libc::SIGILL | libc::SIGTRAP => Self::Unreachable,
                _ => return None,
            },
        )
    }

    /// The codes are NTSTATUS values, but for the C runtime's 3.
    #[cfg(windows)]
    pub fn of(status: ExitStatus) -> Option<Self> {
        Some(match status.code()? as u32 {
            0xC000_0005 | 0xC000_00FD => Self::Segfault,
            0xC000_0409 | 3 => Self::Aborted,
            0xC000_0094 => Self::DividedByZero,
            0xC000_001D | 0x8000_0003 => Self::Unreachable,
            _ => return None,
        })
    }

    /// The system kills a process that takes too much memory.
    pub fn likely_cause(self) -> Option<Cause> {
        (self == Self::Killed).then_some(Cause::OutOfMemory)
    }

    /// What follows "the worker".
    pub fn text(self) -> &'static str {
        match self {
            Self::Segfault => "crashed with a segmentation fault",
            Self::Aborted => "crashed, aborted by the driver",
            Self::Killed => "was killed, by someone or because memory ran out",
            Self::DividedByZero => "crashed on an integer division by zero",
            Self::Unreachable => "crashed on code that the compiler took to be unreachable",
        }
    }
}
