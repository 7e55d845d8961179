//! How many warps of a kernel fit on a compute unit at once.

use crate::model::units;

const WARP_LANES: u64 = 32;
/// A multiprocessor has four partitions, each with its own registers, which it gives to warps in blocks.
const PARTITIONS: u64 = 4;
const PARTITION_REGISTERS: u64 = 16 << 10;
const REGISTER_BLOCK: u64 = 256;
const LOCAL_BLOCK_BYTES: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OccupancyLimit {
    Registers,
    LocalMemory,
    GroupSize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occupancy {
    Warps {
        warps: u64,
        most: u64,
        group_items: u64,
        /// `None` where it is full.
        limit: Option<OccupancyLimit>,
    },
    /// As AMD's compiler reports it.
    WavesPerSimd(u64),
}

/// What one multiprocessor holds.
struct Multiprocessor {
    warps: u64,
    groups: u64,
    local_kib: u64,
    /// The system's own share of each group's local memory.
    reserved_bytes: u64,
}

/// By compute capability, as in 90 for `sm_90`.
fn multiprocessor(capability: u32) -> Option<Multiprocessor> {
    let (warps, groups, local_kib) = match capability {
        50 | 53 | 60 | 62 => (64, 32, 64),
        52 | 61 | 70 | 72 => (64, 32, 96),
        75 => (32, 16, 64),
        80 => (64, 32, 164),
        86 => (48, 16, 100),
        87 => (48, 16, 164),
        89 => (48, 24, 100),
        90 | 100 => (64, 32, 228),
        _ => return None,
    };
    Some(Multiprocessor {
        warps,
        groups,
        local_kib,
        reserved_bytes: if capability >= 80 { 1024 } else { 0 },
    })
}

/// `None` for a chip whose sizes are not known.
pub fn nvidia_occupancy(
    capability: u32,
    registers: u32,
    local_bytes: u64,
    group_items: u64,
) -> Option<Occupancy> {
    let unit = multiprocessor(capability)?;
    let group_warps = group_items.div_ceil(WARP_LANES).max(1);
    let warp_registers =
        (u64::from(registers.max(1)) * WARP_LANES).next_multiple_of(REGISTER_BLOCK);
    let group_bytes = (local_bytes + unit.reserved_bytes).next_multiple_of(LOCAL_BLOCK_BYTES);
    let fitting = [
        (
            OccupancyLimit::GroupSize,
            unit.groups.min(unit.warps / group_warps),
        ),
        (
            OccupancyLimit::Registers,
            PARTITION_REGISTERS / warp_registers * PARTITIONS / group_warps,
        ),
        (
            OccupancyLimit::LocalMemory,
            (unit.local_kib << 10) / group_bytes.max(1),
        ),
    ];
    let (limit, groups) = fitting.into_iter().min_by_key(|(_, groups)| *groups)?;
    let warps = groups * group_warps;
    Some(Occupancy::Warps {
        warps,
        most: unit.warps,
        group_items,
        limit: (warps < unit.warps).then_some(limit),
    })
}

impl OccupancyLimit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Registers => "registers",
            Self::LocalMemory => "local memory",
            Self::GroupSize => "the size of a group",
        }
    }
}

impl Occupancy {
    pub fn text(&self) -> String {
        match *self {
            Self::Warps {
                warps,
                most,
                group_items,
                limit,
            } => {
                let limit = limit.map_or(String::new(), |limit| {
                    format!(", limited by {}", limit.name())
                });
                let share = units::percent(warps as f64 / most as f64);
                format!(
                    "Occupancy {share} in groups of {group_items}: {warps} of {most} warps{limit}"
                )
            }
            Self::WavesPerSimd(waves) => format!(
                "Occupancy: {} on each SIMD",
                units::count(waves, "wavefront")
            ),
        }
    }
}
