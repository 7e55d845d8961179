//! `clpad devices`.

use super::Context;
use crate::engine::{self, DeviceRef};
use crate::model::{Error, ErrorKind, Result, TestOutcome, TestResult, units};
use crate::ops::device_test::test_device;
use serde_json::{Value, json};

pub fn list(context: &mut Context, test: bool) -> Result<()> {
    let survey = context.survey(true)?;
    let (chosen, default) = (context.selected(&survey)?, engine::default_device(&survey));
    let (mut platforms, mut failures) = (Vec::new(), 0);
    for (at, platform) in survey.platforms.iter().enumerate() {
        let mut devices = Vec::new();
        let version = Some(&platform.info.version)
            .filter(|version| !version.is_empty())
            .map(|version| {
                format!(
                    " ({})",
                    units::join(version.split_whitespace().take(4), " ")
                )
            });
        context.out.say(format_args!(
            "{at}  {}{}",
            platform.name(),
            version.unwrap_or_default()
        ));
        if let Some(problem) = &platform.info.problem {
            context.out.say(format_args!("   {problem}"));
        }
        for device in platform.devices() {
            let is_default = default
                .as_ref()
                .is_ok_and(|default| default.is_same(&device));
            let is_chosen =
                chosen.is_empty() || chosen.iter().any(|chosen| chosen.is_same(&device));
            let tests = if test && is_chosen {
                test_device(&device, &context.control)?
            } else {
                Vec::new()
            };
            failures += tests
                .iter()
                .filter(|test| matches!(test.outcome, TestOutcome::Failed(_)))
                .count();
            context.out.say(format_args!(
                "   {at}:{}  {}{}",
                device.index,
                device.info.name,
                if is_default { "  (the default)" } else { "" }
            ));
            let mut lines: Vec<(&str, String)> = tests
                .iter()
                .map(|test| (test.name, test.outcome.text()))
                .collect();
            if is_chosen && !test {
                lines = device.info.facts();
                lines.extend(
                    device
                        .info
                        .format_lines()
                        .into_iter()
                        .filter(|_| !chosen.is_empty()),
                );
                lines.extend(
                    (!chosen.is_empty()).then(|| ("Extensions", device.info.extensions.join(" "))),
                );
            }
            for (name, value) in &lines {
                context.out.say(format_args!("        {name:<17} {value}"));
            }
            devices.push(device_json(
                &device,
                format!("{at}:{}", device.index),
                is_default,
                &tests,
            ));
        }
        let info = &platform.info;
        let host = platform.host.as_ref().map(|host| &host.name);
        platforms.push(json!({
            "name": info.name,
            "host": host,
            "version": info.version,
            "driver": info.driver,
            "problem": info.problem,
            "devices": devices,
        }));
    }
    context.out.record(json!({ "platforms": platforms }));
    if chosen.is_empty() && !test && survey.devices().next().is_some() {
        context
            .out
            .say("\nFor a device's image formats and extensions, name it with --device");
    }
    match failures {
        _ if survey.devices().next().is_none() => Err(survey.nothing_found()),
        0 => Ok(()),
        failures => Err(Error::new(
            ErrorKind::Check,
            format!("{} failed", units::count(failures, "test")),
        )),
    }
}

fn device_json(
    device: &DeviceRef,
    selector: String,
    is_default: bool,
    tests: &[TestResult],
) -> Value {
    let info = &device.info;
    let test = |test: &TestResult| match &test.outcome {
        TestOutcome::Failed(why) => json!({ "name": test.name, "result": "failed", "reason": why }),
        other => json!({ "name": test.name, "result": other.text() }),
    };
    json!({
        "name": info.name,
        "type": info.kind.name(),
        "selector": selector,
        "default": is_default,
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
        "image_formats": info.image_formats[1].iter().map(ToString::to_string).collect::<Vec<_>>(),
        "extensions": info.extensions,
        "tests": tests.iter().map(test).collect::<Vec<_>>(),
    })
}
