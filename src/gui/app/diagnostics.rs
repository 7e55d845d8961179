//! The text for a bug report. It holds no source and no data.

use crate::gui::state::{Devices, Notice, State};
use crate::model::log;
use std::env::consts::{ARCH, OS};

pub fn text(state: &State, graphics_card: &str) -> String {
    let version = env!("CARGO_PKG_VERSION");
    let mut lines = vec![
        format!("clpad {version} on {OS} {ARCH}"),
        format!("Window drawn by: {graphics_card}"),
    ];
    lines.extend(device_lines(&state.devices));
    lines.push("\nProblems:".into());
    if let Some(Notice::Failed(error)) = &state.notice {
        lines.push(format!("  error: {error}"));
    }
    for problem in state.problems() {
        lines.push(format!(
            "  {}: {}",
            problem.severity.name(),
            problem.message
        ));
    }
    lines.push("\nLog:".into());
    lines.extend(log::recent_lines());
    lines.join("\n") + "\n"
}

fn device_lines(devices: &Devices) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(status) = &devices.route {
        lines.push(format!("Preview: {}", status.name()));
        for (route, why) in &status.refused {
            lines.push(format!("  not {}: {why}", route.name()));
        }
    }
    lines.push("\nDevices:".into());
    for platform in &devices.survey.platforms {
        let about = platform
            .info
            .problem
            .as_ref()
            .unwrap_or(&platform.info.version);
        lines.push(format!("  {}: {about}", platform.name()));
        for device in platform.devices() {
            let mark = if devices.is_current(&device) {
                " (in use)"
            } else {
                ""
            };
            lines.push(format!(
                "    {}, driver {}{mark}",
                device.info.name, device.info.driver_version
            ));
        }
    }
    lines
}
