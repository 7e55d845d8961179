//! The readers on small texts in each compiler's form. `tests/product/assembly.rs` runs real compilers.

use super::occupancy::OccupancyLimit;
use super::*;
use proptest::prelude::*;

const PTX: &str = r#"
.version 9.0
.target sm_90, texmode_independent
.extern .func (.param .b32 result) vprintf(.param .b64 format);
.func  (.param .b32 func_retval0) twice(
	.param .b32 twice_param_0
)
{
	.reg .f32 	%f<3>;
	.loc	1 2 0
	add.f32 	%f2, %f1, %f1;
	ret;
}
.func unused()
{
	ret;
}
.entry scale(
	.param .u32 scale_param_0
)
.reqntid 64, 1, 1
{
	.local .align 4 .b8 	depot[16];
	.loc	1 9 0
	@%p1 bra 	$L__BB1_2;
	.loc	2 700 0, function_name $L__info_string0, inlined_at 1 10 0
	ld.global.v2.f32 	{%f1, %f2}, [%rd10];
	{ // callseq 0, 0
	.param .b32 param0;
	call.uni (retval0), 
	twice, 
	(
	param0
	);
	} // callseq 0
$L__BB1_2:
	.loc	1 0 0
	ret;
}
	.file	1 "/a folder/clpad_file_3.cl"
	.file	2 "builtins.h"
"#;

const SASS: &str = r#"
.text.scale:
        .type           scale,@function
scale:
	//## File "/a, line 1/clpad_file_0.cl", line 9
        /*0000*/               @P0 EXIT ;
	//## File "/a/clpad_file_0.cl", line 5 inlined at "/a/clpad_file_0.cl", line 10
	//## File "/a/clpad_file_0.cl", line 10
        /*0010*/                   FADD R0, R2, 3 ;
$scale$twice:
	//## File "/a/clpad_file_0.cl", line 2
        /*0020*/                   RET.REL.NODEC R2 `(scale) ;
.L_x_1:
        /*0030*/                   BRA `(.L_x_1);
        /*0040*/                   NOP;
.L_x_3:
"#;

fn rows(code: &KernelCode) -> Vec<String> {
    let row = |instruction: &Instruction| {
        let label = instruction
            .label
            .as_ref()
            .map_or(String::new(), |label| format!("{label}: "));
        let source = instruction.source.map_or("-".into(), |source| {
            format!("{}:{}", source.file, source.line)
        });
        format!("{source} {label}{}", instruction.text)
    };
    code.instructions.iter().map(row).collect()
}

#[test]
fn ptx_gives_each_kernel_with_the_functions_that_it_calls() {
    let [scale] = &nvidia::read_ptx(PTX)[..] else {
        panic!("there is one kernel");
    };
    assert_eq!(scale.name, "scale");
    assert_eq!(
        rows(scale),
        [
            "3:9 @%p1 bra $L__BB1_2",
            "3:10 ld.global.v2.f32 {%f1, %f2}, [%rd10]",
            "3:10 call.uni (retval0), twice, ( param0 )",
            "- $L__BB1_2: ret",
            "3:2 twice: add.f32 %f2, %f1, %f1",
            "3:2 ret",
        ]
    );
    assert_eq!(nvidia::target(PTX).and_then(nvidia::capability), Some(90));
}

#[test]
fn sass_goes_by_the_innermost_line_and_has_no_padding() {
    assert_eq!(
        rows(&nvidia::read_sass(SASS)[0]),
        [
            "0:9 @P0 EXIT",
            "0:5 FADD R0, R2, 3",
            "0:2 $scale$twice: RET.REL.NODEC R2 `(scale)"
        ]
    );
}

#[test]
fn occupancy_names_what_runs_out_first() {
    let warps = |capability, registers, local_bytes, items| match nvidia_occupancy(
        capability,
        registers,
        local_bytes,
        items,
    ) {
        Some(Occupancy::Warps { warps, limit, .. }) => (warps, limit),
        other => panic!("{other:?}"),
    };
    assert_eq!(warps(90, 32, 0, 256), (64, None));
    assert_eq!(warps(90, 33, 0, 256), (48, Some(OccupancyLimit::Registers)));
    assert_eq!(warps(90, 255, 0, 128), (8, Some(OccupancyLimit::Registers)));
    assert_eq!(
        warps(90, 16, 48 << 10, 128),
        (16, Some(OccupancyLimit::LocalMemory))
    );
    assert_eq!(warps(90, 16, 0, 32), (32, Some(OccupancyLimit::GroupSize)));
    assert_eq!(
        warps(86, 16, 0, 1024),
        (32, Some(OccupancyLimit::GroupSize))
    );
    assert_eq!(nvidia_occupancy(999, 16, 0, 32), None);
}

fn instructions(texts: &[&str]) -> Vec<Instruction> {
    let instruction = |text: &&str| Instruction {
        text: text.to_string(),
        ..Instruction::default()
    };
    texts.iter().map(instruction).collect()
}

#[test]
fn a_diff_passes_over_renumbered_registers_and_sees_new_constants() {
    let old = instructions(&[
        "mul.f32 %f2, %f1, 0f40000000",
        "add.s32 %r1, %r2, 4",
        "@%p1 bra $L__BB0_2",
    ]);
    let new = instructions(&[
        "abs.f32 %f2, %f1",
        "mul.f32 %f3, %f2, 0f40000000",
        "add.s32 %r1, %r2, 8",
        "@%p2 bra $L__BB0_3",
    ]);
    use DiffRow::*;
    assert_eq!(
        diff(&old, &new),
        [Added(0), Kept(1), Removed(1), Added(2), Kept(3)]
    );
    assert!(!same_instructions(
        &instructions(&["add.f32 %f1"]),
        &instructions(&["add.f64 %f1"])
    ));
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn a_text_with_lines_lost_or_cut_never_panics(cuts in prop::collection::vec(0..90usize, 64)) {
        for whole in [PTX, SASS] {
            let lines = whole.lines().zip(&cuts).map(|(line, &cut)| &line[..line.len().min(cut)]);
            let text = lines.collect::<Vec<_>>().join("\n");
            for kernel in [nvidia::read_ptx(&text), nvidia::read_sass(&text), amd::read(&text)].concat() {
                prop_assert!(kernel.instructions.len() <= text.lines().count());
            }
        }
    }
}

#[test]
fn a_diff_sees_offsets_and_not_ranges_of_registers() {
    for (a, b, is_same) in [
        (
            "global_load_dword v0, v[2:3], off offset:16",
            "global_load_dword v0, v[2:3], off offset:32",
            false,
        ),
        (
            "global_load_dword v0, v[2:3], off",
            "global_load_dword v7, v[10:11], off",
            true,
        ),
        ("s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)", false),
        ("mov rax, [rdi+0x10]", "mov rax, [rdi+0x18]", false),
        (
            "vmovaps [rsp+0x20], ymm1",
            "vmovaps [rsp+0x40], ymm12",
            true,
        ),
        (
            "ld.global.f32 %f1, [%rd4+8]",
            "ld.global.f32 %f1, [%rd4+4]",
            false,
        ),
        ("LDC R1, c[0x0][0x210]", "LDC R1, c[0x0][0x218]", false),
        (
            "@!P0 FFMA R1, R2.reuse, R3, R4",
            "@!P2 FFMA R5, R6, R7, R8",
            true,
        ),
    ] {
        assert_eq!(
            same_instructions(&instructions(&[a]), &instructions(&[b])),
            is_same,
            "{a} and {b}"
        );
    }
}
