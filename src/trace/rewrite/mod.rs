//! Rewriting a kernel, and the functions that it reaches, so that they record what they do.
//!
//! `rewriter` has the type, and each other file adds one part of its work. The functions return source text.

mod access;
mod call;
mod counting;
mod declaration;
mod expression;
mod function;
mod rewriter;
mod statement;

pub use rewriter::Detail;

use super::call_graph::{CallGraph, Untraceable};
use super::memory::MemoryModel;
use super::sites::SiteMap;
use super::types::Types;
use crate::syntax::tree::{TopLevel, TranslationUnit};
use crate::syntax::{self, lex, print};
use rewriter::Rewriter;

const COMMON: &str = include_str!("../../../kernels/tools/rewritten.cl");
const RECORDER: &str = include_str!("../../../kernels/tools/recorder.cl");
const PROFILER: &str = include_str!("../../../kernels/tools/profiler.cl");

/// A program with one kernel, [`Self::NAME`]. It takes the original's arguments, and then those of `control::buffers`.
#[derive(Debug)]
pub struct RecordingKernel {
    pub source: String,
    pub map: SiteMap,
    /// Whether groups may take their work from a counter in global memory.
    pub may_share_a_queue: bool,
}

impl RecordingKernel {
    pub const NAME: &str = function::KERNEL_NAME;
}

pub fn rewrite(
    unit: &TranslationUnit,
    kernel: &str,
    detail: Detail,
) -> Result<RecordingKernel, Untraceable> {
    syntax::on_deep_stack(|| {
        let graph = CallGraph::of(unit, kernel)?;
        let types = Types::new(&unit.symbols, &graph.functions);
        let memory = MemoryModel::new(&types, &graph);
        let has_packed_structs = lex::tokens(&print::unit(unit))
            .any(|token| matches!(token.text, "packed" | "__packed__" | "pack"));
        let mut rewriter = Rewriter::new(&graph, &types, &memory, detail, has_packed_structs);

        let mut program = String::new();
        for item in &unit.items {
            program += &match item {
                TopLevel::Function(function) => rewriter.function(function),
                TopLevel::Declaration(declaration) => rewriter.outer_declaration(declaration),
                TopLevel::Verbatim(_) | TopLevel::Unreadable(_) => print::top_level(item),
            };
        }
        program += &rewriter.globals();
        Ok(RecordingKernel {
            source: format!(
                "{}\n{};\n{program}",
                runtime(&rewriter),
                function::ADD_GLOBALS
            ),
            may_share_a_queue: rewriter.may_share_a_queue(),
            map: rewriter.map,
        })
    })
}

/// The functions that the rewritten source calls, after the macros that they need.
fn runtime(rewriter: &Rewriter<'_>) -> String {
    let regions = rewriter.memory.regions.len().max(1);
    let common = format!("#define CLPAD_REGIONS {regions}\n{COMMON}");
    if rewriter.is_counting() {
        return common + &rewriter.counter_macros() + PROFILER;
    }
    format!(
        "{common}#define CLPAD_DEPTH {}\n#define CLPAD_KNOWS_ALL_MEMORY {}\n#define CLPAD_SEEKS_NAN {}\n{RECORDER}",
        rewriter.graph.depth,
        u8::from(rewriter.memory.is_complete),
        u8::from(rewriter.detail == Detail::Operands),
    )
}
