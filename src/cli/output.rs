//! Where a command's words go: text for people, or one JSON object for programs.

use crate::engine::Control;
use crate::model::{Diagnostic, Error, ErrorKind, Result, Severity, limits};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Map, Value, json};
use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub struct Output {
    is_json: bool,
    fields: Map<String, Value>,
    warnings: Vec<Value>,
    printed: Arc<Mutex<String>>,
    bar: ProgressBar,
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

pub fn diagnostic_json(diagnostic: &Diagnostic) -> Value {
    let place = diagnostic.place.as_ref();
    json!({
        "severity": diagnostic.severity.name(),
        "message": diagnostic.message,
        "file": place.map(|place| &place.file),
        "line": place.map(|place| place.line),
        "column": place.map(|place| place.column),
        "help": diagnostic.help,
    })
}

pub fn error_json(error: &Error) -> Value {
    let diagnostics: Vec<Value> = error.diagnostics().iter().map(diagnostic_json).collect();
    let place = error
        .main
        .place
        .as_ref()
        .map(|place| format!("{place}: "))
        .unwrap_or_default();

    json!({
        "kind": error.kind.name(),
        "message": format!("{place}{}", error.with_help()),
        "diagnostics": diagnostics,
        "log": error.log,
    })
}

/// A reader that has gone away, as `head` does, is no error.
fn write(mut to: impl Write, text: &str) {
    let _ = to.write_all(text.as_bytes()).and_then(|()| to.flush());
}

impl Output {
    pub fn new(is_json: bool) -> Self {
        let style =
            ProgressStyle::with_template("{bar:24} {wide_msg}").expect("the template is valid");
        Self {
            is_json,
            fields: Map::new(),
            warnings: Vec::new(),
            printed: Arc::default(),
            bar: ProgressBar::new(1000).with_style(style),
        }
    }

    pub fn control(&self, timeout: Option<Duration>) -> Control {
        let (usual, is_json, printed, bar, other_bar) = (
            Control::default(),
            self.is_json,
            self.printed.clone(),
            self.bar.clone(),
            self.bar.clone(),
        );
        Control {
            build_timeout: timeout.unwrap_or(usual.build_timeout),
            frame_timeout: timeout.unwrap_or(usual.frame_timeout),
            printed: Arc::new(move |text| {
                let mut printed = printed.lock().expect("no holder panics");
                // The worker limits each request, and a sequence of frames is many requests.
                if printed.len() <= limits::PRINTED_BYTES {
                    printed.push_str(text);
                    if !is_json {
                        other_bar.finish_and_clear();
                        write(std::io::stdout(), text);
                    }
                }
            }),
            progress: Arc::new(move |what, part| {
                bar.set_position((1000.0 * part) as u64);
                bar.set_message(what.to_owned());
            }),
            ..usual
        }
    }

    /// A line for people.
    pub fn say(&self, text: impl std::fmt::Display) {
        if !self.is_json {
            self.bar.finish_and_clear();
            write(std::io::stdout(), &format!("{text}\n"));
        }
    }

    /// A remark that must not end up in a table that is piped elsewhere.
    pub fn aside(&self, text: impl std::fmt::Display) {
        if !self.is_json {
            self.bar
                .suspend(|| write(std::io::stderr(), &format!("{text}\n")));
        }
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

    /// Ends one result, and gives its exit code.
    pub fn finish(&mut self, result: Result<()>) -> u8 {
        self.bar.finish_and_clear();
        let mut object = Map::from_iter([("format".into(), json!(1))]);
        object.append(&mut self.fields);
        object.insert("warnings".into(), std::mem::take(&mut self.warnings).into());
        object.insert(
            "printed".into(),
            std::mem::take(&mut *self.printed.lock().expect("no holder panics")).into(),
        );
        if let Err(error) = &result {
            object.insert("error".into(), error_json(error));
            for diagnostic in &error.diagnostics() {
                self.aside(render(diagnostic));
            }
        }
        if self.is_json {
            write(std::io::stdout(), &format!("{}\n", Value::Object(object)));
        }
        result.map_or_else(|error| exit_code(error.kind), |()| 0)
    }
}
