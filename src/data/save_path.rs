//! Where to save, as users write it: a file's path, perhaps with a bit depth after it, as in `out.png:16`.

use std::path::Path;

/// The file that a save to `target` writes: `out.png` for `out.png:16`.
pub fn saved_file(target: &Path) -> &Path {
    split_depth(target).0
}

/// Parts the file from the digits that follow its extension and a colon.
pub fn split_depth(target: &Path) -> (&Path, Option<&str>) {
    let parts = target.to_str().and_then(|text| text.rsplit_once(':'));
    match parts {
        Some((file, digits)) if is_digits(digits) && Path::new(file).extension().is_some() => {
            (Path::new(file), Some(digits))
        }
        _ => (target, None),
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
