//! What surrounds a declared name: pointers, array bounds and parameters.

use super::stream::{CParser, Parsed};
use crate::syntax::keywords;
use crate::syntax::symbols::{QualifiedType, SymbolKind, TypeId, TypeKind};
use crate::syntax::tree::*;

impl CParser<'_> {
    /// Reads a declarator, whose name may be missing.
    pub fn declarator(&mut self, specifiers: &Specifiers) -> Parsed<Declarator> {
        let start = self.here();
        let mut declarator = Declarator {
            name: None,
            derivations: Vec::new(),
            attributes: self.attributes()?,
            type_id: specifiers.type_id,
            span: start,
        };
        self.nested(|parser| parser.declarator_parts(&mut declarator))?;
        declarator.attributes.extend(self.attributes()?);
        if keywords::is_assembly(self.text(0)) {
            declarator
                .attributes
                .push(Attribute(self.words_and_group()?));
        }
        if makes_vector(specifiers, &declarator) {
            let qualifiers = self.names.table[specifiers.type_id].qualifiers;
            declarator.type_id = self.names.table.add_type(QualifiedType {
                kind: TypeKind::CustomVector,
                qualifiers,
            });
        }
        for derivation in declarator.derivations.iter().rev() {
            declarator.type_id = self.derived_type(declarator.type_id, derivation);
        }
        let is_empty = declarator.name.is_none() && declarator.derivations.is_empty();
        declarator.span = if is_empty {
            specifiers.span
        } else {
            self.since(start)
        };
        Ok(declarator)
    }

    fn declarator_parts(&mut self, declarator: &mut Declarator) -> Parsed<()> {
        let mut pointers = Vec::new();
        while self.is_at("*") || self.is_at("^") {
            self.descend()?;
            let is_block = self.take()?.is("^");
            pointers.push(Derivation::Pointer {
                is_block,
                qualifiers: self.qualifiers()?,
            });
        }
        if self.is_name(0) {
            declarator.name = Some(self.identifier()?);
        } else if self.is_at("(") && self.text(1) != ")" && !self.starts_type(1) {
            self.descend()?;
            self.expect("(")?;
            self.declarator_parts(declarator)?;
            self.expect(")")?;
        }
        while self.is_at("[") || self.is_at("(") {
            self.descend()?;
            let suffix = if self.is_at("[") {
                self.array_bound()?
            } else {
                self.parameter_list()?
            };
            declarator.derivations.push(suffix);
        }
        declarator.derivations.extend(pointers.into_iter().rev());
        Ok(())
    }

    fn array_bound(&mut self) -> Parsed<Derivation> {
        self.expect("[")?;
        let qualifiers = self.qualifiers()?;
        let size = (!self.is_at("]")).then(|| self.assignment()).transpose()?;
        self.expect("]")?;
        Ok(Derivation::Array {
            qualifiers,
            size: size.map(Box::new),
        })
    }

    fn parameter_list(&mut self) -> Parsed<Derivation> {
        let start = self.here();
        self.expect("(")?;
        let scope = self.names.open(start);
        let listed = self.list_until(")", |parser| {
            (!parser.accept("..."))
                .then(|| parser.parameter())
                .transpose()
        })?;
        self.names.close(self.since(start));
        Ok(Derivation::Function(ParameterList {
            is_variadic: listed.iter().any(Option::is_none),
            parameters: listed.into_iter().flatten().collect(),
            scope,
        }))
    }

    fn parameter(&mut self) -> Parsed<TypedName> {
        let mut parameter = self.typed_name()?;
        let Declarator { name, type_id, .. } = &mut parameter.declarator;
        if let Some(name) = name {
            self.names.declare(name, SymbolKind::Parameter, *type_id);
        }
        Ok(parameter)
    }

    pub fn typed_name(&mut self) -> Parsed<TypedName> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        Ok(TypedName {
            span: self.since(specifiers.span),
            specifiers,
            declarator,
        })
    }

    fn derived_type(&mut self, inner: TypeId, derivation: &Derivation) -> TypeId {
        match derivation {
            Derivation::Pointer { qualifiers, .. } => {
                let pointer = self.names.plain_type(TypeKind::Pointer(inner));
                self.qualified(pointer, qualifiers)
            }
            Derivation::Array { size, .. } => {
                let kind = TypeKind::Array {
                    item: inner,
                    has_size: size.is_some(),
                };
                let qualifiers = self.names.table[inner].qualifiers;
                self.names
                    .table
                    .add_type(QualifiedType { kind, qualifiers })
            }
            Derivation::Function(_) => self.names.plain_type(TypeKind::Function { result: inner }),
        }
    }
}

/// Whether an attribute turns the declared type into a vector.
fn makes_vector(specifiers: &Specifiers, declarator: &Declarator) -> bool {
    let among_specifiers = specifiers
        .list
        .iter()
        .filter_map(|specifier| match specifier {
            Specifier::Attribute(attribute) => Some(attribute),
            _ => None,
        });
    among_specifiers
        .chain(&declarator.attributes)
        .flat_map(|attribute| &attribute.0)
        .any(|lexeme| {
            matches!(
                lexeme.text.trim_matches('_'),
                "ext_vector_type" | "vector_size"
            )
        })
}
