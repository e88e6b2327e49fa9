//! Powers.

use estrin_ir::Opcode;

use super::ComplexRange;
use super::arithmetic::{div, mul};
use super::exponential::exp;
use super::flags::Permissions;
use super::logarithm::log;
use super::number::{Complex, is_not_finite};
use crate::steps::*;

/// Whole exponents up to this are multiplied out, if they are constants.
const MAX_MULTIPLIED: u64 = 100;

/// `z^w = e^(w log z)`. Anything to the power 0 is 1, and 0 to a power with a positive real part is 0.
///
/// An absolute error in `w log z` becomes a relative one in the result, so the error grows with
/// `|w log z|`. Worst measured, against the larger part, with the parts of `z` in [1/2, 2] and those of
/// `w` in [-2, 2]: 9.54 ULP in f32, 8.11 in f64.
pub(super) fn pow<'s>(z: Complex<'s>, w: Complex<'s>) -> Complex<'s> {
    // The logarithm of zero is infinite.
    let logarithm = z.re.overflowing(|| log(z));
    let is_special = z.re.overflowing(|| is_not_finite(logarithm.re));
    let formula = || {
        let ([a, b], [c, d]) = (w.parts(), logarithm.parts());
        exp(Complex { re: a.mul_add(c, -(b * d)), im: b.mul_add(c, a * d) })
    };
    // An infinite z has powers that vanish, but whose angle is a NaN.
    let usual = if z.re.may_be_infinite() { z.re.making_nans(formula) } else { formula() };
    usual.rarely(is_special | w.is_zero(), || {
        usual.unless(z.is_zero() & w.re.gt(0.0), z.like(0.0)).unless(w.is_zero(), z.like(1.0))
    })
}

/// `z^n`. For a small constant `n`, `z^2k = (z^k)^2`, `z^(2k+1) = z^2k z` and `z^-n = 1 / z^n`, so the
/// error is that of those products as written. Any other `n` goes to [`pow`].
pub(super) fn powi<'s>(z: Complex<'s>, count: Expr<'s>, range: ComplexRange) -> Complex<'s> {
    let known = count.as_constant().map(|constant| constant.signed());
    match known.filter(|count| count.unsigned_abs() <= MAX_MULTIPLIED) {
        None => pow(z, Complex { re: count.cast(Opcode::SIToFP, z.re.ty()), im: z.re.like(0.0) }),
        Some(0) => z.like(1.0),
        Some(count @ 1..) => multiply_out(z, count, range),
        // The power may overflow where its reciprocal only vanishes.
        Some(count) => z.re.overflowing(|| {
            z.re.making_nans(|| {
                div(z.like(1.0), multiply_out(z, -count, ComplexRange::Full), range)
            })
        }),
    }
}

fn multiply_out(z: Complex, count: i64, range: ComplexRange) -> Complex {
    if count == 1 {
        return z;
    }
    let half = multiply_out(z, count / 2, range);
    let even = mul(half, half, range);
    if count % 2 == 1 { mul(even, z, range) } else { even }
}
