//! Where the lanes of one bundle go in memory: a row of lanes, joined to the sectors or the banks below it.

use crate::gui::theme::{Palette, palette};
use crate::gui::widgets::named;
use crate::model::Space;
use crate::ops::profile::ProfileReport;
use crate::trace::profile::hardware::{BANK_BYTES, BANKS, SECTOR_BYTES, units_of};
use crate::trace::profile::{AccessFigures, BundleAccess};
use eframe::egui::{Align2, Painter, Rect, RichText, Sense, TextStyle, Ui, pos2, vec2};
use std::ops::Range;

const LANE_HEIGHT: f32 = 12.0;
const SECTOR_HEIGHT: f32 = 26.0;
const CAPTION_HEIGHT: f32 = 15.0;
/// Between two sectors that are not neighbours, as a share of a sector's width.
const GAP: f32 = 0.35;
/// A copy by a whole group may span thousands.
const MOST_UNITS_OF_LANE: usize = 64;

/// For each active lane, the boxes that its bytes fill.
type LaneBoxes = Vec<Vec<Rect>>;

fn units(bytes: &Range<u64>, unit: u64) -> impl Iterator<Item = u64> {
    units_of(bytes, unit).take(MOST_UNITS_OF_LANE)
}

fn distinct_units(bundle: &BundleAccess, unit: u64) -> Vec<u64> {
    let mut all: Vec<u64> = bundle
        .lanes
        .iter()
        .flat_map(|(_, bytes)| units(bytes, unit))
        .collect();
    all.sort_unstable();
    all.dedup();
    all
}

pub fn show(ui: &mut Ui, report: &ProfileReport, access: &AccessFigures) {
    ui.label(RichText::new(report.access_text(access)).small());
    let size = vec2(
        ui.available_width(),
        ui.available_height().clamp(110.0, 260.0) - 6.0,
    );
    let (whole, response) = ui.allocate_exact_size(size, Sense::hover());
    paint_captions(ui, whole, access.space);

    let (painter, colours) = (ui.painter(), palette(ui));
    let area = whole.shrink2(vec2(0.0, CAPTION_HEIGHT));
    let bundle = &access.costliest;
    let boxes = if access.space == Space::Local {
        let below = area.with_min_y(area.top() + 0.4 * area.height());
        paint_banks(painter, colours, bundle, below)
    } else {
        let below = area.with_min_y(area.bottom() - SECTOR_HEIGHT);
        paint_sectors(painter, colours, bundle, below)
    };
    let mut row = LaneRow {
        area,
        count: report.lanes,
        hovered: None,
    };
    row.hovered = response.hover_pos().map(|pointer| row.lane_at(pointer.x));
    row.paint(painter, colours, bundle, &boxes);

    let response = named(response, "Addresses of one bundle");
    let mut lanes = bundle.lanes.iter();
    if let Some((lane, bytes)) = lanes.find(|(lane, _)| row.hovered == Some(*lane)) {
        let (first, last) = (bytes.start, bytes.end - 1);
        let tooltip = format!("Lane {lane}: bytes {first} to {last} of {}", access.memory);
        response.on_hover_text_at_pointer(tooltip);
    }
}

fn paint_captions(ui: &Ui, whole: Rect, space: Space) {
    let below = match space {
        Space::Local => "Banks; words in one column wait for each other",
        _ => "Sectors; what is not filled is fetched for nothing",
    };
    for (corner, text) in [(Align2::LEFT_TOP, "Lanes"), (Align2::LEFT_BOTTOM, below)] {
        let font = TextStyle::Small.resolve(ui.style());
        let at = corner.pos_in_rect(&whole);
        ui.painter().text(at, corner, text, font, palette(ui).weak);
    }
}

/// The lanes, along the top of `area`.
struct LaneRow {
    area: Rect,
    count: usize,
    hovered: Option<usize>,
}

impl LaneRow {
    fn lane_width(&self) -> f32 {
        self.area.width() / self.count as f32
    }

    fn lane_at(&self, x: f32) -> usize {
        ((x - self.area.left()) / self.lane_width()) as usize
    }

    fn lane_box(&self, lane: usize) -> Rect {
        let width = self.lane_width();
        let corner = self.area.left_top() + vec2(lane as f32 * width, 0.0);
        Rect::from_min_size(corner, vec2((width - 1.0).max(0.5), LANE_HEIGHT))
    }

    /// Joins each active lane to the boxes that it fills.
    fn paint(
        &self,
        painter: &Painter,
        colours: &Palette,
        bundle: &BundleAccess,
        boxes: &LaneBoxes,
    ) {
        for lane in 0..self.count {
            painter.rect_filled(self.lane_box(lane), 1, colours.control);
        }
        for (&(lane, _), filled) in bundle.lanes.iter().zip(boxes) {
            let (ink, line_ink) = if self.hovered == Some(lane) {
                (colours.warning, colours.warning)
            } else {
                (colours.accent, colours.accent.gamma_multiply(0.45))
            };
            painter.rect_filled(self.lane_box(lane), 1, ink);
            for rect in filled {
                painter.rect_filled(*rect, 0, ink);
            }
            if let Some(first) = filled.first() {
                let line = [self.lane_box(lane).center_bottom(), first.center_top()];
                painter.line_segment(line, (1.0, line_ink));
            }
        }
    }
}

/// Only the sectors that are touched are drawn.
fn paint_sectors(
    painter: &Painter,
    colours: &Palette,
    bundle: &BundleAccess,
    area: Rect,
) -> LaneBoxes {
    let sectors = distinct_units(bundle, SECTOR_BYTES);
    let mut lefts = Vec::new();
    let mut end = 0.0;
    for (index, sector) in sectors.iter().enumerate() {
        let is_apart = index > 0 && sectors[index - 1] + 1 != *sector;
        lefts.push(end + if is_apart { GAP } else { 0.0 });
        end = lefts[index] + 1.0;
    }
    let width = area.width() / end;
    let part = |index: usize, shares: Range<f32>| {
        let x = |share: f32| area.left() + lefts[index] * width + share * (width - 1.0).max(0.5);
        Rect::from_x_y_ranges(
            x(shares.start)..=x(shares.end).max(x(shares.start) + 1.0),
            area.y_range(),
        )
    };
    for index in 0..sectors.len() {
        painter.rect_filled(part(index, 0.0..1.0), 0, colours.hover);
    }
    let boxes_of = |bytes: &Range<u64>| {
        let in_sector = |sector: u64| {
            let share = |at: u64| {
                at.saturating_sub(sector * SECTOR_BYTES).min(SECTOR_BYTES) as f32
                    / SECTOR_BYTES as f32
            };
            Some(part(
                sectors.binary_search(&sector).ok()?,
                share(bytes.start)..share(bytes.end),
            ))
        };
        units(bytes, SECTOR_BYTES).filter_map(in_sector).collect()
    };
    bundle
        .lanes
        .iter()
        .map(|(_, bytes)| boxes_of(bytes))
        .collect()
}

/// The words that fall into one bank are stacked.
fn paint_banks(
    painter: &Painter,
    colours: &Palette,
    bundle: &BundleAccess,
    area: Rect,
) -> LaneBoxes {
    let words = distinct_units(bundle, BANK_BYTES);
    let level = |word: u64| {
        words
            .iter()
            .filter(|&&other| other < word && other % BANKS == word % BANKS)
            .count()
    };
    let levels = words.iter().map(|&word| level(word) + 1).max().unwrap_or(1);
    let cell = vec2(
        area.width() / BANKS as f32,
        (area.height() / levels as f32).min(LANE_HEIGHT),
    );
    let top = area.bottom() - cell.y * levels as f32;
    let cell_at = |bank: u64, level: usize| {
        let corner = pos2(
            area.left() + bank as f32 * cell.x,
            top + level as f32 * cell.y,
        );
        Rect::from_min_size(corner, (cell - vec2(1.0, 1.0)).max(vec2(1.0, 1.0)))
    };
    for bank in 0..BANKS {
        painter.rect_filled(
            cell_at(bank, 0).with_max_y(area.bottom()),
            0,
            colours.control,
        );
    }
    let boxes_of = |bytes| {
        units(bytes, BANK_BYTES)
            .map(|word| cell_at(word % BANKS, level(word)))
            .collect()
    };
    bundle
        .lanes
        .iter()
        .map(|(_, bytes)| boxes_of(bytes))
        .collect()
}
