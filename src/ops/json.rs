//! Errors and diagnostics as `--json` prints them.

use crate::model::{Diagnostic, Error};
use serde_json::{Value, json};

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
    let message = match &error.main.place {
        Some(place) => format!("{place}: {}", error.with_help()),
        None => error.with_help(),
    };
    json!({
        "kind": error.kind.name(),
        "message": message,
        "diagnostics": diagnostics,
        "log": error.log,
    })
}
