//! Compilers' logs, mapped back to the user's files.

use super::Bundle;
use crate::model::{Diagnostic, Lines, Place, Program, Severity};
use crate::syntax::Span;
use crate::syntax::lex::is_word_char;
use std::ops::Range;

const MOST_DIAGNOSTICS: usize = 200;

const SEVERITIES: [(&str, Severity); 5] = [
    ("fatal error", Severity::Error),
    ("catastrophic error", Severity::Error),
    ("error", Severity::Error),
    ("warning", Severity::Warning),
    ("note", Severity::Note),
];

fn leading_number(text: &str) -> Option<(usize, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

/// The first name of a bundled file: which file, and where the name stands.
fn find_file(line: &str) -> Option<(usize, Range<usize>)> {
    let start = line.find(Program::FILE_PREFIX)?;
    let (index, rest) = leading_number(&line[start + Program::FILE_PREFIX.len()..])?;
    Some((index, start..line.len() - rest.strip_prefix(".cl")?.len()))
}

/// Reads `:3:8`, `", line 3` or `(3)`: the line, the column in bytes, and what follows.
fn position(text: &str) -> Option<(usize, Option<usize>, &str)> {
    let (line, rest) = leading_number(
        [":", "\", line ", "("]
            .iter()
            .find_map(|lead| text.strip_prefix(lead))?,
    )?;
    Some(match rest.strip_prefix(':').and_then(leading_number) {
        Some((column, rest)) => (line, Some(column), rest),
        None => (line, None, rest.trim_start_matches(')')),
    })
}

/// Splits `error: text`, which `ptxas` writes as `error   : text`.
fn severity(text: &str) -> Option<(Severity, &str)> {
    SEVERITIES.iter().find_map(|(word, severity)| {
        let (head, rest) = text.split_at_checked(word.len())?;
        Some((
            *severity,
            rest.trim_start()
                .strip_prefix(':')
                .filter(|_| head.eq_ignore_ascii_case(word))?
                .trim(),
        ))
    })
}

impl Bundle {
    /// The place of a line and byte column in the bundle's file `index`; without a column, the whole line.
    pub fn place(&self, index: usize, line: usize, column: Option<usize>) -> Option<Place> {
        let file = self.files.get(index)?;
        let name = file.path.to_string_lossy();
        let lines = Lines::new(&name, &file.text);
        // The compiler's copy has one more line break, where an error at the end of the file lands.
        let whole = lines
            .range(line)
            .or_else(|| lines.range(line.checked_sub(1)?))?;
        let text = &file.text[whole.clone()];
        let start =
            text.floor_char_boundary(column.map_or(text.len() - text.trim_start().len(), |at| {
                at.saturating_sub(1)
            }));
        let len = match column {
            Some(_) => text[start..]
                .find(|c| !is_word_char(c))
                .unwrap_or(text.len() - start)
                .max(1),
            None => text.len() - start,
        };
        Some(lines.place(whole.start + start..whole.start + start + len))
    }

    /// The last character of the source that this line of the stub includes. A compiler that meets the end of its
    /// input too early reports it there.
    fn end_of_source(&self, stub_line: usize) -> Option<Place> {
        let root = stub_line.checked_sub(self.program.prelude.lines().count() + 1)?;
        let file = &self.files[*self.program.roots.get(root)?];
        let end = file.text.trim_end().len();
        Some(Lines::new(&file.path.to_string_lossy(), &file.text).place(end.saturating_sub(1)..end))
    }

    /// Where a node of the tree stands. The prelude has no place.
    pub fn place_of(&self, span: Span) -> Option<Place> {
        self.place(
            span.file as usize,
            span.start.line as usize,
            Some(span.start.column as usize),
        )
    }

    /// The file that a driver's text names.
    pub fn file_in(text: &str) -> Option<usize> {
        find_file(text).map(|(index, _)| index)
    }
}

/// The line that a word such as `input.cl:3:8:` names, unless that is in one of the driver's own headers.
fn stub_line(word: &str) -> Option<usize> {
    let mut parts = word.strip_suffix(':')?.rsplitn(3, ':');
    parts.next()?.parse::<usize>().ok()?;
    let line = parts.next()?.parse().ok()?;
    (!parts.next()?.ends_with(".h")).then_some(line)
}

/// Reads a message of the linker or of `ptxas`, or one about the stub that includes the user's files.
fn parse_unplaced_line(line: &str, bundle: &Bundle) -> Option<Diagnostic> {
    let (severity, mut message) = line
        .char_indices()
        .filter(|(at, _)| *at == 0 || line[..*at].ends_with([' ', ':']))
        .take(12)
        .find_map(|(at, _)| severity(&line[at..]))?;
    if severity == Severity::Note || line.starts_with([' ', '\t']) {
        return None;
    }
    let mut place = None;
    if let Some((word, number)) = line
        .split(' ')
        .find_map(|word| Some((word, stub_line(word)?)))
    {
        // PoCL names its temporary file after the severity.
        message = message
            .split_once(word)
            .map_or(message, |(_, rest)| rest.trim_start());
        place = bundle.end_of_source(number);
    }
    Some(Diagnostic {
        place,
        ..Diagnostic::new(severity, message)
    })
}

fn parse_line(line: &str, bundle: &Bundle) -> Option<Diagnostic> {
    let located =
        find_file(line).and_then(|(index, name)| Some((index, position(&line[name.end..])?)));
    let Some((index, (number, column, rest))) = located else {
        return parse_unplaced_line(line, bundle);
    };
    let rest = rest
        .strip_prefix(" <Spelling=")
        .and_then(|rest| rest.split_once('>'))
        .map_or(rest, |(_, rest)| rest);
    let rest = rest.trim_start_matches([':', ' ']);
    let (severity, message) = severity(rest).or_else(|| Some((severity(line)?.0, rest)))?;
    let is_ours = message.starts_with("\"the header ");
    let mut diagnostic = Diagnostic::new(
        severity,
        if is_ours {
            message.trim_matches('"')
        } else {
            message
        },
    );
    diagnostic.place = bundle.place(index, number, column.filter(|_| !is_ours));
    Some(diagnostic)
}

pub fn diagnostics(log: &str, bundle: &Bundle) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = Vec::new();
    for diagnostic in log
        .lines()
        .filter_map(|line| parse_line(line, bundle))
        .take(MOST_DIAGNOSTICS)
    {
        // NVIDIA's compiler says this of every kernel, about its own option.
        if !found.contains(&diagnostic)
            && !diagnostic
                .message
                .contains("so overriding noinline attribute")
        {
            found.push(diagnostic);
        }
    }
    found
}

/// The raw log, with the user's paths in place of the copies' in `folder`.
pub fn readable_log(log: &str, folder: &str, bundle: &Bundle) -> String {
    let mut out = String::new();
    let mut rest = log.trim();
    while let Some((index, name)) = find_file(rest) {
        let before = &rest[..name.start];
        out += before
            .trim_end_matches(['/', '\\'])
            .strip_suffix(folder)
            .unwrap_or(before);
        out += &bundle
            .files
            .get(index)
            .map_or(rest[name.clone()].into(), |file| {
                file.path.to_string_lossy()
            });
        rest = &rest[name.end..];
    }
    out + rest
}

/// The bytes of registers that `ptxas` reports a kernel to store on its stack.
pub fn spilled_bytes(log: &str, kernel: &str) -> Option<u64> {
    let (_, after) = log.split_once(&format!("Function properties for {kernel}\n"))?;
    let (count, rest) = leading_number(after.split_once("stack frame, ")?.1)?;
    rest.starts_with(" bytes spill stores")
        .then_some(count as u64)
}

/// The registers that `ptxas` reports for a kernel.
pub fn registers(log: &str, kernel: &str) -> Option<u32> {
    let (_, after) = log.split_once(&format!("entry function '{kernel}'"))?;
    let (count, rest) = leading_number(after.split_once("Used ")?.1)?;
    rest.starts_with(" registers").then_some(count as u32)
}
