//! The inverse hyperbolic tangent.

use std::f64::consts::LN_2;

use super::constants::*;
use super::decomposed::exponent_of_power;
use crate::steps::*;

pub(super) static ATANH: Spec = Spec {
    names: &["arctanh", "atanh"],
    derivative: Slope(|x, _| 1.0 / one_minus_square(x)),
    domain: &[-1.0..=1.0],
    everyday: &[-1.0..=1.0],
    measured_f32: PerTier { precise: [0.86, 0.83], fast: [2.60, 2.60] },
    measured_f64: PerTier { precise: [0.84, 0.84], fast: [3.05, 3.04] },
    ..Spec::new(Opcode::Atanh, Unary(atanh))
};

/// For `a = |x| < 1`, and a power of two `p = 2^e` near `(1 + a) / (1 - a)`,
///
/// ```text
/// atanh a = e ln 2 / 2 + atanh s,    s = n / (2 + g),    n = 1 + a - p (1 - a),    g = (p - 1) (1 - a).
/// ```
///
/// Where p is 1, `s` is exactly `a`. From `a = 1/4` up `n` is exact, so `precise` keeps p at 1 until
/// there, which leaves `-0.1 < s < 0.273`, and it adds the remainder of the division. `fast` has
/// `|s| < 0.2006`. The rare cases are the last float below 1, and all beyond.
fn atanh<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let a = x.abs();
    // The difference of the bits is the ratio to within 6%. Up to a = 1/2 it is 3 a binades.
    let ratio = (1.0 + a).to_bits() - (1.0 - a).to_bits();
    let rounding = if mode.is_fast() { 1.5 } else { 1.25 - two_to(-20) };
    let p = ((ratio + a.bits_of(rounding)) & a.bits_of(INF)).from_bits();
    let shared = p.mul_add(a, 1.0 - p);
    let e = exponent_of_power(p);
    // At the last float below 1, `1 - p` is inexact; but there the ratio is `p` within rounding.
    let [e, n, g] = a.scope().rare(a.exceeds(below_one(a, 2)), [e, shared + a, a - shared], || {
        [a.lt(1.0).select(e, pole_or_nan(a)), a.like(0.0), a.like(0.0)]
    });
    let s = n / (g + 2.0);
    let square = s * s;
    let cube = s * square;
    let magnitude = if mode.is_fast() {
        let series = square.horner(a.by_type(ATANH_FAST_F32, ATANH_FAST_F64));
        e.mul_add(LN_2 / 2.0, cube.mul_add(series, s))
    } else {
        let series = square.horner(a.by_type(ATANH_F32, ATANH_F64));
        // The slope `1 / ((2 + g) (1 - s^2))` is within an eighth of this where the result is small.
        let lacking = s.mul_add(-2.0, n).residual(s, g) * 0.39;
        // In f32, ln 2 is so near a float that with FMA it needs no low word.
        let (ln_2, small) = match a.by_type(LN_2_F32, LN_2_F64) {
            _ if a.is_f32() && a.has_fma() => (LN_2, lacking),
            [hi, lo] => (hi, e.mul_add(lo / 2.0, lacking)),
        };
        e.mul_add(ln_2 / 2.0, s + cube.mul_add(series, small))
    };
    magnitude.flip_sign(x.sign_bit())
}

/// The result for an `a` that is not below 1.
pub(super) fn pole_or_nan(a: Expr) -> Expr {
    a.like(f64::NAN).unless(a.eq(1.0), f64::INFINITY)
}

/// The float that lies `steps` below 1.
fn below_one(like: Expr, steps: i32) -> f64 {
    1.0 - f64::from(steps) * two_to(-like.mantissa_bits() - 1)
}
