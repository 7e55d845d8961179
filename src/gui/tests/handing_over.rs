//! Taking a kernel out of another program, and exporting a project as one.

use super::harness::Window;

const APPLICATION: &str = "import numpy, pyopencl as cl, pyopencl.array as arrays
a = arrays.to_device(cl.CommandQueue(cl.create_some_context(False)), numpy.arange(8, dtype='f4'))
print((3 * a).get())";

#[test]
fn a_listed_launch_opens_as_a_project() {
    let mut window = Window::start_page();
    window.put("application.py", APPLICATION);
    window.run_from_palette("Capture");
    window.answer(&format!(
        "/usr/bin/python3 '{}'",
        window.path("application.py")
    ));
    window.see("python3 made 1 launch, and ended with code 0");
    window.click("Open the first launch of axpb");
    window.wait_for("Go to pass axpb");
}

#[test]
fn the_present_text_is_exported() {
    let mut window = Window::with_kernel("kernel void k(global int* out) { out[0] = 1; }");
    window.fill("Editor", "kernel void k(global int* out) { out[0] = 22; }");
    window.run_from_palette("Export as a C");
    window.answer(&window.path("exported"));
    window.see("Saved");
    assert!(window.read("exported/kernels/k.cl").contains("= 22"));
    assert!(window.read("exported/main.c").contains("run_frame"));
}

#[test]
fn a_program_that_never_ends_can_be_cancelled() {
    let mut window = Window::start_page();
    window.run_from_palette("Capture");
    window.answer("sleep 600");
    window.see("Running sleep");
    window.click("Cancel");
    window.wait_for_task();
    window.see_no("Running sleep");
}
