//! What the window shows is what runs, and an edit changes only what it was meant to.

use super::window::{CTRL, Window};
use crate::engine::{Setup, Target};
use eframe::egui::{Key, Modifiers};
use egui_kittest::kittest::{NodeT, Queryable};

const KERNELS: &str = "kernel void aa(global int* out) { out[get_global_id(0)] += 1; }
kernel void bb(global int* out) { out[get_global_id(0)] += 10; }\n";
const HEAD: &str = "program.sources = 'k.cl'\nparams.n = 16\nbuffers.out.shape = ['n']\n";
const AA: &str = "[[passes]]\nkernel = 'aa'\nglobal = [16]\n";
const BB: &str = "[[passes]]\nkernel = 'bb'\nglobal = [8]\n";

fn open(project: &[&str], change: impl FnOnce(&mut Setup)) -> Window {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("k.cl", KERNELS),
        ("clpad.toml", &project.concat()),
        ("a.txt", "1\n2"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut setup = Setup::new(Target::find(folder.path()).unwrap());
    change(&mut setup);
    let mut window = Window::start(folder, Some(setup));
    window.see("after frame 0");
    window
}

#[test]
fn a_result_is_stale_while_the_project_differs_from_what_was_measured() {
    let mut window = open(&[HEAD, AA], |_| ());
    window.press(CTRL, Key::T);
    window.see("Timed by");
    window.see_no("Stale");
    window.fill("Editor", &KERNELS.replace("+= 1;", "+= 2;"));
    window.see("Stale: the code");
    window.fill("Editor", KERNELS);
    window.see_no("Stale");
    window.put("clpad.toml", &[HEAD, BB].concat());
    window.see("Stale: the code");

    // The edit follows the key by a frame, and the sanitizer needs several builds.
    window.harness.key_press_modifiers(CTRL, Key::B);
    window.write("// An edit.");
    window.see("the project changed while the sanitizer ran");
}

#[test]
fn a_check_that_cannot_be_applied_is_a_problem() {
    let mut window = open(
        &[
            HEAD,
            AA,
            "[[checks]]\noutput = 'out'\nreference = { n = 32 }",
        ],
        |_| (),
    );
    window.see("but int[32] in the reference");
}

#[test]
fn a_frame_without_passes_has_no_time() {
    open(&[HEAD, AA, "once = true"], |_| ()).see("no pass to time");
}

#[test]
fn a_nan_in_a_channel_that_is_not_drawn_is_pointed_out() {
    let mut window = Window::open(Some(
        "kernel void k(global float4* out) { out[5] = (float4)(1, 2, 3, NAN); }",
    ));
    window.click("Image");
    window.see("x, y, z:");
    window.click("Hidden NaN or inf");
    window.see("= 1.0  2.0  3.0  NaN");
}

#[test]
fn colours_that_single_precision_blurs_are_marked() {
    let kernel = |base| {
        format!(
            "kernel void k(global long* out) {{ int i = get_global_id(0); out[i] = {base} + i % 9; }}"
        )
    };
    let mut window = Window::open(Some(&kernel(1i64 << 40)));
    window.click("Image");
    window.see("Rough colours");
    window.fill("Editor", &kernel(1 << 23));
    window.see("min 8388608,");
    window.see_no("Rough colours");
}

#[test]
fn a_device_that_has_gone_is_not_replaced_in_silence() {
    let mut window = open(&[HEAD, AA], |_| ());
    window
        .harness
        .state_mut()
        .as_mut()
        .unwrap()
        .devices
        .current
        .as_mut()
        .unwrap()
        .index = 99;
    window.press(CTRL.plus(Modifiers::SHIFT), Key::P);
    window.answer("Look for devices again");
    window.see("is no longer there");
}

#[test]
fn space_flips_a_table_to_the_pinned_result_and_says_so() {
    let mut window = open(&[HEAD, AA], |_| ());
    window.click("Against");
    window.click("Pin this result");
    window.see("Difference");
    window.press(Modifiers::NONE, Key::F5);
    window.see("min 2, max 2,");
    window.press(Modifiers::NONE, Key::Escape);
    window.harness.hover_at([1200.0, 400.0].into());
    window.harness.key_down(Key::Space);
    window.see("the pinned result");
    window.see("min 1, max 1,");
}

#[test]
fn new_data_is_not_taken_for_an_edit_that_changed_the_output() {
    let mut window = open(
        &[
            "program.sources = 'k.cl'\nbuffers.out.file = 'a.txt'\n",
            &AA.replace("16", "2"),
        ],
        |_| (),
    );
    window.click("History panel");
    window.see("Version 1");
    window.fill("Editor", &format!("{KERNELS}// An edit."));
    window.see("same output");
    window.put("a.txt", "30\n40");
    window.see("max 41");
    window.see_no("same output");
    window.see_no("output changed");
}

#[test]
fn a_value_being_typed_goes_to_its_own_pass_and_is_saved() {
    let mut window = open(&[HEAD, AA, BB], |_| ());
    window.fill("global", "4");
    window.harness.get_by_label("Remove pass aa").click();
    window.see("min 0, max 10,");
    assert_eq!(window.text_of(1), [HEAD, BB].concat());

    window.fill("global", "5");
    window.press(CTRL, Key::S);
    assert_eq!(
        window.read("clpad.toml"),
        [HEAD, &BB.replace('8', "5")].concat()
    );

    // The panel keeps the passes of the last project that loaded, which are no longer those of the text.
    window.put("clpad.toml", &["titel = 'x'\n", HEAD, AA].concat());
    window.see("`titel` is not a key");
    assert!(
        window
            .harness
            .get_by_label("Remove pass bb")
            .accesskit_node()
            .is_disabled()
    );
}

#[test]
fn flags_give_way_to_the_panel_and_saving_elsewhere_leaves_the_project_as_it_was() {
    let mut window = open(&[HEAD, AA], |setup| {
        (setup.launch.global, setup.launch.local) = (Some("4".into()), Some("2".into()));
    });
    window.see("flags from the command line override");
    window.fill("global", "6");
    window.press(Modifiers::NONE, Key::Enter);
    window.see("6 work-items in groups of 2");

    let here = window.folder.path().to_str().unwrap().to_owned();
    window.press(CTRL.plus(Modifiers::SHIFT), Key::S);
    window.answer(&here);
    window.see("exists already");
    window.answer(&format!("{here}/fork"));
    window.see_no("Save as project");
    assert!(
        window
            .read("fork/clpad.toml")
            .ends_with("global = [6]\nlocal = [2]\n")
    );
    assert_eq!(window.read("clpad.toml"), [HEAD, AA].concat());
}

#[test]
fn a_flag_that_repeats_the_project_gives_way_too_while_the_kernel_does_not_build() {
    let mut window = open(&[HEAD, AA], |setup| setup.launch.global = Some("16".into()));
    window.fill("Editor", "oops");
    window.see("Stale");
    window.fill("global", "6");
    window.press(Modifiers::NONE, Key::Enter);
    window.fill("Editor", KERNELS);
    window.see("6 work-items");
    window.see_no("16 work-items");
}

#[test]
fn the_editor_shows_what_runs_after_a_change_made_before_trusting() {
    let mut window = Window::open(None);
    window.put("k.cl", KERNELS);
    window.put("clpad.toml", &[HEAD, AA].concat());
    window.press(CTRL, Key::O);
    window.answer(&window.folder.path().display().to_string());
    window.wait_for("Trust this folder and run");
    window.put("clpad.toml", &[HEAD, BB].concat());
    window.click("Trust this folder and run");
    window.see("min 0, max 10,");
    assert_eq!(window.text_of(1), [HEAD, BB].concat());
}
