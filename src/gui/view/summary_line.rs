//! The line under data that gives its range, and leads to its first NaN and to that one's cause.

use super::feed::{DataFeed, DebugRequest};
use crate::data::Summary;
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::model::units;
use eframe::egui::{Label, RichText, Ui};

/// Gives the element that the user asked to go to.
pub fn summary_line(ui: &mut Ui, summary: &Summary, feed: &mut DataFeed<'_>) -> Option<usize> {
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
    if summary.first_bad.or(summary.first_bad_elsewhere).is_some() && feed.can_debug() {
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
    ui.add(Label::new(RichText::new(of_finite_values.text()).weak()).truncate());
    drawn.or(hidden)
}

fn badge(ui: &mut Ui, element: Option<usize>, text: &str, about: &str) -> Option<usize> {
    let element = element?;
    let button = ui.button(RichText::new(text).color(palette(ui).error));
    button.on_hover_text(about).clicked().then_some(element)
}
