//! A comparison as one page that needs nothing else: no script, font or image from outside.

use super::compare::Comparison;
use super::export::Table;
use crate::model::units;
use html_escape::encode_quoted_attribute as escape;

const STYLE: &str = "\
    body{font:15px system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem;color-scheme:light dark}\
    table{border-collapse:collapse}td,th{padding:.3rem .7rem;border-bottom:1px solid #8884;text-align:left}\
    .n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\
    svg{width:100%;font-size:12px;fill:currentColor}h3{margin-bottom:.2rem}";
const COLOURS: [&str; 6] = [
    "#4e79a7", "#f28e2b", "#59a14f", "#b07aa1", "#76b7b2", "#e15759",
];

fn table(table: &Table) -> String {
    let row = |tag: &str, row: &[String]| {
        let cell = |(at, text): (usize, &String)| {
            format!(
                "<{tag}{}>{}</{tag}>",
                if table.is_numeric(at) { " class=n" } else { "" },
                escape(text)
            )
        };
        format!(
            "<tr>{}</tr>\n",
            row.iter().enumerate().map(cell).collect::<String>()
        )
    };
    format!(
        "<table>\n{}{}</table>\n",
        row("th", &table.header),
        table
            .rows
            .iter()
            .map(|cells| row("td", cells))
            .collect::<String>()
    )
}

/// A label, with a time and its interval.
type Bar = (String, Option<(f64, Option<[f64; 2]>)>);

/// A bar for each device, with a whisker where there is an interval.
fn chart(title: &str, bars: &[Bar]) -> String {
    const LEFT: f64 = 400.0;
    const WIDTH: f64 = 460.0;
    let most = bars
        .iter()
        .flat_map(|(_, bar)| *bar)
        .map(|(ns, interval)| interval.map_or(ns, |[_, high]| high))
        .fold(1.0, f64::max);
    let x = |ns: f64| LEFT + WIDTH * ns / most;
    let bar = |(at, (label, bar)): (usize, &Bar)| {
        let ((ns, interval), y) = ((*bar)?, 24 * at + 4);
        let whisker = interval.map(|[low, high]| {
            format!(
                "<path d='M{:.1} {}v10m0-5H{:.1}m0-5v10' fill='none' stroke='currentColor'/>",
                x(low),
                y + 4,
                x(high)
            )
        });
        Some(format!(
            "<text x='{}' y='{base}' text-anchor='end'>{}</text>\
             <rect x='{LEFT}' y='{y}' width='{:.1}' height='18' fill='{}'/>{}\
             <text x='{:.1}' y='{base}'>{}</text>\n",
            LEFT - 8.0,
            escape(label),
            x(ns) - LEFT,
            COLOURS[at % COLOURS.len()],
            whisker.unwrap_or_default(),
            x(interval.map_or(ns, |[_, high]| high)) + 6.0,
            units::duration(ns),
            base = y + 13,
        ))
    };
    let (title, bars, height) = (
        escape(title),
        bars.iter().enumerate().filter_map(bar).collect::<String>(),
        24 * bars.len() + 4,
    );
    format!(
        "<h3>{title}</h3>\n<svg viewBox='0 0 940 {height}' role='img' aria-label='{title}'>\n{bars}</svg>\n"
    )
}

pub fn report(comparison: &Comparison) -> String {
    let title = escape(&comparison.title);
    let mut page = format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<title>{title}</title>\n\
         <style>{STYLE}</style>\n<h1>{title}</h1>\n"
    );
    page += &table(&comparison.speed_table());
    page.extend(
        comparison
            .notes()
            .iter()
            .map(|note| format!("<p>{}</p>\n", escape(note))),
    );
    page += "<h2>Passes</h2>\n<p>Medians, with their 95% confidence intervals. Shorter is faster.</p>\n";
    for name in comparison.pass_names() {
        let bar = |timing: &super::bench::Timing| {
            timing
                .passes
                .iter()
                .find(|pass| pass.name == name)
                .map(|pass| (pass.stats.median_ns, Some(pass.stats.interval_ns)))
        };
        page += &chart(
            name,
            &comparison
                .measured()
                .map(|(row, measured)| (row.label(), bar(&measured.timing)))
                .collect::<Vec<_>>(),
        );
    }
    page += "<h2>Transfers</h2>\n";
    for (name, is_upload) in [("Upload", true), ("Readback", false)] {
        let ns = |timing: &super::bench::Timing| if is_upload { timing.upload_ns } else { timing.readback_ns } as f64;
        page += &chart(
            name,
            &comparison
                .measured()
                .map(|(row, measured)| (row.label(), Some((ns(&measured.timing), None))))
                .collect::<Vec<_>>(),
        );
    }
    if comparison.measured().count() > 1 {
        page += &format!(
            "<h2>Outputs</h2>\n<p>The largest errors against the reference device.</p>\n{}",
            table(&comparison.output_table())
        );
    }
    let mut about = Table::new([
        "Device",
        "Driver",
        "Timer",
        "Samples",
        "Parameters",
        "Source hash",
    ]);
    for (row, measured) in comparison.measured() {
        let timing = &measured.timing;
        let params = units::join(
            timing
                .params
                .iter()
                .map(|(name, value)| format!("{name} = {value}")),
            ", ",
        );
        about.rows.push(vec![
            row.label(),
            timing.driver.clone(),
            timing.timer.name().into(),
            timing.frame.samples.to_string(),
            params,
            timing.source_hash.clone(),
        ]);
    }
    format!(
        "{page}<h2>What was run</h2>\n{}<p>Made by clpad {}.</p>\n</html>\n",
        table(&about),
        env!("CARGO_PKG_VERSION")
    )
}
