//! Oclgrind's log, as findings at the user's lines.

use super::{Finding, FindingKind};
use crate::model::{Diagnostic, Severity};
use crate::source::Bundle;

const FATAL: &str = "OCLGRIND FATAL ERROR";

const PAST_AN_ARRAY: &str = "Index (";

fn classify(report: &[&str]) -> Option<(FindingKind, &'static str)> {
    use FindingKind::*;
    let (title, is_store) = (
        report[0],
        report.iter().any(|line| line.trim().starts_with("store ")),
    );
    Some(match title {
        _ if title.starts_with(FATAL) => return None,
        _ if title.starts_with("Invalid read") || title.starts_with("Invalid memory load") => {
            (InvalidRead, "check the index against the array's length")
        }
        _ if title.starts_with("Invalid write") || title.starts_with("Invalid memory store") => {
            (InvalidWrite, "check the index against the array's length")
        }
        _ if title.starts_with(PAST_AN_ARRAY) => (
            if is_store { InvalidWrite } else { InvalidRead },
            "check the index against the array's length",
        ),
        _ if title.contains("data race") => (
            Race,
            "put a barrier between the accesses, use an atomic, or give each work-item its own element",
        ),
        _ if title.contains("divergence") || title.starts_with("Work-item finished without") => (
            Divergence,
            "every work-item of a group must reach the same barrier: move it out of the branch",
        ),
        // Copying a struct copies its padding, which is no fault until it is used.
        _ if title.starts_with("Uninitialized value written to private") => return None,
        _ if title.contains("ninitialized") => (
            Uninitialised,
            "write the variable or the local memory before reading it",
        ),
        _ if title.starts_with("Invalid") || title.starts_with("Unaligned") => {
            (Other, "check the pointer and its type")
        }
        _ => return None,
    })
}

/// Why Oclgrind stopped looking, if it did. It still says that the launch succeeded.
pub fn gave_up(log: &str) -> Option<String> {
    let mut from_fatal = log.lines().skip_while(|line| !line.starts_with(FATAL));
    match from_fatal.nth(1).map(str::trim) {
        Some(why) if why.contains("needed to access private memory") => Some(
            "it cannot follow a built-in that writes through a pointer, such as sincos or fract"
                .into(),
        ),
        Some(why) => Some(format!("{why:.200}")),
        None => log
            .contains("suppressing further errors")
            .then(|| "it stops after 1000 reports".into()),
    }
}

/// Each report starts at a line with no indent. Reports of one kind at one line are folded into the first.
pub fn parse(log: &str, bundle: &Bundle) -> Vec<Finding> {
    let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    let mut findings: Vec<Finding> = Vec::new();
    let mut blocks: Vec<_> = lines
        .chunk_by(|_, next| next.starts_with(char::is_whitespace))
        .collect();
    // An access that leaves both its array and its allocation is reported twice.
    blocks.dedup_by(|next, last| {
        next[0].starts_with(PAST_AN_ARRAY)
            && last[0].starts_with("Invalid")
            && next[1..] == last[1..]
    });
    for block in blocks {
        let Some((kind, help)) = classify(block) else {
            continue;
        };
        let place = |line: &&str| {
            let (number, rest) = line.trim().strip_prefix("At line ")?.split_once(' ')?;
            let column = rest
                .strip_prefix("(column ")
                .and_then(|rest| rest.split_once(')')?.0.parse().ok());
            bundle.place(
                Bundle::file_in(rest)?,
                number.parse().ok()?,
                column.filter(|&column| column > 0),
            )
        };
        let mut places: Vec<_> = block.iter().filter_map(place).collect();
        // A race between two lines is one finding, whichever access came first.
        places.sort_by_key(|place| place.line);
        let line = places
            .first()
            .map(|place| (place.file.as_str(), place.line));
        if let Some(known) = findings
            .iter_mut()
            .find(|known| known.kind == kind && known.line() == line)
        {
            known.count += 1;
            continue;
        }
        let field = |name: &str| {
            block
                .iter()
                .find_map(|line| line.trim().strip_prefix(name))
                .map(str::trim)
        };
        let items = block.iter().filter_map(|line| {
            Some(format!(
                "({})",
                line.split_once("Global(")?
                    .1
                    .split_once(')')?
                    .0
                    .replace(',', ", ")
            ))
        });
        let mut message = block[0]
            .split(" address 0x")
            .next()
            .unwrap_or_default()
            .replacen(" at ", " in ", 1)
            .replace("Controlflow depends on", "a branch or a call uses an")
            .replace("nitialized", "nitialised")
            .to_lowercase();
        message += &field("Kernel:")
            .map(|kernel| format!(", in kernel `{kernel}`"))
            .unwrap_or_default();
        message += &match &items.collect::<Vec<_>>()[..] {
            [] => field("Work-group:")
                .map(|group| format!(", in work-group {group}"))
                .unwrap_or_default(),
            [item] => format!(", by work-item {item}"),
            [first, second, ..] => format!(", between work-items {first} and {second}"),
        };
        message += &places
            .get(1)
            .filter(|other| other.line != places[0].line)
            .map(|other| format!("; the other is at line {}", other.line))
            .unwrap_or_default();
        let diagnostic = Diagnostic {
            place: places.into_iter().next(),
            ..Diagnostic::new(Severity::Error, message).help(help)
        };
        findings.push(Finding {
            kind,
            diagnostic,
            count: 1,
        });
    }
    for finding in findings.iter_mut().filter(|finding| finding.count > 1) {
        finding.diagnostic.message += &format!(" (seen {} times)", finding.count);
    }
    findings
}
