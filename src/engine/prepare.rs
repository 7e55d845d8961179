//! From a setup to a project that is built and planned for a session's device.

use super::prepared::Prepared;
use super::programs::Programs;
use super::session::Session;
use super::setup::Setup;
use crate::data::ReadOptions;
use crate::model::{DeviceInfo, Diagnostic, Origin, Result, Severity, Signature, limits};
use crate::plan::{self, Params};
use crate::project::{self, Pass, Project, Rewrite};
use crate::protocol::LoadOptions;
use crate::source::Bundle;
use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How far preparing got, whether or not it got to the end.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub text: Option<Arc<str>>,
    pub flagged: Option<FlaggedText>,
    pub project: Option<Arc<Project>>,
    pub params: Option<Params>,
    pub sources: Vec<PathBuf>,
    pub programs: Option<Programs>,
    /// Every path that was read or looked for: a change to any calls for a reload.
    pub touched: Vec<PathBuf>,
}

/// The project's text before and after the launch flags and the guesses were written into it.
#[derive(Clone, Debug)]
pub struct FlaggedText {
    pub before: Arc<str>,
    pub after: Arc<str>,
}

impl Draft {
    fn parse(&mut self, text: Arc<str>, setup: &Setup) -> Result<Arc<Project>> {
        let project = setup.target.parse(self.text.insert(text))?;
        Ok(self.keep(project))
    }

    /// Reads the text that the flags were written into. The user sees that text only in the window,
    /// so elsewhere its places are in the flags and in the user's own file.
    fn parse_flagged(
        &mut self,
        before: Arc<str>,
        flagged: &plan::FlaggedProject,
        setup: &Setup,
    ) -> Result<Arc<Project>> {
        let after: Arc<str> = flagged.text.as_str().into();
        self.flagged = Some(FlaggedText {
            before: before.clone(),
            after: after.clone(),
        });
        if setup.launch.invent {
            return self.parse(after, setup);
        }
        self.text = Some(after);
        let file = setup.target.file().to_string_lossy();
        let rewrite = Rewrite {
            original: (!setup.target.is_bare_source()).then_some((&file, &before)),
            flags: &flagged.flag_places,
            guessed: &project::flag_place(&file),
        };
        let project = project::parse_rewritten(&flagged.text, setup.target.folder(), &rewrite)?;
        Ok(self.keep(project))
    }

    fn keep(&mut self, project: Project) -> Arc<Project> {
        let project = Arc::new(project);
        self.project = Some(project.clone());
        project
    }

    /// Reads a source or a header, and notes its path whether or not it is there.
    fn read_source(&mut self, setup: &Setup, path: &Path) -> Result<Option<(PathBuf, Arc<str>)>> {
        self.touched.push(path.into());
        let found = setup.read_text(path, limits::SOURCE_BYTES)?;
        if let Some((path, _)) = &found
            && !self.sources.contains(path)
        {
            self.sources.push(path.clone());
        }
        Ok(found)
    }
}

/// Checks that are skipped are not planned, so their files need not exist. They stay in the project.
fn project_to_plan<'a>(project: &'a Project, setup: &Setup) -> Cow<'a, Project> {
    let mut project = Cow::Borrowed(project);
    if setup.skip_checks {
        project.to_mut().checks.clear();
    }
    project
}

/// A parameter that is a define loses, in silence, to a `#define` or a `-D` of its name.
fn redefinitions(project: &Project, programs: &Programs, setup: &Setup) -> Vec<Diagnostic> {
    let warning = |name: &str| {
        if setup
            .build
            .defines
            .iter()
            .any(|flag| flag.split('=').next() == Some(name))
        {
            let message = format!(
                "-D changes `{name}` in the source, but not in the project's expressions or in reports"
            );
            return Some(
                Diagnostic::new(Severity::Warning, message).help(format!("use --set {name}=VALUE")),
            );
        }
        let place = programs.redefinition(name).filter(|_| {
            project
                .param(name)
                .is_some_and(|param| !param.overrides_source)
        })?;
        let message = format!("the source defines `{name}` itself, so the parameter has no effect");
        Some(
            Diagnostic::new(Severity::Warning, message)
                .at(&place)
                .help(format!("give the parameter overrides_source = true, or put this line inside #ifndef {name}")),
        )
    };
    project
        .params
        .iter()
        .filter(|param| param.define)
        .filter_map(|param| warning(&param.name))
        .collect()
}

impl Draft {
    /// Parses the project, and reads each program's sources as they are for this device.
    pub fn gather(&mut self, setup: &Setup, device: &DeviceInfo) -> Result<Vec<(String, Bundle)>> {
        self.touched.push(setup.target.file().into());
        let project = self.parse(setup.project_text()?, setup)?;
        let mut set = setup.overrides_for(&project);
        if setup.has_flags_to_apply() {
            // `--arg` may set a define. A generated project has no parameters until its kernel is known.
            set.extend(setup.launch.args.iter().cloned());
            set.retain(|given| project.param(&given.name).is_some());
        }
        let params = Params::resolve(&project, &set, device)?;
        self.params = Some(params.clone());
        let mut read = |path: &Path| self.read_source(setup, path);
        let bundles = plan::bundles(&project, &params, &setup.build, &mut read);
        bundles.map_err(|mut error| {
            // The user has not seen this text, so a place in it explains nothing.
            if setup.has_flags_to_apply() {
                error
                    .main
                    .place
                    .take_if(|place| place.origin == Origin::GeneratedProject);
            }
            error
        })
    }
}

impl Session {
    /// Parses and builds, which is all that `inspect` needs.
    pub fn build(&mut self, setup: &Setup, draft: &mut Draft) -> Result<Programs> {
        let mut built = Vec::new();
        for (name, bundle) in draft.gather(setup, &self.device.info)? {
            let passes = draft
                .project
                .iter()
                .flat_map(|project| project.all_passes());
            let calls = passes.filter_map(Pass::call);
            let own = calls.filter(|call| {
                call.program
                    .as_ref()
                    .is_none_or(|program| **program == name)
            });
            let wanted = Vec::from_iter(
                own.map(|call| call.kernel.as_str())
                    .chain(setup.launch.kernel.as_deref()),
            );
            built.push(self.compile(&name, bundle, &wanted)?);
        }
        Ok(draft.programs.insert(Programs(built)).clone())
    }

    pub fn prepare(&mut self, setup: &Setup, draft: &mut Draft) -> Result<Arc<Prepared>> {
        let programs = self.build(setup, draft)?;
        let opened = RefCell::new(Vec::new());
        let prepared = self.plan(setup, programs, draft, &|path, options: &ReadOptions| {
            opened.borrow_mut().push(path.into());
            setup.open_data(path, options)
        });
        draft.touched.extend(opened.into_inner());
        prepared.map(Arc::new)
    }

    /// Prepares, and loads from the start.
    pub fn start(&mut self, setup: &Setup, options: LoadOptions) -> Result<Arc<Prepared>> {
        let prepared = self.prepare(setup, &mut Draft::default())?;
        self.load(&prepared, options)?;
        Ok(prepared)
    }

    fn plan(
        &self,
        setup: &Setup,
        programs: Programs,
        draft: &mut Draft,
        open: plan::OpenData<'_>,
    ) -> Result<Prepared> {
        let (mut text, mut project) = draft
            .text
            .clone()
            .zip(draft.project.clone())
            .expect("set by a build that succeeds");
        let kernels = kernels_as_named(setup, &text, &programs);
        let mut guesses = Vec::new();
        if setup.has_flags_to_apply() {
            let flags = launch_flags(setup);
            let folder = setup.target.folder();
            let flagged = plan::apply_flags(&text, &project, folder, &kernels, &flags, open)?;
            project = draft.parse_flagged(text, &flagged, setup)?;
            text = flagged.text.into();
            guesses = flagged.guesses;
        }
        let overrides = setup.overrides_for(&project);
        let params = Params::resolve(&project, &overrides, &self.device.info)?;
        draft.params = Some(params.clone());
        let to_plan = project_to_plan(&project, setup);
        let mut planned = plan::plan(&to_plan, &params, &kernels, &self.device.info, open)?;
        planned
            .notes
            .extend(redefinitions(&project, &programs, setup));
        Ok(Prepared {
            text,
            project,
            params,
            programs,
            planned,
            guesses,
        })
    }
}

/// The kernels, under the names that the flags and the project's text use for them.
fn kernels_as_named(setup: &Setup, project_text: &str, programs: &Programs) -> Vec<Signature> {
    let overrides = setup.launch.args.iter().chain(&setup.set);
    let flags = overrides
        .map(|given| &given.name)
        .chain(&setup.launch.kernel);
    let texts: Vec<&str> = flags.map(String::as_str).chain([project_text]).collect();
    crate::source::named_as_in(&texts, &Vec::from_iter(programs.kernels().cloned()))
}

/// A bare source has no parameters, so there `--set` binds arguments too.
fn launch_flags(setup: &Setup) -> plan::LaunchFlags {
    let mut flags = setup.launch.clone();
    if setup.target.is_bare_source() && !flags.invent {
        flags.set = setup.set.clone();
    }
    flags
}
