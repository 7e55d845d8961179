//! What the debugger found.

use super::question::{Focus, ItemTarget, LaunchFilter};
use super::replay::LaunchRun;
use crate::engine::{Compiled, Prepared};
use crate::model::{Diagnostic, Place, Severity, coordinates, units};
use crate::trace::{Detail, EarlyStop, Effect, EffectKind, Parting, Recording};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct DebugReport {
    pub device: String,
    pub prepared: Arc<Prepared>,
    pub run: LaunchRun,
    /// Its global ids.
    pub item: [u64; 3],
    pub local_id: [u32; 3],
    pub local_size: [u32; 3],
    pub detail: Detail,
    pub recording: Arc<Recording>,
    /// The step that answers the question.
    pub focus: usize,
    pub fidelity: Fidelity,
    /// Whether the replay gave other values than the run that the question was about.
    pub differs_from_view: bool,
    /// How many of the first frames the replay did not run.
    pub frames_left_out: u64,
    /// Why this work-item was chosen, where that needs saying.
    pub remark: Option<String>,
    pub writers: Option<Writers>,
    pub comparison: Option<Box<Comparison>>,
}

/// How the recorded launch's outputs compare with a plain launch's.
#[derive(Clone, Debug, PartialEq)]
pub enum Fidelity {
    Identical,
    /// In these resources.
    Differs(Vec<String>),
    /// The plain kernel was not run, because of this work-item.
    OutOfBounds([u64; 3]),
    Endless([u64; 3]),
}

#[derive(Clone, Debug)]
pub struct Writers {
    pub element: String,
    /// Oldest first. The last is the one that was asked for.
    pub list: Vec<Writer>,
    /// Whether there may be earlier ones in the same frame.
    pub is_partial: bool,
}

#[derive(Clone, Debug)]
pub struct Writer {
    pub run: LaunchRun,
    pub item: [u64; 3],
    /// Which of its statements wrote.
    pub step: u32,
}

/// The same work-item on a second device.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub other: DebugReport,
    pub parting: Option<Parting>,
    /// The first parting that is more than rounding.
    pub beyond_tolerance: Option<Parting>,
    /// The first step at which they run other lines, or touch other places.
    pub paths: Option<Parting>,
}

impl Writer {
    pub fn target(&self) -> ItemTarget {
        ItemTarget {
            focus: Focus::Write(self.step),
            ..ItemTarget::new(LaunchFilter::exactly(&self.run), self.item)
        }
    }

    pub fn text(&self) -> String {
        format!(
            "work-item {} of {}",
            self.run.item_text(self.item),
            self.run.text()
        )
    }
}

impl Writers {
    /// Whether other work-items of the last writer's launch wrote it too.
    pub fn is_contended(&self) -> bool {
        self.list.last().is_some_and(|last| {
            let mut others = self.list.iter();
            others.any(|other| other.run.position == last.run.position && other.item != last.item)
        })
    }
}

impl DebugReport {
    /// What records the same work-item again.
    pub fn target(&self) -> ItemTarget {
        ItemTarget {
            detail: self.detail,
            ..ItemTarget::new(LaunchFilter::exactly(&self.run), self.item)
        }
    }

    pub fn heading(&self) -> String {
        format!(
            "Work-item {} of {}",
            self.run.item_text(self.item),
            self.run.text()
        )
    }

    /// The recorded work-item's place in its group, counted along the first axis first.
    pub fn number_in_group(&self) -> usize {
        let [x, y, z] = self.local_id.map(|id| id as usize);
        let [width, height, _] = self.local_size.map(|size| size as usize);
        (z * height + y) * width + x
    }

    /// The global ids of a work-item of the same group, counted along the first axis first.
    pub fn item_in_group(&self, number: usize) -> [u64; 3] {
        let local_id = coordinates(number as u64, self.local_size.map(u64::from));
        [0, 1, 2].map(|axis| {
            self.item[axis]
                .wrapping_sub(self.local_id[axis].into())
                .wrapping_add(local_id[axis])
        })
    }

    pub fn path(&self, file: u32) -> &Path {
        let files = &self.program().bundle.files;
        files
            .get(file as usize)
            .map_or(Path::new(""), |file| &file.path)
    }

    /// As in `blur.cl:12`.
    pub fn line_text(&self, file: u32, line: u32) -> String {
        format!(
            "{}:{line}",
            self.path(file).file_name().unwrap_or_default().display()
        )
    }

    pub fn step_text(&self, step: usize) -> String {
        let span = self.recording.span(step);
        self.line_text(span.file, span.start.line)
    }

    pub fn place(&self, step: usize) -> Option<Place> {
        self.program().bundle.place_of(self.recording.span(step))
    }

    /// Why the work-item did not run to its end.
    pub fn stop(&self) -> Option<Diagnostic> {
        let item = self.run.item_text(self.item);
        let (message, help) = match self.recording.stop.as_ref()? {
            EarlyStop::OutOfBounds(access) => (
                format!("work-item {item} {access}"),
                "the debugger stopped it before this access",
            ),
            EarlyStop::StepLimit => (
                format!(
                    "work-item {item} was stopped after {} steps",
                    self.recording.total
                ),
                "a loop may never end; if it is only long, raise the step limit (--step-limit)",
            ),
        };
        Some(Diagnostic {
            place: self.place(self.recording.step_count() - 1),
            ..Diagnostic::new(Severity::Warning, message).help(help)
        })
    }

    /// What the statement that made a NaN or an infinity took in, each once.
    pub fn origin_operands(&self) -> Vec<Effect> {
        let Some(origin) = self.recording.origin else {
            return Vec::new();
        };
        let parts = self
            .recording
            .parts_of_statement(self.recording.start_of_statement(origin));
        let mut operands: Vec<Effect> = Vec::new();
        let parts = parts.take_while(|&part| part <= origin);
        for effect in parts.flat_map(|part| self.recording.effects(part)) {
            let is_new = operands.iter().all(|known| known.text() != effect.text());
            if effect.kind == EffectKind::Operand && is_new {
                operands.push(effect);
            }
        }
        operands
    }

    /// The answer to the question, in a sentence.
    pub fn finding(&self) -> Option<String> {
        if let Some(origin) = self.recording.origin {
            let operands = units::join(self.origin_operands().iter().map(Effect::text), ", ");
            let from = if operands.is_empty() {
                String::new()
            } else {
                format!(", from {operands}")
            };
            return Some(format!(
                "{} first makes a NaN or an infinity{from}",
                self.step_text(origin)
            ));
        }
        let comparison = self.comparison.as_ref()?;
        let Some(parting) = &comparison.parting else {
            return Some("This work-item's steps and values are the same on both devices".into());
        };
        let mut text = format!(
            "The devices part at {}",
            self.parting_text(parting, &comparison.other)
        );
        let mut told = parting.step;
        for (later, words) in [
            (
                &comparison.beyond_tolerance,
                "They first differ by more than rounding",
            ),
            (&comparison.paths, "Their paths part"),
        ] {
            if let Some(later) = later.as_ref().filter(|later| later.step > told) {
                text += &format!(
                    ". {words} at {}",
                    self.parting_text(later, &comparison.other)
                );
                told = later.step;
            }
        }
        Some(text)
    }

    fn parting_text(&self, parting: &Parting, other: &Self) -> String {
        let [here, there] = [self, other].map(|report| report.step_text(parting.step));
        if here != there {
            return format!("{here}, where the second runs {there}");
        }
        let values = parting.values.iter().map(|(name, pair)| {
            let [own, other] = pair
                .each_ref()
                .map(|value| value.as_ref().map_or("absent".into(), ToString::to_string));
            format!("{name} is {own} and {other}")
        });
        format!("{here}: {}", units::join(values, "; "))
    }

    /// What a reader must know to trust the recording.
    pub fn caveats(&self) -> Vec<String> {
        let recording = &self.recording;
        let mut notes = Vec::new();
        if recording.kept < recording.total {
            let last = recording.skipped + recording.kept.saturating_sub(1);
            notes.push(format!(
                "The recording keeps steps {} to {last} of {}.",
                recording.skipped, recording.total
            ));
        }
        notes.extend(self.fidelity_note());
        if self.frames_left_out > 0 {
            notes.push(format!(
                "The {} before this one were left out of the replay, since it gave the view's values without them. \
                 Whatever it reads of earlier frames has its first value.",
                units::count(self.frames_left_out, "frame")
            ));
        }
        if self.differs_from_view {
            notes.push(
                "A replay from the reset gives other values than the view has. \
                 The mouse or a parameter changed while it played, or the result depends on timing."
                    .into(),
            );
        }
        if let Some(writers) = self
            .writers
            .as_ref()
            .filter(|writers| writers.is_contended())
        {
            notes.push(format!(
                "Several work-items of one launch wrote `{}`. Unless barriers order them, another may be last in the next run.",
                writers.element
            ));
        }
        let other = self.comparison.iter().filter_map(|comparison| {
            Some(format!(
                "On {}: {}",
                comparison.other.device,
                comparison.other.fidelity_note()?
            ))
        });
        notes.extend(other);
        notes
    }

    fn fidelity_note(&self) -> Option<String> {
        let (item, fault) = match &self.fidelity {
            Fidelity::Identical => return None,
            Fidelity::Differs(names) => {
                return Some(format!(
                    "The recorded run's `{}` differs from a plain run's, so its values may too. \
                     The usual causes are a race, the order of atomics, an unset variable, fast math, \
                     and multiply-adds that the compiler fuses in only one of the runs.",
                    names.join("`, `")
                ));
            }
            Fidelity::OutOfBounds(item) => (item, "goes out of bounds"),
            Fidelity::Endless(item) => {
                (item, "reaches the step limit, so the others were cut short")
            }
        };
        let is_told = *item == self.item || self.recording.stop.is_some();
        (!is_told).then(|| {
            format!(
                "Work-item {} {fault}. The recording was not compared with a plain run.",
                self.run.item_text(*item)
            )
        })
    }
}

impl DebugReport {
    /// The program whose files its lines are in.
    pub fn program(&self) -> &Compiled {
        self.prepared.program_of(self.run.id)
    }
}
