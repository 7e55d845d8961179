//! The command line: it reads flags, calls an operation, and shows the result.

mod args;
mod devices;
mod inspect;
mod output;
mod run;
mod show;
mod stdout;
mod timing;
mod watch;

use crate::engine::{
    self, Control, DeviceRef, Draft, Host, Prepared, Session, Setup, Start, Survey, SurveyOptions,
    Target, presets,
};
use crate::model::{Diagnostic, Error, Result, Severity};
use crate::ops::table::Table;
use crate::plan::{BuildFlags, LaunchFlags};
use crate::protocol::Route;
use args::{Cli, Command, Common, Format, Overrides, Side};
use clap::{CommandFactory, Parser};
use output::Output;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What every command has to hand.
struct Context {
    common: Common,
    control: Control,
    out: Output,
}

impl Context {
    fn hosts(&self) -> Result<Vec<Host>> {
        self.common
            .host
            .iter()
            .map(|name| Host::new(name, self.common.remote_clpad.as_deref()))
            .collect()
    }

    fn selector(&self) -> Result<Option<&str>> {
        match &self.common.device[..] {
            [] => Ok(None),
            [only] => Ok(Some(only.as_str()).filter(|only| !only.is_empty())),
            _ => Err(Error::input("this command takes one --device")
                .help("`clpad compare` takes several")),
        }
    }

    fn connect(&mut self) -> Result<Session> {
        let session = engine::connect(self.selector()?, &self.hosts()?, &self.control)?;
        self.out.record(json!({ "device": session.device.name() }));
        Ok(session)
    }

    fn survey(&self, formats: bool) -> Result<Survey> {
        let with_simulator = self
            .common
            .device
            .iter()
            .any(|selector| selector.to_lowercase().contains("oclgrind"));
        Ok(Survey::take(
            &SurveyOptions {
                hosts: self.hosts()?,
                formats,
                with_simulator,
            },
            &self.control,
        ))
    }

    /// The device of each `--device`.
    fn selected(&self, survey: &Survey) -> Result<Vec<DeviceRef>> {
        self.common
            .device
            .iter()
            .filter(|selector| !selector.is_empty())
            .map(|selector| engine::select(survey, selector))
            .collect()
    }

    /// Prepares, and tells what was guessed and what deserves a warning.
    fn prepare(
        &mut self,
        session: &mut Session,
        setup: &Setup,
        draft: &mut Draft,
    ) -> Result<Arc<Prepared>> {
        let prepared = session.prepare(setup, draft).inspect_err(|_| {
            for warning in draft
                .compiled
                .iter()
                .flat_map(|compiled| &compiled.warnings)
            {
                self.out.warn(warning);
            }
        })?;
        if !prepared.guesses.is_empty() {
            self.out.warn(&Diagnostic::new(
                Severity::Note,
                format!("guessed that {}", prepared.guesses.join("; ")),
            ));
        }
        for note in &prepared.notes() {
            self.out.warn(note);
        }
        Ok(prepared)
    }

    fn wrote(&mut self, files: &[PathBuf], folder: &Path) {
        for file in files {
            self.out.say(format_args!("Wrote {}", file.display()));
        }
        let folder = folder.to_string_lossy();
        self.out.say(format_args!(
            "Open it with `clpad {0}`, or run it with `clpad run {0}`",
            shlex::try_quote(&folder).unwrap_or(folder.clone())
        ));
        self.out.record(
            json!({ "files": files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>() }),
        );
    }
}

fn setup(target: &Path, overrides: &Overrides) -> Result<Setup> {
    let Overrides {
        set,
        arg,
        kernel,
        global,
        local,
        define,
        include,
        options,
        source,
        no_checks,
    } = overrides.clone();
    let mut setup = Setup::new(Target::find(target)?);
    setup.set = set;
    setup.build = BuildFlags {
        defines: define,
        include,
        options,
        sources: source,
    };
    setup.launch = LaunchFlags {
        kernel,
        global,
        local,
        args: arg,
        ..LaunchFlags::default()
    };
    setup.skip_checks = no_checks;
    Ok(setup)
}

/// Runs the command line, and gives the exit code. `window` opens the window, and `worker` becomes a worker: a
/// remote one, a local one, or with `None` the parent of a remote one.
pub fn main(
    window: impl FnOnce(Start) -> Result<()>,
    worker: fn(Option<bool>) -> std::io::Result<u8>,
) -> u8 {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            let text = error.to_string();
            let message = text
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            return Output::new(true).finish(Err(Error::input(message).help("see clpad --help")));
        }
        Err(error) if error.use_stderr() => error.exit(),
        Err(help) => {
            let mut out = Output::new(false);
            out.stdout.note(help.print());
            return out.finish(Ok(()));
        }
    };
    if let Some(Command::Worker { side }) = cli.command {
        return worker(side.map(|side| side == Side::Remote))
            .inspect_err(|why| eprintln!("no worker: {why}"))
            .unwrap_or(4);
    }
    crate::model::log::init();
    let asks_json = match &cli.command {
        Some(Command::Bench { sampling, .. } | Command::Compare { sampling, .. }) => {
            sampling.format == Format::Json
        }
        _ => false,
    };
    let out = Output::new(cli.common.json || asks_json);
    let mut context = Context {
        control: out.control(cli.common.timeout),
        common: cli.common,
        out,
    };
    let result = match cli.command {
        Some(_) if cli.target.is_some() || cli.overrides != Overrides::default() => {
            Err(Error::input("the command must come first")
                .help("write it as in `clpad run TARGET --set n=1`"))
        }
        Some(command) => dispatch(command, &mut context),
        None => cli
            .target
            .map(|target| setup(&target, &cli.overrides))
            .transpose()
            .and_then(|setup| {
                let device = context.selector()?.map(Into::into);
                window(Start {
                    setup,
                    device,
                    hosts: context.hosts()?,
                    remote_program: context.common.remote_clpad.clone(),
                    timeout: context.common.timeout,
                    route: [
                        None,
                        Some(Route::Shared),
                        Some(Route::Gl),
                        Some(Route::Readback),
                    ][cli.preview as usize],
                    gpu: cli.gpu,
                })
            }),
    };
    context.out.finish(result)
}

fn dispatch(command: Command, context: &mut Context) -> Result<()> {
    match command {
        Command::Devices { test } => devices::list(context, test),
        Command::Presets => {
            let presets = presets::list();
            let mut table = Table::new(["Name", "Title"]);
            for preset in &presets {
                table.push([preset.name.as_str(), &preset.title]);
            }
            context.out.say(table.text());
            let entries: Vec<_> = presets
                .iter()
                .map(|preset| json!({ "name": preset.name, "title": preset.title, "description": preset.description }))
                .collect();
            context.out.record(json!({ "presets": entries }));
            Ok(())
        }
        Command::New { dir, from } => {
            let name = from
                .as_deref()
                .map_or(presets::STARTER, |name| name.trim_start_matches("preset:"));
            let (setup, text) = presets::setup(name)?;
            let files = crate::ops::guard::WriteGuard::create_files(presets::files_for(
                &setup, &text, &dir,
            )?)?;
            context.wrote(&files, &dir);
            Ok(())
        }
        Command::Import { file, dir } => {
            crate::ops::import::import(&mut context.connect()?, &file, &dir)
                .map(|files| context.wrote(&files, &dir))
        }
        Command::Inspect { job } => inspect::inspect(context, &job),
        Command::Run {
            frames,
            watch,
            no_guards,
            job,
        } => {
            let options = crate::ops::run::RunOptions {
                frames,
                saves: job.save.clone(),
                guards: !no_guards,
            };
            run::run(context, &job, &options, watch)
        }
        Command::Sanitize { frames, job } => run::sanitize(context, &job, frames),
        Command::Bench {
            baseline,
            max_regression,
            sampling,
            job,
        } => timing::bench(
            context,
            &job,
            &sampling,
            baseline.as_deref(),
            max_regression,
        ),
        Command::Compare {
            frames,
            rtol,
            atol,
            html,
            sampling,
            job,
        } => {
            let options = crate::ops::compare::CompareOptions {
                bench: sampling.options(),
                frames,
                rtol,
                atol,
                ..Default::default()
            };
            timing::compare(context, &job, &options, sampling.format, html.as_deref())
        }
        Command::Tune {
            budget,
            max_trials,
            jobs,
            fresh,
            csv,
            t4,
            job,
        } => {
            let options = crate::ops::tune::TuneOptions {
                budget,
                max_trials,
                jobs: jobs.map(Into::into),
                fresh,
            };
            timing::tune(context, &job, &options, csv.as_deref(), t4.as_deref())
        }
        Command::Peak { fresh } => timing::peak(context, fresh),
        Command::Completions { shell } => print(context, |text| {
            clap_complete::generate(shell, &mut Cli::command(), "clpad", text);
            Ok(())
        }),
        Command::Man { dir: Some(dir) } => std::fs::create_dir_all(&dir)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &dir))
            .map_err(|error| crate::data::io_error("write", &dir, &error)),
        Command::Man { dir: None } => print(context, |text| {
            clap_mangen::Man::new(Cli::command()).render(text)
        }),
        Command::Worker { .. } => unreachable!("a worker never gets this far"),
    }
}

fn print(context: &Context, write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Result<()> {
    let mut text = Vec::new();
    write(&mut text).expect("writing to memory cannot fail");
    context.out.say(String::from_utf8_lossy(&text).trim_end());
    Ok(())
}
