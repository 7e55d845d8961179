//! Finding drivers, and explaining those that are broken or missing.

use crate::support::*;

#[test]
fn two_vendors_are_both_listed_and_pass_their_tests() {
    let listed = Sandbox::new().with_intel().clpad(0, "devices --test");
    for (index, name) in ["Portable", "Intel"].into_iter().enumerate() {
        let platform = &listed["platforms"][index];
        assert_mentions(platform["name"].as_str().unwrap(), &[name]);
        let device = &platform["devices"][0];
        assert_eq!(device["type"], "cpu");
        let tests = elements(&device["tests"]);
        let passed = tests.iter().filter(|test| test["result"] == "passed");
        assert_eq!(passed.count(), 4, "{tests:?}");
    }
}

/// Registers drivers before PoCL, in this order: one that aborts, one that crashes,
/// one that is missing, and one that has no device.
fn broken_drivers() -> Sandbox {
    let sandbox = Sandbox::new();
    add_faulty_driver(&sandbox, "abort", "abort()");
    add_faulty_driver(&sandbox, "crash", "*(volatile int*)8 = 1");
    sandbox.write("vendors/0-missing.icd", "libnothing.so");
    sandbox.write("vendors/0-rusticl.icd", "libRusticlOpenCL.so.1");
    sandbox
}

/// `fault` is a statement of C. Drivers are listed in the order of their names.
fn add_faulty_driver(sandbox: &Sandbox, name: &str, fault: &str) {
    let source = repository("tests/product/fixtures/broken_driver.c");
    let source = source.to_str().unwrap();
    let library = sandbox.path(&format!("lib{name}.so"));
    let library = library.to_str().unwrap();
    let define = format!("-DFAULT={fault}");
    sandbox.run("cc", &["-shared", "-fPIC", &define, "-o", library, source]);
    sandbox.write(&format!("vendors/0-{name}.icd"), library);
}

#[test]
fn each_broken_driver_has_its_reason() {
    let sandbox = broken_drivers();
    add_faulty_driver(&sandbox, "hang", "pause()");
    let listed = sandbox.clpad(0, "devices");
    let reasons = [
        "aborted",
        "segmentation fault",
        "hangs",
        "does not load",
        "RUSTICL_ENABLE",
    ];
    for (index, reason) in reasons.into_iter().enumerate() {
        let problem = &listed["platforms"][index]["problem"];
        assert_mentions(&problem.to_string(), &[reason]);
    }
}

#[test]
fn broken_drivers_do_not_stop_the_rest() {
    broken_drivers().clpad(0, "run vector-add");
}

#[test]
fn choosing_a_broken_driver_gives_its_reason() {
    broken_drivers().fails(4, "run vector-add --device 0:0", &["aborted"]);
}

/// Gives the name of PoCL's library.
fn unregister_pocl(sandbox: &Sandbox) -> String {
    let library = sandbox.read("vendors/1.icd");
    std::fs::remove_file(sandbox.path("vendors/1.icd")).unwrap();
    library.trim().to_owned()
}

#[test]
fn without_a_driver_it_says_what_to_install() {
    let sandbox = Sandbox::new();
    unregister_pocl(&sandbox);
    sandbox.fails(4, "run vector-add", &["pocl-opencl-icd"]);
}

#[test]
fn nvidias_driver_is_found_without_being_registered() {
    const NVIDIA: &str = "libnvidia-opencl.so.1";
    let mut sandbox = Sandbox::new();
    let name = unregister_pocl(&sandbox);
    let pocl = std::fs::read_dir("/usr/lib")
        .unwrap()
        .map(|folder| folder.unwrap().path().join(&name))
        .find(|path| path.exists())
        .unwrap();
    // An empty library that links to PoCL stands in for NVIDIA's.
    sandbox.write("empty.c", "");
    let pocl = pocl.to_str().unwrap();
    sandbox.run(
        "cc",
        &[
            "-shared",
            "empty.c",
            "-Wl,--no-as-needed",
            "-o",
            NVIDIA,
            pocl,
        ],
    );
    sandbox.set_env_to_path("LD_LIBRARY_PATH", "");
    let listed = sandbox.clpad(0, "devices");
    assert_eq!(listed["platforms"][0]["driver"], NVIDIA);
}

#[test]
fn the_binary_does_not_link_to_opencl() {
    let linked = Printed::by(std::process::Command::new("ldd").arg(CLPAD)).stdout;
    assert_mentions(&linked, &["libc.so"]);
    assert!(!linked.contains("OpenCL"), "{linked}");
}

#[test]
fn without_the_loader_it_says_what_to_install() {
    let script = r#"mount --bind /dev/null "$(readlink -f /usr/lib/*/libOpenCL.so.1)" &&
        exec "$0" run vector-add"#;
    let printed = Sandbox::new().with_own_mounts(script);
    assert_eq!(printed.code, Some(4), "{}", printed.stderr);
    let systems_reason = "libOpenCL.so.1: ";
    let words = [
        "the OpenCL loader is not installed",
        "ocl-icd-libopencl1",
        systems_reason,
    ];
    assert_mentions(&printed.stderr, &words);
}
