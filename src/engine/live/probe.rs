//! The probe that the running project carries, through edits and reloads.

use crate::engine::prepared::Prepared;
use crate::engine::probe::{ProbeRequest, Probing};
use crate::engine::session::Session;
use crate::model::{Error, Result};

#[derive(Default)]
pub struct LiveProbe {
    request: Option<ProbeRequest>,
    /// Whether the request has changed since the worker was last told.
    is_new: bool,
    installed: Option<Probing>,
}

impl LiveProbe {
    pub fn set(&mut self, request: Option<ProbeRequest>) {
        self.is_new |= request != self.request;
        self.request = request;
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
        self.is_new = false;
        let last = self.installed.take();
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
