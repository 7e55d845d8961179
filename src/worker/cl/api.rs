//! Where OpenCL's functions come from: the system's loader, or one driver's own table.

use crate::model::{Error, ErrorKind, Result};
use opencl_sys::cl_icd::cl_icd_dispatch;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub type Handle = *mut c_void;

pub enum Api {
    Loader(&'static cl3::OpenClRuntime),
    /// It is only as long as its version of OpenCL requires.
    Driver(*const cl_icd_dispatch),
}

static DRIVERS_TABLE: AtomicPtr<cl_icd_dispatch> = AtomicPtr::new(null_mut());

pub fn api() -> Result<Api> {
    let table = DRIVERS_TABLE.load(Relaxed);
    if !table.is_null() {
        return Ok(Api::Driver(table));
    }
    let loader = cl3::load_library().as_ref().map_err(|why| {
        let message = format!("the OpenCL loader is not installed, or does not load: {why}");
        Error::new(ErrorKind::Device, message)
    })?;
    Ok(Api::Loader(loader))
}

/// Calls a function of OpenCL. `None` where there is none of that name.
macro_rules! raw {
    ($function:ident($($arg:expr),* $(,)?)) => {
        match $crate::worker::cl::api() {
            Ok($crate::worker::cl::Api::Loader(loader)) => loader.$function($($arg),*),
            // SAFETY: as with the loader, callers pass live handles, and check the version for newer functions.
            Ok($crate::worker::cl::Api::Driver(table)) => match unsafe { (*table).$function } {
                Some(function) => Some(unsafe { function($($arg),*) }),
                None => None,
            },
            Err(_) => None,
        }
    };
}

pub(in crate::worker) use raw;

/// Calls a function that lists things, first for their number. The error is its status.
pub fn list_of<T: Clone>(
    blank: T,
    list: impl Fn(u32, *mut T, *mut u32) -> Option<i32>,
) -> Result<Vec<T>, i32> {
    let mut count = 0;
    status_of(list(0, null_mut(), &mut count))?;
    let mut listed = vec![blank; count as usize];
    if count > 0 {
        status_of(list(count, listed.as_mut_ptr(), null_mut()))?;
    }
    Ok(listed)
}

pub fn list_handles(
    list: impl Fn(u32, *mut Handle, *mut u32) -> Option<i32>,
) -> Result<Vec<Handle>, i32> {
    list_of(null_mut(), list)
}

pub fn status_of(returned: Option<i32>) -> Result<(), i32> {
    match returned.unwrap_or(opencl3::error_codes::CL_INVALID_OPERATION) {
        opencl3::error_codes::CL_SUCCESS => Ok(()),
        code => Err(code),
    }
}

pub fn loaders_platforms() -> Result<Vec<Handle>> {
    api()?;
    let list = |room, out, count| raw!(clGetPlatformIDs(room, out, count));
    Ok(list_handles(list).unwrap_or_default())
}

/// Opens a driver as a loader would, and sends all later calls straight to it.
pub fn drivers_platforms(library: &str) -> Result<Vec<Handle>, libloading::Error> {
    type FindFunction = unsafe extern "system" fn(*const c_char) -> Handle;
    type ListPlatforms = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> i32;
    // SAFETY: this process is expendable, and the library is never unloaded. cl_khr_icd gives both functions'
    // types, and says that a platform begins with a pointer to the table.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(library)?));
        let find = library.get::<FindFunction>(b"clGetExtensionFunctionAddress")?;
        let list: Option<ListPlatforms> =
            std::mem::transmute(find(c"clIcdGetPlatformIDsKHR".as_ptr()));
        let mut platforms =
            list_handles(|room, out, count| Some(list?(room, out, count))).unwrap_or_default();
        let table_of = |platform: &Handle| *platform.cast::<*mut cl_icd_dispatch>();
        let table = platforms.first().map_or(null_mut(), table_of);
        // One table serves this process. No known driver has a second.
        platforms.retain(|platform| table_of(platform) == table);
        DRIVERS_TABLE.store(table, Relaxed);
        Ok(platforms)
    }
}
