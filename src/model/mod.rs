//! Plain types that every layer shares.

mod device;
mod diagnostic;
mod elem;
pub mod folders;
mod key;
mod layout;
pub mod limits;
mod number;
mod signature;
pub mod units;

pub use device::{DeviceInfo, DeviceKind, PlatformInfo, TestOutcome, TestResult};
pub use diagnostic::{
    Diagnostic, Error, ErrorKind, Lines, Place, Result, Severity, Spanned, suggest,
};
pub use elem::{Column, Elem, Field, StructType};
pub use key::{Key, KeyMaker};
pub use layout::{ChannelOrder, ChannelType, ImageFormat, Layout, Region};
pub use number::{Number, Scalar};
pub use signature::{
    Arg, ArgKind, KernelLimits, POCL_PREFIX, Program, RawArg, RawKernel, Signature, Space,
};
