//! From a bundle of sources to a built program and its kernels' signatures.

use super::{Session, cache, garbled_reply};
use crate::model::{Diagnostic, Error, ErrorKind, Key, Program, Result, Severity, Signature};
use crate::protocol::Sources;
use crate::protocol::calls::{BuildProgram, Evaluate};
use crate::source::{self, Bundle, Outline, Probe, Types};
use std::sync::Arc;

#[derive(Debug)]
pub struct Compiled {
    pub key: Key,
    pub bundle: Bundle,
    pub kernels: Vec<Signature>,
    pub warnings: Vec<Diagnostic>,
    pub log: String,
    pub build_ns: u64,
}

/// What a worker last built, and what it last failed to.
#[derive(Default)]
pub(super) struct Builds {
    good: Option<Arc<Compiled>>,
    bad: Option<(Key, Error)>,
}

impl Session {
    /// Holds the files back until the worker asks for them.
    fn offer(&mut self, mut program: Program) -> Sources {
        self.supply.sources = std::mem::take(&mut program.files);
        Sources {
            program,
            keys: self
                .supply
                .sources
                .iter()
                .map(|text| Key::of_bytes(text.as_bytes()))
                .collect(),
        }
    }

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
        let sources = self.offer(bundle.program.clone());
        let built = self.ask(BuildProgram { sources })?;
        let (messages, log) = (
            source::diagnostics(&built.log, &bundle),
            source::readable_log(&built.log, &built.folder, &bundle),
        );
        let Some(mut raw) = built.kernels else {
            let mut error = Error::new(
                ErrorKind::Build,
                format!("the program does not build on {}", self.device.name()),
            );
            if !self.device.info.fp64 && (log.contains("cl_khr_fp64") || log.contains("'double")) {
                error =
                    error.help("this device has no double precision: use float, or another device");
            } else if !messages
                .iter()
                .any(|message| message.severity == Severity::Error)
            {
                error.main.message += &format!(
                    ": {:.2000}",
                    if log.is_empty() {
                        "the driver gives no reason"
                    } else {
                        &log
                    }
                );
            }
            (error.related, error.log) = (messages, log);
            self.builds.bad = Some((key, error.clone()));
            return Err(error);
        };
        self.builds.good = None;
        source::restore_names(&mut raw, &bundle);
        let outline = Outline::of(&bundle);
        let types = self.resolve_types(
            &bundle.program,
            &outline,
            &source::unresolved_types(&raw, &outline),
        )?;
        let mut kernels: Vec<Signature> = raw
            .iter()
            .map(|kernel| source::signature(kernel, &outline, &types, &built.log))
            .collect();
        // Drivers list kernels in any order.
        kernels.sort_by_key(|kernel| {
            outline
                .kernels
                .iter()
                .position(|text| text.name == kernel.name)
                .unwrap_or(usize::MAX)
        });
        let warnings = messages
            .into_iter()
            .map(|message| Diagnostic {
                severity: message.severity.max(Severity::Warning),
                ..message
            })
            .collect();
        Ok(self
            .builds
            .good
            .insert(Arc::new(Compiled {
                key,
                bundle,
                kernels,
                warnings,
                log,
                build_ns: built.build_ns,
            }))
            .clone())
    }

    /// A probe costs a build, so its answer is kept until a declaration changes.
    fn resolve_types(
        &mut self,
        program: &Program,
        outline: &Outline,
        names: &[String],
    ) -> Result<Types> {
        let key = Key::of(&(outline.key, names, self.device.key()));
        if let Some(types) = names
            .is_empty()
            .then(Types::new)
            .or_else(|| cache::get("types", key))
        {
            return Ok(types);
        }
        let mut types = self.probe(program, outline, names, true)?;
        if types.is_none() {
            // One incomplete type, or one struct that the text does not show truly, must not hide the others.
            let with_records = self
                .probe(program, outline, &["int".into()], true)?
                .is_some();
            for name in names.chunks(1) {
                types.get_or_insert_default().extend(
                    self.probe(program, outline, name, with_records)?
                        .unwrap_or_default(),
                );
            }
        }
        let types = types.unwrap_or_default();
        cache::put("types", key, &types);
        Ok(types)
    }

    fn probe(
        &mut self,
        program: &Program,
        outline: &Outline,
        names: &[String],
        with_records: bool,
    ) -> Result<Option<Types>> {
        let probe = Probe::new(program, outline, names, with_records);
        let request = Evaluate {
            sources: self.offer(probe.program.clone()),
            kernel: Probe::KERNEL.into(),
            count: probe.count,
        };
        match self.ask(request) {
            Ok(answers) if answers.len() == probe.count => Ok(Some(probe.read(&answers))),
            Ok(_) => Err(garbled_reply()),
            Err(error) if error.kind == ErrorKind::Build => Ok(None),
            Err(error) => Err(error),
        }
    }
}
