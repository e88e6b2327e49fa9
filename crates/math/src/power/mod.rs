//! Powers and roots.

mod cbrt;
mod hypot;
mod pow;
mod rsqrt;
mod whole_power;

use crate::Family;
pub(crate) use hypot::hypot;

pub(crate) const FAMILY: Family = Family {
    title: "powers and roots",
    specs: &[&pow::POW, &rsqrt::RSQRT, &cbrt::CBRT, &hypot::HYPOT],
};
