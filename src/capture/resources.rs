//! The buffers and images of a captured project, and their data files.

use super::bindings::{BufferPart, MemoryUse, ReplayedLaunch};
use super::fold::INDEX_NAMES;
use super::journal::{BlobName, JournalFolder, MemoryId};
use crate::model::{Elem, Error, ImageKind, Layout, Result, Scalar, UniqueNames};
use crate::project::literal;
use std::collections::{BTreeMap, HashMap};

/// Words that mean something else in an expression.
const KEYWORDS: [&str; 5] = ["NULL", "true", "false", "inf", "nan"];

/// One with memory of its own.
pub struct StoredResource {
    pub name: String,
    pub layout: Layout,
    /// The buffer that an `image1d_buffer_t` needs under it.
    pub buffer_under: Option<String>,
    /// A key and its value, such as `init = 0`.
    pub first_contents: String,
}

pub struct ViewResource {
    pub name: String,
    pub of: String,
    /// In the parent's elements.
    pub offset: usize,
    pub elem: Elem,
    pub len: usize,
}

pub struct DataFile {
    /// Inside the project's folder.
    pub path: String,
    pub blob: BlobName,
    pub layout: Layout,
}

pub struct Resources<'a> {
    journal: &'a JournalFolder,
    names: UniqueNames,
    file_names: UniqueNames,
    pub stored: Vec<StoredResource>,
    pub views: Vec<ViewResource>,
    pub files: Vec<DataFile>,
    /// Positions in `stored`.
    by_memory: HashMap<MemoryId, usize>,
    /// These two go by the contents, and by the layout as text.
    constants: HashMap<(BlobName, String), Option<String>>,
    paths: HashMap<(BlobName, String), String>,
    /// The resource that holds a file for the host to write, by that file's path.
    host_data: HashMap<String, String>,
}

/// One that every use can be a view of. Padding would be lost in a file, so a type with any serves only itself.
fn buffer_elem(parts: &[&BufferPart]) -> Elem {
    let mut elems = parts.iter().filter_map(|part| part.elem.as_ref());
    let suits_all = |first: &&Elem| {
        let is_dense = first.vector().is_some_and(|(_, lanes)| lanes != 3);
        let is_aligned = parts
            .iter()
            .all(|part| part.offset.is_multiple_of(first.size()));
        is_aligned
            && parts.iter().all(|part| !part.limits_values)
            && (is_dense || parts.iter().all(|part| part.elem.as_ref() == Some(first)))
    };
    elems
        .next()
        .filter(suits_all)
        .cloned()
        .unwrap_or(Scalar::U8.into())
}

/// A buffer with an element for each work-item takes the shape of the launch, so that it shows as a picture.
fn layout_of(uses: &[&MemoryUse], global: &[usize]) -> Result<Layout> {
    let mut parts = Vec::new();
    for usage in uses {
        match usage {
            MemoryUse::Image(layout, _) => return Ok(layout.clone()),
            MemoryUse::Buffer(part) => parts.push(part),
        }
    }
    let elem = buffer_elem(&parts);
    let len = parts[0].whole_size.div_ceil(elem.size());
    let shape = match global
        .iter()
        .try_fold(1, |items: usize, &axis| items.checked_mul(axis))
    {
        Some(items) if items == len && !global.contains(&1) => {
            global.iter().rev().copied().collect()
        }
        _ => vec![len],
    };
    Layout::new(elem, shape, None).map_err(Error::limit)
}

impl<'a> Resources<'a> {
    /// Each is named after the first argument that it is given to.
    pub fn of(launches: &[ReplayedLaunch<'_>], journal: &'a JournalFolder) -> Result<Self> {
        let mut resources = Self {
            journal,
            names: UniqueNames::new(&[&KEYWORDS[..], &INDEX_NAMES].concat()),
            file_names: UniqueNames::new(&[]),
            stored: Vec::new(),
            views: Vec::new(),
            files: Vec::new(),
            by_memory: HashMap::new(),
            constants: HashMap::new(),
            paths: HashMap::new(),
            host_data: HashMap::new(),
        };
        let mut uses: BTreeMap<MemoryId, Vec<&MemoryUse>> = BTreeMap::new();
        for (_, id, usage) in launches.iter().flat_map(ReplayedLaunch::memory_uses) {
            uses.entry(id).or_default().push(usage);
        }
        for launch in launches {
            for (arg, id, usage) in launch.memory_uses() {
                let Some(uses) = uses.remove(&id) else {
                    continue;
                };
                let is_part =
                    matches!(usage, MemoryUse::Buffer(part) if part.size < part.whole_size);
                let name = if is_part {
                    format!("{}_whole", arg.name)
                } else {
                    arg.name.clone()
                };
                let position = resources.add(&name, layout_of(&uses, &launch.recorded.global)?);
                if matches!(usage, MemoryUse::Image(_, ImageKind::LineOverBuffer)) {
                    resources.stored[position].buffer_under =
                        Some(resources.names.take(&format!("{name}_pixels")));
                }
                resources.by_memory.insert(id, position);
            }
        }
        Ok(resources)
    }

    fn add(&mut self, name: &str, layout: Layout) -> usize {
        self.stored.push(StoredResource {
            name: self.names.take(name),
            layout,
            buffer_under: None,
            first_contents: "init = 0".into(),
        });
        self.stored.len() - 1
    }

    pub fn get(&self, id: MemoryId) -> &StoredResource {
        &self.stored[self.by_memory[&id]]
    }

    /// The resource that an argument binds to. It adds a view where that is another part or another type.
    pub fn name_for(&mut self, argument: &str, id: MemoryId, usage: &MemoryUse) -> String {
        let StoredResource { name, layout, .. } = self.get(id);
        let MemoryUse::Buffer(part) = usage else {
            return name.clone();
        };
        let elem = part.elem.clone().unwrap_or(layout.elem.clone());
        if part.size == part.whole_size && elem == layout.elem && !part.limits_values {
            return name.clone();
        }
        let (of, offset, len) = (
            name.clone(),
            part.offset / layout.elem.size(),
            (part.size / elem.size()).max(1),
        );
        let is_same = |view: &&ViewResource| {
            (&view.of, view.offset, &view.elem, view.len) == (&of, offset, &elem, len)
        };
        if let Some(view) = self.views.iter().find(is_same) {
            return view.name.clone();
        }
        let name = self.names.take(argument);
        self.views.push(ViewResource {
            name: name.clone(),
            of,
            offset,
            elem,
            len,
        });
        name
    }

    /// The one value that fills these contents, as TOML.
    pub fn constant(&mut self, id: MemoryId, blob: &BlobName) -> Result<Option<String>> {
        let layout = self.get(id).layout.clone();
        let key = (blob.clone(), layout.to_string());
        if !self.constants.contains_key(&key) {
            let constant = constant_in(&self.journal.blob(blob)?, &layout);
            self.constants.insert(key.clone(), constant);
        }
        Ok(self.constants[&key].clone())
    }

    /// The path of a file with these contents of a resource. `ending` goes after its name, if the file is new.
    pub fn file(&mut self, id: MemoryId, blob: &BlobName, ending: &str) -> String {
        let StoredResource { name, layout, .. } = &self.stored[self.by_memory[&id]];
        let key = (blob.clone(), layout.to_string());
        if let Some(path) = self.paths.get(&key) {
            return path.clone();
        }
        let path = format!(
            "data/{}.npy",
            self.file_names.take(&format!("{name}{ending}"))
        );
        self.paths.insert(key, path.clone());
        self.files.push(DataFile {
            path: path.clone(),
            blob: blob.clone(),
            layout: layout.clone(),
        });
        path
    }

    pub fn set_first_contents(&mut self, id: MemoryId, blob: &BlobName) -> Result<()> {
        let contents = match self.constant(id, blob)? {
            Some(value) => format!("init = {value}"),
            None => format!("file = \"{}\"", self.file(id, blob, "")),
        };
        self.stored[self.by_memory[&id]].first_contents = contents;
        Ok(())
    }

    /// A resource that holds what the host wrote into another.
    pub fn host_data(&mut self, id: MemoryId, blob: &BlobName) -> String {
        let path = self.file(id, blob, "_from_host");
        if !self.host_data.contains_key(&path) {
            let position = self.add_like(id, "_from_host");
            self.stored[position].first_contents = format!("file = \"{path}\"");
            self.host_data
                .insert(path.clone(), self.stored[position].name.clone());
        }
        self.host_data[&path].clone()
    }

    /// Gives its position in `stored`.
    pub fn add_like(&mut self, id: MemoryId, ending: &str) -> usize {
        let StoredResource { name, layout, .. } = self.get(id);
        self.add(&format!("{name}{ending}"), layout.clone())
    }
}

/// A normalized pixel and a NaN cannot be written exactly, so they go to a file.
fn constant_in(bytes: &[u8], layout: &Layout) -> Option<String> {
    if bytes.iter().all(|&byte| byte == 0) {
        return Some("0".into());
    }
    let size = layout.elem.size();
    let is_plain = layout.image.is_none()
        && layout.elem.vector().is_some()
        && bytes.len().is_multiple_of(size);
    let is_uniform = is_plain && bytes.chunks(size).all(|element| *element == bytes[..size]);
    is_uniform
        .then(|| literal(&layout.elem, bytes))
        .filter(|text| !text.contains("nan"))
}
