//! Which resources a frame can change, itself or through swaps.

use crate::plan::resource_ref::as_term;
use crate::plan::uses::{Uses, candidates};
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

    /// Those that a kernel or a copy can write, and all that swaps lead to from there.
    pub fn outputs(&self, project: &'a Project, uses: &Uses<'a>) -> HashSet<&'a str> {
        let bound = uses
            .iter()
            .filter(|(_, args)| args.iter().any(|arg| arg.is_writable()));
        let mut written = Vec::from_iter(bound.map(|(name, _)| *name));
        for pass in project.all_passes() {
            if let PassBody::Copy(ends) = &*pass.body {
                written.extend(candidates(project, &ends.to));
            }
        }
        reached(written, |name| self.of_resource(name).to_vec())
    }

    /// The outputs, all that is swapped or filled, and all that shares memory with those.
    pub fn changing(&self, project: &'a Project, outputs: &HashSet<&'a str>) -> HashSet<&'a str> {
        let mut changed = Vec::from_iter(outputs.iter().chain(self.0.keys()).copied());
        for pass in project.all_passes() {
            if let PassBody::Fill(fills) = &*pass.body {
                let filled = fills.iter().filter_map(|(name, _)| as_term(name).ok());
                changed.extend(filled.flat_map(|term| candidates(project, &term)));
            }
        }
        let mut sharers: HashMap<&str, Vec<&str>> = HashMap::new();
        for resource in &project.resources {
            if let Some(parent) = resource.view.as_ref().and_then(|view| view.of.bare_name()) {
                sharers.entry(parent).or_default().push(&resource.name);
                sharers.entry(&resource.name).or_default().push(parent);
            }
        }
        reached(changed, |name| {
            sharers.get(name).cloned().unwrap_or_default()
        })
    }
}

fn reached<'a>(
    mut unvisited: Vec<&'a str>,
    neighbours: impl Fn(&str) -> Vec<&'a str>,
) -> HashSet<&'a str> {
    let mut visited = HashSet::new();
    while let Some(name) = unvisited.pop() {
        if visited.insert(name) {
            unvisited.extend(neighbours(name));
        }
    }
    visited
}
