//! The types of expressions, as far as the source shows them.

use super::numbers;
use crate::model::{Elem, Scalar, limits};
use crate::syntax::symbols::{
    SymbolId, SymbolKind, SymbolTable, TagBody, TagId, TagKind, TypeId, TypeKind,
};
use crate::syntax::tree::*;
use crate::syntax::walk::{self, TreeNode};
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A scalar or a vector. `None` where only the compiler knows which.
    Number(Option<Elem>),
    Pointer(Box<Type>),
    Array(Box<Type>),
    /// Or a union.
    Struct(TagId),
    Image,
    Void,
    /// A sampler or an event, or a type that the source does not show.
    Other,
}

impl Type {
    pub fn of_scalar(scalar: Scalar) -> Self {
        Self::Number(Some(scalar.into()))
    }

    /// What it points to, or holds.
    pub fn item(&self) -> Option<&Self> {
        match self {
            Self::Pointer(item) | Self::Array(item) => Some(item),
            _ => None,
        }
    }

    /// How many array bounds it has, and the type within them.
    pub fn array_items(&self) -> (usize, &Self) {
        match self {
            Self::Array(item) => {
                let (axes, innermost) = item.array_items();
                (axes + 1, innermost)
            }
            _ => (0, self),
        }
    }

    pub fn elem(&self) -> Option<&Elem> {
        match self {
            Self::Number(elem) => elem.as_ref(),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(_))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Struct(_))
    }

    fn decayed(self) -> Self {
        match self {
            Self::Array(item) => Self::Pointer(item),
            other => other,
        }
    }
}

pub struct Types<'a> {
    pub symbols: &'a SymbolTable,
    /// The variables that are declared with `typeof` or `__auto_type`.
    inferred: HashMap<SymbolId, Type>,
}

impl<'a> Types<'a> {
    pub fn new(symbols: &'a SymbolTable, functions: &[&FunctionDefinition]) -> Self {
        let mut types = Self {
            symbols,
            inferred: HashMap::new(),
        };
        for function in functions {
            walk::block(&function.body, &mut |node| {
                if let TreeNode::Statement(statement) = node
                    && let StatementKind::Declaration(declaration) = &statement.kind
                {
                    types.infer(declaration);
                }
            });
        }
        types
    }

    fn infer(&mut self, declaration: &Declaration) {
        let mut specifiers = declaration.specifiers.list.iter();
        let operand = specifiers.find_map(|specifier| match specifier {
            Specifier::Operator(_, operand) => Some(&**operand),
            _ => None,
        });
        for each in &declaration.declarators {
            let declarator = &each.declarator;
            let symbol = declarator.name.as_ref().and_then(|name| name.symbol);
            let inferred = match (operand, &each.initializer) {
                _ if self.symbols[declarator.type_id].kind != TypeKind::Inferred => continue,
                (Some(operand), _) => self.of(operand),
                (None, Some(Initializer::Value(value))) => self.of(value).decayed(),
                (None, _) => continue,
            };
            self.inferred.extend(symbol.zip(Some(inferred)));
        }
    }

    pub fn declared(&self, id: TypeId) -> Type {
        self.declared_within(id, limits::STRUCT_DEPTH)
    }

    fn declared_within(&self, id: TypeId, depth: usize) -> Type {
        let Some(depth) = depth.checked_sub(1) else {
            return Type::Other;
        };
        match &self.symbols[id].kind {
            TypeKind::Builtin(name) => builtin_type(name),
            TypeKind::Tagged(tag) if self.symbols[*tag].kind == TagKind::Enum => {
                Type::of_scalar(Scalar::I32)
            }
            TypeKind::Tagged(tag) => Type::Struct(*tag),
            TypeKind::Pointer(item) => Type::Pointer(self.declared_within(*item, depth).into()),
            TypeKind::Array { item, .. } => Type::Array(self.declared_within(*item, depth).into()),
            TypeKind::Atomic(held) => self.declared_within(*held, depth),
            TypeKind::Function { .. }
            | TypeKind::Pipe
            | TypeKind::CustomVector
            | TypeKind::Inferred => Type::Other,
        }
    }

    pub fn of_symbol(&self, id: SymbolId) -> Type {
        let symbol = &self.symbols[id];
        match (symbol.kind, self.inferred.get(&id)) {
            (_, Some(inferred)) => inferred.clone(),
            (SymbolKind::EnumConstant, _) => Type::of_scalar(Scalar::I32),
            (SymbolKind::Parameter, _) => self.declared(symbol.type_id).decayed(),
            _ => self.declared(symbol.type_id),
        }
    }

    /// What a function of this type returns.
    pub fn result(&self, function: TypeId) -> Type {
        match self.symbols[function].kind {
            TypeKind::Function { result } => self.declared(result),
            _ => Type::Other,
        }
    }

    pub fn of(&self, expression: &Expression) -> Type {
        use ExpressionKind as Kind;
        match &expression.kind {
            Kind::Name(name) => match name.symbol {
                Some(symbol) => self.of_symbol(symbol),
                None if &*name.text == "NULL" => Type::Pointer(Type::Void.into()),
                None => Type::Number(numbers::of_constant(&name.text)),
            },
            Kind::Literal(literal) => Type::Number(numbers::of_literal(&literal.text)),
            Kind::Parenthesized(inner) | Kind::Increment(inner) | Kind::Decrement(inner) => {
                self.of(inner)
            }
            Kind::Assignment { target, .. } => self.of(target),
            Kind::Prefix(operator, operand) => self.of_prefix(*operator, operand),
            Kind::Binary { first, rest } => {
                let apply =
                    |left, (operator, right): &_| of_binary(left, *operator, self.of(right));
                rest.iter().fold(self.of(first), apply)
            }
            Kind::Conditional {
                condition,
                then,
                otherwise,
            } => of_choice(
                self.of(then.as_ref().unwrap_or(condition)),
                self.of(otherwise),
            ),
            Kind::Call { callee, arguments } => self.of_call(callee, arguments),
            Kind::Index { array, index } => self.of_index(array, index),
            Kind::Member {
                object,
                is_arrow,
                name,
            } => self.of_member(&self.object_of(object, *is_arrow), &name.text),
            Kind::Cast(named, _)
            | Kind::VectorLiteral(named, _)
            | Kind::CompoundLiteral(named, _) => self.declared(named.declarator.type_id),
            Kind::Statements(block) => match block.statements.last().map(|last| &last.kind) {
                Some(StatementKind::Expression(value)) => self.of(value).decayed(),
                _ => Type::Void,
            },
            Kind::Strings(_) => Type::Array(Type::of_scalar(Scalar::I8).into()),
            Kind::Type(_) | Kind::BlockLiteral(..) | Kind::Generic { .. } => Type::Other,
        }
    }

    /// The type whose member `object.name` or `object->name` takes.
    pub fn object_of(&self, object: &Expression, is_arrow: bool) -> Type {
        let written = self.of(object);
        match is_arrow {
            true => written.item().cloned().unwrap_or(Type::Other),
            false => written,
        }
    }

    fn of_prefix(&self, operator: PrefixOperator, operand: &Expression) -> Type {
        use PrefixOperator::*;
        let operand = self.of(operand);
        match operator {
            Dereference => operand.item().cloned().unwrap_or(Type::Other),
            AddressOf => Type::Pointer(operand.into()),
            Increment | Decrement | Extension => operand,
            SizeOf => Type::of_scalar(Scalar::U64),
            Not => Type::Number(numbers::truth(operand.elem())),
            Plus | Negate | Complement => Type::Number(operand.elem().map(numbers::promoted)),
        }
    }

    fn of_index(&self, array: &Expression, index: &Expression) -> Type {
        match self.of(array) {
            Type::Pointer(item) | Type::Array(item) => *item,
            Type::Number(vector) => match self.of(index) {
                Type::Pointer(item) | Type::Array(item) => *item,
                _ => Type::Number(vector.and_then(|vector| numbers::with_lanes(&vector, 1))),
            },
            _ => Type::Other,
        }
    }

    fn of_member(&self, object: &Type, name: &str) -> Type {
        match object {
            Type::Struct(tag) => self.field(*tag, name).unwrap_or(Type::Other),
            Type::Number(vector) => Type::Number(vector.as_ref().and_then(|vector| {
                let lanes = numbers::swizzle(name, vector.vector()?.1)?;
                numbers::with_lanes(vector, lanes.len())
            })),
            _ => Type::Other,
        }
    }

    fn field(&self, tag: TagId, name: &str) -> Option<Type> {
        let TagBody::Members(members) = &self.symbols[tag].body else {
            return None;
        };
        members.iter().find_map(
            |member| match (&member.name, &self.symbols[member.type_id].kind) {
                (Some(own), _) => (**own == *name).then(|| self.declared(member.type_id)),
                (None, TypeKind::Tagged(inner)) if self.symbols[*inner].name().is_none() => {
                    self.field(*inner, name)
                }
                (None, _) => None,
            },
        )
    }

    fn of_call(&self, callee: &Expression, arguments: &[Expression]) -> Type {
        let ExpressionKind::Name(name) = &callee.without_parentheses().kind else {
            return Type::Other;
        };
        if let Some(symbol) = name.symbol {
            return self.result(self.symbols[symbol].type_id);
        }
        // A pointer counts as what it points to, as in `vload4` and the atomics.
        let elem = |argument| {
            let written = self.of(argument);
            written.item().unwrap_or(&written).elem().cloned()
        };
        let arguments: Vec<Option<Elem>> = arguments.iter().map(elem).collect();
        match &*name.text {
            "to_global" | "to_local" | "to_private" => Type::Other,
            name if name.starts_with("__builtin") || name.starts_with("async_") => Type::Other,
            name => Type::Number(numbers::of_builtin(name, &arguments)),
        }
    }
}

fn builtin_type(name: &str) -> Type {
    match name.strip_prefix("atomic_").unwrap_or(name) {
        "void" => Type::Void,
        "bool" => Type::of_scalar(Scalar::U8),
        // A recording has each value's size, which corrects these on a 32-bit device.
        "size_t" | "uintptr_t" => Type::of_scalar(Scalar::U64),
        "ptrdiff_t" | "intptr_t" => Type::of_scalar(Scalar::I64),
        "flag" => Type::of_scalar(Scalar::I32),
        image if image.starts_with("image") => Type::Image,
        number => Elem::parse(number).map_or(Type::Other, |elem| Type::Number(Some(elem))),
    }
}

fn of_binary(left: Type, operator: BinaryOperator, right: Type) -> Type {
    use BinaryOperator::*;
    match (left.decayed(), operator, right.decayed()) {
        (_, Comma, right) => right,
        (Type::Pointer(_), Subtract, Type::Pointer(_)) => Type::of_scalar(Scalar::I64),
        (pointer @ Type::Pointer(_), Add | Subtract, _) | (_, Add, pointer @ Type::Pointer(_)) => {
            pointer
        }
        (Type::Number(left), _, Type::Number(right)) => {
            let both = left.zip(right);
            Type::Number(both.and_then(|(left, right)| numbers::of_binary(&left, operator, &right)))
        }
        (Type::Pointer(_), ..) | (.., Type::Pointer(_)) => Type::of_scalar(Scalar::I32),
        _ => Type::Other,
    }
}

/// Of `condition ? then : otherwise`.
fn of_choice(then: Type, otherwise: Type) -> Type {
    match (then.decayed(), otherwise.decayed()) {
        (Type::Number(Some(then)), Type::Number(Some(otherwise))) => {
            Type::Number(numbers::common(&then, &otherwise))
        }
        (Type::Number(_), Type::Number(_)) => Type::Number(None),
        (Type::Number(_), other) => other,
        (Type::Pointer(item), other @ Type::Pointer(_)) if *item == Type::Void => other,
        (other, _) => other,
    }
}
