//! The assembly that clang writes for AMD's GPUs.

use super::code::{CodeResources, KernelCode, Language};
use super::directives::{FileTable, FunctionCollector};
use super::occupancy::Occupancy;

const REGISTER_BYTES: u64 = 4;

pub fn read(assembly: &str) -> Vec<KernelCode> {
    let files = FileTable::of(assembly);
    let mut collector = FunctionCollector::default();
    let mut is_in_body = false;
    for whole in assembly.lines() {
        let (line, comment) = whole.split_once(';').unwrap_or((whole, ""));
        let line = line.trim();
        let label = line.strip_suffix(':');
        if let Some(name) = label.filter(|_| comment.starts_with(" @")) {
            collector.begin(name, assembly.contains(&kernel_mark(name)));
            is_in_body = true;
        } else if !is_in_body || line.starts_with(".Lfunc_end") || line.starts_with(".section") {
            is_in_body = false;
        } else if let Some(words) = line.strip_prefix(".loc") {
            collector.source = files.locate(words);
        } else if let Some(label) = label.filter(|label| label.starts_with(".LBB")) {
            collector.label = Some(label.into());
        } else if !line.is_empty() && !line.starts_with('.') {
            collector.push(line);
        }
    }
    let code = |(name, instructions)| KernelCode {
        resources: resources(assembly, name),
        ..KernelCode::new(name, Language::Amdgpu, instructions)
    };
    collector.kernels().into_iter().map(code).collect()
}

fn kernel_mark(name: &str) -> String {
    format!(".amdhsa_kernel {name}\n")
}

/// The number that follows the first `key` after `start`.
fn number_after(assembly: &str, start: &str, key: &str) -> Option<u64> {
    let (_, after) = assembly.split_once(start)?.1.split_once(key)?;
    after.split_whitespace().next()?.parse().ok()
}

/// From the comments after the kernel, and the metadata at the end.
fn resources(assembly: &str, name: &str) -> CodeResources {
    let mark = kernel_mark(name);
    let comment = |key| number_after(assembly, &mark, key);
    let spilled = number_after(assembly, &format!(" {name}.kd\n"), ".vgpr_spill_count:");
    CodeResources {
        registers: comment("; NumVgprs:").map(|count| count as u32),
        scalar_registers: comment("NumSgprs:").map(|count| count as u32),
        spill_bytes: spilled.map(|registers| registers.saturating_mul(REGISTER_BYTES)),
        private_bytes: comment("; ScratchSize:"),
        local_bytes: comment("; LDSByteSize:"),
        occupancy: comment("; Occupancy:").map(Occupancy::WavesPerSimd),
    }
}
