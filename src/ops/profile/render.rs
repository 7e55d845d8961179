//! A profile for the terminal and the window, and as JSON.

use super::findings::Finding;
use super::metric::LineMetric;
use super::report::ProfileReport;
use crate::data::Array;
use crate::model::{Layout, Place, Scalar, Space, units};
use crate::ops::report::{Report, ReportBlock};
use crate::ops::table::{Table, TableCell};
use crate::trace::profile::hardware::{self, BANK_BYTES, BANKS, SECTOR_BYTES};
use crate::trace::profile::{AccessFigures, LineFigures};
use serde_json::{Value, json};
use std::path::Path;

const LONGEST_CODE: usize = 60;
/// The fields of a line in JSON, and the columns of CSV.
const LINE_FIELDS: [&str; 11] = [
    "file",
    "line",
    "runs",
    "active",
    "load_bytes",
    "store_bytes",
    "coalescing",
    "bank_ways",
    "flops",
    "sectors",
    "bank_turns",
];

fn unless_zero(count: u64, text: fn(u64) -> String) -> TableCell {
    if count == 0 {
        TableCell::Empty
    } else {
        TableCell::Number(text(count))
    }
}

fn place_text(place: &Place) -> String {
    let name = Path::new(&place.file).file_name().unwrap_or_default();
    format!("{}:{}", name.to_string_lossy(), place.line)
}

impl Finding {
    /// As in `blur.cl:7`.
    pub fn place_text(&self) -> String {
        self.place.as_ref().map(place_text).unwrap_or_default()
    }

    fn json(&self) -> Value {
        json!({
            "kind": self.kind.name(),
            "file": self.place.as_ref().map(|place| &place.file),
            "line": self.place.as_ref().map(|place| place.line),
            "value": self.value,
            "message": format!("{}: {}", self.kind.title(), self.message),
            "advice": self.advice,
        })
    }
}

impl ProfileReport {
    pub fn place(&self, file: u32, line: u32) -> Option<Place> {
        self.program()
            .bundle
            .place(file as usize, line as usize, None)
    }

    /// The number alone where all the lines are in one file.
    pub fn line_text(&self, line: &LineFigures) -> String {
        let is_one_file = self
            .profile
            .lines
            .iter()
            .all(|other| other.file == line.file);
        let place = self.place(line.file, line.line).filter(|_| !is_one_file);
        place.map_or(line.line.to_string(), |place| place_text(&place))
    }

    pub fn code(&self, line: &LineFigures) -> String {
        let place = self.place(line.file, line.line);
        place.map_or(String::new(), |place| place.excerpt.trim().into())
    }

    pub fn is_sampled(&self) -> bool {
        self.coverage.is_sampled(&self.grid)
    }

    pub fn subject_text(&self) -> String {
        let sizes = |sizes: [u64; 3]| units::extent(&sizes[..self.grid.axes]);
        let chooser = if self.run.sizes.local.is_some() {
            ""
        } else {
            ", as the driver chooses"
        };
        format!(
            "Profile of {} on {}: {} work-items in groups of {}{chooser}",
            self.run.text(),
            self.device,
            sizes(self.grid.global),
            sizes(self.grid.local),
        )
    }

    /// What the figures are, and what they rest on.
    pub fn method_text(&self) -> String {
        let model = format!(
            "These are counts from the source and a model of a GPU with {} lanes, not hardware counters or times.",
            self.lanes
        );
        let all = self.grid.group_count();
        let counted = self.coverage.sample.groups.len() as u64;
        let logged = self.coverage.logged_groups;
        let mut sample = match (counted == all, logged == counted) {
            (true, true) => "Every work-group was counted".into(),
            (true, false) => {
                format!("All {all} work-groups were counted; lanes and addresses are from {logged}")
            }
            (false, true) => format!("They are scaled up from {counted} of {all} work-groups"),
            (false, false) => {
                format!(
                    "They are scaled up from {counted} of {all} work-groups; lanes and addresses are from {logged}"
                )
            }
        };
        if self.coverage.is_thinned {
            sample += ", with the addresses of only some rounds of long loops";
        }
        format!("{model} {sample}.")
    }

    pub fn totals_text(&self) -> String {
        let totals = &self.profile.totals;
        let about = if self.is_sampled() { "about " } else { "" };
        let mut text = format!(
            "It asks for {} of global memory, of which {about}{} are distinct.",
            units::bytes(totals.load_bytes + totals.store_bytes),
            units::bytes(totals.distinct_bytes()),
        );
        if totals.flops > 0 {
            text += &format!(
                " It does {} floating-point operations",
                units::quantity(totals.flops)
            );
            if totals.distinct_bytes() > 0 {
                let intensity = totals.flops as f64 / totals.distinct_bytes() as f64;
                text += &format!(
                    ", {} for each distinct byte",
                    units::significant(intensity, 3)
                );
            }
            text += ".";
        }
        text
    }

    pub fn work_text(&self) -> String {
        match self.work.spread {
            (least, _, most) if least == most => {
                format!("Each work-item runs {}.", units::count(most, "statement"))
            }
            (least, mean, most) => {
                let mean = units::significant(mean, 3);
                format!(
                    "A work-item runs from {least} to {most} statements, and {mean} on average."
                )
            }
        }
    }

    /// How many statements each counted work-item ran.
    pub fn work_array(&self) -> Array {
        let shape = vec![self.work.height, self.work.width];
        Array {
            layout: Layout::new(Scalar::U32.into(), shape, None).expect("the map is in memory"),
            bytes: bytemuck::cast_slice(&self.work.steps).to_vec(),
        }
    }

    fn lines_table(&self) -> Table {
        let mut table = Table::new(
            [
                &["Line"][..],
                &LineMetric::ALL.map(LineMetric::title),
                &["Code"],
            ]
            .concat(),
        );
        for line in &self.profile.lines {
            let mut code = self.code(line);
            if let Some((end, _)) = code.char_indices().nth(LONGEST_CODE) {
                code.replace_range(end.., "…");
            }
            let name = TableCell::Number(self.line_text(line));
            let cells = LineMetric::ALL.map(|metric| {
                metric
                    .text(line)
                    .map_or(TableCell::Empty, TableCell::Number)
            });
            table.push([name].into_iter().chain(cells).chain([code.into()]));
        }
        table.without_empty_columns()
    }

    pub fn memory_table(&self) -> Table {
        let mut table = Table::new(["Memory", "Loaded", "Distinct", "Stored", "Distinct"]);
        for memory in &self.profile.memories {
            let [loaded, stored] = memory
                .asked_bytes
                .map(|bytes| unless_zero(bytes, units::bytes));
            let [mut read, written] = memory
                .distinct_bytes
                .map(|bytes| unless_zero(bytes, units::bytes));
            if memory.is_read_by_sampler {
                read = TableCell::Number(format!("about {read}"));
            }
            table.push([memory.name.as_str().into(), loaded, read, stored, written]);
        }
        table.without_empty_columns()
    }

    pub fn no_findings_text(&self) -> String {
        format!("No findings for a {}.", self.advice.name().to_uppercase())
    }

    fn findings_text(&self) -> String {
        let text = |(finding, rank): (&Finding, usize)| {
            format!(
                "{rank}. {}, at {}\n   {}\n   {}",
                finding.kind.title(),
                finding.place_text(),
                finding.message,
                finding.advice
            )
        };
        match &self.findings[..] {
            [] => self.no_findings_text(),
            findings => units::join(findings.iter().zip(1..).map(text), "\n"),
        }
    }

    /// What the costliest run of an access took.
    pub fn access_text(&self, access: &AccessFigures) -> String {
        let bundle = &access.costliest;
        let cost = match access.space {
            Space::Local => format!("{} on the banks", units::count(bundle.cost, "turn")),
            _ => format!(
                "{} of {SECTOR_BYTES} bytes",
                units::count(bundle.cost, "sector")
            ),
        };
        format!(
            "Its costliest run takes {cost} for {}, in the bundle of work-item {}",
            units::count(bundle.lanes.len(), "lane"),
            self.run.item_text(bundle.first_item),
        )
    }

    /// `line` is a number, or as in `blur.cl:7`.
    pub fn is_on_line(&self, access: &AccessFigures, line: &str) -> bool {
        let place = self.program().bundle.place_of(access.span);
        place.is_some_and(|place| line == place.line.to_string() || line == place_text(&place))
    }

    fn address_blocks(&self, access: &AccessFigures) -> [ReportBlock; 2] {
        let is_local = access.space == Space::Local;
        let mut table = Table::new([
            "Lane",
            "Offset",
            "Bytes",
            if is_local { "Bank" } else { "Sector" },
        ]);
        for (lane, bytes) in &access.costliest.lanes {
            let unit = match is_local {
                true => hardware::units_of(bytes, BANK_BYTES).start % BANKS,
                false => hardware::units_of(bytes, SECTOR_BYTES).start,
            };
            table.push(
                [*lane as u64, bytes.start, bytes.end - bytes.start, unit].map(TableCell::number),
            );
        }
        let title = format!(
            "`{}` on line {}. {}:",
            access.text,
            access.span.start.line,
            self.access_text(access)
        );
        [ReportBlock::Paragraph(title), ReportBlock::Table(table)]
    }

    fn file_json(&self, file: u32) -> Value {
        let file = self.program().bundle.files.get(file as usize);
        json!(file.map(|file| file.path.to_string_lossy()))
    }

    /// In the order of [`LINE_FIELDS`].
    fn line_values(&self, line: &LineFigures) -> [Value; 11] {
        [
            self.file_json(line.file),
            json!(line.line),
            json!(line.runs),
            json!(line.active),
            json!(line.load_bytes),
            json!(line.store_bytes),
            json!(line.coalescing),
            json!(line.bank_ways),
            json!(line.flops),
            json!(line.sectors.round() as u64),
            json!(line.bank_turns.round() as u64),
        ]
    }

    fn access_json(&self, access: &AccessFigures) -> Value {
        let lanes = access.costliest.lanes.iter();
        let lanes = lanes.map(|(lane, bytes)| json!({ "lane": lane, "offset": bytes.start, "bytes": bytes.end - bytes.start }));
        json!({
            "file": self.file_json(access.span.file),
            "line": access.span.start.line,
            "text": access.text,
            "memory": access.memory,
            "space": access.space.name(),
            "loads": access.loads,
            "stores": access.stores,
            "atomic": access.is_atomic,
            "requests": access.requests.round() as u64,
            "cost": access.cost.round() as u64,
            "least_cost": access.least_cost.round() as u64,
            "costliest": { "first_item": access.costliest.first_item, "lanes": Value::from_iter(lanes) },
        })
    }

    fn totals_json(&self) -> Value {
        let totals = &self.profile.totals;
        json!({
            "statements": totals.steps,
            "load_bytes": totals.load_bytes,
            "store_bytes": totals.store_bytes,
            "distinct_load_bytes": totals.distinct_load_bytes,
            "distinct_store_bytes": totals.distinct_store_bytes,
            "flops": totals.flops,
            "double_flops": totals.double_flops,
        })
    }
}

impl Report for ProfileReport {
    fn title(&self) -> String {
        format!("Profile on {}", self.device)
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let mut blocks = vec![
            ReportBlock::Paragraph(self.subject_text()),
            ReportBlock::Table(self.lines_table()),
        ];
        if !self.profile.memories.is_empty() {
            blocks.push(ReportBlock::Table(self.memory_table()));
        }
        blocks.push(ReportBlock::Paragraph(format!(
            "{}\n{}",
            self.totals_text(),
            self.work_text()
        )));
        for access in &self.profile.accesses {
            if self
                .lines_with_addresses
                .iter()
                .any(|line| self.is_on_line(access, line))
            {
                blocks.extend(self.address_blocks(access));
            }
        }
        blocks.push(ReportBlock::Paragraph(self.findings_text()));
        blocks.push(ReportBlock::Paragraph(
            self.method_text().replace(". ", ".\n"),
        ));
        blocks
    }

    fn json(&self) -> Value {
        let line_json =
            |line| Value::from_iter(LINE_FIELDS.into_iter().zip(self.line_values(line)));
        let (least, mean, most) = self.work.spread;
        let mut object = self.run.json();
        object["device"] = json!(self.device);
        object["kernel"] = json!(self.prepared.plan().launches[self.run.id].kernel.value);
        object["global"] = json!(self.grid.global[..self.grid.axes]);
        object["local"] = json!(self.grid.local[..self.grid.axes]);
        object["lanes"] = json!(self.lanes);
        object["advice_for"] = json!(self.advice.name());
        object["sampled"] = json!(self.is_sampled());
        object["sample"] = json!({
            "groups": self.grid.group_count(),
            "counted_groups": self.coverage.sample.groups.len(),
            "logged_groups": self.coverage.logged_groups,
            "thinned": self.coverage.is_thinned,
            "cut_short": self.coverage.cut_short_at.is_some(),
        });
        object["lines"] = self.profile.lines.iter().map(line_json).collect();
        object["accesses"] = self
            .profile
            .accesses
            .iter()
            .map(|access| self.access_json(access))
            .collect();
        object["totals"] = self.totals_json();
        object["work"] = json!({ "min": least, "mean": mean, "max": most });
        object["findings"] = self.findings.iter().map(Finding::json).collect();
        object["method"] = json!(self.method_text());
        object["notes"] = json!(self.notes());
        object
    }

    fn records(&self) -> Option<Table> {
        let cell = |value: Value| match value {
            Value::Null => TableCell::Empty,
            Value::String(text) => text.into(),
            number => TableCell::number(number),
        };
        let mut table = Table::new(LINE_FIELDS);
        for line in &self.profile.lines {
            table.push(self.line_values(line).map(cell));
        }
        Some(table)
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(limit) = self.coverage.cut_short_at {
            notes.push(format!(
                "work-items were stopped after about {} statements, so the amounts are too low and only the percentages \
                 hold; a smaller size gives both",
                units::quantity(limit.into())
            ));
        }
        if self.coverage.may_overcount {
            notes.push(
                "the work-groups take their work from a counter, so the sampled ones may have done the others' too, \
                 and the amounts may be too high; a smaller launch is counted whole"
                    .into(),
            );
        }
        let bundle = &self.program().bundle;
        if let Some(place) = self.profile.stray.and_then(|span| bundle.place_of(span)) {
            notes.push(format!(
                "{} goes out of bounds; `clpad debug` shows where",
                place_text(&place)
            ));
        }
        notes
    }
}
