//! `e^z`, `2^z` and `e^z - 1`.

use std::f64::consts::LN_2;

use estrin_ir::Opcode;

use super::flags::Permissions;
use super::number::{Complex, is_infinite, is_not_finite};
use crate::steps::*;
use crate::trigonometric::sin_cos_of_ln_2_times;

include!("generated/huge_exp.rs");

/// `e^(i angle)`.
pub(super) fn turn(angle: Expr) -> Complex {
    Complex { re: angle.unary(Opcode::Cos), im: angle.unary(Opcode::Sin) }
}

/// Up to here `e^x` is finite.
pub(super) fn exp_limit(like: Expr) -> f64 {
    like.by_type(88.0, 709.0)
}

/// `turn * e^x * share`, for `x` past the limit: a part is finite if its factor is small enough.
///
/// `e^x = 2^bias * e^(x - k) * (e^k / 2^bias)`, where the subtraction is exact, and no product in
/// that order leaves the range before the last does. A zero stays one even if `x` is infinite.
pub(super) fn times_huge_exp<'s>(turn: Complex<'s>, x: Expr<'s>, share: f64) -> Complex<'s> {
    let [stride, growth] = x.by_type(STRIDE_F32, STRIDE_F64);
    x.as_written(|| {
        let rest = (x - stride).at_most(exp_limit(x)).unary(Opcode::Exp);
        turn.times(two_to(x.exponent_bias())).times(rest).times(growth * share)
    })
}

/// `e^z = e^x cos y + i e^x sin y`. Where `e^x` overflows, a part may still be finite, and
/// [`times_huge_exp`] computes it.
///
/// Worst measured, in each part: 2.26 ULP in f32, 2.51 in f64.
pub(super) fn exp(z: Complex) -> Complex {
    exp_with_turn(z, turn(z.im))
}

/// `e^x turn`, with the special values of `e^z`.
pub(super) fn exp_with_turn<'s>(z: Complex<'s>, turn: Complex<'s>) -> Complex<'s> {
    let x = z.re;
    let modulus = x.unary(Opcode::Exp);
    let usual = turn.times(modulus);
    if x.is_approximate() {
        return usual;
    }
    usual.rarely(x.abs().exceeds(exp_limit(x)), || {
        with_special_values(usual.unless(x.gt(0.0), times_huge_exp(turn, x, 1.0)), z, modulus)
    })
}

/// The `result` of an exponential of `z`, mended where its `modulus` is zero, infinite or a NaN.
fn with_special_values<'s>(
    mut result: Complex<'s>,
    Complex { re: x, im: y }: Complex<'s>,
    modulus: Expr<'s>,
) -> Complex<'s> {
    if x.may_be_nan() {
        result.im = result.im.unless(y.eq(0.0), y);
    }
    if x.may_be_infinite() {
        // The angle does not matter to a zero, nor to one part of an infinity.
        let limit = Complex { re: modulus, im: result.im.unless(x.lt(0.0), 0.0) };
        result = result.unless(is_infinite(x) & is_not_finite(y), limit);
    }
    result
}

/// `2^z = 2^x cos(y ln 2) + i 2^x sin(y ln 2)`. There are two rare cases, which may meet.
/// - Past `x = bias`, `2^x = 2^bias 2^(x - bias - k) 2^k`, in the way of [`times_huge_exp`].
/// - A tiny `y ln 2` would lose bits that a large `2^x` brings to light, so it is kept scaled up.
///
/// Worst measured, in each part: 1.97 ULP in f32, 1.90 in f64.
pub(super) fn exp2(z: Complex) -> Complex {
    let ([x, y], bias, digits) = (z.parts(), z.re.exponent_bias(), z.re.mantissa_bits());
    let modulus = x.unary(Opcode::Exp2);
    x.exactly(|| {
        let [sin, cos] = sin_cos_of_ln_2_times(y);
        let turn = Complex { re: cos, im: sin };
        let (limit, is_tiny) = (f64::from(bias), y.abs().lt(two_to(2 * digits - bias)));
        turn.times(modulus).rarely(x.abs().exceeds(limit) | is_tiny, || {
            let (lift, k) = (two_to(digits + 2), (bias + 1) / 2);
            let turn = Complex { re: cos, im: sin.unless(is_tiny, y * (LN_2 * lift)) };
            let (is_huge, one) = (x.gt(limit), x.like(1.0));
            let rest = (x - f64::from(bias + k)).at_most(limit).unary(Opcode::Exp2);
            let first = turn.times(modulus.unless(is_huge, two_to(bias)));
            let second = first.times(one.unless(is_huge, rest));
            let last = one.unless(is_huge, two_to(k));
            let im = second.im * last.unless(is_tiny, last * (1.0 / lift));
            with_special_values(Complex { re: second.re * last, im }, z, modulus)
        })
    })
}

/// `e^z - 1`, whose imaginary part is that of `e^z`.
///
/// For `|x| < 1` the real part, `e^x cos y - 1`, would cancel. There it is `expm1(x) cos y - (1 - cos y)`,
/// with `1 - cos y = sin^2 y / (1 + cos y)` where `cos y > 1/2`.
///
/// Worst measured, against the larger part: 2.91 ULP in f32, 3.11 in f64.
pub(super) fn expm1(z: Complex) -> Complex {
    let (x, turn) = (z.re, turn(z.im));
    let (exp, [cos, sin]) = (exp_with_turn(z, turn), turn.parts());
    let versine = (1.0 - cos).unless(cos.gt(0.5), sin * sin / (cos.abs() + 1.0));
    let near = x.as_written(|| x.unary(Opcode::Expm1).mul_add(cos, -versine));
    let re = if x.is_approximate() { near } else { (exp.re - 1.0).unless(x.abs().lt(1.0), near) };
    Complex { re, im: exp.im }
}
