//! 500 reloads with crashes, hangs, new sizes and switches of device. It needs CPU drivers, where a crash is harmless.

use super::{device, project};
use crate::data::Random;
use crate::engine::live::{Command, Event, Live};
use crate::engine::{Ask, Query, Source};
use crate::model::{DeviceKind, Region};
use std::path::Path;
use std::time::{Duration, Instant};

const KERNEL: &str = "kernel void k(global volatile int* out, int fault) {
    if (fault == 1) out[1L << 44] = 1;
    while (fault == 2 && out[0] >= 0) {}
    out[get_global_id(0)] = V; }";
const PROJECT: &str = "params = { n = 1, fault = 0, V = { value = 0, define = true } }
    buffers.out.shape = ['n']
    passes = [{ kernel = 'k', global = [64], local = [8] }]";
const HANG: u64 = 2;

fn entries(folder: &str) -> Vec<std::fs::DirEntry> {
    std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .collect()
}

/// A process's own memory, descriptors and threads.
fn holdings(pid: &str) -> String {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let memory = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:"))
        .unwrap_or_default()
        .trim();
    let [descriptors, threads] =
        ["fd", "task"].map(|folder| entries(&format!("/proc/{pid}/{folder}")).len());
    format!("{memory}, {descriptors} descriptors, {threads} threads")
}

fn workers() -> Vec<String> {
    let lists = entries("/proc/self/task")
        .into_iter()
        .flat_map(|task| std::fs::read_to_string(task.path().join("children")));
    lists
        .collect::<String>()
        .split_whitespace()
        .map(holdings)
        .collect()
}

/// `selectors` has commas between them.
pub fn soak(folder: &Path, selectors: &str) {
    let devices: Vec<_> = selectors.split(',').map(device).collect();
    assert!(
        devices
            .iter()
            .all(|device| device.info.kind == DeviceKind::Cpu),
        "the soak crashes its kernels on purpose"
    );
    let (base, (wake, woken)) = (project(folder, KERNEL, PROJECT), std::sync::mpsc::channel());
    let (live, random) = (
        Live::start(folder.join("state"), None, None, move || _ = wake.send(())),
        Random {
            seed: 1,
            range: None,
        },
    );
    let (mut longest_stop, mut faults, mut switches) = (Duration::ZERO, 0, 0);
    for round in 0..500 {
        let (n, roll) = (
            64 + random.bits(2 * round) % 4_000_000,
            random.bits(2 * round + 1) % 20,
        );
        // A round that is reported ends well, so that there is a worker to measure.
        let is_reported = round % 100 == 99;
        let fault = if roll <= HANG && !is_reported {
            roll
        } else {
            0
        };
        if round == 0 || roll == 3 {
            live.send(Command::Device(
                devices[switches % devices.len()].clone().into(),
            ));
            switches += 1;
        }
        let set = [("n", n), ("fault", fault), ("V", round as u64 / 4 % 3)]
            .map(|(name, value)| (name.into(), value.to_string()));
        let query = Query {
            source: Source::Resource("out".into()),
            ask: Ask::Picture(Region::run(0, n as usize)),
        };
        live.send(Command::Load {
            setup: base.with(&set).into(),
            keep_state: false,
        });
        live.send(Command::Look(vec![((0, 0), query.clone())]));
        let mut stopped: Option<Instant> = None;
        let has_failed = loop {
            let _ = woken.recv_timeout(Duration::from_millis(20));
            let news = live.news();
            let is_stuck = news
                .busy
                .is_some_and(|(what, since)| what == "Running" && since.elapsed().as_millis() > 50);
            if news
                .events
                .iter()
                .any(|event| matches!(event, Event::Failed(_)))
            {
                break true;
            } else if news
                .answers
                .values()
                .any(|answer| answer.query == query && answer.result.is_ok())
            {
                break false;
            } else if fault == HANG && is_stuck && stopped.is_none() {
                stopped = Some(Instant::now());
                live.stop();
            }
        };
        assert_eq!(
            (has_failed, stopped.is_some()),
            (fault > 0, fault == HANG),
            "round {round}"
        );
        faults += usize::from(has_failed);
        longest_stop = longest_stop.max(stopped.map_or(Duration::ZERO, |at| at.elapsed()));
        if is_reported {
            println!(
                "{} reloads, {faults} faults, {switches} switches; slowest stop {longest_stop:.0?}",
                round + 1
            );
            println!("  engine: {}\n  workers: {:?}", holdings("self"), workers());
        }
    }
}
