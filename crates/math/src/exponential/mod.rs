//! Exponentials and the functions built on them. Each splits off a power of two, which it adds to
//! an exponent field, and is left with a polynomial on a short interval.

mod exp;
mod expit;
mod expm1;
mod sinh_cosh;
mod tanh;

pub(crate) use exp::{Base, Reduced, exp, exp2, exp2_of_product, exp10, times_power_of_two};
pub(crate) use expit::expit;
pub(crate) use expm1::expm1;
pub(crate) use sinh_cosh::{cosh, sinh};
pub(crate) use tanh::tanh;
