//! The probing kernel's text: the two added buffers, handed down to the function with the points.

use super::expression::Points;
use crate::model::Scalar;
use crate::syntax::lex;
use crate::syntax::print;
use crate::syntax::tree::*;
use crate::trace::call_graph::CallGraph;

pub const KERNEL_NAME: &str = "clpad_probing";

const ARGUMENTS: &str = "clpad_probed, clpad_reached";
const PARAMETERS: [&str; 2] = [
    "__global clpad_probed_type* restrict clpad_probed",
    "__global uchar* restrict clpad_reached",
];

const ITEM_INDEX: &str = "static size_t clpad_item_index(void) {
    size_t index = 0;
    for (uint axis = 3; axis-- > 0;)
        index = index * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
    return index;
}
";

pub fn write(unit: &TranslationUnit, graph: &CallGraph<'_>, points: &Points) -> String {
    let hands_down =
        |name: &str| name != graph.kernel.name() && graph.leads_to(name, &points.function);
    let mut source = preamble(points);
    for item in &unit.items {
        source += &match item {
            TopLevel::Function(function) if !graph.has(function.name()) => {
                print::typed(&function.specifiers.of_result(), &function.declarator) + ";\n"
            }
            TopLevel::Function(function) => {
                let mut function = function.clone();
                if function.name() == graph.kernel.name() {
                    make_probing(&mut function, points);
                } else if hands_down(function.name()) {
                    function.declarator.add_parameters(0, &PARAMETERS);
                }
                let head = print::typed(&function.specifiers, &function.declarator);
                let body = with_added_arguments(&print::block(&function.body), hands_down);
                format!("{head} {body}\n")
            }
            TopLevel::Declaration(declaration) => {
                let mut declaration = declaration.clone();
                for InitDeclarator { declarator, .. } in &mut declaration.declarators {
                    if declarator
                        .name
                        .as_ref()
                        .is_some_and(|name| hands_down(&name.text))
                    {
                        declarator.add_parameters(0, &PARAMETERS);
                    }
                }
                print::declaration(&declaration) + "\n"
            }
            TopLevel::Verbatim(_) | TopLevel::Unreadable(_) => print::top_level(item),
        };
    }
    source
}

/// A point's macro fails to build if the expression's type is another than clpad took it for.
fn preamble(points: &Points) -> String {
    let elem = &points.elem;
    let (extension, other_spelling) = match elem.vector() {
        Some((Scalar::F64, _)) => (Some("cl_khr_fp64"), None),
        Some((Scalar::F16, _)) => (Some("cl_khr_fp16"), None),
        Some((Scalar::U8, 1)) => (None, Some("bool")),
        // As an enum may be.
        Some((Scalar::I32, 1)) => (None, Some("uint")),
        _ => (None, None),
    };
    let mut text = extension.map_or(String::new(), |name| {
        format!("#pragma OPENCL EXTENSION {name} : enable\n")
    });
    text += &format!("typedef {elem} clpad_probed_type;\n{ITEM_INDEX}");
    let is = |name| format!("__builtin_types_compatible_p(__typeof__(clpad_now), {name})");
    let is_expected = format!(
        "{} || {}",
        is("clpad_probed_type"),
        is(other_spelling.unwrap_or("clpad_probed_type"))
    );
    let store = format!(
        "({{ __auto_type clpad_now = value; typedef char clpad_needs_a_cast[{is_expected} ? 1 : -1]; \
         *clpad_probed = clpad_now; *clpad_reached = 1; }})"
    );
    for (name, is_usable) in &points.macros {
        let body = if *is_usable { &store } else { "" };
        text += &format!("#define {name}(value) {body}\n");
    }
    text
}

fn make_probing(kernel: &mut FunctionDefinition, points: &Points) {
    let is_float = points
        .elem
        .vector()
        .is_some_and(|(scalar, _)| scalar.is_float());
    let unreached = if is_float { "NAN" } else { "0" };
    let start = format!(
        "clpad_probed += clpad_item_index(), clpad_reached += clpad_item_index(), \
         *clpad_probed = (clpad_probed_type)({unreached}), *clpad_reached = 0"
    );
    kernel
        .body
        .prepend(Statement::verbatim(&start, kernel.body.span));
    let count = kernel.parameters().len();
    kernel.declarator.add_parameters(count, &PARAMETERS);
    kernel.declarator.rename(|_| KERNEL_NAME.into());
}

/// The code, with the two buffers as first arguments in each call of a function that `takes_them`.
fn with_added_arguments(code: &str, takes_them: impl Fn(&str) -> bool) -> String {
    let tokens: Vec<_> = lex::tokens(code).collect();
    let mut text = String::new();
    let mut copied = 0;
    for [callee, bracket, next] in tokens.array_windows() {
        if bracket.text == "(" && takes_them(callee.text) {
            let comma = if next.text == ")" { "" } else { ", " };
            text += &format!("{}{ARGUMENTS}{comma}", &code[copied..bracket.span().end]);
            copied = bracket.span().end;
        }
    }
    text + &code[copied..]
}
