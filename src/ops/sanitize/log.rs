//! Oclgrind's log, as findings at the user's lines. It reports in words only, so this is the one
//! place that reads them.

use super::report::{Culprit, Finding, FindingKind};
use crate::model::{Diagnostic, Severity, limits};
use crate::ops::debug::parse_item;
use crate::source::Bundle;
use std::collections::HashMap;
use std::fmt;

const FATAL: &str = "OCLGRIND FATAL ERROR";
const PAST_AN_ARRAY: &str = "Index (";

/// Why Oclgrind stopped looking.
#[derive(Clone, Debug, PartialEq)]
pub enum EarlyEnd {
    TooManyReports,
    Failed(String),
}

impl fmt::Display for EarlyEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooManyReports => f.write_str("it had too much to report"),
            Self::Failed(why) => f.write_str(why),
        }
    }
}

/// Oclgrind still says that such a launch succeeded.
pub fn early_end(log: &str) -> Option<EarlyEnd> {
    let mut from_fatal = log.lines().skip_while(|line| !line.starts_with(FATAL));
    if let Some(why) = from_fatal.nth(1) {
        return Some(EarlyEnd::Failed(
            if why.contains("needed to access private memory") {
                "it cannot follow a built-in that writes through a pointer, such as sincos or fract"
                    .into()
            } else {
                format!("{:.200}", why.trim())
            },
        ));
    }
    // The log has been trimmed since it was cut off.
    let is_cut_off = log.len() > limits::DRIVER_LOG_BYTES - 1024;
    (is_cut_off || log.contains("suppressing further errors")).then_some(EarlyEnd::TooManyReports)
}

/// A place in one of a bundle's files. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogPosition {
    pub file: usize,
    pub line: usize,
    pub column: Option<usize>,
}

impl LogPosition {
    /// Reads "At line 4 (column 17) of FILE:". The optimiser may leave 0 for either number.
    fn parse(text: &str) -> Option<Self> {
        let (line, rest) = text.strip_prefix("At line ")?.split_once(' ')?;
        let number = |text: &str| text.parse().ok().filter(|&number: &usize| number > 0);
        let column = rest.strip_prefix("(column ");
        Some(Self {
            file: Bundle::file_in(rest)?,
            line: number(line)?,
            column: column.and_then(|rest| number(rest.split_once(')')?.0)),
        })
    }
}

/// One report of the log.
pub struct LogEntry<'a> {
    title: &'a str,
    /// The indented lines below the title, without their indent.
    details: Vec<&'a str>,
}

pub fn entries(log: &str) -> Vec<LogEntry<'_>> {
    let mut entries: Vec<LogEntry<'_>> = Vec::new();
    for line in log.lines().filter(|line| !line.trim().is_empty()) {
        match entries.last_mut() {
            Some(entry) if line.starts_with(char::is_whitespace) => entry.details.push(line.trim()),
            _ => entries.push(LogEntry {
                title: line,
                details: Vec::new(),
            }),
        }
    }
    // An access that leaves both its array and its allocation is reported twice.
    entries.dedup_by(|next, last| {
        next.title.starts_with(PAST_AN_ARRAY)
            && last.title.starts_with("Invalid")
            && next.details == last.details
    });
    entries
}

/// Entries of one kind at one line are folded into the first.
pub fn findings(entries: &[LogEntry<'_>], bundle: &Bundle) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    let mut indices = HashMap::new();
    for entry in entries {
        let Some((kind, help)) = entry.classify() else {
            continue;
        };
        let positions = entry.positions(bundle);
        let first = positions.first();
        let key = (kind, first.map(|first| (first.file, first.line)));
        let index = *indices.entry(key).or_insert(findings.len());
        if index == findings.len() {
            let mut diagnostic = Diagnostic::new(Severity::Error, entry.message(&positions));
            diagnostic.place = first.and_then(|at| bundle.place(at.file, at.line, at.column));
            findings.push(Finding {
                kind,
                diagnostic: diagnostic.help(help),
                count: 0,
                culprit: entry.culprit(),
            });
        }
        findings[index].count += 1;
    }
    for finding in findings.iter_mut().filter(|finding| finding.count > 1) {
        finding.diagnostic.message += &format!(" (seen {} times)", finding.count);
    }
    findings
}

impl LogEntry<'_> {
    pub fn mentions(&self, text: &str) -> bool {
        self.details.iter().any(|line| line.contains(text))
    }

    /// Its kind and the next step. `None` for what is no finding.
    fn classify(&self) -> Option<(FindingKind, &'static str)> {
        use FindingKind::*;
        const CHECK_INDEX: &str = "check the index against the array's length";
        const CHECK_ACCESS: &str = "fix the kernel, or change the buffer's `access` in the project";
        let starts = |prefix: &str| self.title.starts_with(prefix);
        let has = |words: &str| self.title.contains(words);
        let is_store = || self.details.iter().any(|line| line.starts_with("store "));
        Some(match () {
            // Copying a struct copies its padding, which is no fault until it is used.
            _ if starts(FATAL) || starts("Uninitialized value written to private") => return None,
            _ if starts("Invalid read from write-only") => (InvalidRead, CHECK_ACCESS),
            _ if starts("Invalid write to read-only") => (InvalidWrite, CHECK_ACCESS),
            _ if starts("Invalid read") || starts("Invalid memory load") => {
                (InvalidRead, CHECK_INDEX)
            }
            _ if starts("Invalid write") || starts("Invalid memory store") => {
                (InvalidWrite, CHECK_INDEX)
            }
            _ if starts(PAST_AN_ARRAY) && is_store() => (InvalidWrite, CHECK_INDEX),
            _ if starts(PAST_AN_ARRAY) => (InvalidRead, CHECK_INDEX),
            _ if has("data race") => (
                Race,
                "put a barrier between the accesses, use an atomic, or give each work-item its own element",
            ),
            _ if has("divergence") || starts("Work-item finished without") => (
                Divergence,
                "every work-item of a group must reach the same barrier: move it out of the branch",
            ),
            _ if has("ninitialized") => (
                Uninitialised,
                "write the variable or the local memory before reading it",
            ),
            _ if starts("Invalid") || starts("Unaligned") => {
                (Other, "check the pointer and its type")
            }
            _ => return None,
        })
    }

    /// Its places in the user's files, by line: a race between two lines is one finding, whichever
    /// access came first.
    fn positions(&self, bundle: &Bundle) -> Vec<LogPosition> {
        let positions = self.details.iter().copied().filter_map(LogPosition::parse);
        let mut positions: Vec<_> = positions
            .filter(|at| at.file < bundle.files.len())
            .collect();
        positions.sort_by_key(|position| position.line);
        positions
    }

    /// The place of the plain read, if this is a race between one and an atomic function.
    pub fn read_racing_an_atomic(&self) -> Option<LogPosition> {
        if !self.title.starts_with("Read-write data race") {
            return None;
        }
        // Each side is a line for the work-item, one of LLVM's assembly, and one for the place.
        let side = |label: &str| {
            let start = self
                .details
                .iter()
                .position(|line| line.starts_with(label))?;
            Some((*self.details.get(start + 1)?, self.details.get(start + 2)))
        };
        let sides = [side("First entity:")?, side("Second entity:")?];
        if !sides.iter().any(|(code, _)| calls_an_atomic(code)) {
            return None;
        }
        let (_, place) = sides.iter().find(|(code, _)| code.contains(" = load "))?;
        LogPosition::parse((*place)?)
    }

    fn field(&self, label: &str) -> Option<&str> {
        let value = self
            .details
            .iter()
            .find_map(|line| line.strip_prefix(label));
        value.map(str::trim)
    }

    /// Each as "(3, 0, 0)".
    fn work_items(&self) -> Vec<String> {
        let work_item = |line: &&str| {
            let (ids, _) = line.split_once("Global(")?.1.split_once(')')?;
            Some(format!("({})", ids.replace(',', ", ")))
        };
        self.details.iter().filter_map(work_item).collect()
    }

    fn culprit(&self) -> Option<Culprit> {
        let position = self.details.iter().copied().find_map(LogPosition::parse);
        Some(Culprit {
            kernel: self.field("Kernel:")?.into(),
            item: parse_item(self.work_items().first()?)?,
            line: position.map(|position| (position.file, position.line)),
        })
    }

    fn message(&self, positions: &[LogPosition]) -> String {
        let without_address = self.title.split(" address 0x").next().unwrap_or_default();
        let mut message = without_address
            .replacen(" at ", " in ", 1)
            .replace("Controlflow depends on", "a branch or a call uses an")
            .replace("nitialized", "nitialised")
            .to_lowercase();
        if let Some(kernel) = self.field("Kernel:") {
            message += &format!(", in kernel `{kernel}`");
        }
        message += &match (&self.work_items()[..], self.field("Work-group:")) {
            ([first, second, ..], _) => format!(", between work-items {first} and {second}"),
            ([only], _) => format!(", by work-item {only}"),
            ([], Some(group)) => format!(", in work-group {group}"),
            ([], None) => String::new(),
        };
        if let [first, second, ..] = positions
            && first.line != second.line
        {
            message += &format!("; the other is at line {}", second.line);
        }
        message
    }
}

/// A built-in's name is mangled, as in `@_Z14atomic_cmpxchgPU3AS1Vjjj`.
fn calls_an_atomic(code: &str) -> bool {
    code.split_once("@_Z").is_some_and(|(_, mangled)| {
        let name = mangled.trim_start_matches(|c: char| c.is_ascii_digit());
        name.starts_with("atomic_") || name.starts_with("atom_")
    })
}
