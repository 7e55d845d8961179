//! A launch's own kernel object, whose arguments are set only when they change.

use crate::model::{PerResource, ResourceId, Result};
use crate::plan::{Launch, Resolved, ResolvedArg, Sampler};
use crate::worker::cl::{ClContext, Kernel, SamplerObject};
use crate::worker::memory::Memory;
use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

pub struct LaunchKernel {
    pub kernel: Kernel,
    pub name: String,
    pub program: String,
    /// The sizes and arguments of its latest launch.
    pub resolved: Option<Resolved>,
    is_constant: bool,
    /// What each argument was last set to. A resource goes by its memory here, not by its name.
    set: Vec<Option<ResolvedArg>>,
}

/// What arguments refer to.
pub struct ArgObjects<'a> {
    pub context: &'a ClContext,
    pub memories: &'a PerResource<Memory>,
    pub storage: &'a PerResource<ResourceId>,
    pub samplers: &'a mut HashMap<Sampler, SamplerObject>,
}

impl LaunchKernel {
    pub fn new(kernel: Kernel, launch: &Launch) -> Self {
        Self {
            kernel,
            name: launch.kernel.value.clone(),
            program: launch.program.clone(),
            resolved: None,
            is_constant: launch.is_constant(),
            set: vec![None; launch.args.len()],
        }
    }

    pub fn needs_resolving(&self) -> bool {
        !self.is_constant || self.resolved.is_none()
    }

    pub fn set_args(&mut self, mut objects: ArgObjects<'_>) -> Result<()> {
        let args = self.resolved.iter().flat_map(|resolved| &resolved.args);
        for (at, (arg, set)) in args.zip(&mut self.set).enumerate() {
            let arg = objects.by_memory(arg);
            if set.as_ref() != Some(&*arg) {
                objects.set_arg(&self.kernel, at, &arg)?;
                *set = Some(arg.into_owned());
            }
        }
        Ok(())
    }
}

impl ArgObjects<'_> {
    /// A resource then goes by its memory, and not by its name.
    pub fn by_memory<'b>(&self, arg: &'b ResolvedArg) -> Cow<'b, ResolvedArg> {
        match arg {
            ResolvedArg::Resource(name) => Cow::Owned(ResolvedArg::Resource(self.storage[*name])),
            other => Cow::Borrowed(other),
        }
    }

    pub fn set_arg(&mut self, kernel: &Kernel, at: usize, arg: &ResolvedArg) -> Result<()> {
        match arg {
            ResolvedArg::Resource(storage) => kernel.set_handle(at, self.memories[*storage].mem.0),
            ResolvedArg::Null => kernel.set_handle(at, std::ptr::null_mut()),
            ResolvedArg::Value(bytes) => kernel.set_bytes(at, bytes),
            ResolvedArg::LocalBytes(bytes) => kernel.set_local(at, *bytes),
            ResolvedArg::Sampler(sampler) => {
                let object = match self.samplers.entry(*sampler) {
                    Entry::Occupied(made) => made.into_mut(),
                    Entry::Vacant(missing) => missing.insert(self.context.sampler(*sampler)?),
                };
                kernel.set_handle(at, object.0)
            }
        }
    }
}
