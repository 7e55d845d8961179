//! Reads a page of the manual as the steps that a reader takes.

pub enum Step<'a> {
    /// Any block after a line such as "File: `tone.cl`".
    WriteFile { name: &'a str, text: &'a str },
    /// A `$` line of a `console` block, with the output below it.
    Example {
        command: String,
        shown: Vec<&'a str>,
    },
    /// A line of an `sh` block, which shows no output.
    Command(&'a str),
    /// Any block after a line `<!-- not run: REASON -->`.
    NotRun { reason: &'a str },
}

pub fn steps(page: &str) -> Vec<Step<'_>> {
    let prose_and_blocks: Vec<&str> = page.split("```").collect();
    let mut steps = Vec::new();
    for pair in prose_and_blocks.chunks_exact(2) {
        let lead_in = pair[0].trim_end().lines().last().unwrap_or_default();
        let (language, text) = pair[1].split_once('\n').unwrap();
        if let Some(name) = lead_in.strip_prefix("File: ") {
            let name = name.trim_matches('`');
            steps.push(Step::WriteFile { name, text });
        } else if let Some(reason) = lead_in.strip_prefix("<!-- not run: ") {
            steps.push(Step::NotRun { reason });
        } else if language == "console" {
            steps.extend(examples(text));
        } else if language == "sh" {
            steps.extend(text.lines().map(Step::Command));
        }
    }
    steps
}

fn examples(block: &str) -> Vec<Step<'_>> {
    let mut lines = block.lines().peekable();
    let mut examples = Vec::new();
    while let Some(line) = lines.next() {
        let first_line = line.strip_prefix("$ ");
        let mut command = first_line
            .expect("a console block starts with `$ `")
            .to_owned();
        while command.ends_with('\\') {
            command = format!("{command}\n{}", lines.next().unwrap());
        }
        let shown = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("$ "))).collect();
        examples.push(Step::Example { command, shown });
    }
    examples
}
