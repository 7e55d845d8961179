//! A GL context of the worker's own, through GLX, for drivers that share with GL but cannot import memory directly.
//! The libraries are opened at run time and, like the context, live as long as the process.

use crate::model::{Error, Result};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::ptr::null_mut;

type Pointer = *mut c_void;
type Lookup = unsafe extern "C" fn(*const c_char) -> Pointer;

const GLX_DRAWABLE_TYPE: c_int = 0x8010;
const GLX_PBUFFER_BIT: c_int = 4;
const GLX_RGBA_TYPE: c_int = 0x8014;
const GLX_PBUFFER_HEIGHT: c_int = 0x8040;
const GLX_PBUFFER_WIDTH: c_int = 0x8041;
const GL_HANDLE_TYPE_OPAQUE_FD: u32 = 0x9586;
const CL_GL_CONTEXT: isize = 0x2008;
const CL_GLX_DISPLAY: isize = 0x200A;

pub struct Gl {
    display: Pointer,
    context: Pointer,
    lookup: Lookup,
}

pub struct GlBuffer {
    pub name: u32,
    memory: u32,
    lookup: Lookup,
}

fn missing(what: impl std::fmt::Display) -> Error {
    Error::limit(format!("no GL context: {what}"))
}

/// Calls a GL or GLX function by name. The caller vouches for the types, which are those of its C declaration.
macro_rules! gl {
    ($lookup:expr, $name:literal($($arg:expr => $type:ty),*) $(-> $out:ty)?) => {{
        let name: &CStr = $name;
        type Function = unsafe extern "C" fn($($type),*) $(-> $out)?;
        let function = std::mem::transmute::<Pointer, Option<Function>>(($lookup)(name.as_ptr()));
        function.map(|function| function($($arg),*)).ok_or_else(|| missing(format_args!("{name:?} is missing")))
    }};
}

impl Gl {
    pub fn open() -> Result<Self> {
        // SAFETY: each function is called with its declared types, each pointer is checked before use, and the
        // libraries are never unloaded.
        unsafe {
            let open = |name| {
                Library::new(name)
                    .map(|library| &*Box::leak(Box::new(library)))
                    .map_err(missing)
            };
            let (x11, glx) = (open("libX11.so.6")?, open("libGL.so.1")?);
            let lookup: Lookup = *glx.get(b"glXGetProcAddressARB").map_err(missing)?;
            let display = x11
                .get::<unsafe extern "C" fn(*const c_char) -> Pointer>(b"XOpenDisplay")
                .map_err(missing)?(std::ptr::null());
            if display.is_null() {
                return Err(missing("there is no X display"));
            }
            let screen = x11
                .get::<unsafe extern "C" fn(Pointer) -> c_int>(b"XDefaultScreen")
                .map_err(missing)?(display);
            let (wanted, size, mut count) = (
                [GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, 0],
                [GLX_PBUFFER_WIDTH, 1, GLX_PBUFFER_HEIGHT, 1, 0],
                0,
            );
            let configs = gl!(lookup, c"glXChooseFBConfig"(
                display => Pointer,
                screen => c_int,
                wanted.as_ptr() => *const c_int,
                &mut count => *mut c_int
            ) -> *mut Pointer)?;
            if configs.is_null() || count == 0 {
                return Err(missing("GLX offers no off-screen surface"));
            }
            let context = gl!(lookup, c"glXCreateNewContext"(
                display => Pointer,
                *configs => Pointer,
                GLX_RGBA_TYPE => c_int,
                null_mut() => Pointer,
                1 => c_int
            ) -> Pointer)?;
            let surface = gl!(lookup, c"glXCreatePbuffer"(
                display => Pointer,
                *configs => Pointer,
                size.as_ptr() => *const c_int
            ) -> c_ulong)?;
            if context.is_null()
                || gl!(lookup, c"glXMakeContextCurrent"(
                    display => Pointer,
                    surface => c_ulong,
                    surface => c_ulong,
                    context => Pointer
                ) -> c_int)?
                    == 0
            {
                return Err(missing("GLX refuses one"));
            }
            Ok(Self {
                display,
                context,
                lookup,
            })
        }
    }

    /// What an OpenCL context needs to share with this one.
    pub fn properties(&self) -> Vec<isize> {
        vec![
            CL_GL_CONTEXT,
            self.context as isize,
            CL_GLX_DISPLAY,
            self.display as isize,
        ]
    }

    pub fn import(&self, descriptor: i32, bytes: usize) -> Result<GlBuffer> {
        let mut buffer = GlBuffer {
            name: 0,
            memory: 0,
            lookup: self.lookup,
        };
        // SAFETY: the context is current on this thread, and each function is called with its declared types.
        let status = unsafe {
            gl!(self.lookup, c"glCreateMemoryObjectsEXT"(1 => c_int, &mut buffer.memory => *mut u32))?;
            gl!(self.lookup, c"glImportMemoryFdEXT"(
                buffer.memory => u32,
                bytes as u64 => u64,
                GL_HANDLE_TYPE_OPAQUE_FD => u32,
                descriptor => c_int
            ))?;
            gl!(self.lookup, c"glCreateBuffers"(1 => c_int, &mut buffer.name => *mut u32))?;
            gl!(self.lookup, c"glNamedBufferStorageMemEXT"(
                buffer.name => u32,
                bytes as isize => isize,
                buffer.memory => u32,
                0 => u64
            ))?;
            gl!(self.lookup, c"glGetError"() -> u32)?
        };
        buffer.finish();
        if status == 0 && buffer.memory != 0 {
            Ok(buffer)
        } else {
            Err(Error::limit(format!(
                "GL cannot import the window's memory (GL error {status:#x})"
            )))
        }
    }
}

impl GlBuffer {
    pub fn finish(&self) {
        // SAFETY: the context is current on this thread.
        let _ = unsafe { gl!(self.lookup, c"glFinish"()) };
    }
}

impl Drop for GlBuffer {
    fn drop(&mut self) {
        // SAFETY: the context is current on this thread, and GL ignores the name 0.
        unsafe {
            let _ = gl!(self.lookup, c"glDeleteBuffers"(1 => c_int, &self.name => *const u32));
            let _ = gl!(self.lookup, c"glDeleteMemoryObjectsEXT"(1 => c_int, &self.memory => *const u32));
        }
    }
}
