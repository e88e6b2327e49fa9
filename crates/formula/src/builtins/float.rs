//! Functions of floats that are a few exact ops.

use std::f64::consts::PI;

use estrin_ir::{Expr, Flags, Opcode, Scalar, Type};

/// -1, 0 or 1, and NaN for a NaN.
pub(super) fn sign<'s>(x: &[Expr<'s>]) -> Expr<'s> {
    let x = x[0];
    x.abs().unless(x.gt(0.0), 1.0).unless(x.lt(0.0), -1.0)
}

pub(super) fn heaviside<'s>(operands: &[Expr<'s>]) -> Expr<'s> {
    let (x, at_zero) = (operands[0], operands[1]);
    x.unless(x.gt(0.0), 1.0).unless(x.lt(0.0), 0.0).unless(x.eq(0.0), at_zero)
}

/// The neighbour of `x` on the side of `y`. Floats of one sign are in the order of their bits.
pub(super) fn next_after<'s>(operands: &[Expr<'s>]) -> Expr<'s> {
    let (x, y) = (operands[0], operands[1]);
    let (bits, from_bits) = (x.to_bits(), |bits: Expr<'s>| bits.cast(Opcode::Bitcast, x.ty()));
    let stepped = from_bits((x.lt(y) ^ x.lt(0.0)).select(bits + 1, bits - 1));
    let least = from_bits(bits.like(1)).copysign(y);
    // Of two zeros, C gives the second, and NumPy's own f16 routine the first.
    let either = if x.ty() == Type::F16 { x } else { y };
    stepped.unless(x.eq(0.0), least).unless(x.eq(y), either).unless(x.ne(x) | y.ne(y), x + y)
}

/// The step from `x` to its neighbour further from zero, and the positive one from a zero. NumPy's
/// own f16 routine steps up instead.
pub(super) fn spacing<'s>(x: &[Expr<'s>]) -> Expr<'s> {
    let (x, ty) = (x[0], x[0].ty());
    let digits = ty.format().expect("it is a float").mantissa_bits();
    x.scope().without(Flags::FAST, || {
        // The one of the two neighbours that is nearer to zero has the step as its last place.
        let (bits, steps_up) = (x.abs().to_bits(), ty == Type::F16);
        let inner = if steps_up { bits.unless(x.lt(0.0), bits - 1) } else { bits };
        let binade = (inner & -1_i64 << digits).cast(Opcode::Bitcast, ty);
        let least = x.scope().bits(ty, 1);
        let step = (binade * (1.0 / (1_u64 << digits) as f64)).unless(binade.eq(0.0), least);
        let step = step.unless(inner.eq(largest(x).to_bits()), f64::INFINITY);
        let step = if steps_up { step } else { step.unless(x.lt(0.0), -step) };
        x.unary(Opcode::IsFinite).select(step, f64::NAN)
    })
}

/// The greatest finite number in the type of `like`, or of its parts.
pub(super) fn largest(like: Expr<'_>) -> Expr<'_> {
    let ty = Type::Float(like.ty().format().expect("it is a float or a complex number"));
    let infinity = Scalar::from_f64(ty, f64::INFINITY).expect("an array's floats have infinities");
    like.scope().bits(ty, infinity.bits - 1)
}

/// `substitutes` are for a NaN, for +inf and for -inf.
pub(super) fn replace_nonfinite<'s>(x: Expr<'s>, substitutes: &[Expr<'s>]) -> Expr<'s> {
    let cases = [x.unary(Opcode::IsNan), x.eq(f64::INFINITY), x.eq(f64::NEG_INFINITY)];
    cases.into_iter().zip(substitutes).fold(x, |kept, (holds, &new)| kept.unless(holds, new))
}

/// What `trunc` drops, with the sign of `x`. An infinity is whole.
pub(super) fn fraction<'s>(x: &[Expr<'s>]) -> Expr<'s> {
    let x = x[0];
    (x - x.unary(Opcode::Trunc)).unless(x.unary(Opcode::IsInf), 0.0).copysign(x)
}

/// Within 0.66 ULP: the factor is off by at most 0.16 of the unit roundoff, in f32 and in f64.
pub(super) fn deg2rad<'s>(x: &[Expr<'s>]) -> Expr<'s> {
    x[0] * (PI / 180.0)
}

/// Within 0.82 ULP: the factor is off by at most 0.32 of the unit roundoff, in f32 and in f64.
pub(super) fn rad2deg<'s>(x: &[Expr<'s>]) -> Expr<'s> {
    x[0] * (180.0 / PI)
}

/// `x / (1 + |x|)` within 0.51 ULP. Computed as written it is 1.5 ULP off, and NaN at infinity.
///
/// The quotient by the rounded denominator is corrected by its residual against the exact one.
pub(super) fn softsign<'s>(x: &[Expr<'s>]) -> Expr<'s> {
    x[0].scope().without(Flags::INEXACT, || {
        // Past this the result rounds to 1.
        let limit = (1_u64 << 60) as f64;
        let size = x[0].abs();
        let size = size.unless(size.gt(limit), limit);
        let denominator = size + 1.0;
        let size_kept = denominator - 1.0;
        let lost = (size - size_kept) + (1.0 - (denominator - size_kept));
        let inverse = 1.0 / denominator;
        let quotient = size * inverse;
        let residual = (-quotient).fma(denominator, size) - quotient * lost;
        (quotient + residual * inverse).copysign(x[0])
    })
}

/// The remainder of the truncated division, and whether the floored quotient is one less.
fn truncated_remainder<'s>(x: Expr<'s>, y: Expr<'s>) -> (Expr<'s>, Expr<'s>) {
    let remainder = x.binary(Opcode::RemF, y);
    (remainder, (remainder.lt(0.0) & y.gt(0.0)) | (remainder.gt(0.0) & y.lt(0.0)))
}

/// Python's `%`: the result has the sign of the divisor.
pub(super) fn remainder<'s>(operands: &[Expr<'s>]) -> Expr<'s> {
    let (x, y) = (operands[0], operands[1]);
    let (remainder, is_past) = truncated_remainder(x, y);
    remainder.unless(is_past, remainder + y).copysign(y)
}

/// Python's `//`, which agrees with `%` where `floor(x / y)` would not: `1 // 0.1` is 9.
pub(super) fn floor_divide<'s>(operands: &[Expr<'s>]) -> Expr<'s> {
    let (x, y) = (operands[0], operands[1]);
    x.scope().without(Flags::INEXACT, || {
        let (remainder, is_past) = truncated_remainder(x, y);
        let near = (x - remainder) / y;
        let near = near.unless(is_past, near - 1.0);
        let below = near.unary(Opcode::Floor);
        let whole = below.unless((near - below).gt(0.5), below + 1.0);
        let quotient = x / y;
        whole.copysign(quotient).unless(y.eq(0.0), quotient)
    })
}
