//! Putting questions to a session's compiler: its macros, its layouts, and which option it refuses.

use super::supply::Supply;
use super::{Session, cache, garbled_reply};
use crate::model::{Error, ErrorKind, Key, Program, Result};
use crate::protocol::Sources;
use crate::protocol::calls::Evaluate;
use crate::source::{self, Bundle, MacroProbe, Probe, ResolvedType, TypeProbe, WantedType};
use crate::syntax::tree::TranslationUnit;
use crate::syntax::{self, CompilerMacros};

/// An answer can open a branch that asks something new. Real sources need one round, or two.
const MACRO_ROUNDS: usize = 8;

impl Supply {
    /// Holds the files back until the worker asks for them.
    pub(super) fn offer(&mut self, mut program: Program) -> Sources {
        self.sources = std::mem::take(&mut program.files);
        let keys = self
            .sources
            .iter()
            .map(|text| Key::of_bytes(text.as_bytes()));
        Sources {
            program,
            keys: keys.collect(),
        }
    }
}

impl Session {
    /// `None` if the compiler refuses the probe.
    fn evaluate(&mut self, probe: &Probe) -> Result<Option<Vec<u32>>> {
        let request = Evaluate {
            sources: self.supply.offer(probe.program.clone()),
            kernel: Probe::KERNEL.into(),
            count: probe.count,
        };
        match self.ask(request) {
            Ok(answers) if answers.len() == probe.count => Ok(Some(answers)),
            Ok(_) => Err(garbled_reply()),
            Err(error) if matches!(error.kind, ErrorKind::Build | ErrorKind::Input) => {
                tracing::debug!(%error, "the compiler refuses a probe");
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// Reads the sources as this device's compiler will. Macros that never end are refused before it meets them.
    pub(super) fn read_syntax(
        &mut self,
        bundle: &Bundle,
    ) -> Result<(TranslationUnit, CompilerMacros)> {
        let program = &bundle.program;
        let key = Key::of(&(&program.options, self.device.key()));
        let mut known: CompilerMacros = cache::get("macros", key).unwrap_or_default();
        let preprocess = |known: &CompilerMacros| {
            syntax::preprocess(program, known).map_err(|runaway| {
                let mut error = Error::input(runaway.message)
                    .help("look for a macro or a header that uses itself, or doubles at each step");
                error.main.place = bundle.place_of(runaway.span);
                error
            })
        };
        for _ in 0..MACRO_ROUNDS {
            let attempt = preprocess(&known);
            let open = match &attempt {
                Ok(source) => source.open_questions.clone(),
                // What runs away may be in a branch that this compiler leaves out.
                Err(_) => MacroProbe::all_questions(program, &known),
            };
            let Some(questions) = MacroProbe::new(program, &open, &known) else {
                return Ok((syntax::parse(attempt?), known));
            };
            let Some(answers) = self.evaluate(&questions.probe)? else {
                return Ok((syntax::parse(attempt?), known));
            };
            known.0.extend(questions.read(&answers).0);
            cache::put("macros", key, &known);
        }
        Ok((syntax::parse(preprocess(&known)?), known))
    }

    /// One for each wanted type.
    pub(super) fn resolve_types(
        &mut self,
        program: &Program,
        unit: &TranslationUnit,
        wanted: &[WantedType],
    ) -> Result<Vec<ResolvedType>> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let questions = TypeProbe::new(unit, wanted);
        if let Some(answers) = self.type_answers(&questions.after(program), unit)? {
            return Ok(questions.read(&answers));
        }
        // One type that the compiler will not speak of must not hide the others.
        let mut resolved = Vec::new();
        match wanted {
            [only] => match only.without_source() {
                Some(by_name) => return self.resolve_types(program, unit, &[by_name]),
                None => resolved.push(ResolvedType::unanswered()),
            },
            _ => {
                for half in wanted.chunks(wanted.len().div_ceil(2)) {
                    resolved.extend(self.resolve_types(program, unit, half)?);
                }
            }
        }
        Ok(resolved)
    }

    /// A probe costs a build, so its answers are kept until a declaration changes.
    fn type_answers(&mut self, probe: &Probe, unit: &TranslationUnit) -> Result<Option<Vec<u32>>> {
        let Program {
            epilogue, options, ..
        } = &probe.program;
        let declarations = if unit.errors.is_empty() {
            Key::of(&syntax::print::declarations(unit))
        } else {
            Key::of(&probe.program)
        };
        let key = Key::of(&(declarations, epilogue, options, self.device.key()));
        let kept =
            cache::get::<Vec<u32>>("types", key).filter(|answers| answers.len() == probe.count);
        if kept.is_some() {
            return Ok(kept);
        }
        let answers = self.evaluate(probe)?;
        Ok(answers.inspect(|answers| cache::put("types", key, answers)))
    }

    /// An error that names the first option with which not even an empty kernel builds. Few drivers name it.
    pub(super) fn refused_option(&mut self, options: &str) -> Result<Option<Error>> {
        let groups = source::option_groups(options);
        let mut builds_with = |count: usize| {
            let probe = Probe::of_options(&groups[..count].join(" "));
            self.evaluate(&probe).map(|answers| answers.is_some())
        };
        if groups.is_empty() || builds_with(groups.len())? {
            return Ok(None);
        }
        for count in (0..groups.len()).rev() {
            if builds_with(count)? {
                let message = format!(
                    "{} refuses the option `{}`",
                    self.device.name(),
                    groups[count]
                );
                return Ok(Some(Error::input(message).help(
                    "correct it or remove it, in the project's options or in --options",
                )));
            }
        }
        Ok(None)
    }
}
