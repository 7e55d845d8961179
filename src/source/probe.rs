//! Asking the compiler what a type really is, with a kernel that writes out sizes, offsets and type codes.

use super::bundle::rewrite;
use super::outline::{Branch, Outline, Record};
use super::registers;
use crate::model::{
    Arg, ArgKind, Elem, Field, Program, RawArg, RawKernel, Scalar, Signature, Space, StructType,
    limits,
};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Arc;

/// Resolved types by their spelling. One that is missing is incomplete, or `void`.
pub type Types = BTreeMap<String, Elem>;

const FIRST_RECORD_CODE: usize = 1000;

pub struct Probe<'a> {
    pub program: Program,
    /// How many `uint`s the kernel writes.
    pub count: usize,
    records: &'a [Record],
    /// Where each record's answers start.
    starts: Vec<usize>,
    names: &'a [String],
}

fn guarded(branch: Branch, code: &str, otherwise: &str) -> String {
    branch.map_or(code.into(), |branch| {
        format!("#ifdef CLPAD_BRANCH_{branch}\n{code}#else\n{otherwise}#endif\n")
    })
}

/// Defines `CLPAD_CODE(T)`: 1 and up for a built-in type, [`FIRST_RECORD_CODE`] and up for a record, else 0.
fn type_code_macro(records: &[Record]) -> String {
    let test = |spelling: &str, code: usize| format!("CLPAD_IS(T, {spelling}) ? {code} : ");
    let (mut text, mut chain) = (
        String::from("#define CLPAD_IS __builtin_types_compatible_p\n"),
        test("signed char", 1),
    );
    let (mut doubles, mut halves) = (String::new(), String::new());
    for (elem, code) in Elem::builtins().zip(1..) {
        let group = match elem {
            Elem::Vector(Scalar::F64, _) => &mut doubles,
            Elem::Vector(Scalar::F16, 2..) => &mut halves,
            _ => &mut chain,
        };
        *group += &test(&elem.to_string(), code);
    }
    for (bits, tests) in [(64, doubles), (16, halves)] {
        let _ = write!(
            text,
            "#ifdef cl_khr_fp{bits}\n#pragma OPENCL EXTENSION cl_khr_fp{bits} : enable\n"
        );
        let _ = write!(
            text,
            "#define CLPAD_FP{bits}(T) {tests}\n#else\n#define CLPAD_FP{bits}(T)\n#endif\n"
        );
        let _ = write!(chain, "CLPAD_FP{bits}(T) ");
    }
    for (record, code) in records.iter().zip(FIRST_RECORD_CODE..) {
        let name = format!("#define CLPAD_RECORD_{code}(T)");
        text += &guarded(
            record.branch,
            &format!("{name} {}\n", test(&record.spelling, code)),
            &format!("{name}\n"),
        );
        let _ = write!(chain, "CLPAD_RECORD_{code}(T) ");
    }
    text + &format!("#define CLPAD_CODE(T) ({chain}0)\n")
}

impl<'a> Probe<'a> {
    pub const KERNEL: &'static str = "clpad_probe";

    /// A probe for `names`. Without `records`, every struct resolves to its bytes.
    pub fn new(
        program: &Program,
        outline: &'a Outline,
        names: &'a [String],
        with_records: bool,
    ) -> Self {
        let records = if with_records {
            &outline.records[..]
        } else {
            &[]
        };
        let mut count = 0;
        let answer = |count: &mut usize, value: String| {
            *count += 1;
            format!("clpad_out[{}] = {value};\n", *count - 1)
        };
        let (mut body, mut starts) = (String::new(), Vec::new());
        for name in names {
            body += &answer(&mut count, format!("sizeof({name})"));
            body += &answer(&mut count, format!("CLPAD_CODE(__typeof__({name}))"));
        }
        for Record {
            spelling,
            branch,
            members,
            ..
        } in records
        {
            starts.push(count);
            let mut code = answer(&mut count, format!("sizeof({spelling})"));
            for member in members {
                let part = |axes: usize| {
                    format!("(({spelling}*)0)->{}{}", member.name, "[0]".repeat(axes))
                };
                let mut lines = answer(
                    &mut count,
                    format!("__builtin_offsetof({spelling}, {})", member.name),
                );
                lines += &answer(
                    &mut count,
                    format!("CLPAD_CODE(__typeof__({}))", part(member.axes)),
                );
                lines.extend(
                    (0..=member.axes)
                        .map(|axes| answer(&mut count, format!("sizeof({})", part(axes)))),
                );
                code += &guarded(member.branch, &lines, "");
            }
            body += &guarded(*branch, &code, "");
        }
        let mark = |(text, starts): (&Arc<str>, &Vec<(usize, usize)>)| {
            rewrite(
                text,
                starts
                    .iter()
                    .map(|&(at, branch)| (at..at, format!("#define CLPAD_BRANCH_{branch}\n")))
                    .collect(),
            )
        };
        let epilogue = format!(
            "{}__kernel void {}(__global uint* clpad_out) {{\n{body}}}\n",
            type_code_macro(records),
            Self::KERNEL
        );
        let files = program
            .files
            .iter()
            .zip(&outline.branches)
            .map(mark)
            .collect();
        let options = program.options.replace("-Werror", "");
        Self {
            program: Program {
                files,
                epilogue,
                options,
                ..program.clone()
            },
            count,
            records,
            starts,
            names,
        }
    }

    pub fn read(&self, answers: &[u32]) -> Types {
        let answers: Vec<usize> = answers.iter().map(|&answer| answer as usize).collect();
        let mut done = vec![None; self.records.len()];
        let resolve = |(name, pair): (&String, &[usize])| {
            (
                name.clone(),
                self.elem(name, pair[0], pair[1], &answers, &mut done, 0),
            )
        };
        self.names
            .iter()
            .zip(answers.chunks_exact(2))
            .filter(|(_, pair)| pair[0] > 0)
            .map(resolve)
            .collect()
    }

    fn elem(
        &self,
        name: &str,
        size: usize,
        code: usize,
        answers: &[usize],
        done: &mut [Option<Elem>],
        depth: usize,
    ) -> Elem {
        let found = match code.checked_sub(FIRST_RECORD_CODE) {
            Some(index) if index < done.len() && depth < limits::STRUCT_DEPTH => {
                if done[index].is_none() {
                    done[index] = Some(self.record(index, answers, done, depth));
                }
                done[index].clone()
            }
            _ => code
                .checked_sub(1)
                .and_then(|index| Elem::builtins().nth(index)),
        };
        found
            .filter(|elem| elem.size() == size)
            .unwrap_or_else(|| Elem::opaque(name, size))
    }

    fn record(
        &self,
        index: usize,
        answers: &[usize],
        done: &mut [Option<Elem>],
        depth: usize,
    ) -> Elem {
        let Record { name, members, .. } = &self.records[index];
        let (size, mut rest) = (
            answers[self.starts[index]],
            &answers[self.starts[index] + 1..],
        );
        let (mut fields, mut end) = (Vec::new(), 0);
        for member in members {
            let (offset, code, sizes) = (rest[0], rest[1], &rest[2..member.axes + 3]);
            rest = &rest[member.axes + 3..];
            // A field in a branch that is not compiled answers nothing.
            if !sizes.contains(&0) && offset >= end && offset + sizes[0] <= size {
                let elem = self.elem("bytes", sizes[member.axes], code, answers, done, depth + 1);
                let dims = sizes.windows(2).map(|pair| pair[0] / pair[1]).collect();
                fields.push(Field {
                    name: member.name.clone(),
                    offset,
                    elem,
                    dims,
                });
                end = offset + sizes[0];
            }
        }
        match fields.is_empty() {
            true => Elem::opaque(name, size),
            false => Elem::Struct(Arc::new(StructType {
                name: name.clone(),
                size,
                fields,
            })),
        }
    }
}

/// The driver's description of each argument, else the text's.
fn raw_args(kernel: &RawKernel, outline: &Outline) -> Vec<RawArg> {
    let text = outline
        .kernels
        .iter()
        .find(|text| text.name == kernel.name && text.args.len() == kernel.args.len());
    let unknown = |at| RawArg {
        name: format!("arg{at}"),
        type_name: "?".into(),
        space: Space::Private,
        is_const: false,
        access: None,
    };
    let describe = |(at, arg): (usize, &Option<RawArg>)| {
        arg.clone()
            .or_else(|| Some(text?.args[at].clone()))
            .unwrap_or_else(|| unknown(at))
    };
    kernel.args.iter().enumerate().map(describe).collect()
}

/// The type behind the pointer, if any.
fn base_name(arg: &RawArg) -> &str {
    arg.type_name
        .trim()
        .strip_suffix('*')
        .unwrap_or(&arg.type_name)
        .trim()
}

/// The kind of an argument that holds no data: an image, a sampler, or something that cannot be bound.
fn handle_kind(arg: &RawArg, outline: &Outline) -> Option<ArgKind> {
    let first = base_name(arg).rsplit(' ').next();
    let chain = std::iter::successors(first, |name| outline.aliases.get(*name).map(String::as_str));
    let (readable, writable) = arg.access.unwrap_or((true, false));
    chain.take(8).find_map(|name| match name {
        "sampler_t" => Some(ArgKind::Sampler),
        "image1d_t" | "image2d_t" | "image3d_t" => Some(ArgKind::Image {
            axes: usize::from(name.as_bytes()[5] - b'0'),
            readable,
            writable,
            accessors: Vec::new(),
        }),
        "queue_t" | "pipe" | "?" => Some(ArgKind::Unsupported(name.into())),
        _ if ["image1d_", "image2d_"]
            .iter()
            .any(|lead| name.starts_with(lead)) =>
        {
            Some(ArgKind::Unsupported(name.into()))
        }
        _ => None,
    })
}

/// The type names that only a probe can resolve.
pub fn unresolved_types(kernels: &[RawKernel], outline: &Outline) -> Vec<String> {
    let args = kernels.iter().flat_map(|kernel| raw_args(kernel, outline));
    let names = args
        .filter(|arg| handle_kind(arg, outline).is_none())
        .map(|arg| base_name(&arg).to_owned());
    names
        .filter(|name| name != "void" && Elem::parse(name).is_none())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

pub fn signature(kernel: &RawKernel, outline: &Outline, types: &Types, log: &str) -> Signature {
    let text = outline.kernels.iter().find(|text| text.name == kernel.name);
    let resolve = |raw: RawArg| {
        let base = base_name(&raw);
        let elem = Elem::parse(base)
            .or_else(|| types.get(base).cloned())
            .filter(Elem::is_listable);
        let declared = elem
            .as_ref()
            .filter(|elem| elem.to_string() != base)
            .map(|_| raw.type_name.clone());
        let mut kind = handle_kind(&raw, outline).unwrap_or_else(|| match (raw.space, elem) {
            (Space::Private, Some(elem)) => ArgKind::Value(elem),
            (Space::Private, None) => ArgKind::Unsupported(raw.type_name.clone()),
            (space, elem) => ArgKind::Pointer {
                space,
                elem,
                writable: space == Space::Global && !raw.is_const,
            },
        });
        if let ArgKind::Image { accessors, .. } = &mut kind {
            let calls = text
                .iter()
                .flat_map(|text| &text.accessors)
                .filter(|(image, _)| *image == raw.name);
            accessors.extend(
                calls
                    .filter_map(|(_, ending)| crate::model::Accessor::of_suffix(ending))
                    .collect::<BTreeSet<_>>(),
            );
        }
        Arg {
            declared,
            ..Arg::new(raw.name, kind)
        }
    };
    Signature {
        name: kernel.name.clone(),
        args: raw_args(kernel, outline).into_iter().map(resolve).collect(),
        limits: kernel.limits.clone(),
        registers: registers(log, &kernel.name),
        axes: text.and_then(|text| text.axes),
    }
}
