//! `clpad devices`.

use super::args::Format;
use super::context::Context;
use crate::model::Result;
use crate::ops::devices::list_devices;
use crate::ops::report::Report;

pub fn list(context: &mut Context, test: bool) -> Result<()> {
    let survey = context.survey(true)?;
    let chosen = context.selected(&survey)?;
    let report = list_devices(&survey, &chosen, test, &context.control)?;
    context.out.show(&report, Format::Table)?;
    report.result()
}
