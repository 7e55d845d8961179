//! A device for work that may kill its worker.

use super::control::Control;
use super::device::DeviceRef;
use super::session::Session;
use crate::model::Result;

/// Each use gets the last session if that is still good, or else a new one.
pub struct RestartingSession {
    device: DeviceRef,
    control: Control,
    session: Option<Session>,
}

impl RestartingSession {
    pub fn new(device: &DeviceRef, control: &Control) -> Self {
        Self {
            device: device.clone(),
            control: control.clone(),
            session: None,
        }
    }

    pub fn of(session: Session) -> Self {
        Self {
            device: session.device.clone(),
            control: session.control.clone(),
            session: Some(session),
        }
    }

    pub fn open(&mut self) -> Result<&mut Session> {
        self.session.take_if(|session| session.worker.has_ended());
        let session = match self.session.take() {
            Some(session) => session,
            None => Session::open(&self.device, &self.control)?,
        };
        Ok(self.session.insert(session))
    }

    pub fn with<T>(&mut self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let result = work(self.open()?);
        if result.as_ref().is_err_and(|error| error.kind.ends_worker()) {
            self.session = None;
        }
        result
    }
}
