//! The product as its users meet it: the real binary, on real drivers. `scripts/test` installs them.

#![cfg(target_os = "linux")]

mod devices;
mod faults;
mod flags;
mod kernels;
mod layers;
mod limits;
mod references;
mod remote;
mod sanitize;
mod sshd;
mod support;
mod timing;
#[cfg(feature = "gui")]
mod window;
