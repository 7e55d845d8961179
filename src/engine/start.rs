//! What the command line hands to the window.

use super::host::Host;
use super::setup::Setup;
use crate::protocol::Route;
use std::time::Duration;

#[derive(Default)]
pub struct Start {
    pub setup: Option<Setup>,
    pub device: Option<String>,
    pub hosts: Vec<Host>,
    /// `--remote-clpad`, for hosts that are added later.
    pub remote_program: Option<String>,
    pub timeout: Option<Duration>,
    pub route: Option<Route>,
    pub gpu: Option<String>,
    /// What the last window said, if this one takes its place. It stands in for `setup`.
    pub resume: Option<String>,
}
