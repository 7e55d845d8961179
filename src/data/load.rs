//! Opening a data file, in the format that its extension names.

use super::contents::describe_contents;
use super::file::{DataFile, ReadOptions};
use super::file_bytes::FileBytes;
use super::formats::{self, FileCodec, FileFormat};
use crate::model::{Error, Result};
use std::path::Path;

/// Reads `body` in the format that `path` names.
pub fn load(path: &Path, body: FileBytes, options: &ReadOptions) -> Result<DataFile> {
    choose_codec(path, &body, options)
        .and_then(|codec| codec.read(body, options))
        .map_err(|error| error.context(format_args!("cannot load {}", path.display())))
}

fn choose_codec(
    path: &Path,
    body: &FileBytes,
    options: &ReadOptions,
) -> Result<&'static dyn FileCodec> {
    if body.len() == 0 {
        return Err(Error::input("the file is empty").help("write the data to it first"));
    }
    let named = match options.raw {
        Some(true) => formats::by_extension("raw"),
        Some(false) => formats::by_extension("csv"),
        None => formats::by_path(path),
    };
    let Some(named) = named else {
        let known = FileFormat::EXTENSIONS.join(", ");
        let help = format!("use one of {known}, or say format = \"raw\" or format = \"text\"");
        return Err(Error::input("its extension names no format that clpad knows").help(help));
    };
    named.check_size(body.len())?;
    let head = body.head()?;
    if named.recognises(&head) {
        return Ok(named);
    }
    // Pictures often have another picture format's extension, and other programs open them all the same.
    let is_picture = |codec: &dyn FileCodec| matches!(codec.format(), FileFormat::Picture(_));
    let found = formats::all().find(|codec| is_picture(*codec) && codec.recognises(&head));
    if let Some(found) = found.filter(|_| is_picture(named)) {
        return Ok(found);
    }
    let contents = describe_contents(&head).unwrap_or("text".into());
    let message = format!("it is {contents}, not {}", named.format().description());
    Err(Error::input(message).help(
        "give it the extension of its format, or export it again; for bare numbers, say format = \"raw\"",
    ))
}
