//! A time at which something is to be done.

use std::time::{Duration, Instant};

#[derive(Clone, Copy, Default)]
pub struct Timer(Option<Instant>);

impl Timer {
    pub fn after(delay: Duration) -> Self {
        Self(Some(Instant::now() + delay))
    }

    pub fn now() -> Self {
        Self::after(Duration::ZERO)
    }

    /// Starts the wait again, unless it is over already.
    pub fn restart(&mut self, delay: Duration) {
        if !self.is_due() {
            *self = Self::after(delay);
        }
    }

    pub fn start_if_idle(&mut self, delay: Duration) {
        if !self.is_set() {
            *self = Self::after(delay);
        }
    }

    pub fn is_set(self) -> bool {
        self.0.is_some()
    }

    fn is_due(self) -> bool {
        self.remaining() == Some(Duration::ZERO)
    }

    pub fn remaining(self) -> Option<Duration> {
        self.0
            .map(|at| at.saturating_duration_since(Instant::now()))
    }

    /// True once, when the time has come.
    pub fn take_due(&mut self) -> bool {
        self.0.take_if(|at| *at <= Instant::now()).is_some()
    }
}
