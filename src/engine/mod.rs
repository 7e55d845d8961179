//! Open documents, reload, and the life of workers.
//!
//! A [`Session`] drives one worker and waits for each answer, so it belongs on a thread that may wait. The window
//! reaches one only through `Live`, which never blocks its caller.

pub mod cache;
mod compile;
mod control;
mod document;
mod files;
mod host;
pub mod live;
mod look;
mod pins;
mod prepare;
pub mod presets;
pub mod preview;
mod process;
mod quarantine;
pub mod recovery;
mod select;
mod session;
mod setup;
mod supply;
mod survey;
mod system;
mod watch;

pub use compile::Compiled;
pub use control::{Cancel, Control};
pub use document::Document;
pub use files::{identity, is_builtin, read_bytes};
pub use host::Host;
pub use look::{Answer, Ask, Data, Query, Source};
pub use prepare::{Draft, Prepared};
pub use select::{default_device, select};
pub use session::{RestartingSession, Session, garbled_reply};
pub use setup::{Setup, Start, Target};
pub use survey::{DeviceRef, Platform, Survey, SurveyOptions, connect};
pub use watch::Watcher;
