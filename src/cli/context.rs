//! The device flags and the output, which every command has to hand.

use super::args::{Common, TargetArgs};
use super::output::Output;
use crate::engine::{
    self, Control, DeviceRef, Draft, Host, Prepared, Session, Setup, Survey, SurveyOptions,
};
use crate::model::{Diagnostic, Error, Result, Severity};
use crate::ops::tune;
use serde_json::json;
use std::sync::Arc;

pub struct Context {
    pub common: Common,
    pub control: Control,
    pub out: Output,
    slurm: Option<Result<Host>>,
    /// From an earlier command of this process.
    kept_session: Option<Session>,
}

impl Context {
    pub fn new(common: Common, out: Output) -> Self {
        let control = out.control(common.timeout);
        let in_slurm =
            |options| Host::in_slurm(options, common.remote_clpad.as_deref(), out.announcer());
        Self {
            slurm: common.slurm.as_deref().map(in_slurm),
            kept_session: None,
            common,
            control,
            out,
        }
    }

    /// Every call gives the same Slurm job.
    pub fn hosts(&self) -> Result<Vec<Host>> {
        let program = self.common.remote_clpad.as_deref();
        let by_ssh = self.common.host.iter().map(|name| Host::new(name, program));
        by_ssh.chain(self.slurm.clone()).collect()
    }

    fn given_selectors(&self) -> impl Iterator<Item = &str> {
        let given = self.common.device.iter().map(String::as_str);
        given.filter(|selector| !selector.is_empty())
    }

    /// With `--slurm` and no `--device`, the job's own default device is meant.
    pub fn selectors(&self) -> Vec<&str> {
        let mut selectors: Vec<&str> = self.given_selectors().collect();
        if selectors.is_empty() && self.slurm.is_some() {
            selectors.push("slurm/");
        }
        selectors
    }

    pub fn selector(&self) -> Result<Option<&str>> {
        match self.selectors()[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => Err(Error::input("this command takes one --device")
                .help("`clpad compare` and `clpad bench --sweep` take several")),
        }
    }

    /// The target as the flags change it, `--tuned` included.
    pub fn setup(&mut self, target: &TargetArgs) -> Result<Setup> {
        let setup = target.setup()?;
        if !target.tuned {
            return Ok(setup);
        }
        let mut session = self.connect()?;
        let tuned = self.with_winner(&mut session, &setup)?;
        self.keep(session);
        Ok(tuned)
    }

    /// The setup, for a command that leaves no outputs.
    pub fn setup_without_saves(&mut self, target: &TargetArgs, command: &str) -> Result<Setup> {
        if !target.save.is_empty() {
            let message = format!("`clpad {command}` has nothing to save");
            return Err(Error::input(message).help("use --save with `clpad run`"));
        }
        self.setup(target)
    }

    pub fn with_winner(&mut self, session: &mut Session, setup: &Setup) -> Result<Setup> {
        let (tuned, trial) = tune::with_winner(session, setup)?;
        let note = format!(
            "tuned for {}: {}",
            session.device.name(),
            trial.params_text()
        );
        self.out.warn(&Diagnostic::new(Severity::Note, note));
        Ok(tuned)
    }

    pub fn connect(&mut self) -> Result<Session> {
        self.kept_session.take_if(|session| session.has_ended());
        let session = match self.kept_session.take() {
            Some(session) => session,
            None => engine::connect(self.selector()?, &self.hosts()?, &self.control)?,
        };
        self.out.record(json!({ "device": session.device.name() }));
        Ok(session)
    }

    /// The next `connect` gives it back, with its program still built.
    pub fn keep(&mut self, session: Session) {
        self.kept_session = Some(session);
    }

    pub fn survey(&self, formats: bool) -> Result<Survey> {
        let with_simulator = self
            .common
            .device
            .iter()
            .any(|selector| engine::names_simulator(selector));
        Ok(Survey::take(
            &SurveyOptions {
                hosts: self.hosts()?,
                formats,
                with_simulator,
            },
            &self.control,
        ))
    }

    /// The device of each `--device`.
    pub fn selected(&self, survey: &Survey) -> Result<Vec<DeviceRef>> {
        self.given_selectors()
            .map(|selector| engine::select(survey, selector))
            .collect()
    }

    /// Prepares, and tells what was guessed and what deserves a warning.
    pub fn prepare(
        &mut self,
        session: &mut Session,
        setup: &Setup,
        draft: &mut Draft,
    ) -> Result<Arc<Prepared>> {
        let prepared = session.prepare(setup, draft).inspect_err(|_| {
            for warning in draft
                .programs
                .iter()
                .flat_map(|programs| programs.warnings())
            {
                self.out.warn(&warning);
            }
        })?;
        if !prepared.guesses.is_empty() {
            self.out.warn(&Diagnostic::new(
                Severity::Note,
                format!("guessed that {}", prepared.guesses.join("; ")),
            ));
        }
        for note in &prepared.notes() {
            self.out.warn(note);
        }
        Ok(prepared)
    }
}
