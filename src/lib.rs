//! clpad is an OpenCL workbench. This library is the program: its one entry point is [`main`].
//! `docs/architecture.md` maps the code.

#![deny(unsafe_code)]
// Without the window, the parts of the shared layers that only it uses are unused.
#![cfg_attr(not(feature = "gui"), allow(dead_code, unused_imports))]

mod analysis;
mod assembly;
mod capture;
mod cli;
mod data;
mod engine;
mod export;
mod expr;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
#[cfg(feature = "gui")]
mod gui;
mod model;
mod ops;
mod plan;
mod project;
mod protocol;
mod source;
mod syntax;
#[cfg(test)]
mod testing;
mod trace;
mod worker;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub use gui::benchmarks;

/// Runs clpad with the process's arguments.
pub fn main() -> std::process::ExitCode {
    #[cfg(feature = "gui")]
    let window = gui::open;
    #[cfg(not(feature = "gui"))]
    let window = |start: model::Result<_>| {
        start?;
        Err(
            model::Error::input("this clpad was built without its window")
                .help("use a command such as `clpad run`, or build with the feature gui"),
        )
    };
    let worker = |role| match role {
        cli::WorkerRole::Local => worker::serve(false),
        cli::WorkerRole::Remote => worker::serve(true),
        cli::WorkerRole::Supervisor => worker::supervise(),
    };
    cli::main(window, worker).into()
}
