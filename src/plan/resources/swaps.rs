//! Which resources a frame can change, itself or through swaps.

use crate::plan::uses::Uses;
use crate::project::{PassBody, Project};
use std::collections::{HashMap, HashSet};

/// For each name, those that it swaps with.
pub struct SwapPartners<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> SwapPartners<'a> {
    pub fn of(project: &'a Project) -> Self {
        let mut partners: HashMap<&str, Vec<&str>> = HashMap::new();
        for [a, b] in project.all_passes().into_iter().flat_map(|pass| &pass.swap) {
            partners.entry(a).or_default().push(b);
            partners.entry(b).or_default().push(a);
        }
        Self(partners)
    }

    pub fn of_resource(&self, name: &str) -> &[&'a str] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Those bound to a writable argument, and all that swaps lead to from there.
    pub fn outputs(&self, uses: &Uses<'a>) -> HashSet<&'a str> {
        let mut unvisited: Vec<&str> = uses
            .iter()
            .filter(|(_, args)| args.iter().any(|arg| arg.is_writable()))
            .map(|(name, _)| *name)
            .collect();
        let mut outputs = HashSet::new();
        while let Some(name) = unvisited.pop() {
            if outputs.insert(name) {
                unvisited.extend(self.of_resource(name));
            }
        }
        outputs
    }

    /// The outputs, and all that is swapped or filled.
    pub fn changing(&self, project: &'a Project, outputs: &HashSet<&'a str>) -> HashSet<&'a str> {
        let mut changing = outputs.clone();
        changing.extend(self.0.keys());
        for pass in project.all_passes() {
            if let PassBody::Fill(fills) = &*pass.body {
                changing.extend(fills.iter().map(|(name, _)| name.as_str()));
            }
        }
        changing
    }
}
