//! The library that runs inside a captured application. `build.rs` compiles it by itself, with only `std`.
//!
//! OpenCL's loader takes it for one more driver. It offers no platform, and instead puts hooks into the real drivers'
//! dispatch tables, through which every loader makes every call.

#![allow(unsafe_code, unsafe_op_in_unsafe_fn)]

#[macro_use]
mod driver;
mod headers;
mod journal;
mod kernels;
mod launches;
mod objects;
mod programs;
mod snapshot;
mod system;
mod timing;

use std::sync::Once;

/// The first thing that a loader asks of a driver.
#[cfg_attr(not(test), unsafe(export_name = "clGetExtensionFunctionAddress"))]
pub extern "C" fn start(_name: *const std::ffi::c_char) -> usize {
    static STARTED: Once = Once::new();
    STARTED.call_once(install);
    0
}

fn install() {
    system::stay_loaded();
    let Some(journal) = journal::open() else {
        return;
    };
    let mut hooks = [kernels::hooks(), launches::hooks()].concat();
    if journal.only_lists {
        hooks.extend(timing::hooks());
    } else {
        hooks.extend(objects::hooks());
    }
    hooks.extend(programs::hooks());
    // SAFETY: each hook has the signature of its slot.
    let hooked = unsafe { driver::install(&journal.drivers, &hooks) };
    journal.append(&format!(r#"{{"Started":{{"drivers":{hooked}}}}}"#));
}
