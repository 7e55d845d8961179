//! Each operation once, for both front ends. An operation returns one typed [`report::Report`].
//! Progress and cancelling go through the session's `Control`.

pub mod assembly;
pub mod baseline;
pub mod bench;
pub mod capture;
pub mod check;
pub mod compare;
pub mod debug;
pub mod devices;
pub mod export;
pub mod guard;
pub mod history;
pub mod host_program;
mod html;
pub mod import;
pub mod inspect;
pub mod job;
pub mod json;
pub mod new_project;
pub mod peak;
pub mod profile;
pub mod record;
pub mod report;
pub mod run;
mod sampling;
pub mod sanitize;
pub mod saves;
pub mod sweep;
pub mod table;
#[cfg(test)]
mod tests;
pub mod timing;
pub mod tune;
