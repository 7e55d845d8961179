//! What a file is, judged by its first bytes and not by its name.

/// How much of a file is looked at.
pub const HEAD_BYTES: usize = 1024;

/// The signatures that `infer` lacks, or that are made of plain letters. A longer one comes before its prefix.
const SIGNATURES: [(&[u8], &str); 15] = [
    (b"\xff\xfe\0\0", "UTF-32 text"),
    (b"\0\0\xfe\xff", "UTF-32 text"),
    (b"\xff\xfe", "UTF-16 text"),
    (b"\xfe\xff", "UTF-16 text"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"\x03\x02\x23\x07", "a SPIR-V module"),
    (b"\x07\x23\x02\x03", "a SPIR-V module"),
    (b"BC\xc0\xde", "LLVM bitcode"),
    (b"\xde\xc0\x17\x0b", "LLVM bitcode"),
    (b"poclbin", "a PoCL program binary"),
    (b"\x7fELF", "an ELF binary"),
    (b"\x89HDF", "an HDF5 file"),
    (b"\x76\x2f\x31\x01", "an OpenEXR picture"),
    (b"%PDF-", "a PDF document"),
    (b"{\\rtf", "an RTF document"),
];

/// Names what `bytes` start as, in words that follow "it is": "a PNG picture", "UTF-16 text", "binary data".
/// Gives `None` for what could be plain text, in UTF-8 or in an 8-bit encoding.
pub fn describe_contents(bytes: &[u8]) -> Option<String> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    if let Some((_, name)) = SIGNATURES.iter().find(|(start, _)| head.starts_with(start)) {
        return Some((*name).into());
    }
    // Some signatures are two letters, such as `BM`, and a source may start with those.
    if !head.iter().copied().any(is_binary) {
        return None;
    }
    if let Some(kind) = infer::get(bytes) {
        return Some(describe_kind(kind));
    }
    let name = if looks_like_utf16(head) {
        "UTF-16 text without a byte-order mark"
    } else {
        "binary data"
    };
    Some(name.into())
}

/// Whether `bytes` start as plain text, or with a byte-order mark.
pub fn is_text(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some() || describe_contents(bytes).is_none()
}

/// Whether a byte is a control code that no editor leaves in text. DOS editors end a file with 0x1a.
fn is_binary(byte: u8) -> bool {
    byte < b' ' && !matches!(byte, b'\t'..=b'\r' | 0x1a | 0x1b)
}

/// Latin letters in UTF-16 have a zero in every other byte.
fn looks_like_utf16(head: &[u8]) -> bool {
    let (pairs, _) = head.as_chunks::<2>();
    let is_little_endian = pairs
        .iter()
        .all(|&[low, high]| high == 0 && !is_binary(low));
    let is_big_endian = pairs
        .iter()
        .all(|&[high, low]| high == 0 && !is_binary(low));
    !pairs.is_empty() && (is_little_endian || is_big_endian)
}

fn describe_kind(kind: infer::Type) -> String {
    let name = kind.extension().to_uppercase();
    match (kind.extension(), kind.matcher_type()) {
        ("jpg", _) => "a JPEG picture".into(),
        ("tif", _) => "a TIFF picture".into(),
        ("zip", _) => "a zip archive".into(),
        ("gz", _) => "a gzip archive".into(),
        ("xls" | "xlsx" | "ods", _) => "a spreadsheet's workbook".into(),
        ("exe" | "dll", _) => "a Windows program".into(),
        ("png" | "gif" | "bmp" | "webp", _) => format!("a {name} picture"),
        (_, infer::MatcherType::Image) => format!("a picture in {name} format"),
        (_, infer::MatcherType::Doc) => format!("a document in {name} format"),
        _ => format!("a file in {name} format"),
    }
}

#[cfg(test)]
mod tests {
    use super::describe_contents;

    #[test]
    fn binary_files_are_named_by_what_they_are() {
        for (bytes, name) in [
            (&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], "a PNG picture"),
            (b"\xff\xd8\xff\xe0\0\x10JFIF", "a JPEG picture"),
            (b"\x7fELF\x02\x01\x01\0", "an ELF binary"),
            (b"\x03\x02\x23\x07\0\0\x01\0", "a SPIR-V module"),
            (b"PK\x03\x04\x14\0\0\0", "a zip archive"),
            (b"\x93NUMPY\x01\0", "a NumPy array"),
            (b"\xff\xfek\0", "UTF-16 text"),
            (b"k\0e\0r\0", "UTF-16 text without a byte-order mark"),
            (b"\x05\0\0\0\x07\0\0\0", "binary data"),
        ] {
            assert_eq!(describe_contents(bytes).as_deref(), Some(name));
        }
    }

    #[test]
    fn text_is_not_mistaken_for_a_signature() {
        for text in [&b"BM_KERNEL(a)\r\n"[..], b"MZ", b"// caf\xe9\n", b""] {
            assert_eq!(describe_contents(text), None);
        }
    }
}
