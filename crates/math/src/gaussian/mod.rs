//! Integrals of the Gaussian, and their inverses.

mod dawsn;
mod erf;
mod erf_rows;
mod erfc;
mod erfc_rows;
mod erfcx;
mod erfinv;
mod tail;

use crate::Family;
pub(crate) use erfcx::erfcx_of_positive;

pub(crate) const FAMILY: Family = Family {
    title: "integrals of the Gaussian",
    specs: &[
        &erf::ERF,
        &erfc::ERFC,
        &erfc::NDTR,
        &erfcx::ERFCX,
        &erfcx::LOG_NDTR,
        &erfinv::ERFINV,
        &erfinv::ERFCINV,
        &erfinv::NDTRI,
        &dawsn::DAWSN,
    ],
};
