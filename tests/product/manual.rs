//! The manual's examples run as written, and print what the manual shows.
//!
//! Each page runs from top to bottom in one empty folder. `page` says which blocks are examples,
//! and `output` what may differ.

mod output;
mod page;

use crate::support::*;
use page::Step;
use std::path::Path;

/// Pages in which every `sh` block is checked too.
const FIRST_PAGES: [&str; 2] = ["README.md", "docs/tutorial.md"];

/// Commands that would build clpad or start these tests again. `scripts/run` has its own test below.
const BUILD_COMMANDS: [&str; 3] = [
    "scripts/run",
    "scripts/test",
    "cargo install --locked --path .",
];

/// A sandbox with clpad and NumPy's Python on its PATH, and no display.
fn readers_folder() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.script(".bin/python3", "exec /usr/bin/python3 \"$@\"");
    let path = format!(
        "{}:{}:{}",
        Path::new(CLPAD).parent().unwrap().display(),
        sandbox.path(".bin").display(),
        std::env::var("PATH").unwrap()
    );
    sandbox.set_env("PATH", &path);
    // What other tests have measured or remembered would show in the output.
    sandbox.set_env_to_path("XDG_CACHE_HOME", ".cache");
    sandbox
}

/// Runs a line in bash. Both streams go to `stdout`, in the order that a terminal shows them.
fn type_in(sandbox: &Sandbox, command: &str) -> Printed {
    let script = format!("unset DISPLAY WAYLAND_DISPLAY WAYLAND_SOCKET; exec 2>&1\n{command}");
    Printed::by(sandbox.program("bash").args(["-c", &script]))
}

fn check_example(sandbox: &Sandbox, command: &str, shown: &[&str]) -> Result<(), String> {
    let printed = type_in(sandbox, command);
    if output::agrees(command, shown, &printed) {
        return Ok(());
    }
    Err(format!(
        "$ {command}\n--- the page shows\n{}\n--- with exit code {:?}, it prints\n{}",
        shown.join("\n"),
        printed.code,
        printed.stdout
    ))
}

/// Checks a command whose output the page does not show.
fn check_command(sandbox: &Sandbox, line: &str) -> Result<(), String> {
    let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
    if BUILD_COMMANDS.contains(&command.trim()) {
        let program = command.split(' ').next().unwrap();
        assert!(program == "cargo" || repository(program).exists(), "{line}");
        return Ok(());
    }
    let printed = type_in(sandbox, command);
    // With no display, the window's command still checks its flags and its target first.
    let is_right = if comment.contains("opens the window") {
        printed.code != Some(0) && printed.stdout.contains("window")
    } else {
        printed.code == Some(0)
    };
    if is_right {
        Ok(())
    } else {
        Err(format!("$ {line}\n{printed:#?}"))
    }
}

/// Follows a page, and gives the folder that it leaves. The error lists each example that differs.
fn follow(name: &str) -> Result<Sandbox, String> {
    let text = std::fs::read_to_string(repository(name)).unwrap();
    let is_first_page = FIRST_PAGES.contains(&name);
    let sandbox = readers_folder();
    let mut failures = Vec::new();
    for step in page::steps(&text) {
        match step {
            Step::WriteFile { name, text } => sandbox.write(name, text),
            Step::Example { command, shown } => {
                failures.extend(check_example(&sandbox, &command, &shown).err());
            }
            Step::Command(line) if is_first_page => {
                failures.extend(check_command(&sandbox, line).err());
            }
            Step::Command(_) => {}
            Step::NotRun { reason } => assert!(!is_first_page, "{name} skips a block: {reason}"),
        }
    }
    if failures.is_empty() {
        Ok(sandbox)
    } else {
        Err(format!("In {name}:\n{}", failures.join("\n")))
    }
}

#[track_caller]
fn assert_page_makes(name: &str, files: &[&str]) {
    let sandbox = follow(name).unwrap_or_else(|failures| panic!("{failures}"));
    for file in files {
        assert!(sandbox.path(file).exists(), "{name} makes no {file}");
    }
}

#[test]
fn the_readme_works_as_written() {
    assert_page_makes("README.md", &["blur.png"]);
}

#[test]
fn the_tutorial_works_as_written() {
    assert_page_makes(
        "docs/tutorial.md",
        &["out.png", "rod.csv", "before.json", "report.html"],
    );
}

#[test]
fn the_other_pages_examples_work_as_written() {
    let mut failures = Vec::new();
    for entry in repository("docs").read_dir().unwrap() {
        let name = format!("docs/{}", entry.unwrap().file_name().display());
        if name.ends_with(".md") && !FIRST_PAGES.contains(&name.as_str()) {
            failures.extend(follow(&name).err());
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_run_script_shows_the_builds_progress_and_then_writes_a_picture() {
    // Stands in for cargo, which would build clpad again.
    let cargo = r#"case " $* " in *" --quiet "*) ;; *) echo "Compiling clpad" >&2 ;; esac
        [ "$1" = run ] || exit 0
        while [ "$1" != -- ]; do shift; done
        shift
        exec clpad "$@""#;
    let sandbox = readers_folder();
    sandbox.script(".bin/cargo", cargo);
    let printed = type_in(
        &sandbox,
        &format!("'{}'", repository("scripts/run").display()),
    );
    assert_eq!(printed.code, Some(0), "{}", printed.stdout);
    assert_mentions(
        &printed.stdout,
        &["Compiling clpad", "Saved blur.png", "Median"],
    );
}
