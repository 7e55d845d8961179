//! The sheet of keys and gestures.

use crate::gui::menu::MenuItem;
use crate::gui::widgets;
use crate::ops::table::Table;
use eframe::egui::Ui;

/// What no menu lists.
const GESTURES: [[&str; 2]; 9] = [
    ["Debug a pixel or an element", "Right click"],
    ["Complete a name; Enter or Tab accepts", "Ctrl+Space"],
    ["Leave the editor", "Esc, then Tab"],
    ["Zoom a view", "Wheel, or + and -"],
    ["Pan a view", "Drag, or arrows"],
    [
        "Pan and zoom where the kernel uses the mouse",
        "Right drag, Ctrl+wheel",
    ],
    ["Fit a view", "Double click, or 0"],
    ["Flip to what a view is compared with", "Hold Space"],
    ["Open a project, or add data", "Drop its file"],
];

pub fn show(ui: &mut Ui) {
    let mut table = Table::new(["To", "Use"]);
    for item in MenuItem::all().filter(|item| item.shortcut().is_some()) {
        table.push([item.text(), &item.keys(ui.ctx())]);
    }
    for gesture in GESTURES {
        table.push(gesture);
    }
    widgets::table(ui, "keys", &table);
}
