//! Running a project in Oclgrind, whose calls all succeed: what went wrong is only in its log.

use super::images::without_images;
use super::log::{self, EarlyEnd, LogEntry};
use super::report::{Finding, FindingKind, SanitizeReport};
use super::retry_loops::RetryReads;
use super::sample;
use crate::data::Array;
use crate::engine::{Control, DeviceRef, Draft, Prepared, Session, Setup};
use crate::model::{BufferAccess, DeviceInfo, Error, ErrorKind, Result, units};
use crate::plan::Fill;
use crate::protocol::{LoadOptions, Mouse, Stride};

/// Oclgrind's record for races takes some hundred bytes for each byte of memory.
const MOST_BYTES_FOR_RACES: usize = 24 << 20;
/// The real run's outputs travel in one message.
const MOST_BYTES_TO_CONFIRM: usize = 1 << 30;
/// Writing a report is slow, and a bug is usually reported for every work-item.
const USUAL_REPORT_LIMIT: u64 = 1000;
/// Room for a compare-and-swap loop's two harmless reports from each work-item of a full launch.
const RAISED_REPORT_LIMIT: u64 = 40_000;
/// Above Oclgrind's default, so that the device's size shows whether the settings arrived.
const LEAST_MEMORY_BYTES: u64 = 256 << 20;
/// Oclgrind keeps 32 bits of a size.
const MOST_MEMORY_BYTES: u64 = u32::MAX as u64;

/// What one run looks for. Uninitialised values have a run of their own, because the search for
/// them can end Oclgrind early.
#[derive(Clone, Copy, PartialEq)]
enum SimulatorCheck {
    Bounds,
    BoundsAndRaces,
    Uninitialised,
}

impl SimulatorCheck {
    fn switches(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Bounds => &[],
            Self::BoundsAndRaces => &[("DATA_RACES", "1")],
            // The optimiser deletes some such reads, and builds vectors in ways that look like others.
            Self::Uninitialised => &[("UNINITIALIZED", "1"), ("BUILD_OPTIONS", "-cl-opt-disable")],
        }
    }
}

#[derive(Default)]
struct SimulatedRun {
    findings: Vec<Finding>,
    /// Races that are only the first read of a compare-and-swap loop.
    harmless_races: Vec<Finding>,
    early_end: Option<EarlyEnd>,
}

pub struct Simulation<'a> {
    pub simulator: &'a DeviceRef,
    /// The simulator takes on its limits.
    pub real_device: &'a DeviceInfo,
    /// The project as it was prepared for the real device.
    pub prepared: &'a Prepared,
    /// What each output held after the real run. Empty if that did not end.
    pub real_outputs: &'a [Array],
    pub setup: &'a Setup,
    pub frames: u64,
    pub control: &'a Control,
}

impl Simulation<'_> {
    pub fn check(&self, report: &mut SanitizeReport) -> Result<()> {
        self.check_memory(report)?;
        self.check_uninitialised(report)?;
        let mut omitted = sample::omissions(self.prepared.plan(), self.real_device, self.frames);
        if self.has_images() {
            omitted.push("coordinates outside an image".into());
        }
        for what in omitted {
            report.skipped(format!("in Oclgrind, {what}"));
        }
        Ok(())
    }

    fn check_memory(&self, report: &mut SanitizeReport) -> Result<()> {
        let resources = self.prepared.plan().resources.iter();
        let mut buffers = resources.filter(|resource| resource.layout.image.is_none());
        let mut what = String::from("reads and writes out of bounds");
        if buffers.any(|buffer| buffer.access != BufferAccess::ReadWrite) {
            what += " or against a buffer's access";
        }
        let check = if self.data_bytes() <= MOST_BYTES_FOR_RACES {
            what += ", barriers, and races between unequal values";
            SimulatorCheck::BoundsAndRaces
        } else {
            what += ", and barriers";
            let size = units::bytes(self.data_bytes() as u64);
            let most = units::bytes(MOST_BYTES_FOR_RACES as u64);
            report.skipped(format!(
                "races: the data is {size}, and they are tracked up to {most}; use a smaller size"
            ));
            SimulatorCheck::Bounds
        };
        (self.control.progress)(&format!("Oclgrind: {what}"), 0.3);
        let run = self.run_and_confirm(check, report)?;
        // Oclgrind remembers one read of each address, so a harmless one can hide another.
        for (file, line) in run.harmless_races.iter().filter_map(Finding::line) {
            report.skipped(format!(
                "other reads of the memory that the compare-and-swap loop at {file}:{line} \
                 updates; the loop's own read is safe"
            ));
        }
        add_run(report, &what, run);
        Ok(())
    }

    fn check_uninitialised(&self, report: &mut SanitizeReport) -> Result<()> {
        let mut what = String::from("uninitialised private and local values");
        if self.has_images() {
            what += ", with every pixel read as one colour";
        }
        (self.control.progress)(&format!("Oclgrind: {what}"), 0.65);
        let mut run = self.run_and_confirm(SimulatorCheck::Uninitialised, report)?;
        let mut all_findings = report.findings.iter().chain(&run.findings);
        let has_invalid_read = all_findings.any(|found| found.kind == FindingKind::InvalidRead);

        // Unoptimised code has accesses that the first run lacked. They count, unless the images'
        // stand-ins may have steered them.
        let is_uninitialised = |found: &Finding| found.kind == FindingKind::Uninitialised;
        let is_at_new_line = |found: &Finding| {
            let mut known = report.findings.iter();
            known.all(|known| known.line() != found.line())
        };
        run.findings
            .retain(|found| is_uninitialised(found) || !self.has_images() && is_at_new_line(found));

        // An invalid read gives an uninitialised value, which then says nothing more.
        if has_invalid_read && run.findings.iter().any(is_uninitialised) {
            run.findings.retain(|found| !is_uninitialised(found));
            if run.early_end.is_none() {
                add_findings(report, run.findings);
                report.skipped(format!(
                    "{what}, until the invalid reads are mended: what they read counts as one"
                ));
                return Ok(());
            }
        }
        add_run(report, &what, run);
        Ok(())
    }

    /// A sample leaves blanks, which a later pass may take for indices. So what it finds must also
    /// be found with the real run's results in their place.
    fn run_and_confirm(
        &self,
        check: SimulatorCheck,
        report: &mut SanitizeReport,
    ) -> Result<SimulatedRun> {
        let mut run = self.run(check, &[])?;
        if run.findings.is_empty() || !self.can_fill_blanks() {
            return Ok(run);
        }
        let again = self.run(check, self.real_outputs)?;
        if again.early_end.is_some() {
            return Ok(run);
        }
        let is_unconfirmed = |first: &mut Finding| {
            let mut found_again = again.findings.iter();
            !found_again.any(|other| other.kind == first.kind && other.line() == first.line())
        };
        for doubtful in run.findings.extract_if(.., is_unconfirmed) {
            let place = doubtful
                .line()
                .map(|(file, line)| format!(" at {file}:{line}"));
            report.skipped(format!(
                "a finding{} that the sample's blanks may have caused; use a smaller size to be sure: {}",
                place.unwrap_or_default(),
                doubtful.diagnostic.message
            ));
        }
        Ok(run)
    }

    /// Whether the sample leaves blanks that the real run's outputs can fill.
    fn can_fill_blanks(&self) -> bool {
        let plan = self.prepared.plan();
        let is_sampled =
            sample::has_large_launch(plan, self.real_device) || sample::has_long_loop(plan);
        is_sampled
            && plan
                .outputs()
                .any(|resource| sample::is_intermediate(plan, resource))
            && !self.real_outputs.is_empty()
            && self.data_bytes() <= MOST_BYTES_TO_CONFIRM
    }

    /// Runs once, and again with a higher limit if harmless reports crowded out the rest.
    fn run(&self, check: SimulatorCheck, intermediates: &[Array]) -> Result<SimulatedRun> {
        let run = self.run_once(check, intermediates, USUAL_REPORT_LIMIT)?;
        if run.early_end != Some(EarlyEnd::TooManyReports) || run.harmless_races.is_empty() {
            return Ok(run);
        }
        let longer = self.run_once(check, intermediates, RAISED_REPORT_LIMIT)?;
        let has_lost_findings = longer.findings.len() < run.findings.len();
        Ok(if has_lost_findings { run } else { longer })
    }

    fn run_once(
        &self,
        check: SimulatorCheck,
        intermediates: &[Array],
        report_limit: u64,
    ) -> Result<SimulatedRun> {
        let settings = self.settings(check, report_limit);
        let mut text = String::new();
        let ran = Session::open_with(self.simulator, self.control, settings, false).and_then(
            |mut session| {
                let ran = self.run_frames(&mut session, check, intermediates);
                text = session.into_log();
                ran
            },
        );
        self.control.cancel.check()?;
        let mut run = self.read_log(&text);
        if let Err(error) = ran {
            run.early_end = Some(EarlyEnd::Failed(error.to_string()));
        }
        Ok(run)
    }

    /// `intermediates` is empty, or has the first contents for each output that one pass hands to
    /// another.
    fn run_frames(
        &self,
        session: &mut Session,
        check: SimulatorCheck,
        intermediates: &[Array],
    ) -> Result<()> {
        if session.device.info.global_mem_bytes != self.memory_bytes() {
            return Err(Error::new(ErrorKind::Device, "it ignores clpad's settings"));
        }
        let setup = if check == SimulatorCheck::Uninitialised && self.has_images() {
            without_images(self.setup)
        } else {
            self.setup.clone()
        };
        let prepared = session.prepare(&setup, &mut Draft::default())?;
        let mut plan = prepared.plan().clone();
        sample::cap_loops(&mut plan);
        for (resource, contents) in prepared.plan().outputs().zip(intermediates) {
            let allocation = &mut plan.resources[resource];
            if sample::is_intermediate(prepared.plan(), resource)
                && allocation.layout == contents.layout
            {
                allocation.fill.value = Fill::Bytes(contents.bytes.clone());
            }
        }
        // Guard bands would hide overruns from it.
        session.load_changed(&prepared, plan, LoadOptions::default())?;
        let frames = self.frames.min(sample::MOST_FRAMES);
        session.run(Stride::Frames(frames), Mouse::default())
    }

    fn read_log(&self, text: &str) -> SimulatedRun {
        let mut run = SimulatedRun {
            findings: Vec::new(),
            harmless_races: Vec::new(),
            early_end: log::early_end(text),
        };
        let programs = &self.prepared.programs;
        for program in programs.iter() {
            let is_about = |entry: &LogEntry<'_>| {
                let named = programs
                    .iter()
                    .find(|known| entry.mentions(&known.folder_name));
                named.unwrap_or(programs.first()).name == program.name
            };
            let mut entries = log::entries(text);
            entries.retain(is_about);
            let retry_reads = RetryReads::of(&program.syntax);
            let is_harmless = |entry: &mut LogEntry<'_>| {
                let read = entry.read_racing_an_atomic();
                read.is_some_and(|read| retry_reads.contains(read))
            };
            let harmless: Vec<_> = entries.extract_if(.., is_harmless).collect();
            run.findings
                .extend(log::findings(&entries, &program.bundle));
            run.harmless_races
                .extend(log::findings(&harmless, &program.bundle));
        }
        run
    }

    /// Oclgrind's environment variables.
    fn settings(&self, check: SimulatorCheck, report_limit: u64) -> Vec<(String, String)> {
        let real = self.real_device;
        let numbers = [
            ("MAX_ERRORS", report_limit),
            ("GLOBAL_MEM_SIZE", self.memory_bytes()),
            ("LOCAL_MEM_SIZE", real.local_mem_bytes),
            (
                "CONSTANT_MEM_SIZE",
                real.constant_bytes.min(MOST_MEMORY_BYTES),
            ),
            ("MAX_WGSIZE", self.largest_group() as u64),
            ("COMPUTE_UNITS", real.compute_units),
            (
                "QUICK",
                sample::has_large_launch(self.prepared.plan(), real).into(),
            ),
        ];
        let numbers = numbers.map(|(name, value)| (name, value.to_string()));
        let switches = check.switches().iter();
        let switches = switches.map(|&(name, value)| (name, value.to_owned()));
        let all = numbers.into_iter().chain(switches);
        all.map(|(name, value)| (format!("OCLGRIND_{name}"), value))
            .collect()
    }

    fn largest_group(&self) -> usize {
        let launches = self.prepared.plan().launches.iter();
        let limits = launches.map(|launch| launch.limits.max_work_group_size);
        limits.fold(self.real_device.max_work_group_size, usize::max)
    }

    fn data_bytes(&self) -> usize {
        let resources = self.prepared.plan().resources.iter();
        resources.map(|resource| resource.layout.size_bytes()).sum()
    }

    fn memory_bytes(&self) -> u64 {
        memory_for(self.data_bytes() as u64)
    }

    fn has_images(&self) -> bool {
        let mut resources = self.prepared.plan().resources.iter();
        resources.any(|resource| resource.layout.image.is_some())
    }
}

fn memory_for(data_bytes: u64) -> u64 {
    (2 * data_bytes).clamp(LEAST_MEMORY_BYTES, MOST_MEMORY_BYTES)
}

/// Adds a run's findings, and lists it as checked only if it ran to its end.
fn add_run(report: &mut SanitizeReport, what: &str, run: SimulatedRun) {
    add_findings(report, run.findings);
    match run.early_end {
        None => report.checked.push(format!("{what}, in Oclgrind")),
        Some(why) => report.skipped(format!("{what}, because Oclgrind did not finish: {why}")),
    }
}

/// The optimiser loses the line of an access that two branches share. So a finding without a line
/// gives way to a later one of its kind.
fn add_findings(report: &mut SanitizeReport, findings: Vec<Finding>) {
    let is_replaced = |known: &Finding| {
        known.line().is_none() && findings.iter().any(|found| found.kind == known.kind)
    };
    report.findings.retain(|known| !is_replaced(known));
    report.findings.extend(findings);
}

#[test]
fn the_32_bits_that_oclgrind_keeps_leave_room_for_the_data() {
    for data_bytes in [1, 2048 << 20, 2200 << 20, 4000 << 20] {
        assert!(u64::from(memory_for(data_bytes) as u32) >= data_bytes);
    }
}
