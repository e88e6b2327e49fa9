//! Logarithms of sums of exponentials.

use super::reduced::Reduced;
use crate::exponential::{self, Base, times_power_of_two};
use crate::steps::*;

/// Beyond this, the lesser of 1 and e^x is lost in their sum.
const LOPSIDED: f64 = 40.0;

pub(super) static SOFTPLUS: Spec = Spec {
    names: &["softplus"],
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
    measured_f32: PerTier { precise: [0.82, 0.82], fast: [1.68, 1.67] },
    measured_f64: PerTier { precise: [0.84, 0.85], fast: [2.13, 1.91] },
    ..Spec::new(Opcode::Softplus, Unary(softplus))
};

/// `log(1 + e^x)`, as written, with the error of e^x as a tail in `precise`.
fn softplus<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let bounded = x.clamped(f64::NEG_INFINITY, LOPSIDED);
    let result = if mode.is_fast() {
        let power =
            exponential::exp(bounded, Mode { tier: Tier::Precise, no_infinities: true, ..mode });
        Reduced::of_one_plus(power, None).log(mode)
    } else {
        log_one_plus(exponential::Reduced::new(bounded, Base::E, 0), mode)
    };
    result.unless(x.gt(LOPSIDED), x)
}

pub(super) static LOGADDEXP: Spec = Spec {
    names: &["logaddexp"],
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

/// `log(e^a + e^b)`, as the greater plus the softplus of the lesser less the greater.
///
/// Where the greater is negative the sum may cancel, so the error is in ULP of the result or of the
/// greater argument, whichever is the larger in magnitude. The bound is 2.5 in both tiers.
fn logaddexp<'s>(a: Expr<'s>, b: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (greater, lesser) = (a.at_least(b), b.at_most(a));
    let mut gap = lesser.two_sum(-greater);
    if !mode.no_infinities {
        // Equal infinities have no difference.
        gap = gap.map(|part| part.unless(a.eq(b), 0.0));
    }
    greater + log_one_plus(exponential::Reduced::new(gap.hi, Base::E, 0).plus_small(gap.lo), mode)
}

/// `log(1 + power)`, for a power of at most e^`LOPSIDED`.
fn log_one_plus<'s>(power: exponential::Reduced<'s>, mode: Mode) -> Expr<'s> {
    let (n, wide) = (power.n, power.power().normalized());
    let v = times_power_of_two(wide.hi, n, Mode { no_infinities: true, ..mode });
    let scale = v.like(1.0).add_to_exponent(n.exponent_field());
    let tail = (wide.lo * scale).unless(n.value.lt(-1.5 * LOPSIDED), 0.0);
    Reduced::of_one_plus(v, Some(tail)).log(Mode::PRECISE)
}
