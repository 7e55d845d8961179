use super::{Accessor, Diagnostic, Elem, ValueNames, units};
use serde::{Deserialize, Serialize};

/// What PoCL puts before a name that is also a built-in's.
pub const POCL_PREFIX: &str = "_cl_";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
}

impl Space {
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Private => "private",
        }
    }
}

/// An argument as the driver or the text spells it, with typedefs unresolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RawArg {
    pub name: String,
    pub type_name: String,
    pub space: Space,
    pub is_const: bool,
    /// For images: whether it is read, and whether it is written.
    pub access: Option<(bool, bool)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RawKernel {
    pub name: String,
    /// `None` for each argument of a driver that does not describe them.
    pub args: Vec<Option<RawArg>>,
    pub limits: KernelLimits,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelLimits {
    pub max_work_group_size: usize,
    pub preferred_multiple: usize,
    pub required_local: Option<[usize; 3]>,
    /// Whether the local size need not divide the global one, as OpenCL C 2.0 allows.
    pub takes_partial_groups: bool,
    pub local_bytes: u64,
    pub private_bytes: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub name: String,
    /// The name of its program.
    pub program: String,
    pub args: Vec<Arg>,
    pub limits: KernelLimits,
    pub registers: Option<u32>,
    /// How many axes of work-item ids its body asks for, where the text shows that.
    pub axes: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arg {
    pub name: String,
    pub kind: ArgKind,
    /// The type as written, where that differs from the resolved one.
    pub declared: Option<String>,
    /// The enums and `bool`s in the value, or in one element.
    pub names: ValueNames,
    /// Says which parts of its type are not understood, and why.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    Line,
    Plane,
    Volume,
    /// An array of planes.
    Layers,
    /// A line that shares a buffer's memory.
    LineOverBuffer,
}

impl ImageKind {
    pub const ALL: [Self; 5] = [
        Self::Line,
        Self::Plane,
        Self::Volume,
        Self::Layers,
        Self::LineOverBuffer,
    ];

    pub fn type_name(self) -> &'static str {
        match self {
            Self::Line => "image1d_t",
            Self::Plane => "image2d_t",
            Self::Volume => "image3d_t",
            Self::Layers => "image2d_array_t",
            Self::LineOverBuffer => "image1d_buffer_t",
        }
    }

    pub fn axes(self) -> usize {
        match self {
            Self::Line | Self::LineOverBuffer => 1,
            Self::Plane => 2,
            Self::Volume | Self::Layers => 3,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ArgKind {
    Value(Elem),
    /// `elem` is `None` for `void` and incomplete types, which take any buffer.
    Pointer {
        space: Space,
        elem: Option<Elem>,
        writable: bool,
    },
    /// `accessors` holds the kinds of image functions that the kernel calls on it.
    Image {
        kind: ImageKind,
        readable: bool,
        writable: bool,
        accessors: Vec<Accessor>,
    },
    Sampler,
    /// A type that no project can bind, such as a pipe.
    Unsupported(String),
}

impl Signature {
    /// Whether another program has a kernel of this name.
    pub fn has_namesake_in(&self, kernels: &[Self]) -> bool {
        kernels
            .iter()
            .any(|other| other.name == self.name && other.program != self.program)
    }

    /// What the kernel needs of the device.
    pub fn resources_text(&self) -> String {
        let limits = &self.limits;
        let group = match limits.required_local {
            Some(required) => format!("requires local size {}", units::extent(required)),
            None => format!(
                "local size up to {}, best a multiple of {}",
                limits.max_work_group_size,
                limits.preferred_multiple.max(1)
            ),
        };
        let registers = self
            .registers
            .map(|count| format!(", {count} registers"))
            .unwrap_or_default();
        format!(
            "{group}; {} local, {} private{registers}",
            units::bytes(limits.local_bytes),
            units::bytes(limits.private_bytes)
        )
    }
}

impl Arg {
    pub fn new(name: impl Into<String>, kind: ArgKind) -> Self {
        Self {
            name: name.into(),
            kind,
            declared: None,
            names: ValueNames::default(),
            warnings: Vec::new(),
        }
    }

    pub fn type_name(&self) -> String {
        match &self.kind {
            ArgKind::Value(elem) => elem.to_string(),
            ArgKind::Pointer {
                elem: Some(elem), ..
            } => format!("{elem}*"),
            ArgKind::Pointer { elem: None, .. } => "void*".into(),
            ArgKind::Image { kind, .. } => kind.type_name().into(),
            ArgKind::Sampler => "sampler_t".into(),
            ArgKind::Unsupported(name) => name.clone(),
        }
    }

    pub fn space(&self) -> Space {
        match self.kind {
            ArgKind::Pointer { space, .. } => space,
            ArgKind::Image { .. } => Space::Global,
            _ => Space::Private,
        }
    }

    /// The type of the value, or of one element.
    pub fn elem(&self) -> Option<&Elem> {
        match &self.kind {
            ArgKind::Value(elem)
            | ArgKind::Pointer {
                elem: Some(elem), ..
            } => Some(elem),
            _ => None,
        }
    }

    /// Whether it binds to a buffer or an image.
    pub fn takes_resource(&self) -> bool {
        self.space() == Space::Global || self.space() == Space::Constant
    }

    pub fn is_writable(&self) -> bool {
        matches!(
            self.kind,
            ArgKind::Pointer { writable: true, .. } | ArgKind::Image { writable: true, .. }
        )
    }

    /// The qualifiers and type, as in `global const float*`.
    pub fn declaration(&self) -> String {
        let qualifier = match self.kind {
            ArgKind::Pointer {
                space: Space::Global,
                writable: false,
                ..
            } => "global const",
            ArgKind::Pointer { space, .. } => space.name(),
            ArgKind::Image {
                readable: true,
                writable: true,
                ..
            } => "read_write",
            ArgKind::Image { writable: true, .. } => "write_only",
            ArgKind::Image { .. } => "read_only",
            _ => return self.type_name(),
        };
        format!("{qualifier} {}", self.type_name())
    }
}

/// Text for a compiler. The files include each other by [`Program::file_name`], so no user's path reaches a driver.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub files: Vec<std::sync::Arc<str>>,
    /// The files that are joined, between `prelude` and `epilogue`.
    pub roots: Vec<usize>,
    pub prelude: String,
    pub epilogue: String,
    pub options: String,
}

impl Program {
    pub const FILE_PREFIX: &str = "clpad_file_";

    /// The file that a path names, if [`Self::file_name`] made it.
    pub fn file_index(path: &str) -> Option<usize> {
        let (_, rest) = path.rsplit_once(Self::FILE_PREFIX)?;
        rest.split_once(".cl")?.0.parse().ok()
    }

    /// The source that a compiler is given. It includes the files from a folder.
    pub fn stub(&self, folder: &std::path::Path) -> String {
        let mut stub = self.prelude.clone();
        for &root in &self.roots {
            let path = folder.join(Self::file_name(root));
            stub += &format!("#include \"{}\"\n", path.display());
        }
        stub + &self.epilogue
    }

    pub fn file_name(index: usize) -> String {
        format!("{}{index}.cl", Self::FILE_PREFIX)
    }

    /// The index of the file that has this [`Self::file_name`].
    pub fn file_named(&self, name: &str) -> Option<usize> {
        let index = name
            .strip_prefix(Self::FILE_PREFIX)?
            .strip_suffix(".cl")?
            .parse()
            .ok()?;
        (index < self.files.len()).then_some(index)
    }
}
