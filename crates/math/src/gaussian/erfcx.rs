//! The tail of the Gaussian where it would underflow: without its exponential, and as a logarithm.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2};

use super::tail::Tail;
use crate::exponential::{Base, Reduced};
use crate::logarithmic::log_of_sum;
use crate::steps::*;

include!("generated/erfcx.rs");

pub(super) static ERFCX: Spec = Spec {
    names: &["erfcx"],
    derivative: Slope(erfcx_slope),
    image: 0.0..=INF,
    bound: PerTier { precise: 2.5, fast: 2.5 },
    everyday: &[-2.0..=20.0],
    test_intervals: &[-1.0..=1.0, -28.0..=40.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.3], 0.7345993345676551),
        (&[-26.6], 3.894337719605585e307),
        (&[5.0], 0.11070463773306863),
        (&[30.0], 0.01879588886141675),
        (&[100000000.0], 5.641895835477562e-9),
        (&[0.0], 1.0),
        (&[INF], 0.0),
        (&[-INF], INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.90, 2.02], fast: [1.90, 2.02] },
    measured_f64: PerTier { precise: [1.74, 1.76], fast: [1.74, 1.76] },
    ..Spec::new(Opcode::Erfcx, Unary(erfcx))
};

/// e^(x^2) erfc x. Both tiers are alike. With a = |x|, a rational S, and a^2 = n ln 2 + r as for `exp`,
///
/// ```text
/// x >= 0:    erfcx x = 1 / (√π a + 1 - a S(a))
/// x < 0:     erfcx x = 2 e^(a^2) - erfcx a = (2^(n+1) - erfcx a) + 2^(n+1) (e^r - 1).
/// ```
///
/// a S(a) is under a fifth of its sum. The rare case is an a so large that erfcx a = 1 / (√π a).
fn erfcx(x: Expr, _: Mode) -> Expr {
    let a = x.abs();
    let is_huge = a.gt(two_to(x.by_type(13, 28)));
    let right = erfcx_of_positive(a).rarely(is_huge, || (FRAC_2_SQRT_PI / 2.0) / a);

    // At these limits the result has overflowed, and 2^(n-1) has not.
    let bounded = a.at_most(x.by_type(9.39, 26.64));
    let origin = x.exponent_bias() - 1;
    let left = if x.has_fma() {
        let reduced = Reduced::of_square(bounded, 1.0, origin);
        let scale = reduced.n.power_of_two();
        (scale * reduced.r).fma(reduced.slope(), right.fma(-0.25, scale))
    } else {
        let square = bounded.two_product(bounded);
        let reduced = Reduced::new(square.hi, Base::E, origin).plus_small(square.lo);
        let power = reduced.power().map(|word| word * reduced.n.power_of_two());
        power.hi.fast_two_difference(right * 0.25).plus_small(power.lo).rounded()
    };
    right.unless(x.lt(0.0), left * 4.0)
}

/// One Newton step makes up for rounding the divisor.
pub(crate) fn erfcx_of_positive(a: Expr) -> Expr {
    let line = DoubleWord::constant(a, a.by_type(ROOT_PI_F32, ROOT_PI_F64)).times_float(a);
    let rest = a.like(1.0).sub_product(a, a.rational(a.by_type(REST_F32, REST_F64)));
    let y = 1.0 / (line.hi + rest);
    let (larger, smaller) = (line.hi.at_least(rest), rest.at_most(line.hi));
    y.mul_add(a.like(1.0).residual(y, larger).sub_product(y, smaller).sub_product(y, line.lo), y)
}

pub(super) static LOG_NDTR: Spec = Spec {
    names: &["log_ndtr"],
    derivative: Slope(log_ndtr_slope),
    image: -INF..=0.0,
    bound: PerTier { precise: 3.5, fast: 3.5 },
    everyday: &[-10.0..=5.0],
    test_intervals: &[-1.5..=1.5, -45.0..=40.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.0], -LN_2),
        (&[-3.0], -6.607726221510349),
        (&[-100000000.0], -5000000000000019.0),
        (&[2.0], -0.02301290932896349),
        (&[38.0], -2.88542835e-316),
        (&[INF], -0.0),
        (&[-INF], -INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.82, 1.80], fast: [1.82, 1.80] },
    measured_f64: PerTier { precise: [1.68, 1.67], fast: [1.68, 1.67] },
    ..Spec::new(Opcode::LogNdtr, Unary(log_ndtr))
};

/// With a = |x| and ndtr(-a) = e^(-a^2 / 2) s(a),
///
/// ```text
/// x < 0:     log ndtr x = log s(a) - a^2 / 2
/// x >= 0:    log ndtr x = log(1 - ndtr(-a)).
/// ```
///
/// One logarithm serves both, and no terms cancel. Both tiers are alike.
fn log_ndtr(x: Expr, mode: Mode) -> Expr {
    let (tail, a, is_left) = (Tail::of_ndtr(x), x.abs(), x.lt(0.0));
    // The floor keeps s(a) normal. Where it takes effect, the square overflows.
    let scaled = tail.scaled(a).at_least(two_to(x.by_type(-100, -600)));
    let area = tail.right_of(a, mode.precisely());
    let log = log_of_sum(x.like(1.0).unless(is_left, 0.0), (-area).unless(is_left, scaled));
    let left = x.at_most(0.0);
    -(left * -0.5).mul_add(left, log).abs()
}

/// `2 x y - 2 / sqrt(π)`, whose terms cancel as x grows. Laplace's continued fraction is
///
/// ```text
/// sqrt(π) y = 1 / (x + K),    K = (1/2) / (x + (2/2) / (x + (3/2) / (x + ...))),
/// ```
///
/// so the slope is also `-2 y K`. From 4 up, K is a convergent, as a rational function of `1 / x^2`.
fn erfcx_slope<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    // Each level turns `p / q` into `1 + (k / 2) u q / p`, for `u = 1 / x^2`.
    let (mut p, mut q) = (vec![1.0], vec![1.0]);
    for k in (2..=x.by_type(10, 26)).rev() {
        let mut next = p.clone();
        next.resize(next.len().max(q.len() + 1), 0.0);
        next[1..].iter_mut().zip(&q).for_each(|(sum, term)| *sum += f64::from(k) / 2.0 * term);
        (p, q) = (next, p);
    }
    let inverse = 1.0 / x;
    let u = inverse * inverse;
    let far = -(y * inverse) * (u.horner(&q) / u.horner(&p));
    (x * y * 2.0 - FRAC_2_SQRT_PI).unless(x.ge(4.0), far)
}

/// The density over `ndtr(x)`. Below zero both underflow, and their common factor is left out.
fn log_ndtr_slope<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    // sqrt(2 / π)
    let below = 0.7978845608028654 / (x * -FRAC_1_SQRT_2).unary(Opcode::Erfcx);
    (super::erfc::normal_density(x) * (-y).unary(Opcode::Exp)).unless(x.lt(0.0), below)
}
