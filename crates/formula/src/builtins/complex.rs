//! Functions of complex numbers that are a few ops of the complex dialect.

use std::f64::consts::{LOG2_E, LOG10_E};

use estrin_derive::number::{self, like, map_parts, parts, times_i, widened};
use estrin_ir::Opcode::{self, *};
use estrin_ir::{Expr, FloatPredicate};

/// No array holds complex numbers that are narrower than two f32s.
pub(super) fn from_parts<'s>(parts: &[Expr<'s>]) -> Expr<'s> {
    number::from_parts(widened(parts[0]), widened(parts[1]))
}

/// It is complex on the real axis too.
pub(super) fn real_wofz<'s>(x: &[Expr<'s>]) -> Expr<'s> {
    from_parts(&[x[0], x[0].like(0.0)]).unary(ComplexWofz)
}

pub(super) fn test_parts(z: Expr<'_>, test: Opcode, combine: Opcode) -> Expr<'_> {
    let [real, imaginary] = parts(z).map(|part| part.unary(test));
    real.binary(combine, imaginary)
}

pub(super) fn round<'s>(z: &[Expr<'s>]) -> Expr<'s> {
    map_parts(z[0], |part| part.unary(RoundEven))
}

/// NumPy orders by the real parts, and then by the imaginary ones. A NaN in either has no order.
fn is_before<'s>(z: Expr<'s>, w: Expr<'s>, by_imaginary: FloatPredicate) -> Expr<'s> {
    let ([a, b], [c, d]) = (parts(z), parts(w));
    (a.lt(c) & b.cmpf(FloatPredicate::Ord, d)) | (a.eq(c) & b.cmpf(by_imaginary, d))
}

pub(super) fn is_less<'s>(z: Expr<'s>, w: Expr<'s>) -> Expr<'s> {
    is_before(z, w, FloatPredicate::Olt)
}

pub(super) fn is_at_most<'s>(z: Expr<'s>, w: Expr<'s>) -> Expr<'s> {
    is_before(z, w, FloatPredicate::Ole)
}

/// The first of the `pair` if it `wins` or if `tested` holds a NaN, and else the second.
pub(super) fn extreme<'s>(pair: &[Expr<'s>], wins: Expr<'s>, tested: Expr<'s>) -> Expr<'s> {
    (wins | test_parts(tested, IsNan, OrI)).select(pair[0], pair[1])
}

pub(super) fn reciprocal(z: Expr<'_>) -> Expr<'_> {
    like(z, 1.0).binary(ComplexDiv, z)
}

pub(super) fn log2<'s>(z: &[Expr<'s>]) -> Expr<'s> {
    map_parts(z[0].unary(ComplexLog), |part| part * LOG2_E)
}

pub(super) fn log10<'s>(z: &[Expr<'s>]) -> Expr<'s> {
    map_parts(z[0].unary(ComplexLog), |part| part * LOG10_E)
}

/// `-i sin(iz)`
pub(super) fn sinh<'s>(z: &[Expr<'s>]) -> Expr<'s> {
    times_i(times_i(z[0]).unary(ComplexSin)).unary(ComplexNeg)
}

/// `cos(iz)`
pub(super) fn cosh<'s>(z: &[Expr<'s>]) -> Expr<'s> {
    times_i(z[0]).unary(ComplexCos)
}

/// A small whole constant needs only its products. `ComplexPow` multiplies for such an argument too.
pub(super) fn power<'s>(operands: &[Expr<'s>]) -> Expr<'s> {
    let (base, exponent) = (operands[0], operands[1]);
    match small_whole_constant(exponent) {
        None => base.binary(ComplexPow, exponent),
        Some(0) => like(base, 1.0),
        Some(count @ 1..) => multiply_out(base, count),
        Some(count) => reciprocal(multiply_out(base, -count)),
    }
}

fn small_whole_constant(z: Expr<'_>) -> Option<i32> {
    let [real, imaginary] = z.scope().build(|b| {
        let op = b.ir.defining_op(z.value()).filter(|&op| b.ir[op].opcode == ComplexCreate)?;
        let part = |index: usize| b.ir.constant(b.ir.operands(op)[index])?.to_f64();
        Some([part(0)?, part(1)?])
    })?;
    let count = real as i32;
    (imaginary == 0.0 && f64::from(count) == real && real.abs() < 100.0).then_some(count)
}

fn multiply_out(base: Expr<'_>, count: i32) -> Expr<'_> {
    if count == 1 {
        return base;
    }
    let even = multiply_out(base.binary(ComplexMul, base), count / 2);
    if count % 2 == 1 { even.binary(ComplexMul, base) } else { even }
}
