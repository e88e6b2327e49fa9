//! Integrals of the Gaussian.

mod erf;
mod erfc;

use crate::Family;

pub(crate) const FAMILY: Family =
    Family { title: "integrals of the Gaussian", specs: &[&erf::ERF, &erfc::ERFC, &erfc::NDTR] };
