//! The product as its users meet it: the real binary, on real drivers. `scripts/test` installs them.

#![cfg(target_os = "linux")]

mod assembly;
mod capture;
mod checks;
mod debug;
#[cfg(feature = "gui")]
mod desktop;
mod devices;
mod export;
mod faults;
mod files;
mod flags;
mod formats;
#[cfg(feature = "gui")]
mod graphics;
mod import;
mod kernels;
mod larger_projects;
mod layers;
mod limits;
mod manual;
mod messages;
mod outputs;
mod pictures;
mod profile;
mod references;
mod remote;
mod sanitize;
mod slurm;
mod slurm_cluster;
mod sshd;
mod structs;
mod support;
mod sweeps;
mod syntax;
mod terminal;
mod timing;
mod types;
mod vendors;
mod watch;
#[cfg(feature = "gui")]
mod window;
mod wine;
