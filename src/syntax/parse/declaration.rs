//! Declarations, initializers and function definitions.

use super::stream::{CParser, Parsed};
use crate::syntax::keywords::Qualifier;
use crate::syntax::lexeme::LexemeKind;
use crate::syntax::symbols::{SymbolKind, TypeKind};
use crate::syntax::tree::*;

impl CParser<'_> {
    pub fn top_level_items(&mut self) -> Vec<TopLevel> {
        let mut items = Vec::new();
        let mut open_linkages = 0;
        while self.peek().is_some() {
            let item = self.recovering(|parser| parser.top_level(&mut open_linkages));
            items.push(item.unwrap_or_else(TopLevel::Unreadable));
        }
        items
    }

    /// `open_linkages` counts the blocks of `extern "C" {` that have not ended.
    fn top_level(&mut self, open_linkages: &mut usize) -> Parsed<TopLevel> {
        if let Some(lexemes) = self.verbatim()? {
            return Ok(TopLevel::Verbatim(lexemes));
        }
        if self.is_at("extern")
            && self
                .ahead(1)
                .is_some_and(|next| next.kind == LexemeKind::String)
        {
            let mut lexemes = vec![self.take()?, self.take()?];
            if self.is_at("{") {
                *open_linkages += 1;
                lexemes.push(self.take()?);
            }
            return Ok(TopLevel::Verbatim(lexemes));
        }
        if self.is_at("}") && *open_linkages > 0 {
            *open_linkages -= 1;
            return Ok(TopLevel::Verbatim(vec![self.take()?]));
        }
        let specifiers = self.specifiers()?;
        let first = self.first_declarator(&specifiers)?;
        let parameters = first.as_ref().and_then(Declarator::parameter_list);
        match (parameters.map(|list| list.scope), first) {
            (Some(scope), Some(declarator)) if self.is_at("{") => {
                self.names.reopen(scope);
                let body = self.block_in(scope)?;
                let span = self.since(specifiers.span);
                Ok(TopLevel::Function(FunctionDefinition {
                    specifiers,
                    declarator,
                    body,
                    span,
                }))
            }
            (_, first) => self
                .rest_of_declaration(specifiers, first)
                .map(TopLevel::Declaration),
        }
    }

    pub fn declaration(&mut self) -> Parsed<Declaration> {
        let specifiers = self.specifiers()?;
        let first = self.first_declarator(&specifiers)?;
        self.rest_of_declaration(specifiers, first)
    }

    fn first_declarator(&mut self, specifiers: &Specifiers) -> Parsed<Option<Declarator>> {
        (!self.is_at(";"))
            .then(|| self.declared(specifiers))
            .transpose()
    }

    fn rest_of_declaration(
        &mut self,
        specifiers: Specifiers,
        mut next: Option<Declarator>,
    ) -> Parsed<Declaration> {
        let mut declarators = Vec::new();
        while let Some(declarator) = next {
            let initializer = self.accept("=").then(|| self.initializer()).transpose()?;
            declarators.push(InitDeclarator {
                declarator,
                bit_width: None,
                initializer,
            });
            next = self
                .accept(",")
                .then(|| self.declared(&specifiers))
                .transpose()?;
        }
        self.expect(";")?;
        declarators.shrink_to_fit();
        Ok(Declaration {
            span: self.since(specifiers.span),
            specifiers,
            declarators,
        })
    }

    /// Reads a declarator and declares its name, which its own initializer can already use.
    fn declared(&mut self, specifiers: &Specifiers) -> Parsed<Declarator> {
        let mut declarator = self.declarator(specifiers)?;
        let Some(name) = &mut declarator.name else {
            return Err(self.expected("a name"));
        };
        let kind = match self.names.table[declarator.type_id].kind {
            _ if specifiers.has(Qualifier::Typedef) => SymbolKind::Typedef,
            TypeKind::Function { .. } => SymbolKind::Function,
            _ => SymbolKind::Variable,
        };
        self.names.declare(name, kind, declarator.type_id);
        if kind == SymbolKind::Typedef && declarator.derivations.is_empty() {
            for specifier in &specifiers.list {
                if let Specifier::Tagged(tagged) = specifier
                    && tagged.body.is_some()
                {
                    self.names.table[tagged.tag_id]
                        .alias
                        .get_or_insert(name.text.clone());
                }
            }
        }
        Ok(declarator)
    }

    fn initializer(&mut self) -> Parsed<Initializer> {
        if self.is_at("{") {
            self.initializer_list().map(Initializer::List)
        } else {
            self.assignment().map(Initializer::Value)
        }
    }

    pub fn initializer_list(&mut self) -> Parsed<InitializerList> {
        let start = self.here();
        self.expect("{")?;
        let item = |parser: &mut Self| Ok((parser.designators()?, parser.initializer()?));
        let items = self.deeper(|parser| parser.list_until("}", item))?;
        Ok(InitializerList {
            items,
            span: self.since(start),
        })
    }

    /// Reads as in `.rows[2] =`.
    fn designators(&mut self) -> Parsed<Vec<Designator>> {
        let mut designators = Vec::new();
        loop {
            if self.accept(".") {
                designators.push(Designator::Member(self.identifier()?));
            } else if self.accept("[") {
                designators.push(Designator::Index(self.index_range()?));
                self.expect("]")?;
            } else {
                break;
            }
        }
        if !designators.is_empty() {
            self.expect("=")?;
        }
        Ok(designators)
    }

    pub fn index_range(&mut self) -> Parsed<Box<IndexRange>> {
        let first = self.conditional()?;
        let last = self.accept("...").then(|| self.conditional()).transpose()?;
        Ok(Box::new(IndexRange { first, last }))
    }
}
