use std::fmt;

/// A value that takes the place of the project's own, as in `--set n=64` or `--arg src=photo.png`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Override {
    /// Of a parameter, a resource or an argument.
    pub name: String,
    /// As the user would type it. Only the project knows which type it must have.
    pub value: String,
}

impl Override {
    pub fn new(name: impl Into<String>, value: impl ToString) -> Self {
        Self {
            name: name.into(),
            value: value.to_string(),
        }
    }

    /// The value for `name`. A later override wins over an earlier one.
    pub fn find<'a>(overrides: &'a [Self], name: &str) -> Option<&'a str> {
        let last = overrides.iter().rfind(|given| given.name == name)?;
        Some(&last.value)
    }
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}
