//! Building programs. The files go into a folder named by their hash, and the driver is given a stub that includes
//! them. So logs name real lines on every driver, and no driver's cache can miss a changed header.

use super::cl::{self, Context, Device, Kernel, number, text};
use super::link::Link;
use super::{caches, fetch};
use crate::data::io_error;
use crate::model::{DeviceInfo, KernelLimits, Key, Program, RawArg, RawKernel, Result, Space};
use crate::protocol::{Built, Sources};
use opencl3::device::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT;
use opencl3::error_codes::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES};
use opencl3::kernel::*;
use std::collections::HashMap;
use std::fs;
use std::sync::Arc;
use std::time::Instant;

#[derive(Default)]
pub struct Builder {
    /// The files of the last build, which the engine does not send again.
    known: HashMap<Key, Arc<str>>,
}

impl Builder {
    pub fn build(
        &mut self,
        context: &Context,
        device: Device,
        info: &DeviceInfo,
        link: &Link,
        sources: Sources,
    ) -> Result<(Option<cl::Program>, Built)> {
        let Sources { program, keys } = sources;
        let files = fetch::sources(link, &keys, &self.known)?;
        let folder = caches::write_sources(&files, &keys).map_err(|error| {
            io_error("write", &caches::sources_folder(), &error)
                .help("free some space, or set XDG_CACHE_HOME to a folder that can be written")
        })?;
        self.known = keys.into_iter().zip(files).collect();
        let include = |&root: &usize| {
            format!(
                "#include \"{}\"\n",
                folder.join(Program::file_name(root)).display()
            )
        };
        let stub = format!(
            "{}{}{}",
            program.prelude,
            program.roots.iter().map(include).collect::<String>(),
            program.epilogue
        );
        let mut options = program.options;
        options += if info.is_at_least(1, 2) {
            " -cl-kernel-arg-info"
        } else {
            ""
        };
        options += if info.has("cl_nv_compiler_options") {
            " -cl-nv-verbose"
        } else {
            ""
        };
        let started = Instant::now();
        let (built, mut log) = context.build(device, &stub, options.trim())?;
        let kernels = built
            .as_ref()
            .map(|built| describe_kernels(built, device, info, &options))
            .transpose()?;
        let build_ns = started.elapsed().as_nanos() as u64;
        // A driver that finds the program in its cache drops the warnings, so the first log is kept.
        let kept = folder.join(format!(
            "{}.log",
            Key::of(&(&stub, &options, &info.name, &info.driver_version))
        ));
        match fs::read_to_string(&kept) {
            Ok(first) if built.is_some() && first.len() > log.len() => log = first,
            _ if built.is_some() && !log.is_empty() => _ = fs::write(&kept, &log),
            _ => {}
        }
        Ok((
            built,
            Built {
                kernels,
                log,
                folder: folder.to_string_lossy().into(),
                build_ns,
            },
        ))
    }
}

/// OpenCL 2 requires them of its own language versions, and OpenCL 3 leaves them to the device.
fn takes_partial_groups(device: Device, info: &DeviceInfo, options: &str) -> bool {
    let is_offered = match info.is_at_least(3, 0) {
        true => {
            number(cl3::device::get_device_data(
                device.id,
                CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
            )) != 0
        }
        false => info.is_at_least(2, 0),
    };
    let is_asked = ["-cl-std=CL2.", "-cl-std=CL3."]
        .iter()
        .any(|option| options.contains(option));
    is_offered && is_asked && !options.contains("-cl-uniform-work-group-size")
}

fn describe_kernels(
    program: &cl::Program,
    device: Device,
    info: &DeviceInfo,
    options: &str,
) -> Result<Vec<RawKernel>> {
    let kernels = match cl3::kernel::create_kernels_in_program(program.0) {
        Err(code @ (CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES)) => {
            return Err(cl::explain("list the kernels", code));
        }
        // Drivers differ in how they refuse a program that has none.
        listed => listed.unwrap_or_default(),
    };
    let takes_partial_groups = takes_partial_groups(device, info, options);
    let describe = |kernel: Kernel| {
        let ask = |name| cl3::kernel::get_kernel_work_group_data(kernel.0, device.id, name);
        let count = number(cl3::kernel::get_kernel_data(kernel.0, CL_KERNEL_NUM_ARGS)) as u32;
        RawKernel {
            name: text(cl3::kernel::get_kernel_data(
                kernel.0,
                CL_KERNEL_FUNCTION_NAME,
            )),
            args: (0..count)
                .map(|index| {
                    info.is_at_least(1, 2)
                        .then(|| describe_arg(&kernel, index))
                        .flatten()
                })
                .collect(),
            limits: KernelLimits {
                max_work_group_size: Some(number(ask(CL_KERNEL_WORK_GROUP_SIZE)) as usize)
                    .filter(|&most| most > 0)
                    .unwrap_or(info.max_work_group_size),
                preferred_multiple: number(ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE))
                    as usize,
                required_local: Some(cl::sizes(ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)))
                    .filter(|sizes| !sizes.contains(&0)),
                takes_partial_groups,
                local_bytes: number(ask(CL_KERNEL_LOCAL_MEM_SIZE)),
                private_bytes: number(ask(CL_KERNEL_PRIVATE_MEM_SIZE)),
            },
        }
    };
    Ok(kernels.into_iter().map(Kernel).map(describe).collect())
}

fn describe_arg(kernel: &Kernel, index: u32) -> Option<RawArg> {
    let ask = |name| {
        let (api, mut len) = (cl::api().ok()?, 0);
        api.clGetKernelArgInfo(kernel.0, index, name, 0, std::ptr::null_mut(), &mut len)
            .filter(|&status| status == 0)?;
        let mut bytes = vec![0u8; len];
        api.clGetKernelArgInfo(
            kernel.0,
            index,
            name,
            len,
            bytes.as_mut_ptr().cast(),
            &mut len,
        )
        .filter(|&status| status == 0)
        .map(|_| Ok(bytes))
    };
    let qualifiers = number(ask(CL_KERNEL_ARG_TYPE_QUALIFIER)?) as u32;
    Some(RawArg {
        name: Some(text(ask(CL_KERNEL_ARG_NAME)?)).filter(|name| !name.is_empty())?,
        // A pipe's type name is that of its packets.
        type_name: if qualifiers & CL_KERNEL_ARG_TYPE_PIPE != 0 {
            "pipe".into()
        } else {
            text(ask(CL_KERNEL_ARG_TYPE_NAME)?)
        },
        space: match number(ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?) as u32 {
            CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
            CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
            CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
            _ => Space::Private,
        },
        is_const: qualifiers & CL_KERNEL_ARG_TYPE_CONST != 0,
        access: match number(ask(CL_KERNEL_ARG_ACCESS_QUALIFIER)?) as u32 {
            CL_KERNEL_ARG_ACCESS_READ_ONLY => Some((true, false)),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY => Some((false, true)),
            CL_KERNEL_ARG_ACCESS_READ_WRITE => Some((true, true)),
            _ => None,
        },
    })
}
