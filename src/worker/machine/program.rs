//! Building the user's program, and clpad's own small ones.

use super::state::Machine;
use crate::model::{Error, ErrorKind, Result};
use crate::protocol::calls::{BuildProgram, BuildVariant, Evaluate};
use crate::protocol::{Built, Sources};
use crate::worker::cl::{Kernel, Program};
use serde_bytes::ByteBuf;

impl Machine<'_> {
    fn compile(&mut self, sources: Sources) -> Result<(Option<Program>, Built)> {
        self.builder
            .build(&self.context, self.device, &self.info, self.link, sources)
    }

    /// Builds one of the programs that plans run. If it fails, the last good one stays.
    pub fn build(&mut self, BuildProgram { name, sources }: BuildProgram) -> Result<Built> {
        let (program, built) = self.compile(sources)?;
        if let Some(program) = program {
            self.programs.insert(name.clone(), program);
            self.new_programs.push(name);
            self.variants.kernels.clear();
        }
        Ok(built)
    }

    pub fn build_binary(&mut self, sources: Sources) -> Result<(Built, ByteBuf)> {
        let (program, built) = self.compile(sources)?;
        let binary = program.map(|program| program.binary()).transpose()?;
        Ok((built, binary.unwrap_or_default().into()))
    }

    pub fn build_variant(&mut self, call: BuildVariant) -> Result<Built> {
        let (program, built) = self.compile(call.sources)?;
        if let Some(program) = program {
            let kernel = program.kernel(&call.kernel)?;
            self.variants.kernels.insert(call.key, kernel.into());
        }
        Ok(built)
    }

    /// Builds a program of clpad's own, and gives one of its kernels.
    pub fn own_kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        let (program, log) = self.context.build(self.device, source, "")?;
        let Some(program) = program else {
            let reason = log.lines().next().unwrap_or_default();
            return Err(Error::new(
                ErrorKind::Build,
                format!("it does not build: {reason}"),
            ));
        };
        program.kernel(name)
    }

    /// Builds a program apart from the user's, runs one work-item of it, and gives the numbers that it wrote.
    pub fn evaluate(&mut self, call: Evaluate) -> Result<Vec<u32>> {
        let (program, built) = self.compile(call.sources)?;
        let program = program.ok_or_else(|| Error::new(ErrorKind::Build, built.log))?;
        let kernel = program.kernel(&call.kernel)?;
        let mut values = vec![0u32; call.count];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
        let buffer = self.context.buffer(bytes.len(), 0)?;
        self.queue.write(&buffer, 0, bytes)?;
        kernel.set_handle(0, buffer.0)?;
        self.queue.run(&kernel, 1)?;
        self.queue.read(&buffer, 0, bytes)?;
        Ok(values)
    }
}
