//! The exponential integrals: E1(x) = ∫ e^-u / u du from x to ∞, and Ei(x), the principal value of
//! ∫ e^u / u du from -∞ to x. Both tiers are alike.

use crate::exponential::{Base, Reduced};
use crate::logarithmic::{log, log_of_quotient};
use crate::steps::*;

include!("generated/expint.rs");

const BOUND: PerTier<f64> = PerTier { precise: 3.5, fast: 3.5 };

pub(super) static EXP1: Spec = Spec {
    names: &["exp1"],
    derivative: Slope(|x, _| -(-x).unary(Opcode::Exp) / x),
    domain: &[0.0..=INF],
    image: 0.0..=INF,
    bound: BOUND,
    everyday: &[0.01..=20.0],
    test_intervals: &[0.0..=1.0, 0.0..=750.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[5e-324], 743.8628562564797),
        (&[0.3], 0.9056766516758468),
        (&[2.0], 0.04890051070806112),
        (&[7.5], 6.583089326708023e-5),
        (&[100.0], 3.683597761682032e-46),
        (&[730.0], 1.2623e-320),
        (&[0.0], INF),
        (&[INF], 0.0),
        (&[-1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.32, 2.23], fast: [2.32, 2.23] },
    measured_f64: PerTier { precise: [2.14, 2.10], fast: [2.14, 2.10] },
    ..Spec::new(Opcode::Exp1, Unary(exp1))
};

/// With Euler's constant γ, a polynomial P and a rational R,
///
/// ```text
/// x < 1/2:     E1(x) = (-log x - γ) + x P(x)
/// x >= 1/2:    E1(x) = e^-x / (x + 5/8 + R(x - 1/2)).
/// ```
///
/// R is at most a twentieth of its sum, so its rounding errors hardly count.
fn exp1(x: Expr, mode: Mode) -> Expr {
    let [euler, euler_lo] = x.by_type(EULER_F32, EULER_F64);
    let small = x.at_most(0.5);
    let series = small.mul_add(small.horner(x.by_type(NEAR_F32, NEAR_F64)), -euler_lo);
    let near = (-euler - log(small, mode.precisely())) + series;

    let (large, offset) = (x.at_most(limit(x)), exponent_offset(x));
    let divisor =
        large.two_sum((large - 0.5).rational(x.by_type(FALLING_F32, FALLING_F64)) + 0.625);
    let reduced = Reduced::new(-large, Base::E, x.exponent_bias() + offset);
    let far = reduced.power().over(divisor).rounded() * two_to(-offset) * reduced.n.power_of_two();
    far.unless(x.lt(0.5), near)
}

pub(super) static EXPI: Spec = Spec {
    names: &["expi"],
    derivative: Slope(expi_slope),
    bound: BOUND,
    everyday: &[-20.0..=20.0],
    test_intervals: &[-1.0..=4.0, 0.372..=0.373, -750.0..=720.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.3725074107813666], -5.1196989365556847e-17),
        (&[1e-300], -690.1983122333122),
        (&[-3.0], -0.013048381094197037),
        (&[5.0], 40.18527535580318),
        (&[70.0], 3.6463527595797357e28),
        (&[90.0], 1.371416869507252e37),
        (&[716.0], 1.2605029106040893e308),
        (&[0.0], -INF),
        (&[-INF], -0.0),
        (&[INF], INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.32, 2.23], fast: [2.32, 2.23] },
    measured_f64: PerTier { precise: [2.36, 2.67], fast: [2.36, 2.67] },
    ..Spec::new(Opcode::Expi, Unary(expi))
};

/// With the zero z = 0.3725... and a rational S,
///
/// ```text
/// x <= 0:    Ei(x) = -E1(-x)
/// x > 0:     Ei(x) = log(x / z) + (x - z) e^x / (x^2 - x + 1 + S(x)).
/// ```
///
/// The two terms have one sign and vanish together, so the error stays relative at the zero too.
fn expi(x: Expr, mode: Mode) -> Expr {
    // Both sides take |x|, which keeps the side that is discarded off the logarithm's rare case.
    let a = x.abs();
    expi_of_positive(a, mode).unless(x.le(0.0), -exp1(a, mode))
}

fn expi_of_positive(x: Expr, mode: Mode) -> Expr {
    let (x, offset) = (x.at_most(limit(x)), exponent_offset(x));
    let zero = DoubleWord::constant(x, x.by_type(ZERO_F32, ZERO_F64));
    let log = log_of_quotient(x, zero.hi, Some(zero.lo), mode);

    let distance = x.two_sum(-zero.hi).plus_small(-zero.lo).normalized();
    let rest = x.rational(x.by_type(RISING_F32, RISING_F64)).two_sum(1.0);
    let divisor = x.two_sum(-1.0).times_float(x).plus(rest);
    let reduced = Reduced::new(x, Base::E, x.exponent_bias() - offset);
    let unscaled = distance.times(reduced.power().normalized()).over(divisor).rounded();
    (unscaled * two_to(offset)).mul_add(reduced.n.power_of_two(), log.rounded())
}

/// From here on E1 rounds to 0, and Ei overflows.
fn limit(like: Expr) -> f64 {
    like.by_type(104.0, 745.0)
}

/// Up to the limit, the 2^n of the exponential is applied as two normal factors, one of them
/// 2^±this. Only the last product rounds.
fn exponent_offset(like: Expr) -> i32 {
    like.by_type(32, 64)
}

/// `e^x / x`, in two halves, since e^x overflows first.
fn expi_slope<'s>(x: Expr<'s>, _: Expr<'s>) -> Expr<'s> {
    let half = (x * 0.5).unary(Opcode::Exp);
    half / x * half
}
