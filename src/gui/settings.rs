//! What the window remembers between runs.

use super::arrangement::{Arrangement, Arrangements};
use super::revisit::LastVisit;
use crate::data::write_bytes;
use crate::engine::{DeviceRef, Host};
use crate::model::{Error, Result};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

const MOST_RECENT_PROJECTS: usize = 10;
const MOST_VISITS: usize = 100;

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
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub long_lines_scroll: bool,
    pub keep_state: bool,
    pub judge_edits: bool,
    pub timeout_s: f64,
    /// The window's size. Its other sizes count only while there are no `arrangements`.
    pub layout: PanelSizes,
    #[serde(skip_serializing_if = "Option::is_none")]
    arrangements: Option<Arrangements>,
    /// The latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub visits: Vec<LastVisit>,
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
        let is_same_uuid = self.uuid.is_some() && self.uuid == other.uuid;
        let score = 2 * u8::from(is_same_uuid) + u8::from(self.name == other.name);
        let is_candidate = self.platform == other.platform && (score > 0 || device.host.is_none());
        is_candidate.then_some(score)
    }
}

impl Default for Settings {
    fn default() -> Self {
        let layout = PanelSizes {
            window: [1400.0, 860.0],
            side: 250.0,
            editor: 630.0,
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
            long_lines_scroll: false,
            keep_state: false,
            judge_edits: true,
            timeout_s: 10.0,
            layout,
            arrangements: None,
            visits: Vec::new(),

            rest: serde_json::Map::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum SettingChange {
    Light(bool),
    FontSize(f32),
    LongLinesScroll(bool),
    KeepState(bool),
    JudgeEdits(bool),
    TimeoutSeconds(f64),
    Gpu(Option<String>),
    Device(KnownDevice),
    Layout {
        window: [f32; 2],
        arrangements: Box<Arrangements>,
    },
    AddHost(Host),
    ForgetHost(Host),
    AddRecent(PathBuf),
    LeaveProject(LastVisit),

    TrustFolder(PathBuf),
}

impl Settings {
    pub fn arrangements(&self) -> Arrangements {
        let PanelSizes {
            window: [width, _],
            side,
            editor,
            bottom,
        } = self.layout;
        let editing = Arrangement {
            has_sidebar: true,
            side,
            editor_share: editor / (width - side).max(1.0),
            bottom,
            panel: None,
        };
        self.arrangements
            .clone()
            .unwrap_or(Arrangements::around(editing))
    }

    pub fn apply(&mut self, change: SettingChange) {
        match change {
            SettingChange::Light(light) => self.light = light,
            SettingChange::FontSize(size) => self.font_size = size.clamp(8.0, 32.0),
            SettingChange::LongLinesScroll(scroll) => self.long_lines_scroll = scroll,
            SettingChange::KeepState(keep) => self.keep_state = keep,
            SettingChange::JudgeEdits(judge) => self.judge_edits = judge,
            SettingChange::TimeoutSeconds(seconds) => self.timeout_s = seconds,
            SettingChange::Gpu(name) => self.gpu = name,
            SettingChange::Device(device) => self.device = Some(device),
            SettingChange::Layout {
                window,
                arrangements,
            } => {
                self.layout.window = window;
                self.arrangements = Some(*arrangements);
            }
            SettingChange::AddHost(host) => {
                self.hosts.retain(|other| other.name != host.name);
                self.hosts.push(host);
            }
            SettingChange::ForgetHost(host) => self.hosts.retain(|other| *other != host),
            SettingChange::AddRecent(file) => {
                self.recent.retain(|other| *other != file);
                self.recent.insert(0, file);
                self.recent.truncate(MOST_RECENT_PROJECTS);
            }
            SettingChange::LeaveProject(visit) => {
                self.visits.retain(|other| other.file != visit.file);
                self.visits.insert(0, visit);
                self.visits.truncate(MOST_VISITS);
            }
            SettingChange::TrustFolder(folder) => {
                if !self.trusted.contains(&folder) {
                    self.trusted.push(folder);
                }
            }
        }
    }
}

#[derive(Clone)]
pub struct SettingsFile(PathBuf);

impl SettingsFile {
    pub fn in_folder(folder: &Path) -> Self {
        Self(folder.join("settings.json"))
    }

    pub fn read(&self) -> Settings {
        let text = fs::read(&self.0).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    /// Changes the file as it is now, under a lock, so that two windows keep each other's changes.
    /// `fallback` stands in for a file that cannot be read.
    pub fn update(&self, change: SettingChange, fallback: Settings) -> Result<()> {
        let _lock = self.lock();
        let mut stored = self.read_or_set_aside().unwrap_or(fallback);
        stored.apply(change);
        let text = serde_json::to_vec_pretty(&stored)
            .map_err(|why| Error::input(format!("cannot keep the settings: {why}")))?;
        write_bytes(&self.0, &text)
    }

    fn lock(&self) -> std::io::Result<File> {
        fs::create_dir_all(self.0.with_file_name(""))?;
        let lock = File::create(self.0.with_extension("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    /// A file that does not parse may be a hand edit with one slip, so it is never overwritten.
    fn read_or_set_aside(&self) -> Option<Settings> {
        let parsed = serde_json::from_slice(&fs::read(&self.0).ok()?);
        if parsed.is_err() {
            let _ = fs::rename(&self.0, self.0.with_extension("broken.json"));
        }
        parsed.ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FROZEN: &str = include_str!("../../tests/frozen/settings-1.json");

    fn file_with(text: &str) -> (tempfile::TempDir, SettingsFile) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("settings.json"), text).unwrap();
        let file = SettingsFile::in_folder(folder.path());
        (folder, file)
    }

    #[test]
    fn format_1_opens_whole() {
        let (_folder, file) = file_with(FROZEN);
        assert_eq!(
            serde_json::to_value(file.read()).unwrap(),
            serde_json::from_str::<serde_json::Value>(FROZEN).unwrap()
        );
    }

    #[test]
    fn the_visits_of_format_1_open_whole() {
        let frozen = include_str!("../../tests/frozen/settings-1-visits.json");
        let (_folder, file) = file_with(frozen);
        assert_eq!(file.read().visits.len(), 1);
        assert_eq!(
            serde_json::to_value(file.read()).unwrap(),
            serde_json::from_str::<serde_json::Value>(frozen).unwrap()
        );
    }

    #[test]
    fn the_arrangements_of_format_1_open_whole() {
        let frozen = include_str!("../../tests/frozen/settings-1-arrangements.json");
        let (_folder, file) = file_with(frozen);
        assert!(file.read().long_lines_scroll);
        assert_eq!(file.read().arrangements().current().editor_share, 0.75);
        assert_eq!(
            serde_json::to_value(file.read()).unwrap(),
            serde_json::from_str::<serde_json::Value>(frozen).unwrap()
        );
    }

    #[test]
    fn two_windows_keep_each_others_changes() {
        let (_folder, file) = file_with(FROZEN);
        let at_start = file.read();
        file.update(SettingChange::FontSize(20.0), at_start.clone())
            .unwrap();
        file.update(SettingChange::AddRecent("b".into()), at_start)
            .unwrap();
        let both = file.read();
        assert_eq!(both.font_size, 20.0);
        assert_eq!(both.recent.len(), 2);
        assert_eq!(both.rest.len(), 1);
    }

    #[test]
    fn a_file_that_does_not_parse_is_set_aside() {
        let (folder, file) = file_with("{ slip");
        file.update(SettingChange::Light(true), file.read())
            .unwrap();
        assert!(file.read().light);
        assert_eq!(
            fs::read(folder.path().join("settings.broken.json")).unwrap(),
            b"{ slip"
        );
    }
}
