//! The project follows the code.

use super::harness::{HEAD, KERNELS, PASS_AA, PASS_BB, Window};

#[test]
fn a_pasted_kernel_takes_over_the_pass_and_its_output() {
    let mut window = Window::with_project(&[HEAD, PASS_AA, PASS_BB]);
    let pasted = "kernel void fresh(global const int* src, global int* dst, int by, int len) {
        dst[get_global_id(0)] = by + len;
    }\n";
    let second = KERNELS.lines().nth(1).unwrap().replace("out", "sum");
    window.fill("Editor", &format!("{pasted}{second}"));
    window.see("`fresh` runs in place of `aa`; `dst` is `out`; `src` is random of the global size; `by` is a parameter");
    window.click("Update the project");
    window.see_no("To follow the code");
    window.click("out");
    window.see("min 17, max 17,");
    window.set_slider("by", "3");
    window.see("min 19, max 19,");
}

#[test]
fn an_argument_that_is_gone_is_offered_for_removal() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    let with_extra = [HEAD, PASS_AA, "args = { out = 'out', gone = 1 } # kept\n"].concat();
    window.put("clpad.toml", &with_extra);
    window.see("`gone` is no longer passed");
    window.click("Update the project");
    window.see_no("has no argument");
    let text = window.text_of("clpad.toml");
    assert!(text.contains("# kept") && !text.contains("gone"), "{text}");
}

#[test]
fn nothing_is_offered_where_the_new_kernel_could_be_either_of_two() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.fill("Editor", &KERNELS.replace("aa", "cc"));
    window.see("the program has no kernel `aa`");
    assert!(!window.shows("To follow the code"));
}

#[test]
fn an_argument_that_is_a_loops_index_or_the_frame_is_left_alone() {
    let mut window = Window::with_project(&[HEAD, PASS_AA, "repeat = 4\nindex = 'stage'\n"]);
    let renamed = "kernel void cc(global int* out, int stage, int frame) {
        out[get_global_id(0)] += stage;
    }";
    window.fill("Editor", renamed);
    window.see("To follow the code: `cc` runs in place of `aa`.");
    window.click("Update the project");
    window.see("min 6, max 6,");
}
