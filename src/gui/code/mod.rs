//! The compiled code beside the source. A line and its instructions share a colour, and light up together.

mod listing;

use super::command::{CodeBaseline, CodeCommand, Command};
use super::state::CodeState;
use super::theme::palette;
use super::widgets::{dropdown, form_field, form_menu, icon_button, placeholder, remarks};
use crate::assembly::{KernelCode, Language, SourceLine};
use crate::engine::Document;
use crate::ops::assembly::AssemblyReport;
use eframe::egui::{Align, Layout, RichText, TextStyle, TextWrapMode, Ui};
use listing::Listing;
use std::collections::HashSet;

const CHIPS: [(&str, &str); 3] = [
    ("gfx90a", "MI200"),
    ("gfx1030", "RX 6800"),
    ("gfx1100", "RX 7900"),
];

#[derive(Default)]
pub struct CodePane {
    /// The kernel and the language that are shown, where the report has them.
    kernel: Option<String>,
    language: Option<Language>,
    listing: Option<Listing>,
    /// The line of the instruction under the pointer.
    hovered: Option<SourceLine>,
    /// The editor's cursor, as it was last followed.
    followed: Option<SourceLine>,
}

pub struct CodeInput<'a> {
    pub code: &'a CodeState,
    /// The text that the editor shows, with the lines of its cursor and of the pointer.
    pub document: &'a Document,
    pub cursor_line: usize,
    pub hovered_line: Option<usize>,
    /// Whether a source has been edited since the code was compiled.
    pub is_stale: bool,
    /// The version that pinning would keep, and whether one is pinned.
    pub latest_version: Option<usize>,
    pub has_pinned_version: bool,
}

impl CodeInput<'_> {
    fn source_line(&self, line: usize) -> Option<SourceLine> {
        Some(SourceLine {
            file: self
                .document
                .index_among(&self.code.present.as_ref()?.files)?,
            line: line as u32,
        })
    }
}

impl CodePane {
    fn lit_line(&self, input: &CodeInput<'_>) -> Option<SourceLine> {
        self.hovered
            .or_else(|| input.source_line(input.hovered_line.unwrap_or(input.cursor_line)))
    }

    /// For the editor: the lines of its text that have instructions, and the one that is lit.
    pub fn marks(&self, input: &CodeInput<'_>) -> Option<(&HashSet<usize>, Option<usize>)> {
        let file = input.source_line(0).filter(|_| input.code.is_shown)?.file;
        let listing = self
            .listing
            .as_ref()
            .filter(|listing| listing.is_of(input.code.present.as_ref()))?;
        let lit = self.lit_line(input).filter(|lit| lit.file == file);
        Some((listing.lines_in(file)?, lit.map(|lit| lit.line as usize)))
    }

    pub fn show(&mut self, ui: &mut Ui, input: &CodeInput<'_>, commands: &mut Vec<Command>) {
        let code = input.code;
        ui.horizontal(|ui| show_title(ui, input, commands));
        let moved_to = self.follow_cursor(input);
        ui.horizontal_wrapped(|ui| {
            show_program_choice(ui, code, commands);
            show_target_choice(ui, code, commands);
            if let Some(report) = &code.present {
                self.show_kernel_choice(ui, report);
                show_baseline_choice(ui, input, commands);
            }
        });
        if let Some(error) = &code.error {
            ui.colored_label(palette(ui).error, error.with_help());
            for related in error.related.iter().take(3) {
                let line = related
                    .place
                    .as_ref()
                    .map(|place| format!("Line {}: ", place.line));
                ui.label(line.unwrap_or_default() + &related.message);
            }
        }
        let Some((report, kernel)) = code
            .present
            .as_ref()
            .and_then(|report| Some((report, self.chosen(report)?)))
        else {
            self.hovered = None;
            return placeholder(
                ui,
                if code.error.is_some() {
                    ""
                } else {
                    "Compiling…"
                },
            );
        };
        let lit = self.lit_line(input);
        let earlier = code.earlier();
        let earlier_report = earlier.as_ref().map(|(report, _)| *report);
        self.listing
            .take_if(|listing| !listing.is_made_of(report, kernel, earlier_report));
        let listing = self
            .listing
            .get_or_insert_with(|| Listing::new(report, kernel, earlier_report));
        show_summary(ui, report, &report.kernels[kernel]);
        show_change(
            ui,
            input,
            listing,
            earlier.as_ref().map(|(_, name)| &**name),
        );
        self.hovered = listing.show(ui, lit, moved_to, commands);
    }

    /// Turns to a kernel that has code for the line that the cursor has moved to. Gives that line.
    fn follow_cursor(&mut self, input: &CodeInput<'_>) -> Option<SourceLine> {
        let cursor = input.source_line(input.cursor_line);
        let moved_to =
            cursor.filter(|_| std::mem::replace(&mut self.followed, cursor) != cursor)?;
        let report = input.code.present.as_ref()?;
        let has_line = |code: &&KernelCode| {
            code.instructions
                .iter()
                .any(|each| each.source == Some(moved_to))
        };
        let shown = self.chosen(report).map(|index| &report.kernels[index]);
        if let Some(kernel) = shown
            .filter(has_line)
            .or_else(|| report.kernels.iter().find(has_line))
        {
            self.kernel = Some(kernel.name.clone());
        }
        Some(moved_to)
    }

    /// An index into the report's kernels.
    fn chosen(&self, report: &AssemblyReport) -> Option<usize> {
        let fit = |code: &KernelCode| {
            (
                self.kernel.as_ref() == Some(&code.name),
                self.language == Some(code.language),
            )
        };
        let best = report
            .kernels
            .iter()
            .enumerate()
            .rev()
            .max_by_key(|(_, code)| fit(code));
        best.map(|(index, _)| index)
    }

    fn show_kernel_choice(&mut self, ui: &mut Ui, report: &AssemblyReport) {
        let Some(shown) = self.chosen(report).map(|index| &report.kernels[index]) else {
            return;
        };
        let kernels = report
            .kernels
            .iter()
            .filter(|code| code.language == shown.language);
        if kernels.clone().count() > 1 {
            dropdown(ui, "Kernel to show", &shown.name, 110.0, |ui| {
                for code in kernels {
                    if ui
                        .selectable_label(code.name == shown.name, &code.name)
                        .clicked()
                    {
                        self.kernel = Some(code.name.clone());
                    }
                }
            });
        }
        let languages = report.kernels.iter().filter(|code| code.name == shown.name);
        if languages.clone().count() > 1 {
            for language in languages.map(|code| code.language) {
                if ui
                    .selectable_label(language == shown.language, language.title())
                    .clicked()
                {
                    self.language = Some(language);
                }
            }
        }
    }
}

fn show_title(ui: &mut Ui, input: &CodeInput<'_>, commands: &mut Vec<Command>) {
    ui.strong("Compiled code");
    if input.code.task.is_some() {
        ui.weak("Compiling…");
    } else if input.is_stale {
        ui.colored_label(palette(ui).warning, "Stale: the source has changed");
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        if icon_button(ui, "×", "Hide the compiled code") {
            commands.push(CodeCommand::Toggle.into());
        }
    });
}

fn show_program_choice(ui: &mut Ui, code: &CodeState, commands: &mut Vec<Command>) {
    let [first, _, ..] = &code.programs[..] else {
        return;
    };
    let present = code.program.as_ref().unwrap_or(first);
    dropdown(ui, "Program", present, 90.0, |ui| {
        for name in &code.programs {
            if ui.selectable_label(name == present, name).clicked() {
                commands.push(CodeCommand::SetProgram(name.clone()).into());
            }
        }
    });
}

fn show_target_choice(ui: &mut Ui, code: &CodeState, commands: &mut Vec<Command>) {
    let mut choose =
        |chip: Option<&str>| commands.push(CodeCommand::SetChip(chip.map(Into::into)).into());
    let shown = format!("For {}…", code.chip.as_deref().unwrap_or("this device"));
    form_menu(ui, &shown, |ui| {
        ui.set_width(190.0);
        let chips = CHIPS.map(|(chip, card)| (Some(chip), format!("{chip} (AMD {card})")));
        for (chip, text) in [(None, "This device".into())].into_iter().chain(chips) {
            if ui
                .selectable_label(code.chip.as_deref() == chip, text)
                .clicked()
            {
                choose(chip);
                ui.close();
            }
        }
        if let Some(typed) = form_field(ui, "Another AMD chip", "", "Another, such as gfx906") {
            choose(Some(typed.trim()));
            ui.close();
        }
    });
}

fn show_baseline_choice(ui: &mut Ui, input: &CodeInput<'_>, commands: &mut Vec<Command>) {
    let text = |baseline| match baseline {
        CodeBaseline::Nothing => "No comparison",
        CodeBaseline::LastVersion => "Compare with the last version",
        CodeBaseline::PinnedVersion => "Compare with the pinned version",
    };
    let present = input.code.baseline;
    dropdown(ui, "Code to compare with", text(present), 150.0, |ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        for baseline in [
            CodeBaseline::Nothing,
            CodeBaseline::LastVersion,
            CodeBaseline::PinnedVersion,
        ] {
            if ui
                .selectable_label(baseline == present, text(baseline))
                .clicked()
            {
                commands.push(CodeCommand::SetBaseline(baseline).into());
            }
        }
    });
    if let Some(latest) = input
        .latest_version
        .filter(|_| present == CodeBaseline::PinnedVersion)
        && ui.button("Pin this version").clicked()
    {
        commands.push(Command::PinVersion(Some(latest)));
    }
}

fn show_summary(ui: &mut Ui, report: &AssemblyReport, code: &KernelCode) {
    ui.label(format!("{}: {}", code.language.title(), code.summary()));
    if let Some(occupancy) = code.resources.occupancy {
        ui.label(occupancy.text());
    }
    ui.scope(|ui| {
        ui.style_mut().override_text_style = Some(TextStyle::Small);
        remarks(ui, report);
    });
}

fn show_change(ui: &mut Ui, input: &CodeInput<'_>, listing: &Listing, earlier_name: Option<&str>) {
    let text = match (input.code.baseline, earlier_name) {
        (_, Some(name)) => listing.change_text(name),
        (CodeBaseline::LastVersion, None) => "The next edit shows what it changes.".into(),
        (CodeBaseline::PinnedVersion, None) if !input.has_pinned_version => {
            "No version is pinned.".into()
        }
        _ => return,
    };
    ui.label(RichText::new(text).weak());
}
