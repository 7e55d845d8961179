//! Generated data, summaries and differences.

use super::*;
use crate::model::Scalar;

/// 2^53 + 1, the first integer that a double rounds.
const ODD: i64 = 9_007_199_254_740_993;

fn floats_with_gaps() -> Array {
    let floats = [1.0f32, f32::NAN, 9.0, -4.0, f32::INFINITY, 2.0];
    array_of("float", &[6], bytemuck::cast_slice(&floats))
}

fn longs(values: &[i64]) -> Array {
    array_of("long", &[values.len()], bytemuck::cast_slice(values))
}

fn summary_of(array: &Array) -> Summary {
    let elem = &array.layout.elem;
    let mut summary = Summary::default();
    summarise(&mut summary, 0, &array.bytes, elem, &elem.columns());
    summary
}

#[test]
fn random_data_is_splitmix64() {
    // The generator's published first outputs for seed 1234567.
    let published = [6457827717110365317, 3203168211198807973];
    let random = Random {
        seed: 1234567,
        range: None,
    };
    assert_eq!([random.bits(0), random.bits(1)], published);
    assert_eq!(random.draw(0, Scalar::I32), Number::Int(17));
    let fraction = (published[1] >> 40) as f64 / 16777216.0;
    assert_eq!(random.draw(1, Scalar::F32), Number::Float(fraction));
}

#[test]
fn the_default_seed_is_fnv_1a_of_the_name() {
    assert_eq!(default_seed("a"), 0xaf63dc4c8601ec8c);
}

#[test]
fn a_summary_counts_what_is_not_finite() {
    let summary = summary_of(&floats_with_gaps());
    assert_eq!(summary.text(), "min -4, max 9, mean 2, 1 NaN, 1 infinite");
    assert_eq!(summary.first_bad, Some(1));
}

#[test]
fn a_histogram_counts_only_finite_values() {
    let Array { layout, bytes } = floats_with_gaps();
    let mut counts = [0; 2];
    histogram(
        &mut counts,
        &bytes,
        &layout.elem,
        &layout.elem.columns(),
        (-4.0, 9.0),
    );
    assert_eq!(counts, [3, 1]);
}

#[test]
fn a_thinned_plot_keeps_its_spikes() {
    let Array { layout, bytes } = floats_with_gaps();
    let thinned = buckets(0, &bytes, &layout.elem, &layout.elem.columns()[0], 6);
    assert_eq!(thinned, [[(2, 9.0), (3, -4.0)]]);
}

#[test]
fn a_summary_tells_large_integers_apart() {
    let summary = summary_of(&longs(&[ODD - 1, ODD, 1 - ODD, 2 - ODD]));
    assert_eq!(
        summary.range,
        Some((Number::Int(1 - ODD), Number::Int(ODD)))
    );
    assert_eq!(summary.mean(), Some(0.5));
}

#[test]
fn a_difference_tells_large_integers_apart() {
    let apart = difference(&longs(&[ODD, i64::MIN]), &longs(&[ODD - 1, i64::MAX])).unwrap();
    assert_eq!(
        apart,
        array_of("ulong", &[2], bytemuck::cast_slice(&[1, u64::MAX]))
    );
}

#[test]
fn an_integer_is_rounded_to_a_float_only_once() {
    // As a double this is halfway between two floats, and would then round down.
    let just_over_halfway = (1 << 60) + (1 << 36) + 1;
    let mut bytes = [0; 4];
    Scalar::F32
        .write(Number::Int(just_over_halfway), &mut bytes)
        .unwrap();
    assert_eq!(f32::from_le_bytes(bytes) as i64, (1 << 60) + (1 << 37));
}
