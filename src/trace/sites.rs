//! What the numbers in a log stand for: the places that record, the variables, and the regions of memory.

use super::arithmetic::Arithmetic;
use super::types::Type;
use crate::model::Space;
use crate::syntax::Span;
use crate::syntax::symbols::TagId;
use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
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
    /// The regions that the source reads. `None` is for a read that may be of any.
    pub regions_read: HashSet<Option<RegionId>>,
    /// A loop comes before those around it.
    pub loops: Vec<LoopSites>,
    /// Only in a kernel that counts.
    pub arithmetic: Vec<CountedArithmetic>,
}

#[derive(Clone, Debug)]
pub struct LoopSites {
    /// With its header.
    pub whole: Range<SiteId>,
    /// Its first site marks the start of a round.
    pub body: Range<SiteId>,
}

/// Arithmetic that is done as often as a site is passed.
#[derive(Clone, Copy, Debug)]
pub struct CountedArithmetic {
    pub counter: SiteId,
    pub arithmetic: Arithmetic,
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
    /// An arm of `?:`, or what follows `&&` or `||`.
    OptionalOperand,
}

impl SiteKind {
    pub fn is_step(&self) -> bool {
        matches!(self, Self::Step { .. })
    }

    /// Whether a profile counts how often it is passed.
    pub fn is_counted(&self) -> bool {
        let is_access = matches!(self, Self::Access { .. } | Self::Transfer { .. });
        is_access || self.is_step() || matches!(self, Self::OptionalOperand | Self::Function { .. })
    }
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

impl MemoryRegion {
    pub fn is_image(&self) -> bool {
        self.held == Type::Image
    }
}

impl SiteMap {
    /// Whether a site that accesses this region calls an atomic function.
    pub fn is_atomic(&self, site: SiteId, region: RegionId) -> bool {
        matches!(self.sites[site].kind, SiteKind::Transfer { .. })
            && !self.regions[region].is_image()
    }

    /// The site at the start of the function that this one is in.
    pub fn function_of(&self, site: SiteId) -> Option<SiteId> {
        self.sites[..=site].rposition(|each| matches!(each.kind, SiteKind::Function { .. }))
    }

    /// Whether the kernel may read what this argument points to.
    pub fn may_read_argument(&self, position: usize) -> bool {
        self.regions_read.contains(&None) || self.regions_read.contains(&Some(position.into()))
    }
    pub fn loop_with_round(&self, round: SiteId) -> Option<&LoopSites> {
        self.loops.iter().find(|each| each.body.start == round)
    }

    /// Innermost first.
    pub fn loops_around(&self, site: SiteId) -> impl Iterator<Item = &LoopSites> {
        let loops = self.loops.iter();
        loops.filter(move |each| each.whole.contains(&site))
    }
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
