//! Moving to an element: by its coordinates, as the next NaN, or because another view selected it.

use super::feed::{DataFeed, Move, QuerySlot};
use super::raster::Raster;
use super::viewpoint::Viewpoint;
use crate::data::NonFiniteSearch;
use crate::engine::{QueryData, QueryKind};
use crate::gui::widgets::{hint, named};
use crate::model::{Error, Layout, Result};
use crate::ops::debug::Element;
use eframe::egui::{Key, TextEdit, Ui};

#[derive(Clone, Copy)]
pub struct Selection {
    pub element: Option<usize>,
    /// Whether it must be brought into view.
    pub is_new: bool,
}

#[derive(Default)]
pub struct Navigator {
    /// What was asked for, and has not been done.
    pub wanted: Option<Move>,
    pub error: Option<Error>,
    typed: String,
    selected: Option<usize>,
}

/// Bare numbers are in the order in which the view names an element.
fn parse_element(text: &str, label: &str, layout: &Layout) -> Result<usize> {
    let text = text.trim();
    let bracketed = match text.find(['(', '[']) {
        Some(bracket) => text[bracket..].to_owned(),
        None if layout.image.is_some() => format!("({text})"),
        None => format!("[{text}]"),
    };
    let mut element: Element = bracketed.parse().map_err(Error::input)?;
    element.resource = label.into();
    element.flat_index(layout)
}

fn coordinate_names(layout: &Layout) -> &'static str {
    match (layout.image, layout.shape.len()) {
        (_, 1) => "Go to index",
        (Some(_), 2) => "Go to x, y",
        (Some(_), _) => "Go to x, y, z",
        (None, 2) => "Go to row, col",
        (None, _) => "Go to i, j, k",
    }
}

impl Navigator {
    pub fn show_field(&mut self, ui: &mut Ui, label: &str, layout: &Layout) {
        let field = TextEdit::singleline(&mut self.typed)
            .hint_text(hint(ui, coordinate_names(layout)))
            .desired_width(98.0);
        let field = named(ui.add(field), "Go to an element");
        if field.changed() {
            self.error = None;
        }
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if is_entered && !self.typed.trim().is_empty() {
            match parse_element(&self.typed, label, layout) {
                Ok(element) => self.wanted = Some(Move::GoTo(element)),
                Err(error) => self.error = Some(error),
            }
        }
    }

    /// Makes the move that is wanted, once it can, and follows the viewpoint's selection.
    pub fn select(
        &mut self,
        feed: &mut DataFeed<'_>,
        raster: &Raster,
        viewpoint: &mut Viewpoint,
    ) -> Selection {
        if let Some(Move::ToNonFinite { is_backwards }) = self.wanted {
            self.search(feed, is_backwards);
        }
        let mut is_new = false;
        match self
            .wanted
            .take_if(|wanted| !matches!(wanted, Move::ToNonFinite { .. }))
        {
            Some(Move::GoTo(element)) => {
                viewpoint.zoom_to(element, raster);
                self.selected = Some(element);
                is_new = true;
            }
            Some(Move::Select(element)) => {
                viewpoint.selected = Some(raster.position_of(element));
                self.selected = Some(element);
            }
            _ => {}
        }
        if self.selected.map(|element| raster.position_of(element)) != viewpoint.selected {
            self.selected = viewpoint
                .selected
                .map(|(slice, pixel)| raster.element_at(slice, pixel));
            is_new = true;
        }
        Selection {
            element: self.selected.filter(|&element| element < feed.layout.len()),
            is_new,
        }
    }

    fn search(&mut self, feed: &mut DataFeed<'_>, is_backwards: bool) {
        let query = QueryKind::NonFinite(NonFiniteSearch {
            from: self.selected,
            is_backwards,
        });
        let answer = feed.ask_about(feed.source.clone(), QuerySlot::NonFinite, query.clone());
        if let Some(answer) = answer.filter(|answer| answer.query.kind == query) {
            self.wanted = match answer.result {
                Ok((_, QueryData::NonFinite(found))) => found.map(Move::GoTo),
                _ => None,
            };
        }
    }
}
