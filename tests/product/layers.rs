//! The code keeps to the map in `docs/architecture.md`.

use crate::support::repository;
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
    let below_ops = format!("{PURE} protocol engine analysis");
    for (folder, may_use) in [
        ("model", ""),
        ("expr", ""),
        ("data", "model"),
        ("syntax", "model"),
        ("source", "model syntax"),
        ("project", "model expr"),
        ("plan", PURE),
        ("protocol", "model plan data"),
        ("worker", "protocol plan data expr model"),
        ("engine", &format!("{PURE} protocol")),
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
