//! Building rewritten kernels beside the project's own.

use super::compiled::Compiled;
use super::session::Session;
use crate::model::{
    Diagnostic, Elem, Error, ErrorKind, KernelLimits, Key, Place, Program, Result, Severity,
};
use crate::plan::{Resolved, likely_local};
use crate::protocol::calls::{BuildBinary, BuildVariant, ChosenGroupSize};
use crate::source::WantedType;
use crate::syntax::symbols::{SymbolKind, TagId, TypeKind};
use crate::trace::{self, Detail, RecordingKernel, Untraceable};
use std::collections::HashMap;
use std::sync::Arc;

/// With more registers than this, NVIDIA's largest work-groups would not launch.
const NVIDIA_REGISTERS: &str = " -cl-nv-maxrregcount=64";

/// A kernel that records itself, built for one session.
#[derive(Debug)]
pub struct Recorder {
    pub kernel: Arc<RecordingKernel>,
    pub key: Key,
    /// The layouts of the structs that it uses, where the compiler tells them.
    pub structs: HashMap<TagId, Elem>,
}

impl Compiled {
    pub fn place_of_kernel(&self, kernel: &str) -> Option<Place> {
        let function = self
            .syntax
            .functions()
            .find(|function| function.name() == kernel)?;
        self.bundle.place_of(function.declarator.span)
    }

    pub(super) fn refusal(&self, why: Untraceable, fallback: Option<Place>) -> Error {
        let mut error = Error::input(why.reason);
        let own = why.span.and_then(|span| self.bundle.place_of(span));
        error.main.place = own.or(fallback);
        error
    }

    /// C++ may parse as C and still mean something else.
    pub(super) fn check_language(&self) -> Result<(), Untraceable> {
        let mut options = self.bundle.program.options.split_whitespace();
        let standard = options.rfind(|option| option.starts_with("-cl-std="));
        match standard.is_some_and(|standard| standard.contains("++")) {
            true => Err(Untraceable {
                reason: "it is C++ for OpenCL".into(),
                span: self.syntax.errors.first().map(|error| error.span),
            }),
            false => Ok(()),
        }
    }

    /// `None` for a struct that has no name outside its function.
    fn wanted_struct(&self, tag: TagId) -> Option<WantedType> {
        let symbols = &self.syntax.symbols;
        let symbol = symbols.globals().find(|symbol| {
            let is_type = matches!(symbol.kind, SymbolKind::Typedef | SymbolKind::Tag);
            is_type && symbols[symbol.type_id].kind == TypeKind::Tagged(tag)
        })?;
        let name = match symbol.kind {
            SymbolKind::Tag => format!("{} {}", symbols[tag].kind.keyword(), symbol.name),
            _ => symbol.name.to_string(),
        };
        Some(WantedType {
            type_id: Some(symbol.type_id),
            ..WantedType::named(&name)
        })
    }
}

impl Session {
    pub fn build_recorder(
        &mut self,
        compiled: &Compiled,
        kernel: &str,
        detail: Detail,
    ) -> Result<Recorder> {
        let place = || compiled.place_of_kernel(kernel);
        let (tool, done) = match detail {
            Detail::Counts => ("a profile", "profiled"),
            Detail::Steps | Detail::Operands => ("the debugger", "traced"),
        };
        let rewritten = compiled
            .check_language()
            .and_then(|()| trace::rewrite(&compiled.syntax, kernel, detail))
            .map_err(|why| {
                let error = compiled.refusal(why, place());
                error
                    .context(format_args!("`{kernel}` cannot be {done}"))
                    .help(format!(
                        "{tool} needs plain OpenCL C; printf and timing still work in this kernel"
                    ))
            })?;
        let mut options = String::new();
        if self.device.info.has("cl_nv_compiler_options") {
            options += NVIDIA_REGISTERS;
        }
        let built =
            self.build_variant(compiled, &rewritten.source, RecordingKernel::NAME, &options)?;
        let key = built.map_err(|mut error| {
            error.main.place = place();
            error
                .context(format_args!("`{kernel}` cannot be {done}"))
                .help("this is a gap in clpad, or in the driver; try another device")
        })?;
        let shown_structs = match detail {
            Detail::Counts => Vec::new(),
            Detail::Steps | Detail::Operands => rewritten.map.structs(),
        };
        Ok(Recorder {
            structs: self.struct_layouts(compiled, &shown_structs)?,
            kernel: rewritten.into(),
            key,
        })
    }

    /// A launch's local size. Where it gives none, it is the driver's choice for a trivial kernel, if this one can take that.
    pub fn group_size(&mut self, sizes: &Resolved, limits: &KernelLimits) -> Result<[usize; 3]> {
        let padded = |local: &[usize]| [0, 1, 2].map(|axis| local.get(axis).copied().unwrap_or(1));
        if let Some(local) = &sizes.local {
            return Ok(padded(local));
        }
        let global = sizes.global.clone();
        let chosen = self
            .ask(ChosenGroupSize { global })?
            .map(|size| size as usize);
        match (1..=limits.max_work_group_size).contains(&chosen.iter().product()) {
            true => Ok(chosen),
            false => Ok(padded(&likely_local(
                &sizes.global,
                limits.max_work_group_size,
            ))),
        }
    }

    /// The driver's binary of a program, and its log. The binary is empty if the program does not build.
    pub fn build_binary(&mut self, program: Program) -> Result<(Vec<u8>, String)> {
        let sources = self.supply.offer(program);
        let (built, binary) = self.ask(BuildBinary { sources })?;
        Ok((binary.into_vec(), built.log))
    }

    /// The inner error is for a source that the compiler refuses.
    pub(super) fn build_variant(
        &mut self,
        compiled: &Compiled,
        source: &str,
        kernel: &str,
        more_options: &str,
    ) -> Result<Result<Key>> {
        // Its warnings are no fault of the user's source.
        let options = compiled.bundle.program.options.split(' ');
        let options: Vec<&str> = options
            .filter(|option| !option.starts_with("-Werror"))
            .collect();
        let program = Program {
            files: vec![source.into()],
            roots: vec![0],
            options: format!("{} -w{more_options}", options.join(" ")),
            ..Program::default()
        };
        let key = Key::of(&program);
        if self.builds.variants.contains(&key) {
            return Ok(Ok(key));
        }
        (self.control.progress)("Building", 0.0);
        let sources = self.supply.offer(program);
        let kernel = kernel.into();
        let built = self.ask(BuildVariant {
            key,
            sources,
            kernel,
        })?;
        if built.kernels.is_none() {
            let mut error = Error::new(ErrorKind::Build, "it does not build once it is rewritten");
            let first = built.log.lines().find(|line| line.contains("error"));
            error.related = Vec::from_iter(first.map(|line| Diagnostic::new(Severity::Note, line)));
            error.log = built.log;
            return Ok(Err(error));
        }
        self.builds.variants.insert(key);
        Ok(Ok(key))
    }

    fn struct_layouts(
        &mut self,
        compiled: &Compiled,
        tags: &[TagId],
    ) -> Result<HashMap<TagId, Elem>> {
        let named = tags
            .iter()
            .filter_map(|&tag| Some((tag, compiled.wanted_struct(tag)?)));
        let (tags, wanted): (Vec<TagId>, Vec<WantedType>) = named.unzip();
        let resolved = self.resolve_types(&compiled.bundle.program, &compiled.syntax, &wanted)?;
        let layouts = tags.into_iter().zip(resolved);
        Ok(layouts
            .filter_map(|(tag, resolved)| Some((tag, resolved.elem?)))
            .collect())
    }
}
