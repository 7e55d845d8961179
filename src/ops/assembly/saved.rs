//! Reading back the code that an earlier run printed as JSON.

use crate::assembly::{CodeResources, Instruction, KernelCode, Language};
use crate::model::{Error, Result};
use crate::ops::baseline::read_result_file;
use serde::Deserialize;
use std::path::Path;

#[derive(Deserialize)]
struct SavedCode {
    kernels: Vec<SavedKernel>,
}

#[derive(Deserialize)]
struct SavedKernel {
    name: String,
    language: String,
    registers: Option<u32>,
    scalar_registers: Option<u32>,
    spill_bytes: Option<u64>,
    private_bytes: Option<u64>,
    local_bytes: Option<u64>,
    local: Option<[usize; 3]>,
    instructions: Vec<SavedInstruction>,
}

#[derive(Deserialize)]
struct SavedInstruction {
    text: String,
}

impl SavedKernel {
    fn into_code(self) -> Option<KernelCode> {
        let instruction = |saved: SavedInstruction| Instruction {
            text: saved.text,
            ..Instruction::default()
        };
        Some(KernelCode {
            language: Language::ALL
                .into_iter()
                .find(|language| language.name() == self.language)?,
            name: self.name,
            instructions: self.instructions.into_iter().map(instruction).collect(),
            resources: CodeResources {
                registers: self.registers,
                scalar_registers: self.scalar_registers,
                spill_bytes: self.spill_bytes,
                private_bytes: self.private_bytes,
                local_bytes: self.local_bytes,
                occupancy: None,
            },
            local_size: self.local,
        })
    }
}

/// Reads what `clpad asm --json` printed.
pub fn load_earlier_code(path: &Path) -> Result<Vec<KernelCode>> {
    let saved: SavedCode = serde_json::from_str(&read_result_file(path)?).map_err(|why| {
        Error::input(format!("{} is not compiled code: {why}", path.display()))
            .help("make it with `clpad asm TARGET --json > FILE.json`")
    })?;
    Ok(saved
        .kernels
        .into_iter()
        .filter_map(SavedKernel::into_code)
        .collect())
}
