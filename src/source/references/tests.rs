use super::*;
use crate::model::Program;

const SOURCE: &str = "#define SQUARE(v) ((v) * (v))
#define AT(i) src[(i) * pitch]
typedef struct Body { float mass; float x; } Body;
float weigh(Body body);
float weigh(Body body) { float v = body.mass; return SQUARE(v); }
kernel void k(global Body* bodies, global float* src, int pitch, float mass) {
    float v = weigh(bodies[0]) + (bodies + 1)->mass * mass; // v
    { int v = 2; src[v] = AT(1); }
#if 0
    v = 3;
#endif
    src[0] = v;
}
";

fn index() -> NameIndex {
    let bundle = Bundle {
        files: vec![SourceFile {
            path: "k.cl".into(),
            text: SOURCE.into(),
        }],
        program: Program {
            files: vec![SOURCE.into()],
            roots: vec![0],
            ..Program::default()
        },
    };
    NameIndex::read(bundle, &CompilerMacros::default()).unwrap()
}

/// The name that `words` start with.
fn name<'a>(index: &'a NameIndex, words: &str) -> Reference<'a> {
    index.name_at(0, SOURCE.find(words).unwrap()).unwrap()
}

fn lines_of_uses(words: &str) -> Vec<usize> {
    let places = name(&index(), words).places();
    places.iter().map(|place| place.line).collect()
}

fn refusal(words: &str, new_name: &str) -> String {
    let error = name(&index(), words).rename(new_name).err().unwrap();
    error.to_string()
}

#[test]
fn names_of_one_spelling_are_told_apart() {
    assert_eq!(lines_of_uses("v = weigh"), [7, 10, 12]);
    assert_eq!(lines_of_uses("v = 2"), [8, 8]);
    assert_eq!(lines_of_uses("v = body"), [5, 5]);
    assert_eq!(lines_of_uses("v) ((v)"), [1, 1, 1]);
    assert_eq!(lines_of_uses("mass; float x"), [3, 5, 7]);
    assert_eq!(lines_of_uses("mass) {"), [6, 7]);
    assert_eq!(lines_of_uses("Body {"), [3]);
    assert_eq!(lines_of_uses("Body* bodies"), [3, 4, 5, 6]);
}

#[test]
fn a_definition_is_found_from_any_use() {
    let index = index();
    let defined_on = |words| Some(name(&index, words).definition()?.line);
    assert_eq!(defined_on("weigh(bodies"), Some(5));
    assert_eq!(defined_on("SQUARE(v);"), Some(1));
    assert_eq!(defined_on("mass * mass"), Some(3));
    assert_eq!(defined_on("pitch, float"), Some(6));
    assert_eq!(defined_on("float mass;"), None);
}

#[test]
fn a_rename_takes_in_the_prototype() {
    let files = name(&index(), "weigh(bodies").rename("heft").unwrap();
    let old: Vec<&str> = files[0]
        .ranges
        .iter()
        .map(|bytes| &SOURCE[bytes.clone()])
        .collect();
    assert_eq!(old, ["weigh"; 3]);
}

#[test]
fn a_rename_that_could_change_the_meaning_is_refused() {
    assert!(refusal("pitch, float", "stride").contains("a macro's body uses it"));
    assert!(refusal("x; }", "place").contains("vectors have lanes"));
    assert!(refusal("v = 2", "pitch").contains("in use already"));
    assert!(refusal("v = weigh", "mass").contains("in use already"));
    assert!(refusal("v = weigh", "float4").contains("OpenCL's own"));
    assert!(refusal("v = weigh", "a b").contains("is not a name"));
    assert!(name(&index(), "v = body").rename("pitch").is_ok());
}

#[test]
fn the_lines_that_a_condition_leaves_out_are_known() {
    let inactive = index().unit.inactive;
    assert_eq!(
        Vec::from_iter(inactive.into_iter().flat_map(|each| each.lines)),
        [10]
    );
}
