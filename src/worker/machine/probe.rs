//! Running a probe's kernel in place of a launch.

use super::state::Machine;
use super::variants::{ActiveProbe, ProbeResult};
use crate::model::{BufferAccess, Elem, Error, LaunchId, Layout, Place, Result, Scalar, Spanned};
use crate::plan::{Allocation, Fill, Resolved};
use crate::protocol::ProbeBinding;
use crate::worker::cl::Kernel;
use crate::worker::memory::Memory;
use std::rc::Rc;

impl Machine<'_> {
    pub fn set_probe(&mut self, binding: Option<ProbeBinding>) -> Result<()> {
        let old = self.variants.probe.take();
        if let Some(binding) = binding {
            let is_same = |old: &ActiveProbe| {
                old.binding.subject == binding.subject && old.binding.elem == binding.elem
            };
            let result = old.filter(is_same).and_then(|old| old.result);
            self.variants.probe = Some(ActiveProbe {
                kernel: self.variants.kernel(binding.variant)?,
                result,
                binding,
            });
        }
        Ok(())
    }

    /// The kernel to run in place of this launch, with its arguments set. `None` if the launch is not probed.
    pub(super) fn probing_kernel(&mut self, launch: LaunchId) -> Result<Option<Rc<Kernel>>> {
        let Some(mut probe) = self
            .variants
            .probe
            .take_if(|probe| probe.binding.launch == launch)
        else {
            return Ok(None);
        };
        let prepared = self.prepare_probe(&mut probe, launch);
        let kernel = probe.kernel.clone();
        self.variants.probe = Some(probe);
        prepared.map(|()| Some(kernel))
    }

    fn prepare_probe(&mut self, probe: &mut ActiveProbe, launch: LaunchId) -> Result<()> {
        let resolved = self.kernels[launch].resolved.clone();
        let Some(sizes) = resolved.filter(|sizes| !sizes.is_empty()) else {
            return Ok(());
        };
        let shape: Vec<usize> = sizes.global.iter().rev().copied().collect();
        let result = match probe.result.take() {
            Some(result) if result.values.layout().shape == shape => result,
            _ => ProbeResult {
                values: self.probe_memory(probe.binding.elem.clone(), &shape)?,
                mask: self.probe_memory(Scalar::U8.into(), &shape)?,
                frame: 0,
                operation: 0,
                round: None,
            },
        };
        let result = probe.result.insert(result);
        result.frame = self.frame;
        result.operation = self.cursor.operations - 1;
        result.round = self.cursor.rounds().last();
        self.set_own_args(&probe.kernel, &sizes)?;
        probe
            .kernel
            .set_handle(sizes.args.len(), result.values.mem.0)?;
        probe
            .kernel
            .set_handle(sizes.args.len() + 1, result.mask.mem.0)
    }

    fn probe_memory(&self, elem: Elem, shape: &[usize]) -> Result<Memory> {
        let name = Spanned {
            value: "probe".to_owned(),
            place: Place::default(),
        };
        let allocation = Allocation {
            fill: name.with(Fill::Pattern(vec![0; elem.size()])),
            layout: Layout::new(elem, shape.into(), None).map_err(Error::limit)?,
            name,
            names: Default::default(),
            image_kind: None,
            view: None,
            stand_in: None,
            access: BufferAccess::ReadWrite,
            is_output: false,
            changes: false,
        };
        Memory::new(&self.context, &self.queue, &self.info, allocation, false)
            .map_err(|error| error.context("the probe's values"))
    }

    /// Gives a variant the arguments of the kernel that it was made from.
    pub(super) fn set_own_args(&mut self, kernel: &Kernel, sizes: &Resolved) -> Result<()> {
        let mut objects = super::launch_kernel::ArgObjects {
            context: &self.context,
            memories: &self.memories,
            storage: &self.storage,
            samplers: &mut self.samplers,
        };
        let mut args = sizes.args.iter().enumerate();
        args.try_for_each(|(at, arg)| objects.set_arg(kernel, at, &objects.by_memory(arg)))
    }
}
