//! Trying a device.

use crate::engine::{Control, DeviceRef, RestartingSession};
use crate::model::{ErrorKind, Result, TestOutcome, TestResult};
use crate::protocol::DeviceTest;
use crate::protocol::calls::RunDeviceTest;

const TESTS: [(&str, DeviceTest); 4] = [
    ("kernel", DeviceTest::Kernel),
    ("sub-buffer", DeviceTest::SubBuffer),
    ("float image", DeviceTest::FloatImage),
    ("native kernel", DeviceTest::NativeKernel),
];

/// A test that takes the worker down fails, and the next gets a new one.
pub fn test_device(device: &DeviceRef, control: &Control) -> Result<Vec<TestResult>> {
    let mut restarting = RestartingSession::new(device, control);
    let run = |(at, (name, test)): (usize, (&'static str, DeviceTest))| {
        (control.progress)(
            &format!("Trying a {name} on {}", device.name()),
            at as f32 / TESTS.len() as f32,
        );
        let tried = restarting.with(|session| session.ask(RunDeviceTest { test }));
        let outcome = match tried {
            Ok(outcome) => outcome,
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Err(error) => TestOutcome::Failed(error.to_string()),
        };
        Ok(TestResult { name, outcome })
    };
    TESTS.into_iter().enumerate().map(run).collect()
}
