//! What needs no device. `tests/product/debug` runs the rewritten kernels.

use super::control::{RunAnswers, StepWindow};
use super::probe::{self, ProbeTarget};
use super::*;
use crate::model::Program;
use crate::syntax::tree::TranslationUnit;
use crate::syntax::{self, CompilerMacros};
use bytemuck::Zeroable;
use proptest::prelude::*;
use std::sync::Arc;

const KERNEL: &str = "typedef struct { float4 pos; short tags[2]; } Body;
float twice(float v, float* out) { *out = v; return 2 * v; }
kernel void k(global Body* bodies, read_only image2d_t src, uchar4 bytes, char small, ulong big) {
    local float tile[4][4];
    float sum = 0, side[2];
    for (int i = 0; i < 3; i++) sum += twice(tile[i][0], side + 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    bodies[0].pos.xy = read_imagef(src, (int2)(0)).xy * sum;
}";

fn program(text: &str) -> Program {
    Program {
        files: vec![text.into()],
        roots: vec![0],
        ..Program::default()
    }
}

pub fn parsed(text: &str) -> TranslationUnit {
    syntax::parse(syntax::preprocess(&program(text), &CompilerMacros::default()).unwrap())
}

fn probed_type(expression: &str) -> Result<String, Untraceable> {
    let target = ProbeTarget {
        file: 0,
        line: 8,
        expression,
    };
    let rewritten = probe::rewrite(
        &program(KERNEL),
        &CompilerMacros::default(),
        &parsed(KERNEL),
        "k",
        target,
    );
    rewritten.map(|kernel| kernel.elem.to_string())
}

#[test]
fn expressions_have_the_types_that_opencl_c_gives_them() {
    for (expression, expected) in [
        ("small", "char"),
        ("-small", "int"),
        ("small + 1u", "uint"),
        ("big >> small", "ulong"),
        ("0x80000000", "uint"),
        ("2147483648", "long"),
        ("sum * 0.5", "double"),
        ("bytes.hi + bytes.lo", "uchar2"),
        ("bodies->pos > sum", "int4"),
        ("bodies[1].tags[0]", "short"),
        ("dot(bodies->pos, bodies->pos)", "float"),
        ("step(sum, bodies->pos.xyz)", "float3"),
        ("convert_ushort4_sat(bodies->pos)", "ushort4"),
        ("abs(small)", "uchar"),
        ("vload2(0, tile[1])", "float2"),
        ("get_global_id(0) % 2", "ulong"),
    ] {
        assert_eq!(
            probed_type(expression).as_deref(),
            Ok(expected),
            "{expression}"
        );
    }
}

#[test]
fn recursion_is_refused_at_its_call() {
    let unit = parsed(
        "int f(int n);\nint g(int n) { return f(n); }\nint f(int n) { return g(n); }\nkernel void k() { f(1); }",
    );
    let refusal = rewrite(&unit, "k", Detail::Steps).unwrap_err();
    assert_eq!(refusal.reason, "`f` calls itself");
    assert_eq!(refusal.span.unwrap().start.line, 2);
}

/// Asks a recording everything that the window does.
fn look_at_all(recording: &Recording) {
    for step in 0..recording.step_count() {
        for frame in recording.stack(step) {
            recording.variables(&frame, step);
        }
        for location in recording
            .effects(step)
            .iter()
            .filter_map(|effect| effect.location)
        {
            recording.source_of(location, step);
        }
        recording.line_notes(step);
        recording.local_memory(step);
        assert!(recording.step_near(recording.place_of(step)) < recording.step_count());
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn a_half_typed_kernel_is_rewritten_or_refused(start in 0..KERNEL.len(), len in 0..12usize) {
        let text = format!("{}{}", &KERNEL[..start], &KERNEL[(start + len).min(KERNEL.len())..]);
        match rewrite(&parsed(&text), "k", Detail::Operands) {
            Ok(kernel) => prop_assert!(kernel.source.contains(RecordingKernel::NAME)),
            Err(refusal) => prop_assert!(!refusal.reason.is_empty()),
        }
    }

    /// A kernel can overwrite its own log. Each record that the decoder takes is kept, so the logs grow long.
    #[test]
    fn a_damaged_log_is_refused_or_shown_without_a_panic(
        records in prop::collection::vec(
            (0..48u32, 1..12u32, prop::collection::vec(prop_oneof![0..9u32, Just(u32::MAX), Just(321 << 20 | 4), any::<u32>()], 0..7)),
            0..400,
        ),
    ) {
        let kernel = Arc::new(rewrite(&parsed(KERNEL), "k", Detail::Steps).unwrap());
        let window = StepWindow { first_step: 0, steps: 100, step_limit: 100 };
        let decoded = |log: &[u32]| decode(&kernel, LaunchFacts::default(), window, &RunAnswers::zeroed(), bytemuck::cast_slice(log));
        let mut log = Vec::new();
        for (site, kind, words) in records {
            let longer = [&log[..], &[site * 16 + kind], &words].concat();
            if decoded(&longer).is_some() {
                log = longer;
            }
        }
        look_at_all(&decoded(&log).unwrap());
    }
}
