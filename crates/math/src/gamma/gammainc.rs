//! The regularized incomplete gamma functions: P(a, x), the lower tail of a gamma distribution, and Q = 1 - P.
//!
//! The tail on the far side of x from max(a, 1) is computed, and the other is its complement. With
//! F = x^a e^-x / Γ(a),
//!
//! ```text
//! P = (F / a) (1 + x / (a + 1) + x^2 / ((a + 1) (a + 2)) + ...)
//! Q = F / (x - a + 1 + 1 (a - 1) / (x - a + 3 + 2 (a - 2) / (x - a + 5 + ...))).
//! ```
//!
//! The uniform expansion takes over where those would be long. For a and x below 1, P can be near 1,
//! so Q comes from P = (x^a / Γ(a + 1)) (1 + a Σ (-x)^k / (k! (a + k))).

use super::deviance::{LARGE_SHAPE, deviance, peak};
use super::logarithm::{fine_log, log_factorial, renormalized, widened};
use super::sums::{SmallShape, continued_fraction, scaled_tail, sum};
use super::uniform::{central_factor, is_central};
use super::{ABOVE_ZERO, INCOMPLETE_BOUND, slopes};
use crate::steps::*;

pub(super) static GAMMAINC: Spec = Spec {
    names: &["gammainc"],
    derivative: Partials(&[None, Some(|x, _| slopes::gamma_density(x[0], x[1]))]),
    domain: &[ABOVE_ZERO..=f64::MAX, 0.0..=INF],
    image: 0.0..=1.0,
    bound: INCOMPLETE_BOUND,
    everyday: &[0.5..=20.0, 0.0..=30.0],
    test_intervals: &[0.0..=2.0, 20.0..=100.0],
    hard_cases: HardCases::Quantiles,
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[2.5, 1.0], 0.15085496391539036),
        (&[0.25, 3.0], 0.9949891040512917),
        (&[100.0, 2.0], 1.875389113987819e-129),
        (&[3000.0, 2950.0], 0.18091121569372456),
        (&[40.0, 1e-6], 1.2256162434046364e-288),
        (&[0.0, 1.0], 1.0),
        (&[1.0, 0.0], 0.0),
        (&[INF, 1.0], 0.0),
        (&[0.0, 0.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [5.95, 5.95], fast: [5.95, 5.95] },
    measured_f64: PerTier { precise: [5.72, 5.72], fast: [5.72, 5.72] },
    ..Spec::new(Opcode::GammaInc, Binary(gammainc))
};

fn gammainc<'s>(a: Expr<'s>, x: Expr<'s>, _: Mode) -> Expr<'s> {
    or_limit(a, x, x.gt(a), || {
        let (tail, is_upper) = far_tail(a, x);
        tail.at_most(1.0).unless(is_upper, 1.0 - tail)
    })
}

pub(super) static GAMMAINCC: Spec = Spec {
    names: &["gammaincc"],
    derivative: Partials(&[None, Some(|x, _| -slopes::gamma_density(x[0], x[1]))]),
    domain: &[ABOVE_ZERO..=f64::MAX, 0.0..=INF],
    image: 0.0..=1.0,
    bound: INCOMPLETE_BOUND,
    everyday: &[0.5..=20.0, 0.0..=30.0],
    test_intervals: &[0.0..=2.0, 20.0..=100.0],
    hard_cases: HardCases::Quantiles,
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[2.5, 1.0], 0.8491450360846097),
        (&[1e-200, 0.5], 5.597735947761608e-201),
        (&[1e-5, 30.0], 3.021673169524529e-20),
        (&[0.5, 700.0], 2.1010145162642176e-306),
        (&[3000.0, 3500.0], 2.126792010213841e-18),
        (&[0.0, 1.0], 0.0),
        (&[1.0, INF], 0.0),
        (&[1.0, -1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [14.24, 16.24], fast: [14.24, 16.24] },
    measured_f64: PerTier { precise: [9.72, 10.40], fast: [9.72, 10.40] },
    ..Spec::new(Opcode::GammaIncC, Binary(gammaincc))
};

fn gammaincc<'s>(a: Expr<'s>, x: Expr<'s>, _: Mode) -> Expr<'s> {
    let of_small = || {
        let log = renormalized(fine_log(x).times_float(a).plus(-log_factorial(a)));
        SmallShape::new(a, log, |_| -x).complement().at_most(1.0)
    };
    let of_others = || {
        let (tail, is_upper) = far_tail(a, x);
        (1.0 - tail).unless(is_upper, tail)
    };
    or_limit(a, x, x.lt(a), || (a.lt(1.0) & x.le(1.0)).branch(of_small, of_others))
}

/// `inside`, where both arguments are positive and finite. On the edge of that square the limit is 1
/// where `is_one` holds, and else 0. The corners where a = x have none.
fn or_limit<'s>(
    a: Expr<'s>,
    x: Expr<'s>,
    is_one: Expr<'s>,
    inside: impl FnOnce() -> Expr<'s>,
) -> Expr<'s> {
    let has_limit = a.ge(0.0) & x.ge(0.0) & a.ne(x);
    let limit = || has_limit.select(is_one.select(a.like(1.0), 0.0), f64::NAN);
    (a.gt(0.0) & a.lt(INF) & x.gt(0.0) & x.lt(INF)).branch(inside, limit)
}

/// A tail, and whether it is the upper one.
fn far_tail<'s>(a: Expr<'s>, x: Expr<'s>) -> (Expr<'s>, Expr<'s>) {
    let (scope, one, is_upper) = (a.scope(), a.like(1.0), x.gt(a.at_least(1.0)));
    let (log_a, excess) = (fine_log(a), x.two_sum(-a));
    let deviance = deviance(a, excess, fine_log(x).plus(-log_a));
    let central = || {
        let factor = central_factor(deviance.hi, a, None, is_upper.select(one, -1.0));
        [-deviance.hi, -deviance.lo, factor]
    };
    let outer = || {
        let log_divisor = log_a.unless(is_upper, widened(a.like(0.0)));
        let log = renormalized(peak(a, log_a).plus(-log_divisor).plus(-deviance));
        let first = excess.hi + 1.0;
        let upper = || continued_fraction(first, |k| [k * (a - k), k.mul_add(2.0, first)]);
        let lower = || sum(one, one, |k, term, unused| [term * (x / (a + k)), unused]);
        [log.hi, log.lo, is_upper.branch(upper, lower)]
    };
    let is_central = a.ge(LARGE_SHAPE) & is_central(deviance.hi, a);
    let [hi, lo, factor] = scope.branch(is_central, central, outer);
    (scaled_tail(DoubleWord { hi, lo }, factor), is_upper)
}
