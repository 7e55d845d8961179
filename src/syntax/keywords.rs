//! The words that have a meaning in declarations, with the extensions that every OpenCL compiler takes.

use crate::model::{Elem, Space};

/// A word among a declaration's specifiers that names no type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Qualifier {
    Typedef,
    Kernel,
    Const,
    Space(Space),
    /// Whether an image is read, and whether it is written.
    Access(bool, bool),
    /// A storage class or `inline`, which belongs to the declaration and not to its type.
    Storage,
    /// One that changes nothing that clpad keeps, such as `volatile`.
    Other,
}

pub fn qualifier(word: &str) -> Option<Qualifier> {
    let shared = match word.strip_prefix("__").unwrap_or(word) {
        "kernel" => Some(Qualifier::Kernel),
        "global" => Some(Qualifier::Space(Space::Global)),
        "constant" => Some(Qualifier::Space(Space::Constant)),
        "local" => Some(Qualifier::Space(Space::Local)),
        "private" => Some(Qualifier::Space(Space::Private)),
        "read_only" => Some(Qualifier::Access(true, false)),
        "write_only" => Some(Qualifier::Access(false, true)),
        "read_write" => Some(Qualifier::Access(true, true)),
        "const" => Some(Qualifier::Const),
        "inline" => Some(Qualifier::Storage),
        "generic" | "volatile" | "restrict" => Some(Qualifier::Other),
        _ => None,
    };
    shared.or(match word {
        "typedef" => Some(Qualifier::Typedef),
        "__const__" => Some(Qualifier::Const),
        "static" | "extern" | "auto" | "register" | "__inline__" | "_Noreturn" => {
            Some(Qualifier::Storage)
        }
        "__volatile__" | "__restrict__" | "_Atomic" | "_Complex" | "_Nonnull" | "_Nullable" => {
            Some(Qualifier::Other)
        }
        _ => None,
    })
}

/// Whether it is one of the keywords that combine into a type, as in `unsigned long int`.
pub fn is_basic_type(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "bool"
            | "_Bool"
            | "char"
            | "short"
            | "int"
            | "long"
            | "half"
            | "float"
            | "double"
            | "signed"
            | "__signed"
            | "__signed__"
            | "unsigned"
    )
}

/// The usual name of the type that such keywords make, such as `ulong`.
pub fn basic_type_name(words: &[&str]) -> String {
    let has = |word: &&str| words.contains(word);
    let bases = [
        "void", "bool", "_Bool", "half", "float", "double", "char", "short", "long",
    ];
    match bases.into_iter().find(has).unwrap_or("int") {
        "_Bool" => "bool".into(),
        base if has(&"unsigned") => format!("u{base}"),
        base => base.into(),
    }
}

/// Whether the language declares a type of this name. A source may declare the name again.
pub fn is_builtin_type(word: &str) -> bool {
    let is_atomic = word.strip_prefix("atomic_").is_some_and(|held| {
        held == "flag" || is_address_sized(held) || Elem::parse(held).is_some()
    });
    is_atomic
        || is_address_sized(word)
        || is_image_type(word)
        || Elem::parse(word).is_some()
        || matches!(
            word,
            "sampler_t"
                | "event_t"
                | "clk_event_t"
                | "queue_t"
                | "ndrange_t"
                | "reserve_id_t"
                | "cl_mem_fence_flags"
                | "memory_order"
                | "memory_scope"
                | "kernel_enqueue_flags_t"
                | "clk_profiling_info"
                | "__auto_type"
        )
}

fn is_address_sized(word: &str) -> bool {
    matches!(word, "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t")
}

fn is_image_type(word: &str) -> bool {
    let Some(form) = word
        .strip_prefix("image")
        .and_then(|rest| rest.strip_suffix("_t"))
    else {
        return false;
    };
    let mut parts = form.split('_');
    matches!(parts.next(), Some("1d" | "2d" | "3d"))
        && parts.all(|part| matches!(part, "array" | "buffer" | "depth" | "msaa"))
}

/// Whether it starts a specifier whose brackets hold hints for the compiler, as `__attribute__((packed))` does.
pub fn is_attribute(word: &str) -> bool {
    matches!(
        word,
        "__attribute__" | "__attribute" | "_Alignas" | "kernel_exec" | "__kernel_exec"
    )
}

pub fn is_typeof(word: &str) -> bool {
    matches!(word, "typeof" | "__typeof" | "__typeof__")
}

pub fn is_assembly(word: &str) -> bool {
    matches!(word, "asm" | "__asm" | "__asm__")
}

/// Whether the word can never be a name.
pub fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "if" | "else"
            | "for"
            | "while"
            | "do"
            | "switch"
            | "case"
            | "default"
            | "break"
            | "continue"
            | "return"
            | "goto"
            | "sizeof"
            | "struct"
            | "union"
            | "enum"
    ) || is_basic_type(word)
        || is_attribute(word)
        || qualifier(word).is_some()
}
