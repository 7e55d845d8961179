//! Building programs. The files go into a folder named by their hash, and the driver is given a stub that includes
//! them. So logs name real lines on every driver, and no driver's cache can miss a changed header.

use super::cl::{self, Context, Device, Kernel, number, text};
use crate::data::{io_error, prune};
use crate::model::{DeviceInfo, KernelLimits, Key, Program, RawArg, RawKernel, Result, Space, folders, limits};
use crate::protocol::{Built, Sources};
use opencl3::kernel::*;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};
use std::{fs, io};

#[derive(Default)]
pub struct Builder {
    /// The files of the last build, which the engine does not send again.
    known: HashMap<Key, Arc<str>>,
}

/// Writes the files under `root`, unless they are there. The folder appears whole or not at all.
fn store(root: &Path, program: &Program, keys: &[Key]) -> io::Result<PathBuf> {
    let folder = root.join(Key::of(&keys).to_string());
    let is_whole =
        || {
            program.files.iter().enumerate().all(|(at, text)| {
                fs::read(folder.join(Program::file_name(at))).is_ok_and(|bytes| bytes == text.as_bytes())
            })
        };
    if is_whole() {
        let _ = fs::File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now()));
        return Ok(folder);
    }
    let draft = folder.with_extension(std::process::id().to_string());
    fs::create_dir_all(&draft)?;
    program
        .files
        .iter()
        .enumerate()
        .try_for_each(|(at, text)| fs::write(draft.join(Program::file_name(at)), text.as_bytes()))?;
    if fs::rename(&draft, &folder).is_err() {
        // Another worker got there first, or a damaged copy is in the way.
        if is_whole() {
            fs::remove_dir_all(&draft)?
        } else {
            fs::remove_dir_all(&folder).and_then(|()| fs::rename(&draft, &folder))?
        }
    }
    let root = root.to_owned();
    std::thread::spawn(move || prune(&root, limits::CACHED_BUILDS, limits::CACHE_BYTES));
    Ok(folder)
}

impl Builder {
    pub fn build(
        &mut self,
        context: &Context,
        device: Device,
        info: &DeviceInfo,
        sources: Sources,
    ) -> Result<(Option<cl::Program>, Built)> {
        let Sources { mut program, keys } = sources;
        for (text, key) in program.files.iter_mut().zip(&keys) {
            *text = self.known.get(key).unwrap_or(text).clone();
        }
        self.known = keys.iter().copied().zip(program.files.iter().cloned()).collect();
        let root = folders::cache().join("sources");
        let folder = store(&root, &program, &keys).map_err(|error| {
            io_error("write", &root, &error).help("set XDG_CACHE_HOME to a folder that can be written")
        })?;
        let include = |&root: &usize| format!("#include \"{}\"\n", folder.join(Program::file_name(root)).display());
        let stub =
            format!("{}{}{}", program.prelude, program.roots.iter().map(include).collect::<String>(), program.epilogue);
        let mut options = program.options;
        options += if info.is_at_least(1, 2) { " -cl-kernel-arg-info" } else { "" };
        options += if info.has("cl_nv_compiler_options") { " -cl-nv-verbose" } else { "" };
        let started = Instant::now();
        let (built, mut log) = context.build(device, &stub, options.trim())?;
        let kernels = built.as_ref().map(|built| describe_kernels(built, device, info));
        let build_ns = started.elapsed().as_nanos() as u64;
        // A driver that finds the program in its cache drops the warnings, so the first log is kept.
        let kept = folder.join(format!("{}.log", Key::of(&(&stub, &options, &info.name, &info.driver_version))));
        match fs::read_to_string(&kept) {
            Ok(first) if built.is_some() && first.len() > log.len() => log = first,
            _ if built.is_some() && !log.is_empty() => drop(fs::write(&kept, &log)),
            _ => {}
        }
        Ok((built, Built { kernels, log, folder: folder.to_string_lossy().into(), build_ns }))
    }
}

fn describe_kernels(program: &cl::Program, device: Device, info: &DeviceInfo) -> Vec<RawKernel> {
    let kernels = cl3::kernel::create_kernels_in_program(program.0).unwrap_or_default();
    let describe = |kernel: Kernel| {
        let ask = |name| cl3::kernel::get_kernel_work_group_data(kernel.0, device.id, name);
        let count = number(cl3::kernel::get_kernel_data(kernel.0, CL_KERNEL_NUM_ARGS)) as u32;
        RawKernel {
            name: text(cl3::kernel::get_kernel_data(kernel.0, CL_KERNEL_FUNCTION_NAME)),
            args: (0..count)
                .map(|index| info.is_at_least(1, 2).then(|| describe_arg(&kernel, index)).flatten())
                .collect(),
            limits: KernelLimits {
                max_work_group_size: Some(number(ask(CL_KERNEL_WORK_GROUP_SIZE)) as usize)
                    .filter(|&most| most > 0)
                    .unwrap_or(info.max_work_group_size),
                preferred_multiple: number(ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)) as usize,
                required_local: Some(cl::sizes(ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)))
                    .filter(|sizes| !sizes.contains(&0)),
                local_bytes: number(ask(CL_KERNEL_LOCAL_MEM_SIZE)),
                private_bytes: number(ask(CL_KERNEL_PRIVATE_MEM_SIZE)),
            },
        }
    };
    kernels.into_iter().map(Kernel).map(describe).collect()
}

fn describe_arg(kernel: &Kernel, index: u32) -> Option<RawArg> {
    let ask = |name| {
        let (api, mut len) = (cl::api().ok()?, 0);
        api.clGetKernelArgInfo(kernel.0, index, name, 0, std::ptr::null_mut(), &mut len)
            .filter(|&status| status == 0)?;
        let mut bytes = vec![0u8; len];
        api.clGetKernelArgInfo(kernel.0, index, name, len, bytes.as_mut_ptr().cast(), &mut len)
            .filter(|&status| status == 0)
            .map(|_| Ok(bytes))
    };
    Some(RawArg {
        name: Some(text(ask(CL_KERNEL_ARG_NAME)?)).filter(|name| !name.is_empty())?,
        type_name: text(ask(CL_KERNEL_ARG_TYPE_NAME)?),
        space: match number(ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?) as u32 {
            CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
            CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
            CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
            _ => Space::Private,
        },
        is_const: number(ask(CL_KERNEL_ARG_TYPE_QUALIFIER)?) as u32 & CL_KERNEL_ARG_TYPE_CONST != 0,
        access: match number(ask(CL_KERNEL_ARG_ACCESS_QUALIFIER)?) as u32 {
            CL_KERNEL_ARG_ACCESS_READ_ONLY => Some((true, false)),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY => Some((false, true)),
            CL_KERNEL_ARG_ACCESS_READ_WRITE => Some((true, true)),
            _ => None,
        },
    })
}
