//! Quantities in words, the same in the terminal and the window.

use std::fmt::Display;

/// Three significant digits, without an exponent.
pub fn rounded(value: f64) -> String {
    let decimals = match value.abs() {
        v if v >= 99.95 || v == 0.0 => 0,
        v if v >= 9.995 => 1,
        v if v >= 0.9995 => 2,
        v => (2.0 - v.log10().floor()).min(9.0) as usize,
    };
    format!("{value:.decimals$}")
}

pub fn duration(ns: f64) -> String {
    match ns {
        ns if ns >= 999.5e6 => format!("{} s", rounded(ns / 1e9)),
        ns if ns >= 999.5e3 => format!("{} ms", rounded(ns / 1e6)),
        ns if ns >= 999.5 => format!("{} µs", rounded(ns / 1e3)),
        ns => format!("{ns:.0} ns"),
    }
}

pub fn bytes(count: u64) -> String {
    let power = (count.max(1).ilog2() / 10).min(4);
    let unit = 1 << (10 * power);
    let name = ["bytes", "KiB", "MiB", "GiB", "TiB"][power as usize];
    match count % unit {
        0 if count == 1 => "1 byte".into(),
        0 => format!("{} {name}", count / unit),
        _ => format!("{} {name}", rounded(count as f64 / unit as f64)),
    }
}

/// "65536", or "16.8 M" from a million on.
pub fn quantity(count: u64) -> String {
    let count_of = |unit: f64| rounded(count as f64 / unit);
    match count as f64 {
        large if large >= 999.5e9 => format!("{} T", count_of(1e12)),
        large if large >= 999.5e6 => format!("{} G", count_of(1e9)),
        large if large >= 1e6 => format!("{} M", count_of(1e6)),
        _ => count.to_string(),
    }
}

/// A share from 0 to 1. Only all is "100%", and only none is "0%".
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        nearly_all if nearly_all >= 99.5 && share < 1.0 - 1e-9 => "99%".into(),
        some if some > 0.0 && some <= 0.5 => "<1%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// "1 element", "2 elements", "2 passes".
pub fn count(n: impl Display, noun: &str) -> String {
    match n.to_string() {
        n if n == "1" => format!("1 {noun}"),
        n if noun.ends_with('s') || noun.ends_with("ch") => format!("{n} {noun}es"),
        n => format!("{n} {noun}s"),
    }
}

pub fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(separator)
}

/// "640 × 480".
pub fn extent<T: Display>(axes: impl IntoIterator<Item = T>) -> String {
    join(axes, " × ")
}

/// Up to six significant digits, for summaries of data.
pub fn brief(value: f64) -> String {
    significant(value, 6)
}

/// Whole digits are never rounded away, since zeros in their place would look exact.
pub fn significant(value: f64, digits: usize) -> String {
    let digits = if value.abs() < 1e9 {
        digits.max(value.abs().log10() as usize + 1)
    } else {
        digits
    };
    let short: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if short != 0.0 && !(1e-4..1e9).contains(&short.abs()) {
        format!("{short:e}")
    } else {
        short.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_read_naturally() {
        assert_eq!(duration(312_345.0), "312 µs");
        assert_eq!(duration(999_700.0), "1.00 ms");
        assert_eq!(bytes(49152), "48 KiB");
        assert_eq!(bytes(1_500_000), "1.43 MiB");
        assert_eq!(count(2, "launch"), "2 launches");
        assert_eq!(rounded(0.012345), "0.0123");
        assert_eq!(
            [brief(1_234_567.0), significant(-12_345.25, 4), brief(0.0)],
            ["1234567", "-12345", "0"]
        );
        assert_eq!(brief(1.23456789e-7), "1.23457e-7");
    }
}
