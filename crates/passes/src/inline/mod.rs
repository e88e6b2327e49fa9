//! Calls replaced by their callees.

mod cloner;
mod extract;
mod limits;

pub use cloner::Cloner;
pub use extract::{Extractor, constant, extract, uniform_arguments};
pub use limits::{MAX_INLINED_OPS, MAX_NESTING};
