//! Printing declarations.

use super::layout::SourcePrinter;
use crate::syntax::tree::*;

impl SourcePrinter {
    pub fn top_level(&mut self, item: &TopLevel) {
        match item {
            TopLevel::Declaration(declaration) => self.declaration(declaration),
            TopLevel::Function(function) => {
                self.empty_line();
                self.typed(&function.specifiers, &function.declarator);
                self.block(&function.body);
                self.empty_line();
            }
            TopLevel::Verbatim(lexemes) | TopLevel::Unreadable(lexemes) => self.lexemes(lexemes),
        }
        self.end_line();
    }

    pub fn declaration(&mut self, declaration: &Declaration) {
        self.specifiers(&declaration.specifiers.list);
        self.commas(&declaration.declarators, |printer, each| {
            printer.declarator(&each.declarator);
            if let Some(width) = &each.bit_width {
                printer.word(":");
                printer.expression(width, Precedence::Conditional);
            }
            if let Some(initializer) = &each.initializer {
                printer.word("=");
                printer.initializer(initializer);
            }
        });
        self.attached(";");
    }

    pub fn typed(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        self.specifiers(&specifiers.list);
        self.declarator(declarator);
    }

    pub fn typed_name(&mut self, named: &TypedName) {
        self.typed(&named.specifiers, &named.declarator);
    }

    pub fn specifiers(&mut self, list: &[Specifier]) {
        for specifier in list {
            self.specifier(specifier);
        }
    }

    pub fn specifier(&mut self, specifier: &Specifier) {
        match specifier {
            Specifier::Keyword(keyword) => self.word(&keyword.text),
            Specifier::Named(name) => self.word(&name.text),
            Specifier::Tagged(tagged) => self.tag_specifier(tagged),
            Specifier::Attribute(attribute) => self.lexemes(&attribute.0),
            Specifier::Operator(operator, operand) => {
                self.word(&operator.text);
                self.joining("(");
                self.expression(operand, Precedence::Comma);
                self.attached(")");
            }
        }
    }

    fn attributes(&mut self, attributes: &[Attribute]) {
        for attribute in attributes {
            self.lexemes(&attribute.0);
        }
    }

    fn tag_specifier(&mut self, tagged: &TagSpecifier) {
        self.word(tagged.kind.keyword());
        self.attributes(&tagged.attributes);
        if let Some(tag) = &tagged.tag {
            self.word(&tag.text);
        }
        if let Some(items) = &tagged.body {
            self.word("{");
            self.indented(|printer| {
                for (index, item) in items.iter().enumerate() {
                    printer.tag_item(item, index + 1 == items.len());
                    printer.end_line();
                }
            });
            self.word("}");
        }
    }

    fn tag_item(&mut self, item: &TagItem, is_last: bool) {
        match item {
            TagItem::Members(declaration) => self.declaration(declaration),
            TagItem::Verbatim(lexemes) => self.lexemes(lexemes),
            TagItem::Constant {
                name,
                attributes,
                value,
            } => {
                self.word(&name.text);
                self.attributes(attributes);
                if let Some(value) = value {
                    self.word("=");
                    self.expression(value, Precedence::Conditional);
                }
                if !is_last {
                    self.attached(",");
                }
            }
        }
    }

    pub fn declarator(&mut self, declarator: &Declarator) {
        self.derivations(declarator.name.as_ref(), &declarator.derivations);
        self.attributes(&declarator.attributes);
    }

    fn derivations(&mut self, name: Option<&Identifier>, derivations: &[Derivation]) {
        let Some((outermost, inner)) = derivations.split_last() else {
            return name.iter().for_each(|name| self.word(&name.text));
        };
        let is_pointer = |derivation: &Derivation| matches!(derivation, Derivation::Pointer { .. });
        if is_pointer(outermost) {
            self.derivation(outermost);
            return self.derivations(name, inner);
        }
        // A bound or a parameter list binds more tightly than a `*`.
        let needs_brackets = inner.last().is_some_and(is_pointer);
        if needs_brackets {
            self.opening("(");
        }
        self.derivations(name, inner);
        if needs_brackets {
            self.attached(")");
        }
        self.derivation(outermost);
    }

    pub fn derivation(&mut self, derivation: &Derivation) {
        match derivation {
            Derivation::Pointer {
                is_block,
                qualifiers,
            } => {
                self.opening(if *is_block { "^" } else { "*" });
                self.specifiers(qualifiers);
            }
            Derivation::Array { qualifiers, size } => {
                self.joining("[");
                self.specifiers(qualifiers);
                if let Some(size) = size {
                    self.expression(size, Precedence::Assignment);
                }
                self.attached("]");
            }
            Derivation::Function(list) => {
                self.joining("(");
                self.commas(&list.parameters, Self::typed_name);
                if list.is_variadic {
                    self.attached(if list.parameters.is_empty() {
                        "..."
                    } else {
                        ", ..."
                    });
                }
                self.attached(")");
            }
        }
    }

    pub fn initializer(&mut self, initializer: &Initializer) {
        match initializer {
            Initializer::Value(value) => self.expression(value, Precedence::Assignment),
            Initializer::List(list) => self.initializer_list(list),
        }
    }

    pub fn initializer_list(&mut self, list: &InitializerList) {
        self.word("{");
        self.commas(&list.items, |printer, (designators, value)| {
            for designator in designators {
                printer.designator(designator);
            }
            if !designators.is_empty() {
                printer.word("=");
            }
            printer.initializer(value);
        });
        self.word("}");
    }

    pub fn designator(&mut self, designator: &Designator) {
        match designator {
            Designator::Member(name) => {
                self.opening(".");
                self.word(&name.text);
            }
            Designator::Index(range) => {
                self.opening("[");
                self.index_range(range);
                self.attached("]");
            }
        }
    }

    pub fn index_range(&mut self, range: &IndexRange) {
        self.expression(&range.first, Precedence::Conditional);
        if let Some(last) = &range.last {
            self.word("...");
            self.expression(last, Precedence::Conditional);
        }
    }
}
