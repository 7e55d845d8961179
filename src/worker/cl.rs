//! OpenCL's handles with owners, and its codes as words. This layer only translates.
//!
//! It calls the function table that opencl3 loads, and not opencl3's objects, because those make an event for every
//! command and panic when a release fails, as releases do after a device fault.

use crate::model::{DeviceInfo, Error, ErrorKind, ImageFormat, Result};
use crate::plan::{AddressMode, FilterMode, Resolved, Sampler};
use opencl3::error_codes::*;
use opencl3::types::{cl_buffer_region, cl_image_desc, cl_image_format};
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};

pub type Handle = *mut c_void;

pub const MEM_READ_WRITE: u64 = opencl3::memory::CL_MEM_READ_WRITE;
pub const IMAGE_TYPES: [u32; 3] = {
    use opencl3::memory::*;
    [
        CL_MEM_OBJECT_IMAGE1D,
        CL_MEM_OBJECT_IMAGE2D,
        CL_MEM_OBJECT_IMAGE3D,
    ]
};

/// Calls a function that returns a status.
macro_rules! call {
    ($what:literal, $function:ident($($arg:expr),* $(,)?)) => {
        $crate::worker::cl::check($what, $crate::worker::cl::api()?.$function($($arg),*))
    };
}

/// Calls a function that returns a handle, and puts its status in a last argument.
macro_rules! create {
    ($what:literal, $function:ident($($arg:expr),* $(,)?)) => {{
        let mut status = 0;
        let handle = $crate::worker::cl::api()?.$function($($arg,)* &mut status);
        $crate::worker::cl::check($what, handle.map(|_| status)).map(|()| handle.unwrap_or(std::ptr::null_mut()))
    }};
}

pub(super) use {call, create};

pub fn api() -> Result<&'static cl3::OpenClRuntime> {
    cl3::load_library().as_ref().map_err(|why| {
        Error::new(
            ErrorKind::Device,
            format!("the OpenCL loader is not installed, or does not load: {why}"),
        )
    })
}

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
    in_words(what, code).caused_by(is_out_of_memory.then_some(crate::model::Cause::OutOfMemory))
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

/// The text of a reply, without its NUL.
pub fn text(bytes: Result<Vec<u8>, i32>) -> String {
    String::from_utf8_lossy(&bytes.unwrap_or_default())
        .trim_matches(|c: char| c == '\0' || c.is_whitespace())
        .into()
}

/// An integer reply of any width; 0 where the driver does not answer.
pub fn number(bytes: Result<Vec<u8>, i32>) -> u64 {
    bytes
        .unwrap_or_default()
        .iter()
        .take(8)
        .rev()
        .fold(0, |value, &byte| value << 8 | u64::from(byte))
}

pub fn sizes(bytes: Result<Vec<u8>, i32>) -> [usize; 3] {
    let bytes = bytes.unwrap_or_default();
    let mut sizes = bytes
        .chunks_exact(size_of::<usize>())
        .map(|size| number(Ok(size.into())) as usize);
    std::array::from_fn(|_| sizes.next().unwrap_or(0))
}

macro_rules! owners {
    ($($name:ident $release:ident,)*) => {$(
        pub struct $name(pub Handle);

        impl Drop for $name {
            fn drop(&mut self) {
                let _ = api().map(|api| api.$release(self.0));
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
    /// An extension's function, which the loader does not export. Needs OpenCL 1.2.
    pub fn extension(self, name: &CStr) -> Option<Handle> {
        let found = api()
            .ok()?
            .clGetExtensionFunctionAddressForPlatform(self.platform, name.as_ptr());
        found.filter(|function| !function.is_null())
    }
}

pub struct Context {
    handle: ContextHandle,
    has_1_2: bool,
}

impl Context {
    /// `sharing` holds more properties, in pairs.
    pub fn new(device: Device, info: &DeviceInfo, sharing: &[isize]) -> Result<Self> {
        let properties = [
            &[cl3::context::CL_CONTEXT_PLATFORM, device.platform as isize],
            sharing,
            &[0],
        ]
        .concat();
        let handle = create!(
            "open the device",
            clCreateContext(properties.as_ptr(), 1, &device.id, None, null_mut())
        )?;
        Ok(Self {
            handle: ContextHandle(handle),
            has_1_2: info.is_at_least(1, 2),
        })
    }

    pub fn raw(&self) -> Handle {
        self.handle.0
    }

    /// The call from OpenCL 1.0, which is the only one that macOS has.
    pub fn queue(&self, device: Device, profiling: bool) -> Result<Queue> {
        let properties = if profiling {
            opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE
        } else {
            0
        };
        create!(
            "make a queue",
            clCreateCommandQueue(self.handle.0, device.id, properties)
        )
        .map(Queue)
    }

    /// Kernels may read and write it, unless `flags` say otherwise.
    pub fn buffer(&self, bytes: usize, mut flags: u64) -> Result<Mem> {
        use opencl3::memory::{CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
        if flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) == 0 {
            flags |= MEM_READ_WRITE;
        }
        create!(
            "allocate a buffer",
            clCreateBuffer(self.handle.0, flags, bytes, null_mut())
        )
        .map(Mem)
    }

    pub fn image(
        &self,
        format: ImageFormat,
        axes: usize,
        [width, height, depth]: [usize; 3],
    ) -> Result<Mem> {
        let mut format = cl_image_format {
            image_channel_order: format.order.code(),
            image_channel_data_type: format.channel.code(),
        };
        // The loader offers every function, and would call past the end of an older driver's table.
        if !self.has_1_2 {
            let (format, flags) = (&raw mut format, MEM_READ_WRITE);
            return match axes {
                3 => create!(
                    "allocate an image",
                    clCreateImage3D(
                        self.handle.0,
                        flags,
                        format,
                        width,
                        height,
                        depth,
                        0,
                        0,
                        null_mut()
                    )
                ),
                _ => create!(
                    "allocate an image",
                    clCreateImage2D(self.handle.0, flags, format, width, height, 0, null_mut())
                ),
            }
            .map(Mem);
        }
        // SAFETY: the descriptor is plain numbers and a pointer, for which zero is valid.
        let mut desc: cl_image_desc = unsafe { std::mem::zeroed() };
        (
            desc.image_type,
            desc.image_width,
            desc.image_height,
            desc.image_depth,
        ) = (IMAGE_TYPES[axes - 1], width, height, depth);
        create!(
            "allocate an image",
            clCreateImage(self.handle.0, MEM_READ_WRITE, &format, &desc, null_mut())
        )
        .map(Mem)
    }

    pub fn sampler(&self, sampler: Sampler) -> Result<SamplerObject> {
        use opencl3::memory::*;
        let address = match sampler.address {
            AddressMode::None => CL_ADDRESS_NONE,
            AddressMode::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
            AddressMode::Clamp => CL_ADDRESS_CLAMP,
            AddressMode::Repeat => CL_ADDRESS_REPEAT,
            AddressMode::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
        };
        let filter = match sampler.filter {
            FilterMode::Nearest => CL_FILTER_NEAREST,
            FilterMode::Linear => CL_FILTER_LINEAR,
        };
        create!(
            "make a sampler",
            clCreateSampler(self.handle.0, sampler.normalized.into(), address, filter)
        )
        .map(SamplerObject)
    }

    /// The program if it builds, and the log.
    pub fn build(
        &self,
        device: Device,
        source: &str,
        options: &str,
    ) -> Result<(Option<Program>, String)> {
        let options =
            CString::new(options).map_err(|_| Error::input("the build options hold a NUL"))?;
        let program = cl3::program::create_program_with_source(self.handle.0, &[source])
            .map_err(|code| explain("build", code))?;
        let program = Program(program);
        let built =
            cl3::program::build_program(program.0, &[device.id], &options, None, null_mut());
        let log = text(cl3::program::get_program_build_data(
            program.0,
            device.id,
            cl3::program::CL_PROGRAM_BUILD_LOG,
        ));
        match built {
            Ok(()) => Ok((Some(program), log)),
            Err(CL_BUILD_PROGRAM_FAILURE | CL_INVALID_BINARY) => Ok((None, log)),
            Err(code) => {
                let mut error = explain("build", code);
                error.log = log;
                Err(error)
            }
        }
    }
}

impl Mem {
    pub fn sub_buffer(&self, origin: usize, size: usize) -> Result<Self> {
        let (region, kind) = (
            cl_buffer_region { origin, size },
            opencl3::memory::CL_BUFFER_CREATE_TYPE_REGION,
        );
        create!(
            "make a sub-buffer",
            clCreateSubBuffer(self.0, MEM_READ_WRITE, kind, (&raw const region).cast())
        )
        .map(Self)
    }
}

impl Program {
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

/// A box of an image: its origin and its size, in pixels.
pub type Part = ([usize; 3], [usize; 3]);

impl Queue {
    pub fn finish(&self) -> Result<()> {
        call!("finish the work", clFinish(self.0))
    }

    fn enqueue(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: Option<&[usize]>,
        offset: Option<&[usize]>,
        event: *mut Handle,
    ) -> Result<()> {
        let [local, offset] = [local, offset].map(|sizes| sizes.map_or(null(), <[usize]>::as_ptr));
        call!(
            "launch",
            clEnqueueNDRangeKernel(
                self.0,
                kernel.0,
                global.len() as u32,
                offset,
                global.as_ptr(),
                local,
                0,
                null(),
                event
            )
        )
    }

    pub fn launch(&self, kernel: &Kernel, sizes: &Resolved, timed: bool) -> Result<Option<Event>> {
        let mut event = null_mut();
        self.enqueue(
            kernel,
            &sizes.global,
            sizes.local.as_deref(),
            sizes.offset.as_deref(),
            if timed { &mut event } else { null_mut() },
        )?;
        Ok(timed.then(|| Event(event)))
    }

    /// Launches over one axis, and waits.
    pub fn run(&self, kernel: &Kernel, items: usize) -> Result<Event> {
        let mut event = null_mut();
        self.enqueue(kernel, &[items], None, None, &mut event)?;
        let event = Event(event);
        self.finish().map(|()| event)
    }

    pub fn read(&self, buffer: &Mem, at: usize, out: &mut [u8]) -> Result<()> {
        call!(
            "read a buffer",
            clEnqueueReadBuffer(
                self.0,
                buffer.0,
                1,
                at,
                out.len(),
                out.as_mut_ptr().cast(),
                0,
                null(),
                null_mut()
            )
        )
    }

    pub fn write(&self, buffer: &Mem, at: usize, bytes: &[u8]) -> Result<()> {
        call!(
            "write a buffer",
            clEnqueueWriteBuffer(
                self.0,
                buffer.0,
                1,
                at,
                bytes.len(),
                bytes.as_ptr().cast(),
                0,
                null(),
                null_mut()
            )
        )
    }

    /// `pattern` is 1, 2, 4 … 128 bytes. Needs OpenCL 1.2.
    pub fn fill(&self, buffer: &Mem, pattern: &[u8], bytes: usize) -> Result<()> {
        call!(
            "fill a buffer",
            clEnqueueFillBuffer(
                self.0,
                buffer.0,
                pattern.as_ptr().cast(),
                pattern.len(),
                0,
                bytes,
                0,
                null(),
                null_mut()
            )
        )
    }

    pub fn copy(&self, from: &Mem, at: usize, to: &Mem, bytes: usize) -> Result<()> {
        call!(
            "copy a buffer",
            clEnqueueCopyBuffer(self.0, from.0, to.0, at, 0, bytes, 0, null(), null_mut())
        )
    }

    /// `out` must have exactly the part's size.
    pub fn read_image(&self, image: &Mem, (origin, size): Part, out: &mut [u8]) -> Result<()> {
        call!(
            "read an image",
            clEnqueueReadImage(
                self.0,
                image.0,
                1,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                out.as_mut_ptr().cast(),
                0,
                null(),
                null_mut()
            )
        )
    }

    /// `bytes` must have exactly the part's size.
    pub fn write_image(&self, image: &Mem, (origin, size): Part, bytes: &[u8]) -> Result<()> {
        call!(
            "write an image",
            clEnqueueWriteImage(
                self.0,
                image.0,
                1,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                bytes.as_ptr().cast_mut().cast(),
                0,
                null(),
                null_mut()
            )
        )
    }

    pub fn copy_image(&self, from: &Mem, to: &Mem, size: [usize; 3]) -> Result<()> {
        let origin = [0; 3];
        call!(
            "copy an image",
            clEnqueueCopyImage(
                self.0,
                from.0,
                to.0,
                origin.as_ptr(),
                origin.as_ptr(),
                size.as_ptr(),
                0,
                null(),
                null_mut()
            )
        )
    }

    pub fn copy_image_to_buffer(
        &self,
        from: &Mem,
        (origin, size): Part,
        to: &Mem,
        at: usize,
    ) -> Result<()> {
        call!(
            "copy an image",
            clEnqueueCopyImageToBuffer(
                self.0,
                from.0,
                to.0,
                origin.as_ptr(),
                size.as_ptr(),
                at,
                0,
                null(),
                null_mut()
            )
        )
    }

    /// Lends `work` a buffer's memory on the host.
    pub fn with_mapped<T>(
        &self,
        buffer: &Mem,
        bytes: usize,
        work: impl FnOnce(&mut [u8]) -> Result<T>,
    ) -> Result<T> {
        let flags = opencl3::memory::CL_MAP_READ | opencl3::memory::CL_MAP_WRITE;
        let start = create!(
            "map a buffer",
            clEnqueueMapBuffer(self.0, buffer.0, 1, flags, 0, bytes, 0, null(), null_mut())
        )?;
        // SAFETY: a blocking map gives `bytes` bytes that nothing else touches until the unmap below.
        let result = work(unsafe { std::slice::from_raw_parts_mut(start.cast(), bytes) });
        call!(
            "unmap a buffer",
            clEnqueueUnmapMemObject(self.0, buffer.0, start, 0, null(), null_mut())
        )
        .and(result)
    }
}
