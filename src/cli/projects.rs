//! `clpad presets`, `new`, `import` and `export`.

use super::args::{BuildArgs, ExportArgs, ExportLanguage, Format};
use super::context::Context;
use crate::engine::{Draft, presets};
use crate::model::Result;
use crate::ops;
use crate::ops::host_program::{HostLanguage, export_program};
use crate::ops::new_project::PresetList;
use std::path::Path;

pub fn list_presets(context: &mut Context) -> Result<()> {
    context
        .out
        .show(&PresetList(presets::list()), Format::Table)
}

pub fn new(context: &mut Context, folder: &Path, preset: Option<&str>) -> Result<()> {
    let preset = preset.map_or(presets::STARTER, |name| name.trim_start_matches("preset:"));
    let report = ops::new_project::from_preset(preset, folder)?;
    context.out.show(&report, Format::Table)
}

pub fn export(context: &mut Context, args: &ExportArgs) -> Result<()> {
    let setup = context
        .setup_without_saves(&args.target, "export")?
        .pinned();
    let language = match args.to {
        ExportLanguage::C => HostLanguage::C,
        ExportLanguage::Python => HostLanguage::Python,
    };
    let mut session = context.connect()?;
    let prepared = context.prepare(&mut session, &setup, &mut Draft::default())?;
    let report = export_program(&mut session, &setup, &prepared, &args.dir, language)?;
    context.out.show(&report, Format::Table)
}

pub fn import(context: &mut Context, file: &Path, folder: &Path, build: &BuildArgs) -> Result<()> {
    let report = ops::import::import(&mut context.connect()?, file, folder, &build.flags())?;
    context.out.show(&report, Format::Table)
}
