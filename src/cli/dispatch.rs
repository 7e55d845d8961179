//! From a command to the function that carries it out.

use super::args::UserCommand;
use super::context::Context;
use super::{assembly, capture, debug, devices, manual, profile, projects, run, timing};
use crate::model::Result;

pub fn dispatch(command: UserCommand, context: &mut Context) -> Result<()> {
    match command {
        UserCommand::Devices { test } => devices::list(context, test),
        UserCommand::Presets => projects::list_presets(context),
        UserCommand::New { dir, from } => projects::new(context, &dir, from.as_deref()),
        UserCommand::Import { file, dir, build } => projects::import(context, &file, &dir, &build),
        UserCommand::Capture(args) => capture::capture(context, &args),
        UserCommand::Export(args) => projects::export(context, &args),
        UserCommand::Inspect(args) => run::inspect(context, &args),
        UserCommand::Run(args) => run::run(context, &args),
        UserCommand::Sanitize { frames, target } => run::sanitize(context, &target, frames),
        UserCommand::Debug(args) => debug::debug(context, &args),
        UserCommand::Profile(args) => profile::profile(context, &args),
        UserCommand::Asm(args) => assembly::asm(context, &args),
        UserCommand::Bench(args) => timing::bench(context, &args),
        UserCommand::Compare(args) => timing::compare(context, &args),
        UserCommand::Tune(args) => timing::tune(context, &args),
        UserCommand::Peak { fresh } => timing::peak(context, fresh),
        UserCommand::Completions { shell } => manual::completions(context, shell),
        UserCommand::Man { dir } => manual::man(context, dir.as_deref()),
    }
}
