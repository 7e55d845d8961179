//! Typed positions, so that one kind of number cannot be used as another.

use serde::{Deserialize, Serialize};
use typed_index_collections::TiVec;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(usize);

        impl From<usize> for $name {
            fn from(position: usize) -> Self {
                Self(position)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.0
            }
        }
    )*};
}

ids! {
    /// A buffer or an image, by its position in the project and in the plan.
    ResourceId,
    /// A pass of the project. Each loop is numbered before the passes in it.
    PassId,
    /// A pass that launches a kernel and is switched on, by its position in the plan.
    LaunchId,
}

pub type PerResource<T> = TiVec<ResourceId, T>;
pub type PerLaunch<T> = TiVec<LaunchId, T>;
