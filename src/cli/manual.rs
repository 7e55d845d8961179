//! `clpad completions` and `clpad man`.

use super::args::Cli;
use super::context::Context;
use crate::data::write_bytes;
use crate::model::Result;
use crate::ops::guard::WriteGuard;
use clap::CommandFactory;
use clap_mangen::Man;
use std::path::Path;

pub fn completions(context: &Context, shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "clpad", &mut script);
    context.out.say(String::from_utf8_lossy(&script).trim_end());
    Ok(())
}

/// Prints the main page, or writes it and one for each command into `folder`.
pub fn man(context: &Context, folder: Option<&Path>) -> Result<()> {
    let Some(folder) = folder else {
        let page = render(&Man::new(Cli::command()));
        context.out.say(String::from_utf8_lossy(&page).trim_end());
        return Ok(());
    };
    let mut main = Cli::command().disable_help_subcommand(true);
    main.build();
    let commands = main
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    let mut guard = WriteGuard::default();
    for command in commands.chain([&main]) {
        let page = Man::new(command.clone());
        let path = folder.join(page.get_filename());
        guard.claim_new(&path)?;
        write_bytes(&path, &render(&page))?;
    }
    Ok(())
}

fn render(page: &Man) -> Vec<u8> {
    let mut roff = Vec::new();
    page.render(&mut roff)
        .expect("writing to memory cannot fail");
    roff
}
