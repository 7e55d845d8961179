//! An expression as text, with what is needed to put it inside another.

use crate::model::units;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NumberKind {
    Truth,
    Integer,
    Float,
}

/// How tightly an expression holds together, from the loosest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Binding {
    /// The languages disagree on these, and compilers warn of them, so they always get brackets.
    Loose,
    Sum,
    Product,
    Atom,
}

pub(super) struct Translated {
    pub text: String,
    pub kind: NumberKind,
    pub binding: Binding,
}

impl Translated {
    pub(super) fn atom(text: impl Into<String>, kind: NumberKind) -> Self {
        Self {
            text: text.into(),
            kind,
            binding: Binding::Atom,
        }
    }

    pub(super) fn at_least(&self, binding: Binding) -> String {
        if self.binding >= binding {
            self.text.clone()
        } else {
            format!("({})", self.text)
        }
    }
}

pub(super) fn widest<'a>(parts: impl IntoIterator<Item = &'a Translated>) -> NumberKind {
    match parts.into_iter().any(|part| part.kind == NumberKind::Float) {
        true => NumberKind::Float,
        false => NumberKind::Integer,
    }
}

pub(super) fn call(function: &str, arguments: &[&Translated], kind: NumberKind) -> Translated {
    Translated::atom(
        format!(
            "{function}({})",
            units::join(arguments.iter().map(|argument| &argument.text), ", ")
        ),
        kind,
    )
}

pub(super) fn infix(
    left: &Translated,
    sign: &str,
    right: &Translated,
    binding: Binding,
    kind: NumberKind,
) -> Translated {
    let [for_left, for_right] = match binding {
        Binding::Sum => [Binding::Sum, Binding::Product],
        Binding::Product => [Binding::Product, Binding::Atom],
        Binding::Loose if kind == NumberKind::Truth => [Binding::Sum; 2],
        Binding::Loose | Binding::Atom => [Binding::Atom; 2],
    };
    Translated {
        text: format!(
            "{} {sign} {}",
            left.at_least(for_left),
            right.at_least(for_right)
        ),
        kind,
        binding,
    }
}
