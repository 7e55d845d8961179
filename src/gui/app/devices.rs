//! Looking for devices, and moving between them.

use super::{App, waker};
use crate::engine::live::{LiveRequest, SWITCH_GRACE};
use crate::engine::{DeviceRef, Host};
use crate::gui::disk::DiskEvent;
use crate::gui::panels::{DevicePanel, Panel};
use crate::gui::settings::{KnownDevice, SettingChange};
use crate::gui::state::ScanOutcome;
use crate::model::{Error, ErrorKind, Result};
use crate::ops::peak::Peak;

impl App {
    pub(super) fn scan_devices(&mut self) {
        let state = &mut self.state;
        let skips_hosts = state.devices.can_start_without_hosts(&state.settings);
        state
            .devices
            .start_scan(&state.settings, skips_hosts, waker(&self.ctx));
    }

    /// `text` is the host's name, and perhaps the path of clpad there. Or it is `slurm`, and options for srun.
    pub(super) fn add_host(&mut self, text: &str) -> Result<()> {
        match text.split_once(' ') {
            Some((Host::SLURM, options)) if options.trim_start().starts_with('-') => {
                self.state.devices.try_slurm(options)?
            }
            Some((name, program)) => self.state.devices.try_host(name, Some(program.trim()))?,
            None => self.state.devices.try_host(text, None)?,
        }
        self.scan_devices();
        Ok(())
    }

    pub(super) fn finish_scan(&mut self, outcome: ScanOutcome) {
        let state = &mut self.state;
        if outcome.needs_second_scan {
            state
                .devices
                .start_scan(&state.settings, false, waker(&self.ctx));
        }
        match outcome.choice {
            None => {}
            Some(Ok(device)) => self.move_to_found_device(device),
            Some(Err(error)) if state.devices.current.is_some() => {
                state.devices.give_up_new_host();
                self.report(error);
            }
            Some(Err(error)) => {
                state.devices.problem = Some(error);
                self.screen.panels.bring_forward(DevicePanel::ID);
            }
        }
    }

    fn move_to_found_device(&mut self, device: DeviceRef) {
        let devices = &self.state.devices;
        let gone = devices
            .current
            .as_ref()
            .filter(|old| !devices.survey.has_device(old));
        let message = gone.map(|old| {
            format!(
                "{} is no longer there, so {} is in use",
                old.name(),
                device.name()
            )
        });
        self.use_device(device);
        if let Some(message) = message {
            self.report(Error::new(ErrorKind::Device, message).help("the Device panel says why"));
        }
    }

    pub(super) fn use_and_remember_device(&mut self, device: DeviceRef) {
        self.change_setting(SettingChange::Device(KnownDevice::of(&device)));
        self.use_device(device);
    }

    fn use_device(&mut self, device: DeviceRef) {
        tracing::info!(device = device.name(), "using a device");
        self.state.task = None;
        self.state.notice.take_if(|notice| notice.is_about_device());
        self.live.abandon_frame(SWITCH_GRACE);
        // What was asked of this machine's device may be far too much to fetch from a host.
        self.live.send(LiveRequest::SetQueries(Vec::new()));
        self.screen.views.forget_queries();
        self.live
            .send(LiveRequest::UseDevice(device.clone().into()));
        if let Some(host) = self.state.devices.choose(device.clone()) {
            self.change_setting(SettingChange::AddHost(host));
        }
        self.disk.run(move || {
            let peak = Peak::cached(&device);
            Ok(DiskEvent::PeakRead(device.into(), peak))
        });
    }
}
