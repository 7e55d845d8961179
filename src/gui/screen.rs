//! The window's layout, and what it keeps between frames only in order to draw.

use super::code::{CodeInput, CodePane};
use super::command::{Command, ProjectCommand};
use super::dialogs::Dialog;
use super::editor::{self, EditorInput, SpeedMarks};
use super::graphics::Graphics;
use super::menu::MenuItem;
use super::panels::{PanelRoom, Panels};
use super::settings::PanelSizes;
use super::sidebar::{self, SidebarInput};
use super::start_page::StartPage;
use super::state::{State, Workspace};
use super::theme::palette;
use super::toolbar::{self, ToolbarInput};
use super::view::{ProbeScene, Scene, Views};
use super::{status_bar, widgets};
use crate::engine::Document;
use crate::model::{Diagnostic, Severity};
use eframe::egui::{self, CentralPanel, Frame, Margin, Panel, Ui, ViewportCommand};

const TRUST_QUESTION: &str = "This project is from a folder that clpad has not seen. \
                              On a CPU driver its kernels run as native code, with your rights.";

/// The editor takes every drag over it, so it keeps off the splitter below.
const BESIDE_SPLITTER: Margin = Margin {
    bottom: 5,
    ..Margin::ZERO
};

pub struct Screen {
    pub panels: Panels,
    pub views: Views,
    pub dialog: Option<Dialog>,
    pub sizes: PanelSizes,
    /// The name of the card that draws the window.
    pub graphics_card: String,
    has_sidebar: bool,
    code: CodePane,

    start_page: StartPage,
    graphics_cards: Vec<String>,
    title: String,
}

impl Screen {
    pub fn new(graphics: Option<Graphics>, sizes: PanelSizes) -> Self {
        Self {
            panels: Panels::default(),
            graphics_cards: graphics
                .iter()
                .flat_map(|graphics| graphics.all_names.clone())
                .collect(),
            graphics_card: graphics
                .as_ref()
                .map(|graphics| graphics.name.clone())
                .unwrap_or_default(),
            views: Views::new(graphics),
            dialog: None,
            sizes,
            has_sidebar: true,
            code: CodePane::default(),

            start_page: StartPage::default(),
            title: String::new(),
        }
    }

    /// Draws one frame. `state` is mutable for the editor alone, which types into its documents.
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) -> Vec<Command> {
        let mut commands = self.take_window_input(ui, state);
        self.show_edges(ui, state, &mut commands);
        let problems = state.problems();
        if let Some(workspace) = &mut state.workspace {
            offer_to_follow(ui, &workspace.offered_changes, &mut commands);

            if self.has_sidebar {
                self.show_sidebar(ui, workspace, &mut commands);
            }

            self.show_editor(
                ui,
                workspace,
                &problems,
                state.settings.font_size,
                &mut commands,
            );
            let is_remote = state
                .devices
                .current
                .as_ref()
                .is_some_and(|device| device.host.is_some());
            if workspace.code.is_shown {
                let frame = Frame::new().fill(palette(ui).panel).inner_margin(6);
                CentralPanel::no_frame().frame(frame).show(ui, |ui| {
                    self.code.show(ui, &code_input(workspace), &mut commands)
                });
            } else {
                self.show_views(ui, workspace, &problems, is_remote, &mut commands);
            }
        } else {
            CentralPanel::no_frame()
                .frame(Frame::new().fill(palette(ui).well))
                .show(ui, |ui| {
                    self.start_page
                        .show(ui, &state.presets, &state.settings.recent, &mut commands);
                });
        }
        if let Some(dialog) = self.dialog.take() {
            self.dialog = dialog.show(ui.ctx(), state, &self.graphics_cards, &mut commands);
        }
        self.sizes.window = ui.ctx().content_rect().size().into();
        commands
    }

    pub fn toggle_sidebar(&mut self) {
        self.has_sidebar = !self.has_sidebar;
    }

    pub fn show_title(&mut self, ctx: &egui::Context, title: String) {
        if self.title != title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    /// Shortcuts, dropped files, and the window's own close button.
    fn take_window_input(&self, ui: &Ui, state: &State) -> Vec<Command> {
        let mut commands = Vec::new();
        if self.dialog.is_none() {
            let pressed = MenuItem::take_pressed(ui.ctx(), state.menu_context());
            commands.extend(pressed.into_iter().map(MenuItem::command));
        }
        ui.input(|input| {
            let dropped = input.raw.dropped_files.iter();
            commands.extend(dropped.map(|file| Command::DropFile(file.path().into())));
        });
        if ui.input(|input| input.viewport().close_requested()) && !state.is_quitting {
            ui.ctx().send_viewport_cmd(ViewportCommand::CancelClose);
            commands.push(MenuItem::Quit.command());
        }
        if !commands.is_empty() {
            widgets::finish_typing(ui.ctx());
        }
        commands
    }

    /// The toolbar, the status bar, and the panels above it.
    fn show_edges(&mut self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        let toolbar = ToolbarInput {
            devices: &state.devices,
            presets: &state.presets,
            context: state.menu_context(),
            is_playing: state.engine.is_playing,
        };
        Panel::top("toolbar").show(ui, |ui| toolbar::show(ui, &toolbar, commands));
        Panel::bottom("status").show(ui, |ui| status_bar::show(ui, state, commands));
        match self.panels.room(state) {
            Some(PanelRoom::AtLeast(height)) => self.show_panels(ui, state, height, commands),
            Some(PanelRoom::TabsOnly) => {
                Panel::bottom("tabs").show(ui, |ui| self.panels.show_header(ui, state, commands));
            }
            None => {}
        }
    }

    fn show_panels(&mut self, ui: &mut Ui, state: &State, least: f32, commands: &mut Vec<Command>) {
        let most = ui.available_height() - 220.0;
        let panel = Panel::bottom("bottom")
            .resizable(true)
            .default_size(self.sizes.bottom)
            .size_range(least.min(most)..=most);
        let shown = panel.show(ui, |ui| self.panels.show(ui, state, commands));
        self.sizes.bottom = shown.response.rect.height();
    }

    fn show_sidebar(&mut self, ui: &mut Ui, workspace: &Workspace, commands: &mut Vec<Command>) {
        let panel = Panel::left("side")
            .resizable(true)
            .default_size(self.sizes.side)
            .size_range(210.0..=420.0);
        let shown = panel.show(ui, |ui| {
            widgets::confined(ui, |ui| {
                sidebar::show(ui, SidebarInput::of(workspace), commands)
            })
        });
        self.sizes.side = shown.response.rect.width();
    }

    fn show_editor(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        problems: &[Diagnostic],
        font_size: f32,
        commands: &mut Vec<Command>,
    ) {
        let panel = Panel::left("editor")
            .frame(
                Frame::new()
                    .fill(palette(ui).well)
                    .inner_margin(BESIDE_SPLITTER),
            )
            .resizable(true)
            .default_size(self.sizes.editor)
            .size_range(240.0..=ui.available_width() - 380.0);
        let shown = panel.show(ui, |ui| {
            if !workspace.is_trusted {
                ask_for_trust(ui, commands);
            }
            let code_marks = self.code.marks(&code_input(workspace));
            let speed = SpeedMarks {
                heat: workspace.results.heat_in(&workspace.tabs.shown().document),
                compiled_lines: code_marks.map(|(lines, _)| lines),
                lit_line: code_marks.and_then(|(_, lit)| lit),
            };
            let (tabs, active) = workspace.tabs.for_editor();
            let session = workspace.debug.session.as_ref();
            let marks = session.and_then(|session| session.marks_in(&tabs[active].document));
            editor::show(
                ui,
                EditorInput {
                    tabs,
                    active,
                    problems,
                    marks: marks.unwrap_or_default(),
                    speed,
                    font_size,
                },
                commands,
            );
        });
        self.sizes.editor = shown.response.rect.width();
    }

    fn show_views(
        &mut self,
        ui: &mut Ui,
        workspace: &Workspace,
        problems: &[Diagnostic],
        is_remote: bool,
        commands: &mut Vec<Command>,
    ) {
        let run = &workspace.run;
        let has_errors = problems
            .iter()
            .any(|problem| problem.severity == Severity::Error);
        let frame = Frame::new().fill(palette(ui).panel).inner_margin(6);
        CentralPanel::no_frame()
            .frame(frame)
            .show(ui, |ui| match &run.prepared {
                Some(prepared) => {
                    let scene = Scene {
                        prepared,
                        progress: run.progress.as_ref(),
                        is_remote,
                        is_stale: run.error.is_some(),
                        probe: workspace.debug.probe.as_ref().map(|probe| ProbeScene {
                            request: &probe.request,
                            result: probe.result.as_ref(),
                            problem: probe.problem.as_ref(),
                        }),
                    };
                    self.views.show(ui, &scene, commands);
                }
                None if has_errors => widgets::placeholder(
                    ui,
                    "The result appears here once the problems below are mended.",
                ),
                None => widgets::placeholder(ui, "The result appears here after the first run."),
            });
    }
}

fn code_input(workspace: &Workspace) -> CodeInput<'_> {
    let tab = workspace.tabs.shown();
    let files = workspace
        .code
        .present
        .as_ref()
        .map_or(&[][..], |report| &report.files);
    let is_compiled = |document: &&Document| {
        files
            .iter()
            .any(|file| Some(&*file.path) == document.id.path())
    };
    let mut sources = workspace.tabs.documents().filter(is_compiled);
    CodeInput {
        code: &workspace.code,
        document: &tab.document,
        cursor_line: tab.cursor_line(),
        hovered_line: tab.hovered_line,
        is_stale: workspace.code.is_shown
            && sources.any(|document| document.index_among(files).is_none()),
        latest_version: workspace
            .results
            .judged_version()
            .map(|version| version.number),
        has_pinned_version: workspace.results.history.pinned.is_some(),
    }
}

/// It stands at the bottom, so that it does not move the text that is being typed.
fn offer_to_follow(ui: &mut Ui, changes: &[String], commands: &mut Vec<Command>) {
    if changes.is_empty() {
        return;
    }
    let offer = format!("To follow the code: {}.", changes.join("; "));
    Panel::bottom("offer").show(ui, |ui| {
        widgets::banner(ui, &offer, |ui| {
            if ui.button("Update the project").clicked() {
                commands.push(ProjectCommand::FollowKernels.into());
            }
        })
    });
}

fn ask_for_trust(ui: &mut Ui, commands: &mut Vec<Command>) {
    widgets::banner(ui, TRUST_QUESTION, |ui| {
        if ui.button("Trust this folder and run").clicked() {
            commands.push(Command::Trust);
        }
    });
}
