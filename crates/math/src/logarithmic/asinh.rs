//! The inverse hyperbolic sine.

use std::f64::consts::LN_2;

use super::Tabled;
use super::reduced::{HUGE, Reduced, or_nonfinite, twice};
use crate::exponential::Base;
use crate::steps::*;

pub(super) static ASINH: Spec = Spec {
    names: &["arcsinh", "asinh"],
    derivative: Slope(|x, _| 1.0 / x.binary(Opcode::Hypot, 1.0)),
    everyday: &[-10.0..=10.0],
    test_intervals: &[-3.0..=3.0],
    measured_f32: PerTier { precise: [0.88, 0.92], fast: [2.18, 1.77] },
    measured_f64: PerTier { precise: [0.87, 0.91], fast: [3.04, 2.12] },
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
    if x.has_tables() {
        return by_table(x, mode);
    }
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

/// `log w`, for `w = a + sqrt(1 + a^2)` as it was rounded, and one Newton step on `sinh y = a`:
///
/// ```text
/// (a - sinh y) / cosh y = (a - v + v (a - v / 2)) / (w sqrt(1 + a^2)),    w = e^y = 1 + v.
/// ```
fn by_table(x: Expr, mode: Mode) -> Expr {
    let a = x.abs();
    let root = a.fma(a, 1.0).near_sqrt();
    let w = a + root;
    let v = w - 1.0;
    let step = v.fma(v.fma(-0.5, a), a - v) / (w * root);
    let [w, step] = x.scope().rare(a.exceeds(HUGE), [w, step], || [a, a.like(LN_2)]);
    odd_from_log(Tabled::of(w).log(Base::E, Some(step), mode), x)
}

/// The result of an odd function that starts as `x`, from its magnitude. Where `x^3` is too small
/// to count, the correction of a rounded argument would be as large as the logarithm.
pub(super) fn odd_from_log<'s>(magnitude: Expr<'s>, x: Expr<'s>) -> Expr<'s> {
    magnitude.flip_sign(x.sign_bit()).unless(x.abs().lt(two_to(x.by_type(-13, -27))), x)
}
