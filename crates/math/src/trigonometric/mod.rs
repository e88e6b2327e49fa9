//! The sine, cosine and tangent, for every finite argument.

mod huge;
mod quadrant;
mod sin_cos;
mod tan;

pub(crate) use sin_cos::{cos, sin, sin_cos};
pub(crate) use tan::tan;
