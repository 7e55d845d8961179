//! Paths to the values of a TOML file.

/// One step from a table or a list to what it holds.
#[derive(Clone, Debug, PartialEq)]
pub enum AddressStep {
    Key(String),
    Index(usize),
}

/// Where something stands in the file, such as `passes`, 0, `global`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address(Vec<AddressStep>);

impl Address {
    pub fn of(keys: &[&str]) -> Self {
        let steps = keys.iter().map(|&key| AddressStep::Key(key.into()));
        Self(steps.collect())
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(AddressStep::Key(key.into()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(AddressStep::Index(index))
    }

    fn then(&self, step: AddressStep) -> Self {
        Self([&self.0[..], &[step]].concat())
    }

    /// Whether it is `outer` itself, or something in it.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    pub(super) fn steps(&self) -> &[AddressStep] {
        &self.0
    }

    /// The table or list that holds it, and the step from there.
    pub(super) fn split_last(&self) -> Option<(Self, &AddressStep)> {
        let (last, above) = self.0.split_last()?;
        Some((Self(above.into()), last))
    }
}
