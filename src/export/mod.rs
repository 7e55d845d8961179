//! A plan as a standalone host program, in C or in Python. Pure.

mod c;
mod code;
mod expression;
mod host_plan;
mod names;
mod python;
mod resources;
mod sources;
mod statements;

pub use code::HostLanguage;
pub use host_plan::{ExportInput, HostPlan};
pub use resources::DataNeed;

use crate::model::Result;

impl HostLanguage {
    /// The program's texts, each with its path. The data files are left to the caller.
    pub fn write(self, plan: &HostPlan<'_>) -> Result<Vec<(String, String)>> {
        let own = match self {
            Self::C => c::write(plan)?,
            Self::Python => python::write(plan)?,
        };
        let own = own.into_iter().map(|(path, text)| (path.to_owned(), text));
        Ok(plan.sources.files.iter().cloned().chain(own).collect())
    }
}
