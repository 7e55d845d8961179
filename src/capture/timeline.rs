//! The passes of a captured project.
//!
//! The recorder sees each memory before and after each launch. What changed in between is a fill if it is all one value,
//! a copy if another memory holds the same, and otherwise a write by the host.

use super::bindings::{Binding, ReplayedLaunch};
use super::fold::PassText;
use super::journal::{BlobName, MemoryId};
use super::resources::Resources;
use crate::model::{Layout, Result};
use std::collections::{BTreeMap, HashMap};
use toml_edit::{Key, Value};

/// What the application's launches left in a resource.
pub struct ExpectedOutput {
    pub resource: String,
    pub memory: MemoryId,
    pub blob: BlobName,
}

#[derive(Default)]
struct MemoryState {
    /// `None` after a launch that never ended.
    contents: Option<BlobName>,
    /// The position of the launch that could last write it, unless the host has since.
    writer: Option<usize>,
}

pub struct Timeline {
    pub passes: Vec<PassText>,
    pub outputs: Vec<ExpectedOutput>,
}

struct TimelineWriter<'a, 'j> {
    launches: &'a [ReplayedLaunch<'a>],
    resources: &'a mut Resources<'j>,
    memories: BTreeMap<MemoryId, MemoryState>,
    /// The position of each kernel's last launch.
    last_launches: HashMap<(&'a str, &'a str), usize>,
    names_programs: bool,
    timeline: Timeline,
}

fn kernel_id<'a>(launch: &'a ReplayedLaunch<'_>) -> (&'a str, &'a str) {
    (&launch.kernel.program, &launch.kernel.name)
}

fn can_copy(from: &Layout, to: &Layout) -> bool {
    let scalars = [from, to].map(|layout| {
        layout
            .elem
            .vector()
            .filter(|&(_, lanes)| lanes != 3)
            .map(|(scalar, _)| scalar)
    });
    from.size_bytes() == to.size_bytes()
        && (from.elem == to.elem || scalars[0].is_some() && scalars[0] == scalars[1])
}

fn copy_pass(from: &str, to: &str) -> PassText {
    PassText::new(format!("copy = {{ from = \"{from}\", to = \"{to}\" }}\n"))
}

impl Timeline {
    pub fn of<'a>(
        launches: &'a [ReplayedLaunch<'a>],
        resources: &'a mut Resources<'_>,
        names_programs: bool,
    ) -> Result<Self> {
        let mut writer = TimelineWriter {
            launches,
            resources,
            memories: BTreeMap::new(),
            last_launches: launches
                .iter()
                .enumerate()
                .map(|(position, launch)| (kernel_id(launch), position))
                .collect(),
            names_programs,
            timeline: Self {
                passes: Vec::new(),
                outputs: Vec::new(),
            },
        };
        for (position, launch) in launches.iter().enumerate() {
            writer.bring_inputs_up_to_date(launch)?;
            writer.add_launch(launch);
            writer.note_outputs(position, launch);
        }
        writer.expect_last_contents();
        Ok(writer.timeline)
    }
}

impl TimelineWriter<'_, '_> {
    fn holds(&self, id: MemoryId, blob: &BlobName) -> bool {
        self.memories
            .get(&id)
            .is_some_and(|state| state.contents.as_ref() == Some(blob))
    }

    /// Copies come first, since the host may have overwritten their sources afterwards.
    fn bring_inputs_up_to_date(&mut self, launch: &ReplayedLaunch<'_>) -> Result<()> {
        for (id, blob) in &launch.inputs.contents {
            if !self.holds(*id, blob) && self.resources.constant(*id, blob)?.is_none() {
                self.copy_if_another_holds(*id, blob);
            }
        }
        for (id, blob) in &launch.inputs.contents {
            if !self.holds(*id, blob) {
                self.write_from_host(*id, blob)?;
            }
        }
        Ok(())
    }

    /// Two inputs that are equal from the start stay apart.
    fn copy_if_another_holds(&mut self, id: MemoryId, blob: &BlobName) {
        let target = self.resources.get(id);
        let is_source = |(other, state): &(&MemoryId, &MemoryState)| {
            state.contents.as_ref() == Some(blob)
                && (state.writer.is_some() || self.memories.contains_key(&id))
                && can_copy(&self.resources.get(**other).layout, &target.layout)
        };
        if let Some((&source, _)) = self
            .memories
            .iter()
            .filter(is_source)
            .max_by_key(|(_, state)| state.writer)
        {
            let pass = copy_pass(&self.resources.get(source).name, &target.name);
            self.replace_contents(id, blob, pass);
        }
    }

    fn write_from_host(&mut self, id: MemoryId, blob: &BlobName) -> Result<()> {
        if !self.memories.contains_key(&id) {
            self.memories.entry(id).or_default().contents = Some(blob.clone());
            return self.resources.set_first_contents(id, blob);
        }
        let name = self.resources.get(id).name.clone();
        let pass = match self.resources.constant(id, blob)? {
            Some(value) => PassText::new(format!("fill = {{ {name} = {value} }}\n")),
            None => copy_pass(&self.resources.host_data(id, blob), &name),
        };
        self.replace_contents(id, blob, pass);
        Ok(())
    }

    fn replace_contents(&mut self, id: MemoryId, blob: &BlobName, pass: PassText) {
        let new = MemoryState {
            contents: Some(blob.clone()),
            writer: None,
        };
        if let Some(MemoryState {
            contents: Some(lost),
            writer: Some(writer),
        }) = self.memories.insert(id, new)
        {
            self.keep_last_result(id, lost, writer);
        }
        self.timeline.passes.push(pass);
    }

    /// Otherwise no check would see an edit to a kernel whose last result is overwritten.
    fn keep_last_result(&mut self, id: MemoryId, blob: BlobName, writer: usize) {
        let launch = &self.launches[writer];
        let was_changed = !launch.inputs.contents.contains(&(id, blob.clone()));
        if was_changed && self.last_launches[&kernel_id(launch)] == writer {
            let position = self
                .resources
                .add_like(id, &format!("_after_{}", launch.kernel.name));
            let resource = self.resources.stored[position].name.clone();
            self.timeline
                .passes
                .push(copy_pass(&self.resources.get(id).name, &resource));
            self.timeline.outputs.push(ExpectedOutput {
                resource,
                memory: id,
                blob,
            });
        }
    }

    fn add_launch(&mut self, launch: &ReplayedLaunch<'_>) {
        let ReplayedLaunch {
            recorded, kernel, ..
        } = launch;
        let mut pass = PassText::new(format!("kernel = {}\n", Value::from(&kernel.name)));
        if self.names_programs {
            pass.push_text(&format!("program = \"{}\"\n", kernel.program));
        }
        push_sizes(&mut pass, "global", &recorded.global);
        push_sizes(&mut pass, "local", &recorded.local);
        if recorded.offset.iter().any(|&offset| offset > 0) {
            push_sizes(&mut pass, "offset", &recorded.offset);
        }
        for (arg, binding) in kernel.args.iter().zip(&launch.bindings) {
            let key = format!("args.{} = ", Key::new(&arg.name));
            match binding {
                Binding::Literal(text) => pass.push_text(&format!("{key}{text}\n")),
                Binding::Integer(value) => {
                    pass.push_text(&key);
                    pass.push_integer(*value);
                    pass.push_text("\n");
                }
                Binding::Memory(id, usage) => {
                    let name = self.resources.name_for(&arg.name, *id, usage);
                    if name != arg.name {
                        pass.push_text(&format!("{key}\"{name}\"\n"));
                    }
                }
            }
        }
        self.timeline.passes.push(pass);
    }

    /// A kernel can cast `const` away, so a change counts as a write too.
    fn note_outputs(&mut self, position: usize, launch: &ReplayedLaunch<'_>) {
        for (arg, id, _) in launch.memory_uses() {
            let mut outputs = launch.recorded.outputs.iter().flatten();
            let contents = outputs
                .find(|(other, _)| *other == id)
                .map(|(_, blob)| blob.clone());
            let state = self.memories.entry(id).or_default();
            if arg.is_writable() || contents.is_some() && contents != state.contents {
                *state = MemoryState {
                    contents,
                    writer: Some(position),
                };
            }
        }
    }

    fn expect_last_contents(&mut self) {
        for (&memory, state) in &self.memories {
            if let MemoryState {
                contents: Some(blob),
                writer: Some(_),
            } = state
            {
                let resource = self.resources.get(memory).name.clone();
                self.timeline.outputs.push(ExpectedOutput {
                    resource,
                    memory,
                    blob: blob.clone(),
                });
            }
        }
    }
}

fn push_sizes(pass: &mut PassText, key: &str, sizes: &[usize]) {
    for (axis, &size) in sizes.iter().enumerate() {
        pass.push_text(&if axis == 0 {
            format!("{key} = [")
        } else {
            ", ".into()
        });
        pass.push_integer(size as i128);
    }
    if !sizes.is_empty() {
        pass.push_text("]\n");
    }
}
