//! What the functions' derivatives share.
//!
//! A derivative is written before math is expanded, so it may call any function. It is itself
//! differentiated for the next order, so it must not work on a float's bits, and each side of a
//! choice must be the true derivative in a neighbourhood, not only at the point.

use estrin_ir::{Expr, Flags, Opcode};

use super::{FloatSteps, Polynomial};

/// `|x|`, with the slope 1 at zero. A smooth even function of this keeps its derivatives at zero,
/// where the slope 0 of `abs` would lose them.
pub(crate) fn reflected_at_zero(x: Expr) -> Expr {
    x.unless(x.lt(0.0), -x)
}

/// `1 - x^2`, rounded once.
pub(crate) fn one_minus_square(x: Expr) -> Expr {
    (-x).fma(x, 1.0)
}

/// `e^(-rate x^2)`, for a `rate` of 1 or 1/2.
///
/// The exponential magnifies the rounding error `d` of the square, so it is put back as `1 - rate d`.
pub(crate) fn bell(x: Expr, rate: f64) -> Expr {
    // e^-800 is zero in either type, and the square stays finite.
    let x = x.clamped(-40.0, 40.0);
    let [square, lost] = x.scope().without(Flags::INEXACT, || {
        let square = x * x;
        [square, x.fma(x, -square)]
    });
    let power = (square * -rate).unary(Opcode::Exp);
    power - power * (lost * rate)
}

/// `expit(x) expit(-x)`, which is `e / (1 + e)^2` for `e = e^-|x|`.
pub(crate) fn logistic_density(x: Expr) -> Expr {
    let power = (-reflected_at_zero(x)).unary(Opcode::Exp);
    let sum = power + 1.0;
    power / (sum * sum)
}

/// `x / y`, but 0 if both are. That is the limit along `x = 0`, where `x log y` is taken as 0.
pub(crate) fn weight_over<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    (x / y).unless(x.eq(0.0) & y.eq(0.0), 0.0)
}

/// The slope of `(e^x - 1) / x` for `|x| < 1`: the sum of `(k + 1) x^k / (k + 2)!`.
pub(crate) fn exprel_slope_near_zero(x: Expr) -> Expr {
    x.horner(&series(0.5, x.by_type(11, 19), |k| (k + 1.0) / (k * (k + 2.0))))
}

/// The first `count` coefficients of a series, each of which is the one before times `ratio(k)`, for
/// `k` from 1.
pub(crate) fn series(first: f64, count: u32, ratio: impl Fn(f64) -> f64) -> Vec<f64> {
    let later = (1..count).scan(first, |term, k| {
        *term *= ratio(k.into());
        Some(*term)
    });
    std::iter::once(first).chain(later).collect()
}
