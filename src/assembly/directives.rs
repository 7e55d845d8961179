//! What the assemblers' texts share: functions, labels, and the directives `.file` and `.loc`.

use super::code::{Instruction, SourceLine};
use std::collections::HashMap;

/// Each `.file` directive's number, and the rest of its line.
pub struct FileTable<'a>(HashMap<&'a str, &'a str>);

impl<'a> FileTable<'a> {
    pub fn of(text: &'a str) -> Self {
        let entry = |line: &'a str| {
            let rest = line.trim().strip_prefix(".file")?;
            rest.trim_start().split_once(char::is_whitespace)
        };
        Self(text.lines().filter_map(entry).collect())
    }

    /// `words` follow `.loc`. Code from a built-in function goes by the line that it is inlined at, where that is said.
    pub fn locate(&self, words: &str) -> Option<SourceLine> {
        let place = |words: &str| {
            let mut words = words.split_whitespace();
            let path = self.0.get(words.next()?)?;
            SourceLine::new(path, words.next()?.parse().ok()?)
        };
        place(words).or_else(|| place(words.split_once("inlined_at")?.1))
    }
}

#[derive(Default)]
pub struct AssembledFunction {
    pub name: String,
    pub is_kernel: bool,
    pub instructions: Vec<Instruction>,
}

/// Gathers instructions, each with the label and the line that came before it.
#[derive(Default)]
pub struct FunctionCollector {
    pub functions: Vec<AssembledFunction>,
    pub label: Option<String>,
    pub source: Option<SourceLine>,
}

impl FunctionCollector {
    pub fn begin(&mut self, name: &str, is_kernel: bool) {
        self.functions.push(AssembledFunction {
            name: name.into(),
            is_kernel,
            instructions: Vec::new(),
        });
        self.label = (!is_kernel).then(|| name.into());
        self.source = None;
    }

    pub fn push(&mut self, text: &str) {
        let words: Vec<&str> = text.split_whitespace().collect();
        if let Some(function) = self.functions.last_mut() {
            function.instructions.push(Instruction {
                label: self.label.take(),
                text: words.join(" "),
                source: self.source,
            });
        }
    }

    /// Each kernel's name and its instructions, followed by those of the functions that they name.
    pub fn kernels(&self) -> Vec<(&str, Vec<Instruction>)> {
        let helpers = self.functions.iter().filter(|function| !function.is_kernel);
        let helpers: HashMap<&str, &AssembledFunction> = helpers
            .map(|function| (&*function.name, function))
            .collect();
        let with_callees = |kernel: &AssembledFunction| {
            let mut waiting = helpers.clone();
            let mut all = kernel.instructions.clone();
            let mut next = 0;
            while let Some(instruction) = all.get(next) {
                let words = instruction
                    .text
                    .split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c));
                let called: Vec<_> = words
                    .skip(1)
                    .filter_map(|word| waiting.remove(word))
                    .collect();
                all.extend(
                    called
                        .into_iter()
                        .flat_map(|function| function.instructions.clone()),
                );
                next += 1;
            }
            all
        };
        let kernels = self.functions.iter().filter(|function| function.is_kernel);
        kernels
            .map(|kernel| (&*kernel.name, with_callees(kernel)))
            .collect()
    }
}
