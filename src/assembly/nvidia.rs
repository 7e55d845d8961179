//! PTX, which NVIDIA's driver gives as a program's binary, and SASS, as `nvdisasm` prints it.

use super::code::{KernelCode, Language, SourceLine};
use super::directives::{FileTable, FunctionCollector};

/// The chip that PTX is for, as in `sm_90`. `None` for a text that is not PTX.
pub fn target(ptx: &str) -> Option<&str> {
    let rest = ptx.lines().find_map(|line| line.strip_prefix(".target "))?;
    let name = rest.split(',').next()?.trim();
    let is_plain = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (name.starts_with("sm_") && is_plain).then_some(name)
}

/// As in 90 for `sm_90a`.
pub fn capability(target: &str) -> Option<u32> {
    target
        .trim_matches(|c: char| !c.is_ascii_digit())
        .parse()
        .ok()
}

/// The name in a function's first line, and whether it is a kernel.
fn function_head(line: &str) -> Option<(&str, bool)> {
    let (rest, is_kernel) = match line.split_once(".entry ") {
        Some((_, rest)) => (rest, true),
        None => (line.split_once(".func ")?.1.trim_start(), false),
    };
    let after_result = match rest.strip_prefix('(') {
        Some(result) => result.split_once(')')?.1,
        None => rest,
    };
    Some((after_result.split('(').next()?.trim(), is_kernel))
}

pub fn read_ptx(ptx: &str) -> Vec<KernelCode> {
    let files = FileTable::of(ptx);
    let mut collector = FunctionCollector::default();
    let mut head = None;
    let mut is_in_body = false;
    let mut statement = String::new();
    for whole in ptx.lines() {
        let line = whole.split("//").next().unwrap_or_default().trim();
        if !is_in_body {
            head = function_head(line).or(head.filter(|_| !line.ends_with(';')));
            if let Some((name, is_kernel)) = head.take_if(|_| line == "{") {
                collector.begin(name, is_kernel);
                is_in_body = true;
            }
        } else if whole.trim_end() == "}" {
            is_in_body = false;
        } else if let Some(words) = line
            .strip_prefix(".loc")
            .filter(|rest| !rest.starts_with("al"))
        {
            collector.source = files.locate(words);
        } else if let Some(label) = line.strip_suffix(':') {
            collector.label = Some(label.into());
        } else {
            statement += line.trim_start_matches('{').trim_end_matches('}');
            statement.push(' ');
            while let Some((finished, rest)) = statement.split_once(';') {
                if !finished.trim_start().starts_with('.') {
                    collector.push(finished);
                }
                statement = rest.into();
            }
        }
    }
    code_of(&collector, Language::Ptx)
}

/// Reads `File "PATH", line 5 inlined at "PATH", line 10`, and gives the first place that is the user's.
fn sass_source(comment: &str) -> Option<SourceLine> {
    comment.split(" inlined at ").find_map(|place| {
        let (path, line) = place.rsplit_once(", line ")?;
        SourceLine::new(path, line.trim().parse().ok()?)
    })
}

pub fn read_sass(sass: &str) -> Vec<KernelCode> {
    let mut collector = FunctionCollector::default();
    // An inlined instruction has a comment for each call that leads to it, the innermost first.
    let mut is_located = false;
    for line in sass.lines().map(str::trim) {
        if let Some(name) = line
            .strip_prefix(".text.")
            .and_then(|rest| rest.strip_suffix(':'))
        {
            collector.begin(name, true);
        } else if let Some(comment) = line.strip_prefix("//## ") {
            if !is_located {
                collector.source = sass_source(comment);
                is_located = collector.source.is_some();
            }
        } else if let Some((_, text)) = line
            .strip_prefix("/*")
            .and_then(|rest| rest.split_once("*/"))
        {
            collector.push(text.trim_end_matches([' ', ';']));
            is_located = false;
        } else if let Some(label) = line.strip_suffix(':') {
            let is_entry = collector
                .functions
                .last()
                .is_some_and(|function| function.name == label);
            collector.label = (!is_entry).then(|| label.into());
        }
    }
    let mut kernels = code_of(&collector, Language::Sass);
    for kernel in &mut kernels {
        drop_padding(kernel);
    }
    kernels
}

/// A kernel ends in a jump to itself and some `NOP`s, which never run.
fn drop_padding(kernel: &mut KernelCode) {
    let instructions = &mut kernel.instructions;
    while instructions.pop_if(|last| last.text == "NOP").is_some() {}
    instructions.pop_if(|last| {
        last.label
            .as_ref()
            .is_some_and(|label| last.text == format!("BRA `({label})"))
    });
}

fn code_of(collector: &FunctionCollector, language: Language) -> Vec<KernelCode> {
    let kernels = collector.kernels().into_iter();
    kernels
        .map(|(name, instructions)| KernelCode::new(name, language, instructions))
        .collect()
}
