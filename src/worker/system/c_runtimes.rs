//! Windows has two shared C runtimes, and a driver may use either. Each keeps its own copy of the environment, its
//! own descriptors and its own buffers.

use libloading::Library;
use std::ffi::{OsStr, c_int, c_void};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{BorrowedHandle, IntoRawHandle};
use std::sync::LazyLock;

struct Runtime {
    open_handle: unsafe extern "C" fn(*mut c_void, c_int) -> c_int,
    duplicate: unsafe extern "C" fn(c_int, c_int) -> c_int,
    flush: unsafe extern "C" fn(*mut c_void) -> c_int,
    set_env: unsafe extern "C" fn(*const u16, *const u16) -> c_int,
}

static RUNTIMES: LazyLock<Vec<Runtime>> = LazyLock::new(|| {
    let names = ["ucrtbase.dll", "msvcrt.dll"].into_iter();
    names.filter_map(|name| load(name).ok()).collect()
});

fn load(name: &str) -> Result<Runtime, libloading::Error> {
    // SAFETY: these are the system's own libraries, which are never unloaded, and the functions' declared types.
    unsafe {
        let library = Box::leak(Box::new(Library::new(name)?));
        Ok(Runtime {
            open_handle: *library.get(b"_open_osfhandle")?,
            duplicate: *library.get(b"_dup2")?,
            flush: *library.get(b"fflush")?,
            set_env: *library.get(b"_wputenv_s")?,
        })
    }
}

pub fn replace_descriptor(descriptor: c_int, new: BorrowedHandle<'_>) -> io::Result<()> {
    const BINARY: c_int = 0;
    for runtime in RUNTIMES.iter() {
        let own = new.try_clone_to_owned()?.into_raw_handle();
        // SAFETY: the runtime takes over the handle.
        let status = unsafe { (runtime.duplicate)((runtime.open_handle)(own, BINARY), descriptor) };
        if status < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

pub fn flush() {
    for runtime in RUNTIMES.iter() {
        // SAFETY: a null stream flushes all.
        unsafe { (runtime.flush)(std::ptr::null_mut()) };
    }
}

/// An empty value removes the variable.
pub fn set_env(name: &OsStr, value: &OsStr) {
    let [name, value] = [name, value].map(|text| Vec::from_iter(text.encode_wide().chain([0])));
    for runtime in RUNTIMES.iter() {
        // SAFETY: both texts end in a NUL.
        unsafe { (runtime.set_env)(name.as_ptr(), value.as_ptr()) };
    }
}
