//! What several benchmarks need.

use crate::engine::live::{Live, LiveRequest, QueryId};
use crate::engine::{self, Control, DataSource, DeviceRef, Query, QueryKind, Setup, Target};
use crate::model::Region;
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

pub fn device(selector: &str) -> DeviceRef {
    let session = engine::connect(Some(selector), &[], &Control::default());
    session.expect("the device opens").device
}

/// `fraction` is 0.5 for the median.
pub fn percentile_ms(times: &mut [Duration], fraction: f64) -> f64 {
    times.sort();
    let index = (times.len() - 1) as f64 * fraction;
    times[index as usize].as_secs_f64() * 1e3
}

pub fn write_kernel(folder: &Path, kernel: &str) {
    std::fs::write(folder.join("k.cl"), kernel).expect("the folder is writable");
}

/// `rest` is all of the project but its sources.
pub fn write_project(folder: &Path, kernel: &str, rest: &str) -> Setup {
    write_kernel(folder, kernel);
    let text = format!("program.sources = 'k.cl'\n{rest}");
    std::fs::write(folder.join("clpad.toml"), text).expect("the folder is writable");
    Setup::new(Target::find(folder).expect("written above"))
}

/// The engine without a window, and a channel that says when it has news.
pub fn start_live(folder: &Path) -> (Live, Receiver<()>) {
    let (wake, woken) = channel();
    let live = Live::start(folder.join("state"), None, None, move || _ = wake.send(()));
    (live, woken)
}

pub fn load(live: &Live, setup: Setup) {
    live.send(LiveRequest::Load {
        setup: setup.into(),
        keep_state: false,
    });
}

/// Asks for a resource as a view would, from now on.
pub fn watch_picture(live: &Live, resource: &str, len: usize) -> Query {
    let query = Query {
        source: DataSource::Resource(resource.into()),
        kind: QueryKind::Picture(Region::run(0, len)),
    };
    let id = QueryId { view: 0, slot: 0 };
    live.send(LiveRequest::SetQueries(vec![(id, query.clone())]));
    query
}
