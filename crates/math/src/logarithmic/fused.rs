//! The `precise` sum of a reduced logarithm, for machines that have FMA and no table.
//!
//! With `2 s = f - s f`, and L the slope of the logarithm at 1,
//!
//! ```text
//! log(1 + f) = L f - σ f + σ^3 P(σ^2),    σ = L s.
//! ```
//!
//! The leading term is exact inside its FMA. The roundings of σ reach only the second, which is under a
//! quarter of the sum, so the division needs no remainder. The divisor takes in L. Were every rounding at
//! its worst at once, the error in f64 would be 0.98 ULP to base 2, and less to the other bases.

use std::f64::consts::LN_2;

use super::constants::*;
use super::reduced::Reduced;
use crate::exponential::Base;
use crate::steps::*;

/// The logarithm of any `x`.
pub(super) fn log(base: Base, x: Expr, mode: Mode) -> Expr {
    let (reduced, mantissa) = Reduced::with_mantissa(x, mode);
    let ([slope, a, b], series) = match base {
        Base::E => return natural(reduced, None),
        Base::Two => x.by_type((LOG2_SLOPE_F32, LOG2_F32), (LOG2_SLOPE_F64, LOG2_F64)),
        Base::Ten => x.by_type((LOG10_SLOPE_F32, LOG10_F32), (LOG10_SLOPE_F64, LOG10_F64)),
    };
    let (f, divisor) = (reduced.fraction, mantissa.fma(a, b));
    if base == Base::Two {
        return reduced.exponent_times(1.0, f.fma(slope, rest(f, divisor, series, None)));
    }
    let [log_2, log_2_lo] = x.by_type(LOG10_2_F32, LOG10_2_F64);
    let small = reduced.exponent_product(log_2_lo);
    reduced.exponent_times(log_2, f.fma(slope, rest(f, divisor, series, Some(small))))
}

/// The natural logarithm of a number that has no tail, plus `small`. It keeps a fraction of -0.
pub(super) fn natural<'s>(reduced: Reduced<'s>, small: Option<Expr<'s>>) -> Expr<'s> {
    let f = reduced.fraction;
    // In f32, ln 2 is so near a float that it needs no low word.
    let (ln_2, small) = match (f.is_f32(), LN_2_F64, small) {
        (true, ..) => (LN_2, small),
        (false, [hi, lo], None) => (hi, Some(reduced.exponent_product(lo))),
        (false, [hi, lo], Some(small)) => (hi, Some(reduced.exponent_times(lo, small))),
    };
    reduced.exponent_times(ln_2, f + rest(f, reduced.divisor, reduced.series(Mode::PRECISE), small))
}

/// All but the leading term, plus `small`.
fn rest<'s>(f: Expr<'s>, divisor: Expr<'s>, series: &[f64], small: Option<Expr<'s>>) -> Expr<'s> {
    let s = f / divisor;
    let square = s * s;
    let (cube, series) = (s * square, square.horner(series));
    small.map_or_else(|| cube * series, |small| cube.fma(series, small)).sub_product(s, f)
}
