//! Compares what a command printed with what the manual shows, apart from what varies.
//!
//! A shown line `...` stands for any lines. Spacing, times and the device's name may differ, and so
//! may every number from a command that measures. A command fails exactly if an error is shown.

use crate::support::*;

/// The device on which the manual's examples were run.
const MANUALS_DEVICE: &str = "pthread-skylake-avx512-AMD EPYC";

/// Their numbers depend on the machine.
const MEASURING_COMMANDS: [&str; 6] = ["bench", "compare", "tune", "peak", "devices", "inspect"];

/// Whether these appear depends on how busy the machine is.
const NOTES_THAT_COME_AND_GO: [&str; 2] = ["is too short to tell", "this driver's events gave"];

#[derive(Debug)]
enum Word {
    Text(String),
    Fraction(f64),
    /// A number that may differ.
    Measured,
}

impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => a == b,
            // Processors round differently.
            (Self::Fraction(a), Self::Fraction(b)) => (a - b).abs() <= 1e-4 * a.abs(),
            (Self::Measured, Self::Measured) => true,
            _ => false,
        }
    }
}

type Line = Vec<Word>;

fn is_unit_of_time(word: &str) -> bool {
    ["ns", "µs", "ms", "s"].contains(&word.trim_end_matches([',', ';', '.', ':', ')']))
}

fn words(line: &str, is_measuring: bool) -> Line {
    // The rest of this sentence tells how the sampling happened to end.
    let line = if line.starts_with("Timed by ") {
        "Timed by"
    } else {
        line
    };
    // Which of two close candidates wins a search varies too.
    let is_measuring = is_measuring || line.starts_with("note: tuned for ");
    let line = line.replace(DEVICE_NAME.as_str(), "DEVICE");
    let line = line.replace(MANUALS_DEVICE, "DEVICE");
    let mut rest = line.split_whitespace().peekable();
    let mut words = Vec::new();
    while let Some(word) = rest.next() {
        let has_digit = word.contains(|c: char| c.is_ascii_digit());
        let is_time = has_digit && rest.next_if(|next| is_unit_of_time(next)).is_some();
        let fraction = word.trim_end_matches(',').parse().ok();
        words.push(match fraction {
            _ if is_time || (is_measuring && has_digit) => Word::Measured,
            Some(value) if word.contains('.') => Word::Fraction(value),
            _ => Word::Text(word.to_owned()),
        });
    }
    words
}

fn steady_lines<'a>(lines: impl Iterator<Item = &'a str>, is_measuring: bool) -> Vec<Line> {
    lines
        .filter(|line| {
            !NOTES_THAT_COME_AND_GO
                .iter()
                .any(|note| line.contains(note))
        })
        .map(|line| words(line, is_measuring))
        .filter(|words| !words.is_empty())
        .collect()
}

fn lines_agree(shown: &[Line], printed: &[Line]) -> bool {
    let Some((first, rest)) = shown.split_first() else {
        return printed.is_empty();
    };
    if *first == [Word::Text("...".into())] {
        return (0..=printed.len()).any(|skipped| lines_agree(rest, &printed[skipped..]));
    }
    printed.first() == Some(first) && lines_agree(rest, &printed[1..])
}

pub fn agrees(command: &str, shown: &[&str], printed: &Printed) -> bool {
    let is_measuring = MEASURING_COMMANDS
        .iter()
        .any(|name| command.contains(&format!("clpad {name}")));
    let mut shown = shown.to_vec();
    let shows_error = shown.iter().any(|line| line.starts_with("error"));
    let mut has_right_code = shows_error != (printed.code == Some(0));

    // A verdict on speed, and the exit code that follows from it, can change on a busy machine.
    if let Some(header) = shown.iter().position(|line| line.ends_with("  Baseline")) {
        shown.splice(header + 1.., ["..."]);
        has_right_code = matches!(printed.code, Some(0 | 1));
    }
    let shown = steady_lines(shown.into_iter(), is_measuring);
    has_right_code && lines_agree(&shown, &steady_lines(printed.stdout.lines(), is_measuring))
}

fn run_agrees(shown: &[&str], code: i32, text: &str) -> bool {
    let printed = Printed {
        code: Some(code),
        stdout: text.into(),
        stderr: String::new(),
    };
    agrees("clpad run .", shown, &printed)
}

#[test]
fn a_time_may_differ_and_a_result_may_not() {
    assert!(run_agrees(&["max 6 in 1.20 s"], 0, "max 6 in 31 ms\n"));
    assert!(!run_agrees(&["max 6 in 1.20 s"], 0, "max 7 in 31 ms\n"));
    assert!(!run_agrees(&["mean 0.54"], 0, "mean 0.55\n"));
}

#[test]
fn a_tuned_value_may_differ_and_its_name_may_not() {
    let shown = ["note: tuned for it: group = 64"];
    assert!(run_agrees(&shown, 0, "note: tuned for it: group = 16\n"));
    assert!(!run_agrees(&shown, 0, "note: tuned for it: rows = 64\n"));
}

#[test]
fn only_an_ellipsis_leaves_lines_out() {
    assert!(run_agrees(
        &["one", "...", "four"],
        0,
        "one\ntwo\nthree\nfour\n"
    ));
    assert!(!run_agrees(&["one", "...", "four"], 0, "one\ntwo\n"));
    assert!(!run_agrees(&["one"], 0, "one\ntwo\n"));
}

#[test]
fn a_command_fails_exactly_if_an_error_is_shown() {
    assert!(run_agrees(&["error: no"], 2, "error: no\n"));
    assert!(!run_agrees(&["error: no"], 0, "error: no\n"));
    assert!(!run_agrees(&["..."], 2, "error: no\n"));
}
