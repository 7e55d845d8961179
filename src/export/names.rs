//! What a project's names are called in a host program.
//!
//! Each gets a prefix or an ending, so that none can be a keyword, a macro or a name of the program's own.

use crate::expr::array_name;
use crate::model::{Layout, UniqueNames};
use std::cell::RefCell;
use std::collections::HashMap;

/// The same name and kind always give the same identifier.
pub struct HostNames {
    unique: RefCell<UniqueNames>,
    /// By what tells two things apart, and the identifier that both would like.
    given: RefCell<HashMap<(String, String), String>>,
}

impl HostNames {
    pub fn new() -> Self {
        Self {
            unique: UniqueNames::new(&[]).into(),
            given: RefCell::default(),
        }
    }

    fn get(&self, identity: &str, wanted: String) -> String {
        let mut given = self.given.borrow_mut();
        let entry = given.entry((identity.into(), wanted.clone()));
        entry
            .or_insert_with(|| self.unique.borrow_mut().take(&wanted))
            .clone()
    }

    pub fn param(&self, name: &str, lane: Option<usize>) -> String {
        let lane = lane.map(|lane| format!("_{lane}")).unwrap_or_default();
        self.get(name, format!("PARAM_{}{lane}", name.to_uppercase()))
    }

    /// Of the whole array, for a member.
    pub fn resource(&self, name: &str, layout: &Layout) -> String {
        let kind = if layout.image.is_some() {
            "image"
        } else {
            "buffer"
        };
        let plural = if array_name(name) == name { "" } else { "s" };
        self.get("", format!("{}_{kind}{plural}", array_name(name)))
    }

    pub fn program(&self, name: &str) -> String {
        self.get("", format!("{name}_program"))
    }

    pub fn kernel(&self, program: &str, name: &str) -> String {
        self.get(program, format!("{name}_kernel"))
    }

    pub fn index(&self, name: &str) -> String {
        self.get("", format!("{name}_index"))
    }
}
