use crate::support::*;

#[test]
fn two_vendors_are_both_listed_and_pass_their_tests() {
    let listed = Sandbox::new().with_intel().clpad(0, "devices --test");
    for (at, name) in ["Portable", "Intel"].into_iter().enumerate() {
        let platform = &listed["platforms"][at];
        assert!(
            platform["name"].as_str().unwrap().contains(name)
                && platform["devices"][0]["type"] == "cpu",
            "{platform}"
        );
        let tests = platform["devices"][0]["tests"].as_array().unwrap();
        assert_eq!(
            tests
                .iter()
                .filter(|test| test["result"] == "passed")
                .count(),
            4,
            "{tests:?}"
        );
    }
}

#[test]
fn broken_drivers_each_have_a_reason_and_the_rest_work() {
    let sandbox = Sandbox::new();
    for (name, fault) in [
        ("abort", "abort()"),
        ("crash", "*(volatile int*)8 = 1"),
        ("hang", "pause()"),
    ] {
        let library = sandbox.path(&format!("lib{name}.so"));
        let mut compile = sandbox.program("cc");
        assert!(
            compile
                .args(["-shared", "-fPIC", &format!("-DFAULT={fault}"), "-o"])
                .arg(&library)
                .arg(repository("tests/product/fixtures/broken_driver.c"))
                .status()
                .unwrap()
                .success()
        );
        sandbox.write(&format!("vendors/0-{name}.icd"), library.to_str().unwrap());
    }
    sandbox.write("vendors/0-missing.icd", "libnothing.so");
    sandbox.write("vendors/0-rusticl.icd", "libRusticlOpenCL.so.1");
    let listed = sandbox.clpad(0, "devices");
    for (at, words) in [
        "aborted",
        "segmentation fault",
        "hangs",
        "does not load",
        "RUSTICL_ENABLE",
    ]
    .into_iter()
    .enumerate()
    {
        assert!(
            listed["platforms"][at]["problem"]
                .as_str()
                .unwrap()
                .contains(words),
            "{}",
            listed["platforms"][at]
        );
    }
    std::fs::remove_file(sandbox.path("vendors/0-hang.icd")).unwrap();
    sandbox.clpad(0, "run vector-add");
    sandbox.fails(4, "run vector-add --device 0:0", &["aborted"]);
}

#[test]
fn without_a_driver_it_says_what_to_install_and_finds_one_that_is_not_registered() {
    let mut sandbox = Sandbox::new();
    let pocl = sandbox.read("vendors/1.icd");
    std::fs::remove_file(sandbox.path("vendors/1.icd")).unwrap();
    sandbox.fails(4, "run vector-add", &["pocl-opencl-icd"]);
    // PoCL stands in for NVIDIA's library, under that one's name.
    let library = std::fs::read_dir("/usr/lib")
        .unwrap()
        .map(|folder| folder.unwrap().path().join(pocl.trim()))
        .find(|path| path.exists())
        .unwrap();
    sandbox.write("nvidia.c", "");
    let mut link = sandbox.program("cc");
    assert!(
        link.args([
            "-shared",
            "nvidia.c",
            "-Wl,--no-as-needed",
            "-o",
            "libnvidia-opencl.so.1"
        ])
        .arg(library)
        .status()
        .unwrap()
        .success()
    );
    sandbox.env.push((
        "LD_LIBRARY_PATH".into(),
        sandbox.path("").to_str().unwrap().into(),
    ));
    assert_eq!(
        sandbox.clpad(0, "devices")["platforms"][0]["driver"],
        "libnvidia-opencl.so.1"
    );
}

#[test]
fn the_binary_does_not_link_to_opencl() {
    let linked = std::process::Command::new("ldd")
        .arg(CLPAD)
        .output()
        .unwrap()
        .stdout;
    let linked = String::from_utf8_lossy(&linked);
    assert!(
        linked.contains("libc.so") && !linked.contains("OpenCL"),
        "{linked}"
    );
}

#[test]
fn without_the_loader_it_says_what_to_install() {
    let sandbox = Sandbox::new();
    let hide = r#"mount --bind /dev/null "$(readlink -f /usr/lib/*/libOpenCL.so.1)" && exec "$0" run vector-add"#;
    let output = sandbox
        .program("unshare")
        .args(["--map-root-user", "--mount", "sh", "-c", hide, CLPAD])
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(4), "{errors}");
    assert!(
        errors.contains("the OpenCL loader is not installed")
            && errors.contains("ocl-icd-libopencl1"),
        "{errors}"
    );
    assert!(
        errors.contains("libOpenCL.so.1: "),
        "the system's reason is given: {errors}"
    );
}
