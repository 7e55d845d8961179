//! When a first frame is cut short, only Stop counts against its code.

use super::messages::Activity;
use super::*;
use crate::engine::{Setup, Target};
use std::time::Instant;

struct EndlessFrame {
    live: Live,
    folder: tempfile::TempDir,
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn has_failure(update: &Update) -> bool {
    update
        .events
        .iter()
        .any(|event| matches!(event, LiveEvent::Failed(_)))
}

fn crash_marks(folder: &tempfile::TempDir) -> usize {
    folder.path().join("crashed").read_dir().unwrap().count()
}

fn start_endless_frame() -> EndlessFrame {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("k.cl");
    let kernel = "kernel void k(global volatile int* out) { while (!out[0]) {} }";
    std::fs::write(&source, kernel).unwrap();
    let mut setup = Setup::new(Target::of_file(&source));
    setup.launch.invent = true;

    let live = Live::start(folder.path().into(), None, None, || ());
    live.send(LiveRequest::UseDevice(crate::testing::device().into()));
    live.send(LiveRequest::Load {
        setup: setup.into(),
        keep_state: false,
    });
    wait_until(|| {
        let busy = live.take_update().status.busy;
        busy.is_some_and(|busy| busy.activity == Activity::Running)
    });
    EndlessFrame { live, folder }
}

#[test]
fn quitting_leaves_no_mark() {
    let EndlessFrame { live, folder } = start_endless_frame();
    drop(live);
    // On a busy machine, the runner may outlast the wait in `drop`.
    wait_until(|| crash_marks(&folder) == 0);
}

#[test]
fn an_edit_leaves_no_mark() {
    let EndlessFrame { live, folder } = start_endless_frame();
    live.abandon_frame(Duration::ZERO);
    wait_until(|| has_failure(&live.take_update()));
    assert_eq!(crash_marks(&folder), 0);
}

#[test]
fn closing_leaves_no_mark_and_reports_no_failure() {
    let EndlessFrame { live, folder } = start_endless_frame();
    live.close_project();
    wait_until(|| {
        let is_closed = !live.mailbox.is_closing();
        assert!(!has_failure(&live.take_update()));
        is_closed
    });
    assert_eq!(crash_marks(&folder), 0);
}

#[test]
fn stop_leaves_a_mark() {
    let EndlessFrame { live, folder } = start_endless_frame();
    live.stop();
    wait_until(|| has_failure(&live.take_update()));
    assert_eq!(crash_marks(&folder), 1);
}
