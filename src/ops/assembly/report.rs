//! Compiled code for the terminal and the window, and as JSON.

use crate::assembly::{self, DiffRow, Instruction, KernelCode, Occupancy, SourceLine};
use crate::model::Lines;

use crate::ops::report::{Report, ReportBlock};
use crate::source::SourceFile;

use serde_json::{Value, json};

/// A diff shows this many unchanged instructions on each side of a change.
const CONTEXT_ROWS: usize = 2;

#[derive(Clone, Debug)]
pub struct AssemblyReport {
    /// The device, or the chip and its compiler.
    pub target: String,
    pub files: Vec<SourceFile>,
    /// On NVIDIA a kernel may be here twice, as PTX and as SASS.
    pub kernels: Vec<KernelCode>,
    pub notes: Vec<String>,
    /// With these, the terminal shows only what has changed since.
    pub earlier: Option<Vec<KernelCode>>,
}

pub fn counterpart<'a>(others: &'a [KernelCode], code: &KernelCode) -> Option<&'a KernelCode> {
    others
        .iter()
        .find(|other| other.name == code.name && other.language == code.language)
}

/// How many instructions were added, and how many removed.
pub fn change_counts(rows: &[DiffRow]) -> [usize; 2] {
    let added = rows.iter().filter(|row| matches!(row, DiffRow::Added(_)));
    let removed = rows.iter().filter(|row| matches!(row, DiffRow::Removed(_)));
    [added.count(), removed.count()]
}

impl AssemblyReport {
    pub(super) fn new(target: String, files: Vec<SourceFile>) -> Self {
        Self {
            target,
            files,
            kernels: Vec::new(),
            notes: Vec::new(),
            earlier: None,
        }
    }

    /// Whether both are of the same sources, and have the same code.
    pub fn is_same_version(&self, other: &Self) -> bool {
        let texts =
            |report: &Self| Vec::from_iter(report.files.iter().map(|file| file.text.clone()));
        texts(self) == texts(other) && self.kernels == other.kernels
    }

    /// Notes each kernel whose code is another when no lines are asked for.
    pub(super) fn compare_with_plain_build(&mut self, plain: &[KernelCode]) {
        let mut changed = Vec::new();
        for code in &self.kernels {
            let differs = |plain: &&KernelCode| {
                !assembly::same_instructions(&plain.instructions, &code.instructions)
            };
            let Some(plain) = counterpart(plain, code).filter(differs) else {
                continue;
            };
            let name = format!("`{}` in {}", code.name, code.language.title());
            changed.push(match (code.instructions.len(), plain.instructions.len()) {
                (shown, run) if shown == run => {
                    format!("{name} has as many instructions, but not the same ones")
                }
                (shown, run) => {
                    format!("{name} has {shown} instructions here, and {run} when it runs")
                }
            });
        }
        if !changed.is_empty() {
            self.notes.push(format!(
                "asking for source lines changes the code: {}",
                changed.join("; ")
            ));
        }
    }

    /// As in `blur.cl:7  float sum = 0;`.
    fn source_text(&self, lines: &[Lines<'_>], source: SourceLine) -> Option<String> {
        let file = self.files.get(source.file)?;
        let code = file.text[lines[source.file].range(source.line as usize)?].trim();
        Some(format!(
            "{}:{}  {code}",
            file.path.file_name()?.to_string_lossy(),
            source.line
        ))
    }

    fn listing(
        &self,
        code: &KernelCode,
        rows: &[Option<DiffRow>],
        earlier: &[Instruction],
    ) -> String {
        let lines: Vec<Lines<'_>> = self
            .files
            .iter()
            .map(|file| Lines::new("", &file.text))
            .collect();
        let mut text = String::new();
        let mut shown_source = None;
        for row in rows {
            let (mark, instruction) = match *row {
                Some(DiffRow::Kept(index)) => (' ', &code.instructions[index]),
                Some(DiffRow::Added(index)) => ('+', &code.instructions[index]),
                Some(DiffRow::Removed(index)) => ('-', &earlier[index]),
                None => {
                    text += "    ⋮\n";
                    continue;
                }
            };
            if mark != '-' {
                text.extend(instruction.label.iter().map(|label| format!("{label}:\n")));
                if std::mem::replace(&mut shown_source, instruction.source) != instruction.source {
                    let source = instruction
                        .source
                        .and_then(|source| self.source_text(&lines, source));
                    text += &format!("  ; {}\n", source.as_deref().unwrap_or("no line"));
                }
            }
            text += &format!("{mark}   {}\n", instruction.text);
        }
        text.trim_end().into()
    }

    fn kernel_blocks(&self, code: &KernelCode) -> Vec<ReportBlock> {
        let mut head = format!(
            "kernel {} in {}: {}",
            code.name,
            code.language.title(),
            code.summary()
        );
        head.extend(
            code.resources
                .occupancy
                .map(|occupancy| format!("\n{}", occupancy.text())),
        );
        let listing = match self
            .earlier
            .as_deref()
            .and_then(|earlier| counterpart(earlier, code))
        {
            Some(earlier) => {
                let rows = assembly::diff(&earlier.instructions, &code.instructions);
                let [added, removed] = change_counts(&rows);
                head += &format!(
                    "\nBefore: {}\n{added} added, {removed} removed",
                    earlier.summary()
                );
                self.listing(code, &near_changes(&rows), &earlier.instructions)
            }
            None => {
                head.extend(
                    self.earlier
                        .as_ref()
                        .map(|_| "\nThe earlier file does not have this kernel in this language"),
                );
                let all = (0..code.instructions.len()).map(DiffRow::Kept).map(Some);
                self.listing(code, &Vec::from_iter(all), &[])
            }
        };
        let parts = [head, listing].into_iter().filter(|text| !text.is_empty());
        parts.map(ReportBlock::Paragraph).collect()
    }

    fn instruction_json(&self, instruction: &Instruction) -> Value {
        let file = instruction
            .source
            .and_then(|source| self.files.get(source.file));
        json!({
            "text": instruction.text,
            "file": file.map(|file| file.path.to_string_lossy()),
            "line": instruction.source.map(|source| source.line),
            "label": instruction.label,
        })
    }

    fn kernel_json(&self, code: &KernelCode) -> Value {
        let resources = &code.resources;
        let earlier = self
            .earlier
            .as_deref()
            .and_then(|earlier| counterpart(earlier, code));
        let change = earlier.map(|earlier| {
            change_counts(&assembly::diff(&earlier.instructions, &code.instructions))
        });
        json!({
            "name": code.name,
            "language": code.language.name(),
            "local": code.local_size,
            "registers": resources.registers,
            "scalar_registers": resources.scalar_registers,
            "spill_bytes": resources.spill_bytes,
            "private_bytes": resources.private_bytes,
            "local_bytes": resources.local_bytes,
            "occupancy": resources.occupancy.map(occupancy_json),
            "change": change.map(|[added, removed]| json!({ "added": added, "removed": removed })),
            "instructions": Value::from_iter(code.instructions.iter().map(|each| self.instruction_json(each))),
        })
    }
}

fn occupancy_json(occupancy: Occupancy) -> Value {
    match occupancy {
        Occupancy::Warps {
            warps,
            most,
            group_items,
            limit,
        } => json!({
            "share": warps as f64 / most as f64,
            "warps": warps,
            "max_warps": most,
            "group_items": group_items,
            "limited_by": limit.map(|limit| limit.name()),
        }),
        Occupancy::WavesPerSimd(waves) => json!({ "waves_per_simd": waves }),
    }
}

/// The changes and what is around them. `None` stands for a stretch that is left out between two.
fn near_changes(rows: &[DiffRow]) -> Vec<Option<DiffRow>> {
    let is_near = |index: usize| {
        let around =
            &rows[index.saturating_sub(CONTEXT_ROWS)..rows.len().min(index + CONTEXT_ROWS + 1)];
        around.iter().any(|row| !matches!(row, DiffRow::Kept(_)))
    };
    let mut shown: Vec<_> = (0..rows.len())
        .map(|index| is_near(index).then_some(rows[index]))
        .collect();
    shown.dedup();
    shown.pop_if(|last| last.is_none());
    shown.into_iter().skip_while(Option::is_none).collect()
}

impl Report for AssemblyReport {
    fn title(&self) -> String {
        format!("Compiled code for {}", self.target)
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let kernels = self
            .kernels
            .iter()
            .flat_map(|code| self.kernel_blocks(code));
        [ReportBlock::Paragraph(self.title())]
            .into_iter()
            .chain(kernels)
            .collect()
    }

    fn json(&self) -> Value {
        let kernels = self.kernels.iter().map(|code| self.kernel_json(code));
        json!({ "target": self.target, "kernels": Value::from_iter(kernels), "notes": self.notes })
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
