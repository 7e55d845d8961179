//! The records of a log, as `recorder.cl` writes them. A kernel may have damaged it, so nothing is taken on trust.

use super::sites::{RegionId, SiteId};
use crate::model::{Elem, Scalar};

const POINTER_CODE: u16 = 12 * 32;
const NONE: u32 = u32::MAX;
/// The bit of an access that says that it writes.
const WRITES: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub enum Record {
    Step,
    Enter { caller: Option<SiteId> },
    Leave,
    Value(RawValue),
    ValueRead(RawValue),
    Access(Access, Option<Violation>),
    Sizes(RegionSizes),
    Declare,
    Barrier,
    Origin,
}

/// An access that lies outside its memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Violation {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// Without a region, `offset` is the address.
    Memory {
        region: Option<RegionId>,
        offset: i64,
        bytes: u32,
    },
    Pixel {
        region: RegionId,
        at: [i32; 3],
    },
    /// At float coordinates.
    Sampled {
        region: RegionId,
        at: [f32; 3],
    },
}

/// In bytes. `items` holds an item's size along the first two bounds, and the innermost item's.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegionSizes {
    pub whole: u32,
    pub items: [u32; 3],
}

/// A value's place in the log.
#[derive(Clone, Copy, Debug)]
pub struct RawValue {
    first_word: u32,
    len: u32,
    code: u16,
}

impl RawValue {
    /// The value whose header is at this index.
    pub fn at(log: &[u32], header: usize) -> Option<Self> {
        let word = *log.get(header)?;
        let raw = Self {
            first_word: header as u32 + 1,
            len: word & 0xf_ffff,
            code: (word >> 20) as u16,
        };
        (raw.end() <= log.len()).then_some(raw)
    }

    fn end(self) -> usize {
        self.first_word as usize + self.len.div_ceil(4) as usize
    }

    pub fn bytes(self, log: &[u32]) -> &[u8] {
        &bytemuck::cast_slice(&log[self.first_word as usize..])[..self.len as usize]
    }

    /// The type that the compiler gave it, for a number that was recorded by value.
    pub fn elem(self) -> Option<Elem> {
        let scalar = Scalar::ALL.get(usize::from(self.code / 32).checked_sub(1)?)?;
        Some(Elem::Vector(*scalar, usize::from(self.code % 32)))
    }

    /// The region that it points into, and how far. Without a region, the number is its address.
    pub fn pointer(self, log: &[u32]) -> Option<(Option<RegionId>, i64)> {
        if self.code != POINTER_CODE {
            return None;
        }
        let [region, low, high] = *log[self.first_word as usize..self.end()].first_chunk()?;
        Some((region_of(region), offset_of(low, high)))
    }
}

fn region_of(word: u32) -> Option<RegionId> {
    (word != NONE).then_some(RegionId(word))
}

fn offset_of(low: u32, high: u32) -> i64 {
    (u64::from(high) << 32 | u64::from(low)) as i64
}

fn violation_of(access: u32) -> Option<Violation> {
    match access {
        0 => None,
        _ if access & WRITES == 0 => Some(Violation::Read),
        _ => Some(Violation::Write),
    }
}

pub struct Records<'a> {
    log: &'a [u32],
    next: usize,
}

impl<'a> Records<'a> {
    pub fn new(log: &'a [u32]) -> Self {
        Self { log, next: 0 }
    }

    pub fn is_at_end(&self) -> bool {
        self.next >= self.log.len()
    }

    fn words<const N: usize>(&mut self) -> Option<[u32; N]> {
        let words = *self.log.get(self.next..)?.first_chunk()?;
        self.next += N;
        Some(words)
    }

    fn value(&mut self) -> Option<RawValue> {
        let raw = RawValue::at(self.log, self.next)?;
        self.next = raw.end();
        Some(raw)
    }

    fn memory_access(&mut self) -> Option<Record> {
        let [region, low, high, bytes, violation] = self.words()?;
        let access = Access::Memory {
            region: region_of(region),
            offset: offset_of(low, high),
            bytes,
        };
        Some(Record::Access(access, violation_of(violation)))
    }

    fn pixel_access(&mut self) -> Option<Record> {
        let [region, violation, is_float] = self.words()?;
        let region = RegionId(region);
        let at = self.words()?;
        let access = if is_float == 0 {
            let at = at.map(u32::cast_signed);
            Access::Pixel { region, at }
        } else {
            let at = at.map(f32::from_bits);
            Access::Sampled { region, at }
        };
        Some(Record::Access(access, violation_of(violation)))
    }

    /// `None` if the log is damaged here.
    pub fn read(&mut self) -> Option<(SiteId, Record)> {
        let [first] = self.words()?;
        let record = match first % 16 {
            1 => Record::Step,
            2 => {
                let [caller] = self.words()?;
                let caller = (caller != NONE).then_some(SiteId(caller));
                Record::Enter { caller }
            }
            3 => Record::Leave,
            4 => Record::Value(self.value()?),
            5 => Record::ValueRead(self.value()?),
            6 => self.memory_access()?,
            7 => self.pixel_access()?,
            8 => {
                let [whole, items @ ..] = self.words::<4>()?;
                Record::Sizes(RegionSizes { whole, items })
            }
            9 => Record::Declare,
            10 => Record::Barrier,
            11 => Record::Origin,
            _ => return None,
        };
        Some((SiteId(first / 16), record))
    }
}

impl Access {
    pub fn region(self) -> Option<RegionId> {
        match self {
            Self::Memory { region, .. } => region,
            Self::Pixel { region, .. } | Self::Sampled { region, .. } => Some(region),
        }
    }
}
