//! The transforms of Box and Cox, which pass smoothly from a power to a logarithm.
//!
//! For L = log x and y = λ L, both of them double words,
//!
//! ```text
//! (x^λ - 1) / λ = (e^y - 1) / λ = (2^n e^r - 1) / λ,
//! ```
//!
//! which is L itself where y is negligible. An error in L grows by the factor y, so it is the
//! logarithm of `pow`. Both tiers are alike. The rare case is a 2^n that overflows.

use super::constants::*;
use super::exponent_and_mantissa;
use crate::exponential::{Base, Reduced};
use crate::power::fine_double_word_log2;
use crate::steps::*;

const BOUND: PerTier<f64> = PerTier { precise: 3.5, fast: 3.5 };

pub(super) static BOXCOX: Spec = Spec {
    names: &["boxcox"],
    derivative: Partials(&[
        Some(|x, _| x[0].binary(Opcode::PowF, x[1] - 1.0)),
        Some(|x, y| slope_in_exponent(x, y, [Opcode::Log, Opcode::XLogY])),
    ]),
    domain: &[0.0..=INF, FINITE],
    bound: BOUND,
    everyday: &[0.01..=100.0, -2.0..=2.0],
    hard_cases: HardCases::Powers,
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[3.0, 0.7], 1.6538132571065616),
        (&[0.2, -1e-12], -1.6094379124353955),
        (&[2.0, 1030.0], 1.117013210011536e307),
        (&[1.0, -2.0], 0.0),
        (&[0.0, 0.0], -INF),
        (&[0.0, 2.0], -0.5),
        (&[INF, -2.0], 0.5),
        (&[-1.0, 2.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.81, 1.86], fast: [1.81, 1.86] },
    measured_f64: PerTier { precise: [1.94, 1.94], fast: [1.94, 1.94] },
    ..Spec::new(Opcode::BoxCox, Binary(boxcox))
};

/// `(x^λ - 1) / λ`.
fn boxcox<'s>(x: Expr<'s>, lambda: Expr<'s>, mode: Mode) -> Expr<'s> {
    transform(fine_log(x, mode, |log| log), lambda)
}

pub(super) static BOXCOX1P: Spec = Spec {
    names: &["boxcox1p"],
    derivative: Partials(&[
        Some(|x, _| (x[1] - 1.0).binary(Opcode::XLog1pY, x[0]).unary(Opcode::Exp)),
        Some(|x, y| slope_in_exponent(x, y, [Opcode::Log1p, Opcode::XLog1pY])),
    ]),
    domain: &[-1.0..=INF, FINITE],
    bound: BOUND,
    everyday: &[-0.9..=100.0, -2.0..=2.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[3.0, -0.7], 0.8872440833891435),
        (&[1e-305, 1e308], 1.9700711140170613e126),
        (&[-0.0, 2.0], -0.0),
        (&[-1.0, 2.0], -0.5),
        (&[-2.0, 2.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.80, 1.86], fast: [1.80, 1.86] },
    measured_f64: PerTier { precise: [1.97, 1.97], fast: [1.97, 1.97] },
    ..Spec::new(Opcode::BoxCox1p, Binary(boxcox1p))
};

/// `((1 + x)^λ - 1) / λ`. With `1 + x = s (1 + c)` for the rounded sum s, `L = log s + c - c^2 / 2`.
fn boxcox1p<'s>(x: Expr<'s>, lambda: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (sum, word) = (x.two_sum(1.0), |hi| DoubleWord { hi, lo: x.like(0.0) });
    let c = word(sum.lo).over(word(sum.hi));
    let log = fine_log(sum.hi, mode, |log| log.plus(c).plus_small(c.hi * c.hi * -0.5));
    transform(log, lambda).copysign(x)
}

/// The natural logarithm, after `correct` if it is finite. Otherwise its low word is zero.
fn fine_log<'s>(
    x: Expr<'s>,
    mode: Mode,
    correct: impl FnOnce(DoubleWord<'s>) -> DoubleWord<'s>,
) -> DoubleWord<'s> {
    let [exponent, mantissa] = exponent_and_mantissa(x, Mode { no_infinities: false, ..mode });
    let ln_2 = DoubleWord::constant(x, x.by_type(LN_2_F32, LN_2_F64)).normalized();
    let log = correct(fine_double_word_log2(exponent, mantissa).normalized().times(ln_2));
    let irregular = DoubleWord { hi: exponent, lo: x.like(0.0) };
    log.normalized().unless(exponent.abs().exceeds(x.largest()), irregular)
}

/// `(e^(λ log) - 1) / λ`.
fn transform<'s>(log: DoubleWord<'s>, lambda: Expr<'s>) -> Expr<'s> {
    let (y, bias) = (log.times_float(lambda), lambda.exponent_bias());
    // Below the low end e^y is lost beside 1. Above the high end it overflows, whatever divides it.
    let bounded = y.hi.clamped(-40.0, lambda.by_type(179.0, 1422.0));
    let reduced = Reduced::new(bounded, Base::E, bias);
    let power = reduced.plus_small(y.lo.unless(bounded.ne(y.hi), 0.0)).power();
    let (n, scale) = (reduced.n.value, reduced.n.power_of_two());

    let difference = (power.hi * scale).two_sum(-1.0).plus_small(power.lo * scale).rounded();
    let result = (difference / lambda).rarely(n.gt(f64::from(bias)), || {
        // 2^n = 2^bias 2^(n - bias - 8) 2^8, each of them normal. An infinite λ gives a NaN.
        let quotient = power.rounded() * two_to(bias) / lambda + lambda * 0.0;
        quotient * n.round_from(-8).power_of_two() * 256.0
    });
    result.unless(lambda.eq(0.0) | y.hi.abs().lt(two_to(-60)), log.hi)
}

/// With L the logarithm and `t = λ L`, the transform is `L exprel(t)`. So its slope in λ is L^2 times that
/// of `exprel`, which from `|t| = 1` up is `(L e^t - y) / λ`. The two ops give L, and a multiple of it.
fn slope_in_exponent<'s>(
    arguments: &[Expr<'s>],
    y: Expr<'s>,
    [log, times_log]: [Opcode; 2],
) -> Expr<'s> {
    let (x, lambda) = (arguments[0], arguments[1]);
    let logarithm = x.unary(log);
    let t = lambda * logarithm;
    let power = (lambda * y + 1.0).unless(t.lt(0.0), t.unary(Opcode::Exp));
    let far = (power.binary(times_log, x) - y) / lambda;
    far.unless(t.abs().lt(1.0), logarithm * logarithm * exprel_slope_near_zero(t))
}
