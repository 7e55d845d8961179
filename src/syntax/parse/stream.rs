//! The parser's state, and how it reads lexemes, limits nesting and recovers from an error.

use super::scopes::NameResolver;
use crate::model::limits;
use crate::syntax::keywords;
use crate::syntax::lexeme::{Lexeme, LexemeKind, Span, SyntaxError};
use crate::syntax::tree::{Attribute, Identifier};

pub type Parsed<T> = Result<T, SyntaxError>;

pub struct CParser<'a> {
    lexemes: &'a [Lexeme],
    at: usize,
    /// The place of an error in a text that has no lexemes.
    origin: Span,
    depth: usize,
    /// The depth of the lowest node that the innermost [`Self::nested`] has made.
    deepest: usize,
    pub names: NameResolver,
    pub errors: Vec<SyntaxError>,
}

impl<'a> CParser<'a> {
    pub fn new(lexemes: &'a [Lexeme], origin: Span) -> Self {
        Self {
            lexemes,
            at: 0,
            origin,
            depth: 0,
            deepest: 0,
            names: NameResolver::new(),
            errors: Vec::new(),
        }
    }

    pub fn peek(&self) -> Option<&'a Lexeme> {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> Option<&'a Lexeme> {
        self.lexemes.get(self.at + distance)
    }

    /// The text of a coming lexeme, which is empty past the end.
    pub fn text(&self, distance: usize) -> &'a str {
        self.ahead(distance).map_or("", |lexeme| &lexeme.text)
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.text(0) == text
    }

    pub fn is_at_kind(&self, kind: LexemeKind) -> bool {
        self.peek().is_some_and(|next| next.kind == kind)
    }

    pub fn is_name(&self, distance: usize) -> bool {
        self.ahead(distance)
            .is_some_and(|lexeme| lexeme.is_word() && !keywords::is_reserved(&lexeme.text))
    }

    pub fn take(&mut self) -> Parsed<Lexeme> {
        let lexeme = self.peek().ok_or_else(|| self.expected("more"))?;
        self.at += 1;
        Ok(lexeme.clone())
    }

    /// Reads the lexeme if it is next.
    pub fn accept(&mut self, text: &str) -> bool {
        let is_next = self.is_at(text);
        self.at += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    pub fn expected(&self, what: &str) -> SyntaxError {
        let message = match self.peek() {
            Some(found) => format!("expected {what}, not `{:.40}`", found.text),
            None => format!("expected {what} before the end"),
        };
        SyntaxError::new(self.here(), message)
    }

    /// The span of the next lexeme, or at the end that of the last.
    pub fn here(&self) -> Span {
        self.peek()
            .or(self.lexemes.last())
            .map_or(self.origin, |lexeme| lexeme.span)
    }

    /// From `start` to the last lexeme that was read.
    pub fn since(&self, start: Span) -> Span {
        self.lexemes[..self.at]
            .last()
            .map_or(start, |last| start.to(last.span))
    }

    /// Reads a name, without looking it up.
    pub fn identifier(&mut self) -> Parsed<Identifier> {
        if !self.is_name(0) {
            return Err(self.expected("a name"));
        }
        let Lexeme { text, span, .. } = self.take()?;
        Ok(Identifier {
            text,
            span,
            symbol: None,
        })
    }

    /// Reads items that commas separate, and the bracket that ends them. A comma may follow the last.
    pub fn list_until<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            items.push(item(self)?);
            if !self.accept(",") {
                self.expect(close)?;
                break;
            }
        }
        items.shrink_to_fit();
        Ok(items)
    }

    /// Reads words and then a group in round brackets, without parsing it.
    pub fn words_and_group(&mut self) -> Parsed<Vec<Lexeme>> {
        let start = self.at;
        while self.is_at_kind(LexemeKind::Word) {
            self.at += 1;
        }
        self.expect("(")?;
        let mut depth = 1;
        while depth > 0 {
            match self.text(0) {
                "(" => depth += 1,
                ")" => depth -= 1,
                "" | ";" | "{" | "}" => return Err(self.expected("`)`")),
                _ => {}
            }
            self.at += 1;
        }
        Ok(self.lexemes[start..self.at].to_vec())
    }

    pub fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while keywords::is_attribute(self.text(0)) {
            attributes.push(Attribute(self.words_and_group()?));
        }
        Ok(attributes)
    }

    /// Reads what may stand among declarations and declares nothing.
    pub fn verbatim(&mut self) -> Parsed<Option<Vec<Lexeme>>> {
        if self.is_at_kind(LexemeKind::Directive) || self.is_at(";") {
            Ok(Some(vec![self.take()?]))
        } else if self.is_at("_Static_assert") {
            self.words_and_group().map(Some)
        } else {
            Ok(None)
        }
    }

    /// Counts one more level of the tree, until the enclosing [`Self::nested`] ends.
    pub fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        self.check_depth()
    }

    /// Counts a new node above all that the enclosing [`Self::nested`] has read, as an operator after its operand is.
    pub fn wrap(&mut self) -> Parsed<()> {
        self.deepest += 1;
        self.check_depth()
    }

    fn check_depth(&self) -> Parsed<()> {
        if self.deepest > limits::SYNTAX_DEPTH {
            let limit = limits::SYNTAX_DEPTH;
            return Err(SyntaxError::new(
                self.here(),
                format!("the code nests past the limit of {limit} levels"),
            ));
        }
        Ok(())
    }

    /// Gives back the levels that `parse` descends.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        let deepest_before = std::mem::replace(&mut self.deepest, depth);
        let result = parse(self);
        self.depth = depth;
        // What failed is no part of the tree.
        self.deepest = if result.is_ok() {
            self.deepest.max(deepest_before)
        } else {
            deepest_before
        };
        result
    }

    /// Parses one level further down.
    pub fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.nested(|parser| {
            parser.descend()?;
            parse(parser)
        })
    }

    /// Parses a statement or a declaration. After an error, notes it and gives the lexemes up to where the next starts.
    pub fn recovering<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Result<T, Vec<Lexeme>> {
        let start = self.at;
        let open_scopes = self.names.depth();
        parse(self).map_err(|error| {
            error.record(&mut self.errors);
            while self.names.depth() > open_scopes {
                self.names.close(self.here());
            }
            self.skip_statement(start);
            self.lexemes[start..self.at].to_vec()
        })
    }

    /// Moves past the `;` or the braces that end the statement in which the parser stopped.
    fn skip_statement(&mut self, start: usize) {
        let stopped = self.at;
        let mut braces = 0;
        self.at = start;
        while let Some(lexeme) = self.peek() {
            match &*lexeme.text {
                "{" => braces += 1,
                "}" if braces > 0 => braces -= 1,
                // This one closes the enclosing block.
                "}" if self.at > start => return,
                _ => {}
            }
            self.at += 1;
            if braces == 0 && self.at > stopped && (lexeme.is(";") || lexeme.is("}")) {
                return;
            }
        }
    }
}
