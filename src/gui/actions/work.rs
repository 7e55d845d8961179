//! Starting long operations, and taking in what they found.

use crate::engine::{Control, DeviceRef, Draft, Session, Setup, live};
use crate::gui::app::App;
use crate::gui::commands::Command;
use crate::gui::panels::Pane;
use crate::gui::tasks::{Outcome, waker};
use crate::gui::workspace::Workspace;
use crate::model::{Error, ErrorKind, Result, units};
use crate::ops::baseline::BaselineComparison;
use crate::ops::bench::{self, BenchOptions};
use crate::ops::compare::{self, CompareOptions};
use crate::ops::job::Job;
use crate::ops::peak::Peak;
use crate::ops::tune::{self, TuneOptions};
use crate::ops::{device_test, record, sanitize};
use std::path::PathBuf;
use std::time::Duration;

impl App {
    /// The picture pauses meanwhile, so that the operation has the device to itself.
    fn spawn(
        &mut self,
        work: impl FnOnce(&DeviceRef, &Control) -> Result<Outcome> + Send + 'static,
    ) -> Result<()> {
        let device =
            self.devices.current.clone().ok_or_else(|| {
                Error::input("there is no device").help("the Device panel says why")
            })?;
        self.live.send(live::Command::Play(false));
        self.notice = None;
        self.task = Some(Job::spawn(
            self.frame_timeout().max(Duration::from_secs(30)),
            waker(&self.ctx),
            move |control| work(&device, control),
        ));
        Ok(())
    }

    fn trusted_setup(&self) -> Result<Setup> {
        let trusted = self
            .workspace
            .as_ref()
            .filter(|workspace| workspace.is_trusted);
        trusted
            .map(|workspace| workspace.snapshot().pinned())
            .ok_or_else(|| {
                Error::input("this folder is not trusted yet").help("say so above the editor")
            })
    }

    pub(super) fn start_task(&mut self, command: Command) -> Result<()> {
        self.bottom.pane = match command {
            Command::Time => Pane::Timing,
            Command::Compare => Pane::Compare,
            Command::Tune => Pane::Tune,
            Command::Sanitize => Pane::Problems,
            Command::Peak if self.bottom.pane == Pane::Timing => Pane::Timing,
            _ => Pane::Device,
        };
        let (setup, bench) = (
            self.trusted_setup(),
            BenchOptions {
                cold: self.bottom.cold,
                ..BenchOptions::default()
            },
        );
        match command {
            Command::Peak => self.spawn(|device, control| {
                Peak::measure(&mut Session::open(device, control)?).map(Outcome::Peak)
            }),
            Command::TestDevice => self.spawn(|device, control| {
                device_test::test_device(device, control).map(Outcome::Tested)
            }),
            Command::Sanitize => self.spawn(|device, control| {
                let setup = setup?;
                Ok(Outcome::Sanitized(
                    sanitize::sanitize(Session::open(device, control)?, &setup, 1)?,
                    setup,
                ))
            }),
            Command::Time => self.spawn(move |device, control| {
                let (setup, mut session) = (setup?, Session::open(device, control)?);
                let prepared = session.prepare(&setup, &mut Draft::default())?;
                Ok(Outcome::Timed(
                    bench::bench(&mut session, &prepared, &bench)?.into(),
                    setup,
                ))
            }),
            Command::Compare => {
                let (devices, options) = (
                    self.bottom.compared(&self.devices),
                    CompareOptions {
                        bench,
                        frames: 1,
                        keep_outputs: true,
                        ..CompareOptions::default()
                    },
                );
                self.spawn(move |_, control| {
                    let setup = setup?;
                    Ok(Outcome::Compared(
                        compare::compare(&devices, &setup, &options, control)?,
                        setup,
                    ))
                })
            }
            _ => {
                let Some(results) = self
                    .workspace
                    .as_mut()
                    .map(|workspace| &mut workspace.results)
                else {
                    return Ok(());
                };
                let setup = setup?;
                (results.tuned, results.space) = Default::default();
                results.rest_on(Pane::Tune, setup.clone());
                let shown = results.tuned.clone();
                let twins = if self.bottom.tune_shared {
                    self.devices.twins()
                } else {
                    Vec::new()
                };
                let options = TuneOptions {
                    budget: Some(Duration::from_secs(self.bottom.tune_budget_s)),
                    fresh: self.bottom.tune_fresh,
                    ..TuneOptions::default()
                };
                self.spawn(move |device, control| {
                    let on_trial = |tuned: &tune::TuneReport| {
                        shown.lock().expect("no holder panics").clone_from(tuned)
                    };
                    tune::tune(
                        Session::open(device, control)?,
                        &twins,
                        &setup,
                        &options,
                        &on_trial,
                    )
                    .map(|(tuned, space)| Outcome::Tuned(tuned, space))
                })
            }
        }
    }

    pub(super) fn record(&mut self, path: PathBuf) -> Result<()> {
        const SECONDS: u64 = 4;
        let (setup, (name, range)) = (
            self.trusted_setup()?,
            self.views
                .shown()
                .ok_or_else(|| Error::input("no resource is shown"))?,
        );
        self.spawn(move |device, control| {
            record::record(
                &mut Session::open(device, control)?,
                &setup,
                &name,
                range,
                SECONDS,
                &path,
            )
            .map(|()| Outcome::Saved(path))
        })
    }

    pub(in crate::gui) fn finish_task(&mut self, result: Result<Outcome>) {
        self.task = None;
        if self
            .workspace
            .as_ref()
            .is_some_and(|workspace| workspace.is_playing())
        {
            self.live.send(live::Command::Play(true));
        }
        let now = self.workspace.as_ref().map(Workspace::snapshot);
        match (
            result,
            self.workspace
                .as_mut()
                .map(|workspace| &mut workspace.results),
        ) {
            (Err(error), _) => {
                self.notice = (error.kind != ErrorKind::Cancelled).then_some(Err(error))
            }
            (Ok(Outcome::Peak(peak)), _) => self.devices.peak = Some(peak),
            (Ok(Outcome::Tested(tests)), _) => self.devices.tests = tests,
            (Ok(Outcome::Saved(path)), _) => {
                self.notice = Some(Ok(format!("Saved {}", path.display())))
            }
            (Ok(Outcome::Timed(timing, setup)), Some(results)) => {
                results.rest_on(Pane::Timing, setup);
                results.against = results
                    .timing
                    .as_ref()
                    .map(|before| BaselineComparison::new(before, &timing));
                results.timing = Some(*timing);
            }
            (Ok(Outcome::Compared(comparison, setup)), Some(results)) => {
                results.rest_on(Pane::Compare, setup);
                results.comparison = Some(comparison);
            }
            (Ok(Outcome::Tuned(tuned, space)), Some(results)) => {
                (
                    *results.tuned.lock().expect("no holder panics"),
                    results.space,
                ) = (tuned, Some(space))
            }
            // Its findings would mark the wrong lines.
            (Ok(Outcome::Sanitized(_, setup)), _)
                if !now.as_ref().is_some_and(|now| setup.still_holds(now)) =>
            {
                self.notice = Some(Err(Error::input(
                    "the project changed while the sanitizer ran",
                )
                .help("run it again")))
            }
            (Ok(Outcome::Sanitized(report, _)), Some(results)) => {
                self.notice = Some(Ok(format!(
                    "The sanitizer found {}",
                    units::count(report.findings.len(), "problem")
                )));
                results.sanitized = Some(report);
            }
            (Ok(_), None) => {}
        }
        if let Some((workspace, now)) = self.workspace.as_mut().zip(now) {
            workspace.results.review(&now);
        }
    }
}
