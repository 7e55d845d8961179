//! An allocation, held by one `srun` whose tasks wait for their input to close.
//!
//! So it ends with clpad, however clpad ends. Inside an allocation, srun uses that one.

use crate::engine::control::Control;
use crate::engine::{pipes, system};
use crate::model::{Error, ErrorKind, Result};
use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const MARKER: &str = "clpad-task";
const ANNOUNCE_AND_WAIT: &str =
    "echo clpad-task $SLURM_JOB_ID $SLURM_NTASKS $SLURM_PROCID $SLURMD_NODENAME; exec cat";
const POLL: Duration = Duration::from_millis(50);
/// How long srun gets to say why its job ended, or to give the job back.
const ENDING: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct Allocation {
    pub job_id: String,
    /// The node of each task.
    pub nodes: Vec<String>,
    /// Closing it lets the tasks end by themselves. It is dropped before the holder.
    _input: Option<ChildStdin>,
    holder: Holder,
}

#[derive(Debug)]
struct Holder {
    srun: Child,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: JoinHandle<()>,
}

/// What a task says when it starts.
struct Announcement {
    job_id: String,
    task_count: usize,
    task: usize,
    node: String,
}

impl Announcement {
    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_once(MARKER)?.1.split_whitespace();
        Some(Self {
            job_id: words.next()?.into(),
            task_count: words.next()?.parse().ok()?,
            task: words.next()?.parse().ok()?,
            node: words.next()?.into(),
        })
    }
}

/// On a thread that lasts as long as srun does, since srun is told when that thread ends.
fn run_holder(
    mut command: Command,
    started: &Sender<std::io::Result<Child>>,
    tasks: &Sender<Announcement>,
) {
    let mut spawned = command.spawn();
    let output = spawned.as_mut().ok().and_then(|srun| srun.stdout.take());
    let _ = started.send(spawned);
    let lines = output
        .into_iter()
        .flat_map(|output| BufReader::new(output).split(b'\n'));
    for line in lines.map_while(std::result::Result::ok) {
        if let Some(announcement) = Announcement::parse(&String::from_utf8_lossy(&line)) {
            let _ = tasks.send(announcement);
        }
    }
}

impl Holder {
    fn start(options: &[String]) -> Result<(Self, Receiver<Announcement>)> {
        let mut command = Command::new("srun");
        command
            .arg("--job-name=clpad")
            .args(options)
            .args(["--input=all", "--output=all", "--unbuffered"])
            .args(["sh", "-c", ANNOUNCE_AND_WAIT])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if std::env::var_os("SLURM_JOB_ID").is_some() {
            command.env("SLURM_OVERLAP", "1");
        }
        system::end_with_this_thread(&mut command);
        let (send_started, started) = channel();
        let (send_task, tasks) = channel();
        thread::spawn(move || run_holder(command, &send_started, &send_task));
        let mut srun = started.recv().expect("it always answers").map_err(|why| {
            Error::new(ErrorKind::Device, format!("cannot start srun: {why}"))
                .help("run clpad on a machine that has Slurm's commands, such as a login node")
        })?;
        let errors = srun.stderr.take().expect("it is piped");
        let stderr = Arc::<Mutex<Vec<u8>>>::default();
        let collected = stderr.clone();
        let holder = Self {
            srun,
            stderr,
            stderr_reader: thread::spawn(move || pipes::collect_stderr(errors, &collected)),
        };
        Ok((holder, tasks))
    }

    fn said(&self) -> String {
        String::from_utf8_lossy(&self.stderr.lock().expect("no holder panics")).into()
    }

    /// All that srun said, once it has had time to end.
    fn last_words(&self) -> String {
        system::wait_until(ENDING, || self.stderr_reader.is_finished());
        self.said()
    }

    fn queued_job(&self) -> Option<String> {
        let said = self.said();
        let (before, _) = said.split_once(" queued and waiting")?;
        before.rsplit(' ').next().map(Into::into)
    }

    fn refusal(&self) -> Error {
        let said = self.last_words();
        let reasons = said
            .lines()
            .filter(|line| !line.contains("queued and waiting"));
        let reasons = reasons.map(|line| {
            line.trim_start_matches("srun: ")
                .trim_start_matches("error: ")
        });
        let reasons = Vec::from_iter(reasons.take(3)).join("; ");
        let error = match self.queued_job() {
            Some(job) => Error::new(
                ErrorKind::Device,
                format!("Slurm's job {job} ended before it could start: {reasons}"),
            ),
            None => Error::new(
                ErrorKind::Device,
                format!("Slurm refused the job: {reasons}"),
            ),
        };
        error
            .help("try the same options with `srun OPTIONS hostname`; `sinfo` lists the partitions")
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        let srun = &mut self.srun;
        if srun.stdin.take().is_some() {
            // A job that still waits in the queue reads no input.
            system::ask_to_end(srun);
        }
        system::wait_until(ENDING, || !matches!(srun.try_wait(), Ok(None)));
    }
}

impl Allocation {
    /// Waits for as long as the queue does. `on_queued` is told of that once.
    pub fn request(
        options: &[String],
        control: &Control,
        on_queued: &dyn Fn(&str),
    ) -> Result<Self> {
        let (mut holder, tasks) = Holder::start(options)?;
        let began = Instant::now();
        let mut announced: Vec<Announcement> = Vec::new();
        let mut waiting_text = None;
        while announced
            .first()
            .is_none_or(|first| announced.len() < first.task_count)
        {
            control.cancel.check()?;
            match tasks.recv_timeout(POLL) {
                Ok(announcement) => announced.push(announcement),
                Err(RecvTimeoutError::Disconnected) => return Err(holder.refusal()),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if waiting_text.is_none() {
                let queued = holder
                    .queued_job()
                    .map(|job| format!("Waiting in Slurm's queue as job {job}"));
                let is_slow = began.elapsed() > Duration::from_secs(3);
                waiting_text = queued.or(is_slow.then(|| "Waiting for Slurm".into()));
                waiting_text.as_deref().inspect(|text| on_queued(text));
            }
            waiting_text
                .as_deref()
                .inspect(|text| (control.progress)(text, 0.0));
        }
        announced.sort_by_key(|announcement| announcement.task);
        Ok(Self {
            job_id: announced[0].job_id.clone(),
            nodes: announced.into_iter().map(|task| task.node).collect(),
            _input: holder.srun.stdin.take(),
            holder,
        })
    }

    fn is_running(&self) -> bool {
        let mut squeue = Command::new("squeue");
        squeue.args([
            "--noheader",
            "--states=all",
            "--format=%T",
            &format!("--jobs={}", self.job_id),
        ]);
        let state = squeue
            .output()
            .map(|output| output.stdout)
            .unwrap_or_default();
        let has_holder = !self.holder.stderr_reader.is_finished();
        has_holder && (state.is_empty() || state.trim_ascii() == b"RUNNING")
    }

    /// Why the job is over, if it is. It asks Slurm.
    pub fn ending(&self) -> Option<Error> {
        if self.is_running() {
            return None;
        }
        let said = self.holder.last_words();
        let (what, next) = if said.contains("TIME LIMIT") {
            (
                "reached its time limit",
                "run it again, or ask for more with --time",
            )
        } else if said.contains("PREEMPT") {
            ("was preempted", "run it again")
        } else if said.contains("CANCELLED") {
            ("was cancelled", "run it again")
        } else {
            ("has ended", "`sacct` says why")
        };
        let mut error = Error::new(
            ErrorKind::Device,
            format!("Slurm's job {} {what}", self.job_id),
        )
        .help(format!("{next}; a search resumes where it stopped"));
        error.log = said;
        Some(error)
    }
}
