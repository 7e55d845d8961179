//! The syntax tree. It keeps the source's own brackets and order, and each name knows its symbol.
//!
//! What people write at length is a list and not a chain of nodes: `a + b + c`, `else if`, and labels. So no tree is
//! deeper than the source is nested, and code may recurse over it.

use super::keywords::{self, Qualifier};
use super::lexeme::{Lexeme, Span, SyntaxError, Word};
use super::preprocess::InactiveLines;
use super::symbols::{ScopeId, SymbolId, SymbolTable, TagId, TagKind, TypeId};
use std::collections::HashMap;

#[derive(Clone, Debug)]
pub struct TranslationUnit {
    pub items: Vec<TopLevel>,
    pub symbols: SymbolTable,
    /// The source's macros that are defined at its end, each with the place of its name.
    pub macros: HashMap<Word, Span>,
    pub inactive: Vec<InactiveLines>,
    /// Empty if all of the source was understood.
    pub errors: Vec<SyntaxError>,
}

#[derive(Clone, Debug)]
pub enum TopLevel {
    Declaration(Declaration),
    Function(FunctionDefinition),
    /// A pragma, a static assertion, a stray `;`, or either end of `extern "C" { }`.
    Verbatim(Vec<Lexeme>),
    Unreadable(Vec<Lexeme>),
}

#[derive(Clone, Debug)]
pub struct Identifier {
    pub text: Word,
    pub span: Span,
    /// `None` for a built-in, a member and a label.
    pub symbol: Option<SymbolId>,
}

#[derive(Clone, Debug)]
pub struct FunctionDefinition {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
    pub body: Block,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub specifiers: Specifiers,
    pub declarators: Vec<InitDeclarator>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct InitDeclarator {
    pub declarator: Declarator,
    pub bit_width: Option<Expression>,
    pub initializer: Option<Initializer>,
}

/// What comes before the declarators, as in `global const float`.
#[derive(Clone, Debug)]
pub struct Specifiers {
    pub list: Vec<Specifier>,
    pub type_id: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Specifier {
    /// A qualifier, a storage class, or a part of a basic type.
    Keyword(Lexeme),
    /// A typedef or a built-in type.
    Named(Identifier),
    Tagged(Box<TagSpecifier>),
    /// `typeof(…)` or `_Atomic(…)`.
    Operator(Lexeme, Box<Expression>),
    Attribute(Attribute),
}

/// `__attribute__((…))` or the like, from its word to its last bracket.
#[derive(Clone, Debug)]
pub struct Attribute(pub Vec<Lexeme>);

#[derive(Clone, Debug)]
pub struct TagSpecifier {
    pub kind: TagKind,
    pub attributes: Vec<Attribute>,
    pub tag: Option<Identifier>,
    pub body: Option<Vec<TagItem>>,
    pub tag_id: TagId,
    pub span: Span,
}

/// One entry between the braces of a struct, a union or an enum.
#[derive(Clone, Debug)]
pub enum TagItem {
    Members(Declaration),
    Constant {
        name: Identifier,
        attributes: Vec<Attribute>,
        value: Option<Expression>,
    },
    /// A pragma, a static assertion or a stray `;`.
    Verbatim(Vec<Lexeme>),
}

#[derive(Clone, Debug)]
pub struct Declarator {
    pub name: Option<Identifier>,
    /// From the name outwards: `(*m)[3]` is a pointer, then an array.
    pub derivations: Vec<Derivation>,
    pub attributes: Vec<Attribute>,
    pub type_id: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Derivation {
    /// `*`, or the `^` of a block, with the qualifiers that follow it.
    Pointer {
        is_block: bool,
        qualifiers: Vec<Specifier>,
    },
    Array {
        qualifiers: Vec<Specifier>,
        size: Option<Box<Expression>>,
    },
    Function(ParameterList),
}

#[derive(Clone, Debug)]
pub struct ParameterList {
    /// `(void)` is one parameter without a name.
    pub parameters: Vec<TypedName>,
    pub is_variadic: bool,
    pub scope: ScopeId,
}

/// A parameter, or without a name the type in a cast.
#[derive(Clone, Debug)]
pub struct TypedName {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Initializer {
    Value(Expression),
    List(InitializerList),
}

#[derive(Clone, Debug)]
pub struct InitializerList {
    pub items: Vec<(Vec<Designator>, Initializer)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Designator {
    Member(Identifier),
    Index(Box<IndexRange>),
}

/// `first`, or `first ... last`.
#[derive(Clone, Debug)]
pub struct IndexRange {
    pub first: Expression,
    pub last: Option<Expression>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub scope: ScopeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub prefixes: Vec<StatementPrefix>,
    pub kind: StatementKind,
    /// Without the prefixes.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementPrefix {
    Label(Identifier),
    Case(Box<IndexRange>),
    Default(Span),
    Attribute(Attribute),
    /// Such as `#pragma unroll`, which must stay with its loop.
    Directive(Lexeme),
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Empty,
    /// Nothing follows the prefixes at the end of a block.
    Absent,
    Expression(Expression),
    Declaration(Declaration),
    Block(Block),
    /// An `if`, and each `else if` after it.
    If {
        branches: Vec<(Expression, Statement)>,
        otherwise: Option<Box<Statement>>,
    },
    Switch {
        value: Expression,
        body: Box<Statement>,
    },
    While {
        condition: Expression,
        body: Box<Statement>,
    },
    DoWhile {
        body: Box<Statement>,
        condition: Expression,
    },
    For(Box<ForLoop>),
    Goto(Identifier),
    Continue,
    Break,
    Return(Option<Expression>),
    Assembly(Vec<Lexeme>),
    Unreadable(Vec<Lexeme>),
}

#[derive(Clone, Debug)]
pub struct ForLoop {
    /// A declaration, an expression or empty.
    pub start: Statement,
    pub condition: Option<Expression>,
    pub step: Option<Expression>,
    pub body: Statement,
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExpressionKind {
    Name(Identifier),
    /// A number or a character.
    Literal(Lexeme),
    /// String literals that the compiler joins.
    Strings(Vec<Lexeme>),
    Parenthesized(Box<Expression>),
    /// The operand of `sizeof`, `vec_step`, `typeof`, or a compiler's built-in.
    Type(Box<TypedName>),
    Prefix(PrefixOperator, Box<Expression>),
    Increment(Box<Expression>),
    Decrement(Box<Expression>),
    /// Operators of one precedence, applied from the left.
    Binary {
        first: Box<Expression>,
        rest: Vec<(BinaryOperator, Expression)>,
    },
    /// `operator` is the `+` of `+=`.
    Assignment {
        target: Box<Expression>,
        operator: Option<BinaryOperator>,
        value: Box<Expression>,
    },
    /// `a ?: b` has no `then`.
    Conditional {
        condition: Box<Expression>,
        then: Option<Box<Expression>>,
        otherwise: Box<Expression>,
    },
    Call {
        callee: Box<Expression>,
        arguments: Vec<Expression>,
    },
    Index {
        array: Box<Expression>,
        index: Box<Expression>,
    },
    /// A field, or lanes of a vector.
    Member {
        object: Box<Expression>,
        is_arrow: bool,
        name: Identifier,
    },
    Cast(Box<TypedName>, Box<Expression>),
    /// `(float4)(a, b, c, d)`.
    VectorLiteral(Box<TypedName>, Vec<Expression>),
    /// `(Pair){ a, b }`.
    CompoundLiteral(Box<TypedName>, InitializerList),
    /// `({ … })`.
    Statements(Block),
    /// `^(int x) { … }`. Either the result type or the parameters may be left out.
    BlockLiteral(Box<TypedName>, Box<Block>),
    /// `_Generic`. A choice without a type is the default.
    Generic {
        selector: Box<Expression>,
        choices: Vec<(Option<TypedName>, Expression)>,
    },
}

/// Declares operators, each with its text.
macro_rules! operators {
    ($name:ident { $($variant:ident $text:literal)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub fn from_text(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn text(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

operators!(PrefixOperator {
    Plus "+"  Negate "-"  Not "!"  Complement "~"  Dereference "*"  AddressOf "&"  Increment "++"  Decrement "--"
    SizeOf "sizeof"  Extension "__extension__"
});

operators!(BinaryOperator {
    Multiply "*"  Divide "/"  Remainder "%"  Add "+"  Subtract "-"  ShiftLeft "<<"  ShiftRight ">>"
    Less "<"  Greater ">"  LessOrEqual "<="  GreaterOrEqual ">="  Equal "=="  NotEqual "!="
    BitAnd "&"  BitXor "^"  BitOr "|"  And "&&"  Or "||"  Comma ","
});

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Comma,
    Assignment,
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

impl BinaryOperator {
    pub fn precedence(self) -> Precedence {
        match self {
            Self::Multiply | Self::Divide | Self::Remainder => Precedence::Product,
            Self::Add | Self::Subtract => Precedence::Sum,
            Self::ShiftLeft | Self::ShiftRight => Precedence::Shift,
            Self::Less | Self::Greater | Self::LessOrEqual | Self::GreaterOrEqual => {
                Precedence::Comparison
            }
            Self::Equal | Self::NotEqual => Precedence::Equality,
            Self::BitAnd => Precedence::BitAnd,
            Self::BitXor => Precedence::BitXor,
            Self::BitOr => Precedence::BitOr,
            Self::And => Precedence::And,
            Self::Or => Precedence::Or,
            Self::Comma => Precedence::Comma,
        }
    }
}

impl Expression {
    pub fn precedence(&self) -> Precedence {
        match &self.kind {
            ExpressionKind::Binary { first, rest } => rest
                .first()
                .map_or_else(|| first.precedence(), |(operator, _)| operator.precedence()),
            ExpressionKind::Assignment { .. } => Precedence::Assignment,
            ExpressionKind::Conditional { .. } => Precedence::Conditional,
            ExpressionKind::Prefix(..) | ExpressionKind::Cast(..) => Precedence::Prefix,
            _ => Precedence::Postfix,
        }
    }

    pub fn without_parentheses(&self) -> &Self {
        match &self.kind {
            ExpressionKind::Parenthesized(inner) => inner.without_parentheses(),
            _ => self,
        }
    }
}

impl Specifier {
    pub(super) fn qualifier(&self) -> Option<Qualifier> {
        match self {
            Self::Keyword(keyword) => keywords::qualifier(&keyword.text),
            _ => None,
        }
    }
}

impl Specifiers {
    pub(super) fn has(&self, qualifier: Qualifier) -> bool {
        self.list
            .iter()
            .any(|specifier| specifier.qualifier() == Some(qualifier))
    }

    pub fn is_static(&self) -> bool {
        let mut list = self.list.iter();
        list.any(|specifier| matches!(specifier, Specifier::Keyword(word) if word.is("static")))
    }

    /// Whether they hold the body of a struct, a union or an enum.
    pub fn defines_type(&self) -> bool {
        let mut list = self.list.iter();
        list.any(|specifier| matches!(specifier, Specifier::Tagged(tag) if tag.body.is_some()))
    }
}

impl Declarator {
    /// The parameters, if it declares a function.
    pub fn parameter_list(&self) -> Option<&ParameterList> {
        match self.derivations.first() {
            Some(Derivation::Function(list)) => Some(list),
            _ => None,
        }
    }

    /// None for `(void)`.
    pub fn parameters(&self) -> &[TypedName] {
        match self
            .parameter_list()
            .map_or(&[][..], |list| &list.parameters)
        {
            [only] if only.is_void() => &[],
            parameters => parameters,
        }
    }
}

impl TypedName {
    fn is_void(&self) -> bool {
        let is_bare = self.declarator.name.is_none() && self.declarator.derivations.is_empty();
        is_bare
            && matches!(&self.specifiers.list[..], [Specifier::Keyword(word)] if word.is("void"))
    }
}

impl FunctionDefinition {
    pub fn is_kernel(&self) -> bool {
        self.specifiers.has(Qualifier::Kernel)
    }
    pub fn name(&self) -> &str {
        self.declarator.name.as_ref().map_or("", |name| &name.text)
    }

    pub fn parameters(&self) -> &[TypedName] {
        self.declarator.parameters()
    }
}

impl TranslationUnit {
    pub fn functions(&self) -> impl Iterator<Item = &FunctionDefinition> {
        self.items.iter().filter_map(|item| match item {
            TopLevel::Function(function) => Some(function),
            _ => None,
        })
    }
}
