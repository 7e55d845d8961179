//! OpenCL's handles with owners, and its codes as words. This layer only translates.
//!
//! It calls the function table that opencl3 loads, and not opencl3's objects, because those make an event for every
//! command and panic when a release fails, as releases do after a device fault.

mod context;
mod handles;
mod pinned;
mod queue;
mod replies;
mod status;

pub use context::{ClContext, IMAGE_TYPES};
pub use handles::{Device, Event, Handle, Kernel, Mem, Program, Queue, SamplerObject};
pub use pinned::PinnedMemory;
pub use queue::Part;
pub use replies::{number, sizes, text};
pub use status::{api, check, explain};
pub(super) use status::{call, create};
