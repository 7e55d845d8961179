//! Verdicts on edits, on PoCL.

use super::*;
use crate::analysis::Verdict;
use crate::engine::Target;
use crate::testing;

const PROJECT: &str = "program.sources = 'k.cl'
    buffers.out.shape = [1]
    passes = [{ kernel = 'k', global = [1] }]
    checks = [{ output = 'out', expected = [7] }]";

/// A project that is edited on disk, with its history.
struct EditedProject {
    folder: tempfile::TempDir,
    history: History,
}

impl EditedProject {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("clpad.toml"), PROJECT).unwrap();
        let history = History::default();
        Self { folder, history }
    }

    /// Measures a kernel that writes `answer` so many times.
    fn edit(&mut self, writes: u32, answer: u32) -> &Version {
        let source = format!(
            "kernel void k(global volatile int* out) {{ for (int i = 0; i < {writes}; i++) *out = {answer}; }}"
        );
        std::fs::write(self.folder.path().join("k.cl"), source).unwrap();
        let setup = Setup::new(Target::find(self.folder.path()).unwrap());
        let earlier = self.history.before();
        let version = measure_version(&testing::device(), &setup, &earlier, &Control::default());
        self.history.add(version.unwrap());
        self.history.versions.last().unwrap()
    }
}

#[test]
fn the_previous_version_is_timed_again_from_its_own_text() {
    let mut project = EditedProject::new();
    assert_eq!(project.edit(1, 7).speed_change, None);
    // As if the machine had been far slower then.
    project.history.versions[0].timing.frame = Stats::of(&[u64::MAX; 100]);
    let slow = project.edit(100_000_000, 7);
    assert_eq!(slow.speed_change.unwrap().verdict, Verdict::Slower);
    assert!(slow.verdict().ends_with("slower, same output, checks pass"));
}

#[test]
fn a_wrong_version_takes_no_part_in_a_verdict_on_speed() {
    let mut project = EditedProject::new();
    project.edit(1000, 7);
    let wrong = project.edit(1, 8);
    assert_eq!(wrong.speed_change, None);
    let ending = "s, output changed in 1 element, a check fails";
    assert!(wrong.verdict().ends_with(ending), "{}", wrong.verdict());
    assert_eq!(project.edit(1000, 7).speed_change, None);
}

#[test]
fn edits_are_compared_with_the_pinned_version() {
    let mut project = EditedProject::new();
    project.edit(1, 8);
    project.history.pinned = Some(1);
    project.edit(1, 9);
    assert_eq!(project.edit(2, 8).output_change, Some(OutputChange::Same));
}

#[test]
fn the_same_text_replaces_its_last_measurement() {
    let mut project = EditedProject::new();
    project.edit(1, 7);
    assert_eq!(project.edit(1, 7).number, 1);
    assert_eq!(project.history.plot_points().len(), 1);
}
