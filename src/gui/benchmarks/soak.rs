//! 500 reloads with crashes, hangs, new sizes and switches of device. It needs CPU drivers, where
//! a crash is harmless.

use super::support::{device, load, start_live, watch_picture, write_project};
use crate::data::Random;
use crate::engine::live::{Activity, Live, LiveEvent, LiveRequest};
use crate::engine::{DeviceRef, Query};
use crate::model::{DeviceKind, Override};
use std::path::Path;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

const KERNEL: &str = "kernel void k(global volatile int* out, int crashes, int hangs) {
    if (crashes) out[1L << 44] = 1;
    while (hangs && out[0] >= 0) {}
    out[get_global_id(0)] = V;
}";
const PROJECT: &str = "params = { n = 1, crashes = 0, hangs = 0, V = { value = 0, define = true } }
    buffers.out.shape = ['n']
    passes = [{ kernel = 'k', global = [64], local = [8] }]";

struct SoakRound {
    len: u64,
    define: usize,
    crashes: bool,
    hangs: bool,
    switches_device: bool,
    is_reported: bool,
}

impl SoakRound {
    fn draw(number: usize) -> Self {
        let random = Random {
            seed: 1,
            range: None,
        };
        let roll = random.bits(2 * number + 1) % 20;
        let is_reported = number % 100 == 99;
        Self {
            len: 64 + random.bits(2 * number) % 4_000_000,
            define: number / 4 % 3,
            // A round that is reported ends well, so that there is a worker to measure.
            crashes: roll == 1 && !is_reported,
            hangs: roll == 2 && !is_reported,
            switches_device: number == 0 || roll == 3,
            is_reported,
        }
    }

    fn overrides(&self) -> [Override; 4] {
        [
            Override::new("n", self.len),
            Override::new("V", self.define),
            Override::new("crashes", u8::from(self.crashes)),
            Override::new("hangs", u8::from(self.hangs)),
        ]
    }
}

struct RoundEnd {
    has_failed: bool,
    /// From Stop to the report, where it had to be stopped.
    stop_took: Option<Duration>,
}

fn wait_for_end(live: &Live, woken: &Receiver<()>, query: &Query, hangs: bool) -> RoundEnd {
    let mut stopped: Option<Instant> = None;
    loop {
        let _ = woken.recv_timeout(Duration::from_millis(20));
        let update = live.take_update();
        let has_failed = update
            .events
            .iter()
            .any(|event| matches!(event, LiveEvent::Failed(_)));
        let is_answered = update
            .answers
            .values()
            .any(|answer| answer.query == *query && answer.result.is_ok());
        if has_failed || is_answered {
            return RoundEnd {
                has_failed,
                stop_took: stopped.map(|at| at.elapsed()),
            };
        }
        let is_stuck = update.status.busy.is_some_and(|busy| {
            busy.activity == Activity::Running && busy.since.elapsed().as_millis() > 50
        });
        if hangs && is_stuck && stopped.is_none() {
            stopped = Some(Instant::now());
            live.stop();
        }
    }
}

fn entries(folder: &str) -> Vec<std::fs::DirEntry> {
    std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .collect()
}

/// A process's own memory, descriptors and threads.
fn resource_use(pid: &str) -> String {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let memory = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:"));
    let memory = memory.unwrap_or_default().trim();
    let descriptors = entries(&format!("/proc/{pid}/fd")).len();
    let threads = entries(&format!("/proc/{pid}/task")).len();
    format!("{memory}, {descriptors} descriptors, {threads} threads")
}

fn workers_resource_use() -> Vec<String> {
    let tasks = entries("/proc/self/task").into_iter();
    let pids: String = tasks
        .flat_map(|task| std::fs::read_to_string(task.path().join("children")))
        .collect();
    pids.split_whitespace().map(resource_use).collect()
}

/// `selectors` has commas between them.
pub fn soak(folder: &Path, selectors: &str) {
    let devices: Vec<DeviceRef> = selectors.split(',').map(device).collect();
    let are_cpus = devices
        .iter()
        .all(|device| device.info.kind == DeviceKind::Cpu);
    assert!(are_cpus, "the soak crashes its kernels on purpose");
    let base = write_project(folder, KERNEL, PROJECT);
    let (live, woken) = start_live(folder);
    let mut slowest_stop = Duration::ZERO;
    let mut faults = 0;
    let mut switches = 0;
    for number in 0..500 {
        let round = SoakRound::draw(number);
        if round.switches_device {
            let next = devices[switches % devices.len()].clone();
            live.send(LiveRequest::UseDevice(next.into()));
            switches += 1;
        }
        load(&live, base.with(&round.overrides()));
        let query = watch_picture(&live, "out", round.len as usize);
        let end = wait_for_end(&live, &woken, &query, round.hangs);
        assert_eq!(
            end.has_failed,
            round.crashes || round.hangs,
            "round {number}"
        );
        assert_eq!(end.stop_took.is_some(), round.hangs, "round {number}");
        faults += usize::from(end.has_failed);
        slowest_stop = slowest_stop.max(end.stop_took.unwrap_or_default());
        if round.is_reported {
            let reloads = number + 1;
            println!(
                "{reloads} reloads, {faults} faults, {switches} switches; slowest stop {slowest_stop:.0?}"
            );
            println!("  engine: {}", resource_use("self"));
            println!("  workers: {:?}", workers_resource_use());
        }
    }
}
