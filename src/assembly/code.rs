//! One kernel's compiled code.

use super::occupancy::Occupancy;
use crate::model::{Program, units};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Ptx,
    Sass,
    Amdgpu,
    X86,
}

/// `file` is an index into the program's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    pub file: usize,
    pub line: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    /// What jumps or calls know it by.
    pub label: Option<String>,
    pub text: String,
    /// `None` for the compiler's own code.
    pub source: Option<SourceLine>,
}

/// What a kernel holds on to while it runs. `None` where the compiler does not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CodeResources {
    /// For each work-item.
    pub registers: Option<u32>,
    /// For each wavefront.
    pub scalar_registers: Option<u32>,
    pub spill_bytes: Option<u64>,
    /// For each work-item, with the spills.
    pub private_bytes: Option<u64>,
    /// For each work-group.
    pub local_bytes: Option<u64>,
    pub occupancy: Option<Occupancy>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KernelCode {
    pub name: String,
    pub language: Language,
    /// With those of the functions that it calls, after its own.
    pub instructions: Vec<Instruction>,
    pub resources: CodeResources,
    /// The local size, if the code is made for just one.
    pub local_size: Option<[usize; 3]>,
}

impl Language {
    pub const ALL: [Self; 4] = [Self::Ptx, Self::Sass, Self::Amdgpu, Self::X86];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ptx => "ptx",
            Self::Sass => "sass",
            Self::Amdgpu => "amdgpu",
            Self::X86 => "x86-64",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Ptx => "PTX",
            Self::Sass => "SASS",
            Self::Amdgpu => "AMDGPU",
            Self::X86 => "x86-64",
        }
    }
}

impl SourceLine {
    /// `None` for a file that is not the user's, and for line 0, which stands for no line.
    pub(super) fn new(path: &str, line: u32) -> Option<Self> {
        let file = Program::file_index(path)?;
        (line > 0).then_some(Self { file, line })
    }
}

impl KernelCode {
    pub(super) fn new(name: &str, language: Language, instructions: Vec<Instruction>) -> Self {
        Self {
            name: name.into(),
            language,
            instructions,
            resources: CodeResources::default(),
            local_size: None,
        }
    }

    /// Its size, and what it holds on to.
    pub fn summary(&self) -> String {
        let resources = &self.resources;
        let mut parts = vec![units::count(self.instructions.len(), "instruction")];
        parts.extend(self.local_size.map(|size| {
            let axes = size
                .iter()
                .rposition(|&along| along > 1)
                .map_or(1, |last| last + 1);
            format!("made for groups of {}", units::extent(&size[..axes]))
        }));
        parts.extend(
            resources
                .registers
                .map(|count| units::count(count, "register")),
        );
        parts.extend(
            resources
                .scalar_registers
                .map(|count| units::count(count, "scalar register")),
        );
        parts.extend(resources.spill_bytes.map(|bytes| match bytes {
            0 => "no spills".into(),
            bytes => format!("{} spilled", units::bytes(bytes)),
        }));
        let sizes = [
            (resources.private_bytes, "private"),
            (resources.local_bytes, "local"),
        ];
        for (bytes, space) in sizes {
            parts.extend(
                bytes
                    .filter(|&bytes| bytes > 0)
                    .map(|bytes| format!("{} {space}", units::bytes(bytes))),
            );
        }
        parts.join(", ")
    }
}
