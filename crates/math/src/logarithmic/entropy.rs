//! A logarithm times a weight, as in entropies and likelihoods. A weight of zero gives zero.
//!
//! Both tiers take the `precise` logarithm. Its 1 ULP is at most 2 of the product, which is rounded once.

use std::f64::consts::E;

use super::log::log;
use super::log1p::log1p;
use super::reduced::{Reduced, exponent_and_mantissa};
use crate::steps::*;

const BOUND: PerTier<f64> = PerTier { precise: 2.5, fast: 2.5 };

pub(super) static XLOGY: Spec = Spec {
    names: &["xlogy"],
    derivative: Partials(&[
        Some(|x, _| x[1].unary(Opcode::Log)),
        Some(|x, _| weight_over(x[0], x[1])),
    ]),
    domain: &[FINITE, 0.0..=INF],
    bound: BOUND,
    everyday: &[0.0..=10.0, 0.01..=100.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[3.0, 0.7], -1.0700248318161973),
        (&[-1e300, 5e-324], 7.444400719213813e302),
        (&[0.0, 0.0], 0.0),
        (&[0.0, -1.0], 0.0),
        (&[0.0, f64::NAN], f64::NAN),
        (&[2.0, 0.0], -INF),
        (&[INF, 1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.71, 1.63], fast: [1.71, 1.63] },
    measured_f64: PerTier { precise: [1.65, 1.65], fast: [1.65, 1.65] },
    ..Spec::new(Opcode::XLogY, Binary(xlogy))
};

/// `x log y`.
fn xlogy<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> Expr<'s> {
    (x * log(y, mode.precisely())).unless(is_weightless(x, y), 0.0)
}

pub(super) static XLOG1PY: Spec = Spec {
    names: &["xlog1py"],
    derivative: Partials(&[
        Some(|x, _| x[1].unary(Opcode::Log1p)),
        Some(|x, _| weight_over(x[0], x[1] + 1.0)),
    ]),
    domain: &[FINITE, -1.0..=INF],
    bound: BOUND,
    everyday: &[0.0..=10.0, -0.9..=10.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[3.0, -0.7], -3.6119184129778077),
        (&[1e300, 1e-310], 9.999999999999969e-11),
        (&[0.0, -1.0], 0.0),
        (&[0.0, f64::NAN], f64::NAN),
        (&[2.0, -1.0], -INF),
        (&[2.0, -3.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.70, 1.70], fast: [1.70, 1.70] },
    measured_f64: PerTier { precise: [1.67, 1.62], fast: [1.67, 1.62] },
    ..Spec::new(Opcode::XLog1pY, Binary(xlog1py))
};

/// `x log(1 + y)`.
fn xlog1py<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> Expr<'s> {
    (x * log1p(y, mode.precisely())).unless(is_weightless(x, y), 0.0)
}

/// Whether `x` is zero, and `y` is no NaN.
fn is_weightless<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    x.eq(0.0) & y.eq(y)
}

pub(super) static ENTR: Spec = Spec {
    names: &["entr"],
    derivative: Slope(|x, _| -1.0 - x.unary(Opcode::Log)),
    image: -INF..=with_slack(1.0 / E),
    bound: BOUND,
    everyday: &[0.0..=1.0],
    test_intervals: &[0.0..=4.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.3], 0.3611918412977808),
        (&[1e-310], 7.13801378828152e-308),
        (&[0.0], 0.0),
        (&[1.0], -0.0),
        (&[-1.0], -INF),
        (&[INF], -INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.67, 1.60], fast: [1.67, 1.60] },
    measured_f64: PerTier { precise: [1.57, 1.57], fast: [1.57, 1.57] },
    ..Spec::new(Opcode::Entr, Unary(entr))
};

/// `-x log x`, and -∞ for a negative `x`.
fn entr<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    (-x * log(x, mode.precisely())).unless(x.eq(0.0), 0.0).unless(x.lt(0.0), -INF)
}

pub(super) static REL_ENTR: Spec = Spec {
    names: &["rel_entr"],
    derivative: Partials(&[
        Some(|x, _| (x[0] / x[1]).unary(Opcode::Log) + 1.0),
        Some(|x, _| -weight_over(x[0], x[1])),
    ]),
    domain: &[FINITE],
    bound: BOUND,
    everyday: &[0.0..=1.0, 0.0..=1.0],
    test_intervals: &[0.999..=1.001],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.3, 0.30000000000000004], -5.551115123125782e-17),
        (&[1e300, 1e-300], 1.3815510557964274e303),
        (&[0.0, 0.0], 0.0),
        (&[0.0, -1.0], INF),
        (&[1.0, 0.0], INF),
        (&[-1.0, 1.0], INF),
        (&[1.0, INF], -INF),
        (&[-1.0, f64::NAN], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.66, 1.66], fast: [1.66, 1.66] },
    measured_f64: PerTier { precise: [1.70, 1.70], fast: [1.70, 1.70] },
    ..Spec::new(Opcode::RelEntr, Binary(rel_entr))
};

/// `x log(x / y)`, and +∞ if either is negative. Only the mantissas are divided, so the quotient
/// cannot overflow.
fn rel_entr<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> Expr<'s> {
    let [[x_exponent, above], [y_exponent, below]] =
        [x, y].map(|it| exponent_and_mantissa(it, mode));
    let log = Reduced::of_quotient(x_exponent - y_exponent, above, below, None).log(Mode::PRECISE);
    let is_outside = x.lt(0.0) & y.eq(y) | y.lt(0.0) & x.eq(x);
    (x * log).unless(is_weightless(x, y), 0.0).unless(is_outside, INF)
}
