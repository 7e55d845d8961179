//! Lines of words, as people type them for a shell on this system.

/// `None` if a quote is not closed.
pub fn split(line: &str) -> Option<Vec<String>> {
    match cfg!(windows) {
        true => shlex::split(&keep_backslashes(line)),
        false => shlex::split(line),
    }
}

/// For a command that the user is to type.
pub fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || r"\/:._-".contains(letter);
    match cfg!(windows) {
        true if word.chars().all(is_plain) => word.into(),
        // A last backslash would escape the quote.
        true if word.ends_with('\\') => format!("\"{word}\\\""),
        true => format!("\"{word}\""),
        false => shlex::try_quote(word).map_or(word.into(), Into::into),
    }
}

/// On Windows a backslash parts the folders of a path, and escapes only a double quote.
fn keep_backslashes(line: &str) -> String {
    let mut escaped = String::new();
    let mut open_quote = None;
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        escaped.push(letter);
        match (letter, open_quote) {
            ('\\', None | Some('"')) => escaped.push(letters.next_if_eq(&'"').unwrap_or('\\')),
            ('"' | '\'', None) => open_quote = Some(letter),
            _ if Some(letter) == open_quote => open_quote = None,
            _ => {}
        }
    }
    escaped
}

#[test]
fn a_windows_path_keeps_its_backslashes() {
    let line = r#"-I C:\a\n "\\box\b c" 'D:\e' -DS=\"x\""#;
    let words = ["-I", r"C:\a\n", r"\\box\b c", r"D:\e", r#"-DS="x""#];
    assert_eq!(shlex::split(&keep_backslashes(line)).unwrap(), words);
}
