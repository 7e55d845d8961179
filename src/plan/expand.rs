//! The project as its parameters make it: each array's members written out, and parameters put into files' names.

use super::Params;
use super::resource_ref::{as_term, member_within, needs_a_member, not_an_array};
use crate::expr::{Expr, Ref, Value, member_name};
use crate::model::{PerResource, Result, limits};
use crate::project::{CheckAgainst, Init, Literal, Name, Pass, PassBody, Project, Resource, Term};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

struct Expander<'a> {
    project: &'a Project,
    params: &'a Params,
    /// How many members each array has.
    counts: HashMap<&'a str, usize>,
}

/// The index of the array that is being written out, and its value.
type Index<'a> = Option<(&'a str, Value)>;

pub fn expand(project: &Project, params: &Params) -> Result<Project> {
    let mut expander = Expander {
        project,
        params,
        counts: HashMap::new(),
    };
    expander.count_members()?;
    let mut expanded = project.clone();
    expanded.resources = expander.resources()?;
    expander.name_swapped(&mut expanded.passes)?;
    for check in &mut expanded.checks {
        expander.name_one(&mut check.output)?;
        let mut other = check.against.with(String::new());
        match &mut check.against.value {
            CheckAgainst::File(path) => *path = expander.path(path, None),
            CheckAgainst::SameAs(name) => {
                other.value = name.clone();
                expander.name_one(&mut other)?;
                *name = other.value;
            }
            CheckAgainst::Values(_) | CheckAgainst::Reference(_) => {}
        }
    }
    if let Some(shown) = &mut expanded.view.show {
        expander.name_one(shown)?;
    }
    Ok(expanded)
}

fn terms_of(resource: &mut Resource) -> Vec<&mut Term> {
    let mut terms = Vec::from_iter(resource.shape.iter_mut().flat_map(|shape| &mut shape.value));
    if let Some(view) = &mut resource.view {
        terms.push(&mut view.of);
        terms.extend(&mut view.offset);
    }
    match &mut resource.init.value {
        Init::Expr(term) => terms.push(term),
        Init::Random { range, .. } => terms.extend(range.iter_mut().flatten()),
        Init::List(values) => terms.extend(values.iter_mut().filter_map(|value| match value {
            Literal::Expr(term) => Some(&mut **term),
            Literal::Number(_) => None,
        })),
        Init::Unsaid | Init::Zeros | Init::Range | Init::File { .. } => {}
    }
    terms
}

impl Expander<'_> {
    fn lookup(&self, at: Ref<'_>) -> Result<Option<Value>, String> {
        let unknown = || {
            Err(format!(
                "`{}` is no parameter, and only those can be used here",
                at.name
            ))
        };
        self.params.lookup(at).unwrap_or_else(unknown).map(Some)
    }

    fn count_members(&mut self) -> Result<()> {
        let mut total = 0usize;
        for resource in &self.project.resources {
            let Some(array) = &resource.array else {
                continue;
            };
            let count = array
                .count
                .eval(&|at| self.lookup(at))
                .and_then(Value::to_count);
            let count = count.map_err(|why| array.count.error(format!("count: {why}")))?;
            total = total.saturating_add(count);
            if count == 0 || total > limits::PROJECT_ITEMS {
                let message = format!("`{}` cannot have {count} members", *resource.name);
                let help = format!(
                    "give it at least 1; all arrays together may have {}",
                    limits::PROJECT_ITEMS
                );
                return Err(array.count.error(message).help(help));
            }
            self.counts.insert(&resource.name, count);
        }
        Ok(())
    }

    fn resources(&self) -> Result<PerResource<Resource>> {
        let mut all = PerResource::new();
        for resource in &self.project.resources {
            let Some(array) = &resource.array else {
                all.push(self.resource(resource.clone(), None)?);
                continue;
            };
            for number in 0..self.counts[resource.name.as_str()] {
                let mut member = resource.clone();
                member.name.value = member_name(&resource.name, number);
                if let Init::Random {
                    seed: Some(seed), ..
                } = &mut member.init.value
                {
                    *seed = seed.wrapping_add(number as u64);
                }
                let index = array
                    .index
                    .as_ref()
                    .map(|index| (index.as_str(), Value::Int(number as i64)));
                all.push(self.resource(member, index)?);
            }
        }
        Ok(all)
    }

    fn resource(&self, mut resource: Resource, index: Index<'_>) -> Result<Resource> {
        for term in terms_of(&mut resource) {
            if let Some((name, value)) = index {
                term.value.set_name(name, value);
            }
            term.value.name_members(&|at| self.lookup(at));
        }
        if let Init::File { path, .. } = &mut resource.init.value {
            *path = self.path(path, index);
        }
        if let Some(view) = &mut resource.view {
            view.of.value = Expr::name(&self.one_resource(&view.of)?);
        }
        Ok(resource)
    }

    /// Braces around anything but a parameter or the index stay as they are.
    fn path(&self, path: &Path, index: Index<'_>) -> PathBuf {
        let folder = &self.project.folder;
        let written = path.strip_prefix(folder).unwrap_or(path);
        let Some(mut text) = written
            .to_str()
            .filter(|text| text.contains('{'))
            .map(String::from)
        else {
            return path.into();
        };
        if let Some((name, value)) = index {
            text = text.replace(&format!("{{{name}}}"), &value.to_string());
        }
        for param in &self.project.params {
            if let Some(value) = self.params.get(&param.name) {
                text = text.replace(&format!("{{{}}}", *param.name), &value.to_string());
            }
        }
        folder.join(text)
    }

    fn name_swapped(&self, passes: &mut [Pass]) -> Result<()> {
        for pass in passes {
            for name in pass.swap.as_flattened_mut() {
                self.name_one(name)?;
            }
            if let PassBody::Loop(inner) = &mut pass.body.value {
                self.name_swapped(inner)?;
            }
        }
        Ok(())
    }

    fn name_one(&self, name: &mut Name) -> Result<()> {
        name.value = self.one_resource(&as_term(name)?)?;
        Ok(())
    }

    /// The name of the resource that `name` or `name[index]` is, where that must be known before the run.
    fn one_resource(&self, term: &Term) -> Result<String> {
        let (name, index) = term.resource_name().unwrap_or_default();
        let (count, index) = match (self.counts.get(name), index) {
            (None, None) => return Ok(name.into()),
            (None, Some(_)) => return Err(not_an_array(term, name)),
            (Some(&count), None) => return Err(needs_a_member(term, name, count)),
            (Some(&count), Some(index)) => (count, index),
        };
        let member = index
            .eval(&|at| self.lookup(at))
            .map_err(|why| term.error(why))?;
        Ok(member_name(name, member_within(term, name, member, count)?))
    }
}
