use super::Value::{Big, Float, Int};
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
        ("2 << 63", "does not fit"),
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
    assert_eq!(fold("n * frame"), Ok(parse("1000 * frame").unwrap()));
    assert_eq!(fold("1 ? 2 : typo"), Err("no `typo`".into()));
}

#[test]
fn integers_cover_both_long_and_ulong() {
    for (text, want) in [
        ("18446744073709551615", Big(u64::MAX)),
        ("0xffff_ffff_ffff_ffff - 1", Big(u64::MAX - 1)),
        ("-9223372036854775808", Int(i64::MIN)),
        ("1 << 63", Big(1 << 63)),
        ("18446744073709551615 >> 1", Int(i64::MAX)),
        ("~0xffffffff00000000", Int(0xffff_ffff)),
        ("0xffffffffffffffff & ~1", Big(u64::MAX - 1)),
        ("pow(3, 40)", Big(12157665459056928801)),
        ("ceil_div(18446744073709551615, 2)", Big(1 << 63)),
    ] {
        assert_eq!(eval(text), Ok(want), "{text}");
    }
    for text in ["18446744073709551615 + 1", "-9223372036854775809"] {
        assert!(eval(text).unwrap_err().contains("does not fit"), "{text}");
    }
}

#[test]
fn no_integer_is_rounded_on_its_way_to_a_whole_result() {
    const ODD: i64 = (1 << 53) + 1;
    for (text, want) in [
        ("9007199254740993.0", Int(ODD)),
        ("9007199254740993 / 1", Int(ODD)),
        ("18014398509481986 / 2", Int(ODD)),
        ("9007199254740993 * (4 / 2)", Int(2 * ODD)),
        ("9007199254740993 - 9007199254740992.0", Float(1.0)),
        ("max(9007199254740993, 0.5)", Int(ODD)),
        ("9007199254740993 > 9007199254740992.0", Int(1)),
        ("18446744073709551615 < 18446744073709551616.0", Int(1)),
    ] {
        assert_eq!(eval(text), Ok(want), "{text}");
    }
    assert!(eval("9007199254740993 / 2").unwrap_err().contains("//"));
}

#[test]
fn a_mistake_is_marked_in_the_text() {
    let span = |text| parse(text).unwrap_err().span;
    assert_eq!(span(" 1 + "), 4..4);
    assert_eq!(span("n  two"), 3..6);
    assert_eq!(span("1 + tan(1)"), 4..7);
    assert_eq!(span("1 + é ¿"), 7..9);
}

#[test]
fn an_expression_may_have_1000_tokens() {
    let sum = "+1".repeat(499);
    assert_eq!(eval(&format!("-1{sum}")), Ok(Int(498)));
    let error = eval(&format!("(1{sum})")).unwrap_err();
    assert!(error.contains("limit of 1000 tokens"));
}

#[test]
fn an_expression_may_nest_64_deep() {
    let nested = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(eval(&nested(64)), Ok(Int(1)));
    assert!(eval(&nested(65)).unwrap_err().contains("limit of 64"));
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
