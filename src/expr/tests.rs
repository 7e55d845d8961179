use super::Value::{Float, Int};
use super::*;
use crate::testing::seeded;
use proptest::prelude::*;

fn env(name: Ref<'_>) -> Result<Option<Value>, String> {
    match (name.name, name.field, name.index) {
        ("n", None, None) => Ok(Some(Int(1000))),
        ("src", Some("shape"), Some(axis)) => Ok(Some(Int([4, 6][axis]))),
        ("frame", None, None) => Ok(None),
        _ => Err(format!("no `{}`", name.name)),
    }
}

fn eval(text: &str) -> Result<Value, String> {
    parse(text)?.eval(&env)
}

#[test]
fn operators_follow_c_but_for_division() {
    for (text, want) in [
        ("1 + 2 * 3", Int(7)),
        ("7 / 2", Float(3.5)),
        ("-7 // 2", Int(-4)),
        ("-7 % 3", Int(-1)),
        ("1 << 2 + 1", Int(8)),
        ("6 & 3 == 3", Int(0)),
        ("0 ? 1 : 0 ? 2 : 3", Int(3)),
        ("0 && 1 / 0", Int(0)),
        ("round_up(n, 48)", Int(1008)),
        ("ceil_div(n / 2, 16)", Int(32)),
        ("pow(3, 39)", Int(4052555153018976267)),
        ("max(1, 2.5, 2)", Float(2.5)),
        ("src.shape[2 - 1] * 0x10", Int(96)),
        ("1e-3 + 2.0f", Float(2.001)),
    ] {
        assert_eq!(eval(text), Ok(want), "{text}");
    }
}

#[test]
fn mistakes_are_named() {
    for (text, want) in [
        ("1 +", "at the end"),
        ("n n", "expected an operator"),
        ("1 << 63", "does not fit"),
        ("1 // 0", "divided by zero"),
        ("1.5 & 1", "not a whole number"),
        ("2 ** 3", "pow"),
        ("tan(1)", "no function `tan`"),
        ("frame", "changes while frames run"),
        (&"(".repeat(100_000), "nests deeper"),
        (&"1+".repeat(100_000), "longer than"),
    ] {
        assert!(eval(text).unwrap_err().contains(want), "{text:.20}");
    }
}

#[test]
fn folding_checks_names_but_not_untaken_arithmetic() {
    let fold = |text| parse(text).unwrap().fold(&env);
    assert_eq!(fold("n > 0 ? 1 : 1 / 0"), Ok(Expr::int(1)));
    assert_eq!(fold("n * frame"), parse("1000 * frame"));
    assert_eq!(fold("1 ? 2 : typo"), Err("no `typo`".into()));
}

/// Fully bracketed integer expressions, each with its value worked out in `i128`.
fn integer_trees() -> impl Strategy<Value = (String, i128)> {
    (-50i128..50)
        .prop_map(|v| (format!("({v})"), v))
        .prop_recursive(3, 16, 2, |inner| {
            (inner.clone(), 0..7usize, inner).prop_map(|((a, x), op, (b, y))| match op {
                0 => (format!("({a} - {b})"), x - y),
                1 => (format!("({a} * {b})"), x * y),
                2 if y != 0 => (
                    format!("({a} // {b})"),
                    (x as f64 / y as f64).floor() as i128,
                ),
                3 if y > 0 => (format!("round_up({a}, {b})"), (x + y - 1).div_euclid(y) * y),
                4 => (format!("({a} < {b} ? {a} : {b})"), x.min(y)),
                5 => (format!("({a} ^ {b})"), x ^ y),
                _ => (format!("({a} + {b})"), x + y),
            })
        })
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn integer_arithmetic_is_exact((text, want) in integer_trees()) {
        prop_assert_eq!(eval(&text), Ok(Int(want as i64)));
    }

    #[test]
    fn folding_never_changes_a_value(text in "([0-9n.]|frame|[-+*/%<>()?:&|!~, é]|min\\(){0,12}") {
        if let Ok(value) = eval(&text) && let Ok(folded) = parse(&text).unwrap().fold(&env) {
            prop_assert_eq!(folded.eval(&env).unwrap().to_string(), value.to_string());
        }
    }
}
