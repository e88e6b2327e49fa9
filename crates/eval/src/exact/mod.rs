//! The ops whose results are specified to the bit.
//!
//! Where MLIR says poison, these give the values that compiled code gives. A NaN that an op computes
//! is the positive quiet one, whatever the host makes.

pub mod arithmetic;
pub mod convert;
pub mod encoding;
pub mod float;
pub mod integer;
