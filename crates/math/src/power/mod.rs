//! Powers and roots.

mod cbrt;
mod hypot;
mod pow;
mod pow_cells;
mod rsqrt;
mod whole_power;

use crate::Family;
pub(crate) use hypot::hypot;
pub(crate) use pow::fine_double_word_log2;

pub(crate) const FAMILY: Family = Family {
    title: "powers and roots",
    specs: &[&pow::POW, &rsqrt::RSQRT, &cbrt::CBRT, &hypot::HYPOT],
};
