//! The inverse hyperbolic cosine.

use super::reduced::{HUGE, Reduced, or_special_log, twice};
use crate::steps::*;

pub(super) static ACOSH: Spec = Spec {
    names: &["arccosh", "acosh"],
    derivative: Slope(|x, _| 1.0 / ((x - 1.0).sqrt() * (x + 1.0).sqrt())),
    domain: &[1.0..=INF],
    image: 0.0..=INF,
    everyday: &[1.0..=20.0],
    test_intervals: &[1.0..=3.0],
    measured_f32: PerTier { precise: [0.83, 0.92], fast: [2.08, 2.05] },
    measured_f64: PerTier { precise: [0.82, 0.93], fast: [2.42, 2.31] },
    ..Spec::new(Opcode::Acosh, Unary(acosh))
};

/// For `t = x - 1`,
///
/// ```text
/// acosh x = log1p(t + sqrt(t^2 + 2 t)).
/// ```
///
/// `precise` carries the errors of the root and of the sum into the logarithm. The rare cases are
/// `x < 1`, and `x > 2^60`, where the result is `log(2 x)`.
fn acosh<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let t = x - 1.0;
    let root = t.mul_add(t, t + t).near_sqrt();
    let reduced = if mode.is_fast() {
        Reduced::of_one_plus(root + t, None)
    } else {
        let remainder = t.mul_add(t, (t + t).residual(root, root));
        let sum = root.fast_two_sum(t);
        Reduced::of_one_plus(sum.hi, Some(remainder.mul_add(root.rough_half_reciprocal(), sum.lo)))
    };
    let slow_path = || {
        let [exponent, mantissa] = twice(x);
        [or_special_log(exponent, t, mode), mantissa]
    };
    reduced.rarely(x.is_outside(1.0, HUGE), slow_path).log(mode)
}
