//! The next step after a build that failed.

use crate::model::{DeviceInfo, Diagnostic, POCL_PREFIX, Severity};
use crate::syntax::lex::is_word_char;

/// Names that OpenCL C 2.0 added. Each also stands for the names that continue it after a `_`.
const ADDED_IN_2_0: &str = "\
    atomic_init atomic_load atomic_store atomic_exchange atomic_compare_exchange atomic_fetch atomic_flag \
    atomic_work_item_fence atomic_int atomic_uint atomic_long atomic_ulong atomic_float atomic_double atomic_half \
    atomic_size_t atomic_intptr_t atomic_uintptr_t atomic_ptrdiff_t ATOMIC_VAR_INIT memory_order memory_scope \
    work_group_barrier work_group_all work_group_any work_group_broadcast work_group_reduce work_group_scan \
    work_group_reserve work_group_commit sub_group get_sub_group get_max_sub_group_size get_num_sub_groups \
    get_enqueued_num_sub_groups get_global_linear_id get_local_linear_id get_enqueued_local_size ctz to_global \
    to_local to_private get_fence generic __generic pipe read_pipe write_pipe reserve_read_pipe reserve_write_pipe \
    get_pipe reserve_id_t enqueue_kernel enqueue_marker get_default_queue ndrange queue_t clk_event_t \
    CLK_IMAGE_MEM_FENCE CLK_ENQUEUE_FLAGS read_write __read_write";

/// What compilers say of the parts of OpenCL C 2.0 that have no name.
const FEATURES_OF_2_0: [(&str, &str); 2] = [
    (
        "variable must reside in constant address space",
        "a program-scope variable that can change",
    ),
    ("blocks support disabled", "a block"),
];

/// `messages` and `log` are the compiler's, and `options` those that it was given.
pub fn build_help(
    messages: &[Diagnostic],
    log: &str,
    options: &str,
    device: &DeviceInfo,
) -> Option<String> {
    if !device.fp64 && (log.contains("cl_khr_fp64") || log.contains("'double")) {
        return Some("this device has no double precision: use float, or another device".into());
    }
    let errors: Vec<&str> = messages
        .iter()
        .filter(|message| message.severity == Severity::Error)
        .map(|message| message.message.as_str())
        .collect();
    // A linker names what is missing in words of its own.
    let feature = match &errors[..] {
        [] => later_name(log),
        errors => errors.iter().find_map(|error| later_feature(error)),
    };
    Some(version_help(&feature?, options, device))
}

fn later_feature(error: &str) -> Option<String> {
    let described = FEATURES_OF_2_0
        .iter()
        .find(|(words, _)| error.contains(words));
    if let Some((_, feature)) = described {
        return Some((*feature).into());
    }
    // A name is also quoted where it exists and is misused, and as a guess at what was meant.
    let (fault, _) = error.split_once("did you mean").unwrap_or((error, ""));
    let signs = [
        "undeclared",
        "implicit declaration",
        "unknown type",
        "not support",
        "cannot be used",
        "undefined",
        "unresolved",
    ];
    let is_missing = signs.iter().any(|sign| fault.contains(sign));
    is_missing.then(|| later_name(fault))?
}

fn later_name(text: &str) -> Option<String> {
    let is_later = |word: &&str| {
        let mut rests = ADDED_IN_2_0
            .split(' ')
            .filter_map(|name| word.strip_prefix(name));
        rests.any(|rest| rest.is_empty() || rest.starts_with('_'))
    };
    let mut words = text
        .split(|c| !is_word_char(c))
        .map(|word| word.trim_start_matches(POCL_PREFIX));
    words.find(is_later).map(|name| format!("`{name}`"))
}

fn version_help(feature: &str, options: &str, device: &DeviceInfo) -> String {
    let asked = options
        .split(' ')
        .find(|option| option.starts_with("-cl-std=") && !option.contains("CL1."));
    match asked {
        Some(option) => format!(
            "this device does not offer {feature} under {option}: try another -cl-std, or another device"
        ),
        None if device.is_at_least(2, 0) => {
            let version = if device.is_at_least(3, 0) {
                "3.0"
            } else {
                "2.0"
            };
            format!(
                "{feature} came with OpenCL C 2.0: add --options -cl-std=CL{version}, or options = \"-cl-std=CL{version}\" under [program]"
            )
        }
        None => format!(
            "{feature} came with OpenCL C 2.0, which this device does not list: try --options -cl-std=CL2.0, or another device"
        ),
    }
}

/// Each option with the operands that follow it, as in `-x clc++`.
pub fn option_groups(options: &str) -> Vec<String> {
    let words: Vec<&str> = options.split_whitespace().collect();
    let groups = words.chunk_by(|_, next| !next.starts_with('-'));
    groups.map(|group| group.join(" ")).collect()
}
