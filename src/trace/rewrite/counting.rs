//! What only a kernel that counts itself needs.

use super::rewriter::{Detail, Rewriter};
use crate::model::{Space, units};
use crate::syntax::tree::*;
use crate::syntax::walk::{self, TreeNode};
use crate::trace::call_graph::call_of;
use crate::trace::sites::{CountedArithmetic, RegionId, SiteId, SiteKind};

/// The built-ins whose answers change when only some groups are started. `profiler.cl` has a stand-in for each.
const LAUNCH_QUERIES: [&str; 7] = [
    "get_global_id",
    "get_group_id",
    "get_global_size",
    "get_global_offset",
    "get_num_groups",
    "get_work_dim",
    "get_global_linear_id",
];

impl Rewriter<'_> {
    pub fn is_counting(&self) -> bool {
        self.detail == Detail::Counts
    }

    /// A profile leaves out private and constant memory.
    pub fn ignores(&self, region: Option<RegionId>) -> bool {
        let space = region.map(|region| self.map.regions[region].space);
        self.is_counting() && matches!(space, Some(Space::Private | Space::Constant))
    }

    pub fn is_launch_query(&self, callee: &Identifier) -> bool {
        self.is_counting() && callee.symbol.is_none() && LAUNCH_QUERIES.contains(&&*callee.text)
    }

    pub fn count_arithmetic(&mut self, expression: &Expression) {
        let Some(counter) = self.counter.filter(|_| self.is_counting()) else {
            return;
        };
        let found = self.types.arithmetic(expression).into_iter();
        let counted = found.map(|arithmetic| CountedArithmetic {
            counter,
            arithmetic,
        });
        self.map.arithmetic.extend(counted);
    }

    /// An operand that is not always evaluated. Its arithmetic gets a counter of its own.
    pub fn optional_value(&mut self, operand: &Expression) -> String {
        if !self.is_counting() || !self.types.has_arithmetic(operand) {
            return self.value(operand);
        }
        let site = self.site(operand.span, SiteKind::OptionalOperand);
        let outer = self.counter.replace(site);
        let value = self.value(operand);
        self.counter = outer;
        format!("(clpad_count(clpad, {site}), {value})")
    }

    /// The macros that `profiler.cl` needs.
    pub fn counter_macros(&self) -> String {
        // Counter 0 takes what nobody reads, so that neither list is empty.
        let mut site_of = vec![SiteId::from(0)];
        let mut counter_of = Vec::new();
        for (id, site) in self.map.sites.iter_enumerated() {
            let counts = site.kind.is_counted() || self.map.loop_with_round(id).is_some();
            counter_of.push(if counts { site_of.len() } else { 0 });
            site_of.extend(counts.then_some(id));
        }
        format!(
            "#define CLPAD_SITES {}\n#define CLPAD_COUNTERS {}\n#define CLPAD_COUNTER_OF {}\n#define CLPAD_SITE_OF {}\n",
            counter_of.len(),
            site_of.len(),
            units::join(counter_of, ","),
            units::join(site_of, ","),
        )
    }

    /// Whether groups may take their work from a counter in global memory, so that a few alone would do all of it.
    pub fn may_share_a_queue(&self) -> bool {
        let mut is_shared = false;
        for &function in &self.graph.functions {
            let is_kernel = std::ptr::eq(function, self.graph.kernel);
            walk::block(&function.body, &mut |node| {
                if let TreeNode::Statement(statement) = node
                    && (!is_kernel || is_loop(statement))
                {
                    is_shared = is_shared || self.takes_a_ticket(statement);
                }
            });
        }
        is_shared
    }

    /// Whether it uses the old value of a global counter.
    fn takes_a_ticket(&self, whole: &Statement) -> bool {
        let mut calls = 0;
        let mut discarded = 0;
        walk::statement(whole, &mut |node| match node {
            TreeNode::Expression(call) => calls += usize::from(self.moves_a_counter(call)),
            TreeNode::Statement(statement) => {
                if let StatementKind::Expression(call) = &statement.kind {
                    discarded += usize::from(self.moves_a_counter(call));
                }
            }
        });
        calls > discarded
    }

    fn moves_a_counter(&self, call: &Expression) -> bool {
        let Some((callee, [counter, ..])) = call_of(call) else {
            return false;
        };
        let mut steps = ["_add", "_sub", "_inc", "_dec"].into_iter();
        let region = self.memory.target_of(counter);
        callee.text.starts_with("atom")
            && steps.any(|step| callee.text.contains(step))
            && region.is_none_or(|region| self.map.regions[region].space == Space::Global)
    }
}

fn is_loop(statement: &Statement) -> bool {
    use StatementKind::*;
    matches!(statement.kind, While { .. } | DoWhile { .. } | For(_))
}
