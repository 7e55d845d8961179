//! Between a file's bytes and the text that is edited and compiled.

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use similar::{Algorithm, DiffOp};
use std::time::{Duration, Instant};

/// The text, with `\n` line endings. Bytes that are not UTF-8 read as U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    UTF_8
        .decode(bytes)
        .0
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

/// Each character that [`decode`] gives, with the bytes that it came from.
fn characters(bytes: &[u8]) -> Vec<(char, &[u8])> {
    let mut out: Vec<(char, &[u8])> = Vec::new();
    let mut at = 0;
    for chunk in bytes.utf8_chunks() {
        let invalid = (!chunk.invalid().is_empty()).then_some(('\u{fffd}', chunk.invalid().len()));
        for (c, len) in chunk
            .valid()
            .chars()
            .map(|c| (c, c.len_utf8()))
            .chain(invalid)
        {
            match (c, out.last_mut()) {
                ('\n', Some((_, last @ b"\r"))) => *last = &bytes[at - 1..at + 1],
                _ => out.push((if c == '\r' { '\n' } else { c }, &bytes[at..at + len])),
            }
            at += len;
        }
    }
    out
}

/// The bytes to save for `text`. What was not edited keeps its bytes from `original`, whatever they were, and new
/// lines end as the first line does.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    if encoding != UTF_8 {
        let narrow = encode_like(
            format!("\u{feff}{}", UTF_8.decode(original).0).as_bytes(),
            text,
        );
        let unit = if encoding == UTF_16LE {
            u16::to_le_bytes
        } else {
            u16::to_be_bytes
        };
        return String::from_utf8_lossy(&narrow)
            .encode_utf16()
            .flat_map(unit)
            .collect();
    }
    let mut out = original[..mark].to_vec();
    let old = characters(&original[mark..]);
    let ending = old
        .iter()
        .find(|(c, _)| *c == '\n')
        .map_or(&b"\n"[..], |(_, bytes)| bytes);
    let old_chars: Vec<char> = old.iter().map(|(c, _)| *c).collect();
    let new_chars: Vec<char> = text.chars().collect();
    let deadline = Some(Instant::now() + Duration::from_millis(500));
    for op in
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old_chars, &new_chars, deadline)
    {
        if let DiffOp::Equal { .. } = op {
            out.extend(old[op.old_range()].iter().flat_map(|(_, bytes)| *bytes));
            continue;
        }
        for c in &new_chars[op.new_range()] {
            match c {
                '\n' => out.extend(ending),
                _ => out.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
    }
    // Two old pieces can join into something else, as a lone CR does before an LF.
    if decode(&out) == text {
        return out;
    }
    // Without a mark before it, a first U+FEFF would be read as one.
    let mark = if mark > 0 || text.starts_with('\u{feff}') {
        "\u{feff}"
    } else {
        ""
    };
    [mark, text].concat().into()
}
