//! The pass and the buffers of an imported project.

use super::sim::{Contents, SimReader};
use crate::model::{Arg, BufferAccess, Result, Scalar, Signature, Space};
use crate::project::edit::{Address, Edit, Editor, Value, typed};
use crate::project::literal;
use std::collections::HashSet;

/// Reads the rest of the file into a pass of `kernel`, and gives the data files that the pass needs, by name.
pub fn write_pass(
    editor: &mut Editor,
    mut reader: SimReader<'_>,
    kernel: &Signature,
) -> Result<Vec<(String, Vec<u8>)>> {
    let passes = Address::of(&["passes"]);
    let pass = passes.index(0);
    // These are applied last, so that the pass follows the buffers in the file.
    let mut pass_edits = vec![
        Edit::Append(passes),
        Edit::Set(pass.key("kernel"), (&kernel.name).into()),
    ];
    for key in ["global", "local"] {
        let sizes = reader.sizes(&format!("the {key} size"))?;
        let sizes = sizes.into_iter().map(i64::from).collect();
        pass_edits.push(Edit::Set(pass.key(key), sizes));
    }
    let mut buffers = BufferWriter {
        editor,
        files: Vec::new(),
        stems: HashSet::new(),
    };
    for arg in &kernel.args {
        let (contents, access) = reader.argument(arg)?;
        if let Some(value) = buffers.add_argument(arg, contents, access)? {
            pass_edits.push(Edit::Set(pass.key("args").key(&arg.name), value));
        }
    }
    reader.finish(kernel.args.len())?;
    for edit in pass_edits {
        buffers.editor.apply(edit)?;
    }
    Ok(buffers.files)
}

struct BufferWriter<'a> {
    editor: &'a mut Editor,
    files: Vec<(String, Vec<u8>)>,
    /// In lower case, since some file systems take `a.bin` and `A.bin` for one file.
    stems: HashSet<String>,
}

impl BufferWriter<'_> {
    /// Gives the value for the pass's `args`, or else writes a buffer of the argument's name.
    fn add_argument(
        &mut self,
        arg: &Arg,
        contents: Contents,
        access: BufferAccess,
    ) -> Result<Option<Value>> {
        let (size, scalar, mut bytes) = match contents {
            Contents::Null => return Ok(Some("NULL".into())),
            Contents::Empty(size) => (size, Scalar::U8, Vec::new()),
            Contents::Values(scalar, bytes) => (bytes.len(), scalar, bytes),
        };
        let elem = arg.elem().cloned().unwrap_or(scalar.into());
        let len = size.div_ceil(elem.size());
        match arg.space() {
            // OpenCL has neither local memory nor buffers of size 0.
            Space::Local => Ok(Some((len.max(1) as i64).into())),
            Space::Global | Space::Constant if len == 0 => Ok(Some("NULL".into())),
            Space::Private => {
                bytes.resize(elem.size(), 0);
                Ok(Some(typed(&literal(&elem, &bytes))))
            }
            Space::Global | Space::Constant => {
                let name = &arg.name;
                if arg.elem().is_none() {
                    self.set(name, "type", scalar.name())?;
                }
                self.set(name, "shape", Value::from_iter([len as i64]))?;
                if access != BufferAccess::ReadWrite {
                    self.set(name, "access", access.name())?;
                }
                self.set_contents(name, bytes, len * elem.size())?;
                Ok(None)
            }
        }
    }

    fn set_contents(&mut self, name: &str, mut bytes: Vec<u8>, size: usize) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        if bytes.iter().all(|&byte| byte == 0) {
            return self.set(name, "init", "zeros");
        }
        let file = if self.stems.insert(name.to_lowercase()) {
            format!("{name}.bin")
        } else {
            format!("{name}-{}.bin", self.files.len() + 1)
        };
        self.set(name, "file", file.as_str())?;
        bytes.resize(size, 0);
        self.files.push((file, bytes));
        Ok(())
    }

    fn set(&mut self, buffer: &str, key: &str, value: impl Into<Value>) -> Result<()> {
        self.editor
            .apply(Edit::set(&["buffers", buffer, key], value))
    }
}
