//! One device in one worker, from a project's text to its results.

use super::compile::Builds;
use super::process::{Patience, Worker};
use super::{Compiled, Control, DeviceRef, Setup, survey};
use crate::data::{self, Array, Summary};
use crate::model::{DeviceKind, Diagnostic, Error, ErrorKind, Key, Layout, Region, Result, Severity, limits, units};
use crate::plan::{self, Params, Plan, Planned};
use crate::project::{self, Project};
use crate::protocol::{LoadOptions, Mouse, Note, Overrun, Progress, Reply, Request, Stride, TimerCheck};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// A project that has been built and planned for one device.
#[derive(Debug)]
pub struct Prepared {
    pub text: Arc<str>,
    pub project: Arc<Project>,
    pub params: Params,
    pub compiled: Arc<Compiled>,
    pub planned: Planned,
    /// What was filled in for a bare source.
    pub guesses: Vec<String>,
}

/// How far preparing got, whether or not it got to the end.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub text: Option<Arc<str>>,
    pub project: Option<Arc<Project>>,
    pub params: Option<Params>,
    pub sources: Vec<PathBuf>,
    pub compiled: Option<Arc<Compiled>>,
    /// Every path that was read or looked for: a change to any calls for a reload.
    pub touched: Vec<PathBuf>,
}

impl Prepared {
    pub fn plan(&self) -> &Plan {
        &self.planned.plan
    }

    /// The compiler's warnings and the plan's.
    pub fn notes(&self) -> Vec<Diagnostic> {
        [&self.compiled.warnings[..], &self.planned.notes].concat()
    }

    /// A hash of the sources' text, which does not depend on where they are.
    pub fn source_key(&self) -> Key {
        Key::of(&self.compiled.bundle.program.files)
    }

    /// `pass "a"`, or `pass "a" or "b"`.
    pub fn blame(&self, launches: &[usize]) -> String {
        let names =
            launches.iter().filter_map(|&at| self.plan().launches.get(at)).map(|launch| format!("\"{}\"", launch.name));
        format!("pass {}", units::join(names, " or "))
    }

    pub fn describe_overrun(&self, overrun: &Overrun) -> Diagnostic {
        let ((first, last), name) = (overrun.elements, &*self.plan().resources[overrun.resource].name);
        let further = if first == last { String::new() } else { format!(", and more up to element {last}") };
        let message = format!(
            "{} wrote element {first} of `{name}`, which has {}{further}",
            self.blame(&overrun.launches),
            overrun.len
        );
        let place = &self.plan().launches[overrun.launches[0]].kernel.place;
        Diagnostic::new(Severity::Error, message)
            .at(place)
            .help("return early when the index is out of range; `clpad sanitize` finds the line")
    }
}

pub struct Session {
    pub device: DeviceRef,
    pub control: Control,
    pub loaded: Option<Arc<Prepared>>,
    /// As of the last load or run.
    pub progress: Progress,
    pub timer_check: Option<TimerCheck>,
    pub(super) worker: Worker,
    pub(super) builds: Builds,
}

pub fn confused() -> Error {
    Error::new(ErrorKind::Crash, "the worker's answer makes no sense, so a kernel may have overwritten its memory")
}

impl Session {
    pub fn open(device: &DeviceRef, control: &Control) -> Result<Self> {
        Self::open_with(device, control, Vec::new(), false)
    }

    /// `env` is set in the worker before its driver loads.
    pub fn open_with(device: &DeviceRef, control: &Control, env: Vec<(String, String)>, with_gl: bool) -> Result<Self> {
        let listed = survey::list(device.host.as_ref(), device.driver.clone(), false, env, control)?;
        let found = listed.platforms.get(device.platform_index).and_then(|platform| platform.devices.get(device.index));
        if found.is_none_or(|info| (&info.name, info.uuid) != (&device.info.name, device.info.uuid)) {
            return Err(Error::new(ErrorKind::Device, format!("{} is no longer there", device.name()))
                .help("list the devices again"));
        }
        let (loaded, progress, timer_check, builds) = Default::default();
        let mut session = Self {
            device: device.clone(),
            control: control.clone(),
            loaded,
            progress,
            timer_check,
            worker: listed.worker,
            builds,
        };
        let Reply::Device(info) =
            session.ask(Request::Open { platform: device.platform_index, device: device.index, with_gl })?
        else {
            return Err(confused());
        };
        session.device.info = *info;
        Ok(session)
    }

    /// Parses and builds, which is all that `inspect` needs.
    pub fn build(&mut self, setup: &Setup, draft: &mut Draft) -> Result<Arc<Compiled>> {
        draft.touched.push(setup.target.file().into());
        let (text, needs_flags) = setup.project_text()?;
        draft.text = Some(text.clone());
        let project = draft.project.insert(Arc::new(project::parse(&text, &setup.target.project)?));
        // A bare source's parameters do not exist until its kernel is known.
        let set: Vec<_> =
            setup.set.iter().filter(|(name, _)| !needs_flags || project.param(name).is_some()).cloned().collect();
        let set = [
            &set[..],
            &setup
                .launch
                .args
                .iter()
                .filter(|(name, _)| needs_flags && project.param(name).is_some())
                .cloned()
                .collect::<Vec<_>>(),
        ]
        .concat();
        let params = draft.params.insert(Params::resolve(project, &set, &self.device.info)?);
        let mut read = |path: &Path| {
            draft.touched.push(path.into());
            let found = setup.read_text(path, limits::SOURCE_BYTES)?;
            draft.sources.extend(found.iter().map(|(path, _)| path.clone()).find(|path| !draft.sources.contains(path)));
            Ok(found)
        };
        let bundle = plan::bundle(project, setup.target.folder(), params, &setup.build, &mut read);
        let bundle = bundle.map_err(|mut error| {
            // The user never wrote a bare source's project, so a place in it explains nothing.
            error.main.place.take_if(|place| {
                needs_flags && setup.target.bare_source.is_some() && Path::new(&place.file) == setup.target.project
            });
            error
        })?;
        Ok(draft.compiled.insert(self.compile(bundle)?).clone())
    }

    pub fn prepare(&mut self, setup: &Setup, draft: &mut Draft) -> Result<Arc<Prepared>> {
        let compiled = self.build(setup, draft)?;
        let (mut text, mut project) =
            draft.text.clone().zip(draft.project.clone()).expect("set by a build that succeeds");
        let touched = RefCell::new(&mut draft.touched);
        let open = |path: &Path, options: &data::ReadOptions| {
            touched.borrow_mut().push(path.into());
            setup.data.open(path, options)
        };
        let mut guesses = Vec::new();
        if setup.project_text()?.1 {
            let mut flags = setup.launch.clone();
            if setup.target.bare_source.is_some() && !flags.invent {
                flags.args.extend(setup.set.iter().cloned());
            }
            let guessed = plan::apply_flags(&text, &project, setup.target.folder(), &compiled.kernels, &flags, &open)?;
            (text, guesses) = (guessed.text.into(), guessed.guesses);
            draft.text = Some(text.clone());
            project = draft.project.insert(Arc::new(project::parse(&text, &setup.target.project)?)).clone();
        }
        let params = draft.params.insert(Params::resolve(&project, &setup.set, &self.device.info)?).clone();
        let mut planned = plan::plan(&project, &params, &compiled.kernels, &self.device.info, &open)?;
        for param in project.params.iter().filter(|param| param.define) {
            let message = format!("the source defines `{}` itself, so the parameter has no effect", *param.name);
            let warning = Diagnostic::new(Severity::Warning, message)
                .help(format!("put this line inside #ifndef {}", *param.name));
            planned.notes.extend(compiled.bundle.redefinition(&param.name).map(|place| warning.at(&place)));
        }
        Ok(Arc::new(Prepared { text, project, params, compiled, planned, guesses }))
    }

    /// Prepares, and loads from the start.
    pub fn start(&mut self, setup: &Setup, options: LoadOptions) -> Result<Arc<Prepared>> {
        let prepared = self.prepare(setup, &mut Draft::default())?;
        self.load(&prepared, options).map(|()| prepared)
    }

    pub fn load(&mut self, prepared: &Arc<Prepared>, options: LoadOptions) -> Result<()> {
        self.load_changed(prepared, prepared.plan().clone(), options)
    }

    /// Loads a variant of the prepared plan, with the same resources and launches.
    pub fn load_changed(&mut self, prepared: &Arc<Prepared>, plan: Plan, options: LoadOptions) -> Result<()> {
        // The worker may have built another program since; if not, this costs nothing.
        self.compile(prepared.compiled.bundle.clone())?;
        self.loaded = Some(prepared.clone());
        let loaded = self.ask_progress(Request::Load(plan.into(), options));
        loaded.inspect_err(|_| self.loaded = None)
    }

    pub fn run(&mut self, stride: Stride, mouse: Mouse) -> Result<()> {
        self.ask_progress(Request::Run { stride, mouse })
    }

    fn ask_progress(&mut self, request: Request) -> Result<()> {
        let Reply::Progress(progress) = self.ask(request)? else { return Err(confused()) };
        self.progress = progress;
        Ok(())
    }

    /// A resource's layout now, which a swap may have changed.
    pub fn layout(&self, resource: usize) -> Result<Layout> {
        let allocation =
            self.progress.storage.get(resource).and_then(|&at| self.loaded.as_ref()?.plan().resources.get(at));
        allocation.map(|allocation| allocation.layout.clone()).ok_or_else(|| Error::input("nothing is loaded"))
    }

    pub fn read(&mut self, resource: usize, region: Region) -> Result<Vec<u8>> {
        match self.ask(Request::Read { resource, region })? {
            Reply::Bytes(bytes) if bytes.len() == region.len() * self.layout(resource)?.elem.size() => Ok(bytes),
            _ => Err(confused()),
        }
    }

    pub fn read_all(&mut self, resource: usize) -> Result<Array> {
        let layout = self.layout(resource)?;
        let mut bytes = data::reserve(layout.size_bytes())?;
        for run in data::chunks(layout.len(), layout.elem.size()) {
            bytes.extend(self.read(resource, run)?);
        }
        Ok(Array { layout, bytes })
    }

    pub fn summarise(
        &mut self,
        resource: usize,
        columns: Option<Vec<usize>>,
        bins: usize,
    ) -> Result<(Summary, Vec<u64>)> {
        let Reply::Summary(summary, counts) = self.ask(Request::Summarise { resource, columns, bins })? else {
            return Err(confused());
        };
        Ok((summary, counts))
    }

    pub fn save(&mut self, resource: usize, path: &Path) -> Result<()> {
        let (layout, name) = (
            self.layout(resource)?,
            self.loaded.as_ref().map(|loaded| loaded.plan().resources[resource].name.value.clone()),
        );
        data::save(path, &name.unwrap_or_default(), &layout, &mut |region| self.read(resource, region))
    }

    /// Ends the worker, and gives what its driver wrote to standard error.
    pub fn into_log(mut self) -> String {
        self.worker.finish(Duration::ZERO).1
    }

    pub fn ask(&mut self, request: Request) -> Result<Reply> {
        let is_build = matches!(request, Request::Build(_) | Request::Evaluate { .. });
        let runs_kernels = matches!(request, Request::Run { .. } | Request::Sample { .. } | Request::Load(..));
        let control = &self.control;
        let cancels = [&control.cancel, &control.cancel_frames];
        let patience = match (is_build, runs_kernels) {
            (true, _) => Patience { timeout: control.build_timeout, cancels: &cancels[..1] },
            (_, true) => Patience { timeout: control.frame_timeout, cancels: &cancels },
            _ => Patience { timeout: control.build_timeout.max(Duration::from_secs(30)), cancels: &cancels[..1] },
        };
        let (mut running, mut upload_error) = (Vec::new(), None);
        let reply = self.worker.ask(request, &patience, &mut |worker, note| {
            match note {
                Note::Alive => {}
                Note::Running(launches) => running = launches,
                Note::Printed(text) => (control.printed)(&text),
                Note::Need(key) => {
                    let (place, fitted) = self
                        .loaded
                        .as_ref()
                        .and_then(|loaded| loaded.planned.uploads.get(&key))
                        .ok_or_else(confused)?;
                    match fitted.stream(&mut |bytes| worker.send(Request::Chunk(bytes.into()), &patience)) {
                        Err(error) if !error.kind.ends_worker() => {
                            upload_error = Some(error.at(place).context(format_args!(
                                "cannot load {}",
                                place.excerpt.get(place.marked.clone()).unwrap_or_default()
                            )));
                            worker.send(Request::Abandon, &patience)?;
                        }
                        sent => sent?,
                    }
                }
            }
            Ok(())
        });
        upload_error.map_or(reply, Err).map_err(|error| match error.kind {
            ErrorKind::Crash | ErrorKind::Timeout if is_build => error
                .context("the driver's compiler failed")
                .help("undo the last edit, or try another device; a build that is only slow needs a longer --timeout"),
            ErrorKind::Crash | ErrorKind::Timeout | ErrorKind::Cancelled if runs_kernels => {
                self.explain(error, &running)
            }
            _ => error,
        })
    }

    /// Adds the pass, the parameters and the likely cause.
    fn explain(&self, error: Error, running: &[usize]) -> Error {
        let Some(loaded) = &self.loaded else { return error };
        let all: Vec<usize> = (0..loaded.plan().launches.len()).collect();
        let is_upload = running.is_empty() && self.progress.storage.is_empty();
        let suspects = if running.is_empty() { &all } else { running };
        let Some(first) = suspects.first().and_then(|&at| loaded.plan().launches.get(at)).filter(|_| !is_upload) else {
            return error.context("loading the data failed").help("it may not fit in memory; try smaller sizes");
        };
        let help = match error.kind {
            ErrorKind::Timeout | ErrorKind::Cancelled => {
                "a loop may never end, or a barrier may not be reached by every work-item; if it is only slow, raise the time limit (--timeout)"
            }
            _ if error.main.message.contains("memory ran out") => "use smaller data, or smaller private arrays",
            _ if self.device.info.kind == DeviceKind::Cpu => {
                "the likely cause is an index out of bounds, or a barrier that not every work-item reaches; `clpad sanitize` finds the line"
            }
            _ => "the likely cause is an index out of bounds or a misaligned pointer; `clpad sanitize` finds the line",
        };
        let params = Some(loaded.params.text())
            .filter(|text| !text.is_empty())
            .map(|text| format!(" with {text}"))
            .unwrap_or_default();
        error.at(&first.kernel.place).context(format_args!("{}{params}", loaded.blame(suspects))).help(help)
    }
}
