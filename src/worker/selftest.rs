//! Trying what a device says it can do. Each test leaves 1, 5, 9 … in a buffer, by a different way.

use super::cl::call;
use super::machine::Machine;
use crate::model::{ChannelOrder, ChannelType, Error, ImageFormat, Result, TestOutcome};
use crate::protocol::DeviceTest;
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
        *value = (4 * at + 1) as f32;
    }
}

fn attempt(machine: &Machine<'_>, test: DeviceTest) -> Result<()> {
    let Machine {
        context,
        queue,
        info,
        ..
    } = machine;
    let origin = if test == DeviceTest::SubBuffer {
        info.align_bytes.max(4)
    } else {
        0
    };
    let mut values = vec![0f32; origin / 4 + COUNT];
    let buffer = context.buffer(4 * values.len(), 0)?;
    queue.write(&buffer, 0, bytemuck::cast_slice(&values))?;
    if test == DeviceTest::NativeKernel {
        let mut block = buffer.0;
        let location = (&raw const block).cast::<c_void>();
        call!(
            "launch",
            clEnqueueNativeKernel(
                queue.0,
                Some(native),
                (&raw mut block).cast(),
                size_of_val(&block),
                1,
                &buffer.0,
                &location,
                0,
                null(),
                null_mut()
            )
        )?;
    } else {
        let with_image = test == DeviceTest::FloatImage;
        let kernel = machine.own_kernel(
            &format!(
                "{}{SOURCE}",
                if with_image {
                    "#define WITH_IMAGE\n"
                } else {
                    ""
                }
            ),
            "test",
        )?;
        let part = (origin > 0)
            .then(|| buffer.sub_buffer(origin, 4 * COUNT))
            .transpose()?;
        kernel.set_handle(0, part.as_ref().unwrap_or(&buffer).0)?;
        let format = ImageFormat {
            order: ChannelOrder::Rgba,
            channel: ChannelType::Float,
        };
        let image = with_image
            .then(|| context.image(format, 2, [8, 8, 1]))
            .transpose()?;
        if let Some(image) = &image {
            let pixels: Vec<f32> = (0..4 * COUNT).map(|at| at as f32).collect();
            queue.write_image(image, ([0; 3], [8, 8, 1]), bytemuck::cast_slice(&pixels))?;
            kernel.set_handle(1, image.0)?;
        }
        queue.run(&kernel, COUNT)?;
    }
    queue.read(&buffer, 0, bytemuck::cast_slice_mut(&mut values))?;
    let want = |at: usize| {
        at.checked_sub(origin / 4)
            .map_or(0.0, |at| (4 * at + 1) as f32)
    };
    match values
        .iter()
        .enumerate()
        .find(|(at, value)| **value != want(*at))
    {
        Some((at, value)) => Err(Error::input(format!(
            "element {at} is {value}, not {}",
            want(at)
        ))),
        None => Ok(()),
    }
}
