//! Working out definitions in the order in which they depend on each other.

use crate::model::{Error, Result, limits};
use std::collections::HashMap;

/// The definitions that are being worked out, and the longest chain that ends at each finished one.
/// A chain has the same limit in whichever order the project lists its links.
#[derive(Default)]
pub struct Dependencies<'a> {
    waiting: Vec<&'a str>,
    depths: HashMap<&'a str, usize>,
}

impl<'a> Dependencies<'a> {
    /// Starts a definition, before those that it needs.
    pub fn enter(&mut self, name: &'a str) -> Result<()> {
        if let Some(start) = self.waiting.iter().position(|other| *other == name) {
            let circle = self.waiting[start..].join(" → ");
            return Err(refusal(format!(
                "`{name}` depends on itself: {circle} → {name}"
            )));
        }
        self.waiting.push(name);
        check_depth(self.waiting.len())
    }

    /// Ends the definition that was entered last, once those that it needs have ended.
    pub fn leave(&mut self, needs: &[&str]) -> Result<()> {
        let depths = needs.iter().filter_map(|name| self.depths.get(name));
        let depth = 1 + depths.max().unwrap_or(&0);
        if let Some(name) = self.waiting.pop() {
            self.depths.insert(name, depth);
        }
        check_depth(depth)
    }
}

fn check_depth(depth: usize) -> Result<()> {
    let most = limits::DEPENDENCY_DEPTH;
    if depth > most {
        return Err(refusal(format!(
            "definitions depend on each other deeper than the limit of {most}"
        )));
    }
    Ok(())
}

fn refusal(message: String) -> Error {
    Error::input(message).help("give one of them a value of its own")
}
