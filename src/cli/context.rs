//! The device flags and the output, which every command has to hand.

use super::args::Common;
use super::output::Output;
use crate::engine::{
    self, Control, DeviceRef, Draft, Host, Prepared, Session, Setup, Survey, SurveyOptions,
};
use crate::model::{Diagnostic, Error, Result, Severity};
use serde_json::json;
use std::sync::Arc;

pub struct Context {
    pub common: Common,
    pub control: Control,
    pub out: Output,
}

impl Context {
    pub fn new(common: Common, out: Output) -> Self {
        let control = out.control(common.timeout);
        Self {
            common,
            control,
            out,
        }
    }
    pub fn hosts(&self) -> Result<Vec<Host>> {
        self.common
            .host
            .iter()
            .map(|name| Host::new(name, self.common.remote_clpad.as_deref()))
            .collect()
    }

    pub fn selector(&self) -> Result<Option<&str>> {
        match &self.common.device[..] {
            [] => Ok(None),
            [only] => Ok(Some(only.as_str()).filter(|only| !only.is_empty())),
            _ => Err(Error::input("this command takes one --device")
                .help("`clpad compare` takes several")),
        }
    }

    pub fn connect(&mut self) -> Result<Session> {
        let session = engine::connect(self.selector()?, &self.hosts()?, &self.control)?;
        self.out.record(json!({ "device": session.device.name() }));
        Ok(session)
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
        self.common
            .device
            .iter()
            .filter(|selector| !selector.is_empty())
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
                .compiled
                .iter()
                .flat_map(|compiled| &compiled.warnings)
            {
                self.out.warn(warning);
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
