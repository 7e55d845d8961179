//! A virtual screen, and the ways to use a real window on it: keys, and commands by their names.

use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

/// The window fills the screen.
const WIDTH: usize = 1400;
const HEIGHT: usize = 860;
const STATUS_BAR_HEIGHT: usize = 24;

pub type Rgb = [u8; 3];

pub struct Desktop {
    pub sandbox: Sandbox,
    _server: Running,
}

impl Desktop {
    pub fn new(mut sandbox: Sandbox) -> Self {
        let screen = format!("{WIDTH}x{HEIGHT}x24");
        let mut xvfb = sandbox.program("Xvfb");
        xvfb.args(["-displayfd", "1", "-noreset", "-screen", "0", &screen]);
        let mut server = Running(
            xvfb.stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let mut number = String::new();
        BufReader::new(server.0.stdout.take().unwrap())
            .read_line(&mut number)
            .unwrap();
        let runtime_folder = sandbox.path("").to_str().unwrap().into();
        sandbox
            .env
            .push(("DISPLAY".into(), format!(":{}", number.trim())));
        sandbox.env.push(("XDG_RUNTIME_DIR".into(), runtime_folder));
        Self {
            sandbox,
            _server: server,
        }
    }

    pub fn open_window(&self, args: &[&str]) -> Running {
        let mut clpad = self.sandbox.program(&self.sandbox.binary);
        let window = Running(
            clpad
                .env_remove("WAYLAND_DISPLAY")
                .args(args)
                .spawn()
                .unwrap(),
        );
        self.focus_window();
        window
    }

    pub fn focus_window(&self) {
        wait_for("the window", || {
            self.try_xdotool("search --onlyvisible --name clpad windowfocus")
                .then_some(())
        });
    }

    pub fn window_count(&self) -> usize {
        let search = ["search", "--onlyvisible", "--name", "clpad"];
        Printed::by(self.sandbox.program("xdotool").args(search))
            .stdout
            .lines()
            .count()
    }

    fn try_xdotool(&self, line: &str) -> bool {
        let mut xdotool = self.sandbox.program("xdotool");
        xdotool.args(shlex::split(line).unwrap());
        xdotool.output().unwrap().status.success()
    }

    pub fn xdotool(&self, line: &str) {
        assert!(self.try_xdotool(line), "{line}");
    }

    pub fn answer(&self, text: &str) {
        self.xdotool(&format!("type '{text}'"));
        self.xdotool("key Return");
    }

    /// Finds a command by its name in the palette, and runs it.
    pub fn run_command(&self, name: &str) {
        self.xdotool("key ctrl+shift+p");
        self.answer(name);
    }

    /// The editor is there.
    pub fn click_middle(&self) {
        self.xdotool(&format!(
            "mousemove {} {} sleep 0.5 click 1 sleep 0.7",
            WIDTH / 2,
            HEIGHT / 2
        ));
    }

    /// Row by row.
    fn pixels(&self) -> Vec<Rgb> {
        let mut xwd = self.sandbox.program("xwd");
        let dump = xwd.args(["-root", "-silent"]).output().unwrap().stdout;
        // With several kinds of window on the screen, as under Wine, xwd packs a row's pixels into 24 bits each.
        const BITS_PER_PIXEL_AT: usize = 47;
        let pixel_bytes = usize::from(dump[BITS_PER_PIXEL_AT] / 8);
        let rows = dump[dump.len() - WIDTH * HEIGHT * 4..].chunks(WIDTH * 4);
        let pixels = rows.flat_map(|row| row.chunks(pixel_bytes).take(WIDTH));
        pixels.map(|bgr| [bgr[2], bgr[1], bgr[0]]).collect()
    }

    pub fn save_picture(&self, path: &std::path::Path) {
        let colour = image::ColorType::Rgb8;
        image::save_buffer(
            path,
            self.pixels().as_flattened(),
            WIDTH as u32,
            HEIGHT as u32,
            colour,
        )
        .unwrap();
    }

    pub fn count_in_status_bar(&self, test: fn(Rgb) -> bool) -> usize {
        let pixels = self
            .pixels()
            .into_iter()
            .skip(WIDTH * (HEIGHT - STATUS_BAR_HEIGHT));
        pixels.filter(|pixel| test(*pixel)).count()
    }

    pub fn count(&self, test: fn(Rgb) -> bool) -> usize {
        self.pixels()
            .into_iter()
            .filter(|pixel| test(*pixel))
            .count()
    }

    /// Waits for at least this many such pixels, anywhere.
    #[track_caller]
    pub fn see(&self, what: &str, least: usize, test: fn(Rgb) -> bool) {
        wait_for(what, || (self.count(test) >= least).then_some(()));
    }
}
