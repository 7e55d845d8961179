//! A long source shows its picture from a build of the passes' kernels alone.

use super::pipeline::with_files;

const PROJECT: &str = "buffers.out.shape = [4]\npasses = [{ kernel = 'used', global = [4] }]";

fn source(last_statement: &str) -> String {
    let filler = "out[0] += out[1] * out[2];\n".repeat(200);
    format!(
        "kernel void used(global int* out) {{ out[get_global_id(0)] = 7; }}
        kernel void other(global int* out) {{\n{filler}{last_statement} }}\n"
    )
}

#[test]
fn an_error_in_another_kernel_is_reported_behind_the_picture() {
    let mut window = with_files(&source("oops;"), PROJECT);
    window.see("min 7, max 7,");
    window.see("k.cl:203:");
    window.fill("Editor", &source("").replace("= 7", "= 8"));
    window.see("min 8, max 8,");
    window.see_no("k.cl:203:");
}

#[test]
fn a_kernel_that_was_left_out_can_be_given_a_pass() {
    let mut window = with_files(&source("out[3] = 99;"), PROJECT);
    window.see("min 7, max 7,");
    let built = window
        .state()
        .workspace
        .as_ref()
        .unwrap()
        .draft
        .programs
        .clone();
    assert_eq!(built.unwrap().first().left_out, ["other"]);
    window.click("Add a pass");
    window.click("other");
    window.click("Go to pass other");
    window.see("99");
}
