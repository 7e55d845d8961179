//! What a driver says of a built program's kernels and their arguments.

use super::cl::{self, Device, Kernel, number, query, raw, text};
use crate::model::{DeviceInfo, KernelLimits, RawArg, RawKernel, Result, Space};
use opencl3::device::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT;
use opencl3::error_codes::*;
use opencl3::kernel::*;
use opencl3::program::CL_PROGRAM_NUM_KERNELS;

/// OpenCL 2 requires them of its own language versions, and OpenCL 3 leaves them to the device.
fn takes_partial_groups(device: Device, info: &DeviceInfo, options: &str) -> bool {
    let is_offered = if info.is_at_least(3, 0) {
        let query = CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT;
        number(device.info(query)) != 0
    } else {
        info.is_at_least(2, 0)
    };
    let is_asked = ["-cl-std=CL2.", "-cl-std=CL3."]
        .iter()
        .any(|option| options.contains(option));
    is_offered && is_asked && !options.contains("-cl-uniform-work-group-size")
}

/// Drivers differ in how they refuse a program that has no kernels.
fn means_no_kernels(code: i32, program: &cl::Program) -> bool {
    match query!(clGetProgramInfo(program.0, CL_PROGRAM_NUM_KERNELS)) {
        Err(_) => matches!(code, CL_INVALID_PROGRAM_EXECUTABLE | CL_INVALID_VALUE),
        count => number(count) == 0,
    }
}

pub enum Kernels {
    Made(Vec<Kernel>),
    /// With the reason. Apple's driver compiles them for the GPU only after the program has built.
    Refused(String),
}

pub fn create_kernels(program: &cl::Program) -> Result<Kernels> {
    let list = |room, out, count| raw!(clCreateKernelsInProgram(program.0, room, out, count));
    match cl::list_handles(list) {
        Ok(handles) => Ok(Kernels::Made(handles.into_iter().map(Kernel).collect())),
        Err(code @ (CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES)) => {
            Err(cl::explain("list the kernels", code))
        }
        Err(code) if means_no_kernels(code, program) => Ok(Kernels::Made(Vec::new())),
        Err(code) => Ok(Kernels::Refused(format!(
            "the driver took the source, and then could not make its kernels ({}, {code}); \
             they may use something that the device lacks, such as double",
            error_text(code)
        ))),
    }
}

pub fn describe_kernels(
    kernels: Vec<Kernel>,
    device: Device,
    info: &DeviceInfo,
    options: &str,
) -> Vec<RawKernel> {
    let takes_partial_groups = takes_partial_groups(device, info, options);
    let describe = |kernel: Kernel| RawKernel {
        name: text(query!(clGetKernelInfo(kernel.0, CL_KERNEL_FUNCTION_NAME))),
        args: describe_args(&kernel, info),
        limits: KernelLimits {
            takes_partial_groups,
            ..kernel_limits(&kernel, device, info)
        },
    };
    kernels.into_iter().map(describe).collect()
}

fn kernel_limits(kernel: &Kernel, device: Device, info: &DeviceInfo) -> KernelLimits {
    let ask = |name| query!(clGetKernelWorkGroupInfo(kernel.0, device.id, name));
    let required_local = cl::sizes(ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
    KernelLimits {
        max_work_group_size: match number(ask(CL_KERNEL_WORK_GROUP_SIZE)) {
            0 => info.max_work_group_size,
            most => most as usize,
        },
        preferred_multiple: number(ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)) as usize,
        required_local: (!required_local.contains(&0)).then_some(required_local),
        local_bytes: number(ask(CL_KERNEL_LOCAL_MEM_SIZE)),
        private_bytes: number(ask(CL_KERNEL_PRIVATE_MEM_SIZE)),
        ..KernelLimits::default()
    }
}

/// `None` for each argument that the driver says nothing of, as none does before OpenCL 1.2.
fn describe_args(kernel: &Kernel, info: &DeviceInfo) -> Vec<Option<RawArg>> {
    let count = number(query!(clGetKernelInfo(kernel.0, CL_KERNEL_NUM_ARGS))) as u32;
    if !info.is_at_least(1, 2) {
        return vec![None; count as usize];
    }
    (0..count)
        .map(|index| describe_arg(kernel, index))
        .collect()
}

fn describe_arg(kernel: &Kernel, index: u32) -> Option<RawArg> {
    let ask = |name| {
        query!(clGetKernelArgInfo(kernel.0, index, name))
            .ok()
            .map(Ok)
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
