//! AMD's code from clang, with no card and no OpenCL driver.

use super::driver::no_such_kernel;
use super::report::AssemblyReport;
use crate::assembly::{KernelCode, amd};
use crate::engine::{Control, Draft, Setup, ToolFolder, find_tool};
use crate::model::{DeviceInfo, DeviceKind, Error, ErrorKind, Program, Result};
use crate::source::{self, Bundle};
use std::path::{Path, PathBuf};
use std::process::Command;

const CLANG_VERSIONS: std::ops::RangeInclusive<u32> = 13..=26;
/// Debian keeps the device libraries where its clang does not look.
const DEBIAN_LIBRARIES: &str = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";
const CHIP_HELP: &str = "name one such as gfx90a, gfx1030 or gfx1100; `rocminfo` tells a card's";

/// For the project's expressions that ask about the device.
fn stand_in(chip: &str) -> DeviceInfo {
    DeviceInfo {
        name: chip.into(),
        kind: DeviceKind::Gpu,
        compute_units: 64,
        max_work_group_size: 256,
        max_work_item_sizes: [1024; 3],
        global_mem_bytes: 16 << 30,
        max_alloc_bytes: 8 << 30,
        local_mem_bytes: 64 << 10,
        images: true,
        fp64: true,
        ..DeviceInfo::default()
    }
}

fn find_clang() -> Result<PathBuf> {
    let numbered = CLANG_VERSIONS
        .rev()
        .map(|version| format!("clang-{version}"));
    let names: Vec<String> = numbered.chain(["clang".into()]).collect();
    find_tool(&names, &["/opt/rocm/llvm/bin".into()]).ok_or_else(|| {
        Error::input("AMD's code needs clang, which is not installed")
            .help("on Debian or Ubuntu, run `sudo apt install clang rocm-device-libs`")
    })
}

/// The options that OpenCL defines, and the others. clang's own could read, write or run anything.
fn split_options(options: &str) -> (Vec<String>, Vec<String>) {
    let mut kept = Vec::new();
    let mut left_out = Vec::new();
    let mut words = shlex::Shlex::new(options);
    while let Some(mut word) = words.next() {
        if word == "-D" || word == "-U" {
            word.extend(words.next());
        }
        let is_standard = word.starts_with("-cl-")
            && !word.starts_with("-cl-nv-")
            && !word.starts_with("-cl-intel");
        let is_macro = word.len() > 2 && (word.starts_with("-D") || word.starts_with("-U"));
        match is_standard || is_macro || word == "-w" || word == "-Werror" {
            true => kept.push(word),
            false => left_out.push(word),
        }
    }
    (kept, left_out)
}

struct ClangBuild<'a> {
    clang: PathBuf,
    chip: &'a str,
    bundle: &'a Bundle,
    options: Vec<String>,
    folder: ToolFolder,
    control: &'a Control,
}

pub fn compile_for_chip(
    chip: &str,
    setup: &Setup,
    kernel: Option<&str>,
    control: &Control,
) -> Result<AssemblyReport> {
    let chip = &chip.to_ascii_lowercase();
    if !chip.starts_with("gfx") {
        return Err(Error::input(format!("`{chip}` is not one of AMD's chips")).help(CHIP_HELP));
    }
    let bundles = Draft::default().gather(setup, &stand_in(chip))?;
    let wanted = setup.build.program.as_ref().unwrap_or(&bundles[0].0);
    let Some((_, bundle)) = bundles.iter().find(|(name, _)| name == wanted) else {
        return Err(crate::engine::no_such_program(
            wanted,
            bundles.iter().map(|(name, _)| name),
        ));
    };
    let (options, left_out) = split_options(&bundle.program.options);
    let build = ClangBuild {
        clang: find_clang()?,
        chip,
        bundle,
        options,
        folder: ToolFolder::new()?,
        control,
    };
    for (index, text) in bundle.program.files.iter().enumerate() {
        build.folder.write(&Program::file_name(index), text)?;
    }
    build
        .folder
        .write("input.cl", &bundle.program.stub(build.folder.path()))?;

    let clang = build
        .clang
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let mut report = AssemblyReport::new(format!("{chip}, by {clang}"), bundle.files.clone());
    (control.progress)("Compiling with lines", 0.0);
    report.kernels = build.compile(&["-gline-tables-only"])?;
    if let Some(name) = kernel {
        if !report.kernels.iter().any(|code| code.name == name) {
            return Err(no_such_kernel(
                name,
                report.kernels.iter().map(|code| &*code.name),
            ));
        }
        report.kernels.retain(|code| code.name == name);
    }
    (control.progress)("Compiling without lines", 0.5);
    report.compare_with_plain_build(&build.compile(&[])?);
    if !left_out.is_empty() {
        report.notes.push(format!(
            "clang was not given these options: {}",
            left_out.join(" ")
        ));
    }
    Ok(report)
}

impl ClangBuild<'_> {
    fn compile(&self, more_options: &[&str]) -> Result<Vec<KernelCode>> {
        let mut command = Command::new(&self.clang);
        command.args([
            "-x",
            "cl",
            "-cl-std=CL1.2",
            "-target",
            "amdgcn-amd-amdhsa",
            "-O3",
            "-S",
            "-o",
            "-",
        ]);
        command.arg(format!("-mcpu={}", self.chip));
        if Path::new(DEBIAN_LIBRARIES).is_dir() {
            command.arg(format!("--rocm-device-lib-path={DEBIAN_LIBRARIES}"));
        }
        command
            .args(&self.options)
            .args(more_options)
            .arg("input.cl");
        let ran = self.folder.run(&mut command, self.control)?;
        match ran.has_succeeded {
            true => Ok(amd::read(&ran.output)),
            false => Err(self.explain(&ran.messages)),
        }
    }

    fn explain(&self, log: &str) -> Error {
        let chip = self.chip;
        if log.contains("invalid target ID") {
            let message = format!("{} does not know the chip `{chip}`", self.clang.display());
            return Error::input(message)
                .help(format!("{CHIP_HELP}; a newer chip needs a newer clang"));
        }
        if log.contains("ROCm device library") {
            return Error::input(format!("clang has no ROCm device libraries for {chip}"))
                .help("on Debian or Ubuntu, run `sudo apt install rocm-device-libs`; a newer chip needs newer ones");
        }
        let mut error = Error::new(
            ErrorKind::Build,
            format!("the program does not build for {chip}"),
        );
        error.related = source::diagnostics(log, self.bundle);
        error.log = source::readable_log(log, &self.folder.path().to_string_lossy(), self.bundle);
        error
    }
}

#[cfg(test)]
#[test]
fn clang_is_given_only_the_options_of_opencl() {
    let options = "-D A=1 -DB='x y' -cl-mad-enable -Xclang -load -fplugin=x.so -o out @more -cl-nv-verbose -D";
    let (kept, left_out) = split_options(options);
    assert_eq!(kept, ["-DA=1", "-DB=x y", "-cl-mad-enable"]);
    assert_eq!(
        left_out,
        [
            "-Xclang",
            "-load",
            "-fplugin=x.so",
            "-o",
            "out",
            "@more",
            "-cl-nv-verbose",
            "-D"
        ]
    );
}
