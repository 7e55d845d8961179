//! What every operation's result offers to the terminal, the window and files.

use super::table::{Table, markdown_text};
use crate::model::{Error, Result, units};

/// One part of a report for people.
#[derive(Clone, Debug)]
pub enum ReportBlock {
    Heading(String),
    Paragraph(String),
    Table(Table),
    Chart(BarChart),
}

/// Times side by side.
#[derive(Clone, Debug)]
pub struct BarChart {
    pub title: String,
    pub bars: Vec<ChartBar>,
}

#[derive(Clone, Debug)]
pub struct ChartBar {
    pub label: String,
    /// The same in every chart of a report, so that it can pick the colour.
    pub series: usize,
    pub ns: f64,
    pub interval_ns: Option<[f64; 2]>,
}

impl ChartBar {
    /// Where the bar ends, with its whisker.
    pub fn end_ns(&self) -> f64 {
        self.interval_ns.map_or(self.ns, |[_, high]| high)
    }
}

impl BarChart {
    /// The time that the chart's full width stands for.
    pub fn longest_ns(&self) -> f64 {
        self.bars.iter().map(ChartBar::end_ns).fold(1.0, f64::max)
    }
}

pub trait Report {
    fn title(&self) -> String;

    /// What the terminal shows.
    fn blocks(&self) -> Vec<ReportBlock>;

    /// The fields that `--json` prints.
    fn json(&self) -> serde_json::Value;

    /// The results in plain numbers, for a CSV file. `None` where they make no table.
    fn records(&self) -> Option<Table> {
        None
    }

    fn svg(&self) -> Result<String> {
        Err(Error::input("this report makes no plot").help("save it as .json"))
    }

    /// What a reader must know to judge the results.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Why the operation counts as failed, although it ran to its end.
    fn failure(&self) -> Option<Error> {
        None
    }

    /// The failure as an error, for a command to end with.
    fn result(&self) -> Result<()> {
        self.failure().map_or(Ok(()), Err)
    }

    /// What a page of its own shows below the title, the failure and the notes.
    fn page_blocks(&self) -> Vec<ReportBlock> {
        self.blocks()
    }

    /// The contents of a `.json` file.
    fn json_file(&self) -> serde_json::Value {
        let mut object = self.json();
        object["format"] = 1.into();
        object
    }
}

/// Blocks as plain text, which has no charts.
pub fn text(blocks: &[ReportBlock]) -> String {
    let render = |block: &ReportBlock| match block {
        ReportBlock::Heading(text) | ReportBlock::Paragraph(text) => Some(text.clone()),
        ReportBlock::Table(table) => Some(table.text()),
        ReportBlock::Chart(_) => None,
    };
    units::join(blocks.iter().filter_map(render), "\n\n")
}

/// Blocks as Markdown, which has no charts.
pub fn markdown(blocks: &[ReportBlock]) -> String {
    let render = |block: &ReportBlock| match block {
        ReportBlock::Heading(text) => Some(format!("## {}", markdown_text(text))),
        ReportBlock::Paragraph(text) => Some(units::join(text.lines().map(markdown_text), "\n")),
        ReportBlock::Table(table) => Some(table.markdown()),
        ReportBlock::Chart(_) => None,
    };
    units::join(blocks.iter().filter_map(render), "\n\n")
}
