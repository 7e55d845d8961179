//! Arrays, images and their files.
//!
//! A file fills a resource in two steps. [`load`] reads what the file holds, through one of the codecs in `formats`.
//! [`fit`] then matches that to the type and shape that the kernel takes.

mod array;
mod atomic;
mod contents;
mod difference;
mod file;
mod file_bytes;
mod fit;
mod formats;
mod generate;
pub mod icd;
mod load;
mod mapping;
mod names;
mod parallel_copy;
mod picture;
mod prune;
mod save;
mod save_path;
mod summary;
mod table;
#[cfg(test)]
mod tests;
mod thumbnail;

pub use array::{Array, CHUNK_BYTES, chunks, gather, reserve};
pub use atomic::{io_error, write_bytes};
pub use contents::describe_contents;
pub use difference::{difference, difference_layout};
pub use file::{DataFile, ReadOptions};
pub use file_bytes::FileBytes;
pub use fit::{Fitted, Want, fit, regroup};
pub use formats::{ExistingArrays, FileFormat};
pub use generate::{Random, default_seed, generate, write_sample};
pub use load::load;
pub use mapping::Mapping;
pub use parallel_copy::{COPY_BLOCK_BYTES, copy_blocks};
pub use picture::to_rgba8;
pub use prune::{prune, prune_paths};
pub use save::{check_savable, save, stream_npy};
pub use save_path::saved_file;
pub use summary::{Bucket, NonFiniteSearch, Summary, buckets, histogram, summarise};
pub use table::{DecimalMark, text_cell};
pub use thumbnail::Thumbnail;
