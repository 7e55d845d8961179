//! Listing devices, and trying them.

use super::report::{Report, ReportBlock};

use crate::engine::{self, Control, DeviceRef, RestartingSession, Survey};
use crate::model::{Error, ErrorKind, PlatformInfo, Result, TestOutcome, TestResult, units};
use crate::protocol::DeviceTest;
use crate::protocol::calls::RunDeviceTest;
use serde_json::{Value, json};

const TESTS: [(&str, DeviceTest); 4] = [
    ("kernel", DeviceTest::Kernel),
    ("sub-buffer", DeviceTest::SubBuffer),
    ("float image", DeviceTest::FloatImage),
    ("native kernel", DeviceTest::NativeKernel),
];

#[derive(Clone, Debug, Default)]
pub struct DeviceTestReport {
    pub results: Vec<TestResult>,
}

/// A test that takes the worker down fails, and the next gets a new one.
pub fn test_device(device: &DeviceRef, control: &Control) -> Result<DeviceTestReport> {
    let mut worker = RestartingSession::new(device, control);
    let mut results = Vec::new();
    for (name, test) in TESTS {
        let what = format!("Trying a {name} on {}", device.name());
        (control.progress)(&what, results.len() as f32 / TESTS.len() as f32);
        let outcome = match worker.with(|session| session.ask(RunDeviceTest { test })) {
            Ok(outcome) => outcome,
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Err(error) => TestOutcome::Failed(error.to_string()),
        };
        results.push(TestResult { name, outcome });
    }
    Ok(DeviceTestReport { results })
}

impl DeviceTestReport {
    fn failure_count(&self) -> usize {
        let has_failed = |test: &&TestResult| matches!(test.outcome, TestOutcome::Failed(_));
        self.results.iter().filter(has_failed).count()
    }

    fn json(&self) -> Value {
        let test_json = |test: &TestResult| match &test.outcome {
            TestOutcome::Failed(why) => {
                json!({ "name": test.name, "result": "failed", "reason": why })
            }
            outcome => json!({ "name": test.name, "result": outcome.text() }),
        };
        self.results.iter().map(test_json).collect()
    }
}

/// How much the listing says about one device.
#[derive(Clone, Debug)]
enum DeviceDetail {
    Name,
    Facts,
    FactsFormatsAndExtensions,
    Tests(DeviceTestReport),
}

#[derive(Clone, Debug)]
struct ListedDevice {
    device: DeviceRef,
    /// What `--device` takes for it.
    selector: String,
    is_default: bool,
    detail: DeviceDetail,
}

#[derive(Clone, Debug)]
struct ListedPlatform {
    name: String,
    host: Option<String>,
    info: PlatformInfo,
    devices: Vec<ListedDevice>,
}

#[derive(Clone, Debug)]
pub struct DeviceListReport {
    platforms: Vec<ListedPlatform>,
    /// What to say if there is no device at all.
    nothing_found: Option<Error>,
}

/// Describes or tests the `chosen` devices, or all where none is chosen.
pub fn list_devices(
    survey: &Survey,
    chosen: &[DeviceRef],
    runs_tests: bool,
    control: &Control,
) -> Result<DeviceListReport> {
    let default = engine::default_device(survey).ok();
    let detail_of = |device: &DeviceRef| -> Result<DeviceDetail> {
        let is_chosen = chosen.iter().any(|chosen| chosen.is_same(device));
        Ok(if !is_chosen && !chosen.is_empty() {
            DeviceDetail::Name
        } else if runs_tests {
            DeviceDetail::Tests(test_device(device, control)?)
        } else if is_chosen {
            DeviceDetail::FactsFormatsAndExtensions
        } else {
            DeviceDetail::Facts
        })
    };
    let mut platforms = Vec::new();
    for (number, platform) in survey.platforms.iter().enumerate() {
        let mut devices = Vec::new();
        for device in platform.devices() {
            devices.push(ListedDevice {
                selector: format!("{number}:{}", device.index),
                is_default: default.iter().any(|default| default.is_same(&device)),
                detail: detail_of(&device)?,
                device,
            });
        }
        platforms.push(ListedPlatform {
            name: platform.name(),
            host: platform.host.as_ref().map(|host| host.name.clone()),
            info: platform.info.clone(),
            devices,
        });
    }
    let is_empty = survey.devices().next().is_none();
    Ok(DeviceListReport {
        platforms,
        nothing_found: is_empty.then(|| survey.nothing_found()),
    })
}

impl ListedDevice {
    fn tests(&self) -> Option<&DeviceTestReport> {
        match &self.detail {
            DeviceDetail::Tests(tests) => Some(tests),
            _ => None,
        }
    }

    fn labelled_details(&self) -> Vec<(&'static str, String)> {
        let info = &self.device.info;
        match &self.detail {
            DeviceDetail::Name => Vec::new(),
            DeviceDetail::Facts => info.facts(),
            DeviceDetail::FactsFormatsAndExtensions => {
                let extensions = vec![("Extensions", info.extensions.join(" "))];
                [info.facts(), info.format_lines(), extensions].concat()
            }
            DeviceDetail::Tests(tests) => {
                let results = tests.results.iter();
                results
                    .map(|test| (test.name, test.outcome.text()))
                    .collect()
            }
        }
    }

    fn lines(&self) -> Vec<String> {
        let mark = if self.is_default {
            "  (the default)"
        } else {
            ""
        };
        let name = &self.device.info.name;
        let mut lines = vec![format!("   {}  {name}{mark}", self.selector)];
        for (label, value) in self.labelled_details() {
            lines.push(format!("        {label:<17} {value}"));
        }
        lines
    }

    fn json(&self) -> Value {
        let info = &self.device.info;
        let only_read = info.read_only_formats[1].iter().map(ToString::to_string);
        let formats_2d = info.image_formats[1].iter().map(ToString::to_string);
        json!({
            "name": info.name,
            "type": info.kind.name(),
            "selector": self.selector,
            "default": self.is_default,
            "vendor": info.vendor,
            "version": info.version,
            "driver_version": info.driver_version,
            "uuid": info.uuid_text(),
            "compute_units": info.compute_units,
            "max_work_group_size": info.max_work_group_size,
            "global_mem_bytes": info.global_mem_bytes,
            "max_alloc_bytes": info.max_alloc_bytes,
            "local_mem_bytes": info.local_mem_bytes,
            "fp64": info.fp64,
            "fp16": info.has("cl_khr_fp16"),
            "native_kernels": info.native_kernels,
            "image_formats": Value::from_iter(formats_2d),
            "read_only_image_formats": Value::from_iter(only_read),
            "extensions": info.extensions,
            "tests": self.tests().map_or(json!([]), DeviceTestReport::json),
        })
    }
}

impl ListedPlatform {
    fn lines(&self, number: usize) -> Vec<String> {
        let mut title = format!("{number}  {}", self.name);
        if !self.info.version.is_empty() {
            // Some drivers go on to list how they were built.
            let version = units::join(self.info.version.split_whitespace().take(4), " ");
            title += &format!(" ({version})");
        }
        let mut lines = vec![title];
        if let Some(problem) = &self.info.problem {
            lines.push(format!("   {problem}"));
        }
        lines.extend(self.devices.iter().flat_map(ListedDevice::lines));
        lines
    }

    fn json(&self) -> Value {
        json!({
            "name": self.info.name,
            "host": self.host,
            "version": self.info.version,
            "driver": self.info.driver,
            "problem": self.info.problem,
            "devices": Value::from_iter(self.devices.iter().map(ListedDevice::json)),
        })
    }
}

impl DeviceListReport {
    fn devices(&self) -> impl Iterator<Item = &ListedDevice> {
        self.platforms.iter().flat_map(|platform| &platform.devices)
    }
}

impl Report for DeviceListReport {
    fn title(&self) -> String {
        "Devices".into()
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let mut paragraphs = Vec::new();
        if !self.platforms.is_empty() {
            let platforms = self.platforms.iter().enumerate();
            let lines = platforms.flat_map(|(number, platform)| platform.lines(number));
            paragraphs.push(units::join(lines, "\n"));
        }
        let has_more = |listed: &ListedDevice| matches!(listed.detail, DeviceDetail::Facts);
        if self.devices().any(has_more) {
            let hint = "For a device's image formats and extensions, name it with --device";
            paragraphs.push(hint.into());
        }
        paragraphs.into_iter().map(ReportBlock::Paragraph).collect()
    }

    fn json(&self) -> Value {
        json!({ "platforms": Value::from_iter(self.platforms.iter().map(ListedPlatform::json)) })
    }

    fn failure(&self) -> Option<Error> {
        let tests = self.devices().filter_map(ListedDevice::tests);
        let failures: usize = tests.map(DeviceTestReport::failure_count).sum();
        if failures == 0 {
            return self.nothing_found.clone();
        }
        let message = format!("{} failed", units::count(failures, "test"));
        Some(Error::new(ErrorKind::Check, message))
    }
}
