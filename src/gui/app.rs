//! The window's parts, and their layout.

mod flow;

use super::actions::Action;
use super::commands::Command;
use super::devices::Devices;
use super::dialogs::Dialog;
use super::graphics::Graphics;
use super::panels::{self, Bottom, Pane};
use super::settings::{PanelSizes, Store};
use super::tasks::{Outcome, waker};
use super::theme::{self, palette};
use super::view::{Scene, Views};
use super::workspace::Workspace;
use super::{Start, editor, pacing, start, toolbar, widgets};
use crate::engine::Host;
use crate::engine::live::{self, Live};
use crate::engine::recovery::{BackupWriter, Orphan};
use crate::model::{Diagnostic, Error, Severity};
use crate::ops::job::Job;
use eframe::egui::{self, Panel, Ui};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub struct App {
    pub(super) ctx: egui::Context,
    pub(super) settings: Store,
    pub(super) graphics: Option<Graphics>,
    pub(super) devices: Devices,
    /// The hosts on the command line, and one that is remembered only if it connects.
    pub(super) hosts: Vec<Host>,
    pub(super) new_host: Option<Host>,
    pub(super) remote_program: Option<String>,
    pub(super) live: Live,
    pub(super) workspace: Option<Workspace>,
    pub(super) views: Views,
    pub(super) bottom: Bottom,
    pub(super) task: Option<Job<Outcome>>,
    pub(super) dialog: Option<Dialog>,
    /// The last thing that went well or badly outside the project itself.
    pub(super) notice: Option<Result<String, Error>>,
    pub(super) keeper: BackupWriter,
    pub(super) timeout: Option<Duration>,
    pub(super) busy: Option<(&'static str, Instant)>,
    pub(super) may_close: bool,
    backup_at: Option<Instant>,
    /// What the backups and the graphics card report from their own threads.
    troubles: Receiver<Error>,
    gallery: start::Gallery,
    sizes: PanelSizes,
    title: String,
}

impl App {
    pub fn new(
        ctx: &egui::Context,
        graphics: Option<Graphics>,
        settings: Store,
        state_folder: PathBuf,
        start: Start,
    ) -> Self {
        theme::install(ctx);
        pacing::install(ctx);
        // Ctrl and + zoom the editor, and not the whole window.
        ctx.options_mut(|options| options.zoom_with_keyboard = false);
        let (backups, (send, troubles), wake) =
            (state_folder.join("unsaved"), channel(), waker(ctx));
        let tell = move |error| {
            let _ = send.send(error);
            wake();
        };
        if let Some(graphics) = &graphics {
            graphics.on_error(tell.clone());
        }
        let mut app = Self {
            ctx: ctx.clone(),
            live: Live::start(
                state_folder,
                graphics.as_ref().and_then(Graphics::card),
                start.route,
                waker(ctx),
            ),
            views: Views::new(graphics.clone()),
            graphics,
            devices: Devices::new(start.device),
            hosts: start.hosts,
            new_host: None,
            remote_program: start.remote_program,
            workspace: None,
            bottom: Bottom::default(),
            task: None,
            dialog: Orphan::find(&backups).map(Dialog::Recover),
            notice: None,
            keeper: BackupWriter::new(backups, tell),
            timeout: start.timeout,
            busy: None,
            may_close: false,
            backup_at: None,
            troubles,
            gallery: start::Gallery::default(),
            sizes: settings.layout,
            settings,
            title: String::new(),
        };
        app.apply_settings();
        app.perform(Action::Command(Command::Rescan));
        if let Some(setup) = start.setup {
            app.notice = app.open(setup, true).err().map(Err);
        }
        app
    }

    pub(super) fn frame_timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs_f64(
            self.settings.timeout_s.clamp(0.1, 1e6),
        ))
    }

    pub(super) fn apply_settings(&mut self) {
        self.ctx.set_theme(if self.settings.light {
            egui::Theme::Light
        } else {
            egui::Theme::Dark
        });
        self.live.send(live::Command::Timeout(self.frame_timeout()));
    }

    pub fn show(&mut self, ui: &mut Ui) {
        self.update();
        let mut actions = self.take_input(ui);
        let problems = self
            .workspace
            .as_ref()
            .map(Workspace::problems)
            .unwrap_or_default();
        self.show_edges(ui, &problems, &mut actions);
        self.show_middle(ui, &problems, &mut actions);
        self.dialog = self.dialog.take().and_then(|dialog| {
            let (workspace, graphics) = (self.workspace.as_ref(), self.graphics.as_ref());
            dialog.show(
                &self.ctx,
                workspace,
                &self.settings,
                graphics,
                self.gallery.presets(),
                &mut actions,
            )
        });
        self.sizes.window = self.ctx.content_rect().size().into();
        for action in actions {
            self.perform(action);
            self.ctx.request_repaint();
        }
        self.update();
        self.show_title();
    }

    /// Shortcuts, dropped files, and the window's own close button.
    fn take_input(&self, ui: &Ui) -> Vec<Action> {
        let commands = if self.dialog.is_some() {
            Vec::new()
        } else {
            Command::pressed(&self.ctx)
        };
        let mut actions: Vec<Action> = commands.into_iter().map(Action::Command).collect();
        ui.input(|input| {
            actions.extend(
                input
                    .raw
                    .dropped_files
                    .iter()
                    .map(|file| Action::Dropped(file.path().into())),
            )
        });
        if ui.input(|input| input.viewport().close_requested()) && !self.may_close {
            self.ctx
                .send_viewport_cmd(egui::ViewportCommand::CancelClose);
            actions.push(Action::Command(Command::Quit));
        }
        if !actions.is_empty() {
            widgets::commit_typing(&self.ctx);
        }
        actions
    }

    /// The toolbar, the status bar and the panel above it.
    fn show_edges(&mut self, ui: &mut Ui, problems: &[Diagnostic], actions: &mut Vec<Action>) {
        let (workspace, devices) = (self.workspace.as_ref(), &self.devices);
        Panel::top("toolbar").show(ui, |ui| {
            toolbar::show(ui, workspace, devices, self.gallery.presets(), actions)
        });
        let status = panels::status::Status {
            workspace,
            devices,
            task: self.task.as_ref(),
            busy: self.busy,
            notice: self.notice.as_ref(),
            judges: self.settings.judge_edits,
        };
        Panel::bottom("status").show(ui, |ui| status.show(ui, actions));
        if workspace.is_none() && self.bottom.pane != Pane::Device {
            return;
        }
        // Plots need more room than lists.
        let has_plots = self.bottom.pane == Pane::Compare
            && workspace.is_some_and(|open| open.results.comparison.is_some());
        let (least, most) = (
            if has_plots { 290.0f32 } else { 60.0 },
            ui.available_height() - 220.0,
        );
        let panel = Panel::bottom("bottom")
            .resizable(true)
            .default_size(self.sizes.bottom)
            .size_range(least.min(most)..=most);
        let shown = panel.show(ui, |ui| {
            self.bottom.show(ui, workspace, problems, devices, actions)
        });
        self.sizes.bottom = shown.response.rect.height();
    }

    /// The start page, or the project's panel, the editor and the view.
    fn show_middle(&mut self, ui: &mut Ui, problems: &[Diagnostic], actions: &mut Vec<Action>) {
        let well = egui::Frame::new().fill(palette(ui).well);
        let Some(workspace) = &mut self.workspace else {
            egui::CentralPanel::no_frame().frame(well).show(ui, |ui| {
                self.gallery.show(ui, &self.settings.recent, actions)
            });
            return;
        };
        let side = Panel::left("side")
            .resizable(true)
            .default_size(self.sizes.side)
            .size_range(210.0..=420.0);
        self.sizes.side = side
            .show(ui, |ui| panels::side(ui, workspace, actions))
            .response
            .rect
            .width();

        let edit = |ui: &mut Ui| {
            if !workspace.is_trusted {
                ask_for_trust(ui, actions);
            }
            if editor::show(
                ui,
                &mut workspace.tabs,
                &mut workspace.active,
                problems,
                self.settings.font_size,
                actions,
            ) {
                workspace.last_edited =
                    Some(workspace.tabs[workspace.active].document.path.clone());
            }
        };
        let middle = Panel::left("editor")
            .frame(well)
            .resizable(true)
            .default_size(self.sizes.editor);
        self.sizes.editor = middle
            .size_range(240.0..=ui.available_width() - 380.0)
            .show(ui, edit)
            .response
            .rect
            .width();

        let scene = Scene {
            prepared: workspace.prepared.as_deref(),
            progress: workspace.progress.as_ref(),
            is_remote: self
                .devices
                .current
                .as_ref()
                .is_some_and(|device| device.host.is_some()),
            is_stale: workspace.error.is_some(),
            has_errors: problems
                .iter()
                .any(|problem| problem.severity == Severity::Error),
        };
        let frame = egui::Frame::new().fill(palette(ui).panel).inner_margin(6);
        egui::CentralPanel::no_frame()
            .frame(frame)
            .show(ui, |ui| self.views.show(ui, &scene, &self.live, actions));
    }

    fn show_title(&mut self) {
        let title = self.workspace.as_ref().map_or("clpad".into(), |open| {
            format!(
                "{}{} – clpad",
                if open.edited().next().is_some() {
                    "• "
                } else {
                    ""
                },
                open.title()
            )
        });
        if self.title != title {
            self.ctx
                .send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

fn ask_for_trust(ui: &mut Ui, actions: &mut Vec<Action>) {
    let text = "This project is from a folder that clpad has not seen. On a CPU driver its kernels run as native code, \
                with your rights.";
    widgets::banner(ui, text, |ui| {
        actions.extend(
            ui.button("Trust this folder and run")
                .clicked()
                .then_some(Action::Trust),
        )
    });
}

impl eframe::App for App {
    /// This runs while the window is hidden too, so that a save in another editor still reloads.
    fn logic(&mut self, _: &egui::Context, _: &mut eframe::Frame) {
        self.update();
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }

    fn on_exit(&mut self) {
        // A window that was not closed by its user leaves its unsaved text to be offered.
        self.keeper.keep(
            self.workspace
                .as_ref()
                .filter(|_| !self.may_close)
                .and_then(Workspace::unsaved),
            None,
        );
        let sizes = self.sizes;
        let _ = self.settings.update(|settings| settings.layout = sizes);
    }
}
