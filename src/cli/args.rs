//! The commands and their flags.

use super::values::{
    assignment, launch_range, percent, probe, save_target, seconds, sweep_axis, tolerance,
    work_item,
};
use crate::engine::ProbeRequest;
use crate::model::{Error, Override, limits};
use crate::ops::debug::{DebugOptions, Element};
use crate::ops::saves::SaveTarget;
use crate::ops::sweep::SweepAxis;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;
use std::time::Duration;

const AFTER_HELP: &str = "\
TARGET is a project file, a folder with clpad.toml, a .cl file or a preset's name.

Examples:
  clpad blur                 open a preset in the window
  clpad run blur.cl --arg src=photo.jpg --arg sigma=2 --save dst=out.png
  clpad compare matmul

Exit codes: 0 fine, 1 a check failed, 2 bad input, 3 the kernel does not build, 4 no device or a crash.";

/// An OpenCL workbench: edit, run, time and compare kernels without host code
#[derive(Debug, Parser)]
#[command(name = "clpad", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<AnyCommand>,
    /// What to open in the window
    pub target: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
    /// How pictures reach the window
    #[arg(long, value_enum, default_value_t = PreviewRoute::Auto)]
    pub preview: PreviewRoute,
    /// The card that draws the window: its number, or part of its name
    #[arg(long, value_name = "SEL")]
    pub gpu: Option<String>,
    // Given by a window that starts clpad again, after its graphics card was reset.
    #[arg(long, hide = true)]
    pub resume: Option<String>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum PreviewRoute {
    Auto,
    Shared,
    Gl,
    Readback,
}

#[derive(Clone, Debug, PartialEq, Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// P:D indices, gpu, cpu, or part of a name; HOST/SEL for a remote one
    #[arg(long, short, global = true, value_name = "SEL", env = "CLPAD_DEVICE")]
    pub device: Vec<String>,
    /// Adds the devices of a machine that ssh can reach
    #[arg(long, global = true)]
    pub host: Vec<String>,
    /// Takes one Slurm allocation with these options, and adds its devices as slurm/SEL
    #[arg(
        long,
        global = true,
        value_name = "'SRUN OPTIONS'",
        allow_hyphen_values = true
    )]
    pub slurm: Option<String>,
    /// The clpad binary on those machines
    #[arg(long, global = true, value_name = "PATH")]
    pub remote_clpad: Option<String>,
    /// The limit for each build and each frame [default: 120 and 60]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Prints one JSON object, on failure too
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "Changing the target")]
pub struct Overrides {
    /// Sets a parameter
    #[arg(long, value_name = "PARAM=VALUE", value_parser = assignment)]
    pub set: Vec<Override>,
    /// Binds an argument: a file, zeros:SHAPE, random:SHAPE, range:SHAPE, or a value. FILE:float converts
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub arg: Vec<Override>,
    /// Checks an output against a file. :rtol=X and :atol=X may follow
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    pub expect: Vec<Override>,
    /// The kernel to run, of a .cl file with several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The number of work-items
    #[arg(long, value_name = "X[,Y[,Z]]")]
    pub global: Option<String>,
    /// The size of a work-group
    #[arg(long, value_name = "X[,Y[,Z]]")]
    pub local: Option<String>,
    #[command(flatten)]
    pub build: BuildArgs,

    /// Leaves out the project's checks
    #[arg(long)]
    pub no_checks: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Args)]
pub struct BuildArgs {
    /// Defines a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub define: Vec<String>,
    /// Adds a folder to search for headers
    #[arg(short = 'I', value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// Passes options to the compiler, after the project's own
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub options: Vec<String>,
    /// Adds a source file, before the project's own
    #[arg(long, value_name = "FILE")]
    pub source: Vec<PathBuf>,
}

#[derive(Clone, Debug, Args)]
pub struct TargetArgs {
    /// A project file or folder, a .cl file, or a preset's name
    #[arg(value_name = "TARGET")]
    pub path: PathBuf,
    /// Saves a buffer or an image, in the format of the extension; {frame} in the path makes a sequence
    #[arg(long, value_name = "NAME=PATH", value_parser = save_target)]
    pub save: Vec<SaveTarget>,
    /// Applies the winner that `clpad tune` found for this target on this device
    #[arg(long)]
    pub tuned: bool,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Clone, Debug, Args)]
pub struct Sampling {
    /// The longest time to sample for
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "2")]
    pub budget: Duration,
    /// Evicts the cache between samples
    #[arg(long)]
    pub cold: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Table)]
    pub format: Format,
}

#[derive(Debug, Subcommand)]
pub enum AnyCommand {
    #[command(flatten)]
    User(Box<UserCommand>),
    /// Serves one device on standard input and output; clpad starts this itself
    #[command(hide = true)]
    Worker {
        #[arg(value_enum, default_value_t = WorkerRole::Supervisor)]
        role: WorkerRole,
    },
    /// Runs commands from standard input; the Python package starts this itself
    #[command(hide = true)]
    Serve,
}

#[derive(Debug, Subcommand)]
pub enum UserCommand {
    /// Lists platforms and devices, and the drivers that failed
    Devices {
        /// Tries a kernel, a sub-buffer, a float image and a native kernel on each
        #[arg(long)]
        test: bool,
    },
    /// Lists the built-in projects
    Presets,
    /// Starts a project in a folder
    New {
        dir: PathBuf,
        /// The preset to copy
        #[arg(long, value_name = "PRESET")]
        from: Option<String>,
    },
    /// Builds, and prints each kernel's arguments and resources
    Inspect(InspectArgs),
    /// Runs, applies the checks, and sums up each output
    Run(RunArgs),
    /// Records one work-item, and lists its steps; by itself, the first that goes out of bounds or never ends
    Debug(DebugArgs),
    /// Counts what each line of one launch does, and says what may make it slow
    Profile(ProfileArgs),
    /// Prints the compiled code, with the source line of each instruction
    Asm(AsmArgs),
    /// Times each pass
    Bench(BenchArgs),
    /// Compares speed and output on all devices, or on each --device with the first as the reference
    Compare(CompareArgs),
    /// Looks for memory errors and races
    Sanitize {
        /// How many frames to run
        #[arg(long, default_value_t = 1, value_name = "N")]
        frames: u64,
        #[command(flatten)]
        target: TargetArgs,
    },
    /// Finds the fastest correct parameters
    Tune(TuneArgs),
    /// Measures the device's ceilings
    Peak {
        /// Measures again, and does not print what is remembered
        #[arg(long)]
        fresh: bool,
    },
    /// Runs a program, and writes its kernel launches as a project
    Capture(CaptureArgs),
    /// Writes a standalone program in C or for PyOpenCL, with its sources and data
    Export(ExportArgs),
    /// Writes a project from an Oclgrind simulation file
    Import {
        #[arg(value_name = "FILE.sim")]
        file: PathBuf,
        dir: PathBuf,
        #[command(flatten)]
        build: BuildArgs,
    },
    /// Prints a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Prints the manual page, or writes it and one for each command into a folder
    Man { dir: Option<PathBuf> },
}

#[derive(Debug, Args)]
pub struct CaptureArgs {
    /// The new project's folder
    #[arg(long, short, value_name = "DIR", required_unless_present = "list")]
    pub output: Option<PathBuf>,
    /// Only lists the kernels, with their launches and the device's time
    #[arg(long)]
    pub list: bool,
    /// Takes this kernel's first launch, or those of its launches that --launches names
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Takes these launches, counting from 0 and leaving out B [default: all]
    #[arg(long, value_name = "A..B", value_parser = launch_range)]
    pub launches: Option<std::ops::Range<u64>>,
    /// Stops recording after this much data
    #[arg(long, value_name = "MIB", default_value_t = crate::ops::capture::USUAL_MOST_MIB)]
    pub max_size: u64,
    /// The program, and its arguments
    #[arg(value_name = "APP", required = true, trailing_var_arg = true)]
    pub command: Vec<std::ffi::OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum ExportLanguage {
    C,
    Python,
}

#[derive(Debug, Args)]
pub struct ExportArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// The folder to write into
    pub dir: PathBuf,
    /// The program's language
    #[arg(long, value_enum, ignore_case = true, default_value_t = ExportLanguage::C)]
    pub to: ExportLanguage,
}

#[derive(Debug, Args)]
pub struct InspectArgs {
    /// Prints the source instead, with includes, conditions and macros expanded
    #[arg(long)]
    pub expanded: bool,
    /// Says instead whether each kernel can be debugged
    #[arg(long, conflicts_with = "expanded")]
    pub traceable: bool,
    /// Looks only at this one of the project's programs
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
pub struct RunArgs {
    /// How many frames to run
    #[arg(long, default_value_t = 1, value_name = "N")]
    pub frames: u64,
    /// Runs again whenever a file changes
    #[arg(long, conflicts_with = "tuned")]
    pub watch: bool,
    /// Leaves out the guard bands that catch writes just outside a buffer
    #[arg(long)]
    pub no_guards: bool,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
pub struct LaunchArgs {
    /// Looks only at this pass
    #[arg(long, value_name = "NAME")]
    pub pass: Option<String>,
    /// Looks only at this round of the loop around a pass, from 0
    #[arg(long, value_name = "N")]
    pub round: Option<usize>,
    /// Looks only at this frame, from 0
    #[arg(long, value_name = "N")]
    pub frame: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum AdviceFor {
    Gpu,
    Cpu,
}

#[derive(Debug, Args)]
pub struct ProfileArgs {
    #[command(flatten)]
    pub launch: LaunchArgs,
    /// How many neighbouring work-items run together [default: the GPU's own number, or 32]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub lanes: Option<u16>,
    /// The kind of device that the findings are for [default: that of the device]
    #[arg(long, value_enum, value_name = "KIND")]
    pub advice_for: Option<AdviceFor>,
    /// Lists each lane's address, for the accesses on this line
    #[arg(long, value_name = "[FILE:]LINE")]
    pub addresses: Vec<String>,
    /// Saves how many statements each work-item ran, in the format of the extension
    #[arg(long, value_name = "FILE")]
    pub work: Option<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Table)]
    pub format: Format,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum NvidiaLanguage {
    Ptx,
    Sass,
}

#[derive(Debug, Args)]
pub struct AsmArgs {
    /// Compiles with clang for one of AMD's chips, such as gfx1030, and needs no device
    #[arg(long = "for", value_name = "CHIP")]
    pub chip: Option<String>,
    /// On NVIDIA, prints only one of the two
    #[arg(long, value_enum, conflicts_with = "chip")]
    pub language: Option<NvidiaLanguage>,
    /// Prints what has changed since the run that gave this JSON
    #[arg(long, value_name = "FILE.json")]
    pub diff: Option<PathBuf>,
    /// Which of the project's programs to print [default: the one with --kernel, or the first]
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
pub struct DebugArgs {
    /// The work-item with these global ids
    #[arg(long, group = "question", value_name = "X[,Y[,Z]]", value_parser = work_item)]
    pub item: Option<[u64; 3]>,
    /// The work-item that last wrote an element such as 'out[17]', or a pixel such as 'dst(x,y)'
    #[arg(long, group = "question", value_name = "ELEMENT")]
    pub writer: Option<Element>,
    /// The first work-item that makes a NaN or an infinity from finite values
    #[arg(long, group = "question")]
    pub first_nan: bool,
    /// With --first-nan: passes over infinities, which a kernel may make on purpose
    #[arg(long, requires = "first_nan")]
    pub ignore_infinities: bool,
    /// Stores an expression after a line for every work-item, as the resource `probe`
    #[arg(long, group = "question", value_name = "FILE:LINE:EXPR", value_parser = probe)]
    pub probe: Option<ProbeRequest>,
    #[command(flatten)]
    pub launch: LaunchArgs,
    /// How many frames to look at
    #[arg(long, default_value_t = 1, value_name = "N", conflicts_with = "frame")]
    pub frames: u64,
    /// The first step to keep [default: 0, or shortly before what was asked for]
    #[arg(long, value_name = "N")]
    pub from_step: Option<u32>,
    /// How many steps to keep
    #[arg(long, default_value_t = 100_000, value_name = "N",
        value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::RECORDED_STEPS)))]
    pub max_steps: u32,
    /// A work-item that runs more steps is taken never to end
    #[arg(long, default_value_t = DebugOptions::STEP_LIMIT, value_name = "N",
        value_parser = clap::value_parser!(u32).range(100..=i64::from(DebugOptions::HIGHEST_STEP_LIMIT)))]
    pub step_limit: u32,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum PlottedMetric {
    Time,
    Bandwidth,
    Flops,
}

#[derive(Debug, Args)]
pub struct BenchArgs {
    /// The JSON of an earlier run to compare with
    #[arg(long, value_name = "FILE.json")]
    pub baseline: Option<PathBuf>,
    /// Fails when slower than the baseline by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent, default_value = "5")]
    pub max_regression: f64,
    /// Does not count the bytes and operations of passes that have no formula for them
    #[arg(long)]
    pub no_counts: bool,
    /// Times each value: A,B,C or A..B or A..B:STEP or A..B:xFACTOR. Repeat it, or --device, for every combination
    #[arg(long, value_name = "PARAM=VALUES", value_parser = sweep_axis, conflicts_with_all = ["baseline", "save"])]
    pub sweep: Vec<SweepAxis>,
    /// Draws the sweep
    #[arg(long, value_name = "FILE.svg", requires = "sweep")]
    pub plot: Option<PathBuf>,
    /// What the plot shows [default: a rate that the project has a formula for, or else the time]
    #[arg(long, value_enum, requires = "plot")]
    pub metric: Option<PlottedMetric>,
    #[command(flatten)]
    pub sampling: Sampling,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
pub struct CompareArgs {
    /// How many frames to run before the outputs are compared
    #[arg(long, default_value_t = 1, value_name = "N")]
    pub frames: u64,
    /// The relative tolerance [default: that of the output's check, or 1e-5]
    #[arg(long, value_parser = tolerance)]
    pub rtol: Option<f64>,
    /// The absolute tolerance [default: that of the output's check, or 1e-6]
    #[arg(long, value_parser = tolerance)]
    pub atol: Option<f64>,
    /// Writes a report with plots
    #[arg(long, value_name = "FILE.html")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub sampling: Sampling,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Debug, Args)]
pub struct TuneArgs {
    /// Starts no candidate after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub budget: Option<Duration>,
    /// Tries at most this many new candidates
    #[arg(long, value_name = "N")]
    pub max_trials: Option<usize>,
    /// How many workers build side by side [default: one for each core]
    #[arg(long, short, value_parser = clap::value_parser!(u8).range(1..))]
    pub jobs: Option<u8>,
    /// Starts again, and does not resume an earlier search
    #[arg(long)]
    pub fresh: bool,
    /// Writes every trial as CSV
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Writes every trial as T4 JSON
    #[arg(long, value_name = "FILE")]
    pub t4: Option<PathBuf>,
    #[command(flatten)]
    pub target: TargetArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum WorkerRole {
    Local,
    Remote,
    // What ssh starts: the parent of a remote worker.
    Supervisor,
}

/// A mistake in the flags, without the lines on usage that follow it.
pub fn usage_error(usage: &clap::Error) -> Error {
    let text = usage.to_string();
    let first_paragraph = text.split("\n\n").next().unwrap_or_default();
    Error::input(first_paragraph.trim_start_matches("error: "))
}
