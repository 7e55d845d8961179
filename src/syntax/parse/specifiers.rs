//! The words before a declarator, and the type that they make.

use super::stream::{CParser, Parsed};
use crate::syntax::keywords::{self, Qualifier};
use crate::syntax::symbols::{SymbolKind, TypeId, TypeKind};
use crate::syntax::tree::{Attribute, ExpressionKind, Specifier, Specifiers};

impl CParser<'_> {
    /// Whether a coming lexeme is the first of a type.
    pub fn starts_type(&self, distance: usize) -> bool {
        let Some(lexeme) = self.ahead(distance).filter(|lexeme| lexeme.is_word()) else {
            return false;
        };
        let word = &*lexeme.text;
        if let Some(symbol) = self.names.lookup(word) {
            return self.names.table[symbol].kind == SymbolKind::Typedef;
        }
        matches!(word, "struct" | "union" | "enum")
            || keywords::is_basic_type(word)
            || keywords::qualifier(word).is_some()
            || keywords::is_attribute(word)
            || keywords::is_typeof(word)
            || keywords::is_builtin_type(word)
    }

    /// Whether the next word is declared nowhere and is followed by a name, so that it must be one of the compiler's types.
    pub fn is_at_unknown_type(&self, may_be_pointer: bool) -> bool {
        let is_followed =
            self.is_name(1) || (may_be_pointer && matches!(self.text(1), "*" | "const"));
        is_followed
            && self.is_name(0)
            && !self.is_at("__extension__")
            && self.names.lookup(self.text(0)).is_none()
    }

    pub fn specifiers(&mut self) -> Parsed<Specifiers> {
        let start = self.here();
        let mut list = Vec::new();
        let mut has_type = false;
        while let Some(specifier) = self.specifier(has_type)? {
            has_type |= match &specifier {
                Specifier::Keyword(keyword) => keywords::is_basic_type(&keyword.text),
                Specifier::Attribute(_) => false,
                _ => true,
            };
            list.push(specifier);
        }
        if list.is_empty() {
            return Err(self.expected("a type"));
        }
        let base = self.base_type(&list);
        Ok(Specifiers {
            type_id: self.qualified(base, &list),
            list,
            span: self.since(start),
        })
    }

    fn specifier(&mut self, has_type: bool) -> Parsed<Option<Specifier>> {
        let word = self.text(0);
        // Before OpenCL C 2.0, `pipe` is a name like any other.
        let is_pipe = word == "pipe" && !has_type && self.starts_type(1);
        let specifier = if (word == "_Atomic" || keywords::is_typeof(word)) && self.text(1) == "(" {
            let operator = self.take()?;
            self.expect("(")?;
            let operand = self.deeper(Self::type_or_expression)?;
            self.expect(")")?;
            Specifier::Operator(operator, Box::new(operand))
        } else if is_pipe
            || word == "__extension__"
            || keywords::is_basic_type(word)
            || keywords::qualifier(word).is_some()
        {
            Specifier::Keyword(self.take()?)
        } else if keywords::is_attribute(word) {
            Specifier::Attribute(Attribute(self.words_and_group()?))
        } else if matches!(word, "struct" | "union" | "enum") {
            Specifier::Tagged(Box::new(self.deeper(Self::tag_specifier)?))
        } else if !has_type && (self.starts_type(0) || self.is_at_unknown_type(true)) {
            let mut name = self.identifier()?;
            // In C++ for OpenCL a tag is a type's name too.
            name.symbol = self.names.lookup(word).or(self.names.lookup_tag(word));
            Specifier::Named(name)
        } else {
            return Ok(None);
        };
        Ok(Some(specifier))
    }

    /// The qualifiers and attributes after a `*`, or inside the brackets of an array parameter.
    pub fn qualifiers(&mut self) -> Parsed<Vec<Specifier>> {
        let mut list = Vec::new();
        loop {
            list.extend(self.attributes()?.into_iter().map(Specifier::Attribute));
            if keywords::qualifier(self.text(0)).is_none() {
                return Ok(list);
            }
            list.push(Specifier::Keyword(self.take()?));
        }
    }

    fn base_type(&mut self, list: &[Specifier]) -> TypeId {
        let mut words = Vec::new();
        for specifier in list {
            let kind = match specifier {
                Specifier::Keyword(keyword) if keyword.is("pipe") => TypeKind::Pipe,
                Specifier::Keyword(keyword) => {
                    words.push(&*keyword.text);
                    continue;
                }
                Specifier::Attribute(_) => continue,
                Specifier::Named(name) => match name.symbol {
                    Some(symbol) => return self.names.table[symbol].type_id,
                    None if &*name.text == "__auto_type" => TypeKind::Inferred,
                    None => TypeKind::Builtin(name.text.clone()),
                },
                Specifier::Tagged(tagged) => TypeKind::Tagged(tagged.tag_id),
                Specifier::Operator(operator, operand) => match &operand.kind {
                    ExpressionKind::Type(held) if operator.is("_Atomic") => {
                        TypeKind::Atomic(held.declarator.type_id)
                    }
                    ExpressionKind::Type(same) => return same.declarator.type_id,
                    _ => TypeKind::Inferred,
                },
            };
            return self.names.plain_type(kind);
        }
        self.names
            .plain_type(TypeKind::Builtin(keywords::basic_type_name(&words).into()))
    }

    /// The type with the qualifiers among `list` added.
    pub fn qualified(&mut self, base: TypeId, list: &[Specifier]) -> TypeId {
        let mut result = self.names.table[base].clone();
        for qualifier in list.iter().filter_map(Specifier::qualifier) {
            match qualifier {
                Qualifier::Const => result.qualifiers.is_const = true,
                Qualifier::Space(space) => result.qualifiers.space = Some(space),
                Qualifier::Access(reads, writes) => {
                    result.qualifiers.access = Some((reads, writes))
                }
                Qualifier::Typedef | Qualifier::Kernel | Qualifier::Storage | Qualifier::Other => {}
            }
        }
        if result.qualifiers == self.names.table[base].qualifiers {
            return base;
        }
        self.names.table.add_type(result)
    }
}
