//! The probe that the running project carries, through edits and reloads.

use crate::engine::prepared::Prepared;
use crate::engine::probe::{ProbeRequest, Probing};
use crate::engine::session::Session;
use crate::model::{Error, Result};
use crate::source::follow_line;
use std::sync::Arc;

#[derive(Default)]
pub struct LiveProbe {
    request: Option<ProbeRequest>,
    /// The text that the request's line is counted in.
    text: Arc<str>,
    /// Whether the request has changed since the worker was last told.
    is_new: bool,
    installed: Option<Probing>,
}

impl LiveProbe {
    pub fn start(&mut self, request: ProbeRequest, text: Arc<str>) {
        self.request = Some(request);
        self.text = text;
        self.is_new = true;
    }

    pub fn end(&mut self) {
        self.is_new |= self.request.take().is_some();
    }

    pub fn line(&self) -> Option<usize> {
        self.request.as_ref().map(|request| request.line)
    }

    /// Moves the request to where its line is in the program's text.
    fn follow_edits(&mut self, prepared: &Prepared) {
        if let Some(request) = &mut self.request
            && let Some(text) = request
                .text_in(&prepared.programs)
                .filter(|text| **text != self.text)
        {
            request.line = follow_line(&self.text, text, request.line);
            self.text = text.clone();
        }
    }

    pub fn is_new(&self) -> bool {
        self.is_new
    }

    pub fn is_installed(&self) -> bool {
        self.installed.is_some()
    }

    /// Gives the probe up if the worker died with it, since its expression may be the cause. Says whether it did.
    pub fn give_up(&mut self) -> bool {
        let was_installed = self.installed.take().is_some();
        self.request.take_if(|_| was_installed);
        was_installed
    }

    /// Tells the worker, before it loads `prepared`. Gives why the probe does not work, if it does not.
    ///
    /// It fails only if the worker does.
    pub fn install(&mut self, session: &mut Session, prepared: &Prepared) -> Result<Option<Error>> {
        let last = self.installed.take();
        // Another probe's values must not pass for this one's.
        if std::mem::take(&mut self.is_new) {
            session.clear_probe()?;
        }
        self.follow_edits(prepared);
        let installed = self.request.as_ref().map(|request| {
            let launches = request.launches(prepared)?;
            let plan = prepared.plan();
            let each_frame = launches.iter().find(|&&launch| !plan.runs_once(launch));
            let launch = *each_frame.unwrap_or(&launches[0]);
            session.set_probe(prepared, request, launch, last.as_ref())
        });
        let problem = match installed.transpose() {
            Err(error) if error.kind.ends_worker() => return Err(error),
            Err(error) => Some(error),
            Ok(installed) => {
                self.installed = installed;
                None
            }
        };
        if self.installed.is_none() && last.is_some() {
            session.clear_probe()?;
        }
        Ok(problem)
    }
}
