//! What the numbers in a log stand for: the places that record, the variables, and the regions of memory.

use super::types::Type;
use crate::model::Space;
use crate::syntax::Span;
use crate::syntax::symbols::TagId;
use std::fmt;
use typed_index_collections::TiVec;

/// Declares ids that are written into the source, and come back in the log.
macro_rules! logged_ids {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(super) u32);

        impl From<usize> for $name {
            fn from(position: usize) -> Self {
                Self(position as u32)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

logged_ids!(SiteId VariableId RegionId);

#[derive(Debug, Default)]
pub struct SiteMap {
    pub sites: TiVec<SiteId, Site>,
    pub variables: TiVec<VariableId, Variable>,
    /// The first ones are the kernel's arguments, in their order.
    pub regions: TiVec<RegionId, MemoryRegion>,
}

#[derive(Debug)]
pub struct Site {
    pub span: Span,
    pub kind: SiteKind,
}

#[derive(Debug)]
pub enum SiteKind {
    /// A statement, or one part of a loop's header. `scope` is the last variable declared before it.
    Step {
        scope: Option<VariableId>,
    },
    /// The start of a function. `end` is a step at its closing brace.
    Function {
        name: String,
        end: SiteId,
    },
    /// A variable comes into being, without a value.
    Declare(VariableId),
    Region(RegionId),
    /// A variable takes a value. One that a call or a loop gives it is not `is_shown` as the step's work.
    Assign {
        variable: VariableId,
        lanes: Option<Lanes>,
        is_shown: bool,
    },
    /// A read or a write of memory. `text` is what the source calls the place.
    Access {
        accessed: Type,
        text: String,
        lanes: Option<Lanes>,
    },
    /// A call that reads or writes a pixel, or an atomic function. Its value follows its place.
    Transfer {
        writes: bool,
    },
    Condition,
    Switch,
    Return(Type),
    Operand(String),
    /// A value that is only looked at for a NaN.
    Result,
    Barrier,
}

/// Some lanes of a vector.
#[derive(Clone, Debug)]
pub struct Lanes {
    /// As in `.xy`.
    pub text: String,
    pub picked: Vec<usize>,
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub declared: Type,
    pub span: Span,
    /// The one declared before it that is still in scope.
    pub previous: Option<VariableId>,
    pub role: VariableRole,
    /// For one that pointers can reach.
    pub region: Option<RegionId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VariableRole {
    Parameter,
    Local,
    /// No variable of the source: it counts the rounds of a loop.
    LoopRound,
}

/// A buffer, an image, or a variable that pointers can reach.
#[derive(Clone, Debug)]
pub struct MemoryRegion {
    pub name: String,
    pub space: Space,
    /// For a pointer argument, an array of what it points to.
    pub held: Type,
    /// The position of the kernel's argument that it is.
    pub argument: Option<usize>,
}

impl SiteMap {
    /// A variable and those declared before it, latest first.
    pub fn scope(&self, last: Option<VariableId>) -> impl Iterator<Item = VariableId> {
        std::iter::successors(last, |&id| self.variables[id].previous)
    }

    /// The structs whose layout a recording needs.
    pub fn structs(&self) -> Vec<TagId> {
        let accessed = self.sites.iter().filter_map(|site| match &site.kind {
            SiteKind::Access { accessed, .. } | SiteKind::Return(accessed) => Some(accessed),
            _ => None,
        });
        let held = self.regions.iter().map(|region| &region.held);
        let mut tags = Vec::new();
        for used in accessed.chain(held) {
            if let (_, Type::Struct(tag)) = used.array_items()
                && !tags.contains(tag)
            {
                tags.push(*tag);
            }
        }
        tags
    }
}
