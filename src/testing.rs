//! Helpers for unit tests.

use crate::model::{Elem, Field, Scalar, StructType};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::sync::Arc;

/// Property tests draw the same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0xc1ad),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Built-in types, and structs of them with arrays, nesting and padding.
pub fn any_elem() -> impl Strategy<Value = Elem> {
    let vector = (0..11usize, prop_oneof![Just(0), 0..6usize])
        .prop_map(|(s, l)| Elem::Vector(Scalar::ALL[s], Elem::LANES[l]));
    vector.prop_recursive(2, 8, 3, |inner| {
        prop::collection::vec(
            (inner, prop::collection::vec(1..3usize, 0..2), 0..3usize),
            1..4,
        )
        .prop_map(|members| {
            let mut size = 0;
            let mut fields = Vec::new();
            for (index, (elem, dims, gap)) in members.into_iter().enumerate() {
                let field = Field {
                    name: format!("f{index}"),
                    offset: size,
                    elem,
                    dims,
                };
                size += field.count() * field.elem.size() + gap;
                fields.push(field);
            }
            Elem::Struct(Arc::new(StructType {
                name: "S".into(),
                size,
                fields,
            }))
        })
    })
}

/// On Linux, PoCL, which `scripts/test` installs. Elsewhere any driver for the CPU.
pub const SELECTOR: &str = if cfg!(target_os = "linux") {
    "pocl"
} else {
    "cpu"
};

pub fn device() -> crate::engine::DeviceRef {
    let survey = crate::engine::Survey::take(&Default::default(), &Default::default());
    crate::engine::select(&survey, SELECTOR).expect("the tests need a driver")
}
