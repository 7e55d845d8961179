//! From a bundle of sources to a built program and its kernels' signatures.

use super::Session;
use super::compiled::Compiled;
use crate::model::{Error, ErrorKind, Key, Result, Severity};
use crate::protocol::Built;
use crate::protocol::calls::BuildProgram;
use crate::source::{self, Bundle, ProgramInterface};
use std::sync::Arc;

impl Session {
    /// Builds, unless the worker last built the same.
    pub(super) fn compile(&mut self, bundle: Bundle) -> Result<Arc<Compiled>> {
        let paths: Vec<_> = bundle
            .files
            .iter()
            .map(|file| file.path.to_string_lossy())
            .collect();
        let key = Key::of(&(&bundle.program, paths));
        match (&self.builds.good, &self.builds.bad) {
            (Some(good), _) if good.key == key => return Ok(good.clone()),
            (_, Some((bad, error))) if *bad == key => return Err(error.clone()),
            _ => {}
        }
        (self.control.progress)("Building", 0.0);
        let (syntax, macros) = self.read_syntax(&bundle)?;
        let mut built = self.build_program(&bundle)?;
        let Some(mut reported) = built.kernels.take() else {
            let error = self.build_error(&bundle, &built)?;
            self.builds.bad = Some((key, error.clone()));
            return Err(error);
        };
        self.builds.good = None;
        self.builds.variants.clear();

        source::restore_names(&mut reported, &bundle);
        let interface = ProgramInterface::new(&bundle, &syntax, &reported);
        let types = self.resolve_types(&bundle.program, &syntax, &interface.wanted_types())?;
        let kernels = interface.signatures(&types, &built.log);
        let mut warnings = source::diagnostics(&built.log, &bundle);
        for warning in &mut warnings {
            warning.severity = warning.severity.max(Severity::Warning);
        }
        let compiled = Compiled {
            key,
            log: source::readable_log(&built.log, &built.folder, &bundle),
            bundle,
            syntax,
            macros,
            kernels,
            warnings,
            build_ns: built.build_ns,
        };
        Ok(self.builds.good.insert(Arc::new(compiled)).clone())
    }

    fn build_program(&mut self, bundle: &Bundle) -> Result<Built> {
        let sources = self.supply.offer(bundle.program.clone());
        match self.ask(BuildProgram { sources }) {
            Err(error) if error.kind == ErrorKind::Input => Err(self
                .refused_option(&bundle.program.options)?
                .unwrap_or(error)),
            result => result,
        }
    }

    fn build_error(&mut self, bundle: &Bundle, built: &Built) -> Result<Error> {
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
        let mut message = format!("the program does not build on {}", self.device.name());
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
