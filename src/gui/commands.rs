//! The one table of commands, from which the menus, the shortcuts, the palette and the help sheet are made.

use super::actions::Action;
use eframe::egui::{self, Key, KeyboardShortcut, Modifiers, Ui};

macro_rules! commands {
    ($($menu:literal { $($name:ident $text:literal $(($modifiers:expr, $key:ident))? $about:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Command { $($($name,)*)* }

        impl Command {
            pub const MENUS: &[(&str, &[Self])] = &[$(($menu, &[$(Self::$name,)*]),)*];

            pub fn text(self) -> &'static str {
                match self { $($(Self::$name => $text,)*)* }
            }

            pub fn about(self) -> &'static str {
                match self { $($(Self::$name => $about,)*)* }
            }

            pub fn shortcut(self) -> Option<KeyboardShortcut> {
                match self { $($(Self::$name => None$(.or(Some(KeyboardShortcut::new($modifiers, Key::$key))))?,)*)* }
            }
        }
    };
}

const NONE: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const CTRL: Modifiers = Modifiers::COMMAND;
const BOTH: Modifiers = CTRL.plus(SHIFT);

commands! {
    "File" {
        New "New project…" (CTRL, N) "Starts a project in a folder",
        Open "Open…" (CTRL, O) "Opens a project, a folder or a .cl file",
        AddData "Add data from a file…" (CTRL, I) "Loads a picture, an array or a table",
        Save "Save" (CTRL, S) "Saves every edited file",
        SaveAs "Save as project…" (BOTH, S) "Writes the project into a folder",
        SaveResource "Save the shown data…" (CTRL, E) "As a picture, an array or a table, by the extension",
        Record "Record an animation…" "Runs from a reset, and saves a GIF",
        Close "Close the project" (CTRL, W) "Goes back to the start page",
        Quit "Quit" (CTRL, Q) "Closes the window",
    }
    "Edit" {
        Undo "Undo" (CTRL, Z) "Takes back the last edit, of text or of the project",
        Redo "Redo" (BOTH, Z) "Makes it again",
        Find "Find and replace…" (CTRL, F) "Searches the open file",
        GoToLine "Go to line…" (CTRL, G) "Moves the cursor to a line by its number",
        ToggleComment "Toggle comment" (CTRL, Slash) "Comments the selected lines out, or back in",
        NextFile "Next file" (CTRL, PageDown) "Shows the next tab",
        NextProblem "Go to the next problem" (NONE, F8) "Moves the cursor to an error or a warning",
    }
    "Run" {
        Run "Run" (NONE, F5) "Runs one frame",
        Play "Play or pause" (NONE, F6) "Runs frames until paused",
        StepPass "Step by pass" (NONE, F10) "Runs the next launch",
        StepRound "Step by loop round" (NONE, F11) "Runs to the end of the loop's round",
        Reset "Reset" (CTRL, R) "Refills the resources, and goes back to frame 0",
        Stop "Stop" (SHIFT, F5) "Ends whatever is running, a stuck kernel too",
        Time "Time" (CTRL, T) "Times each pass",
        Compare "Compare" (BOTH, D) "Compares speed and output on the chosen devices",
        Tune "Tune" (CTRL, U) "Searches for the fastest correct parameters",
        Sanitize "Sanitize" (CTRL, B) "Looks for memory errors and races",
        Peak "Measure the device's ceilings" "For the share of peak and the roofline",
        TestDevice "Test the device" "Tries a kernel, a sub-buffer, a float image and a native kernel",
        AddHost "Add host…" "Uses the devices of a machine that ssh can reach",
        Rescan "Look for devices again" "After installing a driver",
    }
    "View" {
        Palette "Command palette…" (BOTH, P) "Finds any command or preset by name",
        Split "Two views side by side" (CTRL, Backslash) "Shows or hides a second view",
        Theme "Switch between dark and light" "Changes the theme",
        Larger "Larger editor text" (CTRL, Equals) "Zooms the editor in",
        Smaller "Smaller editor text" (CTRL, Minus) "Zooms the editor out",
        Preferences "Settings…" (CTRL, Comma) "The time limit, timing of edits, and the graphics card",
    }
    "Help" {
        Help "Keys and mouse" (NONE, F1) "Lists every shortcut",
    }
}

impl Command {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::MENUS
            .iter()
            .flat_map(|(_, commands)| commands.iter().copied())
    }

    pub fn needs_project(self) -> bool {
        use Command::*;
        !matches!(
            self,
            New | Open
                | Quit
                | Stop
                | Peak
                | TestDevice
                | AddHost
                | Rescan
                | Palette
                | Theme
                | Preferences
                | Help
        )
    }

    pub fn keys(self, ctx: &egui::Context) -> String {
        self.shortcut()
            .map(|shortcut| ctx.format_shortcut(&shortcut))
            .unwrap_or_default()
    }

    /// The commands whose keys were pressed.
    pub fn pressed(ctx: &egui::Context) -> Vec<Self> {
        // A text field has its own undo, and egui lets a shortcut match with Shift held too.
        let is_typing = ctx.text_edit_focused();
        let mut commands: Vec<Self> = Self::all()
            .filter(|command| !(is_typing && matches!(command, Self::Undo | Self::Redo)))
            .collect();
        commands.sort_by_key(|command| {
            command
                .shortcut()
                .is_some_and(|shortcut| !shortcut.modifiers.shift)
        });
        commands.retain(|command| {
            command
                .shortcut()
                .is_some_and(|shortcut| ctx.input_mut(|input| input.consume_shortcut(&shortcut)))
        });
        commands
    }

    /// A button that shows `label`, and is named for the command.
    pub fn button(self, ui: &mut Ui, label: &str, actions: &mut Vec<Action>) {
        let keys = Some(self.keys(ui.ctx()))
            .filter(|keys| !keys.is_empty())
            .map(|keys| format!(" ({keys})"))
            .unwrap_or_default();
        let mut response = ui
            .button(label)
            .on_hover_text(format!("{}{keys}", self.about()));
        if !label.starts_with(char::is_alphabetic) {
            response = super::widgets::named(response, self.text());
        }
        actions.extend(response.clicked().then_some(Action::Command(self)));
    }
}

#[cfg(test)]
mod tests {
    use super::Command;

    #[test]
    fn no_two_commands_share_a_shortcut() {
        for command in Command::all().filter(|command| command.shortcut().is_some()) {
            assert_eq!(
                Command::all()
                    .filter(|other| other.shortcut() == command.shortcut())
                    .count(),
                1,
                "{command:?}"
            );
        }
    }
}
