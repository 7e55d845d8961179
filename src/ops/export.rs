//! Results as tables, for the terminal, the window and files. Users' text stays text in each form.

use super::baseline::BaselineComparison;
use super::bench::{PassTiming, Timing};
use super::peak::Peak;
use crate::analysis::Stats;
use crate::model::units;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<S: Into<String>>(header: impl IntoIterator<Item = S>) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    pub fn without_empty_columns(mut self) -> Self {
        let used: Vec<bool> = (0..self.header.len())
            .map(|at| self.rows.iter().any(|row| !row[at].is_empty()))
            .collect();
        for row in self.rows.iter_mut().chain([&mut self.header]) {
            let mut used = used.iter();
            row.retain(|_| used.next() == Some(&true));
        }
        self
    }

    /// Whether a column holds quantities, which line up on the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        column > 0
            && self.rows.iter().all(|row| {
                row[column].is_empty()
                    || row[column].starts_with(|c: char| c.is_ascii_digit())
                        && row[column].len() < 24
            })
    }

    pub fn text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table
            .load_preset(comfy_table::presets::NOTHING)
            .set_header(&self.header)
            .add_rows(&self.rows);
        for (at, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if self.is_numeric(at) {
                column.set_cell_alignment(comfy_table::CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }

    pub fn markdown(&self) -> String {
        let line = |row: &Vec<String>| {
            format!(
                "| {} |\n",
                units::join(row.iter().map(|cell| markdown_text(cell)), " | ")
            )
        };
        let rule = (0..self.header.len())
            .map(|at| if self.is_numeric(at) { "---:" } else { "---" }.into())
            .collect();
        [&self.header, &rule]
            .into_iter()
            .chain(&self.rows)
            .map(line)
            .collect()
    }

    /// A cell that a spreadsheet would run as a formula gets a leading apostrophe.
    pub fn csv(&self) -> String {
        let defuse = |cell: &String| match cell.starts_with(['=', '+', '-', '@', '\t', '\r'])
            && cell.parse::<f64>().is_err()
        {
            true => format!("'{cell}"),
            false => cell.clone(),
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in [&self.header].into_iter().chain(&self.rows) {
            writer
                .write_record(row.iter().map(defuse))
                .expect("rows have the header's length");
        }
        String::from_utf8_lossy(&writer.into_inner().expect("writing to memory cannot fail"))
            .into_owned()
    }
}

pub fn markdown_text(text: &str) -> String {
    let escaped = |c: char| {
        "\\|`*_[]<>&"
            .contains(c)
            .then_some('\\')
            .into_iter()
            .chain([if c.is_control() { ' ' } else { c }])
    };
    text.chars().flat_map(escaped).collect()
}

/// The passes and then the frame.
fn timing_rows(timing: &Timing) -> impl Iterator<Item = (&str, Stats, Option<&PassTiming>)> {
    timing
        .passes
        .iter()
        .map(|pass| (pass.name.as_str(), pass.stats, Some(pass)))
        .chain([("frame", timing.frame, None)])
}

pub fn timing_table(
    timing: &Timing,
    peak: Option<&Peak>,
    against: Option<&BaselineComparison>,
) -> Table {
    let mut table = Table::new([
        "Pass",
        "Median",
        "95% interval",
        "Spread",
        "Minimum",
        "Samples",
        "Launches",
        "GB/s",
        "GFLOP/s",
        "Of peak",
        "Baseline",
    ]);
    let loops = timing.passes.iter().any(|pass| pass.launches > 1);
    for (name, stats, pass) in timing_rows(timing) {
        let change = against.and_then(|against| match pass {
            Some(_) => against
                .passes
                .iter()
                .find(|other| other.name == name)
                .map(|other| other.change),
            None => Some(against.frame),
        });
        table.rows.push(vec![
            name.into(),
            units::duration(stats.median_ns),
            stats.interval_ns.map(units::duration).join(" – "),
            units::duration(stats.spread_ns),
            units::duration(stats.min_ns),
            stats.samples.to_string(),
            pass.filter(|_| loops)
                .map(|pass| pass.launches.to_string())
                .unwrap_or_default(),
            pass.and_then(|pass| pass.gb_per_s)
                .map(units::rounded)
                .unwrap_or_default(),
            pass.and_then(|pass| pass.gflop_per_s)
                .map(units::rounded)
                .unwrap_or_default(),
            pass.zip(peak.filter(|peak| peak.applies_to(timing)))
                .and_then(|(pass, peak)| peak.share(pass))
                .map(|(share, of)| format!("{:.0}% of {of}", 100.0 * share))
                .unwrap_or_default(),
            change.map(|change| change.text()).unwrap_or_default(),
        ]);
    }
    table.without_empty_columns()
}

/// The same in plain numbers, with what was timed on each row.
pub fn timing_records(timing: &Timing) -> Table {
    const HEADER: &str = "pass kernel median_ns low_ns high_ns spread_ns min_ns samples launches gb_per_s gflop_per_s \
                          timer device driver source_hash params";
    let mut table = Table::new(HEADER.split(' '));
    for (name, stats, pass) in timing_rows(timing) {
        let times = [
            stats.median_ns,
            stats.interval_ns[0],
            stats.interval_ns[1],
            stats.spread_ns,
            stats.min_ns,
        ]
        .map(|ns| Some(ns.round()));
        let rest = [
            Some(stats.samples as f64),
            pass.map(|pass| pass.launches as f64),
            pass.and_then(|pass| pass.gb_per_s),
            pass.and_then(|pass| pass.gflop_per_s),
        ];
        let numbers = times
            .into_iter()
            .chain(rest)
            .map(|number| number.map(|number| number.to_string()).unwrap_or_default());
        let params = units::join(
            timing
                .params
                .iter()
                .map(|(name, value)| format!("{name}={value}")),
            " ",
        );
        let about = [
            timing.timer.name().into(),
            timing.device.clone(),
            timing.driver.clone(),
            timing.source_hash.clone(),
            params,
        ];
        table.rows.push(
            [
                name.into(),
                pass.map(|pass| pass.kernel.clone()).unwrap_or_default(),
            ]
            .into_iter()
            .chain(numbers)
            .chain(about)
            .collect(),
        );
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let table = Table {
            header: vec!["a".into(), "b".into()],
            rows: vec![vec!["=1|<b>,\"".into(), "-2".into()]],
        };
        assert_eq!(table.csv(), "a,b\n\"'=1|<b>,\"\"\",-2\n");
        assert!(table.markdown().ends_with("| =1\\|\\<b\\>,\" | -2 |\n"));
    }
}
