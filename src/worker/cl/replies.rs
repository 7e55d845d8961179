//! Reading the bytes with which a driver answers a query.

use super::api::{Handle, status_of};
use std::ptr::null_mut;

/// Calls one of the `clGet…Info` functions, given all but its last three arguments.
macro_rules! query {
    ($function:ident($($arg:expr),*)) => {
        $crate::worker::cl::reply_to(|room, out, len| {
            $crate::worker::cl::raw!($function($($arg,)* room, out, len))
        })
    };
}

pub(in crate::worker) use query;

/// Asks for the reply's size, and then for the reply. The error is the status.
pub fn reply_to(ask: impl Fn(usize, Handle, *mut usize) -> Option<i32>) -> Result<Vec<u8>, i32> {
    let mut len = 0;
    status_of(ask(0, null_mut(), &mut len))?;
    let mut bytes = vec![0u8; len];
    if len > 0 {
        status_of(ask(len, bytes.as_mut_ptr().cast(), null_mut()))?;
    }
    Ok(bytes)
}

/// The text of a reply, without its NUL.
pub fn text(bytes: Result<Vec<u8>, i32>) -> String {
    String::from_utf8_lossy(&bytes.unwrap_or_default())
        .trim_matches(|c: char| c == '\0' || c.is_whitespace())
        .into()
}

/// An integer reply of any width; 0 where the driver does not answer.
pub fn number(bytes: Result<Vec<u8>, i32>) -> u64 {
    bytes
        .unwrap_or_default()
        .iter()
        .take(8)
        .rev()
        .fold(0, |value, &byte| value << 8 | u64::from(byte))
}

pub fn sizes(bytes: Result<Vec<u8>, i32>) -> [usize; 3] {
    let bytes = bytes.unwrap_or_default();
    let mut sizes = bytes
        .chunks_exact(size_of::<usize>())
        .map(|size| number(Ok(size.into())) as usize);
    std::array::from_fn(|_| sizes.next().unwrap_or(0))
}
