//! Turning an Oclgrind simulation file into a project.

pub mod sim;

use crate::data::io_error;
use crate::engine::{self, Draft, Session, Setup, Target};
use crate::model::{BufferAccess, Elem, Result, Scalar, Signature, Space, limits, suggest, units};
use crate::project::edit::{Address, Edit, Editor, Value, typed};
use crate::project::{bare_stub, relative_to};
use sim::{Contents, Reader};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// An element as a project writes it.
fn literal(elem: &Elem, dims: &[usize], bytes: &[u8]) -> String {
    let list = |parts: &mut dyn Iterator<Item = String>| format!("[{}]", units::join(parts, ", "));
    match (dims, elem) {
        ([count, rest @ ..], _) => list(
            &mut bytes
                .chunks(rest.iter().product::<usize>() * elem.size())
                .take(*count)
                .map(|part| literal(elem, rest, part)),
        ),
        (_, Elem::Vector(scalar, 1)) => scalar.text(scalar.read(bytes)).to_lowercase(),
        (_, Elem::Vector(scalar, lanes)) => literal(&(*scalar).into(), &[*lanes], bytes),
        (_, Elem::Struct(def)) => {
            let fields = def.fields.iter().map(|field| {
                format!(
                    "{} = {}",
                    field.name,
                    literal(&field.elem, &field.dims, &bytes[field.offset..])
                )
            });
            format!("{{ {} }}", units::join(fields, ", "))
        }
    }
}

/// Reads the rest of the file into a pass of `kernel`, and gives the data files that the pass needs, by name.
pub fn write_pass(
    editor: &mut Editor,
    mut reader: Reader<'_>,
    kernel: &Signature,
) -> Result<Vec<(String, Vec<u8>)>> {
    let pass = Address::of(&["passes"]).index(0);
    let mut of_pass = vec![
        Edit::Append(Address::of(&["passes"])),
        Edit::Set(pass.key("kernel"), (&kernel.name).into()),
    ];
    for key in ["global", "local"] {
        let sizes = reader.sizes(&format!("the {key} size"))?;
        of_pass.push(Edit::Set(
            pass.key(key),
            sizes.into_iter().map(i64::from).collect(),
        ));
    }
    let (mut files, mut stems) = (Vec::new(), HashSet::new());
    for arg in &kernel.args {
        let name = arg.name.as_str();
        let mut bind = |value: Value| of_pass.push(Edit::Set(pass.key("args").key(name), value));
        let (contents, access) = reader.argument(arg)?;
        let (size, scalar, mut bytes) = match contents {
            Contents::Null => {
                bind("NULL".into());
                continue;
            }
            Contents::Empty(size) => (size, Scalar::U8, Vec::new()),
            Contents::Values(scalar, bytes) => (bytes.len(), scalar, bytes),
        };
        let elem = arg.elem().cloned().unwrap_or(scalar.into());
        let len = size.div_ceil(elem.size());
        match arg.space() {
            Space::Local => bind((len as i64).into()),
            Space::Private => {
                bytes.resize(elem.size(), 0);
                bind(typed(&literal(&elem, &[], &bytes)));
            }
            Space::Global | Space::Constant => {
                if arg.elem().is_none() {
                    editor.apply(Edit::set(&["buffers", name, "type"], scalar.name()))?;
                }
                editor.apply(Edit::set(
                    &["buffers", name, "shape"],
                    Value::from_iter([len as i64]),
                ))?;
                if access != BufferAccess::ReadWrite {
                    editor.apply(Edit::set(&["buffers", name, "access"], access.name()))?;
                }
                if bytes.iter().any(|&byte| byte != 0) {
                    bytes.resize(len * elem.size(), 0);
                    // Some file systems take `a.bin` and `A.bin` for one file.
                    let is_taken = !stems.insert(name.to_lowercase());
                    let file = if is_taken {
                        format!("{name}-{}.bin", files.len() + 1)
                    } else {
                        format!("{name}.bin")
                    };
                    editor.apply(Edit::set(&["buffers", name, "file"], file.as_str()))?;
                    files.push((file, bytes));
                } else if !bytes.is_empty() {
                    editor.apply(Edit::set(&["buffers", name, "init"], "zeros"))?;
                }
            }
        }
    }
    reader.finish(kernel.args.len())?;
    of_pass
        .into_iter()
        .try_for_each(|edit| editor.apply(edit))?;
    Ok(files)
}

/// Writes the project and its files, and gives their paths. The session's compiler names the arguments.
pub fn import(session: &mut Session, file: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let read = |path: &Path, most| {
        engine::read_bytes(path, most)?
            .ok_or_else(|| io_error("read", path, &std::io::ErrorKind::NotFound.into()))
    };
    let (text, name) = (
        crate::source::decode(&read(file, limits::ALL_SOURCES_BYTES)?),
        file.to_string_lossy(),
    );
    let mut reader = Reader::new(&name, &text);
    let given = reader.word("the source file's name")?;
    // Oclgrind looks in the working directory, which is usually the file's own folder.
    let source = [file.with_file_name("").join(*given), given.value.into()]
        .into_iter()
        .find(|path| path.is_file());
    let source = source.ok_or_else(|| {
        given
            .error(format!("there is no file {}", *given))
            .help("put the kernel's source beside the simulation file")
    })?;
    let kernel = reader.word("the kernel's name")?;
    let compiled = session.build(&Setup::new(Target::find(&source)?), &mut Draft::default())?;
    let signature = compiled
        .kernels
        .iter()
        .find(|signature| signature.name == *kernel)
        .ok_or_else(|| {
            kernel
                .error(format!("{} has no kernel `{}`", *given, *kernel))
                .maybe_help(suggest(
                    &kernel,
                    compiled.kernels.iter().map(|kernel| &kernel.name),
                ))
        })?;

    let mut editor = Editor::new(&bare_stub(&source))?;
    if compiled.bundle.files.len() > 1 {
        let headers = relative_to(&source.with_file_name(""), folder);
        editor.apply(Edit::set(
            &["program", "include"],
            Value::from_iter([headers]),
        ))?;
    }
    let mut files = vec![(
        folder.join(source.file_name().unwrap_or_default()),
        read(&source, limits::SOURCE_BYTES)?,
    )];
    let data = write_pass(&mut editor, reader, signature)?;
    files.extend(
        data.into_iter()
            .map(|(name, bytes)| (folder.join(name), bytes)),
    );
    files.push((folder.join(Target::PROJECT_FILE), editor.text().into()));
    // Importing into the simulation's own folder leaves its source where it is.
    files.retain(|(path, bytes)| !std::fs::read(path).is_ok_and(|old| old == *bytes));
    super::guard::WriteGuard::create_files(files)
}
