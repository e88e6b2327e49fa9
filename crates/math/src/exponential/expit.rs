//! The logistic function.

use super::exp::{Base, Reduced, exp};
use crate::steps::*;

/// e^-40 is below 2^-57, so from here up the result rounds to 1 in either type.
const SATURATED: f64 = 40.0;

pub(super) static EXPIT: Spec = Spec {
    names: &["expit"],
    derivative: Slope(|x, _| logistic_density(x)),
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
    measured_f32: PerTier { precise: [0.93, 0.78], fast: [2.65, 2.49] },
    measured_f64: PerTier { precise: [0.94, 0.82], fast: [2.50, 2.69] },
    ..Spec::new(Opcode::Expit, Unary(expit))
};

/// With -x = n ln 2 + r, as for `exp`, the result is 1 / d for d = 1 + 2^n e^r.
///
/// `precise` keeps d as a double word, and corrects the quotient y by one Newton step, y + y (1 - y d).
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
    // e^-x overflows at -88.7 in f32 and -709.8 in f64. Well before that, the result rounds as e^x does.
    y.rarely(x.lt(x.by_type(-80.0, -700.0)), || exp(x, mode))
}
