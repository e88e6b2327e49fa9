//! Powers with a small, constant, whole exponent.

use crate::steps::*;

/// Up to here, multiplying is both faster than a logarithm and easy to keep in range.
pub(super) const GREATEST_EXPONENT: f64 = 32.0;

/// `x^n` by squaring and multiplying, in double words so that the errors do not pile up.
///
/// In `fast`, plain products serve for the exponents whose errors sum to under 3 ULP.
pub(super) fn whole_power(x: Expr, n: i32, mode: Mode) -> Expr {
    if mode.is_fast() && (2..=5).contains(&n) {
        return by_squaring(x, n.unsigned_abs(), |power| power * power, |power| power * x);
    }
    // A low word is about 2^-mantissa_bits of its high word, and its own error as much less again.
    // Within these bounds, both words of the power and of its reciprocal are normal.
    let most = two_to(x.exponent_bias() - 2 * x.mantissa_bits());
    let (result, plain) = double_word_power(x, n);
    result.rarely(plain.abs().is_outside(1.0 / most, most), || {
        // Any result that is neither zero nor infinite is in those bounds after this scaling.
        let shift = (3 * x.mantissa_bits() + 2).unsigned_abs().div_ceil(n.unsigned_abs()) as i32;
        let is_small = x.abs().lt(1.0);
        let scale = |by: i32| x.like(two_to(-by)).unless(is_small, two_to(by));
        let (result, plain) = double_word_power(x * scale(shift), n);
        let plain = if n < 0 { 1.0 / plain } else { plain };
        // The low word spoils a zero's sign, and makes an infinity a NaN.
        result.unless(result.ne(result) | plain.eq(0.0), plain) * scale(-shift * n)
    })
}

/// `x^n`, and `x^|n|` as plain products give it.
fn double_word_power<'s>(x: Expr<'s>, n: i32) -> (Expr<'s>, Expr<'s>) {
    // Only the first factor has no low word.
    let times = |(hi, lo): (_, Option<_>), factor, weight| {
        let product = Expr::two_product(hi, factor);
        (product.hi, Some(lo.map_or(product.lo, |lo| Expr::mul_add(lo, weight, product.lo))))
    };
    let square = |power: (Expr<'s>, _)| times(power, power.0, power.0 + power.0);
    let (hi, lo) = by_squaring((x, None), n.unsigned_abs(), square, |power| times(power, x, x));
    let lo = lo.expect("the exponent is at least 2");
    if n > 0 {
        return (hi + lo, hi);
    }
    let reciprocal = 1.0 / hi;
    let shortfall = x.like(1.0).residual(reciprocal, hi).sub_product(reciprocal, lo);
    (reciprocal.mul_add(shortfall, reciprocal), hi)
}

/// Works through the bits of `n` from the top.
fn by_squaring<T>(base: T, n: u32, square: impl Fn(T) -> T, times_base: impl Fn(T) -> T) -> T {
    (0..n.ilog2()).rev().fold(base, |power, bit| match n >> bit & 1 {
        0 => square(power),
        _ => times_base(square(power)),
    })
}
