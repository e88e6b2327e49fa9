//! The logistic function.

use super::exp::{Base, Reduced, exp};
use crate::steps::*;

/// Above this, e^-x is lost beside 1 in either type.
const SATURATED: f64 = 40.0;

pub(super) static EXPIT: Spec = Spec {
    names: &["expit"],
    image: 0.0..=1.0,
    everyday: &[-10.0..=10.0],
    test_intervals: &[-40.0..=40.0],
    // From mpmath, at 5,000 bits.
    known_values: &[
        (&[-720.0], 2.0322308024e-313),
        (&[2.5], 0.9241418199787564),
        (&[-1e300], 0.0),
        (&[INF], 1.0),
    ],
    measured_f32: PerTier { precise: [0.87, 0.78], fast: [2.49, 2.49] },
    measured_f64: PerTier { precise: [0.91, 0.81], fast: [2.50, 2.59] },
    ..Spec::new(Opcode::Expit, Unary(expit))
};

/// 1 / (1 + e^-x). When precise, the denominator is kept as two floats and the quotient corrected.
fn expit(x: Expr, mode: Mode) -> Expr {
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
