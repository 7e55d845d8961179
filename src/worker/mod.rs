//! The child process that serves one device: the only code that calls OpenCL. It holds nothing that the engine
//! cannot rebuild, and ends when its input does.

#![allow(unsafe_code)]

mod build;
mod caches;
mod cl;
mod devices;
mod drivers;
mod fetch;
mod gl;
mod kernel_info;
mod link;
mod machine;
mod memory;
mod preview;
mod probes;
mod queries;
mod selftest;
mod server;
mod system;
mod timing;

use crate::protocol::{Ending, ToWorker};
use link::Link;
use server::Server;
use std::io;

/// What ssh starts: it runs a remote worker on its own streams, and gives an exit code that says how that ended.
pub fn supervise() -> io::Result<u8> {
    let status = std::process::Command::new(std::env::current_exe()?)
        .args(["worker", "remote"])
        .status()?;
    Ok(Ending::of(status).map_or(u8::from(!status.success()), Ending::exit_code))
}

/// Serves requests on standard input and output, and returns only if it cannot start.
pub fn serve(is_remote: bool) -> io::Result<u8> {
    let link = Link::open(is_remote)?;
    let mut server = Server::new(&link);
    loop {
        match link.next() {
            ToWorker::Request(request) => link.reply(server.answer(request)),
            ToWorker::StartLog(filter) => link.start_log(&filter),
            // What is left of an upload that failed.
            _ => {}
        }
    }
}
