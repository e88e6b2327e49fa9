//! The derivatives of the complex ops, beyond arithmetic.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

use estrin_ir::Expr;
use estrin_ir::Opcode::{self, *};
use smallvec::smallvec;

use crate::number::{
    add, divide, from_parts, is_zero, like, map_parts, multiply, negate, subtract, times_i,
};
use crate::rules::Steps;
use crate::term::Step::*;

/// From the operand at `place` among `x` to the result `y`.
pub fn steps<'s>(opcode: Opcode, place: usize, x: &[Expr<'s>], y: Expr<'s>) -> Option<Steps<'s>> {
    let z = x[0];
    Some(match (opcode, place) {
        (ComplexCreate, 0) => smallvec![AsComplex],
        (ComplexCreate, 1) => smallvec![AsComplex, TimesI],
        (ComplexRe, _) => smallvec![RealPart],
        (ComplexIm, _) => smallvec![TimesI, RealPart, Negate],
        (ComplexConj, _) => smallvec![Conjugate],
        (ComplexAbs, _) => smallvec![Times(z.unary(ComplexSign).unary(ComplexConj)), RealPart],
        // The angle moves by the imaginary part of dz / z.
        (ComplexAngle, _) => smallvec![Over(z), TimesI, RealPart, Negate],
        (ComplexSign, _) => {
            smallvec![Over(z), TimesI, RealPart, Negate, AsComplex, TimesI, Times(y)]
        }
        (ComplexLog, _) => smallvec![Over(z)],
        (ComplexLog1p, _) => smallvec![Over(shifted(z, 1.0))],
        (ComplexSqrt, _) => smallvec![Over(add(y, y))],
        _ => smallvec![Times(holomorphic(opcode, place, x, y)?)],
    })
}

fn holomorphic<'s>(opcode: Opcode, place: usize, x: &[Expr<'s>], y: Expr<'s>) -> Option<Expr<'s>> {
    let z = x[0];
    Some(match (opcode, place) {
        (ComplexExp, _) => y,
        (ComplexExp2, _) => map_parts(y, |part| part * LN_2),
        (ComplexExpm1, _) => z.unary(ComplexExp),
        (ComplexRsqrt, _) => divide(map_parts(y, |part| part * -0.5), z),
        (ComplexSin, _) => z.unary(ComplexCos),
        (ComplexCos, _) => negate(z.unary(ComplexSin)),
        (ComplexTan, _) => squared_sech(times_i(z)),
        (ComplexTanh, _) => squared_sech(z),
        (ComplexAsin, _) => over_roots(negate(z), z, 1.0),
        (ComplexAcos, _) => negate(over_roots(negate(z), z, 1.0)),
        (ComplexAsinh, _) => over_roots(negate(times_i(z)), times_i(z), 1.0),
        (ComplexAcosh, _) => over_roots(z, z, -1.0),
        (ComplexAtanh, _) => atanh_slope(z),
        (ComplexAtan, _) => atanh_slope(times_i(z)),
        (ComplexWofz, _) => wofz_slope(z, y),
        (ComplexPow, 0) => {
            let lower = z.binary(ComplexPow, subtract(x[1], like(z, 1.0)));
            multiply(x[1], lower).unless(is_zero(x[1]) & is_zero(z), like(z, 0.0))
        }
        (ComplexPow, 1) => multiply(y, z.unary(ComplexLog)).unless(is_zero(y), like(z, 0.0)),
        _ => return None,
    })
}

/// `1 / cosh(z)^2`, which is `4e / (1 + e)^2` for `e = exp(-2z)`. It is even, so z is taken in the right
/// half-plane, where `e` cannot overflow.
fn squared_sech(z: Expr) -> Expr {
    let z = z.unless(z.unary(ComplexRe).lt(0.0), negate(z));
    let power = map_parts(z, |part| part * -2.0).unary(ComplexExp);
    let sum = add(power, like(z, 1.0));
    divide(map_parts(power, |part| part * 4.0), multiply(sum, sum))
}

/// `z + by`, which keeps the sign of an imaginary zero, and so the side of a cut.
fn shifted(z: Expr, by: f64) -> Expr {
    from_parts(z.unary(ComplexRe) + by, z.unary(ComplexIm))
}

/// `1 / (sqrt(a + shift) sqrt(b + 1))`. Two roots have the cuts of an inverse function.
fn over_roots<'s>(a: Expr<'s>, b: Expr<'s>, shift: f64) -> Expr<'s> {
    multiply(shifted(a, shift).unary(ComplexRsqrt), shifted(b, 1.0).unary(ComplexRsqrt))
}

fn atanh_slope(z: Expr) -> Expr {
    divide(like(z, 1.0), multiply(shifted(negate(z), 1.0), shifted(z, 1.0)))
}

/// `(2i / sqrt(π)) - 2 z w`, whose terms cancel as z grows. Above the real axis, from `|z| = 8` up, it is
/// the asymptotic series: `-(2i / sqrt(π)) u (1 + 3u (1 + 5u (...)))` for `u = 1 / 2z^2`. That lacks the
/// term `e^(-z^2)`, which is the whole real part on the axis, until it underflows.
fn wofz_slope<'s>(z: Expr<'s>, w: Expr<'s>) -> Expr<'s> {
    let scaled = |it: Expr<'s>, factor: f64| map_parts(it, |part| part * factor);
    let near = subtract(times_i(like(z, FRAC_2_SQRT_PI)), scaled(multiply(z, w), 2.0));
    let u = divide(divide(like(z, 0.5), z), z);
    let terms = if z.ty().bits() > 64 { 22 } else { 7 };
    let level = |rest, k: i32| shifted(multiply(scaled(u, (2 * k + 1).into()), rest), 1.0);
    let series = multiply(u, (1..terms).rev().fold(like(z, 1.0), level));
    let (size, height) = (z.unary(ComplexAbs), z.unary(ComplexIm));
    let is_far = size.ge(8.0) & height.gt(1e-6) | size.ge(28.0) & height.ge(0.0);
    near.unless(is_far, times_i(scaled(series, -FRAC_2_SQRT_PI)))
}
