//! Workers as steps of one Slurm job. Slurm does all the scheduling.

mod allocation;
mod options;

use super::control::Control;
use crate::model::{Error, ErrorKind, Result};
use allocation::Allocation;
use std::fmt;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

/// What a job that clpad runs inside has asked for each task. A worker takes all that its node offers.
const PER_TASK_VARIABLES: [&str; 4] = [
    "SLURM_NTASKS_PER_NODE",
    "SLURM_GPUS_PER_TASK",
    "SLURM_TRES_PER_TASK",
    "SLURM_CPU_BIND",
];

/// It is asked for when its first worker is, and only once.
struct SlurmJob {
    options: Vec<String>,
    on_queued: Box<dyn Fn(&str) + Send + Sync>,
    /// Held while the job is asked for.
    asking: Mutex<()>,
    allocation: OnceLock<Result<Allocation>>,
}

/// One task of a job. The job is given back when the last of these is dropped.
#[derive(Clone)]
pub struct SlurmTask {
    job: Arc<SlurmJob>,
    pub number: usize,
}

impl PartialEq for SlurmTask {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.job, &other.job) && self.number == other.number
    }
}

impl fmt::Debug for SlurmTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "task {} of srun {:?}", self.number, self.job.options)
    }
}

impl SlurmTask {
    pub fn first(options: &str, on_queued: impl Fn(&str) + Send + Sync + 'static) -> Result<Self> {
        let job = SlurmJob {
            options: options::srun_options(options)?,
            on_queued: Box::new(on_queued),
            asking: Mutex::default(),
            allocation: OnceLock::new(),
        };
        Ok(Self {
            job: job.into(),
            number: 0,
        })
    }

    pub fn wait_for_allocation(&self, control: &Control) -> Result<()> {
        let job = &self.job;
        let _asking = job.asking.lock().expect("no holder panics");
        if job.allocation.get().is_none() {
            match Allocation::request(&job.options, control, &job.on_queued) {
                Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
                outcome => job.allocation.get_or_init(|| outcome),
            };
        }
        self.allocation().map(drop)
    }

    fn allocation(&self) -> Result<&Allocation> {
        match self.job.allocation.get() {
            Some(outcome) => outcome.as_ref().map_err(Error::clone),
            None => Err(Error::new(
                ErrorKind::Device,
                "Slurm has not started the job",
            )),
        }
    }

    pub fn node(&self) -> Option<&str> {
        Some(&self.allocation().ok()?.nodes[self.number])
    }

    /// Every task of the job, in order.
    pub fn all(&self) -> Vec<Self> {
        let count = self
            .allocation()
            .map_or(0, |allocation| allocation.nodes.len());
        (0..count)
            .map(|number| Self {
                number,
                ..self.clone()
            })
            .collect()
    }

    pub fn step(&self, program: &str) -> Result<Command> {
        let allocation = self.allocation()?;
        let mut command = Command::new("srun");
        command
            .arg(format!("--jobid={}", allocation.job_id))
            .arg(format!("--nodelist={}", allocation.nodes[self.number]))
            .args(["--job-name=clpad-worker", "--nodes=1", "--ntasks=1"])
            .args([
                "--overlap",
                "--unbuffered",
                "--quiet",
                "--",
                program,
                "worker",
            ]);
        for name in PER_TASK_VARIABLES {
            command.env_remove(name);
        }
        Ok(command)
    }

    /// Why the job is over, if it is.
    pub fn ending(&self) -> Option<Error> {
        self.allocation().ok()?.ending()
    }
}

/// Whether srun only says how a step ended, which its exit code says too.
pub fn is_step_summary(line: &str) -> bool {
    line.starts_with("srun: ") && line.contains(": task ")
}
