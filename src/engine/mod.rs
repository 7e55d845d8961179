//! Open documents, reload, and the life of workers.
//!
//! A [`Session`] drives one worker and waits for each answer, so it belongs on a thread that may wait. The window
//! reaches one only through `Live`, which never blocks its caller.

mod blame;
pub mod cache;
mod compile;
mod compiled;
mod connect;
mod control;
mod device;
mod document;
mod external;
mod files;
mod host;
pub mod live;
mod pins;
mod pipes;
mod prepare;
mod prepared;
pub mod presets;
pub mod preview;
mod probe;
mod probing;
mod process;
mod programs;
mod quarantine;
mod query;
pub mod recovery;
mod restarting;
mod select;
mod session;
mod setup;
mod sharing;
mod slurm;
mod spread;
mod start;
mod supply;
mod survey;
mod system;
mod target;
mod text_buffer;
mod variants;
mod watch;

pub use compiled::Compiled;
pub use connect::{connect, names_simulator};
pub use control::{Cancel, Control};
pub use device::{DeviceRef, Platform};
pub use document::{Document, FileContents, Resolution, SaveOutcome};
pub use external::{ToolFolder, find_tool};
pub use files::{identity, is_builtin, read_bytes};
pub use host::Host;
pub use prepare::Draft;
pub use prepared::Prepared;
pub use probe::ProbeRequest;
pub use process::own_program;
pub use query::{Answer, DataSource, Query, QueryData, QueryKind};
pub use restarting::RestartingSession;
pub use select::{default_device, select};
pub use session::Session;
pub use setup::{Setup, override_survives};
pub use spread::on_other_tasks;
pub use start::Start;
pub use survey::{Survey, SurveyOptions, registered_drivers};
pub use system::{
    IgnoredInterrupts, become_program, close_own_console, has_standard_error, reuse_freed_memory,
    stamp, without_new_console,
};
pub use target::Target;
pub use variants::Recorder;
pub use watch::Watcher;

use process::garbled_reply;
pub use programs::{Programs, no_such_program};
