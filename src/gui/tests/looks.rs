//! Each panel and each mode of the view looks as it did, in both themes.

use super::harness::Window;
use crate::engine::Survey;
use crate::gui::command::PanelId;
use crate::gui::state::Devices;
use crate::model::DeviceInfo;
use eframe::egui::{Rect, vec2};
use egui_kittest::SnapshotOptions;
use egui_kittest::kittest::Queryable;

/// Shows the device in use as the only one, with facts that are the same on any machine. The
/// engine goes on with the real one.
fn disguise(devices: &mut Devices) {
    let mut platform = devices.current_platform().unwrap().clone();
    platform.info.name = "Example platform".into();
    platform.info.devices = vec![DeviceInfo {
        name: "Example device".into(),
        ..Default::default()
    }];
    devices.current = platform.devices().next();
    devices.survey = Survey {
        platforms: vec![platform],
    };
    devices.peak = None;
}

/// The build's time is all that varies.
fn mask_for_build_time(window: &Window) -> Rect {
    let status = window.harness.get_by_label_contains("Built in");
    status.rect().with_max_x(300.0).expand(2.0)
}

fn check_theme(theme: &str, prepare: impl FnOnce(&mut Window)) {
    let options = SnapshotOptions::new().threshold(2.0).max_failed_pixels(200);
    let mut window = Window::start_page();
    window.harness.set_size(vec2(1024.0, 640.0));
    window.click("Find the bug: an overrun");
    window.see("wrote element 1000");
    window.see("min 0, max 1998");
    prepare(&mut window);
    let app = window.harness.state_mut().as_mut().unwrap();
    disguise(&mut app.state.devices);
    let modes = ["Plot", "Table", "Image", "Points"].into_iter().cycle();
    for (PanelId(panel), mode) in app.screen.panels.ids(&app.state).into_iter().zip(modes) {
        window.click(&format!("{panel} panel"));
        window.click(mode);
        let mask = mask_for_build_time(&window);
        let name = format!("{panel}-{theme}").to_lowercase();
        window.until_drawn(|harness| {
            harness.mask(mask);
            harness
                .try_snapshot_options(&name, &options)
                .map_err(|error| error.to_string())
        });
    }
}

#[test]
fn the_dark_theme_looks_as_it_did() {
    check_theme("dark", |_| ());
}

#[test]
fn the_light_theme_looks_as_it_did() {
    check_theme("light", |window| window.run_from_palette("dark and light"));
}
