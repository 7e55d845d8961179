//! Long operations on PoCL, while the user goes on editing.

use super::compare::{CompareOptions, compare};
use super::report::Report;
use super::tune::{self, TrialStatus, TuneOptions, TuneOutcome};
use crate::engine::{Control, Session, Setup, Target};
use crate::model::Result;
use crate::testing;
use std::fs;
use std::path::Path;
use std::sync::Arc;

const KERNELS: &str = "kernel void quick(global int* a) { a[get_global_id(0)] += 1; }
    kernel void slow(global volatile int* a) { for (int i = 0; i < 30000000; i++) a[get_global_id(0)] += 1; }";
const QUICK: &str = "[[passes]]\nkernel = 'quick'\nglobal = [2]\n";
const SLOW: &str = "[[passes]]\nkernel = 'slow'\nglobal = [2]\n";
const HEAD: &str = "program.sources = 'k.cl'\nbuffers.a.file = 'a.txt'\n";

fn project(folder: &Path) -> Setup {
    for (name, text) in [
        ("k.cl", KERNELS),
        ("a.txt", "1\n2"),
        ("clpad.toml", &[HEAD, QUICK, SLOW].concat()),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
    Setup::new(Target::find(folder).unwrap())
}

fn search(setup: &Setup, meanwhile: impl Fn() + Sync) -> Result<TuneOutcome> {
    tune::search(
        Session::open(&testing::device(), &Control::default())?,
        &[],
        setup,
        &TuneOptions::default(),
        &|_| meanwhile(),
    )
}

#[test]
fn a_search_keeps_to_the_text_that_it_began_with_and_finds_its_pass_again() {
    let folder = tempfile::tempdir().unwrap();
    let spoil = || {
        ["k.cl", "clpad.toml"]
            .iter()
            .for_each(|name| fs::write(folder.path().join(name), "oops").unwrap())
    };
    let TuneOutcome { report, space } = search(&project(folder.path()), spoil).unwrap();
    assert_eq!(
        report
            .trials
            .iter()
            .map(|trial| trial.status)
            .collect::<Vec<_>>(),
        [TrialStatus::Ok; 2]
    );

    let params = &report.trials[0].params;
    let applied = space.apply(&[HEAD, SLOW, QUICK].concat(), params).unwrap();
    assert_eq!(
        applied,
        format!("{HEAD}{SLOW}local = [{}]\n{QUICK}", params["local_x"])
    );
    let other = [HEAD, QUICK, &SLOW.replace('2', "1")].concat();
    assert!(
        space
            .apply(&other, params)
            .unwrap_err()
            .to_string()
            .contains("changed or gone")
    );
}

#[test]
fn a_change_of_data_ends_a_search() {
    let folder = tempfile::tempdir().unwrap();
    let change = || fs::write(folder.path().join("a.txt"), "30\n40").unwrap();
    let error = search(&project(folder.path()), change).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("a.txt changed while it was in use"),
        "{error}"
    );
}

#[test]
fn an_edit_between_two_devices_is_not_taken_for_a_difference() {
    let compare_while_writing = |name: &str, text: String| {
        let folder = tempfile::tempdir().unwrap();
        let setup = project(folder.path());
        let path = folder.path().join(name);
        let progress = Arc::new(move |_: &str, _| fs::write(&path, &text).unwrap());
        compare(
            &[testing::device(), testing::device()],
            &setup,
            &CompareOptions::default(),
            &Control {
                progress,
                ..Control::default()
            },
        )
    };
    let comparison = compare_while_writing("k.cl", KERNELS.replace("+= 1", "+= 2")).unwrap();
    assert!(comparison.runs().count() == 2 && comparison.failure().is_none());
    assert!(
        compare_while_writing("a.txt", "30\n40".into())
            .unwrap_err()
            .to_string()
            .contains("changed while")
    );
}
