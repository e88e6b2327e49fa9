//! The logarithm of the odds, which is the inverse of the logistic function.

use super::atanh::pole_or_nan;
use super::reduced::{Reduced, exponent_and_mantissa};
use crate::steps::*;

pub(super) static LOGIT: Spec = Spec {
    names: &["logit"],
    derivative: Slope(|x, _| 1.0 / (x * (1.0 - x))),
    domain: &[0.0..=1.0],
    everyday: &[0.0..=1.0],
    test_intervals: &[0.49..=0.51],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.49999999999999994], -2.220446049250313e-16),
        (&[0.9], 2.1972245773362196),
        (&[5e-324], -744.4400719213812),
        (&[0.5], 0.0),
        (&[0.0], -INF),
        (&[1.0], INF),
        (&[2.0], f64::NAN),
        (&[-1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [0.80, 0.80], fast: [0.80, 0.80] },
    measured_f64: PerTier { precise: [0.78, 0.78], fast: [0.78, 0.78] },
    ..Spec::new(Opcode::Logit, Unary(logit))
};

/// `log(p / (1 - p))`, with `1 - p` as a double word. Both tiers are alike.
fn logit<'s>(p: Expr<'s>, mode: Mode) -> Expr<'s> {
    let [exponent, mantissa] = exponent_and_mantissa(p, mode);
    let complement = p.like(1.0).fast_two_difference(p);
    let odds = Reduced::of_quotient(exponent, mantissa, complement.hi, Some(complement.lo));
    odds.log(Mode::PRECISE).unless(p.ge(1.0), pole_or_nan(p))
}
