//! Opening, saving and closing. None of them loses work.

use super::harness::{CTRL, CTRL_SHIFT, HEAD, KERNELS, PASS_AA, PASS_BB, SCALE, Window};
use eframe::egui::{Key, ViewportCommand, ViewportEvent, ViewportId};

fn open_by_prompt(window: &mut Window, name: &str) {
    window.press(CTRL, Key::O);
    window.answer(&window.path(name));
}

#[test]
fn a_folder_that_is_new_to_clpad_runs_only_once_trusted() {
    let mut window = Window::start_page();
    window.put("k.cl", SCALE);
    open_by_prompt(&mut window, "k.cl");
    window.see("Preview: ");
    window.key(Key::F5);
    window.see_no("min 0");
    assert!(
        window
            .state()
            .workspace
            .as_ref()
            .unwrap()
            .draft
            .text
            .is_none()
    );
    window.click("Trust this folder and run");
    window.see("min 0, max 1023,");
}

#[test]
fn the_editor_shows_what_runs_after_a_change_made_before_trusting() {
    let mut window = Window::start_page();
    window.put("k.cl", KERNELS);
    window.put("clpad.toml", &[HEAD, PASS_AA].concat());
    open_by_prompt(&mut window, "");
    window.wait_for("Trust this folder and run");
    window.put("clpad.toml", &[HEAD, PASS_BB].concat());
    window.click("Trust this folder and run");
    window.see("min 0, max 10,");
    assert_eq!(window.text_of("clpad.toml"), [HEAD, PASS_BB].concat());
}

#[test]
fn a_path_that_leads_nowhere_brings_the_prompt_back() {
    let mut window = Window::start_page();
    open_by_prompt(&mut window, "missing.cl");
    window.see("there is no project, source file or preset");
    window.see(&window.path("missing.cl"));
}

#[test]
fn a_new_project_runs_at_once() {
    let mut window = Window::start_page();
    window.press(CTRL, Key::N);
    window.answer(&window.path("mine"));
    window.see("frame");
    window.wait_for("Picture");
    assert!(window.read("mine/clpad.toml").contains("[[passes]]"));
}

#[test]
fn a_change_on_disk_under_unsaved_edits_waits_for_the_users_choice() {
    let mut window = Window::with_scale();
    window.fill("Editor", "// mine");
    window.put("k.cl", "// theirs");
    window.see("changed on disk");
    window.press(CTRL, Key::S);
    window.see("so it was not saved");
    assert_eq!(window.read("k.cl"), "// theirs");
    window.press(CTRL, Key::W);
    window.click("Cancel");
    window.click("Take the file's text");
    assert_eq!(window.text_of("k.cl"), "// theirs");
}

fn click_close_button(window: &mut Window) {
    let viewports = &mut window.harness.input_mut().viewports;
    viewports
        .entry(ViewportId::ROOT)
        .or_default()
        .events
        .push(ViewportEvent::Close);
    window.harness.step();
    let sent = &window.harness.output().viewport_output[&ViewportId::ROOT].commands;
    assert!(sent.contains(&ViewportCommand::CancelClose));
}

#[test]
fn closing_the_window_with_unsaved_edits_asks() {
    let mut window = Window::with_scale();
    window.fill("Editor", "// mine");
    click_close_button(&mut window);
    window.see("There are unsaved edits in k.cl.");
    window.click("Cancel");
    assert!(!window.state().is_quitting);
    assert_eq!(window.read("k.cl"), SCALE);

    click_close_button(&mut window);
    window.click("Save");
    assert!(window.state().is_quitting);
    assert_eq!(window.read("k.cl"), "// mine");
}

#[test]
fn opening_another_project_with_unsaved_edits_asks() {
    let mut window = Window::with_scale();
    window.fill("Editor", "// mine");
    window.run_from_palette("preset bitonic");
    window.click("Save");
    window.see("merge_step");
    assert_eq!(window.read("k.cl"), "// mine");
}

#[test]
fn edits_of_a_source_and_of_its_generated_project_outlive_a_crash() {
    let mut window = Window::with_scale();
    window.open_form("k");
    window.enter("global", "16");
    window.fill("Editor", &SCALE.replace("by * i", "3 * i"));
    window.see("min 0, max 45,");
    window.until(|window| {
        let backups = std::fs::read_dir(window.path("unsaved"))
            .into_iter()
            .flatten()
            .flatten();
        let mut texts = backups.flat_map(|entry| std::fs::read_to_string(entry.path()));
        texts
            .any(|text| text.contains("3 * i"))
            .then_some(())
            .ok_or("there is no backup".into())
    });

    let mut window = Window::start(window.kill(), None);
    window.click("Restore");
    window.see("min 0, max 45,");
    assert_eq!(window.read("k.cl"), SCALE);
    let tabs = &window.state().workspace.as_ref().unwrap().tabs;
    assert!(tabs.shown().document.is_edited());
}

#[test]
fn saving_elsewhere_writes_the_flags_in_and_leaves_the_project_as_it_was() {
    let mut window = Window::with_project_and_flags(&[HEAD, PASS_AA], |setup| {
        setup.launch.local = Some("2".into())
    });
    window.open_form("aa");
    window.enter("global", "6");
    window.see("6 work-items in groups of 2");
    window.press(CTRL_SHIFT, Key::S);
    window.answer(&window.path(""));
    window.see("exists already");
    window.answer(&window.path("fork"));
    window.see_no("Save as project");
    assert!(
        window
            .read("fork/clpad.toml")
            .ends_with("global = [6]\nlocal = [2]\n")
    );
    assert_eq!(window.read("clpad.toml"), [HEAD, PASS_AA].concat());
    assert!(!window.state().has_unsaved_edits());
}

#[test]
fn saving_elsewhere_keeps_what_the_flags_said_to_the_compiler() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    std::fs::create_dir(path("lib")).unwrap();
    std::fs::write(path("lib/h.h"), "#define FROM_HEADER 100").unwrap();
    std::fs::write(path("first.cl"), "int from_source(void) { return 20; }").unwrap();
    let kernel = "#include <h.h>
        kernel void k(global int* out) { out[get_global_id(0)] = FROM_HEADER + from_source() + Q + __FAST_RELAXED_MATH__; }";
    std::fs::write(path("k.cl"), kernel).unwrap();
    let mut setup = crate::engine::Setup::new(crate::engine::Target::Source(path("k.cl")));
    setup.build.include = vec![path("lib")];
    setup.build.sources = vec![path("first.cl")];
    setup.build.defines = vec!["Q=2".into()];
    setup.build.options = vec!["-cl-fast-relaxed-math".into()];
    let mut window = Window::start(folder, Some(setup));
    window.see("max 123");
    window.press(CTRL_SHIFT, Key::S);
    window.answer(&window.path(""));
    window.see_no("Save as project");
    assert!(window.read("clpad.toml").contains("include = [\"lib\"]"));

    Window::on_file(window.kill(), "clpad.toml").see("max 123");
}

#[test]
fn data_from_a_file_is_added_and_shown() {
    let mut window = Window::with_scale();
    window.put("more.csv", "5\n7\n");
    window.press(CTRL, Key::I);
    window.answer(&window.path("more.csv"));
    window.see("min 5, max 7,");
}

#[test]
fn enter_alone_never_replaces_a_file() {
    let mut window = Window::with_scale();
    window.put("out.csv", "precious");
    window.press(CTRL, Key::E);
    window.answer(&window.path("out.csv"));
    window.see("That file exists already");
    assert_eq!(window.read("out.csv"), "precious");
    window.click("Replace it");
    window.see("Saved");
    assert!(window.read("out.csv").contains("1023"));
}

#[test]
fn no_writer_replaces_a_file_that_the_project_reads() {
    let project = [
        "program.sources = 'k.cl'\nbuffers.out.file = 'a.txt'\n",
        &PASS_AA.replace("16", "2"),
    ];
    let mut window = Window::with_project(&project);
    window.press(CTRL, Key::T);
    window.see("Timed by");
    for writer in ["save the shown data", "record", "export the timing"] {
        window.run_from_palette(writer);
        window.answer(&window.path("a.txt"));
        window.click("Replace it");
        window.see("the project reads");
        window.click("Cancel");
        assert_eq!(window.read("a.txt"), "1\n2", "{writer}");
    }
}

/// Linux counts each thread's calls of `read`.
#[cfg(target_os = "linux")]
#[test]
fn the_windows_own_thread_reads_no_file() {
    fn reads_so_far() -> u64 {
        let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
        let reads = counts.lines().find_map(|line| line.strip_prefix("syscr: "));
        reads.unwrap().parse().unwrap()
    }
    let mut window = Window::with_scale();
    window.put("other.cl", &SCALE.replace("by * i", "2 * i"));
    let start = reads_so_far();
    let reads_to_count = reads_so_far() - start;

    assert!(reads_to_count > 0);

    let before = reads_so_far();
    open_by_prompt(&mut window, "other.cl");
    window.see("min 0, max 2046,");
    window.press(CTRL, Key::T);
    window.see("Timed by");
    window.fill("Editor", &SCALE.replace("by * i", "3 * i"));
    window.see("Stale: the code");
    window.press(CTRL, Key::S);
    window.put("other.cl", SCALE);
    window.see("min 0, max 1023,");
    assert_eq!(reads_so_far() - before, reads_to_count);
}
