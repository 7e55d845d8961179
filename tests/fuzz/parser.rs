//! One binary for every parser, to link once. `scripts/fuzz` names the parser in `CLPAD_FUZZ`.

#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("CLPAD_FUZZ").expect("CLPAD_FUZZ names a parser");
    clpad::fuzz::PARSERS.iter().find(|(known, _)| *known == name).expect("there is such a parser").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
