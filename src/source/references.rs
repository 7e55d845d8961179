//! Where a name is declared and used, as the text spells it. Macros' bodies and inactive branches count too.

use super::builtins;
use super::bundle::{Bundle, SourceFile};
use crate::model::{Elem, Error, Lines, Place, Result};
use crate::syntax::lex::{self, Token, TokenKind};
use crate::syntax::symbols::{ScopeId, SymbolKind};
use crate::syntax::tree::TranslationUnit;
use crate::syntax::{self, CompilerMacros, LineColumn, Span};
use std::ops::Range;

/// What a name stands for. Two words of one spelling are the same name if they have the same owner.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Owner {
    Scope(ScopeId),
    Tag(ScopeId),
    /// Without types, the members of different structs cannot be told apart.
    Member,
    Macro,
    /// With the file and the offset of its `#define`.
    MacroParameter(usize, usize),
    Compiler,
}

#[derive(Clone, Debug)]
struct Occurrence {
    file: usize,
    bytes: Range<usize>,
    start: LineColumn,
    owner: Owner,
}

impl Occurrence {
    fn is_in(&self, span: Span) -> bool {
        span.file as usize == self.file && (span.start..span.end).contains(&self.start)
    }
}

/// The `#define` that a token is in.
struct OpenDefine<'a> {
    at: usize,
    parameters: Vec<&'a str>,
}

impl<'a> OpenDefine<'a> {
    /// `tokens` start with the directive.
    fn read(tokens: &[Token<'a>]) -> Self {
        let list = match tokens {
            [_, name, open, rest @ ..] if open.text == "(" && open.at == name.span().end => rest,
            _ => &[],
        };
        let words = list.iter().map(|token| token.text);
        Self {
            at: tokens[0].at,
            parameters: words.take_while(|&word| word != ")").collect(),
        }
    }
}

fn code_tokens(text: &str) -> Vec<Token<'_>> {
    let tokens = lex::tokens(text);
    tokens
        .filter(|token| token.kind != TokenKind::Comment)
        .collect()
}

fn follows_member_operator(before: &[Token<'_>]) -> bool {
    match before {
        [.., last] if matches!(last.text, "." | "->") => true,
        [.., dash, last] => dash.text == "-" && last.text == ">" && last.at == dash.at + 1,
        _ => false,
    }
}

fn could_be_lanes(name: &str) -> bool {
    let is_made_of = |letters: &str| name.len() <= 4 && name.chars().all(|c| letters.contains(c));
    let digits = name.strip_prefix(['s', 'S']).unwrap_or("?");
    is_made_of("xyzw")
        || is_made_of("rgba")
        || matches!(name, "lo" | "hi" | "even" | "odd")
        || !digits.is_empty() && digits.chars().all(|c| c.is_ascii_hexdigit())
}

fn is_reserved(name: &str) -> bool {
    let lists = [
        builtins::KEYWORDS,
        builtins::OTHER_TYPES,
        builtins::CONSTANTS,
    ];
    let words = lists.into_iter().flat_map(str::split_ascii_whitespace);
    let is_listed = words.chain(builtins::functions()).any(|word| word == name);
    is_listed || Elem::parse(name).is_some()
}

/// A file, and the bytes of it that hold the old name.
pub struct RenamedFile {
    pub file: SourceFile,
    pub ranges: Vec<Range<usize>>,
}

/// A program's sources, read so that their names can be looked up. They need not build.
pub struct NameIndex {
    files: Vec<SourceFile>,
    unit: TranslationUnit,
    /// The words of the code once its macros are expanded.
    expanded: Vec<syntax::Lexeme>,
}

/// One name, and every word that stands for it.
pub struct Reference<'a> {
    index: &'a NameIndex,
    pub name: &'a str,
    owner: Owner,
    uses: Vec<Occurrence>,
}

impl NameIndex {
    pub fn read(bundle: Bundle, macros: &CompilerMacros) -> Result<Self> {
        let source = syntax::preprocess(&bundle.program, macros)
            .map_err(|runaway| Error::input(runaway.message))?;
        let words = source.lexemes.iter().filter(|lexeme| lexeme.is_word());
        Ok(Self {
            expanded: words.cloned().collect(),
            unit: syntax::parse(source),
            files: bundle.files,
        })
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn name_at(&self, file: usize, offset: usize) -> Result<Reference<'_>> {
        let no_name = || Error::input("there is no name here").help("put the cursor on a name");
        let is_at_offset = |token: &Token<'_>| {
            token.kind == TokenKind::Word && (token.at..=token.span().end).contains(&offset)
        };
        let mut tokens = lex::tokens(&self.files[file].text);
        let token = tokens.find(is_at_offset).ok_or_else(no_name)?;
        let mut uses = self.occurrences(token.text);
        let is_token = |each: &&Occurrence| each.file == file && each.bytes == token.span();
        let owner = uses.iter().find(is_token).ok_or_else(no_name)?.owner;
        uses.retain(|each| each.owner == owner);
        Ok(Reference {
            index: self,
            name: token.text,
            owner,
            uses,
        })
    }

    fn occurrences(&self, name: &str) -> Vec<Occurrence> {
        let files = 0..self.files.len();
        files
            .flat_map(|file| self.occurrences_in(file, name))
            .collect()
    }

    fn occurrences_in(&self, file: usize, name: &str) -> Vec<Occurrence> {
        let text = &self.files[file].text;
        let lines = Lines::new("", text);
        let tokens = code_tokens(text);
        let mut define = None;
        let mut found = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            if token.directive() == Some("define") {
                define = Some(OpenDefine::read(&tokens[at..]));
            } else if token.kind == TokenKind::End {
                define = None;
            } else if token.kind == TokenKind::Word && token.text == name {
                let mut occurrence = Occurrence {
                    file,
                    bytes: token.span(),
                    start: line_column(&lines, token.at),
                    owner: Owner::Compiler,
                };
                occurrence.owner = self.owner(name, &occurrence, &tokens[..at], define.as_ref());
                found.push(occurrence);
            }
        }
        found
    }

    fn owner(
        &self,
        name: &str,
        word: &Occurrence,
        before: &[Token<'_>],
        define: Option<&OpenDefine<'_>>,
    ) -> Owner {
        if let Some(define) = define.filter(|define| define.parameters.contains(&name)) {
            return Owner::MacroParameter(word.file, define.at);
        }
        if self.unit.macros.contains_key(name) {
            return Owner::Macro;
        }
        if follows_member_operator(before) || self.member_spans(name).any(|span| word.is_in(span)) {
            return Owner::Member;
        }
        let previous = before.last().map(|token| token.text);
        let is_tag = matches!(previous, Some("struct" | "union" | "enum"));
        let end = LineColumn {
            column: word.start.column + name.len() as u32,
            ..word.start
        };
        let symbols = &self.unit.symbols;
        // A macro's body may name what is declared further down.
        let declared_later = || symbols.globals().find(|symbol| *symbol.name == *name);
        let symbol = symbols.resolve(name, is_tag, word.file as u32, end);
        match symbol.or_else(declared_later) {
            Some(symbol) if symbol.kind == SymbolKind::Tag => Owner::Tag(symbol.scope),
            Some(symbol) => Owner::Scope(symbol.scope),
            None => Owner::Compiler,
        }
    }

    fn member_spans(&self, name: &str) -> impl Iterator<Item = Span> {
        let members = self.unit.symbols.members();
        members
            .filter(move |member| member.name.as_deref() == Some(name))
            .map(|member| member.span)
    }
}

fn line_column(lines: &Lines<'_>, offset: usize) -> LineColumn {
    let line = lines.line_at(offset);
    let line_start = lines.range(line).unwrap_or_default().start;
    LineColumn {
        line: line as u32,
        column: (offset - line_start + 1) as u32,
    }
}

impl Reference<'_> {
    pub fn places(&self) -> Vec<Place> {
        let in_file = |uses: &[Occurrence]| {
            let file = &self.index.files[uses[0].file];
            let path = file.path.to_string_lossy();
            let lines = Lines::new(&path, &file.text);
            Vec::from_iter(uses.iter().map(|each| lines.place(each.bytes.clone())))
        };
        let by_file = self.uses.chunk_by(|a, b| a.file == b.file);
        by_file.flat_map(in_file).collect()
    }

    /// `None` for a name that the compiler or the project defines. A function's body wins over its prototype.
    pub fn definition(&self) -> Option<Place> {
        let unit = &self.index.unit;
        let spans: Vec<Span> = match self.owner {
            Owner::Compiler => return None,
            Owner::MacroParameter(..) => return self.places().into_iter().next(),
            Owner::Macro => vec![*unit.macros.get(self.name)?],
            Owner::Member => self.index.member_spans(self.name).collect(),
            Owner::Scope(scope) | Owner::Tag(scope) => {
                let bodies = unit
                    .functions()
                    .filter_map(|each| each.declarator.name.as_ref());
                let declared = unit.symbols[scope].symbols.iter();
                let declared = declared.map(|&id| unit.symbols[id].span);
                bodies.map(|name| name.span).chain(declared).collect()
            }
        };
        let use_in = |span: Span| self.uses.iter().position(|each| each.is_in(span));
        let at = spans.into_iter().find_map(use_in)?;
        Some(self.places().swap_remove(at))
    }

    /// It is refused wherever the code could then mean something else.
    pub fn rename(&self, new_name: &str) -> Result<Vec<RenamedFile>> {
        self.check_all_uses_are_known()?;
        self.check_name_is_free(new_name)?;
        let renamed = |uses: &[Occurrence]| RenamedFile {
            file: self.index.files[uses[0].file].clone(),
            ranges: uses.iter().map(|each| each.bytes.clone()).collect(),
        };
        let by_file = self.uses.chunk_by(|a, b| a.file == b.file);
        Ok(by_file.map(renamed).collect())
    }

    fn check_all_uses_are_known(&self) -> Result<()> {
        let name = self.name;
        let refuse = |why: &str| {
            let message = format!("`{name}` cannot be renamed: {why}");
            Err(Error::input(message).help("use Find and replace"))
        };
        if let Some(error) = self.index.unit.errors.first() {
            let line = error.span.start.line;
            return refuse(&format!("on line {line}, {}", error.message));
        }
        if self.definition().is_none() {
            return refuse("the sources do not define it");
        }
        match self.owner {
            Owner::Member if self.index.member_spans(name).count() > 1 => {
                refuse("several structs have such a member")
            }
            Owner::Member if could_be_lanes(name) => refuse("vectors have lanes of that name"),
            Owner::Scope(scope) if scope != ScopeId::FILE && self.is_used_by_a_macro(scope) => {
                refuse("a macro's body uses it too")
            }
            _ => Ok(()),
        }
    }

    fn is_used_by_a_macro(&self, scope: ScopeId) -> bool {
        let NameIndex { unit, expanded, .. } = self.index;
        let written = self.index.occurrences(self.name);
        let is_written = |span: Span| {
            let mut written = written.iter();
            written.any(|each| each.file == span.file as usize && each.start == span.start)
        };
        let words = expanded.iter().filter(|word| word.is(self.name));
        words.filter(|word| !is_written(word.span)).any(|word| {
            let symbol = unit
                .symbols
                .resolve(self.name, false, word.span.file, word.span.end);
            symbol.is_some_and(|symbol| symbol.scope == scope)
        })
    }

    fn check_name_is_free(&self, new_name: &str) -> Result<()> {
        let refuse = |why: &str| {
            Err(Error::input(format!("`{new_name}` {why}")).help("choose another name"))
        };
        let is_name = new_name
            .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && new_name.chars().all(crate::syntax::lex::is_word_char);
        if !is_name {
            return refuse("is not a name");
        }
        if is_reserved(new_name) {
            return refuse("is one of OpenCL's own names");
        }
        if new_name != self.name && self.would_clash_with(new_name) {
            return refuse("is in use already");
        }
        Ok(())
    }

    fn would_clash_with(&self, other: &str) -> bool {
        let NameIndex { unit, expanded, .. } = self.index;
        let mut written = self.index.occurrences(other).into_iter();
        let mut expanded = expanded.iter().filter(|word| word.is(other));
        match self.owner {
            _ if unit.macros.contains_key(other) => true,
            Owner::Member => self.index.member_spans(other).next().is_some(),
            Owner::Scope(scope) if scope != ScopeId::FILE => {
                let span = unit.symbols[scope].span;
                written.any(|each| each.is_in(span) && each.owner != Owner::Member)
                    || expanded
                        .any(|word| span.to(word.span) == span && word.span.file == span.file)
            }
            _ => written.next().is_some(),
        }
    }
}

#[cfg(test)]
mod tests;
