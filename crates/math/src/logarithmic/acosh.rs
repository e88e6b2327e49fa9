//! The inverse hyperbolic cosine.

use std::f64::consts::LN_2;

use super::asinh::{has_fine_estimate, plus_rough_root};
use super::log::log_plus;
use super::reduced::{HUGE, Reduced, or_nonfinite, or_special_log, twice};
use crate::steps::*;

pub(super) static ACOSH: Spec = Spec {
    names: &["arccosh", "acosh"],
    derivative: Slope(|x, _| 1.0 / ((x - 1.0).sqrt() * (x + 1.0).sqrt())),
    domain: &[1.0..=INF],
    image: 0.0..=INF,
    everyday: &[1.0..=20.0],
    test_intervals: &[1.0..=3.0],
    measured_f32: PerTier { precise: [0.88, 0.92], fast: [2.47, 2.48] },
    measured_f64: PerTier { precise: [0.86, 0.93], fast: [3.00, 2.88] },
    ..Spec::new(Opcode::Acosh, Unary(acosh))
};

/// For a float `w` near `x + sqrt(x^2 - 1)`,
///
/// ```text
/// acosh x = log w + step.
/// ```
///
/// The rare cases are `x < 1`; 1 itself, if the root is estimated; and `x > 2^60`, where the result is
/// `log x + ln 2`.
fn acosh<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (usual, least) = match has_fine_estimate(x) {
        true => (by_newton(x), 1.0 + two_to(-x.mantissa_bits())),
        false if mode.is_fast() => return by_log1p(x, mode),
        false => (by_remainder(x), 1.0),
    };
    let [w, step] = x.scope().rare(x.is_outside(least, HUGE), usual, || {
        let step = x.like(LN_2).unless(x.eq(1.0), 0.0).unless(x.lt(1.0), f64::NAN);
        [x, or_nonfinite(step, x, mode)]
    });
    log_plus(w, step, mode)
}

/// `log1p(x - 1 + sqrt(x^2 - 1))`.
fn by_log1p(x: Expr, mode: Mode) -> Expr {
    let slow_path = || {
        let [exponent, mantissa] = twice(x);
        [or_special_log(exponent, x - 1.0, mode), mantissa]
    };
    let reduced = Reduced::of_one_plus(root(x) + (x - 1.0), None);
    reduced.rarely(x.is_outside(1.0, HUGE), slow_path).log(mode)
}

/// The step is what `w` lacks, over `w`; and `1 / w = x - sqrt(x^2 - 1)`.
fn by_remainder(x: Expr) -> [Expr; 2] {
    let (t, root) = (x - 1.0, root(x));
    let remainder = t.mul_add(t, (t + t).residual(root, root));
    let sum = x.fast_two_sum(root);
    let half_reciprocal = root.rough_half_reciprocal();
    // For a large `x` the difference is only the root's error. With FMA that is never negative, and in
    // f64 it is too small to count.
    let reciprocal = match x - root {
        difference if !x.has_fma() => difference.at_least(0.0).at_most(half_reciprocal),
        difference if x.is_f32() => difference.at_most(half_reciprocal),
        difference => difference,
    };
    [sum.hi, remainder.mul_add(half_reciprocal, sum.lo) * reciprocal]
}

/// `sqrt(x^2 - 1)`.
fn root(x: Expr) -> Expr {
    let t = x - 1.0;
    if x.has_fma() { x.fma(x, -1.0) } else { t * t + (t + t) }.sqrt()
}

/// The step is Newton's on `cosh y = x`. It squares the root's error, so half its bits are enough.
///
/// ```text
/// (x - cosh y) / sinh y = (w (2 x - w) - 1) / (w^2 - 1),    w = e^y.
/// ```
///
/// `2 x - w` is exact.
fn by_newton(x: Expr) -> [Expr; 2] {
    let w = plus_rough_root(x, x.fma(x, -1.0));
    [w, w.fma(x.fma(2.0, -w), -1.0) / w.fma(w, -1.0)]
}
