//! A program with only some of its kernels, which builds sooner. Every line stays where it was.

use crate::model::{Lines, Program};
use crate::syntax::LineColumn;
use crate::syntax::lex::{self, directives};
use crate::syntax::tree::{FunctionDefinition, TranslationUnit};
use std::collections::HashMap;
use std::ops::Range;

/// The bytes of a kernel's definition, if it is written out and holds nothing that the rest of the source may need.
fn removable_bytes(
    text: &str,
    lines: &Lines<'_>,
    kernel: &FunctionDefinition,
) -> Option<Range<usize>> {
    let offset =
        |at: LineColumn| Some(lines.range(at.line as usize)?.start + at.column as usize - 1);
    let bytes = offset(kernel.span.start)?..offset(kernel.span.end)?;
    let written = text.get(bytes.clone())?;
    let first = lex::tokens(written).next()?.text;
    let is_written_out = matches!(first, "kernel" | "__kernel" | "__attribute__")
        && written.ends_with('}')
        && kernel.body.span.file == kernel.span.file;
    let mut open_conditions = 0;
    for directive in directives(written) {
        match directive.word {
            "if" | "ifdef" | "ifndef" => open_conditions += 1,
            "else" | "elif" if open_conditions > 0 => {}
            "endif" if open_conditions > 0 => open_conditions -= 1,
            "pragma"
                if directive
                    .rest
                    .first()
                    .is_some_and(|token| token.text.contains("unroll")) => {}
            _ => return None,
        }
    }
    (is_written_out && open_conditions == 0).then_some(bytes)
}

/// `None` if no kernel can be left out. One stays if anything else names it, or if a macro or a repeated header makes it.
pub fn with_only_kernels(
    program: &Program,
    unit: &TranslationUnit,
    wanted: &[&str],
) -> Option<Program> {
    if !unit.errors.is_empty() {
        return None;
    }
    let mut mentions: HashMap<&str, usize> = HashMap::new();
    for text in program
        .files
        .iter()
        .map(|text| &**text)
        .chain([&*program.prelude])
    {
        for token in lex::tokens(text) {
            *mentions.entry(token.text).or_default() += 1;
        }
    }
    let is_unwanted = |function: &&FunctionDefinition| {
        let name = function.name();
        function.is_kernel() && !wanted.contains(&name) && mentions.get(name) == Some(&1)
    };
    let mut subset = program.clone();
    for (index, text) in program.files.iter().enumerate() {
        let lines = Lines::new("", text);
        let kernels = unit
            .functions()
            .filter(|function| function.span.file as usize == index);
        let removed = kernels
            .filter(is_unwanted)
            .filter_map(|kernel| removable_bytes(text, &lines, kernel));
        let mut bytes = text.as_bytes().to_vec();
        for range in removed {
            for byte in bytes[range]
                .iter_mut()
                .filter(|byte| !matches!(byte, b'\n' | b'\r'))
            {
                *byte = b' ';
            }
        }
        subset.files[index] = String::from_utf8(bytes).ok()?.into();
    }
    (subset != *program).then_some(subset)
}
