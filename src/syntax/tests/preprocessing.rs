use super::*;

#[track_caller]
fn assert_expands(text: &str, expected: &str) {
    let source = preprocessed(text).unwrap();
    assert_eq!(source.errors, []);
    assert_eq!(words(&source), expected);
}

#[track_caller]
fn assert_runs_away(files: &[&str], cause: &str) {
    let error = preprocess(&program(files), &CompilerMacros::default()).unwrap_err();
    assert!(error.message.contains(cause), "{}", error.message);
}

#[test]
fn a_macro_does_not_expand_inside_itself() {
    assert_expands("#define A B + A\n#define B A * B\nA", "A * B + A");
    assert_expands("#define f(x) x f\nf(1)(2)", "1 f ( 2 )");
    assert_expands("#define id(x) x\n#define A id(A)\nid(A)", "A");
}

#[test]
fn a_result_can_take_its_arguments_from_the_text_after_it() {
    assert_expands(
        "#define f(x) [x]\n#define g f\ng(1) g\n(2) g;",
        "[ 1 ] [ 2 ] f ;",
    );
}

#[test]
fn arguments_expand_first_unless_they_are_quoted_or_pasted() {
    let macros = "#define N 4\n#define Q(x) #x\n#define X(x) Q(x)\n#define CAT(a, b) a##b\n#define V(a, b) CAT(a, b)\n";
    assert_expands(
        &format!("{macros}Q(N) X(N) CAT(float, N) V(float, N)"),
        "\"N\" \"4\" floatN float4",
    );
    assert_expands(&format!("{macros}Q( a  +\"\\n\" )"), r#""a +\"\\n\"""#);
    assert_expands(
        &format!("{macros}CAT(a_, 3_b) CAT(<, <=) CAT(1, .5f)"),
        "a_3_b <<= 1.5f",
    );
}

#[test]
fn an_empty_argument_leaves_nothing_to_paste() {
    assert_expands(
        "#define T(a, b, c) x a##b##c y\nT(1,,3) T(,,3) T(,,)",
        "x 13 y x 3 y x y",
    );
}

#[test]
fn a_variadic_macro_takes_the_remaining_arguments() {
    assert_expands(
        "#define P(f, ...) p(f, ##__VA_ARGS__)\nP(a) P(a, b, (c, d))",
        "p ( a ) p ( a , b , ( c , d ) )",
    );
    assert_expands("#define P(rest...) [rest]\nP() P(1, 2)", "[ ] [ 1 , 2 ]");
}

#[test]
fn continued_lines_join_inside_words_and_comments() {
    assert_expands("fl\\\noat a +\\ \n= 1; // b \\\n c\nd", "float a += 1 ; d");
}

#[test]
fn conditions_follow_the_arithmetic_of_c() {
    for holds in [
        "-1 < 0 && -1 > 0u",
        "1 + 2 * 3 == 7 && 7 / -2 == -3 && 7 % -2 == 1",
        "(1 << 40) >> 39 == 2 && -8 >> 1 == -4",
        "010 == 8 && 0x1F == 31 && 'a' == 97 && '\\n' == 10",
        "!(0 && 1 / 0) && (1 || 1 % 0) && (1 ? 2 : 1 / 0) == 2",
        "!UNKNOWN && !defined UNKNOWN && defined(__LINE__) && true",
        "~0u == 18446744073709551615",
    ] {
        assert_expands(&format!("#if {holds}\nyes\n#else\nno\n#endif"), "yes");
    }
}

#[test]
fn only_the_first_branch_that_holds_is_read() {
    let text =
        "#if 0\n#if 1 / 0\ndon't\n#else\na\n#endif\n#elif 1\nb\n#elif 1 / 0\nc\n#else\nd\n#endif";
    assert_expands(text, "b");
}

#[test]
fn a_condition_may_stand_among_a_macros_arguments() {
    assert_expands(
        "#define F(a, b) b a\nF(1,\n#ifdef F\n2\n#else\n3\n#endif\n)",
        "2 1",
    );
}

#[test]
fn the_compilers_macros_decide_conditions_and_stay_names_in_code() {
    let text = "#if VERSION >= 200 && __has_builtin(x)\nVERSION\n#endif\n#undef VERSION\n#ifdef VERSION\nno\n#endif";
    let unanswered = preprocessed(text).unwrap();
    assert_eq!(
        Vec::from_iter(unanswered.open_questions),
        ["VERSION", "__has_builtin(x)"]
    );

    let answers = [("VERSION", "300"), ("__has_builtin(x)", "1")];
    let compiler = CompilerMacros(
        answers
            .map(|(name, value)| (name.into(), Some(value.into())))
            .into(),
    );
    let answered = preprocess(&program(&[text]), &compiler).unwrap();
    assert_eq!(words(&answered), "VERSION #undef VERSION");
    assert!(answered.open_questions.is_empty());
}

#[test]
fn macros_expand_in_loop_pragmas_and_not_in_extension_pragmas() {
    let text = "#define N 4\n#define enable 1\n#pragma unroll N\n_Pragma(\"unroll N\")\n#pragma OPENCL EXTENSION e : enable";
    assert_expands(
        text,
        "#pragma unroll 4 #pragma unroll 4 #pragma OPENCL EXTENSION e : enable",
    );
}

#[test]
fn a_macro_can_be_put_aside_and_restored() {
    assert_expands(
        "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA",
        "A 1",
    );
}

#[test]
fn a_header_is_read_again_unless_it_is_guarded() {
    let twice = "#define H \"clpad_file_1.cl\"\n#include H\n#include H";
    for (header, expected) in [
        ("a", "a a"),
        ("#pragma once\na", "a"),
        ("#ifndef G\n#define G\na\n#endif", "a"),
        ("#ifndef G\n#define G\na\n#else\nb\n#endif", "a b"),
        ("#ifndef G\n#define G\na\n#endif\nb", "a b b"),
    ] {
        let source = preprocess(&program(&[twice, header]), &CompilerMacros::default()).unwrap();
        assert_eq!(words(&source), expected, "{header}");
    }
}

#[test]
fn a_macros_body_is_placed_at_its_use_and_an_argument_where_it_is_written() {
    let source = preprocessed("#define F(x) -x\n\n  F(\n y)").unwrap();
    let starts = source
        .lexemes
        .iter()
        .map(|lexeme| (lexeme.span.start.line, lexeme.span.start.column));
    assert_eq!(Vec::from_iter(starts), [(3, 3), (4, 2)]);
}

#[test]
fn a_fault_is_noted_and_the_rest_is_read() {
    for fault in [
        "#error stop",
        "#endif",
        "#if 1 +\n#endif",
        "#define F(1)",
        "#include <x.h>",
        "#define F(a)\nF(1, 2)",
    ] {
        let source = preprocessed(&format!("{fault}\nrest")).unwrap();
        assert_eq!(source.errors.len(), 1, "{fault}");
        assert!(words(&source).ends_with("rest"), "{fault}");
    }
}

#[test]
fn a_token_that_doubles_without_end_is_refused() {
    let nested = format!("{}x{}", "D(".repeat(60), ")".repeat(60));
    assert_runs_away(
        &[&format!("#define C(a) a##a\n#define D(a) C(a)\n{nested}")],
        "tokens",
    );
}

#[test]
fn arguments_nest_up_to_the_limit() {
    let nested = |depth: usize| {
        format!(
            "#define F(a) a\n{}x{}",
            "F(".repeat(depth),
            ")".repeat(depth)
        )
    };
    assert_expands(&nested(256), "x");
    assert_runs_away(&[&nested(257)], "256 levels");
}

#[test]
fn a_header_that_includes_itself_without_end_is_refused() {
    assert_runs_away(
        &["#if 1\n#include \"clpad_file_0.cl\"\n#endif"],
        "256 levels",
    );
}

#[test]
fn includes_that_double_without_end_are_refused() {
    let mut files: Vec<String> = (1..40)
        .map(|next| format!("#include \"clpad_file_{next}.cl\"\n").repeat(2))
        .collect();
    files.push(String::new());
    assert_runs_away(
        &Vec::from_iter(files.iter().map(String::as_str)),
        "readings",
    );
}
