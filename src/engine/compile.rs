//! From a bundle of sources to a built program and its kernels' signatures.

use super::Session;
use super::compiled::Compiled;
use crate::model::{Error, ErrorKind, Key, Program, Result, Severity};
use crate::project::MAIN_PROGRAM;
use crate::protocol::Built;
use crate::protocol::calls::BuildProgram;
use crate::source::{self, Bundle, ProgramInterface};
use crate::syntax::tree::TranslationUnit;
use std::path::Path;
use std::sync::Arc;

/// With less left out, a quick build saves too little to be worth a second one.
const LEAST_BYTES_LEFT_OUT: usize = 2000;

fn kernel_names(unit: &TranslationUnit) -> impl Iterator<Item = &str> {
    let kernels = unit.functions().filter(|function| function.is_kernel());
    kernels.map(|kernel| kernel.name())
}

/// A kernel that is wanted and missing calls for the whole list, to suggest from.
fn quick_subset(program: &Program, unit: &TranslationUnit, wanted: &[&str]) -> Option<Program> {
    let is_defined = |name: &&str| kernel_names(unit).any(|kernel| kernel == *name);
    if wanted.is_empty() || !wanted.iter().all(is_defined) {
        return None;
    }
    let code_bytes = |program: &Program| {
        let bytes = program.files.iter().flat_map(|text| text.bytes());
        bytes.filter(|byte| !byte.is_ascii_whitespace()).count()
    };
    let subset = source::with_only_kernels(program, unit, wanted)?;
    (code_bytes(program) - code_bytes(&subset) >= LEAST_BYTES_LEFT_OUT).then_some(subset)
}

impl Session {
    /// Builds, unless the worker last built the same. A quick build needs only the `wanted` kernels.
    pub(super) fn compile(
        &mut self,
        name: &str,
        bundle: Bundle,
        wanted: &[&str],
    ) -> Result<Arc<Compiled>> {
        let paths: Vec<_> = bundle
            .files
            .iter()
            .map(|file| file.path.to_string_lossy())
            .collect();
        let key = Key::of(&(&bundle.program, paths));
        match (self.builds.good.get(name), self.builds.bad.get(name)) {
            (Some(good), _) if good.key == key && good.has_built(wanted) => return Ok(good.clone()),
            (_, Some((bad, error))) if *bad == key => return Err(error.clone()),
            _ => {}
        }
        (self.control.progress)("Building", 0.0);
        let (syntax, macros) = self.read_syntax(&bundle)?;
        let subset = self
            .builds_quickly
            .then(|| quick_subset(&bundle.program, &syntax, wanted))
            .flatten();
        let is_quick = subset.is_some();
        let mut built =
            self.build_program(name, subset.unwrap_or_else(|| bundle.program.clone()))?;
        let Some(mut reported) = built.kernels.take() else {
            let error = self.build_error(name, &bundle, &built)?;
            // Other passes would want other kernels, which may build.
            if !is_quick {
                self.builds.bad.insert(name.into(), (key, error.clone()));
            }
            return Err(error);
        };
        self.builds.good.remove(name);
        self.builds.variants.clear();

        source::restore_names(&mut reported, &bundle);
        let interface = ProgramInterface::new(&bundle, &syntax, &reported);
        let types = self.resolve_types(&bundle.program, &syntax, &interface.wanted_types())?;
        let kernels = interface.signatures(name, &types, &built.log);
        let mut warnings = source::diagnostics(&built.log, &bundle);
        for warning in &mut warnings {
            warning.severity = warning.severity.max(Severity::Warning);
        }
        let is_built = |name: &&str| !is_quick || kernels.iter().any(|kernel| kernel.name == *name);
        let left_out = kernel_names(&syntax).filter(|name| !is_built(name));
        let folder_name = Path::new(&built.folder).file_name().unwrap_or_default();
        let compiled = Compiled {
            name: name.into(),
            folder_name: folder_name.to_string_lossy().into(),
            key,
            left_out: left_out.map(String::from).collect(),
            log: source::readable_log(&built.log, &built.folder, &bundle),
            bundle,
            syntax,
            macros,
            kernels,
            warnings,
            build_ns: built.build_ns,
        };
        let compiled = Arc::new(compiled);
        self.builds.good.insert(name.into(), compiled.clone());
        Ok(compiled)
    }

    fn build_program(&mut self, name: &str, program: Program) -> Result<Built> {
        let options = program.options.clone();
        let sources = self.supply.offer(program);
        match self.ask(BuildProgram {
            name: name.into(),
            sources,
        }) {
            Err(error) if error.kind == ErrorKind::Input => {
                Err(self.refused_option(&options)?.unwrap_or(error))
            }
            result => result,
        }
    }

    fn build_error(&mut self, name: &str, bundle: &Bundle, built: &Built) -> Result<Error> {
        let options = &bundle.program.options;
        let messages = source::diagnostics(&built.log, bundle);
        let log = source::readable_log(&built.log, &built.folder, bundle);
        let errors = || {
            messages
                .iter()
                .filter(|message| message.severity == Severity::Error)
        };
        if errors().all(|error| error.place.is_none())
            && let Some(mut refusal) = self.refused_option(options)?
        {
            refusal.log = log;
            return Ok(refusal);
        }
        let program = match name {
            MAIN_PROGRAM => "the program".into(),
            _ => format!("the program `{name}`"),
        };
        let mut message = format!("{program} does not build on {}", self.device.name());
        if errors().next().is_none() {
            let reason = if log.is_empty() {
                "the driver gives no reason"
            } else {
                &log
            };
            message += &format!(": {reason:.2000}");
        }
        let help = source::build_help(&messages, &log, options, &self.device.info);
        let mut error = Error::new(ErrorKind::Build, message).maybe_help(help);
        error.related = messages;
        error.log = log;
        Ok(error)
    }
}
