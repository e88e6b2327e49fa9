//! `e^z` and `e^z - 1`.

use estrin_ir::Opcode;

use super::flags::Permissions;
use super::number::{Complex, is_infinite, is_not_finite};
use crate::steps::*;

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

fn exp_with_turn<'s>(z: Complex<'s>, turn: Complex<'s>) -> Complex<'s> {
    let [x, y] = z.parts();
    let modulus = x.unary(Opcode::Exp);
    let usual = turn.times(modulus);
    if x.is_approximate() {
        return usual;
    }
    usual.rarely(x.abs().exceeds(exp_limit(x)), || {
        let mut result = usual.unless(x.gt(0.0), times_huge_exp(turn, x, 1.0));
        if x.may_be_nan() {
            result.im = result.im.unless(y.eq(0.0), y);
        }
        if x.may_be_infinite() {
            // The angle does not matter to a zero, nor to one part of an infinity.
            let limit = Complex { re: modulus, im: result.im.unless(x.lt(0.0), 0.0) };
            result = result.unless(is_infinite(x) & is_not_finite(y), limit);
        }
        result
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
