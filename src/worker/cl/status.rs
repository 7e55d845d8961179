//! Calling OpenCL, and putting its status codes into words.

use crate::model::{Cause, Error, ErrorKind, Result};
use opencl3::error_codes::*;

/// Calls a function that returns a status.
macro_rules! call {
    ($what:literal, $function:ident($($arg:expr),* $(,)?)) => {
        $crate::worker::cl::check($what, $crate::worker::cl::raw!($function($($arg),*)))
    };
}

/// Calls a function that returns a handle, and puts its status in a last argument.
macro_rules! create {
    ($what:literal, $function:ident($($arg:expr),* $(,)?)) => {{
        let mut status = 0;
        let handle = $crate::worker::cl::raw!($function($($arg,)* &mut status));
        $crate::worker::cl::check($what, handle.map(|_| status)).map(|()| handle.unwrap_or(std::ptr::null_mut()))
    }};
}

pub(in crate::worker) use {call, create};

pub fn check(what: &str, status: Option<i32>) -> Result<()> {
    match status {
        Some(CL_SUCCESS) => Ok(()),
        Some(code) => Err(explain(what, code)),
        None => Err(Error::limit(format!(
            "cannot {what}: the OpenCL loader is too old to offer that"
        ))),
    }
}

pub fn explain(what: &str, code: i32) -> Error {
    let is_out_of_memory = matches!(
        code,
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY
    );
    in_words(what, code).caused_by(is_out_of_memory.then_some(Cause::OutOfMemory))
}

fn in_words(what: &str, code: i32) -> Error {
    use ErrorKind::{Crash, Device, Input, Limit};
    let (kind, cause) = match code {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => (Crash, "memory ran out"),
        CL_INVALID_BUFFER_SIZE | CL_INVALID_IMAGE_SIZE => {
            (Limit, "the size is past the device's limit")
        }
        CL_IMAGE_FORMAT_NOT_SUPPORTED | CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => {
            (Limit, "the device lacks the image format")
        }
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE => {
            (Limit, "the driver refuses this local size for this kernel")
        }
        CL_INVALID_GLOBAL_WORK_SIZE | CL_INVALID_GLOBAL_OFFSET => (
            Limit,
            "the global size or offset is past the device's limit",
        ),
        CL_INVALID_ARG_SIZE | CL_INVALID_ARG_VALUE | CL_INVALID_KERNEL_ARGS => {
            (Input, "the driver disagrees about an argument's type")
        }
        CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS => {
            (Input, "the driver does not know one of the options")
        }
        CL_DEVICE_NOT_AVAILABLE | CL_DEVICE_NOT_FOUND => (Device, "the device is busy or gone"),
        CL_COMPILER_NOT_AVAILABLE => (Device, "the driver has no compiler"),
        CL_INVALID_OPERATION | CL_INVALID_VALUE | CL_INVALID_PROPERTY => {
            (Limit, "the driver does not offer that")
        }
        CL_INVALID_IMAGE_DESCRIPTOR | CL_INVALID_SAMPLER => {
            (Limit, "the device lacks that kind of image or sampler")
        }
        // NVIDIA reports a fault as -9999, and then fails every call with one of these.
        CL_OUT_OF_RESOURCES
        | CL_INVALID_COMMAND_QUEUE
        | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        | -9999 => (
            Crash,
            "the device faulted, or ran out of registers or memory",
        ),
        _ => (Crash, "the driver failed"),
    };
    Error::new(
        kind,
        format!("cannot {what}: {cause} ({}, {code})", error_text(code)),
    )
}
