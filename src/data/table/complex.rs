//! Complex numbers as `numpy.savetxt` writes them: `(1.0e+00+2.0e+00j)`.

/// The same table with two cells for each complex number; `None` unless every cell is one.
pub fn split_into_parts(text: &str) -> Option<String> {
    let is_separator = |c: char| c.is_whitespace() || c == ',' || c == ';';
    let mut table = String::new();
    for line in text.lines() {
        // A comment keeps its line, so that errors name the right row.
        if !line.starts_with('#') {
            for cell in line.split(is_separator).filter(|cell| !cell.is_empty()) {
                let (real, imaginary) = parts(cell)?;
                table += &format!("{real}\t{imaginary}\t");
            }
        }
        table.push('\n');
    }
    (!table.trim().is_empty()).then_some(table)
}

fn parts(cell: &str) -> Option<(&str, &str)> {
    let sum = cell.strip_prefix('(')?.strip_suffix("j)")?;
    let mut signs = sum.match_indices(['+', '-']).map(|(at, _)| at);
    let between = signs.find(|&at| at > 0 && !sum[..at].ends_with(['e', 'E']))?;
    Some(sum.split_at(between))
}
