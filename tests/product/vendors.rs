//! The ways of other vendors' drivers, each shown by a stand-in that wraps PoCL.

use crate::support::*;

/// Its only driver is `fixtures/drivers/NAME.c`.
fn with_stand_in(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let source = repository(&format!("tests/product/fixtures/drivers/{name}.c"));
    sandbox.build_wrapper(&source, "libpocl.so.2", "libpocl-stand-in.so");
    sandbox.write(
        "vendors/1.icd",
        sandbox.path("libpocl-stand-in.so").to_str().unwrap(),
    );
    sandbox
}

const GROUP_SIZE: &str =
    "kernel void k(global int* out) { out[get_global_id(0)] = get_local_size(0); }";

#[test]
fn on_amd_a_kernel_may_require_a_larger_group_than_the_device_reports() {
    let sandbox = with_stand_in("amd");
    sandbox.write(
        "k.cl",
        format!("__attribute__((reqd_work_group_size(1024, 1, 1))) {GROUP_SIZE}"),
    );
    let ran = sandbox.clpad(0, "run k.cl --global 2048");
    assert_eq!(ran["outputs"][0]["max"], 1024);

    let sanitized = sandbox.terminal("sanitize k.cl --global 2048");
    assert_eq!(sanitized.code, Some(0), "{sanitized:?}");
    assert_mentions(
        &sanitized.stdout,
        &["races between unequal values, in Oclgrind"],
    );
}

#[test]
fn on_amd_any_other_kernel_keeps_to_the_reported_group() {
    let sandbox = with_stand_in("amd");
    sandbox.write("k.cl", GROUP_SIZE);
    sandbox.fails(
        2,
        "run k.cl --global 2048 --local 512",
        &["more than the 256"],
    );
}

/// A project whose image `name` is sRGBA.
fn srgb_project(name: &str) -> Sandbox {
    let sandbox = with_stand_in("read_only_formats");
    sandbox.write(
        "k.cl",
        "kernel void k(read_only image2d_t src, write_only image2d_t dst) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(dst, at, read_imagef(src, at));
        }",
    );
    sandbox.python(
        "from PIL import Image; Image.new('RGBA', (4, 4), (255, 0, 0, 255)).save('red.png')",
    );
    let order = |image| if image == name { "sRGBA" } else { "RGBA" };
    let project = format!(
        "program.sources = 'k.cl'
         images.src = {{ file = 'red.png', order = '{}', channel = 'UNORM_INT8' }}
         images.dst = {{ size = [4, 4], order = '{}', channel = 'UNORM_INT8' }}
         passes = [{{ kernel = 'k', global = [4, 4] }}]",
        order("src"),
        order("dst")
    );
    sandbox.write("clpad.toml", project);
    sandbox
}

#[test]
fn a_read_only_format_is_listed_and_can_be_read() {
    let sandbox = srgb_project("src");
    let listed = sandbox.clpad(0, "devices");
    let formats = &listed["platforms"][0]["devices"][0]["read_only_image_formats"];
    assert_mentions(&formats.to_string(), &["sRGBA/UNORM_INT8"]);
    let ran = sandbox.clpad(0, "run .");
    assert_eq!(ran["outputs"][0]["mean"], 127.5);
}

#[test]
fn exported_programs_read_a_read_only_format() {
    let sandbox = srgb_project("src");
    sandbox.clpad(0, "export . c --to c");
    sandbox.run(
        "sh",
        &["-c", "cd c && cc main.c -o main -lOpenCL -lm && ./main"],
    );
    assert_eq!(
        std::fs::read(sandbox.path("c/dst.bin")).unwrap(),
        [255, 0, 0, 255].repeat(16)
    );

    sandbox.clpad(0, "export . python --to python");
    sandbox.run("sh", &["-c", "cd python && /usr/bin/python3 main.py"]);
    assert_eq!(
        sandbox.python("import numpy; print(numpy.load('python/dst.npy').mean())"),
        "127.5\n"
    );
}

#[test]
fn writing_a_read_only_format_is_refused_with_the_way_out() {
    let sandbox = srgb_project("dst");
    sandbox.fails(
        2,
        "run .",
        &[
            "`dst`",
            "can read sRGBA/UNORM_INT8 images, but not write",
            "RGBA/UNORM_INT8",
        ],
    );
}

#[test]
fn nothing_newer_than_apples_opencl_is_called() {
    let sandbox = with_stand_in("apple");
    let listed = sandbox.clpad(0, "devices --test");
    assert_mentions(
        &listed["platforms"][0]["version"].to_string(),
        &["OpenCL 1.2"],
    );
    for line in [
        "run blur",
        "bench vector-add",
        "debug bug-nan --first-nan",
        "profile vector-add",
    ] {
        sandbox.clpad(0, line);
    }
}

#[test]
fn kernels_that_fail_after_the_build_are_a_build_error() {
    let sandbox = with_stand_in("apple");
    sandbox.write(
        "k.cl",
        "kernel void fails_late(global int* out) { out[0] = 1; }",
    );
    let words = [
        "does not build",
        "CL_INVALID_KERNEL, -48",
        "the GPU's compiler gave up",
    ];
    sandbox.fails(3, "run k.cl --global 1", &words);

    sandbox.write("k.cl", "int helper(int x) { return x; }");
    sandbox.fails(2, "run k.cl --global 1", &["no kernel"]);
}

#[test]
fn what_a_kernel_prints_on_mali_arrives() {
    let sandbox = with_stand_in("mali");
    sandbox.write(
        "k.cl",
        r#"kernel void k(global int* out) { printf("it is %d\n", 6 * 7); }"#,
    );
    let printed = sandbox.terminal("run k.cl --global 1");
    assert_mentions(&(printed.stdout + &printed.stderr), &["it is 42"]);
}

#[test]
fn a_pass_near_the_watchdog_gets_a_warning_and_a_quick_one_none() {
    let sandbox = with_stand_in("watchdog");
    sandbox.write(
        "k.cl",
        "kernel void slow(global int* out) {}\nkernel void quick(global int* out) {}",
    );
    let warnings = |kernel: &str| {
        let ran = sandbox.clpad(0, &format!("run k.cl --kernel {kernel} --global 1"));
        ran["warnings"].to_string()
    };
    assert_mentions(
        &warnings("slow"),
        &["slow", "the display driver resets this GPU", "5 s"],
    );
    assert!(!warnings("quick").contains("display driver"));
}
