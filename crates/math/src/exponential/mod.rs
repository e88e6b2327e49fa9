//! Exponentials and the functions built on them. Each splits off a power of two, which it adds to
//! an exponent field, and is left with a polynomial on a short interval.

mod exp;

pub(crate) use exp::{Base, Reduced, exp, exp_wide, exp2, exp2_wide, exp10, times_power_of_two};
