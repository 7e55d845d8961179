//! Whether an expression could change anything. A probe runs in the project's own frames, so it must not.

use crate::syntax::tree::*;
use crate::syntax::walk::{self, TreeNode};
use crate::trace::builtins::Builtin;
use crate::trace::call_graph::{CallGraph, call_of};
use crate::trace::types::{Type, Types};

/// Looks at this node alone, and at the functions that it calls.
pub fn changes_anything(node: &Expression, graph: &CallGraph<'_>, types: &Types<'_>) -> bool {
    let Some((callee, _)) = call_of(node) else {
        return target_of(node).is_some();
    };
    let mut reached = graph
        .functions
        .iter()
        .filter(|function| graph.leads_to(&callee.text, function.name()));
    calls_writing_builtin(node) || reached.any(|function| writes_outside_itself(function, types))
}

fn target_of(node: &Expression) -> Option<&Expression> {
    match &node.kind {
        ExpressionKind::Assignment { target, .. }
        | ExpressionKind::Increment(target)
        | ExpressionKind::Decrement(target)
        | ExpressionKind::Prefix(PrefixOperator::Increment | PrefixOperator::Decrement, target) => {
            Some(target)
        }
        _ => None,
    }
}

fn calls_writing_builtin(node: &Expression) -> bool {
    let builtin = call_of(node).and_then(|(callee, _)| Builtin::named(&callee.text));
    !matches!(
        builtin,
        None | Some(Builtin::ReadImage | Builtin::VectorLoad { .. })
    )
}

fn writes_outside_itself(function: &FunctionDefinition, types: &Types<'_>) -> bool {
    let mut writes = false;
    walk::block(&function.body, &mut |node| {
        if let TreeNode::Expression(node) = node {
            writes |= calls_writing_builtin(node)
                || target_of(node).is_some_and(|target| !is_own(target, types));
        }
    });
    writes
}

/// Whether an lvalue is a variable of the function, or a part of one.
fn is_own(lvalue: &Expression, types: &Types<'_>) -> bool {
    match &lvalue.without_parentheses().kind {
        ExpressionKind::Name(name) => {
            let symbols = types.symbols;
            name.symbol
                .is_some_and(|id| symbols[symbols[id].scope].parent.is_some())
        }
        ExpressionKind::Member {
            object, is_arrow, ..
        } => !is_arrow && is_own(object, types),
        ExpressionKind::Index { array, .. } => {
            matches!(types.of(array), Type::Array(_) | Type::Number(_)) && is_own(array, types)
        }
        _ => false,
    }
}
