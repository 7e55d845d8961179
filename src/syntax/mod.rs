//! OpenCL C 1.2 to 3.0 as a tree.
//!
//! ```text
//! text ─ lex, scan ─► lexemes ─ preprocess ─► lexemes ─ parse ─► tree and symbols ─ print ─► text
//! ```
//!
//! Any text gives a tree. What cannot be read stays in it as lexemes, with an error that says where and why. The
//! driver's compiler remains the judge of what is valid, so nothing here checks types.

mod constant;
mod edit;
mod keywords;
pub mod lex;
mod lexeme;
mod parse;
mod preprocess;
pub mod print;
mod scan;
#[allow(
    dead_code,
    reason = "the tree is whole, though no tool reads all of it"
)]
pub mod symbols;
#[cfg(test)]
mod tests;
#[allow(
    dead_code,
    reason = "the tree is whole, though no tool reads all of it"
)]
pub mod tree;
pub mod walk;

pub use constant::integer_value;
pub use lexeme::{Lexeme, LineColumn, Span, SyntaxError};
pub use preprocess::{CompilerMacros, Preprocessed};

use crate::model::Program;
use tree::TranslationUnit;

/// Room for the deepest nesting that the limits allow, in a build without optimisation.
const STACK_BYTES: usize = 64 << 20;

/// Expands the program's includes, conditions and macros. Only a source that expands without end is an error.
pub fn preprocess(
    program: &Program,
    compiler: &CompilerMacros,
) -> Result<Preprocessed, SyntaxError> {
    on_deep_stack(|| preprocess::run(program, compiler))
}

pub fn parse(source: Preprocessed) -> TranslationUnit {
    let mut unit = on_deep_stack(|| parse::translation_unit(&source.lexemes));
    unit.errors.splice(..0, source.errors);
    unit.macros = source.macros;
    unit.inactive = source.inactive;
    unit
}

/// Reads one expression that stands in no source, so it has no macros, typedefs or symbols.
pub fn parse_expression(text: &str) -> Result<tree::Expression, SyntaxError> {
    let nowhere = Span::default();
    on_deep_stack(|| parse::lone_expression(&scan::lexemes_at(text, nowhere), nowhere))
}

/// For work that recurses over a source or a tree. The caller's thread may have little stack.
pub fn on_deep_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        match builder.spawn_scoped(scope, &work) {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => work(),
        }
    })
}
