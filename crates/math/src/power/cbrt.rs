//! The cube root.

use crate::steps::*;

include!("generated/cbrt.rs");

pub(super) static CBRT: Spec = Spec {
    names: &["cbrt"],
    derivative: Slope(|_, y| 1.0 / (y * y * 3.0)),
    everyday: &[-100.0..=100.0],
    test_intervals: &[-8.0..=8.0],
    measured_f32: PerTier { precise: [0.82, 0.66], fast: [1.88, 0.66] },
    measured_f64: PerTier { precise: [0.72, 0.67], fast: [1.92, 0.67] },
    ..Spec::new(Opcode::Cbrt, Unary(cbrt))
};

/// The cube root.
///
/// A third of the bits of `x` gives a guess `r` at `|x|^(-1/3)`, within 4%. In f64 a step of Newton's improves it. Then
///
/// ```text
/// cbrt x = h w^(-2/3),    h = x r^2,    w = |h| r,
/// ```
///
/// and `w` is near 1, where a polynomial gives its power. As `w` is made from the rounded `h`, two thirds of
/// that rounding error cancel. The rare case is a zero, a subnormal or an infinity.
fn cbrt<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    if !x.has_fma() {
        return by_division(x);
    }
    let attempt = if mode.is_fast() { fast_attempt } else { precise_attempt };
    let [root, has_failed] = attempt(x);
    root.rarely(has_failed, || {
        let [scaled_root, _] = attempt(x * two_to(60));
        (scaled_root * two_to(-20)).unless(is_own_root(x), x)
    })
}

/// The root, and whether `w` lies outside its interval.
fn precise_attempt(x: Expr) -> [Expr; 2] {
    let r = inverse_root(x, x.by_type(GUESS_F32, GUESS_F64));
    // With half the bits, `r` has an exact square. It is low enough that `h` is in no higher binade than the root.
    let r = if x.is_f32() { r } else { r.split().hi };
    let [h, e] = root_and_misfit(x, r, 1.0);
    // An infinity gives an infinite root in f32, and fails the test in f64, where Newton's step makes `r` negative.
    [h.fma(e.horner(x.by_type(SERIES_F32, SERIES_F64)), h), e.gt(x.by_type(REACH_F32, REACH_F64))]
}

/// As `precise_attempt`. The scale of `r` and the origin of `t` are chosen so that the polynomial begins
/// with `t^5 + 0 t^4`, which spares two steps.
fn fast_attempt(x: Expr) -> [Expr; 2] {
    let [origin, most] = x.by_type(MONIC_WINDOW_F32, MONIC_WINDOW_F64);
    let r = inverse_root(x, x.by_type(MONIC_GUESS_F32, MONIC_GUESS_F64));
    let [h, t] = root_and_misfit(x, r, origin);
    let [lower @ .., cubic] = x.by_type(MONIC_F32, MONIC_F64);
    let leading = t.fma(t, cubic);
    [h * lower.iter().rfold(leading, |sum, &coefficient| sum.fma(t, coefficient)), leading.gt(most)]
}

/// About `|x|^(-1/3)`. The guess is moved by `binades`, and Newton's step is `r (aim - w)`.
fn inverse_root(x: Expr, [binades, aim]: [f64; 2]) -> Expr {
    let r = guess(x, -1.0 / 3.0, binades, x.by_type(11, 25));
    if x.is_f32() { r } else { r * root_and_misfit(x, r, aim)[1] }
}

/// `h` and `aim - w`.
fn root_and_misfit<'s>(x: Expr<'s>, r: Expr<'s>, aim: f64) -> [Expr<'s>; 2] {
    let h = x * (r * r);
    [h, x.like(aim).sub_product(h.abs(), r)]
}

/// Without FMA, in both tiers. A guess `y` at the root of `a = |x|` has 8 bits in f32 and 17 in f64, so its
/// cube is exact. Then
///
/// ```text
/// cbrt a = y ((1 + s) / (1 - s))^(1/3) = y (1 + s P(s)),    s = (a - y^3) / (a + y^3),    |s| < 0.054.
/// ```
///
/// The rare case is an extreme `a`, which is scaled by 2^±120, and its root by 2^∓40.
fn by_division(x: Expr) -> Expr {
    let a = x.abs();
    // Between these, `a - y^3` is zero or normal and `a + y^3` is finite.
    let least = two_to(x.mantissa_bits() + 2 - x.exponent_bias());
    let is_rare = a.is_outside(least, two_to(x.exponent_bias() - 1));
    let [y, s] = x.scope().rare(is_rare, guess_and_misfit(a, least), || {
        let scale = a.like(two_to(-40)).unless(a.lt(1.0), two_to(40));
        let [y, s] = guess_and_misfit(a * (scale * scale * scale), least);
        // Any positive factor keeps a zero, an infinity or a NaN.
        [(y / scale).unless(is_own_root(x), a), s.unless(is_own_root(x), two_to(-5))]
    });
    let series = s.horner_or_even_odd(x.by_type(QUOTIENT_SERIES_F32, QUOTIENT_SERIES_F64));
    (y * s).mul_add(series, y).flip_sign(x.sign_bit())
}

fn guess_and_misfit(a: Expr, least: f64) -> [Expr; 2] {
    // The guess for zero would have a subnormal cube, which is slow on many processors.
    let y = guess(a.at_least(least), 1.0 / 3.0, -0.033, a.by_type(7, 16));
    let cube = y * y * y;
    [y, (a - cube) / (a + cube)]
}

fn is_own_root(x: Expr) -> Expr {
    x.eq(0.0) | x.abs().exceeds(x.largest())
}

/// About `|x|^power 2^binades`, with `kept` bits after the point. The bits of `x` are roughly its logarithm, and
/// are multiplied as a float, because SIMD units lack the integer multiplication.
fn guess(x: Expr, power: f64, binades: f64, kept: i32) -> Expr {
    let width = x.mantissa_bits();
    let dropped = x.ty().bits() as i32 - width;
    // Floats from 2^width up are whole numbers. This one also has the bit set on which the sign falls.
    let origin = 1.5 * two_to(width);
    let bits = (x.to_bits() >> dropped | x.bits_of(origin)).from_bits();
    let factor = two_to(dropped + kept - width) * power;
    let bias = f64::from(x.exponent_bias()) * (1.0 - power) + binades;
    let offset = origin + (bias * two_to(kept) - origin * factor).round();
    (bits.mul_add(factor, offset).to_bits() << (width - kept)).from_bits()
}
