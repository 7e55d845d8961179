//! What a profile's figures say about a kernel, and what to try next.
//!
//! Findings are ranked by a rough model of cost, whose unit is a bundle's turn at one statement.

use super::hardware::Hardware;
use crate::model::{DeviceInfo, DeviceKind, Place, Signature, Space, units};
use crate::source::Bundle;
use crate::syntax::Span;
use crate::trace::profile::hardware::SECTOR_BYTES;
use crate::trace::profile::{AccessFigures, BranchFigures, Grid, Profile, WideningFigures};

const SECTOR_COST: f64 = 1.0;
const BANK_TURN_COST: f64 = 1.0;
/// Of one lane's atomic function that must wait for another's.
const GLOBAL_ATOMIC_COST: f64 = 2.0;
const LOCAL_ATOMIC_COST: f64 = 0.5;
/// Of a bundle's operation on doubles. Most GPUs take 16 to 64 times as long as for floats.
const GPU_DOUBLE_COST: f64 = 4.0;
const CPU_DOUBLE_COST: f64 = 0.25;

/// An access that costs less than this many times what it must is left alone.
const LEAST_EXCESS: f64 = 1.9;
/// So is whatever wastes less than this share of the launch's cost.
const LEAST_SHARE: f64 = 0.03;
const LEAST_IDLE_SHARE: f64 = 0.15;
const LEAST_ATOMIC_SHARE: f64 = 0.25;
const LEAST_UNUSED_LANES: f64 = 0.2;
/// Floats in one AVX register.
const CPU_LANES: usize = 8;
const LONGEST_ACCESS_TEXT: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FindingKind {
    Strided,
    BankConflict,
    Divergence,
    ContendedAtomics,
    DoubleLiteral,
    Spills,
    WastedLanes,
    FewGroups,
    ShortLaunch,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    /// For a finding about the whole launch, the kernel's head.
    pub place: Option<Place>,
    /// The access that it is about.
    pub access: Option<Span>,
    /// The figure that the message gives.
    pub value: f64,
    pub message: String,
    pub advice: String,
    /// The share of the launch's cost that it wastes, by the model.
    share: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct ShortLaunch {
    pub ns: u64,
    pub empty_launch_ns: u64,
}

pub struct Evidence<'a> {
    pub bundle: &'a Bundle,
    pub kernel: Option<Place>,
    pub signature: Option<&'a Signature>,
    pub profile: &'a Profile,
    pub grid: Grid,
    pub lanes: usize,
    pub are_lanes_given: bool,
    pub advice: Hardware,
    pub device: &'a DeviceInfo,
    /// Whether the advice is for the kind of device that ran the kernel, so that the device's own facts count.
    pub is_own_advice: bool,
    /// Whether the project gives the local size, and not the driver.
    pub is_local_size_given: bool,
    pub spilled_bytes: Option<u64>,
    pub short_launch: Option<ShortLaunch>,
}

impl FindingKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Strided => "strided_access",
            Self::BankConflict => "bank_conflict",
            Self::Divergence => "divergence",
            Self::ContendedAtomics => "contended_atomics",
            Self::DoubleLiteral => "double_literal",
            Self::Spills => "spills",
            Self::WastedLanes => "wasted_lanes",
            Self::FewGroups => "few_groups",
            Self::ShortLaunch => "short_launch",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Strided => "Strided access",
            Self::BankConflict => "Bank conflict",
            Self::Divergence => "Divergence",
            Self::ContendedAtomics => "Contended atomics",
            Self::DoubleLiteral => "A double literal in float code",
            Self::Spills => "Register spills",
            Self::WastedLanes => "Wasted lanes",
            Self::FewGroups => "Too few work-groups",
            Self::ShortLaunch => "Too short to matter",
        }
    }
}

/// The costliest first, and one of each kind for a line.
pub fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let judge = Judge::new(evidence);
    let profile = evidence.profile;
    let mut found = Vec::new();
    for access in &profile.accesses {
        found.extend(match access.space {
            _ if access.is_atomic => judge.contention(access),
            Space::Local => judge.bank_conflict(access),
            _ => judge.stride(access),
        });
    }
    found.extend(
        profile
            .branches
            .iter()
            .filter_map(|branch| judge.divergence(branch)),
    );
    found.extend(
        profile
            .widenings
            .iter()
            .filter_map(|widening| judge.widening(widening)),
    );
    found.extend(
        [
            judge.spills(),
            judge.wasted_lanes(),
            judge.few_groups(),
            judge.short_launch(),
        ]
        .into_iter()
        .flatten(),
    );
    found.sort_by(|a, b| b.share.total_cmp(&a.share));

    let mut distinct: Vec<Finding> = Vec::new();
    for finding in found {
        if !distinct
            .iter()
            .any(|kept| kept.kind == finding.kind && kept.line() == finding.line())
        {
            distinct.push(finding);
        }
    }
    distinct
}

impl Finding {
    pub fn is_about_lanes(&self) -> bool {
        self.kind == FindingKind::Divergence
    }
    fn line(&self) -> Option<(&str, usize)> {
        self.place.as_ref().map(|place| (&*place.file, place.line))
    }
}

struct Judge<'a> {
    evidence: &'a Evidence<'a>,
    total_cost: f64,
}

fn quoted(access: &AccessFigures) -> String {
    match access.text.chars().count() <= LONGEST_ACCESS_TEXT {
        true => format!("`{}`", access.text),
        false => format!("`{}[…]`", access.memory),
    }
}

fn stride_text(access: &AccessFigures) -> String {
    match access.costliest.stride().filter(|&stride| stride != 0) {
        Some(stride) => format!(
            "Neighbouring work-items are {} apart",
            units::bytes(stride.unsigned_abs())
        ),
        None => "Neighbouring work-items are scattered".into(),
    }
}

/// How many atomic functions wait for the same address, if they are spread evenly over those that are written.
fn runs_per_address(profile: &Profile, access: &AccessFigures) -> f64 {
    let memory = profile
        .memories
        .iter()
        .find(|memory| memory.name == access.memory);
    let written = memory.map_or(0, |memory| memory.distinct_bytes[1]);
    if written == 0 {
        1.0
    } else {
        access.bytes / written as f64
    }
}

/// The cost of the waiting that an atomic function causes.
fn waiting_cost(profile: &Profile, access: &AccessFigures) -> f64 {
    const CROWDED: f64 = 32.0;
    match access.space {
        _ if !access.is_atomic || !access.stores => 0.0,
        Space::Local => LOCAL_ATOMIC_COST * (access.sharing - 1.0) * access.requests,
        _ if runs_per_address(profile, access) >= CROWDED => {
            GLOBAL_ATOMIC_COST * access.runs as f64
        }
        _ => GLOBAL_ATOMIC_COST * (access.sharing - 1.0) * access.requests,
    }
}

impl<'a> Judge<'a> {
    fn new(evidence: &'a Evidence<'a>) -> Self {
        let mut judge = Self {
            evidence,
            total_cost: 0.0,
        };
        let profile = evidence.profile;
        for line in &profile.lines {
            judge.total_cost += line.turns + SECTOR_COST * line.sectors;
            if judge.is_for_gpu() {
                judge.total_cost += BANK_TURN_COST * line.bank_turns;
            }
        }
        let serial = profile
            .accesses
            .iter()
            .filter(|access| judge.is_for_gpu() || access.space == Space::Global);
        let waiting: f64 = serial.map(|access| waiting_cost(profile, access)).sum();
        judge.total_cost += waiting + judge.double_cost(profile.totals.double_flops);
        judge
    }

    fn is_for_gpu(&self) -> bool {
        self.evidence.advice == Hardware::Gpu
    }

    fn double_cost(&self, flops: u64) -> f64 {
        let each = if self.is_for_gpu() {
            GPU_DOUBLE_COST
        } else {
            CPU_DOUBLE_COST
        };
        each * flops as f64 / self.evidence.lanes as f64
    }

    /// `None` where it is too small to be worth the reader's time.
    fn share(&self, wasted: f64, least: f64) -> Option<f64> {
        Some(wasted / self.total_cost).filter(|&share| share >= least)
    }

    /// A CPU runs a group's work-items one after another, so it does not mind if each walks along its own row.
    fn stride(&self, access: &AccessFigures) -> Option<Finding> {
        // Lanes that share an element, or that sit a branch out, leave sectors part empty too.
        let is_strided = access.excess() >= LEAST_EXCESS
            && access.coalescing() <= 1.0 / LEAST_EXCESS
            && !access.costliest.is_contiguous();
        if !is_strided || !self.is_for_gpu() && access.staying >= 0.5 {
            return None;
        }

        let verb = if access.stores { "writes" } else { "reads" };
        let advice = match (self.is_for_gpu(), access.costliest.stride()) {
            (_, None) => "Sort or group the data, so that neighbours use nearby elements.",
            (_, Some(stride)) if stride.unsigned_abs() <= 2 * SECTOR_BYTES => {
                "Give each field or channel an array of its own, or move the whole element as one vector."
            }
            (true, _) => {
                "Let the first axis of work-items run along the row, or turn a tile over in local memory."
            }
            (false, _) => {
                "Walk along the row in the inner loop, or work on tiles that fit the cache."
            }
        };
        Some(Finding {
            kind: FindingKind::Strided,
            place: self.evidence.bundle.place_of(access.span),
            access: Some(access.span),
            value: access.coalescing(),
            message: format!(
                "{} {verb} {} sectors where {} would do, so its coalescing is {}. {}.",
                quoted(access),
                units::significant(access.cost / access.requests, 3),
                units::significant(access.least_cost / access.requests, 3),
                units::percent(access.coalescing()),
                stride_text(access),
            ),
            advice: advice.into(),
            share: self.share(SECTOR_COST * access.waste(), LEAST_SHARE)?,
        })
    }

    fn bank_conflict(&self, access: &AccessFigures) -> Option<Finding> {
        if access.excess() < LEAST_EXCESS || !self.is_for_gpu() {
            return None;
        }
        let is_by_rows = access
            .costliest
            .stride()
            .is_some_and(|stride| stride.abs() >= 64);
        Some(Finding {
            kind: FindingKind::BankConflict,
            place: self.evidence.bundle.place_of(access.span),
            access: Some(access.span),
            value: access.excess(),
            message: format!(
                "{} takes {} turns on the banks of local memory for each that it needs. {}.",
                quoted(access),
                units::significant(access.excess(), 3),
                stride_text(access),
            ),
            advice: match is_by_rows {
                true => format!(
                    "Make each row of `{}` one element longer, so that a column crosses the banks.",
                    access.memory
                ),
                false => "Let neighbouring work-items use neighbouring words.".into(),
            },
            share: self.share(BANK_TURN_COST * access.waste(), LEAST_SHARE)?,
        })
    }

    fn contention(&self, access: &AccessFigures) -> Option<Finding> {
        let profile = self.evidence.profile;
        let share = self.share(waiting_cost(profile, access), LEAST_ATOMIC_SHARE)?;
        let memory = &access.memory;
        let (value, message, advice) = if access.space == Space::Local {
            let lanes = units::significant(access.sharing, 3);
            (
                access.sharing,
                format!(
                    "{lanes} lanes of a bundle change the same element of `{memory}`, one after another."
                ),
                "Add up in private memory first, or keep several copies of the counters.",
            )
        } else {
            let each = runs_per_address(profile, access);
            let times = units::quantity(each.round() as u64);
            (
                each,
                format!(
                    "The launch changes the addresses that it uses in `{memory}` {times} times on average, one change after another."
                ),
                "Add up within the work-group first, and let it make one atomic call for each address.",
            )
        };
        let uses_local_memory = profile
            .accesses
            .iter()
            .any(|other| other.space == Space::Local);
        let is_once_a_group =
            runs_per_address(profile, access) <= self.evidence.grid.group_count() as f64;
        let is_avoidable = match access.space {
            Space::Local => self.is_for_gpu(),
            _ => !(uses_local_memory && is_once_a_group),
        };
        is_avoidable.then(|| Finding {
            kind: FindingKind::ContendedAtomics,
            place: self.evidence.bundle.place_of(access.span),
            access: Some(access.span),
            value,
            message,
            advice: advice.into(),
            share,
        })
    }

    fn divergence(&self, branch: &BranchFigures) -> Option<Finding> {
        let turns: f64 = self
            .evidence
            .profile
            .lines
            .iter()
            .map(|line| line.turns)
            .sum();
        let share = self.share(branch.idle_share * turns, LEAST_IDLE_SHARE)?;
        let (parting, advice) = match branch.is_loop {
            true => (
                "leave this loop at different times",
                "Put work-items with like amounts of work side by side.",
            ),
            false => (
                "go different ways here",
                "Let neighbours take the same side, or work out both sides and pick one with select().",
            ),
        };
        let lanes = if self.is_for_gpu() {
            "lanes"
        } else {
            "SIMD lanes"
        };
        Some(Finding {
            kind: FindingKind::Divergence,
            place: self.evidence.bundle.place_of(branch.span),
            access: None,
            value: branch.idle_share,
            message: format!(
                "Neighbouring work-items {parting}, so {lanes} wait for {} of the kernel's statements.",
                units::percent(branch.idle_share)
            ),
            advice: advice.into(),
            share,
        })
    }

    /// Without doubles, the compiler takes such a literal for a float.
    fn widening(&self, widening: &WideningFigures) -> Option<Finding> {
        let options = &self.evidence.bundle.program.options;
        if !self.evidence.device.fp64 || options.contains("-cl-single-precision-constant") {
            return None;
        }
        let flops = units::quantity(widening.flops);
        Some(Finding {
            kind: FindingKind::DoubleLiteral,
            place: self.evidence.bundle.place_of(widening.span),
            access: None,
            value: widening.flops as f64,
            message: format!(
                "A constant here is a double, which turns {flops} operations on floats into ones on doubles."
            ),
            advice: "Write it with an f, as in 0.5f or M_PI_F.".into(),
            share: self.double_cost(widening.flops) / self.total_cost,
        })
    }

    fn of_launch(
        &self,
        kind: FindingKind,
        value: f64,
        share: f64,
        message: String,
        advice: &str,
    ) -> Finding {
        Finding {
            kind,
            place: self.evidence.kernel.clone(),
            access: None,
            value,
            message,
            advice: advice.into(),
            share,
        }
    }

    /// Only NVIDIA tells spills from private arrays. Other GPUs report both as private memory.
    fn spills(&self) -> Option<Finding> {
        let evidence = self.evidence;
        if evidence.device.kind != DeviceKind::Gpu || !evidence.is_own_advice {
            return None;
        }
        let (bytes, what) = match evidence.spilled_bytes {
            Some(bytes) => (bytes, "of registers"),
            None => (
                evidence.signature?.limits.private_bytes,
                "of registers or private arrays",
            ),
        };
        let message = format!(
            "The compiler keeps {} {what} in memory, for each work-item.",
            units::bytes(bytes)
        );
        let advice =
            "Keep fewer values alive at once: give each work-item less to do, or unroll less.";
        let share = bytes as f64 / (bytes as f64 + 1024.0);
        (bytes > 0)
            .then(|| self.of_launch(FindingKind::Spills, bytes as f64, share, message, advice))
    }

    fn wasted_lanes(&self) -> Option<Finding> {
        let evidence = self.evidence;
        let lanes = if self.is_for_gpu() || evidence.are_lanes_given {
            evidence.lanes
        } else {
            CPU_LANES
        } as u64;
        let items = evidence.grid.group_items();
        let unused = 1.0 - items as f64 / items.next_multiple_of(lanes) as f64;
        let message = format!(
            "A work-group of {} leaves {} of its lanes empty, since they come in bundles of {lanes}.",
            units::count(items, "work-item"),
            units::percent(unused),
        );
        let advice = match evidence.is_local_size_given {
            true => format!("Make the local size a multiple of {lanes}."),
            false => format!(
                "The driver chose it. Round the global size up to a multiple of {lanes}, and return early."
            ),
        };
        (unused >= LEAST_UNUSED_LANES)
            .then(|| self.of_launch(FindingKind::WastedLanes, unused, unused, message, &advice))
    }

    fn few_groups(&self) -> Option<Finding> {
        let groups = self.evidence.grid.group_count();
        let compute_units = self.evidence.device.compute_units;
        let idle = 1.0 - groups as f64 / compute_units as f64;
        let message = format!(
            "The launch has {} for {compute_units} compute units, so {} of them have nothing to do.",
            units::count(groups, "work-group"),
            units::percent(idle),
        );
        let advice =
            "Use smaller work-groups, give each work-item less to do, or try a larger problem.";
        let applies = self.evidence.is_own_advice && idle >= 0.1;
        applies.then(|| {
            self.of_launch(
                FindingKind::FewGroups,
                groups as f64,
                idle / 2.0,
                message,
                advice,
            )
        })
    }

    /// It comes last, since a kernel is often tried at a small size and then used at a large one.
    fn short_launch(&self) -> Option<Finding> {
        let ShortLaunch {
            ns,
            empty_launch_ns,
        } = self.evidence.short_launch?;
        let message = format!(
            "The launch takes {}, and starting an empty one and waiting for it takes {}.",
            units::duration(ns as f64),
            units::duration(empty_launch_ns as f64),
        );
        let advice = "Time it at a larger size. If this is its real size, merge it with the pass before or after.";
        Some(self.of_launch(FindingKind::ShortLaunch, ns as f64, 0.0, message, advice))
    }
}
