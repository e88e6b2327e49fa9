//! The two real branches of Lambert's W, the inverse of w e^w. Both tiers are alike.
//!
//! They meet at x = -1/e, where W = -1. Near there, with q = ±sqrt(x + 1/e) and a polynomial P,
//!
//! ```text
//! |q| < 1/8:    W = -1 + q P(q).
//! ```
//!
//! Elsewhere a guess of 13 bits or more takes one step of the fourth order, from Fritsch, Shafer and
//! Crowley, "Solution of the transcendental equation w e^w = x" (1973).

use std::f64::consts::E;

use estrin_ir::Flags;

use crate::logarithmic::{log, log_of_quotient};
use crate::steps::*;

include!("generated/lambertw.rs");

const BOUND: PerTier<f64> = PerTier { precise: 2.5, fast: 2.5 };

/// The least f64 that is not below -1/e. The nearest one is.
const BRANCH_POINT: f64 = -0.367_879_441_171_442_3;

pub(super) static LAMBERTW: Spec = Spec {
    names: &["lambertw"],
    derivative: Slope(|x, w| {
        (w / x).unless(x.abs().lt(1.0), (-w).unary(Opcode::Exp)) / one_plus(x, w)
    }),
    domain: &[BRANCH_POINT..=INF],
    image: -1.0..=INF,
    transfer: keeps_sign,
    bound: BOUND,
    everyday: &[-0.36..=20.0],
    test_intervals: &[-0.37..=0.1, -0.368..=-0.34],
    // From mpmath, at 1,500 bits.
    known_values: &[
        (&[BRANCH_POINT], -0.9999999846957459),
        (&[-0.3], -0.4894022271802149),
        (&[1e-10], 9.999999999e-11),
        (&[1.0], 0.5671432904097838),
        (&[1e308], 702.6413620341068),
        (&[-0.0], -0.0),
        (&[INF], INF),
        (&[-0.5], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [0.89, 1.13], fast: [0.89, 1.13] },
    measured_f64: PerTier { precise: [0.90, 1.16], fast: [0.90, 1.16] },
    ..Spec::new(Opcode::LambertW, Unary(lambertw))
};

/// The principal branch, where W >= -1. The guess is -1 + v R(v), for v = log(1 + 2 q) and a
/// rational R. That is not accurate relative to a small W, which starts from its Taylor series.
fn lambertw(x: Expr, mode: Mode) -> Expr {
    const SERIES: &[f64] = &[1.0, -1.0, 1.5, -8.0 / 3.0];
    let (q, a) = (root_of_distance(x), x.abs());
    let v = log(q.mul_add(2.0, 1.0), mode.precisely());
    let guess = v.mul_add(v.rational(PRINCIPAL_F32), -1.0);
    let w = refined(a, guess.unless(a.lt(1.0 / 16.0), x * x.horner(SERIES)), mode);
    or_near_branch_point(w.unless(a.lt(two_to(-60)) | x.eq(INF), x), q)
}

pub(super) static LAMBERTWM1: Spec = Spec {
    names: &["lambertwm1"],
    derivative: Slope(|x, w| w / one_plus(x, w) / x),
    domain: &[BRANCH_POINT..=0.0],
    image: -INF..=-1.0,
    bound: BOUND,
    everyday: &[-0.36..=0.0],
    test_intervals: &[-0.368..=-0.34],
    // From mpmath, at 1,500 bits.
    known_values: &[
        (&[BRANCH_POINT], -1.0000000153042543),
        (&[-0.3], -1.7813370234216277),
        (&[-0.01], -6.472775124394005),
        (&[-5e-324], -751.0615595398791),
        (&[0.0], -INF),
        (&[1.0], f64::NAN),
        (&[-0.5], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [0.73, 0.88], fast: [0.73, 0.88] },
    measured_f64: PerTier { precise: [0.70, 0.82], fast: [0.70, 0.82] },
    ..Spec::new(Opcode::LambertWm1, Unary(lambertwm1))
};

/// The branch -1, where W <= -1. The guess is -1 - s S(s), for s^2 = -1 - log(-x) and a rational S.
fn lambertwm1(x: Expr, mode: Mode) -> Expr {
    let s = (-1.0 - log(-x, mode.precisely())).sqrt();
    let w = refined(-x, x.like(-1.0).sub_product(s, s.rational(LOWER_F32)), mode);
    or_near_branch_point(w.unless(x.eq(0.0), -INF), -root_of_distance(x))
}

/// sqrt(x + 1/e). The first sum is exact near the branch point.
fn root_of_distance(x: Expr) -> Expr {
    let [hi, lo] = x.by_type(INVERSE_E_F32, INVERSE_E_F64);
    (x + hi + lo).sqrt()
}

/// `w`, unless `q` is small or a NaN.
fn or_near_branch_point<'s>(w: Expr<'s>, q: Expr<'s>) -> Expr<'s> {
    let near = q.mul_add(q.horner(q.by_type(NEAR_F32, NEAR_F64)), -1.0);
    w.unless(q.like(0.125).exceeds(q.abs()), near)
}

/// One step from `w` towards the W of an x whose magnitude is `a`:
///
/// ```text
/// z = log(x / w) - w,    p = (1 + w) (1 + w + 2 z / 3),    W = w + w z (p - z / 2) / ((1 + w) (p - z)).
/// ```
///
/// An error in the logarithm grows by 1 / (1 + w), so it is taken as a double word.
fn refined<'s>(a: Expr<'s>, w: Expr<'s>, mode: Mode) -> Expr<'s> {
    let log = log_of_quotient(a, w.abs(), None, mode);
    let (z, slope) = ((log.hi - w) + log.lo, w + 1.0);
    let p = slope * z.mul_add(2.0 / 3.0, slope);
    w.mul_add(z * z.mul_add(-0.5, p) / (slope * (p - z)), w)
}

/// `v = 1 + w`, by which the slope of either branch is divided. That sum cancels near the branch point.
/// There `e x + 1 = v^2 g(v)`, where g is the slope of `exprel`, and hardly feels the error of v.
fn one_plus<'s>(x: Expr<'s>, w: Expr<'s>) -> Expr<'s> {
    let (v, root) = (w + 1.0, x.scope().without(Flags::INEXACT, || root_of_distance(x)));
    v.unless(v.abs().lt(0.5), (root * (E / exprel_slope_near_zero(v)).sqrt()).copysign(v))
}
