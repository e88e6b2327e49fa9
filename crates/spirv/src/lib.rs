//! The SPIR-V dialect's conversions, and binaries. Internal to estrin, with no stable API.

pub mod binary;
mod convert;
mod environment;

pub use convert::{Dialect, Emulation, convert, convert_dialect};
pub use environment::{Capabilities, Environment, Extensions};
