//! The logistic function.

use super::exp::{Base, Reduced, exp};
use crate::steps::*;

/// Above this, e^-x is lost beside 1 in either type.
const SATURATED: f64 = 40.0;

/// 1 / (1 + e^-x). When precise, the denominator is kept as two floats and the quotient corrected.
pub(crate) fn expit(x: Expr, mode: Mode) -> Expr {
    let reduced = Reduced::new(-x.at_most(SATURATED), Base::E, x.exponent_bias());
    let scale = reduced.n.power_of_two();
    let y = if mode.is_fast() {
        1.0 / reduced.plain_power().mul_add(scale, 1.0)
    } else {
        let power = reduced.power();
        let sum = (scale * power.hi).two_sum(1.0);
        let lo = scale.mul_add(power.lo, sum.lo);
        let y = 1.0 / (sum.hi + lo);
        y.mul_add(x.like(1.0).residual(y, sum.hi).sub_product(y, lo), y)
    };
    // e^-x comes near to overflow, and 1 has long been lost beside it.
    y.rarely(x.lt(x.by_type(-80.0, -700.0)), || exp(x, mode))
}
