//! A built program, and what clpad knows of its source.

use crate::model::{Diagnostic, Error, Key, Severity, Signature};
use crate::source::Bundle;
use crate::syntax::tree::TranslationUnit;
use crate::syntax::{CompilerMacros, SyntaxError};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Debug)]
pub struct Compiled {
    /// Of the program, in its project.
    pub name: String,
    pub key: Key,
    pub bundle: Bundle,
    /// The sources as this device's compiler reads them.
    pub syntax: TranslationUnit,
    /// What the sources asked of that compiler's own macros.
    pub macros: CompilerMacros,
    pub kernels: Vec<Signature>,
    /// The kernels that a quick build left out. The compiler has not seen them.
    pub left_out: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    pub log: String,
    /// The last part of the folder that the driver's messages name its files in.
    pub folder_name: String,
    pub build_ns: u64,
}

impl Compiled {
    /// With no `wanted` kernels, all are.
    pub(super) fn has_built(&self, wanted: &[&str]) -> bool {
        let is_wanted = |name: &String| wanted.is_empty() || wanted.contains(&name.as_str());
        !self.left_out.iter().any(is_wanted)
    }

    /// Where the compiler understood the source and clpad did not.
    pub fn unread_parts(&self) -> Vec<Diagnostic> {
        let warning = |error: &SyntaxError| Diagnostic {
            place: self.bundle.place_of(error.span),
            ..Diagnostic::new(
                Severity::Warning,
                format!("clpad cannot read this: {}", error.message),
            )
        };
        self.syntax.errors.iter().map(warning).collect()
    }
}

/// What a worker last built of each program, and what it last failed to.
#[derive(Default)]
pub(super) struct Builds {
    pub good: HashMap<String, Arc<Compiled>>,
    pub bad: HashMap<String, (Key, Error)>,
    /// The rewritten kernels that have been built since the last program was.
    pub variants: HashSet<Key>,
}
