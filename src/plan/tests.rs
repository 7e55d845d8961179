use super::*;
use crate::model::{Arg, ArgKind, ChannelOrder, ChannelType, Elem, ErrorKind, KernelLimits, Space};

fn device() -> DeviceInfo {
    let formats = vec![ImageFormat {
        order: ChannelOrder::Rgba,
        channel: ChannelType::Float,
    }];
    DeviceInfo {
        name: "Tiny".into(),
        max_work_group_size: 256,
        max_work_item_sizes: [256, 256, 64],
        global_mem_bytes: 1 << 21,
        max_alloc_bytes: 1 << 20,
        local_mem_bytes: 1024,
        constant_bytes: 64,
        max_image_2d: [100, 100],
        image_formats: [Vec::new(), formats, Vec::new()],
        ..DeviceInfo::default()
    }
}

/// Plans one pass of `k(global float* out, T extra)`.
fn try_plan(extra: ArgKind, pass: &str, rest: &str) -> Result<Planned> {
    let out = ArgKind::Pointer {
        space: Space::Global,
        elem: Elem::parse("float"),
        writable: true,
    };
    let args = [("out", out), ("extra", extra)].map(|(name, kind)| Arg::new(name, kind));
    let limits = KernelLimits {
        max_work_group_size: 256,
        ..KernelLimits::default()
    };
    let kernel = Signature {
        name: "k".into(),
        args: args.into(),
        limits,
        registers: None,
        axes: None,
    };
    let text = format!(
        "program.sources = \"a.cl\"\n[buffers.out]\nshape = [1000]\n[[passes]]\nkernel = \"k\"\n{pass}\n{rest}"
    );
    let project = crate::project::parse(&text, Path::new("p.toml"))?;
    plan(
        &project,
        &Params::resolve(&project, &[], &device())?,
        &[kernel],
        &device(),
        &|_, _| unreachable!("no files here"),
    )
}

fn value(name: &str) -> ArgKind {
    ArgKind::Value(Elem::parse(name).unwrap())
}

fn pointer(space: Space, name: &str) -> ArgKind {
    ArgKind::Pointer {
        space,
        elem: Elem::parse(name),
        writable: false,
    }
}

fn image(accessor: &str) -> ArgKind {
    ArgKind::Image {
        axes: 2,
        readable: true,
        writable: false,
        accessors: vec![crate::model::Accessor::of_suffix(accessor).unwrap()],
    }
}

#[test]
fn every_mistake_is_caught_with_its_numbers() {
    let one = "global = [1]";
    for (extra, pass, rest, kind, want) in [
        (
            value("int"),
            "global = [1000]\nlocal = [48]",
            "args.extra = 1",
            ErrorKind::Input,
            "local size 48 does not divide global size 1000",
        ),
        (
            value("int"),
            "global = [32, 32]\nlocal = [32, 32]",
            "args.extra = 1",
            ErrorKind::Limit,
            "1024 work-items, is more than the 256",
        ),
        (
            value("int"),
            "global = [\"7 / 2\"]",
            "args.extra = 1",
            ErrorKind::Input,
            "3.5 is not a whole number",
        ),
        (
            value("int"),
            one,
            "",
            ErrorKind::Input,
            "argument `extra` (int): nothing is bound to it",
        ),
        (
            value("int"),
            one,
            "args.extr = 1",
            ErrorKind::Input,
            "no argument `extr`",
        ),
        (
            value("uchar"),
            one,
            "args.extra = 256",
            ErrorKind::Input,
            "256 is outside the range of uchar, 0 to 255",
        ),
        (
            value("float4"),
            one,
            "args.extra = [1, 2]",
            ErrorKind::Input,
            "4 values, not 2",
        ),
        (
            value("double"),
            one,
            "args.extra = 1",
            ErrorKind::Limit,
            "Tiny has no double precision",
        ),
        (
            pointer(Space::Local, "float4"),
            one,
            "args.extra = 65",
            ErrorKind::Limit,
            "needs 1040 bytes of local memory, and Tiny has 1024",
        ),
        (
            pointer(Space::Global, "int"),
            one,
            "args.extra = \"out\"",
            ErrorKind::Input,
            "(global const int*): `out` is float[1000]",
        ),
        (
            pointer(Space::Constant, "float"),
            one,
            "args.extra = \"out\"",
            ErrorKind::Limit,
            "4000 bytes, and constant memory holds 64",
        ),
        (
            pointer(Space::Global, "int"),
            one,
            "[buffers.extra]\nshape = [1000, 1000]",
            ErrorKind::Limit,
            "4000000 bytes), and Tiny allows 1 MiB",
        ),
        (
            pointer(Space::Global, "int"),
            one,
            "[buffers.extra]\nshape = [\"frame\"]",
            ErrorKind::Input,
            "changes while frames run",
        ),
        (
            pointer(Space::Global, "int"),
            one,
            "[buffers.extra]\nshape = [\"extra.len\"]",
            ErrorKind::Input,
            "depends on itself",
        ),
        (
            image("f"),
            one,
            "[images.extra]\nsize = [8, 8]\nchannel = \"HALF_FLOAT\"",
            ErrorKind::Limit,
            "Tiny has no RGBA/HALF_FLOAT images",
        ),
        (
            image("f"),
            one,
            "[images.extra]\nsize = [101, 8]",
            ErrorKind::Limit,
            "larger than the 100 × 100",
        ),
        (
            value("int"),
            one,
            "[params]\nextra = \"a\"\na = \"extra + 1\"",
            ErrorKind::Input,
            "extra → a → extra",
        ),
    ] {
        let error = try_plan(extra, pass, rest).unwrap_err();
        assert!(
            error.to_string().contains(want) && error.kind == kind,
            "{want}: {error:?}"
        );
        assert!(error.main.place.is_some(), "{want}");
    }
}

#[test]
fn a_missing_format_has_a_stand_in_and_a_wrong_accessor_warns() {
    let planned = try_plan(
        image("ui"),
        "global = [1]",
        "[images.extra]\nsize = [8, 8]\norder = \"LUMINANCE\"",
    )
    .unwrap();
    assert_eq!(planned.plan.resources.raw[1].layout.size_bytes(), 8 * 8 * 4);
    assert!(
        planned.notes[0]
            .message
            .contains("kernels still read (v, v, v, 1)")
    );
    assert!(planned.notes[1].message.contains("read_imageui"));
}

#[test]
fn a_pass_that_is_off_need_not_make_sense() {
    let planned = try_plan(
        value("float"),
        "global = [1]\nwhen = \"s > 0\"\nargs.extra = \"1 / s\"",
        "[params]\ns = 0",
    )
    .unwrap();
    assert!(planned.plan.frame.is_empty() && planned.plan.resources.raw[0].is_output);
}

#[test]
fn only_what_feeds_the_start_needs_a_reset() {
    let with = |once: bool, extra: i32| {
        try_plan(
            value("int"),
            &format!("global = [1]\nonce = {once}"),
            &format!("[params]\nextra = {extra}"),
        )
        .unwrap()
        .plan
    };
    assert!(with(false, 1).starts_like(&with(false, 2)));
    assert!(!with(true, 1).starts_like(&with(true, 2)));
}
