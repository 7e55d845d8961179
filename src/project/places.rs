//! Where each part of a project's text came from.
//!
//! Flags such as `--global` are written into a project's text before it is read. The user never
//! sees that text, so a place in it is traced back to the flag, or to the file as it is on disk.

use super::edit::Address;
use crate::model::{Lines, Origin, Place};
use std::collections::BTreeMap;
use std::ops::Range;
use toml_edit::{Document, Item};

/// The place of something that no file holds, such as a flag.
pub fn flag_place(flag: &str) -> Place {
    Place {
        origin: Origin::CommandLine,
        file: "command line".into(),
        line: 1,
        column: 1,
        excerpt: flag.into(),
        marked: 0..flag.len(),
    }
}

/// What was written into a project's text before it is read.
pub struct Rewrite<'a> {
    /// The name and the text of the user's file. A generated project has none.
    pub original: Option<(&'a str, &'a str)>,
    /// What was written, and the flag that it came from. A table's entry covers all that is in it.
    pub flags: &'a [(Address, Place)],
    /// The place to give for whatever neither the file nor a flag says.
    pub guessed: &'a Place,
}

/// Turns spans of the text that is being read into places that the user can find.
pub enum PlaceFinder<'a> {
    Unchanged(Lines<'a>),
    Rewritten {
        original: Lines<'a>,
        /// By the offset at which each key and each value starts.
        anchors: BTreeMap<usize, Anchor<'a>>,
        guessed: &'a Place,
    },
}

#[derive(Clone, Copy)]
pub enum Anchor<'a> {
    /// It starts at this offset of the original text.
    Original(usize),
    Added(&'a Place),
}

impl<'a> PlaceFinder<'a> {
    pub fn rewritten(document: &Document<&'a str>, rewrite: &Rewrite<'a>) -> Self {
        let (name, original_text) = rewrite.original.unwrap_or_default();
        let original = Document::parse(original_text).ok();
        let mut collector = AnchorCollector {
            rewrite,
            text: document.raw(),
            original_text,
            anchors: BTreeMap::new(),
        };
        let original = original.as_ref().map(Document::as_item);
        collector.visit(document.as_item(), original, &Address::default());
        Self::Rewritten {
            original: Lines::new(name, original_text),
            anchors: collector.anchors,
            guessed: rewrite.guessed,
        }
    }

    pub fn place(&self, span: Range<usize>) -> Place {
        match self {
            Self::Unchanged(lines) => lines.place(span),
            Self::Rewritten {
                original,
                anchors,
                guessed,
            } => match anchors.range(..=span.start).next_back() {
                Some((anchor, Anchor::Original(offset))) => {
                    let start = offset + (span.start - anchor);
                    original.place(start..start + span.len())
                }
                Some((_, Anchor::Added(place))) => (*place).clone(),
                None => (*guessed).clone(),
            },
        }
    }
}

/// Walks the rewritten text and the original side by side.
struct AnchorCollector<'a, 'r> {
    rewrite: &'r Rewrite<'a>,
    text: &'r str,
    original_text: &'a str,
    anchors: BTreeMap<usize, Anchor<'a>>,
}

impl<'a> AnchorCollector<'a, '_> {
    fn visit(&mut self, item: &Item, original: Option<&Item>, address: &Address) {
        let holds_tables = item.get(0).is_some_and(Item::is_table_like);
        let mut original_span = original.and_then(Item::span);
        if !item.is_table_like() && !holds_tables {
            let written = item.span().map(|span| &self.text[span]);
            original_span.take_if(|span| Some(&self.original_text[span.clone()]) != written);
        }
        self.add(item.span(), original_span, address);

        if let Some(table) = item.as_table_like() {
            let original = original.and_then(Item::as_table_like);
            for (key, child) in table.iter() {
                let address = address.key(key);
                let key_span = table.key(key).and_then(toml_edit::Key::span);
                let original_key_span = original.and_then(|table| table.key(key)?.span());
                self.add(key_span, original_key_span, &address);
                self.visit(child, original.and_then(|table| table.get(key)), &address);
            }
        } else if holds_tables {
            for (index, child) in (0..).map_while(|index| item.get(index)).enumerate() {
                let original = original.and_then(|list| list.get(index));
                self.visit(child, original, &address.index(index));
            }
        }
    }

    fn add(
        &mut self,
        span: Option<Range<usize>>,
        original: Option<Range<usize>>,
        address: &Address,
    ) {
        let Some(span) = span else { return };
        let anchor = match original {
            Some(original) => Anchor::Original(original.start),
            None => Anchor::Added(self.cause_of(address)),
        };
        self.anchors.insert(span.start, anchor);
    }

    fn cause_of(&self, address: &Address) -> &'a Place {
        let flags = self.rewrite.flags;
        let flag = flags
            .iter()
            .rfind(|(written, _)| address.is_within(written));
        flag.map_or(self.rewrite.guessed, |(_, place)| place)
    }
}
