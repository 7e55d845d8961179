//! The code keeps to the map in `docs/architecture.md`.

mod imports;

use crate::support::repository;
use imports::ModulePath;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const PURE: &str = "model expr data syntax source project plan";

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn each_folder_uses_only_those_below_it() {
    let below_ops = format!("{PURE} trace assembly capture export protocol engine analysis");
    for (folder, may_use) in [
        ("model", ""),
        ("expr", ""),
        ("data", "model"),
        ("syntax", "model"),
        ("source", "model syntax"),
        ("trace", "model syntax"),
        ("assembly", "model"),
        ("project", "model expr"),
        ("plan", PURE),
        ("export", PURE),
        ("capture", "model data project"),
        ("protocol", "model plan data"),
        ("worker", "protocol plan data expr model"),
        ("engine", &format!("{PURE} trace protocol")),
        ("analysis", "model data"),
        ("ops", &below_ops),
        ("cli", &format!("{below_ops} ops")),
        ("gui", &format!("{below_ops} ops")),
    ] {
        for file in files(&repository("src").join(folder)) {
            let text = std::fs::read_to_string(&file).unwrap();
            for used in text
                .split("crate::")
                .skip(1)
                .filter_map(|rest| rest.split([':', ';', ')']).next())
            {
                let is_allowed = [folder, "testing"].contains(&used)
                    || may_use.split(' ').any(|name| name == used);
                assert!(is_allowed, "{} uses {used}", file.display());
            }
            assert!(
                folder == "worker" || !text.contains("cl3::"),
                "{} calls OpenCL",
                file.display()
            );
        }
    }
}

/// The text of each module that is not a test.
fn modules() -> BTreeMap<ModulePath, String> {
    let root = repository("src");
    let mut modules = BTreeMap::new();
    for file in files(&root) {
        let relative = file.strip_prefix(&root).unwrap().with_extension("");
        let names = relative
            .iter()
            .map(|name| name.to_str().unwrap().to_owned());
        let module: ModulePath = names
            .filter(|name| name != "mod" && name != "lib")
            .collect();
        if file.extension() == Some("rs".as_ref()) && !module.iter().any(|name| name == "tests") {
            modules.insert(module, std::fs::read_to_string(file).unwrap());
        }
    }
    modules
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = imports::circles(&imports::graph(&modules()));
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let texts = [
        ("", ""),
        ("a", "pub use one::One; pub struct Shared;"),
        ("a one", "use super::{Shared, two::Two};"),
        ("a two", "fn f() { crate::a::One::new(); } // crate::b::B"),
        ("b", "use crate::a::One;"),
    ];
    let module = |(path, text): (&str, &str)| {
        (
            path.split_whitespace().map(str::to_owned).collect(),
            text.to_owned(),
        )
    };
    let circles = imports::circles(&imports::graph(&texts.map(module).into()));
    assert_eq!(
        circles,
        BTreeSet::from([vec!["a::one".to_owned(), "a::two".to_owned()]])
    );
}
