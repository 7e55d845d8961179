//! A tree as source text. A tree that was edited gets the brackets that its shape needs.

mod declaration;
mod expression;
mod layout;
mod statement;

use super::keywords::Qualifier;
use super::tree::*;
use layout::SourcePrinter;

fn printed(write: impl FnOnce(&mut SourcePrinter)) -> String {
    let mut printer = SourcePrinter::default();
    write(&mut printer);
    printer.finish()
}

pub fn top_level(item: &TopLevel) -> String {
    printed(|printer| printer.top_level(item))
}

pub fn declaration(declaration: &Declaration) -> String {
    printed(|printer| printer.declaration(declaration))
}

pub fn specifiers(specifiers: &Specifiers) -> String {
    printed(|printer| printer.specifiers(&specifiers.list))
}

pub fn declarator(declarator: &Declarator) -> String {
    printed(|printer| printer.declarator(declarator))
}

pub fn typed(specifiers: &Specifiers, declarator: &Declarator) -> String {
    printed(|printer| printer.typed(specifiers, declarator))
}

pub fn typed_name(named: &TypedName) -> String {
    printed(|printer| printer.typed_name(named))
}

pub fn initializer(initializer: &Initializer) -> String {
    printed(|printer| printer.initializer(initializer))
}

pub fn designators(designators: &[Designator]) -> String {
    printed(|printer| designators.iter().for_each(|each| printer.designator(each)))
}

pub fn index_range(range: &IndexRange) -> String {
    printed(|printer| printer.index_range(range))
}

pub fn block(block: &Block) -> String {
    printed(|printer| printer.block(block))
}

pub fn expression(expression: &Expression) -> String {
    printed(|printer| printer.expression(expression, Precedence::Comma))
}

pub fn unit(unit: &TranslationUnit) -> String {
    let mut printer = SourcePrinter::default();
    for item in &unit.items {
        printer.top_level(item);
    }
    printer.finish()
}

/// All but the functions' bodies, which cannot change a type that is seen outside them.
pub fn declarations(unit: &TranslationUnit) -> String {
    let mut printer = SourcePrinter::default();
    for item in &unit.items {
        match item {
            TopLevel::Function(function) => {
                printer.typed(&function.specifiers, &function.declarator)
            }
            _ => printer.top_level(item),
        }
    }
    printer.finish()
}

/// A parameter's type as `typedef` takes it, under another name.
pub fn parameter_as(parameter: &TypedName, name: &str) -> String {
    let TypedName {
        mut specifiers,
        mut declarator,
        span,
    } = parameter.clone();
    let is_of_type = |specifier: &Specifier| {
        !matches!(specifier, Specifier::Attribute(_))
            && specifier.qualifier() != Some(Qualifier::Storage)
    };
    specifiers.list.retain(is_of_type);
    declarator.attributes.clear();
    declarator.name = Some(Identifier {
        text: name.into(),
        span,
        symbol: None,
    });
    if let Some(Derivation::Array { qualifiers, .. }) = declarator.derivations.first_mut() {
        qualifiers.clear();
    }
    let mut printer = SourcePrinter::default();
    printer.typed(&specifiers, &declarator);
    printer.finish()
}

/// A parameter's type as drivers report it: without qualifiers, and with a `*` for a pointer or an array.
pub fn unqualified_type(parameter: &TypedName) -> String {
    let mut printer = SourcePrinter::default();
    for specifier in &parameter.specifiers.list {
        if !matches!(specifier, Specifier::Attribute(_)) && specifier.qualifier().is_none() {
            printer.specifier(specifier);
        }
    }
    let derivations = &parameter.declarator.derivations;
    for derivation in derivations.iter().skip(1) {
        printer.derivation(derivation);
    }
    if !derivations.is_empty() {
        printer.attached("*");
    }
    printer.finish()
}
