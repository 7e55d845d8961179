//! The macros that are defined: the source's, and the compiler's own.

use super::definition::MacroDefinition;
use crate::syntax::lexeme::{Span, Word};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// What a compiler has said of its predefined macros. No driver lists them, so each is asked for by name.
///
/// A question is a macro's name, or a test such as `__has_builtin(x)`. Its answer is the full expansion, or `None`
/// where there is no such macro.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompilerMacros(pub BTreeMap<String, Option<String>>);

impl CompilerMacros {
    /// Whether the name is an operator of conditions, which has no value without an operand.
    pub fn is_test(name: &str) -> bool {
        name.starts_with("__has_") || name == "__is_identifier"
    }
}

pub struct MacroTable<'a> {
    defined: HashMap<Word, Rc<MacroDefinition>>,
    /// The names that `#undef` has removed, from the compiler's macros too.
    removed: HashSet<Word>,
    /// What `#pragma push_macro` has put aside.
    saved: HashMap<Word, Vec<Option<Rc<MacroDefinition>>>>,
    compiler: &'a CompilerMacros,
    pub open_questions: BTreeSet<String>,
}

impl<'a> MacroTable<'a> {
    pub fn new(compiler: &'a CompilerMacros) -> Self {
        Self {
            defined: HashMap::new(),
            removed: HashSet::new(),
            saved: HashMap::new(),
            compiler,
            open_questions: BTreeSet::new(),
        }
    }

    /// The source's macro of this name.
    pub fn get(&self, name: &str) -> Option<&Rc<MacroDefinition>> {
        self.defined.get(name)
    }

    pub fn define(&mut self, definition: MacroDefinition) {
        self.defined
            .insert(definition.name.text.clone(), Rc::new(definition));
    }

    /// Says whether the source had defined it.
    pub fn undefine(&mut self, name: &Word) -> bool {
        self.removed.insert(name.clone());
        self.defined.remove(name).is_some()
    }

    pub fn save(&mut self, name: &str) {
        let definition = self.get(name).cloned();
        self.saved.entry(name.into()).or_default().push(definition);
    }

    pub fn restore(&mut self, name: &str) {
        match self.saved.get_mut(name).and_then(Vec::pop) {
            Some(Some(definition)) => self.defined.insert(name.into(), definition),
            Some(None) => self.defined.remove(name),
            None => None,
        };
    }

    pub fn is_defined(&mut self, name: &str) -> bool {
        self.get(name).is_some()
            || matches!(name, "__FILE__" | "__LINE__" | "__COUNTER__")
            || self.ask_compiler(name).is_some()
    }

    /// The compiler's answer. A question that it has not been asked yet is noted.
    pub fn ask_compiler(&mut self, question: &str) -> Option<&'a str> {
        if self.removed.contains(question) {
            return None;
        }
        let answer = self.compiler.0.get(question);
        if answer.is_none() {
            self.open_questions.insert(question.into());
        }
        answer?.as_deref()
    }

    pub fn places(&self) -> HashMap<Word, Span> {
        let names = self.defined.values().map(|definition| &definition.name);
        names.map(|name| (name.text.clone(), name.span)).collect()
    }
}
