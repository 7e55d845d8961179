//! Asking for the compiler's predefined macros.

use super::kernel::Probe;
use crate::model::Program;
use crate::syntax::CompilerMacros;
use crate::syntax::lex::{self, TokenKind};
use std::collections::{BTreeSet, HashSet};

/// How the names start that OpenCL C and its compilers define in capitals.
const STANDARD_PREFIXES: [&str; 24] = [
    "_",
    "CL_",
    "CLK_",
    "M_",
    "FP_",
    "FLT_",
    "DBL_",
    "HALF_",
    "CHAR_",
    "SCHAR_",
    "UCHAR_",
    "SHRT_",
    "USHRT_",
    "INT_",
    "UINT_",
    "LONG_",
    "ULONG_",
    "HUGE_VAL",
    "MAXFLOAT",
    "INFINITY",
    "NAN",
    "NULL",
    "ATOMIC_",
    "MAX_WORK_DIM",
];

/// The room for one answer. A longer one borrows from the others.
const ANSWER_BYTES: usize = 100;

pub struct MacroProbe {
    pub probe: Probe,
    questions: Vec<String>,
}

impl MacroProbe {
    /// A probe for the open questions, or `None` if none needs the compiler. A build is slow, so it also asks what
    /// the branches that were passed over may want to know.
    pub fn new(program: &Program, open: &BTreeSet<String>, known: &CompilerMacros) -> Option<Self> {
        if open.is_empty() {
            return None;
        }
        let names = MacroNames::of(program);
        let mut questions: BTreeSet<&str> = open.iter().map(String::as_str).collect();
        if questions
            .iter()
            .all(|question| names.is_sources_own(question))
        {
            return None;
        }
        questions.extend(&names.tested);
        questions
            .retain(|question| !names.is_sources_own(question) && !known.0.contains_key(*question));

        let mut code = String::from(
            "#define CLPAD_QUOTE(x) #x\n#define CLPAD_TEXT(x) CLPAD_QUOTE(x)\n__constant char clpad_answers[] =\n",
        );
        code.extend(questions.iter().copied().map(answer_line));
        code += ";\n";
        let bare = Program {
            options: program.options.clone(),
            ..Program::default()
        };
        Some(Self {
            probe: Probe::new(bare, &code, (questions.len() + 40) * ANSWER_BYTES),
            questions: questions.into_iter().map(str::to_owned).collect(),
        })
    }

    /// Every name that a condition tests, and that `known` has no answer for.
    pub fn all_questions(program: &Program, known: &CompilerMacros) -> BTreeSet<String> {
        let tested = MacroNames::of(program).tested.into_iter();
        tested
            .filter(|name| !known.0.contains_key(*name))
            .map(str::to_owned)
            .collect()
    }

    /// A question that `answers` does not reach counts as undefined.
    pub fn read(self, answers: &[u32]) -> CompilerMacros {
        let bytes: Vec<u8> = answers.iter().map(|&byte| byte as u8).collect();
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text.lines();
        let answer = |question| {
            let value = lines
                .next()
                .and_then(|line| line.strip_prefix('(')?.strip_suffix(')'));
            (question, value.map(str::to_owned))
        };
        CompilerMacros(self.questions.into_iter().map(answer).collect())
    }
}

/// String literals that make one line: the expansion in brackets, or nothing.
fn answer_line(question: &str) -> String {
    let answer = match question.split_once('(') {
        Some((test, _)) => {
            format!("#ifdef {test}\n#if {question}\n\"(1)\"\n#else\n\"(0)\"\n#endif\n#endif\n")
        }
        None if CompilerMacros::is_test(question) => {
            format!("#ifdef {question}\n\"(0)\"\n#endif\n")
        }
        None => format!("#ifdef {question}\nCLPAD_TEXT(({question}))\n#endif\n"),
    };
    answer + "\"\\n\"\n"
}

/// The names in a program's directives, whether or not their branches are compiled.
#[derive(Default)]
struct MacroNames<'a> {
    tested: HashSet<&'a str>,
    defined: HashSet<&'a str>,
}

impl<'a> MacroNames<'a> {
    fn of(program: &'a Program) -> Self {
        let mut names = Self::default();
        for directive in program.files.iter().flat_map(|text| lex::directives(text)) {
            let words = directive
                .rest
                .iter()
                .filter(|token| token.kind == TokenKind::Word);
            let mut words = words.map(|token| token.text);
            match directive.word {
                "define" => names.defined.extend(words.next()),
                "if" | "elif" | "ifdef" | "ifndef" => {
                    names.tested.extend(words.filter(|word| *word != "defined"))
                }
                _ => {}
            }
        }
        names
    }

    /// Include guards and defaults such as `#ifndef TILE` are in nearly every source, and are not worth a build.
    fn is_sources_own(&self, name: &str) -> bool {
        self.defined.contains(name)
            && !name.contains(char::is_lowercase)
            && !STANDARD_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix))
    }
}
