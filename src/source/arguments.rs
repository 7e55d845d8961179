//! A kernel's arguments, from what the driver reports and what the source declares.

use super::probe::WantedType;
use crate::model::{ArgKind, Elem, ImageKind, RawArg, RawKernel, Space};
use crate::syntax::print;
use crate::syntax::symbols::{SymbolKind, SymbolTable, TagBody, TypeId, TypeKind};
use crate::syntax::tree::{FunctionDefinition, TypedName};
use std::collections::HashMap;

pub struct SourceArgument<'a> {
    pub raw: RawArg,
    pub parameter: Option<&'a TypedName>,
    pub role: ArgumentRole,
}

pub enum ArgumentRole {
    /// An image, a sampler, or something that cannot be bound.
    Handle(ArgKind),
    /// A pointer to `void` or to an incomplete type.
    Untyped,
    Builtin(Elem),
    Probed(WantedType),
}

pub struct ArgumentReader<'a> {
    symbols: &'a SymbolTable,
    /// The types declared outside functions, by whether they are tags and by name.
    global_types: HashMap<(bool, &'a str), TypeId>,
}

/// The name of the type behind the pointer, if any.
pub fn base_name(arg: &RawArg) -> &str {
    let name = arg.type_name.trim();
    name.strip_suffix('*').unwrap_or(name).trim()
}

impl<'a> ArgumentReader<'a> {
    pub fn new(symbols: &'a SymbolTable) -> Self {
        let types = symbols
            .globals()
            .filter(|symbol| matches!(symbol.kind, SymbolKind::Tag | SymbolKind::Typedef));
        let global_types = types.map(|symbol| {
            (
                (symbol.kind == SymbolKind::Tag, &*symbol.name),
                symbol.type_id,
            )
        });
        Self {
            symbols,
            global_types: global_types.collect(),
        }
    }

    /// `definition` has as many parameters as the kernel.
    pub fn read(
        &self,
        kernel: &RawKernel,
        definition: Option<&'a FunctionDefinition>,
    ) -> Vec<SourceArgument<'a>> {
        let argument = |(index, reported): (usize, &Option<RawArg>)| {
            let parameter = definition.map(|function| &function.parameters()[index]);
            let raw = reported
                .clone()
                .unwrap_or_else(|| self.declared(index, parameter));
            SourceArgument {
                role: self.role(&raw, parameter),
                raw,
                parameter,
            }
        };
        kernel.args.iter().enumerate().map(argument).collect()
    }

    /// What a driver would report, for those that report nothing.
    fn declared(&self, index: usize, parameter: Option<&TypedName>) -> RawArg {
        let own_type = parameter.map(|parameter| parameter.declarator.type_id);
        let qualifiers_of = |id: TypeId| match self.symbols[id].kind {
            TypeKind::Pointer(pointee) => self.symbols[pointee].qualifiers,
            _ => self.symbols[id].qualifiers,
        };
        let qualifiers = own_type.map(qualifiers_of).unwrap_or_default();
        let name = parameter.and_then(|parameter| parameter.declarator.name.as_ref());
        RawArg {
            name: name.map_or(format!("arg{index}"), |name| name.text.to_string()),
            type_name: parameter.map_or("?".into(), print::unqualified_type),
            space: qualifiers.space.unwrap_or(Space::Private),
            is_const: qualifiers.is_const,
            access: qualifiers.access,
        }
    }

    /// A parameter that is an array is a pointer to its items.
    fn pointee(&self, id: TypeId) -> Option<TypeId> {
        match self.symbols[id].kind {
            TypeKind::Pointer(item) | TypeKind::Array { item, .. } => Some(item),
            _ => None,
        }
    }

    fn role(&self, raw: &RawArg, parameter: Option<&TypedName>) -> ArgumentRole {
        let name = base_name(raw);
        if let Some(elem) = Elem::parse(name) {
            return ArgumentRole::Builtin(elem);
        }
        let wanted = self.wanted_type(raw, parameter);
        let resolved_name = match wanted.type_id.map(|id| &self.symbols[id].kind) {
            Some(TypeKind::Builtin(builtin)) => builtin,
            Some(TypeKind::Pipe) => "pipe",
            Some(TypeKind::Tagged(tag)) if matches!(self.symbols[*tag].body, TagBody::Missing) => {
                "void"
            }
            _ => name,
        };
        let reported_name = name.rsplit(' ').next().unwrap_or(name);
        match handle_kind(reported_name, raw).or_else(|| handle_kind(resolved_name, raw)) {
            Some(kind) => ArgumentRole::Handle(kind),
            None if resolved_name == "void" => ArgumentRole::Untyped,
            None => ArgumentRole::Probed(wanted),
        }
    }

    fn wanted_type(&self, raw: &RawArg, parameter: Option<&TypedName>) -> WantedType {
        let name = base_name(raw);
        let (declaration, declared_type) = match parameter {
            Some(parameter) => (
                print::parameter_as(parameter, WantedType::PARAMETER),
                Some(parameter.declarator.type_id),
            ),
            None => (WantedType::named(name).declaration, self.global_type(name)),
        };
        // Without the kernel's own text, a `*` that the driver reports is gone from the declaration already.
        let may_point = parameter.is_some() || !raw.type_name.ends_with('*');
        let pointee = declared_type
            .filter(|_| may_point)
            .and_then(|id| self.pointee(id));
        WantedType {
            name: name.into(),
            declaration,
            is_indirect: pointee.is_some(),
            type_id: pointee.or(declared_type),
        }
    }

    fn global_type(&self, name: &str) -> Option<TypeId> {
        let key = match name.split_once(' ') {
            Some(("struct" | "union" | "enum", tag)) => (true, tag),
            _ => (false, name),
        };
        self.global_types.get(&key).copied()
    }
}

fn handle_kind(type_name: &str, raw: &RawArg) -> Option<ArgKind> {
    let (readable, writable) = raw.access.unwrap_or((true, false));
    let image = |kind| ArgKind::Image {
        kind,
        readable,
        writable,
        accessors: Vec::new(),
    };
    let is_other_image = type_name.starts_with("image1d_") || type_name.starts_with("image2d_");
    if let Some(kind) = ImageKind::ALL
        .into_iter()
        .find(|kind| kind.type_name() == type_name)
    {
        return Some(image(kind));
    }
    match type_name {
        "sampler_t" => Some(ArgKind::Sampler),
        "queue_t" | "pipe" | "?" => Some(ArgKind::Unsupported(type_name.into())),
        _ => is_other_image.then(|| ArgKind::Unsupported(type_name.into())),
    }
}
