//! A GL context of the worker's own, through GLX, for drivers that share with GL but cannot import memory directly.
//! The libraries are opened at run time and, like the context, live as long as the process.

use super::system::hand_over;
use crate::model::{Error, Result};
use crate::protocol::{CardIdentity, CardMemory};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::fs::File;
use std::ptr::null_mut;

type Pointer = *mut c_void;
type Lookup = unsafe extern "C" fn(*const c_char) -> Pointer;

const GLX_DRAWABLE_TYPE: c_int = 0x8010;
const GLX_PBUFFER_BIT: c_int = 4;
const GLX_RGBA_TYPE: c_int = 0x8014;
const GLX_PBUFFER_HEIGHT: c_int = 0x8040;
const GLX_PBUFFER_WIDTH: c_int = 0x8041;
const GL_HANDLE_TYPE_OPAQUE_FD: u32 = 0x9586;
const GL_DEDICATED_MEMORY_OBJECT: u32 = 0x9581;
const GL_DEVICE_UUID: u32 = 0x9597;
const GL_DRIVER_UUID: u32 = 0x9598;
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
        type GlFunction = unsafe extern "C" fn($($type),*) $(-> $out)?;
        let function = std::mem::transmute::<Pointer, Option<GlFunction>>(($lookup)(name.as_ptr()));
        function.map(|function| function($($arg),*)).ok_or_else(|| missing(format_args!("{name:?} is missing")))
    }};
}

fn open_library(name: &str) -> Result<&'static Library> {
    // SAFETY: X11 and GL may be loaded at any time, and are never unloaded.
    let library = unsafe { Library::new(name) }.map_err(missing)?;
    Ok(Box::leak(Box::new(library)))
}

/// The display, and its default screen.
fn open_display(x11: &Library) -> Result<(Pointer, c_int)> {
    type OpenDisplay = unsafe extern "C" fn(*const c_char) -> Pointer;
    type DefaultScreen = unsafe extern "C" fn(Pointer) -> c_int;
    // SAFETY: both functions are called with their declared types, and the display is checked before use.
    unsafe {
        let open = x11.get::<OpenDisplay>(b"XOpenDisplay").map_err(missing)?;
        let default_screen = x11
            .get::<DefaultScreen>(b"XDefaultScreen")
            .map_err(missing)?;
        let display = open(std::ptr::null());
        if display.is_null() {
            return Err(missing("there is no X display"));
        }
        Ok((display, default_screen(display)))
    }
}

/// Makes a context on a surface of one pixel, and makes it current.
///
/// # Safety
///
/// `lookup` must be GLX's own, and `display` must be open.
unsafe fn create_context(lookup: Lookup, display: Pointer, screen: c_int) -> Result<Pointer> {
    let wanted = [GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, 0];
    let size = [GLX_PBUFFER_WIDTH, 1, GLX_PBUFFER_HEIGHT, 1, 0];
    let mut count = 0;
    // SAFETY: each function is called with its declared types, and each pointer is checked before use.
    unsafe {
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
        if context.is_null() {
            return Err(missing("GLX refuses one"));
        }
        let surface = gl!(lookup, c"glXCreatePbuffer"(
            display => Pointer,
            *configs => Pointer,
            size.as_ptr() => *const c_int
        ) -> c_ulong)?;
        let is_current = gl!(lookup, c"glXMakeContextCurrent"(
            display => Pointer,
            surface => c_ulong,
            surface => c_ulong,
            context => Pointer
        ) -> c_int)?;
        if is_current == 0 {
            return Err(missing("GLX refuses one"));
        }
        Ok(context)
    }
}

impl Gl {
    pub fn open() -> Result<Self> {
        let x11 = open_library("libX11.so.6")?;
        let glx = open_library("libGL.so.1")?;
        // SAFETY: this is the function's declared type.
        let lookup: Lookup = *unsafe { glx.get(b"glXGetProcAddressARB") }.map_err(missing)?;
        let (display, screen) = open_display(x11)?;
        // SAFETY: both come from the lines above.
        let context = unsafe { create_context(lookup, display, screen) }?;
        Ok(Self {
            display,
            context,
            lookup,
        })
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

    /// Memory may be imported only by the driver and the card that exported it.
    fn check_identity(&self, card: &CardIdentity) -> Result<()> {
        let mut uuid = [0u8; 16];
        let mut driver_uuid = [0u8; 16];
        // SAFETY: the context is current on this thread, and each answer has 16 bytes.
        unsafe {
            gl!(self.lookup, c"glGetUnsignedBytei_vEXT"(
                GL_DEVICE_UUID => u32,
                0 => u32,
                uuid.as_mut_ptr() => *mut u8
            ))?;
            gl!(self.lookup, c"glGetUnsignedBytevEXT"(GL_DRIVER_UUID => u32, driver_uuid.as_mut_ptr() => *mut u8))?;
        }
        self.check_status()?;
        let why_not = if uuid == [0; 16] {
            "the GL driver cannot import memory (GL_EXT_memory_object_fd)"
        } else if uuid != card.uuid {
            "GL on this display uses another card than the window does"
        } else if driver_uuid != card.driver_uuid {
            "GL and Vulkan come from different drivers, or different versions of one"
        } else {
            return Ok(());
        };
        Err(Error::limit(why_not))
    }

    fn check_status(&self) -> Result<()> {
        // SAFETY: the context is current on this thread.
        match unsafe { gl!(self.lookup, c"glGetError"() -> u32) }? {
            0 => Ok(()),
            status => Err(Error::limit(format!(
                "GL cannot import the window's memory (GL error {status:#x})"
            ))),
        }
    }

    pub fn import(&self, file: File, memory: CardMemory) -> Result<GlBuffer> {
        self.check_identity(&memory.card)?;
        let mut buffer = GlBuffer {
            name: 0,
            memory: 0,
            lookup: self.lookup,
        };
        // SAFETY: the context is current on this thread, and each function is called with its declared types.
        unsafe {
            gl!(self.lookup, c"glCreateMemoryObjectsEXT"(1 => c_int, &mut buffer.memory => *mut u32))?;
            gl!(self.lookup, c"glMemoryObjectParameterivEXT"(
                buffer.memory => u32,
                GL_DEDICATED_MEMORY_OBJECT => u32,
                &c_int::from(memory.is_dedicated) => *const c_int
            ))?;
            self.check_status()?;
            // From here on the descriptor is GL's, even if a later step fails.
            hand_over(file, |descriptor| {
                gl!(self.lookup, c"glImportMemoryFdEXT"(
                    buffer.memory => u32,
                    memory.allocated_bytes as u64 => u64,
                    GL_HANDLE_TYPE_OPAQUE_FD => u32,
                    descriptor => c_int
                ))?;
                self.check_status()
            })?;
            gl!(self.lookup, c"glCreateBuffers"(1 => c_int, &mut buffer.name => *mut u32))?;
            gl!(self.lookup, c"glNamedBufferStorageMemEXT"(
                buffer.name => u32,
                memory.bytes as isize => isize,
                buffer.memory => u32,
                0 => u64
            ))?;
        }
        self.check_status()?;
        buffer.finish();
        Ok(buffer)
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
