//! The sine, cosine and tangent, for every finite argument.

mod binary_angle;
mod cosm1;
mod half_turns;
mod huge;
mod quadrant;
mod sin_cos;
mod tan;

use crate::Family;
pub(crate) use binary_angle::sin_cos_of_ln_2_times;
pub(crate) use sin_cos::{sin_cos, sine_an_eighth_behind};

pub(crate) const FAMILY: Family = Family {
    title: "circular",
    specs: &[
        &sin_cos::SIN,
        &sin_cos::COS,
        &tan::TAN,
        &half_turns::SINPI,
        &half_turns::COSPI,
        &cosm1::COSM1,
    ],
};
