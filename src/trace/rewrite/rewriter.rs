//! What the rewriter knows as it goes.

use crate::syntax::Span;
use crate::syntax::symbols::SymbolId;
use crate::trace::call_graph::CallGraph;
use crate::trace::memory::MemoryModel;
use crate::trace::sites::{RegionId, Site, SiteId, SiteKind, SiteMap, VariableId};
use crate::trace::types::{Type, Types};
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    /// Steps, and what they read and assign.
    Steps,
    /// Each operand too, so that the statement that makes a NaN can be told from one that passes it on.
    Operands,
    /// No values: how often each step runs, and which addresses it uses.
    Counts,
}

pub struct Rewriter<'a> {
    pub graph: &'a CallGraph<'a>,
    pub types: &'a Types<'a>,
    pub memory: &'a MemoryModel<'a>,
    pub detail: Detail,
    /// The address of a member may then lack its type's alignment.
    pub has_packed_structs: bool,
    pub map: SiteMap,
    pub variables: HashMap<SymbolId, VariableId>,
    /// The last variable declared that is in scope.
    pub scope: Option<VariableId>,
    pub function: OpenFunction,
    /// The site that is passed as often as the expression at hand is evaluated.
    pub counter: Option<SiteId>,
}

/// The function that is being rewritten.
#[derive(Default)]
pub struct OpenFunction {
    /// `None` for `void`.
    pub result: Option<Type>,
    /// What comes before each `return`.
    pub leave: String,
    pub round_counters: Vec<VariableId>,
    pub labels_passed: HashSet<String>,
    pub is_collective: bool,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        graph: &'a CallGraph<'a>,
        types: &'a Types<'a>,
        memory: &'a MemoryModel<'a>,
        detail: Detail,
        has_packed_structs: bool,
    ) -> Self {
        Self {
            graph,
            types,
            memory,
            detail,
            has_packed_structs,
            map: SiteMap {
                regions: memory.regions.clone(),
                ..SiteMap::default()
            },
            variables: HashMap::new(),
            scope: None,
            function: OpenFunction::default(),
            counter: None,
        }
    }

    pub fn site(&mut self, span: Span, kind: SiteKind) -> SiteId {
        self.map.sites.push_and_get_key(Site { span, kind })
    }

    pub fn step_site(&mut self, span: Span) -> SiteId {
        self.site(span, SiteKind::Step { scope: self.scope })
    }

    /// The call that begins a step.
    pub fn step(&mut self, span: Span) -> String {
        let site = self.step_site(span);
        self.counter = Some(site);
        format!("clpad_step(clpad, {site})")
    }

    /// Variables that `work` declares go out of scope when it ends.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope;
        let result = work(self);
        self.scope = outer;
        result
    }
}

/// A region's number as the recorder takes it.
pub fn region_text(region: Option<RegionId>) -> String {
    region.map_or("CLPAD_NONE".into(), |region| region.to_string())
}

/// What the rewritten copy of a function is called.
pub fn copy_name(function: &str) -> String {
    format!("clpad_copy_of_{function}")
}

/// The variable that says which of the kernel's arguments an image is.
pub fn image_slot(image: &str) -> String {
    format!("clpad_slot_of_{image}")
}
