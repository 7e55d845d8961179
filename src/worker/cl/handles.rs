//! OpenCL's handles, each with an owner that releases it.

use super::api::{Handle, raw};
use super::replies::{number, query, text};
use super::status::{call, create};
use crate::model::Result;
use opencl3::memory::{CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_READ_WRITE};
use opencl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG};
use opencl3::types::cl_buffer_region;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

macro_rules! owners {
    ($($name:ident $release:ident,)*) => {$(
        pub struct $name(pub Handle);

        impl Drop for $name {
            fn drop(&mut self) {
                raw!($release(self.0));
            }
        }
    )*};
}

owners! {
    ContextHandle clReleaseContext,
    Queue clReleaseCommandQueue,
    Mem clReleaseMemObject,
    Program clReleaseProgram,
    Kernel clReleaseKernel,
    SamplerObject clReleaseSampler,
    Event clReleaseEvent,
}

#[derive(Clone, Copy)]
pub struct Device {
    pub platform: Handle,
    pub id: Handle,
}

impl Device {
    pub fn info(self, name: u32) -> Result<Vec<u8>, i32> {
        query!(clGetDeviceInfo(self.id, name))
    }

    /// An extension's function, which the loader does not export. Needs OpenCL 1.2.
    pub fn extension(self, name: &CStr) -> Option<Handle> {
        let found = raw!(clGetExtensionFunctionAddressForPlatform(
            self.platform,
            name.as_ptr()
        ));
        found.filter(|function| !function.is_null())
    }
}

impl Mem {
    /// Another owner of the same memory.
    pub fn retained(&self) -> Result<Self> {
        call!("share a buffer", clRetainMemObject(self.0))?;
        Ok(Self(self.0))
    }

    pub fn sub_buffer(&self, origin: usize, size: usize) -> Result<Self> {
        let region = cl_buffer_region { origin, size };
        let region = (&raw const region).cast();
        create!(
            "make a sub-buffer",
            clCreateSubBuffer(
                self.0,
                CL_MEM_READ_WRITE,
                CL_BUFFER_CREATE_TYPE_REGION,
                region
            )
        )
        .map(Self)
    }
}

impl Program {
    /// For the one device that it was built for.
    pub fn binary(&self) -> Result<Vec<u8>> {
        let len = number(query!(clGetProgramInfo(self.0, CL_PROGRAM_BINARY_SIZES)));
        let mut binary = vec![0u8; len as usize];
        let mut each_devices = [binary.as_mut_ptr()];
        let room = size_of_val(&each_devices);
        let out = each_devices.as_mut_ptr().cast();
        call!(
            "read the program's binary",
            clGetProgramInfo(self.0, CL_PROGRAM_BINARIES, room, out, null_mut())
        )?;
        Ok(binary)
    }

    pub fn log(&self, device: Device) -> String {
        text(query!(clGetProgramBuildInfo(
            self.0,
            device.id,
            CL_PROGRAM_BUILD_LOG
        )))
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = CString::new(name).unwrap_or_default();
        create!("find the kernel", clCreateKernel(self.0, name.as_ptr())).map(Kernel)
    }
}

impl Kernel {
    pub fn set_bytes(&self, index: usize, value: &[u8]) -> Result<()> {
        call!(
            "set an argument",
            clSetKernelArg(self.0, index as u32, value.len(), value.as_ptr().cast())
        )
    }

    pub fn set_handle(&self, index: usize, handle: Handle) -> Result<()> {
        self.set_bytes(index, &(handle as usize).to_ne_bytes())
    }

    pub fn set_local(&self, index: usize, bytes: usize) -> Result<()> {
        call!(
            "set an argument",
            clSetKernelArg(self.0, index as u32, bytes, null())
        )
    }
}

impl Event {
    /// When the command started and ended, by the device's clock. It must have finished.
    pub fn span_ns(&self) -> Result<(u64, u64)> {
        let read = |name| {
            let mut time = 0u64;
            call!(
                "read a time",
                clGetEventProfilingInfo(self.0, name, 8, (&raw mut time).cast(), null_mut())
            )
            .map(|()| time)
        };
        Ok((
            read(opencl3::event::CL_PROFILING_COMMAND_START)?,
            read(opencl3::event::CL_PROFILING_COMMAND_END)?,
        ))
    }
}
