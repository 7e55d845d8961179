//! Making queues, memory, samplers and programs.

use super::api::{Handle, list_of, raw, status_of};
use super::handles::{ContextHandle, Device, Mem, Program, Queue, SamplerObject};
use super::status::{create, explain};
use crate::model::{DeviceInfo, Error, ImageFormat, ImageKind, Result, limits};
use crate::plan::{AddressMode, FilterMode, Sampler};
use crate::worker::system;
use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BINARY};
use opencl3::memory::*;
use opencl3::types::{cl_image_desc, cl_image_format};
use std::ffi::CString;
use std::ptr::null_mut;

/// For images of one, two and three axes.
pub const IMAGE_TYPES: [u32; 3] = [
    CL_MEM_OBJECT_IMAGE1D,
    CL_MEM_OBJECT_IMAGE2D,
    CL_MEM_OBJECT_IMAGE3D,
];

/// Arm's Mali drops what kernels print, unless the context has a function to take it.
fn printing_properties(info: &DeviceInfo) -> Vec<isize> {
    const CALLBACK: isize = 0x40B0;
    const BUFFER_SIZE: isize = 0x40B1;
    unsafe extern "C" fn print(text: *const u8, len: usize, _is_complete: usize, _: Handle) {
        // SAFETY: the driver passes this many bytes.
        system::print(unsafe { std::slice::from_raw_parts(text, len) });
    }
    if !info.has("cl_arm_printf") {
        return Vec::new();
    }
    let room = limits::PRINTED_BYTES as isize;
    vec![CALLBACK, print as *const () as isize, BUFFER_SIZE, room]
}

pub struct ClContext {
    handle: ContextHandle,
    has_1_2: bool,
}

impl ClContext {
    /// `sharing` holds more properties, in pairs.
    pub fn new(device: Device, info: &DeviceInfo, sharing: &[isize]) -> Result<Self> {
        let properties = [
            &[cl3::context::CL_CONTEXT_PLATFORM, device.platform as isize],
            sharing,
            &printing_properties(info),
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
        if flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) == 0 {
            flags |= CL_MEM_READ_WRITE;
        }
        create!(
            "allocate a buffer",
            clCreateBuffer(self.handle.0, flags, bytes, null_mut())
        )
        .map(Mem)
    }

    /// The formats in which images of one type can be made with these flags.
    pub fn image_formats(&self, image_type: u32, flags: u64) -> Vec<cl_image_format> {
        let list = |room, out, count| {
            raw!(clGetSupportedImageFormats(
                self.handle.0,
                flags,
                image_type,
                room,
                out,
                count
            ))
        };
        let none = cl_image_format {
            image_channel_order: 0,
            image_channel_data_type: 0,
        };
        list_of(none, list).unwrap_or_default()
    }

    /// With `under`, it has that buffer's memory.
    pub fn image(
        &self,
        format: ImageFormat,
        kind: ImageKind,
        extent: [usize; 3],
        flags: u64,
        under: Option<&Mem>,
    ) -> Result<Mem> {
        let format = cl_image_format {
            image_channel_order: format.order.code(),
            image_channel_data_type: format.channel.code(),
        };
        // The loader offers every function, and would call past the end of an older driver's table.
        if !self.has_1_2 {
            return self
                .image_before_1_2(format, kind.axes(), extent, flags)
                .map(Mem);
        }
        // SAFETY: the descriptor is plain numbers and a pointer, for which zero is valid.
        let mut desc: cl_image_desc = unsafe { std::mem::zeroed() };
        desc.image_type = match kind {
            ImageKind::Layers => CL_MEM_OBJECT_IMAGE2D_ARRAY,
            ImageKind::LineOverBuffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
            ImageKind::Line | ImageKind::Plane | ImageKind::Volume => IMAGE_TYPES[kind.axes() - 1],
        };
        desc.image_width = extent[0];
        desc.image_height = extent[1];
        if kind == ImageKind::Layers {
            desc.image_array_size = extent[2];
        } else {
            desc.image_depth = extent[2];
        }
        desc.buffer = under.map_or(null_mut(), |buffer| buffer.0);
        create!(
            "allocate an image",
            clCreateImage(self.handle.0, flags, &format, &desc, null_mut())
        )
        .map(Mem)
    }

    fn image_before_1_2(
        &self,
        mut format: cl_image_format,
        axes: usize,
        [width, height, depth]: [usize; 3],
        flags: u64,
    ) -> Result<Handle> {
        let context = self.handle.0;
        let format = &raw mut format;
        match axes {
            3 => create!(
                "allocate an image",
                clCreateImage3D(
                    context,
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
                clCreateImage2D(context, flags, format, width, height, 0, null_mut())
            ),
        }
    }

    pub fn sampler(&self, sampler: Sampler) -> Result<SamplerObject> {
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
        let mut start = source.as_ptr().cast();
        let program = Program(create!(
            "build",
            clCreateProgramWithSource(self.handle.0, 1, &raw mut start, &source.len())
        )?);
        let options = options.as_ptr();
        let built = status_of(raw!(clBuildProgram(
            program.0,
            1,
            &device.id,
            options,
            None,
            null_mut()
        )));
        let log = program.log(device);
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
