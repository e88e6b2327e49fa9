//! The dialects of tensor programs: TensorFlow, StableHLO, CHLO, linalg and tensor. Internal to
//! estrin, with no stable API.
//!
//! Their ops have no `Opcode`, and are found by name. An elementwise one is a row of
//! `elementwise/table.rs`, which gives its [`Meaning`] as a scalar function. [`import()`] makes an
//! array graph of a whole function.

mod attributes;
mod constant;
mod element;
mod elementwise;
mod import;

pub use attributes::integers;
pub use constant::{Elements, constant_value};
pub use element::Element;
pub use elementwise::{Broadcasting, Meaning};
pub use import::{Imported, Purpose, has_tensor_ops, import};
