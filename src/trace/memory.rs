//! Which variables pointers can reach, and where each pointer may point.
//!
//! A pointer that always comes from one buffer or array is checked against that alone. So an index that is wild enough
//! to land in a neighbour is still caught.

use super::call_graph::{CallGraph, call_of};
use super::sites::{MemoryRegion, RegionId};
use super::types::{Type, Types};
use crate::model::Space;
use crate::syntax::symbols::{SymbolId, SymbolKind};
use crate::syntax::tree::*;
use crate::syntax::walk::{self, TreeNode};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use typed_index_collections::TiVec;

/// Where a pointer may point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Provenance {
    /// No assignment has been met yet.
    #[default]
    Nowhere,
    Within(RegionId),
    Anywhere,
}

impl Provenance {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nowhere, only) | (only, Self::Nowhere) => only,
            _ if self == other => self,
            _ => Self::Anywhere,
        }
    }

    fn region(self) -> Option<RegionId> {
        match self {
            Self::Within(region) => Some(region),
            Self::Nowhere | Self::Anywhere => None,
        }
    }
}

pub struct MemoryModel<'a> {
    types: &'a Types<'a>,
    pub regions: TiVec<RegionId, MemoryRegion>,
    /// The variables outside functions that have regions.
    pub globals: Vec<SymbolId>,
    /// The regions of each function's own variables, in the order of [`CallGraph::functions`].
    pub owned: Vec<Range<usize>>,
    /// Whether every private or constant object that a pointer can reach has a region.
    pub is_complete: bool,
    region_of: HashMap<SymbolId, RegionId>,
    origins: HashMap<SymbolId, Provenance>,
}

/// What a walk over the functions finds.
#[derive(Default)]
struct VariableUses<'a> {
    addressed: HashSet<SymbolId>,
    assignments: Vec<(SymbolId, &'a Expression)>,
    /// For each function, the variables that it declares.
    declared: Vec<Vec<SymbolId>>,
    globals: Vec<SymbolId>,
    has_unnamed_objects: bool,
}

pub fn symbol_of(expression: &Expression) -> Option<SymbolId> {
    match &expression.without_parentheses().kind {
        ExpressionKind::Name(name) => name.symbol,
        _ => None,
    }
}

pub fn declared_symbol(declarator: &Declarator) -> Option<SymbolId> {
    declarator.name.as_ref()?.symbol
}

impl<'a> MemoryModel<'a> {
    pub fn new(types: &'a Types<'a>, graph: &CallGraph<'a>) -> Self {
        let uses = VariableUses::collect(types, graph);
        let mut model = Self {
            types,
            regions: TiVec::new(),
            globals: Vec::new(),
            owned: Vec::new(),
            is_complete: !uses.has_unnamed_objects,
            region_of: HashMap::new(),
            origins: HashMap::new(),
        };
        model.add_arguments(graph.kernel);
        for &global in &uses.globals {
            if model.add_variable(global, &uses) {
                model.globals.push(global);
            }
            // It may point to a variable that no function names.
            let global = types.of_symbol(global);
            model.is_complete &= !matches!(global.array_items().1, Type::Pointer(_));
        }
        for declared in &uses.declared {
            let first = model.regions.len();
            for &symbol in declared {
                model.add_variable(symbol, &uses);
            }
            model.owned.push(first..model.regions.len());
        }
        model.follow_assignments(&uses);
        model
    }

    fn add_arguments(&mut self, kernel: &FunctionDefinition) {
        let symbols = self.types.symbols;
        for (position, parameter) in kernel.parameters().iter().enumerate() {
            let symbol = declared_symbol(&parameter.declarator);
            let held = match symbol.map(|symbol| self.types.of_symbol(symbol)) {
                Some(Type::Pointer(item)) => Type::Array(item),
                Some(Type::Image) => Type::Image,
                _ => Type::Other,
            };
            let region = self.regions.push_and_get_key(MemoryRegion {
                name: symbol
                    .map(|id| symbols[id].name.to_string())
                    .unwrap_or_default(),
                space: symbols
                    .pointee_space(parameter.declarator.type_id)
                    .unwrap_or(Space::Global),
                held,
                argument: Some(position),
            });
            self.origins
                .extend(symbol.zip(Some(Provenance::Within(region))));
        }
    }

    /// Says whether it needs a region.
    fn add_variable(&mut self, id: SymbolId, uses: &VariableUses<'_>) -> bool {
        let held = self.types.of_symbol(id);
        let space = self.space_of(id);
        let is_shared = matches!(space, Space::Local | Space::Global);
        let is_data = !matches!(held, Type::Image | Type::Void);
        let is_reachable = held.is_aggregate() || uses.addressed.contains(&id);
        if !(is_data && (is_reachable || is_shared && held != Type::Other)) {
            return false;
        }
        let region = self.regions.push_and_get_key(MemoryRegion {
            name: self.types.symbols[id].name.to_string(),
            space,
            held,
            argument: None,
        });
        self.region_of.insert(id, region);
        self.origins.insert(id, Provenance::Anywhere);
        true
    }

    /// Where the variable itself is.
    pub fn space_of(&self, id: SymbolId) -> Space {
        let symbols = self.types.symbols;
        let symbol = &symbols[id];
        let usual = match symbols[symbol.scope].parent {
            Some(_) => Space::Private,
            None => Space::Global,
        };
        match symbol.kind {
            SymbolKind::Parameter => Space::Private,
            _ => symbols[symbol.type_id].qualifiers.space.unwrap_or(usual),
        }
    }

    /// An origin only ever widens, so this ends.
    fn follow_assignments(&mut self, uses: &VariableUses<'_>) {
        let mut is_settled = false;
        while !is_settled {
            is_settled = true;
            for &(pointer, value) in &uses.assignments {
                let before = self.origins.get(&pointer).copied().unwrap_or_default();
                let after = before.or(self.origin(value));
                is_settled &= before == after;
                self.origins.insert(pointer, after);
            }
        }
    }

    pub fn region_of(&self, variable: SymbolId) -> Option<RegionId> {
        self.region_of.get(&variable).copied()
    }

    /// The only region that this pointer variable ever points into.
    pub fn target_of_variable(&self, pointer: SymbolId) -> Option<RegionId> {
        self.origins.get(&pointer)?.region()
    }

    /// The only region that this pointer ever points into.
    pub fn target_of(&self, pointer: &Expression) -> Option<RegionId> {
        self.origin(pointer).region()
    }

    /// The only region that this lvalue ever lies in.
    pub fn home_of(&self, lvalue: &Expression) -> Option<RegionId> {
        self.home(lvalue).region()
    }

    fn origin(&self, pointer: &Expression) -> Provenance {
        use ExpressionKind as Kind;
        let is_pointer = |operand: &&Expression| self.types.of(operand).item().is_some();
        match &pointer.kind {
            Kind::Parenthesized(inner)
            | Kind::Increment(inner)
            | Kind::Decrement(inner)
            | Kind::Prefix(PrefixOperator::Increment | PrefixOperator::Decrement, inner)
            | Kind::Assignment { target: inner, .. } => self.origin(inner),
            Kind::Cast(_, inner) if is_pointer(&&**inner) => self.origin(inner),
            Kind::Prefix(PrefixOperator::AddressOf, lvalue) => self.home(lvalue),
            Kind::Binary { first, rest } => {
                let operands = [&**first]
                    .into_iter()
                    .chain(rest.iter().map(|(_, next)| next));
                let origins = operands.filter(is_pointer).map(|each| self.origin(each));
                origins
                    .reduce(Provenance::or)
                    .unwrap_or(Provenance::Anywhere)
            }
            Kind::Conditional {
                then: Some(then),
                otherwise,
                ..
            } => self.origin(then).or(self.origin(otherwise)),
            _ => match (self.types.of(pointer), symbol_of(pointer)) {
                (Type::Array(_), _) => self.home(pointer),
                (Type::Pointer(_), Some(id)) => self.origins.get(&id).copied().unwrap_or_default(),
                _ => Provenance::Anywhere,
            },
        }
    }

    fn home(&self, lvalue: &Expression) -> Provenance {
        use ExpressionKind as Kind;
        match &lvalue.without_parentheses().kind {
            Kind::Name(name) => {
                let region = name.symbol.and_then(|id| self.region_of(id));
                region.map_or(Provenance::Anywhere, Provenance::Within)
            }
            Kind::Member {
                object,
                is_arrow: false,
                ..
            } => self.home(object),
            Kind::Member {
                object: pointer, ..
            }
            | Kind::Index { array: pointer, .. }
            | Kind::Prefix(PrefixOperator::Dereference, pointer) => self.origin(pointer),
            _ => Provenance::Anywhere,
        }
    }
}

impl<'a> VariableUses<'a> {
    fn collect(types: &Types<'_>, graph: &CallGraph<'a>) -> Self {
        let mut uses = Self::default();
        for &function in &graph.functions {
            let parameters = function.parameters().iter();
            let parameters = parameters.filter_map(|each| declared_symbol(&each.declarator));
            let mut declared: Vec<SymbolId> = parameters.collect();
            walk::block(&function.body, &mut |node| match node {
                TreeNode::Expression(expression) => uses.see(expression, types, graph),
                TreeNode::Statement(statement) => {
                    if let StatementKind::Declaration(declaration) = &statement.kind {
                        uses.see_declaration(declaration, types, &mut declared);
                    }
                }
            });
            uses.declared.push(declared);
        }
        uses.assignments
            .retain(|&(id, _)| matches!(types.of_symbol(id), Type::Pointer(_)));
        uses
    }

    fn see_declaration(
        &mut self,
        declaration: &'a Declaration,
        types: &Types<'_>,
        declared: &mut Vec<SymbolId>,
    ) {
        for each in &declaration.declarators {
            let is_variable = |id: &SymbolId| types.symbols[*id].kind == SymbolKind::Variable;
            let Some(id) = declared_symbol(&each.declarator).filter(is_variable) else {
                continue;
            };
            declared.push(id);
            match &each.initializer {
                Some(Initializer::Value(value)) => self.assignments.push((id, value)),
                Some(Initializer::List(_)) if !types.of_symbol(id).is_aggregate() => {
                    self.addressed.insert(id);
                }
                _ => {}
            }
        }
    }

    fn see(&mut self, expression: &'a Expression, types: &Types<'_>, graph: &CallGraph<'a>) {
        match &expression.kind {
            ExpressionKind::Name(name) => {
                let is_global = |id: &SymbolId| {
                    let symbol = &types.symbols[*id];
                    let is_outside = types.symbols[symbol.scope].parent.is_none();
                    is_outside && symbol.kind == SymbolKind::Variable
                };
                let new = name.symbol.filter(|id| !self.globals.contains(id));
                self.globals.extend(new.filter(is_global));
            }
            ExpressionKind::Prefix(PrefixOperator::AddressOf, lvalue) => {
                self.addressed.extend(symbol_of(lvalue));
                self.has_unnamed_objects |= is_compound_literal(lvalue);
            }
            ExpressionKind::Assignment {
                target,
                operator: None,
                value,
            } => self
                .assignments
                .extend(symbol_of(target).zip(Some(&**value))),
            ExpressionKind::Strings(_) | ExpressionKind::CompoundLiteral(..) => {
                self.has_unnamed_objects |= matches!(types.of(expression), Type::Array(_));
            }
            _ => {}
        }
        let Some((callee, arguments)) = call_of(expression) else {
            return;
        };
        for function in graph.definitions(callee) {
            for (parameter, argument) in function.parameters().iter().zip(arguments) {
                let symbol = declared_symbol(&parameter.declarator);
                self.assignments.extend(symbol.zip(Some(argument)));
            }
        }
    }
}

fn is_compound_literal(expression: &Expression) -> bool {
    let kind = &expression.without_parentheses().kind;
    matches!(kind, ExpressionKind::CompoundLiteral(..))
}
