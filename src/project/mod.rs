//! The project file: its meaning as types, reading it with a place for every mistake, and editing it in place.

mod checks;
pub mod edit;
mod literal;
mod names;
mod node;
mod params;
mod passes;
mod places;
mod read;
mod resources;
#[cfg(test)]
mod tests;

pub use checks::{Check, CheckAgainst};
pub use literal::literal;
pub use params::{Drag, Param, ParamControl, ParamSource, ParamValue};
pub use passes::{ArgValue, Call, CopyEnds, Pass, PassBody};
pub use places::{Rewrite, flag_place};
pub use read::{parse, parse_generated, parse_rewritten};
pub use resources::{Init, Resource, ResourceKind, Viewed};

use crate::expr::{Expr, Value};
use crate::model::{PassId, PerResource, Spanned, paths};
use std::path::{Path, PathBuf};

/// The newest project format that this release reads.
pub const FORMAT: i64 = 1;

/// An expression with its place.
pub type Term = Spanned<Expr>;
pub type Name = Spanned<String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    pub title: Option<String>,
    pub description: Option<String>,
    /// What its paths are relative to.
    pub folder: PathBuf,
    /// There is at least one. `[program]` comes first.
    pub programs: Vec<ProgramSources>,
    pub params: Vec<Param>,
    pub resources: PerResource<Resource>,
    pub passes: Vec<Pass>,
    pub checks: Vec<Check>,
    pub tune: Option<Tune>,
    pub view: View,
}

/// What `[program]` is called where a name is needed.
pub const MAIN_PROGRAM: &str = "main";

#[derive(Clone, Debug, PartialEq)]
pub struct ProgramSources {
    pub name: Name,
    pub sources: Vec<Spanned<PathBuf>>,
    pub include: Vec<PathBuf>,
    pub options: Option<Name>,
    pub defines: Vec<(String, Name)>,
}

/// An entry of a list of values.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Number(Value),
    Expr(Box<Term>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tune {
    pub params: Vec<Name>,
    pub constraints: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ViewMode {
    Image,
    Table,
    Plot,
    Points,
}

impl ViewMode {
    pub const ALL: [Self; 4] = [Self::Image, Self::Table, Self::Plot, Self::Points];

    pub fn name(self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Table => "table",
            Self::Plot => "plot",
            Self::Points => "points",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub show: Option<Name>,
    pub mode: Option<ViewMode>,
    /// Whether the window starts playing frames.
    pub play: bool,
    pub range: Option<(f64, f64)>,
}

impl Project {
    pub fn param(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| *param.name == name)
    }

    pub fn resource(&self, name: &str) -> Option<&Resource> {
        self.resources
            .iter()
            .find(|resource| *resource.name == name)
    }

    /// `stem`, with a number after it if a resource or a parameter has that name.
    pub fn free_name(&self, stem: &str) -> String {
        let mut name = stem.to_owned();
        let mut number = 1;
        while self.resource(&name).is_some() || self.param(&name).is_some() {
            number += 1;
            name = format!("{stem}{number}");
        }
        name
    }

    /// Every pass, each loop before the passes in it.
    pub fn all_passes(&self) -> typed_index_collections::TiVec<PassId, &Pass> {
        self.passes.iter().flat_map(Pass::flatten).collect()
    }

    /// Where each of [`Self::all_passes`] stands in the file.
    pub fn pass_addresses(&self) -> Vec<edit::Address> {
        fn walk(passes: &[Pass], list: &edit::Address, out: &mut Vec<edit::Address>) {
            for (at, pass) in passes.iter().enumerate() {
                out.push(list.index(at));
                if let PassBody::Loop(inner) = &*pass.body {
                    walk(inner, &list.index(at).key("passes"), out);
                }
            }
        }
        let mut out = Vec::new();
        walk(&self.passes, &edit::Address::of(&["passes"]), &mut out);
        out
    }
}

/// `path` as a project in `folder` writes it: relative where it is inside, and otherwise absolute.
pub fn relative_to(path: &Path, folder: &Path) -> String {
    let absolute =
        |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or(path.into());
    let path = absolute(path);
    let written = paths::within(&path, &absolute(folder)).unwrap_or(path);
    written
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// The project of a source file, before its kernels are known.
pub fn bare_stub(source: &Path) -> String {
    let name = edit::Value::from(&*source.file_name().unwrap_or_default().to_string_lossy());
    format!("format = {FORMAT}\n\n[program]\nsources = [{name}]\n")
}
