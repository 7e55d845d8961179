//! The Profile panel: findings and figures on the left, and pictures of addresses and of work on the right.

mod addresses;
mod lines;
mod work;

use super::panel::{Panel, PanelStatus};
use crate::gui::command::{Command, EditorCommand, PanelId, TaskOptions};
use crate::gui::menu::MenuItem;
use crate::gui::state::{Measured, State};
use crate::gui::theme::palette;
use crate::gui::widgets::{dropdown, named, placeholder, remarks, table};
use crate::ops::profile::{Finding, Hardware, LineMetric, ProfileOptions, ProfileReport};
use crate::trace::profile::AccessFigures;
use eframe::egui::{self, RichText, ScrollArea, Ui};
use std::sync::{Arc, Weak};

const PICTURES_WIDTH: f32 = 380.0;
const LANE_CHOICES: [usize; 5] = [8, 16, 32, 64, 128];

#[derive(Default)]
pub struct ProfilePanel {
    /// The report that the choices below are about.
    shown: Weak<ProfileReport>,
    /// `None` keeps the order of the source.
    order: Option<LineMetric>,
    /// An index into the profile's accesses.
    access: Option<usize>,
    shows_work: bool,
    work: work::WorkPicture,
}

pub struct ProfileInput<'a> {
    profile: Option<&'a Measured<ProfileReport>>,
    heat: Option<LineMetric>,
    passes: Vec<&'a str>,
    options: &'a TaskOptions,
}

impl Panel for ProfilePanel {
    const ID: PanelId = PanelId("Profile");
    const IS_SCROLLED: bool = false;
    type Input<'a> = ProfileInput<'a>;

    fn input(state: &State) -> Option<ProfileInput<'_>> {
        let workspace = state.workspace.as_ref()?;
        let launches = workspace
            .run
            .prepared
            .iter()
            .flat_map(|prepared| &prepared.plan().launches);
        Some(ProfileInput {
            profile: workspace.results.profile.as_ref(),
            heat: workspace.results.heat,
            passes: launches.map(|launch| &*launch.name).collect(),
            options: &state.task_options,
        })
    }

    fn status(input: &ProfileInput<'_>) -> PanelStatus {
        PanelStatus {
            count: input
                .profile
                .map_or(0, |profile| profile.report.findings.len()),
            is_stale: input.profile.is_some_and(|profile| profile.basis.is_stale),
            has_charts: input.profile.is_some(),
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, input: ProfileInput<'_>, commands: &mut Vec<Command>) {
        let Some(Measured { report, .. }) = input.profile else {
            ui.horizontal(|ui| show_controls(ui, &input, commands));
            placeholder(
                ui,
                "Profile a pass to see how often each line runs, and how well it uses lanes and memory.",
            );
            return ui.take_available_space();
        };
        if !std::ptr::eq(self.shown.as_ptr(), Arc::as_ptr(report)) {
            self.turn_to(report);
        }
        let pictures = egui::Panel::right("pictures").resizable(false);
        let width = PICTURES_WIDTH.min(0.42 * ui.available_width());
        pictures
            .exact_size(width)
            .show(ui, |ui| self.show_pictures(ui, report, commands));
        ui.horizontal_wrapped(|ui| show_controls(ui, &input, commands));
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.label(RichText::new(report.method_text()).weak().small());
            remarks(ui, &**report);
            self.show_findings(ui, report, commands);
            self.show_lines(ui, report, input.heat, commands);
            ui.add_space(6.0);
            if !report.profile.memories.is_empty() {
                table(ui, "memory", &report.memory_table());
            }
            ui.label(report.totals_text());
            ui.weak(report.subject_text());
        });
    }
}

impl ProfilePanel {
    /// Opens at the access that wastes the most, or at the map of work if lanes wait more than that.
    fn turn_to(&mut self, report: &Arc<ProfileReport>) {
        self.shown = Arc::downgrade(report);
        self.work = work::WorkPicture::default();
        self.select_access(report, |_| true);
        self.shows_work = self.access.is_none();
        if let Some(first) = report.findings.first() {
            self.illustrate(report, first);
        }
    }

    fn select_access(&mut self, report: &ProfileReport, fits: impl Fn(&AccessFigures) -> bool) {
        let fitting = report
            .profile
            .accesses
            .iter()
            .enumerate()
            .filter(|(_, access)| fits(access));
        if let Some((index, _)) = fitting
            .rev()
            .max_by(|a, b| a.1.waste().total_cmp(&b.1.waste()))
        {
            self.access = Some(index);
            self.shows_work = false;
        } else if self.access >= Some(report.profile.accesses.len()) {
            self.access = None;
        }
    }

    fn illustrate(&mut self, report: &ProfileReport, finding: &Finding) {
        match finding.access {
            Some(span) => self.select_access(report, |access| access.span == span),
            None => self.shows_work |= finding.is_about_lanes(),
        }
    }

    fn show_findings(&mut self, ui: &mut Ui, report: &ProfileReport, commands: &mut Vec<Command>) {
        let colours = palette(ui);
        if report.findings.is_empty() {
            ui.colored_label(colours.good, report.no_findings_text());
        }
        for finding in &report.findings {
            ui.horizontal_wrapped(|ui| {
                ui.label(RichText::new(finding.kind.title()).color(colours.warning));
                if ui.link(finding.place_text()).clicked() {
                    commands.extend(
                        finding
                            .place
                            .clone()
                            .map(|place| EditorCommand::GoTo(place).into()),
                    );
                    self.illustrate(report, finding);
                }
                ui.label(&finding.message);
                ui.colored_label(colours.good, &finding.advice);
            });
        }
        ui.add_space(4.0);
    }

    fn show_pictures(&mut self, ui: &mut Ui, report: &ProfileReport, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.shows_work, false, "Addresses");
            ui.selectable_value(&mut self.shows_work, true, "Work of each item");
        });
        if self.shows_work {
            return self.work.show(ui, report, commands);
        }
        let accesses = &report.profile.accesses;
        let Some(chosen) = self.access.and_then(|index| accesses.get(index)) else {
            return placeholder(ui, "This kernel uses no buffer and no local memory.");
        };
        let name = |access: &AccessFigures| format!("{}: {}", access.span.start.line, access.text);
        dropdown(
            ui,
            "Access",
            &name(chosen),
            ui.available_width() - 8.0,
            |ui| {
                for (index, access) in accesses.iter().enumerate() {
                    ui.selectable_value(&mut self.access, Some(index), name(access));
                }
            },
        );
        addresses::show(ui, report, chosen);
    }
}

fn show_controls(ui: &mut Ui, input: &ProfileInput<'_>, commands: &mut Vec<Command>) {
    MenuItem::Profile.button(ui, "Profile the pass", commands);
    let mut options = input.options.clone();
    show_options(ui, input, &mut options.profile);
    if options != *input.options {
        commands.push(Command::SetTaskOptions(options));
        commands.extend(input.profile.map(|_| MenuItem::Profile.command()));
    }
    if input.profile.is_none() {
        return;
    }
    let heat_text = |metric: Option<LineMetric>| {
        format!("Gutter: {}", metric.map_or("nothing", LineMetric::title))
    };
    dropdown(
        ui,
        "Figure in the gutter",
        &heat_text(input.heat),
        140.0,
        |ui| {
            for metric in LineMetric::ALL.map(Some).into_iter().chain([None]) {
                if ui
                    .selectable_label(metric == input.heat, heat_text(metric))
                    .clicked()
                {
                    commands.push(Command::SetHeat(metric));
                }
            }
        },
    );
    if named(ui.button("Export…"), MenuItem::ExportProfile.text()).clicked() {
        commands.push(MenuItem::ExportProfile.command());
    }
}

fn show_options(ui: &mut Ui, input: &ProfileInput<'_>, options: &mut ProfileOptions) {
    let chosen = options
        .launch
        .pass
        .clone()
        .filter(|pass| input.passes.contains(&&**pass));
    let profiled = input.profile.map(|profile| profile.report.run.pass.clone());
    if input.passes.len() > 1 {
        let shown = chosen.or(profiled).unwrap_or("The first pass".into());
        dropdown(ui, "Pass to profile", &shown, 120.0, |ui| {
            for &pass in &input.passes {
                ui.selectable_value(&mut options.launch.pass, Some(pass.into()), pass);
            }
        });
    }
    let advice_text = |advice| match advice {
        None => "Advice for this device",
        Some(Hardware::Gpu) => "Advice for a GPU",
        Some(Hardware::Cpu) => "Advice for a CPU",
    };
    dropdown(
        ui,
        "Kind of device to advise for",
        advice_text(options.advice),
        170.0,
        |ui| {
            for advice in [None, Some(Hardware::Gpu), Some(Hardware::Cpu)] {
                ui.selectable_value(&mut options.advice, advice, advice_text(advice));
            }
        },
    );
    let lanes_text =
        |lanes: Option<usize>| lanes.map_or("Usual lanes".into(), |lanes| format!("{lanes} lanes"));
    dropdown(
        ui,
        "Lanes that run together",
        &lanes_text(options.lanes),
        110.0,
        |ui| {
            for lanes in [None].into_iter().chain(LANE_CHOICES.map(Some)) {
                ui.selectable_value(&mut options.lanes, lanes, lanes_text(lanes));
            }
        },
    );
}
