//! Building programs. The files go into a folder named by their hash, and the driver is given a stub that includes
//! them. So logs name real lines on every driver, and no driver's cache can miss a changed header.

use super::cl::{self, ClContext, Device};
use super::kernel_info::{Kernels, create_kernels, describe_kernels};
use super::link::Link;
use super::{caches, fetch};
use crate::model::{DeviceInfo, Key, Result};
use crate::protocol::{Built, Sources};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

#[derive(Default)]
pub struct Builder {
    /// The files of the last build, which the engine does not send again.
    known: HashMap<Key, Arc<str>>,
}

impl Builder {
    /// Gives the program if it builds.
    pub fn build(
        &mut self,
        context: &ClContext,
        device: Device,
        info: &DeviceInfo,
        link: &Link,
        Sources { program, keys }: Sources,
    ) -> Result<(Option<cl::Program>, Built)> {
        let files = fetch::sources(link, &keys, &self.known)?;
        let folder = caches::sources::write(&files, &keys)?;
        self.known = keys.into_iter().zip(files).collect();
        let stub = program.stub(&folder);
        let options = with_own_options(program.options, info);

        let started = Instant::now();
        let (mut built, mut log) = context.build(device, &stub, options.trim())?;
        let mut kernels = None;
        if let Some(program) = &built {
            match create_kernels(program)? {
                Kernels::Made(made) => {
                    kernels = Some(describe_kernels(made, device, info, &options))
                }
                Kernels::Refused(why) => {
                    log = format!("{why}\n{}", program.log(device));
                    built = None;
                }
            }
        }
        let took = started.elapsed();
        tracing::info!(?folder, options, ?took, built = built.is_some(), "compiled");

        if built.is_some() {
            let key = Key::of(&(&stub, &options, &info.name, &info.driver_version));
            log = caches::sources::fullest_log(&folder, key, log);
        }
        let report = Built {
            kernels,
            log,
            folder: folder.to_string_lossy().into(),
            build_ns: took.as_nanos() as u64,
        };
        Ok((built, report))
    }
}

/// Adds the options that make a driver tell the names of arguments, and the registers that a kernel uses.
fn with_own_options(mut options: String, info: &DeviceInfo) -> String {
    if info.is_at_least(1, 2) {
        options += " -cl-kernel-arg-info";
    }
    if info.has("cl_nv_compiler_options") {
        options += " -cl-nv-verbose";
    }
    options
}
