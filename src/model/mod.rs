//! Plain types that every layer shares.

mod device;
mod diagnostic;
mod elem;
mod enums;
pub mod folders;
mod ids;
mod key;
mod layout;
pub mod limits;
pub mod log;
mod number;
mod overrides;
pub mod paths;
mod signature;
pub mod ticks;
mod unique_names;
pub mod units;
pub mod words;

pub use device::{DeviceInfo, DeviceKind, HandleType, PlatformInfo, TestOutcome, TestResult};
pub use diagnostic::{
    Cause, Diagnostic, Error, ErrorKind, Lines, Origin, Place, Result, Severity, Spanned, TextId,
    suggest,
};
pub use elem::{Column, Elem, Field, StructType};
pub use enums::{EnumType, ValueNames};
pub use ids::{LaunchId, PassId, PerLaunch, PerResource, ResourceId};
pub use key::{Key, KeyMaker};
pub use layout::{
    Accessor, BufferAccess, ChannelOrder, ChannelType, ImageFormat, Layout, Region, coordinates,
};
pub use number::{Number, Scalar};
pub use overrides::Override;
pub use signature::{
    Arg, ArgKind, ImageKind, KernelLimits, POCL_PREFIX, Program, RawArg, RawKernel, Signature,
    Space,
};
pub use unique_names::UniqueNames;
