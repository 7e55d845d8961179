//! How the window's room is shared out, for each kind of work.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    #[default]
    Editing,
    Debugging,
    Measuring,
}

/// This is a stored form: fields may be added with a default, and never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrangement {
    pub has_sidebar: bool,
    pub side: f32,
    /// The editor's part of the width that it shares with the view.
    pub editor_share: f32,
    pub bottom: f32,
    /// The title of the panel that is open at the bottom.
    pub panel: Option<String>,
}

/// This is a stored form too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrangements {
    pub active: Activity,
    editing: Arrangement,
    debugging: Arrangement,
    measuring: Arrangement,
}

/// A part of the window that can be given all of it.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Pane {
    Editor,
    View,
    Bottom,
}

impl Arrangements {
    pub fn around(editing: Arrangement) -> Self {
        Self {
            active: Activity::Editing,
            debugging: Arrangement {
                has_sidebar: false,
                editor_share: 0.6,
                bottom: 300.0,
                panel: Some("Debug".into()),
                ..editing
            },
            measuring: Arrangement {
                editor_share: 0.62,
                bottom: 330.0,
                panel: Some("Timing".into()),
                ..editing
            },
            editing,
        }
    }

    pub fn current(&mut self) -> &mut Arrangement {
        match self.active {
            Activity::Editing => &mut self.editing,
            Activity::Debugging => &mut self.debugging,
            Activity::Measuring => &mut self.measuring,
        }
    }
}
