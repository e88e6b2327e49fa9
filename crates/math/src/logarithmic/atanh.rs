//! The inverse hyperbolic tangent.

use std::f64::consts::LN_2;

use super::asinh::odd_from_log;
use super::constants::*;
use super::reduced::{Range, Reduced};
use super::{Decomposed, Tabled};
use crate::exponential::Base;
use crate::steps::*;

pub(super) static ATANH: Spec = Spec {
    names: &["arctanh", "atanh"],
    derivative: Slope(|x, _| 1.0 / one_minus_square(x)),
    domain: &[-1.0..=1.0],
    everyday: &[-1.0..=1.0],
    measured_f32: PerTier { precise: [0.80, 0.79], fast: [2.60, 2.60] },
    measured_f64: PerTier { precise: [0.86, 0.79], fast: [3.05, 3.04] },
    ..Spec::new(Opcode::Atanh, Unary(atanh))
};

/// For `a = |x| < 1`,
///
/// ```text
/// atanh a = log((1 + a) / (1 - a)) / 2 = log1p(2 a / (1 - a)) / 2.
/// ```
///
/// Without a table `precise` takes the second form. `fast` takes the first, and merges its division with the logarithm's.
fn atanh<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let a = x.abs();
    if x.has_tables() && !mode.is_fast() {
        return odd_from_log(by_table(a), x);
    }
    if mode.is_fast() { in_one_division(a) } else { by_log1p(a, mode) }.flip_sign(x.sign_bit())
}

/// Half of `log w`, for `w = 2 / (1 - a) - 1` as it was rounded, and what that lacks relative to itself.
fn by_table(a: Expr) -> Expr {
    let divisor = a.like(1.0).fast_two_difference(a);
    let quotient = 2.0 / divisor.hi;
    let remainder = a.like(2.0).residual(quotient, divisor.hi).sub_product(quotient, divisor.lo);
    // In f64 the divider is busy enough. The polynomial is nearest to 1 / (1 + a) where the result is small.
    let tail = match a.is_f32() {
        true => remainder / (1.0 + a),
        false => remainder * a.horner(&[1.0, -0.96875, 0.625]),
    };
    // At the pole the tail is a NaN.
    Tabled::of(quotient - 1.0).log(Base::E, Some(tail.capped(1.0)), Mode::PRECISE) * 0.5
}

/// Half of `log1p(2 a / (1 - a))`, with the quotient's error as a tail.
fn by_log1p(a: Expr, mode: Mode) -> Expr {
    let (dividend, divisor) = (a + a, a.like(1.0).fast_two_difference(a));
    let v = dividend / divisor.hi;
    let remainder = dividend.residual(v, divisor.hi).sub_product(v, divisor.lo);
    let tail = remainder * v.mul_add(0.5, 1.0); // 1 + v / 2 = 1 / (1 - a)
    let mut reduced = Reduced::of_one_plus(v, Some(tail));
    if !(mode.no_nans && mode.no_infinities) {
        reduced = reduced.rarely(a.exceeds(below_one(a, 1)), || [pole_or_nan(a), a.like(1.0)]);
    }
    reduced.log(mode) * 0.5
}

/// Takes a power of two `p` out of the ratio, and goes straight to the `s` of what is left:
/// `s = (1 + a - p (1 - a)) / (1 + a + p (1 - a))`.
fn in_one_division(a: Expr) -> Expr {
    // The difference of the bits is the ratio to within 6%, which keeps |s| below 0.2006.
    let ratio = (1.0 + a).to_bits() - (1.0 - a).to_bits() + a.bits_of(1.0);
    let decomposed = Decomposed::new(ratio.from_bits(), Range::Broad.least());
    let (exponent, p) = (decomposed.exponent(), decomposed.power());
    let shared = p.mul_add(a, 1.0 - p);
    let s = (shared + a) / (2.0 - (shared - a));
    // At the last float below 1, `1 - p` is inexact; but there the ratio is `p` within rounding.
    let [whole, s] =
        a.scope().rare(a.exceeds(below_one(a, 2)), [exponent * (LN_2 / 2.0), s], || {
            [a.lt(1.0).select(exponent * (LN_2 / 2.0), pole_or_nan(a)), a.like(0.0)]
        });
    let series = a.by_type(ATANH_FAST_F32, ATANH_FAST_F64);
    let square = s * s;
    whole + (s * square).mul_add(square.horner_or_even_odd(series), s)
}

/// The result for an `a` that is not below 1.
pub(super) fn pole_or_nan(a: Expr) -> Expr {
    a.like(f64::NAN).unless(a.eq(1.0), f64::INFINITY)
}

/// The float that lies `steps` below 1.
fn below_one(like: Expr, steps: i32) -> f64 {
    1.0 - f64::from(steps) * two_to(-like.mantissa_bits() - 1)
}
