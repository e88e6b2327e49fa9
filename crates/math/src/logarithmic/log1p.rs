//! The logarithm of `1 + x`.

use super::reduced::{Range, Reduced, or_special_log};
use super::{Decomposed, Tabled};
use crate::exponential::Base;
use crate::steps::*;

pub(super) static LOG1P: Spec = Spec {
    names: &["log1p"],
    derivative: Slope(|x, _| 1.0 / (x + 1.0)),
    domain: &[-1.0..=INF],
    everyday: &[-0.9..=10.0],
    test_intervals: &[-1.0..=4.0],
    measured_f32: PerTier { precise: [0.97, 0.78], fast: [0.97, 1.08] },
    measured_f64: PerTier { precise: [0.85, 0.77], fast: [2.93, 1.55] },
    ..Spec::new(Opcode::Log1p, Unary(fastest_log1p))
};

/// In f32 a table saves nothing.
fn fastest_log1p(x: Expr, mode: Mode) -> Expr {
    if x.is_f32() || !x.has_tables() {
        return log1p(x, mode);
    }
    with_sign_of_zero(Tabled::of_one_plus(x).log(Base::E, None, mode), x, mode)
}

/// `log(1 + x) = e ln 2 + log(1 + f)`, for `1 + x = 2^e (1 + f)` and `-1/4 <= f < 1/2`.
///
/// The rounded sum `1 + x` only picks `e`. The fraction comes exactly from `x` itself, as
/// `f = 2^-e x - (1 - 2^-e)`. The rare cases are `x <= -1`, and an `x` so large that `2^-e` is not normal.
pub(super) fn log1p<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (bounds, greatest) = (x.bounds(), two_to(x.exponent_bias() - 2));
    // A NaN needs no rare case: it reaches the result through `f`.
    let mut reduced = Reduced::of_one_plus(x, None);
    if bounds.low <= -1.0 || bounds.high > greatest {
        let sum = x + 1.0;
        let decomposed = Decomposed::new(sum, Range::Broad.least());
        let slow_path =
            || [or_special_log(decomposed.exponent(), sum, mode), decomposed.mantissa()];
        reduced = reduced.rarely(decomposed.is_irregular_or_above(greatest), slow_path);
    }
    let result = reduced.log(mode);
    // The short sum keeps -0 by itself.
    if reduced.is_log_short(mode) { result } else { with_sign_of_zero(result, x, mode) }
}

fn with_sign_of_zero<'s>(result: Expr<'s>, x: Expr<'s>, mode: Mode) -> Expr<'s> {
    if mode.no_signed_zeros { result } else { (result.to_bits() | x.sign_bit()).from_bits() }
}
