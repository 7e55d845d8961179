//! What a recorded argument means, given its kernel's signature.

use super::journal::{LaunchInputs, MemoryId, RecordedArgument, RecordedLaunch};
use crate::model::{
    Arg, ArgKind, ChannelOrder, ChannelType, Elem, ImageFormat, ImageKind, Layout, Signature, Space,
};
use crate::project::literal;

const ADDRESSING: [(u32, &str); 5] = [
    (0x1130, "NONE"),
    (0x1131, "CLAMP_TO_EDGE"),
    (0x1132, "CLAMP"),
    (0x1133, "REPEAT"),
    (0x1134, "MIRRORED_REPEAT"),
];
const LINEAR_FILTER: u32 = 0x1141;
const IMAGE_KINDS: [(u32, ImageKind); 5] = [
    (0x10F1, ImageKind::Plane),
    (0x10F2, ImageKind::Volume),
    (0x10F3, ImageKind::Layers),
    (0x10F4, ImageKind::Line),
    (0x10F6, ImageKind::LineOverBuffer),
];

/// Some bytes of a buffer, as a kernel takes them.
#[derive(Clone, Debug, PartialEq)]
pub struct BufferPart {
    pub offset: usize,
    pub size: usize,
    pub whole_size: usize,
    /// `None` for `void`.
    pub elem: Option<Elem>,
    /// Whether it has `bool`s or enums. Memory that nothing wrote may hold values that a file for those may not.
    pub limits_values: bool,
}

#[derive(Clone, Debug)]
pub enum MemoryUse {
    Buffer(BufferPart),
    Image(Layout, ImageKind),
}

#[derive(Clone, Debug)]
pub enum Binding {
    /// It may follow a loop's index.
    Integer(i128),
    /// As TOML.
    Literal(String),
    Memory(MemoryId, MemoryUse),
}

/// A launch that a project can repeat.
pub struct ReplayedLaunch<'a> {
    pub recorded: &'a RecordedLaunch,
    pub inputs: &'a LaunchInputs,
    pub kernel: &'a Signature,
    /// One for each of the kernel's arguments.
    pub(super) bindings: Vec<Binding>,
}

impl<'a> ReplayedLaunch<'a> {
    /// The error says why it cannot be repeated.
    pub fn new(
        recorded: &'a RecordedLaunch,
        inputs: &'a LaunchInputs,
        kernel: &'a Signature,
    ) -> Result<Self, String> {
        if kernel.args.len() != inputs.arguments.len() {
            return Err(
                "its source gives it other arguments than the application's build did".into(),
            );
        }
        let bind = |(arg, given): (&Arg, _)| {
            binding(arg, given).map_err(|why| format!("its argument `{}` {why}", arg.name))
        };
        let bindings = kernel
            .args
            .iter()
            .zip(&inputs.arguments)
            .map(bind)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            recorded,
            inputs,
            kernel,
            bindings,
        })
    }

    pub(super) fn memory_uses(&self) -> impl Iterator<Item = (&Arg, MemoryId, &MemoryUse)> {
        self.kernel
            .args
            .iter()
            .zip(&self.bindings)
            .filter_map(|(arg, binding)| match binding {
                Binding::Memory(id, usage) => Some((arg, *id, usage)),
                Binding::Integer(_) | Binding::Literal(_) => None,
            })
    }
}

fn binding(arg: &Arg, given: &RecordedArgument) -> Result<Binding, String> {
    use RecordedArgument as Given;
    let null = || Binding::Literal("\"NULL\"".into());
    Ok(match (&arg.kind, given) {
        (_, Given::SharedVirtualMemory) => return Err("is shared virtual memory".into()),
        (_, Given::Unset) => return Err("was not set, or was set through an extension".into()),
        (ArgKind::Value(elem), Given::Value(bytes)) if bytes.len() <= elem.size() => {
            value(elem, bytes)
        }
        (
            ArgKind::Pointer {
                space: Space::Local,
                elem,
                ..
            },
            Given::Empty(size),
        ) => Binding::Integer(size.div_ceil(elem.as_ref().map_or(1, Elem::size)) as i128),
        (ArgKind::Pointer { .. }, Given::Empty(_)) => null(),
        (ArgKind::Pointer { .. }, Given::Value(bytes)) if bytes.iter().all(|&byte| byte == 0) => {
            null()
        }
        (
            ArgKind::Pointer { elem, .. },
            &Given::Buffer {
                memory,
                offset,
                size,
                whole_size,
            },
        ) => Binding::Memory(
            memory,
            MemoryUse::Buffer(BufferPart {
                offset,
                size,
                whole_size,
                elem: elem.clone(),
                limits_values: !arg.names.is_empty(),
            }),
        ),
        (
            ArgKind::Image { .. },
            &Given::Image {
                memory,
                kind,
                order,
                channel,
                size,
            },
        ) => Binding::Memory(
            memory,
            image(kind, order, channel, size)
                .ok_or("is a kind of image that clpad does not have")?,
        ),
        (
            ArgKind::Sampler,
            &Given::Sampler {
                normalized,
                addressing,
                filter,
            },
        ) => {
            let (_, address) = ADDRESSING
                .iter()
                .find(|(code, _)| *code == addressing)
                .ok_or("is an unknown kind of sampler")?;
            let filter = if filter == LINEAR_FILTER {
                "LINEAR"
            } else {
                "NEAREST"
            };
            Binding::Literal(format!(
                "{{ normalized = {normalized}, address = \"{address}\", filter = \"{filter}\" }}"
            ))
        }
        _ => return Err(format!("is a {} that clpad cannot pass", arg.type_name())),
    })
}

fn value(elem: &Elem, given: &[u8]) -> Binding {
    let mut bytes = given.to_vec();
    bytes.resize(elem.size(), 0);
    let integer = elem
        .vector()
        .filter(|&(scalar, lanes)| lanes == 1 && !scalar.is_float());
    match integer.and_then(|(scalar, _)| scalar.read(&bytes).whole()) {
        Some(whole) => Binding::Integer(whole),
        None => Binding::Literal(literal(elem, &bytes)),
    }
}

fn image(kind: u32, order: u32, channel: u32, size: [usize; 3]) -> Option<MemoryUse> {
    let &(_, kind) = IMAGE_KINDS.iter().find(|(code, _)| *code == kind)?;
    let format = ImageFormat {
        order: *ChannelOrder::ALL
            .iter()
            .find(|known| known.code() == order)?,
        channel: *ChannelType::ALL
            .iter()
            .find(|known| known.code() == channel)?,
    };
    let shape = size[..kind.axes()].iter().rev().copied().collect();
    Some(MemoryUse::Image(
        Layout::new(format.elem(), shape, Some(format)).ok()?,
        kind,
    ))
}
