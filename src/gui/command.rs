//! All that the user can ask for. Whatever draws returns these, and `App::apply` carries them out.

use super::arrangement::{Activity, Pane};
use super::opening::Destination;
use super::prompt::{DataUse, PromptAnswer, PromptPurpose};
use super::settings::SettingChange;
use crate::engine::live::QueryId;
use crate::engine::recovery::AbandonedBackup;
use crate::engine::{DataSource, DeviceRef, ProbeRequest, Query, Resolution};
use crate::model::{DeviceKind, Override, Place, Signature, TextId};
use crate::ops::debug::Question;
use crate::ops::profile::{LineMetric, ProfileOptions};
use crate::ops::sweep::SweepMetric;
use crate::project::edit::Edit;
use crate::protocol::{Mouse, Stride};
use crate::trace::{Direction, Effect, Motion};
use std::path::PathBuf;

pub enum Command {
    // Files.
    Open(PathBuf),
    DropFile(PathBuf),
    Restore(Box<AbandonedBackup>),
    DiscardBackup(Box<AbandonedBackup>),
    Save,
    Trust,
    /// Asks first if there are unsaved edits.
    Leave(Destination),
    SaveAndLeave(Destination),
    DiscardAndLeave(Destination),

    // Prompts.
    Ask(PromptPurpose),
    /// For the file that an argument is to read, which may have been dropped on it.
    AskForData(DataUse, Option<PathBuf>),
    LookForFile(PathBuf),
    Answer(PromptAnswer),

    // Texts.
    Editor(EditorCommand),
    GoToDefinition,
    FindReferences,
    Project(ProjectCommand),

    // Running.
    Step(Stride),
    /// Shows the data as it is after the launch of this name.
    GoToPass(String),
    TogglePlay,
    Reset,
    Stop,
    MoveMouse(Mouse),
    SetQueries(Vec<(QueryId, Query)>),
    ClearPrinted,

    Debug(DebugCommand),

    // Measuring.
    StartTask(TaskKind),
    CancelTask,
    /// Withdraws a job that waits in Slurm's queue.
    LeaveQueue,
    /// The number counts the launches of that kernel.
    CaptureLaunch {
        kernel: String,
        number: u64,
    },
    SetTaskOptions(TaskOptions),
    /// Later edits are compared with this version, or with `None` each with the one before.
    PinVersion(Option<usize>),

    /// The figure that the editor's gutter shows of a profile. `None` hides it.
    SetHeat(Option<LineMetric>),
    Code(CodeCommand),

    // Devices.
    UseDevice(Box<DeviceRef>),
    ScanDevices,

    // The window itself.
    ShowPanel(PanelId),
    ShowDialog(DialogKind),
    ShowResource(String),
    /// Shows two results side by side, each compared with the other.
    ShowPair(Box<[LabelledData; 2]>),
    ToggleSplit,
    TogglePanels,
    ToggleSidebar,
    Arrange(Activity),
    /// `None` is the pane that the pointer is over.
    ToggleMaximised(Option<Pane>),
    ToggleTheme,
    ToggleWordWrap,
    ZoomEditor(f32),
    ChangeSetting(SettingChange),
    CopyDiagnostics,
    DismissNotice,
}

pub enum EditorCommand {
    Undo,
    Redo,
    Find,
    ToggleComment,
    MoveLinesUp,
    MoveLinesDown,
    DuplicateLines,

    ShowTab(TextId),
    NextTab,
    GoTo(Place),
    GoToNextProblem,
    ResolveConflict(TextId, Resolution),
}

/// A change to what runs.
pub enum ProjectCommand {
    SetParam(Override),
    /// Goes back to the value in the project's text.
    RevertParam(String),
    /// Writes the overrides into the project's text.
    KeepValues,
    Edit(Vec<Edit>),
    AddPass(Box<Signature>),
    /// Fits the passes to the kernels as they are now.
    FollowKernels,
    /// By its position in the search.
    ApplyTrial(usize),
    /// By its number in the history.
    RestoreVersion(usize),
}

/// For the compiled code beside the source.
pub enum CodeCommand {
    Toggle,
    /// `None` is the device in use.
    SetChip(Option<String>),
    SetProgram(String),
    SetBaseline(CodeBaseline),
}

/// What the compiled code is compared with.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum CodeBaseline {
    #[default]
    Nothing,
    LastVersion,
    PinnedVersion,
}

pub enum DebugCommand {
    /// Debugs the run that the view shows.
    Ask(Question),
    /// Debugs a run of this many frames from the reset, as the checks and the sanitizer make.
    AskAfter(u64, Question),
    /// Stays in the run that is being debugged. `GoBack` returns.
    FollowUp(Question),
    CompareDevices(Box<[DeviceRef; 2]>),
    /// Goes to whoever wrote what this step read.
    FindSource(usize, Effect),
    GoBack,
    /// Records the same work-item from this statement on.
    RecordFrom(u32),
    RaiseStepLimit,
    /// Shows a variable in every work-item of the group.
    SampleGroup(String),
    End,

    Move(Motion, Direction),
    /// To the next breakpoint.
    Continue(Direction),
    GoTo(usize),
    /// By its position in the stack, from the innermost.
    SelectCall(usize),

    ToggleBreakpoint,
    /// `None` removes the breakpoint.
    SetCondition(TextId, usize, Option<String>),

    ProbeSelection,
    Probe(ProbeRequest),
    EndProbe,
}

impl From<DebugCommand> for Command {
    fn from(command: DebugCommand) -> Self {
        Self::Debug(command)
    }
}

impl From<CodeCommand> for Command {
    fn from(command: CodeCommand) -> Self {
        Self::Code(command)
    }
}

impl From<EditorCommand> for Command {
    fn from(command: EditorCommand) -> Self {
        Self::Editor(command)
    }
}

impl From<ProjectCommand> for Command {
    fn from(command: ProjectCommand) -> Self {
        Self::Project(command)
    }
}

impl From<Edit> for Command {
    fn from(edit: Edit) -> Self {
        Self::Project(ProjectCommand::Edit(vec![edit]))
    }
}

/// Long work, which has the device to itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TaskKind {
    Time,
    Profile,
    Compare,
    Tune,
    Sweep,
    Sanitize,
    MeasurePeak,
    TestDevice,
}

#[derive(Clone, PartialEq)]
pub struct TaskOptions {
    pub cold_cache: bool,
    pub profile: ProfileOptions,
    pub tune_budget_s: u64,
    pub tune_afresh: bool,
    pub tune_on_identical_devices: bool,
    /// What `--sweep` takes, with semicolons between the parameters.
    pub sweep_text: String,
    pub sweep_on_compared_devices: bool,
    pub sweep_metric: Option<SweepMetric>,
    /// Devices whose tick in the Compare panel differs from the usual.
    toggled_devices: Vec<DeviceRef>,
}

impl Default for TaskOptions {
    fn default() -> Self {
        Self {
            cold_cache: false,
            profile: ProfileOptions::default(),
            tune_budget_s: 60,
            tune_afresh: false,
            tune_on_identical_devices: false,
            sweep_text: String::new(),
            sweep_on_compared_devices: false,
            sweep_metric: None,
            toggled_devices: Vec::new(),
        }
    }
}

impl TaskOptions {
    /// At first, every device but a simulator is.
    pub fn is_compared(&self, device: &DeviceRef) -> bool {
        let is_usual = device.info.kind != DeviceKind::Simulator;
        let is_toggled = self
            .toggled_devices
            .iter()
            .any(|other| other.is_same(device));
        is_usual != is_toggled
    }

    pub fn toggle_compared(&mut self, device: DeviceRef) {
        match self
            .toggled_devices
            .iter()
            .position(|other| other.is_same(&device))
        {
            Some(index) => drop(self.toggled_devices.remove(index)),
            None => self.toggled_devices.push(device),
        }
    }
}

/// One of the panels at the bottom, by its title.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PanelId(pub &'static str);

impl PanelId {
    /// The menu names this one.
    pub const DEBUG: Self = Self("Debug");
}

#[derive(Clone, Copy)]
pub enum DialogKind {
    CommandPalette,
    Preferences,
    Shortcuts,
    /// From the version with this number to the present text.
    Diff(usize),
}

/// Data for a view, and what to call it.
#[derive(Clone)]
pub struct LabelledData {
    pub label: String,
    pub source: DataSource,
}

impl LabelledData {
    pub fn of_probe(request: &ProbeRequest) -> Self {
        Self {
            label: format!("Probe: {}", request.expression),
            source: DataSource::Probe,
        }
    }
    pub fn of_resource(name: &str) -> Self {
        Self {
            label: name.into(),
            source: DataSource::Resource(name.into()),
        }
    }
}
