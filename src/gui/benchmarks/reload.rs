//! From a save on disk to the new picture, beside the driver's own build and first launch. Then
//! from a moved slider to the new picture.

use super::support::{
    device, load, percentile_ms, start_live, watch_picture, write_kernel, write_project,
};
use crate::engine::Setup;
use crate::engine::live::{Live, LiveEvent, LiveRequest};
use crate::model::Override;
use std::path::Path;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

const PROJECT: &str = "params.by = 1.0
    images = { src = { size = [1024, 1024], init = 'random' }, dst.size = [1024, 1024] }
    passes = [{ kernel = 'k', global = [1024, 1024], args.s = {} }]";

/// Each `version` is new to the driver's cache.
fn kernel(version: u32) -> String {
    format!(
        "kernel void k(read_only image2d_t src, write_only image2d_t dst, sampler_t s, float by) {{
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(dst, at, by * read_imagef(src, s, at) + {version} * 1e-9f);
        }}"
    )
}

/// Gives the time that the driver itself took to build and to run.
pub fn wait_for_picture(live: &Live, woken: &Receiver<()>, setup: &Setup) -> Duration {
    let mut driver_ns = 0;
    loop {
        woken.recv().expect("the runner lives");
        let update = live.take_update();
        for event in update.events {
            match event {
                LiveEvent::FilesChanged => load(live, setup.clone()),
                LiveEvent::Loaded(prepared, _) => driver_ns = prepared.programs.build_ns(),
                LiveEvent::Failed(error) => panic!("{error}"),
                _ => {}
            }
        }
        driver_ns += update.progress.map_or(0, |progress| progress.run_ns);
        if !update.answers.is_empty() {
            return Duration::from_nanos(driver_ns);
        }
    }
}

pub fn reload(folder: &Path, selector: &str) {
    let setup = write_project(folder, &kernel(0), PROJECT);
    let (live, woken) = start_live(folder);
    live.send(LiveRequest::UseDevice(device(selector).into()));
    watch_picture(&live, "dst", 1 << 20);
    load(&live, setup.clone());
    wait_for_picture(&live, &woken, &setup);

    let mut driver_times = Vec::new();
    let mut extra_times = Vec::new();
    for edit in 1..=9 {
        let started = Instant::now();
        write_kernel(folder, &kernel(std::process::id() * 10 + edit));
        let driver = wait_for_picture(&live, &woken, &setup);
        extra_times.push(started.elapsed().saturating_sub(driver));
        driver_times.push(driver);
    }
    let mut slider_times = Vec::new();
    for by in 2..20 {
        let started = Instant::now();
        load(&live, setup.with(&[Override::new("by", by)]));
        wait_for_picture(&live, &woken, &setup);
        slider_times.push(started.elapsed());
    }

    let driver = percentile_ms(&mut driver_times, 0.5);
    let extra = percentile_ms(&mut extra_times, 0.5);
    let slider = percentile_ms(&mut slider_times, 0.5);
    println!(
        "save to picture: {extra:.1} ms more than the driver's {driver:.0} ms; \
         slider to picture: {slider:.1} ms"
    );
}
