//! One kernel launch, and the checks that it must pass on a device.

use super::launch_sizes::{check_divides, check_local, likely_local, work_items};
use super::{Packing, ResourceRef, Sampler};
use crate::expr::{Env, Value};
use crate::model::{
    DeviceInfo, DeviceKind, Error, KernelLimits, PassId, ResourceId, Result, Signature, Spanned,
    units,
};
use crate::project::Term;
use serde::{Deserialize, Serialize};

pub type Sizes = Spanned<Vec<Term>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub name: String,
    pub kernel: Spanned<String>,
    pub program: String,
    pub limits: KernelLimits,
    pub global: Sizes,
    pub local: Option<Sizes>,
    pub offset: Option<Sizes>,
    pub args: Vec<(String, Bound)>,
    pub bytes: Option<Term>,
    pub flops: Option<Term>,
    pub pass: PassId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Bound {
    Resource { target: ResourceRef, writable: bool },
    Null,
    Value(Packing),
    Local { elem_size: usize, count: Term },
    Sampler(Sampler),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ResolvedArg {
    Resource(ResourceId),
    Null,
    Value(Vec<u8>),
    LocalBytes(usize),
    Sampler(Sampler),
}

/// A launch with its numbers, which the device accepts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resolved {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
    pub args: Vec<ResolvedArg>,
    pub local_bytes: u64,
    pub bytes: f64,
    pub flops: f64,
}

#[derive(Clone, Copy)]
pub struct GivenResource {
    /// Its position among the kernel's arguments.
    pub argument: usize,
    pub resource: ResourceId,
    pub writable: bool,
}

impl Resolved {
    pub fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }
}

fn count(term: &Term, env: Env<'_>, what: &str) -> Result<usize> {
    term.eval(env).and_then(Value::to_count).map_err(|why| {
        term.error(format!("its {what}: {why}"))
            .help("sizes are whole numbers; a // b rounds down, and ceil_div(a, b) up")
    })
}

fn counts(sizes: &Sizes, env: Env<'_>, what: &str) -> Result<Vec<usize>> {
    sizes.iter().map(|term| count(term, env, what)).collect()
}

/// Bytes moved or operations done; 0 where the pass does not say.
fn amount(term: Option<&Term>, env: Env<'_>) -> Result<f64> {
    let Some(term) = term else { return Ok(0.0) };
    let value = term.eval(env).map_err(|why| term.error(why))?;
    Ok(value.to_f64())
}

impl Bound {
    fn resolve(&self, name: &str, env: Env<'_>) -> Result<ResolvedArg> {
        match self {
            Self::Resource { target, .. } => target.resolve(env).map(ResolvedArg::Resource),
            Self::Null => Ok(ResolvedArg::Null),
            Self::Sampler(sampler) => Ok(ResolvedArg::Sampler(*sampler)),
            Self::Value(packing) => packing
                .pack(env, None)
                .map(ResolvedArg::Value)
                .map_err(|error| error.context(format_args!("argument `{name}`"))),
            Self::Local {
                elem_size,
                count: term,
            } => {
                let elements = count(term, env, "count of local elements")?;
                if elements == 0 {
                    let message = format!("the local argument `{name}` has no elements");
                    return Err(term.error(message).help("give it 1 or more"));
                }
                Ok(ResolvedArg::LocalBytes(elements.saturating_mul(*elem_size)))
            }
        }
    }
}

impl Launch {
    pub fn runs(&self, kernel: &Signature) -> bool {
        *self.kernel == kernel.name && self.program == kernel.program
    }

    fn terms(&self) -> impl Iterator<Item = &Term> {
        let sizes = [
            Some(&self.global),
            self.local.as_ref(),
            self.offset.as_ref(),
        ]
        .into_iter()
        .flatten()
        .flat_map(|sizes| sizes.iter());
        let args = self.args.iter().flat_map(|(_, bound)| match bound {
            Bound::Value(packing) => packing.parts.iter().map(|(.., term)| term).collect(),
            Bound::Local { count, .. } => vec![count],
            Bound::Resource { target, .. } => Vec::from_iter(target.index()),
            _ => Vec::new(),
        });
        sizes.chain(args).chain(&self.bytes).chain(&self.flops)
    }

    /// Every resource that it may be given, and whether it can then write it.
    pub fn resources(&self) -> impl Iterator<Item = (ResourceId, bool)> {
        let bound = self.args.iter().filter_map(|(_, bound)| match bound {
            Bound::Resource { target, writable } => Some((target, *writable)),
            _ => None,
        });
        bound.flat_map(|(target, writable)| target.candidates().map(move |id| (id, writable)))
    }

    /// What its writable arguments are bound to.
    pub fn targets(&self) -> impl Iterator<Item = &ResourceRef> {
        self.args.iter().filter_map(|(_, bound)| match bound {
            Bound::Resource {
                target,
                writable: true,
            } => Some(target),
            _ => None,
        })
    }

    /// The resources that it can write, in any round.
    pub fn written(&self) -> impl Iterator<Item = ResourceId> {
        self.targets().flat_map(ResourceRef::candidates)
    }

    /// The resources of one run of it.
    pub fn given<'a>(&'a self, resolved: &'a Resolved) -> impl Iterator<Item = GivenResource> {
        let pairs = self.args.iter().zip(&resolved.args).enumerate();
        pairs.filter_map(|(argument, ((_, bound), arg))| match (bound, arg) {
            (&Bound::Resource { writable, .. }, &ResolvedArg::Resource(resource)) => {
                Some(GivenResource {
                    argument,
                    resource,
                    writable,
                })
            }
            _ => None,
        })
    }

    /// The resources that one run of it can write.
    pub fn outputs<'a>(&'a self, resolved: &'a Resolved) -> impl Iterator<Item = ResourceId> {
        self.given(resolved)
            .filter_map(|given| given.writable.then_some(given.resource))
    }

    pub fn uses(&self, name: &str) -> bool {
        self.terms().any(|term| term.names().contains(&name))
    }

    /// Whether it resolves the same in every frame and round.
    pub fn is_constant(&self) -> bool {
        self.terms().all(|term| term.literal().is_some())
    }

    pub fn fixed_global(&self) -> Option<Vec<usize>> {
        self.global
            .iter()
            .map(|size| size.literal()?.to_count().ok())
            .collect()
    }

    pub fn resolve(&self, env: Env<'_>, device: &DeviceInfo) -> Result<Resolved> {
        self.try_resolve(env, device)
            .map_err(|error| error.context(format_args!("pass \"{}\" cannot launch", self.name)))
    }

    fn try_resolve(&self, env: Env<'_>, device: &DeviceInfo) -> Result<Resolved> {
        let mut launch = Resolved {
            global: counts(&self.global, env, "global size")?,
            local: None,
            offset: None,
            args: Vec::with_capacity(self.args.len()),
            local_bytes: self.limits.local_bytes,
            bytes: 0.0,
            flops: 0.0,
        };
        if launch.is_empty() {
            return Ok(launch);
        }
        launch.local = self.local_size(&launch.global, env, device)?;
        if let Some(offset) = &self.offset {
            launch.offset = Some(counts(offset, env, "offset")?);
        }
        launch.bytes = amount(self.bytes.as_ref(), env)?;
        launch.flops = amount(self.flops.as_ref(), env)?;
        for (name, bound) in &self.args {
            let arg = bound.resolve(name, env)?;
            if let ResolvedArg::LocalBytes(bytes) = arg {
                launch.local_bytes = launch.local_bytes.saturating_add(bytes as u64);
            }
            launch.args.push(arg);
        }
        self.check_local_memory(launch.local_bytes, device)?;
        self.check_sizes(&launch, device)?;
        Ok(launch)
    }

    /// `None` leaves the choice to the driver.
    fn local_size(
        &self,
        global: &[usize],
        env: Env<'_>,
        device: &DeviceInfo,
    ) -> Result<Option<Vec<usize>>> {
        if let Some(local) = &self.local {
            return counts(local, env, "local size").map(Some);
        }
        if let Some(required) = self.limits.required_local {
            return Ok(Some(required[..global.len()].to_vec()));
        }
        let is_simulated = device.kind == DeviceKind::Simulator;
        Ok(is_simulated.then(|| likely_local(global, self.limits.max_work_group_size)))
    }

    fn check_local_memory(&self, needed: u64, device: &DeviceInfo) -> Result<()> {
        let has = device.local_mem_bytes;
        if needed <= has {
            return Ok(());
        }
        let last_local = self.args.iter().rev().find_map(|(_, bound)| match bound {
            Bound::Local { count, .. } => Some(&count.place),
            _ => None,
        });
        let message = format!(
            "it needs {needed} bytes of local memory, and {} has {has} ({})",
            device.name,
            units::bytes(has)
        );
        Err(Error::limit(message)
            .at(last_local.unwrap_or(&self.kernel.place))
            .help("use smaller tiles; a __local argument counts elements, not bytes"))
    }

    fn check_sizes(&self, launch: &Resolved, device: &DeviceInfo) -> Result<()> {
        let global = &launch.global;
        if work_items(global).is_none() {
            let message = format!(
                "global size {} is too many work-items",
                units::extent(global)
            );
            return Err(Error::limit(message).at(&self.global.place));
        }
        let Some(local) = &launch.local else {
            return Ok(());
        };
        let place = &self.local.as_ref().unwrap_or(&self.global).place;
        check_local(local, &self.limits, device).map_err(|error| error.at(place))?;
        if !self.limits.takes_partial_groups {
            check_divides(global, local, place).map_err(|error| error.at(place))?;
        }
        Ok(())
    }
}
