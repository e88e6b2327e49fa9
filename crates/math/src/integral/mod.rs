//! The exponential integrals, and Lambert's W. Each goes as a logarithm at one end of its range.

mod expint;
mod lambertw;

use crate::Family;

pub(crate) const FAMILY: Family = Family {
    title: "exponential integrals and Lambert's W",
    specs: &[&expint::EXP1, &expint::EXPI, &lambertw::LAMBERTW, &lambertw::LAMBERTWM1],
};
