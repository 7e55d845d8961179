//! PoCL renames each built-in with a macro, which also catches a kernel or an argument called `step` or `length`.

use super::Bundle;
use crate::model::{POCL_PREFIX, RawKernel, Signature};

/// Gives kernels and arguments the names that the source has.
pub fn restore_names(kernels: &mut [RawKernel], bundle: &Bundle) {
    for RawKernel { name, args, .. } in kernels {
        for name in args
            .iter_mut()
            .flatten()
            .map(|arg| &mut arg.name)
            .chain([name])
        {
            if name.starts_with(POCL_PREFIX)
                && !bundle
                    .files
                    .iter()
                    .any(|file| file.text.contains(name.as_str()))
            {
                name.drain(..POCL_PREFIX.len());
            }
        }
    }
}

/// The signatures with PoCL's name wherever `texts` use that, so that such a project still runs.
pub fn named_as_in(texts: &[&str], kernels: &[Signature]) -> Vec<Signature> {
    let prefixed_words: Vec<&str> = texts
        .iter()
        .filter(|text| text.contains(POCL_PREFIX))
        .flat_map(|text| text.split(|c| !crate::syntax::lex::is_word_char(c)))
        .filter(|word| word.starts_with(POCL_PREFIX))
        .collect();
    let mut kernels = kernels.to_vec();
    for Signature { name, args, .. } in &mut kernels {
        for name in args.iter_mut().map(|arg| &mut arg.name).chain([name]) {
            let prefixed = format!("{POCL_PREFIX}{name}");
            if prefixed_words.contains(&prefixed.as_str()) {
                *name = prefixed;
            }
        }
    }
    kernels
}
