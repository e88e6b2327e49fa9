//! Powers with any exponent.

use std::f64::consts::FRAC_1_SQRT_2;

use estrin_ir::{Opcode, Scalar};

use super::whole_power::{GREATEST_EXPONENT, whole_power};
use crate::exponential::exp2_wide;
use crate::logarithmic::{Parts, wide_log2};
use crate::steps::*;

include!("generated/pow.rs");

/// `x^y`, as `2^(y log2 x)` with the logarithm and the product held in two floats.
///
/// The logarithm's error grows by the factor `y`, so a small constant `y` gets a cheaper one. A few
/// constants need no logarithm at all.
/// Worst measured: 0.78 ULP in f32 and 0.78 in f64; 1.15 and 1.13 when fast.
pub(crate) fn powf<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> Expr<'s> {
    let small = if mode.fast { 32.0 } else { 3.0 };
    match y.as_constant().and_then(Scalar::to_f64) {
        Some(n) if n.fract() == 0.0 && (2.0..=GREATEST_EXPONENT).contains(&n.abs()) => {
            whole_power(x, n as i32, mode)
        }
        Some(n) if n.abs() <= small => by_logarithm(x, y, FRAC_1_SQRT_2, wide_log2, mode),
        _ => by_logarithm(x, y, 0.875, finest_log2, mode),
    }
}

/// `log2` takes an exponent and a mantissa in `[least, 2 * least)`.
fn by_logarithm<'s>(
    x: Expr<'s>,
    y: Expr<'s>,
    least: f64,
    log2: fn(Expr<'s>, Expr<'s>) -> Wide<'s>,
    mode: Mode,
) -> Expr<'s> {
    // Every power of 1 is 1, even where 0 * y is a NaN.
    let is_finite = y.as_constant().and_then(Scalar::to_f64).is_some_and(f64::is_finite);
    let always_finite = is_finite || mode.no_nans && mode.no_infinities;
    let factor = if always_finite { y } else { y.unless(x.eq(1.0), 0.0) };

    let parts = Parts::new(x, least);
    let usual = [parts.exponent(), parts.mantissa(), factor, x.to_bits().like(0)];
    let [exponent, mantissa, factor, sign] = x.scope().rare(parts.is_irregular(), usual, || {
        let a = x.abs();
        // Infinity and zero come out as finite numbers, above and below 1.
        let [exponent, mantissa] = Parts::of_any_magnitude(a, least);
        let is_odd = is_whole(y) & !is_whole(y * 0.5);
        [exponent, mantissa, irregular_factor(x, y, mode), is_odd.select(x.sign_bit(), 0)]
    });
    exp2_wide(log2(exponent, mantissa).normalized().times_float(factor), mode).flip_sign(sign)
}

/// What to multiply the finite logarithm of an irregular `x` by, for Annex F's special values.
fn irregular_factor<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> Expr<'s> {
    let a = x.abs();
    let is_extreme = a.eq(0.0) | a.exceeds(a.largest());
    // Scaling by `a + inf` rather than by inf passes a NaN on.
    let saturated = (y * (a + f64::INFINITY)).unless(y.eq(0.0), 0.0);
    let factor = y.unless(a.eq(1.0), 0.0).unless(is_extreme, saturated);
    if mode.no_nans {
        return factor;
    }
    factor.unless(x.lt(0.0) & !is_extreme & !is_whole(y), f64::NAN)
}

/// Infinities count as whole.
fn is_whole(y: Expr) -> Expr {
    y.unary(Opcode::RoundEven).eq(y)
}

/// `log2(mantissa * 2^exponent)` for a mantissa in `[7/8, 7/4)`, to a relative 2^-33 in f32 and
/// 2^-65 in f64.
///
/// With `c` the nearer of 1 and 3/2, `log(mantissa / c) = 2 atanh(s)` for an `|s| <= 1/9`. The first
/// two terms of its series, `s (3 + s^2)` up to a factor, are exact in two floats.
fn finest_log2<'s>(exponent: Expr<'s>, mantissa: Expr<'s>) -> Wide<'s> {
    let is_upper = mantissa.ge(1.25);
    let if_upper = |number| is_upper.select(mantissa.like(number), 0.0);
    let centre = if_upper(0.5) + 1.0;
    let [centre_log, centre_log_lo] =
        mantissa.by_type(LOG2_THREE_HALVES_F32, LOG2_THREE_HALVES_F64).map(if_upper);

    let f = mantissa - centre;
    let s = f / (mantissa + centre);
    let remainder = f.residual(s, centre + centre).residual(s, f);
    let lacking = remainder / centre.mul_add(s, centre);

    let square = s * s;
    let series = square.horner_or_even_odd(s.by_type(SERIES_F32, SERIES_F64));
    let leading = s.like(3.0).add_product(s, s);
    let scaled = Wide::constant(s, s.by_type(TO_BINARY_F32, TO_BINARY_F64)).times_float(s);
    let product = scaled.hi.two_product(leading.hi);
    let sum = (exponent + centre_log).fast_two_sum(product.hi);

    // The small terms, in the order in which they are ready.
    let lo = scaled.lo.mul_add(leading.hi, product.lo + centre_log_lo);
    let lo = lacking.mul_add(std::f64::consts::LOG2_E, lo) + sum.lo;
    Wide { hi: sum.hi, lo: scaled.hi.mul_add((square * square).mul_add(series, leading.lo), lo) }
}
