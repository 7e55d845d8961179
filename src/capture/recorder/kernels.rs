//! Each kernel's name, program and arguments.

use super::driver::{Address, Handle, Hook, NULL, SUCCESS, Slot, info, info_text, items, lock};
use super::{journal, programs};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub enum Argument {
    /// By an extension's own function, if at all.
    Unset,
    /// A value or a handle.
    Bytes(Vec<u8>),
    /// Local memory of this size, or no buffer.
    Empty(usize),
    SharedVirtualMemory,
}

#[derive(Clone)]
pub struct Kernel {
    pub name: Arc<str>,
    pub units: Option<Arc<str>>,
    pub arguments: Vec<Argument>,
    /// Whether it was told of pointers that its buffers hold.
    pub follows_pointers: bool,
}

static KERNELS: Mutex<BTreeMap<Handle, Kernel>> = Mutex::new(BTreeMap::new());

pub fn find(handle: Handle) -> Option<Kernel> {
    lock(&KERNELS).get(&handle).cloned()
}

pub fn name_of(handle: Handle) -> Option<Arc<str>> {
    Some(lock(&KERNELS).get(&handle)?.name.clone())
}

unsafe fn note(handle: Handle) {
    const NAME: u32 = 0x1190;
    const ARGUMENT_COUNT: u32 = 0x1191;
    const PROGRAM: u32 = 0x1194;
    let name = info_text(handle, Slot::GetKernelInfo, NAME);
    let count: u32 = info(handle, Slot::GetKernelInfo, ARGUMENT_COUNT);
    let kernel = Kernel {
        // PoCL renames a kernel that is called like a built-in.
        name: name.trim_start_matches("_cl_").into(),
        units: programs::units_of(info(handle, Slot::GetKernelInfo, PROGRAM)),
        arguments: vec![Argument::Unset; count as usize],
        follows_pointers: false,
    };
    lock(&KERNELS).insert(handle, kernel);
}

unsafe extern "C" fn create_all(
    program: Handle,
    room: u32,
    kernels: *const Handle,
    count_out: *mut u32,
) -> i32 {
    let mut count = 0u32;
    let status = call!(
        i32,
        Slot::CreateKernelsInProgram,
        program,
        room,
        kernels,
        &raw mut count
    );
    if status == SUCCESS {
        items(kernels, count.min(room))
            .iter()
            .for_each(|&kernel| note(kernel));
        if let Some(count_out) = count_out.as_mut() {
            *count_out = count;
        }
    }
    status
}

unsafe extern "C" fn clone_kernel(handle: Handle, error: Address) -> Handle {
    let made = call!(Handle, Slot::CloneKernel, handle, error);
    if let Some(kernel) = find(handle).filter(|_| made != NULL) {
        lock(&KERNELS).insert(made, kernel);
    }
    made
}

fn change_argument(handle: Handle, position: u32, change: impl FnOnce(&mut Argument)) {
    if journal::open().is_some_and(|journal| !journal.only_lists && !journal.is_over())
        && let Some(kernel) = lock(&KERNELS).get_mut(&handle)
        && let Some(argument) = kernel.arguments.get_mut(position as usize)
    {
        change(argument);
    }
}

unsafe extern "C" fn set_argument(
    handle: Handle,
    position: u32,
    size: usize,
    value: *const u8,
) -> i32 {
    let status = call!(i32, Slot::SetKernelArg, handle, position, size, value);
    if status == SUCCESS {
        change_argument(handle, position, |argument| match argument {
            _ if value.is_null() => *argument = Argument::Empty(size),
            // Most calls come here, and allocate nothing.
            Argument::Bytes(bytes) if bytes.len() == size => {
                bytes.copy_from_slice(items(value, size as u32))
            }
            _ => *argument = Argument::Bytes(items(value, size as u32).into()),
        });
    }
    status
}

unsafe extern "C" fn set_pointer(handle: Handle, position: u32, pointer: Address) -> i32 {
    change_argument(handle, position, |argument| {
        *argument = Argument::SharedVirtualMemory
    });
    call!(i32, Slot::SetKernelArgSvmPointer, handle, position, pointer)
}

unsafe extern "C" fn set_execution_info(
    handle: Handle,
    name: u32,
    size: usize,
    value: Address,
) -> i32 {
    const SHARED_POINTERS: u32 = 0x11B6;
    if name == SHARED_POINTERS
        && let Some(kernel) = lock(&KERNELS).get_mut(&handle)
    {
        kernel.follows_pointers = size > 0;
    }
    call!(i32, Slot::SetKernelExecInfo, handle, name, size, value)
}

pub fn hooks() -> Vec<Hook> {
    vec![
        on_creation!(Slot::CreateKernel, note, name: Address),
        (Slot::CreateKernelsInProgram, create_all as _),
        (Slot::CloneKernel, clone_kernel as _),
        (Slot::SetKernelArg, set_argument as _),
        (Slot::SetKernelArgSvmPointer, set_pointer as _),
        (Slot::SetKernelExecInfo, set_execution_info as _),
    ]
}
