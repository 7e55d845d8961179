//! Which kernel arguments each resource is bound to. That is what gives a buffer its type.

use super::Params;
use crate::expr::{Expr, array_name, member_name};
use crate::model::{Arg, Diagnostic, Result, Signature, suggest, units};
use crate::project::{ArgValue, Call, Name, Pass, Project};
use crate::syntax::lex::is_word_char;
use std::collections::{HashMap, HashSet};

/// For each resource's name, the arguments that it is bound to.
pub type Uses<'a> = HashMap<&'a str, Vec<&'a Arg>>;

/// The kernel that a pass launches.
pub fn signature<'a>(call: &Call, kernels: &'a [Signature]) -> Result<&'a Signature> {
    find_kernel(&call.kernel, call.program.as_ref(), kernels)
}

/// Without a `program`, the name must be in one only.
pub fn find_kernel<'a>(
    kernel: &Name,
    program: Option<&Name>,
    kernels: &'a [Signature],
) -> Result<&'a Signature> {
    let in_program = || {
        let is_meant = |known: &&Signature| program.is_none_or(|name| **name == known.program);
        kernels.iter().filter(is_meant)
    };
    match &Vec::from_iter(in_program().filter(|known| known.name == **kernel))[..] {
        [only] => Ok(only),
        [] => {
            let program = program.map_or("the program".into(), |name| {
                format!("the program `{}`", **name)
            });
            let help = suggest(kernel, in_program().map(|known| &known.name));
            Err(kernel
                .error(format!("{program} has no kernel `{}`", **kernel))
                .help(help.unwrap_or("write one, as in `kernel void name(…)`".into())))
        }
        several => {
            let names = several.iter().map(|known| format!("`{}`", known.program));
            Err(kernel
                .error(format!(
                    "the programs {} each have a kernel `{}`",
                    units::join(names, " and "),
                    **kernel
                ))
                .help(format!(
                    "say which, as in program = \"{}\"",
                    several[1].program
                )))
        }
    }
}

/// The resources of an expanded project that `name` or `name[index]` may be.
pub fn candidates<'a>(project: &'a Project, named: &Expr) -> Vec<&'a str> {
    let Some((name, index)) = named.resource_name() else {
        return Vec::new();
    };
    let member = index
        .and_then(Expr::literal)
        .map(|member| member_name(name, member));
    let is_meant = |other: &&str| match &member {
        Some(member) => other == member,
        None => array_name(other) == name,
    };
    let names = project
        .resources
        .iter()
        .map(|resource| resource.name.as_str());
    names.filter(is_meant).collect()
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
            let signature = match signature(call, kernels) {
                // A define that switches a pass off may leave its kernel out.
                Err(_) if passes.iter().any(|pass| is_switched_off(pass, params)) => continue,
                found => found?,
            };
            check_argument_names(call, signature)?;
            for arg in signature.args.iter().filter(|arg| arg.takes_resource()) {
                let named = match given_value(call, arg) {
                    Some(ArgValue::Term(term)) => &term.value,
                    Some(_) => continue,
                    None => &Expr::name(&arg.name),
                };
                for name in candidates(project, named) {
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
        Some(ArgValue::Term(term)) => Some(term.resource_name()?.0),
        Some(_) => None,
        None => Some(&arg.name),
    }
}
