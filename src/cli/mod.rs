//! The command line: it reads flags, calls an operation, and shows the result.

mod args;
mod assembly;
mod capture;
mod context;
mod debug;
mod devices;
mod dispatch;
mod manual;
mod output;
mod profile;
mod projects;
mod run;
mod serve;
mod show;
mod stdout;
mod target;
mod timing;
mod values;
mod watch;

pub use args::WorkerRole;

use crate::engine::Start;
use crate::model::{Error, ErrorKind, Result, log};
use crate::protocol::Route;
use args::{AnyCommand, Cli, Format, Overrides, PreviewRoute, UserCommand, usage_error};
use clap::Parser;
use context::Context;
use dispatch::dispatch;
use output::{Output, exit_code};

/// Runs the command line, and gives the exit code. `window` opens the window, and `worker` makes this process a worker.
pub fn main(
    window: impl FnOnce(Result<Start>) -> Result<()>,
    worker: fn(WorkerRole) -> std::io::Result<u8>,
) -> u8 {
    let mut cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return report_usage(&error),
    };
    if matches!(
        cli.command,
        Some(AnyCommand::Worker { .. } | AnyCommand::Serve)
    ) {
        crate::engine::reuse_freed_memory();
    }
    let command = match cli.command.take() {
        Some(AnyCommand::Worker { role }) => {
            return worker(role).unwrap_or_else(|why| {
                eprintln!("no worker: {why}");
                exit_code(ErrorKind::Device)
            });
        }
        Some(AnyCommand::Serve) => return serve::serve(),
        Some(AnyCommand::User(command)) => Some(*command),
        None => None,
    };
    log::init();
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");
    tracing::debug!(?command);
    let is_json = cli.common.json || command.as_ref().is_some_and(asks_for_json);
    let mut context = Context::new(cli.common.clone(), Output::new(is_json));
    let result = match command {
        Some(_) if cli.target.is_some() || cli.overrides != Overrides::default() => {
            Err(Error::input("the command must come first")
                .help("write it as in `clpad run TARGET --set n=1`"))
        }
        Some(command) => dispatch(command, &mut context),
        None => window(window_start(cli, &context)),
    };
    context.out.finish(result)
}

fn asks_for_json(command: &UserCommand) -> bool {
    match command {
        UserCommand::Bench(args) => args.sampling.format == Format::Json,
        UserCommand::Compare(args) => args.sampling.format == Format::Json,
        UserCommand::Profile(args) => args.format == Format::Json,
        _ => false,
    }
}

/// Prints the help, the version, or a mistake in the flags. Gives the exit code.
fn report_usage(usage: &clap::Error) -> u8 {
    if !usage.use_stderr() {
        let mut out = Output::new(false);
        out.stdout.note(usage.print());
        return out.finish(Ok(()));
    }
    if !std::env::args_os().any(|arg| arg == "--json") {
        usage.exit();
    }
    Output::new(true).finish(Err(usage_error(usage).help("see clpad --help")))
}

fn window_start(cli: Cli, context: &Context) -> Result<Start> {
    let target = cli.target.filter(|_| cli.resume.is_none());
    let setup = target.map(|target| cli.overrides.setup(&target));
    Ok(Start {
        setup: setup.transpose()?,
        device: context.selector()?.map(Into::into),
        hosts: context.hosts()?,
        remote_program: cli.common.remote_clpad,
        timeout: cli.common.timeout,
        route: match cli.preview {
            PreviewRoute::Auto => None,
            PreviewRoute::Shared => Some(Route::Shared),
            PreviewRoute::Gl => Some(Route::Gl),
            PreviewRoute::Readback => Some(Route::Readback),
        },
        gpu: cli.gpu,
        resume: cli.resume,
    })
}
