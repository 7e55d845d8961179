//! A debugger's state, and running a recording kernel once.

use super::question::DebugOptions;
use super::replay::{LaunchRun, Moment, Replayer};
use crate::data::CHUNK_BYTES;
use crate::engine::{Control, DeviceRef, Draft, Prepared, Recorder, Session, Setup};
use crate::model::{Error, ErrorKind, Result, limits};
use crate::ops::run::require_passes;
use crate::plan::{Plan, ResolvedArg};
use crate::protocol::calls::{ReadAddedBuffer, TryLaunch, UndoLaunch};
use crate::protocol::{AddedBuffer, LoadOptions, TriedVariant};
use crate::trace::Detail;
use crate::trace::control::{self, RunAnswers, RunRequest, StepWindow};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

pub struct Debugger {
    pub options: DebugOptions,
    pub(in crate::ops) replay: Replayer,
    /// Set while the launch in question has ended in a plain run, so that it needs no step limit.
    pub(super) is_known_to_end: bool,
    /// By the kernel's name.
    recorders: HashMap<(String, String, Detail), Arc<Recorder>>,
}

/// A run of a recording kernel, whose outputs are still in the resources.
pub(super) struct VariantRun {
    pub recorder: Arc<Recorder>,
    pub extents: Vec<[u64; 3]>,
    pub answers: RunAnswers,
}

pub fn damaged_recording() -> Error {
    Error::new(ErrorKind::Crash, "the recording is damaged")
        .help("the kernel may write where the debugger does not check; Sanitize (`clpad sanitize`) looks further")
}

impl Debugger {
    /// What kernels print is dropped, since a replay runs them several times.
    pub fn new(mut session: Session, prepared: Arc<Prepared>, moment: Moment) -> Result<Self> {
        require_passes(&prepared)?;
        session.control = session.control.silent();
        Ok(Self {
            options: DebugOptions::default(),
            replay: Replayer::new(session, prepared, moment),
            recorders: HashMap::new(),
            is_known_to_end: false,
        })
    }

    pub fn open(
        device: &DeviceRef,
        control: &Control,
        setup: &Setup,
        moment: Moment,
    ) -> Result<Self> {
        let mut session = Session::open(device, control)?;
        let prepared = session.prepare(setup, &mut Draft::default())?;
        Self::new(session, prepared, moment)
    }

    pub fn moment(&self) -> Moment {
        self.replay.moment
    }

    /// Whether it can go on with this device.
    pub fn runs_on(&mut self, device: &DeviceRef) -> bool {
        let session = &mut self.replay.session;
        session.device.is_same(device) && !session.has_ended()
    }

    /// Takes up the project as it is now. What has not changed is not built or run again.
    pub fn update(&mut self, control: &Control, setup: &Setup, moment: Moment) -> Result<()> {
        let replay = &mut self.replay;
        replay.session.control = control.silent();
        let prepared = replay.session.prepare(setup, &mut Draft::default())?;
        require_passes(&prepared)?;
        if prepared.programs.key() != replay.prepared.programs.key() {
            self.recorders.clear();
            replay.forget_state();
        } else if prepared.plan() != replay.prepared.plan() {
            replay.forget_state();
        }
        replay.prepared = prepared;
        replay.set_moment(moment);
        Ok(())
    }

    /// The next question loads the project again.
    pub fn free_resources(&mut self) -> Result<()> {
        let replay = &mut self.replay;
        replay.forget_state();
        // The last question's control may have been cancelled.
        replay.session.control = Control::default();
        replay
            .session
            .load_changed(&replay.prepared, Plan::default(), LoadOptions::default())
    }

    pub(super) fn window(&self, first_step: u32) -> StepWindow {
        StepWindow {
            first_step,
            steps: self.options.max_steps,
            step_limit: match self.is_known_to_end {
                true => DebugOptions::HIGHEST_STEP_LIMIT,
                false => self.options.step_limit,
            },
        }
    }

    /// A request that records no work-item.
    pub(super) fn plain_request(&self) -> RunRequest {
        RunRequest {
            item: None,
            window: self.window(0),
            watch: None,
            sample: None,
            ignores_infinities: self.options.ignores_infinities,
        }
    }

    pub(in crate::ops) fn recorder(
        &mut self,
        run: &LaunchRun,
        detail: Detail,
    ) -> Result<Arc<Recorder>> {
        let prepared = self.replay.prepared.clone();
        let launch = &prepared.plan().launches[run.id];
        let key = (launch.program.clone(), launch.kernel.value.clone(), detail);
        if let Some(known) = self.recorders.get(&key) {
            return Ok(known.clone());
        }
        let session = &mut self.replay.session;
        let recorder = Arc::new(session.build_recorder(
            prepared.program_of(run.id),
            &launch.kernel,
            detail,
        )?);
        self.recorders.insert(key, recorder.clone());
        Ok(recorder)
    }

    pub(in crate::ops) fn extents(&self, run: &LaunchRun) -> Result<Vec<[u64; 3]>> {
        let extent = |arg: &ResolvedArg| {
            Ok(match arg {
                ResolvedArg::Resource(resource) => match self.replay.session.layout(*resource)? {
                    layout if layout.image.is_some() => layout.extent().map(|size| size as u64),
                    layout => [layout.size_bytes() as u64, 0, 0],
                },
                ResolvedArg::LocalBytes(bytes) => [*bytes as u64, 0, 0],
                _ => [0; 3],
            })
        };
        run.sizes.args.iter().map(extent).collect()
    }

    /// The caller must undo it.
    pub(super) fn begin_trial(
        &mut self,
        run: &LaunchRun,
        detail: Detail,
        request: &RunRequest,
    ) -> Result<VariantRun> {
        if run.global().into_iter().fold(1, u64::saturating_mul) > limits::DEBUGGED_ITEMS {
            let message = format!(
                "{} has more than the debugger's limit of {} work-items",
                run.text(),
                limits::DEBUGGED_ITEMS
            );
            return Err(Error::limit(message).help("debug it at a smaller size"));
        }
        let recorder = self.recorder(run, detail)?;
        self.replay.seek(run.position)?;
        let extents = self.extents(run)?;
        let buffers = control::buffers(request, &extents);
        self.replay.session.ask(TryLaunch {
            stage: run.position.stage,
            variant: Some(TriedVariant {
                key: recorder.key,
                buffers: buffers
                    .map(|(start, size)| AddedBuffer { start, size })
                    .into(),
                sizes: None,
            }),
            can_undo: true,
        })?;
        let answers = self.read_added(control::CONTROL_BUFFER, RunAnswers::BYTES)?;
        Ok(VariantRun {
            answers: RunAnswers::read(&answers).ok_or_else(damaged_recording)?,
            recorder,
            extents,
        })
    }

    pub(in crate::ops) fn undo(&mut self) -> Result<()> {
        self.replay.session.ask(UndoLaunch {})
    }

    /// Runs the recording kernel for its answers alone.
    pub(super) fn run_unrecorded(
        &mut self,
        run: &LaunchRun,
        detail: Detail,
        request: &RunRequest,
    ) -> Result<RunAnswers> {
        let trial = self.begin_trial(run, detail, request)?;
        self.undo()?;
        Ok(trial.answers)
    }

    pub(in crate::ops) fn read_added(
        &mut self,
        index: usize,
        bytes: Range<usize>,
    ) -> Result<Vec<u8>> {
        let mut all = Vec::with_capacity(bytes.len());
        for start in bytes.clone().step_by(CHUNK_BYTES) {
            let bytes = start..bytes.end.min(start + CHUNK_BYTES);
            all.extend(self.replay.session.ask(ReadAddedBuffer { index, bytes })?);
        }
        Ok(all)
    }
}
