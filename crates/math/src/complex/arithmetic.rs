//! Multiplication and division, with the infinities of C17's Annex G.

use super::ComplexRange;
use super::flags::Permissions;
use super::number::{Complex, is_infinite};
use super::scaling::{Scaling, is_extreme, size, tested_norm};
use crate::steps::*;

/// `(a + ib)(c + id) = (ac - bd) + i(bc + ad)`, each op rounded as written. In the full range, a product
/// whose parts are both NaN is computed again from the operands' directions, if it should be infinite.
pub(super) fn mul<'s>(z: Complex<'s>, w: Complex<'s>, range: ComplexRange) -> Complex<'s> {
    if range != ComplexRange::Full || z.re.is_approximate() || !z.re.may_be_infinite() {
        return z * w;
    }
    z.re.making_nans(|| {
        let product = z * w;
        product.rarely(product.re.is_nan() & product.im.is_nan(), || {
            let ([a, b], [c, d]) = (z.parts(), w.parts());
            let overflows = [b * d, b * c, a * d]
                .into_iter()
                .fold(is_infinite(a * c), |any, term| any | is_infinite(term));
            let [z_is_infinite, w_is_infinite] = [z.is_infinite(), w.is_infinite()];
            let bounded = |z: Complex<'s>, is_infinite| {
                z.map(|part| part.unless(part.is_nan(), 0.0)).unless(is_infinite, z.direction())
            };
            let mended =
                (bounded(z, z_is_infinite) * bounded(w, w_is_infinite)).times(f64::INFINITY);
            product.unless(z_is_infinite | w_is_infinite | overflows, mended)
        })
    })
}

/// `z / w = z conj(w) / |w|^2`. Where either is very large or very small, the slow path scales each by a
/// power of two, and scales the quotient back. It takes an infinity as a direction.
///
/// Worst measured, against the larger part, where that does not overflow: 3.99 ULP in f32, 3.77 in f64.
pub(super) fn div<'s>(z: Complex<'s>, w: Complex<'s>, range: ComplexRange) -> Complex<'s> {
    if range == ComplexRange::Basic || z.re.is_approximate() {
        return quotient(z, w, w.norm());
    }
    let [norm, is_extreme_divisor] = tested_norm(w);
    quotient(z, w, norm).rarely(is_extreme_divisor | is_extreme(size(z)), || scaled_quotient(z, w))
}

fn quotient<'s>(z: Complex<'s>, w: Complex<'s>, norm: Expr<'s>) -> Complex<'s> {
    let ([a, b], [c, d]) = (z.parts(), w.parts());
    // The real part rounds as the norm does, and the other is unfused, so that z / z is exactly 1.
    Complex { re: a.mul_add(c, b * d), im: b * c - a * d }.over(norm)
}

/// The slow path of [`div`], which serves any operands.
pub(super) fn scaled_quotient<'s>(z: Complex<'s>, w: Complex<'s>) -> Complex<'s> {
    let (of_z, of_w) = (Scaling::of(z), Scaling::of(w));
    let (mut dividend, mut divisor) = (of_z.apply(z), of_w.apply(w));
    // Opposite factors could overflow between them, so they are left out.
    let cancel = of_z.factor().eq(of_w.factor());
    let mut first = of_z.constant(|n| two_to(-n)).unless(cancel, 1.0);
    let mut second = of_w.factor().unless(cancel, 1.0);
    if z.re.may_be_infinite() {
        let [z_is_infinite, w_is_infinite] = [z.is_infinite(), w.is_infinite()];
        dividend = dividend.unless(z_is_infinite, z.direction());
        divisor = divisor.unless(w_is_infinite, w.direction());
        first = first.unless(w_is_infinite, 1.0).unless(z_is_infinite, f64::INFINITY);
        second = second.unless(w_is_infinite, 0.0);
    }
    let norm = divisor.norm();
    let scaled = quotient(dividend, divisor, norm);
    let result = norm.as_written(|| scaled.times(first).times(second));
    if !z.re.may_be_infinite() {
        return result;
    }
    result.unless(norm.eq(0.0), z.times(norm.like(f64::INFINITY).copysign(w.re)))
}
