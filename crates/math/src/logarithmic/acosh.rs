//! The inverse hyperbolic cosine.

use std::f64::consts::LN_2;

use super::Tabled;
use super::reduced::{HUGE, Reduced, or_special_log, twice};
use crate::exponential::Base;
use crate::steps::*;

pub(super) static ACOSH: Spec = Spec {
    names: &["arccosh", "acosh"],
    derivative: Slope(|x, _| 1.0 / ((x - 1.0).sqrt() * (x + 1.0).sqrt())),
    domain: &[1.0..=INF],
    image: 0.0..=INF,
    everyday: &[1.0..=20.0],
    test_intervals: &[1.0..=3.0],
    measured_f32: PerTier { precise: [0.83, 0.92], fast: [2.54, 2.05] },
    measured_f64: PerTier { precise: [0.86, 0.93], fast: [3.05, 2.33] },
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
    if x.has_tables() && x.scope().features.rsqrt_estimate_bits >= 14 {
        return by_table(x, mode);
    }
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

/// `log w`, for a `w` near `x + sqrt(x^2 - 1)`, and one Newton step on `cosh y = x`:
///
/// ```text
/// (x - cosh y) / sinh y = (w (2 x - w) - 1) / (w^2 - 1),    w = e^y.
/// ```
///
/// `2 x - w` is exact. The step squares the root's error, so half its bits are enough.
/// The rare cases are `x <= 1`, and `x > 2^60`, where the step is ln 2.
fn by_table(x: Expr, mode: Mode) -> Expr {
    let square = x.fma(x, -1.0);
    let estimate = square.unary(Opcode::RsqrtEstimate);
    let w = if x.is_f32() {
        square.fma(estimate, x)
    } else {
        // A step of Newton's, which would always fall short if it aimed at 3/2.
        let root = square * estimate;
        root.fma((root * estimate).fma(-0.5, 1.5 + 0.75 * two_to(-28)), x)
    };
    let step = w.fma(x.fma(2.0, -w), -1.0) / w.fma(w, -1.0);
    let is_extreme = x.is_outside(1.0 + two_to(-x.mantissa_bits()), HUGE);
    let [w, step] = x.scope().rare(is_extreme, [w, step], || {
        [x.unless(x.lt(1.0), f64::NAN), x.like(0.0).unless(x.gt(1.0), LN_2)]
    });
    Tabled::of(w).log(Base::E, Some(step), mode)
}
