//! Input that piles up during a slow frame. The harness alone gives each event a frame of its own.

use super::harness::{CTRL, SCALE, Window};
use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::kittest::Queryable;

fn key(modifiers: Modifiers, key: Key, pressed: bool) -> Event {
    Event::Key {
        key,
        physical_key: None,
        pressed,
        repeat: false,
        modifiers,
    }
}

fn press(modifiers: Modifiers, which: Key) -> Vec<Event> {
    let [down, up] = [true, false].map(|pressed| key(modifiers, which, pressed));
    vec![
        Event::ModifiersChanged(modifiers),
        down,
        up,
        Event::ModifiersChanged(Modifiers::NONE),
    ]
}

fn click(pos: Pos2) -> Vec<Event> {
    let button = |pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    vec![Event::PointerMoved(pos), button(true), button(false)]
}

fn text(text: &str) -> Vec<Event> {
    text.chars()
        .map(|letter| Event::Text(letter.into()))
        .collect()
}

impl Window {
    fn at_once(&mut self, events: &[Vec<Event>]) {
        self.harness.input_mut().events.extend(events.concat());
        self.harness.run_steps(4 * events.len());
    }

    fn centre_of(&self, name: &str) -> Pos2 {
        self.rect_of(name).center()
    }
}

#[test]
fn text_goes_where_the_click_before_it_went() {
    let mut window = Window::with_scale();
    let end = window.centre_of("Editor");
    window.open_form("k");
    let field = window.centre_of("global");
    let away = vec![Event::PointerMoved(end + vec2(500.0, 0.0))];
    let all = press(CTRL, Key::A);
    let enter = press(Modifiers::NONE, Key::Enter);
    window.at_once(&[
        click(end),
        away,
        text("// a"),
        click(field),
        all,
        text("16"),
        enter,
        click(end),
        text("b"),
    ]);
    assert_eq!(window.text_of("k.cl"), format!("{SCALE}// ab"));
    window.see("min 0, max 15,");
}

#[test]
fn text_follows_the_shortcut_before_it() {
    let mut window = Window::with_scale();
    let [enter, escape] = [Key::Enter, Key::Escape].map(|key| press(Modifiers::NONE, key));
    window.at_once(&[press(CTRL, Key::G), text("3"), enter, text("//")]);
    let commented = SCALE.replace("    out", "//    out");
    assert_eq!(window.text_of("k.cl"), commented);
    window.at_once(&[
        press(CTRL, Key::F),
        text("int i"),
        escape,
        text("long i"),
        press(CTRL, Key::S),
    ]);
    let saved = commented.replace("int i", "long i");
    assert_eq!(window.read("k.cl"), saved);
    let toggle = press(CTRL, Key::Slash);
    window.at_once(&[
        toggle.clone(),
        toggle,
        press(CTRL, Key::End),
        text("// end"),
    ]);
    assert_eq!(window.text_of("k.cl"), saved + "// end");
}

#[test]
fn a_dialog_hands_the_focus_back_or_on() {
    let mut window = Window::with_scale();
    let [enter, escape] = [Key::Enter, Key::Escape].map(|key| press(Modifiers::NONE, key));
    window.at_once(&[
        click(window.centre_of("Editor")),
        press(CTRL, Key::O),
        escape.clone(),
        text("// a"),
    ]);
    assert_eq!(window.text_of("k.cl"), format!("{SCALE}// a"));
    window.at_once(&[
        press(CTRL | Modifiers::SHIFT, Key::P),
        text("find and"),
        enter,
        text("// a"),
        escape,
        text("// b"),
    ]);
    assert_eq!(window.text_of("k.cl"), format!("{SCALE}// b"));
}

#[test]
fn a_held_key_builds_no_backlog() {
    let mut window = Window::with_scale();
    window.at_once(&[click(window.centre_of("Editor"))]);
    window
        .harness
        .input_mut()
        .events
        .extend(vec![key(Modifiers::NONE, Key::Enter, true); 20]);
    window.harness.step();
    assert_eq!(
        window.text_of("k.cl"),
        format!("{SCALE}{}", "\n".repeat(20))
    );
}

#[test]
fn a_click_outlasts_a_slow_frame() {
    let mut window = Window::with_scale();
    for event in click(window.centre_of("Device panel")) {
        window.harness.event(event);
        window.harness.run_steps(8);
    }
    assert!(window.harness.query_by_label("Test").is_some());
}
