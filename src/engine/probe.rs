//! Probes: one expression, stored by every work-item of a launch.

use super::compiled::Compiled;
use super::prepared::Prepared;
use super::programs::Programs;
use super::session::Session;
use crate::model::{Elem, Error, Key, LaunchId, Result, suggest, units};
use crate::protocol::ProbeBinding;
use crate::protocol::calls::SetProbe;
use crate::trace::probe::{self, ProbeTarget, ProbingKernel};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct ProbeRequest {
    /// A source's path, or the end of it.
    pub file: PathBuf,
    pub line: usize,
    pub expression: String,
    /// `None` takes the first pass that can run the line.
    pub pass: Option<String>,
}

/// A probe that is built. It is kept so that a slider's move needs no rewriting.
#[derive(Clone, Debug)]
pub struct Probing {
    pub binding: ProbeBinding,
    /// Stands for the program, the kernel and the request.
    basis: Key,
}

impl ProbeRequest {
    fn target(&self, compiled: &Compiled) -> Result<ProbeTarget<'_>> {
        let files = &compiled.bundle.files;
        let whole = super::files::identity(&self.file);
        let exact = files.iter().position(|file| file.path == whole);
        let by_end: Vec<usize> = (0..files.len())
            .filter(|&at| files[at].path.ends_with(&self.file))
            .collect();
        let name = self.file.to_string_lossy();
        let file = match (exact, &by_end[..]) {
            (Some(file), _) | (None, &[file]) => file,
            (None, []) => {
                let names = files
                    .iter()
                    .filter_map(|file| file.path.file_name()?.to_str());
                let error = Error::input(format!("the program has no file {name}"));
                return Err(error.maybe_help(suggest(&name, names)));
            }
            (None, _) => {
                let error = Error::input(format!("several of the program's files end in {name}"));
                return Err(error.help("give more of the path"));
            }
        };
        Ok(ProbeTarget {
            file: file as u32,
            line: self.line.try_into().unwrap_or(u32::MAX),
            expression: &self.expression,
        })
    }

    /// The first program that has the file, or else the first.
    fn program_in<'a>(&self, programs: &'a Programs) -> &'a Compiled {
        let found = programs.iter().find(|program| self.target(program).is_ok());
        found.unwrap_or(programs.first())
    }

    /// The text that its line is counted in, if a program has the file.
    pub fn text_in<'a>(&self, programs: &'a Programs) -> Option<&'a Arc<str>> {
        let compiled = self.program_in(programs);
        Some(&compiled.bundle.files[self.target(compiled).ok()?.file as usize].text)
    }

    /// The launches that can run the line, in the order that they first run.
    pub fn launches(&self, prepared: &Prepared) -> Result<Vec<LaunchId>> {
        let compiled = self.program_in(&prepared.programs);
        let target = self.target(compiled)?;
        let plan = prepared.plan();
        let mut launches: Vec<LaunchId> = plan.launches.keys().collect();
        launches.retain(|&id| {
            let launch = &plan.launches[id];
            let is_wanted = self.pass.as_ref().is_none_or(|pass| *pass == launch.name);
            let program = prepared.program_of(id);
            let is_reached =
                |target: ProbeTarget<'_>| target.is_reached_by(&program.syntax, &launch.kernel);
            is_wanted && self.target(program).is_ok_and(is_reached)
        });
        launches.sort_by_key(|&id| !plan.runs_once(id));
        if !launches.is_empty() {
            return Ok(launches);
        }
        let passes = units::join(self.pass.iter().map(|pass| format!(" \"{pass}\"")), "");
        let message = format!(
            "no pass{passes} runs line {} of {}",
            self.line,
            self.file.display()
        );
        let mut error =
            Error::input(message).help("probe a line inside a kernel, or a function that it calls");
        error.main.place = compiled.bundle.place(target.file as usize, self.line, None);
        Err(error)
    }
}

impl Session {
    /// Makes `launch` store the expression from now on. `last` is what this session gave before.
    pub fn set_probe(
        &mut self,
        prepared: &Prepared,
        request: &ProbeRequest,
        launch: LaunchId,
        last: Option<&Probing>,
    ) -> Result<Probing> {
        let compiled = prepared.program_of(launch);
        let kernel = &*prepared.plan().launches[launch].kernel;
        let basis = Key::of(&(
            compiled.key,
            kernel,
            &request.file,
            request.line,
            &request.expression,
        ));
        let is_built = |last: &&Probing| {
            last.basis == basis && self.builds.variants.contains(&last.binding.variant)
        };
        let (variant, elem) = match last.filter(is_built) {
            Some(last) => (last.binding.variant, last.binding.elem.clone()),
            None => self
                .build_probe(compiled, kernel, request)
                .map_err(|error| {
                    error.context(format_args!("cannot probe `{}`", request.expression))
                })?,
        };
        let binding = ProbeBinding {
            launch,
            variant,
            elem,
            subject: Key::of(&(kernel, &request.file, &request.expression)),
        };
        let probe = Some(binding.clone());
        self.ask(SetProbe { probe })?;
        Ok(Probing { binding, basis })
    }

    pub fn clear_probe(&mut self) -> Result<()> {
        self.progress.probe = None;
        self.ask(SetProbe { probe: None })
    }

    fn build_probe(
        &mut self,
        compiled: &Compiled,
        kernel: &str,
        request: &ProbeRequest,
    ) -> Result<(Key, Elem)> {
        let target = request.target(compiled)?;
        let place = compiled
            .bundle
            .place(target.file as usize, request.line, None);
        let program = &compiled.bundle.program;
        let rewritten = compiled
            .check_language()
            .and_then(|()| {
                probe::rewrite(program, &compiled.macros, &compiled.syntax, kernel, target)
            })
            .map_err(|why| compiled.refusal(why, place.clone()))?;
        let built = self.build_variant(compiled, &rewritten.source, ProbingKernel::NAME, "")?;
        let key = built.map_err(|mut error| {
            error.main.place = place;
            error.help("check the expression, or put a cast such as (float) before it")
        })?;
        Ok((key, rewritten.elem))
    }
}
