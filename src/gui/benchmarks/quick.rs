//! From a save to the picture for one kernel of a long source, beside the driver's build of all of it.

use super::reload::wait_for_picture;
use super::support::{device, load, percentile_ms, start_live, watch_picture, write_kernel};
use crate::engine::live::LiveRequest;
use crate::engine::{Control, Draft, Session, Setup, Target};
use std::path::Path;
use std::time::{Duration, Instant};

const EDITS: u32 = 7;

pub fn quick(folder: &Path, selector: &str, source: &Path, kernel: &str) {
    let text = std::fs::read_to_string(source).expect("the source can be read");
    // Each version is new to the driver's cache.
    let save = |version: u32| {
        let unique = std::process::id() * 100 + version;
        write_kernel(
            folder,
            &format!("{text}\nconstant int version = {unique};\n"),
        );
    };
    save(0);
    let mut setup = Setup::new(Target::find(&folder.join("k.cl")).expect("written above"));
    setup.build.include.extend(source.parent().map(Into::into));
    setup.launch.kernel = Some(kernel.into());
    setup.launch.invent = true;

    let device = device(selector);
    let mut whole = Session::open(&device, &Control::default()).expect("the device opens");
    let prepared = whole
        .prepare(&setup, &mut Draft::default())
        .expect("the kernel can run");
    let result = &prepared.plan().resources[prepared.plan().result().expect("it has an output")];
    let (live, woken) = start_live(folder);
    live.send(LiveRequest::UseDevice(device.into()));
    watch_picture(&live, &result.name, result.layout.len());
    load(&live, setup.clone());
    wait_for_picture(&live, &woken, &setup);

    let mut quick_times = Vec::new();
    let mut whole_times = Vec::new();
    for edit in 1..=EDITS {
        let started = Instant::now();
        save(edit);
        wait_for_picture(&live, &woken, &setup);
        quick_times.push(started.elapsed());
        let built = whole
            .build(&setup, &mut Draft::default())
            .expect("it builds");
        whole_times.push(Duration::from_nanos(built.build_ns()));
    }
    let quick = percentile_ms(&mut quick_times, 0.5);
    let whole = percentile_ms(&mut whole_times, 0.5);
    println!(
        "save to picture: {quick:.0} ms; the whole build: {whole:.0} ms; ratio {:.2}",
        quick / whole
    );
}
