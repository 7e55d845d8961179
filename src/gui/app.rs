//! The window's parts, their layout, and the flow of news from the engine into them.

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
use super::{Start, editor, start, toolbar, widgets};
use crate::engine::Host;
use crate::engine::live::{self, Event, Live};
use crate::engine::recovery::{Keeper, Orphan};
use crate::model::{Error, ErrorKind, Severity};
use crate::ops::history;
use crate::ops::job::Job;
use eframe::egui::{self, Panel, Ui};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const TYPING_PAUSE: Duration = Duration::from_millis(300);
const BACKUP_DELAY: Duration = Duration::from_millis(700);

pub struct App {
    pub(super) ctx: egui::Context,
    pub(super) settings: Store,
    pub(super) graphics: Option<Graphics>,
    pub(super) devices: Devices,
    pub(super) hosts: Vec<Host>,
    pub(super) live: Live,
    pub(super) workspace: Option<Workspace>,
    pub(super) views: Views,
    pub(super) bottom: Bottom,
    pub(super) task: Option<Job<Outcome>>,
    pub(super) dialog: Option<Dialog>,
    /// The last thing that went well or badly outside the project itself.
    pub(super) notice: Option<Result<String, Error>>,
    pub(super) keeper: Keeper,
    pub(super) timeout: Option<Duration>,
    pub(super) busy: Option<(&'static str, Instant)>,
    pub(super) may_close: bool,
    backup_at: Option<Instant>,
    backup_error: Arc<Mutex<Option<Error>>>,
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
        // Ctrl and + zoom the editor, and not the whole window.
        ctx.options_mut(|options| options.zoom_with_keyboard = false);
        let (backups, backup_error) = (state_folder.join("unsaved"), Arc::new(Mutex::new(None)));
        let failed = backup_error.clone();
        let mut app = Self {
            ctx: ctx.clone(),
            live: Live::start(graphics.as_ref().and_then(Graphics::card), start.route, waker(ctx)),
            views: Views::new(graphics.clone()),
            graphics,
            devices: Devices { selector: start.device, ..Devices::default() },
            hosts: start.hosts,
            workspace: None,
            bottom: Bottom::default(),
            task: None,
            dialog: Orphan::find(&backups).map(Dialog::Recover),
            notice: None,
            keeper: Keeper::new(backups, move |error| *failed.lock().expect("no holder panics") = Some(error)),
            timeout: start.timeout,
            busy: None,
            may_close: false,
            backup_at: None,
            backup_error,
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
        self.timeout.unwrap_or(Duration::from_secs_f64(self.settings.timeout_s.clamp(0.1, 1e6)))
    }

    pub(super) fn apply_settings(&mut self) {
        self.ctx.set_theme(if self.settings.light { egui::Theme::Light } else { egui::Theme::Dark });
        self.live.send(live::Command::Timeout(self.frame_timeout()));
    }

    /// Whether a time has come; if not, the window will wake for it.
    fn is_due(ctx: &egui::Context, at: &mut Option<Instant>) -> bool {
        at.iter().for_each(|at| ctx.request_repaint_after(at.saturating_duration_since(Instant::now())));
        at.take_if(|at| *at <= Instant::now()).is_some()
    }

    fn take_news(&mut self) {
        let news = self.live.news();
        self.busy = news.busy;
        news.events.into_iter().for_each(|event| self.take_event(event));
        let Some(workspace) = &mut self.workspace else { return };
        workspace.take_printed(&news.printed);
        if let (Some(progress), Some(prepared)) = (news.progress, &workspace.prepared) {
            for overrun in progress.overruns.iter().filter(|overrun| {
                overrun.resource < prepared.plan().resources.len()
                    && overrun.launches.iter().all(|&at| at < prepared.plan().launches.len())
            }) {
                let found = prepared.describe_overrun(overrun);
                if !workspace.overruns.iter().any(|known| known.place == found.place) {
                    workspace.overruns.push(found);
                }
            }
            workspace.progress = Some(progress);
        }
        self.views.take_answers(news.answers);
    }

    fn take_event(&mut self, event: Event) {
        match (event, &mut self.workspace) {
            (Event::Opened(device, route), _)
                if self.devices.current.as_ref().is_some_and(|current| current.is_same(&device)) =>
            {
                (self.devices.current, self.devices.route) = (Some(*device), Some(route));
            }
            (Event::Saved(result), _) => self.notice = Some(result.map(|path| format!("Saved {}", path.display()))),
            (Event::Drafted(project, draft), Some(workspace)) if project == workspace.setup.target.project => {
                workspace.take_draft(*draft)
            }
            (Event::Loaded(prepared), Some(workspace))
                if workspace.draft.project.as_ref().is_some_and(|project| Arc::ptr_eq(project, &prepared.project)) =>
            {
                let old = workspace.prepared.replace(prepared.clone());
                workspace.wants_play |= old.is_none() && prepared.project.view.play;
                if workspace.wants_play && self.task.is_none() {
                    self.live.send(live::Command::Play(true));
                }
                if old.as_ref().is_some_and(|old| old.compiled.key != prepared.compiled.key) {
                    self.views.end_peek();
                }
                let is_same = old.is_some_and(|old| {
                    Arc::ptr_eq(&old.compiled, &prepared.compiled)
                        && old.plan() == prepared.plan()
                        && old.text == prepared.text
                });
                if !is_same || workspace.error.is_some() {
                    workspace.results.outdate(Some(Instant::now() + TYPING_PAUSE));
                    (workspace.results.sanitized, workspace.overruns, workspace.progress) = (None, Vec::new(), None);
                    workspace.printed.clear();
                }
                workspace.error = None;
            }
            (Event::Failed(error), Some(workspace)) => {
                if error.kind != ErrorKind::Build || self.bottom.pane == Pane::Output {
                    self.bottom.pane = Pane::Problems;
                }
                workspace.results.outdate(None);
                workspace.error = Some(error);
                if workspace.wants_play && !workspace.is_playing() {
                    self.live.send(live::Command::Play(false));
                }
            }
            (Event::Failed(error), None) => self.notice = Some(Err(error)),
            (Event::FilesChanged, Some(workspace)) => {
                workspace.tabs.iter_mut().for_each(|tab| tab.document.refresh());
                // It may be a check's expected file, which no plan shows.
                workspace.results.outdate(Some(Instant::now() + TYPING_PAUSE));
                workspace.reload_at = Some(Instant::now());
            }
            _ => {}
        }
    }

    /// Everything that is not drawing.
    fn update(&mut self) {
        match self.devices.poll(self.settings.device.as_ref()) {
            Some(Ok(device)) => self.use_device(device),
            Some(Err(error)) => (self.devices.problem, self.bottom.pane) = (Some(error), Pane::Device),
            None => {}
        }
        self.take_news();
        if let Some(result) = self.task.as_ref().and_then(Job::poll) {
            self.finish_task(result);
        }
        self.notice = self.backup_error.lock().expect("no holder panics").take().map(Err).or(self.notice.take());
        let timeout = self.frame_timeout();
        let Some(workspace) = &mut self.workspace else { return };
        let is_edited = workspace.take_change();
        if is_edited {
            workspace.reload_at =
                workspace.reload_at.filter(|at| *at <= Instant::now()).or(Some(Instant::now() + TYPING_PAUSE));
            self.backup_at.get_or_insert(Instant::now() + BACKUP_DELAY);
            self.live.outdate(Duration::from_secs(1));
            self.notice.take_if(|notice| notice.is_ok());
        }
        if Self::is_due(&self.ctx, &mut self.backup_at) {
            self.keeper.keep(workspace.unsaved(), None);
        }
        if workspace.is_trusted && Self::is_due(&self.ctx, &mut workspace.reload_at) {
            workspace.results.judging = None;
            self.live.send(live::Command::Load {
                setup: Some(workspace.snapshot().into()),
                keep_state: self.settings.keep_state,
            });
        }
        // Timing waits until nothing else wants the device.
        let is_quiet = self.settings.judge_edits
            && self.task.is_none()
            && self.busy.is_none()
            && !workspace.is_playing()
            && workspace.reload_at.is_none()
            && workspace.overruns.is_empty()
            && workspace.error.is_none();
        if is_quiet
            && Self::is_due(&self.ctx, &mut workspace.results.judge_at)
            && let Some(device) = self.devices.current.clone()
        {
            let (setup, before) = (workspace.snapshot(), workspace.results.history.before());
            workspace.results.judging = Some(Job::spawn(timeout, waker(&self.ctx), move |control| {
                history::judge(&device, &setup, &before, control)
            }));
        }
        let results = &mut workspace.results;
        if let Some(judged) = results.judging.as_ref().and_then(Job::poll) {
            // What fails here fails in the picture's worker too, which reports it.
            (results.judging, results.is_judged) = (None, judged.map(|version| results.history.add(version)).is_ok());
        } else if !is_quiet && results.judging.take().is_some() {
            results.judge_at = Some(Instant::now() + TYPING_PAUSE);
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        self.update();
        let mut actions: Vec<Action> = if self.dialog.is_some() {
            Vec::new()
        } else {
            Command::pressed(&self.ctx).into_iter().map(Action::Command).collect()
        };
        actions.extend(ui.input(|input| {
            input.raw.dropped_files.iter().map(|file| Action::Dropped(file.path().into())).collect::<Vec<_>>()
        }));
        if ui.input(|input| input.viewport().close_requested()) && !self.may_close {
            self.ctx.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            actions.push(Action::Command(Command::Quit));
        }
        let problems = self.workspace.as_ref().map(Workspace::problems).unwrap_or_default();
        let (workspace, devices) = (self.workspace.as_ref(), &self.devices);
        Panel::top("toolbar")
            .show(ui, |ui| toolbar::show(ui, workspace, devices, self.gallery.presets(), &mut actions));
        let status = panels::status::Status {
            workspace,
            devices,
            task: self.task.as_ref(),
            busy: self.busy,
            notice: self.notice.as_ref(),
            judges: self.settings.judge_edits,
        };
        Panel::bottom("status").show(ui, |ui| status.show(ui, &mut actions));
        if workspace.is_some() || self.bottom.pane == Pane::Device {
            // Plots need more room than lists.
            let has_plots =
                self.bottom.pane == Pane::Compare && workspace.is_some_and(|open| open.results.comparison.is_some());
            let (least, most) = (if has_plots { 290.0f32 } else { 60.0 }, ui.available_height() - 220.0);
            let panel = Panel::bottom("bottom")
                .resizable(true)
                .default_size(self.sizes.bottom)
                .size_range(least.min(most)..=most);
            self.sizes.bottom = panel
                .show(ui, |ui| self.bottom.show(ui, workspace, &problems, devices, &mut actions))
                .response
                .rect
                .height();
        }
        let well = egui::Frame::new().fill(palette(ui).well);
        match &mut self.workspace {
            None => drop(
                egui::CentralPanel::no_frame()
                    .frame(well)
                    .show(ui, |ui| self.gallery.show(ui, &self.settings.recent, &mut actions)),
            ),
            Some(workspace) => {
                let side = Panel::left("side").resizable(true).default_size(self.sizes.side).size_range(210.0..=420.0);
                self.sizes.side = side.show(ui, |ui| panels::side(ui, workspace, &mut actions)).response.rect.width();
                let middle = Panel::left("editor")
                    .frame(well)
                    .resizable(true)
                    .default_size(self.sizes.editor)
                    .size_range(240.0..=ui.available_width() - 380.0);
                let edit = |ui: &mut Ui| {
                    if !workspace.is_trusted {
                        widgets::banner(
                            ui,
                            "This project is from a folder that clpad has not seen. On a CPU driver its kernels run as native code, with your rights.",
                            |ui| {
                                actions
                                    .extend(ui.button("Trust this folder and run").clicked().then_some(Action::Trust));
                            },
                        );
                    }
                    if editor::show(
                        ui,
                        &mut workspace.tabs,
                        &mut workspace.active,
                        &problems,
                        self.settings.font_size,
                        &mut actions,
                    ) {
                        workspace.last_edited = Some(workspace.tabs[workspace.active].document.path.clone());
                    }
                };
                self.sizes.editor = middle.show(ui, edit).response.rect.width();
                let has_errors = problems.iter().any(|problem| problem.severity == Severity::Error);
                let scene = Scene {
                    prepared: workspace.prepared.as_deref(),
                    progress: workspace.progress.as_ref(),
                    is_stale: workspace.error.is_some(),
                    has_errors,
                };
                egui::CentralPanel::no_frame()
                    .frame(egui::Frame::new().fill(palette(ui).panel).inner_margin(6))
                    .show(ui, |ui| self.views.show(ui, &scene, &self.live, &mut actions));
            }
        }
        self.dialog = self.dialog.take().and_then(|dialog| {
            dialog.show(
                &self.ctx,
                self.workspace.as_ref(),
                &self.settings,
                self.graphics.as_ref(),
                self.gallery.presets(),
                &mut actions,
            )
        });
        self.sizes.window = self.ctx.content_rect().size().into();
        if !actions.is_empty() {
            self.ctx.request_repaint();
        }
        actions.into_iter().for_each(|action| self.perform(action));
        self.update();
        let title = self.workspace.as_ref().map_or("clpad".into(), |open| {
            format!("{}{} – clpad", if open.edited().next().is_some() { "• " } else { "" }, open.title())
        });
        if self.title != title {
            self.ctx.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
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
        self.keeper.keep(self.workspace.as_ref().filter(|_| !self.may_close).and_then(Workspace::unsaved), None);
        let sizes = self.sizes;
        let _ = self.settings.update(|settings| settings.layout = sizes);
    }
}
