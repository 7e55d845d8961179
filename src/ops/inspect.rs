//! Building a target, and describing its kernels.

use super::report::{Report, ReportBlock};
use super::table::{Table, TableCell};
use crate::engine::{Compiled, Draft, Programs, Session, Setup};
use crate::model::{Arg, Diagnostic, Elem, Error, ErrorKind, Result, Signature, units};
use crate::plan::named_kernel;
use crate::syntax;
use crate::trace::Detail;
use serde_json::{Value, json};
use std::sync::Arc;

pub struct InspectReport {
    pub programs: Programs,
    /// The one that `--program` or `--kernel` picks, or the first.
    pub picked: Arc<Compiled>,
    /// The one that `--kernel` names, or all.
    pub kernels: Vec<Signature>,
}

pub fn inspect(session: &mut Session, setup: &Setup) -> Result<InspectReport> {
    let programs = session.build(setup, &mut Draft::default())?;
    let (program, kernel) = (
        setup.build.program.as_deref(),
        setup.launch.kernel.as_deref(),
    );
    let picked = programs.pick(program, kernel)?.clone();
    let kernels = match (program, kernel) {
        (_, Some(name)) => vec![named_kernel(name, &picked.kernels)?.clone()],
        (Some(_), None) => picked.kernels.clone(),
        (None, None) => programs.kernels().cloned().collect(),
    };
    Ok(InspectReport {
        programs,
        picked,
        kernels,
    })
}

/// The sources as one text, which builds to the same kernels on the same device.
pub struct ExpandedSource(String);

impl InspectReport {
    /// The compiler's, and those about types that are not understood.
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let args = self.kernels.iter().flat_map(|kernel| &kernel.args);
        self.programs
            .warnings()
            .into_iter()
            .chain(args.flat_map(|arg| arg.warnings.clone()))
    }

    pub fn expanded_source(&self) -> ExpandedSource {
        ExpandedSource(syntax::print::unit(&self.picked.syntax))
    }
}

/// For each kernel, why the debugger cannot record it, if it cannot.
pub struct TraceableReport(Vec<(String, Option<Error>)>);

impl InspectReport {
    /// Builds each kernel as the debugger would.
    pub fn traceable(&self, session: &mut Session) -> Result<TraceableReport> {
        let mut kernels = Vec::new();
        for kernel in &self.kernels {
            let refusal = match session.build_recorder(
                self.programs.get(&kernel.program),
                &kernel.name,
                Detail::Operands,
            ) {
                Err(error) if error.kind.ends_worker() => return Err(error),
                built => built.err(),
            };
            kernels.push((kernel.name.clone(), refusal));
        }
        Ok(TraceableReport(kernels))
    }
}

impl Report for TraceableReport {
    fn title(&self) -> String {
        "Kernels that can be debugged".into()
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let traceable = self.0.iter().filter(|(_, refusal)| refusal.is_none());
        let all = units::count(self.0.len(), "kernel");
        vec![ReportBlock::Paragraph(format!(
            "{} of {all} can be debugged",
            traceable.count()
        ))]
    }

    fn json(&self) -> Value {
        let kernels = self
            .0
            .iter()
            .map(|(name, refusal)| json!({ "name": name, "traceable": refusal.is_none() }));
        json!({ "kernels": kernels.collect::<Vec<_>>() })
    }

    fn failure(&self) -> Option<Error> {
        let refusals = self.0.iter().filter_map(|(_, refusal)| refusal.as_ref());
        let mut error = Error::new(ErrorKind::Check, "a kernel cannot be debugged");
        error.related = refusals.flat_map(Error::diagnostics).collect();
        (!error.related.is_empty()).then_some(error)
    }
}

impl Report for ExpandedSource {
    fn title(&self) -> String {
        "Expanded source".into()
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        vec![ReportBlock::Paragraph(self.0.trim_end().into())]
    }

    fn json(&self) -> Value {
        json!({ "source": self.0 })
    }
}

impl Report for InspectReport {
    fn title(&self) -> String {
        "Kernels".into()
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let count = units::count(self.kernels.len(), "kernel");
        let built = units::duration(self.programs.build_ns() as f64);
        let paragraphs = self
            .kernels
            .iter()
            .map(|kernel| match self.programs.are_several() {
                true => format!("In the program {}: {}", kernel.program, kernel_text(kernel)),
                false => kernel_text(kernel),
            });
        let total = format!("{count}, built in {built}");
        paragraphs
            .chain([total])
            .map(ReportBlock::Paragraph)
            .collect()
    }

    fn json(&self) -> Value {
        json!({
            "kernels": self.kernels.iter().map(kernel_json).collect::<Vec<_>>(),
            "build_ns": self.programs.build_ns(),
            "log": self.programs.log(),
        })
    }
}

fn kernel_text(kernel: &Signature) -> String {
    let args = if kernel.args.is_empty() {
        "No arguments".into()
    } else {
        argument_table(kernel).text().replace('\n', "\n  ")
    };
    format!(
        "kernel {}: {}\n  {args}",
        kernel.name,
        kernel.resources_text()
    )
}

fn argument_table(kernel: &Signature) -> Table {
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
    table.without_empty_columns()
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
    "program": kernel.program,
    "args": kernel.args.iter().map(arg).collect::<Vec<_>>(),
           "reqd_work_group_size": kernel.limits.required_local,
           "max_work_group_size": kernel.limits.max_work_group_size,
           "local_bytes": kernel.limits.local_bytes,
           "private_bytes": kernel.limits.private_bytes,
           "registers": kernel.registers,
       })
}
