//! From a save on disk to the new picture, beside the driver's own build and first launch; then a moved slider.

use super::{device, percentile, project};
use crate::engine::live::{Command, Event, Live};
use crate::engine::{Ask, Query, Setup, Source};
use crate::model::Region;
use std::path::Path;
use std::time::{Duration, Instant};

pub fn reload(folder: &Path, selector: &str) {
    let kernel = |n: u32| {
        format!(
            "kernel void k(read_only image2d_t src, write_only image2d_t dst, sampler_t s, float by) {{
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                write_imagef(dst, at, by * read_imagef(src, s, at) + {n} * 1e-9f); }}"
        )
    };
    let rest = "params.by = 1.0
        images = { src = { size = [1024, 1024], init = 'random' }, dst.size = [1024, 1024] }
        passes = [{ kernel = 'k', global = [1024, 1024], args.s = {} }]";
    let (setup, (wake, woken)) = (
        project(folder, &kernel(0), rest),
        std::sync::mpsc::channel(),
    );
    let live = Live::start(folder.join("state"), None, None, move || _ = wake.send(()));
    let load = |setup: &Setup| {
        live.send(Command::Load {
            setup: setup.clone().into(),
            keep_state: false,
        })
    };
    live.send(Command::Device(device(selector).into()));
    live.send(Command::Look(vec![(
        (0, 0),
        Query {
            source: Source::Resource("dst".into()),
            ask: Ask::Picture(Region::run(0, 1 << 20)),
        },
    )]));
    load(&setup);
    // Gives the driver's own time for the next picture.
    let picture = || {
        let mut driver_ns = 0;
        loop {
            woken.recv().expect("the runner lives");
            let news = live.news();
            for event in news.events {
                match event {
                    Event::FilesChanged => load(&setup),
                    Event::Loaded(prepared) => driver_ns = prepared.compiled.build_ns,
                    Event::Failed(error) => panic!("{error}"),
                    _ => {}
                }
            }
            driver_ns += news.progress.map_or(0, |progress| progress.run_ns);
            if !news.answers.is_empty() {
                return Duration::from_nanos(driver_ns);
            }
        }
    };
    picture();
    let (mut drivers, mut extras, mut slides) = (Vec::new(), Vec::new(), Vec::new());
    for edit in 1..=9 {
        let started = Instant::now();
        std::fs::write(folder.join("k.cl"), kernel(std::process::id() * 10 + edit))
            .expect("the folder is writable");
        let driver = picture();
        extras.push(started.elapsed().saturating_sub(driver));
        drivers.push(driver);
    }
    for by in 2..20 {
        let started = Instant::now();
        load(&setup.with(&[("by".into(), by.to_string())]));
        picture();
        slides.push(started.elapsed());
    }
    let [driver, extra, slide] =
        [drivers, extras, slides].map(|mut times| percentile(&mut times, 0.5));
    println!(
        "save to picture: {extra:.1} ms more than the driver's {driver:.0} ms; slider to picture: {slide:.1} ms"
    );
}
