use super::{Diagnostic, ImageFormat, Severity, units};
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeviceKind {
    Gpu,
    #[default]
    Cpu,
    Accelerator,
    Simulator,
}

impl DeviceKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Accelerator => "accelerator",
            Self::Simulator => "simulator",
        }
    }
}

/// The kind of descriptor by which a card's memory is shared. The numbers are OpenCL's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum HandleType {
    /// Only the same driver on the same card can import it.
    OpaqueFd = 0x2060,
    /// Linux's own kind, which other drivers can import too.
    DmaBuf = 0x2067,
}

/// One platform of one driver, or a driver that gave none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlatformInfo {
    pub name: String,
    pub version: String,
    /// The library to load; `None` where the system's loader chooses.
    pub driver: Option<String>,
    /// Its position among that driver's platforms.
    pub index: usize,
    pub devices: Vec<DeviceInfo>,
    /// Why it has no device to offer.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub name: String,
    pub vendor: String,
    pub kind: DeviceKind,
    pub version: String,
    pub c_version: String,
    pub driver_version: String,
    pub uuid: Option<[u8; 16]>,
    pub driver_uuid: Option<[u8; 16]>,
    /// Domain, bus, device and function.
    pub pci: Option<[u32; 4]>,
    pub compute_units: u64,
    pub clock_mhz: u64,
    /// On AMD's GPUs this is only the usual limit, which a kernel can raise for itself.
    pub max_work_group_size: usize,
    pub max_work_item_sizes: [usize; 3],
    pub global_mem_bytes: u64,
    pub max_alloc_bytes: u64,
    pub cache_bytes: u64,
    pub local_mem_bytes: u64,
    pub constant_bytes: u64,
    pub align_bytes: usize,
    pub unified_memory: bool,
    pub timer_resolution_ns: u64,
    pub images: bool,
    pub max_image_2d: [usize; 2],
    pub max_image_3d: [usize; 3],
    /// The formats of 1-D, 2-D and 3-D images.
    pub image_formats: [Vec<ImageFormat>; 3],
    /// More of them, for images that kernels only read.
    pub read_only_formats: [Vec<ImageFormat>; 3],
    /// How long a launch may take before the display driver resets the GPU.
    pub watchdog: Option<Duration>,
    /// The kinds of shared memory that it can import.
    pub imports: Vec<HandleType>,
    pub fp64: bool,
    pub native_kernels: bool,
    pub extensions: Vec<String>,
}

impl DeviceInfo {
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|listed| listed == extension)
    }

    /// Whether the device implements at least this version of OpenCL.
    pub fn is_at_least(&self, major: u32, minor: u32) -> bool {
        let digits = self
            .version
            .split_whitespace()
            .nth(1)
            .and_then(|version| version.split_once('.'));
        digits.is_some_and(|(a, b)| {
            (a.parse().unwrap_or(0), b.parse().unwrap_or(0)) >= (major, minor)
        })
    }

    /// A warning for a pass that took at least half as long as the watchdog allows.
    pub fn watchdog_warning(&self, pass: &str, took: Duration) -> Option<Diagnostic> {
        let limit = self.watchdog.filter(|&limit| took >= limit / 2)?;
        let message = format!(
            "pass \"{pass}\" takes {}, and the display driver resets this GPU if a launch takes about {} s",
            units::duration(took.as_nanos() as f64),
            limit.as_secs()
        );
        let help = "split the work into several launches, or use a GPU that drives no display";
        Some(Diagnostic::new(Severity::Warning, message).help(help))
    }

    pub fn uuid_text(&self) -> Option<String> {
        self.uuid
            .map(|uuid| format!("{:032x}", u128::from_be_bytes(uuid)))
    }

    /// What a kernel author needs to know, as labelled lines.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        [self.capacity_facts(), self.feature_facts()].concat()
    }

    fn capacity_facts(&self) -> Vec<(&'static str, String)> {
        let memory = if self.unified_memory {
            ", shared with the host"
        } else {
            ""
        };
        vec![
            ("Type", format!("{}, by {}", self.kind.name(), self.vendor)),
            ("Version", self.version.clone()),
            ("Language", self.c_version.clone()),
            ("Driver", self.driver_version.clone()),
            (
                "Compute units",
                format!("{} at {} MHz", self.compute_units, self.clock_mhz),
            ),
            (
                "Work-group size",
                format!(
                    "up to {}, within {}",
                    self.max_work_group_size,
                    units::extent(self.max_work_item_sizes)
                ),
            ),
            (
                "Global memory",
                format!("{}{memory}", units::bytes(self.global_mem_bytes)),
            ),
            ("Largest buffer", units::bytes(self.max_alloc_bytes)),
            ("Cache", units::bytes(self.cache_bytes)),
            (
                "Local memory",
                format!("{} a work-group", units::bytes(self.local_mem_bytes)),
            ),
            (
                "Constant memory",
                format!("{} a buffer", units::bytes(self.constant_bytes)),
            ),
        ]
    }

    fn feature_facts(&self) -> Vec<(&'static str, String)> {
        let supported = |yes: bool| if yes { "supported" } else { "not supported" }.to_owned();
        let sharing = ["cl_khr_external_memory", "cl_khr_gl_sharing"]
            .into_iter()
            .filter(|name| self.has(name));
        let sharing = units::join(sharing, ", ");
        let images = match self.images {
            true => format!(
                "up to {}, or {}",
                units::extent(self.max_image_2d),
                units::extent(self.max_image_3d)
            ),
            false => supported(false),
        };
        vec![
            ("Images", images),
            ("Double (fp64)", supported(self.fp64)),
            ("Half (fp16)", supported(self.has("cl_khr_fp16"))),
            (
                "Sharing",
                if sharing.is_empty() {
                    "none listed".into()
                } else {
                    sharing
                },
            ),
            (
                "Timer resolution",
                units::duration(self.timer_resolution_ns as f64),
            ),
            (
                "Native kernels",
                format!(
                    "{}; these are host C functions put in a queue, and OpenCL C kernels never need them",
                    supported(self.native_kernels)
                ),
            ),
        ]
    }

    /// The 2-D image formats, as one line of channel types for each channel order.
    pub fn format_lines(&self) -> Vec<(&'static str, String)> {
        let line = |order: &super::ChannelOrder| {
            let channels_in = |formats: &[ImageFormat]| {
                let own = formats.iter().filter(|format| format.order == *order);
                units::join(own.map(|format| format.channel.name()), " ")
            };
            let mut channels = channels_in(&self.image_formats[1]);
            let only_read = channels_in(&self.read_only_formats[1]);
            if !only_read.is_empty() {
                channels += &format!(" (only for reading: {only_read})");
            }
            (order.name(), channels.trim_start().to_owned())
        };
        super::ChannelOrder::ALL
            .iter()
            .map(line)
            .filter(|(_, channels)| !channels.is_empty())
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TestOutcome {
    Passed,
    Failed(String),
    NotOffered,
}

/// One thing that a device was asked to do.
#[derive(Clone, Debug, PartialEq)]
pub struct TestResult {
    pub name: &'static str,
    pub outcome: TestOutcome,
}

impl TestOutcome {
    pub fn text(&self) -> String {
        match self {
            Self::Passed => "passed".into(),
            Self::Failed(why) => format!("failed: {why}"),
            Self::NotOffered => "not offered".into(),
        }
    }
}
