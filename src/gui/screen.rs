//! The window's layout, and what it keeps between frames only in order to draw.

use super::arrangement::{Activity, Arrangements, Pane};
use super::code::{CodeInput, CodePane};
use super::command::{Command, PanelId, ProjectCommand};
use super::dialogs::Dialog;
use super::editor::{self, EditorInput, SpeedMarks, TextStyle};
use super::graphics::Graphics;
use super::maximiser::Maximiser;
use super::menu::MenuItem;
use super::panels::{PanelRoom, Panels};
use super::settings::Settings;
use super::sidebar::{self, SidebarInput};
use super::start_page::StartPage;
use super::state::{State, Workspace};
use super::theme::palette;
use super::toolbar::{self, ToolbarInput};
use super::view::{ProbeScene, Scene, Views};
use super::{status_bar, widgets};
use crate::engine::{DeviceRef, Document};
use eframe::egui::{
    self, CentralPanel, Color32, Frame, Margin, Panel, Rect, Ui, UiBuilder, ViewportCommand,
};

const TRUST_QUESTION: &str = "This project is from a folder that clpad has not seen. \
                              On a CPU driver its kernels run as native code, with your rights.";

/// The editor takes every drag over it, so it keeps off the splitter below.
const BESIDE_SPLITTER: Margin = Margin {
    bottom: 5,
    ..Margin::ZERO
};

/// The least widths that leave the editor and the view of use.
const LEAST_EDITOR_WIDTH: f32 = 240.0;
const LEAST_VIEW_WIDTH: f32 = 380.0;

pub struct Screen {
    pub panels: Panels,
    pub views: Views,
    pub dialog: Option<Dialog>,
    pub window_size: [f32; 2],
    /// The name of the card that draws the window.
    pub graphics_card: String,
    arrangements: Arrangements,
    maximised: Option<Pane>,
    /// Where each pane was last drawn.
    pane_rects: Vec<(Pane, Rect)>,
    /// The width that the editor and the view last shared.
    shared_width: f32,
    code: CodePane,
    start_page: StartPage,
    graphics_cards: Vec<String>,
    title: String,
}

/// Arranging.
impl Screen {
    pub fn new(graphics: Option<Graphics>, settings: &Settings) -> Self {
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
            window_size: settings.layout.window,
            arrangements: settings.arrangements(),
            maximised: None,
            pane_rects: Vec::new(),
            shared_width: 0.0,
            code: CodePane::default(),
            start_page: StartPage::default(),
            title: String::new(),
        }
    }

    /// An editor starts with the room that the panels would take.
    pub fn start_project(&mut self) {
        if self.arrangements.active == Activity::Editing {
            self.arrangements.current().panel = None;
        }
        self.follow_arrangement();
    }

    pub fn arrangements(&mut self) -> Arrangements {
        self.arrangements.current().panel = self.panels.open_title();
        self.arrangements.clone()
    }

    pub fn arrange(&mut self, activity: Activity) {
        self.arrangements = self.arrangements();
        self.arrangements.active = activity;
        self.follow_arrangement();
    }

    fn follow_arrangement(&mut self) {
        self.maximised = None;
        self.panels
            .open_by_title(self.arrangements.current().panel.as_deref());
    }

    pub fn toggle_sidebar(&mut self) {
        self.arrangements.current().has_sidebar ^= true;
    }

    pub fn toggle_maximised(&mut self, pane: Option<Pane>, ctx: &egui::Context) {
        let pointer = ctx.pointer_latest_pos();
        let is_pointed_at = |(_, rect): &&(Pane, Rect)| pointer.is_some_and(|at| rect.contains(at));
        let pointed = self
            .pane_rects
            .iter()
            .find(is_pointed_at)
            .map(|(pane, _)| *pane);
        self.maximised = match self.maximised {
            Some(_) => None,
            None => pane.or(pointed).or(Some(Pane::Editor)),
        };
    }

    /// Restores a pane that is maximised over this one.
    pub fn uncover(&mut self, pane: Pane) {
        self.maximised.take_if(|maximised| *maximised != pane);
    }

    pub fn open_panel(&mut self, panel: PanelId) {
        self.uncover(Pane::Bottom);
        self.panels.open(panel);
    }
}

/// Drawing.
impl Screen {
    /// Draws one frame. `state` is mutable for the editor alone, which types into its documents.
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) -> Vec<Command> {
        let mut commands = self.take_window_input(ui, state);
        self.pane_rects.clear();
        self.maximised.take_if(|_| state.workspace.is_none());
        self.show_edges(ui, state, &mut commands);
        match self.maximised {
            None => self.show_all_panes(ui, state, &mut commands),
            Some(pane) => fill(ui, palette(ui).panel, |ui| {
                self.show_pane(ui, pane, state, &mut commands)
            }),
        }
        // A row of the sidebar has taken what was dropped on it.
        commands.extend(
            widgets::take_dropped_files(ui)
                .into_iter()
                .map(Command::DropFile),
        );
        if let Some(dialog) = self.dialog.take() {
            self.dialog = dialog.show(ui.ctx(), state, &self.graphics_cards, &mut commands);
        }
        self.window_size = ui.ctx().content_rect().size().into();
        commands
    }

    pub fn show_title(&mut self, ctx: &egui::Context, title: String) {
        if self.title != title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    /// Shortcuts, and the window's own close button.
    fn take_window_input(&self, ui: &Ui, state: &State) -> Vec<Command> {
        let mut commands = Vec::new();
        if self.dialog.is_none() {
            let pressed = MenuItem::take_pressed(ui.ctx(), state.menu_context());
            commands.extend(pressed.into_iter().map(MenuItem::command));
        }

        if ui.input(|input| input.viewport().close_requested()) && !state.is_quitting {
            ui.ctx().send_viewport_cmd(ViewportCommand::CancelClose);
            commands.push(MenuItem::Quit.command());
        }
        if !commands.is_empty() {
            widgets::finish_typing(ui.ctx());
        }
        commands
    }

    /// The toolbar, the status bar, and an offer above it.
    fn show_edges(&mut self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        let toolbar = ToolbarInput {
            devices: &state.devices,
            presets: &state.presets,
            context: state.menu_context(),
            is_playing: state.engine.is_playing,
            activity: self.arrangements.active,
        };
        Panel::top("toolbar").show(ui, |ui| toolbar::show(ui, &toolbar, commands));
        Panel::bottom("status").show(ui, |ui| status_bar::show(ui, state, commands));
        if let Some(workspace) = &state.workspace {
            offer_to_follow(ui, &workspace.offered_changes, commands);
        }
    }

    fn show_all_panes(&mut self, ui: &mut Ui, state: &mut State, commands: &mut Vec<Command>) {
        match self.panels.room(state) {
            Some(PanelRoom::AtLeast(height)) => self.place_panels(ui, state, height, commands),
            Some(PanelRoom::TabsOnly) => {
                let panel = Panel::bottom("tabs").frame(Frame::new());
                panel.show(ui, |ui| {
                    widgets::band(ui, |ui| self.panels.show_header(ui, state, commands))
                });
            }
            None => {}
        }
        if state.workspace.is_none() {
            return fill(ui, palette(ui).well, |ui| {
                self.start_page
                    .show(ui, &state.presets, &state.settings.recent, commands);
            });
        }
        if self.arrangements.current().has_sidebar {
            self.place_sidebar(ui, state, commands);
        }
        self.place_editor(ui, state, commands);
        fill(ui, palette(ui).panel, |ui| {
            self.show_pane(ui, Pane::View, state, commands)
        });
    }

    /// egui remembers a panel's size by its id, so each arrangement has its own.
    fn panel_id(&self, name: &str) -> egui::Id {
        egui::Id::unique((name, self.arrangements.active))
    }

    fn place_panels(
        &mut self,
        ui: &mut Ui,
        state: &mut State,
        least: f32,
        commands: &mut Vec<Command>,
    ) {
        let most = ui.available_height() - 220.0;
        let panel = Panel::bottom(self.panel_id("bottom"))
            .frame(Frame::new().fill(palette(ui).panel))
            .resizable(true)
            .default_size(self.arrangements.current().bottom)
            .size_range(least.min(most)..=most);
        let shown = panel.show(ui, |ui| self.show_pane(ui, Pane::Bottom, state, commands));
        self.arrangements.current().bottom = shown.response.rect.height();
    }

    fn place_sidebar(&mut self, ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
        let device = state
            .devices
            .current
            .as_ref()
            .map(DeviceRef::name)
            .unwrap_or_default();
        let input = state
            .workspace
            .as_ref()
            .and_then(|workspace| SidebarInput::of(workspace, &device));
        let panel = Panel::left(self.panel_id("side"))
            .frame(Frame::new().fill(palette(ui).panel))
            .resizable(true)
            .default_size(self.arrangements.current().side)
            .size_range(210.0..=420.0);
        let shown = panel.show(ui, |ui| {
            widgets::confined(ui, |ui| sidebar::show(ui, input, commands))
        });
        self.arrangements.current().side = shown.response.rect.width();
    }

    /// It keeps its share when the window or the sidebar changes.
    fn place_editor(&mut self, ui: &mut Ui, state: &mut State, commands: &mut Vec<Command>) {
        let room = ui.available_width();
        let has_new_room = std::mem::replace(&mut self.shared_width, room) != room;
        let widest = (room - LEAST_VIEW_WIDTH).max(LEAST_EDITOR_WIDTH);
        let width = (room * self.arrangements.current().editor_share)
            .round()
            .clamp(LEAST_EDITOR_WIDTH, widest);
        let panel = Panel::left(self.panel_id("editor"))
            .frame(
                Frame::new()
                    .fill(palette(ui).well)
                    .inner_margin(BESIDE_SPLITTER),
            )
            .resizable(true)
            .default_size(width)
            .size_range(if has_new_room {
                width..=width
            } else {
                LEAST_EDITOR_WIDTH..=widest
            });
        let shown = panel.show(ui, |ui| self.show_pane(ui, Pane::Editor, state, commands));
        let dragged_to = shown.response.rect.width();
        if (dragged_to - width).abs() > 1.5
            && ui.input(|input| input.pointer.any_down() || input.pointer.any_released())
        {
            self.arrangements.current().editor_share = dragged_to / room;
        }
    }

    fn show_pane(
        &mut self,
        ui: &mut Ui,
        pane: Pane,
        state: &mut State,
        commands: &mut Vec<Command>,
    ) {
        let room = ui.available_rect_before_wrap();
        self.pane_rects.push((pane, room));
        let maximiser = Maximiser {
            pane,
            is_maximised: self.maximised.is_some(),
        };
        // Its id is its own, so that it stays scrolled and focused when it is maximised.
        let own = UiBuilder::new()
            .scope_id(egui::Id::unique(pane))
            .max_rect(room);
        let inside = &mut ui.new_child(own);
        match pane {
            Pane::Editor => self.show_editor(inside, state, maximiser, commands),
            Pane::View => self.show_views(inside, state, maximiser, commands),
            Pane::Bottom => self.show_panels(inside, state, maximiser, commands),
        }
        ui.advance_cursor_after_rect(room);
    }

    fn show_panels(
        &mut self,
        ui: &mut Ui,
        state: &State,
        maximiser: Maximiser,
        commands: &mut Vec<Command>,
    ) {
        widgets::band(ui, |ui| {
            maximiser.show(ui, commands);
            self.panels.show_header(ui, state, commands);
        });
        widgets::padded(ui, |ui| self.panels.show(ui, state, commands));
    }

    fn show_editor(
        &mut self,
        ui: &mut Ui,
        state: &mut State,
        maximiser: Maximiser,
        commands: &mut Vec<Command>,
    ) {
        let problems = state.problems();
        let Some(workspace) = &mut state.workspace else {
            return;
        };
        ui.painter().rect_filled(ui.max_rect(), 0, palette(ui).well);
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
        let input = EditorInput {
            tabs,
            active,
            problems: &problems,
            marks: marks.unwrap_or_default(),
            speed,
            style: TextStyle {
                font_size: state.settings.font_size,
                wraps: !state.settings.long_lines_scroll,
            },
            maximiser,
        };
        editor::show(ui, input, commands);
    }

    fn show_views(
        &mut self,
        ui: &mut Ui,
        state: &State,
        maximiser: Maximiser,
        commands: &mut Vec<Command>,
    ) {
        let Some(workspace) = &state.workspace else {
            return;
        };
        if workspace.code.is_shown {
            widgets::heading(ui, "Compiled code", |ui| maximiser.show(ui, commands));
            return widgets::padded(ui, |ui| {
                self.code.show(ui, &code_input(workspace), commands)
            });
        }
        let run = &workspace.run;
        let Some(prepared) = &run.prepared else {
            widgets::heading(ui, "Result", |ui| maximiser.show(ui, commands));
            let text = match run.error {
                Some(_) => "The result appears here once the problems below are mended.",
                None => "The result appears here after the first run.",
            };
            return widgets::padded(ui, |ui| widgets::placeholder(ui, text));
        };
        let device = state.devices.current.as_ref();
        let scene = Scene {
            prepared,
            progress: run.progress.as_ref(),
            is_remote: device.is_some_and(|device| device.host.is_some()),
            is_stale: run.error.is_some(),
            probe: workspace.debug.probe.as_ref().map(|probe| ProbeScene {
                request: &probe.request,
                result: probe.result.as_ref(),
                problem: probe.problem.as_ref(),
            }),
            maximiser,
        };
        self.views.show(ui, &scene, commands);
    }
}

/// Takes the room that is left.
fn fill(ui: &mut Ui, colour: Color32, contents: impl FnOnce(&mut Ui)) {
    CentralPanel::no_frame()
        .frame(Frame::new().fill(colour))
        .show(ui, contents);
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
