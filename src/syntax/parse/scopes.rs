//! The scopes that are open, and what each name means in them.

use crate::syntax::lexeme::{Span, Word};
use crate::syntax::symbols::*;
use crate::syntax::tree::Identifier;
use std::collections::HashMap;

/// Each name's symbols in the open scopes, innermost last.
type Bindings = HashMap<Word, Vec<SymbolId>>;

pub struct NameResolver {
    pub table: SymbolTable,
    current: ScopeId,
    depth: usize,
    ordinary: Bindings,
    tags: Bindings,
}

impl NameResolver {
    pub fn new() -> Self {
        let mut table = SymbolTable::default();
        let current = table.add_scope(LexicalScope {
            parent: None,
            span: Span::default(),
            symbols: Vec::new(),
        });
        Self {
            table,
            current,
            depth: 0,
            ordinary: Bindings::new(),
            tags: Bindings::new(),
        }
    }

    /// How many scopes are open inside the file's.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn open(&mut self, at: Span) -> ScopeId {
        let scope = self.table.add_scope(LexicalScope {
            parent: Some(self.current),
            span: at,
            symbols: Vec::new(),
        });
        self.reopen(scope);
        scope
    }

    /// A function's body continues the scope of its parameters.
    pub fn reopen(&mut self, scope: ScopeId) {
        self.current = scope;
        self.depth += 1;
        for id in self.table[scope].symbols.clone() {
            self.bindings_of(id).push(id);
        }
    }

    pub fn close(&mut self, at: Span) {
        for id in self.table[self.current].symbols.clone() {
            self.bindings_of(id).pop();
        }
        let scope = &mut self.table[self.current];
        scope.span = scope.span.to(at);
        self.current = scope.parent.expect("the file's scope is never closed");
        self.depth -= 1;
    }

    fn bindings_of(&mut self, id: SymbolId) -> &mut Vec<SymbolId> {
        let symbol = &self.table[id];
        let bindings = if symbol.kind == SymbolKind::Tag {
            &mut self.tags
        } else {
            &mut self.ordinary
        };
        bindings.entry(symbol.name.clone()).or_default()
    }

    pub fn declare(
        &mut self,
        name: &mut Identifier,
        kind: SymbolKind,
        type_id: TypeId,
    ) -> SymbolId {
        let id = self.table.add_symbol(Symbol {
            name: name.text.clone(),
            kind,
            type_id,
            span: name.span,
            scope: self.current,
        });
        self.table[self.current].symbols.push(id);
        self.bindings_of(id).push(id);
        name.symbol = Some(id);
        id
    }

    pub fn lookup(&self, name: &str) -> Option<SymbolId> {
        self.ordinary.get(name)?.last().copied()
    }

    pub fn lookup_tag(&self, name: &str) -> Option<SymbolId> {
        self.tags.get(name)?.last().copied()
    }

    pub fn is_in_current_scope(&self, id: SymbolId) -> bool {
        self.table[id].scope == self.current
    }

    pub fn plain_type(&mut self, kind: TypeKind) -> TypeId {
        self.table.add_type(QualifiedType {
            kind,
            qualifiers: TypeQualifiers::default(),
        })
    }
}
