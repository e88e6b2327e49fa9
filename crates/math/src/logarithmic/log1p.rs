//! The logarithm of `1 + x`.

use super::reduced::{Range, Reduced, or_special_log};
use super::{Decomposed, fused};
use crate::steps::*;

pub(super) static LOG1P: Spec = Spec {
    names: &["log1p"],
    derivative: Slope(|x, _| 1.0 / (x + 1.0)),
    domain: &[-1.0..=INF],
    everyday: &[-0.9..=10.0],
    test_intervals: &[-1.0..=4.0],
    measured_f32: PerTier { precise: [0.97, 0.78], fast: [3.16, 3.22] },
    measured_f64: PerTier { precise: [0.88, 0.77], fast: [2.98, 3.05] },
    ..Spec::new(Opcode::Log1p, Unary(log1p))
};

/// `log(1 + x) = e ln 2 + log(1 + f)`, for `1 + x = 2^e (1 + f)`.
///
/// The rounded sum `1 + x` only picks `e`. The fraction comes from `x` itself, as `f = 2^-e x - (1 - 2^-e)`.
/// That is exact for `-1/4 <= f < 1/2`; `fast` takes the narrow range, which saves a term.
/// The rare cases are `x <= -1`, and an `x` so large that `2^-e` is not normal.
pub(super) fn log1p<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (bounds, greatest) = (x.bounds(), two_to(x.exponent_bias() - 2));
    let range = if mode.is_fast() { Range::Narrow } else { Range::Broad };
    let (mut reduced, scale) = Reduced::with_scale(x, range);
    // A NaN needs no rare case: it reaches the result through `f`. An infinite scale, which only
    // an `x` near -inf has, makes one there.
    if bounds.low <= -1.0 || bounds.high > greatest {
        reduced = reduced.rarely(scale.lt(two_to(1 - x.exponent_bias())), || {
            let sum = x + 1.0;
            let decomposed = Decomposed::new(sum, range.least());
            [or_special_log(decomposed.exponent(), sum, mode), decomposed.mantissa()]
        });
    }
    // The short sums keep -0 by themselves.
    if reduced.is_log_short(mode) {
        return reduced.log(mode);
    }
    if x.has_fma() {
        return fused::natural(reduced, None);
    }
    let result = reduced.log(mode);
    if mode.no_signed_zeros { result } else { (result.to_bits() | x.sign_bit()).from_bits() }
}
