//! The resource that a pass names. It may be a member of an array, and another in each round.

use super::Allocation;
use super::scope::Scope;
use crate::expr::{self, Env, Value, array_name};
use crate::model::{Error, PerResource, ResourceId, Result, suggest};
use crate::project::{Name, Term};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ResourceRef {
    Fixed(ResourceId),
    Member(Box<ArrayMember>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArrayMember {
    array: String,
    /// The others follow it.
    first: ResourceId,
    count: usize,
    index: Term,
}

/// Reads a name that may have an index, as a table's key or in a list.
pub fn as_term(name: &Name) -> Result<Term> {
    let parsed = expr::parse(name)
        .ok()
        .filter(|expr| expr.resource_name().is_some());
    let refusal = || {
        name.error(format!(
            "`{}` is not the name of a buffer or an image",
            **name
        ))
    };
    Ok(name.with(parsed.ok_or_else(refusal)?))
}

pub fn not_an_array(term: &Term, name: &str) -> Error {
    term.error(format!(
        "`{name}` is no array of resources, so it takes no index"
    ))
    .help(format!(
        "for a part of a buffer, add a view with of = \"{name}\" and an offset"
    ))
}

pub fn needs_a_member(term: &Term, array: &str, count: usize) -> Error {
    term.error(format!("`{array}` is an array of {count}"))
        .help(format!("pick one, as in {array}[0]"))
}

pub fn member_within(term: &Term, array: &str, member: Value, count: usize) -> Result<usize> {
    let within = member.to_count().ok().filter(|&member| member < count);
    within.ok_or_else(|| {
        term.error(format!("there is no `{array}[{member}]`"))
            .help(format!(
                "its members are {array}[0] to {array}[{}]; change the index, or `count`",
                count - 1
            ))
    })
}

impl ResourceRef {
    /// `term` is `name` or `name[index]`. `None` if nothing has that name.
    pub fn find(
        term: &Term,
        resources: &PerResource<Allocation>,
        scope: &Scope<'_>,
    ) -> Result<Option<Self>> {
        let (name, index) = term.resource_name().unwrap_or_default();
        let is_meant = |resource: &Allocation| array_name(&resource.name) == name;
        let Some(first) = resources.position(is_meant) else {
            return Ok(None);
        };
        let is_array = *resources[first].name != name;
        let count = resources
            .iter()
            .filter(|resource| is_meant(resource))
            .count();
        let index = match (is_array, index) {
            (false, None) => return Ok(Some(Self::Fixed(first))),
            (false, Some(_)) => return Err(not_an_array(term, name)),
            (true, None) => return Err(needs_a_member(term, name, count)),
            (true, Some(index)) => scope.fold(&term.with(index.clone()))?,
        };
        let is_known = index.literal().is_some();
        let member = Self::Member(Box::new(ArrayMember {
            array: name.into(),
            first,
            count,
            index,
        }));
        if is_known {
            return Ok(Some(Self::Fixed(member.resolve(&|_| Ok(None))?)));
        }
        Ok(Some(member))
    }

    /// The next step, where `find` gave nothing.
    pub fn suggest(name: &str, resources: &PerResource<Allocation>) -> Option<String> {
        let mut names = Vec::from_iter(resources.iter().map(|resource| array_name(&resource.name)));
        names.dedup();
        suggest(name, names)
    }

    /// Every resource that it may be.
    pub fn candidates(&self) -> impl Iterator<Item = ResourceId> + use<> {
        let (first, count) = match self {
            Self::Fixed(id) => (usize::from(*id), 1),
            Self::Member(member) => (usize::from(member.first), member.count),
        };
        (first..first + count).map(ResourceId::from)
    }

    /// The array, where it is a member that is picked while frames run.
    pub fn array(&self) -> Option<&str> {
        match self {
            Self::Fixed(_) => None,
            Self::Member(member) => Some(&member.array),
        }
    }

    pub fn index(&self) -> Option<&Term> {
        match self {
            Self::Fixed(_) => None,
            Self::Member(member) => Some(&member.index),
        }
    }

    pub fn resolve(&self, env: Env<'_>) -> Result<ResourceId> {
        let member = match self {
            Self::Fixed(id) => return Ok(*id),
            Self::Member(member) => member,
        };
        let index = &member.index;
        let value = index.eval(env).map_err(|why| index.error(why))?;
        let number = member_within(index, &member.array, value, member.count)?;
        Ok((usize::from(member.first) + number).into())
    }
}
