//! Where a command's words go: text for people, or one JSON object for programs.

use super::stdout::Stdout;
use crate::engine::Control;
use crate::model::{Diagnostic, ErrorKind, Result, Severity, limits, units};
use crate::ops::json::{diagnostic_json, error_json};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Map, Value, json};
use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const BAR_STEPS: u64 = 1000;

pub struct Output {
    pub stdout: Stdout,
    is_json: bool,
    /// Whether the JSON also has what a person would be shown.
    keeps_text: bool,
    fields: Map<String, Value>,
    warnings: Vec<Value>,
    printed: Arc<Mutex<String>>,
    bar: ProgressBar,
    /// Set once the last result has been finished.
    final_code: Option<u8>,
}

pub fn exit_code(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Check => 1,
        ErrorKind::Input | ErrorKind::Limit => 2,
        ErrorKind::Build => 3,
        ErrorKind::Device | ErrorKind::Crash | ErrorKind::Timeout | ErrorKind::Cancelled => 4,
    }
}

fn render(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message));
    if let Some(place) = &diagnostic.place {
        let snippet = Snippet::source(&place.excerpt)
            .line_start(place.line)
            .path(&place.file);
        group =
            group.element(snippet.annotation(AnnotationKind::Primary.span(place.marked.clone())));
    }
    let help = diagnostic
        .help
        .iter()
        .map(|help| Group::with_title(Level::HELP.primary_title(help)));
    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if has_colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    }
    .render(&[group].into_iter().chain(help).collect::<Vec<_>>())
    .replace("\n |\n", "\n")
}

impl Output {
    pub fn new(is_json: bool) -> Self {
        let style =
            ProgressStyle::with_template("{bar:24} {wide_msg}").expect("the template is valid");
        Self {
            stdout: Stdout::default(),
            is_json,
            keeps_text: false,
            fields: Map::new(),
            warnings: Vec::new(),
            printed: Arc::default(),
            bar: ProgressBar::new(BAR_STEPS).with_style(style),
            final_code: None,
        }
    }

    /// For the Python package, which shows the results itself.
    pub fn for_serving() -> Self {
        Self {
            keeps_text: true,
            bar: ProgressBar::hidden(),
            ..Self::new(true)
        }
    }

    pub fn keep_text(&mut self, text: &str) {
        if self.keeps_text {
            self.record(json!({ "text": text }));
        }
    }

    /// A control that shows progress, and passes on what kernels print.
    pub fn control(&self, timeout: Option<Duration>) -> Control {
        let usual = Control::default();
        let bar = self.bar.clone();
        Control {
            build_timeout: timeout.unwrap_or(usual.build_timeout),
            frame_timeout: timeout.unwrap_or(usual.frame_timeout),
            printed: Arc::new(self.kernel_printer()),
            progress: Arc::new(move |what, part| {
                bar.set_position((BAR_STEPS as f32 * part) as u64);
                bar.set_message(what.to_owned());
            }),
            ..usual
        }
    }

    /// For news of a wait. It is printed with `--json` too, where nothing else would show that clpad is alive.
    pub fn announcer(&self) -> impl Fn(&str) + use<> {
        let bar = self.bar.clone();
        move |text| drop(bar.suspend(|| writeln!(std::io::stderr(), "{text}")))
    }

    fn kernel_printer(&self) -> impl Fn(&str) + use<> {
        let printed = self.printed.clone();
        let bar = self.bar.clone();
        let stdout = (!self.is_json).then(|| self.stdout.clone());
        move |text| {
            let mut printed = printed.lock().expect("no holder panics");
            // The worker limits each request, and a sequence of frames is many requests.
            if printed.len() > limits::PRINTED_BYTES {
                return;
            }
            printed.push_str(text);
            if let Some(stdout) = &stdout {
                bar.finish_and_clear();
                stdout.write(text);
            }
        }
    }

    /// A line for people.
    pub fn say(&self, text: impl std::fmt::Display) {
        if !self.is_json {
            self.bar.finish_and_clear();
            self.stdout.write(&format!("{text}\n"));
        }
    }

    /// A remark that must not end up in a table that is piped elsewhere.
    pub fn aside(&self, text: impl std::fmt::Display) {
        if !self.is_json {
            self.write_to_stderr(text);
        }
    }

    /// A failure to write here cannot be reported anywhere.
    fn write_to_stderr(&self, text: impl std::fmt::Display) {
        let _ = self.bar.suspend(|| writeln!(std::io::stderr(), "{text}"));
    }

    pub fn warn(&mut self, diagnostic: &Diagnostic) {
        self.warnings.push(diagnostic_json(diagnostic));
        self.aside(render(diagnostic));
    }

    /// Adds an object's fields to the JSON.
    pub fn record(&mut self, fields: impl serde::Serialize) {
        if let Ok(Value::Object(fields)) = serde_json::to_value(fields) {
            self.fields.extend(fields);
        }
    }

    /// Says that the result which was last finished is the command's last.
    pub fn end_with(&mut self, code: u8) {
        self.final_code = Some(code);
    }

    /// Ends one result, and gives its exit code.
    pub fn finish(&mut self, result: Result<()>) -> u8 {
        if let Some(code) = self.final_code {
            return code;
        }
        self.bar.finish_and_clear();
        let mut object = self.take_json();
        if let Err(error) = &result {
            object.insert("error".into(), error_json(error));
            for diagnostic in &error.diagnostics() {
                self.aside(render(diagnostic));
            }
            if self.keeps_text {
                object["error"]["text"] =
                    units::join(error.diagnostics().iter().map(render), "\n").into();
            }
        }
        if self.is_json {
            self.stdout.write(&format!("{}\n", Value::Object(object)));
        }
        let delivered = self.stdout.check();
        if let Err(error) = &delivered {
            self.write_to_stderr(render(&error.main));
        }
        match result.and(delivered) {
            Ok(()) => 0,
            Err(error) => exit_code(error.kind),
        }
    }

    fn take_json(&mut self) -> Map<String, Value> {
        let printed = std::mem::take(&mut *self.printed.lock().expect("no holder panics"));
        let mut object = Map::from_iter([("format".into(), json!(1))]);
        object.append(&mut self.fields);
        object.insert("warnings".into(), std::mem::take(&mut self.warnings).into());
        object.insert("printed".into(), printed.into());
        object
    }
}
