//! What clpad refuses, so that no file can exhaust time or memory. `docs/safety.md` lists the same figures.

pub const SOURCE_BYTES: usize = 16 << 20;
pub const ALL_SOURCES_BYTES: usize = 64 << 20;
pub const SOURCE_FILES: usize = 1000;
pub const SOURCE_LOOKUPS: usize = 50_000;
pub const INCLUDE_DEPTH: usize = 64;
/// Counts a header each time that it is read again.
pub const INCLUDES_READ: usize = 100_000;
pub const INCLUDED_BYTES: usize = 128 << 20;
/// Counts also the tokens that other macros then consume.
pub const MACRO_TOKENS: usize = 1 << 23;
/// Of macros in macros' arguments, and of headers that include themselves.
pub const MACRO_DEPTH: usize = 256;
/// Past these two a source still builds, and only clpad's own tree is incomplete.
pub const SOURCE_TOKENS: usize = 1 << 22;
pub const SYNTAX_DEPTH: usize = 512;
pub const PROJECT_BYTES: usize = 4 << 20;
pub const PROJECT_ITEMS: usize = 2000;
pub const LOOP_DEPTH: usize = 16;
pub const STRUCT_DEPTH: usize = 32;
pub const STRUCT_SCALARS: usize = 1 << 20;
pub const AXES: usize = 32;
pub const ARRAY_BYTES: u64 = 1 << 38;
pub const ARRAY_HEADER_BYTES: usize = 64 << 10;
pub const DECODED_BYTES: u64 = 8 << 30;
pub const TEXT_DATA_BYTES: usize = 1 << 30;
pub const SIMULATED_BYTES: usize = 1 << 30;
pub const BASELINE_BYTES: u64 = 64 << 20;
pub const PRINTED_BYTES: usize = 1 << 20;
pub const ARRAY_HEADER_DEPTH: usize = 12;
pub const DEPENDENCY_DEPTH: usize = 100;
pub const CACHED_BUILDS: usize = 200;
pub const CACHED_FILES: usize = 2000;
pub const CACHE_BYTES: u64 = 256 << 20;
pub const RECEIVED_BYTES: u64 = 4 << 30;
/// Of one recording. A longer run is recorded in parts.
pub const RECORDED_STEPS: u32 = 1_000_000;
/// Of a launch that is debugged.
pub const DEBUGGED_ITEMS: u64 = u32::MAX as u64;
/// For each device.
pub const SWEEP_POINTS: usize = 10_000;
pub const TUNE_CANDIDATES: usize = 1_000_000;

/// What is kept of a driver's standard error. Oclgrind's reports arrive there.
pub const DRIVER_LOG_BYTES: usize = 32 << 20;
