//! A report as one page that needs nothing else: no script, font or image from outside.

use super::report::{BarChart, ChartBar, ReportBlock};
use super::table::{Table, TableCell};
use crate::model::units;
use html_escape::encode_quoted_attribute as escape;

const STYLE: &str = "\
    body{font:15px system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem;color-scheme:light dark}\
    table{border-collapse:collapse}td,th{padding:.3rem .7rem;border-bottom:1px solid #8884;text-align:left}\
    .n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}p{white-space:pre-line}\
    svg{width:100%;font-size:12px;fill:currentColor}h3{margin-bottom:.2rem}";
const COLOURS: [&str; 6] = [
    "#4e79a7", "#f28e2b", "#59a14f", "#b07aa1", "#76b7b2", "#e15759",
];

const CHART_WIDTH: usize = 940;
const LABEL_WIDTH: f64 = 400.0;
const LONGEST_BAR: f64 = 460.0;
const ROW_HEIGHT: usize = 24;

pub fn page(title: &str, blocks: &[ReportBlock]) -> String {
    let title = escape(title);
    let body: String = blocks.iter().map(block).collect();
    let version = env!("CARGO_PKG_VERSION");
    format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<title>{title}</title>\n\
         <style>{STYLE}</style>\n<h1>{title}</h1>\n{body}<p>Made by clpad {version}.</p>\n</html>\n"
    )
}

fn block(block: &ReportBlock) -> String {
    match block {
        ReportBlock::Heading(text) => format!("<h2>{}</h2>\n", escape(text)),
        ReportBlock::Paragraph(text) => format!("<p>{}</p>\n", escape(text)),
        ReportBlock::Table(rows) => table(rows),
        ReportBlock::Chart(bars) => chart(bars),
    }
}

fn table(table: &Table) -> String {
    let class_of = |column| {
        if table.is_numeric(column) {
            " class=n"
        } else {
            ""
        }
    };
    let classes: Vec<&str> = (0..table.header.len()).map(class_of).collect();
    let mut rows = table_row("th", &classes, table.header.iter().map(String::as_str));
    for row in &table.rows {
        rows += &table_row("td", &classes, row.iter().map(TableCell::as_str));
    }
    format!("<table>\n{rows}</table>\n")
}

fn table_row<'a>(tag: &str, classes: &[&str], cells: impl Iterator<Item = &'a str>) -> String {
    let cell = |(text, class)| format!("<{tag}{class}>{}</{tag}>", escape(text));
    let cells: String = cells.zip(classes).map(cell).collect();
    format!("<tr>{cells}</tr>\n")
}

fn chart(chart: &BarChart) -> String {
    let title = escape(&chart.title);
    let height = ROW_HEIGHT * chart.bars.len() + 4;
    let mut bars = String::new();
    for (row, bar) in chart.bars.iter().enumerate() {
        bars += &chart_row(bar, ROW_HEIGHT * row + 4, chart.longest_ns());
    }
    format!(
        "<h3>{title}</h3>\n\
         <svg viewBox='0 0 {CHART_WIDTH} {height}' role='img' aria-label='{title}'>\n{bars}</svg>\n"
    )
}

/// A label, a bar, a whisker where there is an interval, and the time.
fn chart_row(bar: &ChartBar, top: usize, longest_ns: f64) -> String {
    let x_of = |ns: f64| LABEL_WIDTH + LONGEST_BAR * ns / longest_ns;
    let baseline = top + 13;
    let mut row = format!(
        "<text x='{}' y='{baseline}' text-anchor='end'>{}</text>",
        LABEL_WIDTH - 8.0,
        escape(&bar.label)
    );
    row += &format!(
        "<rect x='{LABEL_WIDTH}' y='{top}' width='{:.1}' height='18' fill='{}'/>",
        x_of(bar.ns) - LABEL_WIDTH,
        COLOURS[bar.series % COLOURS.len()]
    );
    if let Some([low, high]) = bar.interval_ns {
        row += &format!(
            "<path d='M{:.1} {}v10m0-5H{:.1}m0-5v10' fill='none' stroke='currentColor'/>",
            x_of(low),
            top + 4,
            x_of(high)
        );
    }
    row += &format!(
        "<text x='{:.1}' y='{baseline}'>{}</text>\n",
        x_of(bar.end_ns()) + 6.0,
        units::duration(bar.ns)
    );
    row
}
