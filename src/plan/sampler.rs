//! Sampler arguments.

use crate::model::{Error, Result, suggest};
use crate::project::{ArgValue, Term};
use serde::{Deserialize, Serialize};
use std::fmt;

const EXAMPLE: &str =
    "write it as { normalized = false, address = \"CLAMP_TO_EDGE\", filter = \"LINEAR\" }";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    pub normalized: bool,
    pub address: AddressMode,
    pub filter: FilterMode,
}

/// What a read outside the image gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AddressMode {
    None,
    #[default]
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FilterMode {
    #[default]
    Nearest,
    Linear,
}

impl AddressMode {
    pub const ALL: [Self; 5] = [
        Self::None,
        Self::ClampToEdge,
        Self::Clamp,
        Self::Repeat,
        Self::MirroredRepeat,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "NONE",
            Self::ClampToEdge => "CLAMP_TO_EDGE",
            Self::Clamp => "CLAMP",
            Self::Repeat => "REPEAT",
            Self::MirroredRepeat => "MIRRORED_REPEAT",
        }
    }
}

impl FilterMode {
    pub const ALL: [Self; 2] = [Self::Nearest, Self::Linear];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nearest => "NEAREST",
            Self::Linear => "LINEAR",
        }
    }
}

impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.address.name(), self.filter.name())
    }
}

impl Sampler {
    pub(super) fn read(value: &ArgValue) -> Result<Self> {
        let ArgValue::Fields(fields) = value else {
            let error = Error::input("it takes a sampler").at(value.place());
            return Err(error.help(EXAMPLE));
        };
        let mut sampler = Self::default();
        for (key, value) in fields.iter() {
            let ArgValue::Term(term) = value else {
                return Err(key.error("this is no part of a sampler").help(EXAMPLE));
            };
            match key.as_str() {
                "normalized" => sampler.normalized = read_normalized(term)?,
                "address" => {
                    sampler.address = read_mode(key, term, &AddressMode::ALL, AddressMode::name)?;
                }
                "filter" => {
                    sampler.filter = read_mode(key, term, &FilterMode::ALL, FilterMode::name)?;
                }
                other => {
                    return Err(key
                        .error(format!("a sampler has no `{other}`"))
                        .maybe_help(suggest(other, ["normalized", "address", "filter"])));
                }
            }
        }
        let repeats = [AddressMode::Repeat, AddressMode::MirroredRepeat].contains(&sampler.address);
        if repeats && !sampler.normalized {
            let address = sampler.address.name();
            return Err(fields
                .error(format!("{address} works only with normalized coordinates"))
                .help("add normalized = true"));
        }
        Ok(sampler)
    }
}

fn read_normalized(term: &Term) -> Result<bool> {
    match term.literal() {
        Some(value) => Ok(value.is_true()),
        None => Err(term.error("`normalized` is true or false")),
    }
}

/// One of `modes` by its name, with or without the prefixes that OpenCL gives it.
fn read_mode<T: Copy>(
    key: &str,
    term: &Term,
    modes: &[T],
    name: fn(T) -> &'static str,
) -> Result<T> {
    let written = term.bare_name().unwrap_or_default().to_uppercase();
    let mut word = written.as_str();
    for prefix in ["CLK_", "CL_", "ADDRESS_", "FILTER_"] {
        word = word.trim_start_matches(prefix);
    }
    let mut modes = modes.iter().copied();
    let names = modes.clone().map(name);
    modes.find(|&mode| name(mode) == word).ok_or_else(|| {
        term.error(format!("this is not a known {key}"))
            .maybe_help(suggest(word, names))
    })
}
