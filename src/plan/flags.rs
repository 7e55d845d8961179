//! Writing `--kernel`, `--global`, `--local` and `--arg` into a project's text, so that all else knows only projects.

use super::{OpenData, guess};
use crate::data::{DataFile, DecimalMark, FileFormat, ReadOptions};
use crate::model::{ChannelOrder, ChannelType, Elem, Error, Override, Result, Signature, suggest};
use crate::project::edit::{Address, Edit, Editor, Value, typed, typed_list};
use crate::project::{Call, Project, ResourceKind, relative_to};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchFlags {
    pub kernel: Option<String>,
    pub global: Option<String>,
    pub local: Option<String>,
    pub args: Vec<Override>,
    /// Makes up what is missing, for the window, where each guess gets a control.
    pub invent: bool,
}

impl LaunchFlags {
    pub fn is_empty(&self) -> bool {
        self.kernel.is_none()
            && self.global.is_none()
            && self.local.is_none()
            && self.args.is_empty()
    }

    /// The data files that `--arg` names.
    pub fn files(&self) -> Vec<PathBuf> {
        let file = |given: &Override| Some(split_file(&given.value)?.0);
        self.args.iter().filter_map(file).collect()
    }

    /// The last `--arg` of this name.
    pub(super) fn arg(&self, name: &str) -> Option<&str> {
        Override::find(&self.args, name)
    }
}

pub struct Guessed {
    pub text: String,
    pub guesses: Vec<String>,
}

pub(super) struct Writer<'a> {
    pub editor: Editor,
    pub folder: &'a Path,
    pub open: OpenData<'a>,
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
    let mut writer = Writer {
        editor: Editor::new(text)?,
        folder,
        open,
    };
    let guesses = if project.passes.is_empty() {
        guess::write_pass(&mut writer, project, kernels, flags)?
    } else {
        writer.override_with(project, flags)?;
        Vec::new()
    };
    Ok(Guessed {
        text: writer.editor.text(),
        guesses,
    })
}

/// `64x48` as well as `64,48`.
pub(super) fn sizes(text: &str) -> Value {
    let is_plain = text
        .split(['x', 'X', '×'])
        .all(|part| part.trim().parse::<u64>().is_ok())
        && !text.starts_with("0x");
    typed_list(&if is_plain {
        text.replace(['x', 'X', '×'], ",")
    } else {
        text.into()
    })
}

/// A typed value for `args`: `1,2,3` is a list.
pub(super) fn argument(text: &str) -> Value {
    let list = typed_list(text);
    if text.trim_start().starts_with('{') || list.as_array().is_some_and(|list| list.len() == 1) {
        typed(text)
    } else {
        list
    }
}

/// Splits `photo.png:FLOAT` into the file and what is said of it.
fn split_file(value: &str) -> Option<(PathBuf, FileFormat, Vec<&str>)> {
    let mut ends = value
        .match_indices(':')
        .map(|(at, _)| at)
        .chain([value.len()]);
    let (end, format) =
        ends.find_map(|end| Some((end, FileFormat::of(Path::new(&value[..end]))?)))?;
    Some((
        value[..end].into(),
        format,
        value[end..].split(':').skip(1).collect(),
    ))
}

impl Writer<'_> {
    pub fn set(&mut self, table: &Address, key: &str, value: impl Into<Value>) -> Result<()> {
        self.editor.apply(Edit::Set(table.key(key), value.into()))
    }

    /// Writes a resource from an `--arg` value, and gives its number of axes.
    pub fn resource(
        &mut self,
        name: &str,
        value: &str,
        image_axes: Option<usize>,
    ) -> Result<usize> {
        let is_image = image_axes.is_some();
        let (section, size_key) = if is_image {
            ("images", "size")
        } else {
            ("buffers", "shape")
        };
        let table = Address::of(&[section, name]);
        for key in [
            "file", "array", "format", "decimal", "init", "seed", size_key,
        ] {
            self.editor.apply(Edit::Remove(table.key(key)))?;
        }
        if let Some((init @ ("zeros" | "random" | "range"), shape)) = value.split_once(':') {
            let shape = sizes(shape);
            let axes = shape.as_array().map_or(1, |list| list.len());
            self.set(&table, size_key, shape)?;
            self.set(&table, "init", init)?;
            return Ok(axes);
        }
        let (path, format, extras) = split_file(value).ok_or_else(|| {
            Error::input(format!("`{value}` names no data that clpad knows")).help(format!(
                "give zeros:SHAPE, random:SHAPE, range:SHAPE, or a file that ends in {}",
                FileFormat::EXTENSIONS.join(", ")
            ))
        })?;
        self.set(&table, "file", relative_to(&path, self.folder))?;
        let mut options = ReadOptions {
            resource: name.into(),
            ..ReadOptions::default()
        };
        for extra in extras {
            let is_channel = ChannelType::ALL
                .iter()
                .any(|channel| channel.name().eq_ignore_ascii_case(extra));
            let is_order = ChannelOrder::ALL.iter().any(|order| order.name() == extra);
            match extra {
                _ if is_image && is_channel => self.set(&table, "channel", extra),
                _ if is_image && is_order => self.set(&table, "order", extra),
                _ if extra.starts_with(|c: char| c.is_ascii_digit()) => {
                    self.set(&table, size_key, sizes(extra))
                }
                "," | "." => {
                    options.decimal = Some(if extra == "," {
                        DecimalMark::Comma
                    } else {
                        DecimalMark::Point
                    });
                    self.set(&table, "decimal", extra)
                }
                _ if format == FileFormat::Npz && Elem::parse(extra).is_none() => {
                    options.array = Some(extra.into());
                    self.set(&table, "array", extra)
                }
                _ => self.set(&table, "type", extra),
            }?;
        }
        let (_, file) = (self.open)(&path, &options)?;
        Ok(match &*file {
            DataFile::Array(layout, _)
                if image_axes.is_some_and(|axes| layout.shape.len() == axes + 1) =>
            {
                if let Some(order) =
                    ["R", "RG", "RGB", "RGBA"].get(layout.extent()[0].wrapping_sub(1))
                {
                    self.set(&table, "order", *order)?;
                }
                layout.shape.len() - 1
            }
            other => other.axes(),
        })
    }

    fn override_with(&mut self, project: &Project, flags: &LaunchFlags) -> Result<()> {
        let is_meant = |call: &Call| {
            flags
                .kernel
                .as_ref()
                .is_none_or(|kernel| *call.kernel == *kernel)
        };
        let meant: Vec<usize> = (0..project.passes.len())
            .filter(|&at| project.passes[at].call().is_some_and(is_meant))
            .collect();
        let pass = || match meant[..] {
            [only] => Ok(Address::of(&["passes"]).index(only)),
            _ => Err(Error::input("the flags do not say which pass they change")
                .help("name its kernel with --kernel, or edit the project")),
        };
        for (key, given) in [("global", &flags.global), ("local", &flags.local)] {
            if let Some(given) = given {
                self.set(&pass()?, key, sizes(given))?;
            }
        }
        if flags.kernel.is_some() {
            pass()?;
        }
        for Override { name, value } in &flags.args {
            match project.resource(name).map(|resource| &resource.kind) {
                Some(ResourceKind::Image { .. }) => _ = self.resource(name, value, Some(2))?,
                Some(_) => _ = self.resource(name, value, None)?,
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
}
