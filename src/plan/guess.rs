//! Writing the project that a bare kernel and its flags stand for, so that all else knows only projects.

use super::{OpenData, bind};
use crate::data::{DataFile, Format, ReadOptions};
use crate::model::{Arg, ArgKind, ChannelOrder, ChannelType, Elem, Error, Result, Signature, Space, suggest};
use crate::project::edit::{Address, Edit, Editor, Value, typed, typed_list};
use crate::project::{Init, Name, Project, ResourceKind, flag_place};
use std::path::{Path, PathBuf};

/// `--kernel`, `--global`, `--local` and `--arg`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchFlags {
    pub kernel: Option<String>,
    pub global: Option<String>,
    pub local: Option<String>,
    pub args: Vec<(String, String)>,
    /// Makes up what is missing, for the window, where each guess gets a control.
    pub invent: bool,
}

pub struct Guessed {
    pub text: String,
    pub guesses: Vec<String>,
}

/// `path` as a project in `folder` writes it: relative where it is inside, and otherwise absolute.
pub fn relative_to(path: &Path, folder: &Path) -> String {
    let absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or(path.into());
    let path = absolute(path);
    path.strip_prefix(absolute(folder)).unwrap_or(&path).to_string_lossy().into_owned()
}

/// The project of a source file, before its kernels are known.
pub fn bare_stub(source: &Path) -> String {
    let name = Value::from(&*source.file_name().unwrap_or_default().to_string_lossy());
    format!("format = {}\n\n[program]\nsources = [{name}]\n", crate::project::FORMAT)
}

struct Writer<'a> {
    editor: Editor,
    folder: &'a Path,
    open: OpenData<'a>,
    guesses: Vec<String>,
}

/// Adds a pass of `kernel`, with what it needs bound or made up. `project` is `text`, parsed.
pub fn add_pass(text: &str, project: &Project, kernels: &[Signature], kernel: &str) -> Result<String> {
    let open = |_: &Path, _: &ReadOptions| unreachable!("only --arg opens a file");
    let mut writer = Writer { editor: Editor::new(text)?, folder: Path::new(""), open: &open, guesses: Vec::new() };
    writer.add_pass(
        project,
        kernels,
        &LaunchFlags { kernel: Some(kernel.into()), invent: true, ..LaunchFlags::default() },
    )?;
    Ok(writer.editor.text())
}

/// Gives a project without passes one, and applies the flags to any other. `project` is `text`, parsed.
pub fn apply_flags(
    text: &str,
    project: &Project,
    folder: &Path,
    kernels: &[Signature],
    flags: &LaunchFlags,
    open: OpenData<'_>,
) -> Result<Guessed> {
    let mut writer = Writer { editor: Editor::new(text)?, folder, open, guesses: Vec::new() };
    if project.passes.is_empty() {
        writer.add_pass(project, kernels, flags)
    } else {
        writer.override_with(project, flags)
    }?;
    Ok(Guessed { text: writer.editor.text(), guesses: writer.guesses })
}

pub fn named_kernel<'a>(name: &str, kernels: &'a [Signature]) -> Result<&'a Signature> {
    bind::signature(&Name { value: name.into(), place: flag_place(&format!("--kernel {name}")) }, kernels)
}

fn choose_kernel<'a>(kernels: &'a [Signature], flags: &LaunchFlags) -> Result<&'a Signature> {
    if let Some(name) = &flags.kernel {
        return named_kernel(name, kernels);
    }
    let takes_all =
        |kernel: &&Signature| flags.args.iter().all(|(name, _)| kernel.args.iter().any(|arg| arg.name == *name));
    match (kernels, &kernels.iter().filter(takes_all).collect::<Vec<_>>()[..]) {
        ([], _) => Err(Error::input("the source has no kernel").help("write one, as in `kernel void name(…)`")),
        (_, [only]) => Ok(only),
        ([first, rest @ ..], _) if rest.is_empty() || flags.invent => Ok(first),
        _ => Err(Error::input(format!("the source has {} kernels", kernels.len())).help(format!(
            "name one with --kernel: {}",
            crate::model::units::join(kernels.iter().map(|kernel| &kernel.name), ", ")
        ))),
    }
}

/// `64x48` as well as `64,48`.
fn sizes(text: &str) -> Value {
    let is_plain =
        text.split(['x', 'X', '×']).all(|part| part.trim().parse::<u64>().is_ok()) && !text.starts_with("0x");
    typed_list(&if is_plain { text.replace(['x', 'X', '×'], ",") } else { text.into() })
}

fn reversed(list: &Value) -> Value {
    list.as_array()
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .map(|axis| axis.clone().decorated("", ""))
        .fold(toml_edit::Array::new(), |mut out, axis| {
            out.push(axis);
            out
        })
        .into()
}

/// Splits `photo.png:FLOAT` into the file and what is said of it.
fn split_file(value: &str) -> (PathBuf, Vec<&str>) {
    let ends = value.match_indices(':').map(|(at, _)| at);
    match ends.into_iter().find(|&at| Format::of(Path::new(&value[..at])).is_some()) {
        Some(at) => (value[..at].into(), value[at + 1..].split(':').collect()),
        None => (value.into(), Vec::new()),
    }
}

impl Writer<'_> {
    fn set(&mut self, table: &Address, key: &str, value: impl Into<Value>) -> Result<()> {
        self.editor.apply(Edit::Set(table.key(key), value.into()))
    }

    /// Writes a resource from an `--arg` value, and gives its number of axes.
    fn resource(&mut self, name: &str, value: &str, image_axes: Option<usize>) -> Result<usize> {
        let (section, size_key) = if image_axes.is_some() { ("images", "size") } else { ("buffers", "shape") };
        let table = Address::of(&[section, name]);
        for key in ["file", "array", "format", "decimal", "init", "seed", size_key] {
            self.editor.apply(Edit::Remove(table.key(key)))?;
        }
        if let Some((init @ ("zeros" | "random" | "range"), shape)) = value.split_once(':') {
            let shape = sizes(shape);
            let axes = shape.as_array().map_or(1, |list| list.len());
            return self.set(&table, size_key, shape).and_then(|()| self.set(&table, "init", init)).map(|()| axes);
        }
        let (path, extras) = split_file(value);
        self.set(&table, "file", relative_to(&path, self.folder))?;
        let mut options = ReadOptions { resource: name.into(), ..ReadOptions::default() };
        for extra in extras {
            let key = match extra {
                _ if image_axes.is_some()
                    && ChannelType::ALL.iter().any(|channel| channel.name().eq_ignore_ascii_case(extra)) =>
                {
                    "channel"
                }
                _ if ChannelOrder::ALL.iter().any(|order| order.name() == extra) && image_axes.is_some() => "order",
                _ if extra.starts_with(|c: char| c.is_ascii_digit()) => size_key,
                "," | "." => "decimal",
                _ if Format::of(&path) == Some(Format::Npz) && Elem::parse(extra).is_none() => "array",
                _ => "type",
            };
            match key {
                "array" => options.array = Some(extra.into()),
                "decimal" => {
                    options.decimal = Some(if extra == "," {
                        crate::data::DecimalMark::Comma
                    } else {
                        crate::data::DecimalMark::Point
                    })
                }
                _ => {}
            }
            self.set(&table, key, if key == size_key { sizes(extra) } else { extra.into() })?;
        }
        let opened = (self.open)(&path, &options).map_err(|error| match path.exists() {
            true => error,
            false => error.help("give a file, zeros:SHAPE, random:SHAPE or range:SHAPE"),
        });
        Ok(match &*opened?.1 {
            DataFile::Array(layout, _) if image_axes.is_some_and(|axes| layout.shape.len() == axes + 1) => {
                if let Some(order) = ["R", "RG", "RGB", "RGBA"].get(layout.extent()[0].wrapping_sub(1)) {
                    self.set(&table, "order", *order)?;
                }
                layout.shape.len() - 1
            }
            DataFile::Array(layout, _) => layout.shape.len(),
            DataFile::Picture(picture) => picture.layout.shape.len() - 1,
            DataFile::Table(table) => table.shape().len(),
            DataFile::Raw(_) => 1,
        })
    }

    fn override_with(&mut self, project: &Project, flags: &LaunchFlags) -> Result<()> {
        let is_meant = |call: &crate::project::Call| flags.kernel.as_ref().is_none_or(|kernel| *call.kernel == *kernel);
        let meant: Vec<usize> =
            (0..project.passes.len()).filter(|&at| project.passes[at].call().is_some_and(is_meant)).collect();
        let pass = || match meant[..] {
            [only] => Ok(Address::of(&["passes"]).index(only)),
            _ => Err(Error::input("the flags do not say which pass they change")
                .help("name its kernel with --kernel, or edit the project")),
        };
        for (key, given) in [("global", &flags.global), ("local", &flags.local)] {
            given.iter().try_for_each(|given| self.set(&pass()?, key, sizes(given)))?;
        }
        if flags.kernel.is_some() {
            pass()?;
        }
        for (name, value) in &flags.args {
            match project.resource(name).map(|resource| &resource.kind) {
                Some(ResourceKind::Image { .. }) => drop(self.resource(name, value, Some(2))?),
                Some(_) => drop(self.resource(name, value, None)?),
                None if project.param(name).is_some() => self.editor.set_param(name, value)?,
                None => {
                    let names = project
                        .resources
                        .iter()
                        .map(|resource| &resource.name.value)
                        .chain(project.params.iter().map(|param| &param.name.value));
                    let unknown = |_| {
                        Error::input(format!("the project has no resource or parameter `{name}`"))
                            .maybe_help(suggest(name, names))
                    };
                    self.set(&pass().map_err(unknown)?.key("args"), name, argument(value))?;
                }
            }
        }
        Ok(())
    }

    fn add_pass(&mut self, project: &Project, kernels: &[Signature], flags: &LaunchFlags) -> Result<()> {
        let kernel = choose_kernel(kernels, flags)?;
        if let Some((name, _)) = flags.args.iter().find(|(name, _)| !kernel.args.iter().any(|arg| arg.name == *name)) {
            let help = suggest(name, kernel.args.iter().map(|arg| &arg.name));
            return Err(Error::input(format!("kernel `{}` has no argument `{name}`", kernel.name)).maybe_help(help));
        }
        if flags.kernel.is_none() && kernels.len() > 1 {
            self.guesses.push(format!("the kernel is `{}`", kernel.name));
        }
        let given =
            |arg: &Arg| flags.args.iter().rev().find(|(name, _)| *name == arg.name).map(|(_, value)| value.as_str());
        let image_axes = |arg: &Arg| if let ArgKind::Image { axes, .. } = arg.kind { Some(axes) } else { None };
        // Parameters come first in the file, as people write them.
        for arg in kernel.args.iter().filter(|arg| matches!(arg.kind, ArgKind::Value(_))) {
            if let Some(value) = given(arg).and_then(|value| as_param(arg, value)) {
                self.set(&Address::of(&["params"]), &arg.name, value)?;
            }
        }
        let mut input = None;
        let mut pass_args: Vec<(&str, Value)> = Vec::new();
        let mut spare: Vec<_> = project
            .resources
            .iter()
            .filter(|resource| {
                matches!(*resource.init, Init::File { .. }) && !kernel.args.iter().any(|arg| arg.name == *resource.name)
            })
            .collect();
        for arg in kernel.args.iter().filter(|arg| arg.takes_resource()) {
            let suits = |resource: &&crate::project::Resource| {
                matches!(resource.kind, ResourceKind::Image { .. }) == image_axes(arg).is_some()
            };
            let (name, axes) = match (given(arg), project.resource(&arg.name), spare.iter().position(suits)) {
                (Some(value), ..) => (
                    &arg.name,
                    self.resource(&arg.name, value, image_axes(arg))
                        .map_err(|error| error.context(format_args!("--arg {}", arg.name)))?,
                ),
                (_, Some(_), _) => (&arg.name, kernel.axes.unwrap_or(2)),
                (_, _, Some(at)) if !arg.is_writable() => {
                    let name = &spare.remove(at).name.value;
                    pass_args.push((&arg.name, name.into()));
                    (name, kernel.axes.unwrap_or(2))
                }
                _ => continue,
            };
            input.get_or_insert((name, image_axes(arg).unwrap_or(axes), arg.elem().map_or(1, Elem::scalars)));
        }
        let (global, shape) = self.global_size(kernel, flags, input)?;
        for arg in &kernel.args {
            let is_bound = pass_args.iter().any(|(name, _)| *name == arg.name)
                || project.resource(&arg.name).is_some()
                || project.param(&arg.name).is_some();
            match given(arg) {
                Some(value) if !arg.takes_resource() && as_param(arg, value).is_none() => {
                    pass_args.push((&arg.name, argument(value)))
                }
                None if !is_bound => pass_args
                    .extend(self.left_out(arg, flags, &global, &shape)?.map(|value| (arg.name.as_str(), value))),
                _ => {}
            }
        }
        let pass = Address::of(&["passes"]).index(project.passes.len());
        self.editor.apply(Edit::Append(Address::of(&["passes"])))?;
        self.set(&pass, "kernel", &kernel.name)?;
        self.set(&pass, "global", global)?;
        flags.local.iter().try_for_each(|local| self.set(&pass, "local", sizes(local)))?;
        pass_args.into_iter().try_for_each(|(name, value)| self.set(&pass.key("args"), name, value))
    }

    /// The global size, and the shape of an output that has an element for each work-item.
    fn global_size(
        &mut self,
        kernel: &Signature,
        flags: &LaunchFlags,
        input: Option<(&String, usize, usize)>,
    ) -> Result<(Value, Value)> {
        let extent = |name: &str, axes: usize| {
            typed_list(&["width", "height", "depth"].map(|axis| format!("{name}.{axis}"))[..axes.clamp(1, 3)].join(","))
        };
        let (global, shape) = match (&flags.global, input) {
            (Some(given), _) => return Ok((sizes(given), reversed(&sizes(given)))),
            (None, Some((name, axes, lanes))) => match kernel.axes.unwrap_or(axes) {
                // A picture that a kernel walks along one axis still comes out as a picture.
                1 if axes == 2 && (lanes == 1 || self.is_picture(name)) => {
                    (typed_list(&format!("{name}.len")), reversed(&extent(name, 2)))
                }
                1 => (typed_list(&format!("{name}.len")), typed_list(&format!("{name}.len"))),
                used => (extent(name, used), reversed(&extent(name, used))),
            },
            (None, None) if flags.invent => {
                let is_image = |arg: &Arg| matches!(arg.kind, ArgKind::Image { .. });
                let axes = kernel.axes.unwrap_or(1 + usize::from(kernel.args.iter().any(is_image))).min(3);
                let global = typed_list(["1024", "512, 512", "64, 64, 64"][axes - 1]);
                (global.clone(), global)
            }
            (None, None) => {
                return Err(
                    Error::input("the global size is not known").help("give --global N, or an input with --arg")
                );
            }
        };
        let from = input.map(|(name, ..)| format!(", from `{name}`")).unwrap_or_default();
        self.guesses.push(format!("the global size is {}{from}", global.to_string().replace('"', "").trim()));
        Ok((global, shape))
    }

    fn is_picture(&self, name: &str) -> bool {
        matches!(
            Format::of(Path::new(&self.editor.shown(&Address::of(&["buffers", name, "file"]), false))),
            Some(Format::Picture(_))
        )
    }

    /// Makes what an argument that was left out needs, and gives what the pass must bind to it, if anything.
    fn left_out(&mut self, arg: &Arg, flags: &LaunchFlags, global: &Value, shape: &Value) -> Result<Option<Value>> {
        let name = arg.name.as_str();
        let axis = |at: usize| {
            global
                .as_array()
                .and_then(|list| list.get(at))
                .map(|size| size.as_str().map_or(size.to_string().trim().into(), str::to_owned))
        };
        let (bound, guess) = match &arg.kind {
            ArgKind::Value(_) if super::scope::FRAME_NAMES.contains(&name) => return Ok(None),
            ArgKind::Unsupported(_) => return Ok(None),
            ArgKind::Sampler => (
                Some(typed("{ normalized = false, address = \"CLAMP_TO_EDGE\", filter = \"NEAREST\" }")),
                "a sampler of the nearest pixel".into(),
            ),
            _ if !flags.invent && !arg.is_writable() => {
                let example = match arg.space() {
                    Space::Private => "VALUE, a number or an expression such as src.width",
                    Space::Local => "COUNT, in elements",
                    _ => "FILE, or zeros:SHAPE, random:SHAPE or range:SHAPE",
                };
                return Err(Error::input(format!("argument `{name}` ({}) has no value", arg.declaration()))
                    .help(format!("add --arg {name}={example}")));
            }
            ArgKind::Pointer { space: Space::Local, .. } => (Some(1024.into()), "1024 elements of local memory".into()),
            ArgKind::Value(elem) => {
                let size = match name.to_lowercase().as_str() {
                    "width" | "w" | "cols" | "nx" => axis(0),
                    "height" | "h" | "rows" | "ny" => axis(1),
                    "n" | "len" | "count" | "size" | "length" => {
                        Some((0..3).filter_map(axis).collect::<Vec<_>>().join(" * "))
                    }
                    _ => None,
                };
                match (size, elem.vector()) {
                    (Some(size), Some((_, 1))) => (Some(typed(&size)), size),
                    (_, Some((_, lanes))) => {
                        self.set(
                            &Address::of(&["params"]),
                            name,
                            as_param(arg, &vec!["1"; lanes].join(",")).unwrap_or(1.into()),
                        )?;
                        (None, "a parameter".into())
                    }
                    (_, None) => (Some(typed("{}")), "all zero".into()),
                }
            }
            kind => {
                let table = Address::of(&[if let ArgKind::Image { .. } = kind { "images" } else { "buffers" }, name]);
                match kind {
                    ArgKind::Image { accessors, .. } => {
                        self.set(&table, "size", reversed(shape))?;
                        if let Some(ending) = accessors.first().filter(|ending| *ending != "f") {
                            self.set(&table, "channel", if ending == "i" { "SIGNED_INT32" } else { "UNSIGNED_INT32" })?;
                        }
                    }
                    _ => self.set(&table, "shape", shape.clone())?,
                }
                if arg.elem().is_none() && matches!(kind, ArgKind::Pointer { .. }) {
                    self.set(&table, "type", "uchar")?;
                }
                let init = if arg.is_writable() { "zeros" } else { "random" };
                if !arg.is_writable() {
                    self.set(&table, "init", init)?;
                }
                (None, format!("{init} of the global size"))
            }
        };
        self.guesses.push(format!("`{name}` is {guess}"));
        Ok(bound)
    }
}

/// A typed value for `args`: `1,2,3` is a list.
fn argument(text: &str) -> Value {
    let list = typed_list(text);
    if text.trim_start().starts_with('{') || list.as_array().is_some_and(|list| list.len() == 1) {
        typed(text)
    } else {
        list
    }
}

/// Plain numbers become a parameter of the argument's type, so that they get a control.
fn as_param(arg: &Arg, text: &str) -> Option<Value> {
    let ArgKind::Value(Elem::Vector(scalar, _)) = arg.kind else { return None };
    let number = |value: &Value| match (value.as_integer(), value.as_float()) {
        (Some(int), _) if scalar.is_float() => Some(Value::from(int as f64)),
        (int, float) => int.map(Value::from).or(float.map(Value::from)),
    };
    match argument(text) {
        Value::Array(list) => list.iter().map(number).collect::<Option<toml_edit::Array>>().map(Value::from),
        value => number(&value),
    }
}
