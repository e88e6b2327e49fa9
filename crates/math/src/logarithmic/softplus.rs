//! Logarithms of sums of exponentials.

use std::f64::consts::LN_2;

use super::constants::{LOG2_E_F32, LOG2_E_F64};
use estrin_ir::Flags;

use super::reduced::Reduced;
use crate::exponential::{self, Base, times_power_of_two};
use crate::steps::*;

/// e^40 is above 2^57, so beyond this 1 is lost beside e^x in either type.
const LOPSIDED: f64 = 40.0;

pub(super) static SOFTPLUS: Spec = Spec {
    names: &["softplus"],
    derivative: Slope(|x, _| x.unary(Opcode::Expit)),
    image: 0.0..=INF,
    everyday: &[-10.0..=10.0],
    test_intervals: &[-40.0..=40.0],
    // From mpmath, at 5,000 bits.
    known_values: &[
        (&[-40.0], 4.248354255291589e-18),
        (&[0.1], 0.7443966600735709),
        (&[-INF], 0.0),
        (&[1e300], 1e300),
    ],
    measured_f32: PerTier { precise: [0.82, 0.82], fast: [1.91, 1.67] },
    measured_f64: PerTier { precise: [0.84, 0.85], fast: [2.12, 1.91] },
    ..Spec::new(Opcode::Softplus, Unary(softplus))
};

/// `log1p(e^x)` for `x <= 40`, and `x` itself beyond.
///
/// `precise` computes e^x as a double word, and hands its low word to the logarithm as a tail.
fn softplus<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let bounded = x.clamped(f64::NEG_INFINITY, LOPSIDED);
    let result = if mode.is_fast() {
        let power =
            exponential::exp(bounded, Mode { tier: Tier::Precise, no_infinities: true, ..mode });
        Reduced::of_one_plus(power, None).short_log(mode)
    } else {
        log_one_plus(exponential::Reduced::new(bounded, Base::E, 0), mode)
    };
    result.unless(x.gt(LOPSIDED), x)
}

pub(super) static LOG_EXPIT: Spec = Spec {
    names: &["log_expit"],
    derivative: Slope(|x, _| (-x).unary(Opcode::Expit)),
    image: -INF..=0.0,
    everyday: &[-20.0..=20.0],
    test_intervals: &[-40.0..=40.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.3], -0.5543552444685271),
        (&[700.0], -9.85967654375977e-305),
        (&[-50.0], -50.0),
        (&[INF], -0.0),
        (&[-INF], -INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [0.82, 0.82], fast: [1.91, 1.67] },
    measured_f64: PerTier { precise: [0.81, 0.82], fast: [1.93, 1.83] },
    ..Spec::new(Opcode::LogExpit, Unary(log_expit))
};

/// `log(1 / (1 + e^-x))`, which is `-softplus(-x)`.
fn log_expit<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    -softplus(-x, mode)
}

pub(super) static LOGADDEXP: Spec = Spec {
    names: &["logaddexp"],
    derivative: Partials(&[
        Some(|x, _| share(x[0], x[1], Base::E)),
        Some(|x, _| share(x[1], x[0], Base::E)),
    ]),
    bound: PerTier { precise: 2.5, fast: 2.5 },
    error_scale: Some(|x| x[0].max(x[1]).abs()),
    everyday: &[-10.0..=10.0, -10.0..=10.0],
    hard_cases: HardCases::Complements,
    // From mpmath, at 5,000 bits.
    known_values: &[
        (&[1000.0, 999.0], 1000.3132616875182),
        (&[-0.5, -0.9327521295671886], 4.964190929818499e-18),
        (&[-INF, -INF], -INF),
        (&[INF, -INF], INF),
        (&[INF, f64::NAN], f64::NAN),
    ],
    measured_f32: PerTier { precise: [1.98, 1.99], fast: [1.98, 1.99] },
    measured_f64: PerTier { precise: [1.93, 1.94], fast: [1.93, 1.94] },
    ..Spec::new(Opcode::LogAddExp, Binary(logaddexp))
};

/// With `g` the greater argument and `l` the lesser,
///
/// ```text
/// log(e^a + e^b) = g + log1p(e^(l - g)),
/// ```
///
/// where `l - g` is a double word. Both tiers are alike. For a negative `g` the sum may cancel, so the
/// error is counted in ULPs of the result or of `g`, whichever is the larger in magnitude.
fn logaddexp<'s>(a: Expr<'s>, b: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (greater, ratio) = greater_and_ratio(a, b, Base::E, mode);
    greater + log_one_plus(ratio, mode)
}

pub(super) static LOGADDEXP2: Spec = Spec {
    names: &["logaddexp2"],
    derivative: Partials(&[
        Some(|x, _| share(x[0], x[1], Base::Two)),
        Some(|x, _| share(x[1], x[0], Base::Two)),
    ]),
    bound: PerTier { precise: 3.5, fast: 3.5 },
    error_scale: Some(|x| x[0].max(x[1]).abs()),
    everyday: &[-10.0..=10.0, -10.0..=10.0],
    test_intervals: &[-3.0..=0.0],
    // From mpmath, at 5,000 bits.
    known_values: &[
        (&[1000.0, 999.0], 1000.5849625007212),
        (&[0.0, -100.0], 1.1380857159135323e-30),
        (&[-1.0, -1.0], 0.0),
        (&[-INF, -INF], -INF),
        (&[INF, -INF], INF),
        (&[INF, f64::NAN], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.05, 2.05], fast: [2.05, 2.05] },
    measured_f64: PerTier { precise: [2.00, 2.00], fast: [2.00, 2.00] },
    ..Spec::new(Opcode::LogAddExp2, Binary(logaddexp2))
};

/// `g + log2(1 + 2^(l - g))`, on the terms of [`logaddexp`]. The logarithm is a double word until it
/// has been scaled.
fn logaddexp2<'s>(a: Expr<'s>, b: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (greater, ratio) = greater_and_ratio(a, b, Base::Two, mode);
    let (sum, log_e) = (one_plus(ratio, mode), a.by_type(LOG2_E_F32, LOG2_E_F64));
    let fraction = sum.fraction_log().times(DoubleWord::constant(a, log_e));
    greater + (sum.exponent() + fraction.rounded())
}

/// The greater argument `g`, and `base^(l - g)`, where `l` is the lesser.
fn greater_and_ratio<'s>(
    a: Expr<'s>,
    b: Expr<'s>,
    base: Base,
    mode: Mode,
) -> (Expr<'s>, exponential::Reduced<'s>) {
    let (greater, lesser) = (a.at_least(b), b.at_most(a));
    let mut gap = lesser.two_sum(-greater);
    if !mode.no_infinities {
        // Equal infinities have no difference.
        gap = gap.map(|word| word.unless(a.eq(b), 0.0));
    }
    (greater, exponential::Reduced::new(gap.hi, base, 0).plus_small(gap.lo))
}

fn log_one_plus<'s>(power: exponential::Reduced<'s>, mode: Mode) -> Expr<'s> {
    one_plus(power, mode).log(Mode::PRECISE)
}

/// `1 + power`, for a power of at most e^`LOPSIDED`.
fn one_plus<'s>(power: exponential::Reduced<'s>, mode: Mode) -> Reduced<'s> {
    let (n, reduced) = (power.n, power.power().normalized());
    let v = times_power_of_two(reduced.hi, n, Mode { no_infinities: true, ..mode });
    let scale = v.like(1.0).add_to_exponent(n.exponent_field());
    // Further down `scale` may not be normal. From 2^-60 down the result rounds as `v` does anyway.
    let tail = (reduced.lo * scale).unless(n.value.lt(-1.5 * LOPSIDED), 0.0);
    Reduced::of_one_plus(v, Some(tail))
}

/// `base^a / (base^a + base^b)`, for a base of e or 2. It is the logistic function of `a - b`, which
/// magnifies the rounding error of that difference. So the error is put back, by the function's slope.
fn share<'s>(a: Expr<'s>, b: Expr<'s>, base: Base) -> Expr<'s> {
    let is_natural = matches!(base, Base::E);
    let logistic = |gap: Expr<'s>| {
        if is_natural {
            return gap.unary(Opcode::Expit);
        }
        let power = (-reflected_at_zero(gap)).unary(Opcode::Exp2);
        power.unless(gap.ge(0.0), 1.0) / (power + 1.0)
    };
    if [a, b].iter().any(|it| it.as_constant().and_then(|it| it.to_f64()) == Some(0.0)) {
        return logistic(a - b);
    }
    let gap = a.scope().without(Flags::INEXACT, || a.two_sum(-b));
    // Equal infinities have no difference.
    let share = logistic(gap.hi.unless(a.eq(b) & a.unary(Opcode::IsInf), 0.0));
    let lost = gap.lo * if is_natural { 1.0 } else { LN_2 };
    gap.hi.unary(Opcode::IsFinite).select(share + share * (1.0 - share) * lost, share)
}
