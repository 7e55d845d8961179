//! Declarations inside functions.

use super::rewriter::{Rewriter, region_text};
use crate::model::{Space, units};
use crate::syntax::print;
use crate::syntax::symbols::{SymbolId, SymbolKind, TagBody};
use crate::syntax::tree::*;
use crate::trace::memory::declared_symbol;
use crate::trace::sites::{SiteKind, Variable, VariableId, VariableRole};
use crate::trace::types::Type;

impl Rewriter<'_> {
    /// Each variable gets a declaration of its own, so that it is known before the next one's initializer runs.
    pub fn declaration(&mut self, declaration: &Declaration) -> String {
        let specifiers = print::specifiers(&declaration.specifiers);
        let declarators = &declaration.declarators;
        let runs = |each: &InitDeclarator| self.runs_initializer(each, declaration);
        let mut text = String::new();
        if declarators.iter().any(runs) {
            text += &(self.step(declaration.span) + ";\n");
        }
        if declaration.specifiers.defines_type() || declarators.is_empty() {
            let all = declarators.iter();
            let all: Vec<String> = all.map(|each| self.declarator(each, declaration)).collect();
            text += &format!("{specifiers} {};\n", all.join(", "));
            text.extend(declarators.iter().map(|each| self.after(each)));
            return text;
        }
        for each in declarators {
            text += &format!("{specifiers} {};\n", self.declarator(each, declaration));
            text += &self.after(each);
        }
        text
    }

    fn variable_of(&self, each: &InitDeclarator) -> Option<SymbolId> {
        let is_variable = |id: &SymbolId| self.types.symbols[*id].kind == SymbolKind::Variable;
        declared_symbol(&each.declarator).filter(is_variable)
    }

    /// The others must stay constant expressions.
    fn runs_initializer(&self, each: &InitDeclarator, declaration: &Declaration) -> bool {
        let is_private = |id| self.memory.space_of(id) == Space::Private;
        each.initializer.is_some()
            && self.variable_of(each).is_some_and(is_private)
            && !declaration.specifiers.is_static()
    }

    fn declarator(&mut self, each: &InitDeclarator, declaration: &Declaration) -> String {
        let declarator = print::declarator(&each.declarator);
        let is_private_vector = |id| {
            let lanes = self.types.of_symbol(id).elem().map(|elem| elem.scalars());
            lanes > Some(1) && self.memory.space_of(id) == Space::Private
        };
        match &each.initializer {
            Some(initializer) if self.runs_initializer(each, declaration) => {
                format!("{declarator} = {}", self.initializer(initializer))
            }
            Some(initializer) => format!("{declarator} = {}", print::initializer(initializer)),
            // The recorder is given the whole vector when one lane is set, and must not get undefined bits.
            None if self.variable_of(each).is_some_and(is_private_vector) => {
                format!("{declarator} = 0")
            }
            None => declarator,
        }
    }

    fn initializer(&mut self, initializer: &Initializer) -> String {
        match initializer {
            Initializer::Value(value) => self.value(value),
            Initializer::List(list) => self.initializer_list(list),
        }
    }

    pub fn initializer_list(&mut self, list: &InitializerList) -> String {
        let items = list.items.iter().map(|(designators, item)| {
            let item = match item {
                Initializer::Value(value) => self.result(value),
                Initializer::List(inner) => self.initializer_list(inner),
            };
            match &designators[..] {
                [] => item,
                _ => format!("{} = {item}", print::designators(designators)),
            }
        });
        format!("{{ {} }}", units::join(items, ", "))
    }

    fn after(&mut self, each: &InitDeclarator) -> String {
        match self.variable_of(each) {
            Some(id) => self.declare(id, VariableRole::Local, each.initializer.is_some()),
            None => String::new(),
        }
    }

    /// Brings a variable into scope, and records the value that it starts with.
    pub fn declare(&mut self, id: SymbolId, role: VariableRole, has_value: bool) -> String {
        let symbol = &self.types.symbols[id];
        let declared = self.types.of_symbol(id);
        let mut text = self.add_region(id);
        let is_shown =
            matches!(declared, Type::Number(_) | Type::Pointer(_)) || declared.is_aggregate();
        if !is_shown || self.memory.space_of(id) != Space::Private || self.is_counting() {
            return text;
        }
        let variable = self.add_variable(Variable {
            name: symbol.name.to_string(),
            declared,
            span: symbol.span,
            previous: self.scope,
            role,
            region: self.memory.region_of(id),
        });
        self.variables.insert(id, variable);
        if has_value {
            let kind = SiteKind::Assign {
                variable,
                lanes: None,
                is_shown: role == VariableRole::Local,
            };
            text += &(self.record_variable(id, kind, true) + ";\n");
        } else if text.is_empty() {
            let site = self.site(symbol.span, SiteKind::Declare(variable));
            text = format!("clpad_declare(clpad, {site});\n");
        }
        text
    }

    pub fn add_variable(&mut self, variable: Variable) -> VariableId {
        let id = self.map.variables.push_and_get_key(variable);
        self.scope = Some(id);
        id
    }

    /// The call that records a variable's present value. `is_result` says that all of it was just worked out.
    pub fn record_variable(&mut self, id: SymbolId, kind: SiteKind, is_result: bool) -> String {
        let symbol = &self.types.symbols[id];
        let name = &symbol.name;
        let site = self.site(symbol.span, kind);
        match self.types.of_symbol(id) {
            Type::Number(_) => {
                let counted_from_one = usize::from(self.variables[&id]) + 1;
                let result = if is_result { " | CLPAD_RESULT" } else { "" };
                format!("clpad_number(clpad, {site}, {counted_from_one}{result}, {name})")
            }
            Type::Pointer(_) => {
                let region = region_text(self.memory.target_of_variable(id));
                format!("clpad_pointer(clpad, {site}, {region}, {name})")
            }
            _ => format!("clpad_copy(clpad, {site}, CLPAD_VALUE, &{name}, sizeof({name}))"),
        }
    }

    /// Empty for a variable that no pointer can reach.
    pub fn add_region(&mut self, id: SymbolId) -> String {
        let region = self.memory.region_of(id);
        let Some(region) = region.filter(|_| !self.ignores(region)) else {
            return String::new();
        };
        let symbol = &self.types.symbols[id];
        let name = &symbol.name;
        let site = self.site(symbol.span, SiteKind::Region(region));
        let sizes = self.item_sizes(name, &self.types.of_symbol(id));
        format!("CLPAD_REGION({site}, {region}, &{name}, sizeof({name}), {sizes});\n")
    }

    /// The sizes of an item along the first two bounds, and of the innermost. Each is 0 where there is none.
    pub fn item_sizes(&self, name: &str, held: &Type) -> String {
        let (axes, item) = held.array_items();
        let has_size = match item {
            Type::Struct(tag) => matches!(self.types.symbols[*tag].body, TagBody::Members(_)),
            Type::Void | Type::Other => false,
            _ => true,
        };
        let size_at = |depth: usize| match has_size && depth <= axes {
            true => format!("sizeof({name}{})", "[0]".repeat(depth)),
            false => "0".into(),
        };
        [1, 2, axes].map(size_at).join(", ")
    }
}
