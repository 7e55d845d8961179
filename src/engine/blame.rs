//! Saying what a worker was doing when it died or was stopped, and what the likely cause is.

use super::prepared::Prepared;
use crate::model::{Cause, DeviceInfo, DeviceKind, Error, ErrorKind, LaunchId, units};

/// How many passes a message about loading names.
const MOST_PASSES_NAMED: usize = 8;

pub fn blame_compiler(error: Error) -> Error {
    error
        .context("the driver's compiler failed")
        .help("undo the last edit, or try another device; a build that is only slow needs a longer --timeout")
}

/// For a worker that died before any launch.
pub fn blame_data(error: Error, loaded: &Prepared) -> Error {
    let plan = loaded.plan();
    let Some(largest) = plan
        .resources
        .iter()
        .max_by_key(|resource| resource.layout.size_bytes())
    else {
        return error;
    };
    let bytes = plan
        .resources
        .iter()
        .map(|resource| resource.layout.size_bytes() as u64)
        .sum();
    let mut doing = format!("loading {} of data", units::bytes(bytes));
    let launches: Vec<LaunchId> = plan.launches.keys().take(MOST_PASSES_NAMED).collect();
    if !launches.is_empty() {
        doing += &format!(" for {}", loaded.name_passes(&launches));
    }
    error
        .at(&largest.name.place)
        .context(with_params(doing, loaded))
        .help("the likely cause is that it does not fit in the memory that is free; try smaller sizes")
}

/// Adds the pass, the parameters and the likely cause. Without `running`, any pass may be to blame.
pub fn blame_pass(
    error: Error,
    loaded: &Prepared,
    running: &[LaunchId],
    device: &DeviceInfo,
) -> Error {
    let launches = &loaded.plan().launches;
    let suspects = match running {
        [] => launches.keys().collect(),
        running => running.to_vec(),
    };
    let Some(first) = suspects.first().and_then(|&id| launches.get(id)) else {
        return error;
    };
    let help = likely_cause(&error, device);
    error
        .at(&first.kernel.place)
        .context(with_params(loaded.name_passes(&suspects), loaded))
        .help(help)
}

fn likely_cause(error: &Error, device: &DeviceInfo) -> String {
    if matches!(error.kind, ErrorKind::Timeout | ErrorKind::Cancelled) {
        return "a loop may never end, or a barrier may not be reached by every work-item; if it is \
                only slow, raise the time limit (--timeout)"
            .into();
    }
    if error.cause == Some(Cause::OutOfMemory) {
        return "use smaller data, or smaller private arrays".into();
    }
    let causes = match device.kind {
        DeviceKind::Cpu => {
            "an index out of bounds, a barrier that not every work-item reaches, or private arrays \
             too large for the stack"
        }
        _ if device.watchdog.is_some() => {
            "an index out of bounds, a misaligned pointer, or a launch so long that the display \
             driver reset the GPU"
        }
        _ => "an index out of bounds or a misaligned pointer",
    };
    format!(
        "the likely cause is {causes}; {}",
        super::prepared::SANITIZE_HINT
    )
}

fn with_params(doing: String, loaded: &Prepared) -> String {
    match loaded.params.text() {
        params if params.is_empty() => doing,
        params => format!("{doing} with {params}"),
    }
}
