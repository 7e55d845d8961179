//! Asking the compiler, with a kernel that writes out what it knows. No driver reports macros or layouts in any other way.

mod answers;
mod kernel;
mod macros;
mod questions;
mod shapes;

pub use answers::{OpaquePart, ResolvedType};
pub use kernel::Probe;
pub use macros::MacroProbe;
pub use questions::{TypeProbe, WantedType};
pub use shapes::Obstacle;
