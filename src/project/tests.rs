use super::edit::{Address, Edit, Editor, typed_list};
use super::*;
use crate::testing::seeded;
use proptest::prelude::*;
use std::collections::BTreeSet;
use std::path::Path;

const HEAD: &str = "[program]\nsources = [\"a.cl\"]\n";

#[test]
fn mistakes_have_a_place_a_cause_and_a_next_step() {
    for (rest, place, message, help) in [
        (
            "[buffers.a]\nshpe = [1]",
            "4:1",
            "`shpe` is not a key of a",
            "did you mean `shape`?",
        ),
        (
            "[images.a]\norder = \"RBGA\"",
            "4:9",
            "not a known order",
            "did you mean `RGBA`?",
        ),
        (
            "[params]\na = 1\n[buffers.a]",
            "5:10",
            "defined twice",
            "different names",
        ),
        (
            "[[passes]]\nkernel = \"k\"",
            "3:1",
            "`global` is missing",
            "add global",
        ),
        (
            "[[passes]]\nkernel = \"k\"\nfill = { a = 0 }",
            "5:8",
            "cannot go together",
            "keep one",
        ),
        (
            "[buffers.dst]\n[view]\nshow = \"dts\"",
            "5:8",
            "no buffer or image `dts`",
            "did you mean `dst`?",
        ),
        ("[params]\nn = 2 * 3", "4:5", "", "double quotes"),
    ] {
        let error = parse(&format!("{HEAD}{rest}"), Path::new("p.toml")).unwrap_err();
        assert!(error.main.message.contains(message), "{rest}: {error}");
        assert_eq!(
            error.main.place.as_ref().unwrap().to_string(),
            format!("p.toml:{place}"),
            "{rest}"
        );
        assert!(
            error.main.help.as_ref().unwrap().contains(help),
            "{rest}: {error:?}"
        );
    }
    assert!(
        parse("format = 2\nnovel = 1", Path::new("p.toml"))
            .unwrap_err()
            .to_string()
            .contains("reads format 1, not 2")
    );
}

#[test]
fn edits_keep_comments_and_order() {
    let text = "# top\n[params]\nn = 4 # why\ns = { value = 1.0, max = 2.0 }\n\n# first\n[[passes]]\nkernel = \"a\"\n[passes.args]\nx = 1\n\n[[passes]]\nkernel = \"b\"\n";
    let mut editor = Editor::new(text).unwrap();
    let second = Address::of(&["passes"]).index(1);
    editor.set_param("n", "8").unwrap();
    editor.set_param("s", "1.5").unwrap();
    editor
        .apply(Edit::Set(
            second.key("global"),
            typed_list("round_up(n, 4), 2"),
        ))
        .unwrap();
    assert_eq!(
        editor.shown(&second.key("global"), true),
        "round_up(n, 4), 2"
    );
    editor.apply(Edit::MoveUp(second)).unwrap();
    assert_eq!(
        editor.text(),
        "# top\n[params]\nn = 8 # why\ns = { value = 1.5, max = 2.0 }\n\n[[passes]]\nkernel = \"b\"\nglobal = [\"round_up(n, 4)\", 2]\n\n# first\n[[passes]]\nkernel = \"a\"\n[passes.args]\nx = 1\n"
    );
}

#[test]
fn a_loop_stays_one_when_its_last_pass_is_removed() {
    let mut editor = Editor::new(&format!(
        "{HEAD}[[passes]]\n[[passes.passes]]\nkernel = 'a'\nglobal = [1]\n"
    ))
    .unwrap();
    editor
        .apply(Edit::Remove(
            Address::of(&["passes"]).index(0).key("passes").index(0),
        ))
        .unwrap();
    assert!(
        editor.text().ends_with("[[passes]]\npasses = []\n"),
        "{}",
        editor.text()
    );
    assert!(editor.has_passes_of(&parse(&editor.text(), Path::new("p.toml")).unwrap()));
}

#[test]
fn the_schema_and_the_reference_name_every_key() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let schema: serde_json::Value =
        serde_json::from_slice(&std::fs::read(docs.join("project.schema.json")).unwrap()).unwrap();
    let reference = std::fs::read_to_string(docs.join("project.md")).unwrap();
    for (pointer, keys) in [
        ("", read::KEYS),
        ("/$defs/program", read::PROGRAM_KEYS),
        ("/properties/tune", read::TUNE_KEYS),
        ("/properties/view", read::VIEW_KEYS),
        ("/$defs/check", checks::KEYS),
        ("/$defs/param", params::KEYS),
        ("/$defs/pass", passes::KEYS),
        ("/$defs/copy", passes::COPY_KEYS),
        ("/$defs/buffer", resources::BUFFER_KEYS),
        ("/$defs/image", resources::IMAGE_KEYS),
    ] {
        let listed = schema.pointer(pointer).unwrap()["properties"]
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str);
        assert_eq!(
            listed.collect::<BTreeSet<_>>(),
            keys.iter().copied().collect(),
            "{pointer}"
        );
        for key in keys {
            assert!(
                [format!("`{key}`"), format!("[{key}")]
                    .iter()
                    .any(|form| reference.contains(form)),
                "{key}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn every_refusal_has_a_place(rest in r#"((\[params\]|\[buffers\.a\]|\[\[passes\]\]|\[\[checks\]\]|(a|init|shape|kernel|global|swap|args|output|expected) = (1|"a"|"é +"|\[\]|\[1, "a"\]|\{ value = \[\] \}|\{ random = 1 \}|nan))\n){0,7}"#) {
        if let Err(error) = parse(&format!("{HEAD}{rest}"), Path::new("p.toml")) {
            let place = error.main.place.as_ref().unwrap();
            prop_assert!(place.excerpt.get(place.marked.clone()).is_some());
        }
    }
}
