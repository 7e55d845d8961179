//! The built-in functions that touch memory, or that a whole work-group must call together.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    ReadImage,
    WriteImage,
    /// `stride` is how many scalars one step of the offset moves.
    VectorLoad {
        lanes: usize,
        stride: usize,
    },
    VectorStore {
        lanes: usize,
        stride: usize,
    },
    Atomic {
        writes: bool,
        gives_old_value: bool,
    },
    /// A C11 compare-and-swap, which also writes through its second argument.
    CompareExchange,
    /// Such as `sincos`, which gives a second result through its last argument.
    SecondResult,
    AsyncCopy,
    StridedCopy,
    Barrier,
    /// Another function that all of a group must reach.
    Collective,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        let starts = |prefix| name.starts_with(prefix);
        let lanes = lane_count(name);
        let is_aligned = starts("vloada") || starts("vstorea");
        let stride = if is_aligned {
            lanes.next_power_of_two()
        } else {
            lanes
        };
        Some(match name {
            "barrier" | "work_group_barrier" => Self::Barrier,
            "async_work_group_copy" => Self::AsyncCopy,
            "async_work_group_strided_copy" => Self::StridedCopy,
            "sincos" | "fract" | "frexp" | "modf" | "remquo" | "lgamma_r" => Self::SecondResult,
            "wait_group_events" => Self::Collective,
            "atomic_work_item_fence" => return None,
            _ if starts("work_group_") || starts("async_work_group") => Self::Collective,
            _ if starts("read_image") => Self::ReadImage,
            _ if starts("write_image") => Self::WriteImage,
            _ if starts("vload") => Self::VectorLoad { lanes, stride },
            _ if starts("vstore") => Self::VectorStore { lanes, stride },
            _ if starts("atomic_compare_exchange") => Self::CompareExchange,
            _ if starts("atomic_") || starts("atom_") => Self::Atomic {
                writes: !starts("atomic_load"),
                gives_old_value: !["atomic_store", "atomic_init", "atomic_flag"]
                    .into_iter()
                    .any(starts),
            },
            _ => return None,
        })
    }

    pub fn may_read(self) -> bool {
        !matches!(self, Self::VectorStore { .. } | Self::SecondResult)
    }

    pub fn is_collective(self) -> bool {
        matches!(
            self,
            Self::AsyncCopy | Self::StridedCopy | Self::Barrier | Self::Collective
        )
    }
}

/// The number in a name such as `vstore_half4_rte`, or 1.
pub fn lane_count(name: &str) -> usize {
    let digits: String = name.chars().filter(char::is_ascii_digit).collect();
    digits.parse().unwrap_or(1)
}
