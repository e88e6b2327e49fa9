//! Exponentials and the functions built on them. Each splits off a power of two, which it adds to
//! an exponent field, and is left with a polynomial on a short interval.

mod exp;
mod expit;
mod expm1;
mod sinh_cosh;
mod stretched;
mod tabled;
mod tanh;

use crate::Family;
pub(crate) use exp::{Base, Reduced, exp, exp2_of_product, scale_or_saturate, times_power_of_two};
pub(crate) use expm1::expm1;
pub(crate) use tabled::Tabled;

pub(crate) const FAMILY: Family = Family {
    title: "exponential",
    specs: &[
        &exp::EXP,
        &exp::EXP2,
        &exp::EXP10,
        &expm1::EXPM1,
        &expm1::EXPREL,
        &sinh_cosh::SINH,
        &sinh_cosh::COSH,
        &tanh::TANH,
        &expit::EXPIT,
    ],
};
