mod parsing;
mod preprocessing;
mod properties;

use super::tree::TranslationUnit;
use super::*;

/// The first text is the source, and the others are `clpad_file_1.cl` and so on.
fn program(files: &[&str]) -> Program {
    Program {
        files: files.iter().map(|&text| text.into()).collect(),
        roots: vec![0],
        ..Program::default()
    }
}

fn preprocessed(text: &str) -> Result<Preprocessed, SyntaxError> {
    preprocess(&program(&[text]), &CompilerMacros::default())
}

/// The tokens, with one space between each two.
fn words(source: &Preprocessed) -> String {
    let texts: Vec<&str> = source.lexemes.iter().map(|lexeme| &*lexeme.text).collect();
    texts.join(" ")
}

fn parsed(text: &str) -> TranslationUnit {
    parse(preprocessed(text).unwrap())
}

/// Printing must neither add nor drop a token.
#[track_caller]
fn assert_prints_back(text: &str) {
    let printed = print::unit(&parsed(text));
    assert_eq!(
        words(&preprocessed(&printed).unwrap()),
        words(&preprocessed(text).unwrap())
    );
}
