//! The drivers' dispatch tables: hooking them, and calling what they held.

use super::system::{find_function, make_writable};
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// An OpenCL object. Its first word points to its driver's table.
pub type Handle = usize;
/// A pointer that is only passed on.
pub type Address = usize;
pub const SUCCESS: i32 = 0;
pub const NULL: Address = 0;

/// A position in the table, as `cl_icd.h` has it.
#[derive(Clone, Copy)]
pub enum Slot {
    GetPlatformInfo = 1,
    GetDeviceInfo = 3,
    CreateCommandQueue = 9,
    GetCommandQueueInfo = 12,
    CreateBuffer = 14,
    CreateImage2D = 15,
    CreateImage3D = 16,
    ReleaseMemObject = 18,
    GetMemObjectInfo = 20,
    GetImageInfo = 21,
    CreateSampler = 22,
    GetSamplerInfo = 25,
    CreateProgramWithSource = 26,
    CreateProgramWithBinary = 27,
    BuildProgram = 30,
    GetProgramInfo = 32,
    CreateKernel = 34,
    CreateKernelsInProgram = 35,
    SetKernelArg = 38,
    GetKernelInfo = 39,
    WaitForEvents = 41,
    RetainEvent = 43,
    ReleaseEvent = 44,
    GetEventProfilingInfo = 45,
    Finish = 47,
    EnqueueReadBuffer = 48,
    EnqueueCopyBuffer = 50,
    EnqueueReadImage = 51,
    EnqueueCopyImageToBuffer = 54,
    EnqueueNdRangeKernel = 59,
    EnqueueTask = 60,
    CreateFromGlBuffer = 66,
    CreateFromGlTexture2D = 67,
    SetEventCallback = 81,
    CreateSubBuffer = 82,
    SetMemObjectDestructorCallback = 83,
    CreateUserEvent = 84,
    SetUserEventStatus = 85,
    CreateImage = 96,
    CreateProgramWithBuiltInKernels = 97,
    CompileProgram = 98,
    LinkProgram = 99,
    CreateFromGlTexture = 108,
    CreateCommandQueueWithProperties = 123,
    CreateSamplerWithProperties = 133,
    SetKernelArgSvmPointer = 134,
    SetKernelExecInfo = 135,
    CloneKernel = 137,
    CreateProgramWithIl = 138,
    CreateBufferWithProperties = 146,
    CreateImageWithProperties = 147,
}

pub type Hook = (Slot, *const ());

/// Each table's address, and what it held.
static TABLES: OnceLock<Vec<(Address, Vec<Address>)>> = OnceLock::new();

macro_rules! inferred {
    ($_:expr) => {
        _
    };
}

/// Calls the driver's own function. The arguments must have the exact types of the C function.
macro_rules! call {
    ($result:ty, $slot:expr, $object:expr $(, $argument:expr)*) => {{
        let object: super::driver::Handle = $object;
        let function: unsafe extern "C" fn(super::driver::Handle $(, inferred!($argument))*) -> $result =
            std::mem::transmute(super::driver::original(object, $slot));
        function(object $(, $argument)*)
    }};
}

/// A hook that shows `$note` each object that the call makes.
macro_rules! on_creation {
    ($slot:expr, $note:expr, $($argument:ident: $type:ty),*) => {{
        unsafe extern "C" fn hook(owner: Handle, $($argument: $type,)* error: Address) -> Handle {
            let made = call!(Handle, $slot, owner, $($argument,)* error);
            if made != NULL {
                $note(made);
            }
            made
        }
        ($slot, hook as *const ())
    }};
}

/// The application must go on, whatever became of another thread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// No items for a null pointer.
pub unsafe fn items<'a, T>(start: *const T, count: u32) -> &'a [T] {
    match start.is_null() {
        true => &[],
        false => std::slice::from_raw_parts(start, count as usize),
    }
}

pub unsafe fn text_at(start: *const c_char) -> String {
    match start.is_null() {
        true => String::new(),
        false => CStr::from_ptr(start).to_string_lossy().into(),
    }
}

pub unsafe fn original(object: Handle, slot: Slot) -> Address {
    let table = *(object as *const Address);
    let mut tables = TABLES.get().into_iter().flatten();
    match tables.find(|(address, _)| *address == table) {
        Some((_, functions)) => functions[slot as usize],
        None => *(table as *const Address).add(slot as usize),
    }
}

type InfoFunction = unsafe extern "C" fn(Handle, u32, usize, *mut u8, *mut usize) -> i32;

/// One of the `clGet…Info` functions. A failure gives the default.
pub unsafe fn info<T: Default>(object: Handle, slot: Slot, name: u32) -> T {
    let function: InfoFunction = std::mem::transmute(original(object, slot));
    let mut value = T::default();
    function(
        object,
        name,
        size_of::<T>(),
        (&raw mut value).cast(),
        std::ptr::null_mut(),
    );
    value
}

pub unsafe fn info_text(object: Handle, slot: Slot, name: u32) -> String {
    let function: InfoFunction = std::mem::transmute(original(object, slot));
    let mut size = 0;
    function(object, name, 0, std::ptr::null_mut(), &mut size);
    let mut bytes = vec![0; size + 1];
    function(object, name, size, bytes.as_mut_ptr(), std::ptr::null_mut());
    text_at(bytes.as_ptr().cast())
}

unsafe fn platforms(library: &str) -> Option<Vec<Handle>> {
    let find: Option<unsafe extern "C" fn(*const c_char) -> *mut c_void> =
        std::mem::transmute(find_function(library, c"clGetExtensionFunctionAddress"));
    let list: Option<unsafe extern "C" fn(u32, *mut Handle, *mut u32) -> i32> =
        std::mem::transmute(find?(c"clIcdGetPlatformIDsKHR".as_ptr()));
    let mut count = 0;
    list?(0, std::ptr::null_mut(), &mut count);
    let mut platforms = vec![NULL; count as usize];
    (count > 0 && list?(count, platforms.as_mut_ptr(), std::ptr::null_mut()) == SUCCESS)
        .then_some(platforms)
}

/// A table grows with each version of OpenCL.
unsafe fn table_len(platform: Handle) -> usize {
    const PLATFORM_VERSION: u32 = 0x0901;
    match info_text(platform, Slot::GetPlatformInfo, PLATFORM_VERSION)
        .split(' ')
        .nth(1)
    {
        Some("1.0") => 81,
        Some("1.1") => 93,
        Some("1.2") => 109,
        Some("2.0") => 136,
        Some("2.1" | "2.2") => 144,
        _ => 149,
    }
}

/// Gives how many tables it hooked.
pub unsafe fn install(libraries: &[String], hooks: &[Hook]) -> usize {
    let mut tables: Vec<(Address, Vec<Address>)> = Vec::new();
    for platform in libraries
        .iter()
        .filter_map(|library| platforms(library))
        .flatten()
    {
        let table = *(platform as *const Address);
        let len = table_len(platform);
        if tables.iter().all(|(known, _)| *known != table)
            && make_writable(table, len * size_of::<Address>())
        {
            tables.push((table, items(table as *const Address, len as u32).to_vec()));
        }
    }
    let tables = TABLES.get_or_init(|| tables);
    for (table, functions) in tables {
        for &(slot, hook) in hooks {
            if functions
                .get(slot as usize)
                .is_some_and(|&function| function != NULL)
            {
                *(*table as *mut Address).add(slot as usize) = hook as Address;
            }
        }
    }
    tables.len()
}
