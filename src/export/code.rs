//! Lines of code, and text that must stay text in them.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostLanguage {
    C,
    Python,
}

#[derive(Default)]
pub struct Code {
    pub text: String,
    depth: usize,
}

impl Code {
    pub fn line(&mut self, line: impl AsRef<str>) {
        let indent = if line.as_ref().is_empty() {
            0
        } else {
            4 * self.depth
        };
        self.text += &format!("{:indent$}{}\n", "", line.as_ref());
    }

    /// One empty line, unless a block has just begun.
    pub fn gap(&mut self) {
        if !["\n\n", "{\n", ":\n"]
            .iter()
            .any(|end| self.text.ends_with(end))
        {
            self.line("");
        }
    }

    pub fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.depth += 1;
    }

    /// Python's blocks have no `line` to close them.
    pub fn close(&mut self, line: Option<&str>) {
        self.depth -= 1;
        if let Some(line) = line {
            self.line(line);
        }
    }
}

/// A question mark is escaped too, since two start a trigraph.
pub fn c_string(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b'\n' => "\\n".into(),
        b' '..=b'~' => (byte as char).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

/// Python reads JSON's escapes alike.
pub fn python_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
