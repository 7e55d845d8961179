//! Reading the bytes with which a driver answers a query.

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
