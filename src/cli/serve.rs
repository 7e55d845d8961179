//! `clpad serve`: commands from the Python package, with the device kept open between them.
//!
//! A request is a line of JSON. The answer is a line for each report of progress, and then the line that `--json` prints.
//! For `run`, each output comes before that: a line with its name, and the bytes of an `.npy` file.
//! The wheel holds both ends, so none of this is promised to other programs.

use super::args::{AnyCommand, Cli, RunArgs, UserCommand, usage_error};
use super::context::Context;
use super::dispatch::dispatch;
use super::output::Output;
use super::run::{run_options, show_run};
use crate::data::{io_error, stream_npy};
use crate::engine::{Draft, Prepared, Session};
use crate::model::{Error, ErrorKind, Result, log};
use crate::ops::run::run_without_summaries;
use clap::{CommandFactory, FromArgMatches};
use serde::Deserialize;
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};

#[derive(Deserialize)]
struct Request {
    /// As they would follow `clpad` on a command line.
    words: Vec<String>,
    /// The working directory.
    folder: PathBuf,
}

/// On a thread of their own, which ends the process when Python has gone, even in the middle of a command.
fn receive_requests() -> Receiver<String> {
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        let _ = io::stdin()
            .lines()
            .map_while(io::Result::ok)
            .try_for_each(|line| sender.send(line));
        std::process::exit(0)
    });
    requests
}

pub fn serve() -> u8 {
    log::init();
    let mut parser = Cli::command();
    let mut context: Option<Context> = None;
    for line in receive_requests() {
        match parse(&line, &mut parser) {
            Ok((cli, command)) => {
                context.take_if(|context| context.common != cli.common);
                let context = context.get_or_insert_with(|| new_context(cli));
                let result = match command {
                    UserCommand::Run(args) => run_and_send_outputs(context, &args),
                    command => dispatch(command, context),
                };
                context.out.finish(result)
            }
            Err(error) => Output::for_serving().finish(Err(error)),
        };
    }
    0
}

fn parse(line: &str, parser: &mut clap::Command) -> Result<(Cli, UserCommand)> {
    let request: Request = serde_json::from_str(line)
        .map_err(|why| Error::input(format!("the request cannot be read: {why}")))?;
    std::env::set_current_dir(&request.folder)
        .map_err(|error| io_error("read", &request.folder, &error))?;
    let matches =
        parser.try_get_matches_from_mut(["clpad".into()].into_iter().chain(request.words));
    let mut cli = matches
        .and_then(|matches| Cli::from_arg_matches(&matches))
        .map_err(|usage| usage_error(&usage))?;
    match cli.command.take() {
        Some(AnyCommand::User(command)) => Ok((cli, *command)),
        _ => Err(Error::input("the request has no command")),
    }
}

fn new_context(cli: Cli) -> Context {
    let mut context = Context::new(cli.common, Output::for_serving());
    let stdout = context.out.stdout.clone();
    context.control.progress = Arc::new(move |what, fraction| {
        stdout.write(&format!(
            "{}\n",
            json!({ "progress": what, "fraction": fraction })
        ));
    });
    context
}

fn run_and_send_outputs(context: &mut Context, args: &RunArgs) -> Result<()> {
    let setup = context.setup(&args.target)?.pinned();
    let options = run_options(args);
    let mut session = context.connect()?;
    let ran = context
        .prepare(&mut session, &setup, &mut Draft::default())
        .and_then(|prepared| {
            let report = run_without_summaries(&mut session, &setup, &prepared, &options)?;
            send_outputs(&mut session, &prepared);
            context
                .out
                .record(json!({ "shown": shown_output(&prepared) }));
            Ok(report)
        });
    if !ran
        .as_ref()
        .is_err_and(|error| error.kind.ends_worker() || error.kind == ErrorKind::Cancelled)
    {
        context.keep(session);
    }
    show_run(context, &ran?)
}

fn shown_output(prepared: &Prepared) -> Option<&str> {
    let plan = prepared.plan();
    let chosen = prepared
        .project
        .view
        .show
        .as_ref()
        .and_then(|name| plan.resource(name));
    let shown = chosen
        .filter(|&id| plan.resources[id].changes)
        .or(plan.result())?;
    Some(&plan.resources[shown].name)
}

/// Hands what is written to another thread, so that the next piece is read from the device while Python takes this one.
struct Handover(SyncSender<Vec<u8>>);

impl Write for Handover {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .send(bytes.into())
            .map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_outputs(session: &mut Session, prepared: &Prepared, mut out: impl Write) -> Result<()> {
    let plan = prepared.plan();
    let failed = |error| io_error("write", "the outputs".as_ref(), &error);
    for id in plan.changing() {
        let heading = json!({ "output": *plan.resources[id].name });
        out.write_all(format!("{heading}\n").as_bytes())
            .map_err(failed)?;
        stream_npy(&mut out, &session.layout(id)?, &mut |region| {
            session.read(id, region)
        })?
        .map_err(failed)?;
    }
    Ok(())
}

/// An array that stops halfway cannot be taken back, so a failure ends the process.
fn send_outputs(session: &mut Session, prepared: &Prepared) {
    let (sender, pieces) = sync_channel::<Vec<u8>>(1);
    let sent = std::thread::scope(|scope| {
        scope.spawn(move || {
            pieces
                .iter()
                .try_for_each(|piece| io::stdout().write_all(&piece))
        });
        write_outputs(session, prepared, Handover(sender))
    });
    if let Err(error) = sent {
        eprintln!("error: {error}");
        std::process::exit(4);
    }
}
