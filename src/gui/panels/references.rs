//! The References panel: every use of one name.

use super::panel::{Panel, PanelStatus};
use crate::gui::command::{Command, EditorCommand, PanelId};
use crate::gui::state::{References, State};
use crate::gui::theme::palette;
use crate::model::{Place, units};
use eframe::egui::text::LayoutJob;
use eframe::egui::{Label, ScrollArea, TextFormat, TextStyle, Ui};
use std::path::Path;

pub struct ReferencesPanel;

impl Panel for ReferencesPanel {
    const ID: PanelId = PanelId("References");
    const IS_SCROLLED: bool = false;
    type Input<'a> = &'a References;

    fn input(state: &State) -> Option<&References> {
        state.workspace.as_ref()?.references.as_ref()
    }

    fn status(references: &&References) -> PanelStatus {
        PanelStatus {
            count: references.places.len(),
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, references: &References, commands: &mut Vec<Command>) {
        let References { name, places } = references;
        ui.weak(format!("{} of {name}", units::count(places.len(), "use")));
        let row_height = ui.spacing().interact_size.y;
        let area = ScrollArea::vertical().auto_shrink(false);
        area.show_rows(ui, row_height, places.len(), |ui, rows| {
            for place in &places[rows] {
                ui.horizontal(|ui| show_use(ui, place, commands));
            }
        });
    }
}

fn show_use(ui: &mut Ui, place: &Place, commands: &mut Vec<Command>) {
    let file = Path::new(&place.file).file_name().unwrap_or_default();
    if ui
        .link(format!("{}:{}", file.display(), place.line))
        .clicked()
    {
        commands.push(EditorCommand::GoTo(place.clone()).into());
    }
    let colours = palette(ui);
    let font = TextStyle::Monospace.resolve(ui.style());
    let mut job = LayoutJob::default();
    for (text, colour) in [
        (
            place.excerpt[..place.marked.start].trim_start(),
            colours.text,
        ),
        (&place.excerpt[place.marked.clone()], colours.warning),
        (&place.excerpt[place.marked.end..], colours.text),
    ] {
        job.append(text, 0.0, TextFormat::simple(font.clone(), colour));
    }
    ui.add(Label::new(job).truncate());
}
