//! `clpad capture`.

use super::args::{CaptureArgs, Format};
use super::context::Context;
use crate::model::Result;
use crate::ops::capture::{self, Application, CaptureRequest, LaunchChoice};
use crate::ops::report::{self, Report};

pub fn capture(context: &mut Context, args: &CaptureArgs) -> Result<()> {
    let application = Application {
        command: args.command.clone(),
        diverts_output: context.common.json,
        has_terminal: true,
    };
    let takes_only_first = args.kernel.is_some() && !args.list;
    let usual_range = if takes_only_first {
        0..1
    } else {
        LaunchChoice::ALL.range
    };
    let choice = LaunchChoice {
        kernel: args.kernel.clone(),
        range: args.launches.clone().unwrap_or(usual_range),
    };
    let Some(folder) = args.output.clone().filter(|_| !args.list) else {
        let report = capture::list(&application, &choice, &context.control)?;
        return context.out.show(&report, Format::Table);
    };
    let request = CaptureRequest {
        application,
        choice,
        folder,
        most_bytes: args.max_size.saturating_mul(1 << 20),
    };
    let session = context
        .selector()?
        .is_some()
        .then(|| context.connect())
        .transpose()?;
    let report = capture::capture(&request, session, &context.control)?;
    for warning in &report.warnings {
        context.out.warn(warning);
    }
    // Standard output is the application's.
    context.out.aside(report::text(&report.blocks()));
    context.out.record(report.json());
    Ok(())
}
