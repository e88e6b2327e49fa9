//! The beta function Γ(a) Γ(b) / Γ(a + b), and the logarithm of its magnitude.

use super::logarithm::{exp_of, renormalized, widened};
use super::ratio::{Reflection, unreflected, unreflected_ratio};
use super::{BOUND, slopes};
use crate::steps::*;

pub(super) static BETA: Spec = Spec {
    names: &["beta"],
    derivative: Partials(&[
        Some(|x, y| -y * slopes::digamma_rise(x[0], x[1])),
        Some(|x, y| -y * slopes::digamma_rise(x[1], x[0])),
    ]),
    bound: BOUND,
    everyday: &[0.1..=30.0, 0.1..=30.0],
    test_intervals: &[-5.0..=5.0, -400.0..=600.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[2.5, 0.25], 2.9966372049052796),
        (&[-2.25, 4.5], -17.892227505384845),
        (&[-0.5, 1e100], -3.544907701811032e50),
        (&[300.0, 500.5], 2.0418571856001702e-231),
        (&[-1000.25, 1003.5], -9841959.084390584),
        (&[-7.0, 3.0], -1.0 / 105.0),
        (&[-1.0, 3.0], INF),
        (&[-2.5, 0.5], -0.0),
        (&[0.0, 1.0], INF),
        (&[0.5, INF], 0.0),
        (&[-2.5, INF], -INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.89, 1.89], fast: [1.89, 1.89] },
    measured_f64: PerTier { precise: [1.87, 1.77], fast: [1.87, 1.77] },
    ..Spec::new(Opcode::Beta, Binary(beta))
};

fn beta<'s>(a: Expr<'s>, b: Expr<'s>, _: Mode) -> Expr<'s> {
    let (log, sign) = log_and_sign(a, b);
    exp_of(log).flip_sign(sign)
}

pub(super) static BETALN: Spec = Spec {
    names: &["betaln"],
    derivative: Partials(&[
        Some(|x, _| -slopes::digamma_rise(x[0], x[1])),
        Some(|x, _| -slopes::digamma_rise(x[1], x[0])),
    ]),
    bound: BOUND,
    error_scale: Some(|_| 1.0),
    everyday: &[0.1..=100.0, 0.1..=100.0],
    test_intervals: &[-5.0..=5.0, -400.0..=600.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[2.5, 0.25], 1.0974907282560595),
        (&[1e-300, 3.0], 690.7755278982137),
        (&[1e300, 1e305], -1.2512930464953563e301),
        (&[-1000.25, -3000.5], 2246.746540421698),
        (&[0.5, 1e15], -16.69702325453064),
        (&[1.0, 1.0], 0.0),
        (&[-2.5, 0.5], -INF),
        (&[0.0, 1.0], INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.16, 1.22], fast: [1.16, 1.22] },
    measured_f64: PerTier { precise: [1.10, 1.07], fast: [1.10, 1.07] },
    ..Spec::new(Opcode::BetaLn, Binary(betaln))
};

/// The terms can cancel, so a ULP is taken at 1 or more.
fn betaln<'s>(a: Expr<'s>, b: Expr<'s>, _: Mode) -> Expr<'s> {
    log_and_sign(a, b).0.hi + 0.0
}

/// log |B(a, b)|, normalized, and the sign bit of B. Where the poles above the bar are more, B is +inf.
///
/// Of a, b and a + b, the two of greatest magnitude make one ratio, and the third is its step.
fn log_and_sign<'s>(a: Expr<'s>, b: Expr<'s>) -> (DoubleWord<'s>, Expr<'s>) {
    let is_swapped = a.abs().gt(b.abs());
    let (a, b) = (a.unless(is_swapped, b), b.unless(is_swapped, a));
    let sum = b.fast_two_sum(a);
    // The sum is exact where it is the least.
    let is_sum_least = sum.hi.abs().lt(a.abs());
    let (base, step) = (b.unless(is_sum_least, -a), a.unless(is_sum_least, sum.hi));

    // Where a term could overflow, the result is proportional to the arguments.
    let is_huge = step.abs().gt(two_to(a.exponent_bias() - a.mantissa_bits() - 4));
    let [shrink, grow] = [-16, 16].map(|power| a.like(1.0).unless(is_huge, two_to(power)));
    let main = unreflected(step * shrink).plus(-unreflected_ratio(base * shrink, step * shrink));
    let [shrink, grow] = [shrink, grow].map(|factor| factor.unless(is_sum_least, -factor));

    let reflection = Reflection::rarely(a, a.le(0.0) | b.le(0.0), || {
        let [of_a, of_b] = [a, b].map(|it| Reflection::of(widened(it)));
        of_a.times(of_b).over(Reflection::of(sum))
    });
    let log = renormalized(main.plus(reflection.log.map(|word| word * shrink)));
    let DoubleWord { hi, lo } = log.map(|word| word * grow);

    let is_pole = reflection.order.gt(0.0) | a.eq(-INF) | b.eq(-INF);
    // For an infinite b, the limit is that of Γ(a) b^-a.
    let hi = hi.unless(b.eq(INF), -a * INF).unless(reflection.order.lt(0.0), -INF);
    let hi = hi.unless(is_pole, INF).unless(a.is_nan() | b.is_nan(), f64::NAN);
    (DoubleWord { hi, lo }, reflection.sign.unless(is_pole, 0))
}
