//! Visiting the statements and expressions that a function runs, each before its parts.

use super::tree::*;

#[derive(Clone, Copy)]
pub enum TreeNode<'a> {
    Statement(&'a Statement),
    Expression(&'a Expression),
}

type NodeVisitor<'v, 'a> = &'v mut dyn FnMut(TreeNode<'a>);

pub fn block<'a>(block: &'a Block, visit: NodeVisitor<'_, 'a>) {
    for each in &block.statements {
        statement(each, visit);
    }
}

pub fn statement<'a>(node: &'a Statement, visit: NodeVisitor<'_, 'a>) {
    use StatementKind::*;
    visit(TreeNode::Statement(node));
    match &node.kind {
        Expression(value) | Return(Some(value)) => expression(value, visit),
        Declaration(declaration) => {
            for value in declaration
                .declarators
                .iter()
                .flat_map(|declarator| &declarator.initializer)
            {
                initializer(value, visit);
            }
        }
        Block(inner) => block(inner, visit),
        If {
            branches,
            otherwise,
        } => {
            for (condition, body) in branches {
                expression(condition, visit);
                statement(body, visit);
            }
            if let Some(body) = otherwise {
                statement(body, visit);
            }
        }
        Switch { value, body }
        | While {
            condition: value,
            body,
        } => {
            expression(value, visit);
            statement(body, visit);
        }
        DoWhile { body, condition } => {
            statement(body, visit);
            expression(condition, visit);
        }
        For(parts) => {
            statement(&parts.start, visit);
            expressions(parts.condition.iter().chain(&parts.step), visit);
            statement(&parts.body, visit);
        }
        Empty | Absent | Goto(_) | Continue | Break | Return(None) | Assembly(_)
        | Unreadable(_) => {}
    }
}

fn initializer<'a>(node: &'a Initializer, visit: NodeVisitor<'_, 'a>) {
    match node {
        Initializer::Value(value) => expression(value, visit),
        Initializer::List(list) => initializer_list(list, visit),
    }
}

fn initializer_list<'a>(list: &'a InitializerList, visit: NodeVisitor<'_, 'a>) {
    for (_, item) in &list.items {
        initializer(item, visit);
    }
}

fn expressions<'a>(nodes: impl IntoIterator<Item = &'a Expression>, visit: NodeVisitor<'_, 'a>) {
    for node in nodes {
        expression(node, visit);
    }
}

pub fn expression<'a>(node: &'a Expression, visit: NodeVisitor<'_, 'a>) {
    use ExpressionKind::*;
    visit(TreeNode::Expression(node));
    match &node.kind {
        Name(_) | Literal(_) | Strings(_) | Type(_) => {}
        Parenthesized(inner)
        | Prefix(_, inner)
        | Increment(inner)
        | Decrement(inner)
        | Cast(_, inner) => {
            expression(inner, visit);
        }
        Member { object, .. } => expression(object, visit),
        Binary { first, rest } => {
            expression(first, visit);
            expressions(rest.iter().map(|(_, operand)| operand), visit);
        }
        Assignment { target, value, .. } => expressions([&**target, value], visit),
        Index { array, index } => expressions([&**array, index], visit),
        Conditional {
            condition,
            then,
            otherwise,
        } => {
            expression(condition, visit);
            expressions(then.as_deref(), visit);
            expression(otherwise, visit);
        }
        Call { callee, arguments } => {
            expression(callee, visit);
            expressions(arguments, visit);
        }
        VectorLiteral(_, lanes) => expressions(lanes, visit),
        CompoundLiteral(_, list) => initializer_list(list, visit),
        Statements(body) => block(body, visit),
        BlockLiteral(_, body) => block(body, visit),
        Generic { selector, choices } => {
            expression(selector, visit);
            expressions(choices.iter().map(|(_, value)| value), visit);
        }
    }
}
