//! A window to test, and the ways to use it.

use crate::engine::{Setup, Start, Target};
use crate::gui::app::App;
use crate::gui::graphics::Graphics;
use crate::gui::settings::Store;
use eframe::egui::{self, Key, Modifiers};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::wgpu::{WgpuTestRenderer, create_render_state, default_wgpu_setup};
use std::time::{Duration, Instant};

pub const CTRL: Modifiers = Modifiers::COMMAND;

pub struct Window {
    pub harness: Harness<'static, Option<App>>,
    pub folder: tempfile::TempDir,
}

impl Window {
    /// Opens `k.cl` with this text, or the start page.
    pub fn open(kernel: Option<&str>) -> Self {
        Self::open_in(tempfile::tempdir().unwrap(), kernel)
    }

    pub fn open_in(folder: tempfile::TempDir, kernel: Option<&str>) -> Self {
        let source = folder.path().join("k.cl");
        let setup = kernel.map(|kernel| {
            std::fs::write(&source, kernel)
                .map(|()| Setup::new(Target::find(&source).unwrap()))
                .unwrap()
        });
        Self::start(folder, setup)
    }

    /// The folder holds the settings and the state too, so that no test meets another's.
    pub fn start(folder: tempfile::TempDir, mut setup: Option<Setup>) -> Self {
        let home = folder.path().to_owned();
        let state = create_render_state(
            default_wgpu_setup(),
            eframe::egui_wgpu::RendererOptions::PREDICTABLE,
        );
        let graphics = Graphics::of(&state);
        let show = move |ui: &mut egui::Ui, app: &mut Option<App>| {
            let start = Start {
                setup: setup.take(),
                device: Some("pocl".into()),
                ..Start::default()
            };
            app.get_or_insert_with(|| {
                App::new(
                    ui.ctx(),
                    Some(graphics.clone()),
                    Store::open(home.clone()),
                    home.clone(),
                    start,
                )
            })
            .show(ui);
        };
        let builder = Harness::builder()
            .with_size([1400.0, 1000.0])
            .with_max_steps(1)
            .renderer(WgpuTestRenderer::from_render_state(state));
        Self {
            harness: builder.build_ui_state(show, None),
            folder,
        }
    }

    /// Every name and value on show.
    pub fn texts(&self) -> Vec<String> {
        self.harness
            .root()
            .children_recursive()
            .flat_map(|node| [node.accesskit_node().label(), node.value()])
            .flatten()
            .collect()
    }

    #[track_caller]
    pub fn see(&mut self, words: &str) {
        let started = Instant::now();
        self.harness.step();
        while !self.texts().iter().any(|text| text.contains(words)) {
            assert!(
                started.elapsed() < Duration::from_secs(60),
                "no `{words}` in {:?}",
                self.texts()
            );
            std::thread::sleep(Duration::from_millis(50));
            self.harness.step();
        }
    }

    #[track_caller]
    pub fn see_no(&mut self, words: &str) {
        self.until(|harness| {
            let is_shown = harness.query_all_by_label_contains(words).next().is_some();
            if is_shown {
                Err(format!("`{words}` stays"))
            } else {
                Ok(())
            }
        });
    }

    /// Waits for a picture, which arrives some frames after it is asked for.
    #[track_caller]
    pub fn until(
        &mut self,
        mut look: impl FnMut(&mut Harness<'static, Option<App>>) -> Result<(), String>,
    ) {
        let started = Instant::now();
        loop {
            std::thread::sleep(Duration::from_millis(300));
            self.harness.run_steps(4);
            let Err(why) = look(&mut self.harness) else {
                return;
            };
            assert!(started.elapsed() < Duration::from_secs(60), "{why}");
        }
    }

    #[track_caller]
    pub fn see_colour(&mut self, colour: [u8; 3]) {
        self.until(|harness| {
            let is_shown = harness
                .render()
                .unwrap()
                .pixels()
                .any(|pixel| pixel.0[..3] == colour);
            is_shown
                .then_some(())
                .ok_or(format!("no pixel is {colour:?}"))
        });
    }

    #[track_caller]
    pub fn wait_for(&mut self, name: &str) {
        self.see(name);
        if self.harness.query_all_by_label(name).next().is_none() {
            self.until(|harness| {
                harness
                    .query_all_by_label(name)
                    .next()
                    .map(drop)
                    .ok_or(format!("nothing is named `{name}`"))
            });
        }
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) {
        self.wait_for(name);
        self.harness
            .get_all_by_label(name)
            .last()
            .unwrap()
            .click_accesskit();
        self.harness.run_steps(3);
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run_steps(3);
    }

    pub fn write(&mut self, text: &str) {
        self.harness.event(egui::Event::Text(text.into()));
        self.harness.run_steps(2);
    }

    pub fn fill(&mut self, name: &str, text: &str) {
        self.wait_for(name);
        self.harness.get_all_by_label(name).last().unwrap().focus();
        self.harness.run_steps(2);
        self.press(CTRL, Key::A);
        self.write(text);
    }

    pub fn answer(&mut self, text: &str) {
        self.press(CTRL, Key::A);
        self.write(text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    pub fn put(&self, name: &str, text: &str) {
        crate::data::write_bytes(&self.folder.path().join(name), text.as_bytes()).unwrap();
    }

    pub fn text_of(&self, tab: usize) -> &str {
        self.harness
            .state()
            .as_ref()
            .unwrap()
            .workspace
            .as_ref()
            .unwrap()
            .tabs[tab]
            .document
            .text()
    }
}
