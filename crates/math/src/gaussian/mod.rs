//! Integrals of the Gaussian.

mod erf;
mod erfc;

pub(crate) use erf::erf;
pub(crate) use erfc::{erfc, ndtr};
