//! Carrying out commands.

use super::{App, diagnostics};
use crate::engine::live::LiveRequest;
use crate::gui::arrangement::Activity;
use crate::gui::command::Command;
use crate::gui::dialogs::Dialog;
use crate::gui::disk::AfterSave;
use crate::gui::settings::SettingChange;
use crate::gui::state::{Notice, VerdictState};
use crate::model::Result;
use crate::ops::profile::LineMetric;

impl App {
    pub fn apply(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Open(path) => self.open(path),
            Command::DropFile(path) => self.take_dropped_file(path)?,
            Command::Restore(backup) => self.restore(*backup),
            Command::DiscardBackup(backup) => self.discard_backup(*backup),
            Command::Save => self.save(AfterSave::SaySo),
            Command::Trust => self.trust(),
            Command::Leave(destination) => self.leave(destination),
            Command::SaveAndLeave(destination) => self.save(AfterSave::Leave(destination)),
            Command::DiscardAndLeave(destination) => self.go_to(destination),

            Command::Ask(purpose) => self.ask(purpose)?,
            Command::AskForData(data_use, file) => self.ask_for_data(data_use, file),
            Command::LookForFile(path) => self.look_for_file(path),
            Command::Answer(answer) => self.take_answer(answer),

            Command::Editor(command) => self.apply_to_editor(command),
            Command::GoToDefinition => self.go_to_definition()?,
            Command::FindReferences => self.find_references()?,
            Command::Project(command) => self.apply_to_project(command)?,

            Command::Step(stride) => self.run(LiveRequest::Step(stride)),
            Command::GoToPass(name) => self.run(LiveRequest::GoToPass(name)),
            Command::TogglePlay if self.state.engine.is_playing => {
                self.live.send(LiveRequest::Pause)
            }
            Command::TogglePlay => self.run(LiveRequest::Play),
            Command::Reset => self.reset(),
            Command::Stop => self.stop(),
            Command::MoveMouse(mouse) => self.live.send(LiveRequest::MoveMouse(mouse)),
            Command::SetQueries(queries) => self.live.send(LiveRequest::SetQueries(queries)),
            Command::ClearPrinted => self.clear_printed(),

            Command::Debug(command) => self.apply_to_debugger(command)?,

            Command::StartTask(kind) => self.start_task(kind)?,
            Command::CancelTask => self.state.task = None,
            Command::CaptureLaunch { kernel, number } => self.capture_launch(kernel, number)?,
            Command::LeaveQueue => {
                self.state.devices.stop_waiting();
                self.scan_devices();
            }
            Command::SetTaskOptions(options) => self.state.task_options = options,
            Command::PinVersion(number) => self.pin_version(number),

            Command::SetHeat(metric) => self.set_heat(metric),
            Command::Code(command) => self.apply_to_code(command),

            Command::UseDevice(device) => self.use_and_remember_device(*device),
            Command::ScanDevices => self.scan_devices(),

            Command::ShowPanel(panel) => self.screen.open_panel(panel),
            Command::Arrange(activity) => self.arrange(activity),
            Command::ToggleMaximised(pane) => self.screen.toggle_maximised(pane, &self.ctx),
            Command::TogglePanels => self.screen.panels.toggle(&self.state),
            Command::ToggleSidebar => self.screen.toggle_sidebar(),
            Command::ShowDialog(kind) => self.screen.dialog = Some(Dialog::new(kind, &self.state)),
            Command::ShowResource(name) => self.screen.views.show_resource(&name),
            Command::ShowPair(pair) => self.screen.views.show_pair(*pair),
            Command::ToggleSplit => self.screen.views.toggle_split(),
            Command::ToggleTheme => self.toggle_theme(),
            Command::ToggleWordWrap => self.toggle_word_wrap(),
            Command::ZoomEditor(points) => self.zoom_editor(points),
            Command::ChangeSetting(change) => self.change_setting(change),
            Command::CopyDiagnostics => self.copy_diagnostics(),
            Command::DismissNotice => self.state.notice = None,
        }
        Ok(())
    }

    /// What runs is the text as it is now, even if the pause after typing is not over.
    fn run(&mut self, request: LiveRequest) {
        self.reload_if_pending();
        self.live.send(request);
    }

    fn reset(&mut self) {
        self.clear_printed();
        self.run(LiveRequest::Reset);
    }

    fn stop(&mut self) {
        if let Some(workspace) = &mut self.state.workspace
            && matches!(workspace.results.verdict, VerdictState::Measuring(_))
        {
            workspace.results.drop_verdict();
        }
        self.live.stop();
        self.state.task = None;
    }

    fn clear_printed(&mut self) {
        if let Some(workspace) = &mut self.state.workspace {
            workspace.run.printed.clear();
        }
    }

    fn pin_version(&mut self, number: Option<usize>) {
        if let Some(workspace) = &mut self.state.workspace {
            workspace.results.history.pinned = number;
            workspace.results.request_verdict();
            workspace.code.request();
        }
    }

    fn set_heat(&mut self, metric: Option<LineMetric>) {
        if let Some(workspace) = &mut self.state.workspace {
            workspace.results.heat = metric;
        }
    }

    fn arrange(&mut self, activity: Activity) {
        self.screen.arrange(activity);
        self.remember_arrangements();
    }

    pub(super) fn remember_arrangements(&mut self) {
        let window = self.screen.window_size;
        let arrangements = self.screen.arrangements().into();
        self.change_setting(SettingChange::Layout {
            window,
            arrangements,
        });
    }

    fn toggle_theme(&mut self) {
        self.change_setting(SettingChange::Light(!self.state.settings.light));
    }

    fn toggle_word_wrap(&mut self) {
        let scrolls = self.state.settings.long_lines_scroll;
        self.change_setting(SettingChange::LongLinesScroll(!scrolls));
    }

    fn zoom_editor(&mut self, points: f32) {
        self.change_setting(SettingChange::FontSize(
            self.state.settings.font_size + points,
        ));
    }

    fn copy_diagnostics(&mut self) {
        self.ctx
            .copy_text(diagnostics::text(&self.state, &self.screen.graphics_card));
        self.state.notice = Some(Notice::Done("Copied the diagnostics".into()));
    }
}
