//! Kernels' signatures, from the driver's list, the source's tree and the types that a probe resolved.

use super::arguments::{ArgumentReader, ArgumentRole, SourceArgument, base_name};
use super::bundle::Bundle;
use super::calls::CallIndex;
use super::log::registers;
use super::probe::{Obstacle, OpaquePart, ResolvedType, WantedType};
use crate::model::{Arg, ArgKind, Diagnostic, Elem, RawArg, RawKernel, Severity, Signature, Space};
use crate::syntax::Span;
use crate::syntax::tree::TranslationUnit;
use std::collections::{HashMap, HashSet};

pub struct ProgramInterface<'a> {
    bundle: &'a Bundle,
    unit: &'a TranslationUnit,
    calls: CallIndex<'a>,
    /// In the source's order.
    kernels: Vec<KernelInterface<'a>>,
}

struct KernelInterface<'a> {
    raw: &'a RawKernel,
    /// Its position in the call graph, if its definition could be read.
    function: Option<usize>,
    arguments: Vec<SourceArgument<'a>>,
}

impl<'a> ProgramInterface<'a> {
    pub fn new(bundle: &'a Bundle, unit: &'a TranslationUnit, reported: &'a [RawKernel]) -> Self {
        let calls = CallIndex::new(unit.functions());
        let reader = ArgumentReader::new(&unit.symbols);
        let kernel = |raw: &'a RawKernel| {
            let function = calls.named(&raw.name, raw.args.len()).next();
            let arguments = reader.read(raw, function.map(|function| calls.definition(function)));
            KernelInterface {
                raw,
                function,
                arguments,
            }
        };
        let mut kernels: Vec<_> = reported.iter().map(kernel).collect();
        kernels.sort_by_key(|kernel| kernel.function.unwrap_or(usize::MAX));
        Self {
            bundle,
            unit,
            calls,
            kernels,
        }
    }

    /// The types that only a probe can resolve, each once.
    pub fn wanted_types(&self) -> Vec<WantedType> {
        let mut seen = HashSet::new();
        let arguments = self.kernels.iter().flat_map(|kernel| &kernel.arguments);
        let first_use = |argument: &'_ SourceArgument<'_>| match &argument.role {
            ArgumentRole::Probed(wanted) if seen.insert(wanted.declaration.clone()) => {
                Some(wanted.clone())
            }
            _ => None,
        };
        arguments.filter_map(first_use).collect()
    }

    /// `resolved` has an entry for each of [`Self::wanted_types`]. `log` is the driver's.
    pub fn signatures(
        &self,
        program: &str,
        resolved: &[ResolvedType],
        log: &str,
    ) -> Vec<Signature> {
        let declarations = self
            .wanted_types()
            .into_iter()
            .map(|wanted| wanted.declaration);
        let types: HashMap<String, &ResolvedType> = declarations.zip(resolved).collect();
        let signature = |kernel: &KernelInterface<'_>| Signature {
            name: kernel.raw.name.clone(),
            program: program.into(),
            args: (0..kernel.arguments.len())
                .map(|index| self.arg(kernel, index, &types))
                .collect(),
            limits: kernel.raw.limits.clone(),
            registers: registers(log, &kernel.raw.name),
            axes: kernel
                .function
                .and_then(|function| self.calls.axes(function)),
        };
        self.kernels.iter().map(signature).collect()
    }

    fn arg(
        &self,
        kernel: &KernelInterface<'_>,
        index: usize,
        types: &HashMap<String, &ResolvedType>,
    ) -> Arg {
        let argument = &kernel.arguments[index];
        match &argument.role {
            ArgumentRole::Handle(kind) => {
                let mut kind = kind.clone();
                if let (ArgKind::Image { accessors, .. }, Some(function)) =
                    (&mut kind, kernel.function)
                {
                    *accessors = self.calls.accessors(function, index);
                }
                Arg::new(&argument.raw.name, kind)
            }
            ArgumentRole::Untyped => data_arg(&argument.raw, None),
            ArgumentRole::Builtin(elem) => data_arg(&argument.raw, Some(elem.clone())),
            ArgumentRole::Probed(wanted) => {
                let resolved = types[&wanted.declaration];
                let warning = |part| self.warning(argument, part, resolved.elem.is_some());
                Arg {
                    names: resolved.names.clone(),
                    warnings: resolved.opaque_parts.iter().map(warning).collect(),
                    ..data_arg(&argument.raw, resolved.elem.clone())
                }
            }
        }
    }

    fn warning(
        &self,
        argument: &SourceArgument<'_>,
        part: &OpaquePart,
        is_bytes: bool,
    ) -> Diagnostic {
        let OpaquePart {
            path,
            obstacle,
            span,
        } = part;
        let name = &argument.raw.name;
        let (treatment, help) = if is_bytes {
            (
                "is passed as bytes",
                "give it as { bytes = […] }, or from a raw file",
            )
        } else {
            (
                "has no element type",
                "give its buffer a type, as in type = \"uchar\"",
            )
        };
        let mut message = format!("`{name}{path}` {treatment}: {obstacle}");
        let mut span = span.or(argument.parameter.map(|parameter| parameter.span));
        if matches!(obstacle, Obstacle::Unreadable | Obstacle::NotInSource) {
            let mut errors = self.unit.errors.iter();
            let follows_declaration =
                |at: Span| span.is_none_or(|span| at.file == span.file && at.start >= span.start);
            if let Some(error) = errors.find(|error| follows_declaration(error.span)) {
                message += &format!(" ({})", error.message);
                span = Some(error.span);
            }
        }
        Diagnostic {
            place: span.and_then(|span| self.bundle.place_of(span)),
            ..Diagnostic::new(Severity::Warning, message).help(help)
        }
    }
}

/// A value or a pointer.
fn data_arg(raw: &RawArg, elem: Option<Elem>) -> Arg {
    let is_renamed = elem
        .as_ref()
        .is_some_and(|elem| elem.to_string() != base_name(raw));
    let kind = match (raw.space, elem) {
        (Space::Private, Some(elem)) => ArgKind::Value(elem),
        (Space::Private, None) => ArgKind::Unsupported(raw.type_name.clone()),
        (space, elem) => ArgKind::Pointer {
            space,
            elem,
            writable: space == Space::Global && !raw.is_const,
        },
    };
    Arg {
        declared: is_renamed.then(|| raw.type_name.clone()),
        ..Arg::new(&raw.name, kind)
    }
}
