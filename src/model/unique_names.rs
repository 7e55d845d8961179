//! Making up identifiers and file names.

use std::collections::{HashMap, HashSet};

/// They differ in more than letter case, which some file systems ignore.
pub struct UniqueNames {
    taken: HashSet<String>,
    last_numbers: HashMap<String, usize>,
}

impl UniqueNames {
    pub fn new(reserved: &[&str]) -> Self {
        Self {
            taken: reserved.iter().map(|name| name.to_lowercase()).collect(),
            last_numbers: HashMap::new(),
        }
    }

    /// `wanted` as an identifier that starts with a letter, with a number after it if it is taken.
    pub fn take(&mut self, wanted: &str) -> String {
        let plain = wanted.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let start = if plain.starts_with(|first: char| first.is_ascii_alphabetic()) {
            ""
        } else {
            "n"
        };
        let plain = format!("{start}{plain:.80}");
        let number = self.last_numbers.entry(plain.clone()).or_insert(1);
        let mut name = plain.clone();
        while !self.taken.insert(name.to_lowercase()) {
            *number += 1;
            name = format!("{plain}_{number}");
        }
        name
    }
}
