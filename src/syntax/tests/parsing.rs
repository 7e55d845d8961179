use super::*;
use crate::syntax::lexeme::LineColumn;
use crate::syntax::tree::*;
use crate::syntax::walk::{self, TreeNode};

const EVERYTHING: &str = include_str!("../../../tests/product/cases/language.cl");

fn expressions(unit: &TranslationUnit) -> Vec<&Expression> {
    let mut found = Vec::new();
    for function in unit.functions() {
        walk::block(&function.body, &mut |node| {
            if let TreeNode::Expression(expression) = node {
                found.push(expression);
            }
        });
    }
    found
}

/// The kind of the first expression in `body`.
fn first_expression(body: &str) -> ExpressionKind {
    let unit = parsed(&format!(
        "typedef int T; typedef float4 V; void f(int a, int b) {{ {body} }}"
    ));
    assert_eq!(unit.errors, []);
    expressions(&unit)[0].kind.clone()
}

#[test]
fn the_whole_language_parses_and_prints_back() {
    assert_eq!(parsed(EVERYTHING).errors, []);
    assert_prints_back(EVERYTHING);
}

#[test]
fn opencl_c_2_and_extensions_parse_and_print_back() {
    let text = r#"
        extern "C" { global atomic_int counter = ATOMIC_VAR_INIT(0); }
        kernel void k(read_only pipe int in, generic _Atomic(int) *p, int n[static 2]) {
            int (^twice)(int) = ^int(int x) { return 2 * x; };
            enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ twice(1); });
            __attribute__((opencl_unroll_hint(2))) for (;;) break;
            intel_payload_t payload = vendor();
            asm volatile("mov %0, 1;" : "=r"(n[0]));
            switch (n[0] ?: 1) { case 1 ... 3: default: }
        }
        struct Bits { uint a : 3, : 2; };
        int printf(constant char *format, ...);"#;
    assert_eq!(parsed(text).errors, []);
    assert_prints_back(text);
}

#[test]
fn a_cast_is_told_from_a_product_by_what_the_name_is() {
    assert!(matches!(
        first_expression("(T) * a;"),
        ExpressionKind::Cast(..)
    ));
    assert!(matches!(
        first_expression("(b) * a;"),
        ExpressionKind::Binary { .. }
    ));
    assert!(matches!(
        first_expression("int T; (T) * a;"),
        ExpressionKind::Binary { .. }
    ));
    assert!(matches!(
        first_expression("{ int T; } (T) * a;"),
        ExpressionKind::Cast(..)
    ));
}

#[test]
fn a_vector_literal_is_told_from_a_cast() {
    assert!(
        matches!(first_expression("(V)(a, b, a, b);"), ExpressionKind::VectorLiteral(_, lanes) if lanes.len() == 4)
    );
    assert!(matches!(
        first_expression("(int2)(a, b).x;"),
        ExpressionKind::Member { .. }
    ));
    assert!(matches!(
        first_expression("(T)(a, b);"),
        ExpressionKind::Cast(..)
    ));
    assert!(matches!(
        first_expression("(V)(T)a;"),
        ExpressionKind::Cast(..)
    ));
}

#[test]
fn each_name_leads_to_its_own_declaration() {
    let unit = parsed("int a;\nvoid f(int b) {\nfor (int a = b;;)\na;\na; sin; }");
    let declared_on = |expression: &&Expression| match &expression.kind {
        ExpressionKind::Name(name) => name
            .symbol
            .map(|symbol| unit.symbols[symbol].span.start.line),
        _ => panic!("{expression:?}"),
    };
    assert_eq!(
        Vec::from_iter(expressions(&unit).iter().map(declared_on)),
        [Some(2), Some(3), Some(1), None]
    );
}

#[test]
fn the_names_in_scope_are_known_at_any_place() {
    let unit = parsed("int a;\nvoid f(int b) {\n{ int c; }\nint a;\n\nint d; }");
    let visible = unit
        .symbols
        .visible_at(0, LineColumn { line: 5, column: 1 });
    let found = visible
        .iter()
        .map(|symbol| (&*symbol.name, symbol.span.start.line));
    assert_eq!(Vec::from_iter(found), [("a", 4), ("b", 2), ("f", 2)]);
}

#[test]
fn each_expression_spans_its_own_text() {
    let text = "void f() { x[i + 1].y = (int)g(2); }";
    let unit = parsed(text);
    let spans = expressions(&unit)
        .into_iter()
        .map(|expression| expression.span);
    let texts =
        spans.map(|span| &text[span.start.column as usize - 1..span.end.column as usize - 1]);
    let expected = "x[i + 1].y = (int)g(2)|x[i + 1].y|x[i + 1]|x|i + 1|i|1|(int)g(2)|g(2)|g|2";
    assert_eq!(Vec::from_iter(texts).join("|"), expected);
}

#[test]
fn a_broken_statement_costs_only_itself() {
    let text = "template <int N> int t() { return N; }\nvoid f() { before; x = (1 + ; after; }\nvoid g() { last;";
    let unit = parsed(text);
    assert_eq!(
        Vec::from_iter(unit.errors.iter().map(|error| error.span.start.line)),
        [1, 2, 3]
    );
    assert_eq!(
        Vec::from_iter(unit.functions().map(FunctionDefinition::name)),
        ["f", "g"]
    );
    assert_eq!(expressions(&unit).len(), 3);
}

#[test]
fn every_prefix_of_a_source_gives_a_tree_that_prints() {
    for (end, _) in EVERYTHING.match_indices([' ', '(', '\n']).step_by(3) {
        let unit = parsed(&EVERYTHING[..end]);
        let lines = EVERYTHING[..end].lines().count() as u32;
        assert!(
            unit.errors
                .iter()
                .all(|error| (1..=lines).contains(&error.span.start.line))
        );
        assert_eq!(print::unit(&unit).is_empty(), unit.items.is_empty());
    }
}

#[test]
fn long_lists_are_not_nesting() {
    for body in [
        "a + b * ".repeat(5000),
        "a = 1, ".repeat(5000),
        "if (a) b; else ".repeat(5000),
        "case 1: ".repeat(5000),
    ] {
        let text = format!("void f() {{ {body} c; }}");
        assert_eq!(parsed(&text).errors, []);
        assert_prints_back(&text);
    }
}

/// Each is `(open, close)`, repeated around a name.
const NESTINGS: [(&str, &str); 12] = [
    ("(", ")"),
    ("-", ""),
    ("(int)", ""),
    ("a = ", ""),
    ("a ? b : ", ""),
    ("", ".x"),
    ("f(", ")"),
    ("(", ".x.x.x.x.x.x.x.x + 1)"),
    ("if (a) ", ""),
    ("({", ";})"),
    ("sizeof(int[", "])"),
    ("sizeof(struct { int m[", "]; })"),
];

fn nested(depth: usize, (open, close): (&str, &str)) -> String {
    format!(
        "void f() {{ {}a{}; }}",
        format!("{open} ").repeat(depth),
        close.repeat(depth)
    )
}

#[test]
fn nesting_past_the_limit_is_an_error_and_keeps_its_text() {
    for nesting in NESTINGS {
        let text = nested(3000, nesting);
        assert!(
            parsed(&text).errors[0].message.contains("512 levels"),
            "{nesting:?}"
        );
        assert_prints_back(&text);
    }
}

#[test]
fn the_deepest_trees_can_be_walked_and_printed_on_an_ordinary_stack() {
    for nesting in NESTINGS {
        let depths: Vec<usize> = (1..520).collect();
        let deepest =
            depths.partition_point(|&depth| parsed(&nested(depth, nesting)).errors.is_empty());
        let text = nested(deepest, nesting);
        assert!(
            deepest >= 50 && !expressions(&parsed(&text)).is_empty(),
            "{nesting:?}"
        );
        assert_prints_back(&text);
    }
}

#[test]
fn an_else_stays_with_its_if_when_braces_are_edited_away() {
    let mut unit = parsed("void f() { if (a) { if (b) c; } else d; }");
    let TopLevel::Function(function) = &mut unit.items[0] else {
        panic!()
    };
    let StatementKind::If { branches, .. } = &mut function.body.statements[0].kind else {
        panic!()
    };
    let StatementKind::Block(block) = branches[0].1.kind.clone() else {
        panic!()
    };
    branches[0].1 = block.statements[0].clone();
    let printed = preprocessed(&print::unit(&unit)).unwrap();
    assert_eq!(
        words(&printed),
        "void f ( ) { if ( a ) { if ( b ) c ; } else d ; }"
    );
}
