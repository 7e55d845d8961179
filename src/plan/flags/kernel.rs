//! Choosing the kernel that the flags are meant for.

use super::given::{ArgFlag, LaunchFlags};
use crate::model::{Error, Result, Signature, suggest, units};
use crate::plan::uses::find_kernel;
use crate::project::{Name, flag_place};

/// The kernel that `--kernel` names.
pub fn named_kernel<'a>(name: &str, kernels: &'a [Signature]) -> Result<&'a Signature> {
    let name = Name {
        value: name.into(),
        place: flag_place(&format!("--kernel {name}")),
    };
    find_kernel(&name, None, kernels)
}

/// The kernel that is named, or else the only one that takes every `--arg`.
pub fn choose_kernel<'a>(kernels: &'a [Signature], flags: &LaunchFlags) -> Result<&'a Signature> {
    let kernel = match &flags.kernel {
        Some(name) => named_kernel(name, kernels)?,
        None => likely_kernel(kernels, flags)?,
    };
    match unknown_arg(kernel, flags) {
        None => Ok(kernel),
        Some(ArgFlag { name, .. }) => {
            let message = format!("kernel `{}` has no argument `{name}`", kernel.name);
            let help = suggest(name, kernel.args.iter().map(|arg| &arg.name));
            Err(Error::input(message).maybe_help(help))
        }
    }
}

fn likely_kernel<'a>(kernels: &'a [Signature], flags: &LaunchFlags) -> Result<&'a Signature> {
    let Some(first) = kernels.first() else {
        return Err(
            Error::input("the source has no kernel").help("write one, as in `kernel void name(…)`")
        );
    };
    let takes_all = |kernel: &&Signature| unknown_arg(kernel, flags).is_none();
    let fitting: Vec<_> = kernels.iter().filter(takes_all).collect();
    if let [only] = fitting[..] {
        return Ok(only);
    }
    if kernels.len() == 1 || flags.invent {
        return Ok(first);
    }
    let names = units::join(kernels.iter().map(|kernel| &kernel.name), ", ");
    let message = format!("the source has {} kernels", kernels.len());
    Err(Error::input(message).help(format!("name one with --kernel: {names}")))
}

fn unknown_arg<'a>(kernel: &Signature, flags: &'a LaunchFlags) -> Option<ArgFlag<'a>> {
    let mut given = flags.all_args();
    given.find(|given| !kernel.args.iter().any(|arg| arg.name == given.name))
}
