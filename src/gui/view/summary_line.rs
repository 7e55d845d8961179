//! The line under data that gives its range, and leads to its first NaN and to that one's cause.

use super::feed::{DataFeed, DebugRequest, Move};
use super::raster::named_columns;
use crate::data::Summary;
use crate::gui::icons::Icon;
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::model::{Layout, units};
use eframe::egui::{Label, RichText, Ui};

const MOST_CHANNELS_NAMED: usize = 4;

/// `columns` are those that the summary covers.
pub fn summary_line(ui: &mut Ui, summary: &Summary, columns: &[usize], feed: &mut DataFeed<'_>) {
    let counts = [(summary.nan, "NaN"), (summary.infinite, "infinite")]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"));
    let drawn = badge(
        ui,
        summary.first_bad,
        &units::join(counts, ", "),
        "Go to the first",
    );
    let hidden = badge(
        ui,
        summary.first_bad_elsewhere,
        "Hidden NaN or inf",
        "It is in a channel that is not drawn; go to the first",
    );
    if let Some(element) = drawn.or(hidden) {
        feed.wanted_move = Some(Move::GoTo(element));
    }
    let has_bad = summary.first_bad.or(summary.first_bad_elsewhere).is_some();
    if has_bad {
        offer_neighbours(ui, feed);
    }
    if has_bad && feed.can_debug() {
        let why = named(ui.button("Why?"), "Find the line that made the first NaN");
        if why
            .on_hover_text("Goes to the line that first made one")
            .clicked()
        {
            // Kernels often make an infinity on purpose, which would hide the NaN's cause.
            feed.debug_request = Some(if summary.nan > 0 {
                DebugRequest::FirstNan
            } else {
                DebugRequest::FirstNonFinite
            });
        }
    }
    // It comes last, since it is what a narrow view can best do without.
    let of_finite_values = Summary {
        nan: 0,
        infinite: 0,
        ..summary.clone()
    };
    let text = covered_channels(&feed.layout, columns) + &of_finite_values.text();
    ui.add(Label::new(RichText::new(text).weak()).truncate());
}

/// Nothing for an element that is one number.
fn covered_channels(layout: &Layout, covered: &[usize]) -> String {
    let all = named_columns(layout);
    match covered.len() {
        _ if all.len() == 1 => String::new(),
        ..=MOST_CHANNELS_NAMED => format!(
            "{}: ",
            units::join(covered.iter().map(|&at| &all[at].name), ", ")
        ),
        count => format!("{count} of {} columns: ", all.len()),
    }
}

fn offer_neighbours(ui: &mut Ui, feed: &mut DataFeed<'_>) {
    let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 0.0);
    for (icon, name, is_backwards) in [
        (Icon::Up, "Previous NaN or infinity", true),
        (Icon::Down, "Next NaN or infinity", false),
    ] {
        if icon.button(ui, name) {
            feed.wanted_move = Some(Move::ToNonFinite { is_backwards });
        }
    }
    ui.spacing_mut().item_spacing.x = gap;
}

fn badge(ui: &mut Ui, element: Option<usize>, text: &str, about: &str) -> Option<usize> {
    let element = element?;
    let button = ui.button(RichText::new(text).color(palette(ui).error));
    button.on_hover_text(about).clicked().then_some(element)
}
