//! A window to test, and the ways to use it.

use crate::engine::{Setup, Start, Target};
use crate::gui::app::{App, Startup};
use crate::gui::graphics::Graphics;
use crate::gui::state::State;
use eframe::egui::{self, Key, Modifiers};
use eframe::egui_wgpu::RenderState;
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::wgpu::{WgpuTestRenderer, create_render_state, default_wgpu_setup};
use std::time::{Duration, Instant};

pub const CTRL: Modifiers = Modifiers::COMMAND;
pub const CTRL_SHIFT: Modifiers = CTRL.plus(Modifiers::SHIFT);

/// How long a test waits for what it expects. `CLPAD_TEST_PATIENCE` gives it in seconds.
fn patience() -> Duration {
    let given = std::env::var("CLPAD_TEST_PATIENCE").ok();
    Duration::from_secs(given.and_then(|seconds| seconds.parse().ok()).unwrap_or(60))
}

/// A bare kernel, which gives 0 to 1023.
pub const SCALE: &str = "kernel void k(global float* out, float by) {
    int i = get_global_id(0);
    out[i] = by * i;
}
";

/// Two kernels, and the pieces of a project for them.
pub const KERNELS: &str = "kernel void aa(global int* out) { out[get_global_id(0)] += 1; }
kernel void bb(global int* out) { out[get_global_id(0)] += 10; }\n";
pub const HEAD: &str = "program.sources = 'k.cl'\nparams.n = 16\nbuffers.out.shape = ['n']\n";
pub const PASS_AA: &str = "[[passes]]\nkernel = 'aa'\nglobal = [16]\n";
pub const PASS_BB: &str = "[[passes]]\nkernel = 'bb'\nglobal = [8]\n";

pub type WindowHarness = Harness<'static, Option<App>>;

pub struct Window {
    pub harness: WindowHarness,
    /// It holds the settings and the state too, so that no test meets another's.
    pub folder: tempfile::TempDir,
}

/// Opening.
impl Window {
    pub fn start_page() -> Self {
        Self::start(tempfile::tempdir().unwrap(), None)
    }

    /// Opens `k.cl` with this text.
    pub fn with_kernel(kernel: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("k.cl"), kernel).unwrap();
        Self::on_file(folder, "k.cl")
    }

    /// `SCALE`, once it has run.
    pub fn with_scale() -> Self {
        let mut window = Self::with_kernel(SCALE);
        window.see("min 0, max 1023,");
        window
    }

    pub fn on_file(folder: tempfile::TempDir, name: &str) -> Self {
        let setup = Setup::new(Target::find(&folder.path().join(name)).unwrap());
        Self::start(folder, Some(setup))
    }

    /// A project for `KERNELS`, once it has run.
    pub fn with_project(pieces: &[&str]) -> Self {
        Self::with_project_and_flags(pieces, |_| ())
    }

    pub fn with_project_and_flags(pieces: &[&str], set_flags: impl FnOnce(&mut Setup)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("k.cl", KERNELS),
            ("clpad.toml", &pieces.concat()),
            ("a.txt", "1\n2"),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let mut setup = Setup::new(Target::find(folder.path()).unwrap());
        set_flags(&mut setup);
        let mut window = Self::start(folder, Some(setup));
        window.see("after frame 0");
        window
    }

    pub fn start(folder: tempfile::TempDir, setup: Option<Setup>) -> Self {
        let flags = Start {
            setup,
            device: Some(crate::testing::SELECTOR.into()),
            ..Start::default()
        };
        let render_state = create_render_state(
            default_wgpu_setup(),
            eframe::egui_wgpu::RendererOptions::PREDICTABLE,
        );
        Self::start_with(folder, flags, render_state)
    }

    pub fn start_with(folder: tempfile::TempDir, flags: Start, render_state: RenderState) -> Self {
        let mut startup = Some(Startup::read(flags, folder.path(), folder.path()));
        let graphics = Graphics::of(&render_state);
        let frame = move |ui: &mut egui::Ui, app: &mut Option<App>| {
            if let Some(startup) = startup.take() {
                *app = Some(App::new(ui.ctx(), Some(graphics.clone()), startup));
            }
            let app = app.as_mut().unwrap();
            app.frame(ui);
            // So that what a frame asked of the disk is there in the next, on any machine.
            app.disk.flush();
        };
        let builder = Harness::builder()
            .with_size([1400.0, 1000.0])
            .with_max_steps(1)
            .renderer(WgpuTestRenderer::from_render_state(render_state));
        Self {
            harness: builder.build_ui_state(frame, None),
            folder,
        }
    }

    /// Ends the window as a crash would, and gives its folder.
    pub fn kill(self) -> tempfile::TempDir {
        drop(self.harness);
        self.folder
    }
}

/// Looking.
impl Window {
    /// Every name and value on show.
    pub fn texts(&self) -> Vec<String> {
        let nodes = self.harness.root().children_recursive();
        let texts = nodes.flat_map(|node| [node.accesskit_node().label(), node.value()]);
        let mut texts: Vec<String> = texts.flatten().collect();
        texts.dedup();
        texts
    }

    pub fn shows(&self, words: &str) -> bool {
        self.texts().iter().any(|text| text.contains(words))
    }

    /// Runs frames until `look` is content, and fails with its last complaint.
    #[track_caller]
    pub fn until(&mut self, mut look: impl FnMut(&mut Self) -> Result<(), String>) {
        let started = Instant::now();
        loop {
            self.harness.step();
            let Err(why) = look(self) else {
                return;
            };
            assert!(
                started.elapsed() < patience(),
                "{why}; the window shows {:?}",
                self.texts()
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// The same for a look that draws the window, which is slow.
    #[track_caller]
    pub fn until_drawn(&mut self, mut look: impl FnMut(&mut WindowHarness) -> Result<(), String>) {
        self.until(|window| {
            window.let_time_pass();
            look(&mut window.harness)
        });
    }

    fn let_time_pass(&mut self) {
        std::thread::sleep(Duration::from_millis(300));
        self.harness.run_steps(4);
    }

    #[track_caller]
    pub fn see(&mut self, words: &str) {
        self.until(|window| {
            window
                .shows(words)
                .then_some(())
                .ok_or(format!("no `{words}`"))
        });
    }

    /// The words get some time to appear, and then must go.
    #[track_caller]
    pub fn see_no(&mut self, words: &str) {
        self.let_time_pass();
        self.until(|window| {
            (!window.shows(words))
                .then_some(())
                .ok_or(format!("`{words}` stays"))
        });
    }

    #[track_caller]
    pub fn see_colour(&mut self, colour: [u8; 3]) {
        self.until_drawn(|harness| {
            let image = harness.render().unwrap();
            let is_shown = image.pixels().any(|pixel| pixel.0[..3] == colour);
            is_shown
                .then_some(())
                .ok_or(format!("no pixel is {colour:?}"))
        });
    }

    #[track_caller]
    pub fn wait_for(&mut self, name: &str) {
        self.until(|window| {
            let found = window.harness.query_all_by_label(name).next();
            found.map(drop).ok_or(format!("nothing is named `{name}`"))
        });
    }

    pub fn wait_for_task(&mut self) {
        self.until(|window| {
            window
                .state()
                .task
                .is_none()
                .then_some(())
                .ok_or("the task goes on".into())
        });
    }

    pub fn rect_of(&self, name: &str) -> egui::Rect {
        self.harness.get_all_by_label(name).last().unwrap().rect()
    }

    pub fn state(&self) -> &State {
        &self.harness.state().as_ref().unwrap().state
    }

    /// The text in the tab of this name.
    pub fn text_of(&self, name: &str) -> &str {
        let mut documents = self.state().workspace.as_ref().unwrap().tabs.documents();
        documents
            .find(|document| document.name() == name)
            .unwrap()
            .text()
    }
}

/// Acting.
impl Window {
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

    pub fn key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }

    pub fn write(&mut self, text: &str) {
        self.harness.event(egui::Event::Text(text.into()));
        self.harness.run_steps(2);
    }

    /// Replaces all the text of the field with this name.
    #[track_caller]
    pub fn fill(&mut self, name: &str, text: &str) {
        self.wait_for(name);
        self.harness.get_all_by_label(name).last().unwrap().focus();
        self.harness.run_steps(2);
        self.press(CTRL, Key::A);
        self.write(text);
    }

    #[track_caller]
    pub fn enter(&mut self, name: &str, text: &str) {
        self.fill(name, text);
        self.key(Key::Enter);
    }

    pub fn open_form(&mut self, kernel: &str) {
        self.click(&format!("Edit pass {kernel}"));
        self.harness.run_steps(3);
    }

    pub fn set_slider(&mut self, name: &str, value: &str) {
        let role = egui::accesskit::Role::SpinButton;
        self.harness.get_by_role_and_label(role, name).focus();
        self.harness.run_steps(2);
        self.answer(value);
    }

    /// Answers the prompt that is open.
    pub fn answer(&mut self, text: &str) {
        self.press(CTRL, Key::A);
        self.write(text);
        self.key(Key::Enter);
    }

    pub fn run_from_palette(&mut self, words: &str) {
        self.press(CTRL_SHIFT, Key::P);
        self.answer(words);
    }
}

/// Files in its folder.
impl Window {
    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().into()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn put(&self, name: &str, text: &str) {
        crate::data::write_bytes(self.path(name).as_ref(), text.as_bytes()).unwrap();
    }
}
