//! The sine, cosine and tangent, for every finite argument.

mod cosm1;
mod huge;
mod quadrant;
mod sin_cos;
mod tan;

use crate::Family;
pub(crate) use sin_cos::sin_cos;

pub(crate) const FAMILY: Family =
    Family { title: "circular", specs: &[&sin_cos::SIN, &sin_cos::COS, &tan::TAN, &cosm1::COSM1] };
