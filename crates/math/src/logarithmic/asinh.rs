//! The inverse hyperbolic sine.

use super::reduced::{HUGE, Reduced, or_nonfinite, twice};
use crate::steps::*;

pub(super) static ASINH: Spec = Spec {
    names: &["arcsinh", "asinh"],
    derivative: Slope(|x, _| 1.0 / x.binary(Opcode::Hypot, 1.0)),
    everyday: &[-10.0..=10.0],
    test_intervals: &[-3.0..=3.0],
    measured_f32: PerTier { precise: [0.88, 0.92], fast: [1.67, 1.77] },
    measured_f64: PerTier { precise: [0.87, 0.91], fast: [2.08, 2.12] },
    ..Spec::new(Opcode::Asinh, Unary(asinh))
};

/// For `a = |x|`,
///
/// ```text
/// asinh a = log1p(a + q),    q = sqrt(1 + a^2) - 1.
/// ```
///
/// One Newton step on `q (q + 2) = a^2` restores what the root and its cancellation lose. The step
/// needs a good reciprocal only where `a` is small, and there the rough one is good. The rare case is
/// `a > 2^60`, where the result is `log(2 a)`.
fn asinh<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let a = x.abs();
    let root = a.mul_add(a, 1.0).near_sqrt();
    let q = root - 1.0;
    let remainder = a.mul_add(a, -(q + q)).sub_product(q, q);
    let reduced = if mode.is_fast() {
        Reduced::of_one_plus(a + remainder.mul_add(root.rough_half_reciprocal(), q), None)
    } else {
        let step = if x.has_fma() {
            remainder * root.rough_half_reciprocal()
        } else {
            remainder / (root + root) // The rounding of `a^2` has used up the slack.
        };
        let sum = a + (q + step);
        Reduced::of_one_plus(sum, Some(a - sum + q + step))
    };
    let slow_path = || {
        let [exponent, mantissa] = twice(a);
        [or_nonfinite(exponent, a, mode), mantissa]
    };
    reduced.rarely(a.exceeds(HUGE), slow_path).log(mode).flip_sign(x.sign_bit())
}
