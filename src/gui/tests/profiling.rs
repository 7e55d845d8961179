//! The Profile panel, and the compiled code beside the source.

use super::harness::{CTRL, CTRL_SHIFT, Window};
use eframe::egui::Key;

const STRIDED: &str = "kernel void k(global float* out) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < 3; k++) sum += k;
    out[i % 32 * 32 + i / 32] = sum;
}
";

fn heated_lines(window: &Window) -> Vec<(usize, String)> {
    let workspace = window.state().workspace.as_ref().unwrap();
    let heat = workspace.results.heat_in(&workspace.tabs.shown().document);
    let mut lines: Vec<_> = heat
        .into_iter()
        .map(|(line, heat)| (line, heat.text))
        .collect();
    lines.sort();
    lines
}

#[test]
fn a_profile_leads_from_a_finding_to_its_line_and_goes_stale_with_an_edit() {
    let mut window = Window::with_kernel(STRIDED);
    window.see("min 3, max 3");
    window.press(CTRL_SHIFT, Key::T);
    window.see("writes 32 sectors where 4 would do");
    window.see("not hardware counters or times");
    window.wait_for("Addresses of one bundle");
    assert_eq!(heated_lines(&window)[2], (4, "3072".into()));

    window.click("Sort by Coalescing");
    assert_eq!(heated_lines(&window), [(5, "12%".into())]);
    window.click("k.cl:5");
    assert_eq!(
        window
            .state()
            .workspace
            .as_ref()
            .unwrap()
            .tabs
            .shown()
            .cursor_line(),
        5
    );
    window.click("Work of each item");
    window.see("Each work-item runs 14 statements");

    window.fill("Editor", &format!("\n{STRIDED}"));
    window.see("Stale");
    assert_eq!(heated_lines(&window), []);
}

#[test]
fn the_compiled_code_follows_edits_and_is_compared_with_the_pinned_version() {
    let mut window = Window::with_kernel(STRIDED);
    window.see("min 3, max 3");
    window.press(CTRL, Key::K);
    window.see("x86-64: ");
    window.click("For this device…");
    window.click("gfx1030 (AMD RX 6800)");
    window.see("AMDGPU: ");
    window.click("Code to compare with");
    window.click("Compare with the pinned version");
    window.click("Pin this version");
    window.see("The instructions are those of version 1");

    window.fill("Editor", &STRIDED.replace("= sum;", "= sqrt(sum + i);"));
    window.see("removed since version 1");
    window.fill("Editor", &STRIDED.replace("= sum;", "= oops;"));
    window.see("does not build for gfx1030");
    window.see("Stale: the source has changed");
}
