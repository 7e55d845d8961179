//! The declarations in the text: names of fields and arguments, which no compiler reports. Nothing here evaluates
//! a macro. Each find carries its `#if` branch, and the probe lets the compiler say which branches count.

use super::Bundle;
use crate::model::{Key, RawArg, Space, limits};
use crate::syntax::lex::{Item, TokenKind, items};
use std::collections::{HashMap, HashSet};

/// The innermost `#if` branch around something, numbered through the whole bundle.
pub type Branch = Option<usize>;

#[derive(Clone, Copy)]
struct Code<'a> {
    text: &'a str,
    is_word: bool,
    branch: Branch,
}

#[derive(Debug)]
pub struct Member {
    pub name: String,
    pub axes: usize,
    pub branch: Branch,
}

#[derive(Debug)]
pub struct Record {
    pub name: String,
    /// How the probe can spell the type.
    pub spelling: String,
    pub branch: Branch,
    /// Empty for a union, and where a macro hides a field.
    pub members: Vec<Member>,
}

#[derive(Debug)]
pub struct KernelText {
    pub name: String,
    pub args: Vec<RawArg>,
    /// Each image argument with the ending of a function called on it.
    pub accessors: Vec<(String, String)>,
    pub axes: Option<usize>,
}

#[derive(Debug)]
pub struct Outline {
    pub records: Vec<Record>,
    pub kernels: Vec<KernelText>,
    /// For `typedef` and `#define`: the last word of what the name stands for.
    pub aliases: HashMap<String, String>,
    /// For each file, the offset where each branch starts, and its number.
    pub branches: Vec<Vec<(usize, usize)>>,
    /// A hash of all but the functions' bodies, which cannot change an argument's type.
    pub key: Key,
}

/// The index just past the bracket that closes the one at `open`.
fn skip_group(code: &[Code], open: usize) -> usize {
    let mut depth = 0;
    for (at, token) in code.iter().enumerate().skip(open) {
        depth += i32::from(matches!(token.text, "(" | "[" | "{"))
            - i32::from(matches!(token.text, ")" | "]" | "}"));
        if depth <= 0 {
            return at + 1;
        }
    }
    code.len()
}

/// The positions of the tokens that no bracket encloses, opening brackets included.
fn outer(code: &[Code]) -> impl Iterator<Item = usize> {
    let next = |&at: &usize| Some(skip_group(code, at)).filter(|&next| next < code.len());
    std::iter::successors((!code.is_empty()).then_some(0), next)
}

fn split<'a, 'b>(code: &'a [Code<'b>], separator: &str) -> Vec<&'a [Code<'b>]> {
    let mut start = 0;
    let ends = outer(code)
        .filter(|&at| code[at].text == separator)
        .chain([code.len()]);
    ends.map(|end| &code[std::mem::replace(&mut start, end + 1)..end])
        .filter(|part| !part.is_empty())
        .collect()
}

/// What the group from `open` to `close` holds.
fn inside<'a, 'b>(code: &'a [Code<'b>], open: usize, close: usize) -> &'a [Code<'b>] {
    &code[open + 1..(close - 1).max(open + 1)]
}

struct Reader<'a> {
    macros: HashSet<&'a str>,
    outline: Outline,
}

impl Outline {
    pub fn of(bundle: &Bundle) -> Self {
        let outline = Self {
            records: Vec::new(),
            kernels: Vec::new(),
            aliases: HashMap::new(),
            branches: Vec::new(),
            key: Key::of(&()),
        };
        let mut reader = Reader {
            macros: HashSet::new(),
            outline,
        };
        let (mut hashed, mut count, mut files) = (Vec::new(), 0, Vec::new());
        for text in &bundle.program.files {
            let (mut code, mut open, mut starts) = (Vec::new(), Vec::new(), Vec::new());
            // A whole file is a branch too: its `#include` may not be compiled.
            let mut enter = |open: &mut Vec<usize>, at: usize| {
                open.push(count);
                starts.push((at, count));
                count += 1;
            };
            enter(&mut open, 0);
            for item in items(text) {
                let directive = match item {
                    Item::Directive(directive) => directive,
                    Item::Code(token) => {
                        code.push(Code {
                            text: token.text,
                            is_word: token.kind == TokenKind::Word,
                            branch: open.last().copied(),
                        });
                        continue;
                    }
                };
                hashed.push(&text[directive.head.at..directive.end]);
                if matches!(directive.word, "else" | "elif" | "endif") {
                    open.pop();
                }
                match (directive.word, &directive.rest[..]) {
                    ("if" | "ifdef" | "ifndef" | "else" | "elif", _) => {
                        enter(&mut open, directive.end)
                    }
                    ("define", [name, value @ ..]) => {
                        if value.is_empty()
                            || value.iter().any(|token| token.text == "__attribute__")
                        {
                            reader.macros.insert(name.text);
                        }
                        reader.outline.aliases.extend(
                            value
                                .last()
                                .map(|last| (name.text.into(), last.text.into())),
                        );
                    }
                    _ => {}
                }
                // Where a directive stands among the declarations matters.
                code.push(Code {
                    text: "",
                    is_word: false,
                    branch: None,
                });
            }
            reader.outline.branches.push(starts);
            files.push(code);
        }
        for code in &files {
            reader.top_level(code, &mut hashed);
        }
        Self {
            key: Key::of(&(hashed, &bundle.program.prelude, &bundle.program.options)),
            ..reader.outline
        }
    }
}

impl Reader<'_> {
    fn top_level<'c>(&mut self, code: &[Code<'c>], hashed: &mut Vec<&'c str>) {
        let mut start = 0;
        let mut is_record = false;
        for at in outer(code) {
            let clean = |part: &[Code<'c>]| {
                part.iter()
                    .copied()
                    .filter(|token| !token.text.is_empty())
                    .collect::<Vec<_>>()
            };
            match code[at].text {
                "struct" | "union" | "enum" | "=" => is_record = true,
                // `struct S f(…) {` is a function after all.
                "(" if at > start + 2 && is_record && code[at - 2].text != "struct" => {
                    is_record = code[at - 1].text == "__attribute__"
                        || self.macros.contains(code[at - 1].text);
                }
                "{" if !is_record => {
                    let end = skip_group(code, at);
                    self.function(&clean(&code[start..at]), &code[at..end]);
                    hashed.extend(code[start..at].iter().map(|token| token.text));
                    start = end;
                }
                ";" => {
                    self.declaration(&clean(&code[start..at]));
                    hashed.extend(code[start..=at].iter().map(|token| token.text));
                    (start, is_record) = (at + 1, false);
                }
                _ => {}
            }
        }
    }

    /// The position of the name that a declarator declares, and its number of array bounds.
    fn declared(&self, code: &[Code]) -> Option<(usize, usize)> {
        let is_call = |at: usize| code.get(at + 1).is_some_and(|next| next.text == "(");
        let name = outer(code)
            .filter(|&at| code[at].is_word && !is_call(at) && !self.macros.contains(code[at].text))
            .last()?;
        Some((
            name,
            outer(code)
                .filter(|&at| at > name && code[at].text == "[")
                .count(),
        ))
    }

    fn declaration(&mut self, code: &[Code]) {
        let is_typedef = code
            .iter()
            .take_while(|token| token.text != "{")
            .any(|token| token.text == "typedef");
        let Some(open) = outer(code).find(|&at| code[at].text == "{") else {
            if let (true, Some((name @ 1.., _))) = (is_typedef, self.declared(code)) {
                self.outline
                    .aliases
                    .insert(code[name].text.into(), code[name - 1].text.into());
            }
            return;
        };
        let after = split(&code[skip_group(code, open)..], ",");
        let plain = |part: &&[Code]| {
            self.declared(part)
                .filter(|(_, axes)| *axes == 0 && part[0].text != "*")
                .map(|(at, _)| part[at].text.to_owned())
        };
        let alias = after.iter().find_map(plain).filter(|_| is_typedef);
        self.record(code, open, alias.map(|alias| (alias.clone(), alias)), 0);
    }

    /// Notes the struct or union whose body opens at `open`. `known_as` is its name and spelling, if not its tag.
    fn record(
        &mut self,
        code: &[Code],
        open: usize,
        known_as: Option<(String, String)>,
        depth: usize,
    ) {
        let Some(keyword) = code[..open]
            .iter()
            .position(|token| matches!(token.text, "struct" | "union"))
        else {
            return;
        };
        let head = &code[keyword + 1..open];
        let tagged = self
            .declared(head)
            .map(|(at, _)| format!("{} {}", code[keyword].text, head[at].text));
        let Some((name, spelling)) = known_as.or(tagged.map(|tag| (tag.clone(), tag))) else {
            return;
        };
        if code[..open].iter().any(|token| token.text == "=") {
            return;
        }
        let body = inside(code, open, skip_group(code, open));
        let members = if code[keyword].text == "struct" {
            self.members(body, &spelling, depth)
        } else {
            None
        };
        self.outline.records.push(Record {
            name,
            spelling,
            branch: code[open].branch,
            members: members.unwrap_or_default(),
        });
    }

    fn members(&mut self, body: &[Code], parent: &str, depth: usize) -> Option<Vec<Member>> {
        if depth > limits::STRUCT_DEPTH {
            return None;
        }
        let mut members = Vec::new();
        for line in split(body, ";") {
            let open = outer(line).find(|&at| line[at].text == "{");
            let close = open.map_or(0, |open| skip_group(line, open));
            let first = members.len();
            for part in split(&line[close..], ",") {
                // A lone word is a macro that stands for fields.
                let (at, axes) = self
                    .declared(part)
                    .filter(|(at, _)| *at > 0 || close > 0 || members.len() > first)?;
                members.push(Member {
                    name: part[at].text.into(),
                    axes,
                    branch: part[at].branch,
                });
            }
            match (open, members.get(first)) {
                (Some(open), Some(Member { name, axes, .. })) => {
                    let spelling =
                        format!("__typeof__((({parent}*)0)->{name}{})", "[0]".repeat(*axes));
                    self.record(
                        line,
                        open,
                        Some((format!("{} {name}", line[0].text), spelling)),
                        depth + 1,
                    );
                }
                // An unnamed struct lends its fields, and an unnamed union its first.
                (Some(open), None) => {
                    let inner = self.members(inside(line, open, close), parent, depth + 1)?;
                    members.extend(inner.into_iter().take(if line[0].text == "union" {
                        1
                    } else {
                        usize::MAX
                    }));
                }
                (None, _) => {}
            }
        }
        Some(members)
    }

    fn function(&mut self, head: &[Code], body: &[Code]) {
        let is_list =
            |&at: &usize| at > 0 && head[at].text == "(" && head[at - 1].text != "__attribute__";
        let Some(open) = outer(head).filter(is_list).last() else {
            return;
        };
        let args = split(inside(head, open, skip_group(head, open)), ",")
            .into_iter()
            .filter_map(|arg| self.argument(arg))
            .collect();
        let accessor = |call: &[Code]| {
            let ending = call[0]
                .text
                .strip_prefix("read_image")
                .or_else(|| call[0].text.strip_prefix("write_image"))?;
            matches!(ending, "f" | "i" | "ui").then(|| (call[2].text.into(), ending.into()))
        };
        let accessors = body.windows(3).filter_map(accessor).collect();
        let ids = body
            .windows(3)
            .filter(|call| matches!(call[0].text, "get_global_id" | "get_group_id"));
        let axes = ids
            .map(|call| {
                call[2]
                    .text
                    .parse::<u8>()
                    .map_or(3, |axis| usize::from(axis) + 1)
            })
            .max();
        self.outline.kernels.push(KernelText {
            name: head[open - 1].text.into(),
            args,
            accessors,
            axes,
        });
    }

    fn argument(&self, code: &[Code]) -> Option<RawArg> {
        let (name @ 1.., axes) = self.declared(code)? else {
            return None;
        };
        let mut arg = RawArg {
            name: code[name].text.into(),
            type_name: String::new(),
            space: Space::Private,
            is_const: false,
            access: None,
        };
        let (mut words, mut is_pointer) = (Vec::new(), axes > 0);
        for token in outer(&code[..name]).map(|at| code[at]) {
            match token.text.trim_start_matches("__") {
                "global" => arg.space = Space::Global,
                "constant" => arg.space = Space::Constant,
                "local" => arg.space = Space::Local,
                "const" => arg.is_const |= !is_pointer || axes > 0,
                "read_only" => arg.access = Some((true, false)),
                "write_only" => arg.access = Some((false, true)),
                "read_write" => arg.access = Some((true, true)),
                "*" => is_pointer = true,
                "private" | "restrict" | "restrict__" | "volatile" | "attribute__" | "(" => {}
                _ => words.push(token.text),
            }
        }
        arg.type_name = words.join(" ") + if is_pointer { "*" } else { "" };
        Some(arg)
    }
}
