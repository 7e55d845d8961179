use super::*;
use crate::syntax::tree::{Expression, ExpressionKind, StatementKind, TopLevel};
use crate::testing::seeded;
use proptest::prelude::*;

/// An expression with every operation in brackets, and its value in 64-bit arithmetic.
fn arithmetic() -> impl Strategy<Value = (String, i64)> {
    type Operation = (&'static str, fn(i64, i64) -> i64);
    const OPERATIONS: [Operation; 10] = [
        ("+", i64::wrapping_add),
        ("-", i64::wrapping_sub),
        ("*", i64::wrapping_mul),
        ("&", |a, b| a & b),
        ("^", |a, b| a ^ b),
        ("|", |a, b| a | b),
        ("<", |a, b| (a < b).into()),
        ("==", |a, b| (a == b).into()),
        ("&&", |a, b| (a != 0 && b != 0).into()),
        ("||", |a, b| (a != 0 || b != 0).into()),
    ];
    let number = (0..9i64).prop_map(|value| (value.to_string(), value));
    number.prop_recursive(5, 24, 2, |inner| {
        let binary = (
            inner.clone(),
            prop::sample::select(&OPERATIONS[..]),
            inner.clone(),
        )
            .prop_map(|((a, x), (sign, apply), (b, y))| (format!("({a} {sign} {b})"), apply(x, y)));
        let negated = inner.prop_map(|(text, value)| (format!("(- {text})"), value.wrapping_neg()));
        prop_oneof![4 => binary, 1 => negated]
    })
}

fn remove_brackets(expression: &mut Expression) {
    *expression = expression.without_parentheses().clone();
    match &mut expression.kind {
        ExpressionKind::Prefix(_, operand) => remove_brackets(operand),
        ExpressionKind::Binary { first, rest } => {
            remove_brackets(first);
            rest.iter_mut()
                .for_each(|(_, operand)| remove_brackets(operand));
        }
        _ => {}
    }
}

/// The expression as the printer writes it when the tree holds no brackets.
fn with_fewest_brackets(text: &str) -> String {
    let mut unit = parsed(&format!("void f() {{ {text}; }}"));
    if let TopLevel::Function(function) = &mut unit.items[0]
        && let StatementKind::Expression(expression) = &mut function.body.statements[0].kind
    {
        remove_brackets(expression);
    }
    print::unit(&unit).lines().nth(1).unwrap().replace(';', "")
}

const PIECES: &str = "(struct|union|enum|typedef|kernel|global|const|void|int|float4|T|a|f|if|else|for|do|while|case|\
    return|sizeof|__attribute__|1|0xe|[;;,*=(){}.:?^&+-]|\\[|\\]|->|void f\\(int a\\) \\{|typedef int T;) ";

const DIRECTIVES: &str = "(\n#define |\n#if |\n#ifdef |\n#else|\n#endif|\n#undef |\n#pragma |defined|_Pragma|[AB]|[AB]\\(|\\.\\.\\.|##|[#(),\" \n1]|\\\\\n|/\\*)";

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn printing_keeps_the_brackets_that_change_a_value((text, value) in arithmetic()) {
        let condition = with_fewest_brackets(&text);
        let source = preprocessed(&format!("#if ({condition}) == {value}\nright\n#endif")).unwrap();
        prop_assert_eq!(words(&source), "right", "{}", condition);
    }

    #[test]
    fn any_tokens_print_as_text_that_reads_the_same(pieces in prop::collection::vec(PIECES, 0..30)) {
        let unit = parsed(&pieces.concat());
        let printed = print::unit(&unit);
        if unit.errors.is_empty() {
            prop_assert_eq!(print::unit(&parsed(&printed)), printed);
        } else {
            prop_assert!(!printed.is_empty());
        }
    }

    #[test]
    fn any_directives_leave_lexemes_inside_the_file(pieces in prop::collection::vec(DIRECTIVES, 0..30)) {
        let text = pieces.concat();
        let lines = text.lines().count() as u32;
        for Lexeme { span, .. } in preprocessed(&text).unwrap().lexemes {
            prop_assert!(span.start.line >= 1 && span.start < span.end && span.end.line <= lines);
        }
    }
}
