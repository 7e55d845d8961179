//! One kernel launch, and the checks that it must pass on a device.

use super::{Sampler, to_number};
use crate::data::write_sample;
use crate::expr::{Env, Value};
use crate::model::{
    Column, DeviceInfo, DeviceKind, Elem, Error, KernelLimits, Layout, PassId, ResourceId, Result,
    Spanned, units,
};
use crate::project::Term;
use serde::{Deserialize, Serialize};

pub type Sizes = Spanned<Vec<Term>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub name: String,
    pub kernel: Spanned<String>,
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
    Resource { index: ResourceId, writable: bool },
    Null,
    Value(Packing),
    Local { elem_size: usize, count: Term },
    Sampler(Sampler),
}

/// How to make one element from expressions. What no part covers is zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packing {
    pub elem: Elem,
    pub parts: Vec<(usize, crate::model::Scalar, Term)>,
}

impl Packing {
    /// The element's bytes, for a value argument or, given its layout, for a resource.
    pub fn pack(&self, env: Env<'_>, layout: Option<&Layout>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.elem.size()];
        for &(offset, scalar, ref term) in &self.parts {
            let value = term.eval(env).map(to_number);
            let written = value.and_then(|value| match layout {
                Some(layout) => write_sample(
                    layout,
                    &Column {
                        name: String::new(),
                        offset,
                        scalar,
                    },
                    value,
                    &mut bytes,
                ),
                None => scalar.write(value, &mut bytes[offset..]),
            });
            written.map_err(|why| {
                term.error(why)
                    .help("give a value of that type; // and floor() give whole numbers")
            })?;
        }
        Ok(bytes)
    }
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

/// Left to choose, Oclgrind makes groups of one work-item, in which nothing can race for local memory or diverge.
fn likely_local(global: &[usize], most: usize) -> Vec<usize> {
    let mut room = most.clamp(1, 64);
    let side = [room, 8, 4][global.len() - 1];
    let axis = |&size: &usize| {
        let local = (1..=side.min(room))
            .rfind(|local| size % local == 0)
            .unwrap_or(1);
        room /= local;
        local
    };
    global.iter().map(axis).collect()
}

impl Launch {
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
            _ => Vec::new(),
        });
        sizes.chain(args).chain(&self.bytes).chain(&self.flops)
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
        let sizes = |sizes: &Sizes, what| {
            sizes
                .iter()
                .map(|term| count(term, env, what))
                .collect::<Result<Vec<_>>>()
        };
        let amount = |term: &Option<Term>| {
            term.as_ref().map_or(Ok(0.0), |term| {
                term.eval(env)
                    .map(Value::to_f64)
                    .map_err(|why| term.error(why))
            })
        };
        let mut launch = Resolved {
            global: sizes(&self.global, "global size")?,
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
        let required = self
            .limits
            .required_local
            .map(|required| required[..launch.global.len()].to_vec());
        launch.local = self
            .local
            .as_ref()
            .map(|local| sizes(local, "local size"))
            .transpose()?
            .or(required);
        if launch.local.is_none() && device.kind == DeviceKind::Simulator {
            launch.local = Some(likely_local(
                &launch.global,
                self.limits.max_work_group_size,
            ));
        }
        launch.offset = self
            .offset
            .as_ref()
            .map(|offset| sizes(offset, "offset"))
            .transpose()?;
        (launch.bytes, launch.flops) = (amount(&self.bytes)?, amount(&self.flops)?);
        let mut local_place = &self.kernel.place;
        for (name, bound) in &self.args {
            launch.args.push(match bound {
                Bound::Resource { index, .. } => ResolvedArg::Resource(*index),
                Bound::Null => ResolvedArg::Null,
                Bound::Sampler(sampler) => ResolvedArg::Sampler(*sampler),
                Bound::Value(packing) => ResolvedArg::Value(
                    packing
                        .pack(env, None)
                        .map_err(|error| error.context(format_args!("argument `{name}`")))?,
                ),
                Bound::Local {
                    elem_size,
                    count: term,
                } => {
                    let bytes =
                        count(term, env, "count of local elements")?.saturating_mul(*elem_size);
                    if bytes == 0 {
                        return Err(term
                            .error(format!("the local argument `{name}` has no elements"))
                            .help("give it 1 or more"));
                    }
                    (launch.local_bytes, local_place) =
                        (launch.local_bytes.saturating_add(bytes as u64), &term.place);
                    ResolvedArg::LocalBytes(bytes)
                }
            });
        }
        if launch.local_bytes > device.local_mem_bytes {
            let (needed, has) = (launch.local_bytes, device.local_mem_bytes);
            return Err(Error::limit(format!(
                "it needs {needed} bytes of local memory, and {} has {has} ({})",
                device.name,
                units::bytes(has)
            ))
            .at(local_place)
            .help("use smaller tiles; a __local argument counts elements, not bytes"));
        }
        self.check_sizes(&launch, device)
            .map_err(|error| error.at(&self.local.as_ref().unwrap_or(&self.global).place))?;
        Ok(launch)
    }

    fn check_sizes(&self, launch: &Resolved, device: &DeviceInfo) -> Result<()> {
        let global = &launch.global;
        let product = |sizes: &[usize]| {
            sizes
                .iter()
                .try_fold(1usize, |product, &size| product.checked_mul(size))
        };
        if product(global).is_none() {
            return Err(Error::limit(format!(
                "global size {} is too many work-items",
                units::extent(global)
            ))
            .at(&self.global.place));
        }
        let Some(local) = &launch.local else {
            return Ok(());
        };
        let shown = || units::extent(local);
        if let Some(required) = self
            .limits
            .required_local
            .filter(|required| (0..3).any(|axis| required[axis] != *local.get(axis).unwrap_or(&1)))
        {
            return Err(Error::input(format!(
                "the kernel requires local size {}, not {}",
                units::extent(required),
                shown()
            ))
            .help("leave local out, and give global as many axes as the kernel's reqd_work_group_size"));
        }
        let most = self
            .limits
            .max_work_group_size
            .min(device.max_work_group_size);
        if local.contains(&0) {
            Err(Error::input(format!("local size {} is empty", shown()))
                .help("use 1 or more, or leave local out"))
        } else if product(local).is_none_or(|items| items > most) {
            let whose = if most < device.max_work_group_size {
                "this kernel on "
            } else {
                ""
            };
            let items = if local.len() > 1 {
                format!(", {} work-items,", product(local).unwrap_or(usize::MAX))
            } else {
                String::new()
            };
            Err(Error::limit(format!(
                "local size {}{items} is more than the {most} that {whose}{} allows",
                shown(),
                device.name
            ))
            .help("use a smaller local size, or leave local out"))
        } else if local
            .iter()
            .zip(device.max_work_item_sizes)
            .any(|(size, most)| *size > most)
        {
            Err(Error::limit(format!(
                "local size {} is not within the device's {}",
                shown(),
                units::extent(device.max_work_item_sizes)
            ))
            .help("use a smaller local size, or leave local out"))
        } else if !self.limits.takes_partial_groups
            && global.iter().zip(local).any(|(all, part)| all % part != 0)
        {
            let rounded = units::join(
                global
                    .iter()
                    .zip(local)
                    .map(|(global, local)| format!("\"round_up({global}, {local})\"")),
                ", ",
            );
            Err(Error::input(format!(
                "local size {} does not divide global size {}",
                shown(),
                units::extent(global)
            ))
            .help(format!(
                "use global = [{rounded}] and return early in the kernel, or leave local out"
            )))
        } else {
            Ok(())
        }
    }
}
