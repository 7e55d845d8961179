//! Writing a pass for a kernel that has none, with a guess for whatever the flags leave out.

use super::given::{LaunchFlags, argument, sizes};
use super::kernel::choose_kernel;
use super::writer::{ProjectWriter, ResourceTable};
use crate::data::FileFormat;
use crate::model::{Accessor, Arg, ArgKind, Elem, Error, Place, Result, Signature, Space, units};
use crate::plan::scope::FRAME_NAMES;
use crate::project::edit::{Address, Edit, Value, typed, typed_list};
use crate::project::{Init, Project, Resource, ResourceKind, flag_place};
use std::path::Path;

const NEAREST_SAMPLER: &str =
    r#"{ normalized = false, address = "CLAMP_TO_EDGE", filter = "NEAREST" }"#;
const INVENTED_LOCAL_ELEMENTS: i64 = 1024;

/// Appends the pass, and gives each guess in words.
pub fn write_pass(
    writer: &mut ProjectWriter<'_>,
    project: &Project,
    kernels: &[Signature],
    flags: &LaunchFlags,
) -> Result<Vec<String>> {
    let kernel = choose_kernel(kernels, flags)?;
    let mut guesser = Guesser {
        writer,
        project,
        kernel,
        flags,
        bound: Vec::new(),
        guesses: Vec::new(),
    };
    if flags.kernel.is_none() && kernels.len() > 1 {
        let guess = format!("the kernel is `{}`", kernel.name);
        guesser.guesses.push(guess);
    }
    // Parameters come first in the file, as people write them.
    guesser.write_given_params()?;
    let input = guesser.write_given_resources()?;
    let size = guesser.launch_size(input)?;
    guesser.bind_other_arguments(&size)?;
    guesser.append_pass(size)
}

/// Makes up values for some arguments of a pass that is written already, and gives each guess in words.
pub fn guess_arguments(
    writer: &mut ProjectWriter<'_>,
    project: &Project,
    kernel: &Signature,
    pass: &Address,
    args: &[&Arg],
) -> Result<Vec<String>> {
    let global = typed_list(&writer.editor.shown(&pass.key("global"), true));
    let size = LaunchSize {
        shape: reversed(&global),
        global,
        flag: None,
    };
    let flags = LaunchFlags {
        invent: true,
        ..LaunchFlags::default()
    };
    let mut guesser = Guesser {
        writer,
        project,
        kernel,
        flags: &flags,
        bound: Vec::new(),
        guesses: Vec::new(),
    };
    for arg in args {
        guesser.guess_and_tell(arg, &size)?;
    }
    guesser.write_arguments(pass)
}

struct Guesser<'a, 'w> {
    writer: &'a mut ProjectWriter<'w>,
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

struct LaunchSize {
    global: Value,
    /// The shape of an output that has an element for each work-item.
    shape: Value,
    /// The flag that it follows from.
    flag: Option<Place>,
}

/// `NAME.width, NAME.height`, for as many axes.
fn extent_of(name: &str, axes: usize) -> Value {
    let fields = ["width", "height", "depth"].map(|axis| format!("{name}.{axis}"));
    typed_list(&fields[..axes.clamp(1, 3)].join(","))
}

fn has_no_value(arg: &Arg) -> Error {
    let name = &arg.name;
    let example = match arg.space() {
        Space::Private => "VALUE, a number or an expression such as src.width",
        Space::Local => "COUNT, in elements",
        Space::Global | Space::Constant => "FILE, or zeros:SHAPE, random:SHAPE or range:SHAPE",
    };
    let message = format!("argument `{name}` ({}) has no value", arg.declaration());
    Error::input(message).help(format!("add --arg {name}={example}"))
}

fn image_axes(arg: &Arg) -> Option<usize> {
    if let ArgKind::Image { kind, .. } = arg.kind {
        Some(kind.axes())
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
    fn write_given_params(&mut self) -> Result<()> {
        let params = Address::of(&["params"]);
        for arg in &self.kernel.args {
            if let Some(given) = self.flags.arg(&arg.name)
                && let Some(value) = as_param(arg, given.value)
            {
                self.writer.attribute(params.key(&arg.name), given.place());
                self.writer.set(&params, &arg.name, value)?;
            }
        }
        Ok(())
    }

    /// An input takes its flag, else the resource of its name, else a file that no argument is named for.
    fn write_given_resources(&mut self) -> Result<Option<Input<'a>>> {
        let kernel = self.kernel;
        let is_spare = |resource: &&Resource| {
            matches!(*resource.init, Init::File { .. })
                && !kernel.args.iter().any(|arg| arg.name == *resource.name)
        };
        let mut spare: Vec<_> = self.project.resources.iter().filter(is_spare).collect();
        let mut first_input = None;
        for arg in kernel.args.iter().filter(|arg| arg.takes_resource()) {
            let mut name = arg.name.as_str();
            let mut axes = kernel.axes.unwrap_or(2);
            if let Some(given) = self.flags.arg(name) {
                axes = self.writer.set_resource(given, image_axes(arg))?;
            } else if self.project.resource(name).is_none() {
                let suits = |resource: &&Resource| {
                    matches!(resource.kind, ResourceKind::Image { .. }) == image_axes(arg).is_some()
                };
                let found = spare.iter().position(suits).filter(|_| !arg.is_writable());
                let Some(at) = found else { continue };
                name = &spare.remove(at).name;
                self.bound.push((&arg.name, name.into()));
            }
            first_input.get_or_insert(Input {
                name,
                axes: image_axes(arg).unwrap_or(axes),
                lanes: arg.elem().map_or(1, Elem::scalars),
            });
        }
        Ok(first_input)
    }

    fn launch_size(&mut self, input: Option<Input<'_>>) -> Result<LaunchSize> {
        if let Some(given) = &self.flags.global {
            return Ok(LaunchSize {
                global: sizes(given),
                shape: reversed(&sizes(given)),
                flag: Some(flag_place(&format!("--global {given}"))),
            });
        }
        let size = match input {
            Some(input) => self.size_of_input(input),
            None if self.flags.invent => self.invented_size(),
            None => {
                return Err(Error::input("the global size is not known")
                    .help("give --global N, or an input with --arg"));
            }
        };
        let shown = size.global.to_string().replace('"', "");
        let mut guess = format!("the global size is {}", shown.trim());
        if let Some(input) = input {
            guess += &format!(", from `{}`", input.name);
        }
        self.guesses.push(guess);
        Ok(size)
    }

    fn size_of_input(&self, Input { name, axes, lanes }: Input<'_>) -> LaunchSize {
        let used_axes = self.kernel.axes.unwrap_or(axes);
        let global = match used_axes {
            1 => typed_list(&format!("{name}.len")),
            _ => extent_of(name, used_axes),
        };
        // A picture that a kernel walks along one axis still comes out as a picture.
        let stays_picture = used_axes == 1 && axes == 2 && (lanes == 1 || self.is_picture(name));
        let shape = if stays_picture {
            reversed(&extent_of(name, 2))
        } else {
            reversed(&global)
        };
        let flag = self.flags.arg(name).map(|given| given.place());
        LaunchSize {
            global,
            shape,
            flag,
        }
    }

    fn invented_size(&self) -> LaunchSize {
        let has_images = self.kernel.args.iter().any(|arg| image_axes(arg).is_some());
        let usual_axes = if has_images { 2 } else { 1 };
        let global = typed_list(match self.kernel.axes.unwrap_or(usual_axes) {
            0 | 1 => "1024",
            2 => "512, 512",
            _ => "64, 64, 64",
        });
        LaunchSize {
            shape: global.clone(),
            global,
            flag: None,
        }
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

    fn bind_other_arguments(&mut self, size: &LaunchSize) -> Result<()> {
        for arg in &self.kernel.args {
            let name = arg.name.as_str();
            let is_bound = self.bound.iter().any(|(bound, _)| *bound == name)
                || self.project.resource(name).is_some()
                || self.project.param(name).is_some();
            match self.flags.arg(name) {
                Some(given) if !arg.takes_resource() && as_param(arg, given.value).is_none() => {
                    self.bound.push((name, argument(given.value)));
                }
                None if !is_bound => self.guess_and_tell(arg, size)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn guess_and_tell(&mut self, arg: &'a Arg, size: &LaunchSize) -> Result<()> {
        if let Some(guess) = self.guess_argument(arg, size)? {
            self.guesses.push(format!("`{}` is {guess}", arg.name));
        }
        Ok(())
    }

    /// Gives an argument that nothing binds a value, and says which in words.
    fn guess_argument(&mut self, arg: &'a Arg, size: &LaunchSize) -> Result<Option<String>> {
        let name = arg.name.as_str();
        let guess = match &arg.kind {
            ArgKind::Value(_) if FRAME_NAMES.contains(&name) => return Ok(None),
            ArgKind::Unsupported(_) => return Ok(None),
            ArgKind::Sampler => {
                self.bound.push((name, typed(NEAREST_SAMPLER)));
                "a sampler of the nearest pixel".into()
            }
            _ if !self.flags.invent && !arg.is_writable() => return Err(has_no_value(arg)),
            ArgKind::Pointer {
                space: Space::Local,
                ..
            } => {
                self.bound.push((name, INVENTED_LOCAL_ELEMENTS.into()));
                format!("{INVENTED_LOCAL_ELEMENTS} elements of local memory")
            }
            ArgKind::Value(elem) => self.invent_value(arg, elem, &size.global)?,
            ArgKind::Image { .. } | ArgKind::Pointer { .. } => {
                self.make_resource(arg, size)?;
                let contents = if arg.is_writable() { "zeros" } else { "random" };
                format!("{contents} of the global size")
            }
        };
        Ok(Some(guess))
    }

    fn invent_value(&mut self, arg: &'a Arg, elem: &Elem, global: &Value) -> Result<String> {
        let name = arg.name.as_str();
        let Some((_, lanes)) = elem.vector() else {
            self.bound.push((name, typed("{}")));
            return Ok("all zero".into());
        };
        if let Some(size) = size_named(name, global).filter(|_| lanes == 1) {
            self.bound.push((name, typed(&size)));
            return Ok(size);
        }
        let ones = as_param(arg, &vec!["1"; lanes].join(",")).unwrap_or(1.into());
        self.writer.set(&Address::of(&["params"]), name, ones)?;
        Ok("a parameter".into())
    }

    fn append_pass(self, size: LaunchSize) -> Result<Vec<String>> {
        let writer = &mut *self.writer;
        let passes = Address::of(&["passes"]);
        let pass = passes.index(self.project.passes.len());
        writer.editor.apply(Edit::Append(passes))?;
        writer.set(&pass, "kernel", &self.kernel.name)?;
        writer.set(&pass, "global", size.global)?;
        if let Some(flag) = size.flag {
            writer.attribute(pass.key("global"), flag);
        }
        if let Some(local) = &self.flags.local {
            writer.set_sizes(&pass, "local", local)?;
        }
        self.write_arguments(&pass)
    }

    fn write_arguments(self, pass: &Address) -> Result<Vec<String>> {
        let writer = self.writer;
        let args = pass.key("args");
        for (name, value) in self.bound {
            writer.set(&args, name, value)?;
            if let Some(given) = self.flags.arg(name) {
                writer.attribute(args.key(name), given.place());
            }
        }
        Ok(self.guesses)
    }

    fn make_resource(&mut self, arg: &Arg, size: &LaunchSize) -> Result<()> {
        let table = ResourceTable::new(&arg.name, image_axes(arg)).address;
        if let Some(flag) = &size.flag {
            self.writer.attribute(table.clone(), flag.clone());
        }
        if let ArgKind::Image { accessors, .. } = &arg.kind {
            self.writer.set(&table, "size", reversed(&size.shape))?;
            if let Some(accessor) = accessors.first().filter(|used| **used != Accessor::Float) {
                self.writer
                    .set(&table, "channel", accessor.widest_channel().name())?;
            }
        } else {
            self.writer.set(&table, "shape", size.shape.clone())?;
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
