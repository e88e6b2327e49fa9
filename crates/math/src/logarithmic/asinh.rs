//! The inverse hyperbolic sine.

use std::f64::consts::LN_2;

use super::log::log_plus;
use super::reduced::{HUGE, Reduced, or_nonfinite, twice};
use crate::steps::*;

pub(super) static ASINH: Spec = Spec {
    names: &["arcsinh", "asinh"],
    derivative: Slope(|x, _| 1.0 / x.binary(Opcode::Hypot, 1.0)),
    everyday: &[-10.0..=10.0],
    test_intervals: &[-3.0..=3.0],
    measured_f32: PerTier { precise: [0.98, 0.91], fast: [2.20, 2.27] },
    measured_f64: PerTier { precise: [0.89, 0.92], fast: [3.01, 2.82] },
    ..Spec::new(Opcode::Asinh, Unary(asinh))
};

/// For `a = |x|`, and a float `w` near `a + sqrt(1 + a^2)`,
///
/// ```text
/// asinh a = log w + step.
/// ```
///
/// Where `a` is so small that the step might be an eighth of it, the result is `x`. The rare case is
/// `a > 2^60`, where the result is `log a + ln 2`.
fn asinh<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let a = x.abs();
    let usual = match has_fine_estimate(x) {
        true => by_newton(a),
        false if mode.is_fast() => return by_log1p(a, mode).flip_sign(x.sign_bit()),
        false => by_remainder(a),
    };
    let slow_path = || [a, or_nonfinite(a.like(LN_2), a, mode)];
    let [w, step] = x.scope().rare(a.exceeds(HUGE), usual, slow_path);
    let is_tiny = a.lt(x.by_type(two_to(-11), 1.5 * two_to(-26)));
    log_plus(w, step, mode).flip_sign(x.sign_bit()).unless(is_tiny, x)
}

/// `log1p(a + q)`, for `q = sqrt(1 + a^2) - 1`.
fn by_log1p(a: Expr, mode: Mode) -> Expr {
    let root = a.mul_add(a, 1.0).sqrt();
    let q = remainder(a, root).mul_add(root.rough_half_reciprocal(), root - 1.0);
    let slow_path = || {
        let [exponent, mantissa] = twice(a);
        [or_nonfinite(exponent, a, mode), mantissa]
    };
    Reduced::of_one_plus(a + q, None).rarely(a.exceeds(HUGE), slow_path).log(mode)
}

/// The step is what `w` lacks, over `w`; and `1 / w = sqrt(1 + a^2) - a`.
fn by_remainder(a: Expr) -> [Expr; 2] {
    let root = a.mul_add(a, 1.0).sqrt();
    let (sum, remainder) = (root.fast_two_sum(a), remainder(a, root));
    let lacking = if a.has_fma() {
        remainder.fma(root.rough_half_reciprocal(), sum.lo)
    } else {
        remainder / (root + root) + sum.lo // The rounding of `a^2` has used up the slack.
    };
    [sum.hi, lacking * (root - a)]
}

/// `1 + a^2 - root^2`. Its quotient by `2 root` is what the root lacks. That needs a good reciprocal
/// only where `a` is small, and there the rough one is good.
fn remainder<'s>(a: Expr<'s>, root: Expr<'s>) -> Expr<'s> {
    let q = root - 1.0;
    a.mul_add(a, -(q + q)).sub_product(q, q)
}

/// The step is Newton's on `sinh y = a`. It squares the root's error, so half its bits are enough.
///
/// ```text
/// (a - sinh y) / cosh y = R / (1 + a w - R),    R = a - v + v (a - v / 2),    w = e^y = 1 + v.
/// ```
fn by_newton(a: Expr) -> [Expr; 2] {
    let w = plus_rough_root(a, a.fma(a, 1.0));
    let v = w - 1.0;
    let residual = v.fma(v.fma(-0.5, a), a - v);
    [w, residual / (a.fma(w, 1.0) - residual)]
}

/// Whether the target has tables, and the estimate that [`plus_rough_root`] needs.
pub(super) fn has_fine_estimate(like: Expr) -> bool {
    like.has_tables() && like.scope().features.rsqrt_estimate_bits >= 14
}

/// `a + sqrt(square)`, with the root to 14 bits in f32 and 28 in f64.
pub(super) fn plus_rough_root<'s>(a: Expr<'s>, square: Expr<'s>) -> Expr<'s> {
    let estimate = square.rough_rsqrt();
    if a.is_f32() {
        return square.fma(estimate, a);
    }
    // A step of Newton's, which would always fall short if it aimed at 3/2.
    let root = square * estimate;
    root.fma((root * estimate).fma(-0.5, 1.5 + 0.75 * two_to(-28)), a)
}
