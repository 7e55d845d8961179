//! Reading the values of flags.

use crate::engine::ProbeRequest;
use crate::model::Override;
use crate::ops::saves::SaveTarget;
use crate::ops::sweep::SweepAxis;
use std::time::Duration;

fn pair(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() && !value.is_empty() => {
            Ok((name.trim().into(), value.into()))
        }
        _ => Err("write a name, `=` and a value".into()),
    }
}

pub fn save_target(text: &str) -> Result<SaveTarget, String> {
    pair(text).map(|(resource, path)| SaveTarget { resource, path })
}

pub fn assignment(text: &str) -> Result<Override, String> {
    pair(text).map(|(name, value)| Override { name, value })
}

/// `A..B`, `A..`, `..B`, or the one launch `A`.
pub fn launch_range(text: &str) -> Result<std::ops::Range<u64>, String> {
    let number = |text: &str, if_empty: u64| match text.trim() {
        "" => Some(if_empty),
        digits => digits.parse().ok(),
    };
    let range = match text.split_once("..") {
        Some((start, end)) => number(start, 0).zip(number(end, u64::MAX)),
        None => text
            .trim()
            .parse()
            .ok()
            .map(|only: u64| (only, only.saturating_add(1))),
    };
    let range = range
        .map(|(start, end)| start..end)
        .filter(|range| !range.is_empty());
    range.ok_or_else(|| "write it as 3..5, which takes launches 3 and 4".into())
}

pub fn sweep_axis(text: &str) -> Result<SweepAxis, String> {
    SweepAxis::parse(text).map_err(|error| error.with_help())
}

pub fn work_item(text: &str) -> Result<[u64; 3], String> {
    crate::ops::debug::parse_item(text)
        .ok_or_else(|| "write one to three ids, as in 17 or 3,4".into())
}

/// A path may hold a colon, and so may an expression. The first number between two colons is the line.
pub fn probe(text: &str) -> Result<ProbeRequest, String> {
    let parts = text.match_indices(':').find_map(|(at, _)| {
        let (line, expression) = text[at + 1..].split_once(':')?;
        Some(ProbeRequest {
            file: text[..at].into(),
            line: line.trim().parse().ok()?,
            expression: expression.trim().into(),
            pass: None,
        })
    });
    parts.ok_or_else(|| "write it as in blur.cl:12:sum".into())
}

pub fn tolerance(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite() && *value >= 0.0)
        .ok_or_else(|| "give a number, 0 or more".into())
}

pub fn percent(text: &str) -> Result<f64, String> {
    tolerance(text.trim_end_matches('%')).map(|percent| percent / 100.0)
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 3.2e7;
    let seconds = tolerance(text.trim_end_matches('s'))
        .ok()
        .filter(|seconds| *seconds > 0.0)
        .ok_or("give a number of seconds above 0")?;
    Ok(Duration::from_secs_f64(seconds.min(YEAR)))
}
