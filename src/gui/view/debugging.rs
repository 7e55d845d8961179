//! The ways from a view into the debugger, and the line above a probe's values.

use super::feed::{DataFeed, DebugRequest};
use crate::engine::{DataSource, Prepared, ProbeRequest};
use crate::gui::command::{Command, DebugCommand};
use crate::gui::theme::{UNREACHED, palette};
use crate::model::{Error, units};
use crate::ops::debug::{Element, Focus, ItemTarget, LaunchFilter, Question};
use crate::protocol::{ProbeProgress, Progress};
use crate::trace::StepPlace;
use eframe::egui::{Response, RichText, Ui};

#[derive(Clone, Copy)]
pub struct ProbeScene<'a> {
    pub request: &'a ProbeRequest,
    pub result: Option<&'a ProbeProgress>,
    pub problem: Option<&'a Error>,
}

/// Offers Debug on a right click. `pointed` is the element under the pointer.
pub fn debug_menu(response: &Response, feed: &mut DataFeed<'_>, pointed: Option<usize>) {
    let id = response.id.with("debugged element");
    if response.secondary_clicked() {
        let pointed = pointed.filter(|&element| element < feed.layout.len());
        response.ctx.data_mut(|data| data.insert_temp(id, pointed));
    }
    let element = response
        .ctx
        .data(|data| data.get_temp::<Option<usize>>(id))
        .flatten();
    let Some(element) = element.filter(|_| feed.can_debug()) else {
        return;
    };
    response.context_menu(|ui| {
        let (name, about) = match &feed.source {
            DataSource::Resource(name) => (
                Element::text(name, &feed.layout, element),
                "Steps through the work-item that wrote it",
            ),
            _ => (
                "this work-item".into(),
                "Steps through it, from the probed line",
            ),
        };
        if ui
            .button(format!("Debug {name}"))
            .on_hover_text(about)
            .clicked()
        {
            feed.debug_request = Some(DebugRequest::Element(element));
        }
    });
}

/// What the user asked of the debugger in this view.
pub fn command(
    feed: &DataFeed<'_>,
    prepared: &Prepared,
    progress: Option<&Progress>,
    probe: Option<ProbeScene<'_>>,
) -> Option<Command> {
    let question = match (feed.debug_request?, &feed.source) {
        (DebugRequest::FirstNan, _) => Question::FirstNan(LaunchFilter::default()),
        (DebugRequest::FirstNonFinite, _) => Question::FirstNonFinite(LaunchFilter::default()),
        (DebugRequest::Element(index), DataSource::Resource(name)) => {
            Question::Writer(LaunchFilter::default(), Element::at(name, index))
        }
        (DebugRequest::Element(index), _) => {
            Question::Item(probed_item(prepared, progress?, probe?, index)?)
        }
    };
    Some(DebugCommand::Ask(question).into())
}

fn probed_item(
    prepared: &Prepared,
    progress: &Progress,
    probe: ProbeScene<'_>,
    index: usize,
) -> Option<ItemTarget> {
    let result = probe.result?;
    let mut item = result.layout.coordinates(index);
    let sizes = progress.launched.get(result.launch)?.as_ref()?;
    for (id, offset) in item.iter_mut().zip(sizes.offset.iter().flatten()) {
        *id += *offset as u64;
    }
    let launch = LaunchFilter::of_probe(prepared.plan(), result);
    let files = &prepared.program_of(result.launch).bundle.files;
    let file = files
        .iter()
        .position(|file| file.path == probe.request.file)?;
    Some(ItemTarget {
        focus: Focus::Place(StepPlace::last_at_line(
            file as u32,
            probe.request.line as u32,
        )),
        ..ItemTarget::new(launch, item)
    })
}

impl ProbeScene<'_> {
    /// Says where the values are from, or why there are none.
    pub fn show_caption(&self, ui: &mut Ui, feed: &mut DataFeed<'_>, commands: &mut Vec<Command>) {
        if ui.button("End the probe").clicked() {
            commands.push(DebugCommand::EndProbe.into());
        }
        if let Some(problem) = self.problem {
            ui.colored_label(palette(ui).error, problem.with_help());
            return;
        }
        ui.label(RichText::new(&self.request.expression).monospace());
        let Some(result) = self.result else {
            ui.weak("has no values yet. They come when its pass runs.");
            return;
        };
        let round = result
            .round
            .map(|round| format!(", round {round}"))
            .unwrap_or_default();
        ui.weak(format!(
            "after line {}{round}, frame {}",
            self.request.line, result.frame
        ));
        if let Some(unreached @ 1..) = feed.unreached_count() {
            ui.colored_label(UNREACHED, "■");
            ui.weak(format!(
                "{} did not reach it",
                units::count(unreached, "work-item")
            ))
            .on_hover_text(
                "Plots and points draw such an integer as 0, and leave such a float out",
            );
        }
    }
}
