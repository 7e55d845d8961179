//! `clpad asm`.

use super::args::{AsmArgs, Format, NvidiaLanguage};
use super::context::Context;
use crate::assembly::Language;
use crate::model::{Error, Result, units};
use crate::ops::assembly::{self, AssemblyReport};

pub fn asm(context: &mut Context, args: &AsmArgs) -> Result<()> {
    let mut setup = context.setup_without_saves(&args.target, "asm")?.pinned();
    setup.skip_checks = true;
    setup.build.program = args.program.clone();
    let kernel = setup.launch.kernel.clone();
    if !setup.target.is_bare_source() {
        setup.launch.kernel = None;
    }
    let earlier = args
        .diff
        .as_deref()
        .map(assembly::load_earlier_code)
        .transpose()?;
    let mut report = match &args.chip {
        Some(chip) => {
            assembly::compile_for_chip(chip, &setup, kernel.as_deref(), &context.control)?
        }
        None => assembly::compile_on_device(context.connect()?, &setup, kernel.as_deref())?,
    };
    report.earlier = earlier;
    if let Some(language) = args.language {
        keep_language(&mut report, language)?;
    }
    context.out.show(&report, Format::Table)
}

fn keep_language(report: &mut AssemblyReport, wanted: NvidiaLanguage) -> Result<()> {
    let wanted = match wanted {
        NvidiaLanguage::Ptx => Language::Ptx,
        NvidiaLanguage::Sass => Language::Sass,
    };
    let has_ptx = report
        .kernels
        .iter()
        .any(|code| code.language == Language::Ptx);
    report.kernels.retain(|code| code.language == wanted);
    if report.kernels.is_empty() {
        let help = match has_ptx {
            true => units::join(&report.notes, "; "),
            false => "--language is for NVIDIA's GPUs".into(),
        };
        return Err(Error::input(format!(
            "there is no {} for {}",
            wanted.title(),
            report.target
        ))
        .help(help));
    }
    Ok(())
}
