//! A recording for the terminal, and as JSON.

use super::replay::LaunchRun;
use super::report::{DebugReport, Fidelity};
use crate::model::{Lines, Number, units};
use crate::ops::report::{Report, ReportBlock};
use crate::ops::table::{Table, TableCell};
use crate::protocol::Stage;
use crate::trace::{self, EarlyStop, Effect, EffectKind, Parting};
use serde_json::{Map, Value, json};

/// The terminal shows this many steps from the start, and as many up to the one in focus or the end.
const STEPS_SHOWN: usize = 60;
const WRITERS_SHOWN: usize = 8;
const LONGEST_CODE: usize = 56;

impl LaunchRun {
    pub fn json(&self) -> Value {
        let frame = match self.position.stage {
            Stage::Once => None,
            Stage::Frame(frame) => Some(frame),
        };
        let rounds = &self.operation.rounds;
        json!({ "pass": self.pass, "frame": frame, "round": rounds.last().unwrap_or(&0), "rounds": rounds })
    }
}

/// JSON has no NaN and no infinity, so those are text.
fn value_json(value: &trace::RecordedValue) -> Value {
    match value {
        trace::RecordedValue::Unknown => Value::Null,
        trace::RecordedValue::Number(_, Number::Int(number)) => json!(number),
        trace::RecordedValue::Number(_, Number::Big(number)) => json!(number),
        trace::RecordedValue::Number(_, Number::Float(number)) if number.is_finite() => {
            json!(number)
        }
        trace::RecordedValue::Number(..) | trace::RecordedValue::Pointer(_) => {
            json!(value.to_string())
        }
        trace::RecordedValue::Truth(holds) => json!(holds),
        trace::RecordedValue::Vector(items) | trace::RecordedValue::Array(items) => {
            items.iter().map(value_json).collect()
        }
        trace::RecordedValue::Struct(fields) => {
            let fields = fields
                .iter()
                .map(|(name, field)| (name.clone(), value_json(field)));
            Value::Object(fields.collect())
        }
    }
}

fn effects_json<'a>(effects: impl Iterator<Item = &'a Effect>) -> Map<String, Value> {
    effects
        .map(|effect| (effect.name.clone(), value_json(&effect.value)))
        .collect()
}

impl DebugReport {
    /// A statement that calls a function is listed where it ends, unless it sets something before the call.
    fn is_listed(&self, step: usize, effects: &[Effect]) -> bool {
        let waits_for_call =
            self.recording.is_interrupted(step) && !effects.iter().any(Effect::sets);
        !waits_for_call && !self.recording.is_end(step)
    }

    fn line_json(&self, step: usize) -> Value {
        let span = self.recording.span(step);
        json!({ "file": self.path(span.file).to_string_lossy(), "line": span.start.line })
    }

    fn step_json(&self, step: usize) -> Option<Value> {
        let recording = &self.recording;
        let effects = recording.effects(step);
        if !self.is_listed(step, &effects) {
            return None;
        }
        let mut object = self.line_json(step);
        object["function"] = recording.function(step).into();
        object["set"] = effects_json(effects.iter().filter(|effect| effect.sets())).into();
        let parts = recording.parts_of_statement(recording.start_of_statement(step));
        let so_far: Vec<Effect> = parts
            .take_while(|&part| part <= step)
            .flat_map(|part| recording.effects(part))
            .collect();
        let read = effects_json(
            so_far
                .iter()
                .filter(|effect| effect.kind == EffectKind::Reads),
        );
        if !read.is_empty() {
            object["read"] = read.into();
        }
        for effect in &effects {
            match effect.kind {
                EffectKind::Tests => object["condition"] = value_json(&effect.value),
                EffectKind::Returns => object["returns"] = value_json(&effect.value),
                _ => {}
            }
        }
        Some(object)
    }

    fn parting_json(&self, parting: &Parting, other: &Self) -> Value {
        let values = parting.values.iter().map(|(name, pair)| {
            (
                name.clone(),
                pair.iter()
                    .map(|value| value.as_ref().map(value_json))
                    .collect(),
            )
        });
        let mut object = self.line_json(parting.step);
        object["lines"] =
            json!([self, other].map(|report| report.recording.span(parting.step).start.line));
        object["values"] = Value::Object(values.collect());
        object
    }

    fn stop_json(&self) -> Option<Value> {
        let mut object = self.line_json(self.recording.step_count() - 1);
        object["message"] = self.stop()?.message.into();
        object["reason"] = match self.recording.stop.as_ref()? {
            EarlyStop::OutOfBounds(_) => "out-of-bounds".into(),
            EarlyStop::StepLimit => "step-limit".into(),
        };
        Some(object)
    }

    fn add_answer_json(&self, object: &mut Value) {
        if let Some(origin) = self.recording.origin {
            object["origin"] = self.line_json(origin);
            object["origin"]["operands"] = effects_json(self.origin_operands().iter()).into();
        }
        if let Some(writers) = &self.writers {
            let list = writers.list.iter().map(|writer| {
                let mut object = writer.run.json();
                object["item"] = json!(writer.item);
                object
            });
            object["element"] = json!(writers.element);
            object["writers"] = list.collect();
        }
        if let Some(comparison) = &self.comparison {
            let other = &comparison.other;
            let parting = |parting: &Option<Parting>| {
                parting
                    .as_ref()
                    .map(|parting| self.parting_json(parting, other))
            };
            object["devices"] = json!([self.device, other.device]);
            object["parting"] = json!(parting(&comparison.parting));
            object["paths"] = json!(parting(&comparison.paths));
            object["beyond_tolerance"] = json!(parting(&comparison.beyond_tolerance));
        }
    }

    fn steps_table(&self) -> Table {
        let recording = &self.recording;
        let count = recording.step_count();
        let end = if self.focus == 0 {
            count
        } else {
            count.min(self.focus + STEPS_SHOWN / 4)
        };
        let files = &self.program().bundle.files;
        let lines: Vec<Lines<'_>> = files
            .iter()
            .map(|file| Lines::new("", &file.text))
            .collect();
        let code = |step: usize| {
            let span = recording.span(step);
            let range = lines
                .get(span.file as usize)?
                .range(span.start.line as usize)?;
            Some(shortened(files[span.file as usize].text[range].trim()))
        };
        let mut table = Table::new(["Step", "Line", "Code", "Values"]);
        let mut next = 0;
        let first = 0..STEPS_SHOWN.min(end);
        let last = end.saturating_sub(STEPS_SHOWN).max(first.end)..end;
        for step in first.chain(last).filter(|&step| !recording.is_end(step)) {
            if step > next {
                table.push(["…", "", "", ""].map(String::from));
            }
            next = step + 1;
            let indent = "  ".repeat(recording.depth(step));
            table.push([
                TableCell::number(recording.number(recording.start_of_statement(step))),
                self.step_text(step).into(),
                (indent + &code(step).unwrap_or_default()).into(),
                self.values_text(step).into(),
            ]);
        }
        if next + 1 < count {
            table.push(["…", "", "", ""].map(String::from));
        }
        table
    }

    /// What a step set or tested, and then what it read.
    fn values_text(&self, step: usize) -> String {
        let effects = self.recording.effects(step);
        let texts = |is_wanted: fn(EffectKind) -> bool| {
            let wanted = effects.iter().filter(|effect| is_wanted(effect.kind));
            units::join(wanted.map(Effect::text), ", ")
        };
        let done = texts(|kind| !matches!(kind, EffectKind::Reads | EffectKind::Operand));
        match texts(|kind| kind == EffectKind::Reads) {
            read if read.is_empty() => done,
            read => format!("{done}  (read {read})").trim_start().into(),
        }
    }

    fn writers_text(&self) -> Option<String> {
        let writers = self.writers.as_ref()?;
        let (_, earlier) = writers.list.split_last()?;
        let mut text = format!(
            "It last wrote `{}` at {}.",
            writers.element,
            self.step_text(self.focus)
        );
        if !earlier.is_empty() {
            text += " Before that, latest first:";
        }
        for writer in earlier.iter().rev().take(WRITERS_SHOWN) {
            text += &format!("\n  {}", writer.text());
        }
        if earlier.len() > WRITERS_SHOWN || writers.is_partial {
            text += "\n  …";
        }
        Some(text)
    }
}

fn shortened(code: &str) -> String {
    match code.char_indices().nth(LONGEST_CODE) {
        Some((end, _)) => format!("{}…", &code[..end]),
        None => code.into(),
    }
}

impl Report for DebugReport {
    fn title(&self) -> String {
        format!("{}, on {}", self.heading(), self.device)
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let identical = (self.fidelity == Fidelity::Identical)
            .then(|| "The recorded run's outputs are identical to a plain run's.".to_owned());
        let finding = self.finding().map(|finding| finding + ".");
        let closing = [self.remark.clone(), self.writers_text(), finding, identical];
        let mut closing: Vec<String> = closing.into_iter().flatten().collect();
        closing.extend(self.caveats());
        let mut blocks = vec![
            ReportBlock::Heading(self.title()),
            ReportBlock::Table(self.steps_table()),
        ];
        if !closing.is_empty() {
            blocks.push(ReportBlock::Paragraph(closing.join("\n")));
        }
        blocks
    }

    fn json(&self) -> Value {
        let recording = &self.recording;
        let arguments = recording.arguments(0).into_iter();
        let arguments: Map<_, _> = arguments
            .map(|argument| (argument.name, value_json(&argument.value)))
            .collect();
        let mut object = self.run.json();
        object["device"] = json!(self.device);
        object["item"] = json!(self.item);
        object["local_id"] = json!(self.local_id);
        object["local_size"] = json!(self.local_size);
        object["arguments"] = arguments.into();
        object["steps"] = (0..recording.step_count())
            .filter_map(|step| self.step_json(step))
            .collect();
        object["window"] =
            json!({ "first": recording.skipped, "kept": recording.kept, "total": recording.total });
        object["stopped"] = json!(self.stop_json());
        object["identical"] = match self.fidelity {
            Fidelity::Identical => true.into(),
            Fidelity::Differs(_) => false.into(),
            Fidelity::OutOfBounds(_) | Fidelity::Endless(_) => Value::Null,
        };
        object["notes"] = self.remark.iter().cloned().chain(self.caveats()).collect();
        self.add_answer_json(&mut object);
        object
    }
}
