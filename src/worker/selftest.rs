//! Trying what a device says it can do. Each test leaves 1, 5, 9 … in a buffer, by a different way.

use super::cl::{Mem, call};
use super::machine::Machine;
use crate::model::{ChannelOrder, ChannelType, Error, ImageFormat, ImageKind, Result, TestOutcome};
use crate::protocol::DeviceTest;
use opencl3::memory::CL_MEM_READ_ONLY;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

const SOURCE: &str = include_str!("../../kernels/tools/selftest.cl");
const COUNT: usize = 64;

pub fn run(machine: &Machine<'_>, test: DeviceTest) -> TestOutcome {
    let is_offered = match test {
        DeviceTest::Kernel => true,
        DeviceTest::SubBuffer => machine.info.is_at_least(1, 1),
        DeviceTest::FloatImage => machine.info.images,
        DeviceTest::NativeKernel => machine.info.native_kernels,
    };
    match is_offered.then(|| attempt(machine, test)) {
        None => TestOutcome::NotOffered,
        Some(Ok(())) => TestOutcome::Passed,
        Some(Err(error)) => TestOutcome::Failed(error.to_string()),
    }
}

unsafe extern "C" fn native(args: *mut c_void) {
    // SAFETY: the driver passes its copy of the block given below, with the buffer's address in place of its handle.
    let out =
        unsafe { std::slice::from_raw_parts_mut(args.cast::<*mut f32>().read_unaligned(), COUNT) };
    for (at, value) in out.iter_mut().enumerate() {
        *value = expected_value(at);
    }
}

fn attempt(machine: &Machine<'_>, test: DeviceTest) -> Result<()> {
    // A sub-buffer starts further in, and what is before it must stay zero.
    let origin = match test {
        DeviceTest::SubBuffer => machine.info.align_bytes.max(4),
        _ => 0,
    };
    let mut values = vec![0f32; origin / 4 + COUNT];
    let buffer = machine.context.buffer(4 * values.len(), 0)?;
    machine
        .queue
        .write(&buffer, 0, bytemuck::cast_slice(&values))?;
    match test {
        DeviceTest::Kernel => run_kernel(machine, &buffer)?,
        DeviceTest::SubBuffer => run_kernel(machine, &buffer.sub_buffer(origin, 4 * COUNT)?)?,
        DeviceTest::FloatImage => run_image_kernel(machine, &buffer)?,
        DeviceTest::NativeKernel => run_native_kernel(machine, &buffer)?,
    }
    machine
        .queue
        .read(&buffer, 0, bytemuck::cast_slice_mut(&mut values))?;
    for (at, &value) in values.iter().enumerate() {
        let wanted = at.checked_sub(origin / 4).map_or(0.0, expected_value);
        if value != wanted {
            return Err(Error::input(format!(
                "element {at} is {value}, not {wanted}"
            )));
        }
    }
    Ok(())
}

fn expected_value(at: usize) -> f32 {
    (4 * at + 1) as f32
}

fn run_kernel(machine: &Machine<'_>, out: &Mem) -> Result<()> {
    let kernel = machine.own_kernel(SOURCE, "test")?;
    kernel.set_handle(0, out.0)?;
    machine.queue.run(&kernel, COUNT).map(drop)
}

fn run_image_kernel(machine: &Machine<'_>, out: &Mem) -> Result<()> {
    const SIZE: [usize; 3] = [8, 8, 1];
    let kernel = machine.own_kernel(&format!("#define WITH_IMAGE\n{SOURCE}"), "test")?;
    let format = ImageFormat {
        order: ChannelOrder::Rgba,
        channel: ChannelType::Float,
    };
    let image = machine
        .context
        .image(format, ImageKind::Plane, SIZE, CL_MEM_READ_ONLY, None)?;
    let pixels: Vec<f32> = (0..4 * COUNT).map(|at| at as f32).collect();
    machine
        .queue
        .write_image(&image, ([0; 3], SIZE), bytemuck::cast_slice(&pixels))?;
    kernel.set_handle(0, out.0)?;
    kernel.set_handle(1, image.0)?;
    machine.queue.run(&kernel, COUNT).map(drop)
}

fn run_native_kernel(machine: &Machine<'_>, out: &Mem) -> Result<()> {
    let mut block = out.0;
    let mut location = (&raw const block).cast::<c_void>();
    call!(
        "launch",
        clEnqueueNativeKernel(
            machine.queue.0,
            Some(native),
            (&raw mut block).cast(),
            size_of_val(&block),
            1,
            &out.0,
            &raw mut location,
            0,
            null(),
            null_mut()
        )
    )
}
