//! The latest lines that kernels printed.

const MOST_LINES: usize = 20_000;
/// Text without line breaks goes on in a new line after this many bytes.
const LONGEST_JOINED_LINE: usize = 400;

#[derive(Default)]
pub struct PrintedLines(Vec<String>);

impl PrintedLines {
    /// Each keeps its line break.
    pub fn lines(&self) -> &[String] {
        &self.0
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn append(&mut self, text: &str) {
        let is_open =
            |line: &&mut String| !line.ends_with('\n') && line.len() < LONGEST_JOINED_LINE;
        for piece in text.split_inclusive('\n') {
            match self.0.last_mut().filter(is_open) {
                Some(last) => last.push_str(piece),
                None => self.0.push(piece.into()),
            }
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_LINES));
    }
}
