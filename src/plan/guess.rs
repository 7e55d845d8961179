//! Writing a pass for a kernel that has none, with a guess for whatever the flags leave out.

use super::bind;
use super::flags::{LaunchFlags, Writer, argument, sizes};
use super::scope::FRAME_NAMES;
use crate::data::{FileFormat, ReadOptions};
use crate::model::{
    Accessor, Arg, ArgKind, Elem, Error, Override, Result, Signature, Space, suggest, units,
};
use crate::project::edit::{Address, Edit, Editor, Value, typed, typed_list};
use crate::project::{Init, Name, Project, Resource, ResourceKind, flag_place};
use std::path::Path;

/// Adds a pass of `kernel`, with what it needs bound or made up. `project` is `text`, parsed.
pub fn add_pass(
    text: &str,
    project: &Project,
    kernels: &[Signature],
    kernel: &str,
) -> Result<String> {
    let open = |_: &Path, _: &ReadOptions| unreachable!("only --arg opens a file");
    let mut writer = Writer {
        editor: Editor::new(text)?,
        folder: Path::new(""),
        open: &open,
    };
    let flags = LaunchFlags {
        kernel: Some(kernel.into()),
        invent: true,
        ..LaunchFlags::default()
    };
    write_pass(&mut writer, project, kernels, &flags)?;
    Ok(writer.editor.text())
}

pub fn named_kernel<'a>(name: &str, kernels: &'a [Signature]) -> Result<&'a Signature> {
    bind::signature(
        &Name {
            value: name.into(),
            place: flag_place(&format!("--kernel {name}")),
        },
        kernels,
    )
}

fn choose_kernel<'a>(kernels: &'a [Signature], flags: &LaunchFlags) -> Result<&'a Signature> {
    if let Some(name) = &flags.kernel {
        return named_kernel(name, kernels);
    }
    let takes_all = |kernel: &&Signature| {
        flags
            .args
            .iter()
            .all(|Override { name, .. }| kernel.args.iter().any(|arg| arg.name == *name))
    };
    match (
        kernels,
        &kernels.iter().filter(takes_all).collect::<Vec<_>>()[..],
    ) {
        ([], _) => {
            Err(Error::input("the source has no kernel")
                .help("write one, as in `kernel void name(…)`"))
        }
        (_, [only]) => Ok(only),
        ([first, rest @ ..], _) if rest.is_empty() || flags.invent => Ok(first),
        _ => Err(
            Error::input(format!("the source has {} kernels", kernels.len())).help(format!(
                "name one with --kernel: {}",
                units::join(kernels.iter().map(|kernel| &kernel.name), ", ")
            )),
        ),
    }
}

/// Appends the pass, and gives each guess in words.
pub(super) fn write_pass(
    writer: &mut Writer<'_>,
    project: &Project,
    kernels: &[Signature],
    flags: &LaunchFlags,
) -> Result<Vec<String>> {
    let kernel = choose_kernel(kernels, flags)?;
    if let Some(Override { name, .. }) = flags
        .args
        .iter()
        .find(|Override { name, .. }| !kernel.args.iter().any(|arg| arg.name == *name))
    {
        let help = suggest(name, kernel.args.iter().map(|arg| &arg.name));
        return Err(
            Error::input(format!("kernel `{}` has no argument `{name}`", kernel.name))
                .maybe_help(help),
        );
    }
    let mut guesser = Guesser {
        writer,
        project,
        kernel,
        flags,
        bound: Vec::new(),
        guesses: Vec::new(),
    };
    if flags.kernel.is_none() && kernels.len() > 1 {
        guesser
            .guesses
            .push(format!("the kernel is `{}`", kernel.name));
    }
    // Parameters come first in the file, as people write them.
    guesser.given_params()?;
    let input = guesser.given_resources()?;
    let (global, shape) = guesser.global_size(input)?;
    guesser.other_arguments(&global, &shape)?;

    let Guesser {
        writer,
        bound,
        guesses,
        ..
    } = guesser;
    let pass = Address::of(&["passes"]).index(project.passes.len());
    writer
        .editor
        .apply(Edit::Append(Address::of(&["passes"])))?;
    writer.set(&pass, "kernel", &kernel.name)?;
    writer.set(&pass, "global", global)?;
    if let Some(local) = &flags.local {
        writer.set(&pass, "local", sizes(local))?;
    }
    for (name, value) in bound {
        writer.set(&pass.key("args"), name, value)?;
    }
    Ok(guesses)
}

struct Guesser<'a, 'w> {
    writer: &'a mut Writer<'w>,
    project: &'a Project,
    kernel: &'a Signature,
    flags: &'a LaunchFlags,
    /// The arguments that do not bind by their own name.
    bound: Vec<(&'a str, Value)>,
    guesses: Vec<String>,
}

/// The first resource that the kernel is given, from which the global size follows.
#[derive(Clone, Copy)]
struct Input<'a> {
    name: &'a str,
    axes: usize,
    lanes: usize,
}

fn image_axes(arg: &Arg) -> Option<usize> {
    if let ArgKind::Image { axes, .. } = arg.kind {
        Some(axes)
    } else {
        None
    }
}

fn reversed(list: &Value) -> Value {
    let axes: Vec<&Value> = list.as_array().into_iter().flatten().collect();
    let mut list: toml_edit::Array = axes.into_iter().rev().cloned().collect();
    list.fmt();
    list.into()
}

/// Plain numbers become a parameter of the argument's type, so that they get a control.
fn as_param(arg: &Arg, text: &str) -> Option<Value> {
    let ArgKind::Value(Elem::Vector(scalar, _)) = arg.kind else {
        return None;
    };
    let number = |value: &Value| match (value.as_integer(), value.as_float()) {
        (Some(int), _) if scalar.is_float() => Some(Value::from(int as f64)),
        (int, float) => int.map(Value::from).or(float.map(Value::from)),
    };
    match argument(text) {
        Value::Array(list) => list
            .iter()
            .map(number)
            .collect::<Option<toml_edit::Array>>()
            .map(Value::from),
        value => number(&value),
    }
}

/// What a value named like a size most likely is, as an expression of the global size.
fn size_named(name: &str, global: &Value) -> Option<String> {
    let axis = |at: usize| {
        let size = global.as_array()?.get(at)?;
        Some(
            size.as_str()
                .map_or(size.to_string().trim().into(), str::to_owned),
        )
    };
    match name.to_lowercase().as_str() {
        "width" | "w" | "cols" | "nx" => axis(0),
        "height" | "h" | "rows" | "ny" => axis(1),
        "n" | "len" | "count" | "size" | "length" => {
            Some(units::join((0..3).filter_map(axis), " * "))
        }
        _ => None,
    }
}

impl<'a> Guesser<'a, '_> {
    fn given_params(&mut self) -> Result<()> {
        for arg in &self.kernel.args {
            if let Some(value) = self
                .flags
                .arg(&arg.name)
                .and_then(|value| as_param(arg, value))
            {
                self.writer
                    .set(&Address::of(&["params"]), &arg.name, value)?;
            }
        }
        Ok(())
    }

    /// An input takes its flag, else the resource of its name, else a file that no argument is named for.
    fn given_resources(&mut self) -> Result<Option<Input<'a>>> {
        let (project, kernel) = (self.project, self.kernel);
        let is_spare = |resource: &&Resource| {
            matches!(*resource.init, Init::File { .. })
                && !kernel.args.iter().any(|arg| arg.name == *resource.name)
        };
        let (mut spare, mut input): (Vec<_>, _) =
            (project.resources.iter().filter(is_spare).collect(), None);
        for arg in kernel.args.iter().filter(|arg| arg.takes_resource()) {
            let suits = |resource: &&Resource| {
                matches!(resource.kind, ResourceKind::Image { .. }) == image_axes(arg).is_some()
            };
            let (mut name, mut axes) = (arg.name.as_str(), kernel.axes.unwrap_or(2));
            match (
                self.flags.arg(name),
                project.resource(name),
                spare.iter().position(suits),
            ) {
                (Some(value), ..) => {
                    let written = self.writer.resource(name, value, image_axes(arg));
                    axes = written.map_err(|error| error.context(format_args!("--arg {name}")))?;
                }
                (_, Some(_), _) => {}
                (_, _, Some(at)) if !arg.is_writable() => {
                    name = &spare.remove(at).name;
                    self.bound.push((&arg.name, name.into()));
                }
                _ => continue,
            }
            let (axes, lanes) = (
                image_axes(arg).unwrap_or(axes),
                arg.elem().map_or(1, Elem::scalars),
            );
            input.get_or_insert(Input { name, axes, lanes });
        }
        Ok(input)
    }

    /// The global size, and the shape of an output that has an element for each work-item.
    fn global_size(&mut self, input: Option<Input<'_>>) -> Result<(Value, Value)> {
        let extent = |name: &str, axes: usize| {
            typed_list(
                &["width", "height", "depth"].map(|axis| format!("{name}.{axis}"))
                    [..axes.clamp(1, 3)]
                    .join(","),
            )
        };
        let (global, shape) = match (&self.flags.global, input) {
            (Some(given), _) => return Ok((sizes(given), reversed(&sizes(given)))),
            (None, Some(Input { name, axes, lanes })) => match self.kernel.axes.unwrap_or(axes) {
                // A picture that a kernel walks along one axis still comes out as a picture.
                1 if axes == 2 && (lanes == 1 || self.is_picture(name)) => (
                    typed_list(&format!("{name}.len")),
                    reversed(&extent(name, 2)),
                ),
                1 => (
                    typed_list(&format!("{name}.len")),
                    typed_list(&format!("{name}.len")),
                ),
                used => (extent(name, used), reversed(&extent(name, used))),
            },
            (None, None) if self.flags.invent => {
                let has_images = self.kernel.args.iter().any(|arg| image_axes(arg).is_some());
                let axes = self
                    .kernel
                    .axes
                    .unwrap_or(1 + usize::from(has_images))
                    .min(3);
                let global = typed_list(["1024", "512, 512", "64, 64, 64"][axes - 1]);
                (global.clone(), global)
            }
            (None, None) => {
                return Err(Error::input("the global size is not known")
                    .help("give --global N, or an input with --arg"));
            }
        };
        let from = input
            .map(|input| format!(", from `{}`", input.name))
            .unwrap_or_default();
        self.guesses.push(format!(
            "the global size is {}{from}",
            global.to_string().replace('"', "").trim()
        ));
        Ok((global, shape))
    }

    fn is_picture(&self, name: &str) -> bool {
        let file = self
            .writer
            .editor
            .shown(&Address::of(&["buffers", name, "file"]), false);
        matches!(
            FileFormat::of(Path::new(&file)),
            Some(FileFormat::Picture(_))
        )
    }

    fn other_arguments(&mut self, global: &Value, shape: &Value) -> Result<()> {
        for arg in &self.kernel.args {
            let name = arg.name.as_str();
            let is_bound = self.bound.iter().any(|(bound, _)| *bound == name)
                || self.project.resource(name).is_some()
                || self.project.param(name).is_some();
            match self.flags.arg(name) {
                Some(value) if !arg.takes_resource() && as_param(arg, value).is_none() => {
                    self.bound.push((name, argument(value)));
                }
                None if !is_bound => self.left_out(arg, global, shape)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn left_out(&mut self, arg: &'a Arg, global: &Value, shape: &Value) -> Result<()> {
        let name = arg.name.as_str();
        let (bound, guess) = match &arg.kind {
            ArgKind::Value(_) if FRAME_NAMES.contains(&name) => return Ok(()),
            ArgKind::Unsupported(_) => return Ok(()),
            ArgKind::Sampler => (
                Some(typed(
                    "{ normalized = false, address = \"CLAMP_TO_EDGE\", filter = \"NEAREST\" }",
                )),
                "a sampler of the nearest pixel".into(),
            ),
            _ if !self.flags.invent && !arg.is_writable() => {
                let example = match arg.space() {
                    Space::Private => "VALUE, a number or an expression such as src.width",
                    Space::Local => "COUNT, in elements",
                    _ => "FILE, or zeros:SHAPE, random:SHAPE or range:SHAPE",
                };
                return Err(Error::input(format!(
                    "argument `{name}` ({}) has no value",
                    arg.declaration()
                ))
                .help(format!("add --arg {name}={example}")));
            }
            ArgKind::Pointer {
                space: Space::Local,
                ..
            } => (Some(1024.into()), "1024 elements of local memory".into()),
            ArgKind::Value(elem) => match (size_named(name, global), elem.vector()) {
                (Some(size), Some((_, 1))) => (Some(typed(&size)), size),
                (_, Some((_, lanes))) => {
                    let ones = as_param(arg, &vec!["1"; lanes].join(",")).unwrap_or(1.into());
                    self.writer.set(&Address::of(&["params"]), name, ones)?;
                    (None, "a parameter".into())
                }
                (_, None) => (Some(typed("{}")), "all zero".into()),
            },
            ArgKind::Image { .. } | ArgKind::Pointer { .. } => {
                self.make_resource(arg, shape)?;
                (
                    None,
                    format!(
                        "{} of the global size",
                        if arg.is_writable() { "zeros" } else { "random" }
                    ),
                )
            }
        };
        self.bound.extend(bound.map(|value| (name, value)));
        self.guesses.push(format!("`{name}` is {guess}"));
        Ok(())
    }

    fn make_resource(&mut self, arg: &Arg, shape: &Value) -> Result<()> {
        let table = Address::of(&[
            if image_axes(arg).is_some() {
                "images"
            } else {
                "buffers"
            },
            &arg.name,
        ]);
        if let ArgKind::Image { accessors, .. } = &arg.kind {
            self.writer.set(&table, "size", reversed(shape))?;
            if let Some(accessor) = accessors.first().filter(|used| **used != Accessor::Float) {
                self.writer
                    .set(&table, "channel", accessor.widest_channel().name())?;
            }
        } else {
            self.writer.set(&table, "shape", shape.clone())?;
            if arg.elem().is_none() {
                self.writer.set(&table, "type", "uchar")?;
            }
        }
        if !arg.is_writable() {
            self.writer.set(&table, "init", "random")?;
        }
        Ok(())
    }
}
