//! Turning an Oclgrind simulation file into a project.

use crate::data::{io_error, write_bytes};
use crate::engine::{Draft, Session, Setup, Target};
use crate::model::{Arg, Elem, Error, Lines, Number, Result, Scalar, Space, Spanned, limits, units};
use crate::plan::{bare_stub, relative_to};
use crate::project::edit::{Address, Edit, Editor, Value, typed};
use std::path::{Path, PathBuf};

const MOST_BYTES: usize = 1 << 30;

/// The words of the file. An argument's `<header>` is one word, and `#` starts a comment.
struct Words<'a> {
    text: &'a str,
    at: usize,
    lines: Lines<'a>,
}

impl<'a> Words<'a> {
    fn next(&mut self, what: &str) -> Result<(&'a str, std::ops::Range<usize>)> {
        loop {
            let rest = self.text[self.at..].trim_start();
            self.at = self.text.len() - rest.len();
            let len = match rest.chars().next() {
                None => {
                    return Err(Error::input(format!("the file ends where {what} should be"))
                        .at(&self.lines.place(self.at..self.at))
                        .help("complete it"));
                }
                Some('#') => {
                    self.at += rest.find('\n').unwrap_or(rest.len());
                    continue;
                }
                Some('<') => rest.find('>').map_or(rest.len(), |end| end + 1),
                Some(_) => rest.find(|c: char| c.is_whitespace() || c == '#').unwrap_or(rest.len()),
            };
            self.at += len;
            return Ok((&rest[..len], self.at - len..self.at));
        }
    }

    fn spanned(&mut self, what: &str) -> Result<Spanned<&'a str>> {
        self.next(what).map(|(value, span)| Spanned { value, place: self.lines.place(span) })
    }

    fn sizes(&mut self, what: &str) -> Result<Value> {
        let mut size = || {
            self.spanned(what).and_then(|word| {
                word.parse::<u32>().map(i64::from).map_err(|_| word.error(format!("{what} is three whole numbers")))
            })
        };
        Ok([size()?, size()?, size()?].into_iter().collect())
    }
}

fn number(text: &str, is_hex: bool) -> Result<Number, String> {
    let parsed = match is_hex {
        true => u64::from_str_radix(text.trim_start_matches("0x"), 16).ok().map(Number::from_u64),
        false => text
            .parse()
            .map(Number::Int)
            .or_else(|_| text.parse().map(Number::Big))
            .or_else(|_| text.parse().map(Number::Float))
            .ok(),
    };
    parsed.ok_or_else(|| format!("`{text:.40}` is not a number"))
}

/// An argument's size in bytes and its contents: `None` for a null pointer, and empty where nothing is given.
fn argument(words: &mut Words<'_>, arg: &Arg) -> Result<(usize, Option<Vec<u8>>)> {
    let header = words.spanned(&format!("the <header> of argument `{}`", arg.name))?;
    let bad = |why: String| {
        header.error(format!("argument `{}`: {why}", arg.name)).help("a header is like <size=4096 float fill=0 dump>")
    };
    let inside = header
        .strip_prefix('<')
        .and_then(|rest| rest.strip_suffix('>'))
        .ok_or_else(|| bad("its header is missing".into()))?;
    let options: Vec<(&str, &str)> =
        inside.split_whitespace().map(|option| option.split_once('=').unwrap_or((option, ""))).collect();
    let get = |key: &str| options.iter().find(|(name, _)| *name == key).map(|(_, value)| *value);
    let named = |name: &str| Scalar::ALL.into_iter().find(|scalar| scalar.name() == name);
    let known = ["size", "fill", "range", "dump", "hex", "noinit", "null", "ro", "wo"];
    if let Some((unknown, _)) = options.iter().find(|(name, _)| !known.contains(name) && named(name).is_none()) {
        return Err(bad(format!("`{unknown}` is not an option")));
    } else if get("null").is_some() {
        return Ok((0, None));
    }
    let size = get("size").and_then(|size| size.parse::<usize>().ok()).filter(|size| (1..=MOST_BYTES).contains(size));
    let size = size.ok_or_else(|| bad(format!("it needs a size of 1 byte to {}", units::bytes(MOST_BYTES as u64))))?;
    if arg.space() == Space::Local || get("noinit").is_some() {
        return Ok((size, Some(Vec::new())));
    }
    let scalar = options
        .iter()
        .find_map(|(name, _)| named(name))
        .or_else(|| Some(arg.elem()?.vector()?.0))
        .ok_or_else(|| bad("it needs a type".into()))?;
    if size % scalar.size() != 0 {
        return Err(bad(format!("{size} bytes are not a whole number of {}", scalar.name())));
    }
    let (mut bytes, is_hex) = (vec![0; size], get("hex").is_some());
    let parse = |text: &str| number(text, is_hex).map_err(bad);
    let range = get("range").map(|range| range.split(':').map(parse).collect::<Result<Vec<_>>>()).transpose()?;
    let (fill, mut previous) = (get("fill").map(parse).transpose()?, None::<Number>);
    for out in bytes.chunks_exact_mut(scalar.size()) {
        let value = match (fill, range.as_deref(), previous) {
            (Some(fill), ..) => fill,
            (_, Some([start, _, _]), None) => *start,
            // Oclgrind adds the step again and again, in the argument's own type.
            (_, Some([_, step, _]), Some(previous)) => match (previous, step) {
                (Number::Int(a), Number::Int(b)) => Number::Int(a.wrapping_add(*b)),
                _ => Number::Float(
                    previous.to_f64()
                        + if scalar == Scalar::F32 { f64::from(step.to_f64() as f32) } else { step.to_f64() },
                ),
            },
            (_, Some(_), _) => return Err(bad("a range is START:STEP:END".into())),
            _ => {
                let (word, span) = words.next(&format!("a value of `{}`", arg.name))?;
                number(word, is_hex).map_err(|why| {
                    Error::input(why).at(&words.lines.place(span)).help(format!(
                        "`{}` needs {} values",
                        arg.name,
                        size / scalar.size()
                    ))
                })?
            }
        };
        scalar.write(value, out).map_err(bad)?;
        previous = Some(scalar.read(out));
    }
    Ok((size, Some(bytes)))
}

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
            let fields = def
                .fields
                .iter()
                .map(|field| format!("{} = {}", field.name, literal(&field.elem, &field.dims, &bytes[field.offset..])));
            format!("{{ {} }}", units::join(fields, ", "))
        }
    }
}

/// Writes the project and its files, and gives their paths. The session's compiler names the arguments.
pub fn import(session: &mut Session, file: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let bytes = crate::engine::read_bytes(file, limits::ALL_SOURCES_BYTES)?
        .ok_or_else(|| io_error("read", file, &std::io::ErrorKind::NotFound.into()))?;
    let (text, name) = (crate::source::decode(&bytes), file.to_string_lossy());
    let mut words = Words { text: &text, at: 0, lines: Lines::new(&name, &text) };
    let given = words.spanned("the source file's name")?;
    // Oclgrind looks in the working directory, which is usually the file's own folder.
    let source = [file.with_file_name("").join(*given), given.value.into()].into_iter().find(|path| path.is_file());
    let source = source.ok_or_else(|| {
        given.error(format!("there is no file {}", *given)).help("put the kernel's source beside the simulation file")
    })?;
    let kernel = words.spanned("the kernel's name")?;
    let compiled = session.build(&Setup::new(Target::find(&source)?), &mut Draft::default())?;
    let signature = compiled.kernels.iter().find(|signature| signature.name == *kernel);
    let signature = signature.ok_or_else(|| {
        kernel
            .error(format!("{} has no kernel `{}`", *given, *kernel))
            .maybe_help(crate::model::suggest(&kernel, compiled.kernels.iter().map(|kernel| &kernel.name)))
    })?;

    let (mut editor, pass) = (Editor::new(&bare_stub(&source))?, Address::of(&["passes"]).index(0));
    let mut files = vec![(
        folder.join(source.file_name().unwrap_or_default()),
        std::fs::read(&source).map_err(|error| io_error("read", &source, &error))?,
    )];
    let mut edits = Vec::new();
    if compiled.bundle.files.len() > 1 {
        edits.push(Edit::set(
            &["program", "include"],
            [relative_to(&source.with_file_name(""), folder)].into_iter().collect::<Value>(),
        ));
    }
    let mut of_pass = vec![Edit::Append(Address::of(&["passes"])), Edit::Set(pass.key("kernel"), kernel.value.into())];
    of_pass.extend([
        Edit::Set(pass.key("global"), words.sizes("the global size")?),
        Edit::Set(pass.key("local"), words.sizes("the local size")?),
    ]);
    for arg in &signature.args {
        let (size, contents) = argument(&mut words, arg)?;
        let (elem, name) = (arg.elem().cloned().unwrap_or(Scalar::U8.into()), arg.name.as_str());
        let mut bind = |value: Value| of_pass.push(Edit::Set(pass.key("args").key(name), value));
        match (contents, arg.space()) {
            (None, _) => bind("NULL".into()),
            (_, Space::Local) => bind((size.div_ceil(elem.size()) as i64).into()),
            (Some(mut bytes), space) => {
                bytes.resize(size.next_multiple_of(elem.size()), 0);
                if space == Space::Private {
                    bind(typed(&literal(&elem, &[], &bytes)));
                    continue;
                }
                edits.extend(arg.elem().is_none().then(|| Edit::set(&["buffers", name, "type"], "uchar")));
                edits.push(Edit::set(
                    &["buffers", name, "shape"],
                    [(bytes.len() / elem.size()) as i64].into_iter().collect::<Value>(),
                ));
                if bytes.iter().any(|&byte| byte != 0) {
                    edits.push(Edit::set(&["buffers", name, "file"], format!("{name}.bin")));
                    files.push((folder.join(format!("{name}.bin")), bytes));
                }
            }
        }
    }
    if let Ok(extra) = words.spanned("") {
        return Err(extra
            .error(format!(
                "the kernel has {}, and this is past the last",
                units::count(signature.args.len(), "argument")
            ))
            .help("check each size against its values"));
    }
    edits.into_iter().chain(of_pass).try_for_each(|edit| editor.apply(edit))?;
    files.push((folder.join(Target::PROJECT_FILE), editor.text().into()));
    // Importing into the simulation's own folder leaves its source where it is.
    files.retain(|(path, bytes)| !std::fs::read(path).is_ok_and(|old| old == *bytes));
    crate::engine::presets::refuse_to_overwrite(files.iter().map(|(path, _)| path))?;
    files.into_iter().map(|(path, bytes)| write_bytes(&path, &bytes).map(|()| path)).collect()
}
