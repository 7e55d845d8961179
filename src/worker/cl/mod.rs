//! OpenCL's handles with owners, and its codes as words. This layer only translates.
//!
//! It calls the function table that opencl3 loads, and not opencl3's objects, because those make an event for every
//! command and panic when a release fails, as releases do after a device fault.

mod api;
mod context;
mod handles;
mod pinned;
mod queue;
mod replies;
mod status;

pub(super) use api::raw;
pub use api::{Api, Handle, api, drivers_platforms, list_handles, loaders_platforms};
pub use context::{ClContext, IMAGE_TYPES};
pub use handles::{Device, Event, Kernel, Mem, Program, Queue, SamplerObject};
pub use pinned::PinnedMemory;
pub use queue::Part;
pub(super) use replies::query;
pub use replies::{number, reply_to, sizes, text};
pub(super) use status::{call, create};
pub use status::{check, explain};
