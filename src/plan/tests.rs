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
        program: crate::project::MAIN_PROGRAM.into(),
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
        kind: crate::model::ImageKind::Plane,
        readable: true,
        writable: false,
        accessors: vec![crate::model::Accessor::of_suffix(accessor).unwrap()],
    }
}

const ONE_ITEM: &str = "global = [1]";

#[track_caller]
fn assert_refused(planned: Result<Planned>, kind: ErrorKind, words: &str) {
    let error = planned.unwrap_err();
    assert!(error.to_string().contains(words), "{error:?}");
    assert_eq!(error.kind, kind);
    assert!(error.main.place.is_some(), "{error:?}");
}

#[test]
fn refuses_a_local_size_that_does_not_divide() {
    let planned = try_plan(
        value("int"),
        "global = [1000]\nlocal = [48]",
        "args.extra = 1",
    );
    assert_refused(
        planned,
        ErrorKind::Input,
        "local size 48 does not divide global size 1000",
    );
}

#[test]
fn refuses_a_work_group_past_the_devices_limit() {
    let planned = try_plan(
        value("int"),
        "global = [32, 32]\nlocal = [32, 32]",
        "args.extra = 1",
    );
    assert_refused(
        planned,
        ErrorKind::Limit,
        "1024 work-items, is more than the 256",
    );
}

#[test]
fn refuses_a_global_size_that_is_not_whole() {
    let planned = try_plan(value("int"), "global = [\"7 / 2\"]", "args.extra = 1");
    assert_refused(planned, ErrorKind::Input, "3.5 is not a whole number");
}

#[test]
fn refuses_an_argument_that_nothing_binds() {
    let planned = try_plan(value("int"), ONE_ITEM, "");
    assert_refused(
        planned,
        ErrorKind::Input,
        "argument `extra` (int): nothing is bound to it",
    );
}

#[test]
fn refuses_a_misspelt_argument() {
    let planned = try_plan(value("int"), ONE_ITEM, "args.extr = 1");
    assert_refused(planned, ErrorKind::Input, "no argument `extr`");
}

#[test]
fn refuses_a_value_past_its_types_range() {
    let planned = try_plan(value("uchar"), ONE_ITEM, "args.extra = 256");
    assert_refused(
        planned,
        ErrorKind::Input,
        "256 is outside the range of uchar, 0 to 255",
    );
}

#[test]
fn refuses_a_vector_with_too_few_values() {
    let planned = try_plan(value("float4"), ONE_ITEM, "args.extra = [1, 2]");
    assert_refused(planned, ErrorKind::Input, "4 values, not 2");
}

#[test]
fn refuses_a_double_on_a_device_without_them() {
    let planned = try_plan(value("double"), ONE_ITEM, "args.extra = 1");
    assert_refused(planned, ErrorKind::Limit, "Tiny has no double precision");
}

#[test]
fn refuses_too_much_local_memory() {
    let planned = try_plan(pointer(Space::Local, "float4"), ONE_ITEM, "args.extra = 65");
    assert_refused(
        planned,
        ErrorKind::Limit,
        "needs 1040 bytes of local memory, and Tiny has 1024",
    );
}

#[test]
fn refuses_a_buffer_of_another_type() {
    let planned = try_plan(
        pointer(Space::Global, "int"),
        ONE_ITEM,
        "args.extra = \"out\"",
    );
    assert_refused(
        planned,
        ErrorKind::Input,
        "(global const int*): `out` is float[1000]",
    );
}

#[test]
fn refuses_too_much_constant_memory() {
    let planned = try_plan(
        pointer(Space::Constant, "float"),
        ONE_ITEM,
        "args.extra = \"out\"",
    );
    assert_refused(
        planned,
        ErrorKind::Limit,
        "4000 bytes, and constant memory holds 64",
    );
}

#[test]
fn refuses_a_buffer_past_the_devices_limit() {
    let planned = try_plan(
        pointer(Space::Global, "int"),
        ONE_ITEM,
        "[buffers.extra]\nshape = [1000, 1000]",
    );
    assert_refused(
        planned,
        ErrorKind::Limit,
        "4000000 bytes), and Tiny allows 1 MiB",
    );
}

#[test]
fn refuses_a_shape_that_changes_with_the_frame() {
    let planned = try_plan(
        pointer(Space::Global, "int"),
        ONE_ITEM,
        "[buffers.extra]\nshape = [\"frame\"]",
    );
    assert_refused(planned, ErrorKind::Input, "changes while frames run");
}

#[test]
fn refuses_a_shape_that_depends_on_itself() {
    let planned = try_plan(
        pointer(Space::Global, "int"),
        ONE_ITEM,
        "[buffers.extra]\nshape = [\"extra.len\"]",
    );
    assert_refused(planned, ErrorKind::Input, "depends on itself");
}

#[test]
fn refuses_a_channel_type_that_the_device_lacks() {
    let planned = try_plan(
        image("f"),
        ONE_ITEM,
        "[images.extra]\nsize = [8, 8]\nchannel = \"HALF_FLOAT\"",
    );
    assert_refused(
        planned,
        ErrorKind::Limit,
        "Tiny has no RGBA/HALF_FLOAT images",
    );
}

#[test]
fn refuses_an_image_past_the_devices_limit() {
    let planned = try_plan(image("f"), ONE_ITEM, "[images.extra]\nsize = [101, 8]");
    assert_refused(planned, ErrorKind::Limit, "larger than the 100 × 100");
}

#[test]
fn refuses_a_circle_of_parameters() {
    let planned = try_plan(
        value("int"),
        ONE_ITEM,
        "[params]\nextra = \"a\"\na = \"extra + 1\"",
    );
    assert_refused(planned, ErrorKind::Input, "extra → a → extra");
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
