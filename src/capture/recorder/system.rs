//! What the recorder needs of the operating system, without any crate.

pub use native::*;

#[cfg(unix)]
mod native {
    use std::ffi::{CStr, CString, c_char, c_int, c_void};
    use std::fs::File;
    use std::os::fd::AsRawFd;

    const READ_WRITE: c_int = 3;

    unsafe extern "C" {
        fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
        fn mprotect(start: usize, len: usize, protection: c_int) -> c_int;
        fn getpagesize() -> c_int;
        fn mmap(
            start: usize,
            len: usize,
            protection: c_int,
            flags: c_int,
            file: c_int,
            offset: isize,
        ) -> isize;
    }

    /// A loader unloads a driver that offers no platform, and the hooks must stay. Here the linker sees to that.
    pub fn stay_loaded() {}

    /// Null if either is missing. The library is never unloaded.
    pub unsafe fn find_function(library: &str, name: &CStr) -> *mut c_void {
        const LAZILY: c_int = 1;
        let path = CString::new(library).unwrap_or_default();
        match dlopen(path.as_ptr(), LAZILY) {
            none if none.is_null() => none,
            library => dlsym(library, name.as_ptr()),
        }
    }

    pub unsafe fn make_writable(start: usize, len: usize) -> bool {
        let into_page = start % getpagesize() as usize;
        mprotect(start - into_page, into_page + len, READ_WRITE) == 0
    }

    /// The file's first bytes, shared with other processes and never unmapped.
    pub unsafe fn map(file: &File, len: usize) -> Option<*const c_void> {
        const SHARED: c_int = 1;
        let start = mmap(0, len, READ_WRITE, SHARED, file.as_raw_fd(), 0);
        (start != -1).then_some(start as *const c_void)
    }
}

#[cfg(windows)]
mod native {
    use std::ffi::{CStr, c_char, c_void};
    use std::fs::File;
    use std::os::windows::io::AsRawHandle;

    type Handle = *mut c_void;
    const READ_WRITE: u32 = 4;

    unsafe extern "system" {
        fn LoadLibraryW(path: *const u16) -> Handle;
        fn GetProcAddress(library: Handle, name: *const c_char) -> *mut c_void;
        fn GetModuleHandleExW(flags: u32, inside: *const c_void, library: *mut Handle) -> i32;
        fn VirtualProtect(start: usize, len: usize, protection: u32, earlier: *mut u32) -> i32;
        fn CreateFileMappingW(
            file: Handle,
            security: usize,
            protection: u32,
            high: u32,
            low: u32,
            name: usize,
        ) -> Handle;
        fn MapViewOfFile(
            mapping: Handle,
            access: u32,
            high: u32,
            low: u32,
            len: usize,
        ) -> *const c_void;
    }

    /// A loader unloads a driver that offers no platform, and the hooks must stay.
    pub fn stay_loaded() {
        const PIN: u32 = 1;
        const BY_ADDRESS: u32 = 4;
        let mut library = std::ptr::null_mut();
        // SAFETY: the address is in this library.
        unsafe { GetModuleHandleExW(PIN | BY_ADDRESS, stay_loaded as *const c_void, &mut library) };
    }

    /// Null if either is missing. The library is never unloaded.
    pub unsafe fn find_function(library: &str, name: &CStr) -> *mut c_void {
        let path = Vec::from_iter(library.encode_utf16().chain([0]));
        match LoadLibraryW(path.as_ptr()) {
            none if none.is_null() => none,
            library => GetProcAddress(library, name.as_ptr()),
        }
    }

    pub unsafe fn make_writable(start: usize, len: usize) -> bool {
        VirtualProtect(start, len, READ_WRITE, &mut 0) != 0
    }

    /// The file's first bytes, shared with other processes and never unmapped.
    pub unsafe fn map(file: &File, len: usize) -> Option<*const c_void> {
        const FOR_WRITING: u32 = 2;
        let mapping = CreateFileMappingW(file.as_raw_handle(), 0, READ_WRITE, 0, 0, 0);
        Some(MapViewOfFile(mapping, FOR_WRITING, 0, 0, len)).filter(|start| !start.is_null())
    }
}
