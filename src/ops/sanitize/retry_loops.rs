//! Finding the plain reads that feed a compare-and-swap loop.
//!
//! ```c
//! do { old = *p; } while (atomic_cmpxchg(p, old, old * 2) != old);
//! ```
//!
//! The read of `*p` races with other work-items' swaps, and that is no bug: if it is stale, the
//! swap fails and the loop tries again. The same read without the retry loses updates.

use super::log::LogPosition;

use crate::syntax::Span;
use crate::syntax::symbols::SymbolId;
use crate::syntax::tree::{
    Expression, ExpressionKind, FunctionDefinition, InitDeclarator, Initializer, PrefixOperator,
    Statement, StatementKind, TranslationUnit,
};
use crate::syntax::walk::{self, TreeNode};
use std::collections::{HashMap, HashSet};

/// The places of the reads whose value a swap tests, in a loop that goes by the swap's result.
pub struct RetryReads(Vec<Span>);

/// Each compare-and-swap function, with the position of the argument that it expects to find.
type SwapFunctions<'a> = HashMap<&'a str, usize>;

impl RetryReads {
    /// What the parser could not read has none, so its races are all reported.
    pub fn of(unit: &TranslationUnit) -> Self {
        let mut swap_functions = SwapFunctions::from([
            ("atomic_cmpxchg", 1),
            ("atom_cmpxchg", 1),
            ("atomic_compare_exchange_weak", 1),
            ("atomic_compare_exchange_weak_explicit", 1),
            ("atomic_compare_exchange_strong", 1),
            ("atomic_compare_exchange_strong_explicit", 1),
        ]);
        let mut reads = Vec::new();
        for function in unit.functions() {
            let flow = ValueFlow::of(function);
            let swaps = flow.swaps(&swap_functions);
            for swap in swaps.iter().filter(|swap| flow.is_retried(swap)) {
                reads.extend(flow.reads_tested_by(swap));
            }
            // A wrapper, such as one for floats, is a compare-and-swap to the functions below it.
            let passed_on = |swap: &SwapCall<'_>| flow.parameter_behind(swap.expected, function);
            if let Some(position) = swaps.iter().find_map(passed_on) {
                swap_functions.insert(function.name(), position);
            }
        }
        Self(reads)
    }

    pub fn contains(&self, position: LogPosition) -> bool {
        let Some(column) = position.column else {
            return false;
        };
        self.0.iter().any(|span| {
            let start = (span.start.line as usize, span.start.column as usize);
            let end = (span.end.line as usize, span.end.column as usize);
            span.file as usize == position.file && (start..end).contains(&(position.line, column))
        })
    }
}

struct SwapCall<'a> {
    /// Its position among the function's nodes.
    node: usize,
    call: &'a Expression,
    expected: &'a Expression,
}

/// A variable, or a member of one, is given a value.
struct VariableWrite<'a> {
    node: usize,
    variable: SymbolId,
    value: &'a Expression,
}

/// Where values go within one function, whatever the order of its statements.
struct ValueFlow<'a> {
    /// Each comes before its parts, so a statement's parts are the run of nodes after it.
    nodes: Vec<TreeNode<'a>>,
    writes: Vec<VariableWrite<'a>>,
}

impl<'a> ValueFlow<'a> {
    fn of(function: &'a FunctionDefinition) -> Self {
        let mut nodes = Vec::new();
        walk::block(&function.body, &mut |node| nodes.push(node));
        let mut writes = Vec::new();
        for (node, &contents) in nodes.iter().enumerate() {
            for (variable, value) in written_by(contents) {
                writes.push(VariableWrite {
                    node,
                    variable,
                    value,
                });
            }
        }
        Self { nodes, writes }
    }

    fn swaps(&self, functions: &SwapFunctions<'_>) -> Vec<SwapCall<'a>> {
        let as_swap = |(node, contents): (usize, &TreeNode<'a>)| {
            let TreeNode::Expression(call) = *contents else {
                return None;
            };
            let (name, arguments) = as_call(call)?;
            let expected = arguments.get(*functions.get(name)?)?;
            Some(SwapCall {
                node,
                call,
                expected,
            })
        };
        self.nodes.iter().enumerate().filter_map(as_swap).collect()
    }

    /// The nodes of the innermost loop around a node.
    fn loop_around(&self, node: usize) -> Option<std::ops::Range<usize>> {
        let extent = |start: usize| {
            let TreeNode::Statement(statement) = self.nodes[start] else {
                return None;
            };
            if !is_loop(statement) {
                return None;
            }
            let mut count = 0;
            walk::statement(statement, &mut |_| count += 1);
            Some(start..start + count)
        };
        (0..node)
            .rev()
            .filter_map(extent)
            .find(|nodes| nodes.contains(&node))
    }

    /// Whether the swap is in a loop, and its result decides a branch there.
    fn is_retried(&self, swap: &SwapCall<'a>) -> bool {
        let Some(nodes) = self.loop_around(swap.node) else {
            return false;
        };
        let results = self.variables_depending_on(swap.call);
        let mut conditions = self.nodes[nodes]
            .iter()
            .flat_map(|&node| conditions_of(node));
        conditions.any(|condition| depends_on(condition, swap.call, &results))
    }

    fn variables_depending_on(&self, call: &Expression) -> HashSet<SymbolId> {
        let mut variables = HashSet::new();
        loop {
            let known = variables.len();
            for write in &self.writes {
                if depends_on(write.value, call, &variables) {
                    variables.insert(write.variable);
                }
            }
            if variables.len() == known {
                return variables;
            }
        }
    }

    /// The expressions whose bits may be copied into `value` by the nodes before `end`.
    fn origins(&self, value: &'a Expression, end: usize) -> Vec<&'a Expression> {
        let mut origins = vec![without_conversions(value)];
        let mut followed = HashSet::new();
        let mut next = 0;
        while let Some(&origin) = origins.get(next) {
            next += 1;
            let Some(variable) = variable_of(origin).filter(|&variable| followed.insert(variable))
            else {
                continue;
            };
            let writes = self.writes.iter();
            let earlier = writes.filter(|write| write.variable == variable && write.node < end);
            origins.extend(earlier.map(|write| without_conversions(write.value)));
        }
        origins
    }

    fn reads_tested_by(&self, swap: &SwapCall<'a>) -> Vec<Span> {
        let end = self.loop_around(swap.node).map_or(0, |nodes| nodes.end);
        let origins = self.origins(swap.expected, end).into_iter();
        origins
            .filter(|origin| is_read(origin))
            .map(|read| read.span)
            .collect()
    }

    /// The position of the parameter that `value` is a copy of.
    fn parameter_behind(
        &self,
        value: &'a Expression,
        function: &FunctionDefinition,
    ) -> Option<usize> {
        let origins = self.origins(value, self.nodes.len()).into_iter();
        let variables: Vec<SymbolId> = origins.filter_map(variable_of).collect();
        function.parameters().iter().position(|parameter| {
            let name = parameter.declarator.name.as_ref();
            let symbol = name.and_then(|name| name.symbol);
            symbol.is_some_and(|symbol| variables.contains(&symbol))
        })
    }
}

fn is_loop(statement: &Statement) -> bool {
    use StatementKind::{DoWhile, For, While};
    matches!(statement.kind, While { .. } | DoWhile { .. } | For(_))
}

fn conditions_of(node: TreeNode<'_>) -> Vec<&Expression> {
    let TreeNode::Statement(statement) = node else {
        return Vec::new();
    };
    match &statement.kind {
        StatementKind::If { branches, .. } => {
            branches.iter().map(|(condition, _)| condition).collect()
        }
        StatementKind::While { condition, .. } | StatementKind::DoWhile { condition, .. } => {
            vec![condition]
        }
        StatementKind::For(parts) => parts.condition.iter().collect(),
        _ => Vec::new(),
    }
}

/// The variables that a declaration or an assignment gives a value, each with that value.
fn written_by(node: TreeNode<'_>) -> Vec<(SymbolId, &Expression)> {
    match node {
        TreeNode::Statement(Statement {
            kind: StatementKind::Declaration(declaration),
            ..
        }) => declaration
            .declarators
            .iter()
            .filter_map(initial_value)
            .collect(),
        TreeNode::Expression(Expression {
            kind:
                ExpressionKind::Assignment {
                    target,
                    operator: None,
                    value,
                },
            ..
        }) => Vec::from_iter(variable_of(target).map(|variable| (variable, &**value))),
        _ => Vec::new(),
    }
}

/// In braces, as for a union, the first value counts.
fn initial_value(declared: &InitDeclarator) -> Option<(SymbolId, &Expression)> {
    let variable = declared.declarator.name.as_ref()?.symbol?;
    let mut initializer = declared.initializer.as_ref()?;
    loop {
        match initializer {
            Initializer::Value(value) => return Some((variable, value)),
            Initializer::List(list) => initializer = &list.items.first()?.1,
        }
    }
}

/// Whether `value` holds the call, or names one of the variables.
fn depends_on(value: &Expression, call: &Expression, variables: &HashSet<SymbolId>) -> bool {
    let mut is_found = false;
    walk::expression(value, &mut |node| {
        if let TreeNode::Expression(part) = node {
            let is_variable =
                variable_of(part).is_some_and(|variable| variables.contains(&variable));
            is_found |= is_variable || std::ptr::eq(part, call);
        }
    });
    is_found
}

fn as_call(expression: &Expression) -> Option<(&str, &[Expression])> {
    let ExpressionKind::Call { callee, arguments } = &expression.kind else {
        return None;
    };
    match &callee.without_parentheses().kind {
        ExpressionKind::Name(name) => Some((&name.text, arguments)),
        _ => None,
    }
}

/// Looks through what passes a value on as it is: brackets, casts, `as_uint`, assignments and `&`.
fn without_conversions(value: &Expression) -> &Expression {
    if let Some((name, [operand])) = as_call(value)
        && name.starts_with("as_")
    {
        return without_conversions(operand);
    }
    match &value.kind {
        ExpressionKind::Parenthesized(inner)
        | ExpressionKind::Cast(_, inner)
        | ExpressionKind::Prefix(PrefixOperator::AddressOf, inner)
        | ExpressionKind::Assignment {
            value: inner,
            operator: None,
            ..
        } => without_conversions(inner),
        _ => value,
    }
}

/// The variable in `old`, in `old.bits` and in `*(uint*)&old`.
fn variable_of(expression: &Expression) -> Option<SymbolId> {
    match &expression.without_parentheses().kind {
        ExpressionKind::Name(name) => name.symbol,
        ExpressionKind::Member {
            object,
            is_arrow: false,
            ..
        } => variable_of(object),
        ExpressionKind::Prefix(PrefixOperator::Dereference, pointer) => {
            variable_of(pointee(pointer)?)
        }
        _ => None,
    }
}

/// The `old` of `(uint*)&old`.
fn pointee(pointer: &Expression) -> Option<&Expression> {
    match &pointer.without_parentheses().kind {
        ExpressionKind::Cast(_, inner) => pointee(inner),
        ExpressionKind::Prefix(PrefixOperator::AddressOf, object) => Some(object),
        _ => None,
    }
}

/// A plain name counts, since it may be a variable in local memory.
fn is_read(expression: &Expression) -> bool {
    use ExpressionKind::{Index, Member, Name, Prefix};
    matches!(
        expression.kind,
        Name(_) | Index { .. } | Member { .. } | Prefix(PrefixOperator::Dereference, _)
    )
}
