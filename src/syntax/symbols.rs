//! What each name stands for: symbols, the scopes that hold them, and their types.

use super::lexeme::{LineColumn, Span, Word};
use crate::model::Space;
use std::collections::HashSet;
use std::ops::{Index, IndexMut};

/// Declares the id of one of the table's lists.
macro_rules! table_id {
    ($id:ident, $list:ident, $item:ty, $add:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $id(u32);

        impl Index<$id> for SymbolTable {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0 as usize]
            }
        }

        impl IndexMut<$id> for SymbolTable {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.0 as usize]
            }
        }

        impl SymbolTable {
            pub(super) fn $add(&mut self, item: $item) -> $id {
                self.$list.push(item);
                $id(self.$list.len() as u32 - 1)
            }
        }
    };
}

table_id!(SymbolId, symbols, Symbol, add_symbol);
table_id!(ScopeId, scopes, LexicalScope, add_scope);
table_id!(TypeId, types, QualifiedType, add_type);
table_id!(TagId, tags, TaggedType, add_tag);

impl ScopeId {
    pub const FILE: Self = Self(0);
}

#[derive(Clone, Debug, Default)]
pub struct SymbolTable {
    symbols: Vec<Symbol>,
    /// In the order that they open, so the file's scope is first.
    scopes: Vec<LexicalScope>,
    types: Vec<QualifiedType>,
    tags: Vec<TaggedType>,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: Word,
    pub kind: SymbolKind,
    pub type_id: TypeId,
    /// Of the name in its declaration.
    pub span: Span,
    pub scope: ScopeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Variable,
    Parameter,
    Function,
    Typedef,
    EnumConstant,
    /// The name after `struct`, `union` or `enum`. Tags do not clash with other names.
    Tag,
}

#[derive(Clone, Debug)]
pub struct LexicalScope {
    pub parent: Option<ScopeId>,
    pub span: Span,
    pub symbols: Vec<SymbolId>,
}

/// A type with its typedefs resolved.
#[derive(Clone, Debug)]
pub struct QualifiedType {
    pub kind: TypeKind,
    pub qualifiers: TypeQualifiers,
}

/// An array has those of its items.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TypeQualifiers {
    pub space: Option<Space>,
    pub is_const: bool,
    /// For images and pipes: whether it is read, and whether it is written.
    pub access: Option<(bool, bool)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    /// A type that the source does not declare, by its usual name: `uint`, `float4`, `image2d_t`.
    Builtin(Word),
    Tagged(TagId),
    Pointer(TypeId),
    Array {
        item: TypeId,
        has_size: bool,
    },
    Function {
        result: TypeId,
    },
    Atomic(TypeId),
    Pipe,
    /// A vector that an attribute makes.
    CustomVector,
    /// The type of an expression, which only the compiler works out.
    Inferred,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

impl TagKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Struct => "struct",
            Self::Union => "union",
            Self::Enum => "enum",
        }
    }
}

/// A struct, a union or an enum.
#[derive(Clone, Debug)]
pub struct TaggedType {
    pub kind: TagKind,
    pub tag: Option<Word>,
    /// The typedef that is declared together with its body.
    pub alias: Option<Word>,
    pub span: Span,
    pub body: TagBody,
}

#[derive(Clone, Debug)]
pub enum TagBody {
    /// It is declared and never defined.
    Missing,
    /// The body could not be parsed.
    Unreadable,
    Members(Vec<MemberType>),
    Constants(Vec<SymbolId>),
}

#[derive(Clone, Debug)]
pub struct MemberType {
    /// A struct or union without a name lends its members to the one around it.
    pub name: Option<Word>,
    pub type_id: TypeId,
    pub is_bit_field: bool,
    pub span: Span,
}

impl TaggedType {
    /// Its typedef, else as in `struct Tag`.
    pub fn name(&self) -> Option<String> {
        let tagged = self
            .tag
            .as_ref()
            .map(|tag| format!("{} {tag}", self.kind.keyword()));
        self.alias.as_deref().map(str::to_owned).or(tagged)
    }
}

impl SymbolTable {
    /// The symbols outside every function, in the order of their declarations.
    pub fn globals(&self) -> impl Iterator<Item = &Symbol> {
        let ids = self.scopes.iter().take(1).flat_map(|scope| &scope.symbols);
        ids.map(|&id| &self[id])
    }

    /// The address space that a pointer or an array parameter names for its items.
    pub fn pointee_space(&self, id: TypeId) -> Option<Space> {
        match self[id].kind {
            TypeKind::Pointer(item) | TypeKind::Array { item, .. } => self[item].qualifiers.space,
            _ => None,
        }
    }

    /// The symbols that code at this place can use, innermost first. Other files' declarations all count.
    fn declared_around(&self, file: u32, at: LineColumn) -> impl Iterator<Item = &Symbol> {
        let holds = |scope: &&LexicalScope| {
            scope.span.file == file && (scope.span.start..scope.span.end).contains(&at)
        };
        let innermost = self.scopes.iter().rfind(holds).or(self.scopes.first());
        let scopes = std::iter::successors(innermost, |scope| Some(&self[scope.parent?]));
        scopes
            .flat_map(|scope| scope.symbols.iter().rev())
            .map(|&id| &self[id])
            .filter(move |symbol| symbol.span.file != file || symbol.span.end <= at)
    }

    /// The names that code at this place can use, innermost first.
    pub fn visible_at(&self, file: u32, at: LineColumn) -> Vec<&Symbol> {
        let mut seen = HashSet::new();
        self.declared_around(file, at)
            .filter(|symbol| symbol.kind != SymbolKind::Tag && seen.insert(&symbol.name))
            .collect()
    }

    /// What the name that ends at this place stands for.
    pub fn resolve(&self, name: &str, is_tag: bool, file: u32, at: LineColumn) -> Option<&Symbol> {
        self.declared_around(file, at)
            .find(|symbol| *symbol.name == *name && (symbol.kind == SymbolKind::Tag) == is_tag)
    }

    /// Those of every struct and union.
    pub fn members(&self) -> impl Iterator<Item = &MemberType> {
        self.tags.iter().flat_map(|tagged| match &tagged.body {
            TagBody::Members(members) => &members[..],
            _ => &[],
        })
    }
}
