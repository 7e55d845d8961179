//! Which kernel arguments each resource is bound to. That is what gives a buffer its type.

use super::Params;
use crate::model::{Arg, Diagnostic, Result, Signature, suggest};
use crate::project::{ArgValue, Call, Name, Pass, Project};
use crate::syntax::lex::is_word_char;
use std::collections::{HashMap, HashSet};

/// For each resource's name, the arguments that it is bound to.
pub type Uses<'a> = HashMap<&'a str, Vec<&'a Arg>>;

pub fn signature<'a>(kernel: &Name, kernels: &'a [Signature]) -> Result<&'a Signature> {
    let found = kernels.iter().find(|known| known.name == **kernel);
    found.ok_or_else(|| {
        let help = suggest(kernel, kernels.iter().map(|known| &known.name));
        kernel
            .error(format!("the program has no kernel `{}`", **kernel))
            .help(help.unwrap_or("write one, as in `kernel void name(…)`".into()))
    })
}

/// What a pass's `args` say of an argument.
pub fn given_value<'a>(call: &'a Call, arg: &Arg) -> Option<&'a ArgValue> {
    let (_, value) = call.args.iter().find(|(name, _)| **name == arg.name)?;
    Some(value)
}

/// Passes that are switched off count too: a resource's type must not depend on a toggle.
pub fn collect<'a>(
    project: &'a Project,
    params: &Params,
    kernels: &'a [Signature],
) -> Result<Uses<'a>> {
    let mut uses = Uses::new();
    for top in &project.passes {
        let passes = top.flatten();
        for call in passes.iter().filter_map(|pass| pass.call()) {
            let signature = match signature(&call.kernel, kernels) {
                // A define that switches a pass off may leave its kernel out.
                Err(_) if passes.iter().any(|pass| is_switched_off(pass, params)) => continue,
                found => found?,
            };
            check_argument_names(call, signature)?;
            for arg in signature.args.iter().filter(|arg| arg.takes_resource()) {
                if let Some(name) = bound_name(call, arg) {
                    uses.entry(name).or_default().push(arg);
                }
            }
        }
    }
    Ok(uses)
}

/// What is not understood in the arguments of the kernels that the project calls.
pub fn type_warnings(project: &Project, kernels: &[Signature]) -> Vec<Diagnostic> {
    let calls = project.all_passes().into_iter().filter_map(Pass::call);
    let called: HashSet<&str> = calls.map(|call| call.kernel.as_str()).collect();
    let kernels = kernels
        .iter()
        .filter(|kernel| called.contains(kernel.name.as_str()));
    let mut warnings = Vec::new();
    for warning in kernels
        .flat_map(|kernel| &kernel.args)
        .flat_map(|arg| &arg.warnings)
    {
        if !warnings.contains(warning) {
            warnings.push(warning.clone());
        }
    }
    warnings
}

/// The parameters that no kernel takes, and that the project's text names only once.
pub fn unused_params(text: &str, project: &Project, kernels: &[Signature]) -> Vec<String> {
    let mut mentions: HashMap<&str, usize> = HashMap::new();
    let words = text.split(|c: char| !is_word_char(c));
    let args = kernels.iter().flat_map(|kernel| &kernel.args);
    for word in words.chain(args.map(|arg| arg.name.as_str())) {
        *mentions.entry(word).or_default() += 1;
    }
    // A struct's fields bind by name too.
    let fields = kernels
        .iter()
        .flat_map(|kernel| &kernel.args)
        .filter_map(Arg::elem);
    let fields: Vec<String> = fields
        .flat_map(|elem| elem.outline())
        .map(|[name, ..]| name)
        .collect();
    let params = project.params.iter().filter(|param| !param.define);
    params
        .map(|param| param.name.value.clone())
        .filter(|name| mentions.get(name.as_str()) == Some(&1) && !fields.contains(name))
        .collect()
}

fn is_switched_off(pass: &Pass, params: &Params) -> bool {
    pass.when.as_ref().is_some_and(|when| {
        let value = when.eval(&|at| params.lookup(at).transpose());
        value.is_ok_and(|on| !on.is_true())
    })
}

fn check_argument_names(call: &Call, signature: &Signature) -> Result<()> {
    let known = || signature.args.iter().map(|arg| &arg.name);
    for (name, _) in &call.args {
        if !known().any(|known| *known == **name) {
            let message = format!("kernel `{}` has no argument `{}`", signature.name, **name);
            return Err(name.error(message).maybe_help(suggest(name, known())));
        }
    }
    Ok(())
}

pub fn bound_name<'a>(call: &'a Call, arg: &'a Arg) -> Option<&'a str> {
    match given_value(call, arg) {
        Some(ArgValue::Term(term)) => term.bare_name(),
        Some(_) => None,
        None => Some(&arg.name),
    }
}
