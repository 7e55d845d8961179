//! The one table from which the menus, the shortcuts, the palette and the help sheet are made.

use super::arrangement::Activity;
use super::command::{
    CodeCommand, Command, DebugCommand, DialogKind, EditorCommand, PanelId, TaskKind,
};
use super::opening::Destination;
use super::prompt::{PromptPurpose, ReportKind};
use super::widgets::named;
use crate::ops::debug::{LaunchFilter, Question};
use crate::ops::host_program::HostLanguage;
use crate::protocol::Stride;
use crate::trace::Direction::{Backwards, Forwards};
use crate::trace::Motion;
use eframe::egui::{self, Key, KeyboardShortcut, Modifiers, Ui};

macro_rules! menus {
    ($($menu:literal { $($name:ident $text:literal $(($modifiers:expr, $key:ident))? $about:literal => $command:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum MenuItem { $($($name,)*)* }

        impl MenuItem {
            pub const MENUS: &[(&str, &[Self])] = &[$(($menu, &[$(Self::$name,)*]),)*];

            pub fn text(self) -> &'static str {
                match self { $($(Self::$name => $text,)*)* }
            }

            pub fn about(self) -> &'static str {
                match self { $($(Self::$name => $about,)*)* }
            }

            pub fn shortcut(self) -> Option<KeyboardShortcut> {
                match self {
                    $($(Self::$name => None$(.or(Some(KeyboardShortcut::new($modifiers, Key::$key))))?,)*)*
                }
            }

            pub fn command(self) -> Command {
                match self { $($(Self::$name => $command,)*)* }
            }
        }
    };
}

const NONE: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const ALT: Modifiers = Modifiers::ALT;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = CTRL.plus(SHIFT);

menus! {
    "File" {
        New "New project…" (CTRL, N) "Starts a project in a folder"
            => Command::Ask(PromptPurpose::NewProject),
        Open "Open…" (CTRL, O) "Opens a project, a folder or a .cl file"
            => Command::Ask(PromptPurpose::Open),
        Capture "Capture…" "Takes a kernel and its data out of another program"
            => Command::Ask(PromptPurpose::Capture),
        AddData "Add data from a file…" (CTRL, I) "Loads a picture, an array or a table"
            => Command::Ask(PromptPurpose::AddData),
        Save "Save" (CTRL, S) "Saves every edited file"
            => Command::Save,
        SaveAs "Save as project…" (CTRL_SHIFT, S) "Writes the project into a folder"
            => Command::Ask(PromptPurpose::SaveAs),
        SaveResource "Save the shown data…" (CTRL, E) "As a picture, an array or a table, by the extension"
            => Command::Ask(PromptPurpose::SaveResource),
        Record "Record an animation…" "Runs from a reset, and saves a GIF"
            => Command::Ask(PromptPurpose::Record),
        ExportC "Export as a C program…" "Standalone host code, with its sources and data"
            => Command::Ask(PromptPurpose::ExportProgram(HostLanguage::C)),
        ExportPython "Export as a Python program…" "The same for PyOpenCL"
            => Command::Ask(PromptPurpose::ExportProgram(HostLanguage::Python)),
        ExportTiming "Export the timing…" "As a baseline, a table or a page"
            => Command::Ask(PromptPurpose::Export(ReportKind::Timing)),
        ExportProfile "Export the profile…" "As a table, a page or JSON"
            => Command::Ask(PromptPurpose::Export(ReportKind::Profile)),
        ExportComparison "Export the comparison…" "As a page with its plots, or a table"
            => Command::Ask(PromptPurpose::Export(ReportKind::Comparison)),
        ExportTuning "Export the trials…" "As a table, or in the T4 format"
            => Command::Ask(PromptPurpose::Export(ReportKind::Tuning)),
        ExportSweep "Export the sweep…" "As a plot, or as a table"
            => Command::Ask(PromptPurpose::Export(ReportKind::Sweep)),
        Close "Close the project" (CTRL, W) "Goes back to the start page"
            => Command::Leave(Destination::StartPage),
        Quit "Quit" (CTRL, Q) "Closes the window"
            => Command::Leave(Destination::Quit),
    }
    "Edit" {
        Undo "Undo" (CTRL, Z) "Takes back the last edit, of text or of the project"
            => EditorCommand::Undo.into(),
        Redo "Redo" (CTRL_SHIFT, Z) "Makes it again"
            => EditorCommand::Redo.into(),
        Find "Find and replace…" (CTRL, F) "Searches the open file"
            => EditorCommand::Find.into(),
        GoToLine "Go to line…" (CTRL, G) "Moves the cursor to a line by its number"
            => Command::Ask(PromptPurpose::GoToLine),
        GoToDefinition "Go to definition" (NONE, F12) "Of the name at the cursor; or Ctrl+click it"
            => Command::GoToDefinition,
        FindReferences "Find references" (SHIFT, F12) "Lists every use of the name at the cursor"
            => Command::FindReferences,
        Rename "Rename…" (NONE, F2) "Changes the name at the cursor wherever it is used"
            => Command::Ask(PromptPurpose::Rename),
        ToggleComment "Toggle comment" (CTRL, Slash) "Comments the selected lines out, or back in"
            => EditorCommand::ToggleComment.into(),
        MoveLinesUp "Move lines up" (ALT, ArrowUp) "Swaps the selected lines with the one above"
            => EditorCommand::MoveLinesUp.into(),
        MoveLinesDown "Move lines down" (ALT, ArrowDown) "Swaps the selected lines with the one below"
            => EditorCommand::MoveLinesDown.into(),
        DuplicateLines "Duplicate lines" (CTRL, D) "Puts a copy of the selected lines below them"
            => EditorCommand::DuplicateLines.into(),
        NextFile "Next file" (CTRL, PageDown) "Shows the next tab"
            => EditorCommand::NextTab.into(),
        NextProblem "Go to the next problem" (NONE, F8) "Moves the cursor to an error or a warning"
            => EditorCommand::GoToNextProblem.into(),
    }
    "Run" {
        Run "Run" (NONE, F5) "Runs one frame"
            => Command::Step(Stride::Frames(1)),
        Play "Play or pause" (NONE, F6) "Runs frames until paused"
            => Command::TogglePlay,
        StepPass "Step by pass" (NONE, F10) "Runs the next launch"
            => Command::Step(Stride::Pass),
        StepRound "Step by loop round" (NONE, F11) "Runs to the end of the loop's round"
            => Command::Step(Stride::Round),
        Reset "Reset" (CTRL, R) "Refills the resources, and goes back to frame 0"
            => Command::Reset,
        Stop "Stop" (SHIFT, F5) "Ends whatever is running, a stuck kernel too"
            => Command::Stop,
        Time "Time" (CTRL, T) "Times each pass"
            => Command::StartTask(TaskKind::Time),
        Profile "Profile" (CTRL_SHIFT, T) "Counts what each line does, and says what may make it slow"
            => Command::StartTask(TaskKind::Profile),
        Compare "Compare" (CTRL_SHIFT, D) "Compares speed and output on the chosen devices"
            => Command::StartTask(TaskKind::Compare),
        Tune "Tune" (CTRL, U) "Searches for the fastest correct parameters"
            => Command::StartTask(TaskKind::Tune),
        Sweep "Sweep" "Times each value of a parameter"
            => Command::StartTask(TaskKind::Sweep),
        Sanitize "Sanitize" (CTRL, B) "Looks for memory errors and races"
            => Command::StartTask(TaskKind::Sanitize),
        MeasurePeak "Measure the device's ceilings" "For the share of peak and the roofline"
            => Command::StartTask(TaskKind::MeasurePeak),
        TestDevice "Test the device" "Tries a kernel, a sub-buffer, a float image and a native kernel"
            => Command::StartTask(TaskKind::TestDevice),
        AddHost "Add host…" "Uses the devices of a machine that ssh can reach"
            => Command::Ask(PromptPurpose::AddHost),
        ScanDevices "Look for devices again" "After installing a driver"
            => Command::ScanDevices,
    }
    "Debug" {
        DebugItem "Debug a work-item…" (NONE, F7) "Opens the panel where its ids are typed; or right-click a pixel"
            => Command::ShowPanel(PanelId::DEBUG),
        FindNan "Find the first NaN" "Goes to the line that first makes a NaN or an infinity"
            => DebugCommand::Ask(Question::FirstNonFinite(LaunchFilter::default())).into(),
        FindFault "Find a bad index or an endless loop" "Records the first work-item that has one, without harm"
            => DebugCommand::AskAfter(1, Question::FirstFault(LaunchFilter::default())).into(),
        Probe "Probe the selection" (CTRL, P) "Shows the selected variable or expression for all work-items"
            => DebugCommand::ProbeSelection.into(),
        Breakpoint "Toggle breakpoint" (NONE, F9) "On the cursor's line; or click beside a line's number"
            => DebugCommand::ToggleBreakpoint.into(),
        Continue "Continue" (NONE, F5) "Goes to the next breakpoint, or the end"
            => DebugCommand::Continue(Forwards).into(),
        StepOver "Step over" (NONE, F10) "Goes to the next statement of this function"
            => DebugCommand::Move(Motion::Over, Forwards).into(),
        StepInto "Step into" (NONE, F11) "Goes to the next statement, in a call too"
            => DebugCommand::Move(Motion::Into, Forwards).into(),
        StepOut "Step out" (SHIFT, F11) "Goes to where this function returns"
            => DebugCommand::Move(Motion::Out, Forwards).into(),
        ContinueBack "Continue backwards" (CTRL, F5) "Goes to the previous breakpoint, or the start"
            => DebugCommand::Continue(Backwards).into(),
        StepBack "Step back" (CTRL, F10) "Goes to the previous statement of this function"
            => DebugCommand::Move(Motion::Over, Backwards).into(),
        StepBackInto "Step back into" (CTRL, F11) "Goes to the previous statement, in a call too"
            => DebugCommand::Move(Motion::Into, Backwards).into(),
        StepBackOut "Step back out" (CTRL_SHIFT, F11) "Goes to where this function was called"
            => DebugCommand::Move(Motion::Out, Backwards).into(),
        EndDebugging "Stop debugging" (SHIFT, F5) "Closes the recording"
            => DebugCommand::End.into(),
    }
    "View" {
        Palette "Command palette…" (CTRL_SHIFT, P) "Finds any command, preset or device by name"
            => Command::ShowDialog(DialogKind::CommandPalette),
        Editing "Arrange for editing" (CTRL, Num1) "The code, the result and the passes"
            => Command::Arrange(Activity::Editing),
        Debugging "Arrange for debugging" (CTRL, Num2) "Room for the code, its values and the debugger"
            => Command::Arrange(Activity::Debugging),
        Measuring "Arrange for measuring" (CTRL, Num3) "Room for timings, profiles and charts"
            => Command::Arrange(Activity::Measuring),
        Maximise "Maximise or restore" (CTRL, M) "Gives the whole window to the pane under the pointer"
            => Command::ToggleMaximised(None),
        Sidebar "Sidebar" (CTRL_SHIFT, B) "Shows or hides the parameters, resources and passes"
            => Command::ToggleSidebar,
        Panels "Bottom panel" (CTRL, J) "Folds it down to its tabs, or opens it"
            => Command::TogglePanels,
        Split "Two views side by side" (CTRL, Backslash) "Shows or hides a second view"
            => Command::ToggleSplit,
        CompiledCode "Compiled code" (CTRL, K) "Shows or hides the instructions beside the source"
            => CodeCommand::Toggle.into(),
        Theme "Switch between dark and light" "Changes the theme"
            => Command::ToggleTheme,
        WordWrap "Word wrap" (ALT, Z) "Wraps long lines, or lets them scroll"
            => Command::ToggleWordWrap,
        Larger "Larger editor text" (CTRL, Equals) "Zooms the editor in"
            => Command::ZoomEditor(1.0),
        Smaller "Smaller editor text" (CTRL, Minus) "Zooms the editor out"
            => Command::ZoomEditor(-1.0),
        Preferences "Settings…" (CTRL, Comma) "The time limit, timing of edits, and the graphics card"
            => Command::ShowDialog(DialogKind::Preferences),
    }
    "Help" {
        Shortcuts "Keys and mouse" (NONE, F1) "Lists every shortcut"
            => Command::ShowDialog(DialogKind::Shortcuts),
        CopyDiagnostics "Copy diagnostics" "Copies versions, devices and the latest log, for a bug report"
            => Command::CopyDiagnostics,
    }
}

/// What the window is doing, which decides the items that apply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MenuContext {
    StartPage,
    Project,
    Debugging,
}

impl MenuItem {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::MENUS
            .iter()
            .flat_map(|(_, items)| items.iter().copied())
    }

    /// While a recording is open, these take their keys from the Run menu.
    fn needs_recording(self) -> bool {
        use MenuItem::*;
        matches!(
            self,
            Continue
                | StepOver
                | StepInto
                | StepOut
                | ContinueBack
                | StepBack
                | StepBackInto
                | StepBackOut
                | EndDebugging
        )
    }

    pub fn is_available(self, context: MenuContext) -> bool {
        use MenuItem::*;
        if self.needs_recording() {
            return context == MenuContext::Debugging;
        }
        context != MenuContext::StartPage
            || matches!(
                self,
                New | Open
                    | Capture
                    | Quit
                    | Stop
                    | MeasurePeak
                    | TestDevice
                    | AddHost
                    | ScanDevices
                    | Palette
                    | Theme
                    | Preferences
                    | Shortcuts
                    | CopyDiagnostics
            )
    }

    /// Its shortcut as the user reads it, or nothing.
    pub fn keys(self, ctx: &egui::Context) -> String {
        self.shortcut()
            .map(|shortcut| ctx.format_shortcut(&shortcut))
            .unwrap_or_default()
    }

    /// Takes the shortcuts that were pressed out of the input.
    pub fn take_pressed(ctx: &egui::Context, context: MenuContext) -> Vec<Self> {
        // A text field has its own undo.
        let is_in_text_field = ctx.text_edit_focused();
        let mut shortcuts: Vec<(Self, KeyboardShortcut)> = Self::all()
            .filter(|item| !(is_in_text_field && matches!(item, Self::Undo | Self::Redo)))
            .filter(|item| item.is_available(context))
            .filter_map(|item| Some((item, item.shortcut()?)))
            .collect();
        // egui lets a shortcut match with Shift held too, so those that need Shift go first.
        shortcuts
            .sort_by_key(|(item, shortcut)| (!shortcut.modifiers.shift, !item.needs_recording()));
        shortcuts.retain(|(_, shortcut)| ctx.input_mut(|input| input.consume_shortcut(shortcut)));
        shortcuts.into_iter().map(|(item, _)| item).collect()
    }

    pub fn tooltip(self, ctx: &egui::Context) -> String {
        match self.shortcut() {
            Some(_) => format!("{} ({})", self.about(), self.keys(ctx)),
            None => self.about().into(),
        }
    }

    /// A label that begins with an icon is given the item's text as its accessible name.
    pub fn button(self, ui: &mut Ui, label: &str, commands: &mut Vec<Command>) {
        let mut response = ui.button(label).on_hover_text(self.tooltip(ui.ctx()));
        if !label.starts_with(char::is_alphabetic) {
            response = named(response, self.text());
        }
        if response.clicked() {
            commands.push(self.command());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::MenuItem;

    #[test]
    fn no_two_items_share_a_shortcut_but_the_debuggers() {
        for item in MenuItem::all().filter(|item| item.shortcut().is_some()) {
            let sharers = MenuItem::all().filter(|other| {
                other.shortcut() == item.shortcut()
                    && other.needs_recording() == item.needs_recording()
            });
            assert_eq!(sharers.count(), 1, "{item:?}");
        }
    }
}
