//! The cube root.

use crate::steps::*;

include!("generated/cbrt.rs");

pub(super) static CBRT: Spec = Spec {
    names: &["cbrt"],
    derivative: Slope(|_, y| 1.0 / (y * y * 3.0)),
    everyday: &[-100.0..=100.0],
    test_intervals: &[-8.0..=8.0],
    measured_f32: PerTier { precise: [0.63, 0.64], fast: [0.63, 0.64] },
    measured_f64: PerTier { precise: [0.66, 0.67], fast: [0.66, 0.67] },
    ..Spec::new(Opcode::Cbrt, Unary(cbrt))
};

/// The cube root, the same in both tiers.
///
/// A third of the bits of `a = |x|` gives a guess `y` within 4%. It has 8 bits in f32 and 17 in f64, so
/// its cube is exact. Then
///
/// ```text
/// cbrt a = y ((1 + s) / (1 - s))^(1/3) = y (1 + s P(s)),    s = (a - y^3) / (a + y^3),    |s| < 0.054.
/// ```
///
/// The rare case is an extreme `a`, which is scaled by 2^±120, and its root by 2^∓40.
fn cbrt<'s>(x: Expr<'s>, _: Mode) -> Expr<'s> {
    let a = x.abs();
    // Between these, `a - y^3` is zero or normal and `a + y^3` is finite.
    let least = two_to(x.mantissa_bits() + 2 - x.exponent_bias());
    let is_rare = a.is_outside(least, two_to(x.exponent_bias() - 1));
    let [y, s] = x.scope().rare(is_rare, guess_and_misfit(a, least), || {
        let scale = a.like(two_to(-40)).unless(a.lt(1.0), two_to(40));
        let [y, s] = guess_and_misfit(a * (scale * scale * scale), least);
        // Zero, infinity and NaN are their own roots, and stay so under any positive factor.
        let is_own_root = a.eq(0.0) | a.exceeds(a.largest());
        [(y / scale).unless(is_own_root, a), s.unless(is_own_root, two_to(-5))]
    });
    let series = s.horner_or_even_odd(x.by_type(SERIES_F32, SERIES_F64));
    (y * s).mul_add(series, y).flip_sign(x.sign_bit())
}

fn guess_and_misfit(a: Expr, least: f64) -> [Expr; 2] {
    // The guess for zero would have a subnormal cube, which is slow on many processors.
    let y = guess(a.at_least(least));
    let cube = y * y * y;
    [y, (a - cube) / (a + cube)]
}

/// Divides the bits of `a` by three, in floats: SIMD units lack the integer multiplication.
fn guess(a: Expr) -> Expr {
    let (width, kept) = (a.mantissa_bits(), a.by_type(7, 16));
    let dropped = a.ty().bits() as i32 - width;
    // Floats from here up are whole numbers, and their low bits count on from it.
    let origin = two_to(width);
    let bits = (a.to_bits() >> dropped | a.bits_of(origin)).from_bits();
    let third = two_to(dropped + kept - width) / 3.0;
    // Two thirds of the bias restore it, and 0.033 of a binade less centres the error.
    let bias = f64::from(a.exponent_bias()) * 2.0 / 3.0 - 0.033;
    let offset = origin + (bias * two_to(kept) - origin * third).round();
    (bits.mul_add(third, offset).to_bits() << (width - kept)).from_bits()
}
