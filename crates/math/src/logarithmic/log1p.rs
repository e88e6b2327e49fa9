//! The logarithm of `1 + x`.

use super::Parts;
use super::reduced::{Range, Reduced, or_special_log};
use crate::steps::*;

pub(super) static LOG1P: Spec = Spec {
    names: &["log1p"],
    domain: &[-1.0..=INF],
    everyday: &[-0.9..=10.0],
    test_intervals: &[-1.0..=4.0],
    measured_f32: PerTier { precise: [0.97, 0.78], fast: [0.97, 1.08] },
    measured_f64: PerTier { precise: [0.77, 0.77], fast: [1.36, 1.55] },
    ..Spec::new(Opcode::Log1p, Unary(log1p))
};

/// `log(1 + x)`.
///
/// The rounded sum only picks the exponent; the fraction comes exactly from `x` itself.
fn log1p<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (bounds, greatest) = (x.bounds(), two_to(x.exponent_bias() - 2));
    // A NaN finds its own way through.
    let mut reduced = Reduced::of_one_plus(x, None);
    if bounds.low <= -1.0 || bounds.high > greatest {
        let sum = x + 1.0;
        let parts = Parts::new(sum, Range::Broad.least());
        let careful = || [or_special_log(parts.exponent(), sum, mode), parts.mantissa()];
        reduced = reduced.rarely(parts.is_irregular_or_above(greatest), careful);
    }
    let result = reduced.log(mode);
    // The short sum keeps -0 by itself.
    if reduced.is_log_short(mode) || mode.no_signed_zeros {
        return result;
    }
    (result.to_bits() | x.sign_bit()).from_bits()
}
