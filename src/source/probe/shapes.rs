//! What the source says that a type is, before the compiler gives its sizes.

use crate::model::{Elem, limits};
use crate::syntax::symbols::{MemberType, SymbolTable, TagBody, TagId, TagKind, TypeId, TypeKind};
use std::collections::HashMap;
use std::fmt;

/// Why a type is passed as bytes, or as a buffer of any type.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Union,
    Pointer,
    BitFields,
    NoFields,
    NotNumbers(String),
    Unreadable,
    NotInSource,
    TooDeep,
    TooLarge,
    Disagreement,
    NoAnswer,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Union => f.write_str("it is a union, and nothing says which member it holds"),
            Self::Pointer => f.write_str("it is a pointer, which means nothing outside the device"),
            Self::BitFields => f.write_str("it has bit-fields"),
            Self::NoFields => f.write_str("it has no fields"),
            Self::NotNumbers(name) => write!(f, "{name} is not one of OpenCL's numbers or vectors"),
            Self::Unreadable => f.write_str("clpad cannot read its declaration"),
            Self::NotInSource => f.write_str("clpad finds no declaration of its type"),
            Self::TooDeep => write!(
                f,
                "it nests past the limit of {} levels",
                limits::STRUCT_DEPTH
            ),
            Self::TooLarge => write!(
                f,
                "it holds more than the limit of {} numbers",
                limits::STRUCT_SCALARS
            ),
            Self::Disagreement => {
                f.write_str("the compiler lays it out otherwise than its declaration suggests")
            }
            Self::NoAnswer => f.write_str("the compiler does not tell its size"),
        }
    }
}

/// A type that is no array.
#[derive(Clone, Debug)]
pub enum ItemShape {
    Numbers(Elem),
    /// An integer as wide as the device makes it.
    Integer {
        is_signed: bool,
    },
    Bool,
    Enum(TagId),
    Struct(TagId),
    /// The compiler may know it as a built-in type. If not, it is bytes.
    Unknown(Obstacle),
    Bytes(Obstacle),
}

pub fn builtin_shape(name: &str) -> Option<ItemShape> {
    let held = name
        .strip_prefix("_Atomic(")
        .and_then(|rest| rest.strip_suffix(')'));
    match held.or(name.strip_prefix("atomic_")).unwrap_or(name) {
        "bool" => Some(ItemShape::Bool),
        "size_t" | "uintptr_t" => Some(ItemShape::Integer { is_signed: false }),
        "ptrdiff_t" | "intptr_t" | "memory_order" | "memory_scope" => {
            Some(ItemShape::Integer { is_signed: true })
        }
        _ if name == "atomic_flag" => Some(ItemShape::Integer { is_signed: true }),
        number => Elem::parse(number).map(ItemShape::Numbers),
    }
}

/// How many array bounds a type has, and what its items are.
pub fn shape(symbols: &SymbolTable, mut id: TypeId) -> (usize, ItemShape) {
    for axes in 0..=limits::STRUCT_DEPTH {
        let item = match &symbols[id].kind {
            TypeKind::Array { item, .. } => {
                id = *item;
                continue;
            }
            TypeKind::Atomic(held) => match &symbols[*held].kind {
                TypeKind::Builtin(name) => named_shape(name),
                _ => ItemShape::Bytes(Obstacle::NotNumbers("this atomic type".into())),
            },
            TypeKind::Builtin(name) => named_shape(name),
            TypeKind::Tagged(tag) => tagged_shape(symbols, *tag),
            TypeKind::Pointer(_) => ItemShape::Bytes(Obstacle::Pointer),
            TypeKind::CustomVector => {
                ItemShape::Unknown(Obstacle::NotNumbers("this vector type".into()))
            }
            TypeKind::Inferred | TypeKind::Function { .. } | TypeKind::Pipe => {
                ItemShape::Unknown(Obstacle::NotInSource)
            }
        };
        return (axes, item);
    }
    (0, ItemShape::Bytes(Obstacle::TooDeep))
}

fn named_shape(name: &str) -> ItemShape {
    builtin_shape(name)
        .unwrap_or_else(|| ItemShape::Unknown(Obstacle::NotNumbers(format!("`{name}`"))))
}

fn tagged_shape(symbols: &SymbolTable, tag: TagId) -> ItemShape {
    match (symbols[tag].kind, &symbols[tag].body) {
        (TagKind::Enum, _) => ItemShape::Enum(tag),
        (TagKind::Union, _) => ItemShape::Bytes(Obstacle::Union),
        (TagKind::Struct, TagBody::Members(_)) => ItemShape::Struct(tag),
        (TagKind::Struct, _) => ItemShape::Bytes(Obstacle::Unreadable),
    }
}

/// A struct's named members. An unnamed struct lends its own, and an unnamed union its first.
pub fn fields(symbols: &SymbolTable, tag: TagId) -> Result<Vec<&MemberType>, Obstacle> {
    let TagBody::Members(members) = &symbols[tag].body else {
        return Err(Obstacle::Unreadable);
    };
    let taken = if symbols[tag].kind == TagKind::Union {
        1
    } else {
        members.len()
    };
    let mut found = Vec::new();
    for member in members.iter().take(taken) {
        match (&member.name, &symbols[member.type_id].kind) {
            _ if member.is_bit_field => return Err(Obstacle::BitFields),
            (None, TypeKind::Tagged(inner))
                if symbols[*inner].tag.is_none() && symbols[*inner].alias.is_none() =>
            {
                found.extend(fields(symbols, *inner)?);
            }
            (None, _)
            | (
                _,
                TypeKind::Array {
                    has_size: false, ..
                },
            ) => {}
            (Some(_), _) => found.push(member),
        }
    }
    Ok(found)
}

/// How many structs deep each struct is, itself included.
#[derive(Default)]
pub struct StructDepths(HashMap<TagId, usize>);

impl StructDepths {
    /// `None` if it is more than `room`.
    pub fn within(&mut self, symbols: &SymbolTable, tag: TagId, room: usize) -> Option<usize> {
        if let Some(&depth) = self.0.get(&tag) {
            return (depth <= room).then_some(depth);
        }
        let room_inside = room.checked_sub(1)?;
        let mut deepest = 0;
        for member in fields(symbols, tag).unwrap_or_default() {
            if let (_, ItemShape::Struct(inner)) = shape(symbols, member.type_id) {
                deepest = deepest.max(self.within(symbols, inner, room_inside)?);
            }
        }
        self.0.insert(tag, deepest + 1);
        Some(deepest + 1)
    }
}
