//! `clpad inspect`.

use super::args::Job;
use super::{Context, run, setup};
use crate::engine::Draft;
use crate::model::{Arg, Elem, Result, Signature, units};
use crate::ops::table::{Table, TableCell};
use serde_json::{Value, json};

pub fn inspect(context: &mut Context, job: &Job) -> Result<()> {
    run::refuse_saves(job, "inspect")?;
    let mut setup = setup(&job.target, &job.overrides)?;
    let only = setup.launch.kernel.take();
    let compiled = context.connect()?.build(&setup, &mut Draft::default())?;
    for warning in &compiled.warnings {
        context.out.warn(warning);
    }
    let kernels: Vec<&Signature> = match only {
        Some(name) => vec![crate::plan::named_kernel(&name, &compiled.kernels)?],
        None => compiled.kernels.iter().collect(),
    };
    for kernel in &kernels {
        let mut table = Table::new(["Argument", "Type", "Size", "Written as"]);
        for arg in &kernel.args {
            table.push([
                arg.name.as_str().into(),
                arg.declaration().into(),
                arg.elem().map(|elem| TableCell::number(elem.size())).into(),
                TableCell::from(arg.declared.clone()),
            ]);
            for [name, kind, size] in arg.elem().into_iter().flat_map(Elem::outline) {
                table.push([
                    format!("  .{name}").into(),
                    kind.into(),
                    TableCell::Number(size),
                ]);
            }
        }
        let table = if kernel.args.is_empty() {
            "No arguments".into()
        } else {
            table.without_empty_columns().text()
        };
        context.out.say(format_args!(
            "kernel {}: {}\n  {}\n",
            kernel.name,
            kernel.resources_text(),
            table.replace('\n', "\n  ")
        ));
    }
    context.out.say(format_args!(
        "{}, built in {}",
        units::count(kernels.len(), "kernel"),
        units::duration(compiled.build_ns as f64)
    ));
    context.out.record(json!({
        "kernels": kernels.into_iter().map(kernel_json).collect::<Vec<_>>(),
        "build_ns": compiled.build_ns,
        "log": compiled.log,
    }));
    Ok(())
}

fn fields_json(elem: &Elem) -> Option<Vec<Value>> {
    let Elem::Struct(def) = elem else { return None };
    let field = |field: &crate::model::Field| {
        json!({
            "name": field.name,
            "type": field.elem.to_string(),
            "offset": field.offset,
            "size": field.elem.size(),
            "dims": field.dims,
            "fields": fields_json(&field.elem),
        })
    };
    Some(def.fields.iter().map(field).collect())
}

fn kernel_json(kernel: &Signature) -> Value {
    let arg = |arg: &Arg| {
        json!({
            "name": arg.name,
            "type": arg.type_name(),
            "space": arg.space().name(),
            "size": arg.elem().map(Elem::size),
            "writable": arg.is_writable(),
            "declared": arg.declared,
            "fields": arg.elem().and_then(fields_json),
        })
    };
    json!({
        "name": kernel.name,
        "args": kernel.args.iter().map(arg).collect::<Vec<_>>(),
        "reqd_work_group_size": kernel.limits.required_local,
        "max_work_group_size": kernel.limits.max_work_group_size,
        "local_bytes": kernel.limits.local_bytes,
        "private_bytes": kernel.limits.private_bytes,
        "registers": kernel.registers,
    })
}
