//! Rewriting a kernel so that every work-item stores one expression, as it is after one line.
//!
//! The expression is put into the tree as text, and the printed tree is parsed again. That resolves its names as the
//! compiler will.

mod expression;
mod inject;
mod purity;
mod source;

use super::call_graph::{CallGraph, Untraceable};
use super::types::Types;
use crate::model::{Elem, Program};
use crate::syntax::tree::{FunctionDefinition, TopLevel, TranslationUnit};
use crate::syntax::{self, CompilerMacros, Span, print};

#[derive(Clone, Copy, Debug)]
pub struct ProbeTarget<'a> {
    pub file: u32,
    pub line: u32,
    pub expression: &'a str,
}

/// A program with one kernel, [`Self::NAME`]. It takes the original's arguments, and then two buffers with an element
/// for each work-item: its value, and a `uchar` that says whether it reached the line.
#[derive(Debug)]
pub struct ProbingKernel {
    pub source: String,
    pub elem: Elem,
}

impl ProbingKernel {
    pub const NAME: &str = source::KERNEL_NAME;
}

impl ProbeTarget<'_> {
    fn lies_in(&self, function: &FunctionDefinition) -> bool {
        let Span { file, start, end } = function.span;
        file == self.file && (start.line..=end.line).contains(&self.line)
    }

    /// Whether a kernel can run the line. One that cannot be traced says why only if it is rewritten.
    pub fn is_reached_by(&self, unit: &TranslationUnit, kernel: &str) -> bool {
        match CallGraph::of(unit, kernel) {
            Ok(graph) => graph
                .functions
                .iter()
                .any(|function| self.lies_in(function)),
            Err(_) => true,
        }
    }
}

/// An error without a span is about the target's line.
pub fn rewrite(
    program: &Program,
    macros: &CompilerMacros,
    unit: &TranslationUnit,
    kernel: &str,
    target: ProbeTarget<'_>,
) -> Result<ProbingKernel, Untraceable> {
    syntax::on_deep_stack(|| {
        let graph = CallGraph::of(unit, kernel)?;
        let mut functions = graph.functions.iter();
        let Some(&host) = functions.find(|function| target.lies_in(function)) else {
            return Err(Untraceable::here(format!(
                "`{kernel}` does not run this line"
            )));
        };
        let no_statement = || Untraceable::here("this line has no statement");
        let first_point = inject::first_point(host, target.line).ok_or_else(no_statement)?;
        let expanded = expression::expand(program, macros, first_point, target.expression)?;

        let mut edited = unit.clone();
        for item in &mut edited.items {
            if let TopLevel::Function(function) = item
                && function.span == host.span
                && graph.has(function.name())
            {
                inject::add_points(function, target.line, &expanded);
            }
        }
        let edited = parse(&print::unit(&edited), target.expression)?;
        let graph =
            CallGraph::of(&edited, kernel).map_err(|error| Untraceable::here(error.reason))?;
        let types = Types::new(&edited.symbols, &graph.functions);
        let points = expression::check_points(&graph, &types, target.expression)?;
        Ok(ProbingKernel {
            source: source::write(&edited, &graph, &points),
            elem: points.elem,
        })
    })
}

fn parse(text: &str, expression: &str) -> Result<TranslationUnit, Untraceable> {
    let program = Program {
        files: vec![text.into()],
        roots: vec![0],
        ..Program::default()
    };
    let source = syntax::preprocess(&program, &CompilerMacros::default());
    let unit = syntax::parse(source.map_err(|error| Untraceable::here(error.message))?);
    let is_at_point = |line: u32| {
        let line = text.lines().nth(line.saturating_sub(1) as usize);
        line.is_some_and(|line| line.contains(inject::POINT))
    };
    match unit
        .errors
        .iter()
        .find(|error| is_at_point(error.span.start.line))
    {
        Some(error) => Err(Untraceable::here(format!(
            "`{expression}` is not an expression: {}",
            error.message
        ))),
        None => Ok(unit),
    }
}
