//! The machine code of the CPU drivers. Their binaries hold ELF files among other things.
//!
//! PoCL has a shared library for each kernel and local size. Intel has one object file, which is not linked yet.

use super::code::{Instruction, KernelCode, Language, SourceLine};
use crate::model::POCL_PREFIX;
use addr2line::gimli::{self, EndianSlice, LittleEndian};
use iced_x86::{
    Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic, SymbolResolver, SymbolResult,
};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};
use std::collections::{BTreeMap, BTreeSet};

const ELF_MAGIC: &[u8] = b"\x7fELF";

type LineTable<'a> = addr2line::Context<EndianSlice<'a, LittleEndian>>;

/// A kernel whose code is wanted.
pub struct WantedKernel<'a> {
    pub name: &'a str,
    pub launch: Option<LaunchShape>,
}

/// What PoCL compiles a kernel anew for.
#[derive(Clone, Copy, Debug)]
pub struct LaunchShape {
    pub local_size: [usize; 3],
    pub has_offset: bool,
    pub longest_axis: usize,
}

impl LaunchShape {
    const SMALL_GRID: usize = 65_535;

    /// What PoCL calls the code for it.
    pub fn pocl_variant(self) -> String {
        let [x, y, z] = self.local_size;
        let offset = if self.has_offset { "" } else { "-goffs0" };
        let grid = if self.longest_axis < Self::SMALL_GRID {
            "-smallgrid"
        } else {
            ""
        };
        format!("{x}-{y}-{z}{offset}{grid}")
    }
}

/// Leaves out a kernel that the binary has no code for.
pub fn read(binary: &[u8], kernels: &[WantedKernel<'_>]) -> Vec<KernelCode> {
    let windows = binary.windows(ELF_MAGIC.len()).enumerate();
    let starts: Vec<usize> = windows
        .filter(|(_, bytes)| *bytes == ELF_MAGIC)
        .map(|(at, _)| at)
        .collect();
    let read_kernel = |kernel: &WantedKernel<'_>| {
        let made_for = |launch: Option<LaunchShape>| {
            let fitting = starts
                .iter()
                .filter(|&&start| is_made_for(&binary[..start], launch));
            let instructions = fitting
                .copied()
                .find_map(|start| read_elf(&binary[start..], kernel.name))?;
            Some(KernelCode {
                local_size: launch.map(|launch| launch.local_size),
                ..KernelCode::new(kernel.name, Language::X86, instructions)
            })
        };
        made_for(kernel.launch).or_else(|| made_for(None))
    };
    kernels.iter().filter_map(read_kernel).collect()
}

/// PoCL writes a file's path, `/KERNEL/VARIANT/KERNEL.so`, and then its length in four bytes, just before the file.
fn is_made_for(before: &[u8], launch: Option<LaunchShape>) -> bool {
    let path = &before[..before.len().saturating_sub(4)];
    let variant = path
        .strip_suffix(b".so")
        .and_then(|path| path.rsplit(|&byte| byte == b'/').nth(1));
    match (variant, launch) {
        (Some(variant), Some(launch)) => variant == launch.pocl_variant().as_bytes(),
        (Some(variant), None) => variant.starts_with(b"0-0-0"),
        (None, launch) => launch.is_none(),
    }
}

/// PoCL's loop over a work-group, or Intel's kernel and its copy that runs work-items as SIMD lanes. PoCL inlines its
/// loop into a second function, `_workgroup`, which has no lines.
fn is_entry(symbol: &str, kernel: &str) -> bool {
    let of_pocl = symbol.strip_prefix("_pocl_kernel_");
    let vectorised = symbol
        .strip_prefix("_ZGV")
        .and_then(|rest| Some(rest.split_once('_')?.1));
    let name = of_pocl.or(vectorised).unwrap_or(symbol);
    name == kernel || name.strip_prefix(POCL_PREFIX) == Some(kernel)
}

struct MachineFunction<'a> {
    name: &'a str,
    code: &'a [u8],
}

/// An ELF file's functions, and what their code refers to once it is linked.
struct MachineCode<'a> {
    functions: BTreeMap<u64, MachineFunction<'a>>,
    /// By the address of the reference.
    references: BTreeMap<u64, u64>,
    /// The names that the linker will fill in, by the address of the gap.
    unlinked: BTreeMap<u64, &'a str>,
}

fn read_elf(bytes: &[u8], kernel: &str) -> Option<Vec<Instruction>> {
    let file = object::File::parse(bytes).ok()?;
    if file.architecture() != object::Architecture::X86_64 {
        return None;
    }
    let code = MachineCode::of(&file);
    let entries = code
        .functions
        .iter()
        .filter(|(_, function)| is_entry(function.name, kernel));
    let mut order: Vec<u64> = entries.map(|(address, _)| *address).collect();
    if order.is_empty() {
        return None;
    }
    let sections = gimli::DwarfSections::load(|id| {
        Ok::<_, ()>(relocated(&file, id.name()).unwrap_or_default())
    })
    .ok()?;
    let lines =
        LineTable::from_dwarf(sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian))).ok();

    let mut all = Vec::new();
    let mut next = 0;
    while let Some(&address) = order.get(next) {
        let (mut instructions, callees) = code.disassemble(address, lines.as_ref(), next);
        if let Some(first) = instructions.first_mut().filter(|_| next > 0) {
            first.label = Some(code.functions[&address].name.into());
        }
        all.extend(instructions);
        let new: Vec<u64> = callees
            .into_iter()
            .filter(|callee| !order.contains(callee))
            .collect();
        order.extend(new);
        next += 1;
    }
    Some(all)
}

/// Where a relocation points, if that is within the file.
fn target_of(
    file: &object::File<'_>,
    relocation: &object::Relocation,
) -> Option<(object::SectionIndex, u64)> {
    let RelocationTarget::Symbol(index) = relocation.target() else {
        return None;
    };
    let symbol = file.symbol_by_index(index).ok()?;
    Some((
        symbol.section_index()?,
        symbol.address().wrapping_add_signed(relocation.addend()),
    ))
}

/// Of the symbol or the section that a relocation points to.
fn name_of<'a>(file: &object::File<'a>, relocation: &object::Relocation) -> Option<&'a str> {
    let RelocationTarget::Symbol(index) = relocation.target() else {
        return None;
    };
    let symbol = file.symbol_by_index(index).ok()?;
    let own = symbol.name().ok().filter(|name| !name.is_empty());
    own.or_else(|| {
        file.section_by_index(symbol.section_index()?)
            .ok()?
            .name()
            .ok()
    })
}

fn relocated(file: &object::File<'_>, name: &str) -> Option<Vec<u8>> {
    let section = file.section_by_name(name)?;
    let mut bytes = section.data().ok()?.to_vec();
    for (offset, relocation) in section.relocations() {
        let (_, address) = target_of(file, &relocation)?;
        let size = usize::from(relocation.size() / 8).min(8);
        let field = bytes
            .get_mut(usize::try_from(offset).ok()?..)?
            .get_mut(..size)?;
        field.copy_from_slice(&address.to_le_bytes()[..size]);
    }
    Some(bytes)
}

/// The innermost call that is in the user's files.
fn source_of(lines: &LineTable<'_>, address: u64) -> Option<SourceLine> {
    let mut frames = lines.find_frames(address).skip_all_loads().ok()?;
    while let Some(frame) = frames.next().ok()? {
        let place = frame
            .location
            .and_then(|location| SourceLine::new(location.file?, location.line?));
        if place.is_some() {
            return place;
        }
    }
    None
}

/// Names for the addresses that jumps and calls go to.
struct TargetNames(BTreeMap<u64, String>);

impl SymbolResolver for TargetNames {
    fn symbol(
        &mut self,
        instruction: &iced_x86::Instruction,
        _: u32,
        _: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let name = self
            .0
            .get(&address)
            .filter(|_| instruction.near_branch_target() == address && address != 0)?;
        Some(SymbolResult::with_str(address, name))
    }
}

fn formatter(names: BTreeMap<u64, String>) -> IntelFormatter {
    let mut formatter = IntelFormatter::with_options(Some(Box::new(TargetNames(names))), None);
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(true);
    options.set_show_branch_size(false);
    options.set_uppercase_hex(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    formatter
}

impl<'a> MachineCode<'a> {
    fn of(file: &object::File<'a>) -> Self {
        let mut code = Self {
            functions: BTreeMap::new(),
            references: BTreeMap::new(),
            unlinked: BTreeMap::new(),
        };
        let mut sections = Vec::new();
        for symbol in file
            .symbols()
            .filter(|symbol| symbol.kind() == SymbolKind::Text)
        {
            let section = symbol
                .section_index()
                .and_then(|index| file.section_by_index(index).ok());
            let bytes = section
                .and_then(|section| section.data_range(symbol.address(), symbol.size()).ok()?);
            if let (Ok(name), Some(bytes @ [_, ..])) = (symbol.name(), bytes) {
                code.functions
                    .insert(symbol.address(), MachineFunction { name, code: bytes });
                sections.extend(symbol.section_index());
            }
        }
        for section in file
            .sections()
            .filter(|section| sections.contains(&section.index()))
        {
            for (offset, relocation) in section.relocations() {
                code.unlinked
                    .extend(name_of(file, &relocation).map(|name| (offset, name)));
                let target =
                    target_of(file, &relocation).filter(|(within, _)| *within == section.index());
                code.references
                    .extend(target.map(|(_, address)| (offset, address)));
            }
        }
        code
    }

    /// A function's instructions, and the functions that it calls. `number` keeps its labels apart from the others'.
    fn disassemble(
        &self,
        start: u64,
        lines: Option<&LineTable<'_>>,
        number: usize,
    ) -> (Vec<Instruction>, Vec<u64>) {
        let bytes = self.functions[&start].code;
        let within = start..start.saturating_add(bytes.len() as u64);
        let decoded = Decoder::with_ip(64, bytes, start, DecoderOptions::NONE).into_iter();
        let decoded: Vec<iced_x86::Instruction> = decoded.collect();
        let targets = decoded
            .iter()
            .map(|instruction| instruction.near_branch_target());
        let targets: BTreeSet<u64> = targets.filter(|&target| target != 0).collect();

        let jumps = targets.iter().filter(|target| within.contains(target));
        let labels: BTreeMap<u64, String> = jumps
            .zip(1..)
            .map(|(at, index)| (*at, format!(".L{number}_{index}")))
            .collect();
        let referred = self
            .references
            .range(within.clone())
            .map(|(_, target)| target);
        let callees = targets.iter().chain(referred).copied();
        let callees: BTreeSet<u64> = callees
            .filter(|target| self.functions.contains_key(target))
            .collect();
        let mut names = labels.clone();
        names.extend(
            callees
                .iter()
                .map(|at| (*at, self.functions[at].name.to_owned())),
        );

        let mut formatter = formatter(names);
        let is_padding = |instruction: &iced_x86::Instruction| {
            instruction.mnemonic() == Mnemonic::Nop && !labels.contains_key(&instruction.ip())
        };
        let listed = decoded
            .iter()
            .filter(|instruction| !is_padding(instruction))
            .map(|instruction| {
                let mut text = String::new();
                formatter.format(instruction, &mut text);
                let gaps = self.unlinked.range(instruction.ip()..instruction.next_ip());
                text.extend(gaps.map(|(_, name)| format!(" + {name}")));
                Instruction {
                    label: labels.get(&instruction.ip()).cloned(),
                    text,
                    source: lines.and_then(|lines| source_of(lines, instruction.ip())),
                }
            });
        (listed.collect(), callees.into_iter().collect())
    }
}
