//! The code that a device's own driver compiles.

use super::report::AssemblyReport;
use super::sass;
use crate::assembly::x86::{self, LaunchShape, WantedKernel};
use crate::assembly::{CodeResources, KernelCode, nvidia, nvidia_occupancy};
use crate::engine::{Compiled, DeviceRef, Draft, Prepared, Session, Setup};
use crate::model::{DeviceKind, Error, ErrorKind, Program, Result, Signature, suggest, units};

use crate::source;

/// The drivers whose binaries can be read.
#[derive(Clone, Copy, PartialEq)]
enum Compiler {
    Nvidia,
    Pocl,
    IntelCpu,
}

/// A kernel, as its first pass launches it.
struct LaunchedKernel<'a> {
    signature: &'a Signature,
    launch: Option<LaunchShape>,
    local_bytes: u64,
}

impl Compiler {
    fn of(device: &DeviceRef) -> Result<Self> {
        let info = &device.info;
        let is_cpu = info.kind == DeviceKind::Cpu;
        if info.has("cl_nv_compiler_options") {
            Ok(Self::Nvidia)
        } else if is_cpu && device.platform.contains("Portable Computing Language") {
            Ok(Self::Pocl)
        } else if is_cpu && device.platform.contains("Intel") {
            Ok(Self::IntelCpu)
        } else {
            let message = format!("clpad cannot read the binaries of {}", device.platform);
            Err(Error::input(message)
                .help("it reads NVIDIA's, PoCL's and those of Intel's CPU runtime; --for gfx1030 shows AMD's code"))
        }
    }

    fn line_option(self) -> &'static str {
        match self {
            Self::Nvidia => "-nv-line-info",
            Self::Pocl => "-g",
            Self::IntelCpu => "-gline-tables-only",
        }
    }
}

/// `kernel` picks one. Otherwise they are those that a project's passes use, or all of a bare source's.
pub fn compile_on_device(
    mut session: Session,
    setup: &Setup,
    kernel: Option<&str>,
) -> Result<AssemblyReport> {
    let compiler = Compiler::of(&session.device)?;
    let mut draft = Draft::default();
    // A source whose arguments are not given has no launch, and still has code.
    let planned = match session.prepare(setup, &mut draft) {
        Err(error) if draft.programs.is_none() || error.kind.ends_worker() => return Err(error),
        planned => planned,
    };
    let prepared = planned.as_ref().ok().cloned();
    let programs = session.build(setup, &mut draft)?;
    let compiled = programs
        .pick(setup.build.program.as_deref(), kernel)?
        .clone();
    let signatures = pick_kernels(
        &compiled,
        prepared
            .as_deref()
            .filter(|_| !setup.target.is_bare_source()),
        kernel,
    )?;
    let launched = |signature| launch_of(&mut session, prepared.as_deref(), signature);
    let kernels: Vec<LaunchedKernel<'_>> = signatures
        .into_iter()
        .map(launched)
        .collect::<Result<_>>()?;

    let names: Vec<&str> = kernels
        .iter()
        .map(|kernel| &*kernel.signature.name)
        .collect();
    let whole = &compiled.bundle.program;
    let plain =
        source::with_only_kernels(whole, &compiled.syntax, &names).unwrap_or_else(|| whole.clone());
    let mut with_lines = Program {
        options: format!("{} {}", plain.options, compiler.line_option()),
        ..plain.clone()
    };
    if compiler == Compiler::Pocl {
        let variants = pocl_variants(&kernels);
        // A variant that PoCL adds to a cached build has no lines, so each set of variants is a build of its own.
        with_lines.options += &format!(" -D__clpad_variants={variants}");
        session = specialising_session(&session, variants)?;
    }
    let mut report = AssemblyReport::new(session.device.name(), compiled.bundle.files.clone());
    if programs.are_several() {
        report.notes.push(format!(
            "this is the program `{}`; the project has others",
            compiled.name
        ));
    }
    if let Err(error) = planned
        && !setup.target.is_bare_source()
    {
        report.notes.push(format!(
            "this is every kernel, for no particular launch, since {}",
            error.main.message
        ));
    }
    (session.control.progress)("Compiling with lines", 0.3);
    report.kernels = read(
        &mut session,
        compiler,
        with_lines,
        &kernels,
        &mut report.notes,
    )?;
    (session.control.progress)("Compiling without lines", 0.7);
    let without_lines = read(&mut session, compiler, plain, &kernels, &mut Vec::new())?;
    report.compare_with_plain_build(&without_lines);
    Ok(report)
}

fn pick_kernels<'a>(
    compiled: &'a Compiled,
    prepared: Option<&Prepared>,
    name: Option<&str>,
) -> Result<Vec<&'a Signature>> {
    let launches = prepared
        .map(|prepared| &prepared.plan().launches)
        .filter(|launches| {
            launches
                .iter()
                .any(|launch| launch.program == compiled.name)
        });
    let is_picked = |kernel: &&Signature| match (name, launches) {
        (Some(name), _) => kernel.name == name,
        (None, Some(launches)) => launches.iter().any(|launch| launch.runs(kernel)),
        (None, None) => true,
    };
    let picked: Vec<&Signature> = compiled.kernels.iter().filter(is_picked).collect();
    match (name, &picked[..]) {
        (Some(name), []) => Err(no_such_kernel(
            name,
            compiled.kernels.iter().map(|kernel| &*kernel.name),
        )),
        (None, []) => {
            Err(Error::input("the source has no kernel").help("a kernel begins with `kernel void`"))
        }
        _ => Ok(picked),
    }
}

pub(super) fn no_such_kernel<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    Error::input(format!("there is no kernel `{name}`")).maybe_help(suggest(name, known))
}

fn launch_of<'a>(
    session: &mut Session,
    prepared: Option<&Prepared>,
    signature: &'a Signature,
) -> Result<LaunchedKernel<'a>> {
    let first = prepared.map(Prepared::plan).and_then(|plan| {
        let mut own = plan.launches.iter().filter(|launch| launch.runs(signature));
        own.find_map(|launch| plan.first_run_of(launch, &session.device.info))
    });
    let Some(sizes) = first.filter(|sizes| !sizes.is_empty()) else {
        return Ok(LaunchedKernel {
            signature,
            launch: signature
                .limits
                .required_local
                .map(|local_size| LaunchShape {
                    local_size,
                    has_offset: false,
                    longest_axis: 0,
                }),
            local_bytes: signature.limits.local_bytes,
        });
    };
    let has_offset = sizes.offset.iter().flatten().any(|&offset| offset > 0);
    let longest_axis = sizes.global.iter().copied().max().unwrap_or(0);
    let local_size = session.group_size(&sizes, &signature.limits)?;
    Ok(LaunchedKernel {
        signature,
        launch: Some(LaunchShape {
            local_size,
            has_offset,
            longest_axis,
        }),
        local_bytes: sizes.local_bytes,
    })
}

/// PoCL compiles a kernel anew for each local size.
fn pocl_variants(kernels: &[LaunchedKernel<'_>]) -> String {
    let mut variants: Vec<String> = kernels
        .iter()
        .filter_map(|kernel| kernel.launch)
        .map(LaunchShape::pocl_variant)
        .collect();
    variants.sort();
    variants.dedup();
    units::join(variants, ",")
}

/// One whose binaries hold these variants.
fn specialising_session(session: &Session, variants: String) -> Result<Session> {
    let env = vec![("POCL_BINARY_SPECIALIZE_WG".into(), variants)];

    Session::open_with(&session.device, &session.control, env, false)
}

fn read(
    session: &mut Session,
    compiler: Compiler,
    program: Program,
    kernels: &[LaunchedKernel<'_>],
    notes: &mut Vec<String>,
) -> Result<Vec<KernelCode>> {
    let (binary, log) = session.build_binary(program)?;
    let mut codes = match compiler {
        Compiler::Nvidia => read_nvidia(session, &binary, notes)?,
        Compiler::Pocl | Compiler::IntelCpu => {
            let wanted = kernels.iter().map(|kernel| WantedKernel {
                name: &kernel.signature.name,
                launch: kernel.launch,
            });
            x86::read(&binary, &Vec::from_iter(wanted))
        }
    };
    let capability = nvidia::target(&String::from_utf8_lossy(&binary)).and_then(nvidia::capability);
    let mut ordered = Vec::new();
    for kernel in kernels {
        let own = codes.extract_if(.., |code| code.name == kernel.signature.name);
        let resources = resources_of(kernel, &log, capability);
        ordered.extend(own.map(|code| KernelCode {
            resources: resources.clone(),
            ..code
        }));
    }
    if ordered.is_empty() {
        let message = format!(
            "the binary from {} holds no code that clpad can read",
            session.device.name()
        );
        let mut error =
            Error::new(ErrorKind::Device, message).help("of the CPUs, it reads x86-64 alone");
        error.log = log;
        return Err(error);
    }
    Ok(ordered)
}

fn read_nvidia(
    session: &Session,
    binary: &[u8],
    notes: &mut Vec<String>,
) -> Result<Vec<KernelCode>> {
    let ptx = String::from_utf8_lossy(binary);
    let ptx = ptx.trim_end_matches('\0');
    let mut codes = nvidia::read_ptx(ptx);
    match sass::assemble(ptx, &session.control) {
        Ok(sass) => codes.extend(sass),
        Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
        Err(error) => notes.push(format!("there is no SASS, since {}", error.with_help())),
    }
    Ok(codes)
}

fn resources_of(kernel: &LaunchedKernel<'_>, log: &str, capability: Option<u32>) -> CodeResources {
    let signature = kernel.signature;
    let registers = signature
        .registers
        .or(source::registers(log, &signature.name));
    let occupancy = || {
        let items = kernel.launch?.local_size.iter().product::<usize>() as u64;
        nvidia_occupancy(capability?, registers?, kernel.local_bytes, items)
    };
    CodeResources {
        registers,
        scalar_registers: None,
        spill_bytes: source::spilled_bytes(log, &signature.name),
        // The CPU drivers give a fixed number here.
        private_bytes: capability.map(|_| signature.limits.private_bytes),
        // NVIDIA reports one byte for a kernel that has none.
        local_bytes: Some(if kernel.local_bytes == 1 {
            0
        } else {
            kernel.local_bytes
        }),
        occupancy: occupancy(),
    }
}
