//! Each operation once, for both front ends. Progress and cancelling go through the session's `Control`.

pub mod baseline;
pub mod bench;
pub mod check;
pub mod compare;
pub mod device_test;
pub mod export;
pub mod guard;
pub mod history;
pub mod html;
pub mod import;
pub mod job;
pub mod peak;
pub mod record;
pub mod run;
pub mod sanitize;
pub mod saves;
#[cfg(test)]
mod tests;
pub mod tune;
