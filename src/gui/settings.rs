//! What the window remembers. Each change is applied to the file as it is now, under a lock, so that two windows
//! keep each other's changes.

use crate::data::write_bytes;
use crate::engine::{DeviceRef, Host};
use crate::model::Result;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::path::PathBuf;

/// This is a stored form: fields may be added with a default, and never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub format: u32,
    pub device: Option<KnownDevice>,
    pub hosts: Vec<Host>,
    pub gpu: Option<String>,
    pub recent: Vec<PathBuf>,
    /// Folders whose projects may run without asking.
    pub trusted: Vec<PathBuf>,
    pub light: bool,
    pub font_size: f32,
    pub keep_state: bool,
    pub judge_edits: bool,
    pub timeout_s: f64,
    pub layout: PanelSizes,
    /// What a newer release stored.
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PanelSizes {
    pub window: [f32; 2],
    pub side: f32,
    pub editor: f32,
    pub bottom: f32,
}

/// Indices change when a driver is installed, so a device is remembered by what it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownDevice {
    pub platform: String,
    pub name: String,
    pub uuid: Option<String>,
}

impl KnownDevice {
    pub fn of(device: &DeviceRef) -> Self {
        Self {
            platform: device.platform.clone(),
            name: device.name(),
            uuid: device.info.uuid_text(),
        }
    }

    /// How much of a device agrees; a driver's upgrade may change its name.
    pub fn likeness(&self, device: &DeviceRef) -> Option<u8> {
        let other = Self::of(device);
        let score = 2 * u8::from(self.uuid.is_some() && self.uuid == other.uuid)
            + u8::from(self.name == other.name);
        (self.platform == other.platform && (score > 0 || device.host.is_none())).then_some(score)
    }
}

impl Default for Settings {
    fn default() -> Self {
        let layout = PanelSizes {
            window: [1400.0, 860.0],
            side: 250.0,
            editor: 590.0,
            bottom: 180.0,
        };
        Self {
            format: 1,
            device: None,
            hosts: Vec::new(),
            gpu: None,
            recent: Vec::new(),
            trusted: Vec::new(),
            light: false,
            font_size: 13.0,
            keep_state: false,
            judge_edits: true,
            timeout_s: 10.0,
            layout,
            rest: serde_json::Map::new(),
        }
    }
}

pub struct Store {
    file: PathBuf,
    settings: Settings,
}

impl std::ops::Deref for Store {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.settings
    }
}

impl Store {
    pub fn open(folder: PathBuf) -> Self {
        let file = folder.join("settings.json");
        let settings = fs::read(&file)
            .ok()
            .and_then(|text| serde_json::from_slice(&text).ok());
        Self {
            file,
            settings: settings.unwrap_or_default(),
        }
    }

    pub fn update(&mut self, change: impl Fn(&mut Settings)) -> Result<()> {
        let before = self.settings.clone();
        change(&mut self.settings);
        if self.settings == before {
            return Ok(());
        }
        let _lock = fs::create_dir_all(self.file.with_file_name(""))
            .and_then(|()| File::create(self.file.with_extension("lock")))
            .and_then(|lock| lock.lock().map(|()| lock));
        let stored = fs::read(&self.file).ok().and_then(|text| {
            // A file that does not parse may be a hand edit with one slip, so it is set aside and not overwritten.
            serde_json::from_slice(&text)
                .inspect_err(|_| {
                    drop(fs::rename(
                        &self.file,
                        self.file.with_extension("broken.json"),
                    ))
                })
                .ok()
        });
        let mut stored: Settings = stored.unwrap_or(before);
        change(&mut stored);
        write_bytes(
            &self.file,
            &serde_json::to_vec_pretty(&stored).map_err(|why| {
                crate::model::Error::input(format!("cannot keep the settings: {why}"))
            })?,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_opens_whole_and_two_windows_keep_each_others_changes() {
        let (folder, frozen) = (
            tempfile::tempdir().unwrap(),
            include_str!("../../tests/frozen/settings-1.json"),
        );
        fs::write(folder.path().join("settings.json"), frozen).unwrap();
        let [mut one, mut two] = [(); 2].map(|()| Store::open(folder.path().into()));
        assert_eq!(
            serde_json::to_value(&*one).unwrap(),
            serde_json::from_str::<serde_json::Value>(frozen).unwrap()
        );
        one.update(|settings| settings.font_size = 20.0).unwrap();
        two.update(|settings| settings.recent.push("b".into()))
            .unwrap();
        let both = Store::open(folder.path().into());
        assert_eq!(
            (both.font_size, both.recent.len(), both.rest.len()),
            (20.0, 2, 1)
        );
    }
}
